"""Activation layers."""

from __future__ import annotations

from sporule import _check as check
from sporule.common._tensor import Tensor
from sporule.nn._cell import Cell
from sporule.ops import _activations, _maths


class ReLU(Cell):
    def construct(self, x: Tensor) -> Tensor:
        return _activations.relu(x)


class Tanh(Cell):
    def construct(self, x: Tensor) -> Tensor:
        return _maths.tanh(x)


class Sigmoid(Cell):
    def construct(self, x: Tensor) -> Tensor:
        return _maths.sigmoid(x)


class GELU(Cell):
    """The tanh form, unless `approximate` is False."""

    @check.arguments
    def __init__(self, approximate: bool = True) -> None:
        super().__init__()
        self.approximate = approximate

    def construct(self, x: Tensor) -> Tensor:
        return (_activations.GeLU if self.approximate else _activations._ExactGelu)()(x)


class Softmax(Cell):
    def __init__(self, axis: check.Axes = -1) -> None:
        super().__init__()
        self.axis = _activations.Softmax(axis).axis

    def construct(self, x: Tensor) -> Tensor:
        return _activations.softmax(x, self.axis)


class LogSoftmax(Cell):
    def __init__(self, axis: int = -1) -> None:
        super().__init__()
        self.axis = _activations.LogSoftmax(axis).axis

    def construct(self, x: Tensor) -> Tensor:
        return _activations.log_softmax(x, self.axis)


_NAMED = {kind.__name__.lower(): kind for kind in (ReLU, Tanh, Sigmoid, GELU, Softmax, LogSoftmax)}


@check.arguments
def get_activation(name: str | None) -> Cell | None:
    """The layer with this name, such as "relu"."""
    if name is not None and name not in _NAMED:
        check.refuse("name", f"one of {list(_NAMED)}", repr(name), KeyError)
    return None if name is None else _NAMED[name]()
