"""Reading images between their pixels, at places that come from data."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from sporule._core import check
from sporule._core.check import Count, Real, Sizes
from sporule._core.tensor import Tensor
from sporule._ops.elementwise.rounding import _clipped, _nearest
from sporule._ops.inputs import Indices, Unchecked
from sporule._ops.operator import Operator
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Dim, Shape, larger
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, constant, floor, iota, place_index, reshape, select
from sporule_compiler.primitives.indexing import Sources
from sporule_compiler.transforms.effects import size_from
from sporule_runtime.dtypes import BOOL, FLOAT32, FLOATS, INT64, NUMBERS


class _Tap(NamedTuple):
    """A whole position along an axis, and its weight. Outside the image it reads zero."""

    place: Value
    weight: Value | int = 1


def _linear(position: Value) -> list[_Tap]:
    below = floor(position)
    return [_Tap(below, 1 - (position - below)), _Tap(below + 1, position - below)]


def _weighed(pixel: Value, weight: Value) -> Value:
    """With no weight, a pixel that is not finite adds nothing. Others give the weight a slope."""
    counts = primitives.not_equal(weight, 0) | (primitives.absolute(pixel) < math.inf)
    return select(counts, pixel, 0) * weight


def _sample(x: Value, sources: Sources, shape: Shape, axes: Sequence[Sequence[_Tap]]) -> Value:
    """`axes` has the taps for each axis of `x` that follows no axis of the result."""
    sizes = [size for size, source in zip(x.shape, sources) if source is None]
    total = constant(0, x.dtype)
    for corner in itertools.product(*axes):
        places, weight, inside = [], constant(1, x.dtype), constant(True, BOOL)
        for tap, size in zip(corner, sizes):
            check.at_least("each size of the image", size, 1)
            fits = (tap.place >= 0) & (tap.place < constant(size, tap.place.dtype))
            place = primitives.minimum(
                cast(select(fits, tap.place, 0), INT64), constant(size - 1, INT64)
            )
            places.append(primitives.broadcast_to(place, shape))
            weight, inside = weight * tap.weight, inside & fits
        total = total + _weighed(select(inside, primitives.Gather(sources)(x, *places), 0), weight)
    return total


def _columns(name: str, x: Value, count: int) -> list[Value]:
    check.rank(name, x, 2)
    x = check.shaped(name, x, (*x.shape[:-1], count))
    return [
        primitives.drop_axes(part, [x.ndim - 1])
        for part in primitives.split(x, x.ndim - 1, [1] * count)
    ]


class GridSampler2D(Operator, dtypes=FLOATS, wide=True):
    """Reads an image at the grid's (x, y) points, which run from -1 to 1 across it."""

    interpolation_mode: Literal["bilinear", "nearest"] = "bilinear"
    padding_mode: Literal["zeros", "border", "reflection"] = "zeros"
    align_corners: bool = False

    _rank: ClassVar[int] = 2

    def _position(self, coordinate: Value, size: Dim) -> Value:
        margin = 0 if self.align_corners else 0.5
        span = constant(size - 1, coordinate.dtype) + 2 * margin
        along = (coordinate + 1) * 0.5
        if self.padding_mode == "reflection":
            along = 1 - primitives.absolute(along - floor(along * 0.5) * 2 - 1)
        if self.padding_mode == "border":
            # An infinite coordinate times a span of zero would be NaN.
            along = _clipped(along, 0, 1)
        position = along * span - margin
        if self.padding_mode == "zeros":
            return position
        last = constant(size - 1, coordinate.dtype)
        # On the last pixel there is no slope, least of all one towards the zeros beyond it.
        return select(position <= 0, 0, select(position >= last, last, position))

    def compute(self, input: Value, grid: Value) -> Value:
        check.rank("input", input, self._rank + 2, self._rank + 2)
        check.rank("grid", grid, input.ndim, input.ndim)
        check.same_dtype(input=input, grid=grid)
        grid = check.shaped("grid", grid, (input.shape[0], *grid.shape[1:]))
        grid = reshape(grid, (grid.shape[0], 1, *grid.shape[1:]))
        coordinates = reversed(_columns("grid", grid, self._rank))
        positions = list(map(self._position, coordinates, input.shape[2:]))
        is_linear = self.interpolation_mode == "bilinear"
        axes = [_linear(x) if is_linear else [_Tap(_nearest(x))] for x in positions]
        shape = (*input.shape[:2], *grid.shape[2:-1])
        return _sample(input, (0, 1, *[None] * self._rank), shape, axes)


class GridSampler3D(GridSampler2D):
    """Reads a volume at the grid's (x, y, z) points, which run from -1 to 1 across it."""

    _rank = 3


def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: Literal["bilinear", "nearest"] = "bilinear",
    padding_mode: Literal["zeros", "border", "reflection"] = "zeros",
    align_corners: bool | None = False,
) -> Tensor:
    """Reads an image or a volume at the grid's points, which run from -1 to 1 across it."""
    kind = GridSampler3D if input.ndim == 5 else GridSampler2D
    return kind(mode, padding_mode, align_corners or False)(input, grid)


