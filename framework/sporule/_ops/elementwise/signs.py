"""Signs, steps, and arithmetic in which a zero or a NaN has a rule of its own."""

from __future__ import annotations

import math

from ml_dtypes import finfo

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.elementwise.rounding import _ONE, Trunc
from sporule._ops.inputs import Operand
from sporule._ops.operator import Operator
from sporule._ops.spellings import entry, function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, equal, not_equal, select
from sporule_runtime.dtypes import ANY, COMPLEX, FLOATS, NUMBERS


@entry(methods="signbit")
def signbit(input: Value) -> Value:
    """Whether each element is negative, as -0.0 is here."""
    return (input < 0) | (1 / primitives.widen(input) < 0) if input.dtype in FLOATS else input < 0


@entry(methods="copysign", wide=True)
def copysign(x: Operand, other: Operand) -> Value:
    """The size of `x` with the sign of `other`."""
    return select(equal(signbit(x), signbit(other)), x, -x)


@entry(FLOATS, "isposinf")
def isposinf(input: Value) -> Value:
    """Whether each element is plus infinity."""
    return equal(input, math.inf)


@entry(FLOATS, "isneginf")
def isneginf(input: Value) -> Value:
    """Whether each element is minus infinity."""
    return equal(input, -math.inf)


@entry(ANY, "isreal")
def isreal(input: Value) -> Value:
    """Whether each element's imaginary part is zero."""
    return equal(primitives.parts(input)[1], 0)


@entry(NUMBERS, "frac")
def frac(x: Value) -> Value:
    """What is left after rounding towards zero."""
    return x - Trunc().compute(x)


@entry(FLOATS)
def eps(x: Value) -> Value:
    """The gap between 1 and the next number of this dtype, in the shape of `x`."""
    return primitives.full(x.shape, float(finfo(x.dtype).eps), x.dtype)  # type: ignore[no-untyped-call]


@method()
@check.arguments
def positive(input: Tensor) -> Tensor:
    """The input itself, as `+input` gives."""
    return input


class Heaviside(Operator, dtypes=NUMBERS):
    """1 where the input is positive, `values` where it is zero, and 0 elsewhere."""

    def compute(self, input: Operand, values: Operand) -> Value:
        return select(equal(input, 0), values, cast(input > 0, input.dtype))


class Fmax(Operator):
    """The larger of two elements. A NaN gives way to a number."""

    def compute(self, input: Operand, other: Operand) -> Value:
        return select((input >= other) | not_equal(other, other), input, other)


@entry(methods="fmin")
def _fmin(input: Operand, other: Operand) -> Value:
    """The smaller of two elements. A NaN gives way to a number."""
    return select((input <= other) | not_equal(other, other), input, other)


class MulNoNan(Operator, dtypes=NUMBERS | COMPLEX):
    """The product, or 0 where `y` is 0, even if `x` is infinite or NaN."""

    def compute(self, x: Operand, y: Operand) -> Value:
        return select(equal(y, 0) & not_equal(x * y, 0), 0, x) * y


class Xdivy(Operator, dtypes=ANY, wide=True):
    """The quotient, or 0 where `x` is 0."""

    def compute(self, x: Operand, y: Operand) -> Value:
        return x / select(equal(x, 0) & (equal(y, 0) | not_equal(y, y)), 1, y)


class Xlogy(Operator, wide=True):
    """`input * log(other)`, or 0 where `input` is 0 and `other` is not NaN."""

    def compute(self, input: Operand, other: Operand) -> Value:
        is_void = equal(input, 0) & ((other <= 0) | equal(other, math.inf))
        return input * primitives.log(select(is_void, 1, other))


class Addcdiv(Operator, dtypes=FLOATS, wide=True):
    """`input + value * tensor1 / tensor2`."""

    def compute(
        self, input: Operand, tensor1: Operand, tensor2: Operand, value: Operand = _ONE
    ) -> Value:
        return input + tensor1 / tensor2 * value


heaviside = function_of(Heaviside(), "heaviside")
fmax = function_of(Fmax(), "fmax")
xdivy = function_of(Xdivy(), "xdivy")
xlogy = function_of(Xlogy(), "xlogy")
addcdiv = function_of(Addcdiv(), "addcdiv")
