"""Sums, extremes, moments and running totals."""

import math
from collections.abc import Callable
from typing import Any

from sporule._core import check
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
from sporule._core.tensor import named as _named
from sporule.numpy._arrays import _floats, _ops, asarray
from sporule.numpy._indexing import diagonal
from sporule.numpy._shapes import vstack


def trace(a: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Tensor:
    """The sum of a diagonal over two axes."""
    return diagonal(a, offset, axis1, axis2).sum(-1, dtype)


def _extreme(along: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def function(
        a: Any, axis: Any = None, keepdims: bool = False, initial: Any = None, where: Any = True
    ) -> Tensor:
        """The extreme along some axes, among `initial` and the elements that `where` picks."""
        mask = None if where is True else asarray(where)
        return along(asarray(a), axis, keepdims, initial=initial, where=mask)

    return _named(along.__qualname__, function)


max = amax = _extreme(_ops.amax)
min = amin = _extreme(_ops.amin)


def cumprod(a: Any, axis: int | None = None, dtype: Any = None) -> Tensor:
    """Running products along an axis, or along the flattened tensor. Narrow integers give int32."""
    a = asarray(a).ravel() if axis is None else asarray(a)
    is_narrow = not a.is_floating_point() and a.itemsize < 4
    return a.cumprod(axis or 0, dtype or (_dtypes.int32 if is_narrow else a.dtype))


def norm(x: Tensor, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Tensor:
    """The norm of vectors or of matrices."""
    return _ops.norm(x if x.is_floating_point() else x.float(), ord, axis, keepdims)


def sum(a: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    """The sum along some axes."""
    return asarray(a).sum(axis, dtype, keepdims)


def mean(a: Any, axis: Any = None, keepdims: bool = False, dtype: Any = None) -> Tensor:
    """The mean along some axes. That of integers is a float."""
    a = asarray(a, dtype if _dtypes.recognize(dtype) in _dtypes.float_type else None)
    result = (a if a.is_floating_point() else a.float()).mean(axis, keepdims)
    return result if dtype is None else result.to(dtype)


def ptp(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """The largest element less the smallest, along some axes."""
    return amax(x, axis, keepdims) - amin(x, axis, keepdims)


def sometrue(a: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """Whether any element along some axes is other than zero."""
    return asarray(a).any(axis, keepdims)


def count_nonzero(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """How many elements along some axes are not zero."""
    return _ops.count_nonzero(asarray(x), axis, keepdims)


@check.arguments
def average(x: Any, axis: Any = None, weights: Any = None, returned: bool = False) -> Any:
    """The weighted mean, and if `returned`, the total weight. `weights` may lie along `axis`."""
    x = _floats(x)
    shares = _ops.ones_like(x) if weights is None else _floats(weights)
    if shares.shape != x.shape:
        if not isinstance(axis, int) or shares.shape != (
            x.shape[check.axis("axis", axis, x.ndim)],
        ):
            check.refuse("weights", f"of shape {x.shape}, or a vector along 'axis'", shares.shape)
        shares = shares.reshape(-1, *[1] * (x.ndim - 1 - axis % x.ndim)).broadcast_to(x.shape)
    total = shares.sum(axis)
    found = (x * shares).sum(axis) / total
    return (found, total) if returned else found


def _without_nan(a: Any, fill: float) -> Tensor:
    x = asarray(a)
    return _ops.select(x != x, fill, x) if x.is_floating_point() else x


def nansum(a: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    """The sum along some axes, in which NaN counts as zero."""
    return sum(_without_nan(a, 0), axis, dtype, keepdims)


def nancumsum(a: Any, axis: int | None = None, dtype: Any = None) -> Tensor:
    """Running sums, in which NaN counts as zero."""
    return _without_nan(a, 0).cumsum(axis, dtype)


def _among_numbers(along: Any, fill: float, a: Any, axis: Any, dtype: Any, keeps: bool) -> Tensor:
    x = asarray(a)
    found = along(_without_nan(x, fill), axis, keeps)
    if x.is_floating_point():
        found = _ops.select((x == x).any(axis, keeps), found, math.nan)
    return asarray(found, dtype)


def nanmax(a: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    """The largest element that is not NaN, or NaN if there is none."""
    return _among_numbers(amax, -math.inf, a, axis, dtype, keepdims)


def nanmin(a: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    """The smallest element that is not NaN, or NaN if there is none."""
    return _among_numbers(amin, math.inf, a, axis, dtype, keepdims)


def nanmean(a: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    """The mean of the elements that are not NaN."""
    return asarray(_ops.nanmean(_floats(a, dtype), axis, keepdims), dtype)


def nanvar(
    a: Any, axis: Any = None, dtype: Any = None, ddof: int = 0, keepdims: bool = False
) -> Tensor:
    """The variance of the elements that are not NaN. Their count less `ddof` is the divisor."""
    x = _floats(a, dtype)
    wide = x.float() if x.itemsize < 4 else x
    gaps = _ops.select(x == x, wide - _ops.nanmean(wide, axis, True), 0)
    count = _ops.count_nonzero(x == x, axis, keepdims, wide.dtype) - ddof
    found = sum(gaps * gaps, axis, None, keepdims) / _ops.select(count > 0, count, math.nan)
    return found.to(dtype or x.dtype)


def nanstd(
    a: Any, axis: Any = None, dtype: Any = None, ddof: int = 0, keepdims: bool = False
) -> Tensor:
    """The root of `nanvar`."""
    return asarray(nanvar(_floats(a, dtype), axis, None, ddof, keepdims).sqrt(), dtype)


def cov(
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Any = None,
    aweights: Any = None,
    dtype: Any = None,
) -> Tensor:
    """The covariance of each pair of the variables, which are the rows or else the columns."""
    parts = [_floats(x, dtype) for x in ([m] if y is None else [m, y])]
    rows = vstack([x if rowvar else x.T for x in parts])
    counts, shares = (None if x is None else asarray(x) for x in (fweights, aweights))
    correction = int(not bias) if ddof is None else ddof
    return asarray(_ops.cov(rows, correction=correction, fweights=counts, aweights=shares), dtype)


def corrcoef(x: Any, y: Any = None, rowvar: bool = True, dtype: Any = None) -> Tensor:
    """Pearson's correlation of each pair of the variables."""
    moments = cov(_floats(x, dtype), y, rowvar)
    spreads = (moments.diagonal() if moments.ndim else moments).sqrt()
    found = moments / spreads / (spreads[:, None] if moments.ndim else spreads)
    return asarray(found.clamp(-1, 1), dtype)
