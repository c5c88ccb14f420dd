"""Rounding, clipping, tests of numbers, and elementwise arithmetic with special cases."""

from __future__ import annotations

import math
from typing import Any

from sporule._core import check, trees
from sporule._core.check import NotNegative, Real
from sporule._core.tensor import Tensor
from sporule._ops.elementwise.arithmetic import Abs
from sporule._ops.inputs import Operand, Unchecked
from sporule._ops.operator import Operator
from sporule._ops.promotion import NARROW_INTEGERS, common_dtype
from sporule._ops.spellings import entry, function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import absolute, cast, equal, floor, not_equal, select
from sporule_runtime import dtypes
from sporule_runtime.dtypes import BOOL, COMPLEX, FLOATS, INTEGERS, NUMBERS, DType

_ONE: Any = 1


def _nearest(x: Value) -> Value:
    below = floor(x)
    is_odd = not_equal(floor(below * 0.5) * 2, below)
    return below + cast((x - below > 0.5) | (equal(x - below, 0.5) & is_odd), x.dtype)


class _Rounding(Operator, dtypes=NUMBERS):
    def round(self, x: Value) -> Value:
        raise NotImplementedError

    def compute(self, input: Value) -> Value:
        if input.dtype not in FLOATS:
            return input
        return cast(self.round(primitives.widen(input)), input.dtype)


class Ceil(_Rounding):
    """Rounds up."""

    def round(self, x: Value) -> Value:
        return -floor(-x)


class Trunc(_Rounding):
    """Rounds towards zero."""

    def round(self, x: Value) -> Value:
        return select(x < 0, -floor(-x), floor(x))


