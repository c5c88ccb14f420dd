"""The distributions that random ops draw from. Each draw moves its key on."""

from __future__ import annotations

import math

from sporule._core import check
from sporule._ops.inputs import Variable
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Shape
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import absolute, cast, select
from sporule_runtime.dtypes import (
    FLOAT32,
    FLOAT64,
    FLOATS,
    UINT64,
    DType,
    arithmetic_dtype,
    extremes,
    float_limits,
)

# Odd, so a key comes round again only after 2**64 draws.
_KEY_STEP = 0x9E3779B97F4A7C15


def _bits_of(key: Value, shape: Shape) -> Value:
    return primitives.random_bits(key, primitives.iota(shape, tuple(range(len(shape))), UINT64))


def _draw_bits(key: Variable, shape: Shape) -> Value:
    bits = _bits_of(key.value, shape)
    key.assign(key.value + _KEY_STEP)
    return bits


def _uniform(key: Variable, shape: Shape, dtype: DType = FLOAT32) -> Value:
    """In [0, 1), on a grid that the type holds exactly."""
    check.sizes("shape", shape)
    check.dtype("dtype", dtype, FLOATS)
    digits, bits = float_limits(dtype)[1], _draw_bits(key, shape)
    if digits > 32:
        bits = cast(bits, UINT64) * (1 << 32) + cast(_draw_bits(key, shape), UINT64)
    width = 8 * bits.dtype.itemsize
    top = primitives.bitwise_and(bits, -(1 << width - digits))
    return cast(cast(top, arithmetic_dtype(dtype)) * 2.0**-width, dtype)


def _rounded_down(x: Value, dtype: DType) -> Value:
    """The largest number of `dtype` that is not above the float64 `x`, as a float64."""
    if dtype == FLOAT64:
        return x
    most, digits = float_limits(dtype)
    nearest = cast(cast(x, dtype), FLOAT64)
    # Between 0.6 and 1.25 of the gap to the next number, so the difference rounds to that.
    least = 2.0 ** (3 - digits - math.frexp(most)[1])
    step = primitives.maximum(absolute(nearest) * (1.25 * 2.0**-digits), least)
    below = cast(cast(nearest - primitives.stop_gradient(step), dtype), FLOAT64)
    return select(nearest > x, below, nearest)


def _floats_between(key: Variable, shape: Shape, low: Value, high: Value, dtype: DType) -> Value:
    """In [low, high), for float64 bounds. A range that holds no number of `dtype` gives `low`."""
    check.dtype("dtype", dtype, FLOATS)
    shape = primitives.broadcast_shapes(shape, low.shape, high.shape)
    fits = primitives.maximum(absolute(low), absolute(high)) <= float_limits(dtype)[0]
    fault = cast(primitives.runtime_assert(fits, f"the bounds must be finite in {dtype}."), FLOAT64)
    low, high = select(high < low, high, low) + fault, select(high < low, low, high)
    first, end = -_rounded_down(-low, dtype), cast(cast(high, dtype), FLOAT64)
    first = select(first < high, first, cast(cast(low, dtype), FLOAT64))
    # Only float64 has a range too wide for its own arithmetic.
    scale = cast(end - first >= math.inf, FLOAT64) + 1
    share = cast(_uniform(key, shape, arithmetic_dtype(dtype)), FLOAT64)
    # Rounding down gives each number the chance of the gap above it.
    found = _rounded_down((share * (end / scale - first / scale) + first / scale) * scale, dtype)
    return cast(select(found < end, found, first), dtype)


def _whole_numbers(dtype: DType) -> tuple[int, int]:
    """The ends of the run of integers that the type holds exactly."""
    if dtype.kind == "c" or dtype in FLOATS:
        most = 1 << float_limits(dtype)[1]
        return -most, most
    low, high = extremes(dtype)
    return int(low), int(high)


def _integers_between(key: Variable, shape: Shape, low: Value, high: Value, dtype: DType) -> Value:
    """In [low, high). Unsigned arithmetic wraps, so it holds the span of any two bounds."""
    (least, most), (floor, ceiling) = _whole_numbers(dtype), _whole_numbers(low.dtype)
    fault = primitives.runtime_assert(low < high, "'minval' must be below 'maxval'.")
    if least > floor or most < ceiling:
        fits = (low >= max(least, floor)) & (high - 1 <= min(most, ceiling))
        fault = fault + primitives.runtime_assert(
            fits, f"{dtype} must hold every number of the range."
        )
    span = cast(high, UINT64) - cast(low, UINT64) + cast(fault, UINT64)
    fine = cast(_bits_of(key.value + 1, shape), UINT64)
    steps = cast(_uniform(key, shape, FLOAT64) * cast(span, FLOAT64), UINT64)
    steps = primitives.minimum(steps, span - 1)
    if low.dtype.itemsize > 4:
        # A float64 has too few digits to reach every number of a long span. A second draw, added
        # round the span as round a circle, fills the gaps.
        fine = select(span > 1 << 32, fine, 0)
        steps = steps + fine - select(fine < span - steps, 0, span)
    return cast(cast(cast(low, UINT64) + steps, low.dtype), dtype)


def _normal(key: Variable, shape: Shape, dtype: DType = FLOAT32) -> Value:
    check.dtype("dtype", dtype, FLOATS)
    radius, angle = (_uniform(key, shape, arithmetic_dtype(dtype)) for _ in range(2))
    size = primitives.sqrt(primitives.log(1 - radius) * -2)
    return cast(size * primitives.cos(angle * (2 * math.pi)), dtype)


def _permutation(key: Variable, shape: Shape) -> Value:
    # Each byte of a key is a pass of the sort. With six, a billion keys have under 2,000 ties.
    high, low = (cast(_draw_bits(key, shape), UINT64) for _ in range(2))
    return primitives.sorting_order(high * (1 << 16) + primitives.bitwise_and(low, (1 << 16) - 1))
