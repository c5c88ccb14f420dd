"""Stretches of a program through which no gradient passes."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from sporule._core.frames import users_site
from sporule._core.slots import Slot, tick
from sporule._core.state import state
from sporule._core.tensor import memory_of, wrap
from sporule._core.trace import Trace
from sporule._ops.operator import Operator
from sporule._transforms.tape import Tape
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_runtime.dtypes import ANY
from sporule_runtime.memory import Array


def without_gradients() -> contextlib.AbstractContextManager[None]:
    """Whatever is made inside is a constant to the gradients that are under way.

    They do not see a write inside either, so a weight that is clipped there keeps its gradient.
    """
    return _eagerly() if state.trace is None else _in_trace(state.trace)


def _continued(old: Value, new: Value) -> Value:
    """The new contents, whose gradient goes to the old."""
    return primitives.with_gradient(lambda grad, *_: [grad], primitives.stop_gradient(new), old)


class _Continued(Operator, dtypes=ANY):
    _follows_precision = False

    def compute(self, old: Value, new: Value) -> Value:
        return _continued(old, new)


@contextlib.contextmanager
def _eagerly() -> Iterator[None]:
    starts = [(tape, len(tape.overwritten)) for tape in state.tapes]
    try:
        with state.eagerly((), state.falling_back):
            yield
    finally:
        for tape, start in starts:
            for array, before in tape.overwritten[start:]:
                _resume(tape, array, before)


def _resume(tape: Tape, array: Array, before: Array) -> None:
    with state.eagerly((), state.falling_back):
        now = wrap(array).copy()
    with state.eagerly((tape,), state.falling_back):
        tape.substitute(memory_of(_Continued()(wrap(before), now)), array)


@contextlib.contextmanager
def _in_trace(trace: Trace) -> Iterator[None]:
    outer, start, touched = trace.touched, tick(), dict[Slot, Value]()
    trace.touched = touched
    try:
        yield
    finally:
        trace.touched = outer
        if outer is not None:
            outer |= touched | outer
        for slot, first in touched.items():
            _detach(trace, slot, first, start)


def _detach(trace: Trace, slot: Slot, first: Value, start: int) -> None:
    root = slot.root
    if root.invalidated:
        return
    if root.born > start and root.source is None:
        # A view of new memory follows its root.
        if slot is root:
            slot.value = primitives.stop_gradient(slot.value)
    elif slot is not root:
        slot.value = primitives.stop_gradient(slot.read())
        slot.root, slot.steps = slot, []
        slot.share({root, *root.origins}, users_site("no_grad"))
    elif slot.value is not first:
        trace.set(slot, _continued(first, slot.value))
