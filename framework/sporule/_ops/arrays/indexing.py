"""Indexing as in NumPy, to read and to write. Ints and slices give views; tensors give copies."""

from __future__ import annotations

from types import EllipsisType, NoneType
from typing import Annotated, Any

import numpy as np

from sporule._core import check
from sporule._core.numbers import TracedNumber, kind_of
from sporule._core.state import state
from sporule._core.tensor import Tensor, wrap
from sporule._ops.arrays.assignment import _Overwrite, _stored
from sporule._ops.arrays.scatter import gather_elements
from sporule._ops.arrays.selection import _fitted_mask, _MaskAsIndices
from sporule._ops.dispatch import key_of_slices
from sporule._ops.inputs import Indices, Operand, Role, Tree, Variable
from sporule._ops.operator import Operator
from sporule._ops.promotion import exact_dtype
from sporule._ops.spellings import function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import ErrorTemplate, require
from sporule_compiler.ir.dimensions import Dim, Expression, Shape, ceiling_quotient, larger, smaller
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives.indexing import Sources
from sporule_runtime.dtypes import ANY, BOOL, INT64, INTEGERS, DType
from sporule_runtime.memory import Array, ArrayLayout

# An index. Its ints and the bounds of its slices are sizes, which a plan may have a symbol for.
_Items = Annotated[tuple[check.Size | slice | Any, ...], Role.TREE]


class Gather(Operator, dtypes=ANY, aliases="dim=axis"):
    """Takes the slices at some positions along an axis, as `numpy.take` does.

    Attributes:
        batch_dims: How many leading axes `params` and `indices` share as a batch.

    Args:
        params: The tensor to take from.
        indices: An integer tensor of positions. One out of range raises IndexError.
        axis: The axis that the positions lie along.

    Returns:
        A tensor with the shape of `params`, in which `indices.shape[batch_dims:]` replaces `axis`.

    Examples:
        >>> ops.Gather()(Tensor([[1.0, 2.0], [3.0, 4.0]]), Tensor([1, 1, 0]), 0).tolist()
        [[3.0, 4.0], [3.0, 4.0], [1.0, 2.0]]
    """

    batch_dims: int = 0

    def compute(self, params: Value, indices: Indices, axis: int = 0) -> Value:
        check.rank("params", params, 1)
        axis = check.axis("axis", axis, params.ndim)
        shared = self.batch_dims + indices.ndim if self.batch_dims < 0 else self.batch_dims
        if not 0 <= shared <= min(axis, indices.ndim):
            check.refuse("batch_dims", "at most 'axis' and the rank of 'indices'", self.batch_dims)
        template = f"the shapes {{}} and {{}} must agree on their first {shared} axes."
        message = ErrorTemplate(template, params.shape, indices.shape)
        indices = primitives.require_shape(
            indices, params.shape[:shared] + indices.shape[shared:], message
        )
        return primitives.take(params, indices, axis, shared)


GatherV2 = Gather


def gather(input_params: Tensor, input_indices: Tensor, axis: int, batch_dims: int = 0) -> Tensor:
    """Takes the slices at some positions along an axis. See `ops.Gather`."""
    return Gather(batch_dims)(input_params, input_indices, axis)


@method("gather")
def _gather(self: Tensor, *args: Any, **named: Any) -> Tensor:
    """`ops.gather`. With `(dim, index)`, `ops.gather_elements`."""
    by_elements = "index" in named or (len(args) == 2 and kind_of(args[0]) is int)
    return (gather_elements if by_elements else gather)(self, *args, **named)


def _from_end(position: Dim, size: Dim) -> Dim:
    """Add `size` to a position that is negative."""
    return position + size * smaller(larger(-position, 0), 1)


def _as_dim(number: Any) -> Dim:
    if isinstance(number, Expression):
        return number
    return number.dim() if type(number) is TracedNumber else int(number)


def _slice_axis(x: Value, axis: int, cut: slice) -> Value:
    size, step = x.shape[axis], 1 if cut.step is None else int(cut.step)
    if step == 0:
        raise ValueError("For 'Index', the step of a slice must not be zero.")
    low, high = (0, size) if step > 0 else (-1, size - 1)
    trace = state.trace
    assert trace is not None

    def clamped(position: Dim) -> Dim:
        if trace.expects(position, high - position):
            return position
        return smaller(larger(_from_end(position, size), low), high)

    start, stop = (
        default if given is None else clamped(_as_dim(given))
        for given, default in zip((cut.start, cut.stop), (low, high) if step > 0 else (high, low))
    )
    span = stop - start if step > 0 else start - stop
    count = ceiling_quotient(span if trace.expects(span) else larger(span, 0), abs(step))
    is_whole = (start, count, step) == (0, size, 1)
    return x if is_whole else primitives.slice_axis(x, axis, start, count, step)


