"""Changing the colours of channels-last RGB images."""

from __future__ import annotations

from sporule._core import check
from sporule._ops.elementwise.rounding import _clipped
from sporule._ops.images.sampling import _columns
from sporule._ops.inputs import Operand
from sporule._ops.operator import Operator
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, equal, maximum, minimum, reshape, select
from sporule_runtime.dtypes import FLOATS


def _parts(image: Value) -> tuple[list[Value], Value, Value]:
    """The three channels, the largest of them, and its distance from the smallest."""
    check.rank("image", image, 3)
    red, green, blue = (reshape(x, (*x.shape, 1)) for x in _columns("image", image, 3))
    top = maximum(maximum(red, green), blue)
    return [red, green, blue], top, top - minimum(minimum(red, green), blue)


class AdjustHue(Operator, dtypes=FLOATS, wide=True):
    """Adds `delta` to each pixel's hue, of which a whole turn is 1."""

    def compute(self, image: Value, delta: Operand) -> Value:
        (red, green, blue), top, chroma = _parts(image)
        spread = select(chroma > 0, chroma, 1)
        sixths = select(equal(top, green), (blue - red) / spread + 2, (red - green) / spread + 4)
        sixths = select(equal(top, red), (green - blue) / spread, sixths)
        sixths = sixths + cast(check.scalar("delta", delta), image.dtype) * 6
        # Each channel fades with the hue's distance round the circle from its own.
        turn = sixths + 3 - primitives.iota((3,), (0,), image.dtype) * 2
        distance = primitives.absolute(turn - primitives.floor(turn / 6) * 6 - 3)
        return top - chroma * _clipped(distance - 1, 0, 1)


class AdjustSaturation(Operator, dtypes=FLOATS, wide=True):
    """Multiplies each pixel's saturation by `scale`, and keeps it in [0, 1]."""

    def compute(self, image: Value, scale: Operand) -> Value:
        _, top, chroma = _parts(image)
        scaled = chroma * cast(check.scalar("scale", scale), image.dtype)
        wanted = maximum(minimum(scaled, top), 0)
        return top - (top - image) * wanted / select(chroma > 0, chroma, 1)
