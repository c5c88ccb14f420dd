"""Layers that hold the settings of one op."""

from __future__ import annotations

from typing import Any, ClassVar, Literal

from sporule._core import check, dtypes
from sporule._core.check import Count, Real
from sporule._core.parameter import Parameter
from sporule._core.tensor import Tensor
from sporule._ops.algebra import products
from sporule._ops.arrays import creation, diagonals, padding, rearranging, shapes
from sporule._ops.arrays.assignment import assign
from sporule._ops.images import resizing, shuffles
from sporule._ops.neural import pooling
from sporule._ops.random import dropouts
from sporule._ops.reductions import statistics
from sporule.nn._cell import Cell


class Identity(Cell):
    """Gives its input."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def construct(self, x: Any) -> Any:
        return x


class Flatten(Cell):
    """Merges the axes from `start_dim` to `end_dim`."""

    @check.arguments
    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        super().__init__()
        self.start_dim, self.end_dim = start_dim, end_dim

    def construct(self, x: Tensor) -> Tensor:
        return shapes.flatten(x, start_dim=self.start_dim, end_dim=self.end_dim)


class Unflatten(Cell):
    """Cuts an axis into several, of which one may have the size -1."""

    @check.arguments
    def __init__(self, axis: int, unflattened_size: tuple[int, ...]) -> None:
        super().__init__()
        self.axis, self.unflattened_size = axis, unflattened_size

    def construct(self, input: Tensor) -> Tensor:
        shape = input.shape
        if not -len(shape) <= self.axis < len(shape):
            raise ValueError(f"For 'Unflatten', the shape {shape} has no 'axis' {self.axis}.")
        axis = self.axis % len(shape)
        return input.reshape((*shape[:axis], *self.unflattened_size, *shape[axis + 1 :]))


class Pad(Cell):
    """Pads with zeros or a mirror image. There is a pair of amounts for each axis."""

    @check.arguments
    def __init__(
        self,
        paddings: padding._Pairs,
        mode: Literal["CONSTANT", "REFLECT", "SYMMETRIC"] = "CONSTANT",
    ) -> None:
        super().__init__()
        self.paddings, self.mode = paddings, mode

    def construct(self, x: Tensor) -> Tensor:
        if self.mode == "CONSTANT":
            return padding.Pad(self.paddings)(x)
        return padding.MirrorPad(self.mode)(x, self.paddings)


class _LastAxesPad(Cell):
    _rank: ClassVar[int] = 2
    _mode: ClassVar[str] = "constant"
    value: Real | None = None

    @check.arguments
    def __init__(self, padding: check.Axes) -> None:
        super().__init__()
        self.padding = (padding,) * 2 * self._rank if isinstance(padding, int) else padding

    def construct(self, x: Tensor) -> Tensor:
        return padding.pad(x, self.padding, self._mode, self.value)


class ZeroPad2d(_LastAxesPad):
    """Pads with zeros: left, right, top and bottom."""


class ConstantPad2d(_LastAxesPad):
    """Pads with a value: left, right, top and bottom."""

    def __init__(self, padding: check.Axes, value: Real) -> None:
        super().__init__(padding)
        self.value = value


class ConstantPad1d(ConstantPad2d):
    """Pads the last axis with a value."""

    _rank = 1


class ConstantPad3d(ConstantPad2d):
    """Pads the last three axes with a value."""

    _rank = 3


class ReflectionPad2d(_LastAxesPad):
    """Pads with a mirror image: left, right, top and bottom."""

    _mode = "reflect"


class ReflectionPad1d(ReflectionPad2d):
    """Pads the last axis with a mirror image."""

    _rank = 1


class ReflectionPad3d(ReflectionPad2d):
    """Pads the last three axes with a mirror image."""

    _rank = 3


class ReplicationPad2d(_LastAxesPad):
    """Pads with the edge's elements: left, right, top and bottom."""

    _mode = "edge"


class ReplicationPad1d(ReplicationPad2d):
    """Pads the last axis with its edge's elements."""

    _rank = 1


class ReplicationPad3d(ReplicationPad2d):
    """Pads the last three axes with their edges' elements."""

    _rank = 3


class Upsample(Cell):
    """`ops.interpolate`."""

    def __init__(
        self,
        size: Any = None,
        scale_factor: Any = None,
        mode: Any = "nearest",
        align_corners: bool | None = None,
        recompute_scale_factor: bool | None = None,
    ) -> None:
        super().__init__()
        self.size, self.scale_factor = size, scale_factor
        self.options = mode, align_corners, recompute_scale_factor

    def construct(self, x: Tensor) -> Tensor:
        return resizing.interpolate(x, self.size, self.scale_factor, *self.options)