def _pick(x: Value, axis: int, position: Any) -> Value:
    if type(position) is TracedNumber and not position.is_size:
        return primitives.take(x, position.value, axis)
    size, position = x.shape[axis], _as_dim(position)
    template = "the index {} is out of range for an axis of size {}."
    message = ErrorTemplate(template, position, size, error=IndexError)
    require(position + size, ">=", message)
    require(size - 1 - position, ">=", message)
    return primitives.drop_axes(
        primitives.slice_axis(x, axis, _from_end(position, size), 1), [axis]
    )


def _spelled_out(index: tuple[Any, ...], rank: int) -> list[Any]:
    """The index with a slice for each axis that it leaves out."""
    used = sum(item is not None and item is not ... for item in index)
    ellipses = [place for place, item in enumerate(index) if item is ...] or [len(index)]
    if len(ellipses) > 1:
        raise IndexError("For 'Index', an index can have only one ellipsis.")
    if used > rank:
        raise IndexError(f"For 'Index', {used} indices are too many for rank {rank}.")
    return [*index[: ellipses[0]], ..., *[slice(None)] * (rank - used), *index[ellipses[0] + 1 :]]


def _basic(x: Value, items: list[Any]) -> Value:
    """Apply everything but the tensors, whose axes are left whole."""
    axis = 0
    for item in items:
        if item is None:
            x = primitives.reshape(x, (*x.shape[:axis], 1, *x.shape[axis:]))
        elif isinstance(item, slice):
            x = _slice_axis(x, axis, item)
        elif item is ...:
            continue
        elif not isinstance(item, Value):
            x, axis = _pick(x, axis, item), axis - 1
        axis += 1
    return x


class _Index(Operator, views=True):
    def compute(self, x: Value, index: _Items) -> Value:
        return primitives.alias(_basic(x, _spelled_out(index, x.ndim)))


_index = function_of(_Index())


def _addressed(x: Value, items: list[Any]) -> tuple[Sources, Shape, list[Value]]:
    """Where the tensors among `items` point in `x`, which `_basic` has already been applied to."""
    # As in NumPy, an int counts as a tensor in deciding whether the tensors are side by side.
    places = [n for n, item in enumerate(items) if isinstance(item, Value) or kind_of(item)]
    kept = [item for item in items if item is not ... and not kind_of(item)]
    axes = [axis for axis, item in enumerate(kept) if isinstance(item, Value)]
    first = axes[0] if places[-1] - places[0] < len(places) else 0
    common = primitives.broadcast_shapes(*(kept[axis].shape for axis in axes), error=IndexError)
    others = [axis for axis in range(x.ndim) if axis not in axes]
    sizes = [x.shape[axis] for axis in others]
    shape = (*sizes[:first], *common, *sizes[first:])
    follows = {axis: n + len(common) if n >= first else n for n, axis in enumerate(others)}
    positions = [
        primitives.place_index(
            primitives.check_index(kept[axis], x.shape[axis]),
            shape,
            first + len(common) - kept[axis].ndim,
        )
        for axis in axes
    ]
    return tuple(map(follows.get, range(x.ndim))), shape, positions


class _IndexByTensors(Operator, dtypes=ANY):
    def compute(self, x: Value, index: _Items) -> Value:
        items = _spelled_out(index, x.ndim)
        x = _basic(x, items)
        sources, _, positions = _addressed(x, items)
        return primitives.Gather(sources)(x, *positions)


class _AssignByTensors(Operator, dtypes=ANY):
    """`x` is already cut by the slices, so `index` has only whole axes beside its tensors."""

    def _common_dtype(self, operands: dict[str, DType | type]) -> DType:
        return exact_dtype(operands["value"])

    def compute(self, x: Variable, index: Tree, value: Operand) -> None:
        sources, shape, positions = _addressed(x.value, list(index))
        updates = _stored(value, shape, x.value.dtype)
        x.assign(primitives.Scatter(sources)(x.value, updates, *positions))


class _FillMasked(_AssignByTensors):
    """One value for all the places needs no count of them."""

    def compute(self, x: Variable, index: Tree, value: Operand) -> None:
        old = x.value
        mask = primitives.place_index(_fitted_mask(old, index, 0), old.shape, 0)
        x.assign(primitives.select(mask, primitives.cast(value, old.dtype), old))


def _bound(number: Any) -> Any:
    number = number.item() if isinstance(number, Tensor) else number
    if number is not None and kind_of(number) not in (int, bool):
        raise TypeError(
            f"For 'Index', a slice takes ints and None, but got {check.describe(number)}."
        )
    return number if number is None or type(number) is TracedNumber else int(number)


