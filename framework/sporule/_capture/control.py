"""Branches and loops on values that only the running graph knows.

Each path is traced in turn. Whatever it did to tensors and to Python's state is noted and undone,
and the paths' outcomes are then merged. Where they cannot be, the site counts a merge failure and
the function is traced again: a branch then assumes its outcome, and a loop first has one turn
peeled off, and at last is unrolled.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sporule._capture.merging import Conflict, MaybeUnbound, MergePlan, Merger, OutputType
from sporule._core.assumptions import assume
from sporule._core.frames import Site, users_site
from sporule._core.graph_breaks import GraphBreak, MergeError
from sporule._core.numbers import TracedNumber, value_of
from sporule._core.slots import Slot, SlotStates, exchange, invalidated_error
from sporule._core.state import state
from sporule._core.tensor import Tensor
from sporule._core.trace import Trace
from sporule._guards.guards import Guard
from sporule._guards.snapshot import Snapshot
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import Constraint, collecting
from sporule_compiler.ir.graph import Input, Value, ancestors
from sporule_compiler.ir.regions import HostCall
from sporule_compiler.ir.scope import Origin, originating
from sporule_compiler.ir.timestamps import Timestamp
from sporule_compiler.primitives.elementwise import Elementwise
from sporule_compiler.transforms.control import OpenRegion, Switch, While, close
from sporule_compiler.transforms.effects import Raise
from sporule_runtime.dtypes import BOOL, FLOATS

MOST_NESTING = 48
_MOST_PASSES = 24
PEELED, UNROLLED = 1, 2


def truth(subject: Any) -> Any:
    """`bool`, except that it is a TracedNumber where only the graph can tell."""
    if isinstance(subject, Tensor) and state.trace is not None:
        subject = subject.item()
    if type(subject) is TracedNumber:
        return subject if subject.kind is bool else subject != 0
    return bool(subject)


@dataclass
class PathResult:
    """What one path did. If it raised an error, then that is its last call."""

    result: Any = None
    changes: dict[Guard, Any] = field(default_factory=dict)
    slots: SlotStates = field(default_factory=dict)
    # The slots from before the path that it wrote to.
    writes: Sequence[Slot] = ()
    calls: Sequence[Value] = ()
    constraints: Sequence[Constraint] = ()
    error: Exception | None = None

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        before = exchange(self.slots)
        try:
            yield
        finally:
            exchange(before)

    def final(self, guard: Guard, before: Any) -> Any:
        thing = self.changes.get(guard, before)
        held = thing.value if type(thing) is MaybeUnbound else thing
        if isinstance(held, Tensor) and held._slot is not None:
            root = held._slot.root
            if site := self.slots[root][1] if root in self.slots else root.invalidated:
                return Conflict(invalidated_error(site))
        return thing

    def open_region(self, outputs: Sequence[Value]) -> OpenRegion:
        return OpenRegion(outputs, self.calls, self.constraints)


class PathTracer:
    """Traces paths that start from the present state, and leaves that state as it is."""

    def __init__(self, trace: Trace, site: Site, functions: Sequence[Any]) -> None:
        if len(trace.sites) >= MOST_NESTING:
            raise GraphBreak(f"control flow on tensors recurs, or is over {MOST_NESTING} deep")
        self.trace, self.site, self.start = trace, site, Timestamp.now()
        self._snapshot = Snapshot([(function, None) for function in functions], trace.snapshot)
        self.merger = Merger(trace, site, self.start, self._snapshot.reached, trace.loops > 0)

    def trace_path(self, function: Callable[[], Any]) -> PathResult:
        trace, outcome = self.trace, PathResult()
        with trace.region(self.site) as outcome.slots, collecting() as (constraints, calls):
            try:
                outcome.result = function()
            except RecursionError:
                raise GraphBreak("it recurs on the value of a tensor", self.site.place) from None
            except Exception as error:
                if trace.handlers:
                    raise MergeError("a path raises an error inside 'try'", self.site) from None
                outcome.error = error
                HostCall((), Raise(error)).apply()
            finally:
                outcome.changes = self._snapshot.take_changes()
        outcome.calls, outcome.constraints = calls, list(constraints)
        older = (slot for slot in outcome.slots if slot.born < self.start.value)
        outcome.writes = [slot for slot in older if outcome.slots[slot][0] is not slot.value]
        return outcome


@dataclass
class _CarriedState:
    """Everything that some outcome changes, and so has to pass through a region's tensors."""

    trace: Trace = field(compare=False)
    slots: list[Slot]
    invalidated: dict[Slot, Site]
    layouts: dict[Guard, MergePlan]
    before: dict[Guard, Any] = field(compare=False)

    @staticmethod
    def of(tracer: PathTracer, outcomes: Sequence[PathResult]) -> _CarriedState:
        before = {guard: guard.read() for outcome in outcomes for guard in outcome.changes}
        merger, layouts = tracer.merger, {}
        for guard, old in before.items():
            alternatives = [outcome.final(guard, old) for outcome in outcomes]
            layouts[guard] = (merger.of_variable if guard.is_variable else merger.of)(alternatives)
        slots = dict.fromkeys(slot for outcome in outcomes for slot in outcome.writes)
        invalidated = {
            slot: site
            for outcome in outcomes
            for slot, (_, site) in outcome.slots.items()
            if site and slot.born < tracer.start.value
        }
        return _CarriedState(tracer.trace, list(slots), invalidated, layouts, before)

    def output_types(self) -> list[OutputType]:
        written = [OutputType(*slot.value.type) for slot in self.slots]
        return written + [x for layout in self.layouts.values() for x in layout.output_types()]

    def lower(self, outcome: PathResult) -> list[Value]:
        if outcome.error:
            return [output_type.blank() for output_type in self.output_types()]
        with outcome.installed():
            values = [slot.value for slot in self.slots]
            for guard, layout in self.layouts.items():
                values += layout.lower(outcome.changes.get(guard, self.before[guard]))
        return values

    def install(self, values: Iterator[Value]) -> None:
        for slot in self.slots:
            self.trace.set(slot, next(values))
        for slot, site in self.invalidated.items():
            self.trace.set(slot, slot.value, site)
        for guard, layout in self.layouts.items():
            guard.write(layout.build(values))


