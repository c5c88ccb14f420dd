# Written by `make stubs`. Do not edit.
# mypy: disable-error-code=override
"""Special functions, with PyTorch's arguments."""
import builtins
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, SupportsFloat, SupportsIndex, TypeAlias
import numpy as _np
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
_DTypeLike: TypeAlias = _dtypes.Type | _np.dtype[Any] | builtins.type[Any] | str
_Number: TypeAlias = SupportsFloat | builtins.complex
def exp2(input: Tensor) -> Tensor:
    """2 to the power of each element."""
def log_softmax(input: Tensor, dim: SupportsIndex | None = None, *, dtype: Any = None) -> Tensor:
    """The logarithm of `softmax`, without overflow."""
def round(input: Tensor, decimals: SupportsIndex = 0) -> Tensor:
    """Rounds to `decimals` places. A tie goes to the even neighbour."""
def erfc(input: Tensor) -> Tensor:
    """`1 - erf(x)`, exact where that is small."""
def expm1(input: Tensor) -> Tensor:
    """`exp(x) - 1`, exact near zero."""
def log1p(input: Tensor) -> Tensor:
    """`log(1 + x)`, exact near zero."""
def round_op(input: Tensor, decimals: SupportsIndex = 0) -> Tensor:
    """Rounds to `decimals` places. A tie goes to the even neighbour."""
def sinc(input: Tensor) -> Tensor:
    """`sin(pi * x) / (pi * x)`, which is 1 at zero."""
