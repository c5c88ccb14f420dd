"""Transforms that cut an image, or bring it to a size."""

from __future__ import annotations

import enum
from typing import Any

import numpy as np

from sporule._core import check
from sporule._core.check import Count, Counts, Index, Paddings
from sporule.dataset import _pictures
from sporule.dataset._pictures import Fill, as_array, cropped, size_of
from sporule.dataset._streams import generator
from sporule.dataset._transform_base import _pair, _same_for_all_images, _Transform
from sporule.dataset.vision import Border, CenterCrop, Inter, Resize


def _require_room(owner: object, needed: tuple[int, ...], room: tuple[int, ...]) -> None:
    if needed[0] > room[0] or needed[1] > room[1]:
        raise ValueError(f"For '{type(owner).__name__}', {needed} does not fit in {room}.")


class Crop(_Transform):
    """Takes the part of `size` whose top left corner is at (top, left)."""

    @check.arguments
    def __init__(self, coordinates: tuple[Index, ...], size: Counts) -> None:
        self.coordinates, self.size = _pair("coordinates", coordinates), _pair("size", size)

    def __call__(self, image: Any) -> Any:
        (top, left), (height, width) = self.coordinates, self.size
        _require_room(self, (top + height, left + width), size_of(image))
        return cropped(as_array(image), top, left, height, width)


class ResizedCrop(Crop):
    """Takes a part, and resizes it. An int `size` gives a square."""

    @check.arguments
    def __init__(
        self,
        top: Index,
        left: Index,
        height: Count,
        width: Count,
        size: Counts,
        interpolation: Inter = Inter.BILINEAR,
    ) -> None:
        super().__init__((top, left), (height, width))
        self.resize = Resize(_pair("size", size), interpolation)

    def __call__(self, image: Any) -> Any:
        return self.resize(super().__call__(image))


class FiveCrop(_Transform):
    """Gives five parts: top left, top right, bottom left, bottom right and middle."""

    @check.arguments
    def __init__(self, size: Counts) -> None:
        self.size, self.middle = _pair("size", size), CenterCrop(size)

    def __call__(self, image: Any) -> Any:
        _require_room(self, self.size, size_of(image))
        bottom, right = (old - new for new, old in zip(self.size, size_of(image)))
        corners = (cropped(image, y, x, *self.size) for y in (0, bottom) for x in (0, right))
        return *corners, self.middle(image)


class TenCrop(FiveCrop):
    """Gives the parts of `FiveCrop`, and then those of the flipped image."""

    @check.arguments
    def __init__(self, size: Counts, use_vertical_flip: bool = False) -> None:
        super().__init__(size)
        self.axis = 0 if use_vertical_flip else 1
        _pictures.load_libraries()

    def __call__(self, image: Any) -> Any:
        return super().__call__(image) + super().__call__(_pictures.flipped(image, self.axis))


class SliceMode(enum.IntEnum):
    """What `SlicePatches` does where the patches do not divide the image."""

    PAD = 0
    DROP = 1


class SlicePatches(_Transform):
    """Cuts an image into a grid of equal patches, and gives them row by row."""

    @check.arguments
    def __init__(
        self,
        num_height: Count = 1,
        num_width: Count = 1,
        slice_mode: SliceMode = SliceMode.PAD,
        fill_value: int = 0,
    ) -> None:
        self.grid, self.slice_mode = (num_height, num_width), slice_mode
        self.fill_value = fill_value

    def __call__(self, image: Any) -> Any:
        array = as_array(image)
        _require_room(self, self.grid, size_of(array))
        if self.slice_mode is SliceMode.PAD:
            down, across = (-size % count for size, count in zip(array.shape, self.grid))
            array = _pictures.padded(array, (0, 0, across, down), self.fill_value, "constant")
        height, width = (size // count for size, count in zip(array.shape, self.grid))
        places = np.ndindex(self.grid)
        patches = tuple(cropped(array, y * height, x * width, height, width) for y, x in places)
        return patches if len(patches) > 1 else patches[0]


class PadToSize(_Transform):
    """Pads to `size`, with the image at the `offset` (top, left), or else in the middle."""

    @check.arguments
    def __init__(
        self,
        size: Counts,
        offset: Paddings | None = None,
        fill_value: Fill = 0,
        padding_mode: Border = Border.CONSTANT,
    ) -> None:
        self.size = _pair("size", size)
        self.offset = None if offset in (None, ()) else _pair("offset", offset)
        self.fill_value, self.padding_mode = fill_value, padding_mode

    def __call__(self, image: Any) -> Any:
        height, width = size_of(image)
        down, across = self.size[0] - height, self.size[1] - width
        top, left = self.offset or (max(down, 0) // 2, max(across, 0) // 2)
        _require_room(self, (top + height, left + width), self.size)
        sides = left, top, across - left, down - top
        return _pictures.padded(as_array(image), sides, self.fill_value, self.padding_mode)


class RandomResize(_Transform):
    """`Resize` with one of NEAREST, LINEAR, CUBIC and AREA."""

    @check.arguments
    def __init__(self, size: Counts) -> None:
        ways = Inter.NEAREST, Inter.LINEAR, Inter.CUBIC, Inter.AREA
        self.choices = [Resize(size, way) for way in ways]

    @_same_for_all_images
    def __call__(self, image: Any) -> Any:
        return self.choices[generator().integers(len(self.choices))](as_array(image))
