"""Copies with one part replaced, and NumPy's ways to pick elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from sporule._core import check
from sporule._core.check import Count, Size
from sporule._core.tensor import Tensor
from sporule._ops.arrays.assignment import _stored, _writing
from sporule._ops.arrays.diagonals import diagonal
from sporule._ops.arrays.indexing import (
    _addressed,
    _items_of,
    _slice_axis,
    _spelled_out,
    _without_masks,
)
from sporule._ops.arrays.scatter import IndexAdd, _along, _by_rows, _scattered
from sporule._ops.arrays.selection import _flat, _ranks
from sporule._ops.arrays.shapes import stack
from sporule._ops.arrays.stacking import _promoted
from sporule._ops.inputs import Indices, Tree, Unchecked, Variable
from sporule._ops.operator import Operator
from sporule._ops.spellings import entry, method
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Dim, larger
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, check_index, constant, iota, reshape, select
from sporule_runtime.dtypes import ANY, BOOL, INT64, NUMBERS

_Mode = Literal["raise", "wrap", "clip"]


@entry(ANY, "masked_scatter", aliases="x=source tensor=source")
def _masked_scatter(input: Value, mask: Unchecked, source: Value) -> Value:
    """A copy, with the elements of `source` in turn wherever the mask is true."""
    check.dtype("mask", mask.dtype, [BOOL])
    check.same_dtype(input=input, source=source)
    shape = primitives.broadcast_shapes(input.shape, mask.shape)
    x, mask = (_flat(primitives.broadcast_to(part, shape)) for part in (input, mask))
    ranks = _ranks(mask)
    fits = ranks < constant(source.size, INT64)
    fault = primitives.runtime_assert(fits, "'source' has fewer elements than the mask chooses.")
    # A spare element gives even an empty source a place that is safe to read.
    spare = primitives.pad(_flat(source), (0,), (1,))
    found = primitives.take(spare, select(mask & fits, ranks, 0) + fault, 0)
    return reshape(select(mask, found, x), shape)


class IndexPut(Operator, dtypes=ANY):
    """A copy of `x1`, in which `x2` replaces `x1[indices]`, or with `accumulate` is added to it."""

    accumulate: Annotated[bool | int, check.Limit("0 or 1", lambda flag: flag in (0, 1))] = 0

    def __call__(self, x1: Tensor, x2: Tensor, indices: Sequence[Tensor]) -> Any:
        is_listed = isinstance(indices, tuple | list) and len(indices) > 0
        if not (is_listed and all(isinstance(x, Tensor) for x in (x1, *indices))):
            raise TypeError("For 'IndexPut', give a Tensor, and a list of Tensors as 'indices'.")
        x, items = _without_masks(x1, _items_of(tuple(indices)))
        return super().__call__(x, x2, items).view_as(x1)

    def compute(self, x1: Value, x2: Value, indices: Tree) -> Value:
        sources, shape, at = _addressed(x1, _spelled_out(indices, x1.ndim))
        updates = _stored(x2, shape, x2.dtype)
        return _scattered("Add" if self.accumulate else "Update", x1, updates, sources, *at)


@method("index_put")
def _index_put(self: Tensor, indices: Any, values: Tensor, accumulate: bool = False) -> Tensor:
    """A copy, in which `values` replace `self[indices]`, or with `accumulate` are added to it."""
    return IndexPut(accumulate)(self, values, indices)


_writing("masked_scatter")
_writing("index_put")


@entry(ANY)
def _index_copy(input: Value, dim: int, index: Indices, tensor: Value) -> Value:
    check.rank("input", input, 1)
    check.rank("index", index, 0, 1)
    address = _by_rows(input.shape, _flat(index), check.axis("dim", dim, input.ndim))
    return _scattered("Update", input, tensor, *address)


@method("index_copy_")
def _write_slices(self: Tensor, dim: int, index: Tensor, tensor: Tensor) -> Tensor:
    """Writes the slices of `tensor` to some positions along `dim`, and returns this tensor."""
    return self.copy_(_index_copy(self, dim, index, tensor))


@method("itemset")
def _itemset(self: Tensor, *args: Any) -> Tensor:
    """A copy with one element set: `(value)`, `(flat_position, value)` or `(position, value)`."""
    if not args or (len(args) == 1 and self.size != 1):
        raise ValueError("For 'itemset', give a position and a value, or a value for one element.")
    position, result = args[0] if len(args) == 2 else args[:-1] or 0, self.copy()
    if isinstance(position, tuple) and len(position) != self.ndim:
        raise ValueError(f"For 'itemset', {position} is no position in the shape {self.shape}.")
    (result if isinstance(position, tuple) else result.ravel())[position] = args[-1]
    return result


@entry(ANY, "slice_scatter", aliases="dim=axis")
def slice_scatter(
    input: Value,
    src: Value,
    axis: int = 0,
    start: int | None = None,
    end: int | None = None,
    step: Count = 1,
) -> Value:
    """A copy, with `src` in place of the slice `start:end:step` along an axis."""
    check.rank("input", input, 1)
    axis = check.axis("axis", axis, input.ndim)
    rows = _slice_axis(iota((input.shape[axis],), (0,)), 0, slice(start, end, step))
    return _scattered("Update", input, src, *_by_rows(input.shape, rows, axis))


@entry(ANY, "select_scatter", aliases="dim=axis")
def select_scatter(input: Value, src: Value, axis: int, index: Size) -> Value:
    """A copy, with `src` in place of the slice at one position of an axis."""
    check.rank("input", input, 1)
    axis = check.axis("axis", axis, input.ndim)
    row = check_index(constant(index, INT64), input.shape[axis])
    return _scattered("Update", input, src, *_by_rows(input.shape, row, axis))


@entry(ANY, "diagonal_scatter")
def diagonal_scatter(
    input: Value, src: Value, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> Value:
    """A copy, with `src` in place of what `diagonal` would give."""
    places = diagonal(iota(input.shape, tuple(range(input.ndim))), offset, dim1, dim2)
    address = _by_rows((input.size,), places)
    return reshape(_scattered("Update", _flat(input), src, *address), input.shape)


@entry(ANY)
def diag_embed(input: Value, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Value:
    """Zeros with one more axis, and the input's last axis on a diagonal over two of them."""
    check.rank("input", input, 1)
    pair = {check.axis("dim1", dim1, input.ndim + 1), check.axis("dim2", dim2, input.ndim + 1)}
    if len(pair) == 1:
        check.refuse("dim2", "another axis than 'dim1'", dim2)
    others, side = iter(input.shape), input.shape[-1] + abs(offset)
    shape = tuple(side if axis in pair else next(others) for axis in range(input.ndim + 1))
    return diagonal_scatter(primitives.full(shape, 0, input.dtype), input, offset, dim1, dim2)


