"""Pooling layers."""

from __future__ import annotations

from typing import Any, ClassVar

from sporule._core import check, trees
from sporule._core.check import Count, Counts, Paddings
from sporule._core.tensor import Tensor
from sporule._ops.neural import folding, pooling
from sporule._ops.neural.convolution import _ImageFormat, _PadMode
from sporule._ops.random import fractional_pools
from sporule.nn._cell import Cell


class _Pool(Cell):
    _rank: ClassVar[int] = 2

    def _keep(self, kernel_size: Counts, stride: Counts, pad_mode: str, padding: Paddings) -> None:
        pooling._padded_window(self._rank, kernel_size, stride, padding, pad_mode)
        self.kernel_size, self.stride = kernel_size, stride
        self.pad_mode, self.padding = pad_mode, padding

    def _pooled(self, function: Any, x: Tensor, data_format: str, *options: Any) -> Any:
        channels = -1 - self._rank
        x = x.movedim(-1, channels) if data_format == "NHWC" else x
        result = function(x, self.kernel_size, self.stride, self.padding, *options, self.pad_mode)
        return (
            trees.map_tensors(lambda y: y.movedim(channels, -1), result)
            if data_format == "NHWC"
            else result
        )

    def extend_repr(self) -> str:
        return f"kernel_size={self.kernel_size}, stride={self.stride}, pad_mode={self.pad_mode!r}"


class MaxPool2d(_Pool):
    """Takes the largest element of each window of an image.

    The stride is 1 by default. `padding`, `dilation`, `return_indices` and `ceil_mode` need
    `pad_mode="pad"`.
    """

    @check.arguments
    def __init__(
        self,
        kernel_size: Counts = 1,
        stride: Counts = 1,
        pad_mode: _PadMode = "valid",
        padding: Paddings = 0,
        dilation: Counts = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
        data_format: _ImageFormat = "NCHW",
    ) -> None:
        super().__init__()
        self.options, self.format = (dilation, return_indices, ceil_mode), data_format
        if pad_mode != "pad" and (padding, *self.options) != (0, 1, False, False):
            need = "'pad' where 'padding', 'dilation', 'return_indices' or 'ceil_mode' is set"
            check.refuse("pad_mode", need, repr(pad_mode))
        self._keep(kernel_size, stride, pad_mode, padding)

    def construct(self, x: Tensor) -> Any:
        functions = pooling._max_pool1d, pooling.max_pool2d, pooling.max_pool3d
        return self._pooled(functions[self._rank - 1], x, self.format, *self.options)


class MaxPool1d(MaxPool2d):
    """`MaxPool2d` over one axis."""

    _rank = 1


class MaxPool3d(MaxPool2d):
    """`MaxPool2d` over three axes."""

    _rank = 3


class AvgPool2d(_Pool):
    """The mean of each window. The stride is 1 by default, and "same" does not count padding."""

    @check.arguments
    def __init__(
        self,
        kernel_size: Counts = 1,
        stride: Counts = 1,
        pad_mode: _PadMode = "valid",
        padding: Paddings = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: Count | None = None,
        data_format: _ImageFormat = "NCHW",
    ) -> None:
        super().__init__()
        self.options, self.format = (ceil_mode, count_include_pad, divisor_override), data_format
        self._keep(kernel_size, stride, pad_mode, padding)

    def construct(self, x: Tensor) -> Tensor:
        functions = pooling.avg_pool1d, pooling.avg_pool2d, pooling.avg_pool3d
        return self._pooled(functions[self._rank - 1], x, self.format, *self.options)


class AvgPool1d(AvgPool2d):
    """`AvgPool2d` over one axis."""

    _rank = 1


class AvgPool3d(AvgPool2d):
    """`AvgPool2d` over three axes, where `count_include_pad` applies to "same" too."""

    _rank = 3


