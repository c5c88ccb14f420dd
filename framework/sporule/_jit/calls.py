"""Calls through a cache of traces. What cannot be captured runs eagerly, with a warning."""

from __future__ import annotations

import os
import threading
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from sporule._capture.statements import capturing
from sporule._core import trees
from sporule._core.graph_breaks import (
    DeferredError,
    GraphBreak,
    GraphTooLarge,
)
from sporule._core.parameter import Parameter
from sporule._core.state import Versioned, state
from sporule._core.tensor import Tensor, memory_of
from sporule._core.trace import Assumptions
from sporule._jit.cache import CacheEntry, GraphCache
from sporule._jit.signatures import declared_patterns
from sporule._jit.tracing import MOST_PATHS, Call
from sporule_compiler.transforms.effects import Mispredicted
from sporule_runtime import counters, system

_MOST_SHAPES = 1024

_warned: set[tuple[str, int]] = set()
_lock = system.fork_safe(threading.RLock())


def call_compiled(
    traces: GraphCache,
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
    key: object = function, id(declared)
    arrays, has_key = [], not (kwargs or state.precision)
    for argument in args:
        if type(argument) is Tensor and (array := argument._array) and not argument._gradient_hooks:
            key = key, array.layout
            arrays.append(array)
        elif isinstance(argument, Versioned):
            # An entry keeps its Cells alive, so no other object can come to have their `id`.
            key = key, id(argument)
        else:
            has_key = False
    entry = traces.plain.get(key) if has_key else None
    if entry and entry.is_current(arrays) and not (entry.writes and entry.writes_alias(arrays)):
        return entry.plan.run(arrays + entry.arrays)

    def run(entry: CacheEntry, tensors: list[Tensor]) -> Any:
        is_plain = len(tensors) == len(arrays) and all(array.layout.is_dense for array in arrays)
        if has_key and is_plain and not entry.plan.graph.calls and entry.identities is None:
            traces.plain[key] = entry
        return entry.run(tensors)

    try:
        return with_entry(run, traces, function, args, kwargs, declared, first)
    except DeferredError:
        refusal = None
    except GraphBreak as caught:
        refusal = caught
    if refusal is not None:
        _report(refusal, is_strict)
    return _eagerly(function, args, kwargs)


def with_entry(
    run: Callable[[CacheEntry, list[Tensor]], Any],
    traces: GraphCache,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    declared: Mapping[int | str, Any] | None,
    first: int,
) -> Any:
    """Give `run` a trace for the call and its tensors, and another if it is mispredicted."""
    expected: Assumptions = {}
    for _ in range(2 * MOST_PATHS):
        try:
            entry, tensors = _prepare(traces, function, args, kwargs, declared, first, expected)
        except GraphTooLarge as error:
            raise RuntimeError(*error.args) from None
        try:
            return run(entry, tensors)
        except Mispredicted as miss:
            *right, (occasion, wrong) = list(entry.assumptions.items())[: miss.number + 1]
            expected |= dict([*right, (occasion, not wrong)])
    raise GraphBreak("too many of its paths cannot be merged", occasion[0].place)


def _prepare(
    traces: GraphCache,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    declared: Mapping[int | str, Any] | None,
    first: int,
    expected: Assumptions,
) -> tuple[CacheEntry, list[Tensor]]:
    def find(structure: trees.Structure, leaves: list[Any]) -> tuple[CacheEntry, list[Tensor]]:
        tensors = [x if type(x) is Tensor else trees.as_input(x) for x in leaves]
        arrays = [tensor._array or memory_of(tensor) for tensor in tensors]
        layouts = [array.layout for array in arrays]
        key = (function, structure, not kwargs, id(declared), state.precision, *layouts)
        entry = traces.by_layouts.get(key)
        if entry is None or expected or not entry.suits(leaves, arrays):
            call = Call(function, structure, bool(kwargs), leaves, arrays, expected)
            given = declared_patterns(declared, args[first:], kwargs, leaves) if declared else None
            with _lock:
                entry = call.entry_in(traces, given)
                if len(traces.by_layouts) >= _MOST_SHAPES:
                    traces.forget_calls()
                traces.by_layouts[key] = entry
        return entry, tensors

    # A Parameter is one particular piece of state, so a trace is tied to it. Other tensors are
    # tied too if they share memory with something that the graph writes.
    for pinned in (Parameter, Tensor):
        leaves: list[Any] = []
        structure = trees.flatten(
            (args, kwargs) if kwargs else args, leaves, pinned, True, opens=Tensor
        )
        if trees.FLOATS.isdisjoint(map(type, leaves)):
            entry, tensors = find(structure, leaves)
        else:
            floats = traces.floats_for((function, structure))
            entry, tensors = floats.attempt(find, structure, leaves)
        if not (entry.writes and entry.writes_alias(list(map(memory_of, tensors)))):
            break
    if entry.assumes_order and not all(
        memory_of(tensors[position]).layout.is_dense for position in entry.written_arguments
    ):
        raise GraphBreak("it reshapes and writes to an argument that is itself a view")
    return entry, tensors


def _report(refusal: GraphBreak, is_strict: bool) -> None:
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
