import numpy as np

from . import (
    ALL,
    FLOATS,
    NUMBERS,
    ROUGH,
    Bad,
    Draw,
    Sample,
    parts,
    record,
)

DOUBLES = np.float32, np.float64
# Small, so that they are well conditioned.
SQUARES = [Sample(Draw([3, 2, 2], (-1, 1)))]


def inverse(x, adjoint=False):
    return np.linalg.inv(x.swapaxes(-1, -2) if adjoint else x)


def decomposition(x, compute_uv=True):
    u, s, turned = np.linalg.svd(x, full_matrices=False)
    return (s, u, turned.swapaxes(-1, -2)) if compute_uv else (s, np.zeros(1), np.zeros(1))


NOT_SQUARE = [Bad(ValueError, "shape", [2, 3])]
SINGULAR = Bad(ValueError, "Singular", np.zeros((2, 2), np.float32))
record(
    "MatrixInverse", inverse, SQUARES, DOUBLES, "inverse .inverse", [*NOT_SQUARE, SINGULAR], **ROUGH
)
record(
    "MatrixDeterminant",
    np.linalg.det,
    SQUARES,
    DOUBLES,
    "det matrix_determinant .det .matrix_determinant",
    NOT_SQUARE,
    **ROUGH,
)
record(
    "LogMatrixDeterminant",
    np.linalg.slogdet,
    SQUARES,
    DOUBLES,
    "slogdet log_matrix_determinant .slogdet .log_matrix_determinant",
    **ROUGH,
)
record(
    "MatrixSolve",
    lambda a, b, adjoint: inverse(a, adjoint) @ b,
    [Sample([3, 2, 2], [3, 2, 4], adjoint=True)],
    DOUBLES,
    "matrix_solve",
    **ROUGH,
)
record(
    "Svd",
    decomposition,
    [Sample([2, 4, 3]), Sample([2, 4]), Sample([3, 2], compute_uv=False)],
    DOUBLES,
    **ROUGH,
)
record("svd", decomposition, [Sample([3, 3])], DOUBLES, ".svd", **ROUGH)

record(
    "tensor_dot",
    np.tensordot,
    [Sample([2, 3, 4], [4, 5, 2], ((0, 2), (2, 0))), Sample([2, 3], [3, 4], 1)],
    NUMBERS,
    "numpy.tensordot",
    [Bad(ValueError, "fit", [2, 3], [4, 2], 1)],
    **ROUGH,
)
record("dot", np.dot, [Sample([2, 3], [4, 3, 5]), Sample([3], [3])], NUMBERS, ".dot", **ROUGH)
record("batch_dot", np.matmul, [Sample([2, 3, 4], [2, 4, 5])], NUMBERS, **ROUGH)
record("Ger", np.outer, [Sample([3], [19])], NUMBERS, "ger outer .outer")
record("mm", np.matmul, [Sample([3, 4], [4, 5])], NUMBERS, ".mm", **ROUGH)
for name, batch in (("addmm", []), ("baddbmm", [2])):
    samples = [Sample([5], [*batch, 3, 4], [*batch, 4, 5], beta=0.5, alpha=2)]
    record(
        name,
        lambda x, a, b, beta, alpha: beta * x + alpha * a @ b,
        samples,
        FLOATS,
        f".{name}",
        **ROUGH,
    )
record(
    "Einsum",
    lambda operands, equation: np.einsum(equation, *operands),
    [
        Sample([[2, 3, 4], [2, 5, 4]], equation="bik,bjk->bji"),
        Sample([[3, 3, 2], [4, 1, 2], [4]], equation="iik, ...jk, ... -> i..."),
        Sample([[2, 3], [3, 4]], equation="ij,jk"),
        Sample([[3, 3]], equation="ii"),
    ],
    NUMBERS,
    bad=[
        Bad(ValueError, "equation label", [[2, 3]], equation="i"),
        Bad(ValueError, "equation", [[2]], equation="1"),
    ],
    **ROUGH,
)
record("einsum", np.einsum, [Sample("ij,j->i", [2, 3], [3])], NUMBERS, **ROUGH)

record(
    "Eye", lambda n, m: np.eye(n, m, dtype=np.float32), [Sample(3, 19)], spellings="eye numpy.eye"
)
for name, reference in (("Tril", np.tril), ("Triu", np.triu)):
    samples = [Sample([2, 5, 19], diagonal=1), Sample([4, 3], diagonal=-1)]
    spellings = f"{name.lower()} .{name.lower()}"
    record(name, lambda x, diagonal, keep=reference: keep(x, diagonal), samples, ALL, spellings)
