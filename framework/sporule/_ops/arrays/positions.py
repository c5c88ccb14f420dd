"""Ops that give positions, and sequences of numbers made by a rule."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from sporule._core import check
from sporule._core import dtypes as public
from sporule._core.check import Index, Real, Size
from sporule._core.tensor import Tensor
from sporule._ops.arrays.creation import arange
from sporule._ops.arrays.diagonals import _offsets
from sporule._ops.arrays.rearranging import repeat_interleave
from sporule._ops.arrays.selection import _coordinates, _flat, _unravelled, nonzero
from sporule._ops.arrays.shapes import Stack, concat
from sporule._ops.arrays.sorting import searchsorted, sort
from sporule._ops.inputs import Indices, Operand
from sporule._ops.operator import Operator
from sporule._ops.spellings import method
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import larger, product
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, constant, iota, select
from sporule_runtime.dtypes import FLOAT64, INT32, INT64, NUMBERS, DType


@method()
@check.arguments
def argwhere(input: Tensor) -> Tensor:
    """A row of coordinates for each element that is not zero."""
    return nonzero(input) if input.ndim else nonzero(input.ravel())[:, :0]


@method()
def msort(input: Tensor) -> Tensor:
    """The elements, sorted along the first axis."""
    return sort(input, 0)[0]


@check.arguments
def bucketize(
    input: Tensor,
    boundaries: Tensor | Sequence[Real],
    *,
    out_int32: bool = True,
    right: bool = False,
) -> Tensor:
    """How many ascending boundaries are below each element, or with `right` not above it."""
    if not isinstance(boundaries, Tensor):
        if list(boundaries) != sorted(boundaries):
            check.refuse("boundaries", "in ascending order", boundaries)
        # A float32 element of 0.1 lies on a boundary of 0.1.
        dtype = input.dtype if input.is_floating_point() else public.float64
        boundaries = Tensor(list(boundaries), dtype)
    check.rank("boundaries", boundaries, 1, 1)
    if boundaries.dtype is not input.dtype:
        boundaries, input = boundaries.double(), input.double()
    return searchsorted(boundaries, input, out_int32=out_int32, right=right)


class Bucketize(Operator):
    """How many of the ascending boundaries are not above each element."""

    boundaries: tuple[Real, ...]

    def __call__(self, input: Tensor) -> Tensor:
        return bucketize(input, self.boundaries, right=True)


class TrilIndices(Operator):
    """The rows and then the columns of the places on and below a diagonal of a matrix."""

    row: Index
    col: Index
    offset: int = 0
    dtype: public.Type = public.int32

    _side: ClassVar[int] = -1

    def compute(self) -> Value:
        check.dtype("dtype", self.dtype.numpy, (INT32, INT64))
        inside = (_offsets((self.row, self.col)) - self.offset) * self._side >= 0
        return cast(Stack().compute(_coordinates(inside)), self.dtype.numpy)


class TriuIndices(TrilIndices):
    """The rows and then the columns of the places on and above a diagonal of a matrix."""

    _side = 1


def tril_indices(row: int, col: int, offset: int = 0, *, dtype: Any = public.int64) -> Tensor:
    """The rows and then the columns of the places on and below a diagonal of a matrix."""
    return TrilIndices(row, col, offset, dtype)()


def triu_indices(row: int, col: int, offset: int = 0, *, dtype: Any = public.int64) -> Tensor:
    """The rows and then the columns of the places on and above a diagonal of a matrix."""
    return TriuIndices(row, col, offset, dtype)()


class UnravelIndex(Operator):
    """The coordinates in the shape `dims` of each flat position, with a row for each axis."""

    def compute(self, indices: Indices, dims: tuple[check.Count, ...]) -> Value:
        check.rank("indices", indices, 0, 1)
        check.at_least("the length of 'dims'", len(dims), 1)
        flat = cast(primitives.check_index(indices, product(dims), wraps=False), INT64)
        return cast(Stack().compute(_unravelled(flat, dims)), indices.dtype)


class _Spaced(Operator, dtypes=NUMBERS):
    """Even steps, or `base` to those powers, with no rounding before the last."""

    def _common_dtype(self, operands: dict[str, DType | type]) -> DType:
        return FLOAT64

    def compute(
        self, start: Operand, end: Operand, steps: Size, dtype: DType, base: Real | None = None
    ) -> Value:
        check.at_least("'steps'", steps, 0)
        first, last = check.scalar("start", start), check.scalar("end", end)
        taken, gaps = iota((steps,), (0,), FLOAT64), constant(larger(steps - 1, 1), FLOAT64)
        step = (last - first) / gaps
        # Counting from the nearer end makes both ends exact.
        numbers = select(taken * 2 < gaps, first + step * taken, last - step * (gaps - taken))
        if base is not None:
            numbers = primitives.power(constant(base, FLOAT64), numbers)
        return cast(numbers, dtype)


def logspace(
    start: Any, end: Any, steps: int, base: float = 10, *, dtype: Any = public.float32
) -> Tensor:
    """`base` to `steps` powers, which go evenly from `start` to `end`."""
    return _Spaced()(start, end, steps, dtype or public.float32, base)


class LogSpace(Operator):
    """`base` to `steps` powers, which go evenly from `start` to `end`."""

    steps: Index = 10
    base: check.NotNegative = 10
    dtype: public.Type = public.float32

    def __call__(self, start: Tensor, end: Tensor) -> Tensor:
        return logspace(start, end, self.steps, self.base, dtype=self.dtype)


class _RangeLengths(Operator, dtypes=NUMBERS):
    def compute(self, starts: Value, limits: Value, deltas: Value) -> list[Value]:
        check.same_dtype(starts=starts, limits=limits, deltas=deltas)
        check.rank("starts", starts, 0, 1)
        check.shaped("limits", limits, starts.shape)
        check.shaped("deltas", deltas, starts.shape)
        starts, limits, deltas = map(_flat, (starts, limits, deltas))
        fault = primitives.runtime_assert(primitives.not_equal(deltas, 0), "no delta may be 0.")
        back = primitives.floor(cast(starts - limits, FLOAT64) / cast(deltas, FLOAT64))
        return [starts, deltas, primitives.maximum(-cast(back, INT64), 0) + fault]


class RaggedRange(Operator):
    """Several ranges end to end: where each starts and the last ends, and then their numbers."""

    Tsplits: public.Type

    def _validate(self) -> None:
        check.dtype("Tsplits", self.Tsplits.numpy, (INT32, INT64))

    def __call__(self, starts: Tensor, limits: Tensor, deltas: Tensor) -> tuple[Tensor, Tensor]:
        starts, deltas, lengths = _RangeLengths()(starts, limits, deltas)
        splits = concat([lengths.new_zeros(1), lengths.cumsum(0)])
        owners = repeat_interleave(arange(lengths.size), lengths)
        taken = (arange(owners.size) - splits[owners]).to(starts.dtype)
        return splits.to(self.Tsplits), starts[owners] + deltas[owners] * taken
