"""Metrics of classifiers' scores, of embeddings and of text."""

from __future__ import annotations

import functools
import operator
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np

from sporule._core import check
from sporule.nn._metrics import _Array, _Latest, _Totals


class ConfusionMatrix(_Totals):
    """Counts each true class, by row, against each predicted class, by column.

    Predictions are classes, scores for each class, or chances that `threshold` makes 0 or 1.
    """

    @check.arguments
    def __init__(
        self,
        num_classes: check.Count,
        normalize: Literal["no_norm", "target", "prediction", "all"] = "no_norm",
        threshold: check.Real = 0.5,
    ) -> None:
        super().__init__()
        self.num_classes, self.normalize, self.threshold = num_classes, normalize, threshold

    def _measure(self, *inputs: Any) -> tuple[Any, ...]:
        (found, labels), count = inputs, self.num_classes
        if found.ndim == labels.ndim + 1:
            found = found.argmax(1)
        elif found.dtype.kind not in "biu":
            found = found >= self.threshold
        pair = np.stack(self._alike(labels, found)).astype(int).reshape(2, -1)
        if ((pair < 0) | (pair >= count)).any():
            raise self._refuse(f"each class must be from 0 to {count - 1}")
        return (np.bincount(pair[0] * count + pair[1], minlength=count**2).reshape(count, count),)

    def eval(self) -> Any:
        counts = self._sums()[0].astype(float)
        if self.normalize == "no_norm":
            return counts
        axis = {"target": 1, "prediction": 0, "all": None}[self.normalize]
        return counts / np.maximum(counts.sum(axis, keepdims=True), 1)


def _curve(scores: _Array, is_positive: _Array) -> tuple[_Array, _Array, _Array]:
    order = np.argsort(scores, kind="stable")[::-1]
    scores, is_positive = scores[order], is_positive[order]
    ends = np.append(np.flatnonzero(scores[1:] != scores[:-1]), len(scores) - 1)
    wrong, right = (np.append(0, x.cumsum()[ends]) for x in (~is_positive, is_positive))
    return wrong / wrong[-1], right / right[-1], np.append(scores[0] + 1, scores[ends])


class ROC(_Totals):
    """The rates of false and of true positives at each threshold, and those thresholds.

    With a score for each class, each is a list with an array for each class against the rest.
    """

    @check.arguments
    def __init__(self, class_num: check.Count | None = None, pos_label: int | None = None) -> None:
        super().__init__()
        self.class_num, self.pos_label = class_num, pos_label

    def _measure(self, *inputs: Any) -> tuple[Any, ...]:
        scores, labels = inputs
        if scores.ndim == labels.ndim:
            if self.class_num not in (None, 1, 2):
                raise self._refuse(f"each sample needs a score for {self.class_num} classes")
            self._alike(scores, labels)
            positive = 1 if self.pos_label is None else self.pos_label
            return [scores.ravel()], [labels.ravel() == positive]
        labels, count = self._classes(scores, labels), scores.shape[1]
        if self.pos_label is not None or self.class_num != count:
            raise self._refuse(f"scores of {count} classes need that 'class_num', no 'pos_label'")
        is_positive = labels.reshape(-1, 1) == np.arange(count)
        return [np.moveaxis(scores, 1, -1).reshape(-1, count)], [is_positive]

    def _convert_data(self, data: Any) -> _Array:
        # The batches are kept, and the caller may reuse their memory.
        return super()._convert_data(data).copy()

    def eval(self) -> Any:
        scores, is_positive = map(np.concatenate, self._sums())
        if is_positive.all(0).any() or not is_positive.any(0).all():
            raise self._refuse("each class needs both positive and negative samples")
        if scores.ndim == 1:
            return _curve(scores, is_positive)
        return tuple(map(list, zip(*map(_curve, scores.T, is_positive.T))))


