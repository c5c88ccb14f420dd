"""Float arguments. A trace is for their values, until one changes: then it becomes an input."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from sporule._tracing import trees
from sporule._tracing.state import NeedsFloats, Uncapturable
from sporule_compiler.ir.dimensions import Sizes
from sporule_compiler.ir.graph import Graph, Value
from sporule_compiler.ir.interpreter import interpret
from sporule_runtime.memory import Array

Result = TypeVar("Result")


class Floats:
    """The history of the floats in arguments of one structure, by their positions among leaves."""

    def __init__(self) -> None:
        self._first: dict[int, trees.Fixed] = {}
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
            except (Exception, Uncapturable):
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
                number = trees.Fixed(leaf)
                if self._first.setdefault(position, number) != number:
                    self._changing.add(position)
        return self._changing - self._refused


class FloatGuards:
    """What Python decided from floats that are inputs, such as `if temperature > 0`."""

    def __init__(self) -> None:
        # The position and the traced call's value of each such input.
        self.inputs: dict[Value, tuple[int, float]] = {}
        self._outcomes: dict[Value, Any] = {}
        self._sizes: Sizes = {}
        self._graph: Graph | None = None

    def __bool__(self) -> bool:
        return bool(self._outcomes)

    def add(self, value: Value, outcome: Any, sizes: Sizes) -> None:
        self._outcomes[value] = outcome
        self._sizes = {**self._sizes, **sizes}

    def hold(self, arguments: Sequence[Array]) -> bool:
        if self._graph is None:
            self._graph = Graph(tuple(self.inputs), tuple(self._outcomes))
        data = [arguments[position].numpy() for position, _ in self.inputs.values()]
        try:
            found = interpret(self._graph, data, self._sizes)
        except (ArithmeticError, ValueError):
            return False
        return all(map(np.array_equal, found, self._outcomes.values()))
