"""Finds a graph for a call among the cached ones, or traces another."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from sporule._capture.statements import capturing
from sporule._core import trees
from sporule._core.errors import interruptible
from sporule._core.frames import is_library_file
from sporule._core.graph_breaks import (
    DeferredError,
    GraphBreak,
    MergeError,
    NeedsFloats,
)
from sporule._core.numbers import MutableInt, as_number
from sporule._core.plan import Plan
from sporule._core.row_tensor import RowTensor
from sporule._core.state import settings, state
from sporule._core.tensor import Tensor
from sporule._core.trace import Assumptions, Trace
from sporule._guards.code import parameter_of
from sporule._guards.collection import Found
from sporule._guards.snapshot import Snapshot
from sporule._guards.uses import ANY, Route
from sporule._jit import retracing
from sporule._jit.cache import MOST_FAMILIES, CacheEntry, GraphCache, Variants
from sporule._jit.listings import save_graphs
from sporule._jit.signatures import Pattern, fits, widened
from sporule._source import lookup
from sporule_compiler.ir.dimensions import new_symbol
from sporule_compiler.ir.graph import TensorType
from sporule_compiler.ir.regions import HostCall, driver_of
from sporule_compiler.transforms.effects import Assume, Raise
from sporule_runtime import counters, system
from sporule_runtime.memory import Array

# Traces kept for one function and one structure of arguments, and such structures for one owner.
_MOST_TRACES = 16
# So many of those may take the bounds of slices to stay within their tensors.
_MOST_GUESSES = 3
# A function that has broken its graph this often in a row is no longer tried.
_MOST_FAILURES = 3
# Where a graph has to assume the outcomes of tests, each path through them is one more trace.
MOST_PATHS = 15


class Call:
    """A call that no remembered set of forms answers."""

    def __init__(
        self,
        function: Callable[..., Any],
        structure: trees.Structure,
        has_keywords: bool,
        leaves: list[Any],
        arrays: list[Array],
        expected: Assumptions,
    ) -> None:
        self.function, self.structure, self.has_keywords = function, structure, has_keywords
        self.leaves, self.arrays, self.expected = leaves, arrays, expected
        self.shapes: list[Pattern] = [array.layout.shape for array in arrays]

    @interruptible
    def entry_in(self, traces: GraphCache, declared: list[Pattern] | None) -> CacheEntry:
        kinds = tuple((len(array.layout.shape), array.layout.dtype) for array in self.arrays)
        key = (self.function, self.structure, self.has_keywords, state.precision, kinds)
        family = traces.families[key] = traces.families.pop(key, Variants(traces.has_hints))
        if len(traces.families) > MOST_FAMILIES:
            del traces.families[next(iter(traces.families))]
            traces.forget_calls()
        # The oldest comes first, because it has the fewest symbols.
        for entry in reversed(family.entries):
            agrees = all(
                self.expected.get(x, said) == said for x, said in entry.assumptions.items()
            )
            usable = agrees and all(map(fits, self.shapes, entry.patterns))
            inputs = [*self.arrays, *entry.arrays]
            if (
                usable
                and entry.suits(self.leaves, self.arrays)
                and entry.plan.executable.bound_for(inputs)
            ):
                return entry
        with system.pausing_collector():
            return self._new_entry(traces, key, declared)

    def _new_entry(
        self, traces: GraphCache, key: tuple[Any, ...], declared: list[Pattern] | None
    ) -> CacheEntry:
        family = traces.families[key]
        if len(family.failures) >= _MOST_FAILURES:
            raise family.failures[-1].with_traceback(None)
        if self.expected:
            family.mispredictions += 1
            if family.mispredictions > MOST_PATHS:
                site, _ = next(reversed(self.expected))
                raise GraphBreak("too many of its paths cannot be merged", site.place)
        else:
            family.mispredictions = 0
        reason = self._reason(traces, key)
        try:
            entry = self._trace_widely(family, declared)
        except NeedsFloats:
            raise
        except GraphBreak as refusal:
            family.failures.append(GraphBreak(refusal.reason, refusal.place))
            raise
        family.failures.clear()
        entry.reason = reason
        if not self.expected:
            traces.retraces.note(self.function, *self._identity(), reason)
        if settings["save_graphs"]:
            save_graphs(entry.plan.executable)
        family.entries = [entry, *family.entries[: _MOST_TRACES - 1]]
        if traces.compiles:
            # Any complaint about these sizes comes now, before the entry is remembered for them.
            entry.plan.executable.bound_for([*self.arrays, *entry.arrays])
        return entry

    def _identity(self) -> tuple[object, str]:
        """What calls of one definition with the same shapes have in common, and its name."""
        subject: Any = self.function
        if is_library_file(getattr(getattr(subject, "__code__", None), "co_filename", "")):
            subject = next(iter(self._arguments(self.leaves)[0]), subject)
        subject = getattr(subject, "fn", subject)
        code = getattr(subject, "__code__", None) if inspect.isfunction(subject) else None
        return code and (code, self.shapes), getattr(subject, "__name__", type(subject).__name__)

    def _arguments(self, leaves: Iterable[Any]) -> tuple[Sequence[Any], dict[str, Any]]:
        arguments = trees.unflatten(self.structure, iter(leaves))
        return arguments if self.has_keywords else (arguments, {})

    def _roots(self) -> Iterator[Found]:
        """The function, and the objects among its arguments with the names that it gives them."""
        yield self.function, None
        callee, (args, kwargs) = self.function, self._arguments(self.leaves)
        fixed = {id(x.subject) for x in trees.parts_of(self.structure) if type(x) is trees.Static}
        if args and getattr(callee, "__qualname__", "") == "Cell.__call__":
            callee, *args = args
            yield callee, None
        for place, argument in dict[Any, Any](enumerate(args), **kwargs).items():
            name = parameter_of(callee, place)
            found = _objects_in(argument, (name,) if name else None)
            yield from (x for x in found if id(x[0]) in fixed or isinstance(x[0], type))

    def _reason(self, traces: GraphCache, key: tuple[Any, ...]) -> str:
        """Why the newest trace does not serve this call."""
        if not (entries := traces.families[key].entries):
            others = [x for x, y in traces.families.items() if x[0] == key[0] and y.entries]
            if not others:
                return retracing.FIRST
            if others[-1][1] == self.structure and others[-1][-1] != key[-1]:
                return "the rank or the dtype of a tensor argument changed"
            return retracing.argument_change(others[-1][1], self.structure)
        for position, (shape, pattern) in enumerate(zip(self.shapes, entries[0].patterns)):
            if not fits(shape, pattern):
                return f"the shape of tensor argument {position} changed from {pattern} to {shape}"
        if change := entries[0].snapshot.change():
            return f"{change} changed"
        if self.expected:
            return "a test at {}:{} went the other way".format(*[*self.expected][-1][0].place)
        if entries[0].floats and not entries[0].floats.hold(self.arrays):
            return "a float that Python had tested or made an int of changed"
        newest = entries[0]
        identities = newest.snapshot.identities(self.leaves)
        if newest.is_current(self.arrays) and newest.identities not in (None, identities):
            return "other tensors among its arguments were one and the same"
        if entries[0].is_current(self.arrays):
            return "a size that Python had tested or used as a number changed"
        return "a tensor that it reads was replaced, or one that gives an op an axis changed"

    def _trace_widely(self, family: Variants, declared: list[Pattern] | None) -> CacheEntry:
        """Trace with a symbol for each size that is declared dynamic or was seen to change."""
        exact = declared or self.shapes
        wide = list(map(widened, exact, family.latest or exact))
        if wide != exact:
            try:
                entry = self._trace(family, wide)
            except (Exception, GraphBreak):
                # The user did not ask for symbols, so code that cannot take them gets sizes.
                pass
            else:
                family.latest = wide
                return entry
        entry = self._trace(family, exact)
        family.latest = exact
        return entry

    def _trace(self, family: Variants, patterns: list[Pattern]) -> CacheEntry:
        """Most code needs no rewriting, so it is first tried as it stands."""
        snapshot = Snapshot(self._roots())
        has_numbers = not {*trees.FLOATS, MutableInt}.isdisjoint(map(type, self.leaves))
        family.rewrites |= (
            snapshot.needs_rewriting or has_numbers or any(None in x for x in patterns)
        )
        while True:
            trace = Trace()
            trace.rewrites, trace.merge_failures = family.rewrites, family.merge_failures
            trace.expected, trace.snapshot = self.expected, snapshot
            trace.has_hints = family.has_hints
            trace.integers.allow_guesses = len(family.entries) < _MOST_GUESSES
            try:
                if entry := self._attempt(trace, snapshot, patterns):
                    return entry
            except MergeError as error:
                family.merge_failures.add(error)
            except GraphBreak as refusal:
                if family.rewrites:
                    raise lookup.blamed(refusal) from None
                family.rewrites = True

    def _attempt(
        self, trace: Trace, snapshot: Snapshot, patterns: list[Pattern]
    ) -> CacheEntry | None:
        """None asks for another attempt."""
        try:
            with trace.active(), snapshot.refusing_entropy(), snapshot.noting_calls():
                placeholders = [self._placeholder(trace, *item) for item in enumerate(patterns)]
                if identities := snapshot.identities(self.leaves):
                    placeholders = [
                        placeholders[x] if type(x) is int else x.subject for x in identities
                    ]
                args, kwargs = arguments = self._arguments(placeholders)
                before, trace.copied = (
                    trees.identities(arguments),
                    [*trees.containers_in(arguments)],
                )
                rows = [x for x in trees.tensors_in(arguments) if isinstance(x, RowTensor)]
                result = None
                try:
                    result = capturing(self.function)(*args, **kwargs)
                except Exception as error:
                    if not trace.assumptions and not isinstance(error, DeferredError):
                        raise
                    # It is the user's only if the assumptions that led here prove right.
                    HostCall((), Raise(error)).apply()
                plan = Plan(trace, result)
                if any(RowTensor._of(x) is None for x in rows):
                    raise GraphBreak("it writes to a RowTensor that it was given", trace.first_line)
        finally:
            change = snapshot.undo()
        place = trace.first_line
        if trace.hashes_arguments and not snapshot.compares_identity:
            snapshot.compares_identity = True
            return None
        if change or trees.identities(arguments) != before:
            raise GraphBreak(f"it changes {change or 'an argument'}, which is Python state", place)
        drivers = list(map(driver_of, plan.graph.calls))
        first = next((n for n, x in enumerate(drivers) if x.communicates), len(drivers))
        if any(isinstance(driver, Assume) for driver in drivers[first:]):
            # Starting over would repeat on this rank alone what all ranks do together.
            site, _ = next(reversed(trace.assumptions))
            raise GraphBreak("paths that cannot be merged follow a collective", site.place)
        known = snapshot.reached
        for part in trees.parts_of(plan.structure):
            if (
                isinstance(part, trees.Static)
                and not part.is_constant
                and id(part.subject) not in known
            ):
                raise GraphBreak(f"it returns a new {type(part.subject).__name__}", place)
        entry = CacheEntry(plan, patterns, snapshot.narrowed())
        identities = entry.snapshot.identities(self.leaves)
        entry.reads_sizes = bool(trace.integers.calls())
        entry.assumes_order, entry.assumptions = trace.assumes_order, trace.assumptions
        entry.pinned, entry.floats, entry.identities = (
            trace.pinned,
            trace.floats or None,
            identities,
        )
        if entry.written.meets_more_than_itself(entry.arrays):
            raise GraphBreak("it writes to a tensor that shares memory with another", place)
        counters.count("graphs_traced")
        return entry

    def _placeholder(self, trace: Trace, position: int, pattern: Pattern) -> Any:
        layout = self.arrays[position].layout
        shape = tuple(
            new_symbol(n if trace.has_hints else None) if size is None else n
            for size, n in zip(pattern, layout.shape)
        )
        tensor = trace.add_input(TensorType(shape, layout.dtype), self.arrays[position])
        leaf = self.leaves[position]
        if type(leaf) in trees.FLOATS:
            trace.floats.inputs[trace.read(tensor)] = position, float(leaf)
        if type(leaf) is MutableInt:
            trace.integers.add(trace.read(tensor), int(leaf))
        if isinstance(leaf, Tensor):
            return tensor
        return as_number(trace.read(tensor)).like(leaf)


def _objects_in(tree: Any, route: Route) -> Iterator[Found]:
    if not trees.is_container(tree):
        yield tree, route
        return
    yield type(tree), None
    keys = tree if isinstance(tree, dict) else itertools.repeat(ANY)
    for key, child in zip(keys, trees.opened(tree)[1]):
        is_subscripted = route and type(tree) in (dict, list, tuple)
        yield from _objects_in(child, (*route, key) if route and is_subscripted else None)