@check.arguments
def auc(x: Any, y: Any, reorder: bool = False) -> float:
    """The area under a curve, by trapezoids. Without `reorder`, `x` must only rise or only fall."""
    x, y = np.asarray(x, float).ravel(), np.asarray(y, float).ravel()
    if len(x) != len(y) or len(x) < 2:
        check.refuse("x", "two or more points, as many as 'y'", f"{len(x)} and {len(y)}")
    if reorder:
        order = np.lexsort((y, x))
        x, y = x[order], y[order]
    falls = (np.diff(x) < 0).any()
    if falls and (np.diff(x) > 0).any():
        check.refuse("x", "in order, unless 'reorder' is set", x)
    return float(np.trapezoid(y, x)) * (-1 if falls else 1)


class CosineSimilarity(_Latest):
    """The cosine, or the "dot" product, of each two rows of a matrix."""

    _inputs = 1

    @check.arguments
    def __init__(
        self,
        similarity: Literal["cosine", "dot"] = "cosine",
        reduction: Literal["none", "sum", "mean"] = "none",
        zero_diagonal: bool = True,
    ) -> None:
        super().__init__()
        self.similarity, self.reduction, self.zero_diagonal = similarity, reduction, zero_diagonal

    def _measure(self, *inputs: Any) -> tuple[Any, ...]:
        if (rows := inputs[0]).ndim != 2:
            raise self._refuse(f"the input must be a matrix, but has the shape {rows.shape}")
        if self.similarity == "cosine":
            rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        products = rows @ rows.T
        if self.zero_diagonal:
            np.fill_diagonal(products, 0)
        return (products if self.reduction == "none" else getattr(products, self.reduction)(-1),)


class Perplexity(_Totals):
    """One over the geometric mean of the chances, along the last axis, of the true labels."""

    @check.arguments
    def __init__(self, ignore_label: int | None = None) -> None:
        super().__init__()
        self.ignore_label = ignore_label

    def _measure(self, *inputs: Any) -> tuple[Any, ...]:
        chances, labels = inputs[0].reshape(-1, inputs[0].shape[-1]), inputs[1].ravel().astype(int)
        if len(chances) != len(labels):
            raise self._refuse(f"{len(labels)} labels do not fit {len(chances)} predictions")
        kept = np.flatnonzero(labels != self.ignore_label)
        chosen = chances[kept, labels[kept]].astype(float)
        return -np.log(np.maximum(chosen, 1e-10)).sum(), len(kept)

    def eval(self) -> Any:
        return np.exp(super().eval())


def _phrases(words: Sequence[Any], length: int) -> Counter[tuple[Any, ...]]:
    return Counter(zip(*(words[start:] for start in range(length))))


class BleuScore(_Totals):
    """BLEU (Papineni et al., 2002). `update` takes lists of words, and each one's references."""

    @check.arguments
    def __init__(
        self,
        n_gram: Annotated[int, check.Limit("from 1 to 4", lambda n: 1 <= n <= 4)] = 4,
        smooth: bool = False,
    ) -> None:
        super().__init__()
        self.n_gram, self.smooth = n_gram, smooth

    def _convert_data(self, data: Any) -> Any:
        return data

    def _measure(self, *inputs: Any) -> tuple[Any, ...]:
        if len(inputs[0]) != len(inputs[1]) or not all(map(len, inputs[1])):
            raise self._refuse("each candidate needs a list of references")
        (matches, totals), length, wanted = np.zeros((2, self.n_gram)), 0, 0
        for words, references in zip(*inputs):
            length += len(words)
            wanted += min((abs(len(x) - len(words)), len(x)) for x in references)[1]
            for n in range(self.n_gram):
                found = _phrases(words, n + 1)
                allowed = functools.reduce(operator.or_, (_phrases(x, n + 1) for x in references))
                matches[n] += (found & allowed).total()
                totals[n] += found.total()
        return matches, totals, length, wanted

    def eval(self) -> Any:
        matches, totals, length, wanted = self._sums()
        if not (matches.any() if self.smooth else matches.all()):
            return 0.0
        precisions = (matches + self.smooth) / (totals + self.smooth)
        return np.exp(np.log(precisions).mean() + min(1 - wanted / length, 0))
