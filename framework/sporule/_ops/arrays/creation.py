"""Ops that make tensors from numbers."""

from __future__ import annotations

import builtins
import math
from collections.abc import Sequence
from typing import Any, Literal

from sporule._core import check
from sporule._core import dtypes as public
from sporule._core.check import Size
from sporule._core.numbers import kind_of
from sporule._core.tensor import Tensor
from sporule._ops.arrays.shape_methods import _check_device
from sporule._ops.arrays.shapes import fill
from sporule._ops.inputs import Indices, Operand
from sporule._ops.operator import Operator
from sporule._ops.spellings import entry, function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Dim, ceiling_quotient, larger
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, constant, iota, reshape, select
from sporule_compiler.transforms.effects import size_from
from sporule_runtime import dtypes
from sporule_runtime.dtypes import FLOAT64, FLOATS, INT64, NUMBERS


def _natural(number: Any) -> public.Type:
    if isinstance(number, Tensor):
        return number.dtype
    return {bool: public.bool_, int: public.int64}.get(kind_of(number) or float, public.float32)


def full(size: Any, fill_value: Any, *, dtype: Any = None) -> Tensor:
    """A tensor of one value."""
    return fill(dtype or _natural(fill_value), size, fill_value)


def full_like(input: Tensor, fill_value: Any, *, dtype: Any = None) -> Tensor:
    """A tensor of one value, with the shape and the type of another."""
    return fill(dtype or input.dtype, input.shape, fill_value)


@entry()
def _steps(start: Size | float, end: Size | float, step: int | float, dtype: dtypes.DType) -> Value:
    if not step:
        check.refuse("step", "other than 0", step)
    if isinstance(start, float) or isinstance(end, float) or isinstance(step, float):
        ends: list[Any] = [start, end]
        steps = iota((max(math.ceil((ends[1] - ends[0]) / step), 0),), (0,), FLOAT64)
        return cast(steps * step + ends[0], dtype)
    count = ceiling_quotient(larger(end - start if step > 0 else start - end, 0), abs(step))
    return cast(iota((count,), (0,)) * step + constant(start, INT64), dtype)


def arange(start: Any = 0, end: Any = None, step: Any = 1, *, dtype: Any = None) -> Tensor:
    """The numbers from `start` up to `end`, `step` apart: int64, or float32 if any is a float."""
    given = [0, start, step] if end is None else [start, end, step]
    kinds = [_natural(number) for number in given]
    natural = next((kind for kind in kinds if kind in public.float_type), None)
    natural = natural or next((x.dtype for x in given if isinstance(x, Tensor)), public.int64)
    numbers = (x.item() if isinstance(x, Tensor) else x for x in given)
    return _steps(*numbers, dtype or natural)


class Range(Operator):
    """The numbers from `start` up to `limit`, `delta` apart."""

    maxlen: check.Count = 1_000_000

    def __call__(self, start: Any, limit: Any, delta: Any) -> Tensor:
        """A size that is known only in the graph is not held to `maxlen`."""
        result = arange(start, limit, delta)
        if type(result.size) is int and result.size > self.maxlen:
            raise ValueError(f"For 'Range', {result.size} numbers are more than 'maxlen'.")
        if type(result.size) is int and result.size == 0 and start != limit:
            raise ValueError(
                f"For 'Range', 'delta' must lead from {start} towards {limit}, but got {delta}."
            )
        return result


def range(start: Any, end: Any, step: Any, maxlen: int = 1_000_000) -> Tensor:
    """The numbers from `start` up to `end`, `step` apart."""
    return Range(maxlen)(start, end, step)


tensor_range = range


class LinSpace(Operator, dtypes=NUMBERS):
    """`steps` numbers, evenly from `start` to `end`."""

    def compute(self, start: Operand, end: Operand, steps: Size) -> Value:
        check.at_least("'steps'", steps, 1)
        first, last = (cast(check.scalar(*x), FLOAT64) for x in (("start", start), ("end", end)))
        share = iota((steps,), (0,), FLOAT64) / constant(larger(steps - 1, 1), FLOAT64)
        numbers = first * (1 - share) + last * share
        return cast(numbers, start.dtype if start.dtype in FLOATS else dtypes.FLOAT32)


linspace = function_of(LinSpace())


