"""Finds, at run time, the columns of each row to which a softmax gives a weight of exactly zero.

A mask is only data, and may be applied in many ways. So whatever is done to the scores is done to a
lower and an upper bound on them too. The bounds are the same for all the heads, and so this costs
a pass over the mask, and not one over the scores. Rounding keeps the order, so it needs no margin.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Shape, always_ordered, product, smaller
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, maximum, minimum, reshape, select
from sporule_compiler.primitives.contractions import Contract
from sporule_compiler.primitives.elementwise import (
    Add,
    Cast,
    Divide,
    Elementwise,
    Maximum,
    Minimum,
    Multiply,
    Negate,
    Select,
    Subtract,
    Tanh,
)
from sporule_compiler.primitives.markers import materialize
from sporule_compiler.primitives.views import Broadcast, Reshape, Transpose
from sporule_compiler.transforms.passes.simplify import uniform_number
from sporule_runtime.dtypes import BOOL, FLOAT32, FLOAT64, FLOATS, INT32, INT64, extremes

# Smaller matrices do not repay a look at the mask.
_FEWEST_ROWS, _FEWEST_COLUMNS = 32, 192
# Zero times a few numbers below this is zero. Times infinity or NaN it is not.
_MODERATE = 2.0**32


class _UnboundedError(Exception):
    """Something that does not keep their order is done to the scores."""


def _without_repeats(x: Value) -> Value:
    while isinstance(x.primitive, Broadcast):
        (source,) = x.operands
        if any(size not in (1, whole) for size, whole in zip(source.shape, x.shape)):
            break
        x = source
    return x


def _reshaped(bound: Value, source: Shape, target: Shape) -> Value:
    """`bound` broadcasts to `source`. Gives what broadcasts to `target` in the same way."""
    kept = next((n for n in (0, 1, 2) if product(bound.shape[: bound.ndim - n]) == 1), None)
    if kept is not None and source[len(source) - kept :] == target[len(target) - kept :]:
        return reshape(bound, (*[1] * (len(target) - kept), *bound.shape[bound.ndim - kept :]))
    return reshape(primitives.broadcast_to(bound, source), target)


class _Bounds:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        # This is 0 in a call with few rows, for which the keys and the values are then not read.
        self.is_tall = smaller(shape[-2] // _FEWEST_ROWS, 1)
        self.products: list[Value] = []
        self.magnitude = functools.cache(self._magnitude)
        self.interval = functools.cache(self._interval)

    def _magnitude(self, x: Value) -> Value:
        """A float32 scalar that no element of `x` exceeds. It is NaN if any of them is."""
        if (number := uniform_number(x)) is not None:
            return primitives.constant(abs(number), FLOAT32)
        if isinstance(x.primitive, Broadcast | Reshape | Transpose):
            return self.magnitude(x.operands[0])
        if x.dtype == BOOL:
            return primitives.constant(1, FLOAT32)
        # What is as large as the scores must not be read, since it may never exist as a whole.
        match x.primitive if x.size == product(self.shape) else None:
            case Contract(_, depth):
                left, right = x.operands
                terms = primitives.constant(product(left.shape[left.ndim - depth :]), FLOAT32)
                return self.magnitude(left) * self.magnitude(right) * (terms * 2)
            case Cast(dtype) if dtype in FLOATS:
                return cast(cast(self.magnitude(x.operands[0]), dtype), FLOAT32)
            case Multiply():
                return primitives.multiply(*map(self.magnitude, x.operands))
            case Divide() if divisor := uniform_number(x.operands[1]):
                return self.magnitude(x.operands[0]) / abs(divisor)
            case Add() | Subtract() | Negate() | Tanh():
                return functools.reduce(primitives.add, map(self.magnitude, x.operands))
            case Select():
                return maximum(*map(self.magnitude, x.operands[1:]))
        if x.ndim and self.is_tall != 1:
            x = primitives.slice_axis(x, 0, 0, x.shape[0] * self.is_tall)
        sizes = primitives.absolute(cast(x, FLOAT32))
        return maximum(reshape(primitives.reduce_max(sizes, range(x.ndim)), ()), 0)

    def _interval(self, x: Value) -> Sequence[Value] | None:
        """A lower and an upper bound that broadcast to `x`, if it depends on a product."""
        primitive = x.primitive
        if x.size != product(self.shape):
            return None
        if isinstance(primitive, Contract) and x.dtype in FLOATS:
            self.products.append(x)
            upper = reshape(cast(self.magnitude(x), x.dtype), (1,) * x.ndim)
            return -upper, upper
        if not isinstance(primitive, Elementwise | Reshape):
            return None
        found = list(map(self.interval, x.operands))
        if not any(found):
            return None
        choices = [pair or [_without_repeats(y)] for pair, y in zip(found, x.operands)]
        if isinstance(primitive, Reshape):
            return [_reshaped(bound, x.operands[0].shape, x.shape) for bound in choices[0]]
        if x.dtype not in FLOATS:
            raise _UnboundedError
        match primitive:
            case Add() | Cast() | Maximum() | Minimum() | Select():
                return [primitive(*(choice[end] for choice in choices)) for end in (0, -1)]
            case Multiply() | Negate() | Subtract() | Divide():
                if isinstance(primitive, Divide) and found[1]:
                    raise _UnboundedError
                corners = list(itertools.starmap(primitive, itertools.product(*choices)))
                return functools.reduce(minimum, corners), functools.reduce(maximum, corners)
            case Tanh():
                # Zero times a bound keeps a NaN.
                return [bound * 0 + limit for bound, limit in zip(choices[0], (-1, 1))]
        raise _UnboundedError


class LiveColumns(NamedTuple):
    """Each row's first column that may have a weight, and the one after its last."""

    bounds: _Bounds
    first: Value
    last: Value

    def span(self, partners: Sequence[Value]) -> list[Value]:
        """These columns for every row of the scores, or all if a partner is not moderate."""
        bounds, (*rows, columns) = self.bounds, self.bounds.shape
        largest = functools.reduce(maximum, map(bounds.magnitude, [*bounds.products, *partners]))
        is_tall, width = (primitives.constant(size, INT64) for size in (bounds.is_tall, columns))
        skips = (largest < _MODERATE) & (is_tall > 0) & (width <= extremes(INT32)[1])
        ends = (self.first, 0), (self.last, width)
        return [
            materialize(primitives.broadcast_to(select(skips, *pair), (*rows, 1))) for pair in ends
        ]


def live_columns(logits: Value) -> LiveColumns | None:
    """None where the logits show no mask that varies along their rows, or are too few."""
    *others, columns = logits.shape
    if not others or always_ordered(others[-1], _FEWEST_ROWS - 1):
        return None
    if always_ordered(columns, _FEWEST_COLUMNS - 1):
        return None
    bounds, axes = _Bounds(logits.shape), [logits.ndim - 1]
    try:
        lower, upper = bounds.interval(logits) or (None, None)
    except _UnboundedError:
        return None
    if lower is None or upper is None or lower.shape[-1] != columns:
        return None
    least_peak = primitives.reduce_max(primitives.widen(lower), axes)
    # An infinite peak makes the whole row NaN. `exp` gives zero below these limits.
    gap = primitives.widen(upper) - (least_peak + least_peak * 0)
    is_dead = gap < (-750 if gap.dtype == FLOAT64 else -110)
    positions, end = primitives.iota(gap.shape, tuple(axes), INT32), extremes(INT32)[1]
    first = primitives.reduce_min(select(is_dead, end, positions), axes)
    last = primitives.reduce_max(select(is_dead, 0, positions), axes)
    return LiveColumns(bounds, cast(first, INT64), cast(last, INT64) + 1)
