"""Loss layers."""

from __future__ import annotations

from typing import Any

from sporule._core import check, dtypes
from sporule._core.tensor import Tensor
from sporule._ops.arrays.shapes import Cast
from sporule._ops.elementwise.arithmetic import Mul
from sporule._ops.neural import ctc, losses
from sporule._ops.neural.losses import _BatchReduction, _Reduction
from sporule._ops.reductions.basic import ReduceMean, ReduceSum
from sporule.nn._cell import Cell


class LossBase(Cell):
    """The base of losses. `get_loss` applies the reduction."""

    @check.arguments
    def __init__(self, reduction: _Reduction | None = "mean") -> None:
        super().__init__()
        self.reduction: _Reduction = reduction or "none"
        # Subclasses that were written for MindSpore use these.
        self.reduce_mean, self.reduce_sum = ReduceMean(), ReduceSum()
        self.mul, self.cast = Mul(), Cast()

    def get_axis(self, x: Tensor) -> tuple[int, ...]:
        """All the axes of `x`."""
        return tuple(range(x.ndim))

    def get_loss(self, x: Tensor, weights: Any = 1.0) -> Tensor:
        """`x * weights`, reduced in at least float32 and given back in the type of `x`."""
        loss = x.to(dtypes.float64 if x.dtype is dtypes.float64 else dtypes.float32) * weights
        if self.reduction != "none":
            loss = loss.mean() if self.reduction == "mean" else loss.sum()
        return loss.to(x.dtype)


class SoftmaxCrossEntropyWithLogits(LossBase):
    """The cross-entropy of a softmax over the logits. By default it is not reduced.

    With `sparse`, a label is the index of a class. Otherwise it is a distribution over the classes.
    """

    @check.arguments
    def __init__(self, sparse: bool = False, reduction: _Reduction | None = "none") -> None:
        super().__init__(reduction)
        self.sparse = sparse

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        if self.sparse:
            return self.get_loss(losses._SparseSoftmaxCrossEntropy()(logits, labels))
        return self.get_loss(losses.SoftmaxCrossEntropyWithLogits()(logits, labels)[0])


class MSELoss(LossBase):
    """The squared difference between the predictions and the labels, by default its mean."""

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return losses.mse_loss(logits, labels, self.reduction)


class RMSELoss(LossBase):
    """The root of the mean square of the difference."""

    def __init__(self) -> None:
        super().__init__()

    def construct(self, logits: Tensor, label: Tensor) -> Tensor:
        return losses.mse_loss(logits, label).sqrt()


class L1Loss(LossBase):
    """The absolute difference between the predictions and the labels, by default its mean."""

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return losses.l1_loss(logits, labels, self.reduction)


class MAELoss(LossBase):
    """The absolute difference between the predictions and the labels, by default its mean."""

    def construct(self, logits: Tensor, label: Tensor) -> Tensor:
        return losses.l1_loss(logits, label, self.reduction)


class HuberLoss(LossBase):
    """Half the square of the difference, continued as a straight line beyond `delta`."""

    @check.arguments
    def __init__(self, reduction: _Reduction = "mean", delta: check.Positive = 1.0) -> None:
        super().__init__(reduction)
        self.delta = delta

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return losses.huber_loss(logits, labels, self.reduction, self.delta)


class SmoothL1Loss(LossBase):
    """The absolute difference, made quadratic below `beta`. By default it is not reduced."""

    @check.arguments
    def __init__(self, beta: check.NotNegative = 1.0, reduction: _Reduction = "none") -> None:
        super().__init__(reduction)
        self.beta = beta

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return losses.smooth_l1_loss(logits, labels, self.beta, self.reduction)


class SoftMarginLoss(LossBase):
    """`log(1 + exp(-label * logit))`."""

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return losses.SoftMarginLoss(self.reduction)(logits, labels)


class BCELoss(LossBase):
    """Binary cross-entropy, from probabilities."""

    @check.arguments
    def __init__(self, weight: Tensor | None = None, reduction: _Reduction = "mean") -> None:
        super().__init__(reduction)
        self.weight = weight

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return losses.binary_cross_entropy(logits, labels, self.weight, self.reduction)


class BCEWithLogitsLoss(LossBase):
    """Binary cross-entropy, from logits."""

    @check.arguments
    def __init__(
        self,
        reduction: _Reduction = "mean",
        weight: Tensor | None = None,
        pos_weight: Tensor | None = None,
    ) -> None:
        super().__init__(reduction)
        self.weight, self.pos_weight = weight, pos_weight

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        options = self.weight, self.pos_weight, self.reduction
        return losses.binary_cross_entropy_with_logits(logits, labels, *options)


