"""Numbers at the ends of their types: NaN and infinity, long sums, integers and their limits."""

import ml_dtypes
import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal

import sporule as ms
from sporule import Tensor, ops
from tests.ops.harness import assert_identical, run

pytestmark = pytest.mark.parametrize("way", ["pynative", "graph"])


def each(table):
    return pytest.mark.parametrize("case", table.values(), ids=list(table))


@each(
    {
        "clip": (lambda x: ops.clip(x, -1, 1), lambda x: x.clip(-1, 1)),
        "minimum": (lambda x: ops.minimum(x, x.T), lambda x: np.minimum(x, x.T)),
        "rows": (lambda x: ops.amin(x, 1), lambda x: x.min(1)),
        "columns": (lambda x: ops.amax(x, 0), lambda x: x.max(0)),
        "argmax": (lambda x: x.argmax(1), lambda x: x.argmax(1)),
        "sort": (lambda x: ops.sort(x)[0], np.sort),
        # A product with a mask would spread the NaN that selection drops.
        "triangle": (lambda x: ops.triu(x, 1), lambda x: np.triu(x, 1)),
        # These tempt a simplifier.
        "negated": (lambda x: ~(x < 0), lambda x: ~(x < 0)),
        "cancelled": (lambda x: (x - x) + x * 0, lambda x: x * 0),
    }
)
def test_a_nan_counts_in_every_lane_of_a_vector_and_its_tail(case, way):
    function, reference = case
    x = np.random.default_rng(0).normal(size=(37, 37)).astype(np.float32)
    np.fill_diagonal(x[:, 1:], nan)
    assert_array_equal(run(function, [x], way)[0], reference(x))


@each(
    {
        "sigmoid": (ops.sigmoid, [-inf, -1e30, 1e30, inf], [0, 0, 1, 1]),
        "softplus": (ops.softplus, [-inf, -300, 300, inf], [0, 0, 300, inf]),
        "softmax": (ops.softmax, [-inf, 3e38, -3e38, 3e38], [0, 0.5, 0, 0.5]),
        "masked row": (lambda x: ops.logsumexp(x, 0), [-inf, -inf], -inf),
        "infinite row": (lambda x: ops.logsumexp(x, 0), [inf, 1], inf),
        "masked class": (lambda x: ops.cross_entropy(x, Tensor([1])), [[-inf, 7]], 0),
        "hypot": (lambda x: ops.hypot(x, x * 0), [3e38, 1e-30], [3e38, 1e-30]),
        "narrowed": (lambda x: x.half().float(), [7e4, -7e4, 1e-9], [inf, -inf, 0]),
    }
)
def test_huge_and_infinite_inputs_reach_their_limits(case, way):
    function, x, expected = case
    assert_array_equal(run(function, [np.float32(x)], way)[0], np.float32(expected))


@each(
    {
        "columns": (lambda x: x.reshape(-1, 2).mean(0), [512, 512]),
        "running": (lambda x: (x / 512)[:4096].cumsum(0)[-1], 4096),
        "norm": (lambda x: ops.norm(x[:4096]), 32768),
        "deviation": (lambda x: ops.cat([x, -x]).std(), 512),
        "product": (lambda x: (x[None, :4096] / 512) @ (x[:4096, None] / 512), [[4096]]),
        "pool": (lambda x: ops.adaptive_avg_pool2d(x.reshape(1, 1, 512, 256), 1).ravel(), [512]),
        "broadcast": (lambda x: ms.grad(lambda y: (y + x[:4096]).sum())(x[:1]), [4096]),
        "gather": (lambda x: ms.grad(lambda y: y[x[:4096].int() * 0].sum())(x[:1]), [4096]),
    }
)
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_halves_accumulate_widely(case, dtype, way):
    """Each answer is a power of two, which a 16-bit total would overflow or stall short of."""
    function, expected = case
    results = run(function, [np.full(2**17, 512, dtype)], way)
    assert_identical(results, [np.array(expected, dtype)], function)


def test_long_float32_sums_keep_their_digits(way):
    def totals(x):
        return x.sum(), x.reshape(-1, 2).sum(0)[0] * 2, x.cumsum(0)[-1]

    # Adding these one at a time is off by a few percent.
    results = run(totals, [np.full(2**22, 0.1, np.float32)], way)
    assert_allclose(results, 2**22 * 0.1, 1e-5)


def test_a_variance_survives_a_large_mean(way):
    x = np.tile(np.float32([9999, 10001]), 500)
    assert_allclose(run(lambda x: x.var(), [x], way), 1, 1e-6)


