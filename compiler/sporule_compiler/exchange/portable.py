"""Restates a graph in the primitives and types that ONNX allows and its runtimes can compute."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import product
from sporule_compiler.ir.graph import Data, Graph, Value
from sporule_compiler.primitives import (
    cast,
    constant,
    contractions,
    elementwise,
    equal,
    not_equal,
    reductions,
    select,
    views,
)
from sporule_compiler.primitives.indexing import Gather
from sporule_compiler.primitives.markers import Materialize
from sporule_compiler.primitives.rows import RunningSum
from sporule_compiler.primitives.updates import UpdateSlice
from sporule_compiler.transforms.passes import simplify
from sporule_compiler.transforms.passes.rewrite import Rule, rewrite
from sporule_compiler.transforms.passes.staging import drop_custom_gradients
from sporule_runtime import dtypes
from sporule_runtime.dtypes import BOOL, FLOAT32, FLOAT64, FLOATS, INT32, INT64, INTEGERS, UINT64

# The type that computes for each one that runtimes only store. An int64 holds a uint64's bits.
_COMPUTE_DTYPES = {
    **dict.fromkeys((BOOL, dtypes.INT8, dtypes.INT16, dtypes.UINT8, dtypes.UINT16), INT32),
    **dict.fromkeys((dtypes.UINT32, UINT64), INT64),
    dtypes.BFLOAT16: FLOAT32,
}
_CONVOLUTIONS = contractions.Convolution, contractions.ConvolutionInputGradient
_COMPUTING = elementwise.Elementwise, reductions.Reduce, RunningSum, contractions.MatMul, views.Pad
_ORDERING = (
    *(elementwise.Less, elementwise.LessEqual, elementwise.Maximum, elementwise.Minimum),
    *(reductions.ReduceMax, reductions.ReduceMin),
)
_SIGN_BIT = -(1 << 63)
# erf is 1 in float64 from here on, and up to here its series needs so many terms.
_ERF_END, _ERF_TERMS = 6, 100


class IntegerDivide(elementwise.Elementwise):
    """Division that rounds towards zero. It is never given 0 or -1, on which a runtime may trap."""

    accepts, cost = INTEGERS, 40

    def evaluate(self, *operands: Data) -> Any:
        a, b = operands
        return (a - np.fmod(a, b)) // b


def _expand(value: Value) -> Value | None:
    primitive = value.primitive
    if isinstance(primitive, UpdateSlice):
        return primitive.as_selection(*value.operands)
    is_kept = isinstance(primitive, _CONVOLUTIONS) and value.dtype in FLOATS - {FLOAT64}
    return None if is_kept or isinstance(primitive, contractions.MatMul) else simplify.expand(value)


def _remapped(x: Value, view: views.Remap) -> Value:
    places, inside = [], constant(True, BOOL)
    for size, (terms, offset, is_guarded) in zip(x.shape, view.axes):
        place = constant(offset, INT64)
        for axis, step in terms:
            shape = tuple(count if n == axis else 1 for n, count in enumerate(view.shape))
            place = place + primitives.iota(shape, (axis,)) * constant(step, INT64)
        if is_guarded:
            fits = (place >= 0) & (place < constant(size, INT64))
            place, inside = select(fits, place, 0), inside & fits
        places.append(primitives.broadcast_to(place, view.shape))
    return select(inside, Gather((None,) * x.ndim)(x, *places), 0)


def _restate_structure(value: Value) -> Value | None:
    match value:
        case Value(Materialize(), [x]):
            return x
        case Value(views.Remap() as view, [x]):
            return _remapped(x, view)
        case Value(contractions.Contract(batch, depth), [a, b]):
            stack, inner = a.shape[:batch], product(b.shape[batch : batch + depth])
            a = primitives.reshape(a, (*stack, product(a.shape[batch : a.ndim - depth]), inner))
            b = primitives.reshape(b, (*stack, inner, product(b.shape[batch + depth :])))
            return primitives.reshape(contractions.MatMul()(a, b), value.shape)
    return None


def _divided(a: Value, b: Value) -> tuple[Value, Value]:
    """The quotient towards zero, and the remainder."""
    if a.dtype in FLOATS:
        rest = primitives.truncated_modulo(a, b)
        return (a - rest) / b, rest
    traps = equal(b, 0) | equal(b, -1) if b.dtype in dtypes.SIGNED else equal(b, 0)
    quotient = IntegerDivide()(a, safe := select(traps, 1, b))
    return quotient * select(traps, b, 1), a - quotient * safe


def _floor_divided(a: Value, b: Value) -> tuple[Value, Value]:
    quotient, rest = _divided(*(wide := [primitives.widen(x) for x in (a, b)]))
    is_over = not_equal(rest, 0) & not_equal(rest < 0, b < 0)
    quotient, rest = select(is_over, quotient - 1, quotient), select(is_over, rest + wide[1], rest)
    if a.dtype in FLOATS:
        # The quotient is whole but for its rounding.
        below = primitives.floor(quotient)
        nearest = select(quotient - below > 0.5, below + 1, below)
        quotient = select(equal(b, 0), wide[0] / wide[1], nearest)
    return cast(quotient, a.dtype), cast(rest, a.dtype)


def _integer_power(base: Value, exponent: Value) -> Value:
    """A power by squaring. Runtimes go through a float, which neither wraps nor holds 64 bits."""
    result, square = constant(1, base.dtype), base
    for bit in range(8 * base.dtype.itemsize):
        result = select(equal(exponent & (1 << bit), 0), result, result * square)
        square = square * square
    return select((exponent < 0) & not_equal(primitives.absolute(base), 1), 0, result)


def _integer_reduction(x: Value, reduce: reductions.Reduce) -> Value | None:
    """An integer sum as a product with ones, or an integer product by repeated halving.

    A runtime's own reductions go through a float too.
    """
    axes = reduce.axes
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    rows, count = (product(x.shape[axis] for axis in part) for part in (kept, axes))
    terms = primitives.reshape(primitives.transpose(x, [*kept, *axes]), (rows, count))
    if isinstance(reduce, reductions.ReduceSum):
        return contractions.MatMul()(terms, primitives.full((count, 1), 1, x.dtype))
    if not isinstance(count, int):
        return None
    while count > 1:
        count = (count + 1) // 2
        even = primitives.pad_to(terms, (0, 0), (rows, 2 * count), 1)
        terms = primitives.multiply(*primitives.split(even, 1, (count, count)))
    return terms


def _erf(x: Value) -> Value:
    x = primitives.minimum(primitives.maximum(x, -_ERF_END), _ERF_END)
    square, series = x * x, constant(1, x.dtype)
    for term in range(_ERF_TERMS, 0, -1):
        series = series * square / (term + 0.5) + 1
    total = primitives.exp(-square) * series * x * (2 / math.sqrt(math.pi))
    is_end = equal(primitives.absolute(x), _ERF_END)
    return select(is_end, x / _ERF_END, total)


def _restate_maths(value: Value) -> Value | None:
    match value:
        case Value(elementwise.FloorDivide(), [a, b]):
            return _floor_divided(a, b)[0]
        case Value(elementwise.FloorModulo(), [a, b]):
            return _floor_divided(a, b)[1]
        case Value(elementwise.TruncatedModulo(), [a, b]) if a.dtype in INTEGERS:
            return _divided(a, b)[1]
        case Value(elementwise.Power(), [a, b]) if a.dtype in INTEGERS:
            return _integer_power(a, b)
        case Value(reductions.ReduceSum() | reductions.ReduceProduct() as reduce, [x]):
            result = _integer_reduction(x, reduce) if x.dtype in INTEGERS else None
            return None if result is None else primitives.reshape(result, value.shape)
        case Value(elementwise.Absolute(), [x]) if x.dtype in dtypes.UNSIGNED:
            return x
        case Value(elementwise.Erf(), [x]) if x.dtype == FLOAT64:
            return _erf(x)
        case Value(elementwise.Tan(), [x]) if x.dtype == FLOAT64:
            return primitives.sin(x) / primitives.cos(x)
        case Value(elementwise.Cast(dtype), [x]) if x.dtype in FLOATS:
            # A float reaches a narrow integer by wrapping around.
            return cast(cast(x, INT64), dtype) if dtype in INTEGERS - {INT64, UINT64} else None
    return None


def _use_compute_dtypes(value: Value) -> Value | None:
    primitive = value.primitive
    if not value.operands or (dtype := value.operands[-1].dtype) not in _COMPUTE_DTYPES:
        return None
    is_native = (
        isinstance(primitive, elementwise.Cast)
        or (isinstance(primitive, elementwise.Bitwise | elementwise.Equal) and dtype == BOOL)
        or (isinstance(primitive, IntegerDivide) and dtype == UINT64)
    )
    is_spread = isinstance(primitive, views.Broadcast) and dtype == dtypes.BFLOAT16
    if is_native or not (is_spread or isinstance(primitive, _COMPUTING + _CONVOLUTIONS)):
        return None
    # Flipping the top bit gives int64 the order of uint64.
    flips = dtype == UINT64 and isinstance(primitive, _ORDERING)
    conditions = value.operands[:1] if isinstance(primitive, elementwise.Select) else ()
    wide = [_cast_inside(x, _COMPUTE_DTYPES[dtype]) for x in value.operands[len(conditions) :]]
    result = primitive(
        *conditions, *(primitives.bitwise_xor(x, _SIGN_BIT) if flips else x for x in wide)
    )
    if flips and result.dtype != BOOL:
        result = primitives.bitwise_xor(result, _SIGN_BIT)
    return cast(result, value.dtype)


def _cast_inside(x: Value, dtype: dtypes.DType) -> Value:
    """Casts before a broadcast, which then need not be stored."""
    if isinstance(x.primitive, views.Broadcast):
        return x.primitive(cast(x.operands[0], dtype))
    return cast(x, dtype)


def with_order_kept(x: Value) -> Value:
    """Integers or bools in a type that runtimes can compare, and in the same order."""
    wide = cast(x, _COMPUTE_DTYPES.get(x.dtype, x.dtype))
    return primitives.bitwise_xor(wide, _SIGN_BIT) if x.dtype == UINT64 else wide


def with_order_restored(x: Value, dtype: dtypes.DType) -> Value:
    return cast(primitives.bitwise_xor(x, _SIGN_BIT) if dtype == UINT64 else x, dtype)


def make_portable(graph: Graph, first: Sequence[Rule] = ()) -> Graph:
    """`first` are a format's own rules, which go before the others."""
    tidying = [
        *(simplify.fold_constants, simplify.drop_neutral_operations, simplify.drop_empty),
        *(simplify.drop_identity_views, simplify.merge_views),
    ]
    graph = rewrite(
        graph,
        [*first, drop_custom_gradients, _expand, *tidying, _restate_structure, _restate_maths],
    )
    # On its own, since the rules above would undo it.
    return rewrite(graph, [_use_compute_dtypes])
