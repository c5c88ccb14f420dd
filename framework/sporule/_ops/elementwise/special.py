"""Inverse, hyperbolic and special functions. An integer gives a float32."""

from __future__ import annotations

import importlib
import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.elementwise.arithmetic import _hypotenuse
from sporule._ops.elementwise.base import _broadcast
from sporule._ops.elementwise.transcendental import Log, Rsqrt, _analytic
from sporule._ops.inputs import Operand, Unchecked
from sporule._ops.operator import Operator
from sporule._ops.spellings import entry, function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Gradients, Value
from sporule_compiler.primitives import absolute, equal, exp, log, select, sqrt
from sporule_compiler.transforms.effects import on_host
from sporule_runtime.dtypes import ANY, COMPLEX, FLOATS, INTEGERS

# From here on, adding 1 to a square changes nothing.
_HUGE = 1e9


def _log1p(x: Value) -> Value:
    return Log1p().compute(x)


def _expm1(x: Value) -> Value:
    return Expm1().compute(x)


def _odd(x: Value, for_size: Value) -> Value:
    return select(x < 0, -for_size, for_size)


class _Function(Operator, wide=True):
    """A formula that keeps its digits has selects in it, so the derivative is stated apart."""

    # For those that take complex numbers.
    _in_numpy: ClassVar[np.ufunc]

    def value(self, x: Value) -> Value:
        raise NotImplementedError

    def slope(self, x: Value) -> Value:
        raise NotImplementedError

    def compute(self, input: Value) -> Value:
        def rule(grad: Value, out: Value, x: Value) -> Gradients:
            return [grad * self.slope(x)]

        if input.dtype in COMPLEX:
            return _analytic(self._in_numpy, self.slope, input)
        return primitives.with_gradient(rule, self.value(input), input)


class Log1p(_Function, dtypes=ANY):
    """`log(1 + x)`, exact near zero."""

    _in_numpy = np.log1p

    def value(self, x: Value) -> Value:
        # The quotient undoes the rounding of the sum.
        total = x + 1
        return select(equal(total, 1) | equal(x, math.inf), x, log(total) * (x / (total - 1)))

    def slope(self, x: Value) -> Value:
        return 1 / (x + 1)


class Expm1(_Function, dtypes=ANY):
    """`exp(x) - 1`, exact near zero."""

    _in_numpy = np.expm1

    def value(self, x: Value) -> Value:
        grown = exp(x)
        near = select(equal(grown, 1), x, (grown - 1) * (x / log(grown)))
        return select(absolute(x) < 1, near, grown - 1)

    def slope(self, x: Value) -> Value:
        return exp(x)


class Asin(_Function, dtypes=ANY):
    """The inverse sine."""

    _in_numpy = np.arcsin

    def value(self, x: Value) -> Value:
        return primitives.atan2(x, sqrt((1 - x) * (1 + x)))

    def slope(self, x: Value) -> Value:
        return Rsqrt().compute((1 - x) * (1 + x))


class ACos(_Function, dtypes=ANY):
    """The inverse cosine."""

    _in_numpy = np.arccos

    def value(self, x: Value) -> Value:
        return primitives.atan2(sqrt((1 - x) * (1 + x)), x)

    def slope(self, x: Value) -> Value:
        return -Asin().slope(x)


class Atan(_Function, dtypes=ANY):
    """The inverse tangent."""

    _in_numpy = np.arctan

    def value(self, x: Value) -> Value:
        return primitives.atan2(x, 1)

    def slope(self, x: Value) -> Value:
        return 1 / (x * x + 1)


class Sinh(_Function, dtypes=ANY):
    """The hyperbolic sine."""

    _in_numpy = np.sinh

    def value(self, x: Value) -> Value:
        grown = _expm1(absolute(x))
        return _odd(x, select(absolute(x) > 20, self.slope(x), (grown + grown / (grown + 1)) * 0.5))

    def slope(self, x: Value) -> Value:
        return Cosh().compute(x)


class Cosh(_Function, dtypes=ANY):
    """The hyperbolic cosine."""

    _in_numpy = np.cosh

    def value(self, x: Value) -> Value:
        # The result is still finite a little beyond where exp(x) is.
        root = exp(absolute(x) * 0.5)
        return select(absolute(x) > 80, root * 0.5 * root, (exp(x) + exp(-x)) * 0.5)

    def slope(self, x: Value) -> Value:
        return Sinh().compute(x)


