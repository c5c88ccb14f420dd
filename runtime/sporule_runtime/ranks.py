"""The processes of a job, and what they exchange through MPI.

Before each exchange, a group's ranks compare what they are about to do. A rank that has ended, has
taken another path or holds another shape is then an error on all of them, where MPI would hang or
mix up the data.
"""

from __future__ import annotations

import atexit
import collections
import functools
import hashlib
import itertools
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporule_runtime import launchers, pool, system

WORLD = "world"
_ENDING = "the end of its program"
# A rank that waits first yields its core, then sleeps for a growing share of the time so far.
_YIELDING_SECONDS = 2e-3
_LONGEST_SLEEP = 5e-3
_SHORTEST_SLEEP = 1e-4
# Before MPI 4 a count is a C int, so a larger message travels in pieces.
_PIECE_BYTES = 1 << 30
_MATCHING = (
    "Start the job with that MPI's own 'mpiexec', or install mpi4py without the 'mpich' package "
    "to use the launcher's MPI."
)


@functools.cache
def _mpi() -> Any:
    under_open_mpi = launchers.number(launchers.OPEN_MPI) > 1
    try:
        import mpi4py

        if under_open_mpi:
            # An MPICH without PMIx would abort as it starts, with no word of the cause.
            mpi4py.rc(initialize=False, finalize=True)
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise ImportError(
            f"Distributed training needs the 'mpi' extra: pip install 'sporule[mpi]'. ({error})"
        ) from error
    if not MPI.Is_initialized():
        is_mpich = MPI.get_vendor()[0] == "MPICH"
        if under_open_mpi and is_mpich and "pmix" not in MPI.Get_library_version().lower():
            raise RuntimeError(
                f"Open MPI's launcher started this job, but mpi4py has loaded MPICH. {_MATCHING}"
            )
        MPI.Init_thread()
    return MPI


def _wait(is_done: Callable[[], bool], patience: float = _YIELDING_SECONDS) -> None:
    """MPI's own waits spin, which starves whatever shares the core."""
    start = time.perf_counter()
    while not is_done():
        waited = time.perf_counter() - start
        if waited < patience:
            system.yield_processor()
        else:
            time.sleep(min(max(waited / 32, _SHORTEST_SLEEP), _LONGEST_SLEEP))


@functools.lru_cache(4096)
def _digest(description: str) -> NDArray[np.int64]:
    text = description.encode()
    hashed = int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), signed=True)
    return np.array([hashed, len(text)], np.int64)


def _flat(data: NDArray[Any]) -> NDArray[Any]:
    assert data.flags.c_contiguous
    return data.reshape(-1)


def _bytes(data: NDArray[Any]) -> NDArray[np.uint8]:
    return _flat(data).view(np.uint8)


def _pieces(data: NDArray[Any]) -> list[NDArray[Any]]:
    flat, length = _flat(data), _PIECE_BYTES // data.itemsize
    return [flat[start : start + length] for start in range(0, flat.size, length)]


def _complete(requests: Iterable[Any]) -> None:
    """One at a time, so that MPI's own buffers hold no more than a piece."""
    for request in requests:
        _wait(request.Test, np.inf)


