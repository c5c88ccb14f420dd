"""Factorizations, the systems that they solve, and products of vectors."""

import numpy as np
from scipy import linalg

from . import ALL, FLOATS, NUMBERS, ROUGH, Bad, Draw, Sample, positive, record

DOUBLES = np.float32, np.float64
NOT_SQUARE = [Bad(ValueError, "shape", [2, 3])]


def near(matrix, spread=0.2):
    """Random matrices about a well-conditioned one. Only floats can be drawn so."""
    return Draw(list(np.shape(matrix)), (np.subtract(matrix, spread), np.add(matrix, spread)))


def dominant(*shape):
    return near(np.broadcast_to(np.eye(*shape[-2:]) * 2 + 0.3, shape))


# The first sample is drawn in every dtype.
SMALL, SQUARES = positive([2, 1, 1]), dominant(2, 3, 3)
SYMMETRIC = near([[[4, 1, 0.5], [1, 3, -1], [0.5, -1, 5]]], 0)


def system(name, reference, samples, spellings="", bad=(), dtypes=DOUBLES, **options):
    record(name, reference, samples, dtypes, spellings, bad, **ROUGH | options)


def product_of(factor, upper):
    return np.triu(factor).mT @ np.triu(factor) if upper else np.tril(factor) @ np.tril(factor).mT


system(
    "Cholesky",
    lambda x, upper=False: np.linalg.cholesky((x + x.mT) / 2, upper=upper),
    [Sample(SMALL), Sample(SYMMETRIC), Sample(SYMMETRIC, upper=True)],
    "cholesky .cholesky",
    [*NOT_SQUARE, Bad(ValueError, "positive definite", -np.eye(2, dtype=np.float32))],
)
system(
    "CholeskySolve",
    lambda b, x, upper=False: np.linalg.solve(product_of(x, upper), b),
    [Sample([1, 2], SMALL), Sample([2, 3, 2], SQUARES, upper=True)],
    "cholesky_solve .cholesky_solve",
)
system(
    "CholeskyInverse",
    lambda x, upper=False: np.linalg.inv(product_of(x, upper)),
    [Sample(SMALL, upper=True), Sample(SQUARES)],
    "cholesky_inverse .cholesky_inverse",
)


def triangular(b, a, upper=True, transpose=False, unitriangular=False):
    kept = np.triu(a) if upper else np.tril(a)
    kept = np.where(np.eye(a.shape[-1]) * unitriangular, 1, kept)
    return np.linalg.solve(kept.mT if transpose else kept, b), a


system(
    "MatrixTriangularSolve",
    lambda a, b, lower=True, adjoint=False: triangular(b, a, not lower, adjoint)[0],
    [Sample(SMALL, [1, 2], lower=False), Sample(SQUARES, [2, 3, 2], adjoint=True)],
    bad=[Bad(ValueError, "rhs shape", [2, 2], [3, 1])],
)
system(
    "mint.triangular_solve",
    triangular,
    [Sample([1, 2], SMALL), Sample([3, 2], SQUARES, False, True, True), Sample([3, 2], SQUARES)],
    ".triangular_solve",
)
system(
    "Qr",
    lambda x, full_matrices=False: np.linalg.qr(x, "complete" if full_matrices else "reduced"),
    [Sample(positive([3, 1])), Sample(dominant(2, 4, 3)), Sample(dominant(2, 4))],
)
system("qr", np.linalg.qr, [Sample(positive([2, 1]))], ".qr mint.linalg.qr")


def packed(x):
    reflectors, scales = np.linalg.qr(x, "raw")
    return reflectors.mT, scales


def reflections(x, scales):
    vectors, q = np.tril(x, -1) + np.eye(*x.shape), np.eye(len(x))
    for vector, scale in zip(vectors.T, scales):
        q = q @ (np.eye(len(x)) - scale * np.outer(vector, vector))
    return q


def reflected(x, scales, other, left=True, transpose=False):
    q = reflections(x, scales).T if transpose else reflections(x, scales)
    return q @ other if left else other @ q


system("geqrf", packed, [Sample([2, 4, 3])], ".geqrf", differentiable=False)
system(
    "Orgqr",
    lambda x, scales: reflections(x, scales)[:, : x.shape[1]],
    [Sample([4, 3], [2])],
    "orgqr .orgqr",
    [Bad(ValueError, "rows", [2, 3], [2])],
    domain=(-1, 1),
)
system(
    "Ormqr",
    reflected,
    [Sample([4, 3], [3], [4, 2], transpose=True), Sample([4, 3], [3], [2, 4], left=False)],
    "ormqr .ormqr",
    domain=(-1, 1),
)

PIVOTS = np.int32([3, 3, 3])


def unpacked(x, pivots):
    order, count = np.eye(len(x), dtype=x.dtype), min(x.shape)
    for step, pivot in enumerate(pivots):
        order[[step, pivot - 1]] = order[[pivot - 1, step]]
    return (
        order.T,
        np.tril(x[:, :count], -1) + np.eye(len(x), count, dtype=x.dtype),
        np.triu(x[:count]),
    )