class AdaptiveAvgPool2d(_Pool):
    """The mean of each of so many bins along each axis. None keeps a size."""

    def __init__(self, output_size: Any) -> None:
        super().__init__()
        self.output_size = output_size

    def construct(self, input: Tensor) -> Tensor:
        return getattr(pooling, f"adaptive_avg_pool{self._rank}d")(input, self.output_size)

    def extend_repr(self) -> str:
        return f"{self.output_size}"


class AdaptiveAvgPool1d(AdaptiveAvgPool2d):
    """`AdaptiveAvgPool2d` over one axis."""

    _rank = 1


class AdaptiveAvgPool3d(AdaptiveAvgPool2d):
    """`AdaptiveAvgPool2d` over three axes."""

    _rank = 3


class AdaptiveMaxPool2d(AdaptiveAvgPool2d):
    """The largest element of each of so many bins along each axis. None keeps a size."""

    def __init__(self, output_size: Any, return_indices: bool = False) -> None:
        super().__init__(output_size)
        self.return_indices = return_indices

    def construct(self, input: Tensor) -> Any:
        pool = getattr(pooling, f"adaptive_max_pool{self._rank}d")
        return pool(input, self.output_size, self.return_indices)


class AdaptiveMaxPool1d(AdaptiveMaxPool2d):
    """`AdaptiveMaxPool2d` over one axis."""

    _rank = 1


class AdaptiveMaxPool3d(AdaptiveMaxPool2d):
    """`AdaptiveMaxPool2d` over three axes."""

    _rank = 3


class LPPool2d(_Pool):
    """`sum(x ** norm_type) ** (1 / norm_type)` over each window."""

    @check.arguments
    def __init__(
        self,
        norm_type: check.Real,
        kernel_size: Counts,
        stride: Counts | None = None,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__()
        self.norm_type, self.ceil_mode = norm_type, ceil_mode
        self._keep(kernel_size, stride or kernel_size, "valid", 0)

    def construct(self, x: Tensor) -> Tensor:
        pool = getattr(pooling, f"lp_pool{self._rank}d")
        return pool(x, self.norm_type, self.kernel_size, self.stride, self.ceil_mode)


class LPPool1d(LPPool2d):
    """`LPPool2d` over one axis."""

    _rank = 1


class MaxUnpool2d(_Pool):
    """Puts each element back where a max pool found it, among zeros."""

    @check.arguments
    def __init__(
        self, kernel_size: Counts, stride: Paddings | None = None, padding: Paddings = 0
    ) -> None:
        super().__init__()
        self.kernel_size, self.stride = kernel_size, stride or kernel_size
        self.pad_mode, self.padding = "pad", padding

    def construct(self, x: Tensor, indices: Tensor, output_size: Any = None) -> Tensor:
        unpool = getattr(folding, f"max_unpool{self._rank}d")
        return unpool(x, indices, self.kernel_size, self.stride, self.padding, output_size)


class MaxUnpool1d(MaxUnpool2d):
    """`MaxUnpool2d` over one axis."""

    _rank = 1


class MaxUnpool3d(MaxUnpool2d):
    """`MaxUnpool2d` over three axes."""

    _rank = 3


class FractionalMaxPool2d(Cell):
    """The largest element of each of so many windows, which are placed at random."""

    _rank: ClassVar[int] = 2

    def __init__(
        self,
        kernel_size: Counts,
        output_size: Counts | None = None,
        output_ratio: Any = None,
        return_indices: bool = False,
        _random_samples: Tensor | None = None,
    ) -> None:
        super().__init__()
        self.kernel_size, self.output_size = kernel_size, output_size
        self.output_ratio, self.return_indices = output_ratio, return_indices
        self._random_samples = _random_samples

    def construct(self, input: Tensor) -> Any:
        pool = getattr(fractional_pools, f"fractional_max_pool{self._rank}d")
        sizes = self.kernel_size, self.output_size, self.output_ratio
        return pool(input, *sizes, self.return_indices, self._random_samples)


class FractionalMaxPool3d(FractionalMaxPool2d):
    """`FractionalMaxPool2d` over three axes."""

    _rank = 3
