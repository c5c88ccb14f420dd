"""Tensor cores multiply 16-bit floats, so on a GPU a contraction reads them as they are."""

from sporule_compiler.ir.graph import Graph, Value
from sporule_compiler.primitives.contractions import Contract
from sporule_compiler.primitives.elementwise import Cast
from sporule_compiler.primitives.markers import Materialize
from sporule_compiler.primitives.views import Reshape, View
from sporule_compiler.transforms.passes.rewrite import rewrite
from sporule_runtime.dtypes import FLOAT32, HALVES


def _before_widening(value: Value) -> Value | None:
    match value:
        case Value(Cast(), [source]) if source.dtype in HALVES:
            return source
        case Value(View() | Reshape() | Materialize() as move, [source]):
            # Padding with any other number might round.
            is_exact = not isinstance(move, View) or move.outside == 0
            if is_exact and (narrow := _before_widening(source)) is not None:
                return move(narrow)
    return None


def _narrow_factors(value: Value) -> Value | None:
    match value:
        case Value(Contract() as contract, [a, b]) if a.dtype == FLOAT32:
            left, right = _before_widening(a), _before_widening(b)
            if left is not None and right is not None and left.dtype == right.dtype:
                return contract(left, right)
    return None


def keep_halves(graph: Graph) -> Graph:
    return rewrite(graph, [_narrow_factors])
