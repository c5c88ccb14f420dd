"""Compiles a graph that has no host calls, and keeps a program for each set of sizes."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sporule_compiler.codegen.backend import Backend, Runnable
from sporule_compiler.codegen.cpu.backend import CpuBackend
from sporule_compiler.codegen.cuda.backend import CudaBackend
from sporule_compiler.ir.dimensions import Sizes
from sporule_compiler.ir.graph import Graph
from sporule_compiler.ir.printer import format_graph
from sporule_compiler.ir.verifier import verify
from sporule_compiler.pipeline.optimization import run_passes
from sporule_compiler.pipeline.options import Options
from sporule_compiler.schedule.fusion import fuse
from sporule_compiler.schedule.lowering import lower
from sporule_compiler.schedule.printer import format_nests
from sporule_compiler.transforms.passes import nan_check
from sporule_compiler.transforms.passes.dynamic_shapes import likely_sizes
from sporule_runtime import pool
from sporule_runtime.memory import Array

MOST_PROGRAMS = 256


class Segment:
    """A graph with no host calls, compiled for any sizes of its symbols.

    Sizes that could broadcast seldom do, and a slice is seldom cut short. So where a graph allows
    for either, a second version is specialised for the usual case, and serves the calls that it
    fits.
    """

    def __init__(self, graph: Graph, options: Options) -> None:
        self.graph, self.options, self.symbols = graph, options, sorted(graph.symbols)
        self.likely = likely_sizes(graph)
        self.backends: list[Backend] = []
        for assumed in [{}, self.likely.replacements] if self.likely else [{}]:
            *_, (_, self.optimized) = run_passes(graph, assumed, options)
            self.kernels = kernels = fuse(lower(verify(self.optimized)))
            if options.device:
                self.backends.append(CudaBackend(kernels, graph, options.device))
            else:
                self.backends.append(CpuBackend(kernels, graph, options.target))
        self._programs: dict[tuple[int | None, ...], Runnable] = {}

    def bind(self, sizes: Sizes) -> Runnable:
        if self.options.stop_at_nan:
            check, segment = self._nan_check
            return _NanChecked(check, segment._program(sizes), self._program(sizes))
        return self._program(sizes)

    def _program(self, sizes: Sizes) -> Runnable:
        key = pool.thread_count(), *map(sizes.get, self.symbols)
        program = self._programs.get(key)
        if program is None:
            if len(self._programs) >= MOST_PROGRAMS:
                self._programs.clear()
            is_likely = self.likely is not None and self.likely.hold(sizes)
            backend = self.backends[1] if is_likely else self.backends[0]
            program = self._programs[key] = backend.bind(dict(sizes), pool.thread_count())
        return program

    @functools.cached_property
    def _nan_check(self) -> tuple[nan_check.NanCheck, Segment]:
        check = nan_check.NanCheck(self.graph)
        return check, Segment(check.graph, self.options._replace(stop_at_nan=False))

    def listings(self) -> Iterator[tuple[str, str]]:
        """The name of each pass, and its result as text."""
        assumed = self.likely.replacements if self.likely else {}
        for name, graph in run_passes(self.graph, assumed, self.options):
            yield name, format_graph(graph)
        lowered = lower(graph)
        yield "lower", format_nests([*lowered.nests, *lowered.commits])
        yield "fuse", format_nests(self.kernels)


class _NanChecked(NamedTuple):
    """A program that runs only after its NaN check has found nothing."""

    check: nan_check.NanCheck
    flags: Runnable
    program: Runnable

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        self.check.raise_if_found([flag.numpy().item() for flag in self.flags.run(inputs)])
        return self.program.run(inputs)
