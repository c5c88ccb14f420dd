"""COO and CSR tensors, held to dense NumPy and to SciPy's formats."""

import numpy as np
import pytest
from scipy import sparse

import sporule as ms
from sporule import COOTensor, CSRTensor, Tensor, nn, ops

from .harness import WAYS, assert_close, leaves, run

X = np.float32([[3, 0, -2], [0, 0, 0], [0, 5, 4]])
Y = np.float32([[1, 2, 2], [4, 0, 1], [8, 1, 2]])
BY_ROWS, AT = sparse.csr_array(X), np.int32(np.argwhere(X))
REPEATED = np.int32([[1, 0], [0, 1], [1, 0]])

CALLS = {
    "coo": (lambda x, y: x.to_coo().to_tuple()[:2], (AT, BY_ROWS.data)),
    "csr": (
        lambda x, y: (x.to_csr().to_tuple()[:3], x.to_csr().to_coo().indices),
        (np.int32(BY_ROWS.indptr), np.int32(BY_ROWS.indices), BY_ROWS.data, AT),
    ),
    "scaling": (
        lambda x, y: ((-x.to_coo() * y).to_dense(), (x.to_csr().abs() / y[0]).to_dense()),
        (-X * Y, abs(X) / Y[0]),
    ),
    "sums": (
        lambda x, y: (
            x.to_coo() - y,
            x.to_coo().add(y.to_coo(), 4).to_dense(),
            nn.SparseToDense()(x.to_csr().add(y.to_csr(), 2, -1)),
        ),
        (X - Y, (X + Y) * (abs(X + Y) >= 4), 2 * X - Y),
    ),
    "products": (
        lambda x, y: (x.to_csr().mm(y), x.to_csr().mv(y[:, :1]), x.to_csr().sum(1)),
        (X @ Y, X @ Y[:, :1], X.sum(1, keepdims=True)),
    ),
    "layer": (
        lambda x, y: nn.SparseTensorDenseMatmul(True, True)(*x.to_coo().to_tuple(), y),
        X.T @ Y.T,
    ),
    "duplicates": (
        lambda x, y: (
            ops.Coalesce()(Tensor(REPEATED.T), y[0], Tensor([2, 2])),
            ops.SparseToDense()(Tensor(REPEATED), y[0], (2, 2)),
        ),
        (REPEATED[1:].T, np.float32([2, 3]), np.int64([2, 2]), np.float32([[0, 2], [2, 0]])),
    ),
}


@pytest.mark.parametrize("way", WAYS[:2])
@pytest.mark.parametrize("name", CALLS)
def test_results(name, way):
    function, expected = CALLS[name]
    assert_close(run(function, [X, Y], way), leaves(expected), name)


def test_zeros_store_nothing():
    empty = ops.zeros((2, 3)).to_coo().to_csr()
    assert (empty.size, empty.indptr.tolist()) == (0, [0, 0, 0])
    assert empty.to_dense().tolist() == [[0] * 3] * 2


def test_sparse_tensors_enter_and_leave_graphs():
    result = ms.jit(lambda x: x * 2)(Tensor(X).to_csr())
    assert (type(result), result.shape) == (CSRTensor, (3, 3))
    np.testing.assert_array_equal(result.to_dense(), X * 2)


@pytest.mark.parametrize("way", WAYS[:2])
def test_gradients_reach_the_values(way):
    gradient = ms.grad(lambda values, at, y: COOTensor(at, values, (3, 3)).to_csr().mm(y))
    np.testing.assert_array_equal(run(gradient, [BY_ROWS.data, AT, Y], way)[0], Y.sum(1)[AT[:, 1]])


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x: COOTensor(x, x[0], (3, 3, 3)), TypeError, "'indices'.*integers"),
        (lambda x: COOTensor(x.int(), x[0], (3, 3)), ValueError, "row of coordinates"),
        (lambda x: CSRTensor(x[0].int(), x[0].int(), x[0], (3, 3)), ValueError, "'indptr'"),
        (lambda x: x.to_csr().mm(x[:2]), ValueError, "inner sizes"),
        (lambda x: x[0].to_coo(), ValueError, "rank"),
    ],
)
def test_errors(function, error, message):
    with pytest.raises(error, match=message):
        function(Tensor(X))
