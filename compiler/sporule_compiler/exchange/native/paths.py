"""Versions of a graph for sizes that suit only some paths of its branches.

A program refuses sizes that break a requirement of any path, even one that is not taken, as in
`x[1] if len(x) > 1 else x[0]`. Python then takes the branch itself. An object turns instead to a
version in which that path only raises.
"""

from __future__ import annotations

import copy
import itertools
from collections.abc import Collection, Iterator
from dataclasses import replace

from sporule_compiler.ir.constraints import Constraint, collecting
from sporule_compiler.ir.graph import Graph, Primitive, rebuild
from sporule_compiler.ir.regions import Driver, HostCall, Rerun
from sporule_compiler.pipeline.linking import host_calls
from sporule_compiler.transforms.control import Switch
from sporule_compiler.transforms.effects import Raise
from sporule_compiler.transforms.passes.staging import Stage

# Enough for every choice among five paths. Each is compiled anew, so a large graph gets fewer.
_MOST_VERSIONS, _MOST_VALUES = 32, 1 << 15


def _raising(path: Graph) -> Graph:
    place = path.constraints[0].origin.place
    error = ValueError(f"The sizes do not suit the path that a branch took. (at {place})")
    with collecting() as (_, calls):
        HostCall((), Raise(error)).apply()
    return Graph(path.inputs, (), calls=tuple(calls))


def _without(graph: Graph, broken: Collection[frozenset[Constraint]]) -> Graph:
    """The graph in which the paths with these requirements only raise."""

    def pruned(driver: Driver) -> Driver:
        if isinstance(driver, Rerun):
            return Rerun(pruned(driver.first))
        regions = [
            _raising(x)
            if isinstance(driver, Switch) and frozenset(x.constraints) in broken
            else _without(x, broken)
            for x in driver.regions
        ]
        driver = copy.copy(driver)
        driver.regions = regions
        return driver

    def adapt(primitive: Primitive) -> Primitive:
        if isinstance(primitive, HostCall):
            return replace(primitive, driver=pruned(primitive.driver))
        return primitive

    if not graph.calls:
        return graph
    count, copies = len(graph.outputs), rebuild([*graph.outputs, *graph.calls], {}, adapt=adapt)
    return replace(graph, outputs=tuple(copies[:count]), calls=tuple(copies[count:]))


def versions_of(graph: Graph, stages: list[Stage]) -> Iterator[Graph]:
    """The graph and its other versions, in the order to try them."""
    drivers = [driver for _, driver in host_calls(stages)]
    paths = (x for each in drivers if isinstance(each, Switch) for x in each.regions)
    needs = dict.fromkeys(frozenset(x.constraints) for x in paths if x.constraints)
    size = len(graph.values) + sum(len(x.values) for each in drivers for x in each.regions)
    most = max(min(_MOST_VERSIONS, _MOST_VALUES // (size + 1)), 2)
    choices = (x for n in range(len(needs) + 1) for x in itertools.combinations(needs, n))
    # A path comes before those inside it, so it is given up only if it must be.
    for broken in sorted(itertools.islice(choices, most), key=lambda x: [y in x for y in needs]):
        yield _without(graph, broken) if broken else graph
