"""Primitives that move no data: inside a kernel they are index arithmetic."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sporule_compiler.ir import dimensions
from sporule_compiler.ir.constraints import ErrorTemplate, ShapeError, require
from sporule_compiler.ir.dimensions import Dim, Shape, product
from sporule_compiler.ir.graph import Data, Gradients, Number, Primitive, TensorType, Value
from sporule_compiler.primitives.sources import concrete
from sporule_runtime.dtypes import convert_number


class AxisMap(NamedTuple):
    """A position along one axis of the source: `offset` plus (axis of the result) x (step)."""

    terms: tuple[tuple[int, Dim], ...]
    offset: Dim = 0
    # Whether the position can fall outside the source, where the result is the view's `fill`.
    guarded: bool = False


class View(Primitive):
    """Reads its operand at an affine function of the result's index."""

    moves_no_data = True

    def mapping(self, source: Shape) -> Sequence[AxisMap]:
        raise NotImplementedError

    @property
    def outside(self) -> Number:
        return 0

    def evaluate(self, x: Data) -> Data:
        shape = concrete(self.infer(TensorType(x.shape, x.dtype)).shape)
        grid, inside, index = np.indices(shape), np.ones(shape, bool), []
        for size, (terms, offset, _) in zip(x.shape, self.mapping(x.shape)):
            position = np.full(shape, offset)
            for axis, step in terms:
                position += grid[axis] * concrete((step,))[0]
            inside &= (position >= 0) & (position < size)
            index.append(position)
        result = np.full(shape, self.outside, x.dtype)
        result[inside] = x[tuple(position[inside] for position in index)]
        return result


@dataclass(frozen=True)
class Remap(View):
    """Any affine view. It appears only after autodiff, so it has no gradient."""

    shape: Shape
    axes: tuple[AxisMap, ...]

    def infer(self, x: TensorType) -> TensorType:
        assert len(self.axes) == len(x.shape)
        return TensorType(self.shape, x.dtype)

    def mapping(self, source: Shape) -> Sequence[AxisMap]:
        return self.axes


@dataclass(frozen=True)
class Transpose(View):
    """Axis `i` of the result is axis `order[i]` of the operand."""

    order: tuple[int, ...]

    def infer(self, x: TensorType) -> TensorType:
        assert sorted(self.order) == list(range(len(x.shape)))
        return TensorType(tuple(x.shape[axis] for axis in self.order), x.dtype)

    def mapping(self, source: Shape) -> Sequence[AxisMap]:
        return [AxisMap(((self.order.index(axis), 1),)) for axis in range(len(source))]

    def evaluate(self, x: Data) -> Data:
        return x.transpose(self.order)

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [transpose(grad, [self.order.index(axis) for axis in range(x.ndim)])]

    def with_batch_axis(self, size: Dim) -> Primitive:
        return Transpose((0, *shifted(self.order)))


@dataclass(frozen=True)
class Broadcast(View):
    """Repeat the axes of size 1. A symbolic size that is 1 at the call gets a step of 0."""

    shape: Shape

    def infer(self, x: TensorType) -> TensorType:
        assert len(x.shape) == len(self.shape)
        return TensorType(self.shape, x.dtype)

    def mapping(self, source: Shape) -> Sequence[AxisMap]:
        steps = [broadcast_step(size, target) for size, target in zip(source, self.shape)]
        return [AxisMap(((axis, step),) if step != 0 else ()) for axis, step in enumerate(steps)]

    def evaluate(self, x: Data) -> Data:
        return np.broadcast_to(x, concrete(self.shape))

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [grad.sum_to(x.shape)]

    def with_batch_axis(self, size: Dim) -> Primitive:
        return Broadcast((size, *self.shape))


def broadcast_step(size: Dim, target: Dim) -> Dim:
    """0 where an axis of `size` is repeated to fill `target`, and else 1."""
    return 1 if size == target else dimensions.smaller(dimensions.larger(size - 1, 0), 1)


