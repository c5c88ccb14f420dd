"""Where a view's elements lie in its source. Both modes decide by this what shares memory."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sporule_compiler.ir.dimensions import Dim, Shape, product
from sporule_compiler.ir.graph import Input, Value
from sporule_compiler.primitives.indexing import Gather
from sporule_compiler.primitives.views import Reshape, View

# Whether two sizes are equal. Where they are symbolic, it is the caller who knows how to tell.
Equal = Callable[[Dim, Dim], bool]


class Placement(NamedTuple):
    """A view's strides and its offset in its source, both in elements."""

    strides: Shape
    offset: Dim = 0


def row_major(shape: Shape) -> Shape:
    return tuple(product(shape[axis + 1 :]) for axis in range(len(shape)))


def strides_of(source: Value) -> Shape:
    given = source.primitive.strides if isinstance(source.primitive, Input) else None
    return row_major(source.shape) if given is None else given


def steps_to(value: Value, source: Value) -> list[Value]:
    """The views that lead from `source` to `value`."""
    steps: list[Value] = []
    while value is not source:
        steps.insert(0, value)
        value = value.operands[0]
    return steps


def place(steps: Sequence[Value], strides: Shape, equal: Equal) -> Placement | None:
    """Follow views from a source with these strides. None means that the result must be a copy.

    A position that comes from data counts as 0.
    """
    offset: Dim = 0
    for step in steps:
        shape, new = step.operands[0].shape, list[Dim]([0] * step.ndim)
        match step.primitive:
            case Reshape():
                if (found := _reshaped(shape, strides, step.shape, equal)) is None:
                    return None
                new = found
            case View() as view:
                for stride, (terms, start, guarded) in zip(strides, view.mapping(shape)):
                    if guarded:
                        return None
                    offset += start * stride
                    for axis, factor in terms:
                        new[axis] += factor * stride
            case Gather(sources):
                for stride, source in zip(strides, sources):
                    if source is not None:
                        new[source] = stride
            case _:
                return None
        strides = tuple(new)
    return Placement(strides, offset)


def is_dense(shape: Shape, strides: Shape, equal: Equal) -> bool:
    pairs = zip(shape, strides, row_major(shape))
    is_ordered = all(a == b or equal(size, 1) or equal(a, b) for size, a, b in pairs)
    return is_ordered or equal(product(shape), 0)


def _reshaped(shape: Shape, strides: Shape, wanted: Shape, equal: Equal) -> list[Dim] | None:
    """Axes that follow each other in memory form a run. No new axis may span two runs."""
    if is_dense(shape, strides, equal):
        return list(row_major(wanted))
    runs: list[tuple[Dim, Dim]] = []
    for size, stride in zip(shape, strides):
        if equal(size, 1):
            continue
        if runs and equal(runs[-1][1], size * stride):
            size = size * runs.pop()[0]
        runs.append((size, stride))
    found: list[Dim] = []
    taken: Dim = 1
    for size in reversed(wanted):
        found.insert(0, runs[-1][1] * taken if runs else 0)
        taken = taken * size
        if runs and equal(taken, runs[-1][0]):
            runs.pop()
            taken = 1
    return None if runs else found
