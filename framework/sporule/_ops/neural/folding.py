"""Putting windows back where they came from: folds and unpooling."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

from sporule._core import check
from sporule._core.check import Counts, Paddings, Size, Sizes
from sporule._core.tensor import Tensor
from sporule._ops.arrays.rearranging import _regrouped
from sporule._ops.inputs import Indices
from sporule._ops.neural.convolution import _each, _ImageFormat, _on_batch, _Window
from sporule._ops.neural.pooling import unfold
from sporule._ops.operator import Operator
from sporule._ops.spellings import entry, method
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import ErrorTemplate, require
from sporule_compiler.ir.dimensions import product
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import move_axis, reshape
from sporule_compiler.primitives.windows import Fold, require_fit
from sporule_runtime.dtypes import FLOATS, NUMBERS


@entry(FLOATS, methods="fold", wide=True)
def fold(
    input: Value,
    output_size: Sizes | Size,
    kernel_size: Counts,
    dilation: Counts = 1,
    padding: Paddings = 0,
    stride: Counts = 1,
) -> Value:
    """The transpose of `unfold`: adds each column into its window of an image of `output_size`."""
    steps = {"kernel_size": kernel_size, "stride": stride, "dilation": dilation}
    window = _Window.of(2, "pad", ("padding", padding), **steps)
    sizes = output_size if isinstance(output_size, tuple) else (output_size,) * 2
    if len(sizes) != 2:
        check.refuse("output_size", "an int, or a height and a width", output_size)
    check.sizes("output_size", sizes)
    lows, highs = window.padding(sizes)
    padded = tuple(low + size + high for low, size, high in zip(lows, sizes, highs))
    require_fit(padded, window.slidings)
    counts = [(size - x.reach) // x.stride + 1 for size, x in zip(padded, window.slidings)]
    taps = [item.taps for item in window.slidings]

    def images(x: Value) -> Value:
        check.multiple("the length of a column", x.shape[1], product(taps))
        batch, channels = x.shape[0], x.shape[1] // product(taps)
        x = check.shaped("input", x, (batch, channels * product(taps), product(counts)))
        x = _regrouped(x, (batch, channels, *taps, *counts), [0], [1], [4], [5], [2], [3])
        x = Fold(window.slidings, (batch, channels, *padded))(x)
        for axis, (low, size) in enumerate(zip(lows, sizes), 2):
            x = primitives.split(x, axis, [low, size, highs[axis - 2]])[1]
        return x

    return _on_batch(1, input, images)


class Col2Im(Operator, dtypes=FLOATS, wide=True):
    """`fold`, for columns of the shape (batch, channels, places in the window, windows)."""

    kernel_size: Counts
    dilation: Counts = 1
    padding: Paddings = 0
    stride: Counts = 1

    def compute(self, x: Value, output_size: Sizes) -> Value:
        check.rank("x", x, 4, 4)
        taps = product(check.per_axis("kernel_size", self.kernel_size, 2))
        x = check.shaped("x", x, (*x.shape[:2], taps, x.shape[3]))
        columns = _regrouped(x, x.shape, [0], [1, 2], [3])
        settings = self.kernel_size, self.dilation, self.padding, self.stride
        return fold(columns, output_size, *settings)


@method()
def col2im(
    input_x: Tensor,
    output_size: Any,
    kernel_size: Any,
    dilation: Any,
    padding_value: Any,
    stride: Any,
) -> Tensor:
    """`fold`, for columns of the shape (batch, channels, places in the window, windows)."""
    return Col2Im(kernel_size, dilation, padding_value, stride)(input_x, output_size)


class Im2Col(Operator, dtypes=NUMBERS):
    """`unfold`, giving the shape (batch, channels, places in the window, windows)."""

    ksizes: Counts
    strides: Counts = 1
    dilations: Counts = 1
    pads: Paddings = 0

    def compute(self, x: Value) -> Value:
        check.rank("x", x, 4, 4)
        names = "ksizes", "dilations", "pads", "strides"
        settings = [_each(name, getattr(self, name), 2) for name in names]
        columns = unfold(x, *settings)
        return reshape(columns, (*x.shape[:2], product(settings[0]), columns.shape[2]))


def _unpool_function(rank: int) -> Callable[..., Any]:
    def body(
        x: Value,
        indices: Indices,
        kernel_size: Counts,
        stride: Paddings | None = None,
        padding: Paddings = 0,
        output_size: Sizes | None = None,
    ) -> Value:
        """Puts each element where a max pool found it, among zeros."""
        check.rank("x", x, rank + 1, rank + 2)
        indices = check.shaped("indices", indices, x.shape)
        taps, sides = _each("kernel_size", kernel_size, rank), _each("padding", padding, rank)
        strides = [step or tap for step, tap in zip(_each("stride", stride or 0, rank), taps)]
        batch, counts = x.shape[:-rank], x.shape[-rank:]
        sizes = tuple(
            (count - 1) * step - 2 * side + tap
            for count, step, side, tap in zip(counts, strides, sides, taps)
        )
        if output_size:
            if len(output_size) not in (rank, x.ndim):
                check.refuse("output_size", f"{rank} or {x.ndim} sizes", output_size)
            template = "'output_size' must be within a stride of {}, but got {}."
            for wanted, usual, step in zip(output_size[-rank:], sizes, strides):
                for room in (step + usual - wanted, step + wanted - usual):
                    require(room, ">=", ErrorTemplate(template, sizes, output_size))
            sizes = output_size[-rank:]
        check.sizes("the result's shape", sizes)
        flat = (*batch, product(counts))
        places = primitives.check_index(reshape(indices, flat), product(sizes), False)
        zeros = primitives.full((*batch, product(sizes)), 0, x.dtype)
        filled = primitives.Scatter((*range(len(batch)), None))(zeros, reshape(x, flat), places)
        return reshape(filled, (*batch, *sizes))

    body.__name__ = f"max_unpool{rank}d"
    return entry(NUMBERS, aliases="input=x")(body)


max_unpool1d, max_unpool2d, max_unpool3d = map(_unpool_function, (1, 2, 3))


class MaxUnpool2D(Operator, dtypes=NUMBERS):
    """Puts each element where a max pool found it, among zeros. A stride of 0 is `ksize`."""

    ksize: Counts
    strides: Paddings = 0
    pads: Paddings = 0
    output_shape: tuple[int, ...] = ()
    data_format: _ImageFormat = "NCHW"

    def compute(self, x: Value, argmax: Indices) -> Value:
        rank, shape = len(self.data_format), self.output_shape
        check.rank("x", x, rank, rank)
        unpool = max_unpool2d if rank == 4 else max_unpool3d
        settings = self.ksize, self.strides, self.pads
        if self.data_format[1] == "C":
            return unpool(x, argmax, *settings, shape)
        pair = (move_axis(y, rank - 1, 1) for y in (x, check.shaped("argmax", argmax, x.shape)))
        return move_axis(unpool(*pair, *settings, shape[1:-1]), 1, rank - 1)


class MaxUnpool3D(MaxUnpool2D):
    """`MaxUnpool2D` over three axes."""

    data_format: Literal["NCDHW", "NDHWC"] = "NCDHW"  # type: ignore[assignment]
