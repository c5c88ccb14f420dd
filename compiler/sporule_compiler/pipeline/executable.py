"""Compiles a graph with its regions, and binds it to the shapes of a call."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from sporule_compiler.codegen.backend import Runnable
from sporule_compiler.ir.dimensions import Atom
from sporule_compiler.ir.graph import Graph
from sporule_compiler.ir.regions import bind, driver_of
from sporule_compiler.pipeline.options import Options, default_options
from sporule_compiler.pipeline.segment import MOST_PROGRAMS, Segment
from sporule_compiler.pipeline.stages import (
    StagedGraph,
    StagedProgram,
    check_sizes,
)
from sporule_compiler.schedule.nest import Nest
from sporule_runtime import pool
from sporule_runtime.memory import Array


class Executable:
    """A graph and its regions, compiled for a GPU, or else for the CPU."""

    def __init__(self, graph: Graph, options: Options | None = None) -> None:
        self.graph, self.options = graph, options or default_options()
        self._staged = staged = StagedGraph(graph, self.options, self._bind_region)
        self._stages, self._segments = staged.stages, staged.segments
        for stage in self._stages:
            for region in driver_of(stage.call).regions if stage.call else ():
                Executable.of(region, self.options)
        self._bound: dict[object, Runnable | None] = {}
        self.is_static = all(isinstance(dim, int) for x in graph.inputs for dim in x.shape)

    @staticmethod
    def of(graph: Graph, options: Options) -> Executable:
        """The graph's executable for these options, which is compiled only once."""
        known = graph.derived.get(options)
        return known or graph.derived.setdefault(options, Executable(graph, options))

    def _bind_region(self, region: Graph, arrays: Sequence[Array]) -> Runnable | None:
        return Executable.of(region, self.options).bound_for(arrays)

    def segments(self) -> Iterator[Segment]:
        """This graph's segments and those of its regions, in program order."""
        for stage, segment in zip(self._stages, self._segments):
            if segment:
                yield segment
            for region in driver_of(stage.call).regions if stage.call else ():
                yield from Executable.of(region, self.options).segments()

    @property
    def kernels(self) -> list[Nest]:
        return [kernel for segment in self._segments if segment for kernel in segment.kernels]

    @property
    def optimized(self) -> Graph:
        """The last segment, as the back end gets it."""
        segment = self._segments[-1]
        return segment.optimized if segment else self.graph

    def bind(self, shapes: Sequence[tuple[int, ...]]) -> Runnable | None:
        """What to run for inputs of these shapes, or None if they break a guard."""
        sizes: dict[Atom, int] = {}
        bind((value.type for value in self.graph.inputs), shapes, sizes)
        if not check_sizes(self._stages[0], sizes):
            return None
        (first, *others) = self._segments
        return first.bind(sizes) if first and not others else StagedProgram(self._staged, sizes)

    def bound_for(self, arrays: Sequence[Array]) -> Runnable | None:
        """The result of `bind` for these arrays, cached by their layouts and the thread count."""
        key: object = pool.thread_count()
        if not self.is_static:
            key = key, *[array.layout for array in arrays]
        try:
            return self._bound[key]
        except KeyError:
            if len(self._bound) >= MOST_PROGRAMS:
                self._bound.clear()
        bound = self._bound[key] = self.bind([array.layout.shape for array in arrays])
        return bound
