"""Fractional max pooling (Graham, 2014), whose windows are placed at random."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from sporule._core import check
from sporule._core.check import Counts, Real
from sporule._core.seeds import new_key
from sporule._core.tensor import Tensor
from sporule._ops.inputs import Unchecked, Variable
from sporule._ops.neural.pooling import _first_winner
from sporule._ops.operator import Operator, fixed
from sporule._ops.random.distributions import UniformReal, _Random
from sporule._ops.random.draws import _uniform
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import product
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, constant, floor, iota, move_axis, reshape, select
from sporule_runtime.dtypes import FLOAT64, FLOATS, INT64, NUMBERS

_Ratio = Annotated[Real, check.Limit("in (0, 1]", lambda number: 0 < number <= 1)]


def _largest_at(x: Value, axes: Sequence[Value]) -> tuple[Value, Value]:
    """Each window's winner and its position. Each of `axes` is (batch, channels, windows, taps)."""
    rank, places = len(axes), constant(0, INT64)
    for number, (along, size) in enumerate(zip(axes, x.shape[2:])):
        shape = (
            *along.shape[:2],
            *(1, 1) * number,
            *along.shape[2:],
            *(1, 1) * (rank - 1 - number),
        )
        places = places * constant(size, INT64) + reshape(along, shape)
    places = primitives.broadcast_to(places, (*x.shape[:2], *places.shape[2:]))
    flat, gather = reshape(x, (*x.shape[:2], product(x.shape[2:]))), primitives.Gather((0, 1, None))
    values = gather(primitives.stop_gradient(flat), places)
    winners = _first_winner(values, places, range(3, places.ndim, 2))
    return gather(flat, winners), winners


class FractionalMaxPoolWithFixedKsize(Operator, dtypes=NUMBERS):
    """The largest element of each of `output_shape` windows, and its position among the pixels.

    `random_samples` shifts each channel's windows. It is (batch, channels, 2): across, then down.
    """

    ksize: Counts
    output_shape: Counts
    data_format: Literal["NCHW"] = "NCHW"

    def compute(self, x: Value, random_samples: Unchecked) -> tuple[Value, ...]:
        rank, is_last = len(self.data_format) - 2, self.data_format[-1] == "C"
        check.rank("x", x, rank + 1, rank + 2)
        check.rank("random_samples", random_samples, 3, 3)
        check.dtype("random_samples", random_samples.dtype, FLOATS)
        batch = x if x.ndim == rank + 2 else reshape(x, (1, *x.shape))
        batch = move_axis(batch, rank + 1, 1) if is_last else batch
        samples = primitives.widen(primitives.stop_gradient(random_samples))
        samples = check.shaped("random_samples", samples, (samples.shape[0], batch.shape[1], rank))
        samples = primitives.broadcast_to(samples, (*batch.shape[:2], rank))
        shifts = primitives.split(samples, 2, [1] * rank)[:: -1 if rank == 2 else 1]
        taps, counts = (
            check.per_axis(n, getattr(self, n), rank) for n in ("ksize", "output_shape")
        )
        axes = []
        for size, tap, count, shift in zip(batch.shape[2:], taps, counts, shifts):
            check.at_least("for these windows, each size", size, count + tap - 1)
            step = constant(size - tap, shift.dtype) / max(count - 1, 1)
            number, last = iota((count,), (0,), shift.dtype), constant(size - tap, INT64)
            start = cast(floor((number + shift) * step) - floor(shift * step), INT64)
            # Samples outside [0, 1) must not lead outside the image.
            start = primitives.minimum(primitives.maximum(start, 0), last)
            start = select(number < count - 1, start, last)
            axes.append(reshape(start, (*start.shape, 1)) + iota((tap,), (0,)))
        found = (move_axis(y, 1, rank + 1) if is_last else y for y in _largest_at(batch, axes))
        return tuple(reshape(y, y.shape[-x.ndim :]) for y in found)