@dataclass(frozen=True)
class Slice(View):
    """Take `shape[i]` elements along each axis, from `starts[i]` and `steps[i]` apart."""

    starts: Shape
    steps: tuple[int, ...]
    shape: Shape

    def infer(self, x: TensorType) -> TensorType:
        assert len(x.shape) == len(self.shape)
        return TensorType(self.shape, x.dtype)

    def mapping(self, source: Shape) -> Sequence[AxisMap]:
        pairs = enumerate(zip(self.starts, self.steps))
        return [AxisMap(((axis, step),), start) for axis, (start, step) in pairs]

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        grad = flip(grad, [axis for axis, step in enumerate(self.steps) if step < 0])
        lows = []
        for axis, (start, step, size) in enumerate(zip(self.starts, self.steps, self.shape)):
            grad = spread(grad, axis, abs(step))
            lows.append(start if step > 0 else start + (size - 1) * step)
        return [pad_to(grad, tuple(lows), x.shape)]

    def with_batch_axis(self, size: Dim) -> Primitive:
        return Slice((0, *self.starts), (1, *self.steps), (size, *self.shape))


@dataclass(frozen=True)
class Pad(View):
    """Place the operand at `lows` in a tensor of `fill`. What falls outside is dropped."""

    lows: Shape
    shape: Shape
    fill: Number = 0

    @property
    def outside(self) -> Number:
        return self.fill

    def infer(self, x: TensorType) -> TensorType:
        assert len(x.shape) == len(self.shape)
        return TensorType(self.shape, x.dtype)

    def mapping(self, source: Shape) -> Sequence[AxisMap]:
        within = dimensions.always_ordered
        return [
            AxisMap(((axis, 1),), -low, not (within(low, 0) and within(padded - low, size)))
            for axis, (low, size, padded) in enumerate(zip(self.lows, source, self.shape))
        ]

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [pad_to(grad, tuple(-low for low in self.lows), x.shape)]

    def with_batch_axis(self, size: Dim) -> Primitive:
        return Pad((0, *self.lows), (size, *self.shape), self.fill)


@dataclass(frozen=True)
class Reshape(Primitive):
    """The same elements in the same row-major order."""

    shape: Shape

    moves_no_data = True

    def infer(self, x: TensorType) -> TensorType:
        return TensorType(self.shape, x.dtype)

    def evaluate(self, x: Data) -> Data:
        return x.reshape(concrete(self.shape))

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [reshape(grad, x.shape)]

    def with_batch_axis(self, size: Dim) -> Primitive:
        return Reshape((size, *self.shape))


@dataclass(frozen=True)
class Concatenate(Primitive):
    axis: int

    def infer(self, *parts: TensorType) -> TensorType:
        assert len({(replaced(part.shape, self.axis, 0), part.dtype) for part in parts}) == 1
        total = sum((part.shape[self.axis] for part in parts), 0)
        return TensorType(replaced(parts[0].shape, self.axis, total), parts[0].dtype)

    def evaluate(self, *parts: Data) -> Data:
        return np.concatenate(parts, self.axis)

    def vjp(self, grad: Value, out: Value, *parts: Value) -> Gradients:
        return split(grad, self.axis, [part.shape[self.axis] for part in parts])

    def with_batch_axis(self, size: Dim) -> Primitive:
        return Concatenate(self.axis + 1)


def shifted(axes: Sequence[int]) -> tuple[int, ...]:
    return tuple(axis + 1 for axis in axes)


def replaced(shape: Sequence[Dim], axis: int, *dims: Dim) -> Shape:
    """`shape` with one axis replaced by any number of others."""
    return (*shape[:axis], *dims, *shape[axis + 1 :])


def reshape(x: Value, shape: Sequence[Dim]) -> Value:
    if (shape := tuple(shape)) == x.shape:
        return x
    message = ErrorTemplate("the shape {} has not as many elements as {}.", x.shape, shape)
    require(x.size - product(shape), "==", message)
    return Reshape(shape)(x)


def transpose(x: Value, order: Sequence[int]) -> Value:
    return x if list(order) == list(range(x.ndim)) else Transpose(tuple(order))(x)


def move_axis(x: Value, source: int, destination: int) -> Value:
    order = list(range(x.ndim))
    order.insert(destination % x.ndim, order.pop(source))
    return transpose(x, order)


def swap_last_axes(x: Value) -> Value:
    return move_axis(x, -1, -2)


