"""The worker processes that make a stage's rows. They are forked for each pass.

So a worker has the user's functions without pickling them, and sees their present state.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import mmap
import pickle
import socket
import struct
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from sporule import log
from sporule.dataset import _prefetch
from sporule.dataset._forking import Child, flush_output
from sporule.dataset._shared_memory import Mailbox, replying
from sporule.dataset._streams import Row, SampleError, failure, progress

# A worker has its next tasks at hand while its last reply is read.
_MAILBOXES = 2
# Tasks travel together, as many as keep within these limits.
_TRIP_TASKS, _TRIP_SECONDS, _TRIP_BYTES = 256, 0.02, 8 << 20
# How often a wait for a reply looks whether the worker lives and the pass goes on.
_WATCH_SECONDS = 0.05
_ORIGIN_BYTES = 4096
_PLACE = struct.Struct("2Q")


class _Reply(NamedTuple):
    """The rows up to the first failure, and how many tasks the next trip should carry."""

    rows: list[Row]
    error: SampleError | None = None
    # Pickling an error drops its cause.
    cause: BaseException | None = None
    next_count: int = 1
    warnings: tuple[str, ...] = ()


def _portable(error: BaseException) -> BaseException:
    """A copy that pickle can carry, with the traceback as a note."""
    try:
        copy = pickle.loads(pickle.dumps(error))
    except Exception:
        copy = RuntimeError(f"{type(error).__name__}: {error}")
    lines = "".join(traceback.format_exception(error)).rstrip()
    copy.__notes__ = [f"In the worker process:\n{lines}"]
    return copy


def _reply(make: Callable[[Any], Row], tasks: Sequence[Any], task_bytes: int) -> _Reply:
    rows, start = [], time.perf_counter()
    try:
        for task in tasks:
            rows.append(make(task))
    except SampleError as error:
        return _Reply(rows, error, _portable(error.__cause__) if error.__cause__ else None)
    seconds = time.perf_counter() - start
    nbytes = max(task_bytes, len(rows) * _prefetch.bytes_of(rows[-1].values))
    growth = 1 / max(seconds / _TRIP_SECONDS, nbytes / _TRIP_BYTES, 0.5)
    next_count = max(min(int(growth * len(rows)), _TRIP_TASKS), 1)
    warnings, progress.warnings = progress.warnings, ()
    return _Reply(rows, next_count=next_count, warnings=warnings)


@functools.cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)


class _Worker:
    """Takes lists of tasks and answers them in order. The socket carries only their places."""

    def __init__(self, make: Callable[[Any], Row], ending: contextlib.ExitStack) -> None:
        mailboxes = [ending.enter_context(contextlib.closing(Mailbox())) for _ in range(_MAILBOXES)]
        self._to_fill, self._to_read = itertools.cycle(mailboxes), itertools.cycle(mailboxes)
        # Which sample the process has in hand, in case it is killed.
        self._origin = ending.enter_context(mmap.mmap(-1, _ORIGIN_BYTES))
        self._socket, other_end = map(ending.enter_context, socket.socketpair())
        self._socket.settimeout(_WATCH_SECONDS)
        self.child = Child(functools.partial(self._serve, make, other_end))
        ending.callback(self.child.ending, waits=True)
        ending.callback(self.child.kill)
        other_end.close()

    def _note(self, origin: object) -> None:
        text = str(origin).encode(errors="backslashreplace")[: _ORIGIN_BYTES - 1] + b"\0"
        self._origin[: len(text)] = text

    def _noted(self) -> str:
        return self._origin[:].partition(b"\0")[0].decode(errors="replace")

    def _serve(self, make: Callable[[Any], Row], link: socket.socket) -> None:
        self._socket.close()
        link.setblocking(True)
        progress.note = self._note
        while place := link.recv(_PLACE.size):
            mailbox = replying.mailbox = next(self._to_read)
            start, size = _PLACE.unpack(place)
            reply = _reply(make, mailbox.read((start, size)), start + size)
            flush_output()
            link.sendall(_PLACE.pack(*_write(mailbox, reply)))

    def send(self, tasks: Sequence[Any]) -> None:
        try:
            place = next(self._to_fill).write(tasks)
        except Exception as error:
            raise _unsendable(tasks, error) from error
        # `receive` reports a worker that has ended.
        with contextlib.suppress(ConnectionError):
            self._socket.sendall(_PLACE.pack(*place), socket.MSG_NOSIGNAL)

    def receive(self, borrows: bool) -> _Reply:
        while True:
            _prefetch.end_if_stopped()
            try:
                if place := self._socket.recv(_PLACE.size):
                    return next(self._to_read).read(_PLACE.unpack(place), borrows)
            except TimeoutError:
                if self.child.ending() is None:
                    continue
            except ConnectionError:
                pass
            where = f"at sample {origin}" if (origin := self._noted()) else "before any sample"
            ending = self.child.ending(waits=True)
            raise SampleError(f"The dataset failed {where}: its worker process {ending}.")


def _write(mailbox: Mailbox, reply: _Reply) -> tuple[int, int]:
    try:
        return mailbox.write(reply)
    except Exception as error:
        return mailbox.write(_Reply([], _unsendable(reply.rows, error), _portable(error)))


def _unsendable(message: Any, error: Exception) -> SampleError:
    """Names the first row that pickle refuses."""
    waiting = [message]
    while waiting:
        if isinstance(part := waiting.pop(), Row):
            try:
                pickle.dumps(part)
            except Exception as refusal:
                return failure(part.origin, TypeError(f"it cannot leave its process: {refusal}"))
        elif isinstance(part, list | tuple):
            waiting += reversed(part)
    return SampleError(f"Rows cannot be passed to or from a worker process: {error}")


def in_processes(
    make: Callable[[Any], Row],
    tasks: Iterator[Any],
    count: int,
    copy: Callable[[Row], Row] | None = None,
) -> Iterator[Row]:
    """`map`, in order, on `count` processes. `copy` takes each row out of the shared memory."""
    with _prefetch.resources() as ending:
        workers = [_Worker(make, ending) for _ in range(count)]
        # Freeing a process takes milliseconds, so all are killed before any is waited for.
        for worker in workers:
            ending.callback(worker.child.kill)
        free, busy = deque(workers * _MAILBOXES), deque[_Worker]()
        per_trip, late_error = 1, None
        while True:
            while free and late_error is None:
                trip = []
                try:
                    for task in itertools.islice(tasks, per_trip):
                        trip.append(task)
                except Exception as error:
                    # The rows before it come first, as they would with no workers.
                    late_error = error
                if not trip:
                    break
                free[0].send(trip)
                busy.append(free.popleft())
            if not busy:
                break
            rows, failed, cause, per_trip, warnings = busy[0].receive(borrows=copy is not None)
            for message in warnings:
                _warn_once(message)
            free.append(busy.popleft())
            yield from map(copy, rows) if copy else rows
            # An error's traceback would keep the shared memory through them.
            rows.clear()
            if failed is not None:
                raise failed from cause
    if late_error is not None:
        raise late_error
