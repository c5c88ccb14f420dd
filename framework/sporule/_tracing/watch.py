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

from sporule._tracing.facts import Fact, Glance, Reading
from sporule._tracing.reach import Code, Found, Reach
from sporule._tracing.state import Uncapturable, process
from sporule._tracing.trees import Fixed
from sporule.common._tensor import Tensor
from sporule_runtime import pool

# Without a seed, these ask the system for one.
_SEEDING = frozenset({"default_rng", "SystemRandom", "secrets", "urandom", "uuid4"})


def _is_alone() -> bool:
    """Whether no other thread can run Python code."""
    return sum(thread.name != pool.WORKER for thread in threading.enumerate()) == 1


class Watch:
    """A snapshot of what can be reached from `roots`. That of a path has the trace's as `outer`."""

    def __init__(self, roots: Iterable[Found], outer: Watch | None = None) -> None:
        self._stamp, self._was_alone = process.version, _is_alone()
        reach = Reach(roots, outer._reach.code if outer else Code())
        self._reach: Reach = reach
        self._each_call, self._observed = reach.each_call, reach.observed
        self.reached, self._unloaded = reach.reached, reach.unloaded
        self._glance: Glance | None = None
        # What was changed from outside while tracing, so that the trace may have seen either value.
        self._disturbance: str | None = None

    def holds(self) -> bool:
        if self._unloaded and any(name in sys.modules for name in self._unloaded):
            return False
        glance = self._glance
        if glance is None or not glance.holds():
            if self._disturbance or any(fact.change() for fact in self._each_call):
                return False
            glance = self._glance = Glance(self._each_call)
        for fact in glance.others:
            if fact.change():
                return False
        stamp = process.version
        if stamp != self._stamp:
            if any(fact.change() for fact in self._observed):
                return False
            self._stamp = stamp
        return True

    @contextlib.contextmanager
    def refusing_entropy(self) -> Iterator[None]:
        """A generator made inside the function leaves no state, so its seeding is listened for."""
        # A RandomState asks the system even when it is given a seed.
        names = self._reach.names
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
            raise Uncapturable("it draws from a random generator that has no seed")

    def change(self) -> str | None:
        """The first thing that makes the snapshot stale, in words."""
        changes = (fact.change() for fact in self._each_call + self._observed)
        return next(filter(None, changes), self._disturbance)

    def undo(self) -> str | None:
        """Put back whatever the function has changed, and say what the first such thing was."""
        return next((fact.title for fact in self.take_changes()), None)

    def take_changes(self) -> dict[Fact, Any]:
        """Put back whatever the function has changed, and give what it had become."""
        changes, is_alone = {}, self._was_alone and _is_alone()
        for whole in (*self._each_call, *self._observed, *self._reach.while_tracing):
            for fact in whole.changed_parts():
                if isinstance(fact, Reading) or not (is_alone or self._reach.may_write(fact)):
                    self._disturbance = fact.title
                else:
                    changes[fact] = fact.read()
                    fact.write(fact.saved)
        return changes

    @property
    def needs_rewriting(self) -> bool:
        """Whether the code may do what a plain trace would miss: print, catch, or use `is`."""
        reach = self._reach
        prints = any("print" in scope.names for scope in reach.globals.values())
        return prints or reach.catches or reach.compares_identity

    def identities(self, leaves: Sequence[Any]) -> list[Any] | None:
        """Which earlier argument or outer tensor each argument is, if the code could tell."""
        if not self._reach.compares_identity:
            return None
        outer, first = self._reach.tensors, dict[int, int]()
        return [
            Fixed(x) if id(x) in outer else first.setdefault(id(x), n) if type(x) is Tensor else n
            for n, x in enumerate(leaves)
        ]
