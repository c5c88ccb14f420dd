"""Tensor's methods for changing its type or shape, whose arguments differ from the ops' own."""

from __future__ import annotations

import re
from typing import Any

from sporule._core import check
from sporule._core import dtypes as public
from sporule._core.state import state
from sporule._core.tensor import Tensor, memory_of
from sporule._ops.arrays.shapes import (
    _unpacked,
    broadcast_to,
    cast,
    identity,
    reshape,
    swapaxes,
    transpose,
)
from sporule._ops.spellings import entry, method
from sporule_compiler.ir.graph import TensorType, Value
from sporule_compiler.transforms.effects import on_host
from sporule_runtime.dtypes import NUMBERS, DType


@method("astype")
def _astype(self: Tensor, dtype: Any, copy: bool = True) -> Tensor:
    """Converts this tensor to another dtype, as `ops.Cast` does.

    Args:
        dtype: The dtype of the result.
        copy: If False, a tensor that already has the dtype is itself the result.

    Returns:
        A tensor of the same shape.

    Examples:
        >>> Tensor([1.5, -2.5]).astype(ms.int32).tolist()
        [1, -2]
    """
    return self if not copy and public.recognize(dtype) is self.dtype else cast(self, dtype)


def _is_device(name: Any) -> bool:
    return isinstance(name, str) and name.partition(":")[0].upper() in ("CPU", "GPU", "ASCEND")


def _check_device(owner: str, device: Any) -> None:
    """Memory moves to whichever side needs it, so a device's name need only be valid."""
    if device is not None and not re.fullmatch(r"(CPU|GPU)(:\d+)?", str(device).upper()):
        raise ValueError(f"For '{owner}', the device must be 'CPU' or 'GPU', but got {device!r}.")


@method("to")
def _to(self: Tensor, dtype: Any = None, *others: Any, **options: Any) -> Tensor:
    """This tensor if it has the type, and else a copy that does.

    It takes a dtype, another tensor, or a device and then a dtype. `non_blocking` and `copy` may
    follow. A device changes nothing, since memory moves to whichever side needs it.
    """
    if dtype is self.dtype and not (others or options):
        return self
    if _is_device(dtype):
        _check_device("to", dtype)
        return _converted(self, *others, **options)
    return _converted(self, dtype, *others, **options)


def _converted(
    x: Tensor,
    dtype: Any = None,
    non_blocking: bool = False,
    copy: bool = False,
    *,
    device: Any = None,
    other: Tensor | None = None,
) -> Tensor:
    _check_device("to", device)
    wanted = dtype if dtype is not None else x if other is None else other
    return _astype(x, wanted.dtype if isinstance(wanted, Tensor) else wanted, copy)


@method("contiguous")
def _contiguous(self: Tensor) -> Tensor:
    """This tensor if its memory is in row-major order, and else a copy whose memory is."""
    if state.trace is not None:
        return state.trace.contiguous(self)
    return self if memory_of(self).layout.is_dense else identity(self)


@method("reshape")
def _reshape(self: Tensor, *sizes: Any, shape: Any = None) -> Tensor:
    """Arranges the elements in another shape, given size by size or whole. See `ops.Reshape`."""
    return reshape(self, _unpacked(sizes, shape))


@method("broadcast_to")
def _broadcast_to(self: Tensor, shape: Any, *sizes: Any) -> Tensor:
    """`ops.broadcast_to`, with the shape given size by size or whole."""
    return broadcast_to(self, _unpacked((shape, *sizes)))


@entry(NUMBERS)
def _view(input: Value, dtype: DType) -> Value:
    check.dtype("dtype", dtype, NUMBERS)
    shape = input.shape
    if dtype.itemsize != input.dtype.itemsize:
        check.rank("input", input, 1)
        length = shape[-1] * input.dtype.itemsize
        check.multiple("the bytes along the last axis", length, dtype.itemsize)
        shape = (*shape[:-1], length // dtype.itemsize)
    return on_host(lambda x: x.copy().view(dtype), [TensorType(shape, dtype)], input)[0]


@method("view")
def _view_as_given(self: Tensor, *sizes: Any, shape: Any = None) -> Tensor:
    """Reshapes this tensor, as `ops.Reshape` does, or reads its bytes as another dtype.

    Args:
        sizes: The new sizes, one by one or as a tuple, of which one may be -1. Or else a dtype.
            The tuple may also be given as `shape`.

    Returns:
        The reshaped tensor. Given a dtype, it is a copy of the same bytes, read as that dtype.

    Examples:
        >>> ops.zeros((2, 6)).view(3, -1).shape
        (3, 4)
    """
    if len(sizes) == 1 and isinstance(sizes[0], (public.Type, type)) and shape is None:
        return _view(self, sizes[0])
    return reshape(self, _unpacked(sizes, shape))


@method("permute")
def _permute(self: Tensor, *axis: Any, dims: Any = None) -> Tensor:
    """A view with the axes in this order."""
    return transpose(self, _unpacked(axis, dims))


@method("transpose")
def _transpose(self: Tensor, *axes: Any, dim0: Any = None, dim1: Any = None) -> Tensor:
    """Reorders the axes of this tensor, or swaps `dim0` and `dim1`.

    Args:
        axes: Nothing to reverse the axes, two ints to swap them, or else the new order of them all.

    Returns:
        A view of this tensor.

    Examples:
        >>> ops.zeros((2, 3, 4)).transpose(0, 1).shape
        (3, 2, 4)
        >>> ops.zeros((2, 3, 4)).transpose(2, 0, 1).shape
        (4, 2, 3)
    """
    if dim0 is not None or dim1 is not None:
        return swapaxes(self, *axes, *([] if dim0 is None else [dim0]), dim1)
    if len(axes) == 2:
        return swapaxes(self, *axes)
    return transpose(self, _unpacked(axes) or tuple(reversed(range(self.ndim))))


Tensor.T = property(_transpose)  # type: ignore[assignment]
