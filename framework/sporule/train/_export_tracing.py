"""Traces a network for export, from example inputs."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sporule._capture.statements import capturing
from sporule._core import check, trees
from sporule._core.graph_breaks import GraphBreak
from sporule._core.tensor import Tensor
from sporule._guards.snapshot import Snapshot
from sporule._jit.cache import CacheEntry, GraphCache
from sporule._jit.calls import _prepare
from sporule.nn._cell import Cell

# The size that a dynamic axis is traced with, where no example gives one.
_EXAMPLE_SIZE = 2


class _Calling(Cell):
    _always_read = ("function",)  # type: ignore[assignment]

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.function = function

    def construct(self, *inputs: Any) -> Any:
        return capturing(self.function)(*inputs)


def _outermost_cells(net: Cell) -> list[Cell]:
    """The network, or the Cells that a function in its place can reach."""
    if not isinstance(net, _Calling):
        return [net]
    cells = [x for x in Snapshot([(net.function, None)]).reached.values() if isinstance(x, Cell)]
    inner = {id(child) for cell in cells for child in cell.cells()}
    return [cell for cell in cells if id(cell) not in inner]


class ExampleCall(NamedTuple):
    """There is a name for each tensor and each `mutable` number among the inputs."""

    net: Cell
    inputs: tuple[Any, ...]
    declared: dict[int | str, Any]
    names: list[str]

    @staticmethod
    def of(
        net: Callable[..., Any],
        inputs: tuple[Any, ...],
        input_names: tuple[str, ...] | None,
        output_names: tuple[str, ...] | None,
        dynamic_axes: dict[str, Any],
    ) -> ExampleCall:
        """The arguments are those of `export`."""
        net, leaves = net if isinstance(net, Cell) else _Calling(net), trees.leaves_in(inputs)
        names = list(input_names or (f"input_{number}" for number in range(len(leaves))))
        if len(set(names)) != len(leaves) or not set(dynamic_axes) <= {
            *names,
            *(output_names or ()),
        }:
            check.refuse("input_names", f"{len(leaves)} names, with those of 'dynamic_axes'", names)
        chosen = (
            dynamic_axes.get(x, ()) for x, leaf in zip(names, leaves) if isinstance(leaf, Tensor)
        )

        def described(x: Tensor) -> Tensor:
            axes = [check.axis("dynamic_axes", axis, x.ndim) for axis in next(chosen)]
            shape = [None if n in axes else size for n, size in enumerate(x.shape)]
            return Tensor(shape=shape, dtype=x.dtype)

        def example(x: Tensor) -> Tensor:
            shape = [_EXAMPLE_SIZE if size < 0 else size for size in x.shape]
            return Tensor(np.zeros(shape, x.dtype.numpy))

        declared: dict[int | str, Any] = dict(enumerate(trees.map_tensors(described, inputs)))
        if set(dynamic_axes).isdisjoint(names):
            given = net._declared_inputs or {}
            declared |= {key: x for key, x in given.items() if trees.tensors_in(x)}
        return ExampleCall(net, trees.map_tensors(example, inputs), declared, names)

    @property
    def has_numbers(self) -> bool:
        return len(trees.tensors_in(self.inputs)) < len(self.names)

    def trace(self, can_hold: Callable[[CacheEntry], bool] = lambda entry: True) -> CacheEntry:
        """Trace the network out of training. `can_hold` says whether a format takes a graph."""
        flags = []
        try:
            outermost = _outermost_cells(self.net)
            flags = [(cell, cell.training) for x in outermost for _, cell in x.cells_and_names()]
            for cell in outermost:
                cell.set_train(False)
            entry = self._most_general(can_hold)
        except GraphBreak as graph_break:
            place = ":".join(map(str, graph_break.place))
            raise ValueError(
                f"For 'export', the code at {place} is no graph: {graph_break.reason}."
            ) from None
        finally:
            for cell, flag in flags:
                cell.training = flag
        if settings := [self.names[n] for n in entry.pinned if n < len(self.names)]:
            raise ValueError(
                f"For 'export', '{settings[0]}' gives an op a setting, such as an axis, which a "
                "file cannot take as an input. Pass a Python value."
            )
        if not set(entry.pinned).isdisjoint(entry.plan.graph.updates):
            raise ValueError("For 'export', a tensor that gives an op a setting must not change.")
        return entry

    def _most_general(self, can_hold: Callable[[CacheEntry], bool]) -> CacheEntry:
        """If Python tests a dynamic size, a graph serves one outcome, unless it holds both."""

        def traced(has_hints: bool) -> CacheEntry:
            traces, arguments = (
                GraphCache(compiles=False, has_hints=has_hints),
                (self.net, *self.inputs),
            )
            return _prepare(traces, Cell.__call__, arguments, {}, self.declared, 1, {})[0]

        entry = traced(has_hints=True)
        has_guards = any(x.complaint is None for x in entry.plan.graph.constraints)
        # A slice up to a `mutable` number is meant to stay within its tensor.
        if has_guards and not self.has_numbers:
            # Code that needs a size as a number fails here, and the first graph's guard says where.
            with contextlib.suppress(Exception, GraphBreak):
                if not (general := traced(has_hints=False)).assumptions and can_hold(general):
                    return general
        return entry
