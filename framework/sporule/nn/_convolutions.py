"""Convolution layers."""

from __future__ import annotations

import math
from typing import Any, ClassVar, Literal

from sporule._core import check, dtypes
from sporule._core.check import Count, Counts, Paddings
from sporule._core.parameter import Parameter
from sporule._core.state import state
from sporule._core.tensor import Tensor
from sporule._ops.algebra import products
from sporule._ops.arrays import padding
from sporule._ops.neural import convolution
from sporule._ops.neural.convolution import _ImageFormat, _PadMode, _Window
from sporule.nn._activations import LeakyReLU, get_activation
from sporule.nn._cell import Cell
from sporule.nn._layers import Dense, _parameter
from sporule.nn._norms import BatchNorm1d, BatchNorm2d


class _Convolution(Cell):
    """Over one axis, the weight has another axis of size 1, as in MindSpore."""

    _rank: ClassVar[int]
    _is_transposed: ClassVar[bool] = False

    def _build(self, given: dict[str, Any]) -> None:
        """`given` holds the constructor's arguments."""
        Cell.__init__(self)
        rank, self.data_format = self._rank, given.get("data_format", "NCHW")
        self.in_channels, self.out_channels = given["in_channels"], given["out_channels"]
        self.pad_mode, self.padding = given["pad_mode"], given["padding"]
        self.group, self.has_bias = given["group"], given["has_bias"]
        self.output_padding = given.get("output_padding", 0)
        for name in ("in_channels", "out_channels"):
            if given[name] % self.group:
                check.refuse(name, f"a multiple of 'group' ({self.group})", given[name])
        steps = {name: given[name] for name in ("kernel_size", "stride", "dilation")}
        sides = _Window.of(rank, self.pad_mode, ("padding", self.padding), **steps).sides
        unit_axis = (1,) if rank == 1 else ()
        self.kernel_size, self.stride, self.dilation = (
            unit_axis + check.per_axis(name, setting, rank) for name, setting in steps.items()
        )
        if self._is_transposed:
            outer, depth = self.in_channels, self.out_channels
        else:
            outer, depth = self.out_channels, self.in_channels
        window = (depth // self.group, *self.kernel_size)
        window = (*window[1:], window[0]) if self.data_format == "NHWC" else window
        dtype, fan_in = given["dtype"], math.prod(window)
        self.weight = _parameter("weight", given["weight_init"], (outer, *window), dtype, fan_in)
        self.bias: Parameter | Any = None
        if self.has_bias:
            self.bias = _parameter("bias", given["bias_init"], (self.out_channels,), dtype, fan_in)
        self._keep_operators((0, 0, *sides) if rank == 1 else self.padding)

    def _keep_operators(self, pad: Paddings) -> None:
        """Subclasses that were written for MindSpore call these with weights of their own."""
        self.bias_add = products.BiasAdd(self.data_format)
        names = "kernel_size", "stride", "dilation", "pad_mode", "group"
        settings: dict[str, Any] = {"pad": pad, **{name: getattr(self, name) for name in names}}
        if not self._is_transposed and self._rank == 3:
            self.conv3d = convolution.Conv3D(self.out_channels, **settings)
        elif not self._is_transposed:
            self.conv2d = convolution.Conv2D(
                self.out_channels, data_format=self.data_format, **settings
            )
        elif self._rank == 3:
            self.conv3d_transpose = convolution.Conv3DTranspose(
                self.in_channels, self.out_channels, output_padding=self.output_padding, **settings
            )
        else:
            self.conv2d_transpose = convolution.Conv2DTranspose(self.in_channels, **settings)

    def construct(self, x: Tensor) -> Tensor:
        rank = self._rank
        weight: Tensor = self.weight
        weight = weight.to(state.precision or weight.dtype).squeeze(2) if rank == 1 else weight
        stride, dilation = self.stride[-rank:], self.dilation[-rank:]
        settings = self.pad_mode, self.padding, stride, dilation, self.group
        if self._is_transposed:
            # Over two axes MindSpore appends zeros, where the true transpose has values.
            extra, zeros = (0, self.output_padding) if rank == 2 else (self.output_padding, 0)
            x = convolution._convolve_transposed(
                x, weight, stride, *settings[:2], dilation, self.group, extra
            )
            down, across = check.per_axis("output_padding", zeros, 2)
            x = padding.pad(x, (0, across, 0, down)) if down or across else x
        elif rank == 1:
            x = convolution.conv1d(x, weight, None, stride, *settings[:2], *settings[3:])
        else:
            x = (self.conv2d if rank == 2 else self.conv3d)(x, weight)
        return x if self.bias is None else self.bias_add(x, self.bias)

    def extend_repr(self) -> str:
        return (
            f"{self.in_channels}, {self.out_channels}, kernel_size={self.kernel_size}, "
            f"stride={self.stride}, pad_mode={self.pad_mode!r}, has_bias={self.has_bias}"
        )


class Conv1d(_Convolution):
    """Convolution over one axis. By default it keeps the length, and has no bias."""

    _rank = 1

    @check.arguments
    def __init__(
        self,
        in_channels: Count,
        out_channels: Count,
        kernel_size: Counts,
        stride: Counts = 1,
        pad_mode: _PadMode = "same",
        padding: Paddings = 0,
        dilation: Counts = 1,
        group: Count = 1,
        has_bias: bool = False,
        weight_init: Any = None,
        bias_init: Any = None,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        self._build(locals())


class Conv2d(_Convolution):
    """A convolution over the height and width of a batch of images.

    Unlike in PyTorch, by default it pads to keep the image's size and has no bias.

    Args:
        in_channels: The number of channels in the input.
        out_channels: The number of channels in the output.
        kernel_size: The size of the window, as an int or as (height, width).
        stride: The step between windows, as an int or a pair.
        pad_mode: "same" pads as the output's size needs, "valid" does not pad, and "pad" pads by
            `padding`.
        padding: The zeros on each side, as an int, as (vertical, horizontal) or as (top, bottom,
            left, right). It must be 0 unless `pad_mode` is "pad".
        dilation: The step between the elements of a window, as an int or a pair.
        group: The number of groups of channels that are convolved separately. It must divide both
            `in_channels` and `out_channels`.
        has_bias: Whether the layer adds a bias.
        weight_init: How `weight`, of shape (out_channels, in_channels / group, *kernel_size),
            starts: an Initializer, the name of one, a number or a Tensor. By default it is uniform
            in ±1/sqrt(n), where n is the number of weights of one output channel.
        bias_init: How `bias`, of shape (out_channels,), starts. It has the same choices and the
            same default.
        data_format: "NCHW", or "NHWC" to have the channels last in the input, the output and the
            weight.
        dtype: The type of the Parameters.

    Inputs:
        x: A tensor of shape (batch, in_channels, height, width).

    Outputs:
        A tensor of shape (batch, out_channels, new height, new width). With "same", a new size is
            `ceil(size / stride)`. Otherwise it is `(padded size - dilation * (kernel_size - 1) - 1)
            // stride + 1`.
    """

    _rank = 2

    @check.arguments
    def __init__(
        self,
        in_channels: Count,
        out_channels: Count,
        kernel_size: Counts,
        stride: Counts = 1,
        pad_mode: _PadMode = "same",
        padding: Paddings = 0,
        dilation: Counts = 1,
        group: Count = 1,
        has_bias: bool = False,
        weight_init: Any = None,
        bias_init: Any = None,
        data_format: _ImageFormat = "NCHW",
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        self._build(locals())


class Conv3d(_Convolution):
    """Convolution over three axes. By default it keeps their sizes, and has no bias."""

    _rank = 3

    @check.arguments
    def __init__(
        self,
        in_channels: Count,
        out_channels: Count,
        kernel_size: Counts,
        stride: Counts = 1,
        pad_mode: _PadMode = "same",
        padding: Paddings = 0,
        dilation: Counts = 1,
        group: Count = 1,
        has_bias: bool = False,
        weight_init: Any = None,
        bias_init: Any = None,
        data_format: Literal["NCDHW"] = "NCDHW",
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        self._build(locals())


class Conv2dTranspose(_Convolution):
    """The transpose of `Conv2d`. By default it multiplies each size by the stride."""

    _rank, _is_transposed = 2, True

    @check.arguments
    def __init__(
        self,
        in_channels: Count,
        out_channels: Count,
        kernel_size: Counts,
        stride: Counts = 1,
        pad_mode: _PadMode = "same",
        padding: Paddings = 0,
        output_padding: Paddings = 0,
        dilation: Counts = 1,
        group: Count = 1,
        has_bias: bool = False,
        weight_init: Any = None,
        bias_init: Any = None,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        self._build(locals())


class Conv3dTranspose(_Convolution):
    """The transpose of `Conv3d`. By default it multiplies each size by the stride."""

    _rank, _is_transposed = 3, True

    @check.arguments
    def __init__(
        self,
        in_channels: Count,
        out_channels: Count,
        kernel_size: Counts,
        stride: Counts = 1,
        pad_mode: _PadMode = "same",
        padding: Paddings = 0,
        dilation: Counts = 1,
        group: Count = 1,
        output_padding: Paddings = 0,
        has_bias: bool = False,
        weight_init: Any = None,
        bias_init: Any = None,
        data_format: Literal["NCDHW"] = "NCDHW",
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        self._build(locals())


class Conv1dTranspose(Conv1d):
    """The transpose of `Conv1d`. By default it multiplies the length by the stride."""

    _is_transposed = True


class _WithNormAndActivation(Cell):
    def _add(self, norm: Cell | None, activation: Any, alpha: float) -> None:
        self.batchnorm, self.has_bn, self.has_act = norm, norm is not None, activation is not None
        if isinstance(activation, str):
            activation = (
                LeakyReLU(alpha) if activation == "leakyrelu" else get_activation(activation)
            )
        self.activation = activation

    def _finish(self, x: Tensor) -> Tensor:
        x = x if self.batchnorm is None else self.batchnorm(x)
        return x if self.activation is None else self.activation(x)


class Conv2dBnAct(_WithNormAndActivation):
    """`Conv2d`, and optionally batch norm and an activation."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Counts,
        stride: Counts = 1,
        pad_mode: _PadMode = "same",
        padding: Paddings = 0,
        dilation: Counts = 1,
        group: int = 1,
        has_bias: bool = False,
        weight_init: Any = "normal",
        bias_init: Any = "zeros",
        has_bn: bool = False,
        momentum: float = 0.997,
        eps: float = 1e-5,
        activation: Any = None,
        alpha: float = 0.2,
        after_fake: bool = True,
    ) -> None:
        super().__init__()
        window = kernel_size, stride, pad_mode, padding, dilation
        self.conv = Conv2d(
            in_channels, out_channels, *window, group, has_bias, weight_init, bias_init
        )
        self._add(BatchNorm2d(out_channels, eps, momentum) if has_bn else None, activation, alpha)

    def construct(self, x: Tensor) -> Tensor:
        return self._finish(self.conv(x))


class DenseBnAct(_WithNormAndActivation):
    """`Dense`, and optionally batch norm and an activation."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        weight_init: Any = "normal",
        bias_init: Any = "zeros",
        has_bias: bool = True,
        has_bn: bool = False,
        momentum: float = 0.9,
        eps: float = 1e-5,
        activation: Any = None,
        alpha: float = 0.2,
        after_fake: bool = True,
    ) -> None:
        super().__init__()
        self.dense = Dense(in_channels, out_channels, weight_init, bias_init, has_bias)
        self._add(BatchNorm1d(out_channels, eps, momentum) if has_bn else None, activation, alpha)

    def construct(self, x: Tensor) -> Tensor:
        return self._finish(self.dense(x))
