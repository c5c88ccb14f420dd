"""Picking, placing, sorting and searching. Positions are int64."""

from __future__ import annotations

from typing import Any

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.arrays import placing, selection, sorting
from sporule._ops.arrays import scatter as scatters
from sporule._ops.arrays.stacking import _promoted
from sporule._ops.elementwise import arithmetic
from sporule._ops.spellings import spelling

spelling("mint.gather")(scatters.gather_elements)
spelling("mint.scatter")(scatters.scatter)
spelling("mint.masked_select")(selection.masked_select)
spelling("mint.nonzero")(selection.nonzero)
spelling("mint.unique_consecutive")(sorting.unique_consecutive)


def where(condition: Tensor, input: Any = None, other: Any = None) -> Any:
    """`input` where `condition` holds, and `other` elsewhere. Given neither, where it holds."""
    if input is None and other is None:
        return selection.nonzero(condition, as_tuple=True)
    return arithmetic.select(condition, input, other)


def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """The slices along an axis at a vector of positions, or at one position."""
    is_single = isinstance(index, Tensor) and not index.ndim
    return scatters.index_select(input, dim, index.ravel() if is_single else index)


def take(input: Tensor, index: Tensor) -> Tensor:
    """The elements at some positions of the flattened tensor."""
    return placing._take(input, index, None, "raise")


def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """A copy, with each element of `src` added to the place along `dim` that its index gives."""
    return scatters._ScatterElements("Add")(input, dim, index, src)


@check.arguments
def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Tensor:
    """A copy, with `alpha * source` added to the slices along `dim` at some positions."""
    return input.copy().index_add_(dim, index, source, alpha=alpha)


def sort(
    input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False
) -> tuple[Tensor, Tensor]:
    """The sorted elements along an axis, and where each came from. It is always stable."""
    values, positions = sorting.sort(input, dim, descending)
    return values, positions.long()


def argsort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> Tensor:
    """The positions that sort an axis. It is always stable."""
    return sort(input, dim, descending)[1]


def topk(
    input: Tensor, k: Any, dim: int = -1, largest: bool = True, sorted: bool = True
) -> tuple[Tensor, Tensor]:
    """The `k` largest or smallest elements along an axis, in order, and where each came from."""
    values, positions = sorting.topk(input, k, dim, largest)
    return values, positions.long()


@check.arguments
def kthvalue(
    input: Tensor, k: check.Count, dim: int = -1, keepdim: bool = False
) -> tuple[Tensor, ...]:
    """The `k`th smallest element along an axis, counting from 1, and where it came from."""
    found = topk(input, k, dim, largest=False)
    if not input.ndim:
        return found
    return tuple(x.narrow(dim, k - 1, 1) if keepdim else x.select(dim, k - 1) for x in found)


@check.arguments
def searchsorted(
    sorted_sequence: Tensor,
    values: Any,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """Where each value would go in its row, which is sorted or which `sorter` sorts."""
    if not isinstance(values, Tensor):
        is_float = sorted_sequence.is_floating_point()
        values = Tensor(values, sorted_sequence.dtype if is_float else None)
    rows, values = _promoted([sorted_sequence, values])
    return sorting.searchsorted(
        rows, values, out_int32=out_int32, right=right, side=side, sorter=sorter
    )


@check.arguments
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """The distinct elements or slices, ascending. Also each one's place among them, and counts."""
    return input.unique(sorted, return_inverse, return_counts, dim)
