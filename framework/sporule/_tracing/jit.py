"""Calls through a cache of traces. What cannot be captured runs eagerly, with a warning."""

from __future__ import annotations

import inspect
import itertools
import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from sporule._errors import interruptible
from sporule._tracing import retracing, source, trees
from sporule._tracing.floats import FloatGuards, Floats
from sporule._tracing.listings import save_graphs
from sporule._tracing.plan import Plan
from sporule._tracing.reach import Found, parameter_of
from sporule._tracing.scalar import as_number
from sporule._tracing.signatures import Pattern, declared_patterns, fits, widened
from sporule._tracing.state import (
    NeedsFloats,
    Observed,
    Setbacks,
    TooLarge,
    Uncapturable,
    Unmergeable,
    Unspoken,
    Unwatched,
    is_library_file,
    process,
    settings,
    state,
)
from sporule._tracing.statements import capturing
from sporule._tracing.trace import Decisions, Trace
from sporule._tracing.uses import ANY, Route
from sporule._tracing.watch import Watch
from sporule.common._parameter import Parameter
from sporule.common._tensor import Tensor, memory_of
from sporule_compiler.ir.dimensions import new_symbol
from sporule_compiler.ir.graph import TensorType
from sporule_compiler.ir.regions import HostCall, driver_of
from sporule_compiler.transforms.effects import Assume, Mispredicted, Raise
from sporule_runtime import counters, system
from sporule_runtime.memory import Array, Footprint

# Traces kept for one function and one structure of arguments, and such structures for one owner.
_MOST_TRACES = 16
_MOST_FAMILIES = 128
_MOST_SHAPES = 1024
# A function that has been uncapturable this often in a row is no longer tried.
_MOST_FAILURES = 3
# Where a graph has to assume the outcomes of tests, each path through them is one more trace.
_MOST_PATHS = 15

_warned: set[tuple[str, int]] = set()
_lock = system.fork_safe(threading.RLock())


class Entry:
    """One trace, and what it depends on."""

    def __init__(self, plan: Plan, patterns: list[Pattern], watch: Watch) -> None:
        self.plan, self.patterns, self.watch = plan, patterns, watch
        self.arrays = list(map(memory_of, plan.captured))
        self.stamp = process.version
        count, updates = len(patterns), plan.graph.updates
        self.writes = bool(updates)
        self.written_arguments = [position for position in updates if position < count]
        self.written = Footprint([self.arrays[n - count] for n in updates if n >= count])
        self.read = Footprint(self.arrays)
        self.assumes_order = False
        self.floats = FloatGuards()
        self.identities: list[Any] | None = None
        self.decisions: Decisions = {}
        self.pinned: dict[int, bytes] = {}
        # Why no earlier trace would do.
        self.reason = ""

    def is_current(self, arguments: Sequence[Array]) -> bool:
        for position in self.pinned:
            if (*arguments, *self.arrays)[position].numpy().tobytes() != self.pinned[position]:
                return False
        if self.floats and not self.floats.hold(arguments):
            return False
        if self.stamp != process.version:
            if any(x._array is not array for x, array in zip(self.plan.captured, self.arrays)):
                return False
            self.stamp = process.version
        return self.watch.holds()

    def suits(self, leaves: Sequence[Any], arguments: Sequence[Array]) -> bool:
        is_alike = self.identities is None or self.identities == self.watch.identities(leaves)
        return is_alike and self.is_current(arguments)

    def run(self, tensors: list[Tensor]) -> Any:
        dense = [x if memory_of(x).form.is_dense else x.copy() for x in tensors]
        result = self.plan(dense + self.plan.captured)
        for position in self.written_arguments:
            if dense[position] is not tensors[position]:
                tensors[position][...] = dense[position]
        return result

    def is_tangled_with(self, arrays: Sequence[Array]) -> bool:
        """Whether a write reaches an input that the graph takes to be separate."""
        for position in self.written_arguments:
            others = Footprint([*arrays[:position], *arrays[position + 1 :]])
            if self.read.meets(arrays[position]) or others.meets(arrays[position]):
                return True
        return any(map(self.written.meets, arrays))


