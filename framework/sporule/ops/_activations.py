"""Activation functions."""

from __future__ import annotations

import math
from typing import Any, Literal

from sporule import _check as check
from sporule._check import Axes
from sporule.common._tensor import Tensor, method
from sporule.ops._operator import Operator, function_of
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Gradients, Value
from sporule_compiler.primitives import cast, reduce_sum, widen, with_gradient
from sporule_runtime.dtypes import FLOATS, NUMBERS


def _where_positive(grad: Value, out: Value, x: Value) -> Gradients:
    # Asking the result means that the input need not be kept.
    return [primitives.select(out > 0, grad, 0)]


class ReLU(Operator, dtypes=NUMBERS):
    def compute(self, input: Value) -> Value:
        return with_gradient(_where_positive, primitives.maximum(input, 0), input)


class GeLU(Operator, dtypes=FLOATS):
    """The tanh form."""

    def compute(self, x: Value) -> Value:
        # (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel for negative inputs.
        wide, scale = widen(x), 2 * math.sqrt(2 / math.pi)
        gate = primitives.sigmoid(wide * (wide * wide * (scale * 0.044715) + scale))
        return cast(wide * gate, x.dtype)


class _ExactGelu(Operator, dtypes=FLOATS):
    def compute(self, input: Value) -> Value:
        wide = widen(input)
        return cast(wide * 0.5 * (primitives.erf(wide * math.sqrt(0.5)) + 1), input.dtype)


def _shifted(x: Value, axes: tuple[int, ...]) -> Value:
    """`x` less its largest element, which prevents overflow and cancels in the result."""
    return x - primitives.reduce_max(x, axes)


def _softmax(x: Value, axes: tuple[int, ...]) -> Value:
    def rule(grad: Value, out: Value, x: Value) -> Gradients:
        return [out * (grad - reduce_sum(grad * out, axes))]

    weights = primitives.exp(_shifted(x, axes))
    return with_gradient(rule, weights * (1 / reduce_sum(weights, axes)), x)


def _log_softmax(x: Value, axes: tuple[int, ...]) -> Value:
    def rule(grad: Value, out: Value, x: Value) -> Gradients:
        return [grad - primitives.exp(out) * reduce_sum(grad, axes)]

    shifted = _shifted(x, axes)
    total = reduce_sum(primitives.exp(shifted), axes)
    return with_gradient(rule, shifted - primitives.log(total), x)


class Softmax(Operator, dtypes=FLOATS):
    axis: Axes = -1

    def _validate(self) -> None:
        if self.axis == ():
            check.refuse("axis", "at least one axis", self.axis)

    def compute(self, x: Value) -> Value:
        return cast(_softmax(widen(x), check.axes("axis", self.axis, x.ndim)[: x.ndim]), x.dtype)


class LogSoftmax(Operator, dtypes=FLOATS):
    axis: int = -1

    def compute(self, logits: Value) -> Value:
        axes = check.axes("axis", self.axis, logits.ndim)[: logits.ndim]
        return cast(_log_softmax(widen(logits), axes), logits.dtype)


Gelu = GeLU
relu = function_of(ReLU(), "relu")


@check.arguments
def gelu(input: Tensor, approximate: Literal["none", "tanh"] = "none") -> Tensor:
    return (GeLU if approximate == "tanh" else _ExactGelu)()(input)


@method()
def softmax(input: Tensor, axis: Axes = -1, *, dtype: Any = None) -> Tensor:
    return Softmax(axis)(input if dtype is None else input.to(dtype))


@method()
def log_softmax(logits: Tensor, axis: int = -1) -> Tensor:
    return LogSoftmax(axis)(logits)
