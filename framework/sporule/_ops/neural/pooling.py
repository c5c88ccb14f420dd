"""Pooling, and the patches under a sliding window."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal

from sporule._core import check
from sporule._core import dtypes as public
from sporule._core.check import Counts, Paddings, Size
from sporule._ops.arrays.rearranging import _regrouped
from sporule._ops.neural.convolution import (
    _channels_first,
    _each,
    _ImageFormat,
    _in_format,
    _on_batch,
    _PadMode,
    _Window,
)
from sporule._ops.operator import Operator
from sporule._ops.spellings import entry
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import (
    Dim,
    Shape,
    ceiling_quotient,
    exact_quotient,
    product,
    smaller,
)
from sporule_compiler.ir.graph import Number, Value
from sporule_compiler.primitives import (
    cast,
    composites,
    constant,
    drop_axes,
    iota,
    reduce_sum,
    select,
)
from sporule_compiler.primitives.windows import windows
from sporule_runtime.dtypes import BOOL, FLOATS, INT32, INT64, NUMBERS, extremes

_Unpadded = Literal["valid", "same"]
_NO_PADDING = "pad", 0


def _margins(x: Value, window: _Window, ceil_mode: bool) -> tuple[Shape, Shape]:
    first = x.ndim - len(window.slidings)
    lows, highs = window.padding(x.shape[first:])
    if ceil_mode:
        # One more window is kept, if it starts inside the input or its leading padding.
        pairs = zip(highs, window.slidings)
        highs = tuple(smaller(high + item.stride - 1, item.reach - 1) for high, item in pairs)
    return (0,) * first + lows, (0,) * first + highs


def _geometry(
    x: Value, window: _Window, ceil_mode: bool
) -> tuple[tuple[primitives.WindowAxis, ...], Shape, Shape]:
    """The windows, and the margins of the axes that they slide along."""
    (lows, highs), rank = _margins(x, window, ceil_mode), len(window.slidings)
    return tuple(window.slidings), lows[-rank:], highs[-rank:]


def _taps(x: Value, window: _Window, ceil_mode: bool, fill: Number) -> Value:
    return windows(primitives.pad(x, *_margins(x, window, ceil_mode), fill), window.slidings)


def _first_winner(values: Value, places: Value, axes: Sequence[int]) -> Value:
    """The lowest of the places that hold the largest value, or NaN."""
    values = primitives.widen(values)
    wins = primitives.equal(values, primitives.reduce_max(values, axes))
    wins = wins | primitives.not_equal(values, values)
    return drop_axes(primitives.reduce_min(select(wins, places, extremes(INT64)[1]), axes), axes)


def _max_pool(x: Value, window: _Window, ceil_mode: bool = False) -> Value:
    padded = primitives.pad(x, *_margins(x, window, ceil_mode), extremes(x.dtype)[0])
    pool = composites.MaxPool(*_geometry(x, window, ceil_mode))
    return pool.mark(primitives.max_pool(padded, window.slidings), x)


def _where_largest(x: Value, window: _Window, ceil_mode: bool, counted: int) -> Value:
    """Each window's winner, by its position over the last `counted` axes."""
    numbers = iota(x.shape, tuple(range(x.ndim - counted, x.ndim)))
    places = _taps(numbers, window, ceil_mode, extremes(INT64)[1])
    values = _taps(x, window, ceil_mode, extremes(x.dtype)[0])
    return _first_winner(values, places, range(x.ndim, values.ndim))


def _average_pool(
    x: Value, window: _Window, ceil_mode: bool = False, counts_pad: bool = False, divisor: int = 0
) -> Value:
    def total(taps: Value) -> Value:
        axes = range(taps.ndim - len(window.slidings), taps.ndim)
        return drop_axes(reduce_sum(taps, axes), axes)

    def marked(result: Value, divisor: Dim | None) -> Value:
        return composites.AveragePool(*_geometry(x, window, ceil_mode), divisor).mark(result, x)

    sums, rank = total(_taps(x, window, ceil_mode, 0)), len(window.slidings)
    if window.pad_mode == "same":
        # As in MindSpore, this padding can count only over three axes.
        counts_pad = counts_pad and rank == 3
    else:
        counts_pad = counts_pad or not any(window.sides)
    if divisor or (counts_pad and not ceil_mode):
        count = divisor or product(item.taps for item in window.slidings)
        return marked(sums / constant(count, x.dtype), count)
    ones = primitives.full(x.shape[-rank:], 1, x.dtype)
    lows, highs = _margins(ones, window, ceil_mode)
    inner = window.padding(ones.shape)
    ones = primitives.pad(ones, *inner, int(counts_pad))
    ones = primitives.pad(ones, (0,) * len(lows), tuple(a - b for a, b in zip(highs, inner[1])))
    means = marked(sums, 1) / total(windows(ones, window.slidings))
    return means if counts_pad and set(inner[0] + inner[1]) != {0} else marked(means, None)