class Asinh(_Function, dtypes=ANY):
    """The inverse hyperbolic sine."""

    _in_numpy = np.arcsinh

    def value(self, x: Value) -> Value:
        size = absolute(x)
        near = _log1p(size + size * size / (sqrt(size * size + 1) + 1))
        return _odd(x, select(size > _HUGE, log(size) + math.log(2), near))

    def slope(self, x: Value) -> Value:
        if x.dtype in COMPLEX:
            return Rsqrt().compute(x * x + 1)
        return 1 / _hypotenuse(x, primitives.constant(1, x.dtype))


class Acosh(_Function):
    """The inverse hyperbolic cosine."""

    def value(self, x: Value) -> Value:
        near = _log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1))
        return select(x > _HUGE, log(x) + math.log(2), near)

    def slope(self, x: Value) -> Value:
        return 1 / (sqrt(x - 1) * sqrt(x + 1))


class Atanh(_Function, dtypes=ANY):
    """The inverse hyperbolic tangent."""

    _in_numpy = np.arctanh

    def value(self, x: Value) -> Value:
        return _odd(x, _log1p(absolute(x) * 2 / (1 - absolute(x))) * 0.5)

    def slope(self, x: Value) -> Value:
        return 1 / ((1 - x) * (1 + x))


class Erfc(Operator, wide=True):
    """`1 - erf(x)`, exact where that is small."""

    def compute(self, input: Value) -> Value:
        return primitives.erfc(input)


class Atan2(Operator, wide=True):
    """The angle of the point (`other`, `input`)."""

    def compute(self, input: Operand, other: Operand) -> Value:
        return primitives.atan2(input, other)


@entry(ANY, "log2", wide=True)
def log2(input: Value) -> Value:
    """The logarithm to base 2, exact at powers of 2."""
    return _logarithm(input, 2)


@entry(ANY, "log10", wide=True)
def log10(input: Value) -> Value:
    """The logarithm to base 10."""
    return _logarithm(input, 10)


def _has_one_bit(x: Value) -> Value:
    """Veltkamp's splitting rounds to one bit. It is scaled first, away from both ends."""
    x = select(x > 1, x * 2.0**-60, x * 2.0**60)
    spread = x * (2.0 ** np.finfo(x.dtype).nmant + 1)
    return equal(spread - (spread - x), x)


def _logarithm(x: Value, base: int) -> Value:
    if x.dtype in COMPLEX:
        return Log().compute(x) * (1 / math.log(base))
    estimate = log(x) * (1 / math.log(base))
    whole = primitives.floor(estimate + 0.5)
    is_power = _has_one_bit(x) if base == 2 else equal(primitives.power(base, whole), x)
    exact = select(is_power, whole, estimate)
    return primitives.with_gradient(lambda grad, _, x: [grad / (x * math.log(base))], exact, x)


@entry(methods="hypot", wide=True)
def hypot(input: Operand, other: Operand) -> Value:
    """`sqrt(input ** 2 + other ** 2)`, without overflow."""
    return _hypotenuse(input, other)


def _from_scipy(name: str, slopes: Callable[..., list[Value | None]], *inputs: Value) -> Value:
    """`slopes(out, *inputs)` gives the derivative for each input, or None if we have none."""

    def run(*arrays: Any) -> Any:
        return getattr(importlib.import_module("scipy.special"), name)(*arrays)

    def rule(grad: Value, out: Value, *inputs: Value) -> Gradients:
        # An unknown derivative must not pass for zero.
        return [grad * (math.nan if slope is None else slope) for slope in slopes(out, *inputs)]

    inputs = tuple(_broadcast(*inputs))
    return primitives.with_gradient(rule, on_host(run, [inputs[0].type], *inputs)[0], *inputs)


def _polygamma(order: Value, x: Value) -> Value:
    return _from_scipy("polygamma", lambda _, n, x: [None, _polygamma(n + 1, x)], order, x)


def _log_gamma(x: Value) -> Value:
    return _from_scipy("gammaln", lambda _, x: [_polygamma(primitives.zeros_like(x), x)], x)


class Polygamma(Operator, dtypes=FLOATS, wide=True):
    """Derivative number `a` of the digamma function."""

    def compute(self, a: Unchecked, x: Value) -> Value:
        check.dtype("a", a.dtype, INTEGERS)
        return _polygamma(primitives.stop_gradient(primitives.cast(a, x.dtype)), x)


