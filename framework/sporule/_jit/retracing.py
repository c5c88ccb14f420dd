"""Says why a function is traced again, and warns if that keeps happening."""

from __future__ import annotations

import collections
import reprlib
import warnings
from typing import Any

from sporule._core import trees
from sporule._core.frames import users_line

FIRST = "it had not been traced before"
_MOST_RETRACES = 8
# A program may well make a few functions of one definition, each for use with its own model.
_MOST_TWINS = 16

_latest: list[Any] = [None, 0]


def argument_change(old: trees.Structure, new: trees.Structure) -> str:
    """The first difference between two structures of arguments."""
    before, after = _differing(old, new)
    return f"an argument that is not a tensor changed from {before} to {after}"


def _differing(old: trees.Structure, new: trees.Structure) -> tuple[str, str]:
    is_nested = isinstance(old, tuple) and isinstance(new, tuple) and len(old) == len(new) > 2
    if is_nested and old[:2] == new[:2]:
        return next((_differing(a, b) for a, b in zip(old[2:], new[2:]) if a != b), ("", ""))
    return _shown(old), _shown(new)


def _shown(structure: trees.Structure) -> str:
    if not isinstance(structure, tuple):
        return f"a {structure.__name__}"
    kind, label, *parts = structure
    if kind is trees.Static:
        kind, label = type(label.subject), label.subject
        return reprlib.repr(label) if structure[1].is_constant else f"a {kind.__name__} object"
    return reprlib.repr(label) if kind in trees.PLAIN else f"a {kind.__name__} of {len(parts)}"


class Retraces:
    """Counts the traces of one owner's functions."""

    def __init__(self) -> None:
        self._counts = collections.Counter[object]()

    def note(self, function: object, likeness: object, title: str, reason: str) -> None:
        """`likeness` is equal for functions of one definition, called with the same shapes."""
        place = users_line()
        if reason == FIRST:
            is_twin = likeness is not None and _latest[0] == (likeness, place)
            _latest[:] = (likeness, place), _latest[1] + 1 if is_twin else 1
            count, most = _latest[1], _MOST_TWINS
            reason = "the function is made anew for each call"
        else:
            self._counts[function] += 1
            count, most = self._counts[function] + 1, _MOST_RETRACES
        if count == most:
            warnings.warn_explicit(
                f"'{title}' has been traced {count} times, which is slow. The last time, {reason}. "
                "Pass what changes as a Tensor or through `mutable`, or keep it in a Parameter.",
                RuntimeWarning,
                *place,
            )
