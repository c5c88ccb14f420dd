"""Runs a graph in NumPy. It is the oracle that tests hold the generated kernels against."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sporule_compiler.ir.dimensions import Sizes, evaluate
from sporule_compiler.ir.graph import Data, Graph, Primitive, Value, with_sizes
from sporule_compiler.ir.regions import Compound, Extract, HostCall, bind
from sporule_runtime.dtypes import DType


def evaluate_primitive(primitive: Primitive, operands: Sequence[Data], dtype: DType) -> Data:
    with np.errstate(all="ignore"):
        return np.asarray(primitive.evaluate(*operands)).astype(dtype)


class _Runner:
    def __init__(self, prints: bool = True) -> None:
        self.prints = prints

    def __call__(
        self, region: Graph, tensors: Sequence[Data], given: Sizes | None = None
    ) -> list[Data]:
        sizes = dict(given or {})
        bind((value.type for value in region.inputs), (data.shape for data in tensors), sizes)
        known: dict[Value, Any] = dict(zip(region.inputs, tensors))
        for value in region.values:
            primitive = value.primitive
            operands = [known[operand] for operand in value.operands]
            if isinstance(primitive, HostCall):
                known[value] = primitive.driver.run(self, [x.view() for x in operands])
                bind(primitive.results, (data.shape for data in known[value]), sizes)
            elif isinstance(primitive, Compound | Extract):
                known[value] = primitive.evaluate(*operands)
            elif value not in known:
                primitive = with_sizes(primitive, lambda dim: evaluate(dim, sizes))
                known[value] = evaluate_primitive(primitive, operands, value.dtype)
        return [known[output].copy() for output in region.outputs]

    def read(self, tensor: Data) -> Data:
        return tensor

    def write(self, data: Data) -> Data:
        return data.copy()

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Data:
        return np.empty(shape, dtype)

    def rows(self, tensor: Data) -> list[Data]:
        return [tensor[row, ...] for row in range(len(tensor))]

    def kind(self, tensor: Data) -> tuple[int, Any]:
        return tensor.ndim, tensor.dtype

    def shape(self, tensor: Data) -> tuple[int, ...]:
        return tensor.shape

    def perform_effect(self, action: Callable[[], None]) -> None:
        if self.prints:
            action()

    def without_effects(self) -> _Runner:
        return _Runner(prints=False)


def interpret(graph: Graph, inputs: Sequence[Data], given: Sizes | None = None) -> list[Data]:
    """`given` holds the sizes of the symbols that no input binds."""
    return _Runner()(graph, inputs, given)
