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
        self._on_trial = deque[Hashable](), deque[Hashable]()
        self._met = set[int]()

    def keep(self, key: Hashable, value: Kept, likeness: Hashable, is_cheap: bool = False) -> Kept:
        """`likeness` must be equal when the entry is made again, though `key` may not be.

        Entries that are cheap to make push out only each other.
        """
        if len(self._met) >= self._most:
            self._met.clear()
        if len(self) >= self._most:
            self.clear()
        if hash(likeness) not in self._met:
            self._met.add(hash(likeness))
            on_trial = self._on_trial[is_cheap]
            on_trial.append(key)
            if len(on_trial) > self._recent:
                self.pop(on_trial.popleft(), None)
        self[key] = value
        return value
