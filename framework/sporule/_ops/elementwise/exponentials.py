"""Powers, sums of exponentials, log-odds and angles. An integer gives a float32."""

from __future__ import annotations

import math

from sporule._core.check import Real
from sporule._core.tensor import Tensor
from sporule._ops.elementwise.arithmetic import Pow
from sporule._ops.elementwise.base import _broadcast
from sporule._ops.elementwise.rounding import _clipped
from sporule._ops.elementwise.special import _log1p, hypot
from sporule._ops.inputs import Operand
from sporule._ops.operator import Operator
from sporule._ops.promotion import common_dtype
from sporule._ops.spellings import entry, function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Gradients, Value
from sporule_compiler.primitives import equal, power, select, sigmoid
from sporule_runtime.dtypes import ANY, FLOAT64, DType


@entry(wide=True)
def exp2(input: Value) -> Value:
    """2 to the power of each element."""
    return power(2, input)


@entry(methods="ldexp", wide=True)
def ldexp(x: Operand, other: Operand) -> Value:
    """`x * 2 ** other`."""
    return x * exp2(other)


class _FloatPower(Operator, dtypes=ANY):
    """`input ** exponent`, in double precision."""

    def _common_dtype(self, operands: dict[str, DType | type]) -> DType:
        return common_dtype({"result": FLOAT64, **operands})

    def compute(self, input: Operand, exponent: Operand) -> Value:
        return Pow().compute(input, exponent)


def _log_of_sum(a: Value, b: Value, unit: float) -> Value:
    """`unit` is the natural logarithm of the base."""

    def gap(a: Value, b: Value) -> Value:
        # Equal infinities have no difference.
        return select(equal(a, b) & equal(primitives.absolute(a), math.inf), 0, a - b) * unit

    def rule(grad: Value, out: Value, a: Value, b: Value) -> Gradients:
        return grad * sigmoid(gap(a, b)), grad * sigmoid(gap(b, a))

    a, b = _broadcast(a, b)
    tail = _log1p(primitives.exp(-primitives.absolute(gap(a, b))))
    return primitives.with_gradient(rule, primitives.maximum(a, b) + tail * (1 / unit), a, b)


@entry(methods="logaddexp", wide=True)
def logaddexp(input: Operand, other: Operand) -> Value:
    """`log(exp(input) + exp(other))`, without overflow."""
    return _log_of_sum(input, other, 1.0)


@entry(methods="logaddexp2", wide=True)
def logaddexp2(input: Operand, other: Operand) -> Value:
    """`log2(2 ** input + 2 ** other)`, without overflow."""
    return _log_of_sum(input, other, math.log(2))


class Logit(Operator, wide=True):
    """`log(x / (1 - x))`. Unless `eps` is negative, `x` is first kept that far from 0 and 1."""

    eps: Real = -1.0

    def compute(self, input: Value) -> Value:
        x = input if self.eps < 0 else _clipped(input, self.eps, 1 - self.eps)
        return primitives.log(x / (1 - x))


@method()
def logit(input: Tensor, eps: float | None = None) -> Tensor:
    """The inverse of the sigmoid, of an input that is first kept `eps` away from 0 and 1."""
    return Logit(-1.0 if eps is None else eps)(input)


class Sinc(Operator, wide=True):
    """`sin(pi * x) / (pi * x)`, which is 1 at zero."""

    def compute(self, input: Value) -> Value:
        # Near zero the quotient's gradient would lose its digits, and the series' does not.
        angle = input * math.pi
        is_small = primitives.absolute(angle) < 0.03
        far, square = select(is_small, 1, angle), select(is_small, angle * angle, 0)
        series = 1 - square / 6 * (1 - square / 20 * (1 - square / 42))
        return select(is_small, series, primitives.sin(far) / far)


class Hypot(Operator, wide=True):
    """`sqrt(x1 ** 2 + x2 ** 2)`, without overflow."""

    def compute(self, x1: Operand, x2: Operand) -> Value:
        return hypot(x1, x2)


@entry(methods="deg2rad", wide=True)
def deg2rad(x: Value) -> Value:
    """Converts angles from degrees to radians."""
    return x * (math.pi / 180)


@entry(methods="rad2deg", wide=True)
def rad2deg(x: Value) -> Value:
    """Converts angles from radians to degrees."""
    return x * (180 / math.pi)


float_power = function_of(_FloatPower())
sinc = function_of(Sinc(), "sinc")


@method("float_power")
def _float_power(self: Tensor, other: Tensor | float) -> Tensor:
    """`self ** other`, in double precision."""
    return float_power(self, other)
