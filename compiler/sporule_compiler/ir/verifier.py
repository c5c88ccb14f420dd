"""The rules that every graph obeys. Breaking one is a fault of the compiler, not of the user."""

from sporule_compiler.ir.graph import Graph, Input


class InvalidGraphError(AssertionError):
    """A pass produced a graph that breaks the rules."""


def verify(graph: Graph) -> Graph:
    inputs = set(graph.inputs)
    for value in graph.values:
        if isinstance(value.primitive, Input) and value not in inputs:
            raise InvalidGraphError(f"{value} is not an input of this graph")
        for operand in value.operands:
            if operand.serial >= value.serial:
                raise InvalidGraphError(f"{value} comes before one of its operands")
        try:
            inferred = value.primitive.infer(*[operand.type for operand in value.operands])
        except AssertionError as error:
            raise InvalidGraphError(f"{value} cannot take {value.operands}") from error
        if inferred != value.type:
            raise InvalidGraphError(f"{value} should have the type {inferred}")
    if len(set(graph.updates)) != len(graph.updates):
        raise InvalidGraphError("an input is updated twice")
    for position, value in zip(graph.updates, graph.outputs[len(graph.results) :]):
        if value.type != graph.inputs[position].type:
            raise InvalidGraphError(f"{value} cannot update {graph.inputs[position]}")
    return graph
