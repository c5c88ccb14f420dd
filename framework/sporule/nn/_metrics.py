"""Metrics. Each takes batches through `update`, and gives its result through `eval`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from sporule._core import check
from sporule._core.tensor import Tensor

_Array = NDArray[Any]
_Kind = Literal["classification", "multilabel"]


def rearrange_inputs(func: Callable[..., Any]) -> Callable[..., Any]:
    """Decorates `update`, which is then given only the inputs that `set_indexes` chose."""

    @functools.wraps(func)
    def update(self: Metric, *inputs: Any) -> Any:
        return func(self, *([inputs[n] for n in self.indexes] if self.indexes else inputs))

    return update


class Metric:
    """The base class. A subclass has `clear`, `update` and `eval`."""

    _indexes: Sequence[int] | None = None

    @property
    def indexes(self) -> Sequence[int] | None:
        """What `set_indexes` was last given, or None."""
        return self._indexes

    @check.arguments
    def set_indexes(self, indexes: Sequence[int]) -> Self:
        """Choose which of its inputs `update` uses, and in what order."""
        self._indexes = indexes
        return self

    def _convert_data(self, data: Any) -> _Array:
        if not isinstance(data, Tensor | list | np.ndarray):
            raise TypeError(
                f"A metric takes a Tensor, a list or an array, not {check.describe(data)}."
            )
        return np.asarray(data)

    def clear(self) -> None:
        """Forget the batches so far."""
        raise NotImplementedError(f"{type(self).__name__} must define 'clear'.")

    def update(self, *inputs: Any) -> None:
        """Take in one batch."""
        raise NotImplementedError(f"{type(self).__name__} must define 'update'.")

    def eval(self) -> Any:
        """The result for the batches since `clear`."""
        raise NotImplementedError(f"{type(self).__name__} must define 'eval'.")

    def __call__(self, *inputs: Any) -> Any:
        self.clear()
        self.update(*inputs)
        return self.eval()


class _Totals(Metric):
    """Adds up what `_measure` finds in each batch."""

    _inputs = 2

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._totals: list[Any] = []

    def _measure(self, *inputs: Any) -> tuple[Any, ...]:
        raise NotImplementedError

    def _refuse(self, problem: str) -> ValueError:
        return ValueError(f"For '{type(self).__name__}', {problem}.")

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        if len(inputs) != self._inputs:
            raise self._refuse(f"'update' takes {self._inputs} inputs, but got {len(inputs)}")
        found = self._measure(*map(self._convert_data, inputs))
        self._totals = [a + b for a, b in zip(self._totals, found)] if self._totals else list(found)

    def _sums(self) -> list[Any]:
        if not self._totals:
            raise RuntimeError(f"For '{type(self).__name__}', 'eval' needs an 'update' first.")
        return self._totals

    def eval(self) -> Any:
        total, count = self._sums()
        return total / count

    def _classes(self, scores: _Array, labels: _Array) -> _Array:
        """The labels as numbers. They may be given one-hot, or as a column."""
        if labels.shape == scores.shape and scores.ndim > 1 and scores.shape[1] > 1:
            return labels.argmax(1)
        wanted = scores.shape[:1] + scores.shape[2:]
        if scores.ndim < 2 or labels.shape not in (wanted, (len(scores), 1, *wanted[1:])):
            raise self._refuse(
                f"labels of shape {labels.shape} do not fit scores of {scores.shape}"
            )
        return labels.reshape(wanted)

    def _alike(self, scores: _Array, labels: _Array) -> tuple[_Array, _Array]:
        if scores.shape != labels.shape:
            raise self._refuse(f"the shapes {scores.shape} and {labels.shape} must be the same")
        return scores, labels

    def _flags(self, scores: _Array, labels: _Array) -> tuple[_Array, _Array]:
        if not all(np.isin(x, (0, 1)).all() for x in self._alike(scores, labels)):
            raise self._refuse("multiple labels and their predictions must be 0 or 1")
        return scores != 0, labels != 0


class _Latest(_Totals):
    """Gives what `_measure` found in the last batch."""

    def update(self, *inputs: Any) -> None:
        self.clear()
        super().update(*inputs)

    def eval(self) -> Any:
        return self._sums()[0]


class Loss(_Totals):
    """The mean over the batches of their mean losses."""

    _inputs = 1

    def _measure(self, *inputs: Any) -> tuple[Any, ...]:
        return inputs[0].mean(dtype=float), 1


class MAE(_Totals):
    """The sum of the sizes of the errors, for each sample."""

    _power = 1

    def _measure(self, *inputs: Any) -> tuple[Any, ...]:
        found, wanted = inputs
        errors = found.astype(float) - wanted.reshape(found.shape)
        return (np.abs(errors) ** self._power).sum(), len(wanted)


class MSE(MAE):
    """The sum of the squares of the errors, for each sample."""

    _power = 2


class Accuracy(_Totals):
    """The share of the samples whose best class, or whose every label, is right."""

    @check.arguments
    def __init__(self, eval_type: _Kind = "classification") -> None:
        super().__init__()
        self._type = eval_type

    def _measure(self, *inputs: Any) -> tuple[Any, ...]:
        if self._type == "multilabel":
            right = np.equal(*self._flags(*inputs)).all(1)
        else:
            right = self._classes(*inputs) == inputs[0].argmax(1)
        return right.sum(), right.size


class TopKCategoricalAccuracy(_Totals):
    """The share of the samples whose class is among the best `k`."""

    @check.arguments
    def __init__(self, k: check.Count) -> None:
        super().__init__()
        self.k = k

    def _measure(self, *inputs: Any) -> tuple[Any, ...]:
        labels = np.expand_dims(self._classes(*inputs), 1)
        best = np.argsort(-inputs[0].astype(float), 1, kind="stable")[:, : self.k]
        return (best == labels).sum(), labels.size


class Top1CategoricalAccuracy(TopKCategoricalAccuracy):
    """The share of the samples whose best class is right."""

    def __init__(self) -> None:
        super().__init__(1)


class Top5CategoricalAccuracy(TopKCategoricalAccuracy):
    """The share of the samples whose class is among the best five."""

    def __init__(self) -> None:
        super().__init__(5)


class Fbeta(_Totals):
    """The F-score of each class, in which recall counts `beta` times as much as precision."""

    @check.arguments
    def __init__(self, beta: check.Positive) -> None:
        super().__init__()
        self.beta: float = beta

    def _measure(self, *inputs: Any) -> tuple[Any, ...]:
        classes, labels = np.arange(inputs[0].shape[1]), self._classes(*inputs).reshape(-1, 1)
        if labels.max(initial=0) >= len(classes):
            raise self._refuse(f"the label {labels.max()} is beyond the {len(classes)} classes")
        chosen, true = inputs[0].argmax(1).reshape(-1, 1) == classes, labels == classes
        return (chosen & true).sum(0), chosen.sum(0), true.sum(0)

    def _weights(self) -> tuple[float, float]:
        return 1, self.beta**2

    def eval(self, average: bool = False) -> Any:
        """The score of each class, or with `average` their mean."""
        (right, chosen, true), (a, b) = self._sums(), self._weights()
        scores = (a + b) * right / np.maximum(a * chosen + b * true, np.finfo(float).tiny)
        return scores.mean() if average else scores


class F1(Fbeta):
    """The harmonic mean of each class's precision and recall."""

    def __init__(self) -> None:
        super().__init__(1.0)