def branch(
    test: Any, then: Callable[[], Any], otherwise: Callable[[], Any], site: Site | None = None
) -> Any:
    """`then() if test else otherwise()`. A test on sizes is a guard, and needs no region."""
    test, trace = truth(test), state.trace
    if type(test) is TracedNumber and trace is not None:
        site = site or users_site()
        if test.decided() is None and not trace.merge_failures[site]:
            with originating(Origin("if", *site.place)):
                return _switch(PathTracer(trace, site, [then, otherwise]), test, otherwise, then)
        test = assume(trace, site, test)
    return then() if test else otherwise()


def apart(function: Callable[[], Any]) -> Any:
    """Call a function as a region, so that a gradient computes it again and keeps nothing of it."""
    trace, site = state.trace, users_site("apart")
    if trace is None or trace.merge_failures[site]:
        return function()
    return _switch(
        PathTracer(trace, site, [function]), TracedNumber(value_of(False, BOOL)), function
    )


def require(test: Any, error: Exception) -> None:
    def fail() -> None:
        raise error

    branch(test, lambda: None, fail, users_site("require"))


def _switch(tracer: PathTracer, test: TracedNumber, *paths: Callable[[], Any]) -> Any:
    outcomes = list(map(tracer.trace_path, paths))
    finished = [outcome for outcome in outcomes if not outcome.error]
    if not finished:
        raise MergeError("every path raises an error", tracer.site)
    carried = _CarriedState.of(tracer, finished)
    result = tracer.merger.of([outcome.result for outcome in finished])
    open_regions = []
    for outcome in outcomes:
        with outcome.installed():
            blanks = [output_type.blank() for output_type in result.output_types()]
            given = blanks if outcome.error else result.lower(outcome.result)
        open_regions.append(outcome.open_region(carried.lower(outcome) + given))
    if len(paths) == 2 and all(
        _is_cheap(open_region, tracer.start) for open_region in open_regions
    ):
        pairs = zip(*(open_region.outputs for open_region in open_regions))
        values = iter([primitives.select(test.value, yes, no) for no, yes in pairs])
    else:
        regions, captured = close(open_regions, tracer.start)
        types = tuple(x.fresh_type() for x in carried.output_types() + result.output_types())
        with originating(Origin("branch", *tracer.site.place)):
            values = iter(HostCall(types, Switch(regions)).apply(test.value, *captured))
    carried.install(values)
    return result.build(values)


