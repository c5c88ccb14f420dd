"""Float arguments. A trace is for their values, until one changes: then it becomes an input."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from sporule._core import trees
from sporule._core.graph_breaks import GraphBreak, NeedsFloats

Result = TypeVar("Result")


class FloatHistory:
    """The history of the floats in arguments of one structure, by their positions among leaves."""

    def __init__(self) -> None:
        self._first: dict[int, trees.Static] = {}
        self._changing: set[int] = set()
        # Those that the function cannot take as inputs.
        self._refused: set[int] = set()

    def attempt(
        self,
        find: Callable[[trees.Structure, list[Any]], Result],
        structure: trees.Structure,
        leaves: list[Any],
    ) -> Result:
        """Call `find` with as many of the changing floats left among the leaves as it can take."""
        inputs, doubtful = self._inputs_among(leaves), set[int]()
        while True:
            try:
                result = find(*trees.with_floats_fixed(structure, leaves, inputs))
            except NeedsFloats as need:
                kept = [
                    n for n, x in enumerate(leaves) if n in inputs or type(x) not in trees.FLOATS
                ]
                failed = {kept[position] for position in need.positions}
            except (Exception, GraphBreak):
                # The user did not ask for inputs, so code that cannot take them gets numbers.
                if not inputs:
                    raise
                failed = inputs
            else:
                self._refused |= doubtful
                return result
            inputs, doubtful = inputs - failed, doubtful | failed

    def _inputs_among(self, leaves: Sequence[Any]) -> set[int]:
        for position, leaf in enumerate(leaves):
            if type(leaf) in trees.FLOATS and position not in self._changing:
                number = trees.Static(leaf)
                if self._first.setdefault(position, number) != number:
                    self._changing.add(position)
        return self._changing - self._refused
