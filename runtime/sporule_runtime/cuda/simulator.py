"""Simulates a GPU on the CPU. Fresh memory is filled with NaN, and has guard bytes at its end."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np

from sporule_runtime.cuda.device import Call, Device
from sporule_runtime.memory import Storage, allocate

UNSET = 0xFF
_GUARD = bytes(range(128, 192))
DIVERGED, BAD_ACCESS = 1, 2
_FAILURES = {
    DIVERGED: "its threads waited in different places",
    BAD_ACCESS: "an access was misaligned, or outside its shared memory",
}


class Simulator(Device):
    """A device whose memory is separate from the host's, so that a missing copy shows."""

    multiprocessors = 4

    def __init__(self) -> None:
        super().__init__()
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
        _, size = self._memory[pointer]
        if nbytes > size or ctypes.string_at(pointer + size, len(_GUARD)) != _GUARD:
            raise RuntimeError(f"A copy or a kernel went past an allocation of {size} bytes.")

    def upload(self, pointer: int, address: int, nbytes: int) -> None:
        self._check(pointer, nbytes)
        ctypes.memmove(pointer, address, nbytes)

    def download(self, address: int, pointer: int, nbytes: int) -> None:
        self._check(pointer, nbytes)
        ctypes.memmove(address, pointer, nbytes)

    def synchronize(self) -> None:
        """Work is done as soon as it is asked for."""

    def load(self, address: int, words: int) -> Any:
        kind = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 5)
        return kind(address), words

    def launch(self, call: Call) -> None:
        self.replay(self.capture([call]))

    def capture(self, calls: Sequence[Call]) -> Any:
        graph = []
        for (function, count), blocks, arguments in calls:
            pointers = (ctypes.POINTER(ctypes.c_int64) * count).from_address(arguments)
            graph.append((function, blocks, np.array([x[0] for x in pointers], np.int64)))
        return graph

    def replay(self, graph: Any) -> None:
        result, status = ctypes.c_int64(), ctypes.c_int64()
        for function, blocks, words in graph:
            function(ctypes.byref(result), None, words.ctypes.data, blocks, ctypes.byref(status))
            if status.value:
                raise RuntimeError(f"A simulated kernel failed: {_FAILURES[status.value]}.")

    def discard(self, graph: Any) -> None:
        """A graph is only Python objects."""
