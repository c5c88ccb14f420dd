"""A graph that runs as one Program, with the versions of that program which calls have needed."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sporule_compiler.codegen.backend import Runnable
from sporule_compiler.codegen.cpu.executor import executor_for
from sporule_compiler.ir.dimensions import Atom, Sizes
from sporule_compiler.ir.graph import Graph
from sporule_compiler.pipeline.linking import link, stages_of
from sporule_compiler.pipeline.options import Options
from sporule_compiler.transforms.passes import nan_check
from sporule_compiler.transforms.passes.dynamic_shapes import likely_sizes
from sporule_runtime import pool, system
from sporule_runtime.cuda.program import DeviceProgram
from sporule_runtime.memory import Array
from sporule_runtime.program import CompletedTable, Program
from sporule_runtime.running import BoundProgram

# A graph keeps its tables for this many sets of sizes, and for fewer if it is large.
_MOST_TABLES = 256
_MOST_VALUES = 1 << 16
# A graph of up to this many values is compiled for unlikely sizes before a call has them.
_SMALL_GRAPH = 500
# A prologue's arithmetic might wrap for larger sizes, so those get a program of their own.
LARGEST_SIZE = 1 << 31


def most_tables(graph: Graph) -> int:
    return max(min(_MOST_TABLES, _MOST_VALUES // (len(graph.values) + 1)), 8)


class Segment:
    def __init__(self, graph: Graph, options: Options) -> None:
        self.graph, self.options, self._symbols = graph, options, sorted(graph.symbols)
        self._programs: dict[object, Program] = {}
        self._bound: dict[tuple[int | None, ...], Runnable] = {}

    def bind(self, sizes: Sizes) -> Runnable | None:
        """What to run for these sizes, or None if they break a constraint, even in a region."""
        program = self._bind(sizes)
        if program and self.options.stop_at_nan:
            check, segment = self._nan_check
            flags = segment._bind(sizes)
            assert flags is not None
            return _NanChecked(check, flags, program)
        return program

    def _bind(self, sizes: Sizes) -> Runnable | None:
        key = pool.thread_count(), *map(sizes.get, self._symbols)
        bound = self._bound.get(key)
        if bound is None and (table := self.table(sizes)):
            if len(self._bound) >= most_tables(self.graph):
                self._bound.clear()
            if device := self.options.device:
                bound = DeviceProgram(table, device, self.graph.updates, dict(sizes))
            else:
                bound = BoundProgram(table, executor_for(self.options.target), dict(sizes))
            self._bound[key] = bound
        return bound

    def table(self, sizes: Sizes) -> CompletedTable | None:
        given = {atom: sizes[atom] for atom in self._symbols if atom in sizes}
        numbers, threads = list(given.values()), pool.thread_count()
        is_usual = max(numbers, default=0) <= LARGEST_SIZE
        likely = self._programs.get((threads, False))
        if likely and is_usual and (table := likely.complete(numbers)):
            return table
        stages = stages_of(self.graph, given)
        if not all(constraint.holds(sizes) for x in stages for constraint in x.constraints):
            return None
        if is_usual:
            likely = self._program(given, is_general=False)
            if given and len(self.graph.values) <= _SMALL_GRAPH and likely_sizes(self.graph):
                self._program(given, is_general=True)
            if table := likely.complete(numbers) or self._program(given, True).complete(numbers):
                return table
        if self.graph.calls:
            return None
        # This also raises the error for a tensor that is too large.
        return link(self.graph, given, self.options, threads, True).complete(())

    def _program(self, symbols: Iterable[Atom], is_general: bool) -> Program:
        if (key := (pool.thread_count(), is_general)) not in self._programs:
            with system.pausing_collector():
                self._programs[key] = link(self.graph, dict.fromkeys(symbols), self.options, *key)
        return self._programs[key]

    @functools.cached_property
    def _nan_check(self) -> tuple[nan_check.NanCheck, Segment]:
        check = nan_check.NanCheck(self.graph)
        return check, Segment(check.graph, self.options._replace(stop_at_nan=False))


class _NanChecked(NamedTuple):
    """A program that runs only after its NaN check has found nothing."""

    check: nan_check.NanCheck
    flags: Runnable
    program: Runnable

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        self.check.raise_if_found([flag.numpy().item() for flag in self.flags.run(inputs)])
        return self.program.run(inputs)
