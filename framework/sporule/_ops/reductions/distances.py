"""Norms of vectors and of matrices, and the distances that they measure."""

from __future__ import annotations

from typing import Annotated, Any

from sporule._core import check
from sporule._core.check import Axes, Real
from sporule._core.tensor import Tensor
from sporule._ops.operator import Operator, fixed
from sporule._ops.reductions.statistics import _axes, _vector_norm, norm
from sporule._ops.spellings import entry
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, drop_axes
from sporule_runtime.dtypes import FLOAT64, FLOATS, INT64


@entry(FLOATS, wide=True)
def _norm_along(x: Value, ord: Real, axis: Axes | None, keepdims: bool) -> Value:
    axes = _axes(x, axis)
    found = _vector_norm(x, ord, axes)
    return found if keepdims else drop_axes(found, axes)


def vector_norm(
    x: Tensor, ord: float = 2, axis: Any = None, keepdims: bool = False, *, dtype: Any = None
) -> Tensor:
    """The norm of the elements along some axes, taken as one vector."""
    x = x.abs() if x.dtype.numpy.kind == "c" else x
    return _norm_along(x if dtype is None else x.to(dtype), ord, axis, keepdims)


@check.arguments
def matrix_norm(
    A: Tensor, ord: Any = "fro", axis: Any = (-2, -1), keepdims: bool = False, *, dtype: Any = None
) -> Tensor:
    """The norm of the matrices over two axes. `ord` is "fro", "nuc", ±1, ±2 or ±inf."""
    if not isinstance(axis, tuple | list) or len(axis) != 2:
        check.refuse("axis", "two axes", axis)
    return norm(A, ord, tuple(axis), keepdims, dtype)


def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """The `p`-norm of the difference of two tensors."""
    return vector_norm(input - other, p)


class Pdist(Operator, dtypes=FLOATS, wide=True):
    """The `p`-norm of the difference of each row and each later row."""

    p: Annotated[Real, check.NOT_NEGATIVE] = 2.0

    def compute(self, x: Value) -> Value:
        check.rank("x", x, 2)
        count, axis = fixed(x.shape[-2]), x.ndim - 2
        pairs = primitives.iota((count * (count - 1) // 2,), (0,))
        # Counted from the end, the pairs of a row start at a triangular number.
        left = cast(count * (count - 1) // 2 - 1 - pairs, FLOAT64)
        later = cast((primitives.sqrt(left * 8 + 1) + 1) / 2, INT64)
        second = count - 1 - cast(left - cast(later * (later - 1), FLOAT64) / 2, INT64)
        gaps = primitives.take(x, count - 1 - later, axis) - primitives.take(x, second, axis)
        return drop_axes(_vector_norm(gaps, self.p, [axis + 1]), [axis + 1])


def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    """The `p`-norm of the difference of each row and each later row."""
    return Pdist(p)(input)
