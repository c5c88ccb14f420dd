"""What flows through a pipeline, and the threads that move it."""

from __future__ import annotations

import contextlib
import itertools
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from sporule._core.tensor import Tensor
from sporule.dataset import config
from sporule.dataset._prefetch import THREAD_NAME
from sporule_runtime import system

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_HELD_BYTES = 256 << 20
_ROWS_PER_TASK = 8


class Row(NamedTuple):
    """One sample or batch. `origin` says which sample it is, for errors.

    Nothing else holds the memory of a value, so whatever a user's code gives is copied.
    """

    origin: object
    values: Sequence[Any]


class Epoch(NamedTuple):
    """The numbers that, with the seed, decide one pass's shuffles and random transforms."""

    order: tuple[int, ...] = (0,)
    draws: tuple[int, ...] = (0,)

    def inside(self, number: int) -> Epoch:
        return Epoch((*self.order, number), (*self.draws, number))


class SampleError(RuntimeError):
    pass


def failure(origin: object, error: Exception) -> SampleError:
    if isinstance(error, SampleError):
        return error
    return SampleError(f"The dataset failed at sample {origin}: {type(error).__name__}: {error}")


class _Progress(threading.local):
    # In a worker process, this tells the pipeline which sample the worker has in hand.
    note: Callable[[object], None] | None = None
    # What the worker's next reply tells the user.
    warnings: tuple[str, ...] = ()


progress = _Progress()


class working_on:
    """A block whose failure names this sample, even if the failure ends a worker process."""

    def __init__(self, origin: object) -> None:
        self._origin = origin

    def __enter__(self) -> None:
        if progress.note is not None:
            progress.note(self._origin)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, SampleError):
            raise failure(self._origin, error) from error


class _Draws(threading.local):
    entropy: Sequence[int] | None = None
    generator: np.random.Generator | None = None


draws = _Draws()


def generator() -> np.random.Generator:
    """The numbers for a random transform. In a pipeline, each sample has a stream of its own."""
    if draws.entropy is None:
        return np.random.default_rng(np.random.randint(1 << 31, size=2))
    draws.generator = draws.generator or np.random.default_rng(draws.entropy)
    return draws.generator


def map_with_same_seed(
    function: Callable[[Item], Result], items: Iterable[Item]
) -> tuple[Result, ...]:
    """`map`, where each call draws the same numbers."""
    entropy, results = generator().integers(1 << 31, size=2).tolist(), []
    previous = draws.entropy, draws.generator
    try:
        for item in items:
            draws.entropy, draws.generator = entropy, None
            results.append(function(item))
    finally:
        draws.entropy, draws.generator = previous
    return tuple(results)


def copied(value: Any) -> Any:
    """A value of the same kind, which shares no array, tensor or picture with this one."""
    if isinstance(value, np.ndarray):
        return _with_own_objects(value.copy("K"))
    if isinstance(value, Tensor):
        return Tensor(value.asnumpy())
    if type(value) is dict:
        return {key: copied(x) for key, x in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(copied, value))
    return value.copy() if hasattr(value, "getbands") else value


def _with_own_objects(array: NDArray[Any]) -> NDArray[Any]:
    """Copy the elements of an object array, which NumPy's own copy still shares."""
    if array.dtype == object:
        for place in np.ndindex(array.shape):
            array[place] = copied(array[place])
    return array


def as_column(value: Any) -> Any:
    """A value as a new array, or as a dict of them."""
    if isinstance(value, dict):
        return {key: as_column(x) for key, x in value.items()}
    array = np.array(value)
    if array.dtype.hasobject and any(x is None for x in array.flat):
        raise TypeError("it has None for a value.")
    return _with_own_objects(array)


class Replay:
    """Lets an iterator be read again, if all that it gave fits in memory."""

    def __init__(self, items: Iterator[Any], keep: Callable[[Any], Sequence[Any]]) -> None:
        self._items, self._keep = items, keep
        # One for each process, because a fork may find the parent's held.
        self._locks: dict[int, threading.Lock] = {}
        self._kept: list[Any] | None = []
        self._count, self._room = 0, _MOST_HELD_BYTES

    def __iter__(self) -> Iterator[Any]:
        for number in itertools.count():
            with self._locks.setdefault(os.getpid(), threading.Lock()):
                item = self._item(number)
            if item is None:
                return
            yield item

    def _item(self, number: int) -> Any:
        if number < self._count:
            if self._kept is None:
                raise RuntimeError(
                    f"an iterator that fails, gives over {_MOST_HELD_BYTES >> 20} MiB or is in use "
                    "at a fork can be read only once, and counting its rows reads it. "
                    "Pass a function that makes it."
                )
            return self._kept[number]
        # An error ends a generator, and what was kept must not then pass for all of it.
        kept, self._kept, self._count = self._kept, None, number + 1
        try:
            item = tuple(self._keep(next(self._items)))
        except StopIteration:
            self._kept, self._count = kept, number
            return None
        self._room -= _bytes_in(item)
        if kept is not None and self._room >= 0:
            kept.append(item)
            self._kept = kept
        return item


def _bytes_in(values: Iterable[Any]) -> int:
    return sum(_bytes_in(x.values()) if isinstance(x, dict) else sys.getsizeof(x) for x in values)


def chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    return iter(lambda: list(itertools.islice(remaining, size)), [])


@contextlib.contextmanager
def _threads(count: int) -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(count, THREAD_NAME)
    try:
        yield pool
    finally:
        # The last reference may be dropped on one of the pool's own threads, which cannot wait.
        pool.shutdown(wait=False, cancel_futures=True)


def mapped(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int | None
) -> Iterator[Result]:
    """`map`, in order, on several threads."""
    count = min(workers or config.get_num_parallel_workers(), len(system.usable_cores()))
    if count == 1:
        yield from map(function, items)
        return
    with _threads(count) as pool:
        pending = deque[Future[list[Result]]]()
        for chunk in chunks(items, _ROWS_PER_TASK):
            pending.append(pool.submit(lambda part: list(map(function, part)), chunk))
            if len(pending) > 2 * count:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