record(
    "MatrixBandPart",
    lambda x, low, high: np.tril(np.triu(x, -low), high),
    [Sample([2, 5, 6], 1, 2)],
    spellings="matrix_band_part",
)
record(
    "diagonal",
    np.diagonal,
    [Sample([4, 2, 5], 2, 0, 2), Sample([3, 2], -1), Sample([2, 2], 5)],
    ALL,
    ".diagonal numpy.diagonal",
)
record(
    "Diag",
    lambda x: np.diag(x.ravel()).reshape(x.shape * 2),
    [Sample([5]), Sample([2, 3])],
    ALL,
    "diag .diag",
)
record(
    "DiagPart",
    lambda x: np.einsum("ijij->ij", x),
    [Sample([2, 3, 2, 3])],
    bad=[Bad(ValueError, "shape", [2, 3])],
)
record(
    "Trace",
    lambda x: np.trace(x, dtype=x.dtype),
    [Sample([4, 5])],
    NUMBERS,
    "trace .trace",
    **ROUGH,
)


def fill_diagonal(x, fill_value, wrap=False):
    np.fill_diagonal(x := x.copy(), fill_value, wrap)
    return x


record(
    "FillDiagonal",
    fill_diagonal,
    [Sample([9, 3], fill_value=2.0, wrap=True), Sample([3, 3, 3], fill_value=1.0)],
    NUMBERS,
    ".fill_diagonal",
)


def band(shape, k, align):
    """Each element of the band: its place in a matrix, and among the packed diagonals."""
    offsets = range(k[1], k[0] - 1, -1)
    lines = [np.argwhere(np.eye(*shape, offset)) for offset in offsets]
    longest = max(map(len, lines))
    for row, (offset, line) in enumerate(zip(offsets, lines)):
        gap = (longest - len(line)) * (align.split("_")[offset < 0] == "RIGHT")
        yield from (((..., *place), (..., row, gap + n)) for n, place in enumerate(line))


def packed(x, k, padding, align="RIGHT_LEFT"):
    result = np.full((len(x), 4, 3), padding, x.dtype)
    for place, slot in band(x.shape[1:], k, align):
        result[slot] = x[place]
    return result


def unpacked(x, diagonals, k, align="RIGHT_LEFT"):
    x = x.copy()
    for place, slot in band(x.shape[1:], k, align):
        x[place] = diagonals[slot]
    return x


BAND = -1, 2
record(
    "MatrixDiagPartV3",
    packed,
    [Sample([2, 3, 4], BAND, []), Sample([2, 3, 4], BAND, [], align="LEFT_RIGHT")],
    ALL,
    "matrix_diag_part",
)
record("MatrixSetDiagV3", unpacked, [Sample([2, 3, 4], [2, 4, 3], BAND)], ALL, "matrix_set_diag")
record(
    "MatrixDiagV3",
    lambda x, k, rows, columns, padding: unpacked(np.full((2, rows, columns), padding), x, k),
    [Sample([2, 4, 3], BAND, 3, 4, [])],
    ALL,
    "matrix_diag",
)

NUMBERS_64 = parts(*np.random.default_rng(0).normal(size=(2, 3, 4, 6))).astype(np.complex64)
COMPLEX = [Sample(NUMBERS_64)]
record("Complex", parts, [Sample([3, 19], [19])], DOUBLES, edges=())
for name, reference in (
    ("Real", np.real),
    ("Imag", np.imag),
    ("Conj", np.conj),
    ("Angle", np.angle),
):
    record(name, reference, COMPLEX, spellings=f"{name.lower()} .{name.lower()}", **ROUGH)
record(
    "ConjugateTranspose",
    lambda x, order: x.conj().transpose(order),
    [Sample(NUMBERS_64, (2, 0, 1))],
)
for name in ("fft", "ifft"):
    record(
        name,
        getattr(np.fft, name),
        [Sample(NUMBERS_64, 5, 1, "ortho"), Sample(NUMBERS_64)],
        **ROUGH,
    )
    record(f"{name}2", getattr(np.fft, f"{name}2"), [Sample(NUMBERS_64, norm="forward")], **ROUGH)
    record(f"{name}n", getattr(np.fft, f"{name}n"), [Sample(NUMBERS_64, (2, 7), (0, 2))], **ROUGH)


def transform(x, signal_ndim, inverse, real, signal_sizes=None):
    return getattr(np.fft, f"{'i' * inverse}{'r' * real}fft2")(x, signal_sizes)


record(
    "FFTWithSize",
    transform,
    [
        Sample(NUMBERS_64, signal_ndim=2, inverse=True, real=True),
        Sample(NUMBERS_64, signal_ndim=2, inverse=True, real=True, signal_sizes=(4, 11)),
        Sample([3, 5], signal_ndim=2, inverse=False, real=True),
    ],
    **ROUGH,
)
