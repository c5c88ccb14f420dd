"""Which values get a loop nest and a buffer. The others are computed wherever they are read.

Fusion later joins nests again and drops the buffers that no other kernel reads, so a root costs
memory only when that fails.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable

from sporule_compiler.ir.graph import Graph, Input, Value
from sporule_compiler.primitives.contractions import Contract
from sporule_compiler.primitives.elementwise import Cast, Elementwise
from sporule_compiler.primitives.indexing import Gather
from sporule_compiler.primitives.quantized import QuantizedContract
from sporule_compiler.primitives.views import Broadcast, Reshape, View
from sporule_compiler.primitives.windows import Windows
from sporule_compiler.primitives.winograd import Winograd

_CHEAP = 2
_CHEAP_WITHOUT_LOADS = 8
# Bounds the depth of the recursion that lowers a nest.
_MOST_INLINED = 48


_VIEWS = View, Reshape
_PRODUCTS = Contract, QuantizedContract, Winograd
_NOTHING = frozenset[Value]()

# What computing a value in place takes: its cost, its operations, the buffers that it reads in
# full, and whether it reads any at all, since one that is broadcast is not read in full.
_Inlined = tuple[int, int, frozenset[Value], bool]


def is_view(value: Value) -> bool:
    return isinstance(value.primitive, _VIEWS)


def strided_base(value: Value) -> Value:
    """The value that `value` is a plain strided view of."""
    while is_view(value):
        view, (source,) = value.primitive, value.operands
        if isinstance(view, View) and any(item.guarded for item in view.mapping(source.shape)):
            break
        value = source
    return value


def choose_roots(graph: Graph, required: Iterable[Value]) -> set[Value]:
    roots = set(required)
    uses = defaultdict(int, Counter(graph.outputs))
    repeated: set[Value] = set()
    for value in reversed(graph.values):
        primitive, count = value.primitive, 1
        if isinstance(primitive, _VIEWS):
            (source,), passes_on = value.operands, value not in roots
            count = uses[value] if passes_on else 1
            if isinstance(primitive, (Broadcast, Windows)) or (passes_on and value in repeated):
                repeated.add(source)
        elif isinstance(primitive, Gather):
            roots.add(value.operands[0])
        elif value.operands and not isinstance(primitive, Elementwise):
            roots.add(value)
            if isinstance(primitive, _PRODUCTS):
                roots.update(map(strided_base, value.operands))
        for operand in set(value.operands):
            uses[operand] += count

    inlined: dict[Value, _Inlined] = {}
    for value in graph.values:
        if value not in roots and not isinstance(value.primitive, Input):
            own = inlined[value] = _inline(value, map(inlined.__getitem__, set(value.operands)))
            if not _deserves_buffer(value, own, uses[value], value in repeated):
                continue
        roots.add(value)
        inlined[value] = 0, 0, frozenset([value]), True
    return roots


def _inline(value: Value, operands: Iterable[_Inlined]) -> _Inlined:
    primitive = value.primitive
    cost, operations, whole, reads = 0, 1, _NOTHING, False
    for operand in operands:
        cost, operations = cost + operand[0], operations + operand[1]
        whole, reads = whole | operand[2] if whole else operand[2], reads or operand[3]
    if isinstance(primitive, Elementwise):
        cost += primitive.cost
    elif isinstance(primitive, Gather):
        cost += 2
    return cost, operations, _NOTHING if isinstance(primitive, Broadcast) else whole, reads


def _deserves_buffer(value: Value, inlined: _Inlined, uses: int, repeated: bool) -> bool:
    cost, operations, whole, reads = inlined
    if is_view(value):
        return operations > 2 * _MOST_INLINED
    if operations > _MOST_INLINED:
        return True
    if uses == 1 and not repeated:
        return False
    if not reads:
        return cost > _CHEAP_WITHOUT_LOADS
    if repeated:
        return not (value.ndim == 0 and isinstance(value.primitive, Cast) and cost == 1)
    # What follows a contraction is best done at once, on the tile while it is hot.
    after_contraction = any(isinstance(source.primitive, _PRODUCTS) for source in whole)
    return cost > _CHEAP or len(whole) > 1 or after_contraction
