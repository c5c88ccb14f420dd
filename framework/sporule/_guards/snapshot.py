"""A snapshot of the Python state that a function could read, so that no stale trace is used.

Compared after tracing, the same snapshot shows whether the function changed that state, and can put
it back. What the function's code has no way to write was written by another thread, and stays.
"""

from __future__ import annotations

import contextlib
import os
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sporule._core.graph_breaks import GraphBreak
from sporule._core.state import process
from sporule._core.tensor import Tensor
from sporule._core.trees import Static
from sporule._guards.code import CodeSummary, identity_of
from sporule._guards.collection import Found, GuardCollector
from sporule._guards.guards import BatchedGuards, Guard, Reading
from sporule_runtime import pool

_COSTLY = 4096
# Without a seed, these ask the system for one.
_SEEDING = frozenset({"default_rng", "SystemRandom", "secrets", "urandom", "uuid4"})


def _is_alone() -> bool:
    """Whether no other thread can run Python code."""
    return sum(thread.name != pool.WORKER for thread in threading.enumerate()) == 1


class Snapshot:
    """A snapshot of what can be reached from `roots`. That of a path has the trace's as `outer`."""

    def __init__(
        self, roots: Iterable[Found], outer: Snapshot | None = None, code: CodeSummary | None = None
    ) -> None:
        self._stamp, self._was_alone, self._roots = process.version, _is_alone(), list(roots)
        collected = GuardCollector(
            self._roots, outer._collected.code if outer else code or CodeSummary()
        )
        self._ran: set[object] = set()
        self._collected: GuardCollector = collected
        self._each_call, self._observed = collected.each_call, collected.observed
        self.reached, self._unloaded = collected.reached, collected.unloaded
        self.compares_identity = collected.compares_identity
        self._batched: BatchedGuards | None = None
        # What was changed from outside while tracing, so that the trace may have seen either value.
        self._disturbance: str | None = None

    def holds(self) -> bool:
        if self._unloaded and any(name in sys.modules for name in self._unloaded):
            return False
        batched = self._batched
        if batched is None or not batched.holds():
            if self._disturbance or any(guard.change() for guard in self._each_call):
                return False
            batched = self._batched = BatchedGuards(self._each_call)
        for guard in batched.others:
            if guard.change():
                return False
        stamp = process.version
        if stamp != self._stamp:
            if any(guard.change() for guard in self._observed):
                return False
            self._stamp = stamp
        return True

    @contextlib.contextmanager
    def noting_calls(self) -> Iterator[None]:
        """Where the guards are costly, find out which functions really run."""
        if sys.gettrace() or sum(guard.cost for guard in self._each_call) < _COSTLY:
            yield
            return
        sys.settrace(lambda frame, event, argument: self._ran.add(identity_of(frame.f_code)))
        try:
            yield
        finally:
            sys.settrace(None)

    def narrowed(self) -> Snapshot:
        """The snapshot without what only the functions that did not run could read."""
        if not self._ran:
            return self
        narrow = Snapshot(self._roots, code=CodeSummary(self._ran))
        narrow._disturbance, narrow.compares_identity = self.change(), self.compares_identity
        return narrow

    @contextlib.contextmanager
    def refusing_entropy(self) -> Iterator[None]:
        """A generator made inside the function leaves no state, so its seeding is listened for."""
        # A RandomState asks the system even when it is given a seed.
        names = self._collected.names
        if names.isdisjoint(_SEEDING) or "RandomState" in names or sys.getprofile():
            yield
            return
        seedings = []

        def listen(frame: Any, event: str, called: Any) -> None:
            if called is os.urandom:
                seedings.append(event)

        sys.setprofile(listen)
        try:
            yield
        finally:
            sys.setprofile(None)
        if seedings:
            raise GraphBreak("it draws from a random generator that has no seed")

    def change(self) -> str | None:
        """The first thing that makes the snapshot stale, in words."""
        changes = (guard.change() for guard in self._each_call + self._observed)
        return next(filter(None, changes), self._disturbance)

    def undo(self) -> str | None:
        """Put back whatever the function has changed, and say what the first such thing was."""
        return next((guard.title for guard in self.take_changes()), None)

    def take_changes(self) -> dict[Guard, Any]:
        """Put back whatever the function has changed, and give what it had become."""
        changes, is_alone = {}, self._was_alone and _is_alone()
        for whole in (*self._each_call, *self._observed, *self._collected.while_tracing):
            for guard in whole.changed_parts():
                if isinstance(guard, Reading) or not (is_alone or self._collected.may_write(guard)):
                    self._disturbance = guard.title
                else:
                    changes[guard] = guard.read()
                    guard.write(guard.saved)
        return changes

    @property
    def needs_rewriting(self) -> bool:
        """Whether the code may do what a plain trace would miss: print, catch, or use `is`."""
        collected = self._collected
        prints = any("print" in scope.names for scope in collected.globals.values())
        return prints or collected.catches or self.compares_identity

    def identities(self, leaves: Sequence[Any]) -> list[Any] | None:
        """Which earlier argument or outer tensor each argument is, if the code could tell."""
        if not self.compares_identity:
            return None
        outer, first = self._collected.tensors, dict[int, int]()
        return [
            Static(x) if id(x) in outer else first.setdefault(id(x), n) if type(x) is Tensor else n
            for n, x in enumerate(leaves)
        ]
