"""The checked mode, for tests: every load and store of a kernel is tested against its buffer.

An access names an address and an index from it. One span of memory that the launch may use must
hold both that address and every byte touched. An access that is out of bounds is noted, and
redirected to some spare words.
"""

from __future__ import annotations

import ctypes
import os
import threading
from collections.abc import Callable, Sequence
from enum import IntEnum, auto
from typing import Any

from llvmlite import binding

from sporule_runtime import system

IS_ON = os.environ.get("SPORULE_CHECKED", "0") not in ("", "0")

SYMBOL = "sporule_bounds_table"
_MOST_SPANS = 4096

# The lowest address that an access may name, and the start and the end of the memory.
Span = tuple[int, int, int]


class BoundsTable(IntEnum):
    """The words that all kernels share. A `Span`'s three words follow for each span."""

    COUNT = 0
    # The first stray access: its address, and the bytes that it would have touched.
    ADDRESS = auto()
    START = auto()
    END = auto()
    DUMP = auto()
    SPANS = 128


_lock = system.fork_safe(threading.Lock())
if IS_ON:
    _table = (ctypes.c_int64 * (BoundsTable.SPANS + 3 * _MOST_SPANS))()
    binding.add_symbol(SYMBOL, ctypes.addressof(_table))


def run_within(
    spans: Sequence[Span], launch: Callable[[], Any], describe: Callable[[], object]
) -> Any:
    """Run a launch that may touch only these spans of addresses."""
    with _lock:
        _table[: BoundsTable.DUMP] = [len(spans), 0, 0, 0]
        _table[BoundsTable.SPANS : BoundsTable.SPANS + 3 * len(spans)] = [
            x for s in spans for x in s
        ]
        result = launch()
        address, start, end = _table[BoundsTable.ADDRESS : BoundsTable.DUMP]
    if end:
        low, high = next((x[1:] for x in spans if x[1] <= address < x[2]), (address, address))
        place = f"bytes {start - low} to {end - low} of a buffer of {high - low}"
        raise AssertionError(f"A kernel strayed to {place}: {describe()}")
    return result
