"""Sorting and searching. Equal elements keep their order, and NaN counts as the largest."""

from __future__ import annotations

from typing import Any

from sporule._core import check
from sporule._core import dtypes as public
from sporule._core.check import Size
from sporule._core.tensor import Tensor
from sporule._ops.arrays.scatter import _along, gather_elements
from sporule._ops.arrays.selection import Unique, _ranks
from sporule._ops.inputs import Indices, Operand
from sporule._ops.operator import Operator, bit_length
from sporule._ops.spellings import entry, method
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import (
    cast,
    composites,
    constant,
    move_axis,
    reshape,
    select,
    slice_axis,
)
from sporule_compiler.transforms.effects import true_positions
from sporule_runtime.dtypes import BOOL, INT32, INT64, NUMBERS


def _is_nan(x: Value) -> Value:
    return primitives.not_equal(x, x)


def _picked(rows: Value, order: Value) -> Value:
    return primitives.Gather(_along(rows.ndim - 1, rows.ndim))(rows, order)


def _order(rows: Value, descending: bool, wanted: int = 0) -> Value:
    rows, last = primitives.stop_gradient(rows), [rows.ndim - 1]
    if not descending:
        return primitives.sorting_order(rows, wanted)
    backwards = primitives.sorting_order(primitives.flip(rows, last), -wanted)
    return constant(rows.shape[-1] - 1, INT64) - primitives.flip(backwards, last)


def _sorted(x: Value, axis: int, descending: bool, k: Size | None = None) -> tuple[Value, Value]:
    axis = check.axis("axis", axis, x.ndim)
    rows = move_axis(x, axis, -1) if x.ndim else reshape(x, (1,))
    order = _order(rows, descending, k if isinstance(k, int) else 0)
    if k is not None:
        check.at_least("'k'", k, 0)
        check.at_least("for this 'k', the size of the axis", rows.shape[-1], k)
        order = slice_axis(order, rows.ndim - 1, 0, k)
    order = composites.TopK(descending).mark(order, rows)
    values, positions = _picked(rows, order), primitives.as_positions(order, rows.shape[-1], INT32)
    if not x.ndim:
        return reshape(values, ()), reshape(positions, ())
    return move_axis(values, -1, axis), move_axis(positions, -1, axis)


class Sort(Operator):
    """The sorted elements along an axis, and where each came from."""

    axis: int = -1
    descending: bool = False

    def compute(self, x: Value) -> Any:
        return _sorted(x, self.axis, self.descending)


class TopK(Operator):
    """Finds the `k` largest elements along the last axis.

    Attributes:
        sorted: It has no effect, because the results always come largest first.

    Args:
        input: A tensor of shape `(..., N)`.
        k: How many elements to keep, at most `N`.

    Returns:
        The elements and their int32 positions, both of shape `(..., k)`.

    Examples:
        >>> values, positions = ops.TopK()(Tensor([1.0, 3.0, 2.0]), 2)
        >>> values.tolist(), positions.tolist()
        ([3.0, 2.0], [1, 2])
    """

    sorted: bool = True

    def compute(self, input: Value, k: Size) -> Any:
        return _sorted(input, -1, True, k)


@entry()
def _topk(input: Value, k: Size, dim: int, largest: bool) -> tuple[Value, Value]:
    return _sorted(input, dim, largest, k)


@method()
def sort(
    input_x: Tensor,
    axis: int = -1,
    descending: bool = False,
    *,
    dim: Any = None,
    stable: bool = False,
) -> Any:
    """The sorted elements along an axis, and where each came from. It is always stable."""
    return Sort(axis if dim is None else dim, descending)(input_x)


@method()
def argsort(
    input: Tensor,
    axis: int = -1,
    descending: bool = False,
    *,
    dim: Any = None,
    stable: bool = False,
) -> Tensor:
    """The positions that sort an axis."""
    return sort(input, axis, descending, dim=dim)[1]


@method()
def topk(input: Tensor, k: Any, dim: Any = None, largest: bool = True, sorted: bool = True) -> Any:
    """The `k` largest or smallest elements along an axis, and where each came from."""
    return _topk(input, k, -1 if dim is None else dim, largest)


