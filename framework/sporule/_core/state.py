"""What the calling thread is in the middle of, and what all threads share."""

from __future__ import annotations

import contextlib
import itertools
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sporule_compiler.pipeline.options import default_options

GRAPH_MODE = 0
PYNATIVE_MODE = 1

settings: dict[str, Any] = {"mode": PYNATIVE_MODE, "device_target": "CPU", "device_id": 0}
settings |= {"save_graphs": False, "save_graphs_path": ".", "stop_at_nan": False}
settings |= {"use_winograd": True}


class _Process:
    """What all threads share."""

    __slots__ = ("context", "options", "version")

    def __init__(self) -> None:
        # What graphs are compiled for, as the context says.
        self.options = default_options()
        # Replaced whenever the context is set.
        self.context = object()
        # Moves whenever a Cell, a Parameter or an op changes, so calls need not look at each.
        self.version = 0


process = _Process()


class _State(threading.local):
    # The Trace under way, if any. That class and Tape are built on this module.
    trace: Any = None
    # The eager gradients that are being recorded, outermost first.
    tapes: tuple[Any, ...] = ()
    # Set while a call that could not be captured runs, so that its Cells do not each try again.
    falling_back = False
    # The dtype of the innermost running Cell that `to_float` was called on.
    precision: Any = None
    # Whether an initializer waits until its tensor is first read.
    defers_initializers = False
    # Sees each op that is traced, with its arguments and its result, and gives the result to use.
    watcher: Callable[[Any, list[Any], Any], Any] | None = None
    # The hooks of the tape whose backward pass is running.
    hooks: Sequence[Callable[[Any], Any]] = ()

    @contextlib.contextmanager
    def eagerly(self, tapes: tuple[Any, ...], falling_back: bool) -> Iterator[None]:
        previous = self.tapes, self.falling_back
        self.tapes, self.falling_back = tapes, falling_back
        try:
            yield
        finally:
            self.tapes, self.falling_back = previous


state = _State()
# The tapes whose saved tensors must survive a write, whether or not they still record.
live_tapes: set[weakref.ref[Any]] = set()

_ticks = itertools.count(1)


def note_mutation() -> None:
    process.version = next(_ticks)


class Versioned:
    """A class that calls `note_mutation` whenever one of its attributes is set."""

    # The attributes that Sporule itself reads when the object is called.
    _always_read: tuple[str, ...] = ()


class FullyGuarded:
    """A class of ours whose every attribute may change what a trace computes."""


class Unguarded:
    """A class whose contents never change what a trace computes."""


def wants_graph() -> bool:
    return settings["mode"] == GRAPH_MODE and state.trace is None and not state.falling_back


class SymbolicNumber(Unguarded):
    """The base of the placeholder for a Python number that is known only when the graph runs."""
