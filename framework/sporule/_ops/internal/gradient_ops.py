"""MindSpore's gradient ops, for the programs that call them directly.

Most are the gradient that autodiff finds for the forward op.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Literal

from sporule._core import check, exports
from sporule._core.check import Size, Sizes
from sporule._ops.arrays import padding, rearranging, scatter
from sporule._ops.elementwise import special
from sporule._ops.images import resizing, sampling
from sporule._ops.inputs import Indices, Unchecked
from sporule._ops.internal.derived_gradients import *  # noqa: F403
from sporule._ops.internal.pullbacks import _of_linear, _pulled_back
from sporule._ops.neural import activations, convolution, losses, pooling
from sporule._ops.operator import Operator
from sporule._ops.reductions import statistics
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import product
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import select
from sporule_runtime.dtypes import COMPLEX, FLOATS, NUMBERS


class _Elementwise(Operator, dtypes=FLOATS | COMPLEX, wide=True):
    _slope: ClassVar[Callable[[Value], Value]]

    def compute(self, y: Value, dy: Value) -> Value:
        return check.shaped("dy", dy, y.shape) * primitives.conjugate(type(self)._slope(y))


def _elementwise(name: str, given: str, slope: Callable[[Value], Value]) -> None:
    text = f"The gradient of `{name}`, from its {given} and the result's gradient."
    members = {"_slope": staticmethod(slope), "__doc__": text, "__module__": __name__}
    globals()[f"{name}Grad"] = type(f"{name}Grad", (_Elementwise,), members)


_elementwise("Asin", "input", special.Asin().slope)
_elementwise("ACos", "input", special.ACos().slope)
_elementwise("Atan", "input", special.Atan().slope)
_elementwise("Asinh", "result", lambda y: 1 / special.Cosh().compute(y))
_elementwise("Acosh", "result", lambda y: 1 / special.Sinh().compute(y))
_elementwise("Sqrt", "result", lambda y: 0.5 / y)
_elementwise("Rsqrt", "result", lambda y: y * y * y * -0.5)
_elementwise("Inv", "result", lambda y: -y * y)
_elementwise("Reciprocal", "result", lambda y: -y * y)
_elementwise("Tanh", "result", lambda y: 1 - y * y)
_elementwise("Sigmoid", "result", lambda y: y * (1 - y))


class ReluGrad(Operator, dtypes=NUMBERS):
    """The gradient of `ReLU`."""

    def compute(self, y_backprop: Value, x: Value) -> Value:
        return select(check.shaped("x", x, y_backprop.shape) > 0, y_backprop, 0)


class ReLU6Grad(Operator, dtypes=FLOATS):
    """The gradient of `ReLU6`. As in MindSpore, it passes at 6 itself."""

    def compute(self, y_grad: Value, x: Value) -> Value:
        x = check.shaped("x", x, y_grad.shape)
        return select((x > 0) & (x <= 6), y_grad, 0)


class GeLUGrad(Operator, dtypes=FLOATS, wide=True):
    """The gradient of `GeLU`."""

    def compute(self, dy: Value, x: Value, y: Value) -> Value:
        return _pulled_back(activations.GeLU().compute, dy, x)[0]


class LogSoftmaxGrad(Operator, dtypes=FLOATS, wide=True):
    """The gradient of `LogSoftmax`, from its result."""

    axis: int = -1

    def compute(self, logits: Value, grad: Value) -> Value:
        axes = check.axes("axis", self.axis, logits.ndim)[: logits.ndim]
        grad = check.shaped("grad", grad, logits.shape)
        return grad - primitives.exp(logits) * primitives.reduce_sum(grad, axes)


class EluGrad(Operator, dtypes=FLOATS, wide=True):
    """The gradient of `Elu`, from its result."""

    def compute(self, y_backprop: Value, x: Value) -> Value:
        return y_backprop * select(check.shaped("x", x, y_backprop.shape) > 0, 1, x + 1)


class DropoutGrad(Operator, dtypes=FLOATS, wide=True):
    """The gradient of `Dropout`, from its mask."""

    keep_prob: check.KeepRate = 0.5

    def compute(self, dy: Value, mask: Unchecked) -> Value:
        mask = primitives.cast(check.shaped("mask", mask, dy.shape), dy.dtype)
        return dy * mask * (1 / self.keep_prob)


class MaximumGrad(Operator, dtypes=NUMBERS):
    """The gradients of `Maximum`."""

    grad_x: bool = True
    grad_y: bool = True

    def compute(self, x1: Value, x2: Value, grads: Value) -> list[Value]:
        return _pulled_back(primitives.maximum, grads, x1, x2)


class MinimumGrad(MaximumGrad):
    """The gradients of `Minimum`."""

    def compute(self, x1: Value, x2: Value, grads: Value) -> list[Value]:
        return _pulled_back(primitives.minimum, grads, x1, x2)


class BiasAddGrad(Operator, dtypes=NUMBERS):
    """The gradient of `BiasAdd` for the bias."""

    data_format: Literal["NCHW", "NHWC", "NCDHW"] = "NCHW"

    def compute(self, dout: Value) -> Value:
        check.rank("dout", dout, 2)
        kept = dout.ndim - 1 if self.data_format == "NHWC" else 1
        axes = [axis for axis in range(dout.ndim) if axis != kept]
        return primitives.drop_axes(primitives.reduce_sum(dout, axes), axes)


class LayerNormGrad(Operator, dtypes=FLOATS, wide=True):
    """The gradients of `LayerNorm` for the input, gamma and beta, with an epsilon of 1e-12."""

    begin_norm_axis: int = 1
    begin_params_axis: int = 1

    def compute(self, x: Value, dy: Value, variance: Value, mean: Value, gamma: Value) -> Any:
        axes = range(check.axis("begin_norm_axis", self.begin_norm_axis, x.ndim), x.ndim)
        shared = range(check.axis("begin_params_axis", self.begin_params_axis, x.ndim))
        kept, dy = x.shape[: axes.start] + (1,) * len(axes), check.shaped("dy", dy, x.shape)
        scale = 1 / primitives.sqrt(primitives.reshape(variance, kept) + 1e-12)
        standard = (x - primitives.reshape(mean, kept)) * scale
        grad = dy * check.shaped("gamma", gamma, x.shape[len(shared) :])
        shift, tilt = (primitives.reduce_mean(y, axes) for y in (grad, grad * standard))
        totals = (primitives.reduce_sum(y, shared) for y in (dy * standard, dy))
        for_weights = (primitives.drop_axes(total, shared) for total in totals)
        return (grad - shift - standard * tilt) * scale, *for_weights


class KLDivLossGrad(losses.KLDivLoss):
    """The gradient of `KLDivLoss` for the logits."""

    def compute(self, grad: Value, logits: Value, labels: Value) -> Value:  # type: ignore[override]
        grad = grad if self.reduction == "none" else primitives.reshape(grad, ())
        return _pulled_back(super().compute, grad, logits, labels)[0]


class CdistGrad(statistics.Cdist):
    """The gradient of `Cdist` for its first input."""

    def compute(self, grad: Value, input_x: Value, input_y: Value, cdist: Value) -> Value:  # type: ignore[override]
        return _pulled_back(super().compute, grad, input_x, input_y)[0]


class SliceGrad(Operator, dtypes=NUMBERS):
    """The gradient of `Slice`."""

    def compute(self, dy: Value, x: Value, begin: Sizes, size: Sizes) -> Value:
        return _of_linear(lambda x: rearranging.Slice().compute(x, begin, size), dy, x.shape)


class StridedSliceGrad(rearranging.StridedSlice, dtypes=NUMBERS):
    """The gradient of `StridedSlice`."""

    def compute(  # type: ignore[override]
        self, dy: Value, shapex: Sizes, begin: Sizes, end: Sizes, strides: tuple[int, ...]
    ) -> Value:
        forward = super().compute
        return _of_linear(lambda x: forward(x, begin, end, strides), dy, shapex)


StridedSliceGrad._views = False


class GatherDGrad(Operator, dtypes=NUMBERS):
    """The gradient of `GatherD` for an input of this shape."""

    dim: int = 0
    shape: Sizes = ()

    def compute(self, index: Indices, grad: Value) -> Value:
        return _of_linear(lambda x: scatter.GatherD().compute(x, self.dim, index), grad, self.shape)


class PadV3Grad(padding.PadV3, dtypes=NUMBERS):
    """The gradient of `PadV3`."""

    mode: Literal["constant", "reflect", "edge", "circular"] = "reflect"

    def compute(self, x: Value, paddings: Sizes) -> Value:  # type: ignore[override]
        forward, pairs = super().compute, self.pairs(paddings, x.ndim)
        shape = tuple(size - sum(pair) for size, pair in zip(x.shape, pairs))
        return _of_linear(lambda x: forward(x, paddings), x, shape)


class Conv2DBackpropFilter(convolution._Backprop):
    """The gradient of `Conv2D` for its weight."""

    def compute(self, out_backprop: Value, input: Value, filter_sizes: Sizes) -> Value:  # type: ignore[override]
        return _of_linear(functools.partial(super().compute, input), out_backprop, filter_sizes)


class MaxPoolGrad(pooling.MaxPool):
    """The gradient of `MaxPool`."""

    def compute(self, x_origin: Value, out_origin: Value, grad: Value) -> Value:  # type: ignore[override]
        return _pulled_back(super().compute, grad, x_origin)[0]


def _to_winners(x: Value, grad: Value, argmax: Value, counted: int) -> Value:
    """`argmax` has positions over the last `counted` axes."""
    check.rank("x", x, counted + 1)
    rows, argmax = x.shape[:-counted], check.shaped("argmax", argmax, grad.shape)
    flat = [primitives.reshape(y, (*rows, product(y.shape[-counted:]))) for y in (x, grad, argmax)]
    blank = primitives.zeros_like(flat[0])
    total = scatter.TensorScatterElements(-1, "add").compute(blank, flat[2], flat[1])
    return primitives.reshape(total, x.shape)


class MaxPoolGradWithArgmax(pooling._Pool):
    """The gradient of `MaxPoolWithArgmax`."""

    def compute(self, x: Value, grad: Value, argmax: Indices) -> Value:
        x, grad, argmax = (
            convolution._channels_first("x", y, self.data_format) for y in (x, grad, argmax)
        )
        return convolution._in_format(_to_winners(x, grad, argmax, 3), self.data_format)


class MaxPoolGradWithArgmaxV2(pooling.MaxPoolWithArgmaxV2):
    """The gradient of `MaxPoolWithArgmaxV2`."""

    def compute(self, x: Value, grad: Value, argmax: Indices) -> Value:  # type: ignore[override]
        return _to_winners(x, grad, argmax, 2)


class MaxPool3DGradWithArgmax(pooling.MaxPool3DWithArgmax):
    """The gradient of `MaxPool3DWithArgmax`."""

    def compute(self, x: Value, grads: Value, argmax: Indices) -> Value:  # type: ignore[override]
        return _to_winners(x, grads, argmax, 3)


def _resized_back(
    grads: Value, sizes: Sequence[Size], method: str, grid: str, *scales: Any
) -> Value:
    def forward(x: Value) -> Value:
        return resizing._resize(x, grads.shape[2:], method, grid, *scales)

    return _of_linear(forward, grads, (*grads.shape[:2], *sizes))


class ResizeNearestNeighborGrad(resizing.ResizeNearestNeighborV2, dtypes=NUMBERS):
    """The gradient of `ResizeNearestNeighbor` for images of this size."""

    def compute(self, grads: Value, size: Sizes) -> Value:
        return _resized_back(grads, size[-2:], "nearest", self.grid())


class ResizeBilinearGrad(resizing.ResizeBilinearV2):
    """The gradient of `ResizeBilinearV2`."""

    def compute(self, grads: Value, original_image: Value) -> Value:  # type: ignore[override]
        return _resized_back(grads, original_image.shape[2:], "linear", self.grid())


class UpsampleNearest3DGrad(Operator, dtypes=NUMBERS):
    """The gradient of resizing volumes by the nearest voxel."""

    def compute(
        self,
        grad_output: Value,
        input_size: Sizes,
        output_size: Sizes | None = None,
        scales: tuple[float, ...] | None = None,
    ) -> Value:
        if output_size:
            shape = (*grad_output.shape[:2], *output_size)
            grad_output = check.shaped("grad_output", grad_output, shape)
        return _resized_back(grad_output, input_size[-3:], "nearest", "start", scales)


class GridSampler2DGrad(sampling.GridSampler2D):
    """The gradients of `GridSampler2D`. Both are computed, whatever `output_mask` says."""

    output_mask: tuple[int, ...] = (1, 1)

    def compute(self, grad: Value, input_x: Value, grid: Value) -> list[Value]:  # type: ignore[override]
        return _pulled_back(super().compute, grad, input_x, grid)


class GridSampler3DGrad(GridSampler2DGrad):
    """The gradients of `GridSampler3D`."""

    _rank = 3


__all__ = [name for name in globals() if "Grad" in name or "Backprop" in name]
__getattr__ = exports.absent("sporule.ops.operations._grad_ops")


def __dir__() -> list[str]:
    return __all__
