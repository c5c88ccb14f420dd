"""What records cannot hold: complex gradients, cut-offs, empty results, and `mint`'s own forms."""

import numpy as np
import pytest

import sporule as ms
from sporule import Tensor, mint, ops

GENERATOR = np.random.default_rng(0)
X = GENERATOR.normal(size=(3, 3))


def matrix(x):
    return ops.Complex()(x, x.flip((0,)) * x)


def squares(x):
    weights = Tensor(np.arange(1.0, x.size + 1).reshape(x.shape) ** 2)
    return (x.abs() ** 2 * weights).sum()


@pytest.mark.parametrize(
    "function",
    [
        lambda x: ops.eigvals(x),
        lambda x: ops.eig(matrix(x))[1],
        lambda x: ops.qr(matrix(x)[:2])[1],
        lambda x: ops.qr(matrix(x))[0],
        lambda x: ops.cholesky(matrix(x) @ matrix(x).mH, True),
        lambda x: ops.pinv(matrix(x)[:2]),
        lambda x: ops.rfft(x),
        lambda x: ops.irfft2(matrix(x)),
    ],
)
def test_gradients_through_complex_numbers(function):
    def loss(x):
        return squares(function(x))

    step = GENERATOR.normal(size=X.shape) * 1e-6
    rise = (loss(Tensor(X + step)) - loss(Tensor(X - step))).item() / 2
    np.testing.assert_allclose((ms.grad(loss)(Tensor(X)).asnumpy() * step).sum(), rise, 1e-5)


def test_complex_reflections_rebuild_q():
    x = matrix(Tensor(X))[:, :2]
    q = np.linalg.qr(x.asnumpy())[0]
    np.testing.assert_allclose(ops.orgqr(*ops.geqrf(x)).asnumpy(), q, atol=1e-12)
    np.testing.assert_array_equal(x.H.asnumpy(), x.asnumpy().conj().T)


@pytest.mark.parametrize("function", [ops.geqrf, ops.Qr(True)])
def test_missing_gradients_are_refused(function):
    with pytest.raises(NotImplementedError, match="no gradient"):
        ms.grad(lambda x: function(x)[0].sum())(Tensor(X[:, :2]))


@pytest.mark.parametrize("limit", [{"atol": 0.5}, {"rtol": 0.1}, {"rtol": Tensor(0.1)}])
def test_small_singular_values_are_cut_off(limit):
    assert ops.pinv(Tensor([[4.0, 0], [0, 0.25]]), **limit).tolist() == [[0.25, 0], [0, 0]]


def test_factors_that_are_left_out():
    assert mint.linalg.qr(Tensor(X), "r")[0].shape == (0,)
    assert mint.linalg.qr(Tensor(X[:, :2]), "complete")[0].shape == (3, 3)
    assert ops.lu_unpack(Tensor(X), Tensor([1, 2, 3]), False, False) == (None, None, None)


def test_a_window_takes_its_length_from_a_tensor():
    assert ops.bartlett_window(Tensor(4), dtype=ms.float16).tolist() == [0, 0.5, 1, 0.5]


def test_mint_compares_whole_tensors():
    x = Tensor(X)
    assert mint.equal(x, x + 0) is True
    assert mint.equal(x, x + 1) is False
    assert mint.equal(x, x[:2]) is False


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: mint.einsum(x, [0, 1], x, [2, 1], [2, 0]), X @ X.T),
        (lambda x: mint.einsum(x, [..., 30], x[0], [30]), X @ X[0]),
        (lambda x: mint.einsum("ij->ji", [x]), X.T),
        (lambda x: mint.einsum("..., f -> ... f", mint.arange(2), x[0]), np.outer([0, 1], X[0])),
        (lambda x: mint.mm(x, mat2=x), X @ X),
        (lambda x: mint.bmm(x[None], mat2=x[None]), (X @ X)[None]),
        (lambda x: mint.outer(Tensor([1, 2]), x[0]), np.outer([1, 2], X[0])),
        (lambda x: mint.lerp(input=x, end=x * 3, weight=0.5), X * 2),
        (lambda x: mint.arcsin(x=x / 9), np.arcsin(X / 9)),
        (lambda x: mint.sign(x.sqrt()), X > 0),
        (lambda x: mint.addcmul(x, x, x, value=2), X + 2 * X * X),
        (lambda x: mint.addcmul(*[Tensor([3])] * 3, value=2), np.array([21])),
        (lambda x: mint.isnan(tensor=x.sqrt()), X < 0),
        (lambda x: mint.div(x, 0.5, rounding_mode="floor"), X // 0.5),
        (lambda x: mint.special.log_softmax(x, 0), X - np.log(np.exp(X).sum(0))),
        (lambda x: mint.linalg.norm(x, 1, 0), abs(X).sum(0)),
        (lambda x: mint.linalg.vector_norm(x, 1, keepdim=True), abs(X).sum(keepdims=True)),
        (lambda x: mint.linalg.matrix_norm(x, 1, (1, 0)), abs(X).sum(1).max()),
    ],
)
def test_mint_forms(function, expected):
    found = function(Tensor(X))
    assert found.shape == expected.shape
    np.testing.assert_allclose(found.asnumpy(), expected, 1e-12)
