"""Counts, pairs of statistics, covariance, and sums that leave out NaN."""

from __future__ import annotations

from typing import Any

from sporule._core import check
from sporule._core import dtypes as public
from sporule._core.check import Axes
from sporule._core.tensor import Tensor
from sporule._ops.arrays.shapes import _unpacked
from sporule._ops.elementwise.arithmetic import select
from sporule._ops.operator import Operator
from sporule._ops.reductions import basic
from sporule._ops.reductions.basic import ReduceSum, _either
from sporule._ops.reductions.statistics import _axes, std, var
from sporule._ops.spellings import method
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_runtime.dtypes import ANY, FLOATS, INT64


@method()
def aminmax(input: Tensor, *, axis: int | None = 0, keepdims: bool = False) -> Any:
    """The smallest and the largest elements along an axis, or with None, of all."""
    return basic.amin(input, axis, keepdims), basic.amax(input, axis, keepdims)


class CountNonZero(Operator, dtypes=ANY):
    """How many elements along some axes, by default all, are not zero, as int64."""

    dims: Axes | None = None

    def compute(self, x: Value) -> Value:
        axes = _axes(x, self.dims)
        ones = primitives.cast(primitives.not_equal(x, 0), INT64)
        return primitives.drop_axes(primitives.reduce_sum(ones, axes), axes)


def count_nonzero(
    x: Tensor, axis: Any = (), keep_dims: bool = False, dtype: Any = public.int32
) -> Tensor:
    """How many elements along some axes are not zero."""
    return ReduceSum(keep_dims)(x.bool().long(), axis).to(dtype)


@method("count_nonzero")
def _count_nonzero(
    self: Tensor,
    axis: Any = None,
    keep_dims: bool = False,
    dtype: Any = None,
    *,
    dim: Any = None,
) -> Tensor:
    """How many elements along some axes are not zero, as int32 or, with `dim`, as int64."""
    usual = public.int32 if dim is None else public.int64
    return count_nonzero(self, _either(axis, dim), keep_dims, dtype or usual)


def nansum(input: Tensor, axis: Any = None, keepdims: bool = False, *, dtype: Any = None) -> Tensor:
    """The sum along some axes, in which NaN counts as zero."""
    numbers = select(input != input, 0, input) if input.is_floating_point() else input
    usual = None if input.dtype is public.bool_ else input.dtype
    return basic.sum(numbers, axis, keepdims, dtype=dtype or usual)


@method("nansum")
def _nansum(
    self: Tensor,
    axis: Any = None,
    keepdims: bool = False,
    *,
    dtype: Any = None,
    dim: Any = None,
    keepdim: bool | None = None,
) -> Tensor:
    """The sum along some axes, in which NaN counts as zero."""
    return nansum(self, _either(axis, dim), _either(keepdims, keepdim), dtype=dtype)


@method()
@check.arguments
def nanmean(
    input: Tensor, axis: Any = None, keepdims: bool = False, *, dtype: Any = None
) -> Tensor:
    """The mean along some axes of the elements that are not NaN."""
    x = input if dtype is None else input.to(dtype)
    check.dtype("input", x.dtype.numpy, FLOATS)
    wide = x.float() if x.itemsize < 4 else x
    count = count_nonzero(x == x, axis, keepdims, wide.dtype)
    return (nansum(wide, axis, keepdims) / count).to(x.dtype)


def var_mean(input: Tensor, axis: Any = None, ddof: int = 0, keepdims: bool = False) -> Any:
    """`var` and `mean`."""
    return var(input, axis, ddof, keepdims), basic.mean(input, axis, keepdims)


def std_mean(input: Tensor, axis: Any = None, ddof: int = 0, keepdims: bool = False) -> Any:
    """`std` and `mean`."""
    return std(input, axis, ddof, keepdims), basic.mean(input, axis, keepdims)


class ReduceStd(Operator, dtypes=FLOATS, wide=True):
    """The standard deviation and the mean along some axes."""

    axis: Axes = ()
    unbiased: bool = True
    keep_dims: bool = False

    def compute(self, input_x: Value) -> tuple[Value, Value]:
        axes = _axes(input_x, self.axis)
        mean = primitives.reduce_mean(input_x, axes)
        deviation = std(input_x, self.axis, self.unbiased, self.keep_dims)
        return deviation, mean if self.keep_dims else primitives.drop_axes(mean, axes)


@method()
@check.arguments
def cov(input: Tensor, *, correction: int = 1, fweights: Any = None, aweights: Any = None) -> Any:
    """The covariance of each pair of rows, whose columns are the observations.

    `fweights` says how often each was observed, and `aweights` how much each matters.
    """
    check.rank("input", input, 0, 2)
    x = input if input.is_floating_point() or input.dtype.numpy.kind == "c" else input.float()
    x = x if x.ndim == 2 else x.reshape(1, x.size)
    weights = x.new_ones(x.shape[1:])
    for name, given in (("fweights", fweights), ("aweights", aweights)):
        if given is not None:
            if given.shape != weights.shape:
                check.refuse(name, f"of shape {weights.shape}", given.shape)
            weights = weights * given.to(x.dtype)
    total = weights.sum()
    lost = 1 if aweights is None else (weights * aweights.to(x.dtype)).sum() / total
    count = total - correction * lost
    centred = x - (x * weights).sum(1, keepdims=True) / total
    if x.is_floating_point():
        found = (centred * weights) @ centred.T / count.clamp(0)
    else:
        found = ((centred * weights)[:, None] * centred.conj()).sum(2) / count
    return found.reshape(()) if x.shape[0] == 1 else found


@method("sum_to_size")
@check.arguments
def _sum_to_size(self: Tensor, *size: Any) -> Tensor:
    """Sums down to a shape that broadcasts to this tensor's."""
    shape = tuple(_unpacked(size))
    padded = (1,) * (self.ndim - len(shape)) + shape
    if len(shape) > self.ndim or any(new not in (1, old) for new, old in zip(padded, self.shape)):
        check.refuse("size", f"a shape that broadcasts to {self.shape}", shape)
    axes = tuple(axis for axis, new in enumerate(padded) if new == 1)
    return (basic.sum(self, axes, True) if axes else self).reshape(shape)


@method("allclose")
def _allclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds for every element."""
    return bool(input.isclose(other, rtol, atol, equal_nan).all())
