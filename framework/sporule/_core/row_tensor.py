"""A tensor that is zero outside a few rows."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from sporule._core import dtypes
from sporule._core.numbers import kind_of
from sporule._core.state import state
from sporule._core.tensor import Tensor, memory_of
from sporule_compiler.primitives.markers import RowSparse
from sporule_runtime.memory import Array


class RowTensor(Tensor):
    """Zeros of this `shape`, with `values[i]` added to the row `indices[i]`.

    It is the gradient of a table that was read by a sparse lookup. It serves wherever a Tensor
    does, but any op other than scaling first makes all its zeros.
    """

    indices: Tensor
    values: Tensor
    _spread: ClassVar[Callable[[Tensor, Tensor, tuple[int, ...]], Tensor]]

    def __init__(
        self,
        indices: Tensor | None = None,
        values: Tensor | None = None,
        shape: Sequence[int] | None = None,
        row_tensor: RowTensor | None = None,
    ) -> None:
        if row_tensor is not None:
            indices, values, shape = row_tensor.indices, row_tensor.values, row_tensor.shape
        if not (isinstance(indices, Tensor) and isinstance(values, Tensor) and shape):
            raise TypeError(
                "For 'RowTensor', 'indices' and 'values' must be Tensors, with a shape."
            )
        if indices.ndim != 1 or values.shape != (indices.shape[0], *shape[1:]):
            raise ValueError(
                f"For 'RowTensor', 'values' must hold a row of {tuple(shape)} for each of a vector "
                f"of 'indices', but got the shapes {values.shape} and {indices.shape}."
            )
        self.indices, self.values, self.dense_shape = indices, values, tuple(shape)
        if state.trace is not None:
            self._slot = RowTensor._spread(indices, values, self.dense_shape)._slot

    @staticmethod
    def _of(tensor: Tensor) -> RowTensor | None:
        """The rows that a tensor is made of, if they are known."""
        trace = state.trace
        if trace is None or tensor._slot is None:
            # Once it has memory of its own, that may have been written to.
            return tensor if isinstance(tensor, RowTensor) and tensor._array is None else None
        value = trace.read(tensor)
        if not isinstance(value.primitive, RowSparse) or value.operands[1].ndim != 1:
            return None
        is_fixed = all(type(size) is int for size in tensor.shape)
        indices, values = map(trace.tensor, value.operands[1:])
        return RowTensor(indices, values, tensor.shape) if is_fixed else None

    @property
    def shape(self) -> tuple[Any, ...]:
        return self.dense_shape

    @property
    def dtype(self) -> dtypes.Type:
        return self.values.dtype

    def _missing_memory(self) -> Array:
        trace, state.trace = state.trace, None
        try:
            self._array = memory_of(RowTensor._spread(self.indices, self.values, self.dense_shape))
        finally:
            state.trace = trace
        return self._array

    def _parts(self) -> tuple[Any, Any, Sequence[Tensor]] | None:
        rows = RowTensor._of(self)
        return None if rows is None else (_rebuilt, rows.shape, (rows.indices, rows.values))

    def _scaled(self, name: str, factor: Any) -> Tensor:
        is_number = kind_of(factor) or (isinstance(factor, Tensor) and not factor.ndim)
        if is_number and (rows := RowTensor._of(self)) is not None:
            return RowTensor(rows.indices, getattr(operator, name)(rows.values, factor), rows.shape)
        return getattr(Tensor, name)(self, factor)

    def __mul__(self, factor: Any) -> Tensor:
        return self._scaled("__mul__", factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor: Any) -> Tensor:
        return self._scaled("__truediv__", divisor)

    def to(self, dtype: Any = None, *others: Any, **options: Any) -> Tensor:
        """This tensor if it has the type, and else a copy that does."""
        converts = dtypes.recognize(dtype) not in (None, self.dtype) and not (others or options)
        rows = RowTensor._of(self) if converts else None
        if rows is None:
            return vars(Tensor)["to"](self, dtype, *others, **options)
        return RowTensor(rows.indices, rows.values.to(dtype), rows.shape)

    def __repr__(self) -> str:
        return (
            f"RowTensor(shape={list(self.shape)}, indices={self.indices!r}, values={self.values!r})"
        )


def _rebuilt(shape: tuple[int, ...], indices: Tensor, values: Tensor) -> RowTensor:
    return RowTensor(indices, values, shape)


def as_gradient(tensor: Tensor) -> Tensor:
    """A traced gradient as users get it."""
    rows = RowTensor._of(tensor)
    return tensor if rows is None else rows
