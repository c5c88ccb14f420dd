"""Layers on sparse tensors."""

from __future__ import annotations

from typing import Any

from sporule._core import check
from sporule._core.sparse_tensors import COOTensor, CSRTensor
from sporule._core.tensor import Tensor
from sporule.nn._cell import Cell


class SparseToDense(Cell):
    """Makes a COOTensor or a CSRTensor dense."""

    def construct(self, sparse_tensor: COOTensor | CSRTensor) -> Tensor:
        if not isinstance(sparse_tensor, COOTensor | CSRTensor):
            raise TypeError(
                "For 'SparseToDense', the input must be a COOTensor or a CSRTensor, "
                f"but got {check.describe(sparse_tensor)}."
            )
        return sparse_tensor.to_dense()


class SparseTensorDenseMatmul(Cell):
    """Multiplies a matrix that is stored by coordinates by a dense one, or by their adjoints."""

    @check.arguments
    def __init__(self, adjoint_st: bool = False, adjoint_dt: bool = False) -> None:
        super().__init__()
        self.adjoint_st, self.adjoint_dt = adjoint_st, adjoint_dt

    def construct(self, indices: Tensor, values: Tensor, sparse_shape: Any, dense: Tensor) -> Any:
        shape = sparse_shape.tolist() if isinstance(sparse_shape, Tensor) else sparse_shape
        if self.adjoint_st:
            indices, values, shape = indices.flip((1,)), values.conj(), shape[::-1]
        sparse = COOTensor(indices, values, shape).to_csr()
        return sparse.mm(dense.T.conj() if self.adjoint_dt else dense)
