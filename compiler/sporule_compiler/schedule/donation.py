"""Which updates of a part of a tensor may take over the buffer of its old value."""

import math
from collections.abc import Collection, Container, Sequence

from sporule_compiler.ir.graph import Graph, Input, Value, ancestors
from sporule_compiler.primitives.indexing import CheckIndex, Scatter
from sporule_compiler.primitives.updates import UpdateSlice


def _is_update(value: Value) -> bool:
    return isinstance(value.primitive, UpdateSlice | Scatter)


def _into_inputs(graph: Graph) -> set[Value]:
    """The chains of updates that lead from an input to its new contents."""
    found = set[Value]()
    for position, value in zip(graph.updates, graph.outputs[len(graph.results) :]):
        chain = []
        while _is_update(value):
            chain.append(value)
            value = value.operands[0]
        found.update(chain if value is graph.inputs[position] else ())
    return found


def plan_donations(
    graph: Graph, roots: Container[Value], commits: Collection[Value]
) -> tuple[Sequence[Value], set[Value]]:
    """The order to compute the values in, and the updates after which nothing reads their base.

    The `commits` run last. An input is written only once every index has been checked, so the
    checks come first.
    """
    order, into_inputs = graph.values, _into_inputs(graph)
    if not any(map(_is_update, order)):
        return order, set()
    if into_inputs:
        first = ancestors(x for x in order if isinstance(x.primitive, CheckIndex))
        order = list(dict.fromkeys([*first, *order]))
        into_inputs.difference_update(first)
    # A value with no buffer is computed, and so reads its operands, wherever it is used.
    last_read = dict.fromkeys(graph.outputs, math.inf)
    for position, value in reversed(list(enumerate(order))):
        time = math.inf if value in commits else position if value in roots else last_read[value]
        for operand in value.operands:
            last_read[operand] = max(last_read.get(operand, 0), time)
    return order, {
        value
        for position, value in enumerate(order)
        if _is_update(value) and last_read[value.operands[0]] == position
        if value in into_inputs or not isinstance(value.operands[0].primitive, Input)
    }
