"""The thread that makes a pass, and how it ends: by a `break`, Ctrl-C, a fork or the exit.

Only this thread runs the pipeline, so no interrupt lands in a user's generator. It meets the
caller through queues and locks that are written in C, which an interrupt cannot leave half used.
"""

from __future__ import annotations

import _thread
import atexit
import contextlib
import math
import os
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from sporule._core.state import state
from sporule.dataset import config
from sporule_runtime import system

Item = TypeVar("Item")

THREAD_NAME = "sporule-dataset"
_MOST_PREFETCHED_BYTES = 256 << 20
# How long a fork or the exit waits for a row, before it takes the source for stalled.
PATIENCE_SECONDS = 5.0

_readers: set[_Reader] = set()
# No row is begun while a fork holds this.
_fork_lock = threading.RLock()


def _is_in_pipeline() -> bool:
    """Whether this is a pipeline's thread, which must not wait for a reader that waits for it."""
    return threading.current_thread().name.startswith(THREAD_NAME)


def bytes_of(values: Iterable[Any]) -> int:
    return sum(bytes_of(x.values()) if isinstance(x, dict) else x.nbytes for x in values)


class _Reader:
    """Answers each request with a row, or ends the pass with None or an exception."""

    def __init__(self, sources: set[int]) -> None:
        self.sources, self.process, self.is_stopped = sources, os.getpid(), False
        self.requests: SimpleQueue[None] = SimpleQueue()
        self.answers: SimpleQueue[Any] = SimpleQueue()
        self._running, self.busy_since = threading.Lock(), -math.inf
        self.is_nested = _is_in_pipeline()
        # The caller waits while it wants more rows than it has been given.
        self.wanted = self.given = 0
        self.is_caller_tracing = self.awaits_caller = False
        self.wakings: SimpleQueue[None] = SimpleQueue()
        self.resources: set[contextlib.ExitStack] = set()

    def launch(self, start: Callable[[], Iterable[Any]]) -> None:
        """Runs on a bare thread, since starting or dropping a Thread can lose an interrupt."""
        try:
            threading.Thread(target=self._run, args=[start], name=THREAD_NAME, daemon=True).start()
        except RuntimeError as error:
            self.answers.put(error)

    def _run(self, start: Callable[[], Iterable[Any]]) -> None:
        with self._running:
            _readers.add(self)
            _current.reader = self
            try:
                try:
                    self._serve(start)
                finally:
                    while self.resources:
                        self.resources.pop().close()
                self.answers.put(None)
            except _Stopped:
                # Nobody would take it, and its traceback would keep a user's generator open.
                pass
            except BaseException as error:
                self.answers.put(error)
            _readers.discard(self)

    def _serve(self, start: Callable[[], Iterable[Any]]) -> None:
        rows: Iterator[Any] | None = None
        while self.requests.get() is None and not self.is_stopped:
            self.begin_work()
            rows = iter(start()) if rows is None else rows
            if (row := next(rows, None)) is None:
                return
            self.busy_since, self.given = -math.inf, self.given + 1
            self.answers.put(row)

    def begin_work(self) -> None:
        with _fork_lock:
            self.busy_since = time.monotonic()

    def next_answer(self) -> Any:
        self.is_caller_tracing, self.wanted = state.trace is not None, self.wanted + 1
        if self.awaits_caller:
            self.wakings.put(None)
        return self.answers.get()

    def stop(self) -> None:
        self.is_stopped = True
        self.requests.put(None)
        self.wakings.put(None)

    def wait(self, seconds: float = -1) -> None:
        """Until the thread has let go of the source. A forked child has no such thread."""
        if self.process != os.getpid() or _is_in_pipeline():
            return
        if seconds < 0:
            with self._running:
                pass
        elif self._running.acquire(timeout=seconds):
            self._running.release()


class _Current(threading.local):
    reader: _Reader


_current = _Current()


class _Stopped(BaseException):
    """Ends a pass that nobody reads any more."""


