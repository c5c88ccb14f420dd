"""Ops that repeat, reverse, slice and move elements."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from typing import Annotated, Any

from sporule._core import check
from sporule._core.check import Axes, Count, Counts, Size, Sizes
from sporule._core.tensor import Tensor
from sporule._ops.arrays.indexing import _basic, _from_end, _spelled_out
from sporule._ops.arrays.scatter import _along
from sporule._ops.arrays.shapes import (
    BroadcastTo,
    _unpacked,
    broadcast_to,
    concat,
    split,
    transpose,
)
from sporule._ops.inputs import Indices
from sporule._ops.operator import Operator, fixed
from sporule._ops.spellings import entry, function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Dim, larger, product, smaller
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, iota, replaced, reshape, select, slice_axis
from sporule_compiler.transforms.effects import size_from
from sporule_runtime.dtypes import ANY, INT64

_Mask = Annotated[int, check.NOT_NEGATIVE]
_Block = Annotated[int, check.Limit("2 or more", lambda size: size >= 2)]
_Margins = tuple[Annotated[tuple[int, ...], check.NOT_NEGATIVE], ...]


def _as_tuple(numbers: Any) -> tuple[Any, ...]:
    return numbers if isinstance(numbers, tuple) else (numbers,)


def _repeated(x: Value, axis: int, count: Dim, interleaves: bool) -> Value:
    if count == 1:
        return x
    size = x.shape[axis]
    single = (size, 1) if interleaves else (1, size)
    repeated = (size, count) if interleaves else (count, size)
    column = reshape(x, replaced(x.shape, axis, *single))
    wide = primitives.broadcast_to(column, replaced(x.shape, axis, *repeated))
    return reshape(wide, replaced(x.shape, axis, size * count))


class Tile(Operator, dtypes=ANY):
    """Repeats a whole tensor along its axes.

    Args:
        input: A tensor of any shape.
        dims: How many times to repeat each of the last axes. Extra counts add leading axes.

    Returns:
        A tensor in which each size is multiplied by its count.

    Examples:
        >>> ops.tile(Tensor([1.0, 2.0]), (2,)).tolist()
        [1.0, 2.0, 1.0, 2.0]
    """

    def compute(self, input: Value, dims: Sizes) -> Value:
        check.sizes("dims", dims)
        x = reshape(input, (1,) * (len(dims) - input.ndim) + input.shape)
        for axis, count in enumerate(dims, x.ndim - len(dims)):
            x = _repeated(x, axis, count, interleaves=False)
        return x


tile = function_of(Tile())


@method("tile")
def _tile(self: Tensor, *counts: Any, dims: Any = None) -> Tensor:
    """Repeats the whole tensor so many times along each of its last axes."""
    return tile(self, _unpacked(counts, dims))


@entry(ANY, aliases="dim=axis")
def repeat_elements(x: Value, rep: Size, axis: int = 0) -> Value:
    """Repeats each element `rep` times along an axis."""
    check.rank("x", x, 1)
    check.at_least("the count of repeats", rep, 0)
    return _repeated(x, check.axis("axis", axis, x.ndim), rep, interleaves=True)


@entry(ANY)
def _repeat_each(x: Value, repeats: Indices, axis: int) -> Value:
    axis = check.axis("axis", axis, x.ndim)
    counts = primitives.broadcast_to(cast(repeats, INT64), (x.shape[axis],))
    counts = counts + primitives.runtime_assert(counts >= 0, "no count of repeats may be negative.")
    total = size_from(primitives.reduce_sum(counts, [0]), is_count=True)
    # A mark at the end of each run, so that the running sum of the marks numbers the runs.
    marks = primitives.Scatter((None,), primitives.add)(
        primitives.full((total + 1,), 0, INT64),
        primitives.full(counts.shape, 1, INT64),
        primitives.check_index(primitives.running_sum(counts), total + 1),
    )
    return primitives.take(x, slice_axis(primitives.running_sum(marks), 0, 0, total), axis)


@method()
def repeat_interleave(
    input: Tensor, repeats: Any, axis: Any = None, *, dim: Any = None, output_size: Any = None
) -> Tensor:
    """Repeats each element along an axis, or of the flattened tensor, alike or by its own count."""
    axis = axis if dim is None else dim
    input, axis = (input.reshape(input.size), 0) if axis is None else (input, axis)
    repeats = Tensor(repeats) if isinstance(repeats, tuple | list) else repeats
    result = (_repeat_each if isinstance(repeats, Tensor) else repeat_elements)(
        input, repeats, axis
    )
    if output_size is not None and output_size != result.shape[axis]:
        raise ValueError("For 'repeat_interleave', 'output_size' must be the sum of the repeats.")
    return result


@method("repeat")
def _repeat(self: Tensor, *repeats: Any, axis: int | None = None) -> Tensor:
    """With `axis`, or with fewer counts than axes, this is `numpy.repeat`. Otherwise it tiles."""
    counts = _unpacked(repeats)
    if axis is None and len(counts) >= self.ndim:
        return tile(self, counts)
    if axis is None and len(repeats) == 2:
        return repeat_interleave(self, *repeats)
    if len(repeats) != 1:
        raise ValueError(
            "For 'repeat', give one count, or else no 'axis' and a count for each of the "
            f"{self.ndim} axes, but got {repeats}."
        )
    return repeat_interleave(self, repeats[0], axis)


class ReverseV2(Operator, dtypes=ANY):
    """Reverses some axes."""

    axis: tuple[int, ...]

    def compute(self, x: Value) -> Value:
        axes = check.axes("axis", self.axis, x.ndim)[: x.ndim] if self.axis else ()
        return primitives.flip(x, axes)


@method("flip", "reverse")
def flip(input: Tensor, dims: Any) -> Tensor:
    """Reverses some axes."""
    return ReverseV2(dims)(input)


reverse = flip


class ReverseSequence(Operator, dtypes=ANY):
    """Reverses the first `seq_lengths[i]` elements along `seq_dim` of each item of a batch."""

    seq_dim: int
    batch_dim: int = 0

    def compute(self, x: Value, seq_lengths: Indices) -> Value:
        axis = check.axis("seq_dim", self.seq_dim, x.ndim)
        batch = check.axis("batch_dim", self.batch_dim, x.ndim)
        if axis == batch:
            check.refuse("seq_dim", "another axis than 'batch_dim'", self.seq_dim)
        lengths = check.shaped("seq_lengths", seq_lengths, (x.shape[batch],))
        lengths = primitives.check_index(lengths, x.shape[axis] + 1, wraps=False, what="length")
        steps = iota(x.shape, (axis,))
        mirrored = primitives.place_index(lengths, x.shape, batch) - 1 - steps
        return primitives.Gather(_along(axis, x.ndim))(x, select(mirrored < 0, steps, mirrored))


@method()
def reverse_sequence(x: Tensor, seq_lengths: Tensor, seq_dim: int, batch_dim: int = 0) -> Tensor:
    """Reverses the first `seq_lengths[i]` elements along `seq_dim` of each item of a batch."""
    return ReverseSequence(seq_dim, batch_dim)(x, seq_lengths)


@entry(ANY, "roll")
def roll(input: Value, shifts: Size | Sizes, dims: Axes | None = None) -> Value:
    """Shifts elements along some axes, or along the flattened tensor. They wrap around."""
    if dims is None:
        return reshape(roll(reshape(input, (input.size,)), shifts, 0), input.shape)
    if len(_as_tuple(shifts)) != len(_as_tuple(dims)):
        check.refuse("shifts", "as many as 'dims'", shifts)
    x = input
    for shift, axis in zip(_as_tuple(shifts), _as_tuple(dims)):
        size = x.shape[axis := check.axis("dims", axis, x.ndim)]
        if size != 0:
            # Where the size turns out to be 0, the remainder would be the shift itself.
            moved = smaller(larger(shift % size, 0), size)
            front, back = primitives.split(x, axis, (size - moved, moved))
            x = primitives.concatenate([back, front], axis)
    return x


class Roll(Operator, dtypes=ANY):
    """Shifts elements along some axes, or along the flattened tensor. They wrap around."""

    shifts: Axes
    dims: Axes | None = None

    def compute(self, input: Value) -> Value:
        return roll(input, self.shifts, self.dims)


class Slice(Operator, views=True):
    """Takes a block out of a tensor.

    Args:
        input_x: A tensor of any shape.
        begin: Where the block starts along each axis.
        size: The length of the block along each axis. A length of -1 reaches to the end.

    Returns:
        A view of the block.

    Examples:
        >>> ops.slice(Tensor([[1.0, 2.0], [3.0, 4.0]]), (1, 0), (1, -1)).tolist()
        [[3.0, 4.0]]
    """

    def compute(self, input_x: Value, begin: Sizes, size: Sizes) -> Value:
        if not len(begin) == len(size) == input_x.ndim:
            check.refuse("begin", f"like 'size', of {input_x.ndim} numbers", (begin, size))
        for axis, (start, count) in enumerate(zip(begin, size)):
            rest = input_x.shape[axis] - _from_end(start, input_x.shape[axis])
            input_x = _narrow(input_x, axis, start, rest if count == -1 else count)
        return primitives.alias(input_x)


def _narrow(x: Value, axis: int, start: Dim, length: Dim) -> Value:
    start = _from_end(start, x.shape[axis])
    check.at_least("the start", start, 0)
    check.at_least("the length", length, 0)
    check.at_least(f"the size of axis {axis}", x.shape[axis], start + length)
    return slice_axis(x, axis, start, length)


@entry(methods="narrow", views=True, aliases="dim=axis")
def narrow(input: Value, axis: int, start: Size, length: Size) -> Value:
    """`length` elements along an axis, from `start`."""
    check.rank("input", input, 1)
    return _narrow(input, check.axis("axis", axis, input.ndim), start, length)


@entry(methods="select", views=True)
def _select(input: Value, dim: int, index: Size) -> Value:
    """The slice at one position of an axis, without that axis."""
    check.rank("input", input, 1)
    axis = check.axis("dim", dim, input.ndim)
    return _basic(input, _spelled_out((*[builtins.slice(None)] * axis, index), input.ndim))


class StridedSlice(Operator, views=True):
    """Indexing with slices. Bit `i` of each mask says how item `i` is read."""

    begin_mask: _Mask = 0
    end_mask: _Mask = 0
    ellipsis_mask: _Mask = 0
    new_axis_mask: _Mask = 0
    shrink_axis_mask: _Mask = 0

    def compute(self, x: Value, begin: Sizes, end: Sizes, strides: tuple[int, ...]) -> Value:
        if not len(begin) == len(end) == len(strides):
            check.refuse("begin", "as long as 'end' and 'strides'", (begin, end, strides))
        items = list[Any]()
        for number, (start, stop, step) in enumerate(zip(begin, end, strides)):
            if self.ellipsis_mask >> number & 1:
                items.append(...)
            elif self.new_axis_mask >> number & 1:
                items.append(None)
            elif self.shrink_axis_mask >> number & 1:
                items.append(start)
            else:
                ends = zip((start, stop), (self.begin_mask, self.end_mask))
                first, last = (None if mask >> number & 1 else bound for bound, mask in ends)
                items.append(builtins.slice(first, last, step))
        return primitives.alias(_basic(x, _spelled_out(tuple(items), x.ndim)))


def strided_slice(
    input_x: Tensor, begin: Any, end: Any, strides: Any, *masks: int, **named_masks: int
) -> Tensor:
    """Indexing with slices. The masks are those of `StridedSlice`."""
    return StridedSlice(*masks, **named_masks)(input_x, begin, end, strides)


slice = tensor_slice = function_of(Slice())


class Unstack(Operator, views=True):
    """The slices along an axis."""

    axis: int = 0
    num: Count | None = None

    def compute(self, x: Value) -> list[Value]:
        check.rank("x", x, 1)
        axis = check.axis("axis", self.axis, x.ndim)
        count = fixed(x.shape[axis])
        if self.num not in (None, count):
            check.refuse("num", f"the size of the axis, {count}", self.num)
        return [primitives.drop_axes(x, [axis]) for x in primitives.split(x, axis, [1] * count)]


Unpack = Unstack


def unstack(input_x: Tensor, axis: int = 0) -> tuple[Tensor, ...]:
    """The slices along an axis."""
    return Unstack(axis)(input_x)


@entry(methods="unbind", views=True)
def unbind(input: Value, dim: int = 0) -> list[Value]:
    """The slices along an axis."""
    return Unstack(dim).compute(input)


@entry(methods="chunk", views=True)
def chunk(input: Value, chunks: Count, axis: int = 0, dim: int | None = None) -> Any:
    """At most `chunks` parts of one size, of which the last may be shorter."""
    check.rank("input", input, 1)
    axis = check.axis("axis", axis if dim is None else dim, input.ndim)
    return split(input, max(-(-fixed(input.shape[axis]) // chunks), 1), axis)


class Expand(Operator, dtypes=ANY):
    """`BroadcastTo`, with the shape as an input."""

    def compute(self, x: Value, shape: Sizes) -> Value:
        return BroadcastTo(shape).compute(x)


@method("expand")
def expand(input_x: Tensor, *size: Any) -> Tensor:
    """`broadcast_to`."""
    return broadcast_to(input_x, _unpacked(size))


@method("movedim", "moveaxis")
@check.arguments
def movedim(x: Tensor, source: Axes, destination: Axes) -> Tensor:
    """Moves axes to new places, and keeps the others in order."""
    moved = [check.axis("source", axis, x.ndim) for axis in _as_tuple(source)]
    places = [check.axis("destination", axis, x.ndim) for axis in _as_tuple(destination)]
    order = [axis for axis in range(x.ndim) if axis not in moved]
    for place, axis in sorted(zip(places, moved, strict=True)):
        order.insert(place, axis)
    return transpose(x, order)


moveaxis = movedim


@method()
@check.arguments
def t(input: Tensor) -> Tensor:
    """The transpose of a matrix. A vector stays as it is."""
    check.rank("input", input, 0, 2)
    return input.T


@method()
def ravel(input: Tensor) -> Tensor:
    """All the elements, as a vector."""
    return input.reshape(input.size)


@method()
def expand_as(input: Tensor, other: Tensor) -> Tensor:
    """The input, broadcast to the shape of `other`."""
    return broadcast_to(input, other.shape)


@method("view_as", "reshape_as")
def view_as(input: Tensor, other: Tensor) -> Tensor:
    """The same elements in the shape of `other`."""
    return input.reshape(other.shape)


@method()
@check.arguments
def rot90(input: Tensor, k: int, dims: tuple[int, ...]) -> Tensor:
    """Turns the plane of two axes by `k` quarters, from the first towards the second."""
    if len(dims) != 2 or len(check.axes("dims", dims, input.ndim)) != 2:
        check.refuse("dims", "two different axes", dims)
    flipped_by_turns = {0: (), 1: dims[1:], 2: dims, 3: dims[:1]}
    turned = flip(input, flipped_by_turns[k % 4])
    return turned.swapaxes(*dims) if k % 2 else turned


@check.arguments
def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    """Joins matrices side by side. A vector is a column."""
    return concat([x.reshape(x.size, 1) if x.ndim < 2 else x for x in tensors], 1)


def _regrouped(x: Value, cut: Sequence[Dim], *groups: Sequence[int]) -> Value:
    """Cut `x` into finer axes, and merge those in other groups."""
    moved = primitives.transpose(reshape(x, cut), [axis for group in groups for axis in group])
    return reshape(moved, [product(cut[axis] for axis in group) for group in groups])


def _into_space(x: Value, block: int, channels_first: bool) -> Value:
    *batch, depth, height, width = x.shape
    check.multiple("the count of channels", depth, block * block)
    rest = depth // (block * block)
    cut = (rest, block, block) if channels_first else (block, block, rest)
    channel, down, across = (1, 2, 3) if channels_first else (3, 1, 2)
    sizes = (product(batch), *cut, height, width)
    moved = _regrouped(x, sizes, [0], [channel], [4, down], [5, across])
    return reshape(moved, (*batch, *moved.shape[1:]))


class DepthToSpace(Operator):
    """Spreads channels over blocks of pixels. The place in the block is the outer part of each."""

    block_size: _Block

    def compute(self, x: Value) -> Value:
        check.rank("x", x, 4, 4)
        return _into_space(x, self.block_size, channels_first=False)


@entry()
def pixel_shuffle(input: Value, upscale_factor: Count) -> Value:
    """Spreads channels over blocks of pixels. The place in the block is the inner part of each."""
    check.rank("input", input, 3)
    return _into_space(input, upscale_factor, channels_first=True)


class SpaceToDepth(Operator):
    """The inverse of `DepthToSpace`."""

    block_size: _Block

    def compute(self, x: Value) -> Value:
        check.rank("x", x, 4, 4)
        (count, depth, height, width), block = x.shape, self.block_size
        check.multiple("the height", height, block)
        check.multiple("the width", width, block)
        cut = count, depth, height // block, block, width // block, block
        return _regrouped(x, cut, [0], [3, 5, 1], [2], [4])


def _blocks(x: Value, block_shape: Counts, margins: Sequence[Sequence[int]]) -> tuple[Any, ...]:
    """The blocks of the last axes, the count of other axes, and the margins of all."""
    blocks, first = check.per_axis("block_shape", block_shape, len(margins)), x.ndim - len(margins)
    check.rank("input_x", x, len(margins) + 1)
    if any(len(pair) != 2 for pair in margins):
        check.refuse("paddings", "a pair for each axis of 'block_shape'", margins)
    return blocks, first, *((0,) * first + side for side in zip(*margins))


class SpaceToBatchND(Operator):
    """Pads the last axes, and makes an item of the batch from each place in a block."""

    block_shape: Counts
    paddings: _Margins

    def compute(self, input_x: Value) -> Value:
        blocks, first, lows, highs = _blocks(input_x, self.block_shape, self.paddings)
        x = primitives.pad(input_x, lows, highs)
        cut = list(x.shape[:first])
        for size, block in zip(x.shape[first:], blocks):
            check.multiple("each padded size", size, block)
            cut += [size // block, block]
        others = [*range(1, first), *range(first, len(cut), 2)]
        return _regrouped(x, cut, [*range(first + 1, len(cut), 2), 0], *([n] for n in others))


class BatchToSpaceND(Operator):
    """The inverse of `SpaceToBatchND`."""

    block_shape: Counts
    crops: _Margins

    def compute(self, input_x: Value) -> Value:
        blocks, first, lows, highs = _blocks(input_x, self.block_shape, self.crops)
        check.multiple("the batch", input_x.shape[0], product(blocks))
        cut, count = (*blocks, input_x.shape[0] // product(blocks), *input_x.shape[1:]), len(blocks)
        groups = [
            [count + n, n - first] if n >= first else [count + n] for n in range(input_x.ndim)
        ]
        x = _regrouped(input_x, cut, *groups)
        for axis in range(first, x.ndim):
            x = _narrow(x, axis, lows[axis], x.shape[axis] - lows[axis] - highs[axis])
        return x


def space_to_batch_nd(input_x: Tensor, block_size: Any, paddings: Any) -> Tensor:
    """Pads the last axes, and makes an item of the batch from each place in a block."""
    return SpaceToBatchND(block_size, paddings)(input_x)


def batch_to_space_nd(input_x: Tensor, block_shape: Any, crops: Any) -> Tensor:
    """The inverse of `space_to_batch_nd`."""
    return BatchToSpaceND(block_shape, crops)(input_x)
