"""What a record cannot say of random ops: their statistics, their streams and their gradients."""

import numpy as np
import pytest

import sporule
from sporule import Tensor, ops

from .harness import WAYS, Network, assert_identical, run

X = np.random.default_rng(0).uniform(1, 2, (257, 515)).astype(np.float32)


def assert_share(events, chance):
    """Within six standard deviations, which chance alone exceeds twice in a billion times."""
    assert abs(events.mean() - chance) < 6 * np.sqrt(chance * (1 - chance) / events.size)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("keep_prob", [0.1, 0.75])
def test_elements_are_kept_independently_and_scaled(keep_prob, way):
    result, mask = run(ops.Dropout(keep_prob), [X], way)
    assert set(np.unique(mask)) == {0, 1}
    np.testing.assert_allclose(result, X * mask / keep_prob, rtol=1e-6)
    assert_share(mask, keep_prob)
    assert_share(mask[:, :-1:2] * mask[:, 1::2], keep_prob**2)
    assert_share(mask[:-1:2] * mask[1::2], keep_prob**2)


def test_each_use_and_each_call_draws_anew(mode):
    dropout = ops.Dropout(0.5)
    network = Network(lambda x: (dropout(x)[1], dropout(x)[1]))
    masks = [mask.asnumpy() for _ in range(2) for mask in network(Tensor(X))]
    assert_share(np.prod(masks, axis=0), 0.5**4)


def test_a_seed_gives_the_same_bits_in_every_way():
    def draw(seed, way):
        sporule.set_seed(seed)
        return run(lambda x: ops.dropout(ops.dropout(x, 0.25), 0.5), [X], way)

    expected = draw(1, "pynative")
    for way in WAYS:
        assert_identical(draw(1, way), expected, way)
    assert not np.array_equal(draw(2, "pynative"), expected)


@pytest.mark.parametrize("way", WAYS)
def test_an_op_with_a_seed_has_its_own_stream(way):
    def draw(global_seed, *seeds):
        sporule.set_seed(global_seed)
        return run(ops.Dropout(0.5, *seeds), [X], way)[1]

    np.testing.assert_array_equal(draw(1, 3, 4), draw(2, 3, 4))
    assert_share(draw(1, 3, 4) * draw(1, 4, 3), 0.25)


@pytest.mark.parametrize("way", WAYS)
def test_the_gradient_uses_the_mask_of_the_forward_pass(way):
    _, mask, gradient = run(sporule.value_and_grad(ops.Dropout(0.25), has_aux=True), [X], way)
    np.testing.assert_array_equal(gradient, 4 * mask)


