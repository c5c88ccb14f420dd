"""Transforms of an image with its boxes. A box is a row of x, y, width, height and any more."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporule._core import check
from sporule._core.check import Chance, Count, Counts, NotNegative, Paddings, Positive
from sporule.dataset import _pictures
from sporule.dataset._pictures import Fill, as_array, cropped, size_of
from sporule.dataset._streams import generator
from sporule.dataset._transform_base import _pair, _Transform
from sporule.dataset._transforms.crops import RandomResize
from sporule.dataset.vision import Border, Inter, Pad, RandomResizedCrop, Resize

_Pair = tuple[NDArray[Any], NDArray[Any]]

# Annotations are rounded, and so are the boxes that an earlier transform has scaled.
_SLACK = 0.05


class _WithBoxes(_Transform):
    def _changed(self, image: NDArray[Any], boxes: NDArray[Any]) -> _Pair:
        """It may write to `boxes`."""
        raise NotImplementedError

    def __call__(self, image: Any, boxes: Any) -> Any:
        image, boxes, name = as_array(image), np.array(boxes, np.float32), type(self).__name__
        boxes = boxes.reshape(0, 4) if boxes.shape == (0,) else boxes
        if boxes.ndim != 2 or boxes.shape[1] < 4:
            raise ValueError(
                f"For '{name}', the boxes must be rows that start with x, y, width and height, "
                f"but got the shape {boxes.shape}."
            )
        room = np.add(image.shape[1::-1], _SLACK)
        fits = (boxes[:, :4] >= -_SLACK).all(1) & (boxes[:, :2] + boxes[:, 2:4] <= room).all(1)
        if not fits.all():
            raise ValueError(
                f"For '{name}', the box {boxes[fits.argmin(), :4].tolist()} of x, y, width and "
                f"height is not inside an image {image.shape[1]} wide and {image.shape[0]} high."
            )
        return self._changed(image, boxes)


def _resized(resize: Callable[[Any], Any], image: NDArray[Any], boxes: NDArray[Any]) -> _Pair:
    result = resize(image)
    boxes[:, :4] *= np.tile(np.divide(result.shape[1::-1], image.shape[1::-1]), 2)
    return result, boxes


def _cropped(image: NDArray[Any], boxes: NDArray[Any], *part: int) -> _Pair:
    """Cuts the boxes too, and drops those that are outside the part."""
    top, left, height, width = part
    starts, size = boxes[:, :2] - np.array([left, top], "f"), np.array([width, height], "f")
    ends = starts + boxes[:, 2:4]
    touches = ((starts <= size) & (ends >= 0)).all(1)
    boxes[:, :2] = starts.clip(0, size)
    boxes[:, 2:4] = ends.clip(0, size) - boxes[:, :2]
    return cropped(image, *part), boxes[touches]


class ResizeWithBBox(_WithBoxes):
    """`Resize`, which scales the boxes too."""

    @check.arguments
    def __init__(self, size: Counts, interpolation: Inter = Inter.LINEAR) -> None:
        self.resize = Resize(size, interpolation)

    def _changed(self, image: NDArray[Any], boxes: NDArray[Any]) -> _Pair:
        return _resized(self.resize, image, boxes)


class RandomResizeWithBBox(_WithBoxes):
    """`RandomResize`, which scales the boxes too."""

    @check.arguments
    def __init__(self, size: Counts) -> None:
        self.resize = RandomResize(size)

    def _changed(self, image: NDArray[Any], boxes: NDArray[Any]) -> _Pair:
        return _resized(self.resize, image, boxes)


class RandomHorizontalFlipWithBBox(_WithBoxes):
    """Swaps left and right with the chance `prob`."""

    _axis = 1

    @check.arguments
    def __init__(self, prob: Chance = 0.5) -> None:
        self.prob = prob
        _pictures.load_libraries()

    def _changed(self, image: NDArray[Any], boxes: NDArray[Any]) -> _Pair:
        if generator().random() >= self.prob:
            return image, boxes
        column = 1 - self._axis
        boxes[:, column] = image.shape[self._axis] - boxes[:, column] - boxes[:, column + 2]
        return _pictures.flipped(image, self._axis), boxes


class RandomVerticalFlipWithBBox(RandomHorizontalFlipWithBBox):
    """Swaps top and bottom with the chance `prob`."""

    _axis = 0


class RandomCropWithBBox(_WithBoxes):
    """`RandomCrop`, which cuts the boxes too, and drops those that it leaves out."""

    @check.arguments
    def __init__(
        self,
        size: Counts,
        padding: Paddings | None = None,
        pad_if_needed: bool = False,
        fill_value: Fill = 0,
        padding_mode: Border = Border.CONSTANT,
    ) -> None:
        self.size, self.pad_if_needed = _pair("size", size), pad_if_needed
        self.style = fill_value, padding_mode
        self.pad = Pad(padding or 0, *self.style)

    def _changed(self, image: NDArray[Any], boxes: NDArray[Any]) -> _Pair:
        # Its attributes are not in the stub.
        pad: Any = self.pad
        image = pad(image)
        down, across = (max(new - old, 0) for new, old in zip(self.size, image.shape))
        if down or across:
            if not self.pad_if_needed:
                raise ValueError(
                    f"For 'RandomCropWithBBox', {self.size} does not fit in {size_of(image)}."
                )
            image = Pad((across, down), *self.style)(image)
        boxes[:, :2] += np.add(pad.padding[:2], (across, down))
        top, left = generator().integers(np.subtract(size_of(image), self.size) + 1).tolist()
        return _cropped(image, boxes, top, left, *self.size)


class RandomResizedCropWithBBox(_WithBoxes):
    """`RandomResizedCrop`, which cuts and scales the boxes, and drops those that it leaves out."""

    @check.arguments
    def __init__(
        self,
        size: Counts,
        scale: tuple[NotNegative, ...] = (0.08, 1.0),
        ratio: tuple[Positive, ...] = (3 / 4, 4 / 3),
        interpolation: Inter = Inter.BILINEAR,
        max_attempts: Count = 10,
    ) -> None:
        # Its private members are not in the stub.
        self.crop: Any = RandomResizedCrop(size, scale, ratio, interpolation, max_attempts)

    def _changed(self, image: NDArray[Any], boxes: NDArray[Any]) -> _Pair:
        return _resized(self.crop.resize, *_cropped(image, boxes, *self.crop._box(*size_of(image))))


class BoundingBoxAugment(_WithBoxes):
    """Applies `transform` to the pixels in each box, with the chance `ratio`."""

    @check.arguments
    def __init__(self, transform: Callable[..., Any], ratio: Chance = 0.3) -> None:
        self.transform, self.ratio = transform, ratio
        self._is_builtin &= getattr(transform, "_is_builtin", False)
        _pictures.load_libraries()

    def _changed(self, image: NDArray[Any], boxes: NDArray[Any]) -> _Pair:
        result, draws = image.copy(), generator()
        for left, top, width, height in boxes[:, :4].astype(int):
            part = result[top : top + height, left : left + width]
            if draws.random() < self.ratio and part.size:
                changed = as_array(self.transform(part.copy()))
                if changed.shape[:2] != part.shape[:2]:
                    changed = _pictures.resized(changed, part.shape[:2], "BILINEAR")
                part[...] = changed
        return result, boxes
