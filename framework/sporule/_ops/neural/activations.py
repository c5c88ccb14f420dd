"""Activation functions."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Annotated, Any, Literal

from sporule._core import check
from sporule._core.check import Axes, Real
from sporule._core.tensor import Tensor
from sporule._ops.elementwise.rounding import _clipped
from sporule._ops.elementwise.special import _expm1, _log1p
from sporule._ops.operator import Operator
from sporule._ops.spellings import entry, function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Gradients, Value
from sporule_compiler.primitives import cast, composites, reduce_sum, select, widen, with_gradient
from sporule_runtime.dtypes import FLOATS, NUMBERS

# Beyond this, every gate is exactly 0 or 1, even in float64.
_SATURATED = 1e4


def _where_positive(grad: Value, out: Value, x: Value) -> Gradients:
    # Asking the result means that the input need not be kept.
    return [primitives.select(out > 0, grad, 0)]


class ReLU(Operator, dtypes=NUMBERS):
    """Replaces each negative element with zero. A NaN stays.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape and dtype.

    Examples:
        >>> ops.relu(Tensor([-1.0, 2.0])).tolist()
        [0.0, 2.0]
    """

    def compute(self, input: Value) -> Value:
        return with_gradient(_where_positive, primitives.maximum(input, 0), input)


def _gated(
    x: Value, gate: Callable[[Value], Value], slope: Callable[[Value, Value], Value]
) -> Value:
    """`x * gate(x)`, with its limits at the infinities. `slope(x, gate(x))` is the gate's."""

    def rule(grad: Value, out: Value, x: Value) -> Gradients:
        share = gate(x)
        is_moving = primitives.absolute(x) < _SATURATED
        return [grad * (share + select(is_moving, x * slope(x, share), 0))]

    return with_gradient(rule, select(x < -_SATURATED, -_SATURATED, x) * gate(x), x)


def _known_as(name: str, result: Value, x: Value, **attributes: float | str) -> Value:
    return composites.Activation(name, tuple(attributes.items())).mark(result, x)


class GeLU(Operator, dtypes=FLOATS):
    """`x` times the normal distribution function, in its approximation by tanh."""

    def compute(self, x: Value) -> Value:
        # (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel for negative inputs.
        linear = 2 * math.sqrt(2 / math.pi)
        cubic = linear * 0.044715
        result = _gated(
            wide := widen(x),
            lambda x: primitives.sigmoid(x * (x * x * cubic + linear)),
            lambda x, gate: gate * (1 - gate) * (x * x * (3 * cubic) + linear),
        )
        return cast(_known_as("Gelu", result, wide, approximate="tanh"), x.dtype)


class _ExactGelu(Operator, dtypes=FLOATS):
    def compute(self, input: Value) -> Value:
        result = _gated(
            wide := widen(input),
            lambda x: (primitives.erf(x * math.sqrt(0.5)) + 1) * 0.5,
            lambda x, _: primitives.exp(x * x * -0.5) * (1 / math.sqrt(2 * math.pi)),
        )
        return cast(_known_as("Gelu", result, wide), input.dtype)


class _Activation(Operator, dtypes=FLOATS, wide=True):
    pass


def _softplus(x: Value) -> Value:
    size = primitives.maximum(x, 0) + _log1p(primitives.exp(-primitives.absolute(x)))
    result = with_gradient(lambda grad, _, x: [grad * primitives.sigmoid(x)], size, x)
    return _known_as("Softplus", result, x)


def _ramp(x: Value, low: float, high: float) -> Value:
    """`x` within bounds. At a bound its gradient is zero."""

    def rule(grad: Value, out: Value, x: Value) -> Gradients:
        return [select((x <= low) | (x >= high), 0, grad)]

    # A strict test and its choice are one instruction.
    capped = select(x > high, high, x)
    result = with_gradient(rule, select(capped < low, low, capped), x)
    return composites.Clip(low, high).mark(result, x)


