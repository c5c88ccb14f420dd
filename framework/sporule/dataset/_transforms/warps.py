"""Flips, rotations, and affine and perspective warps."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sporule._core import check
from sporule._core.check import Chance, NotNegative, Positive, Real
from sporule.dataset import _pictures
from sporule.dataset._pictures import Fill, as_array, is_pil_image, opencv, pillow, size_of
from sporule.dataset._streams import generator
from sporule.dataset._transform_base import (
    _ordered,
    _pair,
    _Range,
    _Reals,
    _same_for_all_images,
    _spread,
    _Transform,
    _within,
)
from sporule.dataset.vision import Inter

_Shares = Annotated[tuple[Real, ...], _within(-1, 1)]
_Way = Annotated[Inter, check.Limit("other than ANTIALIAS", lambda way: way != Inter.ANTIALIAS)]


class HorizontalFlip(_Transform):
    """Swaps left and right, in an image or in a batch."""

    _axis = 1

    def __init__(self) -> None:
        _pictures.load_libraries()

    def __call__(self, image: Any) -> Any:
        array = as_array(image, math.inf)
        if array.ndim > 3:
            return np.flip(array, self._axis - 3).copy()
        return _pictures.flipped(array, self._axis)


class VerticalFlip(HorizontalFlip):
    """Swaps top and bottom, in an image or in a batch."""

    _axis = 0


class Rotate(_Transform):
    """Turns anticlockwise about `center`, which is (x, y). `expand` makes room for the corners."""

    @check.arguments
    def __init__(
        self,
        degrees: Real,
        resample: Inter = Inter.NEAREST,
        expand: bool = False,
        center: _Reals | None = None,
        fill_value: Fill = 0,
    ) -> None:
        center = _pair("center", center) if center else None
        self.options = float(np.float32(degrees % 360)), resample.name, expand, center, fill_value
        _pictures.load_libraries()

    def __call__(self, image: Any) -> Any:
        return _pictures.rotated(as_array(image), *self.options)


def _direction(angle: float) -> NDArray[np.float32]:
    return np.array([math.cos(angle), math.sin(angle)], np.float32)


def affine_array(
    array: NDArray[Any],
    way: Inter,
    fill: Fill,
    degrees: float = 0,
    shift: ArrayLike = (0, 0),
    scale: float = 1,
    shear: Sequence[float] = (0, 0),
) -> Any:
    """Shears, turns and scales about the middle, and then shifts by pixels."""
    # Each step rounds to float32 as in MindSpore, because that decides ties between two pixels.
    angle, across, down = np.radians(np.array([degrees, *shear], "f"), dtype=float).astype(
        np.float32
    )
    x_axis, slant = _direction(angle - down), _direction(down)[0]
    y_axis = _direction(angle)[::-1] * np.array([-1, 1], "f") - x_axis * math.tan(across) / slant
    linear = np.column_stack([float(scale) * x_axis / slant, float(scale) * y_axis])
    size = array.shape[1::-1]
    middle = (np.array(size, np.float32) - 1) / 2
    offset = ((np.eye(2, dtype=np.float32) - linear) * middle).sum(1) + np.array(shift, np.float32)
    matrix = np.column_stack([linear, offset])
    return _pictures.warped_array(array, opencv().warpAffine, matrix, size, way.name, fill)


def _affine_picture(
    image: Any,
    way: Inter,
    fill: Fill,
    degrees: float,
    shift: Sequence[float],
    scale: float,
    shear: Sequence[float],
) -> Any:
    """For a picture, MindSpore shears by turning each axis further, about another middle."""
    across, down = np.radians(degrees) + np.radians(shear)
    linear = scale * np.array([[np.cos(down), -np.sin(across)], [np.sin(down), np.cos(across)]])
    back, middle = np.linalg.inv(linear), (np.array(image.size) + 1) / 2
    data = np.column_stack([back, middle - back @ (middle + np.round(shift))])
    return _transformed(image, "AFFINE", data.ravel(), way, fill)


def _transformed(image: Any, kind: str, data: NDArray[Any], way: Inter, fill: Fill) -> Any:
    options = {"size": image.size, "method": pillow().Transform[kind], "data": data.tolist()}
    return _pictures.warped_picture(image, "transform", way.name, fill, **options)


class Affine(_Transform):
    """Shears, turns clockwise and scales about the middle, and shifts by shares of the size.

    A pair is (x, y). One `shear` is along x, and like the angle it is in degrees.
    """

    @check.arguments
    def __init__(
        self,
        degrees: Annotated[Real, _within(-180, 180)],
        translate: _Shares,
        scale: Positive,
        shear: Annotated[Real | _Reals, _within(-180, 180)],
        resample: _Way = Inter.NEAREST,
        fill_value: Fill = 0,
    ) -> None:
        self.degrees, self.translate, self.scale = degrees, _pair("translate", translate), scale
        self.shear = _pair("shear", shear) if isinstance(shear, tuple) else (shear, 0)
        self.resample, self.fill_value = resample, fill_value
        _pictures.load_libraries()

    def __call__(self, image: Any) -> Any:
        array = as_array(image)
        shift = np.multiply(self.translate, array.shape[1::-1], dtype=np.float32)
        changes = self.degrees, shift, self.scale, self.shear
        return affine_array(array, self.resample, self.fill_value, *changes)


def _ranges(name: str, given: _Reals) -> list[_Reals]:
    """A range for x and one for y."""
    if len(given) not in (2, 4):
        check.refuse(name, "2 or 4 numbers", given)
    return [given[:2], given[2:] or (0, 0)]


class RandomAffine(_Transform):
    """`Affine` with values drawn from ranges. Four numbers are a range for x and one for y.

    Two numbers in `translate` are a range for x. But for Pillow's image, as in MindSpore, they are
    the largest shifts either way along x and along y.
    """

    @check.arguments
    def __init__(
        self,
        degrees: _Range,
        translate: _Shares | None = None,
        scale: tuple[NotNegative, ...] | None = None,
        shear: _Range | None = None,
        resample: _Way = Inter.NEAREST,
        fill_value: Fill = 0,
    ) -> None:
        self.degrees = _ordered("degrees", _spread(degrees, 0))
        self.scale = _ordered("scale", scale or (1, 1))
        if not self.scale[1]:
            check.refuse("scale", "a range that reaches above 0", scale)
        self.shear = [_ordered("shear", x) for x in _ranges("shear", _spread(shear or 0, 0))]
        translate = translate or (0, 0)
        self.translate = self.picture_translate = _ranges("translate", translate)
        if len(translate) == 2:
            self.picture_translate = [(-abs(x), abs(x)) for x in translate]
        self.resample, self.fill_value = resample, fill_value
        _pictures.load_libraries()

    @_same_for_all_images
    def __call__(self, image: Any) -> Any:
        draws, is_picture = generator(), is_pil_image(image)
        shares = self.picture_translate if is_picture else self.translate
        ranges = self.degrees, self.scale, *shares, *self.shear
        degrees, scale, x, y, *shear = (draws.uniform(min(pair), max(pair)) for pair in ranges)
        height, width = size_of(image)
        changes = self.resample, self.fill_value, degrees, (x * width, y * height), scale, shear
        if is_picture:
            return _affine_picture(image, *changes)
        return affine_array(as_array(image), *changes)


def _in_perspective(image: Any, start: Any, end: Any, way: Inter) -> Any:
    start, end = np.array(start, np.float32), np.array(end, np.float32)
    if is_pil_image(image):
        back = opencv().getPerspectiveTransform(end, start)
        clear = (0,) * len(image.mode) if image.mode in ("LA", "RGBA") else 0
        return _transformed(image, "PERSPECTIVE", back.ravel()[:8], way, clear)
    array, matrix = as_array(image), opencv().getPerspectiveTransform(start, end)
    size = array.shape[1::-1]
    return _pictures.warped_array(array, opencv().warpPerspective, matrix, size, way.name, 0)


class Perspective(_Transform):
    """Warps so that four points, each (x, y), move to four others."""

    @check.arguments
    def __init__(
        self,
        start_points: tuple[_Reals, ...],
        end_points: tuple[_Reals, ...],
        interpolation: _Way = Inter.BILINEAR,
    ) -> None:
        for name, points in [("start_points", start_points), ("end_points", end_points)]:
            if [len(point) for point in points] != [2] * 4:
                check.refuse(name, "four pairs", points)
        self.options = start_points, end_points, interpolation
        _pictures.load_libraries()

    def __call__(self, image: Any) -> Any:
        return _in_perspective(image, *self.options)


class RandomPerspective(_Transform):
    """With the chance `prob`, moves each corner inwards, by up to a share of half the size."""

    @check.arguments
    def __init__(
        self,
        distortion_scale: Chance = 0.5,
        prob: Chance = 0.5,
        interpolation: _Way = Inter.BICUBIC,
    ) -> None:
        self.distortion_scale, self.prob, self.interpolation = distortion_scale, prob, interpolation
        _pictures.load_libraries()

    @_same_for_all_images
    def __call__(self, image: Any) -> Any:
        draws, size = generator(), np.array(size_of(image)[::-1])
        if draws.random() >= self.prob:
            return image
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
        most = (size / 2 * self.distortion_scale).astype(int)
        start, steps = corners * (size - 1), draws.integers(most, size=(4, 2), endpoint=True)
        return _in_perspective(image, start, start + steps * (1 - 2 * corners), self.interpolation)
