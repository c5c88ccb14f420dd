"""Restates sorting as ONNX's TopK, which is stable but does not say where NaN goes."""

import math

from sporule_compiler import primitives
from sporule_compiler.exchange.onnx.nodes import nodes, vector
from sporule_compiler.exchange.portable import with_order_kept
from sporule_compiler.ir.dimensions import Dim
from sporule_compiler.ir.graph import TensorType, Value
from sporule_compiler.primitives import cast, composites, not_equal, select
from sporule_compiler.primitives.rows import SortingOrder
from sporule_runtime.dtypes import FLOAT64, FLOATS, INT32, INT64

# It is above every finite float32, and leaves room for one more number.
_NEARLY_INFINITE = 1e300


def picked(rows: Value, order: Value) -> Value:
    return primitives.Gather((*range(rows.ndim - 1), None))(rows, order)


def _top(rows: Value, count: Dim, descending: bool) -> Value:
    types = [TensorType((*rows.shape[:-1], count), dtype) for dtype in (rows.dtype, INT64)]
    return nodes("TopK", types, rows, vector(count), largest=int(descending))[1]


def first_positions(rows: Value, count: Dim, descending: bool) -> Value:
    """Where the first `count` elements of each sorted row come from. NaN is the largest."""
    if rows.dtype not in FLOATS:
        return _top(with_order_kept(rows), count, descending)
    wide = cast(rows, FLOAT64)
    is_nan = not_equal(wide, wide)
    if rows.dtype != FLOAT64:
        keys = select(is_nan, math.inf, primitives.minimum(wide, _NEARLY_INFINITE))
        return _top(keys, count, descending)
    # No float64 is free to stand for NaN, so a second sort parts it from infinity.
    order = _top(select(is_nan, math.inf, rows), rows.shape[-1], descending)
    return picked(order, _top(picked(cast(is_nan, INT32), order), count, descending))


def use_top_k(value: Value) -> Value | None:
    match value:
        case Value(composites.TopK(descending), [_, rows]):
            return first_positions(rows, value.shape[-1], descending)
    return None


def restate_sorting(value: Value) -> Value | None:
    match value:
        case Value(SortingOrder(), [rows]):
            return first_positions(rows, rows.shape[-1], descending=False)
    return None
