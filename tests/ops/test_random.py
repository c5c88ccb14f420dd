"""What a record cannot say of Dropout: its statistics, its streams and its gradient."""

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