def end_if_stopped() -> None:
    if _current.reader.is_stopped:
        raise _Stopped


def is_nested() -> bool:
    """Whether a function of another pipeline began this pass."""
    return _current.reader.is_nested


def wait_for_caller() -> None:
    """Until the caller has used up the rows that are ready, and so runs none of its own code."""
    reader = _current.reader
    if reader.wanted > reader.given:
        return
    reader.busy_since, reader.awaits_caller = -math.inf, True
    while reader.wanted <= reader.given:
        end_if_stopped()
        # Ctrl-C may come between a stop and its waking.
        with contextlib.suppress(Empty):
            reader.wakings.get(timeout=0.5)
    reader.awaits_caller = False
    reader.begin_work()


def may_fork() -> bool:
    """Waits for the caller, which might hold a lock that the child would need.

    One that is tracing a graph holds a lock that the fork itself would wait for.
    """
    wait_for_caller()
    return not _current.reader.is_caller_tracing


@contextlib.contextmanager
def resources() -> Iterator[contextlib.ExitStack]:
    """What a generator must release. The end of the pass does so, if the generator lives on.

    An error's traceback keeps the generators of the earlier steps alive.
    """
    reader, stack = _current.reader, contextlib.ExitStack()
    reader.resources.add(stack)
    try:
        yield stack
    finally:
        # A forked child must not release its parent's.
        if reader.process == os.getpid():
            reader.resources.discard(stack)
            stack.close()


class _DeferredInterrupt:
    """Repeats Ctrl-C as it is dropped, which is after the last line of the frame that holds it."""

    __del__ = staticmethod(_thread.interrupt_main)


def prefetched(
    start: Callable[[], Iterable[Item]], sources: set[int], nbytes: Callable[[Item], int]
) -> Generator[Item, None, None]:
    """The rows of `start()`, prepared ahead on another thread.

    It first waits for any interrupted pass that is still reading one of `sources`.
    """
    for other in _readers.copy():
        if other.is_stopped and other.sources & sources:
            other.wait()
    reader, asked = _Reader(sources), 1
    try:
        _thread.start_new_thread(reader.launch, (start,))
        reader.requests.put(None)
        while not isinstance(row := reader.next_answer(), BaseException | None):
            asked, room = asked - 1, _MOST_PREFETCHED_BYTES // max(nbytes(row), 1)
            while asked < max(min(config.get_prefetch_size(), room), 1):
                reader.requests.put(None)
                asked += 1
            yield row
    except GeneratorExit:
        # What follows a `break` may reseed or change the source, so the row in hand must be done.
        # Python drops whatever a finalizer raises, and no call may come before this `try`.
        try:
            reader.is_stopped = True
            reader.requests.put(None)
            reader.wakings.put(None)
            reader.wait()
        except KeyboardInterrupt:
            _held = _DeferredInterrupt()
        return
    except BaseException:
        reader.stop()
        raise
    if row is not None:
        try:
            raise row
        finally:
            # Or a cycle through the traceback would keep the failed sample in memory.
            del row


def _pause_all() -> None:
    """Before a fork, wait until no reader is in the middle of a row.

    A user's code may hold a lock there, such as `np.random`'s, that the child would need.
    """
    try:
        _fork_lock.acquire()
        if _is_in_pipeline():
            return
        for reader in _readers.copy():
            while reader in _readers and time.monotonic() < reader.busy_since + PATIENCE_SECONDS:
                time.sleep(0.001)
    except KeyboardInterrupt:
        _held = _DeferredInterrupt()


system.around_fork(_pause_all, _fork_lock.release, _fork_lock.release)
system.after_fork(_readers.clear)


@atexit.register
def _stop_all() -> None:
    """A thread that comes back from C++ while Python shuts down aborts the process."""
    for reader in (readers := _readers.copy()):
        reader.stop()
    for reader in readers:
        reader.wait(PATIENCE_SECONDS)
