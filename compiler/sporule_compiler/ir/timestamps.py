"""The order in which values and symbols were made."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Any

from sporule_compiler.ir.dimensions import next_serial

value_serials = itertools.count()


@dataclass(frozen=True)
class Timestamp:
    """A point in the building of a graph. A value is `in` it if the value was made earlier."""

    value: int
    symbol: int

    @staticmethod
    def now() -> Timestamp:
        return Timestamp(next(value_serials), next_serial())

    def __contains__(self, value: Any) -> bool:
        return value.serial < self.value
