# Written by `make stubs`. Do not edit.
# mypy: disable-error-code=override
"""Linear algebra, with PyTorch's arguments."""
import builtins
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, SupportsFloat, SupportsIndex, TypeAlias
import numpy as _np
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
_DTypeLike: TypeAlias = _dtypes.Type | _np.dtype[Any] | builtins.type[Any] | str
_Number: TypeAlias = SupportsFloat | builtins.complex
def inv(input: Tensor) -> Tensor:
    """The inverse of each matrix. A singular one raises."""
def matrix_norm(A: Tensor, ord: Any = 'fro', dim: Any = (-2, -1), keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The norm of the matrices over two axes."""
def norm(A: Tensor, ord: Any = None, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The norm of vectors or, over two axes, of matrices."""
def qr(A: Tensor, mode: Any = 'reduced') -> Any:
    """The factors `q` and `r`. "complete" makes `q` square, and "r" leaves it empty."""
def vector_norm(x: Tensor, ord: SupportsFloat = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The norm of the elements along some axes, by default all, taken as one vector."""
