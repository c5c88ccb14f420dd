"""Arrays of integers, in which each takes the fewest of 1, 2, 4 or 8 bytes that hold it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

_SHIFTS = np.array([6, 4, 2, 0], np.uint8)
_LARGEST = np.array([2**7 - 1, 2**15 - 1, 2**31 - 1])
# For each code of a width, which bytes of an int64 are stored.
_STORED = np.arange(8) < np.array([[1], [2], [4], [8]])
_WIDTHS, _SPARE_BITS = np.array([1, 2, 4, 8]), np.array([56, 48, 32, 0])
# The four codes in each byte.
_CODES = np.arange(256)[:, None] >> _SHIFTS & 3


def compressed(array: NDArray[Any]) -> bytes:
    values = np.ascontiguousarray(array, "<i8").reshape(-1)
    codes = np.zeros(len(values) + -len(values) % 4, np.uint8)
    codes[: len(values)] = np.searchsorted(_LARGEST, np.maximum(values, ~values))
    widths = (codes.reshape(-1, 4) << _SHIFTS).sum(1, np.uint8)
    stored = values.view(np.uint8).reshape(-1, 8)[_STORED[codes[: len(values)]]]
    return len(values).to_bytes(4, "big") + widths.tobytes() + stored.tobytes()


def expanded(data: memoryview, dtype: str) -> NDArray[Any]:
    count = int.from_bytes(data[:4], "big")
    start = 4 + -(-count // 4)
    if start + count > len(data):
        raise ValueError(f"{len(data)} bytes cannot hold {count} integers")
    codes = _CODES.take(np.frombuffer(data[4:start], np.uint8), 0).reshape(-1)[:count]
    stored, size = np.frombuffer(data[start:], np.uint8), np.dtype(dtype).itemsize
    if len(stored) == count and not codes.any():
        return stored.view(np.int8).astype(dtype)
    ends = _WIDTHS.take(codes).cumsum()
    if not count or ends[-1] != len(stored) or (size < 8 and codes.max() == 3):
        raise ValueError(f"the widths of its integers do not fit {len(stored)} bytes of {dtype}")
    # The eight bytes that end with each integer. A shift drops the others, and spreads the sign.
    words = np.ndarray(len(stored) + 1, "<i8", bytes(8) + data[start:], strides=(1,))
    return (words[ends] >> _SPARE_BITS.take(codes)).astype(dtype, copy=False)