def broadcast_shapes(*shapes: Shape, error: type[Exception] = ShapeError) -> Shape:
    template = f"the shapes {' and '.join(['{}'] * len(shapes))} cannot be broadcast together."
    result: list[Dim] = [1] * max(map(len, shapes))
    for shape in shapes:
        for axis, size in enumerate(shape, len(result) - len(shape)):
            if size != result[axis]:
                mismatch = (size - result[axis]) * (size - 1) * (result[axis] - 1)
                require(mismatch, "==", ErrorTemplate(template, *shapes, error=error))
                result[axis] = dimensions.broadcast_of(result[axis], size)
    return tuple(result)


def broadcast_to(x: Value, shape: Sequence[Dim]) -> Value:
    shape = tuple(shape)
    if x.shape == shape:
        return x
    if not x.shape:
        x = Reshape((1,) * len(shape))(x)
        return x if x.shape == shape else Broadcast(shape)(x)
    message = ErrorTemplate("the shape {} cannot be broadcast to {}.", x.shape, shape)
    require(len(shape) - x.ndim, ">=", message)
    x = reshape(x, (1,) * (len(shape) - x.ndim) + x.shape)
    for size, target in zip(x.shape, shape):
        require((size - 1) * (size - target), "==", message)
    return x if x.shape == shape else Broadcast(shape)(x)


def require_shape(x: Value, shape: Sequence[Dim], message: ErrorTemplate) -> Value:
    """Require that `x` has the sizes of `shape`, and give it that shape's very expressions."""
    shape = tuple(shape)
    require(x.ndim - len(shape), "==", message)
    for size, wanted in zip(x.shape, shape):
        require(size - wanted, "==", message)
    return with_shape(x, shape)


def with_shape(x: Value, shape: Shape) -> Value:
    """`x` under another expression for its shape, which must come to the same sizes."""
    return x if x.shape == shape else Slice((0,) * x.ndim, (1,) * x.ndim, shape)(x)


def alias(x: Value) -> Value:
    """A second name for a value, so that a gradient can be taken for some of its uses alone."""
    return Slice((0,) * x.ndim, (1,) * x.ndim, x.shape)(x)


def slice_axis(x: Value, axis: int, start: Dim, count: Dim, step: int = 1) -> Value:
    steps = tuple(step if other == axis else 1 for other in range(x.ndim))
    return Slice(replaced((0,) * x.ndim, axis, start), steps, replaced(x.shape, axis, count))(x)


def flip(x: Value, axes: Sequence[int]) -> Value:
    for axis in axes:
        x = slice_axis(x, axis, x.shape[axis] - 1, x.shape[axis], -1)
    return x


def split(x: Value, axis: int, sizes: Sequence[Dim]) -> list[Value]:
    parts: list[Value] = []
    start: Dim = 0
    for size in sizes:
        parts.append(slice_axis(x, axis, start, size))
        start = start + size
    return parts


def pad_to(x: Value, lows: Shape, shape: Shape, fill: Number = 0) -> Value:
    if shape == x.shape and all(low == 0 for low in lows):
        return x
    return Pad(lows, shape, convert_number(fill, x.dtype))(x)


def pad(x: Value, lows: Shape, highs: Shape, fill: Number = 0) -> Value:
    shape = tuple(low + size + high for low, size, high in zip(lows, x.shape, highs))
    return pad_to(x, lows, shape, fill)


def spread(x: Value, axis: int, step: int) -> Value:
    """Follow each element along `axis` with `step - 1` zeros."""
    if step == 1:
        return x
    size = x.shape[axis]
    column = reshape(x, replaced(x.shape, axis, size, 1))
    padded = pad_to(column, (0,) * column.ndim, replaced(x.shape, axis, size, step))
    return reshape(padded, replaced(x.shape, axis, size * step))


def concatenate(parts: Sequence[Value], axis: int) -> Value:
    first, conformed = parts[0], []
    for part in parts:
        template = f"the shapes {{}} and {{}} must agree on every axis but axis {axis}."
        message = ErrorTemplate(template, first.shape, part.shape)
        require(part.ndim - first.ndim, "==", message)
        conformed.append(
            require_shape(part, replaced(first.shape, axis, part.shape[axis]), message)
        )
    return Concatenate(axis)(*conformed) if len(parts) > 1 else first
