"""Normalisation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Literal

from sporule import _check as check
from sporule.ops._operator import Operator, Variable
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import Complaint
from sporule_compiler.ir.dimensions import larger
from sporule_compiler.ir.graph import Gradients, Value
from sporule_compiler.primitives import cast, reduce_mean, widen
from sporule_runtime.dtypes import FLOATS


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

    return primitives.with_gradient(rule, (x - reduce_mean(x, axes)) * scale_of(x), x)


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
            complaint = Complaint(template, shape, x.shape, weight.shape)
            return cast(primitives.conform(weight, shape, complaint), x.dtype)

        result = _standardized(x, axes, self.epsilon) * fitted("gamma", gamma) + fitted(
            "beta", beta
        )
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

    def compute(
        self, input_x: Value, scale: Value, bias: Value, mean: Variable, variance: Variable
    ) -> tuple[Value, ...]:
        check.rank("input_x", input_x, 2)
        x, channels = widen(input_x), input_x.ndim - 1 if self.data_format == "NHWC" else 1
        axes = [axis for axis in range(x.ndim) if axis != channels]

        def per_channel(name: str, vector: Value) -> Value:
            template = f"'{name}' of shape {{}} does not fit the channels of the shape {{}}."
            complaint = Complaint(template, vector.shape, x.shape)
            vector = cast(primitives.conform(vector, [x.shape[channels]], complaint), x.dtype)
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
                state.update(cast(primitives.reshape(moved, state.value.shape), state.value.dtype))
            result = _standardized(x, axes, self.epsilon) * scale + bias
        else:
            result = (x - used[0]) * (scale / primitives.sqrt(used[1] + self.epsilon)) + bias
        vectors = [primitives.drop_axes(statistic, axes) for statistic in used]
        return cast(result, input_x.dtype), *vectors, *vectors
