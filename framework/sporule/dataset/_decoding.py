"""From the bytes of a picture's file to RGB."""

from __future__ import annotations

import functools
import io
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from sporule.dataset._pictures import opencv, pillow

_FORMATS = "AVIF", "BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP"
_BITS_PER_SAMPLE = 258
_JPEG_END, _JPEG_RESTARTS = b"\xff\xd9", b"\xff\xdd"
# The colours of a JPEG's row depend on the rows below it, but not on more than these.
_JPEG_REACH = 16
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


def _plain_header(image: Any, data: Any) -> bytes | None:
    """What precedes the pixels, if this is the usual kind of JPEG: one scan, which is whole.

    For those, OpenCV gives Pillow's pixels without its copies. It would fill in a damaged file.
    """
    if image.format != "JPEG" or image.mode not in ("RGB", "L"):
        return None
    # Pillow has read up to the first scan.
    data, start = np.frombuffer(data, np.uint8), image.fp.tell()
    header, scan = data[:start], data[start:]
    markers = scan[np.flatnonzero(scan[:-2] == 0xFF) + 1]
    are_restarts = (markers[markers != 0] & 0xF8 == 0xD0).all()
    return header.tobytes() if are_restarts and scan[-2:].tobytes() == _JPEG_END else None


def _by_opencv(data: Any) -> Any:
    """None if it fails."""
    flags = opencv().IMREAD_COLOR_RGB | opencv().IMREAD_IGNORE_ORIENTATION
    return opencv().imdecode(np.frombuffer(data, np.uint8), flags)


def _shortened(data: Any, header: bytes, image: Any, rows: int) -> Any:
    """A plain JPEG whose header claims only so many rows, so that the decoder stops there."""
    place = header.rfind(struct.pack(">BHH", 8, image.height, image.width))
    if place < 0 or rows >= image.height or _JPEG_RESTARTS in header:
        return data
    # If the decoder found the end marker, it would warn of the bytes that it had passed over.
    shorter = bytearray(np.frombuffer(data, np.uint8))
    shorter[-2:] = bytes(16)
    struct.pack_into(">H", shorter, place + 1, rows)
    return shorter


def decoded_part(data: Any, box_in: Callable[[int, int], tuple[int, int, int, int]]) -> Any:
    """The pixels at the top, left, height and width that `box_in` gives for the picture's size."""
    image, box, pixels = _opened(data), None, None
    if header := _plain_header(image, data):
        top, _, height, _ = box = box_in(image.height, image.width)
        pixels = _by_opencv(_shortened(data, header, image, top + height + _JPEG_REACH))
    pixels = decoded(data, to_pil=False) if pixels is None else pixels
    top, left, height, width = box or box_in(*pixels.shape[:2])
    return pixels[top : top + height, left : left + width]


def decoded(data: Any, to_pil: bool) -> Any:
    image = _opened(data)
    if not to_pil and _plain_header(image, data) and (pixels := _by_opencv(data)) is not None:
        return pixels
    # Decoding alone reads none of a PNG's checksums over its pixels.
    image.verify()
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