@entry(ANY, "diagflat")
def diagflat(input: Value, offset: int = 0) -> Value:
    """A matrix with all the input's elements on one diagonal."""
    return diag_embed(_flat(input), offset)


class InplaceIndexAdd(Operator, dtypes=NUMBERS):
    """Adds to the slices of a Parameter along an axis."""

    axis: int

    def compute(self, var: Variable, indices: Indices, updates: Value) -> Value:
        return IndexAdd(self.axis).compute(var, indices, updates)


def inplace_index_add(var: Tensor, indices: Tensor, updates: Tensor, axis: int) -> Tensor:
    """Adds to the slices of a Parameter along an axis."""
    return InplaceIndexAdd(axis)(var, indices, updates)


class InplaceUpdateV2(Operator):
    """`InplaceUpdate`, with the rows as an input: an int, a tuple or a tensor."""

    def __call__(self, x: Tensor, indices: Any, v: Tensor) -> Tensor:
        rows = indices if isinstance(indices, Tensor) else Tensor(indices)
        return IndexPut()(x, v, [rows.ravel()])


def _brought_inside(indices: Value, size: Dim, mode: _Mode) -> Value:
    indices = cast(indices, INT64)
    if mode == "wrap":
        return primitives.floor_modulo(indices, constant(larger(size, 1), INT64))
    if mode == "clip":
        return primitives.maximum(primitives.minimum(indices, constant(size - 1, INT64)), 0)
    return indices


@entry(ANY)
def _take(input: Value, indices: Indices, axis: int | None, mode: _Mode) -> Value:
    x = _flat(input) if axis is None or not input.ndim else input
    axis = check.axis("axis", axis or 0, x.ndim)
    if mode == "clip":
        indices = cast(indices, INT64)
        indices = primitives.select(indices < 0, indices + constant(x.shape[axis], INT64), indices)
    return primitives.take(x, _brought_inside(indices, x.shape[axis], mode), axis)


@method("take")
def _take_as_given(
    self: Tensor,
    indices: Any = None,
    axis: int | None = None,
    mode: str | None = None,
    *,
    index: Tensor | None = None,
) -> Tensor:
    """The slices at some positions along an axis, or the elements of the flattened tensor.

    A negative position counts from the end. `mode` says what becomes of one that is still out of
    range: by default "clip" along an axis, and "raise" without one.
    """
    mode = mode or ("raise" if axis is None else "clip")
    return _take(self, indices if index is None else index, axis, mode)


@entry(ANY)
def _choose(choices: Value, indices: Indices, mode: _Mode) -> Value:
    check.rank("choices", choices, 1)
    count, *rest = choices.shape
    shape = primitives.broadcast_shapes(tuple(rest), indices.shape)
    choices = reshape(choices, (count, *[1] * (len(shape) - len(rest)), *rest))
    at = check_index(_brought_inside(indices, count, mode), count, wraps=False)
    choices = primitives.broadcast_to(choices, (count, *shape))
    at = primitives.broadcast_to(at, (1, *shape))
    return reshape(primitives.Gather(_along(0, at.ndim))(choices, at), shape)


@method("choose")
def _choose_as_given(self: Tensor, choices: Any, mode: str = "clip") -> Tensor:
    """At each place, the element of that choice which this tensor numbers there."""
    if isinstance(choices, tuple | list):
        parts = _promoted([x if isinstance(x, Tensor) else Tensor(x) for x in choices])
        # Adding zeros of each shape broadcasts as every other op does.
        blank = sum(x.new_zeros(x.shape, self.dtype) for x in parts)
        choices = stack([x.expand_as(blank) for x in parts])
    return _choose(choices, self, mode)
