"""Complex arithmetic, users' ops, ops on Python's values, and gradients that records leave out."""

import numpy as np
import pytest

import sporule as ms
from sporule import Tensor, ops
from sporule._ops.internal import gradient_ops

from .harness import WAYS, run
from .records.gradients import slopes

generator = np.random.default_rng(0)
A, B = generator.normal(size=(2, 3, 3)) + 1j * generator.normal(size=(2, 3, 3))


def mixed(library, a, b):
    product = library.exp(a @ b.T / (b + 2j)) * a[::-1] - a.mean(0)
    return abs(library.concatenate([product, (a * a).reshape(1, 9)[:, [0, 4, 4]]])).sum()


@pytest.mark.parametrize("way", WAYS)
def test_complex_arithmetic_and_its_gradient(way):
    value, gradient = run(ms.value_and_grad(lambda a, b: mixed(ms.numpy, a, b)), [A, B], way)
    np.testing.assert_allclose(value, mixed(np, A, B), 1e-12)
    real, imaginary = slopes(lambda x, y: mixed(np, x + 1j * y, B), 1, A.real, A.imag)
    np.testing.assert_allclose(gradient, real + 1j * imaginary, 1e-6)


ROWS = Tensor([[2], [0], [1]])
IN_NUMPY = """
    sqrt log log2 log10 log1p expm1 sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh arctanh
"""
COMPLEX_CASES = {name: (getattr(ops, name), getattr(np, name)) for name in IN_NUMPY.split()} | {
    "rsqrt": (ops.rsqrt, lambda x: x**-0.5),
    "sigmoid": (ops.sigmoid, lambda x: 1 / (1 + np.exp(-x))),
    "sign": (ops.sign, lambda x: x / abs(x)),
    "pow": (lambda x: x ** x[0] + x**2,) * 2,
    "DivNoNan": (lambda x: ops.DivNoNan()(x, x[0]) + ops.DivNoNan()(x, 0), lambda x: x / x[0]),
    "squares": (lambda x: ops.SquaredDifference()(x, x[0]), lambda x: abs(x - x[0]) ** 2),
    "SqrtGrad": (lambda x: gradient_ops.SqrtGrad()(x, x * x), lambda x: x * x / 2 / x.conj()),
    "TanhGrad": (lambda x: gradient_ops.TanhGrad()(x, x), lambda x: x * (1 - x * x).conj()),
    "AsinGrad": (lambda x: gradient_ops.AsinGrad()(x, x), lambda x: x / np.sqrt(1 - x * x).conj()),
    "CumSum": (lambda x: ops.CumSum(exclusive=True)(x, 0), lambda x: x.cumsum(0) - x),
    "ScatterNd": (lambda x: ops.scatter_nd(ROWS, x, (3, 3)), lambda x: x[[1, 2, 0]]),
    "update": (lambda x: ops.tensor_scatter_update(x, ROWS[:1], x[:1]), lambda x: x[[0, 1, 0]]),
    "subtract": (lambda x: ops.tensor_scatter_sub(x, ROWS, x), lambda x: x - x[[1, 2, 0]]),
    "segments": (lambda x: ops.unsorted_segment_sum(x, ROWS[:, 0] * 0, 1)[0], lambda x: x.sum(0)),
    "inverse": (ops.MatrixInverse(adjoint=True), lambda x: np.linalg.inv(x.conj().T)),
    "determinant": (ops.MatrixDeterminant(), np.linalg.det),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", COMPLEX_CASES)
def test_complex_functions_and_their_gradients(name, way):
    function, reference = COMPLEX_CASES[name]
    differentiate = ms.grad(lambda a, b: (function(a) * b).real().sum())
    value, gradient = run(lambda a, b: (function(a), differentiate(a, b)), [A, B], way)
    np.testing.assert_allclose(value, reference(A), 1e-12, 1e-14)
    parts = slopes(lambda x, y: (reference(x + 1j * y) * B).real, 1, A.real, A.imag)
    np.testing.assert_allclose(gradient, parts[0] + 1j * parts[1], 1e-6, 1e-9)


def test_a_parameter_of_complex_numbers_is_scattered_to():
    weight = ms.Parameter(np.complex64([1j, 2]))
    ops.ScatterAdd()(weight, Tensor([1, 1]), Tensor(np.complex64([1j, 1])))
    assert weight.tolist() == [1j, 3 + 1j]


LABELS = Tensor([[0, 0], [0, 1], [1, 0]]), Tensor([1, 1, 0]), Tensor([4, 3])
POINT, RECURRENT = generator.normal(size=(4, 2, 3)), ms.nn.GRU(3, 2, dtype=ms.float64)
REGIONS = Tensor([[0.0, 0.3, 0.4, 1.9, 2.2]], ms.float64)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: ops.CTCLoss()(x, *LABELS)[0],
        lambda x: ops.CTCLossV2()(x, Tensor([[1, 1], [2, 0]]), (4, 3), (2, 1))[0],
        lambda x: ops.ROIAlign(2, 2, 1.0)(x[None], REGIONS),
        lambda x: ops.fft2(x).abs(),
        lambda x: ops.igamma(ops.full_like(x, 2), x * x),
        lambda x: ops.Betainc()(ops.full_like(x, 2), ops.full_like(x, 3), x.sigmoid()),
        lambda x: ops.cumprod(x - Tensor(np.eye(2, 3) * POINT), 0) + x.prod(),
        lambda x: ms.grad(lambda y: RECURRENT(y)[0].square().sum())(x),
    ],
)
def test_gradients(function):
    (expected,) = slopes(lambda x: function(Tensor(x)).asnumpy(), 1, POINT)
    np.testing.assert_allclose(ms.grad(function)(Tensor(POINT)).asnumpy(), expected, 1e-6, 1e-8)


