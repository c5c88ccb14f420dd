"""Convolution layers."""

from __future__ import annotations

import math
from typing import Any, ClassVar, Literal

from sporule import nn
from sporule._core import check, dtypes
from sporule._core.check import Count, Counts, Paddings
from sporule._core.parameter import Parameter
from sporule._core.tensor import Tensor
from sporule._ops.arrays.padding import pad
from sporule._ops.neural.convolution import _each, conv_transpose2d
from sporule.mint.nn._functions import convolution
from sporule.mint.nn._functions.convolution import _Padding
from sporule.nn._cell import Cell
from sporule.nn._layers import _parameter


class _Convolution(Cell):
    _rank: ClassVar[int] = 2

    def _build(self, given: dict[str, Any]) -> None:
        """`given` holds the constructor's arguments."""
        Cell.__init__(self)
        self.in_channels, self.out_channels = given["in_channels"], given["out_channels"]
        self.groups, self.padding_mode = given["groups"], given["padding_mode"]
        for name in ("in_channels", "out_channels"):
            if given[name] % self.groups:
                check.refuse(name, f"a multiple of 'groups' ({self.groups})", given[name])
        self.kernel_size, self.stride, self.dilation, self.output_padding = (
            _each(name, given.get(name, 0), self._rank)
            for name in ("kernel_size", "stride", "dilation", "output_padding")
        )
        sides = given["padding"]
        self.padding: Any = sides if isinstance(sides, str) else _each("padding", sides, self._rank)
        convolution._require_unit_stride(sides, self.stride)
        self.transposed = "output_padding" in given
        outer, depth = (self.out_channels, self.in_channels)[:: -1 if self.transposed else 1]
        shape = outer, depth // self.groups, *self.kernel_size
        dtype, fan_in = given["dtype"] or dtypes.float32, math.prod(shape[1:])
        self.weight = _parameter("weight", None, shape, dtype, fan_in)
        self.bias: Parameter | Any = (
            _parameter("bias", None, (self.out_channels,), dtype, fan_in) if given["bias"] else None
        )

    def extend_repr(self) -> str:
        return (
            f"{self.in_channels}, {self.out_channels}, kernel_size={self.kernel_size}, "
            f"stride={self.stride}, padding={self.padding!r}, bias={self.bias is not None}"
        )


class _Forward(_Convolution):
    @check.arguments
    def __init__(
        self,
        in_channels: Count,
        out_channels: Count,
        kernel_size: Counts,
        stride: Counts = 1,
        padding: _Padding = 0,
        dilation: Counts = 1,
        groups: Count = 1,
        bias: bool = True,
        padding_mode: Literal["zeros", "reflect", "replicate", "circular"] = "zeros",
        dtype: dtypes.Type | None = None,
    ) -> None:
        self._build(locals())
        if isinstance(padding, str):
            steps = zip(self.kernel_size, self.dilation)
            totals = [(size - 1) * step if padding == "same" else 0 for size, step in steps]
        else:
            totals = [2 * side for side in self.padding]
        # Subclasses that were written for MindSpore use this, and the function named by the rank.
        self._reversed_padding = tuple(
            side for total in reversed(totals) for side in (total // 2, total - total // 2)
        )
        setattr(self, name := f"conv{self._rank}d", getattr(convolution, name))

    def construct(self, input: Tensor) -> Tensor:
        sides = self.padding
        if self.padding_mode != "zeros":
            input, sides = pad(input, self._reversed_padding, self.padding_mode), 0
        convolve = (convolution.conv1d, convolution.conv2d, convolution.conv3d)[self._rank - 1]
        return convolve(
            input, self.weight, self.bias, self.stride, sides, self.dilation, self.groups
        )


class Conv1d(_Forward):
    """Convolution over one axis. `weight` is (out_channels, in_channels / groups, kernel_size)."""

    _rank, _twin = 1, nn.Conv1d


class Conv2d(_Forward):
    """Convolution over two axes. `weight` is (out_channels, in_channels / groups, *kernel_size)."""

    _twin = nn.Conv2d


class Conv3d(_Forward):
    """`Conv2d` over three axes."""

    _rank, _twin = 3, nn.Conv3d


class ConvTranspose2d(_Convolution):
    """The transpose of `Conv2d`. `weight` is (in_channels, out_channels / groups, *kernel_size).

    A call's `output_size` takes the place of `output_padding`.
    """

    _twin = nn.Conv2dTranspose

    @check.arguments
    def __init__(
        self,
        in_channels: Count,
        out_channels: Count,
        kernel_size: Counts,
        stride: Counts = 1,
        padding: Paddings = 0,
        output_padding: Paddings = 0,
        groups: Count = 1,
        bias: bool = True,
        dilation: Counts = 1,
        padding_mode: Literal["zeros"] = "zeros",
        dtype: dtypes.Type | None = None,
    ) -> None:
        self._build(locals())

    def _output_padding(self, input: Tensor, output_size: Any, *unused: Any) -> tuple[int, ...]:
        """Subclasses that were written for MindSpore call this, and add the layer's settings."""
        if not output_size:
            return self.output_padding
        settings = self.stride, self.padding, self.dilation, self.kernel_size
        least = [
            (count - 1) * stride - 2 * side + step * (size - 1) + 1
            for count, stride, side, step, size in zip(input.shape[-2:], *settings)
        ]
        extras = tuple(wanted - size for wanted, size in zip(output_size[-2:], least))
        fits = all(0 <= extra < stride for extra, stride in zip(extras, self.stride))
        if not fits or len(output_size) not in (2, input.ndim):
            raise ValueError(
                f"For 'ConvTranspose2d', 'output_size' must be {least}, or less than a stride "
                f"more, but got {output_size}."
            )
        return extras

    def construct(self, input: Tensor, output_size: Any = None) -> Tensor:
        extras = self._output_padding(input, output_size)
        settings = self.stride, self.padding, extras, self.groups, self.dilation
        return conv_transpose2d(input, self.weight, self.bias, *settings)
