"""Medians, quantiles and histograms."""

from __future__ import annotations

import math
from typing import Any, Literal

from sporule._core import check
from sporule._core.check import Count, Real
from sporule._core.tensor import Tensor
from sporule._ops.arrays.scatter import UnsortedSegmentSum
from sporule._ops.arrays.selection import _flat
from sporule._ops.arrays.sorting import _is_nan, _order, _picked
from sporule._ops.inputs import Unchecked
from sporule._ops.operator import Operator
from sporule._ops.reductions.basic import _either
from sporule._ops.spellings import entry, method
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, constant, equal, reshape, select
from sporule_runtime.dtypes import FLOAT64, FLOATS, INT32, INT64, NUMBERS


def _rows(x: Value, axis: int | None, keeps: bool) -> tuple[Value, check.Sizes]:
    """`x` with the axis last, or else flattened, and the shape of one number for each row."""
    shape: check.Sizes
    if axis is not None:
        axis = check.axis("axis", axis, x.ndim)
    if axis is None or not x.ndim:
        rows, shape = _flat(x), (1,) * x.ndim * keeps
    else:
        rows = primitives.move_axis(x, axis, -1)
        shape = x.shape[:axis] + (1,) * keeps + x.shape[axis + 1 :]
    primitives.require_elements(rows, [rows.ndim - 1])
    return rows, shape


def _count_numbers(rows: Value) -> Value:
    return primitives.reduce_sum(cast(equal(rows, rows), INT64), [rows.ndim - 1])


class Median(Operator, dtypes=NUMBERS):
    """The median along an axis, or of the flattened tensor, and where it is.

    Of two middle elements it is the lower. Unless `ignore_nan` is set, a NaN is the median.
    """

    global_median: bool = False
    axis: int = 0
    keep_dims: bool = False
    ignore_nan: bool = False

    def compute(self, x: Value) -> tuple[Value, Value]:
        rows, shape = _rows(x, None if self.global_median else self.axis, self.keep_dims)
        count = _count_numbers(rows)
        middle = primitives.floor_divide(primitives.maximum(count - 1, 0), constant(2, INT64))
        if not self.ignore_nan:
            # NaN is sorted last.
            middle = select(count < constant(rows.shape[-1], INT64), count, middle)
        found = _picked(_order(rows, False), middle)
        return reshape(_picked(rows, found), shape), reshape(found, shape)


def median(input: Tensor, axis: int = -1, keepdims: bool = False) -> Any:
    """The median along an axis, and where it is. Of two middle elements it is the lower."""
    return Median(False, axis, keepdims)(input)


@method()
def nanmedian(input: Tensor, axis: int = -1, keepdims: bool = False) -> Any:
    """`median`, of the elements that are not NaN."""
    return Median(False, axis, keepdims, True)(input)


@method("median")
def _median(
    self: Tensor,
    axis: int = -1,
    keepdims: bool = False,
    *,
    dim: int | None = None,
    keepdim: bool | None = None,
) -> Any:
    """The median along an axis, and where it is. Of two middle elements it is the lower."""
    return median(self, _either(axis, dim), _either(keepdims, keepdim))


@entry(FLOATS, wide=True)
def _quantiles(input: Value, q: Unchecked, axis: int | None, keeps: bool, skips: bool) -> Value:
    check.rank("q", q, 0, 1)
    rows, shape = _rows(input, axis, keeps)
    shares, count = cast(_flat(q), FLOAT64), _count_numbers(rows)
    fault = primitives.runtime_assert((shares >= 0) & (shares <= 1), "'q' must be in [0, 1].")
    last = primitives.maximum(count - 1, 0)
    place = shares * cast(last, FLOAT64)
    below = primitives.minimum(primitives.maximum(cast(place, INT64), 0), last) + fault
    weight = cast(place - cast(below, FLOAT64), rows.dtype)
    ordered = _picked(rows, _order(rows, False))
    low, high = _picked(ordered, below), _picked(ordered, primitives.minimum(below + 1, last))
    # An infinite neighbour with no weight must not make a NaN.
    gap = high - low
    found = low + select(equal(weight, 0) & _is_nan(gap * 0) | equal(low, high), 0, gap) * weight
    if not skips:
        found = select(count < constant(rows.shape[-1], INT64), math.nan, found)
    return reshape(primitives.move_axis(found, -1, 0), q.shape + shape)


