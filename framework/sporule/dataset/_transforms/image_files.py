"""Functions that read, write and measure images."""

from __future__ import annotations

import enum
import io
import math
import os
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from sporule._core import check
from sporule.dataset._pictures import as_array, is_pil_image, opencv, pillow
from sporule.dataset._transform_base import _within

_Path = str | os.PathLike[str]
_Quality = Annotated[int, _within(1, 100)]
_Level = Annotated[int, _within(0, 9)]


class ImageReadMode(enum.IntEnum):
    """The channels that `read_image` gives: those that suit the file, one, or three."""

    UNCHANGED = 0
    GRAYSCALE = 1
    COLOR = 2


def get_image_size(image: Any) -> list[int]:
    """The height and width of an image, or of the images in a batch."""
    if is_pil_image(image):
        return [image.height, image.width]
    shape = as_array(image, math.inf).shape
    return list(shape if len(shape) == 2 else shape[-3:-1])


def get_image_num_channels(image: Any) -> int:
    """How many channels an image has, or the images in a batch."""
    if is_pil_image(image):
        return len(image.getbands())
    shape = as_array(image, math.inf).shape
    return 1 if len(shape) == 2 else shape[-1]


@check.arguments
def read_file(filename: _Path) -> NDArray[np.uint8]:
    """A file's bytes, as a vector."""
    return np.fromfile(filename, np.uint8)


@check.arguments
def write_file(filename: _Path, data: Any) -> None:
    """Write a vector of uint8 to a file."""
    array = np.asarray(data)
    if array.dtype != np.uint8 or array.ndim != 1:
        check.refuse("data", "a vector of uint8", check.describe(data), TypeError)
    Path(filename).write_bytes(array.tobytes())


@check.arguments
def read_image(filename: _Path, mode: ImageReadMode = ImageReadMode.UNCHANGED) -> NDArray[np.uint8]:
    """Decode a file to an array of (height, width, channels), of uint8 and without alpha.

    `GRAYSCALE` and `COLOR` also turn the image as its EXIF data says.
    """
    cv2, data = opencv(), read_file(filename)
    unchanged = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_IGNORE_ORIENTATION
    flag = (unchanged, cv2.IMREAD_GRAYSCALE, cv2.IMREAD_COLOR)[mode]
    try:
        image = cv2.imdecode(data, flag) if data.size else None
    except cv2.error as error:
        raise ValueError(f"Cannot read the image '{filename}': {error}") from error
    if image is None:
        raise ValueError(f"Cannot read the image '{filename}': it is damaged, or it is no image.")
    return np.atleast_3d(image)[..., ::-1].copy()


def _encoded(image: Any, kind: str, **options: int) -> NDArray[np.uint8]:
    array = np.asarray(image)
    if array.dtype != np.uint8:
        check.refuse("image", "of type uint8", array.dtype, TypeError)
    if array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,)):
        check.refuse("image", "grey or RGB, with its channels last", f"the shape {array.shape}")
    picture = pillow().fromarray(array[..., 0] if array.shape[2:] == (1,) else array)
    picture.save(file := io.BytesIO(), kind, **options)
    return np.frombuffer(file.getbuffer(), np.uint8)


@check.arguments
def encode_jpeg(image: Any, quality: _Quality = 75) -> NDArray[np.uint8]:
    """The bytes of a JPEG file, from a grey or RGB array of uint8."""
    return _encoded(image, "JPEG", quality=quality)


@check.arguments
def encode_png(image: Any, compression_level: _Level = 6) -> NDArray[np.uint8]:
    """The bytes of a PNG file, from a grey or RGB array of uint8."""
    return _encoded(image, "PNG", compress_level=compression_level)


@check.arguments
def write_jpeg(filename: _Path, image: Any, quality: _Quality = 75) -> None:
    """Write a grey or RGB array of uint8 to a JPEG file."""
    write_file(filename, _encoded(image, "JPEG", quality=quality))


@check.arguments
def write_png(filename: _Path, image: Any, compression_level: _Level = 6) -> None:
    """Write a grey or RGB array of uint8 to a PNG file."""
    write_file(filename, _encoded(image, "PNG", compress_level=compression_level))
