"""Which values get a loop nest and a buffer. The others are computed wherever they are read.

Fusion later joins nests again and drops the buffers that no other kernel reads, so a root costs
memory only when that fails.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from sporule_compiler.ir.graph import Graph, Input, Value
from sporule_compiler.primitives.contractions import Contract
from sporule_compiler.primitives.elementwise import Cast, Elementwise
from sporule_compiler.primitives.indexing import Gather
from sporule_compiler.primitives.views import Broadcast, Reshape, View
from sporule_compiler.primitives.windows import Windows
from sporule_compiler.primitives.winograd import Winograd

_CHEAP = 2
_CHEAP_WITHOUT_LOADS = 8
# Bounds the depth of the recursion that lowers a nest.
_MOST_INLINED = 48


class _Inlined(NamedTuple):
    """What computing a value in place takes."""

    cost: int = 0
    operations: int = 0
    # The buffers read, each with whether it is read in full rather than broadcast.
    reads: frozenset[tuple[Value, bool]] = frozenset()


def is_view(value: Value) -> bool:
    return isinstance(value.primitive, View | Reshape)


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
    uses = Counter(graph.outputs)
    repeated: set[Value] = set()
    for value in reversed(graph.values):
        primitive = value.primitive
        if isinstance(primitive, Contract | Winograd):
            roots.update(map(strided_base, value.operands))
        elif isinstance(primitive, Gather):
            roots.add(value.operands[0])
        if not (is_view(value) or isinstance(primitive, Elementwise | Gather)) and value.operands:
            roots.add(value)
        passes_on = is_view(value) and value not in roots
        for operand in set(value.operands):
            uses[operand] += uses[value] if passes_on else 1
            if isinstance(primitive, Broadcast | Windows) or (passes_on and value in repeated):
                repeated.add(operand)

    inlined: dict[Value, _Inlined] = {}
    for value in graph.values:
        own = _inline(value, [inlined[operand] for operand in set(value.operands)])
        if isinstance(value.primitive, Input) or _deserves_buffer(
            value, own, uses[value], value in repeated
        ):
            roots.add(value)
        inlined[value] = _Inlined(reads=frozenset({(value, True)})) if value in roots else own
    return roots


def _inline(value: Value, operands: list[_Inlined]) -> _Inlined:
    primitive = value.primitive
    reads = frozenset[tuple[Value, bool]]().union(*(operand.reads for operand in operands))
    if isinstance(primitive, Broadcast):
        reads = frozenset((source, False) for source, _ in reads)
    if isinstance(primitive, Elementwise):
        cost = primitive.cost
    else:
        cost = 2 if isinstance(primitive, Gather) else 0
    return _Inlined(
        cost + sum(operand.cost for operand in operands),
        1 + sum(operand.operations for operand in operands),
        reads,
    )


def _deserves_buffer(value: Value, inlined: _Inlined, uses: int, repeated: bool) -> bool:
    if is_view(value):
        return inlined.operations > 2 * _MOST_INLINED
    if inlined.operations > _MOST_INLINED:
        return True
    if uses == 1 and not repeated:
        return False
    if not inlined.reads:
        return inlined.cost > _CHEAP_WITHOUT_LOADS
    if repeated:
        return not (value.ndim == 0 and isinstance(value.primitive, Cast) and inlined.cost == 1)
    whole = [source for source, in_full in inlined.reads if in_full]
    # What follows a contraction is best done at once, on the tile while it is hot.
    after_contraction = any(isinstance(source.primitive, Contract | Winograd) for source in whole)
    return inlined.cost > _CHEAP or len(whole) > 1 or after_contraction
