"""Takes a graph that has no host calls to the kernels that compute it."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sporule_compiler.ir.dimensions import Atom, Dim
from sporule_compiler.ir.graph import Graph
from sporule_compiler.ir.printer import format_graph
from sporule_compiler.ir.verifier import verify
from sporule_compiler.pipeline.optimization import run_passes
from sporule_compiler.pipeline.options import Options
from sporule_compiler.schedule.chains import Chain, find_chains, free_products
from sporule_compiler.schedule.fusion import fuse
from sporule_compiler.schedule.lowering import Lowered, lower
from sporule_compiler.schedule.nest import Nest
from sporule_compiler.schedule.printer import format_nests
from sporule_compiler.transforms.passes.dynamic_shapes import likely_sizes


class Schedule(NamedTuple):
    """Kernels that are right as long as the `assumed` sizes have their simpler forms."""

    assumed: dict[Atom, Dim]
    optimized: Graph
    kernels: list[Nest]
    # The same kernels, of which those in a chain are one step.
    steps: Sequence[Nest | Chain]


class Scheduler:
    """Sizes that could broadcast seldom do, and a slice is seldom cut short.

    So a graph that allows for either has one schedule for the usual case, and one for every case.
    """

    def __init__(self, graph: Graph, options: Options) -> None:
        self.graph, self.options = graph, options
        self.made: list[Schedule] = []

    @staticmethod
    def of(graph: Graph, options: Options) -> Scheduler:
        key = Scheduler, options
        return graph.derived.get(key) or graph.derived.setdefault(key, Scheduler(graph, options))

    def _schedule(self, assumed: dict[Atom, Dim]) -> Schedule:
        *_, (_, optimized) = run_passes(self.graph, assumed, self.options)
        kernels = free_products(fuse(self._lower(verify(optimized))))
        self.made.append(made := Schedule(assumed, optimized, kernels, find_chains(kernels)))
        return made

    def _lower(self, graph: Graph) -> Lowered:
        return lower(graph, splits_rows=self.options.device is not None)

    @functools.cached_property
    def likely(self) -> Schedule:
        return self._schedule(likely_sizes(self.graph))

    @functools.cached_property
    def general(self) -> Schedule:
        return self._schedule({}) if self.likely.assumed else self.likely

    def listings(self) -> Iterator[tuple[str, str]]:
        """The name of each pass, and its result as text."""
        for name, graph in run_passes(self.graph, self.likely.assumed, self.options):
            yield name, format_graph(graph)
        lowered = self._lower(graph)
        yield "lower", format_nests([x.nest() for x in (*lowered.nests, *lowered.commits)])
        yield "fuse", format_nests(self.likely.kernels)
