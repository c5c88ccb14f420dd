"""Loss layers."""

from __future__ import annotations

from typing import Any, Literal

from sporule import _check as check
from sporule.common import dtype as dtypes
from sporule.common._tensor import Tensor
from sporule.nn._cell import Cell
from sporule.ops import _losses

_Reduction = Literal["mean", "sum", "none"]


class LossBase(Cell):
    """The base of losses. `get_loss` applies the reduction."""

    @check.arguments
    def __init__(self, reduction: _Reduction | None = "mean") -> None:
        super().__init__()
        self.reduction = reduction or "none"

    def get_loss(self, x: Tensor, weights: Any = 1.0) -> Tensor:
        loss = x.to(dtypes.float64 if x.dtype is dtypes.float64 else dtypes.float32) * weights
        if self.reduction != "none":
            loss = loss.mean() if self.reduction == "mean" else loss.sum()
        return loss.to(x.dtype)


class SoftmaxCrossEntropyWithLogits(LossBase):
    """With `sparse`, a label is the number of a class, and else a distribution over them."""

    @check.arguments
    def __init__(self, sparse: bool = False, reduction: _Reduction | None = "none") -> None:
        super().__init__(reduction)
        self.sparse = sparse

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        if self.sparse:
            return self.get_loss(_losses._SparseSoftmaxCrossEntropy()(logits, labels))
        return self.get_loss(_losses.SoftmaxCrossEntropyWithLogits()(logits, labels)[0])
