"""Transforms that paint over a rectangle."""

from __future__ import annotations

import math
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray

from sporule._core import check
from sporule._core.check import Chance, Count, Index, NotNegative, Positive, Real
from sporule.dataset import _pictures
from sporule.dataset._pictures import as_array
from sporule.dataset._streams import generator
from sporule.dataset._transform_base import _ordered, _Transform, _within

_Colour = Annotated[Real | tuple[Real, ...], _within(0, 255)]


def _canvas(array: NDArray[Any], inplace: bool) -> NDArray[Any]:
    return array if inplace and array.flags.writeable else array.copy()


def _paint(part: NDArray[Any], value: _Colour) -> None:
    """Fills a part whose channels come last."""
    if isinstance(value, tuple) and part.shape[2:] != (len(value),):
        raise ValueError(f"the 'value' {value} does not fit {math.prod(part.shape[2:])} channels.")
    part[...] = _pictures._rounded(np.array(value, float), part.dtype)


class Erase(_Transform):
    """Fills a rectangle with `value`. It may hang over the right or the bottom edge."""

    @check.arguments
    def __init__(
        self,
        top: Index,
        left: Index,
        height: Count,
        width: Count,
        value: _Colour = 0.0,
        inplace: bool = False,
    ) -> None:
        self.place = slice(top, top + height), slice(left, left + width)
        self.value, self.inplace = value, inplace

    def __call__(self, image: Any) -> Any:
        result = _canvas(as_array(image), self.inplace)
        if not result[self.place].size:
            raise ValueError(f"For 'Erase', the rectangle is outside an image of {result.shape}.")
        _paint(result[self.place], self.value)
        return result


class RandomErasing(_Transform):
    """With the chance `prob`, fills a random rectangle of an array whose channels come first.

    `scale` is its share of the area, and `ratio` its width over its height. The `value` "random"
    gives standard normal noise.
    """

    @check.arguments
    def __init__(
        self,
        prob: Chance = 0.5,
        scale: tuple[NotNegative, ...] = (0.02, 0.33),
        ratio: tuple[Positive, ...] = (0.3, 3.3),
        value: _Colour | Literal["random"] = 0,
        inplace: bool = False,
        max_attempts: Count = 10,
    ) -> None:
        self.scale, self.ratio = _ordered("scale", scale), _ordered("ratio", ratio)
        self.prob, self.value, self.inplace, self.max_attempts = prob, value, inplace, max_attempts

    def __call__(self, image: Any) -> Any:
        if not isinstance(image, np.ndarray) or image.ndim != 3:
            raise TypeError(
                "For 'RandomErasing', an image must be an array of (channels, height, width), as "
                f"'ToTensor' gives, but got {check.describe(image)}."
            )
        draws, (_, height, width) = generator(), image.shape
        if draws.random() >= self.prob:
            return image
        for _ in range(self.max_attempts):
            area, ratio = height * width * draws.uniform(*self.scale), draws.uniform(*self.ratio)
            across = round(math.sqrt(area * ratio))
            down = round(across / ratio)
            if down < height and across < width:
                top, left = draws.integers([height - down + 1, width - across + 1])
                result = _canvas(image, self.inplace)
                part = result[:, top : top + down, left : left + across].transpose(1, 2, 0)
                if isinstance(self.value, str):
                    part[...] = _pictures._rounded(draws.standard_normal(part.shape), part.dtype)
                else:
                    _paint(part, self.value)
                return result
        return image
