"""What the calling thread is in the middle of, and what all threads share."""

from __future__ import annotations

import contextlib
import itertools
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

import sporule_compiler
import sporule_runtime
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

_ticks = itertools.count(1)


def note_mutation() -> None:
    process.version = next(_ticks)


class Observed:
    """A class that calls `note_mutation` whenever one of its attributes is set."""

    # The attributes that Sporule itself reads when the object is called.
    _always_read: tuple[str, ...] = ()


class Transparent:
    """A class of ours whose every attribute may change what a trace computes."""


class Unwatched:
    """A class whose contents never change what a trace computes."""


def wants_graph() -> bool:
    return settings["mode"] == GRAPH_MODE and state.trace is None and not state.falling_back


class Symbolic(Unwatched):
    """The base of the stand-in for a Python number that is known only when the graph runs."""


_FOLDERS = [
    os.path.dirname(os.path.dirname(__file__)),
    *(os.path.dirname(package.__file__ or "") for package in (sporule_compiler, sporule_runtime)),
]
_OURS = tuple(folder + os.sep for folder in _FOLDERS)
_NUMPY = os.path.dirname(np.__file__) + os.sep
_PYTHON = os.path.dirname(os.__file__) + os.sep


def is_library_file(path: str) -> bool:
    """Whether code from `path` is Sporule's, NumPy's or Python's, rather than the user's."""
    is_standard = path.startswith((_PYTHON, "<frozen")) and "-packages" not in path
    return is_standard or path.startswith(_OURS) or path.startswith(_NUMPY)


def is_our_file(path: str) -> bool:
    return path.startswith(_OURS) or path == contextlib.__file__


def _users_frame() -> Any:
    frame: Any = sys._getframe(1)
    while frame.f_back is not None and is_library_file(frame.f_code.co_filename):
        frame = frame.f_back
    return frame


def users_code() -> CodeType:
    return _users_frame().f_code


def users_line() -> tuple[str, int]:
    frame = _users_frame()
    return frame.f_code.co_filename, frame.f_lineno


class Site(NamedTuple):
    """A branch or a loop in the user's code. One line may have several."""

    place: tuple[str, int]
    instruction: tuple[int, int]
    role: str


def users_site(role: str = "") -> Site:
    frame = _users_frame()
    return Site(users_line(), (id(frame.f_code), frame.f_lasti), role)


class Uncapturable(BaseException):
    """The function must run eagerly. It is no Exception, so that users' handlers let it pass."""

    def __init__(self, reason: str, place: tuple[str, int] | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.place = place or users_line()
        # The function whose control flow asked for a value, if that is the reason.
        self.asker: CodeType | None = None

    def __str__(self) -> str:
        file, line = self.place
        return f"The code at {file}:{line} cannot be captured in a graph: {self.reason}."


class Unmergeable(Uncapturable):
    """The paths from `site` cannot be joined, but tracing them apart may work."""

    def __init__(self, reason: str, site: Site, place: tuple[str, int] | None = None) -> None:
        super().__init__(reason, place or site.place)
        self.site = site


class NeedsFloats(Uncapturable):
    """Python needs the very values of the float arguments that are these inputs."""

    def __init__(self, positions: set[int]) -> None:
        super().__init__("Python reads the value of a float")
        self.positions = positions


class TooLarge(BaseException):
    """Ends every attempt at a trace, and reaches the user as a RuntimeError."""


class Unspoken(Exception):
    """Stands for an error whose message needs a tensor's value. An eager run gives the real one."""


class Setbacks:
    """How often each site has been unmergeable, and why."""

    _MOST = 2

    def __init__(self) -> None:
        self._errors: dict[Site, list[tuple[str, tuple[str, int]]]] = {}

    def __getitem__(self, site: Site) -> int:
        return len(self._errors.get(site, ()))

    def add(self, error: Unmergeable) -> None:
        if self[error.site] >= self._MOST:
            raise Uncapturable(error.reason, error.place)
        self._errors.setdefault(error.site, []).append((error.reason, error.place))

    def reason(self, site: Site) -> str:
        errors = self._errors.get(site)
        return errors[-1][0] if errors else "a rank depends on the contents of a tensor"

    def insist(self, site: Site, test: Any) -> bool:
        """Decide a test now, or give up for the reason that made this necessary."""
        try:
            return bool(test)
        except Uncapturable:
            raise Uncapturable(*self._errors[site][-1]) from None
