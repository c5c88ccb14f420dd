"""Branches and loops on values that only the running graph knows.

Each path is traced in turn. Whatever it did to tensors and to Python's state is noted and undone,
and the paths' outcomes are then merged. Where they cannot be, the site has a setback and the
function is traced again: a branch then assumes its outcome, and a loop first has one turn peeled
off, and at last is unrolled.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sporule._tracing.facts import Fact
from sporule._tracing.merging import Carrier, Conflict, Layout, Merger, PartlySet
from sporule._tracing.scalar import Scalar, value_of
from sporule._tracing.state import Site, Uncapturable, Unmergeable, state, users_site
from sporule._tracing.trace import Journal, Slot, Trace, exchange, outdated_error
from sporule._tracing.watch import Watch
from sporule.common._tensor import Tensor
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import Constraint, collecting
from sporule_compiler.ir.graph import Input, Value, ancestry
from sporule_compiler.ir.regions import HostCall
from sporule_compiler.ir.scope import Origin, originating
from sporule_compiler.ir.timestamps import Moment
from sporule_compiler.primitives.elementwise import Elementwise
from sporule_compiler.transforms.control import Sketch, Switch, While, close
from sporule_compiler.transforms.effects import Assume, Raise
from sporule_runtime.dtypes import BOOL, FLOATS

MOST_NESTING = 48
_MOST_ASSUMPTIONS = 256
_MOST_PASSES = 24
PEELED, UNROLLED = 1, 2


def truth(subject: Any) -> Any:
    """`bool`, except that it is a Scalar where only the graph can tell."""
    if isinstance(subject, Tensor) and state.trace is not None:
        subject = subject.item()
    if type(subject) is Scalar:
        return subject if subject.kind is bool else subject != 0
    return bool(subject)


@dataclass
class Outcome:
    """What one path did. If it raised an error, then that is its last call."""

    result: Any = None
    changes: dict[Fact, Any] = field(default_factory=dict)
    slots: Journal = field(default_factory=dict)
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

    def final(self, fact: Fact, before: Any) -> Any:
        thing = self.changes.get(fact, before)
        held = thing.value if type(thing) is PartlySet else thing
        if isinstance(held, Tensor) and held._slot is not None:
            root = held._slot.root
            if site := self.slots[root][1] if root in self.slots else root.outdated:
                return Conflict(outdated_error(site))
        return thing

    def sketch(self, outputs: Sequence[Value]) -> Sketch:
        return Sketch(outputs, self.calls, self.constraints)


class Explorer:
    """Traces paths that start from the present state, and leaves that state as it is."""

    def __init__(self, trace: Trace, site: Site, functions: Sequence[Any]) -> None:
        if len(trace.sites) >= MOST_NESTING:
            raise Uncapturable(f"control flow on tensors recurs, or is over {MOST_NESTING} deep")
        self.trace, self.site, self.start = trace, site, Moment.now()
        self._watch = Watch([(function, None) for function in functions], trace.watch)
        self.merger = Merger(trace, site, self.start, self._watch.reached, trace.loops > 0)

    def explore(self, function: Callable[[], Any]) -> Outcome:
        trace, outcome = self.trace, Outcome()
        with trace.region(self.site) as outcome.slots, collecting() as (facts, calls):
            try:
                outcome.result = function()
            except RecursionError:
                raise Uncapturable("it recurs on the value of a tensor", self.site.place) from None
            except Exception as error:
                if trace.handlers:
                    raise Unmergeable("a path raises an error inside 'try'", self.site) from None
                outcome.error = error
                HostCall((), Raise(error)).apply()
            finally:
                outcome.changes = self._watch.take_changes()
        outcome.calls, outcome.constraints = calls, list(facts)
        older = (slot for slot in outcome.slots if slot.born < self.start.value)
        outcome.writes = [slot for slot in older if outcome.slots[slot][0] is not slot.value]
        return outcome


@dataclass
class _Traffic:
    """Everything that some outcome changes, and so has to pass through a region's tensors."""

    trace: Trace = field(compare=False)
    slots: list[Slot]
    outdated: dict[Slot, Site]
    layouts: dict[Fact, Layout]
    before: dict[Fact, Any] = field(compare=False)

    @staticmethod
    def of(explorer: Explorer, outcomes: Sequence[Outcome]) -> _Traffic:
        before = {fact: fact.read() for outcome in outcomes for fact in outcome.changes}
        merger, layouts = explorer.merger, {}
        for fact, old in before.items():
            alternatives = [outcome.final(fact, old) for outcome in outcomes]
            layouts[fact] = (merger.of_variable if fact.is_variable else merger.of)(alternatives)
        slots = dict.fromkeys(slot for outcome in outcomes for slot in outcome.writes)
        outdated = {
            slot: site
            for outcome in outcomes
            for slot, (_, site) in outcome.slots.items()
            if site and slot.born < explorer.start.value
        }
        return _Traffic(explorer.trace, list(slots), outdated, layouts, before)

    def carriers(self) -> list[Carrier]:
        written = [Carrier(*slot.value.type) for slot in self.slots]
        return written + [x for layout in self.layouts.values() for x in layout.carriers()]

    def lower(self, outcome: Outcome) -> list[Value]:
        if outcome.error:
            return [carrier.blank() for carrier in self.carriers()]
        with outcome.installed():
            values = [slot.value for slot in self.slots]
            for fact, layout in self.layouts.items():
                values += layout.lower(outcome.changes.get(fact, self.before[fact]))
        return values

    def install(self, values: Iterator[Value]) -> None:
        for slot in self.slots:
            self.trace.set(slot, next(values))
        for slot, site in self.outdated.items():
            self.trace.set(slot, slot.value, site)
        for fact, layout in self.layouts.items():
            fact.write(layout.build(values))