class ResizeBilinear(Cell):
    """Resizes images by linear interpolation, to a size or by a whole factor."""

    def __init__(self, half_pixel_centers: bool = False) -> None:
        super().__init__()
        self.half_pixel_centers = half_pixel_centers

    def construct(
        self, x: Tensor, size: Any = None, scale_factor: Any = None, align_corners: bool = False
    ) -> Tensor:
        if (size is None) == (scale_factor is None):
            raise ValueError("For 'ResizeBilinear', give one of 'size' and 'scale_factor'.")
        size = [length * scale_factor for length in x.shape[2:]] if size is None else size
        return resizing.ResizeBilinearV2(align_corners, self.half_pixel_centers)(x, size)


class PixelShuffle(Cell):
    """Spreads channels over blocks of pixels."""

    @check.arguments
    def __init__(self, upscale_factor: Count) -> None:
        super().__init__()
        self.upscale_factor = upscale_factor

    def construct(self, input: Tensor) -> Tensor:
        return rearranging.pixel_shuffle(input, self.upscale_factor)


class PixelUnshuffle(Cell):
    """Gathers blocks of pixels into channels."""

    @check.arguments
    def __init__(self, downscale_factor: Count) -> None:
        super().__init__()
        self.downscale_factor = downscale_factor

    def construct(self, input: Tensor) -> Tensor:
        return shuffles.pixel_unshuffle(input, self.downscale_factor)


class ChannelShuffle(Cell):
    """Cuts the channels into groups, and takes one from each group in turn."""

    @check.arguments
    def __init__(self, groups: Count) -> None:
        super().__init__()
        self.groups = groups

    def construct(self, x: Tensor) -> Tensor:
        return shuffles.channel_shuffle(x, self.groups)


class Dropout1d(Cell):
    """Drops whole channels of sequences, with the chance `p`, after `set_train()`."""

    @check.arguments
    def __init__(self, p: check.Chance = 0.5) -> None:
        super().__init__()
        self.p = p

    def construct(self, x: Tensor) -> Tensor:
        return dropouts.dropout1d(x, self.p, self.training)


class Unfold(Cell):
    """Each window's elements as channels. Each setting is (1, down, across, 1)."""

    @check.arguments
    def __init__(
        self,
        ksizes: tuple[int, ...],
        strides: tuple[int, ...],
        rates: tuple[int, ...],
        padding: pooling._Unpadded = "valid",
    ) -> None:
        super().__init__()
        for name, setting in (("ksizes", ksizes), ("strides", strides), ("rates", rates)):
            if len(setting) != 4 or setting[::3] != (1, 1):
                check.refuse(name, "of the form (1, down, across, 1)", setting)
        self.extract = pooling.ExtractImagePatches(ksizes[1:3], strides[1:3], rates[1:3], padding)

    def construct(self, input_x: Tensor) -> Tensor:
        return self.extract(input_x)


class OneHot(Cell):
    """A new axis of size `depth`, with `on_value` at each index."""

    @check.arguments
    def __init__(
        self,
        axis: int = -1,
        depth: Count = 1,
        on_value: Real = 1.0,
        off_value: Real = 0.0,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        self.axis, self.depth = axis, depth
        self.on_value, self.off_value = Tensor(on_value, dtype), Tensor(off_value, dtype)

    def construct(self, indices: Tensor) -> Tensor:
        return creation.one_hot(indices, self.depth, self.on_value, self.off_value, self.axis)


class MatMul(Cell):
    """`numpy.matmul`, of factors that may be transposed first."""

    @check.arguments
    def __init__(self, transpose_x1: bool = False, transpose_x2: bool = False) -> None:
        super().__init__()
        self.transposes = transpose_x1, transpose_x2

    def construct(self, x1: Tensor, x2: Tensor) -> Tensor:
        pairs = zip((x1, x2), self.transposes)
        return products.matmul(
            *(x.swapaxes(-1, -2) if flag and x.ndim > 1 else x for x, flag in pairs)
        )


class Tril(Cell):
    """Zeroes what lies above diagonal `k`."""

    def construct(self, x: Tensor, k: int = 0) -> Tensor:
        return diagonals.tril(x, k)


class ClipByNorm(Cell):
    """Scales a tensor, or each of its slices along `axis`, down to a norm of `clip_norm`."""

    @check.arguments
    def __init__(self, axis: check.Axes | None = None) -> None:
        super().__init__()
        self.axis = axis

    def construct(self, x: Tensor, clip_norm: Any) -> Tensor:
        return statistics._clip_by_norm(x, clip_norm, self.axis)


class L1Regularizer(Cell):
    """`scale * sum(abs(weights))`."""

    @check.arguments
    def __init__(self, scale: check.Positive) -> None:
        super().__init__()
        self.scale = scale

    def construct(self, weights: Tensor) -> Tensor:
        return weights.abs().sum() * self.scale


class ParameterUpdate(Cell):
    """Assigns its input to a Parameter."""

    @check.arguments
    def __init__(self, param: Parameter) -> None:
        super().__init__(auto_prefix=False)
        self._param = param

    def construct(self, x: Tensor) -> Tensor:
        assign(self._param, x)
        return x