class InTopK(Operator, dtypes=NUMBERS):
    """Whether fewer than `k` scores of each row are above that of its target."""

    k: int

    def compute(self, x1: Value, x2: Indices) -> Value:
        check.rank("x1", x1, 2, 2)
        targets = reshape(cast(check.shaped("x2", x2, x1.shape[:1]), INT64), (x1.shape[0], 1))
        is_target = primitives.equal(primitives.iota(x1.shape, (1,)), targets)
        own = primitives.reduce_sum(select(is_target, x1, 0), [1])
        is_valid = primitives.reduce_max(is_target, [1]) & primitives.equal(own - own, 0)
        above = primitives.reduce_sum(cast((x1 > own) | _is_nan(x1), INT64), [1])
        return primitives.drop_axes(is_valid & (above < self.k), [1])


def intopk(x1: Tensor, x2: Tensor, k: int) -> Tensor:
    """Whether fewer than `k` scores of each row are above that of its target."""
    return InTopK(k)(x1, x2)


def _count_below(rows: Value, values: Value, or_equal: bool) -> Value:
    """A binary search, with a step for each bit of the length. NaN is the largest."""
    size, found = constant(rows.shape[-1], INT64), primitives.full(values.shape, 0, INT64)
    for bit in reversed(range(bit_length(rows.shape[-1]))):
        trial = primitives.minimum(found + (1 << bit), size)
        probe = primitives.Gather(_along(rows.ndim - 1, rows.ndim))(rows, trial - 1)
        if or_equal:
            found = select((probe <= values) | _is_nan(values), trial, found)
        else:
            found = select((probe >= values) | _is_nan(probe), found, trial)
    return found


class SearchSorted(Operator, dtypes=NUMBERS):
    """Where each value would go in its sorted row: before its equals, or with `right` after."""

    dtype: public.Type = public.int64
    right: bool = False

    def compute(self, sorted_sequence: Value, values: Value) -> Value:
        check.dtype("dtype", self.dtype.numpy, (INT32, INT64))
        check.rank("sorted_sequence", sorted_sequence, 1)
        batch = sorted_sequence.shape[:-1]
        wanted = check.shaped("values", values, batch + values.shape[-1:]) if batch else values
        wanted = wanted if batch else reshape(values, (values.size,))
        found = _count_below(sorted_sequence, wanted, self.right)
        return cast(found if batch else reshape(found, values.shape), self.dtype.numpy)


def searchsorted(
    sorted_sequence: Tensor,
    values: Tensor,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """Where each value would go in its sorted row. A `side` of "right" is the same as `right`."""
    if side not in (None, "right") and (side != "left" or right):
        raise ValueError(
            f"For 'searchsorted', 'side' must be 'right', or 'left' without 'right', "
            f"but got {side!r}."
        )
    right = right or side == "right"
    if sorter is not None:
        sorted_sequence = gather_elements(sorted_sequence, -1, sorter)
    return SearchSorted(public.int32 if out_int32 else public.int64, right)(sorted_sequence, values)


class UniqueWithPad(Operator):
    """`Unique`, with the distinct elements padded to the input's length."""

    def compute(self, x: Value, pad_num: Operand) -> tuple[Value, Value]:
        check.rank("x", x, 1, 1)
        found, numbers = Unique().compute(x)
        inside = primitives.iota(x.shape, (0,)) < constant(found.size, INT64)
        padded = primitives.pad_to(found, (0,), x.shape)
        return select(inside, padded, cast(pad_num, x.dtype)), numbers


@entry(methods="unique_consecutive")
def unique_consecutive(
    input: Value, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    """The first of each run of equal elements or slices. Also each one's run, and their lengths."""
    axis = 0 if dim is None else check.axis("dim", dim, input.ndim)
    x = reshape(input, (input.size,)) if dim is None else input
    size, others = x.shape[axis], [other for other in range(x.ndim) if other != axis]
    previous = primitives.pad_to(x, primitives.replaced((0,) * x.ndim, axis, 1), x.shape)
    differs = reshape(primitives.reduce_max(primitives.not_equal(x, previous), others), (size,))
    starts = cast(differs, BOOL) | primitives.equal(primitives.iota((size,), (0,)), 0)
    firsts = true_positions(starts)
    runs = reshape(_ranks(starts), input.shape) if dim is None else _ranks(starts)
    ends = primitives.concatenate(
        [firsts, primitives.full((1,), 0, INT64) + constant(size, INT64)], 0
    )
    lengths = slice_axis(ends, 0, 1, firsts.size) - firsts
    extras = [runs] if return_inverse else []
    if return_counts:
        extras.append(lengths)
    found = primitives.take(x, firsts, axis)
    return [found, *extras] if extras else found