def test_a_python_float_keeps_its_digits_beside_float64(way):
    x = np.array([0, 1.7])
    assert_array_equal(run(lambda x: x * 0.1 + 1e-300, [x[:1]], way), [[1e-300]])
    assert_array_equal(run(lambda x: x * 0.1, [x], way), [x * 0.1])


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64, np.uint8])
def test_every_pair_of_extreme_integers(dtype, way):
    """The processor traps on a zero divisor and on the least integer over -1."""

    def arithmetic(a, b):
        # LLVM folds the last two if it is told that signed integers never overflow.
        return a // b, a % b, a * b, a // 0, a + 1 > a, a * 2 // 2

    limits = np.iinfo(dtype)
    ends = np.array([limits.min, max(limits.min, -1), 0, 1, 7, limits.max], dtype)
    pairs = [np.repeat(ends, len(ends)), np.tile(ends, len(ends))]
    with np.errstate(all="ignore"):
        assert_identical(run(arithmetic, pairs, way), arithmetic(*pairs), dtype)


ODD = 2**53 + 1


@each(
    {
        "number": (lambda x: x - ODD, [0, -2 * ODD]),
        "comparison": (lambda x: x > ODD - 1, [True, False]),
        "truncation": (lambda x: ops.div(x, 2, rounding_mode="trunc"), [2**52, -(2**52)]),
        "power": (lambda x: x**1, [ODD, -ODD]),
        "clip": (lambda x: ops.clip(x * 2, -ODD, ODD), [ODD, -ODD]),
        "fill": (lambda x: x.masked_fill(x < 0, ODD), [ODD, ODD]),
        "product": (lambda x: x[:, None] @ ops.ones((1, 1), x.dtype), [[ODD], [-ODD]]),
    }
)
def test_int64_never_passes_through_a_float(case, way):
    function, expected = case
    assert run(function, [np.array([ODD, -ODD])], way)[0].tolist() == expected


def test_sums_of_small_integers_do_not_wrap(way):
    results = run(lambda x: (x.sum(), (x > 0).sum()), [np.full(999, 250, np.uint8)], way)
    assert results == [249_750, 999]


@each(
    {
        "abs": (ops.abs, [0], [0]),
        "norm": (ops.norm, [0, 0], [0, 0]),
        "deviation": (lambda x: x.std(), [4, 4], [0, 0]),
        "constant power": (lambda x: x**0, [0], [0]),
        "power of zero": (lambda x: 0**x, [2], [0]),
        "second slope": (ms.grad(lambda x: (x**1 + x**2).sum()), [0], [2]),
        "tie": (lambda x: x.max(), [3, 1, 3], [0.5, 0, 0.5]),
        "one zero factor": (lambda x: x.prod(), [5, 0, 3], [0, 15, 0]),
        "running product": (lambda x: x.cumprod(0), [5, 0, 3], [1, 20, 0]),
        # Each of these has a formula whose exponential overflows, on the side that is not used.
        "sigmoid": (ops.sigmoid, [-300, 300], [0, 0]),
        "softplus": (ops.softplus, [-300, 0, 300], [0, 0.5, 1]),
        "elu": (ops.elu, [-300, 300], [0, 1]),
        "masked term": (lambda x: ops.logsumexp(x, 0), [-inf, 2], [0, 1]),
        "unused result": (lambda x: (ops.sqrt(x), x)[1], [0], [1]),
        "through integers": (lambda x: x.int().float() + x, [1.5], [1]),
    }
)
def test_gradients_at_corners(case, way):
    function, x, expected = case
    (gradient,) = run(ms.grad(lambda x: function(x).sum()), [np.float32(x)], way)
    assert_array_equal(gradient, expected)


@pytest.mark.parametrize(
    ("function", "x", "expected"),
    [
        (lambda x: x.sum() / x.shape[0], np.full(70_000, 0.5, np.float16), 0.5),
        (lambda x: x * 65536.0, np.float16([2**-7, 0]), [512, 0]),
        (lambda x: 2**-30 * x, np.float16([2**15]), [2**-15]),
        (lambda x: x.clamp(-1, 300), np.uint8([200]), [200]),
        (lambda x: ops.maximum(ops.minimum(x, 256), -1), np.uint8([200]), [200]),
    ],
)
def test_a_python_number_is_not_narrowed_first(function, x, expected, way):
    (found,) = run(function, [x], way)
    np.testing.assert_array_equal(found, np.array(expected, x.dtype), strict=True)