def branch(
    test: Any, then: Callable[[], Any], otherwise: Callable[[], Any], site: Site | None = None
) -> Any:
    """`then() if test else otherwise()`. A test on sizes is a guard, and needs no region."""
    test, trace = truth(test), state.trace
    if type(test) is Scalar and trace is not None:
        site = site or users_site()
        if test.decided() is None and not trace.setbacks[site]:
            with originating(Origin("if", *site.place)):
                return _switch(Explorer(trace, site, [then, otherwise]), test, otherwise, then)
        test = _assume(trace, site, test)
    return then() if test else otherwise()


def apart(function: Callable[[], Any]) -> Any:
    """Call a function as a region, so that a gradient computes it again and keeps nothing of it."""
    trace, site = state.trace, users_site("apart")
    if trace is None or trace.setbacks[site]:
        return function()
    return _switch(Explorer(trace, site, [function]), Scalar(value_of(False, BOOL)), function)


def require(test: Any, error: Exception) -> None:
    def fail() -> None:
        raise error

    branch(test, lambda: None, fail, users_site("require"))


def assumed(test: Any) -> bool:
    """The truth of a test whose outcomes cannot share a graph."""
    if type(test) is not Scalar or state.trace is None:
        return bool(test)
    return _assume(state.trace, users_site("assume"), test)


def _assume(trace: Trace, site: Site, test: Scalar) -> bool:
    """Decide a test now. The graph checks the decision, and another is run if it was wrong."""
    with contextlib.suppress(Uncapturable):
        return bool(test)
    if trace.sites:
        raise Unmergeable(trace.setbacks.reason(site), trace.sites[0], site.place)
    if len(trace.decisions) >= _MOST_ASSUMPTIONS:
        raise Uncapturable(trace.setbacks.reason(site), site.place)
    occasion = site, sum(earlier == site for earlier, _ in trace.decisions)
    verdict = trace.expected.get(occasion, True)
    with originating(Origin("assumption", *site.place)):
        HostCall((), Assume(len(trace.decisions), verdict)).apply(test.value)
    trace.decisions[occasion] = verdict
    return verdict