class _BackgroundThread:
    """One thread carries out exchanges in order, while the caller computes."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "sporule-ranks")
        self._latest: Future[None] | None = None

    def send(self, exchange: Callable[[], None]) -> None:
        earlier = self._latest

        def in_turn() -> None:
            # After a failure the ranks are out of step, so nothing more may be sent.
            if earlier is not None:
                earlier.result()
            exchange()

        self._latest = self._thread.submit(in_turn)

    def finish(self) -> None:
        latest, self._latest = self._latest, None
        if latest is not None:
            latest.result()


_background = _BackgroundThread()


class Group:
    """Some ranks of the world, in order.

    Each collective takes a `description` in lines of text, which must be the same on every rank.
    """

    def __init__(self, name: str, members: Sequence[int]) -> None:
        self.name, self.members, self.size = name, tuple(members), len(members)
        self._communicator: Any = None

    @property
    def is_open(self) -> bool:
        return self._communicator is not None

    @property
    def _link(self) -> Any:
        if self._communicator is None:
            raise RuntimeError(f"The group '{self.name}' has been released.")
        return self._communicator

    @property
    def rank(self) -> int:
        return self._link.rank

    def open(self) -> None:
        """All its members call this, and no others."""
        world = _mpi().COMM_WORLD
        self._communicator = world.Create_group(world.group.Incl(self.members))

    def _announce(self, description: str) -> tuple[Any, NDArray[np.int64]]:
        digests = np.empty((self.size, 2), np.int64)
        return self._link.Iallgather(_digest(description), digests), digests

    def _compare(self, description: str, digests: NDArray[np.int64]) -> None:
        if (digests == _digest(description)).all():
            return
        texts = np.empty((self.size, length := int(digests[:, 1].max())), np.uint8)
        self._link.Allgather(description.encode().ljust(length), texts)
        descriptions = [row.tobytes().decode().rstrip().splitlines() for row in texts]
        lines = next(
            lines
            for lines in itertools.zip_longest(*descriptions, fillvalue="nothing more")
            if len(set(lines)) > 1
        )
        other = next(rank for rank, line in enumerate(lines) if line != lines[0])
        raise RuntimeError(
            f"The ranks are out of step: rank {self.members[0]} is at {lines[0]}, and rank "
            f"{self.members[other]} is at {lines[other]}."
        )

    def _agree(self, description: str, patience: float = _YIELDING_SECONDS) -> None:
        request, digests = self._announce(description)
        _wait(request.Test, patience)
        self._compare(description, digests)

    def _exchange(self, description: str, requests: Iterator[Any]) -> None:
        """Taking a request from `requests` starts it."""
        _background.finish()
        self._agree(description)
        _complete(requests)

    def agree(self, description: str) -> None:
        """Wait for every rank, and raise on all unless they give the same text."""
        _background.finish()
        self._agree(description)

    def sum(self, description: str, data: NDArray[Any], in_background: bool = False) -> None:
        """Replace `data` with its sum over the ranks. The next exchange waits for this one."""
        requests = (self._link.Iallreduce(_mpi().IN_PLACE, piece) for piece in _pieces(data))

        def exchange() -> None:
            self._agree(description, patience=0)
            _complete(requests)

        if in_background and _mpi().Query_thread() == _mpi().THREAD_MULTIPLE:
            _background.send(exchange)
        else:
            self._exchange(description, requests)

    def sum_and_scatter(self, description: str, data: NDArray[Any], own: NDArray[Any]) -> None:
        def requests() -> Iterator[Any]:
            if data.nbytes <= _PIECE_BYTES:
                yield self._link.Ireduce_scatter_block(data, own)
                return
            for root, part in enumerate(np.split(_flat(data), self.size)):
                for piece, total in zip(_pieces(part), _pieces(own)):
                    yield self._link.Ireduce(piece, total if root == self.rank else None, root=root)

        self._exchange(description, requests())

    def gather(self, description: str, own: NDArray[Any], whole: NDArray[Any]) -> None:
        def requests() -> Iterator[Any]:
            if whole.nbytes <= _PIECE_BYTES:
                yield self._link.Iallgather(_bytes(own), _bytes(whole))
                return
            parts = np.split(_bytes(whole), self.size)
            parts[self.rank][...] = _bytes(own)
            for root, part in enumerate(parts):
                yield from self._from(root, part)

        self._exchange(description, requests())

    def _from(self, root: int, data: NDArray[Any]) -> Iterator[Any]:
        return (self._link.Ibcast(piece, root) for piece in _pieces(_bytes(data)))

    def broadcast(self, description: str, data: NDArray[Any], root: int) -> None:
        self._exchange(description, self._from(root, data))


# A name keeps its Group for the life of the process, because compiled graphs hold on to it.
groups: dict[str, Group] = {}


def close(groups: Sequence[Group]) -> None:
    """Leave these groups. A rank that is still exchanging in one of them gets an error."""
    _background.finish()
    pending = {group: group._announce(_ENDING) for group in groups if group.is_open}

    def have_all_left() -> bool:
        for group, (request, digests) in list(pending.items()):
            if request.Test():
                group._compare(_ENDING, digests)
                del pending[group]
        return not pending

    _wait(have_all_left)
    for group in groups:
        if group.is_open:
            group._link.Free()
            group._communicator = None


class _AbortHook:
    """An exception hook that shows the error as the hook before it would, and ends the job."""

    def __init__(self, who: str, end: Callable[[], None]) -> None:
        self._who, self._end, self.process = who, end, os.getpid()
        earlier = sys.excepthook
        self._show: Callable[..., Any] = (
            earlier._show if isinstance(earlier, _AbortHook) else earlier
        )

    def __call__(self, kind: Any, error: BaseException, traceback: Any) -> None:
        is_rank = os.getpid() == self.process
        try:
            self._show(kind, error, traceback)
            if is_rank:
                print(f"{self._who} ends the job with {kind.__name__}: {error}", file=sys.stderr)
            for stream in (sys.stdout, sys.stderr):
                stream.flush()
        finally:
            if is_rank:
                # A launcher drops the output that it has not read when the abort reaches it.
                time.sleep(0.3)
                self._end()


class Job:
    """This process's part in the job. Making it starts MPI, so there is only one."""

    def __init__(self) -> None:
        world = _mpi().COMM_WORLD
        self.rank, self.size = world.rank, world.size
        if self.size == 1 and (sign := launchers.sign_of_others()):
            raise RuntimeError(
                f"A launcher started several ranks ({sign}={os.environ[sign]}), but this one is "
                f"alone: the launcher does not match the {_mpi().get_vendor()[0]} that mpi4py has "
                f"loaded. {_MATCHING} With 'srun', '--mpi=pmi2' suits MPICH and '--mpi=pmix' Open "
                "MPI. To train alone, start this process with 'mpiexec -n 1'."
            )
        if self.size > 1:
            sys.excepthook = self._abort_hook = _AbortHook(
                f"Rank {self.rank}", lambda: world.Abort(1)
            )
            atexit.register(self._leave)
        machine = world.Split_type(_mpi().COMM_TYPE_SHARED)
        # The world's ranks that run on this machine.
        self.neighbours: list[int] = machine.allgather(self.rank)
        users = collections.Counter(itertools.chain(*machine.allgather(system.usable_cores())))
        machine.Free()
        # A launcher may have bound each rank to cores of its own, to some shared ones, or to none.
        pool.limit_threads(
            max(int(sum(1 / users[core] for core in system.usable_cores()) + 1e-9), 1)
        )

    def _leave(self) -> None:
        if os.getpid() == self._abort_hook.process and not _mpi().Is_finalized():
            try:
                close(list(groups.values()))
            except Exception as error:
                self._abort_hook(type(error), error, None)


job = functools.cache(Job)
if launchers.mpi_size() > 1:
    # The others may already wait in MPI's start, and a launcher ends them only for a killed rank.
    sys.excepthook = _AbortHook("A rank", system.kill_self)
