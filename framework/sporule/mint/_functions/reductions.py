"""Sums, extremes, statistics and running totals."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

from sporule._core import check
from sporule._core.dtypes import float32, float64, int64
from sporule._core.tensor import Tensor
from sporule._ops.arrays.scatter import Bincount
from sporule._ops.elementwise.arithmetic import maximum, minimum
from sporule._ops.reductions import basic, order, running, statistics, summaries
from sporule._ops.spellings import spelling
from sporule_runtime.dtypes import COMPLEX, FLOATS

_INEXACT = FLOATS | COMPLEX

spelling("mint.sum")(basic.sum)
spelling("mint.cumprod")(statistics.cumprod)
spelling("mint.histc")(order.histc)
spelling("mint.allclose")(summaries._allclose)


def _widened(input: Tensor, dtype: Any) -> Tensor:
    """Without a dtype, integers and bools are accumulated in int64."""
    if dtype is None and input.dtype.numpy in _INEXACT:
        return input
    return input.to(dtype or int64)


def mean(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The mean along some axes. Integers need a float `dtype`."""
    x = input if dtype is None else input.to(dtype)
    if x.dtype.numpy not in _INEXACT:
        raise TypeError(f"For 'mean', 'input' or 'dtype' must be a float, but got {x.dtype.numpy}.")
    return basic.ReduceMean(keepdim)(x, dim)


def prod(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The product along an axis, or of all the elements. That of integers is int64."""
    return basic.ReduceProd(keepdim)(_widened(input, dtype), dim)


def nansum(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The sum along some axes, in which NaN counts as zero."""
    return summaries.nansum(_widened(input, dtype), dim, keepdim)


def all(input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
    """Whether all elements along some axes are other than zero."""
    return basic.ReduceAll(keepdim)(input, dim)


def any(input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
    """Whether any element along some axes is other than zero."""
    return basic.ReduceAny(keepdim)(input, dim)


def count_nonzero(input: Tensor, dim: Any = None) -> Tensor:
    """How many elements along some axes are not zero."""
    return summaries.CountNonZero(dim)(input)


def amax(input: Tensor, dim: Any = (), keepdim: bool = False) -> Tensor:
    """The largest element along some axes."""
    return basic.ReduceMax(keepdim)(input, dim)


def amin(input: Tensor, dim: Any = (), keepdim: bool = False) -> Tensor:
    """The smallest element along some axes."""
    return basic.ReduceMin(keepdim)(input, dim)


def _extreme(
    kind: type[basic.ArgMaxWithValue],
    pair: Callable[..., Tensor],
    input: Tensor,
    dim: Any,
    keepdim: bool,
    other: Tensor | None,
) -> Any:
    if other is None and isinstance(dim, Tensor):
        dim, other = None, dim
    if other is not None:
        if dim is not None or keepdim:
            raise TypeError("'other' cannot be given with 'dim' or 'keepdim'.")
        return pair(input, other)
    if dim is None:
        return (amax if kind._largest else amin)(input, None, keepdim)
    positions, values = kind(dim, keepdim)(input)
    return values, positions


def max(input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Any = None) -> Any:
    """The largest element; or those along `dim`, and where they are; or the larger of two."""
    return _extreme(basic.ArgMaxWithValue, maximum, input, dim, keepdim, other)


def min(input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Any = None) -> Any:
    """The smallest element; or those along `dim`, and where they are; or the smaller of two."""
    return _extreme(basic.ArgMinWithValue, minimum, input, dim, keepdim, other)


def _position(kind: type[basic.Argmax], input: Tensor, dim: int | None, keepdim: bool) -> Tensor:
    found: Tensor = kind(dim or 0, int64)(input.reshape(input.size) if dim is None else input)
    if not keepdim or not input.ndim:
        return found
    return found.reshape((1,) * input.ndim) if dim is None else found.expand_dims(dim)


def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The position of the first largest element, along an axis or in the flattened tensor."""
    return _position(basic.Argmax, input, dim, keepdim)


def argmin(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The position of the first smallest element, along an axis or in the flattened tensor."""
    return _position(basic.Argmin, input, dim, keepdim)


def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """The median of all the elements, or those along `dim` and where they are."""
    if dim is None:
        return order.Median(True, keep_dims=keepdim)(input)[0]
    return order.median(input, dim, keepdim)


@check.arguments
def bincount(input: Tensor, weights: Tensor | None = None, minlength: check.Index = 0) -> Tensor:
    """How often each number occurs, as int64, or its total weight, as a float."""
    check.rank("input", input, 1, 1)
    size = maximum(input.max().long() + 1, minlength) if input.size else minlength
    if weights is None:
        return Bincount()(input, size, input.new_ones(input.shape, int64))
    return Bincount()(input, size, weights if weights.dtype is float32 else weights.to(float64))


def var(input: Tensor, dim: Any = None, *, correction: int = 1, keepdim: bool = False) -> Tensor:
    """The variance. The sum of the squares is divided by the count less `correction`."""
    return statistics.var(input, dim, correction, keepdim)


def std(input: Tensor, dim: Any = None, *, correction: int = 1, keepdim: bool = False) -> Tensor:
    """The root of `var`."""
    return statistics.std(input, dim, correction, keepdim)


def var_mean(input: Tensor, dim: Any = None, *, correction: int = 1, keepdim: bool = False) -> Any:
    """`var` and `mean`."""
    return summaries.var_mean(input, dim, correction, keepdim)


def std_mean(input: Tensor, dim: Any = None, *, correction: int = 1, keepdim: bool = False) -> Any:
    """`std` and `mean`."""
    return summaries.std_mean(input, dim, correction, keepdim)


def logsumexp(input: Tensor, dim: Any, keepdim: bool = False) -> Tensor:
    """`log(sum(exp(input)))`, without overflow. That of integers is float32."""
    is_whole = input.dtype.numpy not in _INEXACT
    return statistics.logsumexp(input.float() if is_whole else input, dim, keepdim)


@check.arguments
def cdist(
    x1: Tensor,
    x2: Tensor,
    p: check.NotNegative = 2.0,
    compute_mode: Literal[
        "use_mm_for_euclid_dist_if_necessary",
        "use_mm_for_euclid_dist",
        "donot_use_mm_for_euclid_dist",
    ] = "use_mm_for_euclid_dist_if_necessary",
) -> Tensor:
    """The `p`-norm of the difference of each row of `x1` and each of `x2`.

    Every `compute_mode` subtracts the rows, since a matrix product would lose digits.
    """
    return statistics.cdist(x1, x2, float(p))


def cdist_(x1: Tensor, x2: Tensor, p: float = 2.0) -> Tensor:
    """`cdist`. Despite its name, it writes to neither input."""
    return cdist(x1, x2, p)


def cumsum(input: Tensor, dim: int, dtype: Any = None) -> Tensor:
    """Running sums along an axis. Those of integers and bools are int64."""
    return statistics.CumSum()(_widened(input, dtype), dim)


def cummax(input: Tensor, dim: int) -> Any:
    """The largest element so far along an axis, and where it last occurred."""
    return running.cummax(input, dim)


def cummin(input: Tensor, dim: int) -> Any:
    """The smallest element so far along an axis, and where it last occurred."""
    values, positions = running.cummin(input, dim)
    return values, positions.long()


def diff(
    input: Tensor, n: int = 1, dim: int = -1, prepend: Any = None, append: Any = None
) -> Tensor:
    """Each element less the one before it, `n` times over, after the ends are joined on."""
    return running.diff(input, n, dim, prepend, append)
