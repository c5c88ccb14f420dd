"""Normalisation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.arrays.shapes import ones_like, zeros_like
from sporule._ops.inputs import Variable
from sporule._ops.operator import Operator
from sporule._ops.spellings import entry
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import ErrorTemplate
from sporule_compiler.ir.dimensions import Shape, always_ordered, larger
from sporule_compiler.ir.graph import Gradients, Value
from sporule_compiler.primitives import cast, composites, reduce_mean, widen
from sporule_compiler.primitives.windows import windows
from sporule_runtime.dtypes import FLOATS, INT64


def _moments(x: Value, axes: Sequence[int]) -> tuple[Value, Value]:
    """The variance is of the centred values, so a large mean costs it no digits."""
    mean = reduce_mean(x, axes)
    centred = x - mean
    return mean, reduce_mean(centred * centred, axes)


def _standardized(x: Value, axes: Sequence[int], epsilon: float) -> Value:
    def scale_of(x: Value) -> Value:
        return 1 / primitives.sqrt(_moments(x, axes)[1] + epsilon)

    def rule(grad: Value, out: Value, x: Value) -> Gradients:
        return [
            (grad - reduce_mean(grad, axes) - out * reduce_mean(grad * out, axes)) * scale_of(x)
        ]

    result = primitives.with_gradient(rule, (x - reduce_mean(x, axes)) * scale_of(x), x)
    return composites.Standardization(tuple(axes), epsilon).mark(result, x)


class LayerNorm(Operator, dtypes=FLOATS):
    """Normalises over the axes from `begin_norm_axis` on. Also gives the mean and the variance."""

    begin_norm_axis: int = 1
    begin_params_axis: int = 1
    epsilon: Annotated[float, check.NOT_NEGATIVE] = 1e-7

    def compute(self, input_x: Value, gamma: Value, beta: Value) -> tuple[Value, Value, Value]:
        check.rank("input_x", input_x, 1)
        x = widen(input_x)
        axes = range(check.axis("begin_norm_axis", self.begin_norm_axis, x.ndim), x.ndim)
        shape = x.shape[check.axis("begin_params_axis", self.begin_params_axis, x.ndim) :]

        def fitted(name: str, weight: Value) -> Value:
            template = (
                f"'{name}' must have the shape {{}} for an input of shape {{}}, but got {{}}."
            )
            message = ErrorTemplate(template, shape, x.shape, weight.shape)
            return cast(primitives.require_shape(weight, shape, message), x.dtype)

        gamma, beta = fitted("gamma", gamma), fitted("beta", beta)
        result = _standardized(x, axes, self.epsilon) * gamma + beta
        result = composites.Standardization(tuple(axes), self.epsilon).mark(result, x, gamma, beta)
        return cast(result, input_x.dtype), *_moments(x, axes)


class BatchNorm(Operator, dtypes=FLOATS):
    """Normalises each channel. In training it uses the batch's statistics, and moves `mean` and
    `variance` towards them by the share `momentum`.

    Also gives the mean and the variance that it used, twice.
    """

    is_training: bool = False
    epsilon: Annotated[float, check.Limit("in (0, 1]", lambda number: 0 < number <= 1)] = 1e-5
    momentum: Annotated[float, check.Limit("in [0, 1]", lambda number: 0 <= number <= 1)] = 0.1
    data_format: Literal["NCHW", "NHWC", "NCDHW"] = "NCHW"

    _follows_precision = False

    def compute(
        self, input_x: Value, scale: Value, bias: Value, mean: Variable, variance: Variable
    ) -> tuple[Value, ...]:
        check.rank("input_x", input_x, 2)
        x, channels = widen(input_x), input_x.ndim - 1 if self.data_format == "NHWC" else 1
        axes = [axis for axis in range(x.ndim) if axis != channels]

        def per_channel(name: str, vector: Value) -> Value:
            template = f"'{name}' of shape {{}} does not fit the channels of the shape {{}}."
            message = ErrorTemplate(template, vector.shape, x.shape)
            vector = cast(primitives.require_shape(vector, [x.shape[channels]], message), x.dtype)
            return primitives.reshape(
                vector, [1 if a in axes else n for a, n in enumerate(x.shape)]
            )

        scale, bias = per_channel("scale", scale), per_channel("bias", bias)
        used = moving = per_channel("mean", mean.value), per_channel("variance", variance.value)
        if self.is_training:
            used, count = _moments(x, axes), primitives.reduced_count(x, axes)
            pair = (primitives.constant(n, x.dtype) for n in (count, larger(count - 1, 1)))
            unbiased = used[0], used[1] * primitives.divide(*pair)
            for state, old, new in zip((mean, variance), moving, unbiased):
                moved = old * (1 - self.momentum) + new * self.momentum
                if not always_ordered(1, count):
                    # An empty batch has no statistics, and its NaN would stay for good.
                    moved = primitives.select(primitives.constant(count, INT64) > 0, moved, old)
                state.update(cast(primitives.reshape(moved, state.value.shape), state.value.dtype))
            result = _standardized(x, axes, self.epsilon) * scale + bias
        else:
            result = (x - used[0]) * (scale / primitives.sqrt(used[1] + self.epsilon)) + bias
            norm = composites.BatchNorm(channels, self.epsilon)
            result = norm.mark(result, x, scale, bias, *used)
        vectors = [primitives.drop_axes(statistic, axes) for statistic in used]
        return cast(result, input_x.dtype), *vectors, *vectors


def batch_norm(
    input_x: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Normalises each channel. In training it also moves the running statistics."""
    weight = ones_like(running_mean) if weight is None else weight
    bias = zeros_like(running_mean) if bias is None else bias
    return BatchNorm(training, eps, momentum)(input_x, weight, bias, running_mean, running_var)[0]