class OneHot(Operator):
    """Turns each index into a vector that marks that position.

    Attributes:
        axis: The position of the new axis in the result.

    Args:
        indices: An integer tensor of any shape. An index out of range marks nothing.
        depth: The size of the new axis.
        on_value: The value at each marked position: a number, or a tensor with no axes.
        off_value: The value everywhere else.

    Returns:
        A tensor with one more axis than `indices`, in the dtype of the two values.

    Examples:
        >>> ops.OneHot()(Tensor([2, 0]), 3, 1.0, 0.0).tolist()
        [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]
    """

    axis: int = -1

    def compute(
        self, indices: Indices, depth: Size, on_value: Operand, off_value: Operand
    ) -> Value:
        check.at_least("'depth'", depth, 0)
        axis, shape = check.axis("axis", self.axis, indices.ndim + 1), indices.shape
        classes = iota((*shape[:axis], depth, *shape[axis:]), (axis,))
        wanted = reshape(cast(indices, INT64), (*shape[:axis], 1, *shape[axis:]))
        values = check.scalar("on_value", on_value), check.scalar("off_value", off_value)
        return select(primitives.equal(classes, wanted), *values)


def one_hot(
    indices: Tensor, depth: Any, on_value: Any = 1, off_value: Any = 0, axis: int = -1
) -> Tensor:
    """Turns each index into a vector that marks that position. See `ops.OneHot`."""
    return OneHot(axis)(indices, depth, on_value, off_value)


@entry()
def sequence_mask(lengths: Indices, maxlen: Size | None = None) -> Value:
    """For each length, a row that is true that far. By default the rows are the longest length."""
    lengths = cast(lengths, INT64)
    width: Dim | None = maxlen
    if width is None:
        longest = primitives.reduce_max(lengths, builtins.range(lengths.ndim))
        width = size_from(primitives.maximum(longest, 0), is_count=True)
    return iota((width,), (0,)) < reshape(lengths, (*lengths.shape, 1))


class Meshgrid(Operator):
    """A grid of each vector. With "xy", the first two axes are swapped."""

    indexing: Literal["xy", "ij"] = "xy"

    def compute(self, inputs: Sequence[Value]) -> list[Value]:
        order = list(builtins.range(len(inputs)))
        if self.indexing == "xy":
            order[:2] = reversed(order[:2])
        for x in inputs:
            check.rank("inputs", x, 0, 1)
        shape = tuple(inputs[number].size for number in order)
        vectors = (reshape(x, (x.size,)) for x in inputs)
        return [primitives.place_index(x, shape, axis) for x, axis in zip(vectors, order)]


def meshgrid(*inputs: Tensor, indexing: Any = "xy") -> tuple[Tensor, ...]:
    """A grid of each vector. With "xy", the first two axes are swapped."""
    return Meshgrid(indexing)(inputs)


@method("new_zeros")
def _new_zeros(self: Tensor, size: Any, dtype: Any = None) -> Tensor:
    """Zeros of this shape, by default in this tensor's type."""
    return fill(dtype or self.dtype, size, 0)


@method("new_ones")
def _new_ones(self: Tensor, size: Any, dtype: Any = None) -> Tensor:
    """Ones of this shape, by default in this tensor's type."""
    return fill(dtype or self.dtype, size, 1)


@method("new_full")
def _new_full(self: Tensor, size: Any, fill_value: Any, *, dtype: Any = None) -> Tensor:
    """A tensor of this shape and of one value, by default in this tensor's type."""
    return fill(dtype or self.dtype, size, fill_value)


@method("new_empty")
def _new_empty(self: Tensor, size: Any, *, dtype: Any = None, device: Any = None) -> Tensor:
    """A tensor to be filled, by default in this tensor's type. It holds zeros."""
    _check_device("new_empty", device)
    return _new_zeros(self, size, dtype)


@method()
def type_as(input: Tensor, other: Tensor) -> Tensor:
    """The input in the type of `other`."""
    return input.to(other.dtype)


@method("fill", "fills")
def _fill(self: Tensor, value: Any) -> Tensor:
    """A new tensor of one value, with the shape and the type of this one."""
    return full_like(self, value)


def _conversion(name: str, dtype: public.Type) -> None:
    def convert(self: Tensor) -> Tensor:
        return self.to(dtype)

    convert.__doc__ = f"This tensor as {dtype.numpy}."
    method(name)(convert)


_ALIASES = {"float": "float32", "int": "int32", "long": "int64", "bool": "bool_", "byte": "uint8"}
for _name in (*_ALIASES, "half", "double", "short", "bfloat16"):
    _conversion(_name, getattr(public, _ALIASES.get(_name, _name)))
