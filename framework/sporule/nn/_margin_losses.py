"""Loss layers that are zero once one score or distance beats another by a margin."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any

from sporule._core import check
from sporule._core.check import Real
from sporule._core.tensor import Tensor
from sporule._ops.neural import margin_losses
from sporule._ops.neural.activations import relu
from sporule._ops.neural.losses import _Reduction
from sporule.nn._losses import LossBase

_Cosine = Annotated[Real, check.Limit("in [-1, 1]", lambda number: -1 <= number <= 1)]


class MarginRankingLoss(LossBase):
    """`max(0, margin - target * (input1 - input2))`, for targets of 1 or -1."""

    @check.arguments
    def __init__(self, margin: Real = 0.0, reduction: _Reduction = "mean") -> None:
        super().__init__(reduction)
        self.margin = margin

    def construct(self, input1: Tensor, input2: Tensor, target: Tensor) -> Tensor:
        options = self.margin, self.reduction
        return margin_losses.margin_ranking_loss(input1, input2, target, *options)


class HingeEmbeddingLoss(LossBase):
    """The logit where the label is 1, and `max(0, margin - logit)` where it is -1."""

    @check.arguments
    def __init__(self, margin: Real = 1.0, reduction: _Reduction = "mean") -> None:
        super().__init__(reduction)
        self.margin = margin

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return margin_losses.hinge_embedding_loss(logits, labels, self.margin, self.reduction)


class CosineEmbeddingLoss(LossBase):
    """`1 - cosine` for a pair of rows whose label is 1, and `max(0, cosine - margin)` for -1."""

    @check.arguments
    def __init__(self, margin: _Cosine = 0.0, reduction: _Reduction = "mean") -> None:
        super().__init__(reduction)
        self.margin = margin

    def construct(self, logits_x1: Tensor, logits_x2: Tensor, labels: Tensor) -> Tensor:
        options = self.margin, self.reduction
        return margin_losses.cosine_embedding_loss(logits_x1, logits_x2, labels, *options)


class MultiMarginLoss(LossBase):
    """Each row's `max(0, margin - x[target] + x[other]) ** p`, as a mean over the classes."""

    @check.arguments
    def __init__(
        self,
        p: int = 1,
        margin: Real = 1.0,
        reduction: _Reduction = "mean",
        weight: Tensor | None = None,
    ) -> None:
        super().__init__(reduction)
        self.multi_margin_loss = margin_losses.MultiMarginLoss(p, margin, reduction)
        self.weight = weight

    def construct(self, x: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
        return self.multi_margin_loss(x, target, self.weight if weight is None else weight)


class MultilabelMarginLoss(LossBase):
    """The loss of `ops.MultilabelMarginLoss`, where a row of `target` lists its labels."""

    def construct(self, x: Tensor, target: Tensor) -> Tensor:
        return margin_losses.multilabel_margin_loss(x, target, self.reduction)


class TripletMarginLoss(LossBase):
    """`ops.triplet_margin_loss` as a layer. A call may give a margin of its own."""

    @check.arguments
    def __init__(
        self,
        p: check.NotNegative = 2,
        swap: bool = False,
        eps: Real = 1e-6,
        reduction: _Reduction = "mean",
        margin: Tensor | Real = 1.0,
    ) -> None:
        super().__init__(reduction)
        self.p, self.swap, self.eps, self.margin = p, swap, eps, margin

    def construct(
        self, x: Tensor, positive: Tensor, negative: Tensor, margin: Tensor | Real | None = None
    ) -> Tensor:
        margin = self.margin if margin is None else margin
        options = margin, self.p, self.eps, self.swap, self.reduction
        return margin_losses.triplet_margin_loss(x, positive, negative, *options)


def _euclidean(first: Tensor, second: Tensor) -> Tensor:
    gap = first - second
    return gap.norm(dim=min(gap.ndim - 1, 1))


class TripletMarginWithDistanceLoss(LossBase):
    """`TripletMarginLoss` for any function of two tensors, by default the Euclidean distance."""

    @check.arguments
    def __init__(
        self,
        distance_function: Callable[..., Any] | None = None,
        swap: bool = False,
        reduction: _Reduction = "mean",
        margin: Real = 1.0,
    ) -> None:
        super().__init__(reduction)
        self.distance_function = _euclidean if distance_function is None else distance_function
        self.swap, self.margin = swap, margin

    def construct(self, x: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
        far = self.distance_function(x, negative)
        far = far.minimum(self.distance_function(positive, negative)) if self.swap else far
        return self.get_loss(relu(self.distance_function(x, positive) - far + self.margin))
