"""Releases a resource after its owner has been freed, without a finalizer.

Python discards whatever a finalizer raises, so a Ctrl-C that landed in one would be lost. The
callback here is a list's own `append`, in which no signal is handled.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any, Generic, TypeVar

Resource = TypeVar("Resource")


class _OwnerReference(weakref.ref[Any]):
    __slots__ = ("resource",)
    resource: Any


class ReleaseQueue(Generic[Resource]):
    """Keeps resources while their owners live. `collect` then gives each to `release`."""

    def __init__(self, release: Callable[[Resource], object]) -> None:
        self.due: list[_OwnerReference] = []
        self._release, self._note = release, self.due.append
        self._waiting: set[_OwnerReference] = set()

    def watch(self, owner: object, resource: Resource) -> None:
        reference = _OwnerReference(owner, self._note)
        reference.resource = resource
        self._waiting.add(reference)

    def collect(self) -> None:
        while self.due:
            try:
                reference = self.due.pop()
            except IndexError:  # Another thread took it.
                return
            self._waiting.remove(reference)
            self._release(reference.resource)
