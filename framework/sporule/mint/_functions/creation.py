"""Making tensors from numbers."""

from __future__ import annotations

from typing import Any

from sporule._core import dtypes
from sporule._core.tensor import Tensor
from sporule._ops.arrays import creation, diagonals, positions, shapes
from sporule._ops.arrays.shape_methods import _check_device
from sporule._ops.spellings import spelling

for _module, _names in {
    creation: "arange full full_like",
    diagonals: "eye",
    shapes: "ones_like zeros zeros_like",
}.items():
    for _name in _names.split():
        spelling(f"mint.{_name}")(getattr(_module, _name))


def _size(owner: str, positional: tuple[Any, ...], named: Any) -> Any:
    if positional and named is not None:
        raise TypeError(f"For '{owner}', give the shape by position or as 'size', but not both.")
    return shapes._unpacked(positional if named is None else (named,))


def ones(size: Any, *, dtype: Any = None) -> Tensor:
    """A tensor of ones, by default float32."""
    return shapes.ones(size, dtype)


def empty(
    *sizes: Any, size: Any = None, dtype: Any = None, device: Any = None, pin_memory: bool = False
) -> Tensor:
    """A tensor to be filled, of a shape given size by size or whole. It holds zeros."""
    _check_device("empty", device)
    return shapes.zeros(_size("empty", sizes, size), dtype)


def empty_like(
    input: Tensor, *, dtype: Any = None, device: Any = None, pin_memory: bool = False
) -> Tensor:
    """A tensor to be filled, with the shape and the type of another. It holds zeros."""
    _check_device("empty_like", device)
    return shapes.zeros_like(input, dtype)


def linspace(start: Any, end: Any, steps: Any, *, dtype: Any = None) -> Tensor:
    """`steps` numbers, evenly from `start` to `end`, by default float32."""
    return positions._Spaced()(start, end, steps, dtype or dtypes.float32)


def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    """A grid of each vector. With "xy", the first two axes are swapped."""
    is_listed = len(tensors) == 1 and isinstance(tensors[0], tuple | list)
    return creation.meshgrid(*(tensors[0] if is_listed else tensors), indexing=indexing or "ij")
