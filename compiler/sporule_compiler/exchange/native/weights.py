"""The file of weights, which a handle maps. docs/deployment.md has its layout."""

from __future__ import annotations

import ctypes
from collections.abc import Collection, Sequence
from enum import IntEnum, auto
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sporule_runtime.blocks import ALIGNMENT
from sporule_runtime.memory import Array

MAGIC = int.from_bytes(b"SPORULEW", "little")
VERSION = 1
# Odd, so that multiplying by either loses no bits.
_BY_PLACE, _BY_WORD = 0x1E3779B97F4A7C15, 0x3F58476D1CE4E5B9
_CHUNK_WORDS = 1 << 16


class Head(IntEnum):
    """The words at the start of the file. Zeros follow, up to the first tensor."""

    MAGIC = 0
    VERSION = auto()
    BYTES = auto()
    CHECKSUM = auto()


def mixed(word: Any, place: Any) -> Any:
    """A word's term of the checksum, in NumPy or in generated code. Any change to it shows."""
    product = (word ^ place * _BY_PLACE) * _BY_WORD
    return product ^ product >> 29


class Place(NamedTuple):
    # A tensor of zeros is not in the file, so an empty cache takes no room until it is used.
    is_zero: bool
    offset: int


def _bytes_of(array: Array) -> NDArray[np.uint8]:
    """All the memory that the array spans. The array must outlive the result."""
    if mirror := array.storage.mirror:
        mirror.share_with_host(array.storage)
    start, end = array.span()
    memory: Any = (ctypes.c_char * (end - start)).from_address(start)
    return np.frombuffer(memory, np.uint8)


def _aligned(nbytes: int) -> int:
    return nbytes + ALIGNMENT - 1 & -ALIGNMENT


class Weights:
    """Lays out the tensors that a graph captured. Those at `updated` are a handle's state."""

    def __init__(self, arrays: Sequence[Array], updated: Collection[int]) -> None:
        self._arrays, self._stored = arrays, list[NDArray[np.uint8]]()
        self.nbytes, self.zero_bytes, self.places = ALIGNMENT, 0, list[Place]()
        self.has_stored_state, checksum, known = False, 0, dict[tuple[int, int], Place]()
        for position, array in enumerate(arrays):
            contents, span = _bytes_of(array), array.span()
            if span in known:
                pass
            elif not contents.any():
                known[span] = Place(True, self.zero_bytes)
                self.zero_bytes += _aligned(len(contents))
            else:
                known[span] = Place(False, self.nbytes)
                checksum += self._sum(contents)
                self._stored.append(contents)
                self.nbytes += _aligned(len(contents))
            is_zero, offset = known[span]
            self.places.append(Place(is_zero, offset + array.address - span[0]))
            self.has_stored_state |= position in updated and not is_zero
        self.checksum = (checksum + 2**63) % 2**64 - 2**63

    def _sum(self, contents: NDArray[np.uint8]) -> int:
        """The terms of a tensor and its padding, if it comes next."""
        total = 0
        for start in range(0, len(contents), 8 * _CHUNK_WORDS):
            chunk = contents[start : start + 8 * _CHUNK_WORDS]
            words = np.pad(chunk, (0, -len(chunk) % ALIGNMENT)).view("<u8")
            places = np.arange(len(words), dtype=np.uint64) + np.uint64((self.nbytes + start) // 8)
            total += int(mixed(words, places).sum())
        return total

    @property
    def head(self) -> list[int]:
        return [MAGIC, VERSION, self.nbytes, self.checksum, *[0] * (ALIGNMENT // 8 - len(Head))]

    def write(self, file: BinaryIO) -> None:
        file.write(np.array(self.head, "<i8").tobytes())
        for contents in self._stored:
            file.write(contents.data)
            file.write(bytes(-len(contents) % ALIGNMENT))
