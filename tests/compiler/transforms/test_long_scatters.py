import numpy as np
import pytest

import sporule as ms
from sporule import Tensor, ops


def test_a_million_terms_for_one_place_keep_their_sum(mode):
    terms, places = ops.full((1_000_000, 1), 0.1, dtype=ms.float32), ops.zeros(1_000_000, ms.int32)
    total = ops.unsorted_segment_sum(terms, places, 1)
    gradient = ms.grad(lambda table: table[places] * terms)(ops.ones((2, 1)))
    np.testing.assert_allclose([total.item(), gradient[0].item()], 100_000, 1e-7)


@pytest.mark.parametrize("rows", [4, 4000])
@pytest.mark.parametrize("depth", [1, 2])
def test_a_large_base_and_a_small_one_give_the_bits_of_float64(rows, depth):
    generator = np.random.default_rng(0)
    base = generator.normal(size=(rows, 3, 2)).astype(np.float32)
    places = generator.integers(0, 3, (5, 20, depth))
    updates = generator.normal(size=(5, 20, *base.shape[depth:])).astype(np.float32)
    found = ops.tensor_scatter_add(*map(Tensor, (base, places, updates)))
    np.testing.assert_array_equal(found, summed(base, places, updates))


def summed(base, places, updates):
    expected = base.astype(np.float64)
    np.add.at(expected, tuple(np.moveaxis(places, -1, 0)), updates)
    return expected.astype(np.float32)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    ("shape", "indices"),
    [((90, 64), (150, 1)), ((700, 333), (9, 101, 1)), ((9, 8, 5, 13), (60, 2)), ((5, 64), (0, 1))],
)
def test_long_rows_give_the_bits_of_float64(shape, indices, threads, use_threads, mode):
    use_threads(threads)
    generator = np.random.default_rng(0)
    base = generator.normal(size=shape).astype(np.float32)
    places = generator.integers(0, shape[: indices[-1]], indices)
    updates = generator.normal(size=indices[:-1] + shape[indices[-1] :]).astype(np.float32)
    expected, arguments = summed(base, places, updates), (Tensor(places), Tensor(updates))
    np.testing.assert_array_equal(ops.tensor_scatter_add(Tensor(base), *arguments), expected)
    turned = Tensor(base.T.copy()).T
    np.testing.assert_array_equal(ops.tensor_scatter_add(turned, *arguments), expected)
    for variable in (ms.Parameter(Tensor(base)), turned):
        ms.jit(lambda x, at, terms: ops.scatter_nd_add(x, at, terms))(variable, *arguments)
        np.testing.assert_array_equal(variable, expected)


def test_an_embedding_s_gradient_has_those_bits_for_any_number_of_tokens():
    generator, table = np.random.default_rng(0), np.zeros((500, 70), np.float32)
    gradient = ms.jit(
        lambda at, terms: ms.grad(lambda x: x[at] * terms)(Tensor(table)),
        input_signature=(
            Tensor(shape=(None,), dtype=ms.int64),
            Tensor(shape=(None, 70), dtype=ms.float32),
        ),
    )
    for count in (30, 1, 0, 5000):
        places = generator.integers(-50, 50, count)
        terms = generator.normal(size=(count, 70)).astype(np.float32)
        found = gradient(Tensor(places), Tensor(terms))
        np.testing.assert_array_equal(found, summed(table, places[:, None], terms))


@pytest.mark.parametrize("width", [1, 64])
def test_updates_may_cover_a_part_of_each_row(width, mode):
    places, terms = Tensor([[1], [1], [3]]).tile((1, width)), ops.ones((3, width))
    expected = np.zeros((10, 70))
    expected[1, :width], expected[3, :width] = 2, 1
    found = ops.tensor_scatter_elements(ops.zeros((10, 70)), places, terms, 0, "add")
    np.testing.assert_array_equal(found, expected)
