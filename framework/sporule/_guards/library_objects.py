"""Guards on the state of Python's own objects, such as events and queues."""

from __future__ import annotations

import collections
import contextvars
import functools
import inspect
import queue
import threading
import types
from collections.abc import Iterator
from typing import Any

from sporule._core.frames import is_library_file
from sporule._core.graph_breaks import GraphBreak
from sporule._guards.code import digest_of
from sporule._guards.guards import (
    PLAIN,
    Attribute,
    Guard,
    Reading,
)
from sporule._guards.uses import Demand


def guards_behind_methods(subject: Any, names: set[str]) -> Iterator[Guard]:
    """The flags and counts that Python's own methods read, as `Event.is_set` does."""
    kind, entries = type(subject), vars(subject)
    if isinstance(subject, threading.local):
        # Each thread has attributes of its own.
        yield from (Attribute(subject, name, name) for name in names - set(dir(kind)))
    wanted, pending = set[str](), [name for name in dir(kind) if name in names]
    while pending:
        member = inspect.getattr_static(kind, pending.pop(), None)
        function = member.fget if issubclass(type(member), property) else member
        # Any other member may have a `__getattr__` that does work, or raises.
        code = function.__code__ if type(function) is types.FunctionType else None
        if code and is_library_file(code.co_filename):
            pending += digest_of(code).names - wanted
            wanted |= digest_of(code).names
    for name in sorted(wanted & entries.keys()):
        title = f"the state of a {kind.__name__}"
        if type(entries[name]) in PLAIN:
            yield Reading(functools.partial(entries.get, name), title)
        elif issubclass(type(entries[name]), list | collections.deque):
            yield Reading(entries[name].__len__, title)


def is_numba_function(subject: Any) -> bool:
    """Numba freezes what one reads, and its attributes lead to the whole of Numba's compiler."""
    # Asking Numba's driver object for an attribute would load the driver.
    is_numbas = type(subject).__module__.startswith("numba.")
    return is_numbas and inspect.getattr_static(subject, "py_func", None) is not None


SHARED_STATE = queue.Queue, threading.Semaphore, contextvars.ContextVar
_CHANGING = frozenset({"put", "put_nowait", "get_nowait", "acquire", "release", "set", "reset"})


def refuse_changes(subject: Any, demand: Demand) -> None:
    """Such a change cannot be undone, and another thread may act on it at once."""
    # `get` is taken for a dict's, which asks for a key.
    takes = isinstance(subject, queue.Queue) and (demand.keys or "get" in demand.members)
    if takes or not _CHANGING.isdisjoint(demand.members):
        raise GraphBreak(f"it changes a {type(subject).__name__}, which is Python state")
