"""Blocks of host memory, kept for reuse because fresh pages cost more than most kernels.

The pool holds little more than was lately in use at one time, and lets go of what stays idle.
"""

from __future__ import annotations

import collections
import contextlib
import time
from dataclasses import dataclass

import numpy as np

from sporule_runtime import system
from sporule_runtime.release_queue import ReleaseQueue

ALIGNMENT = 64
# Beyond the recent peak, it may hold this much or an eighth of that peak.
_SPARE_BYTES = 32 << 20
# A block is freed after one or two whole periods of idleness, and a peak is forgotten as quickly.
_PERIOD_SECONDS = 5.0


@dataclass(slots=True)
class Usage:
    """Bytes that are in use, bytes that are idle, and the peaks of the first and of both."""

    allocated: int = 0
    idle: int = 0
    most_allocated: int = 0
    most_reserved: int = 0

    @property
    def reserved(self) -> int:
        return self.allocated + self.idle

    def note_peaks(self) -> None:
        self.most_allocated = max(self.most_allocated, self.allocated)
        self.most_reserved = max(self.most_reserved, self.reserved)

    def reset_peaks(self) -> None:
        self.most_allocated, self.most_reserved = self.allocated, self.reserved


class Block:
    __slots__ = ("address", "idle_since", "memory", "size")

    def __init__(self, size: int) -> None:
        self.size, self.memory, self.idle_since = size, np.empty(size + ALIGNMENT, np.uint8), 0.0
        self.address = -(-self.memory.ctypes.data // ALIGNMENT) * ALIGNMENT


class Pool:
    """A caching allocator. It needs no lock, as a block changes hands by one atomic `pop`."""

    def __init__(self) -> None:
        self._usage = Usage()
        self._idle = collections.defaultdict[int, list[Block]](list)
        self._releases = ReleaseQueue(self._put_back)
        self._period_end = 0.0
        self._peak = self._earlier_peak = 0

    def lease(self, owner: object, nbytes: int, is_temporary: bool) -> int:
        """The address of memory that lasts as long as `owner`.

        A temporary use may take an idle block of any larger size.
        """
        if self._releases.due:
            self._releases.collect()
        # Eight size classes to each doubling let changing shapes share blocks.
        step = 1 << nbytes.bit_length() - 4
        size = nbytes + step - 1 & -step
        block = self._take(size) or self._find(size, is_temporary)
        self._releases.watch(owner, block)
        usage = self._usage
        usage.allocated = allocated = usage.allocated + block.size
        if allocated > self._peak or allocated > usage.most_allocated:
            self._peak = max(self._peak, allocated)
            usage.note_peaks()
        return block.address

    def usage(self) -> Usage:
        self._releases.collect()
        return self._usage

    def empty(self) -> None:
        self._releases.collect()
        self._drop_oldest(down_to=0)
        self._peak = self._earlier_peak = 0
        system.release_free_memory()

    def _take(self, size: int) -> Block | None:
        try:
            block = self._idle[size].pop()
        except IndexError:
            return None
        self._usage.idle -= size
        return block

    def _find(self, size: int, is_temporary: bool) -> Block:
        """A larger block, or else a new one in the place of those that have waited longest."""
        for larger in sorted(x for x, blocks in self._idle.copy().items() if blocks and x > size):
            if (is_temporary or 4 * larger <= 5 * size) and (block := self._take(larger)):
                return block
        usage = self._usage
        needed = usage.allocated + size
        peak = max(self._peak, self._earlier_peak, needed)
        self._drop_oldest(down_to=peak + max(_SPARE_BYTES, peak // 8) - needed)
        try:
            block = Block(size)
        except MemoryError:
            self.empty()
            block = Block(size)
        usage.most_reserved = max(usage.most_reserved, usage.reserved + size)
        return block

    def _put_back(self, block: Block) -> None:
        block.idle_since = now = time.monotonic()
        self._usage.allocated -= block.size
        self._usage.idle += block.size
        self._idle[block.size].append(block)
        if now > self._period_end:
            self._period_end = now + _PERIOD_SECONDS
            self._earlier_peak, self._peak = self._peak, 0
            self._drop_oldest(down_to=_SPARE_BYTES, idle_before=now - _PERIOD_SECONDS)

    def _drop_oldest(self, down_to: int, idle_before: float = float("inf")) -> None:
        if self._usage.idle <= down_to:
            return
        idle = [block for blocks in self._idle.copy().values() for block in blocks]
        for block in sorted(idle, key=lambda block: block.idle_since):
            if self._usage.idle <= down_to or block.idle_since >= idle_before:
                break
            with contextlib.suppress(ValueError):
                self._idle[block.size].remove(block)
                self._usage.idle -= block.size


pool = Pool()
