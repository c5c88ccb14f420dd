"""From the bytes of a picture's file to RGB."""

from __future__ import annotations

import functools
import io
from collections.abc import Callable
from typing import Any

import numpy as np

from sporule.dataset._pictures import pillow
from sporule.dataset._plain_jpeg import plain_jpeg

_FORMATS = "AVIF", "BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP"
_BITS_PER_SAMPLE = 258
_JPEG_END = b"\xff\xd9"
# Arbitrary bits, with each restart marker among them.
_JPEG_FILLER = b"".join(b"\xa5\x5a" * 16 + bytes([0xFF, 0xD0 + n]) for n in range(8))


@functools.cache
def formats() -> list[str]:
    known = set(pillow().registered_extensions().values())
    return [x for x in _FORMATS if x in known]


def _opened(data: Any) -> Any:
    try:
        return pillow().open(io.BytesIO(data), formats=formats())
    except pillow().UnidentifiedImageError:
        raise ValueError(f"the data is not an image in any of the formats {_FORMATS}.") from None


def _with_end_marker(data: Any) -> Any:
    """A JPEG that lacks only its last marker. One that lacks pixels depends on what is appended."""
    data = bytes(data).rstrip(b"\xff")
    image = _opened(data + _JPEG_END)
    if image.tobytes() != _opened(data + _JPEG_FILLER + _JPEG_END).tobytes():
        raise ValueError("the JPEG is cut short, and some of its pixels are missing.")
    return image


def _as_bytes(image: Any) -> Any:
    """Pillow would clip wide samples, and not scale them."""
    if image.mode == "F" or (image.mode == "I" and image.format == "TIFF"):
        raise ValueError(
            "the image has float, signed or 32-bit samples, which have no one scale to bytes. "
            "Read it with a function of your own."
        )
    bits = image.tag_v2[_BITS_PER_SAMPLE][0] if image.format == "TIFF" else 16
    return pillow().fromarray((np.asarray(image) >> bits - 8).astype(np.uint8))


def decoded_part(data: Any, box_in: Callable[[int, int], tuple[int, int, int, int]]) -> Any:
    """The pixels at the top, left, height and width that `box_in` gives for the picture's size."""
    box = pixels = None
    if jpeg := plain_jpeg(data):
        top, _, height, _ = box = box_in(jpeg.height, jpeg.width)
        pixels = jpeg.top_rows(top + height)
    pixels = decoded(data, to_pil=False) if pixels is None else pixels
    top, left, height, width = box or box_in(*pixels.shape[:2])
    return pixels[top : top + height, left : left + width]


def decoded(data: Any, to_pil: bool) -> Any:
    jpeg = None if to_pil else plain_jpeg(data)
    if jpeg and (pixels := jpeg.top_rows(jpeg.height)) is not None:
        return pixels
    # Decoding alone reads none of a PNG's checksums over its pixels.
    _opened(data).verify()
    image = _opened(data)
    try:
        try:
            image.load()
        except OSError:
            if image.format not in ("JPEG", "MPO"):
                raise
            image = _with_end_marker(data)
        if image.mode[0] in "IF":
            image = _as_bytes(image)
        image = image.convert("RGBA") if "transparency" in image.info else image
        return image.convert("RGB") if to_pil else np.array(image.convert("RGB"))
    except MemoryError:
        raise MemoryError(f"Cannot allocate an image of width and height {image.size}.") from None
