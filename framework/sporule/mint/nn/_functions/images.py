"""Padding, resizing and sampling."""

from __future__ import annotations

from typing import Any

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.arrays import padding, rearranging
from sporule._ops.images import resizing, sampling
from sporule._ops.images.resizing import _Factors, _Mode
from sporule._ops.spellings import spelling

spelling("mint.nn.functional.grid_sample")(sampling.grid_sample)
spelling("mint.nn.functional.pixel_shuffle")(rearranging.pixel_shuffle)


def pad(input: Tensor, pad: Any, mode: str = "constant", value: Any = None) -> Tensor:
    """Pads the last axes, with a pair of amounts for each, from the last. A negative one crops."""
    if mode == "circular" and any(amount < 0 for amount in pad):
        # What is cropped does not come round again.
        input = padding.pad(input, [min(amount, 0) for amount in pad])
        pad = [max(amount, 0) for amount in pad]
    return padding.pad(input, pad, mode, value)


@check.arguments
def interpolate(
    input: Tensor,
    size: Any = None,
    scale_factor: _Factors | None = None,
    mode: _Mode = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
) -> Tensor:
    """Resizes the axes after the first two, to a size or by a factor. "bicubic" is PyTorch's."""
    options = mode, align_corners, recompute_scale_factor
    return resizing._interpolated(input, size, scale_factor, *options, "clamped cubic")


def upsample(
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: _Mode = "nearest",
    align_corners: bool | None = None,
) -> Tensor:
    """An older name of `interpolate`."""
    return interpolate(input, size, scale_factor, mode, align_corners)