class _Pool(Operator, dtypes=NUMBERS):
    kernel_size: Counts = 1
    strides: Counts = 1
    pad_mode: _Unpadded = "valid"
    data_format: _ImageFormat = "NCHW"

    def window(self) -> _Window:
        steps = {"kernel_size": self.kernel_size, "strides": self.strides}
        return _Window.of(2, self.pad_mode, _NO_PADDING, **steps)

    def _validate(self) -> None:
        self.window()


class MaxPool(_Pool):
    """Of equal largest elements in a window, the first takes the whole gradient."""

    def compute(self, x: Value) -> Value:
        x = _channels_first("x", x, self.data_format)
        return _in_format(_max_pool(x, self.window()), self.data_format)


class MaxPoolWithArgmax(_Pool):
    """`MaxPool`, and each winner's position over the channels and the pixels."""

    def compute(self, x: Value) -> tuple[Value, Value]:
        x, window = _channels_first("x", x, self.data_format), self.window()
        found = _max_pool(x, window), cast(_where_largest(x, window, False, 3), INT32)
        return _in_format(found[0], self.data_format), _in_format(found[1], self.data_format)


class AvgPool(_Pool, dtypes=FLOATS, wide=True):
    """The mean of each window. Padding does not count."""

    def compute(self, x: Value) -> Value:
        x = _channels_first("x", x, self.data_format)
        return _in_format(_average_pool(x, self.window()), self.data_format)


class MaxPool3D(Operator, dtypes=NUMBERS):
    """`MaxPool` over three axes."""

    kernel_size: Counts = 1
    strides: Counts = 1
    pad_mode: _PadMode = "valid"
    pad_list: Paddings = 0
    ceil_mode: bool | None = None
    data_format: Literal["NCDHW"] = "NCDHW"

    def compute(self, x: Value) -> Value:
        steps = {"kernel_size": self.kernel_size, "strides": self.strides}
        window = _Window.of(3, self.pad_mode, ("pad_list", self.pad_list), **steps)
        return _max_pool(_channels_first("x", x, self.data_format), window, bool(self.ceil_mode))


class AvgPool3D(Operator, dtypes=FLOATS, wide=True):
    """The mean of each window over three axes."""

    kernel_size: Counts = 1
    strides: Counts = 1
    pad_mode: _PadMode = "valid"
    pad: Paddings = 0
    ceil_mode: bool = False
    count_include_pad: bool = True
    divisor_override: int = 0
    data_format: Literal["NCDHW"] = "NCDHW"

    def compute(self, x: Value) -> Value:
        steps = {"kernel_size": self.kernel_size, "strides": self.strides}
        window = _Window.of(3, self.pad_mode, ("pad", self.pad), **steps)
        x, divisor = _channels_first("x", x, self.data_format), self.divisor_override
        return _average_pool(x, window, self.ceil_mode, self.count_include_pad, divisor)