class _Family:
    """The traces of one function for arguments of one structure, newest first."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.latest: list[Pattern] | None = None
        self.failures: list[Uncapturable] = []
        self.rewrites = False
        self.setbacks = Setbacks()
        self.mispredictions = 0


class Traces(Unwatched):
    """The traces that a Cell or a function owns. A copy of the owner starts with none."""

    def __init__(self) -> None:
        self.families: dict[tuple[Any, ...], _Family] = {}
        self.by_forms: dict[object, Entry] = {}
        # The commonest calls again: their arguments are only Cells and dense tensors.
        self.plain: dict[object, Entry] = {}
        self.floats: dict[object, Floats] = {}
        self.retraces = retracing.Retraces()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Traces, ()

    def forget_calls(self) -> None:
        self.by_forms.clear()
        self.plain.clear()

    def floats_for(self, key: object) -> Floats:
        if key not in self.floats and len(self.floats) >= _MOST_FAMILIES:
            self.floats.clear()
        return self.floats.get(key) or self.floats.setdefault(key, Floats())

    def plans(self) -> list[Plan]:
        return [entry.plan for family in self.families.values() for entry in family.entries]

    @staticmethod
    def of(owner: Any) -> Traces:
        owner = getattr(owner, "__self__", owner)
        attributes = getattr(owner, "__dict__", None)
        if not isinstance(attributes, dict):
            return _homeless
        return attributes.get("_traces") or attributes.setdefault("_traces", Traces())


_homeless = Traces()


def call_compiled(
    traces: Traces,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    declared: Mapping[int | str, Any] | None = None,
    first: int = 0,
    is_strict: bool = False,
) -> Any:
    """Call `function` as a graph.

    `declared` describes some arguments, by name or by position counted from `args[first]`.
    """
    if state.trace is not None or state.falling_back:
        return capturing(function)(*args, **kwargs)
    key: object = None if kwargs or state.precision else (function, id(declared))
    arrays = []
    for argument in args:
        if type(argument) is Tensor and (array := argument._array) and not argument._gradient_hooks:
            key = key and (key, array.form)
            arrays.append(array)
        else:
            # An entry keeps its Cells alive, so no other object can come to have their `id`.
            key = key and isinstance(argument, Observed) and (key, id(argument))
    entry = traces.plain.get(key)
    if entry and entry.is_current(arrays) and not (entry.writes and entry.is_tangled_with(arrays)):
        return entry.plan.run(arrays + entry.arrays)

    def run(entry: Entry, tensors: list[Tensor]) -> Any:
        is_plain = len(tensors) == len(arrays) and all(array.form.is_dense for array in arrays)
        if key and is_plain and not entry.plan.graph.calls and entry.identities is None:
            traces.plain[key] = entry
        return entry.run(tensors)

    try:
        return with_entry(run, traces, function, args, kwargs, declared, first)
    except Unspoken:
        refusal = None
    except Uncapturable as caught:
        refusal = caught
    if refusal is not None:
        _report(refusal, is_strict)
    return _eagerly(function, args, kwargs)


def with_entry(
    run: Callable[[Entry, list[Tensor]], Any],
    traces: Traces,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    declared: Mapping[int | str, Any] | None,
    first: int,
) -> Any:
    """Give `run` a trace for the call and its tensors, and another if it is mispredicted."""
    expected: Decisions = {}
    for _ in range(2 * _MOST_PATHS):
        try:
            entry, tensors = _prepare(traces, function, args, kwargs, declared, first, expected)
        except TooLarge as error:
            raise RuntimeError(*error.args) from None
        try:
            return run(entry, tensors)
        except Mispredicted as miss:
            *right, (occasion, wrong) = list(entry.decisions.items())[: miss.number + 1]
            expected |= dict([*right, (occasion, not wrong)])
    raise Uncapturable("too many of its paths cannot be merged", occasion[0].place)


def _prepare(
    traces: Traces,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    declared: Mapping[int | str, Any] | None,
    first: int,
    expected: Decisions,
) -> tuple[Entry, list[Tensor]]:
    def find(structure: trees.Structure, leaves: list[Any]) -> tuple[Entry, list[Tensor]]:
        tensors = [x if type(x) is Tensor else trees.as_input(x) for x in leaves]
        arrays = [tensor._array or memory_of(tensor) for tensor in tensors]
        forms = [array.form for array in arrays]
        key = (function, structure, not kwargs, id(declared), state.precision, *forms)
        entry = traces.by_forms.get(key)
        if entry is None or expected or not entry.suits(leaves, arrays):
            call = _Call(function, structure, bool(kwargs), leaves, arrays, expected)
            given = declared_patterns(declared, args[first:], kwargs, leaves) if declared else None
            with _lock:
                entry = call.entry_in(traces, given)
                if len(traces.by_forms) >= _MOST_SHAPES:
                    traces.forget_calls()
                traces.by_forms[key] = entry
        return entry, tensors

    # A Parameter is one particular piece of state, so a trace is tied to it. Other tensors are
    # tied too if they share memory with something that the graph writes.
    for pinned in (Parameter, Tensor):
        leaves: list[Any] = []
        structure = trees.flatten(
            (args, kwargs) if kwargs else args, leaves, pinned, True, opens=True
        )
        if trees.FLOATS.isdisjoint(map(type, leaves)):
            entry, tensors = find(structure, leaves)
        else:
            floats = traces.floats_for((function, structure))
            entry, tensors = floats.attempt(find, structure, leaves)
        if not (entry.writes and entry.is_tangled_with(list(map(memory_of, tensors)))):
            break
    if entry.assumes_order and not all(
        memory_of(tensors[position]).form.is_dense for position in entry.written_arguments
    ):
        raise Uncapturable("it reshapes and writes to an argument that is itself a view")
    return entry, tensors


def _report(refusal: Uncapturable, is_strict: bool) -> None:
    if is_strict or os.environ.get("SPORULE_STRICT", "0") not in ("", "0"):
        rule = "'fullgraph'" if is_strict else "SPORULE_STRICT"
        raise RuntimeError(f"{refusal} {rule} forbids running it eagerly.")
    if refusal.place not in _warned:
        _warned.add(refusal.place)
        warnings.warn_explicit(f"{refusal} It runs eagerly.", RuntimeWarning, *refusal.place)
    counters.count("eager_fallbacks")


def _eagerly(function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    state.falling_back = True
    try:
        return function(*args, **kwargs)
    finally:
        state.falling_back = False


class _Call:
    """A call that no remembered set of forms answers."""

    def __init__(
        self,
        function: Callable[..., Any],
        structure: trees.Structure,
        has_keywords: bool,
        leaves: list[Any],
        arrays: list[Array],
        expected: Decisions,
    ) -> None:
        self.function, self.structure, self.has_keywords = function, structure, has_keywords
        self.leaves, self.arrays, self.expected = leaves, arrays, expected
        self.shapes: list[Pattern] = [array.form.shape for array in arrays]

    @interruptible
    def entry_in(self, traces: Traces, declared: list[Pattern] | None) -> Entry:
        kinds = tuple((len(array.form.shape), array.form.dtype) for array in self.arrays)
        key = (self.function, self.structure, self.has_keywords, state.precision, kinds)
        family = traces.families[key] = traces.families.pop(key, _Family())
        if len(traces.families) > _MOST_FAMILIES:
            del traces.families[next(iter(traces.families))]
            traces.forget_calls()
        # The oldest comes first, because it has the fewest symbols.
        for entry in reversed(family.entries):
            agrees = all(self.expected.get(x, said) == said for x, said in entry.decisions.items())
            usable = agrees and all(map(fits, self.shapes, entry.patterns))
            inputs = [*self.arrays, *entry.arrays]
            if (
                usable
                and entry.suits(self.leaves, self.arrays)
                and entry.plan.executable.bound_for(inputs)
            ):
                return entry
        if len(family.failures) >= _MOST_FAILURES:
            raise family.failures[-1].with_traceback(None)
        if self.expected:
            family.mispredictions += 1
            if family.mispredictions > _MOST_PATHS:
                site, _ = next(reversed(self.expected))
                raise Uncapturable("too many of its paths cannot be merged", site.place)
        else:
            family.mispredictions = 0
        reason = self._reason(traces, key)
        try:
            entry = self._trace_widely(family, declared)
        except NeedsFloats:
            raise
        except Uncapturable as refusal:
            family.failures.append(Uncapturable(refusal.reason, refusal.place))
            raise
        family.failures.clear()
        entry.reason = reason
        if not self.expected:
            traces.retraces.note(self.function, *self._identity(), reason)
        if settings["save_graphs"]:
            save_graphs(entry.plan.executable)
        family.entries = [entry, *family.entries[: _MOST_TRACES - 1]]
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
        fixed = {id(x.subject) for x in trees.parts_of(self.structure) if type(x) is trees.Fixed}
        if args and callee is getattr(type(args[0]), "_run", None):
            callee, *args = args
            yield callee, None
        for place, argument in dict[Any, Any](enumerate(args), **kwargs).items():
            name = parameter_of(callee, place)
            found = _objects_in(argument, (name,) if name else None)
            yield from (x for x in found if id(x[0]) in fixed or isinstance(x[0], type))

    def _reason(self, traces: Traces, key: tuple[Any, ...]) -> str:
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
        if change := entries[0].watch.change():
            return f"{change} changed"
        if self.expected:
            return "a test at {}:{} went the other way".format(*[*self.expected][-1][0].place)
        if entries[0].floats and not entries[0].floats.hold(self.arrays):
            return "a float that Python had tested or made an int of changed"
        if entries[0].is_current(self.arrays) and not entries[0].suits(self.leaves, self.arrays):
            return "other tensors among its arguments were one and the same"
        if entries[0].is_current(self.arrays):
            return "a size that Python had tested or used as a number changed"
        return "a tensor that it reads was replaced, or one that gives an op an axis changed"

    def _trace_widely(self, family: _Family, declared: list[Pattern] | None) -> Entry:
        """Trace with a symbol for each size that is declared dynamic or was seen to change."""
        exact = declared or self.shapes
        wide = list(map(widened, exact, family.latest or exact))
        if wide != exact:
            try:
                entry = self._trace(family, wide)
            except (Exception, Uncapturable):
                # The user did not ask for symbols, so code that cannot take them gets sizes.
                pass
            else:
                family.latest = wide
                return entry
        entry = self._trace(family, exact)
        family.latest = exact
        return entry

    def _trace(self, family: _Family, patterns: list[Pattern]) -> Entry:
        """Most code needs no rewriting, so it is first tried as it stands."""
        watch = Watch(self._roots())
        has_floats = not trees.FLOATS.isdisjoint(map(type, self.leaves))
        family.rewrites |= watch.needs_rewriting or has_floats or any(None in x for x in patterns)
        while True:
            trace = Trace()
            trace.rewrites, trace.setbacks = family.rewrites, family.setbacks
            trace.expected, trace.watch = self.expected, watch
            try:
                return self._attempt(trace, watch, patterns)
            except Unmergeable as error:
                family.setbacks.add(error)
            except Uncapturable as refusal:
                if family.rewrites:
                    raise source.blamed(refusal) from None
                family.rewrites = True

    def _attempt(self, trace: Trace, watch: Watch, patterns: list[Pattern]) -> Entry:
        try:
            with trace.active(), watch.refusing_entropy():
                stand_ins = [self._stand_in(trace, *item) for item in enumerate(patterns)]
                if identities := watch.identities(self.leaves):
                    stand_ins = [stand_ins[x] if type(x) is int else x.subject for x in identities]
                args, kwargs = arguments = self._arguments(stand_ins)
                before, trace.copied = (
                    trees.identities(arguments),
                    [*trees.containers_in(arguments)],
                )
                result = None
                try:
                    result = capturing(self.function)(*args, **kwargs)
                except Exception as error:
                    if not trace.decisions and not isinstance(error, Unspoken):
                        raise
                    # It is the user's only if the assumptions that led here prove right.
                    HostCall((), Raise(error)).apply()
                plan = Plan(trace, result)
        finally:
            change = watch.undo()
        place = trace.first_line
        if change or trees.identities(arguments) != before:
            raise Uncapturable(
                f"it changes {change or 'an argument'}, which is Python state", place
            )
        drivers = list(map(driver_of, plan.graph.calls))
        first = next((n for n, x in enumerate(drivers) if x.communicates), len(drivers))
        if any(isinstance(driver, Assume) for driver in drivers[first:]):
            # Starting over would repeat on this rank alone what all ranks do together.
            site, _ = next(reversed(trace.decisions))
            raise Uncapturable("paths that cannot be merged follow a collective", site.place)
        known = watch.reached
        for part in trees.parts_of(plan.structure):
            if (
                isinstance(part, trees.Fixed)
                and not part.is_constant
                and id(part.subject) not in known
            ):
                raise Uncapturable(f"it returns a new {type(part.subject).__name__}", place)
        entry = Entry(plan, patterns, watch)
        entry.assumes_order, entry.decisions = trace.assumes_order, trace.decisions
        entry.pinned, entry.floats, entry.identities = trace.pinned, trace.floats, identities
        if entry.written.meets_more_than_itself(entry.arrays):
            raise Uncapturable("it writes to a tensor that shares memory with another", place)
        counters.count("graphs_traced")
        return entry

    def _stand_in(self, trace: Trace, position: int, pattern: Pattern) -> Any:
        form = self.arrays[position].form
        shape = tuple(new_symbol(n) if size is None else n for size, n in zip(pattern, form.shape))
        tensor = trace.add_input(TensorType(shape, form.dtype), self.arrays[position])
        leaf = self.leaves[position]
        if type(leaf) in trees.FLOATS:
            trace.floats.inputs[trace.read(tensor)] = position, float(leaf)
            trace.has_numpy_floats |= type(leaf) is not float
        return tensor if isinstance(leaf, Tensor) else as_number(trace.read(tensor))


def _objects_in(tree: Any, route: Route) -> Iterator[Found]:
    if not trees.is_container(tree):
        yield tree, route
        return
    yield type(tree), None
    keys = tree if isinstance(tree, dict) else itertools.repeat(ANY)
    for key, child in zip(keys, trees.opened(tree)[1]):
        is_subscripted = route and type(tree) in (dict, list, tuple)
        yield from _objects_in(child, (*route, key) if route and is_subscripted else None)
