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
    expected = base.astype(np.float64)
    np.add.at(expected, tuple(np.moveaxis(places, -1, 0)), updates)
    found = ops.tensor_scatter_add(*map(Tensor, (base, places, updates)))
    np.testing.assert_array_equal(found, expected.astype(np.float32))