class FractionalMaxPool3DWithFixedKsize(FractionalMaxPoolWithFixedKsize):
    """`FractionalMaxPoolWithFixedKsize` over three axes, whose samples are in the axes' order."""

    data_format: Literal["NCDHW", "NDHWC"] = "NCDHW"  # type: ignore[assignment]


def _function(rank: int, kind: type[Operator]) -> Callable[..., Any]:
    def function(
        input: Tensor,
        kernel_size: Counts,
        output_size: Counts | None = None,
        output_ratio: _Ratio | tuple[_Ratio, ...] | None = None,
        return_indices: bool = False,
        _random_samples: Tensor | None = None,
    ) -> Any:
        """The largest element of each of so many windows, which are placed at random."""
        check.rank("input", input, rank + 1, rank + 2)
        if output_size is None:
            ratios: Any = (
                output_ratio if isinstance(output_ratio, tuple) else (output_ratio,) * rank
            )
            if None in ratios or len(ratios) != rank:
                check.refuse("output_ratio", f"1 or {rank} numbers, without 'output_size'", ratios)
            sizes = map(int, input.shape[-rank:])
            output_size = tuple(int(size * ratio) for size, ratio in zip(sizes, ratios))
        if _random_samples is None:
            _random_samples = UniformReal()((*(1, *input.shape[:-rank])[-2:], rank))
        found = kind(kernel_size, output_size)(input, _random_samples)
        return found if return_indices else found[0]

    function.__name__ = function.__qualname__ = f"fractional_max_pool{rank}d"
    return check.arguments(function)


fractional_max_pool2d = _function(2, FractionalMaxPoolWithFixedKsize)
fractional_max_pool3d = _function(3, FractionalMaxPool3DWithFixedKsize)


class FractionalMaxPool(_Random, dtypes=NUMBERS):
    """Cuts channels-last images at random into bins, and gives the largest element of each.

    Also gives the bounds of the rows and of the columns. With `pseudo_random`, long and short bins
    are evenly mixed. With `overlapping`, a bin includes its far bound. With `deterministic`, every
    call cuts alike.
    """

    pooling_ratio: Annotated[tuple[Real, ...], check.Limit("1 or more", lambda ratio: ratio >= 1)]
    pseudo_random: bool = False
    overlapping: bool = False
    deterministic: bool = False
    seed: check.Index = 0
    seed2: check.Index = 0

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.deterministic:
            vars(self)["_stream"] = new_key(self.seed, self.seed2)

    def _validate(self) -> None:
        if len(self.pooling_ratio) != 4 or self.pooling_ratio[::3] != (1, 1):
            check.refuse("pooling_ratio", "of the form (1, down, across, 1)", self.pooling_ratio)

    def _bounds(self, key: Variable, size: int, count: int) -> Value:
        if self.pseudo_random:
            shift = cast(_uniform(key, (), FLOAT64) * count, INT64)
            return primitives.floor_divide(iota((count + 1,), (0,)) * size + shift, count)
        is_long = primitives.sorting_order(_uniform(key, (count,))) < size % count
        ends = primitives.running_sum(cast(is_long, INT64) + size // count)
        return primitives.pad(ends, (1,), (0,))

    def compute(self, key: Variable, x: Value) -> tuple[Value, ...]:
        check.rank("x", x, 4, 4)
        x = check.shaped("x", x, (x.shape[0], *map(fixed, x.shape[1:3]), x.shape[3]))
        before, bounds, axes = key.value, [], []
        for size, ratio in zip(map(fixed, x.shape[1:3]), self.pooling_ratio[1:3]):
            check.at_least("each size of the result", count := math.floor(size / ratio), 1)
            bounds.append(self._bounds(key, size, count))
            start, end = (
                primitives.take(bounds[-1], iota((1, 1, count, 1), (2,)) + n, 0) for n in (0, 1)
            )
            last = primitives.minimum(end, size - 1) if self.overlapping else end - 1
            axes.append(primitives.minimum(start + iota((size // count + 2,), (0,)), last))
        if self.deterministic:
            key.assign(before)
        return move_axis(_largest_at(move_axis(x, 3, 1), axes)[0], 1, 3), *bounds
