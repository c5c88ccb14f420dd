"""Pools and folds."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sporule._core.check import Counts, Paddings
from sporule._core.tensor import Tensor
from sporule._ops.neural import folding, pooling
from sporule._ops.spellings import spelling

for _module, _names in (
    (folding, "fold max_unpool2d"),
    (pooling, "adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d unfold"),
    (pooling, "adaptive_max_pool1d adaptive_max_pool2d"),
):
    for _name in _names.split():
        spelling(f"mint.nn.functional.{_name}")(getattr(_module, _name))


def avg_pool1d(
    input: Tensor,
    kernel_size: Counts,
    stride: Counts | None = None,
    padding: Paddings = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    """The mean of each window. The stride is the window's size unless given."""
    window = kernel_size, stride or kernel_size, padding
    return pooling.avg_pool1d(input, *window, ceil_mode, count_include_pad)


def _average(rank: int) -> Callable[..., Tensor]:
    pool = getattr(pooling, f"avg_pool{rank}d")

    def function(
        input: Tensor,
        kernel_size: Counts,
        stride: Counts | None = None,
        padding: Paddings = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Tensor:
        """The mean of each window. The stride is the window's size unless given."""
        if divisor_override == 0:
            raise ValueError(f"For 'avg_pool{rank}d', 'divisor_override' must not be 0.")
        window = kernel_size, stride or kernel_size, padding
        return pool(input, *window, ceil_mode, count_include_pad, divisor_override)

    function.__name__ = f"avg_pool{rank}d"
    return function


avg_pool2d, avg_pool3d = map(_average, (2, 3))


def max_pool2d(
    input: Tensor,
    kernel_size: Counts,
    stride: Counts | None = None,
    padding: Paddings = 0,
    dilation: Counts = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """The largest element of each window. The stride is the window's size unless given."""
    window = kernel_size, stride or None, padding, dilation
    return pooling.max_pool2d(input, *window, return_indices, ceil_mode)
