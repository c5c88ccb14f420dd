"""Matrix products and convolutions. All of them expand to one contraction of two views."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from sporule_compiler.ir.constraints import ErrorTemplate
from sporule_compiler.ir.dimensions import Dim, Shape, always_ordered, product
from sporule_compiler.ir.graph import Data, Gradients, Primitive, TensorType, Value
from sporule_compiler.primitives import composites, markers, reductions, views
from sporule_compiler.primitives.elementwise import FusedMultiply, cast
from sporule_compiler.primitives.sources import concrete
from sporule_compiler.primitives.views import replaced, reshape, swap_last_axes, transpose
from sporule_compiler.primitives.windows import Fold, WindowAxis, Windows, require_fit
from sporule_runtime.dtypes import FLOAT32, FLOAT64, FLOATS, INT32, INT64, DType, arithmetic_dtype

# A weight gradient this small cannot keep the threads busy, so each sample gets a partial sum.
_SMALL_WEIGHT = 1 << 15
_PIXELS_WORTH_A_PARTIAL_SUM = 32


def _accumulator(dtype: DType) -> DType:
    if dtype in FLOATS:
        return FLOAT64 if dtype == FLOAT64 else FLOAT32
    return INT64 if dtype.itemsize == 8 else INT32


def _exact(x: Data) -> Data:
    return x.astype(np.float64) if x.dtype in FLOATS else x


@dataclass(frozen=True)
class Contract(Primitive):
    """(*batch, *rows, *depth) times (*batch, *depth, *columns) gives (*batch, *rows, *columns).

    The attributes count axes. It appears only after autodiff, so it has no gradient. The right
    factor, or both, may be 16-bit floats that stand for float32.
    """

    batch: int
    depth: int
    # Whether it is part of a convolution, for which a GPU has its own setting of precision.
    convolves: bool = field(default=False, repr=False)

    def infer(self, a: TensorType, b: TensorType) -> TensorType:
        rows_end, depth_end = len(a.shape) - self.depth, self.batch + self.depth
        assert a.dtype in (b.dtype, FLOAT32) and arithmetic_dtype(b.dtype) == _accumulator(a.dtype)
        assert a.shape[: self.batch] + a.shape[rows_end:] == b.shape[:depth_end], (a, b)
        return TensorType(a.shape[:rows_end] + b.shape[depth_end:], _accumulator(a.dtype))

    def evaluate(self, a: Data, b: Data) -> Any:
        rows_end, depth_end = a.ndim - self.depth, self.batch + self.depth
        batch, depth = a.shape[: self.batch], math.prod(a.shape[rows_end:])
        left = _exact(a).reshape(*batch, math.prod(a.shape[self.batch : rows_end]), depth)
        right = _exact(b).reshape(*batch, depth, math.prod(b.shape[depth_end:]))
        return (left @ right).reshape(a.shape[:rows_end] + b.shape[depth_end:])


def _accumulating(*operands: Value) -> list[Value]:
    return [cast(operand, _accumulator(operand.dtype)) for operand in operands]


@dataclass(frozen=True)
class MatMul(Primitive):
    """The products of two stacks of matrices, with the same leading axes."""

    def infer(self, a: TensorType, b: TensorType) -> TensorType:
        assert a.dtype == b.dtype and a.shape[:-2] + a.shape[-1:] == b.shape[:-1]
        return TensorType(a.shape[:-1] + b.shape[-1:], a.dtype)

    def evaluate(self, a: Data, b: Data) -> Any:
        return _exact(a) @ _exact(b)

    def vjp(self, grad: Value, out: Value, a: Value, b: Value) -> Gradients:
        def stored_like(operand: Value, left: Value, right: Value) -> Value:
            # A transposed operand gets a transposed product, so that no copy turns it round.
            if operand.primitive == swap_last_axes(operand).primitive:
                return swap_last_axes(self(swap_last_axes(right), swap_last_axes(left)))
            return self(left, right)

        return stored_like(a, grad, swap_last_axes(b)), stored_like(b, swap_last_axes(a), grad)

    def batched(self, size: Dim, shared: Gradients, *operands: Value) -> Value:
        return matmul(operands[0], shared[1] or operands[1])

    def expand(self, a: Value, b: Value) -> Value:
        return cast(Contract(a.ndim - 2, 1)(*_accumulating(a, b)), a.dtype)


def fitting(a: Value, b: Value) -> Value:
    """`a`, which must have as many columns as `b` has rows."""
    template = "the shapes {} and {} cannot be multiplied: {} columns meet {} rows."
    message = ErrorTemplate(template, a.shape, b.shape, a.shape[-1], b.shape[-2])
    return views.require_shape(a, a.shape[:-1] + b.shape[-2:-1], message)


def matmul(a: Value, b: Value) -> Value:
    """Multiply the last two axes, and broadcast the others."""
    a = fitting(a, b)
    if b.ndim == 2:
        rows = reshape(a, (product(a.shape[:-1]), a.shape[-1]))
        result = reshape(MatMul()(rows, b), a.shape[:-1] + b.shape[-1:])
    else:
        batch = views.broadcast_shapes(a.shape[:-2], b.shape[:-2])
        result = MatMul()(*(views.broadcast_to(x, batch + x.shape[-2:]) for x in (a, b)))
    return composites.MatrixProduct().mark(result, a, b)


class Geometry(NamedTuple):
    """Relates an input (N, C, *sizes), a weight (O, C / groups, *taps) and an output."""

    slidings: tuple[WindowAxis, ...]
    lows: Shape
    highs: Shape
    groups: Dim

    @property
    def rank(self) -> int:
        return len(self.slidings)

    def padded(self, shape: Shape) -> Shape:
        return (*shape[:2], *(a + b + c for a, b, c in zip(self.lows, shape[2:], self.highs)))

    def by_group(self, x: Value, axis: int) -> Value:
        """Cut an axis of channels into (groups, channels of a group)."""
        return reshape(x, replaced(x.shape, axis, self.groups, x.shape[axis] // self.groups))

    def times(self, size: Dim) -> Geometry:
        return self._replace(groups=self.groups * size)

    def patches(self, x: Value) -> Value:
        """The input as (N, groups, channels, *positions, *taps)."""
        padded = views.pad_to(x, (0, 0, *self.lows), self.padded(x.shape))
        return Windows(self.slidings)(self.by_group(padded, 1))

    def windows(self, x: Value) -> Value:
        """The input as (N, channels, *positions, *taps)."""
        return Windows(self.slidings)(views.pad_to(x, (0, 0, *self.lows), self.padded(x.shape)))

    def reversed(self) -> Geometry:
        """The geometry of the input's gradient as a convolution. The strides must be 1."""
        lows, highs = (
            tuple(item.reach - 1 - padding for item, padding in zip(self.slidings, side))
            for side in (self.lows, self.highs)
        )
        return self._replace(lows=lows, highs=highs)

    def axes(self) -> tuple[range, range]:
        """Where the positions and the taps are, in `patches`."""
        return range(3, 3 + self.rank), range(3 + self.rank, 3 + 2 * self.rank)

    def numpy_patches(self, x: Data) -> Data:
        padding = views.Pad((0, 0, *self.lows), self.padded(x.shape))
        patches = Windows(self.slidings).evaluate(padding.evaluate(_exact(x)))
        return self.numpy_by_group(patches, 1)

    def numpy_by_group(self, x: Data, axis: int) -> Data:
        shape = replaced(x.shape, axis, self.groups, x.shape[axis] // self.groups)
        return _exact(x).reshape(concrete(shape))

    def subscripts(self) -> tuple[str, str, str]:
        """The einsum labels of the patches, the weight and the output, each cut into groups."""
        positions, taps = "xyz"[: self.rank], "uvw"[: self.rank]
        return f"ngc{positions}{taps}", f"goc{taps}", f"ngo{positions}"


def _rows_as_groups(x: Value, axis: int) -> Value:
    """Merge a new leading axis into an axis of channels, so that each row has its own groups."""
    x = views.move_axis(x, 0, axis)
    return reshape(x, (*x.shape[:axis], x.shape[axis] * x.shape[axis + 1], *x.shape[axis + 2 :]))


def _groups_as_rows(x: Value, axis: int, size: Dim, channels: Dim) -> Value:
    return views.move_axis(reshape(x, replaced(x.shape, axis, size, channels)), axis, 0)


def _merge_axes(x: Data, axis: int) -> Data:
    return x.reshape(*x.shape[:axis], x.shape[axis] * x.shape[axis + 1], *x.shape[axis + 2 :])


def _convolve(geometry: Geometry, x: Value, weight: Value) -> Value:
    """`weight` is (groups, channels, *taps, outputs). The result lies channels-last in memory."""
    positions, taps = geometry.axes()
    patches = transpose(geometry.patches(x), [1, 0, *positions, *taps, 2])
    out = Contract(1, 1 + geometry.rank, True)(patches, views.move_axis(weight, 1, -2))
    out = transpose(out, [1, 0, out.ndim - 1, *range(2, out.ndim - 1)])
    return reshape(out, (out.shape[0], out.shape[1] * out.shape[2], *out.shape[3:]))


def _is_depthwise(geometry: Geometry, weight: Shape) -> bool:
    """Whether each group is one channel.

    A product would then have one column, so the convolution is a sum over windows instead, with a
    channel in each vector lane.
    """
    return geometry.groups != 1 and weight[:2] == (geometry.groups, 1)


def _channel_taps(geometry: Geometry, weight: Value) -> Value:
    """A depthwise weight as (1, channels, *ones, *taps), with the channels adjacent in memory."""
    channels, taps = weight.shape[0], weight.shape[2:]
    stored = markers.materialize(views.move_axis(reshape(weight, (channels, *taps)), 0, -1))
    return reshape(views.move_axis(stored, -1, 0), (1, channels, *[1] * geometry.rank, *taps))


def _for_each_tap(geometry: Geometry, x: Value) -> Value:
    return reshape(x, (*x.shape, *[1] * geometry.rank))


def _convolve_depthwise(geometry: Geometry, x: Value, weight: Value) -> Value:
    terms = FusedMultiply()(geometry.windows(x), _channel_taps(geometry, weight))
    axes = range(x.ndim, terms.ndim)
    return reductions.drop_axes(reductions.reduce_sum(terms, axes), axes)


@dataclass(frozen=True)
class Convolution(Primitive):
    geometry: Geometry

    def infer(self, x: TensorType, weight: TensorType) -> TensorType:
        geometry = self.geometry
        assert x.dtype == weight.dtype and x.shape[1] == weight.shape[1] * geometry.groups
        sizes = geometry.padded(x.shape)[2:]
        positions = [item.positions(size) for item, size in zip(geometry.slidings, sizes)]
        return TensorType((x.shape[0], weight.shape[0], *positions), x.dtype)

    def evaluate(self, x: Data, weight: Data) -> Data:
        geometry = self.geometry
        operands = geometry.numpy_patches(x), geometry.numpy_by_group(weight, 0)
        return _merge_axes(np.einsum("{},{}->{}".format(*geometry.subscripts()), *operands), 1)

    def vjp(self, grad: Value, out: Value, x: Value, weight: Value) -> Gradients:
        for_input = ConvolutionInputGradient(self.geometry, x.shape)(grad, weight)
        return for_input, ConvolutionWeightGradient(self.geometry)(x, grad)

    def batched(self, size: Dim, shared: Gradients, *operands: Value) -> Value:
        x, weight = operands
        if shared[1] is not None:
            return _groups_as_rows(self(_rows_as_groups(x, 0), shared[1]), 0, size, x.shape[1])
        wide = Convolution(self.geometry.times(size))
        result = wide(_rows_as_groups(x, 1), _rows_as_groups(weight, 0))
        return _groups_as_rows(result, 1, size, weight.shape[1])

    def expand(self, x: Value, weight: Value) -> Value:
        wide_x, wide_weight = _accumulating(x, weight)
        if _is_depthwise(self.geometry, weight.shape):
            return cast(_convolve_depthwise(self.geometry, wide_x, wide_weight), x.dtype)
        columns_last = views.move_axis(self.geometry.by_group(wide_weight, 0), 1, -1)
        return cast(_convolve(self.geometry, wide_x, columns_last), x.dtype)


@dataclass(frozen=True)
class ConvolutionInputGradient(Primitive):
    """The gradient of a convolution's input, which is also the transposed convolution.

    `shape` is that of the result.
    """

    geometry: Geometry
    shape: Shape

    def infer(self, grad: TensorType, weight: TensorType) -> TensorType:
        assert grad == Convolution(self.geometry).infer(TensorType(self.shape, grad.dtype), weight)
        return TensorType(self.shape, grad.dtype)

    def evaluate(self, grad: Data, weight: Data) -> Data:
        geometry = self.geometry
        operands = geometry.numpy_by_group(weight, 0), geometry.numpy_by_group(grad, 1)
        patches = np.einsum("{1},{2}->{0}".format(*geometry.subscripts()), *operands)
        padded = Fold(geometry.slidings, geometry.padded(self.shape))
        crop = views.Pad((0, 0, *(-low for low in geometry.lows)), self.shape)
        return crop.evaluate(padded.evaluate(_merge_axes(patches, 1)))

    def vjp(self, grad: Value, out: Value, output_grad: Value, weight: Value) -> Gradients:
        for_weight = ConvolutionWeightGradient(self.geometry)(grad, output_grad)
        return Convolution(self.geometry)(grad, weight), for_weight

    def batched(self, size: Dim, shared: Gradients, *operands: Value) -> Value:
        (grad, weight), channels = operands, self.shape[1]
        shape = replaced(self.shape, 1, size * channels)
        wide = ConvolutionInputGradient(self.geometry.times(size), shape)
        result = wide(_rows_as_groups(grad, 1), _rows_as_groups(weight, 0))
        return _groups_as_rows(result, 1, size, channels)

    def expand(self, grad: Value, weight: Value) -> Value:
        wide_grad, wide_weight = _accumulating(grad, weight)
        unit_strides = all(item.stride == 1 for item in self.geometry.slidings)
        method = self._as_convolution if unit_strides else self._as_fold
        return cast(views.with_shape(method(wide_grad, wide_weight), self.shape), grad.dtype)

    def _as_convolution(self, grad: Value, weight: Value) -> Value:
        geometry, flipped = self.geometry.reversed(), views.flip(weight, range(2, weight.ndim))
        if _is_depthwise(geometry, weight.shape):
            return _convolve_depthwise(geometry, grad, flipped)
        return _convolve(geometry, grad, views.move_axis(geometry.by_group(flipped, 0), 2, -1))

    def _as_fold(self, grad: Value, weight: Value) -> Value:
        """A product and a `Fold`, because with a stride a convolution would multiply many zeros."""
        geometry, rank = self.geometry, self.geometry.rank
        if _is_depthwise(geometry, weight.shape):
            patches = _for_each_tap(geometry, grad) * _channel_taps(geometry, weight)
        else:
            pixels = transpose(geometry.by_group(grad, 1), [1, 0, *geometry.axes()[0], 2])
            taps_first = views.move_axis(geometry.by_group(weight, 0), 2, -1)
            patches = Contract(1, 1, True)(pixels, markers.materialize(taps_first))
            patches = transpose(patches, [1, 0, patches.ndim - 1, *range(2, 2 + 2 * rank)])
        padded = geometry.padded(self.shape)
        folded = Fold(geometry.slidings, patches.shape[: -2 * rank] + padded[2:])(patches)
        lows = (0, 0, *(-low for low in geometry.lows))
        return views.pad_to(reshape(folded, padded), lows, self.shape)


@dataclass(frozen=True)
class ConvolutionWeightGradient(Primitive):
    geometry: Geometry

    def infer(self, x: TensorType, grad: TensorType) -> TensorType:
        taps = (item.taps for item in self.geometry.slidings)
        return TensorType((grad.shape[1], x.shape[1] // self.geometry.groups, *taps), x.dtype)

    def evaluate(self, x: Data, grad: Data) -> Data:
        geometry = self.geometry
        operands = geometry.numpy_patches(x), geometry.numpy_by_group(grad, 1)
        return _merge_axes(np.einsum("{0},{2}->{1}".format(*geometry.subscripts()), *operands), 0)

    def vjp(self, grad: Value, out: Value, x: Value, output_grad: Value) -> Gradients:
        for_input = ConvolutionInputGradient(self.geometry, x.shape)(output_grad, grad)
        return for_input, Convolution(self.geometry)(x, grad)

    def batched(self, size: Dim, shared: Gradients, *operands: Value) -> Value:
        x, grad = operands
        wide = ConvolutionWeightGradient(self.geometry.times(size))
        result = wide(_rows_as_groups(x, 1), _rows_as_groups(grad, 1))
        return _groups_as_rows(result, 0, size, grad.shape[2])

    def expand(self, x: Value, grad: Value) -> Value:
        geometry, rank = self.geometry, self.geometry.rank
        shape = self.infer(x.type, grad.type).shape
        positions, taps = geometry.axes()
        wide_x, wide_grad = _accumulating(x, grad)
        if _is_depthwise(geometry, shape):
            terms = geometry.windows(wide_x) * _for_each_tap(geometry, wide_grad)
            total = reductions.reduce_sum(terms, [0, *range(2, x.ndim)])
            return cast(reshape(total, shape), x.dtype)
        patches = geometry.patches(wide_x)
        pixels = transpose(geometry.by_group(wide_grad, 1), [1, 0, *positions, 2])
        few_pixels = always_ordered(product(grad.shape[2:]), _PIXELS_WORTH_A_PARTIAL_SUM)
        if always_ordered(product(shape), _SMALL_WEIGHT) and not few_pixels:
            partial = Contract(2, rank, True)(
                transpose(patches, [1, 0, *taps, 2, *positions]), pixels
            )
            total = reductions.drop_axes(reductions.reduce_sum(partial, [1]), [1])
        else:
            total = Contract(1, 1 + rank, True)(
                transpose(patches, [1, *taps, 2, 0, *positions]), pixels
            )
        total = transpose(total, [0, rank + 2, rank + 1, *range(1, rank + 1)])
        return cast(reshape(total, shape), x.dtype)


def convolution(x: Value, weight: Value, geometry: Geometry) -> Value:
    template = f"an input of shape {{}} does not have the channels for {geometry.groups} group(s) "
    message = ErrorTemplate(template + "of a weight of shape {}.", x.shape, weight.shape)
    x = views.require_shape(x, replaced(x.shape, 1, weight.shape[1] * geometry.groups), message)
    outputs = weight.shape[0] // geometry.groups * geometry.groups
    weight = views.require_shape(weight, replaced(weight.shape, 0, outputs), message)
    require_fit(geometry.padded(x.shape), geometry.slidings)
    return Convolution(geometry)(x, weight)
