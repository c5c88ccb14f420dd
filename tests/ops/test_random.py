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
