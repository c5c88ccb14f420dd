"""Sliding windows over the last axes of a tensor, from which pooling and convolution are built."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sporule_compiler.ir.constraints import ErrorTemplate, require
from sporule_compiler.ir.dimensions import Dim, Shape, ceiling_quotient
from sporule_compiler.ir.graph import Data, Gradients, Primitive, TensorType, Value
from sporule_compiler.primitives import markers, reductions, views
from sporule_compiler.primitives.elementwise import cast, equal, select, widen
from sporule_compiler.primitives.sources import concrete, iota
from sporule_compiler.primitives.views import AxisMap, View
from sporule_runtime.dtypes import INT32


class WindowAxis(NamedTuple):
    """How a window moves along one axis."""

    taps: Dim
    stride: int = 1
    dilation: int = 1

    @property
    def reach(self) -> Dim:
        return (self.taps - 1) * self.dilation + 1

    def positions(self, size: Dim) -> Dim:
        return (size - self.reach) // self.stride + 1


@dataclass(frozen=True)
class Windows(View):
    """(..., *sizes) becomes (..., *positions, *taps)."""

    slidings: tuple[WindowAxis, ...]

    def infer(self, x: TensorType) -> TensorType:
        first = len(x.shape) - len(self.slidings)
        positions = [item.positions(size) for item, size in zip(self.slidings, x.shape[first:])]
        taps = [item.taps for item in self.slidings]
        return TensorType((*x.shape[:first], *positions, *taps), x.dtype)

    def mapping(self, source: Shape) -> Sequence[AxisMap]:
        count = len(self.slidings)
        first = len(source) - count
        return [AxisMap(((axis, 1),)) for axis in range(first)] + [
            AxisMap(((axis, item.stride), (axis + count, item.dilation)))
            for axis, item in enumerate(self.slidings, first)
        ]

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [Fold(self.slidings, x.shape)(grad)]


@dataclass(frozen=True)
class Fold(Primitive):
    """Add every tap of every window into the place that it was read from."""

    slidings: tuple[WindowAxis, ...]
    shape: Shape

    def infer(self, x: TensorType) -> TensorType:
        return TensorType(self.shape, x.dtype)

    def evaluate(self, x: Data) -> Data:
        total = np.zeros(concrete(self.shape), np.float64 if x.dtype.kind in "fV" else x.dtype)
        places = Windows(self.slidings).evaluate(np.arange(total.size).reshape(total.shape))
        np.add.at(total.reshape(-1), places, x.astype(total.dtype))
        return total

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [Windows(self.slidings)(grad)]

    def expand(self, x: Value) -> Value:
        # Each place gathers its own terms, so that threads never add to the same one. Place
        # `stride * step + phase` is tap `stride * overlap + phase` of window `step - overlap`.
        count = len(self.slidings)
        first = len(self.shape) - count
        for axis, item in enumerate(self.slidings, first + count):
            x = views.spread(x, axis, item.dilation)
        shape, merged = list(self.shape[:first]), list(self.shape[:first])
        overlaps, position_maps, tap_maps = [], [], []
        for number, item in enumerate(self.slidings):
            positions, taps = x.shape[first + number], x.shape[first + count + number]
            step, phase, overlap = first + 2 * number, first + 2 * number + 1, first + 2 * count
            overlaps.append(ceiling_quotient(taps, item.stride))
            shape += [positions + overlaps[-1] - 1, item.stride]
            merged.append(shape[-2] * item.stride)
            behind = ((step, 1), (overlap + number, -1))
            position_maps.append(AxisMap(behind, guarded=overlaps[-1] != 1))
            within = ((phase, 1), (overlap + number, item.stride))
            tap_maps.append(AxisMap(within, guarded=overlaps[-1] * item.stride != taps))
        maps = (*(AxisMap(((axis, 1),)) for axis in range(first)), *position_maps, *tap_maps)
        terms = views.Remap((*shape, *overlaps), maps)(x)
        total = reductions.reduce_sum(terms, range(len(shape), terms.ndim))
        return views.pad_to(views.reshape(total, merged), (0,) * len(merged), self.shape)

    def with_batch_axis(self, size: Dim) -> Primitive:
        return Fold(self.slidings, (size, *self.shape))


def require_fit(shape: Shape, slidings: Sequence[WindowAxis]) -> None:
    reach, sizes = tuple(item.reach for item in slidings), shape[len(shape) - len(slidings) :]
    message = ErrorTemplate("a window of {} does not fit in a padded input of {}.", reach, sizes)
    for size, needed in zip(sizes, reach):
        require(size - needed, ">=", message)


def windows(x: Value, slidings: Sequence[WindowAxis]) -> Value:
    require_fit(x.shape, slidings)
    return Windows(tuple(slidings))(x)


def max_pool(x: Value, slidings: Sequence[WindowAxis]) -> Value:
    """The largest element of each window. The first of several takes the whole gradient."""
    taps = windows(widen(x), slidings)
    axes = tuple(range(x.ndim, taps.ndim))

    def to_first_winner(grad: Value, out: Value, taps: Value) -> Gradients:
        winner = reductions.arg_extreme(taps, axes, largest=True, dtype=INT32)
        return [select(equal(iota(taps.shape, axes, INT32), winner), grad, 0)]

    largest = markers.with_gradient(to_first_winner, reductions.reduce_max(taps, axes), taps)
    return cast(reductions.drop_axes(largest, axes), x.dtype)
