"""Loops written as ops. In a graph, one whose end depends on a tensor becomes a native loop."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from sporule._capture.control import loop
from sporule._capture.statements import capturing
from sporule._core import check
from sporule._core.numbers import kind_of
from sporule._core.tensor import Tensor
from sporule._ops.operator import Attributed


class WhileLoop(Attributed):
    """Replaces a value by `loop_func(value)` for as long as `cond_func(value)` holds."""

    def __call__(
        self, cond_func: Callable[[Any], Any], loop_func: Callable[[Any], Any], init_val: Any
    ) -> Any:
        # In a list, where a region sees it change.
        carried = [init_val]

        def turn() -> None:
            carried[0] = capturing(loop_func)(carried[0])

        loop(lambda: capturing(cond_func)(carried[0]), turn)
        return carried[0]


class ForiLoop(Attributed):
    """Replaces a value by `loop_func(index, value)` for each index from `lower` up to `upper`.

    A graph unrolls the loop if it knows both bounds, whatever `unroll` says.
    """

    def __call__(
        self,
        lower: int | Tensor,
        upper: int | Tensor,
        loop_func: Callable[[Any, Any], Any],
        init_val: Any,
        unroll: bool = True,
    ) -> Any:
        first, end = (x.item() if isinstance(x, Tensor) else x for x in (lower, upper))
        if kind_of(first) is not int or kind_of(end) is not int:
            found = f"{check.describe(lower)} and {check.describe(upper)}"
            raise TypeError(f"For 'ForiLoop', the bounds must be integers, but got {found}.")

        def turn(carried: tuple[Any, Any]) -> tuple[Any, Any]:
            return carried[0] + 1, capturing(loop_func)(*carried)

        return WhileLoop()(lambda carried: carried[0] < end, turn, (first, init_val))[1]


class Scan(Attributed):
    """Runs `carry, y = loop_func(carry, x)` over `xs`, and gives the last carry and the list of y.

    Without `xs`, it runs `length` times on None. A graph unrolls it, whatever `unroll` says.
    """

    def __call__(
        self,
        loop_func: Callable[[Any, Any], Any],
        init: Any,
        xs: Sequence[Any] | Tensor | None,
        length: int | None = None,
        unroll: bool = True,
    ) -> tuple[Any, list[Any]]:
        if xs is None:
            if length is None:
                raise ValueError("For 'Scan', 'length' must be given where 'xs' is None.")
            xs = [None] * length
        if length not in (None, len(xs)):
            raise ValueError(f"For 'Scan', 'length' must be {len(xs)}, as in 'xs', not {length}.")
        carry, results = init, []
        for x in xs:
            carry, result = capturing(loop_func)(carry, x)
            results.append(result)
        return carry, results