class Precision(F1):
    """For each class, the share of its predictions that are right."""

    @check.arguments
    def __init__(self, eval_type: Literal["classification"] = "classification") -> None:
        super().__init__()

    def _weights(self) -> tuple[float, float]:
        return 1, 0


class Recall(Precision):
    """For each class, the share of its samples that are found."""

    def _weights(self) -> tuple[float, float]:
        return 0, 1


def _correlation(tp: Any, fp: Any, tn: Any, fn: Any) -> Any:
    return (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))


_RATES: dict[str, Callable[..., Any]] = {
    "sensitivity recall hit_rate true_positive_rate tpr": lambda tp, fp, tn, fn: tp / (tp + fn),
    "specificity selectivity true_negative_rate tnr": lambda tp, fp, tn, fn: tn / (tn + fp),
    "precision positive_predictive_value ppv": lambda tp, fp, tn, fn: tp / (tp + fp),
    "negative_predictive_value npv": lambda tp, fp, tn, fn: tn / (tn + fn),
    "miss_rate false_negative_rate fnr": lambda tp, fp, tn, fn: fn / (fn + tp),
    "fall_out false_positive_rate fpr": lambda tp, fp, tn, fn: fp / (fp + tn),
    "false_discovery_rate fdr": lambda tp, fp, tn, fn: fp / (fp + tp),
    "false_omission_rate for": lambda tp, fp, tn, fn: fn / (fn + tn),
    "threat_score critical_success_index ts csi": lambda tp, fp, tn, fn: tp / (tp + fn + fp),
    "accuracy acc": lambda tp, fp, tn, fn: (tp + tn) / (tp + fp + tn + fn),
    "balanced_accuracy ba": lambda tp, fp, tn, fn: (tp / (tp + fn) + tn / (tn + fp)) / 2,
    "f1_score f1": lambda tp, fp, tn, fn: 2 * tp / (2 * tp + fn + fp),
    "matthews_correlation_coefficient mcc": _correlation,
}


class ConfusionMatrixMetric(_Totals):
    """A rate of binary predictions. `skip_channel=False` leaves out the first channel.

    With `calculation_method`, it is the mean of each sample's rate, and not the rate of all.
    """

    @check.arguments
    def __init__(
        self,
        skip_channel: bool = True,
        metric_name: str = "sensitivity",
        calculation_method: bool = False,
        decrease: Literal["mean"] = "mean",
    ) -> None:
        super().__init__()
        name = metric_name.lower().replace(" ", "_")
        rates = [rate for names, rate in _RATES.items() if name in names.split()]
        if not rates:
            check.refuse(
                "metric_name", f"one of {[x.split()[0] for x in _RATES]}", repr(metric_name)
            )
        self._rate, self.skip_channel, self.calculation_method = (
            rates[0],
            skip_channel,
            calculation_method,
        )

    def _measure(self, *inputs: Any) -> tuple[Any, ...]:
        first = 1 if not self.skip_channel and inputs[0].shape[1] > 1 else 0
        chosen, true = (x.reshape(*x.shape[:2], -1)[:, first:] for x in self._flags(*inputs))
        cases = chosen & true, chosen & ~true, ~chosen & ~true, ~chosen & true
        counts = np.stack([case.sum(2, float) for case in cases])
        if not self.calculation_method:
            return tuple(counts.sum((1, 2))[:, None])
        with np.errstate(all="ignore"):
            rates = self._rate(*counts)
            means = np.nansum(rates, 1) / (~np.isnan(rates)).sum(1)
        return np.nansum(means), (~np.isnan(means)).sum()

    def eval(self) -> Any:
        with np.errstate(all="ignore"):
            return super().eval() if self.calculation_method else self._rate(*self._sums())