def _switch(explorer: Explorer, test: Scalar, *paths: Callable[[], Any]) -> Any:
    outcomes = list(map(explorer.explore, paths))
    finished = [outcome for outcome in outcomes if not outcome.error]
    if not finished:
        raise Unmergeable("every path raises an error", explorer.site)
    traffic = _Traffic.of(explorer, finished)
    result = explorer.merger.of([outcome.result for outcome in finished])
    sketches = []
    for outcome in outcomes:
        with outcome.installed():
            blanks = [carrier.blank() for carrier in result.carriers()]
            given = blanks if outcome.error else result.lower(outcome.result)
        sketches.append(outcome.sketch(traffic.lower(outcome) + given))
    if len(paths) == 2 and all(_is_trifling(sketch, explorer.start) for sketch in sketches):
        pairs = zip(*(sketch.outputs for sketch in sketches))
        values = iter([primitives.select(test.value, yes, no) for no, yes in pairs])
    else:
        regions, captured = close(sketches, explorer.start)
        types = tuple(x.fresh_type() for x in traffic.carriers() + result.carriers())
        with originating(Origin("branch", *explorer.site.place)):
            values = iter(HostCall(types, Switch(regions)).apply(test.value, *captured))
    traffic.install(values)
    return result.build(values)


def _is_trifling(sketch: Sketch, start: Moment) -> bool:
    """Whether a path only works out flags and counters, so that it may as well always run."""
    if sketch.calls or sketch.constraints:
        return False
    return all(not x.ndim and x.dtype not in FLOATS for x in sketch.outputs) and all(
        x.size == 1 and (x.primitive.moves_no_data or isinstance(x.primitive, Elementwise | Input))
        for x in ancestry(sketch.outputs, start)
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
        if type(verdict) is Scalar and trace is not None:
            site = site or users_site()
            setbacks = trace.setbacks[site]
            if not setbacks or (setbacks == PEELED and is_peeled):
                with originating(Origin("while", *site.place)):
                    return _repeat(Explorer(trace, site, [test, body]), verdict, test, body)
            if setbacks == PEELED:
                verdict, is_peeled = _assume(trace, site, verdict), True
            else:
                verdict = trace.setbacks.insist(site, verdict)
        if not verdict:
            break
        body()
    return None


def _repeat(
    explorer: Explorer, first: Scalar, test: Callable[[], Any], body: Callable[[], Any]
) -> None:
    """Trace the body on more and more general values, until it gives back no others."""

    def turn(traffic: _Traffic, parameters: list[Value]) -> Value:
        traffic.install(iter(parameters))
        body()
        return value_of(truth(test()), BOOL)

    outcomes = [Outcome()]
    traffic = _Traffic.of(explorer, outcomes)
    while True:
        parameters = [Input(carrier.fresh_type())() for carrier in traffic.carriers()]
        try:
            last = explorer.explore(functools.partial(turn, traffic, parameters))
        except Unmergeable:
            raise
        except Uncapturable as refusal:
            raise Unmergeable(refusal.reason, explorer.site, refusal.place) from None
        if last.error:
            if parameters:
                raise Unmergeable(f"a turn of the loop raises {last.error!r}", explorer.site)
            break
        outcomes.append(last)
        previous, traffic = traffic, _Traffic.of(explorer, outcomes)
        if traffic == previous:
            break
        if len(outcomes) > _MOST_PASSES:
            raise Unmergeable("the types of a loop's variables do not settle", explorer.site)
    again = first.value if last.error else last.result
    sketch = last.sketch([again, *traffic.lower(last)])
    (region,), captured = close([sketch], explorer.start, parameters)
    call = HostCall(tuple(x.fresh_type() for x in traffic.carriers()), While(region))
    operands = first.value, *traffic.lower(outcomes[0]), *captured
    with originating(Origin("loop", *explorer.site.place)):
        values = iter(call.apply(*operands))
    traffic.install(values)
