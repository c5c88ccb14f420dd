"""The convolutions that `mint` has at its top."""

from __future__ import annotations

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.spellings import spelling
from sporule.mint.nn._functions.convolution import conv1d, conv2d

spelling("mint.conv2d")(conv2d)


@check.arguments
def conv_tbc(input: Tensor, weight: Tensor, bias: Tensor, pad: check.Index = 0) -> Tensor:
    """Convolves (time, batch, channels) with a weight of (window, channels, out channels)."""
    check.rank("input", input, 3, 3)
    check.rank("weight", weight, 3, 3)
    return conv1d(input.permute(1, 2, 0), weight.permute(2, 1, 0), bias, 1, pad).permute(2, 0, 1)