SIZE = 100, 300
WEIGHTS = np.float32([[1, 0, 3]])
# Each draws many numbers. The mean and the variance follow.
DISTRIBUTIONS = {
    "UniformReal": (lambda x: ops.UniformReal()(x.shape), 1 / 2, 1 / 12),
    "Uniform": (ops.Uniform(1.0, 4.0), 5 / 2, 9 / 12),
    "UniformInt": (lambda x: ops.UniformInt()(x.shape, Tensor(-1), Tensor(3)), 1 / 2, 15 / 12),
    "StandardNormal": (lambda x: ops.StandardNormal()(x.shape), 0, 1),
    "rand": (lambda x: ops.rand(*x.shape, dtype=sporule.float64), 1 / 2, 1 / 12),
    "rand_like": (lambda x: ops.rand_like(x.half()), 1 / 2, 1 / 12),
    "randn_like": (ops.randn_like, 0, 1),
    "normal": (lambda x: ops.normal(x.shape, 2.0, x * 3), 2, 9),
    "uniform": (lambda x: ops.uniform(x.shape, x, x * 3), 2, 4 / 12),
    "randint": (lambda x: ops.randint(0, 2, x.shape), 1 / 2, 1 / 4),
    "bernoulli": (lambda x: x.bernoulli(0.2), 0.2, 0.16),
    "random_poisson": (lambda x: ops.random_poisson((1,), x * 3), 3, 3),
    "Multinomial": (lambda x: ops.Multinomial()(Tensor(WEIGHTS), x.size), 3 / 2, 3 / 4),
    "RandomCategorical": (
        lambda x: ops.RandomCategorical()(Tensor(WEIGHTS).log(), x.size, 0),
        3 / 2,
        3 / 4,
    ),
    "multinomial": (
        lambda x: ops.multinomial(x.reshape(-1, 1) * Tensor(WEIGHTS), 2, False)[:, 1],
        1 / 2,
        3 / 4,
    ),
    "Dropout2D": (lambda x: ops.Dropout2D(0.5)(x[..., None, None])[0], 1, 1),
    "dropout3d": (lambda x: ops.dropout3d(x[..., None, None, None], 0.5), 1, 1),
    "RReLU": (lambda x: sporule.nn.RReLU(0, 1)(-x), -1 / 2, 1 / 12),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_distributions(name, way):
    function, mean, variance = DISTRIBUTIONS[name]
    sporule.set_seed(0)
    (draws,), (again,) = (run(function, [np.ones(SIZE, np.float32)], way) for _ in range(2))
    assert draws.size == np.prod(SIZE) and not np.array_equal(draws, again)
    assert abs(draws.mean(dtype=float) - mean) < 6 * np.sqrt(variance / draws.size)
    assert draws.var(dtype=float) == pytest.approx(variance, rel=0.05)


@pytest.mark.parametrize("way", WAYS)
def test_permutations(way):
    def draws(x):
        return ops.shuffle(x), ops.randperm(x.shape[0]), ops.Randperm(60)(Tensor([50]))

    *whole, padded = run(draws, [np.arange(50)], way)
    for order in (*whole, padded[:50]):
        assert sorted(order) == list(range(50)) != order.tolist()
    assert padded[50:].tolist() == [-1] * 10


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("count", [2, 9])
def test_a_choice_among_true_elements(way, count):
    places, is_real = run(ops.RandomChoiceWithMask(count), [np.eye(4, 2, -1) == 0], way)
    chosen = set(map(tuple, places[is_real].tolist()))
    assert len(chosen) == is_real.sum() == min(count, 6) and not chosen & {(1, 0), (2, 1)}


@pytest.mark.parametrize("weights", [[0.0, 0.0], [1.0, -1.0], [np.nan, 1.0]])
def test_weights_that_are_no_distribution(weights):
    with pytest.raises(ValueError, match="weights must be finite"):
        ops.multinomial(Tensor(weights), 1)


def floats_of(draws):
    return draws.astype(np.float64)


@pytest.mark.parametrize("way", ["pynative", "graph"])
@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        ("float16", 1, 2),
        ("float16", 0.1, 0.7),
        ("float16", -60_000, 60_000),
        ("float16", -1e-6, 1e-6),
        ("bfloat16", -3, -1),
        ("float32", 1e6, 1e6 + 8),
        ("float32", -3e38, 3e38),
        ("float64", -1.5e308, 1.5e308),
        ("float64", 1, 1 + 2.0**-45),
    ],
)
def test_uniform_floats_fill_their_range_and_stay_in_it(dtype, low, high, way):
    def draws(x):
        return (
            x.uniform(low, high),
            x.copy().uniform_(low, high),
            ops.Uniform(float(low), float(high))(x),
            ops.uniform(x.shape, low, high, dtype=x.dtype),
        )

    for found in run(draws, [np.zeros(50_000, dtype)], way):
        assert found.dtype == dtype
        assert low <= floats_of(found).min() and floats_of(found).max() < high
        middle = floats_of(np.array(low / 2 + high / 2).astype(dtype))
        if high > 1e-6 or high < 0:
            assert_share(floats_of(found) < middle, 0.5)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_each_float_of_a_narrow_range_is_as_likely(dtype):
    gap = float(np.nextafter(*np.array([1, 2]).astype(dtype))) - 1
    found = floats_of(ops.zeros(40_000, dtype).uniform(1, 1 + 4 * gap).asnumpy())
    for step in range(4):
        assert_share(found == 1 + step * gap, 1 / 4)


