"""Mathematical functions as layers."""

from __future__ import annotations

from sporule._core import check, dtypes
from sporule._core.check import Real
from sporule._core.tensor import Tensor
from sporule._ops.algebra import factorizations
from sporule._ops.arrays import creation
from sporule._ops.elementwise import special
from sporule._ops.reductions import statistics
from sporule.nn._cell import Cell


class LGamma(Cell):
    """The logarithm of the size of the gamma function."""

    def construct(self, x: Tensor) -> Tensor:
        return special.lgamma(x)


class DiGamma(Cell):
    """The derivative of `LGamma`."""

    def construct(self, x: Tensor) -> Tensor:
        return special.digamma(x)


class IGamma(Cell):
    """The lower regularised incomplete gamma function. The gradient for `a` is NaN."""

    def construct(self, a: Tensor, x: Tensor) -> Tensor:
        return special.igamma(a, x)


class LBeta(Cell):
    """The logarithm of the beta function: `lgamma(x) + lgamma(y) - lgamma(x + y)`."""

    def construct(self, x: Tensor, y: Tensor) -> Tensor:
        if not (x.is_floating_point() and x.dtype is y.dtype):
            raise TypeError(
                f"For 'LBeta', 'x' and 'y' must be floats of one type, but got {x.dtype} and "
                f"{y.dtype}."
            )
        # The terms nearly cancel where an argument is large.
        a, b = x.double(), y.double()
        return (special.lgamma(a) + special.lgamma(b) - special.lgamma(a + b)).to(x.dtype)


class MatDet(Cell):
    """The determinant of each positive definite matrix. Any other matrix raises."""

    def construct(self, a: Tensor) -> Tensor:
        return factorizations.cholesky(a).diagonal(0, -2, -1).prod(-1).square()


class MatInverse(Cell):
    """The inverse of each positive definite matrix. Any other matrix raises."""

    def construct(self, a: Tensor) -> Tensor:
        return factorizations.cholesky_inverse(factorizations.cholesky(a))


class Range(Cell):
    """The numbers from `start` to before `limit`, as int32 or float32. A lone bound is `limit`."""

    @check.arguments
    def __init__(self, start: Real, limit: Real | None = None, delta: Real = 1) -> None:
        super().__init__()
        if delta == 0:
            check.refuse("delta", "other than 0", delta)
        self.bounds = (0, start, delta) if limit is None else (start, limit, delta)

    def construct(self) -> Tensor:
        is_whole = all(isinstance(x, int) for x in self.bounds)
        return creation.arange(*self.bounds, dtype=dtypes.int32 if is_whole else dtypes.float32)


class ReduceLogSumExp(Cell):
    """`log(sum(exp(x)))` along some axes, without overflow. An empty tuple means all of them."""

    @check.arguments
    def __init__(self, axis: check.Axes, keep_dims: bool = False) -> None:
        super().__init__()
        self.axis, self.keep_dims = axis, keep_dims

    def construct(self, x: Tensor) -> Tensor:
        return statistics.logsumexp(x, self.axis, self.keep_dims)
