"""Cholesky, QR, LU and eigenvalue factorizations, and the systems that their factors solve."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.algebra.decompositions import _adjoint, _solve, _square
from sporule._ops.algebra.fourier import _as_complex
from sporule._ops.arrays.diagonals import Tril, Triu, _on_diagonal
from sporule._ops.inputs import Indices
from sporule._ops.operator import Operator
from sporule._ops.spellings import entry, function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Dim, smaller
from sporule_compiler.ir.graph import Data, Gradients, TensorType, Value
from sporule_compiler.primitives import cast, equal, matmul, reshape, select, slice_axis
from sporule_compiler.primitives.markers import CustomGradients
from sporule_compiler.transforms.effects import on_host
from sporule_runtime.dtypes import COMPLEX, FLOAT32, FLOAT64, FLOATS, NUMBERS, DType

_PRECISE = {FLOAT32, FLOAT64, *COMPLEX}


class _Factoring(Operator, dtypes=_PRECISE):
    pass


def _identity(size: Dim, dtype: DType) -> Value:
    return cast(_on_diagonal((size, size)), dtype)


def _triangle(x: Value, upper: bool, unit: bool = False) -> Value:
    x = (Triu if upper else Tril)().compute(x)
    return select(_on_diagonal(x.shape), 1, x) if unit else x


def _real(x: Value) -> Value:
    return cast(primitives.parts(x)[0], x.dtype)


def _mirrored(x: Value) -> Value:
    """The Hermitian matrix that has the lower triangle of `x`."""
    below = Tril(-1).compute(x)
    return select(_on_diagonal(x.shape), _real(x), below + _adjoint(below))


def _columns(x: Value, count: Dim) -> Value:
    return slice_axis(x, x.ndim - 1, 0, count)


def _solved(matrix: Value, rhs: Value, name: str = "rhs") -> Value:
    """`_solve`, for stacks that broadcast. `name` is that of `rhs`."""
    check.rank(name, rhs, 2)
    check.same_dtype(**{"matrix": matrix, name: rhs})
    rhs = check.shaped(name, rhs, (*rhs.shape[:-2], matrix.shape[-1], rhs.shape[-1]))
    batch = primitives.broadcast_shapes(matrix.shape[:-2], rhs.shape[:-2])
    return _solve(*(primitives.broadcast_to(x, (*batch, *x.shape[-2:])) for x in (matrix, rhs)))


def _cholesky_gradient(grad: Value, lower: Value) -> Value:
    inner = _mirrored(matmul(_adjoint(lower), grad)) * 0.5
    return _solve(_adjoint(lower), _adjoint(_solve(_adjoint(lower), inner)))


class Cholesky(_Factoring):
    """The lower `L` for which `L @ L.mH` is the input, or with `upper` its adjoint.

    A matrix that is not positive definite raises.
    """

    upper: bool = False

    def compute(self, input_x: Value) -> Value:
        x = _square("input_x", input_x, self.upper)
        (found,) = on_host(np.linalg.cholesky, [x.type], x)
        found = primitives.with_gradient(
            lambda grad, out, _: [_cholesky_gradient(grad, out)], found, x
        )
        return _adjoint(found) if self.upper else found


class CholeskySolve(_Factoring):
    """The solution of `A @ x = x1`, where `x2` is the Cholesky factor of `A`."""

    upper: bool = False

    def compute(self, x1: Value, x2: Value) -> Value:
        lower = _triangle(_square("x2", x2, self.upper), upper=False)
        return _solved(_adjoint(lower), _solved(lower, x1, "x1"))


class CholeskyInverse(CholeskySolve):
    """The inverse of the matrix that has this Cholesky factor."""

    def compute(self, x: Value) -> Value:  # type: ignore[override]
        x = _square("x", x)
        return super().compute(_identity(x.shape[-1], x.dtype), x)


@method()
def cholesky(input_x: Tensor, upper: bool = False) -> Tensor:
    """The lower `L` for which `L @ L.mH` is the input, or with `upper` its adjoint."""
    return Cholesky(upper)(input_x)


@method()
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    """The solution of `A @ x = input`, where `input2` is the Cholesky factor of `A`."""
    return CholeskySolve(upper)(input, input2)


@method()
def cholesky_inverse(input_x: Tensor, upper: bool = False) -> Tensor:
    """The inverse of the matrix that has this Cholesky factor."""
    return CholeskyInverse(upper)(input_x)


class MatrixTriangularSolve(_Factoring):
    """The solution of `matrix @ x = rhs` for one triangle of the matrix, or for its adjoint."""

    lower: bool = True
    adjoint: bool = False

    def compute(self, matrix: Value, rhs: Value) -> Value:
        matrix = _triangle(_square("matrix", matrix), not self.lower)
        return _solved(_adjoint(matrix) if self.adjoint else matrix, rhs)


@entry(_PRECISE, "triangular_solve")
def _triangular_solve(
    b: Value, A: Value, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> tuple[Value, Value]:
    """The solution of `A @ x = b` for one triangle of `A`, and a copy of `A`."""
    matrix = _triangle(A := _square("A", A), upper, unitriangular)
    found = _solved(primitives.swap_last_axes(matrix) if transpose else matrix, b, "b")
    return found, primitives.broadcast_to(A, (*found.shape[:-2], *A.shape[-2:]))


def _qr_rule(*values: Value) -> Gradients:
    for_q, for_r, q, r, a = values
    count, last = smaller(*a.shape[-2:]), a.ndim - 1
    if q.shape[-1] != count:
        raise NotImplementedError("For 'Qr', a tall matrix has no gradient with 'full_matrices'.")
    # The columns of a wide matrix beyond its square do not decide `q`.
    sizes = count, a.shape[-1] - count
    (square, _), (_, rest), (for_square, for_rest) = (
        primitives.split(x, last, sizes) for x in (r, a, for_r)
    )
    for_q = for_q + matmul(rest, _adjoint(for_rest))
    inner = _mirrored(matmul(square, _adjoint(for_square)) - matmul(_adjoint(for_q), q))
    leading = _adjoint(_solve(square, _adjoint(for_q + matmul(q, inner))))
    whole = primitives.concatenate([leading, matmul(q, for_rest)], last)
    return None, None, primitives.with_shape(whole, a.shape)


class Qr(_Factoring):
    """`q` with orthonormal columns and the upper triangular `r`, whose product is the input."""

    full_matrices: bool = False

    def compute(self, x: Value) -> list[Value]:
        check.rank("x", x, 2)
        *batch, rows, columns = x.shape
        inner = rows if self.full_matrices else smaller(rows, columns)
        mode: Any = "complete" if self.full_matrices else "reduced"
        types = tuple(
            TensorType((*batch, *shape), x.dtype) for shape in ((rows, inner), (inner, columns))
        )
        found = on_host(lambda x: np.linalg.qr(x, mode), types, x)
        return CustomGradients(types, _qr_rule).apply(*found, x)


@check.arguments
def qr(input: Tensor, mode: Literal["reduced", "complete", "r"] = "reduced") -> Any:
    """The factors `q` and `r`. "complete" makes `q` square, and "r" leaves it empty."""
    q, r = Qr(mode == "complete")(input)
    return (q.reshape(-1)[:0] if mode == "r" else q), r


@method("qr")
def _qr(self: Tensor, some: bool = True) -> Any:
    """The factors `q` and `r`. Without `some`, `q` is square."""
    return Qr(not some)(self)


@entry(_PRECISE, "geqrf")
def geqrf(input: Value) -> list[Value]:
    """`r` with the Householder vectors of `q` below its diagonal, and their scales."""

    def reflectors(x: Data) -> tuple[Data, Data]:
        packed, scales = np.linalg.qr(x, "raw")
        return packed.swapaxes(-1, -2), scales

    def rule(*values: Value) -> Gradients:
        raise NotImplementedError("For 'geqrf', there is no gradient. 'qr' has one.")

    check.rank("input", input, 2)
    types = input.type, TensorType((*input.shape[:-2], smaller(*input.shape[-2:])), input.dtype)
    return CustomGradients(types, rule).apply(*on_host(reflectors, types, input), input)


def _reflected(x: Value, tau: Value, other: Value, adjoint: bool = False) -> Value:
    """`q @ other`, where `q` is the product of the reflections that `geqrf` gives."""
    check.rank("tau", tau, 1)
    check.same_dtype(x=x, tau=tau, other=other)
    count = tau.shape[-1]
    check.at_least("each side of the matrix", smaller(*x.shape[-2:]), count)
    scales = reshape(check.shaped("tau", tau, (*x.shape[:-2], count)), (*x.shape[:-2], count, 1))
    vectors = _triangle(_columns(x, count), upper=False, unit=True)
    # All the reflections at once are `1 - vectors @ weights`.
    overlaps = _triangle(scales * matmul(_adjoint(vectors), vectors), upper=True, unit=True)
    weights = _solve(overlaps, scales * _adjoint(vectors))
    if adjoint:
        vectors, weights = _adjoint(weights), _adjoint(vectors)
    return other - matmul(vectors, matmul(weights, other))


class Orgqr(_Factoring):
    """The first columns of `q`, from the results of `geqrf`."""

    def compute(self, input: Value, input2: Value) -> Value:
        check.rank("input", input, 2)
        check.at_least("the number of rows", *input.shape[-2:])
        return _reflected(input, input2, cast(_on_diagonal(input.shape), input.dtype))


class Ormqr(_Factoring):
    """`q @ other`, or `other @ q`, from the results of `geqrf`. `transpose` takes `q.mH`."""

    left: bool = True
    transpose: bool = False

    def compute(self, x: Value, tau: Value, other: Value) -> Value:
        check.rank("x", x, 2)
        check.rank("other", other, 2)
        if self.left:
            return _reflected(x, tau, other, self.transpose)
        return _adjoint(_reflected(x, tau, _adjoint(other), not self.transpose))


orgqr = function_of(Orgqr(), "orgqr")


def ormqr(
    input: Tensor, tau: Tensor, other: Tensor, left: bool = True, transpose: bool = False
) -> Tensor:
    """`q @ other`, or `other @ q`, from the results of `geqrf`. `transpose` takes `q.mH`."""
    return Ormqr(left, transpose)(input, tau, other)


@method("ormqr")
def _ormqr(
    self: Tensor, input2: Tensor, input3: Tensor, left: bool = True, transpose: bool = False
) -> Tensor:
    """`ops.ormqr`, with `input2` for `tau` and `input3` for `other`."""
    return ormqr(self, input2, input3, left, transpose)


def _permutations(pivots: Data, identities: Data) -> Data:
    if ((pivots < 1) | (pivots > identities.shape[-1])).any():
        raise ValueError(f"'LU_pivots' must be in [1, {identities.shape[-1]}].")
    found = identities.copy()
    for *item, step in np.ndindex(pivots.shape):
        matrix, pair = found[tuple(item)], [step, int(pivots[*item, step]) - 1]
        matrix[:, pair] = matrix[:, pair[::-1]]
    return found


class LuUnpack(Operator, dtypes=NUMBERS | COMPLEX):
    """`P`, `L` and `U`, from LAPACK's packed factors and its pivots, which count from 1.

    What is not unpacked is empty.
    """

    unpack_data: bool = True
    unpack_pivots: bool = True

    def compute(self, LU_data: Value, LU_pivots: Indices) -> list[Value]:
        check.rank("LU_data", LU_data, 2)
        *batch, rows, columns = LU_data.shape
        count = smaller(rows, columns)
        found = [primitives.full((0,), 0, LU_data.dtype)] * 3
        if self.unpack_pivots:
            pivots = check.shaped("LU_pivots", LU_pivots, (*batch, count))
            start = primitives.broadcast_to(_identity(rows, LU_data.dtype), (*batch, rows, rows))
            found[:1] = on_host(_permutations, [start.type], pivots, start)
        if self.unpack_data:
            found[1] = _triangle(_columns(LU_data, count), upper=False, unit=True)
            found[2] = _triangle(slice_axis(LU_data, len(batch), 0, count), upper=True)
        return found


def lu_unpack(
    LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True
) -> Any:
    """`P`, `L` and `U`, from packed factors and their pivots. What is not unpacked is None."""
    order, *factors = LuUnpack(unpack_data, unpack_pivots)(LU_data, LU_pivots)
    return (order if unpack_pivots else None, *(factors if unpack_data else (None, None)))


class LuSolve(Operator, dtypes=FLOATS | COMPLEX, wide=True):
    """The solution of `A @ x = b`, from the packed LU factors of `A` and their pivots."""

    def compute(self, b: Value, LU_data: Value, LU_pivots: Indices) -> Value:
        order, lower, upper = LuUnpack().compute(_square("LU_data", LU_data), LU_pivots)
        return _solved(upper, _solved(matmul(order, lower), b, "b"))


lu_solve = function_of(LuSolve(), "lu_solve")


def _eigen_rule(*values: Value) -> Gradients:
    """As if the loss did not depend on the vectors' phases, which are arbitrary."""
    for_values, for_vectors, found, vectors, _ = values
    shape = (*found.shape[:-1], 1, found.shape[-1])
    row, back, on_diagonal = reshape(found, shape), _adjoint(vectors), _on_diagonal(vectors.shape)
    turns = matmul(back, for_vectors)
    stretches = primitives.reduce_sum(
        select(on_diagonal, primitives.parts(turns)[0], 0), [turns.ndim - 2]
    )
    turns = turns - matmul(back, vectors) * cast(stretches, turns.dtype)
    # Vectors that the loss does not use must not fail on equal eigenvalues.
    gaps = primitives.conjugate(row - primitives.swap_last_axes(row))
    inner = turns / select(on_diagonal | (equal(turns, 0) & equal(gaps, 0)), 1, gaps)
    inner = select(on_diagonal, reshape(for_values, shape), inner)
    return None, None, _solve(back, matmul(inner, back))


class Eig(_Factoring):
    """The complex eigenvalues, and the eigenvectors as columns, or without `compute_v` a zero."""

    compute_v: bool = False

    def compute(self, x: Value) -> list[Value]:
        wide = _as_complex(x := _square("x", x))
        types = TensorType(x.shape[:-1], wide.dtype), wide.type
        found, vectors = CustomGradients(types, _eigen_rule).apply(
            *on_host(np.linalg.eig, types, x), wide
        )
        return [found, vectors if self.compute_v else primitives.constant(0, wide.dtype)]


def eig(A: Tensor) -> Any:
    """The complex eigenvalues of each matrix, and its eigenvectors as columns."""
    return Eig(True)(A)


@method()
def eigvals(A: Tensor) -> Tensor:
    """The complex eigenvalues of each matrix."""
    return Eig()(A)[0]
