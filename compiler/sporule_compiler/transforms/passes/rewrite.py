"""The driver of rewrite passes. It also merges equal values and drops unused ones."""

import dataclasses
from collections.abc import Callable, Sequence

from sporule_compiler.ir.graph import Graph, Primitive, Value, ancestors
from sporule_compiler.ir.scope import originating

Rule = Callable[[Value], Value | None]


def rewrite(graph: Graph, rules: Sequence[Rule]) -> Graph:
    """Apply `rules` until none matches. A rule sees a value whose operands are already final."""
    final = {value: value for value in graph.inputs}
    seen: dict[tuple[Primitive, tuple[Value, ...]], Value] = {}

    def settle(roots: Sequence[Value]) -> list[Value]:
        for value in ancestors(roots, final):
            key = (value.primitive, tuple(final[operand] for operand in value.operands))
            if key not in seen:
                seen[key] = improve(Value(*key, value.type, value.origin))
            final[value] = seen[key]
        return [final[root] for root in roots]

    def improve(value: Value) -> Value:
        with originating(value.origin):
            for rule in rules:
                if (replacement := rule(value)) is not None:
                    assert replacement.type == value.type, (rule, value, replacement)
                    return settle([replacement])[0]
        final[value] = value
        return value

    roots, count = tuple(settle([*graph.outputs, *graph.calls])), len(graph.outputs)
    return dataclasses.replace(graph, outputs=roots[:count], calls=roots[count:])
