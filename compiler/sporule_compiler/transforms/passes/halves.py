"""Lets products read 16-bit floats as they are stored, and not from a widened copy."""

from collections.abc import Collection

from sporule_compiler.ir.graph import Graph, Value
from sporule_compiler.primitives.contractions import Contract
from sporule_compiler.primitives.elementwise import Cast
from sporule_compiler.primitives.markers import Materialize
from sporule_compiler.primitives.views import Reshape, View
from sporule_compiler.primitives.winograd import WinogradConvolution
from sporule_compiler.transforms.passes.rewrite import rewrite
from sporule_runtime.dtypes import FLOAT32, HALVES, DType


def _before_widening(value: Value, known: dict[Value, Value | None]) -> Value | None:
    if value not in known:
        known[value] = None
        match value:
            case Value(Cast(), [source]) if source.dtype in HALVES:
                known[value] = source
            case Value(View() | Reshape() | Materialize() as move, [source]):
                # Padding with any other number might round.
                is_exact = not isinstance(move, View) or move.outside == 0
                if is_exact and (narrow := _before_widening(source, known)) is not None:
                    known[value] = move(narrow)
    return known[value]


def keep_halves(graph: Graph, multiplied: Collection[DType], widens_right: bool) -> Graph:
    """Both factors stay narrow if the device has instructions for their type, one of `multiplied`.

    Otherwise the right one does, if the device's kernel `widens_right` as it reads it.
    """
    known: dict[Value, Value | None] = {}

    def narrow(value: Value) -> Value | None:
        match value:
            case Value(Contract() | WinogradConvolution() as product, [a, b]) if b.dtype == FLOAT32:
                if (right := _before_widening(b, known)) is None:
                    return None
                left = _before_widening(a, known) if isinstance(product, Contract) else None
                if left is not None and left.dtype == right.dtype and left.dtype in multiplied:
                    return product(left, right)
                return product(a, right) if widens_right else None
        return None

    has_products = graph.uses(Contract, WinogradConvolution)
    has_halves = has_products and any(value.dtype in HALVES for value in graph.values)
    # Attention's gradient has its own copy of the scores, which must stay apart.
    return rewrite(graph, [narrow], merges=False) if has_halves else graph
