"""A plan: a traced function, ready to run on tensors or to be copied into another trace."""

from __future__ import annotations

import bisect
import functools
from collections.abc import Callable, Sequence
from typing import Any

from sporule._tracing import trees
from sporule._tracing.scalar import DTYPES, Scalar
from sporule._tracing.state import state
from sporule._tracing.trace import Trace
from sporule._tracing.trees import Structure
from sporule.common._tensor import Tensor, memory_of, wrap
from sporule_compiler.ir.dimensions import evaluate, evaluate_all
from sporule_compiler.ir.graph import Graph, TensorType
from sporule_compiler.ir.inlining import inline
from sporule_compiler.pipeline import Executable
from sporule_compiler.schedule.lowering import as_strided_view
from sporule_runtime.memory import Array, Form

# The eager gradients whose saved tensors must survive a write. See `tape`.
before_write: list[Callable[[list[Tensor]], None]] = []


class Plan:
    def __init__(self, trace: Trace, result: Any, is_op: bool = False, views: bool = False):
        """With `is_op`, a result that is an input is returned as that very tensor."""
        leaves: list[Any] = []
        self.structure = trees.flatten(result, leaves)
        self._kinds = [None if isinstance(leaf, Tensor) else leaf.kind for leaf in leaves] if all(
            isinstance(leaf, Tensor | Scalar) for leaf in leaves
        ) else []
        self.graph: Graph
