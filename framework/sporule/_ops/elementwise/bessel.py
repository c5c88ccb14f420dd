"""Bessel functions, which SciPy computes."""

from __future__ import annotations

from typing import ClassVar

from sporule._core.tensor import Tensor
from sporule._ops.elementwise.rounding import _sign
from sporule._ops.elementwise.special import _from_scipy
from sporule._ops.operator import Operator
from sporule._ops.spellings import function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_runtime.dtypes import ALL, FLOATS


def _bessel(kind: str, order: Value, x: Value) -> Value:
    """`kind` is SciPy's name. Each slope follows from the orders on either side."""

    def slopes(out: Value, order: Value, x: Value) -> list[Value | None]:
        below, above = (_bessel(kind, order + step, x) for step in (-1, 1))
        slope = (below - above if kind[0] in "jy" else below + above) * 0.5
        if kind[0] == "k":
            return [None, out - slope if kind == "kve" else -slope]
        return [None, slope - _sign(x) * out if kind == "ive" else slope]

    return _from_scipy(kind, slopes, order, x)


class _Bessel(Operator, dtypes=FLOATS, wide=True):
    _kind: ClassVar[str]
    _order: ClassVar[int]

    def compute(self, x: Value) -> Value:
        return _bessel(self._kind, primitives.constant(self._order, x.dtype), x)


class BesselJ0(_Bessel):
    """The Bessel function of the first kind, of order 0."""

    _kind, _order = "jv", 0


class BesselJ1(_Bessel):
    """The Bessel function of the first kind, of order 1."""

    _kind, _order = "jv", 1


class BesselY0(_Bessel):
    """The Bessel function of the second kind, of order 0."""

    _kind, _order = "yv", 0


class BesselY1(_Bessel):
    """The Bessel function of the second kind, of order 1."""

    _kind, _order = "yv", 1


class BesselI0(_Bessel, dtypes=ALL):
    """The modified Bessel function of the first kind, of order 0."""

    _kind, _order = "iv", 0


class BesselI1(_Bessel):
    """The modified Bessel function of the first kind, of order 1."""

    _kind, _order = "iv", 1


class BesselI0e(_Bessel):
    """`BesselI0` times `exp(-abs(x))`."""

    _kind, _order = "ive", 0


class BesselI1e(_Bessel):
    """`BesselI1` times `exp(-abs(x))`."""

    _kind, _order = "ive", 1


class BesselK0(_Bessel):
    """The modified Bessel function of the second kind, of order 0."""

    _kind, _order = "kv", 0


class BesselK1(_Bessel):
    """The modified Bessel function of the second kind, of order 1."""

    _kind, _order = "kv", 1


class BesselK0e(_Bessel):
    """`BesselK0` times `exp(x)`."""

    _kind, _order = "kve", 0


class BesselK1e(_Bessel):
    """`BesselK1` times `exp(x)`."""

    _kind, _order = "kve", 1


bessel_j0 = function_of(BesselJ0())
bessel_j1 = function_of(BesselJ1())
bessel_y0 = function_of(BesselY0())
bessel_y1 = function_of(BesselY1())
bessel_i0 = function_of(BesselI0())
bessel_i1 = function_of(BesselI1())
bessel_i0e = function_of(BesselI0e())
bessel_i1e = function_of(BesselI1e())
bessel_k0 = function_of(BesselK0())
bessel_k1 = function_of(BesselK1())
bessel_k0e = function_of(BesselK0e())
bessel_k1e = function_of(BesselK1e())


@method()
def i0(input: Tensor) -> Tensor:
    """The modified Bessel function of the first kind, of order 0."""
    return bessel_i0(input)
