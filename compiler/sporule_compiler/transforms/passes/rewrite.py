"""The driver of rewrite passes. It also merges equal values and drops unused ones."""

import dataclasses
from collections.abc import Callable, Sequence

from sporule_compiler.ir.graph import Graph, Primitive, Value, ancestors
from sporule_compiler.ir.scope import originating, scope

Rule = Callable[[Value], Value | None]


def rewrite(graph: Graph, rules: Sequence[Rule], merges: bool = True) -> Graph:
    """Apply `rules` until none matches. A rule sees a value whose operands are already final."""
    final = {value: value for value in graph.inputs}
    seen: dict[tuple[Primitive, tuple[Value, ...]], Value] = {}

    def settle(values: Sequence[Value]) -> None:
        for value in values:
            key = value.primitive, tuple(map(final.__getitem__, value.operands))
            found = seen.get(key) if merges else None
            if found is None:
                found = seen[key] = improve(Value(*key, value.type, value.origin))
            final[value] = found

    def improve(value: Value) -> Value:
        scope.origin = value.origin
        for rule in rules:
            if (replacement := rule(value)) is not None:
                assert replacement.type == value.type, (rule, value, replacement)
                if replacement not in final:
                    settle(ancestors([replacement], final))
                return final[replacement]
        final[value] = value
        return value

    with originating(scope.origin):
        settle([value for value in graph.values if value not in final])
    outputs, calls = (tuple(map(final.__getitem__, x)) for x in (graph.outputs, graph.calls))
    return dataclasses.replace(graph, outputs=outputs, calls=calls)
