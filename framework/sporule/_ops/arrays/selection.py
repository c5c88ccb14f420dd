"""Ops whose results have as many elements as the data says."""

from __future__ import annotations

from typing import Any

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.operator import Operator
from sporule._ops.spellings import function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import ErrorTemplate
from sporule_compiler.ir.dimensions import Dim, Shape
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, select, take
from sporule_compiler.transforms.effects import true_positions
from sporule_runtime.dtypes import BOOL, INT32, INT64


def _flat(x: Value) -> Value:
    return primitives.reshape(x, (x.size,))


def _put(values: Value, places: Value, size: Dim) -> Value:
    blank = primitives.full((size,), 0, values.dtype)
    return primitives.Scatter((None,))(blank, values, places)


def _ranks(mask: Value) -> Value:
    """How many true elements come before each true one."""
    return primitives.running_sum(cast(mask, INT64)) - 1


def _packed(values: Value, mask: Value) -> Value:
    """The chosen values, followed by padding. The others all go to one spare place at the end."""
    places = select(mask, _ranks(mask), primitives.constant(mask.size, INT64))
    return _put(values, places, mask.size + 1)


def _coordinates(mask: Value) -> list[Value]:
    return _unravelled(true_positions(mask), mask.shape)


def _unravelled(rest: Value, shape: Shape) -> list[Value]:
    columns = list[Value]()
    for size in reversed(shape[1:]):
        divisor = primitives.constant(size, INT64)
        columns.insert(0, primitives.floor_modulo(rest, divisor))
        rest = primitives.floor_divide(rest, divisor)
    return [rest, *columns] if shape else []


def _fitted_mask(x: Value, mask: Value, axis: int) -> Value:
    shape = x.shape[axis : axis + mask.ndim]
    template = "a mask of shape {} does not fit axes of sizes {}."
    return primitives.require_shape(
        mask, shape, ErrorTemplate(template, mask.shape, shape, error=IndexError)
    )


class _MaskAsIndices(Operator):
    def compute(self, x: Value, mask: Value, axis: int) -> list[Value]:
        return _coordinates(_fitted_mask(x, mask, axis))


class NonZero(Operator):
    """A row of coordinates for each element that is not zero."""

    def compute(self, input: Value) -> Value:
        check.rank("input", input, 1)
        columns = _coordinates(cast(input, BOOL))
        return primitives.concatenate([primitives.reshape(x, (x.size, 1)) for x in columns], 1)


@method()
@check.arguments
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    """The coordinates of what is not zero: a row for each element, or a vector for each axis."""
    rows = NonZero()(input)
    return tuple(rows[:, axis] for axis in range(input.ndim)) if as_tuple else rows


class MaskedSelect(Operator):
    """The elements where the mask is true, after the two are broadcast together."""

    def compute(self, input: Value, mask: Value) -> Value:
        check.dtype("mask", mask.dtype, [BOOL])
        shape = primitives.broadcast_shapes(input.shape, mask.shape)
        input, mask = (primitives.broadcast_to(x, shape) for x in (input, mask))
        return take(_flat(input), true_positions(mask), 0)


masked_select = function_of(MaskedSelect(), "masked_select")


class Unique(Operator):
    """The distinct elements in order of appearance, and where each element is among them."""

    def compute(self, input_x: Value) -> tuple[Value, Value]:
        x = _flat(input_x)
        order, places = primitives.sorting_order(x), primitives.iota(x.shape, (0,))
        ordered = take(x, order, 0)
        previous = take(ordered, primitives.maximum(places - 1, 0), 0)
        starts = primitives.not_equal(ordered, previous) | primitives.equal(places, 0)
        is_first = _put(starts, order, x.size)
        # The sort is stable, so a run of equal elements starts with the one that appears first.
        firsts = take(_packed(order, starts), _ranks(starts), 0)
        numbers = _put(take(_ranks(is_first), firsts, 0), order, x.size)
        numbers = primitives.as_positions(numbers, x.size, INT64 if x.dtype == INT64 else INT32)
        return take(x, true_positions(is_first), 0), primitives.reshape(numbers, input_x.shape)


unique = function_of(Unique())