class Lgamma(Operator, dtypes=FLOATS, wide=True):
    """The logarithm of the size of the gamma function."""

    def compute(self, input: Value) -> Value:
        return _log_gamma(input)


class Digamma(Operator, dtypes=FLOATS, wide=True):
    """The derivative of `Lgamma`."""

    def compute(self, input: Value) -> Value:
        return _polygamma(primitives.zeros_like(input), input)


class Mvlgamma(Operator, dtypes=FLOATS, wide=True):
    """The logarithm of the multivariate gamma function in `p` dimensions."""

    p: check.Count

    def compute(self, x: Value) -> Value:
        shifted = (
            primitives.reshape(x, (*x.shape, 1)) - primitives.iota((self.p,), (0,), x.dtype) * 0.5
        )
        total = primitives.drop_axes(primitives.reduce_sum(_log_gamma(shifted), [x.ndim]), [x.ndim])
        return total + self.p * (self.p - 1) / 4 * math.log(math.pi)


@method()
def mvlgamma(input: Tensor, p: int) -> Tensor:
    """The logarithm of the multivariate gamma function in `p` dimensions."""
    return Mvlgamma(p)(input)


def _zeta(x: Value, q: Value) -> Value:
    return _from_scipy("zeta", lambda _, x, q: [None, -x * _zeta(x + 1, q)], x, q)


class Zeta(Operator, dtypes=FLOATS, wide=True):
    """The sum of `(other + k) ** -input` over all `k` from 0. The gradient for `input` is NaN."""

    def compute(self, input: Operand, other: Operand) -> Value:
        return _zeta(input, other)


class Erfinv(Operator, dtypes=FLOATS, wide=True):
    """The inverse of `erf`."""

    def compute(self, input: Value) -> Value:
        return _from_scipy("erfinv", lambda y, _: [exp(y * y) * (math.sqrt(math.pi) / 2)], input)


def _gamma_density(a: Value, x: Value) -> Value:
    return exp((a - 1) * log(x) - x - _log_gamma(a))


class Igamma(Operator, dtypes=FLOATS, wide=True):
    """The lower regularised incomplete gamma function. The gradient for `a` is NaN."""

    def compute(self, a: Value, x: Value) -> Value:
        return _from_scipy("gammainc", lambda _, a, x: [None, _gamma_density(a, x)], a, x)


class Igammac(Operator, dtypes=FLOATS, wide=True):
    """The upper regularised incomplete gamma function. The gradient for `a` is NaN."""

    def compute(self, a: Value, x: Value) -> Value:
        return _from_scipy("gammaincc", lambda _, a, x: [None, -_gamma_density(a, x)], a, x)


class Betainc(Operator, dtypes=FLOATS, wide=True):
    """The regularised incomplete beta function. The gradients for `a` and `b` are NaN."""

    def compute(self, a: Value, b: Value, x: Value) -> Value:
        def slopes(out: Value, a: Value, b: Value, x: Value) -> list[Value | None]:
            scale = _log_gamma(a + b) - _log_gamma(a) - _log_gamma(b)
            return [None, None, exp((a - 1) * log(x) + (b - 1) * _log1p(-x) + scale)]

        return _from_scipy("betainc", slopes, a, b, x)


log1p = function_of(Log1p(), "log1p")
expm1 = tensor_expm1 = function_of(Expm1(), "expm1")
asin = arcsin = function_of(Asin(), "asin", "arcsin")
acos = arccos = function_of(ACos(), "acos", "arccos")
atan = arctan = function_of(Atan(), "atan", "arctan")
sinh = function_of(Sinh(), "sinh")
cosh = function_of(Cosh(), "cosh")
asinh = arcsinh = function_of(Asinh(), "asinh", "arcsinh")
acosh = arccosh = function_of(Acosh(), "acosh", "arccosh")
atanh = arctanh = function_of(Atanh(), "atanh", "arctanh")
erfc = function_of(Erfc(), "erfc")
erfinv = function_of(Erfinv(), "erfinv")
lgamma = function_of(Lgamma(), "lgamma")
polygamma = function_of(Polygamma())
digamma = function_of(Digamma(), "digamma")
zeta = function_of(Zeta())
igamma = function_of(Igamma(), "igamma")
igammac = function_of(Igammac(), "igammac")
atan2 = arctan2 = function_of(Atan2(), "atan2", "arctan2")
