"""Guards on float arguments that are inputs of a graph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from sporule_compiler.ir.dimensions import Sizes
from sporule_compiler.ir.graph import Graph, Value
from sporule_compiler.ir.interpreter import interpret
from sporule_runtime.memory import Array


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