class CrossEntropyLoss(LossBase):
    """The cross-entropy between the softmax of the logits and the labels.

    Args:
        weight: A weight for each class, of shape (classes,). By default every class weighs 1.
        ignore_index: A class index whose samples add nothing to the loss or to its gradient.
        reduction: "mean", "sum" or "none". With class indices, the mean divides by the total weight
            of the labels that are not ignored.
        label_smoothing: The share of each label, from 0 to 1, that is spread evenly over all the
            classes.

    Inputs:
        logits: Unnormalised scores of shape (batch, classes) or (batch, classes, *others).
        labels: Integer class indices, in the shape of `logits` without its class axis. They may
            instead be probabilities, in the shape of `logits`.

    Outputs:
        A scalar. If `reduction` is "none", it has the shape of `logits` without its class axis.
    """

    @check.arguments
    def __init__(
        self,
        weight: Tensor | None = None,
        ignore_index: int = -100,
        reduction: _Reduction = "mean",
        label_smoothing: check.Chance = 0.0,
    ) -> None:
        super().__init__(reduction)
        self.weight, self.ignore_index, self.label_smoothing = weight, ignore_index, label_smoothing

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        options = self.weight, self.ignore_index, self.reduction, self.label_smoothing
        return losses.cross_entropy(logits, labels, *options)


class NLLLoss(CrossEntropyLoss):
    """The negative log-likelihood of the labels, from log-probabilities along axis 1."""

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        options = self.weight, self.ignore_index, self.reduction, self.label_smoothing
        return losses.nll_loss(logits, labels, *options)


class MultiLabelSoftMarginLoss(LossBase):
    """Each row's mean binary cross-entropy, from logits."""

    @check.arguments
    def __init__(
        self, weight: Tensor | check.Real | None = None, reduction: _Reduction = "mean"
    ) -> None:
        super().__init__(reduction)
        self.weight = weight

    def construct(self, x: Tensor, target: Tensor) -> Tensor:
        return losses.multilabel_soft_margin_loss(x, target, self.weight, self.reduction)


class KLDivLoss(LossBase):
    """`label * (log(label) - logit)`. "batchmean" divides the sum by the size of the batch."""

    @check.arguments
    def __init__(self, reduction: _BatchReduction = "mean") -> None:
        super().__init__()
        self.reduction: Any = reduction

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return losses.kl_div(logits, labels, self.reduction)


class GaussianNLLLoss(LossBase):
    """Minus the log-density of the labels, under normal distributions about the logits."""

    @check.arguments
    def __init__(
        self, *, full: bool = False, eps: check.Positive = 1e-6, reduction: _Reduction = "mean"
    ) -> None:
        super().__init__(reduction)
        self.full, self.eps = full, eps

    def construct(self, logits: Tensor, labels: Tensor, var: Tensor) -> Tensor:
        return losses.gaussian_nll_loss(logits, labels, var, self.full, self.eps, self.reduction)


class PoissonNLLLoss(LossBase):
    """Minus the log-chance of the target counts, from rates or, by default, their logarithms.

    `full` adds Stirling's approximation of `log(target!)`. `eps` is added inside a logarithm.
    """

    @check.arguments
    def __init__(
        self,
        log_input: bool = True,
        full: bool = False,
        eps: check.NotNegative = 1e-8,
        reduction: _Reduction = "mean",
    ) -> None:
        super().__init__(reduction)
        self.log_input, self.full, self.eps = log_input, full, float(eps)

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        options = self.log_input, self.full, self.eps, self.reduction
        return losses._poisson_loss(input, target, *options)


class CTCLoss(LossBase):
    """The loss of connectionist temporal classification, from log-probabilities.

    They have the shape (time, batch, class), or (time, class) for one sequence. The targets are
    padded rows, or lie end to end in a vector.
    """

    @check.arguments
    def __init__(
        self, blank: check.Index = 0, reduction: _Reduction = "mean", zero_infinity: bool = False
    ) -> None:
        super().__init__(reduction)
        self.blank, self.zero_infinity = blank, zero_infinity

    def construct(
        self, log_probs: Tensor, targets: Tensor, input_lengths: Any, target_lengths: Any
    ) -> Tensor:
        check.rank_for(self.cls_name, log_probs, 2, 3)
        lengths = [
            x.reshape(-1) if isinstance(x, Tensor) else (x,) if isinstance(x, int) else x
            for x in (input_lengths, target_lengths)
        ]
        batch = log_probs if log_probs.ndim == 3 else log_probs.unsqueeze(1)
        options = self.blank, self.reduction, self.zero_infinity
        loss = ctc.ctc_loss(batch, targets, lengths[0], lengths[1], *options)[0]
        return loss if log_probs.ndim == 3 else loss.reshape(())
