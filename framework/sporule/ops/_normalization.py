"""Normalisation."""

from __future__ import annotations

from typing import Annotated

from sporule import _check as check
from sporule.ops._operator import Operator
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import Complaint
from sporule_compiler.ir.graph import Gradients, Value
from sporule_compiler.primitives import cast, reduce_mean, widen
from sporule_runtime.dtypes import FLOATS


def _moments(x: Value, axes: range) -> tuple[Value, Value]:
    """The variance is of the centred values, so a large mean costs it no digits."""
    mean = reduce_mean(x, axes)
    centred = x - mean
    return mean, reduce_mean(centred * centred, axes)


def _standardized(x: Value, axes: range, epsilon: float) -> Value:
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
