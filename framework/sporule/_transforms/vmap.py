"""`vmap`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sporule._capture.control import require
from sporule._capture.statements import capturing
from sporule._core import trees
from sporule._core.tensor import Tensor
from sporule._transforms.derivatives import _as_tuple, _move_axis
from sporule._transforms.gradients import (
    _function,
    _shaped_like,
)
from sporule._transforms.mapping import map_rows, row_by_row
from sporule._transforms.transform import Transform


def _axes_of(name: str, axes: Any, tree: Any) -> list[Any]:
    """An axis or None for each tensor in `tree`."""
    if not isinstance(axes, tuple | list):
        if axes is not None and type(axes) is not int:
            raise TypeError(f"For 'vmap', '{name}' must hold ints and None, but got {axes!r}.")
        return [axes] * len(trees.tensors_in(tree))
    parts = _as_tuple(tree)
    if len(parts) != len(axes):
        raise ValueError(f"For 'vmap', '{name}' must have {len(parts)} items, but got {axes}.")
    return [axis for pair in zip(axes, parts) for axis in _axes_of(name, *pair)]


def _checked_axis(name: str, axis: int, x: Tensor) -> int:
    if not -x.ndim <= axis < x.ndim:
        raise ValueError(f"For 'vmap', '{name}' has {axis}, which a rank of {x.ndim} lacks.")
    return axis


@dataclass(eq=False)
class _Mapped(Transform):
    in_axes: Any
    out_axes: Any

    is_always_compiled = True

    def apply(self, *args: Any, **kwargs: Any) -> Any:
        pairs = list(zip(trees.tensors_in(args), _axes_of("in_axes", self.in_axes, args)))
        stacks = [
            _move_axis(x, _checked_axis("in_axes", n, x), 0) for x, n in pairs if n is not None
        ]

        def call(function: Any, rows: list[Tensor]) -> Any:
            taken = iter(rows)
            tensors = (x if axis is None else next(taken) for x, axis in pairs)
            return capturing(function)(*_shaped_like(args, tensors), **kwargs)

        if getattr(self.fn, "_is_cell_list", False):
            cells: Any = self.fn
            result = row_by_row([functools.partial(call, cell) for cell in cells], stacks)
        elif stacks:
            result = map_rows(functools.partial(call, self.fn), stacks)
        else:
            raise ValueError("For 'vmap', 'in_axes' must give an axis of at least one tensor.")
        axes = iter(_axes_of("out_axes", self.out_axes, result))
        return trees.map_tensors(lambda x: _placed(x, next(axes)), result)


def _placed(x: Tensor, axis: int | None) -> Tensor:
    if axis is not None:
        return _move_axis(x, 0, _checked_axis("out_axes", axis, x))
    error = ValueError("For 'vmap', 'out_axes' is None for a result that differs between rows.")
    require(((x == x[:1]) | (x != x)).all(), error)
    return x[0]


def vmap(fn: Any, in_axes: Any = 0, out_axes: Any = 0) -> Callable[..., Any]:
    """A function that gives what calling `fn` on each row and stacking the results would.

    An axis of None marks an argument or a result that all rows share. With a CellList, each row
    goes to its own Cell.
    """
    return _Mapped(_function(fn), in_axes, out_axes)
