"""Ops that every rank of a group calls together, in the same order and with the same shapes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from sporule._core import check
from sporule._core.groups import _WORLD, _group
from sporule._ops.inputs import Variable
from sporule._ops.operator import Operator
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import larger
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, reduce_sum, reshape, widen
from sporule_compiler.transforms import collectives
from sporule_runtime.dtypes import ANY, FLOATS, NUMBERS
from sporule_runtime.ranks import Group

_Way = Literal["sum", "max", "min", "prod", "mean"]
_REDUCTIONS = {
    "max": primitives.reduce_max,
    "min": primitives.reduce_min,
    "prod": primitives.reduce_product,
}


class ReduceOp:
    """The ways in which ranks' values can be combined."""

    SUM, MAX, MIN, PROD, AVG = "sum", "max", "min", "prod", "mean"


def _stacked(x: Value, group: Group) -> Value:
    return collectives.all_gather(reshape(x, (1, *x.shape)), group)


def _combined(x: Value, way: str, group: Group) -> Value:
    if way in _REDUCTIONS:
        # MPI's own maximum may drop a NaN.
        return reshape(_REDUCTIONS[way](_stacked(x, group), [0]), x.shape)
    if way == "mean":
        check.dtype("input_x", x.dtype, FLOATS)
    return collectives.all_sum([x], group, divisor=group.size if way == "mean" else 1)[0]


class AllReduce(Operator, dtypes=NUMBERS):
    """Combines the tensors of all ranks element by element, and gives every rank the result.

    Attributes:
        op: How to combine them, as one of `ReduceOp`. By default they are summed.
        group: The name of the group of ranks that take part, by default all of them.

    Args:
        input_x: This rank's tensor. It has the same shape and dtype on every rank.

    Returns:
        A tensor of the same shape and dtype.
    """

    op: _Way = "sum"
    group: str = _WORLD

    def compute(self, input_x: Value) -> Value:
        return _combined(input_x, self.op, _group(self.group))


class AllGather(Operator, dtypes=ANY):
    """Gives every rank all their tensors, joined along the first axis."""

    group: str = _WORLD

    def compute(self, x: Value) -> Value:
        check.rank("x", x, 1)
        return collectives.all_gather(x, _group(self.group))


class ReduceScatter(Operator, dtypes=NUMBERS):
    """`AllReduce`, of whose first axis each rank gets an equal part."""

    op: _Way = "sum"
    group: str = _WORLD

    def compute(self, input_x: Value) -> Value:
        group = _group(self.group)
        check.rank("input_x", input_x, 1)
        check.multiple("the first axis", input_x.shape[0], group.size)
        if self.op == "sum":
            return collectives.sum_and_scatter(input_x, group)
        rows = input_x.shape[0] // group.size
        return primitives.slice_axis(_combined(input_x, self.op, group), 0, group.rank * rows, rows)


def _own_size(name: str, sizes: Sequence[int], group: Group) -> int:
    if len(sizes) != group.size:
        check.refuse(name, f"{group.size} sizes, one for each rank", list(sizes))
    return sizes[group.rank]


class AllGatherV(Operator, dtypes=ANY):
    """`AllGather` of vectors whose lengths differ, as `output_split_sizes` lists them."""

    group: str = _WORLD

    def compute(self, input_x: Value, output_split_sizes: tuple[check.Index, ...]) -> Value:
        group, sizes = _group(self.group), output_split_sizes
        own, most = _own_size("output_split_sizes", sizes, group), max(sizes)
        padding = primitives.full((most - own,), 0, input_x.dtype)
        padded = primitives.concatenate([check.shaped("input_x", input_x, [own]), padding], 0)
        whole = collectives.all_gather(padded, group)
        parts = [primitives.slice_axis(whole, 0, n * most, size) for n, size in enumerate(sizes)]
        return primitives.concatenate(parts, 0)


class ReduceScatterV(Operator, dtypes=NUMBERS):
    """`ReduceScatter` of a vector, into parts of the lengths `input_split_sizes`."""

    op: _Way = "sum"
    group: str = _WORLD

    def compute(self, input_x: Value, input_split_sizes: tuple[check.Index, ...]) -> Value:
        group, sizes = _group(self.group), input_split_sizes
        own = _own_size("input_split_sizes", sizes, group)
        whole = _combined(check.shaped("input_x", input_x, [sum(sizes)]), self.op, group)
        return primitives.slice_axis(whole, 0, sum(sizes[: group.rank]), own)


class Broadcast(Operator, dtypes=ANY):
    """Gives every rank the tuple of tensors that the group's rank `root_rank` has."""

    root_rank: check.Index
    group: str = _WORLD

    def compute(self, input_x: Sequence[Value]) -> list[Value]:
        group = _group(self.group)
        if self.root_rank >= group.size:
            check.refuse("root_rank", f"below the group's size ({group.size})", self.root_rank)
        return [collectives.broadcast(x, self.root_rank, group) for x in input_x]


class _SumAll(Operator, dtypes=ANY):
    group: str
    names: tuple[str, ...]
    divisor: int

    _follows_precision = False

    def compute(self, grads: Sequence[Value]) -> list[Value]:
        return collectives.all_sum(grads, _group(self.group), self.names, self.divisor)


class _SyncBatchNorm(Operator, dtypes=FLOATS):
    """Batch norm in training, over the samples of all ranks. They may have different counts."""

    epsilon: float
    momentum: float
    group: str

    _follows_precision = False

    def compute(
        self, input_x: Value, scale: Value, bias: Value, mean: Variable, variance: Variable
    ) -> Value:
        x = widen(input_x)
        channels, axes = x.shape[1], [0, *range(2, x.ndim)]
        shape = (1, channels, *(1,) * (x.ndim - 2))

        def per_channel(vector: Value) -> Value:
            return reshape(cast(check.shaped("gamma", vector, [channels]), x.dtype), shape)

        own = primitives.reduced_count(x, axes)
        centre = reduce_sum(x, axes) / primitives.constant(larger(own, 1), x.dtype)
        squares = reduce_sum((x - centre) * (x - centre), axes)
        count = primitives.broadcast_to(primitives.constant(own, x.dtype), shape)
        gathered = collectives.all_gather(
            primitives.concatenate([count, centre, squares], 1), _group(self.group)
        )
        counts, centres, squares = (
            primitives.slice_axis(gathered, 1, n * channels, channels) for n in range(3)
        )
        # Each rank's squares are about its own mean, so a large mean costs the variance no digits.
        count = reduce_sum(counts, [0])
        centre = reduce_sum(counts * centres, [0]) / count
        squares = reduce_sum(squares + counts * (centres - centre) * (centres - centre), [0])
        for state, new in (mean, centre), (variance, squares / primitives.maximum(count - 1, 1)):
            moved = per_channel(state.value) * (1 - self.momentum) + new * self.momentum
            state.update(cast(reshape(moved, [channels]), state.value.dtype))
        factor = per_channel(scale) / primitives.sqrt(squares / count + self.epsilon)
        return cast((x - centre) * factor + per_channel(bias), input_x.dtype)
