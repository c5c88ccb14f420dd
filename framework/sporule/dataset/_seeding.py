"""Calls users' functions so that their results do not depend on the workers.

Each sample has its own stream of `random`, `np.random` and random ops. A worker process simply
seeds them. In the user's process they also belong to the training loop, so a function that is known
to use them borrows them, and only while the loop waits for a row.
"""

from __future__ import annotations

import contextlib
import hashlib
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from sporule import log
from sporule._core import seeds
from sporule._core.tensor import memory_of
from sporule.dataset import _prefetch, _user_state, config
from sporule.dataset._stages import PINNED, Workers
from sporule.dataset._streams import progress
from sporule_runtime import system

Result = TypeVar("Result")

# After these calls a worker looks at a function's state. The first may well set something up.
_WATCHED_CALLS = 1, 2, 32, 1024


def _key() -> Any:
    """What random ops draw from. One that is on the GPU is out of reach."""
    key = memory_of(seeds.global_key)
    return key.numpy() if key.storage.mirror is None else np.zeros((), np.uint64)


def _seed(entropy: Sequence[int]) -> None:
    seed = int.from_bytes(hashlib.blake2b(repr(entropy).encode(), digest_size=8).digest())
    random.seed(seed)
    np.random.seed(seed >> 32)
    _key()[...] = seed


def _state() -> tuple[Any, Any, int]:
    state: Any = np.random.get_state(legacy=False)
    # A list can be compared, and NumPy takes it back far quicker than an array.
    inner = {name: np.asarray(x).tolist() for name, x in state["state"].items()}
    return random.getstate(), state | {"state": inner}, _key().item()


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
        python_state, numpy_state, key = _state()
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)
            _key()[...] = key
            if is_held:
                lock.release()


_turns = _Turns()
system.after_fork(_turns.reset)


class Seeding:
    """Calls the user's functions of one step."""

    def __init__(self, *functions: Any) -> None:
        self._functions = functions
        self._draws: bool | None = None
        # Only a worker's copies of these change.
        self._calls, self._snapshot = 0, dict[str, list[Any]]()

    def workers(self, count: int | None) -> Workers:
        """So many processes, if the functions can be shared among them."""
        processes = Workers.processes(count)
        if processes and (reason := _user_state.sequential_state(self._functions)):
            log.warning("A step of a dataset runs without worker processes, because %s.", reason)
            return PINNED
        return processes or PINNED

    def call(self, entropy: Sequence[int], function: Callable[..., Result], *values: Any) -> Result:
        if progress.note is not None:
            _seed(entropy)
            result, self._calls = function(*values), self._calls + 1
            if self._calls in _WATCHED_CALLS:
                self._watch()
            return result
        if self._draws is False or config.get_seed() is None:
            return function(*values)
        _prefetch.wait_for_caller()
        with _turns.borrowing():
            _seed(entropy)
            return self._observed(function, *values)

    def advance(self, items: Iterator[Result]) -> Result:
        """`next`, for an iterator whose draws go on from row to row, and so are not seeded."""
        if self._draws is False or config.get_seed() is None:
            return next(items)
        _prefetch.wait_for_caller()
        return self._observed(next, items)

    def _observed(self, function: Callable[..., Result], *values: Any) -> Result:
        if self._draws:
            return function(*values)
        # The first call shows draws deep in a library, and the code shows occasional ones.
        before, result = _state(), function(*values)
        self._draws = _state() != before or _user_state.names_a_global_generator(self._functions)
        return result

    def _watch(self) -> None:
        old, self._snapshot = self._snapshot, _user_state.snapshot(self._functions)
        progress.warnings += tuple(
            f"A function of a dataset changes {name!r} in a worker process. Each worker changes "
            "only its own copy, which is lost when the pass ends. If every row must see the "
            "change, set 'num_parallel_workers' to 1."
            for name, found in self._snapshot.items()
            if len(old.get(name, ())) == len(found) and old[name] != found
        )
