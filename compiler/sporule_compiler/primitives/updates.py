"""Writes to a part of a tensor. The scheduler makes them in place wherever it can."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sporule_compiler.ir.dimensions import Dim, Shape
from sporule_compiler.ir.graph import Data, Gradients, Primitive, TensorType, Value
from sporule_compiler.primitives.elementwise import constant, equal, full, select, zeros_like
from sporule_compiler.primitives.indexing import Gather, Scatter
from sporule_compiler.primitives.markers import materialize
from sporule_compiler.primitives.sources import concrete, iota
from sporule_compiler.primitives.views import Reshape, Slice, Transpose, broadcast_to, transpose
from sporule_runtime.dtypes import INT64


@dataclass(frozen=True)
class UpdateSlice(Primitive):
    """`base`, with `part` in the place of the `Slice` that has these starts and steps."""

    starts: Shape
    steps: tuple[int, ...]

    def infer(self, base: TensorType, part: TensorType) -> TensorType:
        assert len(base.shape) == len(part.shape) == len(self.starts) and base.dtype == part.dtype
        return base

    def evaluate(self, base: Data, part: Data) -> Data:
        result: Any = base.copy()
        pairs = zip(concrete(self.starts), self.steps)
        if part.size:
            rest = result[(*(slice(start, None, step) for start, step in pairs), ...)]
            rest[tuple(map(slice, part.shape))] = part
        return result

    def vjp(self, grad: Value, out: Value, base: Value, part: Value) -> Gradients:
        # The part is read first, so that the rest can be updated in place.
        for_part = materialize(Slice(self.starts, self.steps, part.shape)(grad))
        return self(grad, zeros_like(part)), for_part

    def with_batch_axis(self, size: Dim) -> Primitive:
        return UpdateSlice((0, *self.starts), (1, *self.steps))

    def as_selection(self, base: Value, part: Value) -> Value:
        """The same result, at the cost of the whole base."""
        return _selected(Slice(self.starts, self.steps, part.shape)(base), part)


@dataclass(frozen=True)
class UpdateAt(Scatter):
    """A scatter that writes no place twice, which makes its gradient cheap."""

    def vjp(self, grad: Value, out: Value, base: Value, updates: Value, *at: Value) -> Gradients:
        for_updates = materialize(Gather(self.sources)(grad, *at))
        return self(grad, zeros_like(updates), *at), for_updates, *[None] * len(at)


def regroups(step: Value) -> bool:
    """Whether a view is a reshape that does more than to add or drop axes of size 1."""
    before, after = ([n for n in x.shape if n != 1] for x in (step.operands[0], step))
    return isinstance(step.primitive, Reshape) and before != after


def _selected(view: Value, part: Value) -> Value:
    """A view's gradient puts each element where it came from, and zeros elsewhere."""
    ones = full(part.shape, 1, part.dtype)
    spread, covered = (view.primitive.vjp(x, view, *view.operands)[0] for x in (part, ones))
    assert spread is not None and covered is not None
    return select(equal(covered, 0), view.operands[0], spread)


def write_through(base: Value, views: Sequence[Value], part: Value) -> Value:
    """`base`, once `part` has been written to the last of these views, each of the one before."""
    starts: list[Dim] = [0] * base.ndim
    steps, counts = [1] * base.ndim, list(base.shape)
    # The axis of the base that each axis of the view follows. A new axis follows none.
    axes: list[int | None] = list(range(base.ndim))
    for number, view in enumerate(views):
        source, *positions = view.operands
        match view.primitive:
            case Transpose(order):
                axes = [axes[axis] for axis in order]
                continue
            case Reshape() if not regroups(view):
                kept = (axis for axis, size in zip(axes, source.shape) if size != 1)
                axes = [None if size == 1 else next(kept) for size in view.shape]
                continue
            case Slice() as cut if all(x is not None or n == 1 for x, n in zip(axes, cut.shape)):
                for axis, start, step, count in zip(axes, cut.starts, cut.steps, cut.shape):
                    if axis is not None:
                        starts[axis] += start * steps[axis]
                        steps[axis], counts[axis] = steps[axis] * step, count
                continue
        part = write_through(view, views[number + 1 :], part)
        match view.primitive:
            case Reshape():
                part = Reshape(source.shape)(part)
            case Gather(sources):
                # A view takes one position along an axis.
                part = UpdateAt(sources)(source, part, *positions)
            case _:
                part = _selected(view, part)
        break
    else:
        source = views[-1] if views else base
    is_whole = counts == [*base.shape] and all(x == (0, 1) for x in zip(starts, steps))
    is_scatter = isinstance(part.primitive, Scatter) and part.operands[0] is source
    if (
        is_scatter
        and not is_whole
        and (direct := _scatter_through(base, part, axes, starts, steps))
    ):
        return direct
    part = transpose(part, sorted(range(len(axes)), key=lambda n: axes[n] or 0))
    part = part if [*part.shape] == counts else Reshape(tuple(counts))(part)
    return part if is_whole else UpdateSlice(tuple(starts), tuple(steps))(base, part)


def _scatter_through(
    base: Value, inner: Value, axes: list[int | None], starts: list[Dim], steps: list[int]
) -> Value | None:
    """A scatter into a slice of `base` as one into `base`, so that the slice is not copied."""
    scatter, (_, updates, *given) = inner.primitive, inner.operands
    assert isinstance(scatter, Scatter)
    indices = iter(given)
    along = {axis: next(indices) if x is None else x for axis, x in zip(axes, scatter.sources)}
    if any(axis is None and x is None for axis, x in zip(axes, scatter.sources)):
        return None
    sources, positions = list[int | None](), []
    for axis, (start, step) in enumerate(zip(starts, steps)):
        inside = along.get(axis)
        if isinstance(inside, int) and (start, step) == (0, 1):
            sources.append(inside)
            continue
        position = broadcast_to(constant(start, INT64), updates.shape)
        if inside is not None:
            position += step * (
                iota(updates.shape, (inside,)) if isinstance(inside, int) else inside
            )
        sources.append(None)
        positions.append(position)
    return replace(scatter, sources=tuple(sources))(base, updates, *positions)
