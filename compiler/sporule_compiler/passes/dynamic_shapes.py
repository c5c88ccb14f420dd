"""The dynamic-shape pass."""

import dataclasses

from sporule_compiler.ir.dimensions import Atom, Dim, Expression, as_atom, substitute, symbols_in
from sporule_compiler.ir.graph import Graph, Value, with_sizes
from sporule_compiler.primitives import relabel
from sporule_compiler.primitives.markers import ToDynamic


def _equalities(graph: Graph) -> dict[Atom, Dim]:
    """Solve the constraints of the forms `a == b` and `a == 3`, which hold in every call."""
    solved: dict[Atom, Dim] = {}
    for constraint in graph.constraints:
        difference = substitute(constraint.dim, solved)
        if constraint.relation != "==":
            continue
        for atom in sorted(symbols_in(difference), reverse=True):
            symbol = Expression({(atom,): 1})
            others = (symbol - difference, symbol + difference)
            size = next(
                (d for d in others if isinstance(d, int) or as_atom(d) not in (None, atom)), None
            )
            if size is not None and atom not in symbols_in(size):
                solved = {key: substitute(dim, {atom: size}) for key, dim in solved.items()}
                solved[atom] = size
                break
    return solved


def resolve_dynamic_shapes(graph: Graph) -> Graph:
    """Make each conversion to a dynamic shape a view, and give sizes that must agree one name.

    What follows a conversion is compiled for any extents, except as far as its own ops fix them.
    Shapes with one name can share a kernel. The inputs keep theirs, to be bound and checked.
    """
    solved = _equalities(graph)
    if not solved and not any(isinstance(value.primitive, ToDynamic) for value in graph.values):
        return graph

    def rename(dim: Expression) -> Dim:
        return substitute(dim, solved)

    rebuilt = {value: relabel(value, with_sizes(value.shape, rename)) for value in graph.inputs}
    for value in graph.values:
        if value not in rebuilt:
            operands = tuple(rebuilt[operand] for operand in value.operands)
            primitive, type = with_sizes((value.primitive, value.type), rename)
            if isinstance(primitive, ToDynamic):
                rebuilt[value] = relabel(operands[0], type.shape)
            else:
                rebuilt[value] = Value(primitive, operands, type, value.origin)
    outputs = tuple(relabel(rebuilt[output], output.shape) for output in graph.outputs)
    return dataclasses.replace(graph, outputs=outputs)