def _is_cheap(open_region: OpenRegion, start: Timestamp) -> bool:
    """Whether a path only works out flags and counters, so that it may as well always run."""
    if open_region.calls or open_region.constraints:
        return False
    return all(not x.ndim and x.dtype not in FLOATS for x in open_region.outputs) and all(
        x.size == 1 and (x.primitive.moves_no_data or isinstance(x.primitive, Elementwise | Input))
        for x in ancestors(open_region.outputs, start)
    )


@contextlib.contextmanager
def looping() -> Iterator[None]:
    trace = state.trace
    if trace is not None:
        trace.loops += 1
    try:
        yield
    finally:
        if trace is not None:
            trace.loops -= 1


@looping()
def loop(test: Callable[[], Any], body: Callable[[], Any], site: Site | None = None) -> None:
    """`while test(): body()`. It is a region from the first test that Python cannot answer."""
    trace, is_peeled = state.trace, False
    while (verdict := truth(test())) is not False:
        if type(verdict) is TracedNumber and trace is not None:
            site = site or users_site()
            merge_failures = trace.merge_failures[site]
            if not merge_failures or (merge_failures == PEELED and is_peeled):
                with originating(Origin("while", *site.place)):
                    return _repeat(PathTracer(trace, site, [test, body]), verdict, test, body)
            if merge_failures == PEELED:
                verdict, is_peeled = assume(trace, site, verdict), True
            else:
                verdict = trace.merge_failures.decide_now(site, verdict)
        if not verdict:
            break
        body()
    return None


def _repeat(
    tracer: PathTracer, first: TracedNumber, test: Callable[[], Any], body: Callable[[], Any]
) -> None:
    """Trace the body on more and more general values, until it gives back no others."""

    def turn(carried: _CarriedState, parameters: list[Value]) -> Value:
        carried.install(iter(parameters))
        body()
        return value_of(truth(test()), BOOL)

    outcomes = [PathResult()]
    carried = _CarriedState.of(tracer, outcomes)
    while True:
        parameters = [Input(output_type.fresh_type())() for output_type in carried.output_types()]
        try:
            last = tracer.trace_path(functools.partial(turn, carried, parameters))
        except MergeError:
            raise
        except GraphBreak as refusal:
            raise MergeError(refusal.reason, tracer.site, refusal.place) from None
        if last.error:
            if parameters:
                raise MergeError(f"a turn of the loop raises {last.error!r}", tracer.site)
            break
        outcomes.append(last)
        previous, carried = carried, _CarriedState.of(tracer, outcomes)
        if carried == previous:
            break
        if len(outcomes) > _MOST_PASSES:
            raise MergeError("the types of a loop's variables do not settle", tracer.site)
    again = first.value if last.error else last.result
    open_region = last.open_region([again, *carried.lower(last)])
    (region,), captured = close([open_region], tracer.start, parameters)
    call = HostCall(tuple(x.fresh_type() for x in carried.output_types()), While(region))
    operands = first.value, *carried.lower(outcomes[0]), *captured
    with originating(Origin("loop", *tracer.site.place)):
        values = iter(call.apply(*operands))
    carried.install(values)
