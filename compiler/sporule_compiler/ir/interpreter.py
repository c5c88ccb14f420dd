"""Runs a graph in NumPy. It is the oracle that tests hold the generated kernels against."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from sporule_compiler.ir.dimensions import Atom, Sizes, as_atom, evaluate
from sporule_compiler.ir.graph import Data, Graph, Primitive, Value, with_sizes
from sporule_runtime.dtypes import DType


def bind_sizes(graph: Graph, shapes: Sequence[tuple[int, ...]]) -> dict[Atom, int]:
    """The size of each input symbol, in a call with inputs of these shapes."""
    sizes: dict[Atom, int] = {}
    for value, shape in zip(graph.inputs, shapes):
        for dim, size in zip(value.shape, shape):
            if atom := as_atom(dim):
                sizes[atom] = size
    return sizes


def evaluate_primitive(primitive: Primitive, operands: Sequence[Data], dtype: DType) -> Data:
    with np.errstate(all="ignore"):
        return np.asarray(primitive.evaluate(*operands)).astype(dtype)


def interpret(graph: Graph, inputs: Sequence[Data], given: Sizes | None = None) -> list[Data]:
    """`given` holds the sizes of the symbols that no input binds."""
    sizes = {**(given or {}), **bind_sizes(graph, [data.shape for data in inputs])}
    known: dict[Value, Data] = dict(zip(graph.inputs, inputs))
    for value in graph.values:
        if value not in known:
            operands = [known[operand] for operand in value.operands]
            primitive = with_sizes(value.primitive, lambda dim: evaluate(dim, sizes))
            known[value] = evaluate_primitive(primitive, operands, value.dtype)
    return [known[output] for output in graph.outputs]
