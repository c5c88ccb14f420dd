"""Reading and writing at positions that come from data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sporule_compiler.ir.dimensions import Dim, Shape
from sporule_compiler.ir.graph import Data, Gradients, Primitive, TensorType, Value
from sporule_compiler.ir.scope import scope
from sporule_compiler.primitives import views
from sporule_compiler.primitives.elementwise import (
    Elementwise,
    add,
    cast,
    equal,
    full,
    maximum,
    minimum,
    multiply,
    not_equal,
    quotient,
    select,
    share_of_factor,
    widen,
    zeros_like,
)
from sporule_compiler.primitives.rows import running_sum, sorting_order
from sporule_compiler.primitives.sources import iota
from sporule_runtime.dtypes import FLOAT32, FLOAT64, HALVES, INT64, UINT64, extremes

# For each axis of the indexed tensor: the axis of the result that it follows, or None if it takes
# its position from the next index tensor. Index tensors have the shape of the result.
Sources = tuple[int | None, ...]


@dataclass(frozen=True)
class CheckIndex(Primitive):
    """Raise IndexError for a position outside an axis. With `wraps`, negatives count from the end.

    Kernels work on raw memory, so every index of a Gather or a Scatter comes from one of these.
    """

    size: Dim
    wraps: bool
    what: str = "index"
    error: type[Exception] = IndexError

    def infer(self, index: TensorType) -> TensorType:
        assert index.dtype == INT64
        return index

    def message(self, index: int, size: int) -> str:
        return f"the {self.what} {index} is out of range for an axis of size {size}."

    def evaluate(self, index: Data) -> Any:
        assert isinstance(self.size, int)
        bad = (index >= self.size) | (index < (-self.size if self.wraps else 0))
        if bad.any():
            raise self.error(self.message(index[bad][0], self.size))
        return np.where(index < 0, index + self.size, index)


class _CheckCondition(CheckIndex):
    def message(self, index: int, size: int) -> str:
        return self.what


def runtime_assert(condition: Value, message: str, error: type[Exception] = ValueError) -> Value:
    """A run-time assertion. It gives zeros, whose use raises where `condition` is false."""
    scope.deferred_errors.append(error)
    return _CheckCondition(1, False, message, error)(1 - cast(condition, INT64))


def _with_batch_axis(sources: Sources) -> Sources:
    return (0, *(None if source is None else source + 1 for source in sources))


def _numpy_index(sources: Sources, shape: tuple[int, ...], indices: Sequence[Data]) -> Any:
    grid, given = np.indices(shape), iter(indices)
    return tuple(next(given) if source is None else grid[source] for source in sources)


@dataclass(frozen=True)
class Gather(Primitive):
    sources: Sources

    def infer(self, x: TensorType, *indices: TensorType) -> TensorType:
        assert len(self.sources) == len(x.shape) and len(indices) == self.sources.count(None)
        assert set(indices) == {(indices[0].shape, INT64)}
        return TensorType(indices[0].shape, x.dtype)

    def evaluate(self, x: Data, *indices: Data) -> Any:
        return x[_numpy_index(self.sources, indices[0].shape, indices)]

    def vjp(self, grad: Value, out: Value, x: Value, *indices: Value) -> Gradients:
        wide = widen(grad)
        total = Scatter(self.sources, add)(full(x.shape, 0, wide.dtype), wide, *indices)
        return cast(total, x.dtype), *[None] * len(indices)

    def with_batch_axis(self, size: Dim) -> Primitive:
        return Gather(_with_batch_axis(self.sources))


@dataclass(frozen=True)
class Scatter(Primitive):
    """`base` with `updates` written into it in row-major order, or combined with what is there."""

    sources: Sources
    combine: Elementwise | None = None
    # Whether it adds float32 rows to a matrix, and the rows for one place follow each other.
    # Only a pass sets this, after gradients and batching.
    is_sorted: bool = False

    def infer(self, base: TensorType, updates: TensorType, *indices: TensorType) -> TensorType:
        assert Gather(self.sources).infer(base, *indices) == updates
        assert not (self.combine and base.dtype in HALVES)
        return base

    def evaluate(self, base: Data, updates: Data, *indices: Data) -> Data:
        # Sums of float32 are taken in float64, as the pass `widen_scatters` has them.
        is_wide = self.combine == add and base.dtype == FLOAT32
        result = base.astype(FLOAT64 if is_wide else base.dtype)
        index = _numpy_index(self.sources, updates.shape, indices)
        if self.combine:
            self.combine.numpy.at(result, index, updates)
        else:
            result[index] = updates
        return result.astype(base.dtype)

    def vjp(self, grad: Value, out: Value, base: Value, updates: Value, *at: Value) -> Gradients:
        gather, for_indices = Gather(self.sources), [None] * len(at)

        def count(in_base: Value, in_updates: Value) -> Value:
            return Scatter(self.sources, add)(
                *(cast(x, out.dtype) for x in (in_base, in_updates)), *at
            )

        if self.combine == add:
            return grad, gather(grad, *at), *for_indices
        if self.combine == multiply:
            rest = self(*(select(equal(x, 0), 1, x) for x in (base, updates)), *at)
            totals = grad, out, select(equal(count(equal(base, 0), equal(updates, 0)), 1), rest, 0)
            for_updates = share_of_factor(updates, *(gather(x, *at) for x in totals))
            return share_of_factor(base, *totals), for_updates, *for_indices
        if self.combine:
            wins = equal(base, out), equal(updates, gather(out, *at))
            share = quotient(grad, count(*wins))
            return select(wins[0], share, 0), select(wins[1], gather(share, *at), 0), *for_indices
        # Of several updates to one place, only the last reaches the result.
        order = iota(updates.shape, tuple(range(updates.ndim)))
        last = self(full(base.shape, -1, INT64), order, *at)
        for_updates = select(equal(gather(last, *at), order), gather(grad, *at), 0)
        return select(last < 0, grad, 0), for_updates, *for_indices

    def with_batch_axis(self, size: Dim) -> Primitive:
        return Scatter(_with_batch_axis(self.sources), self.combine)


def check_index(index: Value, size: Dim, wraps: bool = True, what: str = "index") -> Value:
    if index.dtype == UINT64:
        index = minimum(index, extremes(INT64)[1])
    scope.deferred_errors.append(IndexError)
    return CheckIndex(size, wraps, what)(cast(index, INT64))


def place_index(index: Value, shape: Shape, first_axis: int) -> Value:
    """Broadcast `index` to `shape`, with its own axes starting at `first_axis`."""
    trailing = (1,) * (len(shape) - first_axis - index.ndim)
    return views.broadcast_to(views.reshape(index, index.shape + trailing), shape)


def take(x: Value, index: Value, axis: int, batch_axes: int = 0) -> Value:
    """Replace `axis` with the axes of `index`, whose first `batch_axes` are those of `x`."""
    own = index.shape[batch_axes:]
    shape = views.replaced(x.shape, axis, *own)
    between = (1,) * (axis - batch_axes)
    index = check_index(index, x.shape[axis])
    index = views.reshape(index, index.shape[:batch_axes] + between + own)
    sources = (*range(axis), None, *range(axis + len(own), len(shape)))
    return Gather(sources)(x, place_index(index, shape, 0))


def group_numbers(keys: Value) -> Value:
    """For each element of a vector, a position in that vector which only its equals share."""
    order, places = sorting_order(keys), iota(keys.shape, (0,))
    ordered = Gather((None,))(keys, order)
    previous = Gather((None,))(ordered, maximum(places - 1, 0))
    numbers = running_sum(cast(not_equal(ordered, previous), INT64))
    return Scatter((None,))(zeros_like(places), numbers, order)
