"""Inverses, determinants and decompositions, which run on the host in LAPACK."""

from __future__ import annotations

import numpy as np

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.operator import Operator
from sporule._ops.spellings import function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import smaller
from sporule_compiler.ir.graph import Data, Gradients, TensorType, Value
from sporule_compiler.primitives import conjugate, matmul, select, swap_last_axes, with_gradient
from sporule_compiler.primitives.markers import CustomGradients
from sporule_compiler.transforms.effects import on_host
from sporule_runtime.dtypes import COMPLEX, FLOAT32, FLOAT64


class _Lapack(Operator, dtypes=(FLOAT32, FLOAT64)):
    pass


def _adjoint(x: Value) -> Value:
    return conjugate(swap_last_axes(x))


def _square(name: str, x: Value, transposed: bool = False) -> Value:
    check.rank(name, x, 2)
    x = check.shaped(name, x, (*x.shape[:-1], x.shape[-2]))
    return _adjoint(x) if transposed else x


def _inverse(x: Value) -> Value:
    def rule(grad: Value, out: Value, x: Value) -> Gradients:
        return [-matmul(matmul(_adjoint(out), grad), _adjoint(out))]

    return with_gradient(rule, on_host(np.linalg.inv, [x.type], x)[0], x)


def _solve(matrix: Value, rhs: Value) -> Value:
    def rule(grad: Value, out: Value, matrix: Value, rhs: Value) -> Gradients:
        for_rhs = _solve(_adjoint(matrix), grad)
        return -matmul(for_rhs, _adjoint(out)), for_rhs

    return with_gradient(rule, on_host(np.linalg.solve, [rhs.type], matrix, rhs)[0], matrix, rhs)


def _for_each_matrix(scale: Value) -> Value:
    return primitives.reshape(scale, (*scale.shape, 1, 1))


def _cofactors_on_host(matrices: Data) -> Data:
    x = matrices.astype(np.result_type(matrices, np.float64))
    found = np.empty_like(x)
    with np.errstate(all="ignore"):
        signs, logarithms = np.linalg.slogdet(x)
        is_regular = signs != 0
        inverses = np.linalg.inv(x[is_regular])
        # The determinant may be out of range where its root and the cofactors are not.
        root = np.exp(logarithms[is_regular] / 2)[..., None, None]
        found[is_regular] = inverses * root * root * signs[is_regular][..., None, None]
        is_singular = ~is_regular & np.isfinite(x).all((-2, -1))
        found[~is_regular] = np.nan
        # With no inverse, each singular value gives way to the product of the others.
        u, s, v = np.linalg.svd(x[is_singular])
        others = np.where(np.eye(s.shape[-1], dtype=bool), 1, s[..., None, :]).prod(-1)
        turns = (np.linalg.det(u) * np.linalg.det(v))[..., None, None]
        found[is_singular] = turns * (u * others[..., None, :] @ v).conj().swapaxes(-1, -2)
        return found.swapaxes(-1, -2).astype(matrices.dtype)


def _cofactors(x: Value) -> Value:
    """The slope of the determinant. A singular matrix has one too, but its own slope raises."""

    def rule(grad: Value, out: Value, x: Value) -> Gradients:
        out, inverse = conjugate(out), _adjoint(_inverse(x))
        along = primitives.reduce_sum(grad * out, [x.ndim - 2, x.ndim - 1])
        return [along * inverse - matmul(matmul(out, swap_last_axes(grad)), inverse)]

    return with_gradient(rule, on_host(_cofactors_on_host, [x.type], x)[0], x)


class MatrixInverse(_Lapack, dtypes={FLOAT32, FLOAT64, *COMPLEX}):
    """The inverse of each matrix, or with `adjoint` of its adjoint. A singular one raises."""

    adjoint: bool = False

    def compute(self, x: Value) -> Value:
        return _inverse(_square("x", x, self.adjoint))


class MatrixSolve(_Lapack):
    """The solution of `matrix @ x = rhs`, or with `adjoint` that for the transposed matrix."""

    adjoint: bool = False

    def compute(self, matrix: Value, rhs: Value) -> Value:
        check.same_dtype(matrix=matrix, rhs=rhs)
        matrix = _square("matrix", matrix, self.adjoint)
        return _solve(matrix, check.shaped("rhs", rhs, (*matrix.shape[:-1], *rhs.shape[-1:])))