def _affine(x: Value, weight: Value | None, bias: Value | None, shape: Shape, after: int) -> Value:
    def fitted(name: str, given: Value) -> Value:
        return primitives.reshape(check.shaped(name, given, shape), shape + (1,) * after)

    x = x if weight is None else x * fitted("weight", weight)
    return x if bias is None else x + fitted("bias", bias)


@entry(FLOATS, wide=True)
def layer_norm(
    input: Value,
    normalized_shape: check.Sizes | check.Size,
    weight: Value | None = None,
    bias: Value | None = None,
    eps: check.NotNegative = 1e-5,
) -> Value:
    """Normalises over the last axes, which have this shape."""
    shape = normalized_shape if isinstance(normalized_shape, tuple) else (normalized_shape,)
    first = max(input.ndim - len(shape), 0)
    x = check.shaped("input", input, input.shape[:first] + shape)
    axes = tuple(range(first, x.ndim))
    result = _affine(_standardized(x, axes, eps), weight, bias, shape, 0)
    if weight is None:
        return result
    return composites.Standardization(axes, eps).mark(result, x, *filter(None, (weight, bias)))


@entry(FLOATS, wide=True)
def group_norm(
    input: Value,
    num_groups: check.Count,
    weight: Value | None = None,
    bias: Value | None = None,
    eps: check.NotNegative = 1e-5,
) -> Value:
    """Normalises each group of channels of each sample."""
    check.rank("input", input, 2)
    check.multiple("the count of channels", channels := input.shape[1], num_groups)
    groups = primitives.replaced(input.shape, 1, num_groups, channels // num_groups)
    x = _standardized(primitives.reshape(input, groups), range(2, len(groups)), eps)
    return _affine(primitives.reshape(x, input.shape), weight, bias, (channels,), input.ndim - 2)


@entry(FLOATS)
def rms_norm(x: Value, gamma: Value, epsilon: check.Chance = 1e-6) -> tuple[Value, Value]:
    """Divides by the root mean square over the last axes, which `gamma` spans and scales.

    Also gives the reciprocal of that root, in at least float32.
    """
    check.rank("gamma", gamma, 1, max(x.ndim, 1))
    first, wide = x.ndim - gamma.ndim, widen(x)
    gamma = cast(check.shaped("gamma", gamma, x.shape[first:]), wide.dtype)
    scale = 1 / primitives.sqrt(reduce_mean(wide * wide, range(first, x.ndim)) + epsilon)
    result = composites.RMSNorm(epsilon).mark(wide * scale * gamma, wide, gamma)
    return cast(result, x.dtype), scale


class LRN(Operator, dtypes=FLOATS, wide=True):
    """`x / (bias + alpha * s) ** beta`, where `s` sums the squares over nearby channels."""

    depth_radius: Annotated[int, check.NOT_NEGATIVE] = 5
    bias: check.Real = 1.0
    alpha: check.Real = 1.0
    beta: check.Real = 0.5
    norm_region: Literal["ACROSS_CHANNELS"] = "ACROSS_CHANNELS"

    def compute(self, x: Value) -> Value:
        check.rank("x", x, 4, 4)
        margin = (0, 0, 0, self.depth_radius)
        squares = primitives.pad(primitives.move_axis(x * x, 1, 3), margin, margin)
        near = windows(squares, [primitives.WindowAxis(size := 2 * self.depth_radius + 1)])
        total = primitives.drop_axes(primitives.reduce_sum(near, [4]), [4])
        scale = primitives.move_axis(total, 3, 1) * self.alpha + self.bias
        norm = composites.LocalResponseNorm(size, self.bias, self.alpha, self.beta)
        return norm.mark(x * primitives.power(scale, -self.beta), x)


def lrn(
    x: Tensor,
    depth_radius: int = 5,
    bias: float = 1.0,
    alpha: float = 1.0,
    beta: float = 0.5,
    norm_region: Any = "ACROSS_CHANNELS",
) -> Tensor:
    """`x / (bias + alpha * s) ** beta`, where `s` sums the squares over nearby channels."""
    return LRN(depth_radius, bias, alpha, beta, norm_region)(x)
