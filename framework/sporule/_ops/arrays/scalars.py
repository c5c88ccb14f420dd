"""Ops on Python's own values, and those that describe a tensor. They launch no kernel."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from sporule._core import check, trees
from sporule._core import dtypes as public
from sporule._core.numbers import kind_of
from sporule._core.tensor import Tensor
from sporule._ops.arrays.shape_methods import _check_device
from sporule._ops.arrays.shapes import fill
from sporule._ops.spellings import method


@check.arguments
def dtype(input_x: Tensor) -> public.Type:
    """Gives the dtype of a tensor.

    Args:
        input_x: A tensor of any shape.

    Returns:
        The type of its elements.

    Examples:
        >>> ops.dtype(Tensor([1.0, 2.0])) == ms.float32
        True
    """
    return input_x.dtype


@check.arguments
def rank(input_x: Tensor) -> int:
    """How many axes a tensor has."""
    return input_x.ndim


@check.arguments
def size(input_x: Tensor) -> Any:
    """How many elements a tensor has."""
    return input_x.size


def numel(input: Tensor) -> Any:
    """How many elements a tensor has."""
    return size(input)


method("nelement")(numel)
method("ndimension")(rank)


@check.arguments
def tuple_to_array(input_x: tuple[Any, ...]) -> Tensor:
    """Makes a vector from a tuple of numbers.

    Args:
        input_x: A tuple that holds only ints or only floats.

    Returns:
        An int32 or float32 tensor of shape `(len(input_x),)`.

    Examples:
        >>> ops.tuple_to_array((1, 2)).tolist()
        [1, 2]
    """
    if len(kinds := set(map(kind_of, input_x))) != 1 or None in kinds:
        check.refuse("input_x", "numbers of one type", input_x, TypeError if kinds else ValueError)
    return Tensor(input_x, public.int32 if kinds == {int} else public.float32)


def scalar_to_tensor(input_x: Any, dtype: Any = public.float32) -> Tensor:
    """Makes a tensor from one number.

    Args:
        input_x: A Python number.
        dtype: The dtype of the result.

    Returns:
        A tensor of shape `()`.

    Examples:
        >>> ops.scalar_to_tensor(3).tolist()
        3.0
    """
    return fill(dtype, (), input_x)


def scalar_to_array(input_x: Any) -> Tensor:
    """A tensor of rank 0: an int32 or a float32."""
    return fill(public.int32 if kind_of(input_x) is int else public.float32, (), input_x)


def scalar_cast(input_x: Any, input_y: Any) -> Any:
    """A number, or a tensor's one element, as a Python number that this type holds."""
    return fill(input_y, (), input_x.reshape(()) if isinstance(input_x, Tensor) else input_x).item()


def mixed_precision_cast(dst_type: Any, input_x: Any) -> Any:
    """Converts each float tensor, however it is nested."""
    return trees.map_tensors(lambda x: x.to(dst_type) if x.is_floating_point() else x, input_x)


def make_range(*bounds: int) -> range:
    """Python's `range`."""
    return range(*bounds)


def tuple_len(items: Any) -> int:
    """Python's `len`."""
    return len(items)


def is_tensor(obj: Any) -> bool:
    """Whether something is a Tensor."""
    return isinstance(obj, Tensor)


@check.arguments
def is_floating_point(input: Tensor) -> bool:
    """Whether the elements are real floats, of any width."""
    return input.is_floating_point()


@check.arguments
def is_nonzero(input: Tensor) -> bool:
    """Whether a tensor's one element is other than zero."""
    return bool(input)


@check.arguments
def shape_mul(input_data: tuple[Any, ...]) -> Any:
    """The product of the sizes in a shape."""
    return math.prod(input_data)


@check.arguments
def move_to(input: Tensor, to: str = "CPU", blocking: bool = True) -> Tensor:
    """The tensor itself, whose memory moves to whichever side needs it."""
    _check_device("move_to", to)
    return input


@check.arguments
def _tensor_to_tuple(input_tensor: Tensor) -> tuple[Any, ...]:
    """The elements of a vector, as Python numbers."""
    check.rank("input_tensor", input_tensor, 1, 1)
    return tuple(x.item() for x in input_tensor)


@check.arguments
def _invert_permutation(input_x: tuple[int, ...]) -> tuple[int, ...]:
    """The position of each of the numbers from 0 in a tuple that holds each once."""
    if sorted(input_x) != list(range(len(input_x))):
        check.refuse("input_x", f"an order of the numbers below {len(input_x)}", input_x)
    return tuple(sorted(input_x, key=input_x.__getitem__))


def add_flags(fn: Any = None, **flags: Any) -> Any:
    """A decorator of hints for MindSpore's compiler, which mean nothing here."""
    return add_flags if fn is None else fn


def _as_class(name: str, function: Callable[..., Any]) -> type:
    members = {"__call__": staticmethod(function), "__doc__": function.__doc__}
    return type(name, (), members | {"__module__": __name__})


DType, Rank, Size = _as_class("DType", dtype), _as_class("Rank", rank), _as_class("Size", size)
TupleToArray = _as_class("TupleToArray", tuple_to_array)
ScalarToTensor = _as_class("ScalarToTensor", scalar_to_tensor)
ScalarToArray = _as_class("ScalarToArray", scalar_to_array)
ScalarCast = _as_class("ScalarCast", scalar_cast)
MoveTo = _as_class("MoveTo", move_to)
TensorToTuple = _as_class("TensorToTuple", _tensor_to_tuple)
InvertPermutation = _as_class("InvertPermutation", _invert_permutation)


@method()
@check.arguments
def is_complex(input: Tensor) -> bool:
    """Whether the elements are complex numbers."""
    return input.dtype.numpy.kind == "c"