class MatrixDeterminant(_Lapack, dtypes={FLOAT32, FLOAT64, *COMPLEX}):
    """The determinant of each matrix."""

    def compute(self, x: Value) -> Value:
        x = _square("x", x)
        (found,) = on_host(np.linalg.det, [TensorType(x.shape[:-2], x.dtype)], x)
        return with_gradient(
            lambda grad, _, x: [_for_each_matrix(grad) * conjugate(_cofactors(x))], found, x
        )


class LogMatrixDeterminant(_Lapack):
    """The sign of each determinant, and the logarithm of its size."""

    def compute(self, x: Value) -> tuple[Value, Value]:
        x = _square("x", x)
        sign, size = on_host(np.linalg.slogdet, [TensorType(x.shape[:-2], x.dtype)] * 2, x)
        return sign, with_gradient(
            lambda grad, _, x: [_for_each_matrix(grad) * _adjoint(_inverse(x))], size, x
        )


def _decomposition_rule(*values: Value) -> Gradients:
    (for_s, for_u, for_v), (s, u, v) = values[:3], values[3:6]
    count = s.shape[-1]
    row = primitives.reshape(s, (*s.shape[:-1], 1, count))
    column, grid = swap_last_axes(row), (count, count)
    on_diagonal = primitives.equal(primitives.iota(grid, (0,)), primitives.iota(grid, (1,)))

    def divided(a: Value, b: Value) -> Value:
        # Vectors that the loss does not use must not fail on equal or zero singular values.
        unused = primitives.equal(a, 0) & primitives.equal(b, 0)
        return a / select(unused, 1, b)

    turns = [matmul(swap_last_axes(a), b) for a, b in ((u, for_u), (v, for_v))]
    left, right = (turn - swap_last_axes(turn) for turn in turns)
    inner = divided(left * row + column * right, row * row - column * column)
    inner = select(on_diagonal, primitives.reshape(for_s, row.shape), inner)
    beyond_u = divided(for_u - matmul(u, turns[0]), row)
    beyond_v = divided(for_v - matmul(v, turns[1]), row)
    total = matmul(matmul(u, inner) + beyond_u, swap_last_axes(v))
    return None, None, None, total + matmul(u, swap_last_axes(beyond_v))


def _no_rule(*values: Value) -> Gradients:
    raise NotImplementedError("For 'Svd', there is no gradient with 'full_matrices'.")


class Svd(_Lapack):
    """The singular values, and `u` and `v` such that `a = u @ diag(s) @ v.T`.

    Without `compute_uv`, those two are vectors of one zero.
    """

    full_matrices: bool = False
    compute_uv: bool = True

    def compute(self, a: Value) -> list[Value]:
        check.rank("a", a, 2)
        *batch, rows, columns = a.shape
        count, is_full = smaller(rows, columns), self.full_matrices and self.compute_uv

        def decompose(matrix: np.ndarray) -> tuple[np.ndarray, ...]:
            u, s, turned = np.linalg.svd(matrix, is_full)
            return s, u, turned.swapaxes(-1, -2)

        shapes = [(count,), *((size, size if is_full else count) for size in (rows, columns))]
        types = tuple(TensorType((*batch, *shape), a.dtype) for shape in shapes)
        rule = _no_rule if is_full else _decomposition_rule
        s, u, v = CustomGradients(types, rule).apply(*on_host(decompose, types, a), a)
        return [s, u, v] if self.compute_uv else [s, *[primitives.full((1,), 0, a.dtype)] * 2]


inverse = function_of(MatrixInverse(), "inverse")
det = matrix_determinant = function_of(MatrixDeterminant(), "det", "matrix_determinant")
slogdet = log_matrix_determinant = function_of(
    LogMatrixDeterminant(), "slogdet", "log_matrix_determinant"
)


def matrix_solve(matrix: Tensor, rhs: Tensor, adjoint: bool = False) -> Tensor:
    """The solution of `matrix @ x = rhs`."""
    return MatrixSolve(adjoint)(matrix, rhs)


@method()
def svd(input: Tensor, full_matrices: bool = False, compute_uv: bool = True) -> object:
    """The singular values, and with `compute_uv` also `u` and `v`."""
    found = Svd(full_matrices, compute_uv)(input)
    return found if compute_uv else found[0]
