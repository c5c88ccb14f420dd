"""Polynomials, as vectors of coefficients with the highest power first."""

from typing import Any

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule.numpy._arrays import _floats, _ops, _promoted
from sporule.numpy._creation import arange
from sporule.numpy._maths import convolve
from sporule.numpy._shapes import atleast_1d, concatenate, flip


def _coefficients(name: str, p: Any) -> Tensor:
    found: Tensor = atleast_1d(p)
    check.rank(name, found, 1, 1)
    return found


def _aligned(a1: Any, a2: Any) -> list[Tensor]:
    pair = _coefficients("a1", a1), _coefficients("a2", a2)
    return [_ops.pad(x, (max(int(y.size) for y in pair) - x.size, 0)) for x in pair]


def polyadd(a1: Any, a2: Any) -> Tensor:
    """The sum of two polynomials."""
    return _ops.add(*_aligned(a1, a2))


def polysub(a1: Any, a2: Any) -> Tensor:
    """The difference of two polynomials."""
    return _ops.sub(*_aligned(a1, a2))


def polymul(a1: Any, a2: Any) -> Tensor:
    """The product of two polynomials."""
    return convolve(a1, a2)


@check.arguments
def polyval(p: Any, x: Any) -> Tensor:
    """A polynomial's value at each `x`, by Horner's rule."""
    terms, x = _promoted(_coefficients("p", p), x)
    found: Tensor = _ops.zeros_like(x)
    for term in terms.unbind(0):
        found = found * x + term
    return found


@check.arguments
def polyder(p: Any, m: check.Index = 1) -> Tensor:
    """The derivative of order `m`."""
    terms = _coefficients("p", p)
    for _ in range(m):
        terms = (terms * flip(arange(terms.size, dtype=terms.dtype)))[:-1]
    return terms


@check.arguments
def polyint(p: Any, m: check.Index = 1, k: Any = None) -> Tensor:
    """The antiderivative of order `m`. `k` is the constant of each integration, or of all."""
    terms = _floats(_coefficients("p", p))
    constants = _coefficients("k", 0 if k is None else k).to(terms.dtype)
    if constants.size != 1 and constants.size < m:
        check.refuse("k", f"one constant, or {m}", constants.size)
    for step in range(m):
        powers = flip(arange(1, terms.size + 1, dtype=terms.dtype))
        terms = concatenate([terms / powers, constants[step % constants.size]], None)
    return terms
