"""Pooling and folding layers."""

from __future__ import annotations

from typing import Any

from sporule._core import check
from sporule._core.check import Count, Counts, Paddings
from sporule._core.tensor import Tensor
from sporule._ops.neural import folding, pooling
from sporule.mint.nn._functions import pools
from sporule.nn import _pooling
from sporule.nn._cell import Cell


class AdaptiveAvgPool1d(_pooling.AdaptiveAvgPool1d):
    """The mean of each of so many bins along the last axis."""


class AdaptiveAvgPool2d(_pooling.AdaptiveAvgPool2d):
    """The mean of each of so many bins along the last two axes. None keeps a size."""


class AdaptiveAvgPool3d(_pooling.AdaptiveAvgPool3d):
    """The mean of each of so many bins along the last three axes. None keeps a size."""


class AdaptiveMaxPool1d(_pooling.AdaptiveMaxPool1d):
    """The largest element of each of so many bins along the last axis."""


class AdaptiveMaxPool2d(_pooling.AdaptiveMaxPool2d):
    """The largest element of each of so many bins along the last two axes. None keeps a size."""


class MaxUnpool2d(_pooling.MaxUnpool2d):
    """Puts each element back where a max pool found it, among zeros."""


class AvgPool2d(_pooling._Pool):
    """The mean of each window. The stride is the window's size unless given."""

    @check.arguments
    def __init__(
        self,
        kernel_size: Counts,
        stride: Counts | None = None,
        padding: Paddings = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: Count | None = None,
    ) -> None:
        super().__init__()
        self._keep(kernel_size, stride or kernel_size, "pad", padding)
        self.ceil_mode, self.count_include_pad = ceil_mode, count_include_pad
        self.divisor_override = divisor_override

    def construct(self, input: Tensor) -> Tensor:
        pool = getattr(pooling, f"avg_pool{self._rank}d")
        options = self.ceil_mode, self.count_include_pad, self.divisor_override
        return pool(input, self.kernel_size, self.stride, self.padding, *options)


class AvgPool1d(AvgPool2d):
    """`AvgPool2d` over one axis."""

    _rank = 1


class AvgPool3d(AvgPool2d):
    """`AvgPool2d` over three axes."""

    _rank = 3


class MaxPool2d(_pooling._Pool):
    """The largest element of each window. The stride is the window's size unless given."""

    @check.arguments
    def __init__(
        self,
        kernel_size: Counts = 1,
        stride: Counts | None = None,
        padding: Paddings = 0,
        dilation: Counts = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__()
        self._keep(kernel_size, stride or kernel_size, "pad", padding)
        self.dilation, self.return_indices, self.ceil_mode = dilation, return_indices, ceil_mode

    def construct(self, input: Tensor) -> Any:
        window = self.kernel_size, self.stride, self.padding, self.dilation
        return pools.max_pool2d(input, *window, self.ceil_mode, self.return_indices)


class Unfold(Cell):
    """Each window as a column: (batch, channels x places in the window, windows)."""

    @check.arguments
    def __init__(
        self, kernel_size: Counts, dilation: Counts = 1, padding: Paddings = 0, stride: Counts = 1
    ) -> None:
        super().__init__()
        self.kernel_size, self.dilation = kernel_size, dilation
        self.padding, self.stride = padding, stride

    def construct(self, input: Tensor) -> Tensor:
        return pooling.unfold(input, self.kernel_size, self.dilation, self.padding, self.stride)


class Fold(Cell):
    """The transpose of `Unfold`: adds each column into its window of an image of `output_size`."""

    @check.arguments
    def __init__(
        self,
        output_size: Counts,
        kernel_size: Counts,
        dilation: Counts = 1,
        padding: Paddings = 0,
        stride: Counts = 1,
    ) -> None:
        super().__init__()
        self.output_size, self.kernel_size, self.dilation = output_size, kernel_size, dilation
        self.padding, self.stride = padding, stride

    def construct(self, input: Tensor) -> Tensor:
        window = self.kernel_size, self.dilation, self.padding, self.stride
        return folding.fold(input, self.output_size, *window)
