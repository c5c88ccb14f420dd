"""Keeps quantised weights from being decoded whole."""

from sporule_compiler.ir.graph import Graph, Value
from sporule_compiler.primitives import views
from sporule_compiler.primitives.elementwise import cast
from sporule_compiler.primitives.indexing import Gather
from sporule_compiler.primitives.quantized import (
    Dequantize,
    QuantizedContract,
    QuantizedMatMul,
    without_casts,
)
from sporule_compiler.transforms.passes.rewrite import rewrite


def _look_up_rows(value: Value) -> Value | None:
    match value:
        case Value(Gather((None, along)), [table, Value(views.Broadcast(), [rows])]):
            stored = without_casts(table)
            takes_rows = along == value.ndim - 1 and rows.shape == (*value.shape[:-1], 1)
            if takes_rows and isinstance(stored.primitive, Dequantize):
                found = stored.primitive.lookup(views.reshape(rows, [rows.size]), *stored.operands)
                return cast(views.reshape(found, value.shape), value.dtype)
    return None


def _multiply_integers(value: Value) -> Value | None:
    match value.primitive:
        case QuantizedMatMul(weight):
            return QuantizedContract(weight)(*value.operands)
    return None


def keep_quantized(graph: Graph, multiplies_integers: bool = True) -> Graph:
    if not graph.uses(Dequantize, QuantizedMatMul):
        return graph
    return rewrite(graph, [_look_up_rows, *[_multiply_integers] * multiplies_integers])
