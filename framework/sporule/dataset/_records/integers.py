"""Arrays of integers, in which each takes the fewest of 1, 2, 4 or 8 bytes that hold it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

_SHIFTS = np.array([6, 4, 2, 0], np.uint8)
_LARGEST = np.array([2**7 - 1, 2**15 - 1, 2**31 - 1])
# For each code of a width, which bytes of an int64 are stored.
_STORED = np.arange(8) < np.array([[1], [2], [4], [8]])
_SPARE_BITS = np.array([56, 48, 32, 0], np.uint8)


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
    codes = (np.frombuffer(data[4:start], np.uint8)[:, None] >> _SHIFTS & 3).reshape(-1)[:count]
    stored, widths = np.frombuffer(data[start:], np.uint8), 1 << codes
    if widths.sum() != len(stored) or widths.max(initial=0) > np.dtype(dtype).itemsize:
        raise ValueError(f"the widths of its integers do not fit {len(stored)} bytes of {dtype}")
    if len(stored) == count:
        return stored.view(np.int8).astype(dtype)
    wide = np.zeros((count, 8), np.uint8)
    wide[_STORED[codes]] = stored
    spare = _SPARE_BITS[codes]
    # Shifting up and back spreads the sign.
    return (wide.view("<i8").reshape(-1) << spare >> spare).astype(dtype)
