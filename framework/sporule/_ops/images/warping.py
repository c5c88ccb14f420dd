"""Affine grids, and convolution whose taps are moved by data."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from sporule._core import check
from sporule._core.check import Count, Counts, Paddings, Sizes
from sporule._core.tensor import Tensor
from sporule._ops.arrays.rearranging import _regrouped
from sporule._ops.images.sampling import _linear, _sample
from sporule._ops.neural.convolution import _Window, conv2d
from sporule._ops.operator import Operator
from sporule._ops.spellings import entry
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import larger
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import constant, iota, reshape
from sporule_compiler.primitives.windows import require_fit
from sporule_runtime.dtypes import FLOATS


class AffineGrid(Operator, dtypes=FLOATS, wide=True):
    """The points at which `grid_sample` reads, for a batch of affine maps and a result's shape."""

    align_corners: bool = False

    def compute(self, theta: Value, output_size: Sizes) -> Value:
        if len(output_size) not in (4, 5):
            check.refuse("output_size", "the shape of images or volumes", output_size)
        check.sizes("output_size", output_size)
        batch, _, *sizes = output_size
        rank = len(sizes)
        theta = check.shaped("theta", theta, (batch, rank, rank + 1))
        *columns, grid = (
            reshape(column, (batch, *[1] * rank, rank))
            for column in primitives.split(theta, 2, [1] * (rank + 1))
        )
        for axis, column in zip(reversed(range(rank)), columns):
            size = sizes[axis]
            span = constant(larger(size - 1, 1) if self.align_corners else size, theta.dtype)
            doubled = iota((*sizes, 1), (axis,), theta.dtype) * 2 - constant(size - 1, theta.dtype)
            grid = grid + column * (doubled / span)
        return grid


def affine_grid(theta: Tensor, size: Any, align_corners: bool = False) -> Tensor:
    """The points at which `grid_sample` reads, for a batch of affine maps and a result's shape."""
    return AffineGrid(align_corners)(theta, size)


class DeformableOffsets(Operator, dtypes=FLOATS, wide=True):
    """Each window's taps, moved and weighed by `offsets`, with the windows laid side by side.

    The channels of `offsets` are (3, deformable_groups, *ksize): across, down, and the weight.
    """

    strides: Counts
    pads: Paddings
    ksize: Counts
    dilations: Counts = (1, 1, 1, 1)
    data_format: Literal["NCHW"] = "NCHW"
    deformable_groups: Count = 1
    modulated: Annotated[bool, check.only(True)] = True

    def compute(self, x: Value, offsets: Value) -> Value:
        check.rank("x", x, 4, 4)
        check.same_dtype(x=x, offsets=offsets)
        steps = {"ksize": self.ksize, "strides": self.strides, "dilations": self.dilations}
        window, groups = _Window.of(2, "pad", ("pads", self.pads), **steps), self.deformable_groups
        (batch, channels, *sizes), slidings = x.shape, window.slidings
        check.multiple("the count of channels", channels, groups)
        lows, highs = window.padding(x.shape[2:])
        padded = tuple(low + size + high for low, size, high in zip(lows, sizes, highs))
        require_fit(padded, slidings)
        counts = [(size - item.reach) // item.stride + 1 for size, item in zip(padded, slidings)]
        taps = [item.taps for item in slidings]
        offsets = check.shaped("offsets", offsets, (batch, 3 * groups * taps[0] * taps[1], *counts))
        moved = (batch, groups, 1, *taps, *counts)
        across, down, weight = (
            reshape(part, moved)
            for part in primitives.split(offsets, 1, [groups * taps[0] * taps[1]] * 3)
        )
        axes = []
        for axis, (shift, item) in enumerate(zip((down, across), slidings)):
            tap, number = (iota(moved[3:], (axis + n,), x.dtype) for n in (0, 2))
            start = number * item.stride - constant(lows[axis], x.dtype)
            axes.append(_linear(start + tap * item.dilation + shift))
        shape = (batch, groups, channels // groups, *moved[3:])
        found = _sample(reshape(x, (*shape[:3], *sizes)), (0, 1, 2, None, None), shape, axes)
        return _regrouped(found * weight, shape, [0], [1, 2], [5, 3], [6, 4])


@entry(FLOATS, wide=True)
def deformable_conv2d(
    x: Value,
    weight: Value,
    offsets: Value,
    kernel_size: Counts,
    strides: Counts,
    padding: Paddings,
    bias: Value | None = None,
    dilations: Counts = (1, 1, 1, 1),
    groups: Count = 1,
    deformable_groups: Count = 1,
    modulated: bool = True,
) -> Value:
    """Convolution whose taps are moved and weighed by `offsets`. See `ops.DeformableOffsets`."""
    taps = check.per_axis("kernel_size", kernel_size, 2)
    weight = check.shaped("weight", weight, (*weight.shape[:2], *taps))
    sampler = DeformableOffsets(
        strides, padding, taps, dilations, "NCHW", deformable_groups, modulated
    )
    return conv2d(sampler.compute(x, offsets), weight, bias, taps, groups=groups)
