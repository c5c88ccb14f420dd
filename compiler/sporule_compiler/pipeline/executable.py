"""Compiles a graph with its regions, and binds it to the shapes of a call."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sporule_compiler.codegen.backend import Runnable
from sporule_compiler.ir.dimensions import Atom
from sporule_compiler.ir.graph import Graph, Input, TensorType
from sporule_compiler.ir.regions import HostCall, bind, driver_of
from sporule_compiler.pipeline.linking import is_native, stages_of
from sporule_compiler.pipeline.options import Options, default_options
from sporule_compiler.pipeline.scheduling import Scheduler
from sporule_compiler.pipeline.segment import Segment, most_tables
from sporule_compiler.pipeline.stages import StagedGraph, StagedProgram, check_sizes
from sporule_compiler.schedule.nest import Nest
from sporule_compiler.transforms.effects import ReadSize
from sporule_runtime import pool, system, timeline
from sporule_runtime.memory import Array


class Executable:
    """A graph and its regions, for a GPU or else for the CPU. Each is compiled when first bound."""

    def __init__(self, graph: Graph, options: Options | None = None) -> None:
        self.graph, self.options = graph, options or default_options()
        # The integer inputs that are used as sizes. Like shapes, they are read before the call.
        self.integers: list[tuple[int, Sequence[TensorType]]] = []
        rest = []
        for call in graph.calls:
            if type(driver_of(call)) is ReadSize and isinstance(call.operands[0].primitive, Input):
                assert isinstance(call.primitive, HostCall)
                self.integers.append((graph.inputs.index(call.operands[0]), call.primitive.results))
            else:
                rest.append(call)
        given: dict[Atom, int] = {}
        for _, types in self.integers:
            bind(types, ReadSize.shapes(0), given)
        self.inner = replace(graph, calls=tuple(rest)) if given else graph
        with system.pausing_collector():
            self.stages = stages_of(self.inner, given)
        self._symbolic = [
            position
            for position, value in enumerate(graph.inputs)
            if not all(isinstance(dim, int) for dim in value.shape)
        ]
        self._bound: dict[object, Runnable | None] = {}
        self.is_static = not (self._symbolic or given)

    @staticmethod
    def of(graph: Graph, options: Options) -> Executable:
        """The graph's executable for these options, which is compiled only once."""
        known = graph.derived.get(options)
        return known or graph.derived.setdefault(options, Executable(graph, options))

    @functools.cached_property
    def _staged(self) -> StagedGraph:
        return StagedGraph(self.inner, self.stages, self.options, self._bind_region)

    @functools.cached_property
    def _whole(self) -> Segment | None:
        """The graph as one program, if it can be."""
        first, *others = self.stages
        if not others:
            return Segment(first.segment, self.options) if first.segment else None
        is_linked = not self.options.stop_at_nan and all(
            is_native(x, self.options) for x in self.stages
        )
        return Segment(self.inner, self.options) if is_linked else None

    def _bind_region(self, region: Graph, arrays: Sequence[Array]) -> Runnable | None:
        return Executable.of(region, self.options).bound_for(arrays)

    def segments(self) -> Iterator[Scheduler]:
        """This graph's segments and those of its regions, in program order."""
        for stage in self.stages:
            if stage.segment:
                yield Scheduler.of(stage.segment, self.options)
            for region in driver_of(stage.call).regions if stage.call else ():
                yield from Executable.of(region, self.options).segments()

    @property
    def kernels(self) -> list[Nest]:
        segments = (Scheduler.of(x.segment, self.options) for x in self.stages if x.segment)
        return [kernel for segment in segments for kernel in segment.likely.kernels]

    @property
    def optimized(self) -> Graph:
        """The last segment, as the back end gets it."""
        segment = self.stages[-1].segment
        return Scheduler.of(segment, self.options).likely.optimized if segment else self.graph

    def bind(
        self,
        shapes: Sequence[tuple[int, ...]] | Mapping[int, tuple[int, ...]],
        integers: Sequence[int] = (),
    ) -> Runnable | None:
        """What to run for inputs of these shapes, or None if they break a guard."""
        sizes: dict[Atom, int] = {}
        inputs, positions = self.graph.inputs, self._symbolic
        bind((inputs[n].type for n in positions), (shapes[n] for n in positions), sizes)
        for (_, types), integer in zip(self.integers, integers):
            bind(types, ReadSize.shapes(integer), sizes)
        if program := self._whole and self._whole.bind(sizes):
            return program if len(self.stages) == 1 else _Linked(program, self._staged, sizes)
        return StagedProgram(self._staged, sizes) if check_sizes(self.stages[0], sizes) else None

    def bound_for(self, arrays: Sequence[Array]) -> Runnable | None:
        """The result of `bind` for these arrays, cached by their sizes and the thread count."""
        key: object = pool.thread_count()
        integers = [arrays[position].numpy().item() for position, _ in self.integers]
        if not self.is_static:
            key = key, *integers, *[arrays[position].layout for position in self._symbolic]
        try:
            return self._bound[key]
        except KeyError:
            if len(self._bound) >= most_tables(self.inner):
                self._bound.clear()
        shapes = {position: arrays[position].layout.shape for position in self._symbolic}
        bound = self._bound[key] = self.bind(shapes, integers)
        return bound


class _Linked(NamedTuple):
    """A program with branches or loops. For a profiler, Python takes their decisions instead."""

    program: Runnable
    staged: StagedGraph
    sizes: dict[Atom, int]

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        if timeline.listeners:
            return StagedProgram(self.staged, self.sizes).run(inputs)
        return self.program.run(inputs)
