"""Layers that pad, resize and shuffle images."""

from __future__ import annotations

from typing import Any

from sporule._core.tensor import Tensor
from sporule.mint.nn._functions.images import interpolate
from sporule.mint.nn._layers.dense import _TakesInput
from sporule.nn import _wrappers
from sporule.nn._cell import Cell


class ConstantPad1d(_TakesInput, _wrappers.ConstantPad1d):
    """Pads the last axis with a value."""


class ConstantPad2d(_TakesInput, _wrappers.ConstantPad2d):
    """Pads the last two axes with a value."""


class ConstantPad3d(_TakesInput, _wrappers.ConstantPad3d):
    """Pads the last three axes with a value."""


class ReflectionPad1d(_TakesInput, _wrappers.ReflectionPad1d):
    """Pads the last axis with a mirror image."""


class ReflectionPad2d(_TakesInput, _wrappers.ReflectionPad2d):
    """Pads the last two axes with a mirror image."""


class ReflectionPad3d(_TakesInput, _wrappers.ReflectionPad3d):
    """Pads the last three axes with a mirror image."""


class ReplicationPad1d(_TakesInput, _wrappers.ReplicationPad1d):
    """Pads the last axis with the edge's elements."""


class ReplicationPad2d(_TakesInput, _wrappers.ReplicationPad2d):
    """Pads the last two axes with the edge's elements."""


class ReplicationPad3d(_TakesInput, _wrappers.ReplicationPad3d):
    """Pads the last three axes with the edge's elements."""


class ZeroPad1d(_TakesInput, _wrappers._LastAxesPad):
    """Pads the last axis with zeros."""

    _rank = 1


class ZeroPad2d(_TakesInput, _wrappers.ZeroPad2d):
    """Pads the last two axes with zeros."""


class ZeroPad3d(_TakesInput, _wrappers._LastAxesPad):
    """Pads the last three axes with zeros."""

    _rank = 3


class PixelShuffle(_wrappers.PixelShuffle):
    """Spreads channels over blocks of pixels."""


class Upsample(Cell):
    """`mint.nn.functional.interpolate`."""

    def __init__(
        self,
        size: Any = None,
        scale_factor: Any = None,
        mode: Any = "nearest",
        align_corners: bool | None = None,
        recompute_scale_factor: bool | None = None,
    ) -> None:
        super().__init__()
        self.size, self.scale_factor, self.mode = size, scale_factor, mode
        self.align_corners, self.recompute_scale_factor = align_corners, recompute_scale_factor

    def construct(self, input: Tensor) -> Tensor:
        options = self.mode, self.align_corners, self.recompute_scale_factor
        return interpolate(input, self.size, self.scale_factor, *options)


class UpsamplingNearest2d(Upsample):
    """Resizes images by taking the nearest pixel."""

    def __init__(self, size: Any = None, scale_factor: Any = None) -> None:
        super().__init__(size, scale_factor)


class UpsamplingBilinear2d(Upsample):
    """Resizes images by linear interpolation, with the corner pixels lined up."""

    def __init__(self, size: Any = None, scale_factor: Any = None) -> None:
        super().__init__(size, scale_factor, "bilinear", True)


def upsample_nearest2d_op(x: Tensor, output_size: Any = None, scales: Any = None) -> Tensor:
    """Resizes images by taking the nearest pixel."""
    return interpolate(x, output_size, scales)


def upsample_bilinear2d_op(
    x: Tensor, output_size: Any = None, scales: Any = None, align_corners: bool = False
) -> Tensor:
    """Resizes images by linear interpolation."""
    return interpolate(x, output_size, scales, "bilinear", align_corners)
