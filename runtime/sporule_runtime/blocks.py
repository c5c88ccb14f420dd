"""Blocks of host memory, kept for reuse because fresh pages cost more than most kernels.

The pool holds little more than was lately in use at one time, and lets go of what stays idle.
"""

from __future__ import annotations

import collections
import contextlib
import time
import weakref
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sporule_runtime import system

ALIGNMENT = 64
# Beyond the recent peak, it may hold this much or an eighth of that peak.
_SPARE_BYTES = 32 << 20
# A block is freed after one or two whole periods of idleness, and a peak is forgotten as quickly.
_PERIOD_SECONDS = 5.0

Source = Callable[[int], NDArray[np.uint8]]


@dataclass(slots=True)
class Usage:
    """The bytes that are in use, those that are in use or idle, and the peak of each."""

    allocated: int = 0
    reserved: int = 0
    most_allocated: int = 0
    most_reserved: int = 0

    @property
    def idle(self) -> int:
        return self.reserved - self.allocated

    def note_peaks(self) -> None:
        self.most_allocated = max(self.most_allocated, self.allocated)
        self.most_reserved = max(self.most_reserved, self.reserved)

    def reset_peaks(self) -> None:
        self.most_allocated, self.most_reserved = self.allocated, self.reserved


class _Lease(weakref.ref[object]):
    """A weak reference to a block's owner, whose callback runs no Python: see `release_queue`."""

    __slots__ = ("block",)
    block: Block


class Block:
    __slots__ = ("address", "idle_since", "lease", "memory", "size")
    lease: _Lease | None

    def __init__(self, size: int, source: Source | None) -> None:
        self.size, self.idle_since, self.address = size, 0.0, 0
        if source:
            self.memory = source(size + ALIGNMENT)
            self.address = -(-self.memory.ctypes.data // ALIGNMENT) * ALIGNMENT


def _from_heap(nbytes: int) -> NDArray[np.uint8]:
    return np.empty(nbytes, np.uint8)


def _untouched(nbytes: int) -> NDArray[np.uint8]:
    try:
        return np.frombuffer(system.map_zeros(nbytes), np.uint8)
    except (OSError, OverflowError):
        raise MemoryError(f"The host has no addresses for {nbytes:,} more bytes.") from None


class Pool:
    """A caching allocator. It needs no lock, as a block changes hands by one atomic `pop`."""

    def __init__(self, source: Source = _from_heap) -> None:
        self._source, self._usage = source, Usage()
        self._blocks: set[Block] = set()
        self._idle = collections.defaultdict[int, list[Block]](list)
        # For a size and a kind of use that had no idle block, the larger size that last served.
        self._stand_ins: dict[tuple[int, bool], int] = {}
        self._ended = collections.deque[_Lease]()
        self._end = self._ended.append
        self._period_end = 0.0
        self._peak = self._earlier_peak = 0

    def lease(self, owner: object, nbytes: int, is_temporary: bool) -> int:
        """The address of memory that lasts as long as `owner`.

        A temporary use may take an idle block of any larger size.
        """
        if self._ended:
            self._collect()
        # Eight size classes to each doubling let changing shapes share blocks.
        step = 1 << nbytes.bit_length() - 4
        size = nbytes + step - 1 & -step
        try:
            idle = self._idle[size] or self._idle[self._stand_ins.get((size, is_temporary), size)]
            block = idle.pop()
        except IndexError:
            block = self._find(size, is_temporary)
        block.lease = lease = _Lease(owner, self._end)
        lease.block, usage = block, self._usage
        usage.allocated = allocated = usage.allocated + block.size
        if allocated > self._peak:
            self._peak = allocated
        if allocated > usage.most_allocated:
            usage.most_allocated = allocated
        return block.address

    def count(self, owner: object, nbytes: int) -> None:
        """Include in the counters some memory that `owner` has found for itself."""
        usage, block = self.usage(), Block(nbytes, None)
        block.lease = lease = _Lease(owner, self._end)
        lease.block = block
        self._blocks.add(block)
        usage.allocated, usage.reserved = usage.allocated + nbytes, usage.reserved + nbytes
        usage.note_peaks()

    def usage(self) -> Usage:
        self._collect()
        return self._usage

    def empty(self) -> None:
        self._collect()
        self._drop_oldest(down_to=0)
        self._peak = self._earlier_peak = 0
        system.release_free_memory()

    def _collect(self) -> None:
        """Take back the blocks whose owners have been freed."""
        now, ended = time.monotonic(), self._ended
        while ended:
            try:
                # The last to be freed is then the first to be reused, while it is in the cache.
                block = ended.popleft().block
            except IndexError:  # Another thread took it.
                break
            block.lease, block.idle_since = None, now
            self._usage.allocated -= block.size
            if block.address:
                self._idle[block.size].append(block)
            else:
                self._blocks.remove(block)
                self._usage.reserved -= block.size
        if now > self._period_end:
            self._period_end = now + _PERIOD_SECONDS
            self._earlier_peak, self._peak = self._peak, 0
            self._drop_oldest(down_to=_SPARE_BYTES, idle_before=now - _PERIOD_SECONDS)

    def _find(self, size: int, is_temporary: bool) -> Block:
        """A larger block, or else a new one in the place of those that have waited longest."""
        for larger in sorted(x for x, blocks in self._idle.copy().items() if blocks and x > size):
            if is_temporary or 4 * larger <= 5 * size:
                self._stand_ins[size, is_temporary] = larger
                with contextlib.suppress(IndexError):
                    return self._idle[larger].pop()
        usage = self._usage
        needed = usage.allocated + size
        peak = max(self._peak, self._earlier_peak, needed)
        self._drop_oldest(down_to=peak + max(_SPARE_BYTES, peak // 8) - needed)
        try:
            block = Block(size, self._source)
        except MemoryError:
            self.empty()
            block = Block(size, self._source)
        self._blocks.add(block)
        usage.reserved += size
        usage.note_peaks()
        return block

    def _drop_oldest(self, down_to: int, idle_before: float = float("inf")) -> None:
        if self._usage.idle <= down_to:
            return
        idle = [block for blocks in self._idle.copy().values() for block in blocks]
        for block in sorted(idle, key=lambda block: block.idle_since):
            if self._usage.idle <= down_to or block.idle_since >= idle_before:
                break
            with contextlib.suppress(ValueError):
                self._idle[block.size].remove(block)
                self._blocks.remove(block)
                self._usage.reserved -= block.size


pool = Pool()
# For what a device computes. These pages take no memory unless a tensor is read.
unread = Pool(_untouched)