def _items_of(index: Any) -> tuple[Any, ...]:
    """The index as ints, slices, None, an ellipsis, and tensors of integers or bools."""
    # Such a list cannot be positions, so it stands for a tuple.
    if isinstance(index, list) and {slice, NoneType, EllipsisType} & set(map(type, index)):
        index = tuple(index)
    items: list[Any] = []
    for item in index if isinstance(index, tuple) else (index,):
        if isinstance(item, list | tuple | np.ndarray | range) or kind_of(item) is bool:
            is_empty = isinstance(item, list | tuple | range) and not len(item)
            item = Tensor(
                list(item) if isinstance(item, range) else item, INT64 if is_empty else None
            )
        if isinstance(item, slice):
            item = slice(*map(_bound, (item.start, item.stop, item.step)))
        elif isinstance(item, Tensor):
            if item.dtype.numpy not in (*INTEGERS, BOOL):
                raise IndexError(f"For 'Index', got {item.dtype}, not integers or bools.")
        elif kind_of(item) is int:
            item = _bound(item)
        elif item is not None and item is not ...:
            raise IndexError(f"For 'Index', {check.describe(item)} cannot be an index.")
        items.append(item)
    return tuple(items)


def _is_mask(item: Any) -> bool:
    return isinstance(item, Tensor) and item.dtype.numpy == BOOL


def _without_masks(x: Tensor, items: tuple[Any, ...]) -> tuple[Tensor, tuple[Any, ...]]:
    """Put the coordinates of its true elements in place of each mask."""
    if not any(map(_is_mask, items)):
        return x, items
    widths = [x.ndim if _is_mask(x) else int(x is not None and x is not ...) for x in items]
    if sum(widths) > x.ndim:
        raise IndexError(f"For 'Index', {sum(widths)} indices are too many for rank {x.ndim}.")
    spare, axis, plain = x.ndim - sum(widths), 0, list[Any]()
    for item, width in zip(items, widths):
        if _is_mask(item) and not width:
            x, item, width = x[(*[slice(None)] * axis, None)], item[None], 1
        plain += _MaskAsIndices()(x, item, axis) if _is_mask(item) else [item]
        axis += spare if item is ... else width
    return x, tuple(plain)


def _at_positions(x: Tensor, items: tuple[Any, ...]) -> tuple[Tensor, tuple[Any, ...]]:
    """The part of `x` that the ints pick, with their axes kept, and the index with 0 for them.

    A loop over positions then needs one plan. A trace or a tape has to see the positions.
    """
    if int not in map(type, items) or (array := x._array) is None or not array.layout.nbytes:
        return x, items
    if state.trace is not None or state.tapes or state.precision:
        return x, items
    layout, axis, offset = array.layout, 0, 0
    shape, zeroed = list(layout.shape), list(items)
    for place, item in enumerate(items):
        if item is ...:
            axis = len(shape) - sum(later is not None for later in items[place + 1 :])
        elif item is not None:
            # The op refuses an index that does not fit. The ends are common, and have their plans.
            is_inner = type(item) is int and item not in (0, -1) and 0 <= axis < len(shape)
            if is_inner and -shape[axis] <= item < shape[axis]:
                offset += item % shape[axis] * layout.strides[axis] * layout.dtype.itemsize
                shape[axis], zeroed[place] = 1, 0
            axis += 1
    part = tuple(shape)
    if part == layout.shape:
        return x, items
    layout = ArrayLayout.of(part, layout.dtype, layout.strides)
    return wrap(Array(array.storage, array.address + offset, layout)), tuple(zeroed)


@method("__getitem__")
def _get_item(self: Tensor, index: Any) -> Tensor:
    if key_of_slices(items := index if type(index) is tuple else (index,)):
        return _index(*_at_positions(self, items))
    self, items = _at_positions(*_without_masks(self, _items_of(index)))
    has_tensors = any(isinstance(item, Tensor) for item in items)
    return (_IndexByTensors if has_tensors else _Index)()(self, items)


@method("__setitem__")
def _set_item(self: Tensor, index: Any, value: Any) -> None:
    if isinstance(value, list | tuple | np.ndarray):
        value = Tensor(value, self.dtype)
    if key_of_slices(items := index if type(index) is tuple else (index,)):
        _Overwrite()(_index(*_at_positions(self, items)), value)
        return
    items = _items_of(index)
    if len(items) == 1 and _is_mask(items[0]) and not getattr(value, "ndim", 0):
        return _FillMasked()(self, items[0], value)
    self, items = _at_positions(*_without_masks(self, items))
    whole = slice(None)
    view = _index(self, tuple(whole if isinstance(item, Tensor) else item for item in items))
    if not any(isinstance(item, Tensor) for item in items):
        _Overwrite()(view, value)
        return
    spelled = _spelled_out(items, self.ndim)
    rest = [whole if item is None or isinstance(item, slice) else item for item in spelled]
    _AssignByTensors()(view, tuple(0 if kind_of(item) else item for item in rest), value)
