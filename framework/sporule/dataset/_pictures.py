"""Image operations. As in MindSpore, OpenCV does them for arrays, and Pillow for PIL images."""

from __future__ import annotations

import functools
import importlib
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Fill = int | tuple[int, ...]

_OPENCV_TYPES = np.uint8, np.uint16, np.int16, np.float32, np.float64
_MOST_CHANNELS = 4
OTHER_SPACES = "CMYK", "HSV", "LAB", "YCbCr"
_INDEXED = "1", "P", "PA"


@functools.cache
def pillow(module: str = "Image") -> Any:
    return importlib.import_module(f"PIL.{module}")


@functools.cache
def opencv() -> Any:
    import cv2

    # A fork can leave its pool of threads locked, and the cores belong to training anyway.
    cv2.setNumThreads(0)
    return cv2


def load_libraries() -> None:
    """Import the libraries in a transform's constructor, and not later on a pipeline's thread.

    A child that is forked while that thread imports would hang.
    """
    pillow("ImageEnhance")
    pillow().init()
    opencv()


def is_pil_image(image: Any) -> bool:
    return hasattr(image, "getbands")


def as_array(image: Any, most_axes: float = 3) -> NDArray[Any]:
    array = np.asarray(image.convert("L") if is_pil_image(image) and image.mode == "1" else image)
    if not 2 <= array.ndim <= most_axes:
        raise ValueError(f"an image needs 2 or 3 axes, but got {array.shape}. Is it decoded?")
    return array


def size_of(image: Any) -> tuple[int, int]:
    return image.size[::-1] if is_pil_image(image) else as_array(image).shape[:2]


