"""Reductions. They keep the reduced axes, with size 1."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sporule_compiler.ir import dimensions
from sporule_compiler.ir.constraints import ErrorTemplate, decide, require
from sporule_compiler.ir.dimensions import Dim, Shape, product
from sporule_compiler.ir.graph import Data, Gradients, Number, Primitive, TensorType, Value
from sporule_compiler.primitives import composites, elementwise, views
from sporule_compiler.primitives.elementwise import (
    Elementwise,
    cast,
    constant,
    equal,
    select,
    widen,
)
from sporule_compiler.primitives.sources import iota
from sporule_runtime.dtypes import FLOATS, HALVES, INT32, INT64, DType, extremes


def _kept(shape: Shape, axes: Sequence[int]) -> Shape:
    return tuple(1 if axis in axes else size for axis, size in enumerate(shape))


@dataclass(frozen=True)
class Reduce(Primitive):
    axes: tuple[int, ...]

    combine: ClassVar[Elementwise]

    @staticmethod
    def identity(dtype: DType) -> Number:
        raise NotImplementedError

    def infer(self, x: TensorType) -> TensorType:
        assert x.dtype not in HALVES
        return TensorType(_kept(x.shape, self.axes), x.dtype)

    def evaluate(self, x: Data) -> Any:
        exact = x.astype(np.float64) if x.dtype in FLOATS else x
        initial = self.identity(x.dtype)
        return self.combine.numpy.reduce(exact, self.axes, keepdims=True, initial=initial)

    def with_batch_axis(self, size: Dim) -> Primitive:
        return type(self)(views.shifted(self.axes))


class ReduceSum(Reduce):
    combine = elementwise.add

    @staticmethod
    def identity(dtype: DType) -> Number:
        return 0

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [views.broadcast_to(grad, x.shape)]


class ReduceProduct(Reduce):
    combine = elementwise.multiply

    @staticmethod
    def identity(dtype: DType) -> Number:
        return 1

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        zeros = reduce_sum(cast(equal(x, 0), INT64), self.axes)
        rest = select(equal(zeros, 1), self(select(equal(x, 0), 1, x)), 0)
        return [elementwise.share_of_factor(x, grad, out, rest)]


class _ReduceExtreme(Reduce):
    """Propagates NaN. Ties share the gradient equally."""

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        winners = _is_winner(x, out)
        count = reduce_sum(cast(winners, x.dtype), self.axes)
        return [select(winners, elementwise.quotient(grad, count), 0)]


def _is_winner(x: Value, extreme: Value) -> Value:
    winners = equal(x, extreme)
    return winners | elementwise.not_equal(x, x) if x.dtype in FLOATS else winners


class ReduceMax(_ReduceExtreme):
    combine = elementwise.maximum

    @staticmethod
    def identity(dtype: DType) -> Number:
        return extremes(dtype)[0]


class ReduceMin(_ReduceExtreme):
    combine = elementwise.minimum

    @staticmethod
    def identity(dtype: DType) -> Number:
        return extremes(dtype)[1]


@dataclass(frozen=True)
class ArgExtreme(Primitive):
    """The row-major position over `axes` of the first NaN, or else of the first extreme."""

    axes: tuple[int, ...]
    largest: bool
    dtype: DType

    def infer(self, x: TensorType) -> TensorType:
        return TensorType(_kept(x.shape, self.axes), self.dtype)

    def evaluate(self, x: Data) -> Any:
        moved = np.moveaxis(x, self.axes, range(len(self.axes)))
        count = math.prod(moved.shape[: len(self.axes)])
        rows = moved.reshape(count, *moved.shape[len(self.axes) :])
        return np.expand_dims(rows.argmax(0) if self.largest else rows.argmin(0), self.axes)

    def expand(self, x: Value) -> Value:
        extreme = (ReduceMax if self.largest else ReduceMin)(self.axes)(x)
        positions = iota(x.shape, self.axes, self.dtype)
        beyond = extremes(self.dtype)[1]
        return ReduceMin(self.axes)(select(_is_winner(x, extreme), positions, beyond))

    def with_batch_axis(self, size: Dim) -> Primitive:
        return ArgExtreme(views.shifted(self.axes), self.largest, self.dtype)


@dataclass(frozen=True)
class SumTo(Primitive):
    """Undo a broadcast whose axes are known only at the call."""

    shape: Shape

    def infer(self, x: TensorType) -> TensorType:
        return TensorType(self.shape, x.dtype)

    def evaluate(self, x: Data) -> Any:
        return x.sum(tuple(a for a in range(x.ndim) if self.shape[a] == 1), keepdims=True)

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [views.Broadcast(x.shape)(grad)]

    def expand(self, x: Value) -> Value:
        # Each doubtful axis becomes a kept axis and a summed one. One of the two has size 1.
        shape, maps, summed = list[Dim](), [], []
        for size, wanted in zip(x.shape, self.shape):
            terms: tuple[tuple[int, Dim], ...] = ((len(shape), 1),)
            if size != wanted:
                summed.append(len(shape))
                is_one = 1 - dimensions.smaller((wanted - 1) * (wanted - 1), 1)
                shape.append(dimensions.larger(1 + is_one * (size - 1), 0))
                terms += ((len(shape), 1),)
            shape.append(wanted)
            maps.append(views.AxisMap(terms))
        paired = views.Remap(tuple(shape), tuple(maps))(x)
        return views.reshape(reduce_sum(paired, summed), self.shape)

    def with_batch_axis(self, size: Dim) -> Primitive:
        return SumTo((size, *self.shape))


def _reduce(kind: type[Reduce], x: Value, axes: Sequence[int]) -> Value:
    return cast(kind(tuple(sorted(axes)))(widen(x)), x.dtype) if axes else x


def reduced_count(x: Value, axes: Sequence[int]) -> Dim:
    return product(x.shape[axis] for axis in axes)


def require_elements(x: Value, axes: Sequence[int]) -> None:
    template = f"the shape {{}} has no elements along the axes {tuple(axes)}."
    require(reduced_count(x, axes) - 1, ">=", ErrorTemplate(template, x.shape))


def reduce_sum(x: Value, axes: Sequence[int]) -> Value:
    return _reduce(ReduceSum, x, axes)


def reduce_product(x: Value, axes: Sequence[int]) -> Value:
    return _reduce(ReduceProduct, x, axes)


def reduce_max(x: Value, axes: Sequence[int]) -> Value:
    return _reduce(ReduceMax, x, axes)


def reduce_min(x: Value, axes: Sequence[int]) -> Value:
    return _reduce(ReduceMin, x, axes)


def reduce_mean(x: Value, axes: Sequence[int]) -> Value:
    wide = widen(x)
    mean = reduce_sum(wide, axes) / constant(reduced_count(x, axes), wide.dtype)
    return cast(composites.Mean(tuple(axes)).mark(mean, wide), x.dtype)


def arg_extreme(x: Value, axes: Sequence[int], largest: bool, dtype: DType) -> Value:
    require_elements(x, axes)
    dtype = _position_type(reduced_count(x, axes), dtype)
    counted_in = INT32 if dtype == INT32 else INT64
    return cast(ArgExtreme(tuple(sorted(axes)), largest, counted_in)(widen(x)), dtype)


def as_positions(positions: Value, count: Dim, dtype: DType) -> Value:
    """Positions among `count` elements in `dtype`, or in int64 if they are sure not to fit."""
    return cast(positions, _position_type(count, dtype))


def _position_type(count: Dim, dtype: DType) -> DType:
    if dtype != INT32:
        return dtype
    room = 2**31 - count
    if decide(room, ">=") is False:
        return INT64
    require(room, ">=", ErrorTemplate("positions among {} elements do not fit int32.", count))
    return dtype


def drop_axes(x: Value, axes: Sequence[int]) -> Value:
    return views.reshape(x, [size for axis, size in enumerate(x.shape) if axis not in axes])


def sum_to(x: Value, shape: Shape) -> Value:
    """Sum over the axes along which `shape`, of the same rank, was broadcast."""
    x = reduce_sum(x, [axis for axis, size in enumerate(shape) if size == 1 != x.shape[axis]])
    return x if x.shape == shape else SumTo(shape)(x)


# A broadcast's gradient is a sum, and a sum's is a broadcast, so one has to be attached late.
Value.sum_to = sum_to  # type: ignore[method-assign, assignment]
