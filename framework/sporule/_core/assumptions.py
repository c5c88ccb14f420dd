"""Tests whose outcome a trace assumes, and its graph then checks."""

from __future__ import annotations

import contextlib
from typing import Any

from sporule._core.frames import Site, users_site
from sporule._core.graph_breaks import GraphBreak, MergeError
from sporule._core.numbers import TracedNumber
from sporule._core.state import state
from sporule._core.trace import Trace
from sporule_compiler.ir.regions import HostCall
from sporule_compiler.ir.scope import Origin, originating
from sporule_compiler.transforms.effects import Assume

_MOST_ASSUMPTIONS = 256


def assumed(test: Any) -> bool:
    """The truth of a test whose outcomes cannot share a graph."""
    if type(test) is not TracedNumber or state.trace is None:
        return bool(test)
    return assume(state.trace, users_site("assume"), test)


def assume(trace: Trace, site: Site, test: TracedNumber) -> bool:
    """Decide a test now. The graph checks the decision, and another is run if it was wrong."""
    with contextlib.suppress(GraphBreak):
        return bool(test)
    if trace.sites:
        raise MergeError(trace.merge_failures.reason(site), trace.sites[0], site.place)
    if len(trace.assumptions) >= _MOST_ASSUMPTIONS:
        raise GraphBreak(trace.merge_failures.reason(site), site.place)
    occasion = site, sum(earlier == site for earlier, _ in trace.assumptions)
    verdict = trace.expected.get(occasion, True)
    with originating(Origin("assumption", *site.place)):
        HostCall((), Assume(len(trace.assumptions), verdict)).apply(test.value)
    trace.assumptions[occasion] = verdict
    return verdict
