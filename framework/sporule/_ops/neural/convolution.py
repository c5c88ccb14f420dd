"""Convolution, and its transpose."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from sporule._core import check
from sporule._core.check import Count, Counts, Paddings, Sizes
from sporule._core.tensor import Tensor
from sporule._ops.algebra.products import _add_bias
from sporule._ops.operator import Operator, fixed
from sporule._ops.spellings import entry
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import ErrorTemplate
from sporule_compiler.ir.dimensions import Shape, ceiling_quotient, hint_of, larger
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import Geometry, WindowAxis
from sporule_compiler.primitives.contractions import Convolution, ConvolutionInputGradient
from sporule_compiler.primitives.windows import require_fit
from sporule_runtime.dtypes import NUMBERS

_PadMode = Literal["valid", "same", "pad"]
_ImageFormat = Literal["NCHW", "NHWC"]
_One = Annotated[int, check.only(1)]


class _Window(NamedTuple):
    """How a window slides over the last axes. `sides` has the padding before and after each."""

    slidings: tuple[WindowAxis, ...]
    pad_mode: str
    sides: tuple[int, ...]

    @staticmethod
    def of(rank: int, pad_mode: str, pad: tuple[str, Paddings], **steps: Counts) -> _Window:
        """`steps` are the size, the stride and the dilation, under the names that users know."""
        name, given = pad
        sides = (given,) * rank if isinstance(given, int) else given
        if len(sides) not in (rank, 2 * rank):
            check.refuse(name, f"an int or a tuple of {rank} or {2 * rank} ints", given)
        if any(sides) and pad_mode != "pad":
            check.refuse(name, f"zero where 'pad_mode' is {pad_mode!r} and not 'pad'", given)
        sides = sides if len(sides) > rank else tuple(side for side in sides for _ in range(2))
        columns = (check.per_axis(name, setting, rank) for name, setting in steps.items())
        return _Window(tuple(map(WindowAxis, *columns)), pad_mode, sides)

    def padding(self, sizes: Shape) -> tuple[Shape, Shape]:
        """What goes before and after each axis. For "same", an odd unit goes after."""
        if self.pad_mode != "same":
            return self.sides[::2], self.sides[1::2]
        totals = [
            larger((ceiling_quotient(size, item.stride) - 1) * item.stride + item.reach - size, 0)
            for size, item in zip(sizes, self.slidings)
        ]
        return tuple(total // 2 for total in totals), tuple(total - total // 2 for total in totals)

    def geometry(self, shape: Shape, groups: int) -> Geometry:
        return Geometry(self.slidings, *self.padding(shape[2:]), groups)

    def sizes_before(self, positions: Shape, extra: Sequence[int]) -> Shape:
        """The sizes that a transposed convolution gives."""
        sizes = []
        for axis, (count, item) in enumerate(zip(positions, self.slidings)):
            beyond = item.reach - item.stride
            padded = beyond - sum(self.sides[2 * axis :][:2]) + extra[axis]
            more = {"same": 0, "valid": larger(beyond, 0)}.get(self.pad_mode, padded)
            sizes.append(count * item.stride + more)
        return tuple(sizes)


def _channels_first(name: str, x: Value, data_format: str) -> Value:
    check.rank(name, x, len(data_format), len(data_format))
    return primitives.move_axis(x, 3, 1) if data_format == "NHWC" else x


def _in_format(x: Value, data_format: str) -> Value:
    return primitives.move_axis(x, 1, 3) if data_format == "NHWC" else x


def _with_fixed_channels(weight: Value) -> Value:
    """They choose the method, and so the bits, which must not change when a size turns symbolic."""
    channels = (size if hint_of(size) is None else fixed(size) for size in weight.shape[:2])
    return check.shaped("weight", weight, (*channels, *weight.shape[2:]))


def _transposed(x: Value, w: Value, geometry: Geometry, shape: Shape) -> Value:
    check.sizes("the result's shape", shape)
    w = _with_fixed_channels(w)
    check.multiple("the count of channels", w.shape[0], geometry.groups)
    channels, taps = (
        w.shape[0] // geometry.groups * geometry.groups,
        (x.taps for x in geometry.slidings),
    )
    w = check.shaped("weight", w, (channels, w.shape[1], *taps))
    require_fit(geometry.padded(shape), geometry.slidings)
    own = (shape[0], w.shape[1] * geometry.groups, *shape[2:])
    expected = Convolution(geometry).infer(x.type._replace(shape=own), w.type)
    result = ConvolutionInputGradient(geometry, own)(check.shaped("x", x, expected.shape), w)
    return check.shaped("the result", result, shape)


class _Convolution(Operator, dtypes=NUMBERS):
    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def window(self) -> _Window:
        steps = {name: getattr(self, name) for name in ("kernel_size", "stride", "dilation")}
        return _Window.of(len(self.data_format) - 2, self.pad_mode, ("pad", self.pad), **steps)

    def _validate(self) -> None:
        self.window()
        if self.out_channel % self.group:
            check.refuse("out_channel", f"a multiple of 'group' ({self.group})", self.out_channel)

    def compute(self, x: Value, w: Value) -> Value:
        check.same_dtype(x=x, w=w)
        x, w = _channels_first("x", x, self.data_format), _channels_first("w", w, self.data_format)
        window = self.window()
        wanted = (self.out_channel, w.shape[1], *(item.taps for item in window.slidings))
        template = "'out_channel' and 'kernel_size' ask for a weight of shape {}, but got {}."
        w = primitives.require_shape(w, wanted, ErrorTemplate(template, wanted, w.shape))
        w = _with_fixed_channels(w)
        result = primitives.convolution(x, w, window.geometry(x.shape, self.group))
        return _in_format(result, self.data_format)


class Conv2D(_Convolution):
    """Slides filters over images, and sums the products in each window.

    Attributes:
        out_channel: The number of filters.
        kernel_size: The height and width of a filter, or one int for both.
        mode: It must be 1, which means that the filters are not flipped.
        pad_mode: "valid" adds no padding, "same" adds enough that each size is only divided by the
            stride, and "pad" adds `pad`.
        pad: The zeros to add at the top, bottom, left and right, or one int for all four.
        stride: The step from one window to the next.
        dilation: The step between the pixels of a window.
        group: The number of groups of channels, each of which has its own filters.
        data_format: The order of the axes of `x`, `w` and the result: "NCHW" or "NHWC".

    Args:
        x: Images of shape `(N, C, H, W)`.
        w: Filters of shape `(out_channel, C / group, *kernel_size)`, with the dtype of `x`.

    Returns:
        Images of shape `(N, out_channel, H_out, W_out)`.

    Examples:
        >>> ops.Conv2D(1, 2)(ops.ones((1, 1, 2, 3)), ops.ones((1, 1, 2, 2))).tolist()
        [[[[4.0, 4.0]]]]
    """

    out_channel: Count
    kernel_size: Counts
    mode: _One = 1
    pad_mode: _PadMode = "valid"
    pad: Paddings = 0
    stride: Counts = 1
    dilation: Counts = 1
    group: Count = 1
    data_format: _ImageFormat = "NCHW"


class Conv3D(Conv2D):
    """`Conv2D` over three axes."""

    data_format: Literal["NCDHW"] = "NCDHW"  # type: ignore[assignment]


class _Backprop(_Convolution):
    out_channel: Count
    kernel_size: Counts
    pad_mode: _PadMode = "valid"
    pad: Paddings = 0
    pad_list: Paddings | None = None
    mode: _One = 1
    stride: Counts = 1
    dilation: Counts = 1
    group: Count = 1
    data_format: _ImageFormat = "NCHW"

    def window(self) -> _Window:
        window = super().window()
        sides = check.per_axis("pad_list", self.pad_list or 0, 4)
        return window._replace(pad_mode="pad", sides=sides) if any(sides) else window

    def channels_first(self, name: str, sizes: Sizes) -> Shape:
        if len(sizes) != 4:
            check.refuse(name, "a shape of rank 4", sizes)
        return (sizes[0], sizes[3], *sizes[1:3]) if self.data_format == "NHWC" else sizes


class Conv2DTranspose(_Backprop):
    """The gradient of `Conv2D` for an input of shape `input_size`."""

    def compute(self, dout: Value, weight: Value, input_size: Sizes) -> Value:  # type: ignore[override]
        check.same_dtype(dout=dout, weight=weight)
        dout, weight = (_channels_first("dout", x, self.data_format) for x in (dout, weight))
        shape = self.channels_first("input_size", input_size)
        result = _transposed(dout, weight, self.window().geometry(shape, self.group), shape)
        return _in_format(result, self.data_format)


Conv2DBackpropInput = Conv2DTranspose


@entry(NUMBERS)
def _convolve_transposed(
    x: Value,
    weight: Value,
    stride: Counts,
    pad_mode: _PadMode,
    padding: Paddings,
    dilation: Counts,
    group: Count,
    output_padding: Paddings,
) -> Value:
    check.same_dtype(x=x, weight=weight)
    check.rank("x", x, weight.ndim, weight.ndim)
    rank, taps = x.ndim - 2, tuple(map(fixed, weight.shape[2:]))
    steps = {"kernel_size": taps, "stride": stride, "dilation": dilation}
    window = _Window.of(rank, pad_mode, ("padding", padding), **steps)
    extra = check.per_axis("output_padding", output_padding, rank)
    for more, item in zip(extra, window.slidings):
        if more and (pad_mode != "pad" or more >= item.stride):
            check.refuse("output_padding", "below the stride, with 'pad_mode' 'pad'", extra)
    shape = (x.shape[0], weight.shape[1] * group, *window.sizes_before(x.shape[2:], extra))
    return _transposed(x, weight, window.geometry(shape, group), shape)


class Conv3DTranspose(_Convolution):
    """The transpose of `Conv3D`. The weight is (in_channel, out_channel / group, *kernel_size)."""

    in_channel: Count
    out_channel: Count
    kernel_size: Counts
    mode: _One = 1
    pad_mode: _PadMode = "valid"
    pad: Paddings = 0
    stride: Counts = 1
    dilation: Counts = 1
    group: Count = 1
    output_padding: Paddings = 0
    data_format: Literal["NCDHW"] = "NCDHW"

    def compute(self, x: Value, w: Value) -> Value:
        taps = (item.taps for item in self.window().slidings)
        w = check.shaped("w", w, (self.in_channel, self.out_channel // self.group, *taps))
        settings = self.stride, self.pad_mode, self.pad, self.dilation, self.group
        return _convolve_transposed(x, w, *settings, self.output_padding)


def _function(rank: int) -> Callable[..., Any]:
    def body(
        input: Value,
        weight: Value,
        bias: Value | None = None,
        stride: Counts = 1,
        pad_mode: _PadMode = "valid",
        padding: Paddings = 0,
        dilation: Counts = 1,
        groups: Count = 1,
    ) -> Value:
        """Cross-correlation with a weight of shape (out channels, channels / groups, *window)."""
        check.same_dtype(input=input, weight=weight)
        check.rank("input", input, rank + 2, rank + 2)
        check.rank("weight", weight, rank + 2, rank + 2)
        taps = tuple(map(fixed, weight.shape[2:]))
        steps = {"kernel_size": taps, "stride": stride, "dilation": dilation}
        window = _Window.of(rank, pad_mode, ("padding", padding), **steps)
        weight = _with_fixed_channels(check.shaped("weight", weight, (*weight.shape[:2], *taps)))
        result = primitives.convolution(input, weight, window.geometry(input.shape, groups))
        return result if bias is None else _add_bias(result, bias, 1)

    body.__name__ = f"conv{rank}d"
    return entry(NUMBERS)(body)


conv1d, conv2d, conv3d = map(_function, (1, 2, 3))


def conv3d_transpose(
    inputs: Tensor,
    weight: Tensor,
    pad_mode: str = "valid",
    padding: Any = 0,
    stride: Any = 1,
    dilation: Any = 1,
    group: int = 1,
    output_padding: Any = 0,
) -> Tensor:
    """The transpose of `conv3d`. The weight is (channels, out channels / group, *window)."""
    check.rank_for("conv3d_transpose", weight, 5, 5)
    settings = stride, pad_mode, padding, dilation, group, output_padding
    return _convolve_transposed(inputs, weight, *settings)


def _on_batch(rank: int, x: Value, function: Callable[[Value], Value]) -> Value:
    """Apply a function of batches to a batch, or to one sample that has no axis for it."""
    check.rank("input", x, rank + 1, rank + 2)
    if x.ndim == rank + 2:
        return function(x)
    return primitives.drop_axes(function(primitives.reshape(x, (1, *x.shape))), [0])


def _each(name: str, setting: int | tuple[int, ...], rank: int) -> tuple[int, ...]:
    """`check.per_axis`, where a tuple of one number also serves every axis."""
    is_lone = isinstance(setting, tuple) and len(setting) == 1
    return check.per_axis(name, setting * rank if is_lone else setting, rank)


@entry(NUMBERS)
def conv_transpose2d(
    input: Value,
    weight: Value,
    bias: Value | None = None,
    stride: Counts = 1,
    padding: Paddings = 0,
    output_padding: Paddings = 0,
    groups: Count = 1,
    dilation: Counts = 1,
) -> Value:
    """The transpose of `conv2d`. The weight is (channels, out channels / groups, *window)."""
    check.rank("weight", weight, 4, 4)
    strides, dilations = _each("stride", stride, 2), _each("dilation", dilation, 2)
    extras, sides = _each("output_padding", output_padding, 2), _each("padding", padding, 2)
    if any(extra >= max(steps) for extra, *steps in zip(extras, strides, dilations)):
        check.refuse("output_padding", "below 'stride' or 'dilation'", output_padding)
    # Each whole stride of output padding is what one more input of zero would reach.
    whole, rest = zip(*map(divmod, extras, strides))

    def batched(x: Value) -> Value:
        x = primitives.pad(x, (0,) * 4, (0, 0, *whole))
        x = _convolve_transposed(x, weight, strides, "pad", sides, dilations, groups, rest)
        return x if bias is None else _add_bias(x, bias, 1)

    return _on_batch(2, input, batched)