def _exponential_unit(x: Value, alpha: float, scale: float = 1) -> Value:
    return select(x > 0, x, _expm1(select(x > 0, 0, x) / scale) * alpha)


class ReLU6(_Activation):
    """The input, kept within [0, 6]."""

    def compute(self, x: Value) -> Value:
        return _ramp(x, 0, 6)


class HSigmoid(_Activation):
    """`relu6(x + 3) / 6`."""

    def compute(self, input: Value) -> Value:
        return _known_as("HardSigmoid", (_ramp(input, -3, 3) + 3) / 6, input, alpha=1 / 6)


class HSwish(_Activation):
    """`x * relu6(x + 3) / 6`."""

    def compute(self, input: Value) -> Value:
        result = _gated(
            input,
            HSigmoid().compute,
            lambda x, _: cast(primitives.absolute(x) < 3, x.dtype) * (1 / 6),
        )
        return _known_as("HardSwish", result, input)


class Elu(_Activation):
    """`x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere."""

    alpha: Real = 1.0

    def compute(self, x: Value) -> Value:
        return _known_as("Elu", _exponential_unit(x, self.alpha), x, alpha=float(self.alpha))


class CeLU(_Activation):
    """`x` where it is positive, and `alpha * (exp(x / alpha) - 1)` elsewhere."""

    alpha: Annotated[Real, check.Limit("other than 0", bool)] = 1.0

    def compute(self, x: Value) -> Value:
        return _exponential_unit(x, self.alpha, self.alpha)


class SeLU(_Activation):
    """The scaled exponential unit of Klambauer et al., 2017."""

    def compute(self, input_x: Value) -> Value:
        result = _exponential_unit(input_x, 1.6732632423543772) * 1.0507009873554805
        return _known_as("Selu", result, input_x)


class Softplus(_Activation):
    """`log(1 + exp(x))`."""

    def compute(self, x: Value) -> Value:
        return _softplus(x)


class Softsign(_Activation):
    """`x / (1 + |x|)`."""

    def compute(self, x: Value) -> Value:
        def rule(grad: Value, out: Value, x: Value) -> Gradients:
            size = primitives.absolute(x) + 1
            return [grad / size / size]

        finite = _ramp(x, -1e30, 1e30)
        return with_gradient(rule, finite / (primitives.absolute(finite) + 1), x)


class Mish(_Activation):
    """`x * tanh(softplus(x))`."""

    def compute(self, x: Value) -> Value:
        return _gated(
            x,
            lambda x: primitives.tanh(_softplus(x)),
            lambda x, gate: (1 - gate * gate) * primitives.sigmoid(x),
        )


class SiLU(_Activation):
    """`x * sigmoid(x)`."""

    def compute(self, input: Value) -> Value:
        result = _gated(input, primitives.sigmoid, lambda _, gate: gate * (1 - gate))
        return composites.SiLU().mark(result, input)


class FastGeLU(_Activation):
    """`x * sigmoid(1.702 * x)`."""

    def compute(self, x: Value) -> Value:
        return _gated(
            x, lambda x: primitives.sigmoid(x * 1.702), lambda _, gate: gate * (1 - gate) * 1.702
        )


class SoftShrink(_Activation):
    """Moves each element towards zero by `lambd`, and no further."""

    lambd: check.NotNegative = 0.5

    def compute(self, input: Value) -> Value:
        return input - _clipped(input, -self.lambd, self.lambd)


class HShrink(_Activation):
    """Replaces each element that is within `lambd` of zero with zero."""

    lambd: Real = 0.5

    def compute(self, input: Value) -> Value:
        return select(primitives.absolute(input) <= self.lambd, 0, input)


def _halves(name: str, x: Value, axis: int) -> list[Value]:
    check.rank("input", x, 1)
    axis = check.axis(name, axis, x.ndim)
    check.multiple(f"the size along '{name}'", x.shape[axis], 2)
    half = x.shape[axis] // 2
    return [primitives.slice_axis(x, axis, start, half) for start in (0, half)]


