"""Restates the functions that ONNX has no op for, or whose op is not exact enough."""

import math

import numpy as np

from sporule_compiler import primitives
from sporule_compiler.exchange.onnx.nodes import node
from sporule_compiler.ir.dimensions import always_ordered
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import absolute, cast, elementwise, equal, reductions, select
from sporule_compiler.primitives.rows import RunningProduct, RunningSum
from sporule_compiler.transforms.scanning import Values, scan
from sporule_runtime.dtypes import BOOL, FLOAT32, FLOAT64, FLOATS, INT32, INTEGERS

# The levels that erfc's continued fraction needs from 1 on, and where erfc is 0 in float64.
_ERFC_LEVELS, _ERFC_END = {FLOAT32: 24, FLOAT64: 100}, 28
# Longer sums are taken in float64, so that their error does not grow with their length.
_LONGEST_NARROW_SUM = 4096


def _is_negative(x: Value) -> Value:
    """Whether the sign is minus, as it may be for zero too."""
    return (x < 0) | (primitives.divide(1, x) < 0)


def _atan(x: Value) -> Value:
    rough = cast(x, FLOAT32)
    angle = cast(node("Atan", rough.type, rough), x.dtype)
    if x.dtype == FLOAT32:
        return angle
    # The tangent of what float32 missed, which is too small to differ from its angle.
    sine, cosine = primitives.sin(angle), primitives.cos(angle)
    return angle + (x * cosine - sine) / (cosine + x * sine)


def _atan2(y: Value, x: Value) -> Value:
    rise, run = absolute(y), absolute(x)
    small, large = primitives.minimum(rise, run), primitives.maximum(rise, run)
    # Two zeros, or two infinities, have no quotient.
    angle = _atan(select(equal(rise, run), cast(large > 0, x.dtype), small / large))
    angle = select(rise > run, math.pi / 2 - angle, angle)
    angle = select(_is_negative(x), math.pi - angle, angle)
    return angle * (1 - cast(_is_negative(y), x.dtype) * 2)


def _erfc(x: Value) -> Value:
    """`1 - erf(x)` would lose the digits of a small result."""
    far = primitives.minimum(primitives.maximum(cast(x, FLOAT64), 1), _ERFC_END)
    square, levels = far * far, _ERFC_LEVELS[x.dtype]
    fraction = square + (2 * levels + 0.5)
    for level in range(levels, 0, -1):
        fraction = square + (2 * level - 1.5) - level * (level - 0.5) / fraction
    tail = primitives.exp(-square) * far / (fraction * math.sqrt(math.pi))
    return select(x > 1, cast(tail, x.dtype), 1 - primitives.erf(x))


def _next_after(x: Value, direction: Value) -> Value:
    """Without a float's bits: adding just over half the gap to its neighbour rounds to that."""
    limits = np.finfo(x.dtype)
    half, smallest = float(limits.eps) / 2, float(limits.smallest_subnormal)
    sign = cast(direction > x, x.dtype) - cast(direction < x, x.dtype)
    # A small number is scaled up, so that the step does not underflow.
    scale = select(absolute(x) < 1, half**-2, primitives.full(x.shape, 1, x.dtype))
    scaled = x * scale
    moved = (scaled + sign * absolute(scaled) * (half * (1 + 2 * half))) / scale
    moved = select(absolute(x) < 2 * float(limits.smallest_normal), x + sign * smallest, moved)
    moved = select(equal(absolute(x), math.inf), sign * -float(limits.max), moved)
    return select(equal(sign, 0), select(equal(x, direction), direction, x + direction), moved)


def _multiply(carried: Values, rows: Values, constants: Values) -> tuple[Values, Values]:
    total = carried[0] * rows[0]
    return [total], [total]


def _products(x: Value) -> tuple[Value, Value]:
    """The product over the first axis, and the products so far."""
    ones = primitives.full(x.shape[1:], 1, x.dtype)
    (total,), (running,), _ = scan(_multiply, [ones], [x], saves=False)
    return total, running


def _integer_product(x: Value, axes: tuple[int, ...]) -> Value:
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    shape = [primitives.reduced_count(x, part) for part in (axes, kept)]
    return _products(primitives.reshape(primitives.transpose(x, [*axes, *kept]), shape))[0]


def restate_maths(value: Value) -> Value | None:
    match value:
        case Value(elementwise.Atan2(), [y, x]):
            return cast(_atan2(primitives.widen(y), primitives.widen(x)), x.dtype)
        case Value(elementwise.Erfc(), [x]):
            return cast(_erfc(primitives.widen(x)), x.dtype)
        case Value(elementwise.NextAfter(), [x, direction]):
            return _next_after(x, direction)
        case Value(RunningSum() as running_sum, [x]) if x.dtype == FLOAT32:
            return cast(running_sum(cast(x, FLOAT64)), x.dtype)
        case Value(reductions.ReduceSum(axes) as total, [x]) if x.dtype == FLOAT32:
            if not always_ordered(primitives.reduced_count(x, axes), _LONGEST_NARROW_SUM):
                return cast(total(cast(x, FLOAT64)), x.dtype)
        case Value(reductions.ReduceMax() as largest, [x]) if x.dtype == BOOL:
            # The largest of no integers is not 0.
            return largest(cast(x, INT32)) > 0
        case Value(RunningProduct(), [x]):
            wide = cast(x, FLOAT64) if x.dtype in FLOATS else x
            _, running = _products(primitives.move_axis(wide, -1, 0))
            return cast(primitives.move_axis(running, 0, -1), x.dtype)
        case Value(reductions.ReduceProduct(axes), [x]) if x.dtype in INTEGERS:
            # `make_portable` needs no loop where the count is fixed.
            if not isinstance(primitives.reduced_count(x, axes), int):
                return primitives.reshape(_integer_product(x, axes), value.shape)
    return None
