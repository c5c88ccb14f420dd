"""Resizing images, one axis after another."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any, Literal

from sporule._core import check
from sporule._core.check import Size, Sizes
from sporule._core.numbers import TracedNumber, as_number
from sporule._core.tensor import Tensor
from sporule._ops.arrays.rearranging import _repeated
from sporule._ops.neural.pooling import (
    adaptive_avg_pool1d,
    adaptive_avg_pool2d,
    adaptive_avg_pool3d,
)
from sporule._ops.operator import Operator, fixed
from sporule._ops.spellings import entry
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Dim, exact_quotient, larger, smaller
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import (
    absolute,
    cast,
    composites,
    constant,
    equal,
    floor_divide,
    select,
)
from sporule_compiler.transforms.effects import size_from
from sporule_runtime.dtypes import FLOAT64, FLOATS, INT64

_RANKS = {"linear": 1, "bilinear": 2, "bicubic": 2, "trilinear": 3}
_Mode = Literal["nearest", "nearest-exact", "linear", "bilinear", "bicubic", "trilinear", "area"]
_Factors = check.Positive | tuple[check.Positive, ...]
_LARGEST_DENOMINATOR = 1 << 20


def _cubic(distance: Value, slope: float) -> Value:
    """The kernel of Keys, 1981, which has this slope at a distance of 1."""
    x = absolute(distance)
    near = (x * (slope + 2) - (slope + 3)) * x * x + 1
    return select(x <= 1, near, (((x - 5) * x + 8) * x - 4) * slope)


def _step(size: Dim, count: Dim, method: str, grid: str, scale: float | None) -> list[Value]:
    """The source's pixels for each of the result's, as a numerator and a denominator."""
    if grid == "corners":
        return [constant(size - 1, INT64), constant(larger(count - 1, 1), INT64)]
    sizes = old, new = [constant(size, INT64), constant(count, INT64)]
    if scale is None:
        return sizes
    step = (1 / Fraction(scale)).limit_denominator(_LARGEST_DENOMINATOR).as_integer_ratio()
    if (method, grid) == ("nearest", "edges") or method == "clamped cubic":
        return [constant(part, INT64) for part in step]
    # As in MindSpore and PyTorch, a factor counts for nothing where it leaves the size as it
    # was, or where nearest pixels come out doubled.
    is_plain = equal(new, old) | equal(new, old * 2) if method == "nearest" else equal(new, old)
    return [select(is_plain, plain, part) for plain, part in zip(sizes, step)]


def _resized_axis(
    x: Value, axis: int, count: Dim, method: str, grid: str, scale: float | None
) -> Value:
    """`grid` says what meets: the "corners"' centres, the images' edges, or only the "start".

    Positions are exact fractions, which a float32 would round to the wrong pixel of a long axis.
    """
    size = x.shape[axis]
    check.at_least("each size", smaller(size, count), 1)
    times = exact_quotient(count, size) if scale is None else None
    if method == "nearest" and grid != "corners" and times is not None:
        return _repeated(x, axis, times, interleaves=True)
    top, bottom = _step(size, count, method, grid, scale)
    numerator, divisor = primitives.iota((count,), (0,)) * (top * 2), bottom * 2
    if grid == "edges":
        numerator = numerator + (top - bottom)

    def at(place: Value) -> Value:
        return primitives.take(x, primitives.minimum(primitives.maximum(place, 0), last), axis)

    def weighed(place: Value, weight: Value) -> Value:
        # An infinite pixel times no weight would be NaN.
        return select(equal(weight, 0), 0, at(place)) * weight

    last = constant(size - 1, INT64)
    if method == "nearest":
        return at(floor_divide(numerator if grid == "start" else numerator + bottom, divisor))
    below = floor_divide(numerator, divisor)
    share = cast(numerator - below * divisor, x.dtype) / cast(divisor, x.dtype)
    share = primitives.reshape(share, (count, *[1] * (x.ndim - 1 - axis)))
    if method == "linear":
        return at(below) * (1 - share) + weighed(below + 1, share)
    taps = range(-1, 3)
    # PyTorch's "clamped cubic" has one kernel for every grid, and repeats the image's edge.
    is_shared = (method, grid) == ("cubic", "edges")
    weights = [_cubic(share - tap, -0.5 if is_shared else -0.75) for tap in taps]
    if is_shared:
        # As in MindSpore, pixels beyond the image then have no weight, and the rest share theirs.
        places = (primitives.reshape(below + tap, share.shape) for tap in taps)
        weights = [select((n >= 0) & (n <= last), weight, 0) for n, weight in zip(places, weights)]
        total = sum(weights[1:], weights[0])
        weights = [weight / total for weight in weights]
    first, *others = (weighed(below + tap, weight) for tap, weight in zip(taps, weights))
    return sum(others, first)


@entry()
def _resize(
    x: Value, size: Sizes, method: str, grid: str, scales: tuple[float, ...] | None = None
) -> Value:
    check.rank("x", x, len(size) + 2, len(size) + 2)
    if method != "nearest":
        check.dtype("x", x.dtype, FLOATS)
    result = wide = primitives.widen(x)
    for axis, count in enumerate(size, 2):
        scale = scales[axis - 2] if scales and not scales[axis - 2].is_integer() else None
        result = _resized_axis(result, axis, count, method, grid, scale)
    if all(scale.is_integer() for scale in scales or ()):
        result = composites.Resize(method, grid).mark(result, wide)
    return cast(result, x.dtype)


class _Resize(Operator):
    def grid(self) -> str:
        corners, centres = (getattr(self, x) for x in ("align_corners", "half_pixel_centers"))
        if corners and centres:
            check.refuse("half_pixel_centers", "False where 'align_corners' is True", True)
        return "corners" if corners else "edges" if centres else "start"

    def _validate(self) -> None:
        self.grid()


class ResizeNearestNeighborV2(_Resize):
    """Resizes images by taking the nearest pixel."""

    align_corners: bool = False
    half_pixel_centers: bool = False

    def compute(self, x: Value, size: Sizes) -> Value:
        return _resize(x, size, "nearest", self.grid())


class ResizeBilinearV2(ResizeNearestNeighborV2, dtypes=FLOATS):
    """Resizes images by linear interpolation."""

    def compute(self, x: Value, size: Sizes) -> Value:
        return _resize(x, size, "linear", self.grid())


class ResizeBicubic(ResizeBilinearV2):
    """Resizes images by cubic interpolation."""

    def compute(self, x: Value, size: Sizes) -> Value:
        return _resize(x, size, "cubic", self.grid())


class ResizeNearestNeighbor(_Resize):
    """Resizes images by taking the nearest pixel.

    Attributes:
        size: The new height and width.
        align_corners: If True, the corner pixels of the input and the result line up.
        half_pixel_centers: If True, the outer edges line up instead. Only one may be True.

    Args:
        x: Images of shape `(N, C, H, W)`.

    Returns:
        Images of shape `(N, C, *size)`.

    Examples:
        >>> ops.ResizeNearestNeighbor((1, 4))(Tensor([[[[1.0, 2.0]]]])).tolist()
        [[[[1.0, 1.0, 2.0, 2.0]]]]
    """

    size: Sizes
    align_corners: bool = False
    half_pixel_centers: bool = False

    def compute(self, x: Value) -> Value:
        return _resize(x, self.size, "nearest", self.grid())


class ResizeBilinear(ResizeNearestNeighbor, dtypes=FLOATS):
    """Resizes images by linear interpolation along the height and the width.

    Attributes:
        size: The new height and width.
        align_corners: If True, the corner pixels of the input and the result line up.
        half_pixel_centers: If True, the outer edges line up instead. Only one may be True.

    Args:
        x: Images of shape `(N, C, H, W)`.

    Returns:
        Images of shape `(N, C, *size)`.

    Examples:
        >>> ops.ResizeBilinear((1, 3), align_corners=True)(Tensor([[[[1.0, 2.0]]]])).tolist()
        [[[[1.0, 1.5, 2.0]]]]
    """

    def compute(self, x: Value) -> Value:
        return _resize(x, self.size, "linear", self.grid())


class ResizeLinear1D(Operator, dtypes=FLOATS):
    """Resizes the last axis by linear interpolation."""

    coordinate_transformation_mode: Literal["align_corners", "half_pixel"] = "align_corners"

    def compute(self, x: Value, size: Sizes | Size) -> Value:
        grid = "edges" if self.coordinate_transformation_mode == "half_pixel" else "corners"
        return _resize(x, size if isinstance(size, tuple) else (size,), "linear", grid)


def _scaled(size: Any, scale: float) -> Any:
    """The product in float64, rounded down. A dynamic size stays dynamic."""
    if not isinstance(size, TracedNumber):
        return math.floor(size * scale)
    ratio = Fraction(scale).limit_denominator(_LARGEST_DENOMINATOR)
    if float(ratio) == scale and Fraction(scale) >= ratio - ratio / (1 << 54):
        return size * ratio.numerator // ratio.denominator
    # Products with this float may fall short of a whole number: 90 * 0.7 is less than 63.
    product = cast(size.value, FLOAT64) * scale
    return as_number(size_from(cast(product, INT64), is_count=True))


@check.arguments
def interpolate(
    input: Tensor,
    size: Any = None,
    scale_factor: _Factors | None = None,
    mode: _Mode = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
) -> Tensor:
    """Resizes the axes after the first two, to a size or by a factor."""
    return _interpolated(input, size, scale_factor, mode, align_corners, recompute_scale_factor)


def _interpolated(
    input: Tensor,
    size: Any,
    scale_factor: Any,
    mode: str,
    align_corners: bool | None,
    recompute_scale_factor: bool | None = None,
    cubic: str = "cubic",
) -> Tensor:
    rank, scales = _RANKS.get(mode, input.ndim - 2), None
    check.rank("input", input, max(rank, 1) + 2, min(rank, 3) + 2)
    if (size is None) == (scale_factor is None):
        check.refuse("size", "given where 'scale_factor' is not, and only there", size)
    if align_corners is not None and mode not in _RANKS:
        check.refuse("align_corners", f"None for the mode {mode!r}", align_corners)
    given: Any = size if scale_factor is None else scale_factor
    each = (
        tuple(given)
        if isinstance(given, tuple | list) or getattr(given, "shape", None)
        else (given,) * rank
    )
    if len(each) != rank:
        check.refuse("size", f"like 'scale_factor', one number or {rank}", given)
    if scale_factor is not None:
        scales = None if recompute_scale_factor else tuple(map(float, each))
        each = tuple(_scaled(size, float(scale)) for size, scale in zip(input.shape[2:], each))
    if mode == "area":
        pools = {1: adaptive_avg_pool1d, 2: adaptive_avg_pool2d, 3: adaptive_avg_pool3d}
        return pools[rank](input, each)
    method = cubic if mode == "bicubic" else "linear" if mode in _RANKS else "nearest"
    grid = "corners" if align_corners else "start" if mode == "nearest" else "edges"
    return _resize(input, each, method, grid, scales)


upsample = interpolate


class UpsampleNearest3D(Operator):
    """Resizes volumes by taking the nearest element, to a size or by a factor for each axis."""

    def _method(self) -> tuple[str, str]:
        return "nearest", "start"

    def compute(
        self,
        x: Value,
        output_size: Sizes | None = None,
        scales: tuple[check.Positive, ...] | None = None,
    ) -> Value:
        check.rank("x", x, 5, 5)
        if bool(output_size) == bool(scales) or len(output_size or scales or ()) != 3:
            check.refuse("output_size", "3 sizes, unless 'scales' has 3 factors", output_size)
        factors = tuple(map(float, scales or ()))
        scaled = (math.floor(fixed(size) * scale) for size, scale in zip(x.shape[2:], factors))
        return _resize(x, output_size or tuple(scaled), *self._method(), factors or None)


class UpsampleTrilinear3D(UpsampleNearest3D, dtypes=FLOATS):
    """Resizes volumes by linear interpolation, to a size or by a factor for each axis."""

    align_corners: bool = False

    def _method(self) -> tuple[str, str]:
        return "linear", "corners" if self.align_corners else "edges"