class GLU(_Activation):
    """`a * sigmoid(b)`, where `a` and `b` are the halves of the input along an axis."""

    axis: int = -1

    def compute(self, x: Value) -> Value:
        first, second = _halves("axis", x, self.axis)
        return first * primitives.sigmoid(second)


@entry(FLOATS, wide=True)
def swiglu(input: Value, dim: int = -1) -> Value:
    """`silu(a) * b`, where `a` and `b` are the halves of the input along an axis."""
    first, second = _halves("dim", input, dim)
    return SiLU().compute(first) * second


class PReLU(_Activation):
    """Scales what is negative by a weight, which is one number or one for each channel."""

    def compute(self, x: Value, weight: Value) -> Value:
        check.rank("weight", weight, 0, 1)
        per_channel = (weight.size, *[1] * (x.ndim - 2)) if x.ndim else ()
        weight = primitives.reshape(weight, per_channel)
        result = select(x > 0, x, select(x > 0, 0, x) * primitives.broadcast_to(weight, x.shape))
        return composites.Activation("PRelu").mark(result, x, weight)


@entry(FLOATS, wide=True)
def leaky_relu(input: Value, alpha: Real = 0.2) -> Value:
    """Scales what is negative by `alpha`."""
    if not alpha:
        return ReLU().compute(input)
    result = select(input > 0, input, input * alpha)
    return _known_as("LeakyRelu", result, input, alpha=float(alpha))


@entry(FLOATS, wide=True)
def softplus(input: Value, beta: Real = 1, threshold: Real = 20) -> Value:
    """`log(1 + exp(beta * x)) / beta`, or just `x` where `beta * x` is above the threshold."""
    return select(input * beta > threshold, input, _softplus(input * beta) / beta)


@entry(FLOATS, wide=True)
def logsigmoid(x: Value) -> Value:
    """`log(sigmoid(x))`."""
    return -_softplus(-x)


@entry(FLOATS, wide=True)
def hardtanh(input: Value, min_val: Real = -1.0, max_val: Real = 1.0) -> Value:
    """The input, kept within the bounds."""
    return _ramp(input, min_val, max_val)


@entry(FLOATS, wide=True)
def threshold(input: Value, thr: Real, value: Real) -> Value:
    """Replaces each element that is at most `thr` with `value`."""
    return select(input <= thr, value, input)


@entry(wide=True)
def tanhshrink(input: Value) -> Value:
    """`x - tanh(x)`."""
    return input - primitives.tanh(input)


def glu(x: Tensor, axis: int = -1) -> Tensor:
    """`a * sigmoid(b)`, where `a` and `b` are the halves of the input along an axis."""
    return GLU(axis)(x)


@method()
def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """Replaces each element that is within `lambd` of zero with zero."""
    return HShrink(lambd)(input)


def elu(input_x: Tensor, alpha: float = 1.0) -> Tensor:
    """`x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere."""
    return Elu(alpha)(input_x)


def celu(x: Tensor, alpha: float = 1.0) -> Tensor:
    """`x` where it is positive, and `alpha * (exp(x / alpha) - 1)` elsewhere."""
    return CeLU(alpha)(x)


def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """Moves each element towards zero by `lambd`, and no further."""
    return SoftShrink(lambd)(input)


def _shifted(x: Value, axes: tuple[int, ...]) -> Value:
    """`x` less its largest element, which prevents overflow and cancels in the result."""
    return x - primitives.reduce_max(x, axes)


def _softmax(x: Value, axes: tuple[int, ...]) -> Value:
    def rule(grad: Value, out: Value, x: Value) -> Gradients:
        return [out * (grad - reduce_sum(grad * out, axes))]

    weights = primitives.exp(_shifted(x, axes))
    result = with_gradient(rule, weights * (1 / reduce_sum(weights, axes)), x)
    return composites.Softmax(axes).mark(result, x)


