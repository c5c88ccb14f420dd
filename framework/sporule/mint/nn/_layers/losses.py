"""Loss layers."""

from __future__ import annotations

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.neural import losses, margin_losses
from sporule._ops.neural.losses import _BatchReduction, _Reduction
from sporule.mint.nn._functions import losses as functions
from sporule.nn._cell import Cell


class _Reduced(Cell):
    @check.arguments
    def __init__(self, reduction: _Reduction = "mean") -> None:
        super().__init__()
        self.reduction = reduction


class L1Loss(_Reduced):
    """The size of the difference."""

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return functions.l1_loss(input, target, self.reduction)


class MSELoss(_Reduced):
    """The square of the difference."""

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return functions.mse_loss(input, target, self.reduction)


class SoftMarginLoss(_Reduced):
    """`log(1 + exp(-target * input))`."""

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return losses.soft_margin_loss(input, target, self.reduction)


class SmoothL1Loss(Cell):
    """The size of the difference, rounded off to a parabola within `beta`."""

    @check.arguments
    def __init__(self, reduction: _Reduction = "mean", beta: check.NotNegative = 1.0) -> None:
        super().__init__()
        self.reduction, self.beta = reduction, beta

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return functions.smooth_l1_loss(input, target, self.reduction, self.beta)


class BCELoss(Cell):
    """Binary cross-entropy, from probabilities."""

    @check.arguments
    def __init__(self, weight: Tensor | None = None, reduction: _Reduction = "mean") -> None:
        super().__init__()
        self.weight, self.reduction = weight, reduction

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return functions.binary_cross_entropy(input, target, self.weight, self.reduction)


class BCEWithLogitsLoss(Cell):
    """Binary cross-entropy, from logits. `pos_weight` scales the term for true targets."""

    @check.arguments
    def __init__(
        self,
        weight: Tensor | None = None,
        reduction: _Reduction = "mean",
        pos_weight: Tensor | None = None,
    ) -> None:
        super().__init__()
        self.weight, self.reduction, self.pos_weight = weight, reduction, pos_weight

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        options = self.weight, self.reduction, self.pos_weight
        return functions.binary_cross_entropy_with_logits(input, target, *options)


class CrossEntropyLoss(Cell):
    """From logits along axis 1. A target is the number of a class, or a distribution."""

    @check.arguments
    def __init__(
        self,
        weight: Tensor | None = None,
        ignore_index: int = -100,
        reduction: _Reduction = "mean",
        label_smoothing: check.Chance = 0.0,
    ) -> None:
        super().__init__()
        self.weight, self.ignore_index = weight, ignore_index
        self.reduction, self.label_smoothing = reduction, label_smoothing

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        options = self.weight, self.ignore_index, self.reduction, self.label_smoothing
        return losses.cross_entropy(input, target, *options)


class NLLLoss(Cell):
    """Minus each target's log-probability. A mean is over the weights of the targets."""

    @check.arguments
    def __init__(
        self, weight: Tensor | None = None, ignore_index: int = -100, reduction: _Reduction = "mean"
    ) -> None:
        super().__init__()
        self.weight, self.ignore_index, self.reduction = weight, ignore_index, reduction

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return losses.nll_loss(input, target, self.weight, self.ignore_index, self.reduction)


class KLDivLoss(Cell):
    """`target * (log(target) - input)`. With `log_target`, the target is given as its logarithm."""

    @check.arguments
    def __init__(self, reduction: _BatchReduction = "mean", log_target: bool = False) -> None:
        super().__init__()
        self.reduction, self.log_target = reduction, log_target

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return functions.kl_div(input, target, self.reduction, self.log_target)


class CosineEmbeddingLoss(Cell):
    """`1 - cosine` for a pair of rows whose target is 1, and `max(0, cosine - margin)` for -1."""

    @check.arguments
    def __init__(self, margin: check.Real = 0.0, reduction: _Reduction = "mean") -> None:
        super().__init__()
        self.margin, self.reduction = margin, reduction

    def construct(self, input1: Tensor, input2: Tensor, target: Tensor) -> Tensor:
        options = self.margin, self.reduction
        return margin_losses.cosine_embedding_loss(input1, input2, target, *options)
