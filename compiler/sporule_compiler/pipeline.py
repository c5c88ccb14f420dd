"""The way from a graph to a program."""

from collections.abc import Callable, Sequence
from typing import Protocol

from sporule_compiler.cpu.backend import CpuBackend
from sporule_compiler.ir.dimensions import Sizes
from sporule_compiler.ir.graph import Graph, TensorType
from sporule_compiler.ir.interpreter import bind_sizes
from sporule_compiler.ir.verifier import verify
from sporule_compiler.passes.dynamic_shapes import resolve_dynamic_shapes
from sporule_compiler.passes.simplify import simplify
from sporule_compiler.schedule.fusion import fuse
from sporule_compiler.schedule.lowering import lower
from sporule_compiler.schedule.nest import Nest
from sporule_runtime import pool
from sporule_runtime.program import Program


class Backend(Protocol):
    """A device's kernels for one schedule."""

    def bind(self, sizes: Sizes, threads: int) -> Program: ...


BACKENDS: dict[str, Callable[[Sequence[Nest], Sequence[TensorType]], Backend]] = {"CPU": CpuBackend}


class Executable:
    """A graph, compiled for any sizes of its symbols."""

    def __init__(self, graph: Graph, device: str = "CPU") -> None:
        self.graph = graph
        self.optimized = verify(simplify(resolve_dynamic_shapes(graph)))
        self.kernels = fuse(lower(self.optimized))
        self._backend = BACKENDS[device](self.kernels, [value.type for value in graph.results])

    def bind(self, shapes: Sequence[tuple[int, ...]]) -> Program | None:
        """The program for inputs of these shapes, or None if they break a guard."""
        sizes = bind_sizes(self.graph, shapes)
        for constraint in self.graph.constraints:
            if not constraint.holds(sizes):
                if constraint.complaint is None:
                    return None
                complaint = constraint.complaint
                raise complaint.error(constraint.origin.blame(complaint.text(sizes)))
        return self._backend.bind(sizes, pool.thread_count())
