"""Diagonals, bands and triangles of matrices."""

from __future__ import annotations

from typing import Any, Literal

from sporule._core import check
from sporule._core.check import Axes, Real, Size
from sporule._core.tensor import Tensor
from sporule._ops.operator import Operator
from sporule._ops.spellings import entry, function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Dim, Shape, always_ordered, larger, product, smaller
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import constant, equal, iota, maximum, minimum, reshape, select
from sporule_runtime.dtypes import ANY, FLOAT32, INT32, INT64, NUMBERS, DType

_Alignment = Literal["RIGHT_LEFT", "LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT"]


def _number(size: Dim) -> Value:
    return constant(size, INT64)


def _offsets(shape: Shape) -> Value:
    """How far each element of a matrix is to the right of the main diagonal."""
    return iota(shape[-2:], (1,)) - iota(shape[-2:], (0,))


def _on_diagonal(shape: Shape) -> Value:
    # Narrower numbers are compared twice as fast.
    shape = shape[-2:]
    dtype = INT32 if all(always_ordered(size, 1 << 31) for size in shape) else INT64
    return equal(iota(shape, (1,), dtype), iota(shape, (0,), dtype))


def _from_matrices(x: Value, rows: Value, columns: Value, inside: Value, other: Value) -> Value:
    """The elements of each matrix at some positions, and `other` where those are not `inside`."""
    batch = x.shape[:-2]
    # A spare row and column give even an empty matrix a place that is safe to read.
    x = primitives.pad(x, (0,) * x.ndim, (0,) * len(batch) + (1, 1))
    shape = (*batch, *inside.shape)
    places = (primitives.broadcast_to(select(inside, at, 0), shape) for at in (rows, columns))
    return select(inside, primitives.Gather((*range(len(batch)), None, None))(x, *places), other)


class Eye(Operator):
    """Makes a matrix with ones on its diagonal and zeros elsewhere.

    Args:
        n: The number of rows.
        m: The number of columns, by default `n`.
        dtype: The dtype of the result, by default float32.

    Returns:
        A tensor of shape `(n, m)`.

    Examples:
        >>> ops.eye(2).tolist()
        [[1.0, 0.0], [0.0, 1.0]]
    """

    def compute(self, n: Size, m: Size | None = None, dtype: DType | None = None) -> Value:
        check.sizes("n", shape := (n, n if m is None else m))
        return primitives.cast(_on_diagonal(shape), dtype or FLOAT32)


class Tril(Operator, dtypes=ANY):
    """Zeroes what lies above a diagonal of each matrix."""

    diagonal: Size = 0

    def compute(self, x: Value) -> Value:
        check.rank("x", x, 2)
        return select(_offsets(x.shape) <= _number(self.diagonal), x, 0)


class Triu(Tril):
    """Zeroes what lies below a diagonal of each matrix."""

    def compute(self, x: Value) -> Value:
        check.rank("x", x, 2)
        return select(_offsets(x.shape) >= _number(self.diagonal), x, 0)


@method()
def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    """Zeroes what lies above a diagonal of each matrix."""
    return Tril(diagonal)(input)


@method()
def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    """Zeroes what lies below a diagonal of each matrix."""
    return Triu(diagonal)(input)


@entry(ANY)
def matrix_band_part(x: Value, lower: int, upper: int) -> Value:
    """Keeps so many diagonals below and above the main one. A negative count keeps all."""
    check.rank("x", x, 2)
    x = x if lower < 0 else Triu(-lower).compute(x)
    return x if upper < 0 else Tril(upper).compute(x)


class MatrixBandPart(Operator, dtypes=ANY):
    """Keeps so many diagonals below and above the main one. A negative count keeps all."""

    def compute(self, x: Value, lower: int, upper: int) -> Value:
        return matrix_band_part(x, lower, upper)


