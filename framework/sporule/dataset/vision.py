"""Transforms of images: arrays of (height, width, channels), or Pillow's images.

The geometric ones give the kind that they were given. The random ones among those treat several
columns alike.
"""

from __future__ import annotations

import enum
import functools
import importlib
import io
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporule import _check as check
from sporule import _exports
from sporule._check import Chance, Count, Counts, NotNegative, Paddings, Positive, Real
from sporule.common import dtype as dtypes
from sporule.dataset._streams import alike, generator
from sporule.dataset.transforms import _Transform

__getattr__ = _exports.absent(__name__)

_Reals = tuple[Real, ...]
_Range = NotNegative | _Reals
_Fill = int | tuple[int, ...]
_FORMATS = "AVIF", "BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP"


class Inter(enum.IntEnum):
    """Ways to interpolate. All are Pillow's, which smooth an image that they shrink."""

    NEAREST = 0
    ANTIALIAS = 1
    BILINEAR = LINEAR = 2
    BICUBIC = CUBIC = 3
    AREA = 4
    PILCUBIC = 5


class Border(enum.StrEnum):
    """Ways to pad."""

    CONSTANT = "constant"
    EDGE = "edge"
    REFLECT = "reflect"
    SYMMETRIC = "symmetric"


@functools.cache
def _pillow(module: str = "Image") -> Any:
    return importlib.import_module(f"PIL.{module}")


def _filter(interpolation: Inter) -> int:
    return int(Inter.BICUBIC if interpolation is Inter.PILCUBIC else interpolation)


def _pair(name: str, given: Any) -> tuple[Any, Any]:
    pair = given if isinstance(given, tuple) else (given, given)
    return pair if len(pair) == 2 else check.refuse(name, "a number or a pair", given)


def _array(image: Any, most_axes: float = 3) -> NDArray[Any]:
    array = np.asarray(image)
    if not 2 <= array.ndim <= most_axes:
        raise ValueError(f"an image needs 2 or 3 axes, but got {array.shape}. Is it decoded?")
    return array


def _size(image: Any) -> tuple[int, int]:
    return _array(image).shape[:2] if isinstance(image, np.ndarray) else image.size[::-1]


def _as_array(function: Callable[[NDArray[Any]], NDArray[Any]], image: Any) -> Any:
    result = function(_array(image))
    return result if isinstance(image, np.ndarray) else _pillow().fromarray(result)


def _as_image(function: Callable[[Any], Any], image: Any) -> Any:
    if not isinstance(image, np.ndarray):
        return function(image)
    array = _array(image)
    if array.dtype == np.uint8 and array.shape[2:] in ((), (3,)):
        return np.array(function(_pillow().fromarray(array)))
    if array.ndim == 3:
        return np.stack([_as_image(function, plane) for plane in array.transpose(2, 0, 1)], 2)
    return np.array(function(_pillow().fromarray(array.astype(np.float32)))).astype(array.dtype)


def _decoded(data: Any, then: Callable[[Any], Any] = np.array) -> Any:
    known = set(_pillow().registered_extensions().values())
    formats = [x for x in _FORMATS if x in known]
    try:
        # Decoding alone reads none of a PNG's checksums over its pixels.
        _pillow().open(io.BytesIO(data), formats=formats).verify()
    except _pillow().UnidentifiedImageError:
        raise ValueError(f"the data is not an image in any of the formats {_FORMATS}.") from None
    image = _pillow().open(io.BytesIO(data), formats=formats)
    try:
        if image.mode.startswith("I"):
            # Pillow would clip 16-bit samples, and not scale them.
            image = _pillow().fromarray((np.asarray(image) >> 8).astype(np.uint8))
        image = image.convert("RGBA") if "transparency" in image.info else image
        return then(image.convert("RGB"))
    except MemoryError:
        raise MemoryError(f"Cannot allocate an image of width and height {image.size}.") from None


