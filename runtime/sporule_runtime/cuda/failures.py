"""Finds the call that failed on a GPU, though later ones were queued before anyone knew.

From a failure until it is reported, every kernel does nothing. So Parameters stay as they were,
and the results of all those calls do not exist.
"""

from __future__ import annotations

import bisect
import functools
import math
from collections.abc import Callable

from sporule_runtime.program import CompletedTable

# A period is checked once it has so many tables, so that they do not pile up.
_MOST_TABLES = 4096


class Period:
    """The calls between two checks of a device's status. They are numbered from 1."""

    def __init__(self) -> None:
        self._calls, self._first_failed = 0, math.inf
        # The tables of the calls that can fail, each with the first call of its run.
        self._tables: list[tuple[int, CompletedTable]] = []
        self.error: Callable[[], BaseException] | None = None

    @property
    def may_have_failed(self) -> bool:
        return bool(self._tables)

    @property
    def is_full(self) -> bool:
        return len(self._tables) >= _MOST_TABLES

    def add(self, table: CompletedTable) -> int:
        """Note a call, and give its number."""
        self._calls += 1
        if table.program.faults and not (self._tables and self._tables[-1][1] is table):
            self._tables.append((self._calls, table))
        return self._calls

    def fail(self, serial: int, code: int, index: int) -> None:
        _, table = self._tables[bisect.bisect(self._tables, serial, key=lambda x: x[0]) - 1]
        self._first_failed, self.error = serial, functools.partial(table.error, code, index)

    def close(self) -> None:
        """Tensors keep their period alive, so it lets go of what it no longer needs."""
        self._tables = []

    def require_computed(self, serial: int) -> None:
        if serial >= self._first_failed:
            assert self.error is not None
            error = self.error()
            error.add_note("This tensor was never computed, because of that earlier failure.")
            raise error