def _rounded(values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Interpolation overshoots at an edge, and an integer must not wrap there."""
    if dtype.kind in "iu" and values.dtype.kind == "f":
        values = np.rint(values).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    return values >= 0.5 if dtype.kind == "b" else values.astype(dtype, copy=False)


def _in_opencv(function: Callable[[NDArray[Any], slice], Any], array: NDArray[Any]) -> Any:
    """Calls `function` on a few channels at a time, in a type that OpenCV takes."""
    planes = np.atleast_3d(array if array.dtype in _OPENCV_TYPES else array.astype(np.float64))
    groups = [slice(n, n + _MOST_CHANNELS) for n in range(0, planes.shape[2], _MOST_CHANNELS)]
    # Intel's routines, which MindSpore's build lacks, round otherwise. Each thread has the switch.
    ipp = opencv().ipp
    was_used = ipp.useIPP()
    try:
        ipp.setUseIPP(False)
        parts = [function(planes[..., group], group) for group in groups]
    finally:
        ipp.setUseIPP(was_used)
    result = parts[0] if len(parts) == 1 else np.dstack(parts)
    return _rounded(result.reshape(result.shape[:2] + array.shape[2:]), array.dtype)


def _in_pillow(function: Callable[[Any], Any], array: NDArray[Any]) -> Any:
    if array.dtype == np.uint8 and array.shape[2:] in ((), (3,)):
        return np.array(function(pillow().fromarray(array)))
    if array.ndim == 3:
        return np.dstack([_in_pillow(function, plane) for plane in array.transpose(2, 0, 1)])
    return _rounded(np.array(function(pillow().fromarray(array.astype(np.float32)))), array.dtype)


def _like(image: Any, array: NDArray[Any]) -> Any:
    """These pixels, with the mode, palette and transparency of `image`."""
    result = image.crop((0, 0, array.shape[1], array.shape[0]))
    result.frombytes((pillow().fromarray(array) if image.mode == "1" else array).tobytes())
    return result


def _channel_fill(fill: Fill, array: NDArray[Any]) -> NDArray[Any]:
    """A value for each channel. A grey image takes a colour's first, as in MindSpore."""
    channels = math.prod(array.shape[2:])
    values = np.array([fill] * channels if isinstance(fill, int) else fill)
    if channels > 1 and len(values) not in (1, channels):
        raise ValueError(f"the 'fill_value' {fill} does not fit {channels} channels.")
    values = np.resize(values, channels)
    if array.dtype.kind in "iu" and (values.astype(array.dtype) != values).any():
        raise ValueError(f"the 'fill_value' {fill} does not fit an image of {array.dtype}.")
    return values


def _fill_colour(fill: Fill, image: Any) -> Any:
    """A grey level or an RGB colour, in the image's mode. In a palette, an int is an index."""
    if image.mode == "P":
        return fill
    colour, bands = (fill,) * 3 if isinstance(fill, int) else fill, len(image.getbands())
    if bands == 1 or image.mode in ("LA", "PA"):
        return colour[0] if bands == 1 else (colour[0], colour[1] if len(colour) == 2 else 255)
    if len(colour) == 3 and image.mode in OTHER_SPACES:
        return pillow().new("RGB", (1, 1), colour).convert(image.mode).getpixel((0, 0))
    return colour


def _filter(interpolation: str, image: Any) -> Any:
    names = {"ANTIALIAS": "LANCZOS", "AREA": "BOX", "PILCUBIC": "BICUBIC"}
    name = "NEAREST" if image.mode in _INDEXED else names.get(interpolation, interpolation)
    return pillow().Resampling[name]


def _flag(interpolation: str) -> int:
    name = interpolation.removeprefix("BI").removeprefix("PIL")
    return getattr(opencv(), f"INTER_{name}")


def resized(image: Any, size: tuple[int, ...], interpolation: str) -> Any:
    def resize(picture: Any) -> Any:
        return picture.resize(size[::-1], _filter(interpolation, picture))

    if is_pil_image(image) and image.mode == "I;16B":
        # Pillow would mix up the two bytes of each sample.
        native = pillow().fromarray(as_array(image).astype("<u2"))
        return _like(image, np.asarray(resize(native), ">u2"))
    if is_pil_image(image):
        return resize(image)
    if interpolation == "ANTIALIAS":
        return _in_pillow(resize, as_array(image))
    if interpolation == "PILCUBIC":
        # MindSpore's copy of Pillow's method always goes across first.
        return _in_pillow(
            lambda x: resize(x.resize((size[1], x.height), _filter(interpolation, x))),
            as_array(image),
        )
    flag = _flag(interpolation)
    return _in_opencv(
        lambda planes, _: opencv().resize(planes, size[::-1], interpolation=flag), as_array(image)
    )


def cropped(image: Any, top: int, left: int, height: int, width: int) -> Any:
    if is_pil_image(image):
        return image.crop((left, top, left + width, top + height))
    return as_array(image)[top : top + height, left : left + width].copy()


def flipped(image: Any, axis: int) -> Any:
    if is_pil_image(image):
        return image.transpose(pillow().Transpose["FLIP_LEFT_RIGHT" if axis else "FLIP_TOP_BOTTOM"])
    array = as_array(image)
    if array.dtype in _OPENCV_TYPES and array.shape[2:] == (3,) and array.size:
        # NumPy would copy one pixel at a time, which takes fifty times as long.
        return opencv().flip(array, axis)
    return np.flip(array, axis).copy()


def padded(image: Any, sides: tuple[int, ...], fill: Fill, mode: str) -> Any:
    (left, top, right, bottom), (height, width) = sides, size_of(image)
    if mode != "constant":
        array = np.asarray(image)
        amounts = [(top, bottom), (left, right), (0, 0)][: array.ndim]
        result = np.pad(array, amounts, mode)  # type: ignore[call-overload]
        return _like(image, result) if is_pil_image(image) else result
    if is_pil_image(image):
        if image.mode.startswith("I;16"):
            return _like(image, padded(as_array(image), sides, fill, mode))
        result, colour = (
            image.crop((-left, -top, width + right, height + bottom)),
            _fill_colour(fill, image),
        )
        if image.mode == "P" and isinstance(colour, tuple):
            colour = _index_of(colour, result)
        result.paste(colour, (0, 0, *result.size))
        result.paste(image, (left, top))
        return result
    array = as_array(image)
    shape = top + height + bottom, left + width + right, *array.shape[2:]
    result = np.full(shape, _channel_fill(fill, array), array.dtype)
    result[top : top + height, left : left + width] = array
    return result


def _index_of(colour: tuple[int, ...], image: Any) -> int:
    """Where a colour is in the image's palette, which gains it if need be."""
    index = image.palette.getcolor(colour, image)
    image.load()
    return index


def rotated(
    image: Any, angle: float, interpolation: str, expand: bool, center: Any, fill: Fill
) -> Any:
    if interpolation == "ANTIALIAS":
        if angle % 90 or center:
            raise ValueError("In a rotation, ANTIALIAS takes right angles and no 'center'.")
        interpolation = "NEAREST"
    if is_pil_image(image):
        options = {"angle": angle, "expand": expand, "center": center}
        return warped_picture(image, "rotate", interpolation, fill, **options)
    array, cv2 = as_array(image), opencv()
    size = np.array(array.shape[1::-1])
    matrix = cv2.getRotationMatrix2D(center or ((size - 1) / 2).tolist(), angle % 360, 1)
    if expand:
        corners = cv2.boxPoints(((0, 0), size.tolist(), angle % 360))
        box = np.ptp(corners, axis=0)
        matrix[:, 2] += (box - size) / 2
        size = np.rint(box).astype(int)
    return warped_array(array, cv2.warpAffine, matrix, size.tolist(), interpolation, fill)


def warped_array(
    array: NDArray[Any],
    warp: Callable[..., Any],
    matrix: NDArray[Any],
    size: Sequence[int],
    interpolation: str,
    fill: Fill,
) -> Any:
    """Applies one of OpenCV's warps. `size` is the result's width and height."""
    flag, values = _flag(interpolation), _channel_fill(fill, array)

    def warped(planes: NDArray[Any], group: slice) -> Any:
        return warp(planes, matrix, size, flags=flag, borderValue=values[group].tolist())

    return _in_opencv(warped, array)


def warped_picture(image: Any, warp: str, interpolation: str, fill: Fill, **options: Any) -> Any:
    """Calls the image's `rotate` or `transform`."""

    def warped(picture: Any) -> Any:
        resample = _filter("BILINEAR" if interpolation == "AREA" else interpolation, picture)
        colour = _fill_colour(fill, picture)
        if picture.mode == "P" and isinstance(colour, tuple):
            colour = _index_of(colour, picture := picture.copy())
        return getattr(picture, warp)(resample=resample, fillcolor=colour, **options)

    # Pillow would interpolate the two bytes of a sample as if they were pixels.
    is_wide = image.mode.startswith("I;16")
    return _like(image, _in_pillow(warped, as_array(image))) if is_wide else warped(image)


def recoloured(image: Any, changes: list[tuple[str, float]]) -> Any:
    """Changes "Brightness", "Contrast", "Color" or "Hue" in turn. Alpha stays as it is."""
    if is_pil_image(image):
        return _recoloured_picture(image, changes)
    array = as_array(image)
    if array.dtype != np.uint8 or math.prod(array.shape[2:]) > 4:
        raise TypeError(
            "For 'RandomColorAdjust', an image must be uint8, with at most 4 channels, "
            f"but got {array.dtype} of shape {array.shape}."
        )
    result = np.atleast_3d(array).copy()
    count = 1 if result.shape[2] < 3 else 3
    colours = np.ascontiguousarray(result[..., [0, 0, 0]] if count == 1 else result[..., :3])
    for name, amount in changes:
        colours = _recoloured_array(colours, name, float(np.float32(amount)))
    result[..., :count] = colours[..., :count]
    return result.reshape(array.shape)


def _hue_steps(turns: float) -> int:
    return int(turns * 255) % 256


def _recoloured_array(colours: NDArray[Any], name: str, amount: float) -> Any:
    cv2 = opencv()
    if name == "Brightness":
        return cv2.convertScaleAbs(colours, alpha=amount)
    if name == "Hue":
        turned = cv2.cvtColor(colours, cv2.COLOR_RGB2HSV_FULL)
        turned[..., 0] += np.uint8(_hue_steps(amount))
        return _in_opencv(lambda planes, _: cv2.cvtColor(planes, cv2.COLOR_HSV2RGB_FULL), turned)
    grey = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
    if name == "Contrast":
        grey[:] = round(grey.mean())
    return cv2.addWeighted(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), 1 - amount, colours, amount, 0)


