"""Simplifies symbolic sizes, from the graph's constraints and from the sizes that are likely."""

import dataclasses
import functools
from collections.abc import Mapping

from sporule_compiler.ir.dimensions import (
    Atom,
    Dim,
    Expression,
    as_atom,
    calls_in,
    evaluate,
    substitute,
    symbols_in,
)
from sporule_compiler.ir.graph import Graph, Value, dims_of, with_sizes
from sporule_compiler.primitives import with_shape
from sporule_compiler.primitives.markers import ToDynamic

# The size that a symbol is expected to have if the traced call says nothing, or says 0 or 1.
_TYPICAL_SIZE = 8


def _solve(difference: Dim, solved: dict[Atom, Dim]) -> None:
    """Add what follows from `difference == 0`, if that is of the form `a == b` or `a == 3`."""
    difference = substitute(difference, solved)
    for atom in sorted(symbols_in(difference), key=lambda atom: -atom.serial):
        symbol = Expression({(atom,): 1})
        for size in (symbol - difference, symbol + difference):
            if (isinstance(size, int) or as_atom(size)) and atom not in symbols_in(size):
                solved.update({key: substitute(dim, {atom: size}) for key, dim in solved.items()})
                solved[atom] = size
                return


def equalities(graph: Graph, assumed: Mapping[Atom, Dim]) -> dict[Atom, Dim]:
    """The size that takes the place of each symbol which the constraints settle."""
    solved = dict(assumed)
    for constraint in graph.constraints:
        if constraint.relation == "==":
            _solve(constraint.dim, solved)
    return solved


def likely_sizes(graph: Graph) -> dict[Atom, Dim]:
    """Settle each `min`, `max` and `broadcast` as it falls in a call like the traced one."""
    dims = sorted(dims_of(graph.values) if graph.symbols else (), key=str)
    undecided = [x for dim in dims for x in calls_in(dim) if x.function != "floordiv"]
    if not undecided:
        return {}
    traced = {atom: _TYPICAL_SIZE if atom.hint is None else atom.hint for atom in graph.symbols}
    typical = {atom: size if size > 1 else _TYPICAL_SIZE for atom, size in traced.items()}
    solved: dict[Atom, Dim] = {}
    for atom in dict.fromkeys(undecided):
        a, b = (substitute(argument, solved) for argument in atom.arguments)
        sizes = traced if atom.function == "broadcast" else typical
        wanted = evaluate(Expression({(atom,): 1}), sizes)
        solved[atom] = a if evaluate(a, sizes) == wanted else b
        if atom.function == "broadcast" and evaluate(a - b, sizes) == 0:
            _solve(a - b, solved)
    return solved


def resolve_dynamic_shapes(graph: Graph, assumed: Mapping[Atom, Dim] | None = None) -> Graph:
    """Make each conversion to a dynamic shape a view, and give sizes that must agree one name.

    What follows a conversion is compiled for any extents, except as far as its own ops fix them.
    Shapes with one name can share a kernel. The inputs keep theirs, to be bound and checked.
    """
    solved = equalities(graph, assumed or {})
    if not solved and not graph.uses(ToDynamic):
        return graph

    @functools.cache
    def rename(dim: Expression) -> Dim:
        return substitute(dim, solved)

    rebuilt = {value: with_shape(value, with_sizes(value.shape, rename)) for value in graph.inputs}
    for value in graph.values:
        if value not in rebuilt:
            operands = tuple(rebuilt[operand] for operand in value.operands)
            primitive, type = with_sizes((value.primitive, value.type), rename)
            if isinstance(primitive, ToDynamic):
                rebuilt[value] = with_shape(operands[0], type.shape)
            else:
                rebuilt[value] = Value(primitive, operands, type, value.origin)
    outputs = tuple(with_shape(rebuilt[output], output.shape) for output in graph.outputs)
    return dataclasses.replace(graph, outputs=outputs)