def test_uniform_has_the_type_asked_for_and_gradients_for_its_bounds():
    low, high = Tensor([0.0, 10.0]), Tensor(20.0)
    assert ops.uniform((3, 2), low, high, dtype=sporule.float16).dtype == sporule.float16
    assert ops.uniform((3, 2), low.double(), high).dtype == sporule.float64
    found, (for_low, for_high) = sporule.value_and_grad(
        lambda low, high: ops.uniform((2,), low, high), (0, 1)
    )(low, high)
    shares = (found.asnumpy() - [0, 10]) / [20, 10]
    np.testing.assert_allclose(for_low.asnumpy(), 1 - shares, atol=1e-5)
    np.testing.assert_allclose(for_high.asnumpy(), shares.sum(), atol=1e-5)
    assert ops.zeros(3).uniform(0.25, 0.25).tolist() == [0.25] * 3


@pytest.mark.parametrize("way", ["pynative", "graph"])
@pytest.mark.parametrize(
    ("low", "high"), [(-(2**63), 2**63 - 1), (0, 3 * 2**61), (2**62, 2**62 + 2)]
)
def test_integers_of_a_long_range_use_all_their_bits(low, high, way):
    (found,) = run(lambda x: ops.randint(low, high, x.shape), [X], way)
    assert low <= int(found.min()) and int(found.max()) < high
    assert_share(found < (low + high) // 2, 0.5)
    assert_share(found % 2, 0.5)


def test_integers_reach_both_ends_of_a_narrow_type():
    found = ops.randint(-128, 128, (20_000,), dtype=sporule.int8).asnumpy()
    assert (found.min(), found.max()) == (-128, 127)


@pytest.mark.parametrize(
    "draw",
    [
        lambda: ops.randint(0, 300, (2,), dtype=sporule.uint8),
        lambda: ops.randint(-1, 3, (2,), dtype=sporule.uint64),
        lambda: ops.randint(0, 5000, (2,), dtype=sporule.float16),
        lambda: ops.randperm(200, dtype=sporule.int8),
        lambda: ops.Randperm(200, dtype=sporule.int8),
        lambda: ops.zeros(2, sporule.float16).uniform(0, 1e5),
        lambda: ops.zeros(2).uniform(0, np.nan),
    ],
)
def test_a_range_that_the_type_cannot_hold_is_refused(draw):
    with pytest.raises(ValueError, match=r"int8|int64|float16|float32"):
        draw()


def test_a_class_of_no_weight_is_never_chosen():
    weights = np.tile([-0.0, 1e308, 0, 1e308], (50, 1))
    for replaces in (True, False):
        assert set(ops.multinomial(Tensor(weights), 2, replaces).asnumpy().flat) == {1, 3}


SEEDED = {
    "dropout": lambda x: ops.dropout(x, seed=7),
    "rand": lambda x: ops.rand(x.shape, seed=0),
    "randn_like": lambda x: ops.randn_like(x, seed=7),
    "normal": lambda x: ops.normal(x.shape, x, 1.0, seed=7),
    "uniform": lambda x: ops.uniform(x.shape, x, x + 1, seed=7),
    "randint": lambda x: ops.randint(0, 9, x.shape, seed=7),
    "shuffle": lambda x: ops.shuffle(x, seed=7),
    "multinomial": lambda x: ops.multinomial(x, 30, seed=7),
    "random_poisson": lambda x: ops.random_poisson((1,), x, seed=7),
    "random_categorical": lambda x: ops.random_categorical(x[None], 30, 7),
}


@pytest.mark.parametrize("name", SEEDED)
def test_a_functions_seed_repeats_the_run_and_not_the_call(name):
    def three_calls(function):
        sporule.set_seed(0)
        return [function(Tensor(X[0, :64])).asnumpy().tobytes() for _ in range(3)]

    compiled = sporule.jit(SEEDED[name])
    expected = three_calls(compiled)
    assert len(set(expected)) == 3
    assert three_calls(compiled) == three_calls(SEEDED[name]) == expected


def test_seeds_that_name_one_result(mode):
    network = Network(lambda x: (ops.randperm(40, seed=3), ops.bernoulli(x, seed=3)))
    first, second = ([y.tolist() for y in network(ops.ones(40))] for _ in range(2))
    assert first == second
    assert ops.randperm(40, seed=3, offset=1).tolist() != first[0]