def _log_softmax(x: Value, axes: tuple[int, ...]) -> Value:
    def rule(grad: Value, out: Value, x: Value) -> Gradients:
        return [grad - primitives.exp(out) * reduce_sum(grad, axes)]

    shifted = _shifted(x, axes)
    total = reduce_sum(primitives.exp(shifted), axes)
    result = with_gradient(rule, shifted - primitives.log(total), x)
    return composites.Softmax(axes, is_logarithm=True).mark(result, x)


class Softmax(Operator, dtypes=FLOATS):
    """Computes `exp(x)`, scaled so that it sums to 1 along an axis.

    Attributes:
        axis: The axis, or a tuple of axes, to sum over.

    Args:
        x: A float tensor of any shape.

    Returns:
        A tensor of the same shape and dtype.

    Examples:
        >>> print(ops.Softmax()(Tensor([0.0, 1.0])).asnumpy().round(3))
        [0.269 0.731]
    """

    axis: Axes = -1

    def _validate(self) -> None:
        if self.axis == ():
            check.refuse("axis", "at least one axis", self.axis)

    def compute(self, x: Value) -> Value:
        return cast(_softmax(widen(x), check.axes("axis", self.axis, x.ndim)[: x.ndim]), x.dtype)


class LogSoftmax(Operator, dtypes=FLOATS):
    """Computes the logarithm of the softmax, without overflow.

    Attributes:
        axis: The axis that the softmax sums over.

    Args:
        logits: A float tensor of any shape.

    Returns:
        A tensor of the same shape and dtype.

    Examples:
        >>> print(ops.LogSoftmax()(Tensor([0.0, 1.0])).asnumpy().round(3))
        [-1.313 -0.313]
    """

    axis: int = -1

    def compute(self, logits: Value) -> Value:
        axes = check.axes("axis", self.axis, logits.ndim)[: logits.ndim]
        return cast(_log_softmax(widen(logits), axes), logits.dtype)


Gelu, FastGelu = GeLU, FastGeLU
soft_shrink = method("soft_shrink")(softshrink)
relu = function_of(ReLU(), "relu")
relu6 = function_of(ReLU6())
hardsigmoid = function_of(HSigmoid())
hardswish = function_of(HSwish())
selu = function_of(SeLU())
softsign = function_of(Softsign())
mish = function_of(Mish())
silu = function_of(SiLU())
fast_gelu = function_of(FastGeLU())
prelu = function_of(PReLU())


@check.arguments
def gelu(input: Tensor, approximate: Literal["none", "tanh"] = "none") -> Tensor:
    """`input` times the normal distribution function, exact or approximated by tanh."""
    return (GeLU if approximate == "tanh" else _ExactGelu)()(input)


def softmax(input: Tensor, axis: Axes = -1, *, dtype: Any = None) -> Tensor:
    """Computes `exp(input)`, scaled to sum to 1 along an axis. See `ops.Softmax`."""
    return Softmax(axis)(input if dtype is None else input.to(dtype))


def log_softmax(logits: Tensor, axis: int = -1) -> Tensor:
    """Computes the logarithm of the softmax, without overflow. See `ops.LogSoftmax`."""
    return LogSoftmax(axis)(logits)


def softmin(x: Tensor, axis: Axes = -1, *, dtype: Any = None) -> Tensor:
    """The softmax of `-x`."""
    return softmax(-(x if dtype is None else x.to(dtype)), axis)


@method("softmax")
def _softmax_method(
    input: Tensor, axis: Axes = -1, dtype: Any = None, *, dim: int | None = None
) -> Tensor:
    """Computes `exp(input)`, scaled to sum to 1 along `axis`, which may be called `dim`."""
    return softmax(input, axis if dim is None else dim, dtype=dtype)


@method("log_softmax")
def _log_softmax_method(
    logits: Tensor, axis: int = -1, dtype: Any = None, *, dim: int | None = None
) -> Tensor:
    """Computes the logarithm of the softmax along `axis`, which may be called `dim`."""
    return log_softmax(logits if dtype is None else logits.to(dtype), axis if dim is None else dim)