system(
    "LuUnpack",
    unpacked,
    [Sample([4, 3], PIVOTS), Sample([3, 4], PIVOTS)],
    "lu_unpack",
    [Bad(ValueError, "LU_pivots", [3, 3], PIVOTS + 1)],
    NUMBERS,
)
system(
    "LuSolve",
    lambda b, x, pivots: linalg.lu_solve((x, pivots - 1), b),
    [Sample([1, 2], positive([1, 1]), np.int32([1])), Sample([3, 2], dominant(3, 3), PIVOTS)],
    "lu_solve .lu_solve",
    dtypes=FLOATS,
)


def eigen(x, compute_v=True):
    values, vectors = np.linalg.eig(x)
    return values + 0j, vectors + 0j if compute_v else 0j


SPREAD = Sample(near([[1, -2, 0], [2, 1, 0], [0, 0, 4]]))
system("Eig", eigen, [Sample(SMALL, compute_v=False)], bad=NOT_SQUARE)
system("eig", eigen, [Sample(SMALL), SPREAD])
system("eigvals", lambda x: eigen(x)[0], [Sample(SMALL), SPREAD], ".eigvals")


def pseudo_inverse(x, hermitian=False):
    return np.linalg.pinv(np.tril(x) + np.tril(x, -1).mT if hermitian else x)


system(
    "pinv",
    pseudo_inverse,
    [Sample(positive([1, 3])), Sample(dominant(2, 4, 3)), Sample(SQUARES, hermitian=True)],
)
system(
    "Lstsq",
    lambda x, b, l2_regularizer: np.linalg.solve(x.T @ x + l2_regularizer * np.eye(2), x.T @ b),
    [Sample([4, 2], [4, 3], l2_regularizer=2.0)],
    dtypes=FLOATS,
)
system(
    "lstsq",
    lambda x, b: np.linalg.lstsq(x, b)[0],
    [Sample(positive([1, 3]), [1, 2]), Sample(dominant(4, 3), [4, 2])],
    ".lstsq",
    dtypes=FLOATS,
)
system(
    "MatrixPower",
    lambda x, n: np.linalg.matrix_power(x, n),
    [Sample([2, 3, 3], n=5), Sample(SQUARES, n=-2), Sample([2, 2], n=0)],
    "matrix_power .matrix_power",
    dtypes=NUMBERS,
    domain=(-1, 1),
)
system("logdet", lambda x: np.log(np.linalg.det(x)), [Sample(SMALL), Sample(SQUARES)], ".logdet")
SCALED = near(np.diag([1, 2, 4]))
system("cond", np.linalg.cond, [Sample(SMALL, 1), Sample(SCALED), Sample(SCALED, "fro")])
system("mint.inverse", np.linalg.inv, [Sample(SMALL), Sample(SQUARES)], "mint.linalg.inv")


def product(name, reference, samples, spellings="", bad=(), **options):
    system(name, reference, samples, spellings, bad, NUMBERS, **options)


def roomy(x):
    return np.int64(x) if x.dtype.kind in "iu" else x


def added(multiply):
    return lambda x, a, b, beta=1, alpha=1: beta * x + alpha * multiply(a, b)


FACTORS = {"beta": 2, "alpha": 3}
product("mv", np.matmul, [Sample([3, 5], [5])], "mint.mv", [Bad(ValueError, "rank", [3], [3])])
product("addmv", added(np.matmul), [Sample([3], [3, 5], [5], **FACTORS)], ".addmv mint.addmv")
product(
    "addr", added(np.outer), [Sample([5], [3], [5], **FACTORS), Sample([], [2], [2], 0)], ".addr"
)
product("mint.addr_", added(np.outer), [Sample([3, 5], [3], [5], **FACTORS)], writes=True)
product(
    "addbmm",
    added(lambda a, b: np.einsum("bij,bjk->ik", a, b)),
    [Sample([4], [2, 3, 5], [2, 5, 4], **FACTORS)],
    ".addbmm mint.addbmm",
)
product("inner", np.inner, [Sample([2, 3, 5], [4, 5]), Sample([], [3])], ".inner")
product(
    "vecdot",
    lambda x, y, axis=-1: np.vecdot(*np.broadcast_arrays(roomy(x), roomy(y)), axis=axis),
    [Sample([3, 5], [5]), Sample([3, 5], [3, 1], axis=0)],
)
product("kron", np.kron, [Sample([2, 3], [2, 2, 4])])
product(
    "Cross",
    lambda a, b, dim=1: np.cross(a, b, axis=dim),
    [Sample([2, 3, 3], [2, 3, 3]), Sample([4, 3], [1, 3], dim=-1)],
    "cross .cross mint.cross",
    [Bad(ValueError, "size", [2], [2])],
)
product("vander", lambda x, n=None: np.vander(roomy(x), n), [Sample([4]), Sample([3], 5)])
product("mint.dot", np.dot, [Sample([5], [5])], "mint.vdot", [Bad(ValueError, "rank", [2, 2], [2])])
system("mint.outer", np.outer, [Sample([3], [5])], dtypes=ALL)
