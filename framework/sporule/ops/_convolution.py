"""Convolution and pooling."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from sporule import _check as check
from sporule._check import Count, Counts, Paddings
from sporule.common._tensor import Tensor
from sporule.ops._operator import Operator
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import Complaint
from sporule_compiler.ir.dimensions import Shape, ceiling_quotient, larger, smaller
from sporule_compiler.ir.graph import Number, Value
from sporule_compiler.primitives import Geometry, Sliding
from sporule_compiler.primitives.windows import windows
from sporule_runtime.dtypes import INT64, NUMBERS, extremes

_PadMode = Literal["valid", "same", "pad"]
_ImageFormat = Literal["NCHW", "NHWC"]


def _sides(name: str, padding: int | tuple[int, ...], pad_mode: str) -> tuple[int, ...]:
    """The padding above, below, left and right."""
    sides = (padding,) * 4 if isinstance(padding, int) else padding
    if len(sides) not in (2, 4):
        check.refuse(name, "an int or a tuple of 2 or 4 ints", padding)
    if any(sides) and pad_mode != "pad":
        check.refuse(name, f"zero where 'pad_mode' is {pad_mode!r} and not 'pad'", padding)
    return sides if len(sides) == 4 else (sides[0], sides[0], sides[1], sides[1])


def _padding(
    pad_mode: str, sides: Sequence[int], sizes: Shape, slidings: Sequence[Sliding]
) -> tuple[Shape, Shape]:
    """What goes before and after each axis. For "same", an odd unit goes after."""
    if pad_mode != "same":
        return tuple(sides[::2]), tuple(sides[1::2])
    totals = [
        larger((ceiling_quotient(size, item.stride) - 1) * item.stride + item.reach - size, 0)
        for size, item in zip(sizes, slidings)
    ]
    return tuple(total // 2 for total in totals), tuple(total - total // 2 for total in totals)


def _channels_first(name: str, x: Value, data_format: str) -> Value:
    check.rank(name, x, 4, 4)
    return primitives.move_axis(x, 3, 1) if data_format == "NHWC" else x


def _in_format(x: Value, data_format: str) -> Value:
    return primitives.move_axis(x, 1, 3) if data_format == "NHWC" else x


class Conv2D(Operator, dtypes=NUMBERS):
    """Cross-correlation with a weight of shape (out_channel, channels / group, *kernel_size)."""

    out_channel: Count
    kernel_size: Counts
    mode: Annotated[int, check.Limit("1", lambda mode: mode == 1)] = 1
    pad_mode: _PadMode = "valid"
    pad: Paddings = 0
    stride: Counts = 1
    dilation: Counts = 1
    group: Count = 1
    data_format: _ImageFormat = "NCHW"

    def _slidings(self) -> tuple[Sliding, ...]:
        names = "kernel_size", "stride", "dilation"
        return tuple(
            map(Sliding, *(check.per_axis(name, getattr(self, name), 2) for name in names))
        )

    def _validate(self) -> None:
        self._slidings()
        _sides("pad", self.pad, self.pad_mode)
        if self.out_channel % self.group:
            check.refuse("out_channel", f"a multiple of 'group' ({self.group})", self.out_channel)

    def compute(self, x: Value, w: Value) -> Value:
        check.same_dtype(x=x, w=w)
        x, w = _channels_first("x", x, self.data_format), _channels_first("w", w, self.data_format)
        slidings = self._slidings()
        wanted = (self.out_channel, w.shape[1], *(item.taps for item in slidings))
        template = "'out_channel' and 'kernel_size' ask for a weight of shape {}, but got {}."
        w = primitives.conform(w, wanted, Complaint(template, wanted, w.shape))
        sides = _sides("pad", self.pad, self.pad_mode)
        geometry = Geometry(
            slidings, *_padding(self.pad_mode, sides, x.shape[2:], slidings), self.group
        )
        return _in_format(primitives.convolution(x, w, geometry), self.data_format)


def _max_pool(x: Value, slidings: Sequence[Sliding], lows: Shape, highs: Shape) -> Value:
    padded = primitives.pad(x, (0, 0, *lows), (0, 0, *highs), extremes(x.dtype)[0])
    return primitives.max_pool(padded, slidings)


class MaxPool(Operator, dtypes=NUMBERS):
    """Of equal largest elements in a window, the first takes the whole gradient."""

    kernel_size: Counts = 1
    strides: Counts = 1
    pad_mode: Literal["valid", "same"] = "valid"
    data_format: _ImageFormat = "NCHW"

    def _slidings(self) -> tuple[Sliding, ...]:
        taps = check.per_axis("kernel_size", self.kernel_size, 2)
        return tuple(map(Sliding, taps, check.per_axis("strides", self.strides, 2)))

    def _validate(self) -> None:
        self._slidings()

    def compute(self, x: Value) -> Value:
        x, slidings = _channels_first("x", x, self.data_format), self._slidings()
        padding = _padding(self.pad_mode, (0,) * 4, x.shape[2:], slidings)
        return _in_format(_max_pool(x, slidings, *padding), self.data_format)


class _MaxPool2d(Operator, dtypes=NUMBERS):
    """Pooling with explicit padding, as `nn.MaxPool2d` has it where `pad_mode` is "pad"."""

    kernel_size: Counts
    stride: Counts
    padding: Paddings
    dilation: Counts
    ceil_mode: bool
    return_indices: bool
    data_format: _ImageFormat

    def _settings(self) -> tuple[tuple[Sliding, ...], tuple[int, ...]]:
        names = "kernel_size", "stride", "dilation", "padding"
        *columns, padding = (check.per_axis(name, getattr(self, name), 2) for name in names)
        if any(2 * side > taps for side, taps in zip(padding, columns[0])):
            check.refuse("padding", "at most half of 'kernel_size'", self.padding)
        return tuple(map(Sliding, *columns)), padding

    def _validate(self) -> None:
        self._settings()

    def compute(self, x: Value) -> Value | tuple[Value, Value]:
        x, (slidings, lows) = _channels_first("x", x, self.data_format), self._settings()
        highs: Shape = lows
        if self.ceil_mode:
            # One more window is kept, if it starts inside the input or its leading padding.
            highs = tuple(
                smaller(low + item.stride - 1, item.reach - 1) for low, item in zip(lows, slidings)
            )
        pooled = _in_format(_max_pool(x, slidings, lows, highs), self.data_format)
        if not self.return_indices:
            return pooled

        def taps(source: Value, fill: Number) -> Value:
            return windows(primitives.pad(source, (0, 0, *lows), (0, 0, *highs), fill), slidings)

        values, beyond = taps(primitives.widen(x), extremes(x.dtype)[0]), extremes(INT64)[1]
        wins = primitives.equal(values, primitives.reduce_max(values, (4, 5)))
        wins = wins | primitives.not_equal(values, values)
        places = primitives.select(wins, taps(primitives.iota(x.shape, (2, 3)), beyond), beyond)
        first = primitives.drop_axes(primitives.reduce_min(places, (4, 5)), (4, 5))
        return pooled, _in_format(first, self.data_format)


def max_pool2d(
    x: Tensor,
    kernel_size: Counts,
    stride: Counts | None = None,
    padding: Paddings = 0,
    dilation: Counts = 1,
    return_indices: bool = False,
    ceil_mode: bool = False,
) -> Any:
    """The largest element of each window. The stride is the window's size unless it is given."""
    options = padding, dilation, ceil_mode, return_indices
    return _MaxPool2d(kernel_size, kernel_size if stride is None else stride, *options, "NCHW")(x)
