"""Ops with which MindSpore's own tests make shapes dynamic."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sporule._core.state import state
from sporule._ops.arrays.shapes import identity
from sporule._ops.neural.pooling import ExtractImagePatches
from sporule._ops.operator import Operator
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Dim
from sporule_compiler.ir.graph import Value

__all__ = [
    "ConvertToDynamic",
    "ErrorOnDynamicShapeInput",
    "ExtractImagePatches",
    "GpuConvertToDynamicShape",
]


class GpuConvertToDynamicShape(Operator):
    """The input, with sizes that the rest of the graph does not know until it is called."""

    def __call__(self, input: Any) -> Any:
        return identity(input) if state.trace is None else super().__call__(input)

    def compute(self, input: Value) -> Value:
        return primitives.to_dynamic(input)


class ConvertToDynamic(GpuConvertToDynamicShape):
    """The same. A graph is traced for one rank, so `is_dynamic_rank` hides only the sizes."""

    is_dynamic_rank: bool = False


class ErrorOnDynamicShapeInput(Operator):
    """The input, if all its sizes are known while the graph is traced."""

    def infer_shape(self, input_shape: Sequence[Dim]) -> Sequence[Dim]:
        if not all(isinstance(size, int) and size >= 0 for size in input_shape):
            raise ValueError(f"For '{self.name}': Input is dynamically shaped, {input_shape}.")
        return input_shape

    def compute(self, input: Value) -> Value:
        self.infer_shape(input.shape)
        return input