def _recoloured_picture(image: Any, changes: list[tuple[str, float]]) -> Any:
    if image.mode[0] in "IF":
        raise TypeError(
            f"For 'RandomColorAdjust', an image must have 8 bits, but got the mode {image.mode}."
        )
    if not changes:
        return image

    def changed(picture: Any) -> Any:
        for name, amount in changes:
            picture = enhanced(picture, name, amount)
        return picture

    return in_plain_mode(changed, image)


def enhanced(picture: Any, name: str, amount: float) -> Any:
    """Shifts the hue of a grey or RGB picture, or applies a class of Pillow's `ImageEnhance`."""
    if name != "Hue":
        return getattr(pillow("ImageEnhance"), name)(picture).enhance(amount)
    if picture.mode == "L":
        return picture
    hue, *others = picture.convert("HSV").split()
    hue = hue.point([(level + _hue_steps(amount)) % 256 for level in range(256)])
    return pillow().merge("HSV", [hue, *others]).convert("RGB")


def plain(image: Any) -> Any:
    """The picture in grey or RGB, with alpha if it has any."""
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    return image.convert(f"{mode}A" if image.has_transparency_data else mode)


def in_plain_mode(function: Callable[[Any], Any], image: Any) -> Any:
    """Calls `function` on the picture in grey or RGB, and gives back its alpha and its mode."""
    source = plain(image)
    mode = source.mode.removesuffix("A")
    result = function(source.convert(mode))
    if source.mode != mode:
        result.putalpha(source.getchannel("A"))
    # A palette has no room for the new colours.
    return result if image.mode in (*_INDEXED, mode) else result.convert(image.mode)
