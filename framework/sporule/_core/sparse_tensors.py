"""Sparse tensors. Each is a dataclass of dense ones, so graphs and `grad` see through it."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import Any, Self

from sporule._core import dtypes
from sporule._core.tensor import Tensor


def _counting(like: Tensor, count: Any) -> Tensor:
    return like.new_ones((count,), dtypes.int64).cumsum(0) - 1


def rows_of(indptr: Tensor, count: Any) -> Tensor:
    """The row of each of `count` values, from where each row starts."""
    return indptr[1:].searchsorted(_counting(indptr, count), "right").to(indptr.dtype)


def starts_of(rows: Tensor, height: Any) -> Tensor:
    """Where each row starts and the last one ends, from the ascending rows of the values."""
    lengths = rows.new_zeros((height + 1,)).index_put([rows + 1], rows.new_ones(()), True)
    return lengths.cumsum(0).to(rows.dtype)


def summed_duplicates(indices: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """The distinct rows of `indices` in ascending order, and the sum of the values of each."""
    distinct, places = indices.unique(return_inverse=True, dim=0)
    blank = values.new_zeros((distinct.shape[0], *values.shape[1:]))
    return distinct, blank.index_put([places], values, True)


def _joined(first: Tensor, second: Tensor) -> Tensor:
    result = first.new_zeros((first.shape[0] + second.shape[0], *first.shape[1:]))
    result[: first.shape[0]], result[first.shape[0] :] = first, second
    return result


class _Sparse:
    """What follows from the values and their coordinates, however those are stored."""

    values: Tensor
    shape: tuple[Any, ...]

    def _coordinates(self) -> tuple[Tensor, ...]:
        raise NotImplementedError

    def _need(self, holds: Any, need: str, error: type[Exception] = ValueError) -> None:
        if not holds:
            raise error(f"For '{type(self).__name__}', {need}.")

    def _store(self, shape: Any, values: Any, **positions: Any) -> None:
        for name, x in (positions | {"values": values}).items():
            self._need(isinstance(x, Tensor), f"'{name}' must be a Tensor", TypeError)
        for name, x in positions.items():
            self._need(x.dtype.numpy.kind == "i", f"'{name}' must hold signed integers", TypeError)
        self._need(isinstance(shape, tuple | list), "'shape' must be a tuple", TypeError)
        vars(self).update(positions, values=values, shape=tuple(shape))

    def _with(self, values: Tensor) -> Self:
        twin = copy.copy(self)
        twin.values = values
        return twin

    def _facing(self, dense: Any) -> Any:
        """The elements of a dense operand that meet the values."""
        self._need(not isinstance(dense, _Sparse), "the other operand must be dense", TypeError)
        is_tensor = isinstance(dense, Tensor)
        return dense.broadcast_to(self.shape)[self._coordinates()] if is_tensor else dense

    @property
    def dtype(self) -> dtypes.Type:
        """The type of the values."""
        return self.values.dtype

    @property
    def size(self) -> Any:
        """How many elements are stored."""
        return self.values.size

    @property
    def itemsize(self) -> int:
        """The bytes that one element takes."""
        return self.values.itemsize

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    def to_dense(self) -> Tensor:
        """The same elements as a Tensor. Values that share a place are summed."""
        return self.values.new_zeros(self.shape).index_put(self._coordinates(), self.values, True)

    def astype(self, dtype: Any) -> Self:
        """A copy whose values have another dtype."""
        return self._with(self.values.astype(dtype))

    def abs(self) -> Self:
        """The absolute value of each stored element."""
        return self._with(self.values.abs())

    def __neg__(self) -> Self:
        return self._with(-self.values)

    def __mul__(self, other: Any) -> Self:
        return self._with(self.values * self._facing(other))

    def __truediv__(self, other: Any) -> Self:
        return self._with(self.values / self._facing(other))

    def __add__(self, other: Any) -> Any:
        raise NotImplementedError

    def __sub__(self, other: Any) -> Any:
        return self + -other


@dataclass(init=False, eq=False)
class COOTensor(_Sparse):
    """Zeros of this `shape`, with `values[i]` at the coordinates `indices[i]`."""

    indices: Tensor
    values: Tensor
    shape: tuple[Any, ...]

    def __init__(
        self, indices: Any = None, values: Any = None, shape: Any = None, coo_tensor: Any = None
    ) -> None:
        if coo_tensor is not None:
            self._need(isinstance(coo_tensor, COOTensor), "'coo_tensor' must be one", TypeError)
            indices, values, shape = coo_tensor.to_tuple()
        self._store(shape, values, indices=indices)
        fits = values.ndim == 1 and indices.shape == (values.shape[0], len(shape))
        self._need(fits, "'indices' must have a row of coordinates for each of a vector of values")

    def _coordinates(self) -> tuple[Tensor, ...]:
        return tuple(self.indices.unbind(1))

    def to_tuple(self) -> tuple[Tensor, Tensor, tuple[Any, ...]]:
        """The indices, the values and the shape."""
        return self.indices, self.values, self.shape

    def coalesce(self) -> COOTensor:
        """The same elements, with each place stored once and in row-major order."""
        return COOTensor(*summed_duplicates(self.indices, self.values), self.shape)

    def to_csr(self) -> CSRTensor:
        """The same matrix, stored by rows."""
        self._need(self.ndim == 2, "only a matrix can be stored by rows")
        ordered = self.coalesce()
        rows, columns = ordered._coordinates()
        return CSRTensor(starts_of(rows, self.shape[0]), columns, ordered.values, self.shape)

    def add(self, other: COOTensor, thresh: Any) -> COOTensor:
        """The sum, without the elements whose magnitude is below `thresh`."""
        self._need(isinstance(other, COOTensor), "'other' must be a COOTensor", TypeError)
        total = self + other
        kept = (~(total.values.abs() < thresh)).nonzero()[:, 0]
        return COOTensor(total.indices[kept], total.values[kept], self.shape)

    def __add__(self, other: Any) -> Any:
        is_operand = isinstance(other, Tensor | COOTensor)
        self._need(is_operand, "only a Tensor or a COOTensor can be added", TypeError)
        self._need(other.shape == self.shape, "both operands must have one shape")
        if isinstance(other, Tensor):
            return self.to_dense() + other
        self._need(other.dtype is self.dtype, "both operands must have one dtype", TypeError)
        indices, values = _joined(self.indices, other.indices), _joined(self.values, other.values)
        return COOTensor(indices, values, self.shape).coalesce()


@dataclass(init=False, eq=False)
class CSRTensor(_Sparse):
    """Zeros of this `shape`, but for `values` in the columns `indices`.

    Those of row `i` are the ones from `indptr[i]` up to `indptr[i + 1]`.
    """

    indptr: Tensor
    indices: Tensor
    values: Tensor
    shape: tuple[Any, ...]

    def __init__(
        self,
        indptr: Any = None,
        indices: Any = None,
        values: Any = None,
        shape: Any = None,
        csr_tensor: Any = None,
    ) -> None:
        if csr_tensor is not None:
            self._need(isinstance(csr_tensor, CSRTensor), "'csr_tensor' must be one", TypeError)
            indptr, indices, values, shape = csr_tensor.to_tuple()
        self._store(shape, values, indptr=indptr, indices=indices)
        self._need(len(shape) > 1, "'shape' must have two axes or more")
        self._need(indptr.shape == (shape[0] + 1,), "'indptr' must be one longer than the rows")
        fits = indices.ndim == 1 and values.shape == (indices.shape[0], *shape[2:])
        self._need(fits, "'values' must have an item for each of a vector of 'indices'")

    def _coordinates(self) -> tuple[Tensor, ...]:
        return rows_of(self.indptr, self.indices.shape[0]), self.indices

    def _row_sums(self, terms: Tensor) -> Tensor:
        blank = terms.new_zeros((self.shape[0], *terms.shape[1:]))
        return blank.index_put(self._coordinates()[:1], terms, True)

    def to_tuple(self) -> tuple[Tensor, Tensor, Tensor, tuple[Any, ...]]:
        """The starts of the rows, the columns, the values and the shape."""
        return self.indptr, self.indices, self.values, self.shape

    def to_coo(self) -> COOTensor:
        """The same matrix, stored by coordinates."""
        self._need(self.ndim == 2, "only a matrix can be stored by coordinates")
        rows, columns = self._coordinates()
        return COOTensor(_joined(rows[None], columns[None]).T, self.values, self.shape)

    def mm(self, matrix: Tensor | CSRTensor) -> Any:
        """The matrix product, which is sparse if `matrix` is."""
        if isinstance(matrix, CSRTensor):
            return self.mm(matrix.to_dense()).to_csr()
        self._need(isinstance(matrix, Tensor), "the other factor must be a Tensor", TypeError)
        fits = self.ndim == matrix.ndim == 2 and self.shape[1] == matrix.shape[0]
        self._need(fits, "the factors must be matrices whose inner sizes agree")
        return self._row_sums(self.values[:, None] * matrix[self.indices])

    def mv(self, dense_vector: Tensor) -> Tensor:
        """The product with a matrix of one column."""
        is_column = getattr(dense_vector, "shape", ())[1:] == (1,)
        self._need(is_column, "'dense_vector' must be a matrix of one column")
        return self.mm(dense_vector)

    def sum(self, axis: int) -> Tensor:
        """The dense sums along an axis, which stays with size 1."""
        if axis in (1, 1 - self.ndim):
            return self._row_sums(self.values).unsqueeze(1)
        return self.to_dense().sum(axis, keepdims=True)

    def add(self, b: CSRTensor, alpha: Any, beta: Any) -> CSRTensor:
        """`alpha * self + beta * b`."""
        return self * alpha + b * beta

    def __add__(self, other: Any) -> CSRTensor:
        self._need(isinstance(other, CSRTensor), "only a CSRTensor can be added", TypeError)
        return (self.to_coo() + other.to_coo()).to_csr()