class ROIAlign(Operator, dtypes=FLOATS, wide=True):
    """The mean of a grid of samples in each bin of each region (image, x1, y1, x2, y2).

    With a `sample_num` of 0, a bin has about one for each pixel. No gradient reaches the regions.
    """

    pooled_height: Count
    pooled_width: Count
    spatial_scale: check.Positive
    sample_num: int = 2
    roi_end_mode: Annotated[int, check.Limit("0 or 1", lambda mode: mode in (0, 1))] = 1

    def _samples(self, start: Value, end: Value, bins: int, size: Dim) -> tuple[Value, Value]:
        """The positions and the weights along one axis, as (regions, bins, samples)."""
        start, end = (reshape(x, (x.size, 1, 1)) for x in (start, end + self.roi_end_mode))
        length = primitives.maximum((end - start) * self.spatial_scale, 1) / bins
        most: Dim = self.sample_num
        count = constant(most, start.dtype)
        if self.sample_num <= 0:
            count = -floor(-length)
            longest = primitives.maximum(primitives.reduce_max(cast(count, INT64), [0]), 0)
            most = size_from(longest, is_count=True)
        numbers, samples = (iota((bins, most), (axis,), start.dtype) for axis in (0, 1))
        position = start * self.spatial_scale + (numbers + (samples + 0.5) / count) * length
        end = constant(size, start.dtype)
        counts = (samples < count) & (position >= -1) & (position <= end)
        return _clipped(position, 0, end - 1), cast(counts, start.dtype) / count

    def compute(self, features: Value, rois: Unchecked) -> Value:
        check.dtype("rois", rois.dtype, FLOATS)
        rois = cast(rois, features.dtype)
        check.rank("features", features, 4, 4)
        check.rank("rois", rois, 2, 2)
        image, left, top, right, bottom = _columns("rois", primitives.stop_gradient(rois), 5)
        (regions,), (images, channels, height, width) = image.shape, features.shape
        rows = self._samples(top, bottom, self.pooled_height, height)
        columns = self._samples(left, right, self.pooled_width, width)
        rows_at, row_weights = (reshape(x, (*x.shape, 1, 1, 1)) for x in rows)
        columns_at, weights = (reshape(x, (regions, 1, 1, *x.shape[1:], 1)) for x in columns)
        # With the channels innermost, one position serves them all.
        shape = (*rows[0].shape, *columns[0].shape[1:], channels)
        image = place_index(primitives.check_index(image, images, False, "image"), shape, 0)
        axes = [[_Tap(image)], _linear(rows_at), _linear(columns_at)]
        samples = _weighed(
            _sample(features, (None, 5, None, None), shape, axes), row_weights * weights
        )
        pooled = primitives.drop_axes(primitives.reduce_sum(samples, (2, 4)), (2, 4))
        return primitives.move_axis(pooled, 3, 1)


class CropAndResize(Operator, dtypes=NUMBERS):
    """Resizes boxes (y1, x1, y2, x2), in shares of channels-last images, to one size."""

    method: Literal["bilinear", "nearest", "bilinear_v2"] = "bilinear"
    extrapolation_value: Real = 0.0

    def _axis(self, start: Value, end: Value, count: Dim, size: Dim) -> tuple[Value, Value]:
        """The positions along one axis as (boxes, count), and whether each is inside."""
        start, end = (reshape(x, (x.size, 1)) for x in (start, end))
        steps, last = iota((count,), (0,), start.dtype), constant(size - 1, start.dtype)
        if self.method == "bilinear_v2":
            start, end = (floor(x * (last + 1)) for x in (start, end))
            span = primitives.maximum(end - start, 0)
            within = (steps + 0.5) * (span + 1) / constant(count, start.dtype) - 0.5
            position = _clipped(start + _clipped(within, 0, span), 0, last)
        else:
            share = steps / constant(larger(count - 1, 1), start.dtype)
            share = select(constant(count, INT64) > 1, share, 0.5)
            position = (start * (1 - share) + end * share) * last
        return position, (position >= 0) & (position <= last)

    def compute(self, x: Value, boxes: Unchecked, box_index: Indices, crop_size: Sizes) -> Value:
        check.rank("x", x, 4, 4)
        check.rank("boxes", boxes, 2, 2)
        check.dtype("boxes", boxes.dtype, FLOATS)
        if len(crop_size) != 2:
            check.refuse("crop_size", "a height and a width", crop_size)
        top, left, bottom, right = _columns("boxes", cast(boxes, FLOAT32), 4)
        shape = (top.size, *crop_size, x.shape[3])
        check.sizes("crop_size", shape)
        rows = self._axis(top, bottom, shape[1], x.shape[1])
        columns = self._axis(left, right, shape[2], x.shape[2])
        down, down_fits = (reshape(part, (*part.shape, 1, 1)) for part in rows)
        across, fits = (reshape(part, (shape[0], 1, shape[2], 1)) for part in columns)
        image = primitives.check_index(
            check.shaped("box_index", box_index, top.shape), x.shape[0], False
        )
        axes = [
            [_Tap(floor(at + 0.5))] if self.method == "nearest" else _linear(at)
            for at in (down, across)
        ]
        taps = [[_Tap(place_index(image, shape, 0))], *axes]
        found = _sample(cast(x, FLOAT32), (None, None, None, 3), shape, taps)
        return select(down_fits & fits, found, self.extrapolation_value)


def crop_and_resize(
    image: Tensor,
    boxes: Tensor,
    box_indices: Tensor,
    crop_size: Any,
    method: Any = "bilinear",
    extrapolation_value: float = 0.0,
) -> Tensor:
    """Resizes boxes (y1, x1, y2, x2), in shares of channels-last images, to one size."""
    return CropAndResize(method, extrapolation_value)(image, boxes, box_indices, crop_size)
