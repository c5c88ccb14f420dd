"""Simulates a GPU on the CPU. Fresh memory is filled with NaN, and has guard bytes at its end."""

from __future__ import annotations

import ctypes
import enum
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporule_runtime.cuda.device import Call, Device
from sporule_runtime.memory import Storage, allocate

UNSET = 0xFF
_GUARD = bytes(range(128, 192))
_MOST_ACCESSES = 1 << 23
DIVERGED, BAD_ACCESS = 1, 2
_FAILURES = {
    DIVERGED: "its threads waited in different places",
    BAD_ACCESS: "an access was misaligned, or outside its shared memory",
}


class Access(enum.IntEnum):
    """The words that a log has for each access to memory."""

    # A number for the instruction.
    SITE = 0
    IS_SHARED = enum.auto()
    BYTES = enum.auto()
    # Counted through all the blocks.
    THREAD = enum.auto()
    ADDRESS = enum.auto()


class Simulator(Device):
    """A device whose memory is separate from the host's, so that a missing copy shows."""

    multiprocessors = 4

    def __init__(self, log: Callable[[NDArray[np.int64]], None] | None = None) -> None:
        """`log` is given the accesses of each launch, a row for each."""
        super().__init__()
        self.log = log
        self._memory: dict[int, tuple[Storage, int]] = {}

    def allocate(self, nbytes: int) -> int:
        storage = allocate(nbytes + len(_GUARD))
        ctypes.memset(storage.address, UNSET, nbytes)
        ctypes.memmove(storage.address + nbytes, _GUARD, len(_GUARD))
        self._memory[storage.address] = storage, nbytes
        return storage.address

    def free(self, pointer: int) -> None:
        self._check(pointer, 0)
        del self._memory[pointer]

    def _check(self, pointer: int, nbytes: int) -> None:
        start = pointer if pointer in self._memory else max(x for x in self._memory if x < pointer)
        _, size = self._memory[start]
        if pointer + nbytes > start + size or ctypes.string_at(start + size, len(_GUARD)) != _GUARD:
            raise RuntimeError(f"A copy or a kernel went past an allocation of {size} bytes.")

    def upload(self, pointer: int, address: int, nbytes: int) -> None:
        self._check(pointer, nbytes)
        ctypes.memmove(pointer, address, nbytes)

    def download(self, address: int, pointer: int, nbytes: int) -> None:
        self._check(pointer, nbytes)
        ctypes.memmove(address, pointer, nbytes)

    def synchronize(self) -> None:
        """Work is done as soon as it is asked for."""

    def synchronize_all_streams(self) -> None:
        """There is no other stream."""

    def order(self, first: int | None, second: int | None) -> None:
        """No work is ever queued."""

    def keep_for_queued_work(self, memory: object) -> None:
        """No work is ever queued."""

    def holds(self, pointer: int) -> bool:
        return any(0 <= pointer - start < size for start, (_, size) in self._memory.copy().items())

    def load(self, address: int, words: int) -> Any:
        """A handle is a function of the grid, the block and the words, with the count of those."""
        kind = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 6)
        return functools.partial(self._run, kind(address)), words

    def _run(self, function: Any, grid: Sequence[int], _: object, words: NDArray[np.int64]) -> None:
        result, status = ctypes.c_int64(), ctypes.c_int64()
        log = np.zeros(2 + len(Access) * _MOST_ACCESSES if self.log else 2, np.int64)
        log[1] = _MOST_ACCESSES
        given = words.ctypes.data, grid[0], ctypes.byref(status), log.ctypes.data
        function(ctypes.byref(result), None, *given)
        if status.value:
            raise RuntimeError(f"A simulated kernel failed: {_FAILURES[status.value]}.")
        if self.log:
            assert log[0] <= _MOST_ACCESSES, "the log is full"
            self.log(log[2:].reshape(-1, len(Access))[: log[0]])

    def launch(self, call: Call) -> None:
        self.replay(self.capture([call]))

    def capture(self, calls: Sequence[Call]) -> Any:
        graph = []
        for function, grid, arguments, block in calls:
            run, count = function.handle
            pointers = (ctypes.POINTER(ctypes.c_int64) * count).from_address(arguments)
            words = np.array([x[0] for x in pointers], np.int64)
            graph.append(functools.partial(run, grid, block, words))
        return graph

    def replay(self, graph: Any) -> None:
        for run in graph:
            run()

    def discard(self, graph: Any) -> None:
        """A graph is only Python objects."""
