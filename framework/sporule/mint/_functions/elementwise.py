"""Arithmetic, comparisons, logic and special functions."""

from __future__ import annotations

from typing import Any

from sporule import ops
from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.elementwise import arithmetic, comparisons, rounding, signs, special
from sporule._ops.spellings import spelling

_AS_IN_OPS = """
    abs acos acosh addcdiv arccos arccosh arcsinh arctan arctan2 arctanh asin asinh atan
    atan2 atanh bitwise_and bitwise_or bitwise_xor ceil clamp cos cosh div divide eq erf erfc exp
    exp2 expm1 float_power floor floor_divide fmod gcd ge greater greater_equal gt imag isclose
    isfinite isinf le less less_equal log log10 log1p log2 logaddexp logaddexp2 logical_and
    logical_not logical_or logical_xor lt maximum minimum mul nan_to_num ne neg negative not_equal
    polar pow real reciprocal remainder round rsqrt sigmoid sin sinc sinh sqrt square tan tanh
    trunc xlogy
"""
for _name in _AS_IN_OPS.split():
    spelling(f"mint.{_name}")(getattr(ops, _name))
spelling("mint.bitwise_not")(comparisons.invert)
spelling("mint.clip")(ops.clamp)
spelling("mint.fix")(ops.trunc)


def _scaled(input: Any, other: Any, alpha: Any) -> Any:
    is_plain = type(alpha) is int and alpha == 1
    return other if is_plain else arithmetic._times_alpha(input, other, alpha)


def add(input: Any, other: Any, *, alpha: Any = 1) -> Tensor:
    """`input + alpha * other`."""
    return arithmetic.add(input, _scaled(input, other, alpha))


def sub(input: Any, other: Any, *, alpha: Any = 1) -> Tensor:
    """`input - alpha * other`."""
    return arithmetic.sub(input, _scaled(input, other, alpha))


@check.arguments
def equal(input: Tensor, other: Tensor) -> Any:
    """Whether two tensors have the same shape and elements, as a Python bool."""
    return input.shape == other.shape and comparisons.equal(input, other).all().item()


def _inexact(input: Tensor) -> Tensor:
    return input if input.is_floating_point() else input * 1.0


@check.arguments
def erfinv(input: Tensor) -> Tensor:
    """The inverse of `erf`. An integer gives a float32."""
    return special.erfinv(_inexact(input))


@check.arguments
def isneginf(input: Tensor) -> Tensor:
    """Whether each element is minus infinity."""
    return signs.isneginf(_inexact(input))


def isnan(tensor: Tensor) -> Tensor:
    """Whether each element is NaN."""
    return rounding.isnan(tensor)


def arcsin(x: Tensor) -> Tensor:
    """The inverse sine."""
    return special.asin(x)


def frac(input: Tensor) -> Tensor:
    """What is left after rounding towards zero."""
    return signs.frac(input)


def lerp(input: Tensor, end: Tensor, weight: Tensor | float) -> Tensor:
    """`input + weight * (end - input)`."""
    return rounding.lerp(input, end, weight)


def sign(input: Tensor) -> Tensor:
    """-1, 0 or 1. NaN gives 0."""
    return rounding.sign(rounding.nan_to_num(input))


def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Any = 1) -> Tensor:
    """`input + value * tensor1 * tensor2`."""
    if check.convert("input", input, Tensor).is_floating_point():
        return rounding.addcmul(input, tensor1, tensor2, value)
    return add(input, tensor1 * tensor2, alpha=value)
