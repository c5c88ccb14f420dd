"""Cells that join a network to its loss and its optimizer."""

from __future__ import annotations

from typing import Any

from sporule import _check as check
from sporule._tracing import trees
from sporule._tracing.linearization import Linearization
from sporule.common._tensor import Tensor
from sporule.nn._cell import Cell
from sporule.nn._optimizers import Optimizer
from sporule.ops._arrays import fill


class WithLossCell(Cell):
    """`loss_fn(backbone(data), label)`."""

    def __init__(self, backbone: Any, loss_fn: Any) -> None:
        super().__init__(auto_prefix=False)
        self._backbone, self._loss_fn = backbone, loss_fn

    @property
    def backbone_network(self) -> Any:
        return self._backbone

    def construct(self, data: Any, label: Any) -> Any:
        return self._loss_fn(self._backbone(data), label)


class TrainOneStepCell(Cell):
    """Computes the loss and its gradients, scaled by `sens`, and lets the optimizer apply them.

    Returns the loss, and with `return_grad` also the gradients by name.
    """

    @check.arguments
    def __init__(
        self,
        network: Cell,
        optimizer: Optimizer,
        sens: check.Real | None = None,
        return_grad: bool = False,
    ) -> None:
        super().__init__(auto_prefix=False)
        self.network, self.optimizer = network.set_grad(), optimizer
        self.sens, self.return_grad = 1.0 if sens is None else sens, return_grad

    @property
    def weights(self) -> Any:
        return self.optimizer.parameters

    def construct(self, *inputs: Any) -> Any:
        weights = self.weights
        call = Linearization(lambda _: self.network(*inputs), (), weights)
        losses = trees.tensors_in(call.result)
        seeds: list[Tensor | None] = [None] * len(losses)
        if self.sens != 1:
            seeds = [fill(loss.dtype, loss.shape, self.sens) for loss in losses]
        gradients = tuple(call.pull_back(losses, seeds))
        # While the call lives, it would have to keep a copy of each weight that is updated.
        result = call.result
        del call
        self.optimizer(gradients)
        if self.return_grad:
            return result, {weight.name: x for weight, x in zip(weights, gradients)}
        return result
