"""Gives each sample its own stream of `random` and `np.random`, for users' functions.

A worker process simply seeds them. In the user's process they also belong to the training loop,
which may draw at any moment, so they are borrowed only for a function that is known to use them.
"""

from __future__ import annotations

import contextlib
import dis
import functools
import hashlib
import inspect
import itertools
import random
import threading
import time
import types
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from sporule._core import seeds
from sporule._core.tensor import memory_of
from sporule.dataset import _prefetch, config
from sporule.dataset._streams import progress
from sporule.dataset.transforms import Compose
from sporule_runtime import system

Result = TypeVar("Result")

_GENERATORS = random.random.__self__, np.random.random.__self__  # type: ignore[attr-defined]


def _seed(entropy: Sequence[int]) -> int:
    seed = int.from_bytes(hashlib.blake2b(repr(entropy).encode(), digest_size=8).digest())
    random.seed(seed)
    np.random.seed(seed >> 32)
    return seed


def _state() -> tuple[Any, Any]:
    state: Any = np.random.get_state(legacy=False)
    # A list can be compared, and NumPy takes it back far quicker than an array.
    inner = {name: np.asarray(x).tolist() for name, x in state["state"].items()}
    return random.getstate(), state | {"state": inner}


class _Turns:
    """Lets one pipeline at a time borrow the generators."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock, self._since = threading.Lock(), 0.0

    def _acquire(self) -> bool:
        """Gives up on a holder that has stalled."""
        while not self._lock.acquire(timeout=0.01):
            if time.monotonic() > self._since + _prefetch.PATIENCE_SECONDS:
                return False
        self._since = time.monotonic()
        return True

    @contextlib.contextmanager
    def borrowing(self) -> Iterator[None]:
        # The function that began a nested pass may hold the lock while it waits for this row.
        lock, is_held = self._lock, not _prefetch.is_nested() and self._acquire()
        python_state, numpy_state = _state()
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)
            if is_held:
                lock.release()


_turns = _Turns()
system.after_fork(_turns.reset)


class Seeding:
    """Calls the user's functions of one step."""

    def __init__(self, *functions: Any) -> None:
        self._functions = functions
        self._draws: bool | None = None

    def call(self, entropy: Sequence[int], function: Callable[..., Result], *values: Any) -> Result:
        if progress.note is not None:
            seed, key = _seed(entropy), memory_of(seeds.global_key)
            # Random ops draw from this key. A worker cannot reach one that is on the GPU.
            if key.storage.mirror is None:
                key.numpy()[...] = seed
            return function(*values)
        if self._draws is False or config.get_seed() is None:
            return function(*values)
        if self._draws is None:
            _prefetch.wait_for_caller()
        with _turns.borrowing():
            _seed(entropy)
            if self._draws:
                return function(*values)
            # The first call shows draws deep in a library, and the code shows occasional ones.
            before, result = _state(), function(*values)
            self._draws = _state() != before or _names_a_generator(self._functions)
            return result


def _names_a_generator(functions: Sequence[Any]) -> bool:
    """Whether these functions name a global generator's method, or lead to one that does.

    Only functions of the same packages are followed.
    """
    waiting = list(_unwrapped(functions))
    packages, seen = set(map(_package_of, waiting)), {}
    while waiting:
        value = waiting.pop()
        if isinstance(value, types.MethodType | types.BuiltinMethodType) and any(
            value.__self__ is x for x in _GENERATORS
        ):
            return True
        method = value if inspect.isroutine(value) else value.__call__
        function, owner = getattr(method, "__func__", method), getattr(method, "__self__", None)
        key = id(function), id(owner)
        if inspect.isfunction(function) and _package_of(function) in packages and key not in seen:
            seen[key] = method
            waiting += _unwrapped(_named_by(function.__code__, _scope_of(function, owner)))
    return False


def _unwrapped(values: Iterable[Any]) -> Iterator[Any]:
    """The users' callables among these values, and in their lists, partials and compositions."""
    for value in values:
        if isinstance(value, Compose):
            yield from _unwrapped(vars(value).get("transforms", ()))
        elif isinstance(value, functools.partial):
            yield from _unwrapped([value.func])
        elif type(value) in (list, tuple):
            yield from _unwrapped(itertools.takewhile(callable, value))
        elif callable(value) and not isinstance(value, type) and _package_of(value) != "sporule":
            yield value


def _package_of(function: Any) -> str:
    return str(getattr(function, "__module__", "")).partition(".")[0]


def _scope_of(function: types.FunctionType, owner: Any) -> dict[str, Any]:
    code, scope = function.__code__, dict(function.__globals__)
    for name, cell in zip(code.co_freevars, function.__closure__ or ()):
        with contextlib.suppress(ValueError):
            scope[name] = cell.cell_contents
    return scope if owner is None else scope | dict.fromkeys(code.co_varnames[:1], owner)


def _named_by(code: types.CodeType, scope: dict[str, Any]) -> Iterator[Any]:
    """The values of the names, plain or dotted, that this code reads. It runs no property."""
    value: Any = None
    for instruction in dis.get_instructions(code):
        kind, name = instruction.opname, instruction.argval
        if kind in ("LOAD_ATTR", "LOAD_METHOD"):
            owner, value = value, inspect.getattr_static(value, name, None)
            if inspect.isfunction(value) and value is getattr(type(owner), name, None):
                value = types.MethodType(getattr(type(owner), name), owner)
        elif isinstance(name, types.CodeType):
            yield from _named_by(name, scope)
        elif kind != "EXTENDED_ARG":
            is_name = kind.startswith(("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST"))
            value = scope.get(name) if is_name else None
        yield value
