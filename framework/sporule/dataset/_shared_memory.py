"""Memory through which a pipeline and its worker processes pass rows."""

from __future__ import annotations

import math
import mmap
import os
import pickle
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporule_runtime import system
from sporule_runtime.blocks import ALIGNMENT

# A smaller array is quicker to leave inside the pickle.
_APART_FROM = 1024
_LEAST_BYTES = 1 << 20


class Mailbox:
    """Holds one message at a time, and grows to fit it. Forked children share it.

    Its memory is a file with no name, so the system frees it however the processes end.
    """

    def __init__(self) -> None:
        self._file = system.memory_file("sporule-dataset")
        # Arrays may still use the earlier and shorter maps of the file.
        self._maps: list[NDArray[np.uint8]] = []
        self._used = 0

    def close(self) -> None:
        self._maps.clear()
        self._file.close()

    def _span(self, start: int, size: int) -> NDArray[np.uint8]:
        if not self._maps or start + size > len(self._maps[-1]):
            length = os.fstat(self._file.fileno()).st_size
            if start + size > length:
                # Pages take no memory until they are written.
                length = self._file.truncate(max(2 * (start + size), _LEAST_BYTES))
            self._maps.append(np.frombuffer(mmap.mmap(self._file.fileno(), length), np.uint8))
        return self._maps[-1][start : start + size]

    def _reserve(self, size: int) -> int:
        start, self._used = self._used, self._used + size + -size % ALIGNMENT
        return start

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
        """An array that the next message can hold without a copy."""
        size = math.prod(shape) * dtype.itemsize
        return self._span(self._reserve(size), size).view(dtype).reshape(shape)

    def _store(self, data: Any) -> tuple[int, int]:
        """The start and size of these bytes in the file. They are copied unless they lie there."""
        source = np.frombuffer(data, np.uint8)
        for memory in self._maps if self._used else ():
            if 0 <= (start := source.ctypes.data - memory.ctypes.data) < len(memory):
                return start, source.size
        start = self._reserve(source.size)
        self._span(start, source.size)[:] = source
        return start, source.size

    def write(self, message: object) -> tuple[int, int]:
        """Gives the place from which `read` finds the message."""
        places = []

        def is_left_inside(buffer: pickle.PickleBuffer) -> bool:
            if (data := buffer.raw()).nbytes < _APART_FROM:
                return True
            places.append(self._store(data))
            return False

        body = pickle.dumps(message, 5, buffer_callback=is_left_inside)
        place, self._used = self._store(pickle.dumps((body, places))), 0
        return place

    def read(self, place: Sequence[int], borrows: bool = False) -> Any:
        """The message. If it `borrows`, its arrays last only until the next `write`."""
        body, places = pickle.loads(self._span(*place).data)
        spans = (self._span(*x) for x in places)
        return pickle.loads(body, buffers=[span if borrows else span.copy() for span in spans])


class _Replying(threading.local):
    mailbox: Mailbox | None = None


replying = _Replying()
