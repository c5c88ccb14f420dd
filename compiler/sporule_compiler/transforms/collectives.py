"""Exchanges between ranks, as host calls. A gradient is that of the sum of all ranks' losses."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Dim, Shape, hint_of
from sporule_compiler.ir.graph import Data, Gradients, TensorType, Value
from sporule_compiler.ir.regions import Driver, HostCall, Runner
from sporule_compiler.primitives import cast, stop_gradient, widen, with_gradient
from sporule_compiler.primitives.markers import CustomGradients
from sporule_runtime.ranks import Group

# More buckets start sooner, but each is a meeting of all the ranks.
_BUCKETS = 8
_LEAST_BUCKET_BYTES = 1 << 20
_MOST_BUCKET_BYTES = 32 << 20


def described(data: Any) -> str:
    return f"{data.dtype}{list(data.shape)}"


class _Collective(Driver):
    is_effect = communicates = True


class _Exchange(_Collective):
    """A collective that `fill(description, operand, result)` carries out.

    The result's first axis is the operand's, multiplied by the fraction `scale`.
    """

    def __init__(
        self, name: str, fill: Callable[[str, Data, Data], None], scale: tuple[int, int] = (1, 1)
    ) -> None:
        self.name, self.fill, self.scale = name, fill, scale

    def _scaled(self, shape: Shape) -> Any:
        return (*(size * self.scale[0] // self.scale[1] for size in shape[:1]), *shape[1:])

    def __call__(self, x: Value) -> Value:
        return HostCall((TensorType(self._scaled(x.shape), x.dtype),), self).apply(
            stop_gradient(x)
        )[0]

    def run(self, runner: Runner, tensors: Sequence[Any]) -> list[Any]:
        data = np.require(runner.read(tensors[0]), requirements="C")
        result = runner.empty(self._scaled(data.shape), data.dtype)
        self.fill(f"{self.name} of {described(data)}", data, runner.read(result))
        return [result]


class Buckets(_Collective):
    """Sums its operands over the ranks. Each result is a bucket of them, flat and end to end.

    A bucket can `start` as soon as its members are computed, while the kernels go on.
    """

    def __init__(self, group: Group, buckets: Sequence[Sequence[int]], names: Sequence[str]):
        self.group, self.buckets, self.names = group, buckets, names

    def start(self, runner: Runner, number: int, members: Sequence[Any]) -> Any:
        parts, count = list(map(runner.read, members)), len(self.buckets)
        result = runner.empty((sum(part.size for part in parts),), parts[0].dtype)
        flat = np.concatenate(parts, None, runner.read(result))
        lines = [
            f"AllReduce of {self.names[position]}{described(part)}"
            for position, part in zip(self.buckets[number], parts)
        ]
        description = "\n".join([*lines, f"bucket {number + 1} of {count}"])
        self.group.sum(description, flat, in_background=number + 1 < count)
        return result

    def run(self, runner: Runner, tensors: Sequence[Any]) -> list[Any]:
        return [
            self.start(runner, number, [tensors[position] for position in bucket])
            for number, bucket in enumerate(self.buckets)
        ]


def _bucketed(values: Sequence[Value]) -> list[list[int]]:
    """Positions, in the order that a backward pass is likely to finish them.

    Only types decide it, so that all ranks agree. Vectors go last: they are small, and a group of
    Parameters with no weight decay puts those of every layer together.
    """
    sizes = [math.prod(hint_of(n) or 1 for n in x.shape) * x.dtype.itemsize for x in values]
    room = min(max(sum(sizes) // _BUCKETS, _LEAST_BUCKET_BYTES), _MOST_BUCKET_BYTES)
    buckets, filled = list[list[int]](), room
    order = sorted(range(len(values)), key=lambda n: (values[n].dtype.name, values[n].ndim < 2, -n))
    for position in order:
        if filled >= room or values[position].dtype != values[buckets[-1][0]].dtype:
            buckets.append([])
            filled = 0
        buckets[-1].append(position)
        filled += sizes[position]
    return buckets


def all_sum(
    values: Sequence[Value], group: Group, names: Sequence[str] = (), divisor: int = 1
) -> list[Value]:
    """Each value's sum over the ranks, over `divisor`. `names` are for errors."""
    wide = [stop_gradient(widen(x)) for x in values]
    totals = dict(enumerate(wide))
    if group.size > 1 and wide:
        buckets = _bucketed(wide)
        types = [TensorType((sum(wide[n].size for n in x),), wide[x[0]].dtype) for x in buckets]
        labels = [f"'{name}', " for name in names] or [""] * len(wide)
        flats = HostCall(tuple(types), Buckets(group, buckets, labels)).apply(*wide)
        for bucket, flat in zip(buckets, flats):
            start: Dim = 0
            for position in bucket:
                x = wide[position]
                part = primitives.slice_axis(flat, 0, start, x.size)
                totals[position], start = primitives.reshape(part, x.shape), start + x.size
    results = [
        cast(total / divisor if divisor != 1 else total, x.dtype)
        for total, x in zip(totals.values(), values)
    ]

    def rule(*given: Value) -> Gradients:
        return [*[None] * len(values), *all_sum(given[: len(values)], group, names, divisor)]

    return CustomGradients(tuple(x.type for x in values), rule).apply(*results, *values)


def all_gather(x: Value, group: Group) -> Value:
    """The ranks' values, joined along the first axis."""
    joined = _Exchange("AllGather", group.gather, (group.size, 1))(x)
    return with_gradient(
        lambda grad, out, x: [primitives.with_shape(sum_and_scatter(grad, group), x.shape)],
        joined,
        x,
    )


def sum_and_scatter(x: Value, group: Group) -> Value:
    """This rank's part of the sum, along a first axis that the group's size divides."""
    own = _Exchange("ReduceScatter", group.sum_and_scatter, (1, group.size))(widen(x))
    return with_gradient(
        lambda grad, out, x: [primitives.with_shape(all_gather(grad, group), x.shape)],
        cast(own, x.dtype),
        x,
    )


def broadcast(x: Value, root: int, group: Group) -> Value:
    """The value of the group's rank `root`."""

    def fill(description: str, own: Data, result: Data) -> None:
        result[...] = own
        group.broadcast(description, result, root)

    def rule(grad: Value, out: Value, x: Value) -> Gradients:
        (total,) = all_sum([grad], group)
        # Every rank depends on the sum, so that all take part in its gradient too.
        is_root = primitives.full((), group.rank == root, np.dtype(bool))
        return [primitives.select(is_root, total, 0)]

    return with_gradient(rule, _Exchange(f"Broadcast from {root}", fill)(x), x)
