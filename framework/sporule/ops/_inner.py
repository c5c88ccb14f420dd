"""Ops with which MindSpore's own tests make shapes dynamic."""

from __future__ import annotations

from typing import Any

from sporule._tracing.state import state
from sporule.ops._arrays import identity
from sporule.ops._operator import Operator
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value

__all__ = ["GpuConvertToDynamicShape"]


class GpuConvertToDynamicShape(Operator):
    """The input, with sizes that the rest of the graph does not know until it is called."""

    def __call__(self, input: Any) -> Any:
        return identity(input) if state.trace is None else super().__call__(input)

    def compute(self, input: Value) -> Value:
        return primitives.to_dynamic(input)
