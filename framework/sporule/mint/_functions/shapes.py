"""Changing shapes, joining and splitting."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.arrays import diagonals, placing, rearranging, shapes, stacking
from sporule._ops.spellings import spelling

for _module, _names in {
    shapes: "broadcast_to reshape split squeeze swapaxes",
    rearranging: "chunk flip narrow ravel roll t tile unbind",
    stacking: "dstack hstack",
    diagonals: "tril triu",
}.items():
    for _name in _names.split():
        spelling(f"mint.{_name}")(getattr(_module, _name))
spelling("mint.transpose")(shapes.swapdims)
spelling("mint.select")(rearranging._select)


def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Joins tensors along an axis, in their common dtype. An empty vector fits any shape."""
    if stacking._are_alike(tensors):
        return shapes.Concat(dim)(tensors)
    parts = stacking._promoted(tensors)
    if isinstance(parts, tuple | list) and len({getattr(x, "ndim", 0) for x in parts}) > 1:
        parts = [x for x in parts if getattr(x, "shape", None) != (0,)]
    return shapes.Concat(dim)(parts)


concat = cat


def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Joins tensors of one shape along a new axis, in their common dtype."""
    return shapes.Stack(dim)(stacking._promoted(tensors))


def clone(input: Tensor) -> Tensor:
    """A copy, through which gradients pass."""
    return shapes.identity(input)


def permute(input: Tensor, dims: Sequence[int]) -> Tensor:
    """A view with the axes in this order."""
    return shapes.transpose(input, dims)


def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """A view with a new axis of size 1."""
    return shapes.expand_dims(input, dim)


def repeat_interleave(
    input: Tensor, repeats: Any, dim: int | None = None, *, output_size: int | None = None
) -> Tensor:
    """Repeats each element along an axis, or of the flattened tensor, alike or by its own count."""
    return rearranging.repeat_interleave(input, repeats, dim, output_size=output_size)


@check.arguments
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    """The matrix with a vector on one diagonal, or that diagonal of a matrix."""
    check.rank("input", input, 1, 2)
    return (placing.diag_embed if input.ndim == 1 else diagonals.diagonal)(input, diagonal)


@check.arguments
def item(input: Tensor) -> Any:
    """The one element, as a Python number."""
    return input.item()


@check.arguments
def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's diagonal. Integers and bools are summed as int64."""
    return diagonals.trace(input.long() if input.dtype.numpy.kind in "biu" else input)
