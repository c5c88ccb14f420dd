"""Gradients that hold only the rows of a table that were looked up."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from sporule._core import check
from sporule._core.check import Sizes
from sporule._core.row_tensor import RowTensor
from sporule._core.state import state
from sporule._core.tensor import Tensor
from sporule._ops.arrays.assignment import assign
from sporule._ops.arrays.indexing import Gather
from sporule._ops.arrays.scatter import _by_rows, _scattered
from sporule._ops.elementwise.arithmetic import select
from sporule._ops.inputs import Indices, Variable
from sporule._ops.operator import Operator
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Gradients, Value
from sporule_compiler.primitives.markers import row_sparse
from sporule_runtime.dtypes import FLOATS, NUMBERS


def _spread(indices: Value, values: Value, shape: Sizes) -> Value:
    blank = primitives.full(shape, 0, values.dtype)
    return row_sparse(_scattered("Add", blank, values, *_by_rows(shape, indices)), indices, values)


class _FromRows(Operator, dtypes=NUMBERS):
    def compute(self, indices: Indices, values: Value, shape: Sizes) -> Value:
        return _spread(indices, values, shape)


RowTensor._spread = _FromRows()


def _for_table(grad: Value, out: Value, table: Value, indices: Value) -> Gradients:
    rows = primitives.reshape(primitives.check_index(indices, table.shape[0]), (indices.size,))
    values = primitives.reshape(grad, (indices.size, *table.shape[1:]))
    return _spread(rows, values, table.shape), None


class _Lookup(Gather):
    # Converting the whole table would cost its size, and make its gradient dense.
    _follows_precision = False


class SparseGatherV2(_Lookup):
    """`Gather`. Along the first axis, the gradient of `params` is a RowTensor."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        rows = super().__call__(*args, **kwargs)
        return rows.to(state.precision) if state.precision and rows.is_floating_point() else rows

    def compute(self, params: Value, indices: Indices, axis: int = 0) -> Value:
        rows = super().compute(params, indices, axis)
        if check.axis("axis", axis, params.ndim) or self.batch_dims or params.dtype not in FLOATS:
            return rows
        return primitives.with_gradient(_for_table, rows, params, indices)


def _row_totals(indices: Value, values: Value) -> Value:
    """In the place of each of `values`, the sum of all that have its index."""
    groups = primitives.group_numbers(primitives.reshape(indices, (indices.size,)))
    blank = primitives.full((indices.size, *values.shape[indices.ndim :]), 0, values.dtype)
    sources, at = _by_rows(blank.shape, primitives.reshape(groups, indices.shape))
    return primitives.Gather(sources)(_scattered("Add", blank, values, sources, at), at)


class _RowTotals(Operator, dtypes=FLOATS):
    def compute(self, indices: Indices, values: Value) -> Value:
        return _row_totals(indices, values)


class _PutRows(Operator, dtypes=FLOATS):
    def compute(self, table: Variable, indices: Indices, rows: Value) -> None:
        old = table.value
        table.update(_scattered("Update", old, rows, *_by_rows(old.shape, indices)))


def _has_gradient(gradient: Tensor) -> Tensor:
    """Which rows were looked up, as far as a gradient that has been made dense still shows."""
    is_used = gradient.not_equal(0)
    return is_used.any(tuple(range(1, gradient.ndim)), True) if gradient.ndim > 1 else is_used


def _update_rows(update: Callable[..., Any], gradient: Tensor, states: Sequence[Tensor]) -> None:
    """Call `update(gradient, *states)` for the rows that have a gradient, and leave the others."""
    if (rows := RowTensor._of(gradient)) is not None:
        parts = [_Lookup()(x, rows.indices, 0) for x in states]
        update(_RowTotals()(rows.indices, rows.values.to(parts[-1].dtype)), *parts)
        for whole, part in zip(states, parts):
            _PutRows()(whole, rows.indices, part)
        return
    is_used = _has_gradient(gradient)
    update(gradient, *(copies := [x.copy() for x in states]))
    for whole, new in zip(states, copies):
        assign(whole, select(is_used, new, whole))