@pytest.mark.parametrize("way", WAYS)
def test_an_op_from_a_numpy_function(way):
    def rule(x, out, dout):
        return (dout * 2 * x,)

    squares = ops.Custom(np.square, lambda shape: shape, lambda dtype: dtype, bprop=rule)
    value, gradient = run(ms.value_and_grad(lambda x: squares(x).sum()), [np.float32([1, 3])], way)
    assert (value, gradient.tolist()) == (10, [2, 6])


def test_an_op_from_other_ops_may_have_its_own_gradient():
    rounded = ops.Custom(ops.round, bprop=lambda x, out, dout: (dout,))
    assert [x.item() for x in ms.value_and_grad(rounded)(Tensor(1.2))] == [1, 1]


def test_a_python_function_runs_on_every_call_and_is_held_to_its_shapes():
    seen = []
    note = ops.PyFunc(lambda x: seen.append(x.tolist()) or x, [], [], [ms.float32], [(2,)])
    compiled = ms.jit(lambda x: note(x * 2))
    assert [compiled(Tensor([n, 0.0]))[0].tolist() for n in (1.0, 2.0)] == seen == [[2, 0], [4, 0]]
    with pytest.raises(ValueError, match=r"shapes \[\(2,\)\], but got \[\(1,\)\]"):
        note(Tensor([1.0]))


def test_ops_on_pythons_values():
    x = ops.ones((2, 3))
    assert (ops.DType()(x), ops.Rank()(x), ops.Size()(x)) == (ms.float32, 2, 6)
    assert (ops.tuple_len(x.shape), ops.make_range(1, 3)) == (2, range(1, 3))
    assert ops.ScalarCast()(2.7, ms.int32) == 2
    made = ops.TupleToArray()((1, 2)), ops.ScalarToTensor()(1), ops.ScalarToArray()(1)
    assert [y.dtype for y in made] == [ms.int32, ms.float32, ms.int32]
    converted = ops.mixed_precision_cast(ms.float16, (x, x.int()))
    assert [y.dtype for y in converted] == [ms.float16, ms.int32]


def test_a_sparse_update_adds_up_the_gradients_of_one_row():
    weight, rows = ms.Parameter(np.zeros(3, np.float32)), Tensor([2, 2])
    ops.SparseApplyProximalGradientDescent()(weight, 1.0, 0.0, 0.0, Tensor([1.0, 2.0]), rows)
    assert weight.tolist() == [0, 0, -3]


@pytest.mark.parametrize("k", [1, 5, 32, 33, 50])
def test_the_top_few_are_the_start_of_the_whole_order(k):
    x = np.random.default_rng(0).integers(-9, 9, (7, 50)).astype(np.float32)
    x[0], x[1], x[2, ::9], x[3, ::7] = np.arange(50), -np.arange(50), np.nan, np.inf
    for largest in (True, False):
        whole = ops.sort(Tensor(x), descending=largest)
        for few, all_of_them in zip(ops.topk(Tensor(x), k, largest=largest), whole):
            np.testing.assert_array_equal(few.asnumpy(), all_of_them.asnumpy()[:, :k])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_log2_is_whole_for_powers_of_two_alone(dtype):
    limits = np.finfo(dtype)
    exponents = np.arange(limits.minexp - limits.nmant, limits.maxexp)
    assert ops.log2(Tensor(np.ldexp(dtype(1), exponents))).tolist() == exponents.tolist()
    near = np.array([1 + limits.eps, 1 - limits.epsneg, 1.5, 3], dtype)
    np.testing.assert_allclose(ops.log2(Tensor(near)).asnumpy(), np.log2(near), 1e-6)


@pytest.mark.parametrize("way", WAYS)
def test_a_python_int_does_not_wrap_in_a_division(way):
    def divide(x):
        truncated = ops.div(x, 258, rounding_mode="trunc")
        return ops.remainder(x, 256), ops.fmod(x, 259), x // 258, truncated, 1000 // x, x % 7

    found = run(divide, [np.uint8([200])], way)
    assert [x.item() for x in found] == [200, 200, 0, 0, 5, 4]
    assert {x.dtype for x in found} == {np.dtype(np.uint8)}