def _shares(q: Any) -> Tensor:
    return q if isinstance(q, Tensor) else Tensor(check.convert("q", q, check.Chance), FLOAT64)


@method("quantile")
@check.arguments
def _quantile(self: Tensor, q: Any, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """The value that a share `q` of the elements are below, by linear interpolation.

    A vector of shares gives the result a first axis.
    """
    return _quantiles(self, _shares(q), axis, keepdims, False)


@method("nanquantile")
@check.arguments
def _nanquantile(self: Tensor, q: Any, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """`quantile`, of the elements that are not NaN."""
    return _quantiles(self, _shares(q), axis, keepdims, True)


def _bin_numbers(x: Value, low: Value, high: Value, bins: int) -> Value:
    """What lies outside the range goes to the nearest bin."""
    place = (x - low) * bins / (high - low)
    return cast(select(place > 0, primitives.minimum(place, bins - 1), 0), INT64)


class Histogram(Operator, dtypes=NUMBERS):
    """Counts the elements in each of `bins` equal parts of [min, max], in the input's dtype.

    If `min` equals `max`, the range is that of the elements. Narrow integers are counted in int32.
    """

    bins: Count = 100
    min: Real = 0.0
    max: Real = 0.0

    def _validate(self) -> None:
        if not -math.inf < self.min <= self.max < math.inf:
            check.refuse("max", f"finite, and at least a finite 'min' ({self.min})", self.max)

    def compute(self, x: Value) -> Value:
        dtype = x.dtype if x.dtype in FLOATS or x.dtype.itemsize >= 4 else INT32
        x = cast(_flat(primitives.stop_gradient(x)), FLOAT64)
        low, high = constant(self.min, FLOAT64), constant(self.max, FLOAT64)
        if self.min == self.max:
            low, high = primitives.reduce_min(x, [0]), primitives.reduce_max(x, [0])
            is_finite = (low > -math.inf) & (high < math.inf)
            fault = primitives.runtime_assert(is_finite, "with no range, elements must be finite.")
            margin = cast(equal(low, high), FLOAT64) + cast(fault, FLOAT64)
            low, high = low - margin, high + margin
        counted, numbers = (x >= low) & (x <= high), _bin_numbers(x, low, high, self.bins)
        return cast(UnsortedSegmentSum().compute(cast(counted, INT64), numbers, self.bins), dtype)


@method()
def histc(input: Tensor, bins: int = 100, min: float = 0.0, max: float = 0.0) -> Tensor:
    """Counts the elements in each of `bins` equal parts of [min, max], or of their own range."""
    return Histogram(bins, min, max)(input)


class HistogramFixedWidth(Operator, dtypes=NUMBERS):
    """Counts the elements in equal parts of a range. The end bins also count what lies outside."""

    nbins: Count
    dtype: Literal["int32"] = "int32"

    def compute(self, x: Value, range: Value) -> Value:
        ends = cast(check.shaped("range", range, (2,)), FLOAT64)
        low, high = (primitives.slice_axis(ends, 0, start, 1) for start in (0, 1))
        fault = primitives.runtime_assert(low < high, "'range' must ascend.")
        numbers = _bin_numbers(cast(_flat(x), FLOAT64), low, high, self.nbins) + fault
        ones = primitives.full(numbers.shape, 1, INT32)
        return UnsortedSegmentSum().compute(ones, numbers, self.nbins)