class Round(_Rounding):
    """Rounds to `decimals` places. A tie goes to the even neighbour."""

    decimals: int = 0

    def round(self, x: Value) -> Value:
        if not self.decimals:
            return _nearest(x)
        most = dtypes.float_limits(x.dtype)[0]
        if abs(self.decimals) > math.log10(most) and x.dtype != dtypes.FLOAT64:
            return cast(self.round(cast(x, dtypes.FLOAT64)), x.dtype)
        scale = 10.0 ** min(abs(self.decimals), 308)
        if self.decimals < 0:
            return _nearest(x / scale) * scale
        # A number that is too large to scale has no such places.
        is_large = _is_infinite(x * scale)
        return select(is_large, primitives.stop_gradient(x), _nearest(x * scale) / scale)

    def compute(self, input: Value) -> Value:
        if input.dtype in FLOATS or self.decimals >= 0:
            return super().compute(input)
        x = input if input.dtype == dtypes.UINT64 else cast(input, dtypes.INT64)
        if (unit := 10**-self.decimals) > dtypes.extremes(x.dtype)[1]:
            return primitives.zeros_like(input)
        below, rest = primitives.floor_divide(x, unit), primitives.floor_modulo(x, unit)
        is_odd = equal(primitives.bitwise_and(below, 1), 1)
        rises = (rest > unit // 2) | (equal(rest, unit // 2) & is_odd)
        return cast((below + cast(rises, x.dtype)) * unit, input.dtype)


Rint = Round
ceil = function_of(Ceil(), "ceil")
trunc = function_of(Trunc(), "trunc")


@method()
def round(input: Tensor, decimals: int = 0) -> Tensor:
    """Rounds to `decimals` places. A tie goes to the even neighbour."""
    return Round(decimals)(input)


@method("__round__")
def _round(self: Tensor, ndigits: int = 0) -> Tensor:
    return round(self, ndigits)


def _sign(x: Value) -> Value:
    x = primitives.stop_gradient(x)
    return x if x.dtype == BOOL else select(x > 0, 1, select(x < 0, -1, x))


class Sign(Operator, dtypes=dtypes.ANY):
    """-1, 0 or 1. NaN stays. A complex number is divided by its size."""

    def compute(self, input: Value) -> Value:
        if input.dtype in COMPLEX:
            return DivNoNan().compute(input, cast(Abs().compute(input), input.dtype))
        return _sign(input)


class IsNan(Operator):
    """Whether each element is NaN."""

    def compute(self, input: Value) -> Value:
        return not_equal(input, input)


def _is_infinite(x: Value) -> Value:
    return equal(absolute(x), math.inf) if x.dtype in FLOATS else not_equal(x, x)


def _is_finite(x: Value) -> Value:
    return absolute(x) < math.inf if x.dtype in FLOATS else equal(x, x)


class IsInf(Operator):
    """Whether each element is infinite."""

    def compute(self, input: Value) -> Value:
        return _is_infinite(input)


class IsFinite(Operator):
    """Whether each element is neither infinite nor NaN."""

    def compute(self, input: Value) -> Value:
        return _is_finite(input)


class FloatStatus(Operator, dtypes=FLOATS):
    """Tests whether any element is infinite or NaN.

    Args:
        x: A float tensor of any shape.

    Returns:
        A float32 tensor of shape `(1,)`, which holds 1 if so and 0 if not.

    Examples:
        >>> ops.FloatStatus()(Tensor([1.0, float("inf")])).tolist()
        [1.0]
    """

    def compute(self, x: Value) -> Value:
        faults = cast(primitives.bitwise_not(_is_finite(x)), dtypes.INT32)
        found = primitives.reduce_max(faults, range(x.ndim)) > 0
        return primitives.reshape(cast(found, dtypes.FLOAT32), (1,))


sign = sgn = function_of(Sign(), "sign", "sgn")
isnan = function_of(IsNan(), "isnan")
isinf = function_of(IsInf(), "isinf")
isfinite = function_of(IsFinite(), "isfinite")


@entry(methods="isclose", wide=True)
def isclose(
    input: Operand,
    other: Operand,
    rtol: NotNegative = 1e-5,
    atol: NotNegative = 1e-8,
    equal_nan: bool = False,
) -> Value:
    """Whether `|input - other| <= atol + rtol * |other|`."""
    near = (absolute(input - other) <= absolute(other) * rtol + atol) & _is_finite(other)
    near = near | equal(input, other)
    return near | (not_equal(input, input) & not_equal(other, other)) if equal_nan else near


class IsClose(Operator):
    """Whether `|input - other| <= atol + rtol * |other|`."""

    rtol: NotNegative = 1e-5
    atol: NotNegative = 1e-8
    equal_nan: bool = False

    def __call__(self, input: Any, other: Any) -> Any:
        return isclose(input, other, self.rtol, self.atol, self.equal_nan)


class ApproximateEqual(Operator, dtypes=FLOATS, wide=True):
    """Whether the elements differ by less than `tolerance`."""

    tolerance: float = 1e-5

    def compute(self, x: Value, y: Value) -> Value:
        return absolute(x - check.shaped("y", y, x.shape)) < self.tolerance


@method()
def approximate_equal(x: Tensor, y: Tensor, tolerance: float = 1e-5) -> Tensor:
    """Whether the elements differ by less than `tolerance`."""
    return ApproximateEqual(tolerance)(x, y)


class EqualCount(Operator, dtypes=NUMBERS):
    """How many elements are equal, as a vector of one number."""

    def compute(self, x: Value, y: Value) -> Value:
        matches = cast(equal(x, check.shaped("y", y, x.shape)), dtypes.INT64)
        return cast(
            primitives.reshape(primitives.reduce_sum(matches, range(x.ndim)), (1,)), x.dtype
        )


@entry(methods="nan_to_num")
def nan_to_num(
    input: Value, nan: Real | None = None, posinf: Real | None = None, neginf: Real | None = None
) -> Value:
    """Replaces NaN with 0 and the infinities with the largest numbers, or with those given."""
    if input.dtype not in FLOATS:
        return input
    most = dtypes.float_limits(input.dtype)[0]
    x = select(equal(input, math.inf), most if posinf is None else posinf, input)
    x = select(equal(input, -math.inf), -most if neginf is None else neginf, x)
    return select(not_equal(input, input), nan or 0, x)


class NanToNum(Operator):
    """Replaces NaN with 0 and the infinities with the largest numbers, or with those given."""

    nan: Real | None = None
    posinf: Real | None = None
    neginf: Real | None = None

    def compute(self, input: Value) -> Value:
        return nan_to_num(input, self.nan, self.posinf, self.neginf)


def _clipped(x: Value, low: Value | Real | None, high: Value | Real | None) -> Value:
    """An element at a bound keeps its whole gradient."""
    x = x if low is None else select(x < low, low, x)
    return x if high is None else select(x > high, high, x)


@entry(NUMBERS, "clamp clip", keeps_numbers=NARROW_INTEGERS)
def clamp(input: Operand, min: Operand | None = None, max: Operand | None = None) -> Value:
    """Keeps each element within the bounds, of which one may be None. A NaN bound gives NaN."""
    if min is None and max is None:
        check.refuse("min", "given where 'max' is not", None)
    result = _clipped(input, min, max)
    for bound in (min, max) if input.dtype in FLOATS else ():
        result = result if bound is None else select(not_equal(bound, bound), bound, result)
    return result


clip = clamp


def clip_by_value(x: Any, clip_value_min: Any = None, clip_value_max: Any = None) -> Any:
    """Keeps each element within two bounds, of which one may be left out.

    Args:
        x: A tensor, or a tuple or list of tensors.
        clip_value_min: The lower bound, as a number or a tensor.
        clip_value_max: The upper bound, as a number or a tensor.

    Returns:
        A clipped tensor for each one in `x`, in that tensor's dtype.

    Examples:
        >>> ops.clip_by_value(Tensor([-2.0, 0.5, 3.0]), 0, 1).tolist()
        [0.0, 0.5, 1.0]
    """
    if not isinstance(x, tuple | list):
        return clamp(x, clip_value_min, clip_value_max).to(x.dtype)
    return trees.map_tensors(lambda item: clip_by_value(item, clip_value_min, clip_value_max), x)


class DivNoNan(Operator, dtypes=FLOATS | COMPLEX):
    """The quotient, or 0 where the divisor is 0."""

    def compute(self, x1: Operand, x2: Operand) -> Value:
        return select(equal(x2, 0), 0, x1 / select(equal(x2, 0), 1, x2))


class SquaredDifference(Operator, dtypes=NUMBERS | COMPLEX):
    """`abs(x - y) ** 2`, in the type of the inputs."""

    def compute(self, x: Operand, y: Operand) -> Value:
        difference = primitives.widen(x) - primitives.widen(y)
        return cast(difference * primitives.conjugate(difference), x.dtype)


class Lerp(Operator, dtypes=FLOATS, wide=True):
    """`start + weight * (end - start)`."""

    def compute(self, start: Operand, end: Operand, weight: Operand) -> Value:
        # Going from the nearer end reaches both exactly, and lets the other be infinite.
        is_early = absolute(weight) < 0.5
        return select(is_early, start, end) + select(is_early, weight, weight - 1) * (end - start)


class Addcmul(Operator, dtypes=FLOATS, wide=True):
    """`input + value * tensor1 * tensor2`."""

    def compute(
        self, input: Operand, tensor1: Operand, tensor2: Operand, value: Operand = _ONE
    ) -> Value:
        return input + tensor1 * tensor2 * value


class MaskedFill(Operator, dtypes=dtypes.ANY):
    """`value` where the mask is true, and the input elsewhere."""

    def _common_dtype(self, operands: dict[str, DType | type]) -> DType:
        return common_dtype({"input": operands["input"]})

    def compute(self, input: Operand, mask: Unchecked, value: Operand) -> Value:
        check.dtype("mask", mask.dtype, [BOOL])
        return select(mask, value, input)


lerp = function_of(Lerp(), "lerp")
addcmul = function_of(Addcmul(), "addcmul")
masked_fill = function_of(MaskedFill(), "masked_fill")


class PopulationCount(Operator, dtypes=INTEGERS):
    """How many bits of each element are set."""

    def compute(self, input: Value) -> Value:
        bits = [1 << place for place in range(8 * input.dtype.itemsize)]
        counts = [cast(not_equal(primitives.bitwise_and(input, x), 0), dtypes.UINT8) for x in bits]
        return sum(counts[1:], counts[0])


population_count = function_of(PopulationCount())


class NextAfter(Operator, dtypes=FLOATS - dtypes.HALVES):
    """The float that follows `x1` in the direction of `x2`."""

    def compute(self, x1: Operand, x2: Operand) -> Value:
        return primitives.next_after(x1, x2)


nextafter = function_of(NextAfter(), "nextafter")