@entry(ANY, "diagonal")
def diagonal(input: Value, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Value:
    """A diagonal over two axes, as the last axis."""
    check.rank("input", input, 2)
    pair = [check.axis("dim1", dim1, input.ndim), check.axis("dim2", dim2, input.ndim)]
    if pair[0] == pair[1]:
        check.refuse("dim2", "another axis than 'dim1'", dim2)
    x = primitives.transpose(input, [axis for axis in range(input.ndim) if axis not in pair] + pair)
    top, left = max(-offset, 0), max(offset, 0)
    shape = (*x.shape[:-2], larger(smaller(x.shape[-2] - top, x.shape[-1] - left), 0))
    steps = iota(shape, (x.ndim - 2,))
    return primitives.Gather((*range(x.ndim - 2), None, None))(x, steps + top, steps + left)


class Diag(Operator, dtypes=ANY):
    """The tensor of twice the rank that has the input on its diagonal."""

    def compute(self, input: Value) -> Value:
        check.rank("input", input, 1)
        on_diagonal = _on_diagonal((input.size, input.size))
        return reshape(select(on_diagonal, reshape(input, (input.size,)), 0), input.shape * 2)


class DiagPart(Operator, dtypes=ANY):
    """The inverse of `Diag`."""

    def compute(self, input_x: Value) -> Value:
        check.rank("input_x", input_x, 2)
        half = input_x.shape[: input_x.ndim // 2]
        square = reshape(check.shaped("input_x", input_x, half * 2), (product(half),) * 2)
        return reshape(diagonal(square), half)


class Trace(Operator, dtypes=NUMBERS):
    """The sum of a matrix's diagonal."""

    def compute(self, input: Value) -> Value:
        check.rank("input", input, 2, 2)
        return reshape(primitives.reduce_sum(diagonal(input), [0]), ())


class FillDiagonal(Operator, dtypes=NUMBERS):
    """Sets the main diagonal. With `wrap`, that of a tall matrix starts again after a gap."""

    fill_value: Real
    wrap: bool = False

    def compute(self, input_x: Value) -> Value:
        check.rank("input_x", input_x, 2)
        first, *others = (iota(input_x.shape, (axis,)) for axis in range(input_x.ndim))
        if self.wrap and input_x.ndim == 2:
            first = primitives.floor_modulo(first, _number(input_x.shape[1] + 1))
        chosen = equal(first, others[0])
        for other in others[1:]:
            chosen = chosen & equal(first, other)
        return select(chosen, self.fill_value, input_x)


@method("fill_diagonal")
def _fill_diagonal(self: Tensor, fill_value: Any, wrap: bool = False) -> Tensor:
    """A copy with its main diagonal set. With `wrap`, a tall matrix's starts again after a gap."""
    return FillDiagonal(fill_value, wrap)(self)


eye = function_of(Eye())
diag = function_of(Diag(), "diag")
trace = function_of(Trace(), "trace")


class _Band(Operator):
    """Diagonals `k[0]` to `k[1]` are packed in rows, the highest first, and padded to one length.

    `align` says on which side the upper ones lie, and then the lower ones.
    """

    align: _Alignment = "RIGHT_LEFT"

    @staticmethod
    def limits(k: Axes) -> tuple[int, int]:
        ends = (k,) if isinstance(k, int) else k
        if len(ends) not in (1, 2) or ends[0] > ends[-1]:
            check.refuse("k", "a diagonal, or the lowest and the highest", k)
        return ends[0], ends[-1]

    @staticmethod
    def longest(low: int, high: int, rows: Dim, columns: Dim) -> Dim:
        check.at_least("the count of rows", rows, max(-low, 0))
        check.at_least("the count of columns", columns, max(high, 0))
        return larger(smaller(rows + min(high, 0), columns - max(low, 0)), 0)

    def gap(self, offset: Value, longest: Dim, rows: Dim, columns: Dim) -> Value:
        """How much padding comes before each diagonal."""
        length = minimum(minimum(offset, 0) + _number(rows), _number(columns) - maximum(offset, 0))
        upper, lower = (side == "RIGHT" for side in self.align.split("_"))
        flags = (constant(flag, INT64) for flag in (upper, lower))
        return (_number(longest) - length) * select(offset > 0, *flags)

    def unpacked(self, name: str, packed: Value, k: Axes, base: Value) -> Value:
        (low, high), (rows, columns) = self.limits(k), base.shape[-2:]
        batch, longest = base.shape[:-2], self.longest(low, high, rows, columns)
        band = (high - low + 1, longest) if low < high else (longest,)
        packed = check.shaped(name, packed, (*batch, *band))
        offset, grid = _offsets(base.shape), base.shape[-2:]
        along = minimum(iota(grid, (0,)), iota(grid, (1,))) + self.gap(offset, longest, *grid)
        packed = reshape(packed, (*batch, high - low + 1, longest))
        return _from_matrices(
            packed, high - offset, along, (offset >= low) & (offset <= high), base
        )


class MatrixDiagPartV3(_Band):
    """Packs diagonals `k[0]` to `k[1]` of each matrix in rows, the highest first."""

    def compute(self, x: Value, k: Axes, padding_value: Value) -> Value:
        check.rank("x", x, 2)
        (low, high), (rows, columns) = self.limits(k), x.shape[-2:]
        grid = high - low + 1, self.longest(low, high, rows, columns)
        offset = high - iota(grid, (0,))
        along = iota(grid, (1,)) - self.gap(offset, grid[1], rows, columns)
        row, column = along - minimum(offset, 0), along + maximum(offset, 0)
        inside = (along >= 0) & (row < _number(rows)) & (column < _number(columns))
        packed = _from_matrices(x, row, column, inside, reshape(padding_value, ()))
        return primitives.drop_axes(packed, [x.ndim - 2] if low == high else [])


class MatrixSetDiagV3(_Band):
    """Replaces diagonals `k[0]` to `k[1]` of each matrix with packed ones."""

    def compute(self, x: Value, diagonal: Value, k: Axes) -> Value:
        check.rank("x", x, 2)
        return self.unpacked("diagonal", diagonal, k, x)


class MatrixDiagV3(_Band):
    """Matrices with these packed diagonals. A size of -1 is the least that holds them."""

    def compute(
        self, x: Value, k: Axes, num_rows: int, num_cols: int, padding_value: Value
    ) -> Value:
        low, high = self.limits(k)
        band_rank = 2 if low < high else 1
        check.rank("x", x, band_rank)
        rows, columns = x.shape[-1] - min(high, 0), x.shape[-1] + max(low, 0)
        if num_rows < 0 and num_cols < 0:
            rows = columns = larger(rows, columns)
        grid = rows if num_rows < 0 else num_rows, columns if num_cols < 0 else num_cols
        shape = (*x.shape[:-band_rank], *grid)
        return self.unpacked("x", x, k, primitives.broadcast_to(reshape(padding_value, ()), shape))


def _padding(x: Tensor, value: Any) -> Tensor:
    return value if isinstance(value, Tensor) else Tensor(value, x.dtype)


def matrix_diag_part(
    x: Tensor, k: Any = 0, padding_value: Any = 0, align: Any = "RIGHT_LEFT"
) -> Any:
    """Packs diagonals `k[0]` to `k[1]` of each matrix in rows, the highest first."""
    return MatrixDiagPartV3(align)(x, k, _padding(x, padding_value))


def matrix_set_diag(x: Tensor, diagonal: Tensor, k: Any = 0, align: Any = "RIGHT_LEFT") -> Tensor:
    """Replaces diagonals `k[0]` to `k[1]` of each matrix with packed ones."""
    return MatrixSetDiagV3(align)(x, diagonal, k)


def matrix_diag(
    x: Tensor,
    k: Any = 0,
    num_rows: Any = -1,
    num_cols: Any = -1,
    padding_value: Any = 0,
    align: Any = "RIGHT_LEFT",
) -> Tensor:
    """Matrices with these packed diagonals."""
    return MatrixDiagV3(align)(x, k, num_rows, num_cols, _padding(x, padding_value))