def _jointly(call: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    """Lets a random transform take several columns, such as an image and its mask."""

    @functools.wraps(call)
    def each(self: Any, image: Any, *others: Any) -> Any:
        if not others:
            return call(self, image)
        if len(set(sizes := [_size(x) for x in (image, *others)])) > 1:
            raise ValueError(f"For '{type(self).__name__}', the sizes {sizes} must be the same.")
        return alike(functools.partial(call, self), (image, *others))

    return each


class Decode(_Transform):
    """Turns a file's bytes into an RGB image, whatever colours it has."""

    _is_slow = True

    @check.arguments
    def __init__(self, to_pil: bool = False) -> None:
        self.to_pil = to_pil

    def __call__(self, data: Any) -> Any:
        return _decoded(data, lambda image: image) if self.to_pil else _decoded(data)


class ToPIL(_Transform):
    """Turns an array into Pillow's image."""

    def __call__(self, image: Any) -> Any:
        if not isinstance(image, np.ndarray):
            return image
        return _pillow().fromarray(image[..., 0] if image.shape[2:] == (1,) else _array(image))


class HWC2CHW(_Transform):
    """Moves the channels first. An image with no such axis stays as it is."""

    def __call__(self, image: Any) -> Any:
        array = _array(image)
        return array.transpose(2, 0, 1) if array.ndim == 3 else array


class ToTensor(_Transform):
    """Moves the channels first, and divides by 255."""

    @check.arguments
    def __init__(self, output_type: dtypes.Type = dtypes.float32) -> None:
        self.output_type = output_type

    def __call__(self, image: Any) -> Any:
        planes = np.atleast_3d(_array(image)).transpose(2, 0, 1)
        return (planes / np.float32(255)).astype(self.output_type.numpy, copy=False)


class Rescale(_Transform):
    """`image * rescale + shift`, in float32."""

    @check.arguments
    def __init__(self, rescale: Real, shift: Real) -> None:
        self.rescale, self.shift = np.float32(rescale), np.float32(shift)

    def __call__(self, image: Any) -> Any:
        return np.asarray(image, np.float32) * self.rescale + self.shift


class Normalize(_Transform):
    """`(image - mean) / std` for each channel, in float32. By default the channels come last."""

    @check.arguments
    def __init__(self, mean: _Reals, std: tuple[Positive, ...], is_hwc: bool = True) -> None:
        if len(mean) != len(std):
            check.refuse("std", "as long as 'mean'", std)
        shape, self.is_hwc = (-1,) if is_hwc else (-1, 1, 1), is_hwc
        self.mean, self.std = (np.array(x, np.float32).reshape(shape) for x in (mean, std))

    def __call__(self, image: Any) -> Any:
        array = _array(image, math.inf).astype(np.float32, copy=False)
        channels = 1 if array.ndim < 3 else array.shape[-1 if self.is_hwc else -3]
        if len(self.mean) not in (1, channels):
            raise ValueError(
                f"For 'Normalize', {len(self.mean)} means do not fit an image of shape "
                f"{array.shape} with is_hwc={self.is_hwc}."
            )
        return ((array - self.mean) / self.std).reshape(array.shape)


class Resize(_Transform):
    """Resizes to (height, width). An int is the new shorter side."""

    @check.arguments
    def __init__(self, size: Counts, interpolation: Inter = Inter.LINEAR) -> None:
        self.size = size if isinstance(size, int) else _pair("size", size)
        self.interpolation = interpolation

    def __call__(self, image: Any) -> Any:
        old, size = _size(image), self.size
        new = tuple(x * size // min(old) for x in old) if isinstance(size, int) else size
        return _as_image(lambda x: x.resize(new[::-1], _filter(self.interpolation)), image)


def _padded(array: NDArray[Any], sides: tuple[int, ...], fill: _Fill, mode: str) -> NDArray[Any]:
    left, top, right, bottom = sides
    amounts = [(top, bottom), (left, right), (0, 0)][: array.ndim]
    if mode != "constant":
        return np.pad(array, amounts, mode)  # type: ignore[call-overload]
    (height, width), shape = array.shape[:2], [n + sum(x) for n, x in zip(array.shape, amounts)]
    result = np.full(shape, fill, array.dtype)
    result[top : top + height, left : left + width] = array
    return result


def _cropped(image: Any, top: int, left: int, height: int, width: int) -> Any:
    if isinstance(image, np.ndarray):
        return image[top : top + height, left : left + width]
    return image.crop((left, top, left + width, top + height))


class Pad(_Transform):
    """Pads every side alike, or by (across, down), or by (left, top, right, bottom)."""

    @check.arguments
    def __init__(
        self, padding: Paddings, fill_value: _Fill = 0, padding_mode: Border = Border.CONSTANT
    ):
        sides = (padding,) if isinstance(padding, int) else padding
        if len(sides) not in (1, 2, 4):
            check.refuse("padding", "an int, or 2 or 4 of them", padding)
        self.padding, self.fill_value = sides * (4 // len(sides)), fill_value
        self.padding_mode = padding_mode

    def __call__(self, image: Any) -> Any:
        return _as_array(
            lambda x: _padded(x, self.padding, self.fill_value, self.padding_mode), image
        )


class CenterCrop(_Transform):
    """Takes the middle. A smaller image is first padded with zeros."""

    @check.arguments
    def __init__(self, size: Counts) -> None:
        self.size = _pair("size", size)

    def __call__(self, image: Any) -> Any:
        down, across = (max(new - old, 0) for new, old in zip(self.size, _size(image)))
        if down or across:
            image = Pad((-(-across // 2), -(-down // 2), across // 2, down // 2))(image)
        top, left = ((old - new) // 2 for new, old in zip(self.size, _size(image)))
        return _cropped(image, top, left, *self.size)


class RandomCrop(Pad):
    """Pads, and takes a part at a random place."""

    @check.arguments
    def __init__(
        self,
        size: Counts,
        padding: Paddings | None = None,
        pad_if_needed: bool = False,
        fill_value: _Fill = 0,
        padding_mode: Border = Border.CONSTANT,
    ) -> None:
        super().__init__(padding or 0, fill_value, padding_mode)
        self.size, self.pad_if_needed = _pair("size", size), pad_if_needed

    @_jointly
    def __call__(self, image: Any) -> Any:
        image = super().__call__(image) if any(self.padding) else image
        down, across = (max(new - old, 0) for new, old in zip(self.size, _size(image)))
        if down or across:
            if not self.pad_if_needed:
                raise ValueError(f"For 'RandomCrop', {self.size} does not fit in {_size(image)}.")
            image = Pad((across, down), self.fill_value, self.padding_mode)(image)
        top, left = (
            int(generator().integers(old - new + 1)) for new, old in zip(self.size, _size(image))
        )
        return _cropped(image, top, left, *self.size)


class RandomResizedCrop(_Transform):
    """Takes a part with a random share of the area and a random shape, and resizes it."""

    @check.arguments
    def __init__(
        self,
        size: Counts,
        scale: tuple[NotNegative, ...] = (0.08, 1.0),
        ratio: tuple[Positive, ...] = (3 / 4, 4 / 3),
        interpolation: Inter = Inter.BILINEAR,
        max_attempts: Count = 10,
    ) -> None:
        self.scale, self.ratio = _pair("scale", scale), _pair("ratio", ratio)
        self.resize, self.max_attempts = Resize(_pair("size", size), interpolation), max_attempts

    def _box(self, height: int, width: int) -> tuple[int, int, int, int]:
        draws = generator()
        for _ in range(self.max_attempts):
            area = height * width * draws.uniform(*self.scale)
            ratio = math.exp(draws.uniform(math.log(self.ratio[0]), math.log(self.ratio[1])))
            down, across = round(math.sqrt(area / ratio)), round(math.sqrt(area * ratio))
            if 0 < down <= height and 0 < across <= width:
                top, left = draws.integers([height - down + 1, width - across + 1]).tolist()
                return top, left, down, across
        down = max(min(height, round(width / self.ratio[0])), 1)
        across = max(min(width, round(height * self.ratio[1])), 1)
        return (height - down) // 2, (width - across) // 2, down, across

    @_jointly
    def __call__(self, image: Any) -> Any:
        return self.resize(_cropped(image, *self._box(*_size(image))))


class RandomCropDecodeResize(RandomResizedCrop):
    """`Decode` and `RandomResizedCrop` in one."""

    _is_slow = True

    def __call__(self, image: Any) -> Any:
        return np.array(_decoded(image, super().__call__))


class RandomHorizontalFlip(_Transform):
    """Swaps left and right with the chance `prob`."""

    _axis = 1

    @check.arguments
    def __init__(self, prob: Chance = 0.5) -> None:
        self.prob = prob

    @_jointly
    def __call__(self, image: Any) -> Any:
        flips = generator().random() < self.prob
        return _as_array(lambda x: np.flip(x, self._axis), image) if flips else image


class RandomVerticalFlip(RandomHorizontalFlip):
    """Swaps top and bottom with the chance `prob`."""

    _axis = 0


class RandomRotation(_Transform):
    """Turns anticlockwise by a random angle, within a pair of degrees or within ± one."""

    @check.arguments
    def __init__(
        self,
        degrees: _Range,
        resample: Inter = Inter.NEAREST,
        expand: bool = False,
        center: _Reals | None = None,
        fill_value: _Fill = 0,
    ) -> None:
        self.degrees = (
            _pair("degrees", degrees) if isinstance(degrees, tuple) else (-degrees, degrees)
        )
        self.options, self.fill_value = (_filter(resample), expand, center), fill_value

    @_jointly
    def __call__(self, image: Any) -> Any:
        angle, fill = generator().uniform(*self.degrees), self.fill_value

        def turned(x: Any) -> Any:
            colour = (fill,) * len(x.getbands()) if isinstance(fill, int) else fill
            return x.rotate(angle, *self.options, fillcolor=colour)

        return _as_image(turned, image)


def _hue_turned(image: Any, turns: float) -> Any:
    if image.mode != "RGB":
        return image
    hue, *others = image.convert("HSV").split()
    hue = hue.point(lambda level: (level + round(turns * 255)) % 256)
    return _pillow().merge("HSV", [hue, *others]).convert("RGB")


class RandomColorAdjust(_Transform):
    """Changes an image of bytes in four ways, in a random order. Each is a range, or a spread."""

    @check.arguments
    def __init__(
        self,
        brightness: _Range = (1, 1),
        contrast: _Range = (1, 1),
        saturation: _Range = (1, 1),
        hue: _Range = (0, 0),
    ) -> None:
        factors = {"Brightness": brightness, "Contrast": contrast, "Color": saturation}
        self.ranges = [
            (name, _pair(name, x) if isinstance(x, tuple) else (max(1 - x, 0), 1 + x))
            for name, x in factors.items()
        ] + [("", _pair("hue", hue) if isinstance(hue, tuple) else (-hue, hue))]

    def __call__(self, image: Any) -> Any:
        if isinstance(image, np.ndarray) and image.dtype != np.uint8:
            raise TypeError(f"For 'RandomColorAdjust', an image must be uint8, not {image.dtype}.")
        draws = generator()
        for name, limits in (self.ranges[n] for n in draws.permutation(len(self.ranges))):
            if (amount := draws.uniform(*limits)) != bool(name):
                image = _as_image(functools.partial(self._changed, name, amount), image)
        return image

    @staticmethod
    def _changed(name: str, amount: float, image: Any) -> Any:
        if not name:
            return _hue_turned(image, amount)
        return getattr(_pillow("ImageEnhance"), name)(image).enhance(amount)


class CutOut(_Transform):
    """Zeroes squares at random places. They may hang over the edge."""

    @check.arguments
    def __init__(self, length: Count, num_patches: Count = 1, is_hwc: bool = True) -> None:
        self.length, self.num_patches, self.is_hwc = length, num_patches, is_hwc

    def __call__(self, image: Any) -> Any:
        result = _array(image).copy()
        view = result if self.is_hwc or result.ndim == 2 else result.transpose(1, 2, 0)
        for centre in generator().integers(view.shape[:2], size=(self.num_patches, 2)):
            starts = centre - self.length // 2
            view[tuple(slice(max(start, 0), start + self.length) for start in starts)] = 0
        return result


__all__ = [
    name
    for name, kind in globals().items()
    if isinstance(kind, type) and kind.__module__ == __name__
]
