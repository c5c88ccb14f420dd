"""Conversions between dense tensors and the ways to store sparse ones."""

from __future__ import annotations

from typing import Any

from sporule._core import check, sparse_tensors
from sporule._core.sparse_tensors import COOTensor, CSRTensor
from sporule._core.tensor import Tensor
from sporule._ops.operator import Operator
from sporule._ops.spellings import method


@method("to_coo")
@check.arguments
def dense_to_sparse_coo(tensor: Tensor) -> COOTensor:
    """The elements of a matrix that are not zero, with their int32 coordinates."""
    check.rank("tensor", tensor, 2, 2)
    indices = tensor.nonzero()
    return COOTensor(indices.int(), tensor.gather_nd(indices), tensor.shape)


@method("to_csr")
def dense_to_sparse_csr(tensor: Tensor) -> CSRTensor:
    """The elements of a matrix that are not zero, stored by rows."""
    indices, values, shape = dense_to_sparse_coo(tensor).to_tuple()
    return CSRTensor(coo2csr(indices[:, 0], shape[0]), indices[:, 1], values, shape)


def coo2csr(row_indices: Tensor, height: Any) -> Tensor:
    """Where each of `height` rows starts and the last ends, from the values' ascending rows."""
    check.rank_for("coo2csr", row_indices, 1, 1)
    return sparse_tensors.starts_of(row_indices, height)


def csr2coo(indptr: Tensor, nnz: Any) -> Tensor:
    """The row of each of `nnz` values, from where each row starts."""
    check.rank_for("csr2coo", indptr, 1, 1)
    return sparse_tensors.rows_of(indptr, nnz)


@check.arguments
def coalesce(x_indices: Tensor, x_values: Tensor, x_shape: Tensor) -> tuple[Tensor, ...]:
    """The distinct columns of coordinates in order, the sum of each one's values, and the shape."""
    check.rank("x_values", x_values, 1, 1)
    if x_indices.shape != (x_shape.size, x_values.size):
        check.refuse("x_indices", "a column of coordinates for each value", x_indices.shape)
    indices, values = sparse_tensors.summed_duplicates(x_indices.T, x_values)
    return indices.T, values, x_shape


class Coalesce(Operator):
    """Sums the values that share a column of coordinates. See `ops.coalesce`."""

    def __call__(self, x_indices: Tensor, x_values: Tensor, x_shape: Tensor) -> Any:
        return coalesce(x_indices, x_values, x_shape)


class SparseToDense(Operator):
    """Zeros of `sparse_shape`, with each value at its row of coordinates. The last one wins."""

    def __call__(self, indices: Tensor, values: Tensor, sparse_shape: Any) -> Tensor:
        sparse = COOTensor(indices, values, sparse_shape)
        return values.new_zeros(sparse.shape).index_put(sparse._coordinates(), values)
