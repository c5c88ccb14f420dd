"""A store of plans that stays small when shapes never repeat, and warm when they do."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable
from typing import TypeVar

Kept = TypeVar("Kept")


class PlanCache(dict[Hashable, Kept]):
    """Only the `recent` latest entries stay, but for those that have had to be made again."""

    def __init__(self, recent: int, most: int) -> None:
        self._recent, self._most = recent, most
        self._on_trial = deque[Hashable]()
        self._met = set[int]()

    def keep(self, key: Hashable, value: Kept, likeness: Hashable) -> Kept:
        """`likeness` must be equal when the entry is made again, though `key` may not be."""
        if len(self._met) >= self._most:
            self._met.clear()
        if len(self) >= self._most:
            self.clear()
        if hash(likeness) not in self._met:
            self._met.add(hash(likeness))
            self._on_trial.append(key)
            if len(self._on_trial) > self._recent:
                self.pop(self._on_trial.popleft(), None)
        self[key] = value
        return value
