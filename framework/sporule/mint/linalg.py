"""Linear algebra, with PyTorch's arguments."""

from __future__ import annotations

from typing import Any

from sporule import ops as _ops
from sporule._core import exports as _exports
from sporule._core.tensor import Tensor
from sporule._ops import table as _table
from sporule._ops.algebra import decompositions as _decompositions
from sporule._ops.algebra import factorizations as _factorizations
from sporule._ops.spellings import spelling as _spelling


@_spelling("mint.inverse")
def inv(input: Tensor) -> Tensor:
    """The inverse of each matrix. A singular one raises."""
    return _decompositions.inverse(input)


def qr(A: Tensor, mode: Any = "reduced") -> Any:
    """The factors `q` and `r`. "complete" makes `q` square, and "r" leaves it empty."""
    return _factorizations.qr(A, mode)


def norm(
    A: Tensor, ord: Any = None, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    """The norm of vectors or, over two axes, of matrices."""
    return _ops.norm(A, ord, dim, keepdim, dtype)


def vector_norm(
    x: Tensor, ord: float = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    """The norm of the elements along some axes, by default all, taken as one vector."""
    return _ops.vector_norm(x, ord, dim, keepdim, dtype=dtype)


def matrix_norm(
    A: Tensor, ord: Any = "fro", dim: Any = (-2, -1), keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    """The norm of the matrices over two axes."""
    return _ops.matrix_norm(A, ord, dim, keepdim, dtype=dtype)


_table.add_modules("mint.linalg", __name__)
globals().update(_table.members("mint.linalg"))
__all__ = sorted(_table.members("mint.linalg"))
__getattr__ = _exports.absent(__name__)
