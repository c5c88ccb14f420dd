"""Running extremes and log-sums, and the differences and integrals of neighbours."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator
from typing import Any, ClassVar

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.arrays.sorting import _is_nan, _picked
from sporule._ops.operator import Operator, bit_length
from sporule._ops.promotion import promote
from sporule._ops.spellings import entry, method
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import larger
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import equal, move_axis, reshape, select
from sporule_runtime.dtypes import ANY, BOOL, FLOATS, INT32


def _axis_last(x: Value, axis: int) -> Value:
    axis = check.axis("axis", axis, x.ndim)
    return move_axis(x, axis, -1) if x.ndim else reshape(x, (1,))


def _axis_back(rows: Value, axis: int, like: Value) -> Value:
    return move_axis(rows, -1, axis % like.ndim) if like.ndim else reshape(rows, ())


def _doubling_steps(rows: Value) -> Iterator[tuple[Value, Value]]:
    """For 1, 2, 4 and so on: the position that far before each, and whether there is one."""
    places = primitives.iota(rows.shape, (rows.ndim - 1,))
    for bit in range(bit_length(rows.shape[-1] - 1)):
        yield primitives.maximum(places - (1 << bit), 0), places >= 1 << bit


class Cummax(Operator):
    """The largest element so far along an axis, and where it last occurred. NaN propagates."""

    axis: int

    _largest: ClassVar[bool] = True

    def compute(self, input: Value) -> tuple[Value, Value]:
        rows = _axis_last(input, self.axis)
        best = primitives.stop_gradient(rows)
        found = primitives.iota(rows.shape, (rows.ndim - 1,))
        for earlier, _ in _doubling_steps(rows):
            rival = _picked(best, earlier)
            stays = (best >= rival if self._largest else best <= rival) | _is_nan(best)
            best, found = select(stays, best, rival), select(stays, found, _picked(found, earlier))
        values = _axis_back(_picked(rows, found), self.axis, input)
        return values, _axis_back(found, self.axis, input)


class Cummin(Cummax):
    """The smallest element so far along an axis, and where it last occurred. NaN propagates.

    As in MindSpore, the positions are int32, though those of `Cummax` are int64.
    """

    _largest = False

    def compute(self, input: Value) -> tuple[Value, Value]:
        values, positions = super().compute(input)
        length = input.shape[self.axis] if input.ndim else 1
        return values, primitives.as_positions(positions, length, INT32)


@method()
def cummax(input: Tensor, axis: int) -> Any:
    """The largest element so far along an axis, and where it last occurred."""
    return Cummax(axis)(input)


@method()
def cummin(input: Tensor, axis: int) -> Any:
    """The smallest element so far along an axis, and where it last occurred."""
    return Cummin(axis)(input)


def _log_of_sum(first: Value, second: Value) -> Value:
    most = primitives.stop_gradient(primitives.maximum(first, second))
    shift = select(primitives.absolute(most) < math.inf, most, 0)
    total = primitives.exp(first - shift) + primitives.exp(second - shift)
    # Masked elements must not make the gradient of the others NaN.
    is_empty = equal(total, 0)
    return select(is_empty, -math.inf, primitives.log(select(is_empty, 1, total)) + shift)


class CumulativeLogsumexp(Operator, dtypes=FLOATS, wide=True):
    """`log(cumsum(exp(x)))`, without overflow. With `exclusive`, each leaves out its own term."""

    exclusive: bool = False
    reverse: bool = False

    def compute(self, x: Value, axis: int) -> Value:
        rows = _axis_last(x, axis)
        flipped = [rows.ndim - 1] if self.reverse else []
        rows = primitives.flip(rows, flipped)
        if self.exclusive:
            rows = primitives.pad_to(rows, (*[0] * (rows.ndim - 1), 1), rows.shape, -math.inf)
        for earlier, exists in _doubling_steps(rows):
            rows = _log_of_sum(rows, select(exists, _picked(rows, earlier), -math.inf))
        return _axis_back(primitives.flip(rows, flipped), axis, x)


@method()
def logcumsumexp(input: Tensor, axis: int) -> Tensor:
    """`log(cumsum(exp(input)))` along an axis, without overflow."""
    return CumulativeLogsumexp()(input, axis)


def _neighbours(x: Value, axis: int) -> tuple[Value, Value]:
    count = larger(x.shape[axis] - 1, 0)
    earlier = primitives.slice_axis(x, axis, 0, count)
    return earlier, primitives.slice_axis(x, axis, x.shape[axis] - count, count)


@entry(ANY, "diff", aliases="dim=axis")
def diff(
    x: Value,
    n: check.Index = 1,
    axis: int = -1,
    prepend: Value | None = None,
    append: Value | None = None,
) -> Value:
    """Each element less the one before it, `n` times over. Bools give whether the two differ.

    `prepend` and `append` are first joined to the ends of the axis.
    """
    check.rank("x", x, 1)
    axis = check.axis("axis", axis, x.ndim)
    parts = [part for part in (prepend, x, append) if part is not None]
    if n and parts[1:]:
        dtype = functools.reduce(promote, (part.dtype for part in parts))
        x = primitives.concatenate([primitives.cast(part, dtype) for part in parts], axis)
    for _ in range(n):
        earlier, later = _neighbours(x, axis)
        x = primitives.not_equal(later, earlier) if x.dtype == BOOL else later - earlier
    return x


@entry(wide=True)
def trapz(y: Value, x: Value | None = None, dx: check.Real = 1.0, dim: int = -1) -> Value:
    """The integral along `dim` by the trapezoid rule, with samples at `x` or else `dx` apart."""
    check.rank("y", y, 1)
    axis = check.axis("dim", dim, y.ndim)
    earlier, later = _neighbours(y, axis)
    areas = (earlier + later) * (dx / 2 if x is None else 0.5)
    if x is not None:
        check.rank("x", x, 1, y.ndim)
        if x.ndim == 1:
            x = reshape(x, primitives.replaced((1,) * y.ndim, axis, x.size))
        x = reshape(x, (1,) * (y.ndim - x.ndim) + x.shape)
        x = check.shaped("x", x, primitives.replaced(x.shape, axis, y.shape[axis]))
        start, end = _neighbours(primitives.cast(x, y.dtype), axis)
        areas = areas * (end - start)
    return primitives.drop_axes(primitives.reduce_sum(areas, [axis]), [axis])