def _padded_window(
    rank: int,
    size: Counts,
    stride: Counts | None,
    padding: Paddings,
    pad_mode: str,
    dilation: Counts = 1,
) -> _Window:
    given = {"kernel_size": size, "stride": stride or size, "dilation": dilation}
    steps = {name: _each(name, setting, rank) for name, setting in given.items()}
    window, taps = _Window.of(rank, pad_mode, ("padding", padding), **steps), steps["kernel_size"]
    if any(2 * side > taps[number // 2] for number, side in enumerate(window.sides)):
        check.refuse("padding", "at most half of 'kernel_size'", padding)
    return window


def _max_function(rank: int) -> Callable[..., Any]:
    def body(
        x: Value,
        kernel_size: Counts,
        stride: Counts | None = None,
        padding: Paddings = 0,
        dilation: Counts = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
        pad_mode: _PadMode = "pad",
    ) -> Any:
        """The largest element of each window. The stride is the window's size unless given."""
        check.rank("x", x, rank + 1, rank + 2)
        window = _padded_window(rank, kernel_size, stride, padding, pad_mode, dilation)
        pooled = _max_pool(x, window, ceil_mode)
        return (pooled, _where_largest(x, window, ceil_mode, rank)) if return_indices else pooled

    body.__name__ = f"max_pool{rank}d"
    return entry(NUMBERS)(body)


def _average_function(rank: int) -> Callable[..., Any]:
    def body(
        input_x: Value,
        kernel_size: Counts = 1,
        stride: Counts = 1,
        padding: Paddings = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = 0,
        pad_mode: _PadMode = "pad",
    ) -> Value:
        """The mean of each window. The stride is 1 unless it is given."""
        check.rank("input_x", input_x, rank + 1, rank + 2)
        window = _padded_window(rank, kernel_size, stride, padding, pad_mode)
        return _average_pool(input_x, window, ceil_mode, count_include_pad, divisor_override or 0)

    body.__name__ = f"avg_pool{rank}d"
    return entry(FLOATS, wide=True)(body)


_max_pool1d, max_pool2d, max_pool3d = map(_max_function, (1, 2, 3))
avg_pool1d, avg_pool2d, avg_pool3d = map(_average_function, (1, 2, 3))


def _norm_function(rank: int) -> Callable[..., Any]:
    def body(
        x: Value,
        norm_type: check.Real,
        kernel_size: Counts,
        stride: Counts | None = None,
        ceil_mode: bool = False,
    ) -> Value:
        """`sum(x ** norm_type) ** (1 / norm_type)` over each window."""
        check.rank("x", x, rank + 1, rank + 2)
        if not norm_type:
            check.refuse("norm_type", "other than zero", norm_type)
        window = _padded_window(rank, kernel_size, stride, 0, "pad")
        means = _average_pool(primitives.power(x, norm_type), window, ceil_mode)
        sums = means * constant(product(item.taps for item in window.slidings), x.dtype)
        return primitives.power(sums, 1 / norm_type)

    body.__name__ = f"lp_pool{rank}d"
    return entry(FLOATS, wide=True)(body)


lp_pool1d, lp_pool2d = map(_norm_function, (1, 2))


class MaxPoolWithArgmaxV2(Operator, dtypes=NUMBERS):
    """The largest element of each window, and its position among the pixels."""

    kernel_size: Counts
    strides: Counts | None = None
    pads: Paddings = 0
    dilation: Counts = 1
    ceil_mode: bool = False
    argmax_type: public.Type = public.int64

    def compute(self, x: Value) -> tuple[Value, Value]:
        settings = self.kernel_size, self.strides, self.pads, self.dilation
        pooled, places = max_pool2d(x, *settings, True, self.ceil_mode)
        return pooled, cast(places, self.argmax_type.numpy)


class MaxPool3DWithArgmax(Operator, dtypes=NUMBERS):
    """The largest element of each window over three axes, and its position over those."""

    ksize: Counts
    strides: Counts
    pads: Paddings
    dilation: Counts = 1
    ceil_mode: bool = False
    data_format: Literal["NCDHW"] = "NCDHW"
    argmax_type: public.Type = public.int64

    def compute(self, x: Value) -> tuple[Value, Value]:
        settings = self.ksize, self.strides, self.pads, self.dilation
        pooled, places = max_pool3d(x, *settings, True, self.ceil_mode)
        return pooled, cast(places, self.argmax_type.numpy)


_OutputSize = Size | tuple[Size | None, ...]


def _bins(x: Value, output_size: _OutputSize, rank: int) -> tuple[Value, Value, list[int]]:
    """Cut each of the last axes into (bins, elements). Also gives which elements count."""
    check.rank("input", x, rank + 1, rank + 2)
    wanted = output_size if isinstance(output_size, tuple) else (output_size,) * rank
    if len(wanted) != rank:
        check.refuse("output_size", f"an int or a tuple of {rank}", output_size)
    first, inside = x.ndim - rank, constant(True, BOOL)
    for number, given in enumerate(wanted):
        axis = first + 2 * number
        size = x.shape[axis]
        count = size if given is None else given
        check.at_least("each size", smaller(size, count), 1)
        if (each := exact_quotient(size, count)) is not None:
            x = primitives.reshape(x, primitives.replaced(x.shape, axis, count, each))
            continue
        grid = count, ceiling_quotient(size, count) + 1
        scaled, divisor = iota(grid, (0,)) * constant(size, INT64), constant(count, INT64)
        place = primitives.floor_divide(scaled, divisor) + iota(grid, (1,))
        counts = place * divisor < scaled + constant(size, INT64)
        x = primitives.take(x, select(counts, place, 0), axis)
        inside = inside & primitives.reshape(counts, grid + (1, 1) * (rank - 1 - number))
    return x, inside, list(range(first + 1, x.ndim, 2))


def _means(x: Value, inside: Value, axes: list[int]) -> Value:
    ones = primitives.broadcast_to(
        cast(inside, x.dtype), (1,) * (axes[0] - 1) + x.shape[axes[0] - 1 :]
    )
    return drop_axes(reduce_sum(select(inside, x, 0), axes) / reduce_sum(ones, axes), axes)


def _adaptive_average(rank: int) -> Callable[..., Any]:
    def body(input: Value, output_size: _OutputSize) -> Value:
        """The mean of each of so many bins along each axis. None keeps a size."""
        x, inside, axes = _bins(input, output_size, rank)
        if not inside.ndim:
            slidings = tuple((x.shape[axis], x.shape[axis], 1) for axis in axes)
            pool = composites.AveragePool(slidings, (0,) * rank, (0,) * rank, None)
            return pool.mark(_means(x, inside, axes), input)
        # Uneven bins are gathered. Axis by axis, the largest gather moves whole rows.
        for binned in axes:
            counts = tuple(x.shape[axis - 1] if axis == binned else None for axis in axes)
            input = _means(*_bins(input, counts, rank))
        return input

    body.__name__ = f"adaptive_avg_pool{rank}d"
    return entry(FLOATS, wide=True)(body)


def _adaptive_largest(rank: int) -> Callable[..., Any]:
    def body(input: Value, output_size: _OutputSize, return_indices: bool = False) -> Any:
        """The largest element of each of so many bins along each axis. None keeps a size."""
        x, inside, axes = _bins(input, output_size, rank)
        first = input.ndim - rank
        numbers = _bins(iota(input.shape, tuple(range(first, input.ndim))), output_size, rank)[0]
        values = select(inside, primitives.stop_gradient(x), extremes(x.dtype)[0])
        places = _first_winner(values, select(inside, numbers, extremes(INT64)[1]), axes)
        flat = primitives.reshape(input, (*input.shape[:first], product(input.shape[first:])))
        pooled = primitives.Gather((*range(first), None))(flat, places)
        return (pooled, places) if return_indices else pooled

    body.__name__ = f"adaptive_max_pool{rank}d"
    return entry(NUMBERS)(body)


adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = map(_adaptive_average, (1, 2, 3))
adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d = map(_adaptive_largest, (1, 2, 3))


class AdaptiveAvgPool2D(Operator, dtypes=FLOATS, wide=True):
    """The mean of each of so many bins along the last two axes."""

    output_size: _OutputSize

    def compute(self, x: Value) -> Value:
        return adaptive_avg_pool2d(x, self.output_size)


class AdaptiveAvgPool3D(AdaptiveAvgPool2D):
    """The mean of each of so many bins along the last three axes."""

    def compute(self, x: Value) -> Value:
        return adaptive_avg_pool3d(x, self.output_size)


class AdaptiveMaxPool2D(Operator, dtypes=NUMBERS):
    """The largest element of each of so many bins along the last two axes, and its position."""

    output_size: _OutputSize

    def compute(self, x: Value) -> tuple[Value, Value]:
        return adaptive_max_pool2d(x, self.output_size, True)


class AdaptiveMaxPool3D(Operator, dtypes=NUMBERS):
    """The largest element of each of so many bins along the last three axes, and its position."""

    def compute(self, x: Value, output_size: _OutputSize) -> tuple[Value, Value]:
        pooled, places = adaptive_max_pool3d(x, output_size, True)
        return pooled, cast(places, INT32)


def _patches(x: Value, window: _Window) -> Value:
    """Each window's elements as channels, with the place in the window as their outer part."""
    rank = len(window.slidings)
    check.rank("x", x, rank + 2, rank + 2)
    taps = _taps(x, window, False, 0)
    positions = ([axis] for axis in range(2, x.ndim))
    return _regrouped(taps, taps.shape, [0], [*range(x.ndim, taps.ndim), 1], *positions)


class ExtractImagePatches(Operator, dtypes=NUMBERS):
    """Each window's elements as channels, with the place in the window as their outer part."""

    ksizes: Counts
    strides: Counts
    rates: Counts
    padding: _Unpadded = "valid"

    def compute(self, input_x: Value) -> Value:
        steps = {"ksizes": self.ksizes, "strides": self.strides, "rates": self.rates}
        return _patches(input_x, _Window.of(2, self.padding, _NO_PADDING, **steps))


class ExtractVolumePatches(Operator, dtypes=NUMBERS):
    """`ExtractImagePatches` over three axes."""

    kernel_size: Counts
    strides: Counts
    padding: _Unpadded

    def compute(self, input_x: Value) -> Value:
        steps = {"kernel_size": self.kernel_size, "strides": self.strides}
        return _patches(input_x, _Window.of(3, self.padding, _NO_PADDING, **steps))


@entry(NUMBERS, methods="unfold")
def unfold(
    input: Value,
    kernel_size: Counts,
    dilation: Counts = 1,
    padding: Paddings = 0,
    stride: Counts = 1,
) -> Value:
    """Each window as a column: (batch, channels x places in the window, windows)."""
    steps = {"kernel_size": kernel_size, "stride": stride, "dilation": dilation}
    window = _Window.of(2, "pad", ("padding", padding), **steps)

    def columns(x: Value) -> Value:
        taps = _taps(x, window, False, 0)
        return _regrouped(taps, taps.shape, [0], [1, 4, 5], [2, 3])

    return _on_batch(2, input, columns)
