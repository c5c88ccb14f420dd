"""Generators, and the distributions of the functions that draw from them."""

import copy

import numpy as np
import pytest
from scipy import stats

import sporule as ms
from sporule import Tensor, mint, ops

SIZE = 4000
DRAWS = {
    "rand": lambda **g: mint.rand(9, **g),
    "randn": lambda **g: mint.randn((9,), **g),
    "randint": lambda **g: mint.randint(99, (9,), **g),
    "randperm": lambda **g: mint.randperm(19, **g),
    "normal": lambda **g: mint.normal(1, 2, (9,), **g),
    "bernoulli": lambda **g: mint.bernoulli(ops.ones(64) / 2, **g),
    "multinomial": lambda **g: mint.multinomial(ops.ones(19), 19, **g),
    "uniform_": lambda **g: ops.zeros(9).uniform_(**g),
    "normal_": lambda **g: ops.zeros(9).normal_(**g),
    "bernoulli_": lambda **g: ops.zeros(64).bernoulli_(**g),
    "exponential_": lambda **g: ops.zeros(9).exponential_(**g),
}


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
def test_a_generator_has_a_stream_of_its_own(draw):
    generator, shared = ms.Generator().manual_seed(5), ms.get_rng_state().item()
    first, state, twin = draw(generator=generator), generator.get_state(), copy.deepcopy(generator)
    second = draw(generator=generator).tolist()
    assert first.tolist() != second == draw(generator=twin).tolist()
    assert ms.get_rng_state().item() == shared
    generator = ms.Generator()
    generator.set_state(state)
    assert (draw(generator=generator).tolist(), generator.initial_seed()) == (second, 5)
    assert ms.manual_seed(5) is ms.default_generator
    assert draw().tolist() == first.tolist()


def test_a_graph_follows_its_generator():
    draw = ms.jit(lambda generator: mint.rand(9, generator=generator))
    one, other = ms.Generator().manual_seed(1), ms.Generator().manual_seed(1)
    expected = [mint.rand(9, generator=other).tolist() for _ in range(2)]
    for generator in (one, one, other):
        generator.manual_seed(1)
        assert [draw(generator).tolist() for _ in range(2)] == expected


def test_seeds_are_remembered():
    assert ms.Generator().initial_seed() == 0
    picked = ms.seed()
    assert picked == ms.initial_seed() != ms.seed()
    ms.set_seed(7)
    assert ms.initial_seed() == 7


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        (lambda x: mint.rand_like(x), stats.uniform()),
        (lambda x: mint.randn_like(x), stats.norm()),
        (lambda x: mint.randn(size=(SIZE,)), stats.norm()),
        (lambda x: mint.normal(x + 1, 3), stats.norm(1, 3)),
        (lambda x: x.exponential_(4), stats.expon(0, 0.25)),
        (lambda x: x.cauchy(1, 2), stats.cauchy(1, 2)),
        (lambda x: ops.Cauchy([SIZE], sigma=3.0)(), stats.cauchy(0, 3)),
        (lambda x: ops.LogNormalReverse()(x), stats.lognorm(2, scale=np.e)),
        (lambda x: x.log_normal(0, 0.5), stats.lognorm(0.5)),
        (lambda x: ops.standard_laplace(x.shape), stats.laplace()),
        (lambda x: ops.laplace((1,), x + 1, 2.0, seed=3), stats.laplace(1, 2)),
    ],
)
def test_distributions(draw, law):
    ms.manual_seed(0)
    found = draw(ops.zeros(SIZE))
    assert (found.shape, found.dtype) == ((SIZE,), ms.float32)
    assert stats.kstest(found.asnumpy(), law.cdf).pvalue > 1e-6


def test_choices():
    ms.manual_seed(0)
    like, weights = ops.zeros(99), Tensor([0.0, 1.0, 2.0])
    for found in (mint.randint(2, 5, (99,)), mint.randint(low=2, high=5, size=(99,))):
        assert (set(found.tolist()), found.dtype) == ({2, 3, 4}, ms.int64)
    for found in (mint.randint_like(like, 3), mint.randint(3, size=(99,), dtype=ms.float32)):
        assert (set(found.tolist()), found.dtype) == ({0, 1, 2}, ms.float32)
    assert sorted(mint.randperm(19).tolist()) == list(range(19))
    assert mint.bernoulli(Tensor([0.0, 1.0])).tolist() == [0, 1]
    assert sorted(mint.multinomial(weights, 2).tolist()) == [1, 2]
    first, again = (ops.multinomial_with_replacement(weights, 1, 2, 99, True) for _ in range(2))
    assert (first.tolist(), set(first.tolist())) == (again.tolist(), {1, 2})
    choose = ops.MultinomialWithReplacement(99, True)
    assert choose(weights, Tensor(1), Tensor(2)).tolist() == first.tolist()
    assert choose(weights, 0, 0).tolist() != choose(weights, 0, 0).tolist()
    places, is_real = ops.choice_with_mask(weights > 1, 2)
    assert (places[0].tolist(), is_real.tolist()) == ([2], [True, False])


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda: mint.rand(2, generator=3), TypeError, "'generator'"),
        (lambda: mint.randn(2, device=3), ValueError, "'randn'.*device"),
        (lambda: mint.randint(2, (3,), device="Ascend"), ValueError, "'randint'.*'Ascend'"),
        (lambda: mint.normal(0, -1, (2,)), ValueError, "'std'"),
        (lambda: mint.randperm(-1), ValueError, "'n'"),
        (lambda: ops.zeros(2).exponential_(0), ValueError, "'lambd'"),
        (lambda: ms.manual_seed(1.5), TypeError, "'seed'"),
        (lambda: ms.Generator().set_state(Tensor(1)), TypeError, "'state'"),
    ],
)
def test_bad_calls(function, error, message):
    with pytest.raises(error, match=message):
        function()
