"""Cuts a graph at its host calls, into segments that hold only kernels."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from sporule_compiler.ir.constraints import Constraint
from sporule_compiler.ir.dimensions import Atom, as_atom, free_symbols
from sporule_compiler.ir.graph import (
    Graph,
    Input,
    Value,
    ancestors,
    is_cheap_to_recompute,
    rebuild,
    symbols_of,
)
from sporule_compiler.ir.regions import Extract, HostCall, driver_of, effects_of
from sporule_compiler.primitives.markers import CustomGradients, StopGradient
from sporule_compiler.primitives.views import Reshape, View
from sporule_compiler.transforms.effects import Assume
from sporule_compiler.transforms.passes.rewrite import rewrite


class Stage(NamedTuple):
    """Check the constraints, run the segment if there is one, and then the host call."""

    constraints: list[Constraint]
    segment: Graph | None
    reads: list[Value]
    gives: list[Value]
    call: Value | None
    extracts: list[Value]
    # Whether the call gives sizes that were not known before it.
    finds_sizes: bool = False


def drop_custom_gradients(value: Value) -> Value | None:
    match value:
        case Value(Extract(position), [Value(CustomGradients(), operands)]):
            return operands[position]
    return None


def _drop_stop_gradient(value: Value) -> Value | None:
    """As an operand of a call, it would be a copy."""
    return value.operands[0] if isinstance(value.primitive, StopGradient) else None


def _live(graph: Graph) -> list[Value]:
    """What the outputs and the effects need, with the host calls that give sizes to any of it."""
    sources: dict[Atom | None, Value | None] = {}
    for value in (*graph.inputs, *graph.calls):
        is_call = isinstance(value.primitive, HostCall)
        for type in (
            value.primitive.results if isinstance(value.primitive, HostCall) else [value.type]
        ):
            for dim in type.shape:
                sources.setdefault(as_atom(dim), value if is_call else None)
    roots = {*graph.outputs, *effects_of(graph.calls)}
    while True:
        values = ancestors(roots)
        calls = set(filter(None, map(sources.get, symbols_of(values))))
        if calls <= set(values):
            return values
        roots |= calls


def split_into_stages(graph: Graph, given: Collection[Atom] = ()) -> list[Stage]:
    """`given` has the symbols that are known though no input shows them."""
    if graph.uses(CustomGradients):
        graph = rewrite(graph, [drop_custom_gradients, _drop_stop_gradient])
    values = _live(graph) if graph.calls else graph.values
    calls = [value for value in values if isinstance(value.primitive, HostCall)]
    inputs = list(graph.inputs)
    if not calls:
        constraints = _decidable(graph, _shown(inputs).union(given))
        if graph.calls or len(constraints) < len(graph.constraints):
            graph = replace(graph, constraints=tuple(constraints), calls=())
        return [Stage(constraints, graph, inputs, [], None, [])]

    # A value is computed just before the first call that needs it, and stored if a later one does.
    # Views and constants cost nothing, so each segment has its own.
    stored: dict[Value, int] = dict.fromkeys(inputs, -1)
    extracts: dict[Value, list[Value]] = {call: [] for call in calls}
    for value in values:
        if isinstance(value.primitive, Extract):
            extracts[value.operands[0]].append(value)
            stored[value] = -1
    targets = [*(call.operands for call in calls), graph.outputs]
    reads: list[list[Value]] = []
    for number, wanted in enumerate(targets):
        computed = ancestors(wanted, stored)
        used = dict.fromkeys([*wanted, *(x for value in computed for x in value.operands)])
        reads.append([value for value in used if value in stored])
        for value in computed:
            is_operand = isinstance(value.primitive, Reshape) and value in wanted
            if (
                is_operand or not isinstance(value.primitive, View | Reshape)
            ) and not is_cheap_to_recompute(value):
                stored[value] = number

    stages, known, checked = [], _shown(inputs).union(given), set[Constraint]()
    for number, call in enumerate([*calls, None]):
        needed = reads[number]
        if call is None:
            gives, needed = list(graph.outputs), list(dict.fromkeys([*inputs, *needed]))
        else:
            later = (x for each in reads[number + 1 :] for x in each if stored[x] == number)
            fresh = (x for x in call.operands if x not in needed or _is_strided(x))
            gives = list(dict.fromkeys([*fresh, *later]))
        # What a path requires is not required until the path is known to be the right one.
        assumptions = [x for x in calls[number:] if isinstance(driver_of(x), Assume)][:1]
        constraints = [
            constraint
            for constraint in _decidable(graph, known)
            if not (constraint.complaint and assumptions and assumptions[0] in constraint.timestamp)
        ]
        placeholders = {x: x if isinstance(x.primitive, Input) else Input(x.type)() for x in needed}
        outputs = tuple(rebuild(gives, placeholders))
        segment = Graph(
            tuple(placeholders.values()), outputs, () if call else graph.updates, tuple(constraints)
        )
        new = [constraint for constraint in constraints if constraint not in checked]
        results = call.primitive.results if call and isinstance(call.primitive, HostCall) else ()
        dims = [dim for type in results for dim in type.shape]
        finds_sizes = not all(free_symbols(dim, known) <= known for dim in dims)
        taken = extracts[call] if call else []
        stages.append(
            Stage(new, segment if gives else None, needed, gives, call, taken, finds_sizes)
        )
        checked.update(new)
        known |= set(map(as_atom, dims))
    return stages


def _is_strided(value: Value) -> bool:
    return isinstance(value.primitive, Input) and value.primitive.strides is not None


def _shown(values: list[Value]) -> set[Atom | None]:
    return {as_atom(dim) for value in values for dim in value.shape}


def _decidable(graph: Graph, known: set[Atom | None]) -> list[Constraint]:
    return [item for item in graph.constraints if free_symbols(item.dim, known) <= known]
