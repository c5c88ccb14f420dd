"""Roots, exponentials, logarithms and trigonometry. Integers and bools give float32."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from sporule._ops.elementwise.base import _Unary
from sporule._ops.operator import Operator
from sporule._ops.spellings import function_of
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, conjugate, with_gradient
from sporule_compiler.transforms.effects import on_host
from sporule_runtime.dtypes import (
    ALL,
    ANY,
    COMPLEX,
    FLOAT32,
    FLOATS,
)


def _as_float(x: Value) -> Value:
    return x if x.dtype in FLOATS | COMPLEX else cast(x, FLOAT32)


def _analytic(function: Callable[..., Any], slope: Callable[[Value], Value], x: Value) -> Value:
    """A function of complex numbers. The kernels have few of them, so NumPy computes it."""
    (result,) = on_host(lambda x: function(x.astype(complex)), [x.type], x)
    return with_gradient(lambda grad, out, x: [grad * conjugate(slope(x))], result, x)


def _squared(x: Value) -> Value:
    return x * x


def _logistic(x: Any) -> Any:
    return np.where(x.real < 0, np.exp(x) / (np.exp(x) + 1), 1 / (np.exp(-x) + 1))


# Each primitive's counterpart for complex numbers, and its derivative.
_COMPLEX_VERSIONS: dict[object, tuple[Callable[..., Any], Callable[[Value], Value]]] = {
    primitives.sqrt: (np.sqrt, lambda x: 0.5 / Sqrt().compute(x)),
    primitives.log: (np.log, lambda x: 1 / x),
    primitives.sin: (np.sin, lambda x: Cos().compute(x)),
    primitives.cos: (np.cos, lambda x: -Sin().compute(x)),
    primitives.tan: (np.tan, lambda x: 1 + _squared(Tan().compute(x))),
    primitives.tanh: (np.tanh, lambda x: 1 - _squared(Tanh().compute(x))),
    primitives.sigmoid: (_logistic, lambda x: Sigmoid().compute(x) * Sigmoid().compute(-x)),
}


class _FloatUnary(_Unary, dtypes=ANY):
    """An integer or a bool gives a float32."""

    def compute(self, input: Value) -> Value:
        body = type(self)._body
        if input.dtype in COMPLEX and body in _COMPLEX_VERSIONS:
            return _analytic(*_COMPLEX_VERSIONS[body], input)
        return body(_as_float(input))


class Rsqrt(Operator, dtypes=ANY):
    """`1 / sqrt(input)`."""

    def compute(self, input: Value) -> Value:
        x = _as_float(input)
        return cast(1 / Sqrt().compute(primitives.widen(x)), x.dtype)


class Sqrt(_FloatUnary):
    """Takes the square root of each element. A negative real number gives NaN.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> ops.sqrt(Tensor([4.0, 9.0])).tolist()
        [2.0, 3.0]
    """

    _body = primitives.sqrt


class Exp(_FloatUnary):
    """Raises `e` to the power of each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> print(ops.exp(Tensor([0.0, 1.0])).asnumpy().round(3))
        [1.    2.718]
    """

    _body = primitives.exp


class Log(_FloatUnary):
    """Takes the natural logarithm of each element. A negative real number gives NaN.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> print(ops.log(Tensor([1.0, 2.0])).asnumpy().round(3))
        [0.    0.693]
    """

    _body = primitives.log


class Erf(_FloatUnary, dtypes=ALL):
    """The error function."""

    _body = primitives.erf


class Sin(_FloatUnary):
    """The sine."""

    _body = primitives.sin


class Cos(_FloatUnary):
    """The cosine."""

    _body = primitives.cos


class Tan(_FloatUnary):
    """The tangent."""

    _body = primitives.tan


class Tanh(_FloatUnary):
    """Takes the hyperbolic tangent of each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> print(ops.tanh(Tensor([0.0, 1.0])).asnumpy().round(3))
        [0.    0.762]
    """

    _body = primitives.tanh


class Sigmoid(_FloatUnary):
    """Computes `1 / (1 + exp(-input))` for each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> print(ops.sigmoid(Tensor([0.0, 1.0])).asnumpy().round(3))
        [0.5   0.731]
    """

    _body = primitives.sigmoid


sqrt = function_of(Sqrt(), "sqrt")
rsqrt = function_of(Rsqrt(), "rsqrt")
exp = tensor_exp = function_of(Exp(), "exp")
log = function_of(Log(), "log")
erf = function_of(Erf(), "erf")
sin = function_of(Sin(), "sin")
cos = function_of(Cos(), "cos")
tan = function_of(Tan(), "tan")
tanh = function_of(Tanh(), "tanh")
sigmoid = function_of(Sigmoid(), "sigmoid")
