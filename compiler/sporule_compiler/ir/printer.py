"""Graphs as text."""

import dataclasses
import os
import textwrap

from sporule_compiler.ir.graph import Graph, Input, Primitive
from sporule_compiler.ir.regions import HostCall


def describe(primitive: Primitive) -> str:
    attributes = [
        f"{field.name}={getattr(attribute, '__name__', attribute)}"
        for field in dataclasses.fields(primitive)
        for attribute in [getattr(primitive, field.name)]
    ]
    return type(primitive).__name__ + (f"[{', '.join(attributes)}]" if attributes else "")


def format_graph(graph: Graph) -> str:
    body = [value for value in graph.values if not isinstance(value.primitive, Input)]
    names = {value: f"%{number}" for number, value in enumerate([*graph.inputs, *body])}
    lines = [f"graph({', '.join(f'{names[value]}: {value.type}' for value in graph.inputs)}):"]
    lines += [
        f"  {'require' if item.complaint else 'guard'} {item.dim} {item.relation} 0"
        for item in graph.constraints
    ]
    for value in body:
        operands = ", ".join(names[operand] for operand in value.operands)
        line = f"  {names[value]}: {value.type} = {describe(value.primitive)}({operands})"
        if value.origin.file:
            line += f"  # {value.origin.title} at {os.path.basename(value.origin.place)}"
        lines.append(line)
        if isinstance(value.primitive, HostCall):
            for region in value.primitive.driver.regions:
                lines.append(textwrap.indent(format_graph(region), "    "))
    for position, value in zip(graph.updates, graph.outputs[len(graph.results) :]):
        lines.append(f"  update {names[graph.inputs[position]]} = {names[value]}")
    lines.append(f"  return {', '.join(names[value] for value in graph.results)}")
    return "\n".join(lines)
