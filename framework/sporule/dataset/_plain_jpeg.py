"""A quick way to decode the usual kind of JPEG: baseline, grey or colour, and in one whole scan.

For those, OpenCV gives Pillow's pixels without its copies. It would fill in a damaged file, so
Pillow gets all others.
"""

from __future__ import annotations

import struct
from typing import Any, NamedTuple

import numpy as np

from sporule.dataset._pictures import opencv, pillow

_START, _END = b"\xff\xd8", b"\xff\xd9"
_BASELINE_FRAME, _SCAN, _RESTART_INTERVAL = 0xFFC0, 0xFFDA, 0xFFDD
# A row's colours depend on the rows below it, but not on more than these.
_REACH = 16


class PlainJpeg(NamedTuple):
    data: bytes
    height: int
    width: int
    # Where the header has the height. It is None if the decoder cannot be stopped early.
    height_place: int | None

    def top_rows(self, count: int) -> Any:
        """At least so many rows of RGB, or None if the file cannot be decoded."""
        data: Any = self.data
        if self.height_place and count + _REACH < self.height:
            # The decoder stops at the height that the header claims. If it then found the end
            # marker, it would warn of the bytes that it had passed over.
            data = bytearray(data)
            data[-2:] = bytes(16)
            struct.pack_into(">H", data, self.height_place, count + _REACH)
        flags = opencv().IMREAD_COLOR_RGB | opencv().IMREAD_IGNORE_ORIENTATION
        return opencv().imdecode(np.frombuffer(data, np.uint8), flags)


def _segments(data: bytes) -> dict[int, int]:
    """Where the contents of each kind of segment start, up to the first scan."""
    places: dict[int, int] = {}
    place = len(_START)
    while _SCAN not in places:
        marker, length = struct.unpack_from(">2H", data, place)
        if marker < _BASELINE_FRAME:
            raise KeyError(marker)
        places[marker], place = place + 4, place + 2 + length
    return places


def plain_jpeg(given: Any) -> PlainJpeg | None:
    data = memoryview(given).tobytes()
    if not (data.startswith(_START) and data.endswith(_END)):
        return None
    try:
        places = _segments(data)
        bits, height, width, channels = struct.unpack_from(">B2HB", data, places[_BASELINE_FRAME])
    except (struct.error, KeyError):
        return None
    # Pillow guards against pictures that would fill the memory.
    most_pixels = min(pillow().MAX_IMAGE_PIXELS or 1 << 30, 1 << 30)
    if bits != 8 or channels not in (1, 3) or not 0 < height * width <= most_pixels:
        return None
    # Within a whole scan, 0xFF comes only before a zero or the number of a restart.
    scan = np.frombuffer(data, np.uint8, offset=places[_SCAN])
    codes = scan[np.flatnonzero(scan[:-2] == 0xFF) + 1]
    if codes.any() and (codes[codes != 0] & 0xF8 != 0xD0).any():
        return None
    height_place = None if _RESTART_INTERVAL in places else places[_BASELINE_FRAME] + 1
    return PlainJpeg(data, height, width, height_place)
