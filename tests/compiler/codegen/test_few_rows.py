"""A product of a few rows has a kernel of its own, which must give the bits of a large batch."""

import numpy as np
import pytest

from sporule import Tensor, ops
from sporule_compiler.codegen import routines
from sporule_compiler.codegen.cpu.few_rows import FewRows


def normal(*shape):
    return np.random.default_rng(sum(shape)).standard_normal(shape, np.float32)


@pytest.mark.parametrize("is_transposed", [False, True])
def test_the_bits_of_a_large_batch(is_transposed):
    for depth, columns in [(1, 1), (3, 7), (64, 9), (257, 70), (1030, 33), (70, 4200)]:
        x, weight = normal(9, depth), normal(depth, columns)
        right = Tensor(weight.T.copy()).T if is_transposed else Tensor(weight)
        many = (Tensor(x) @ right).asnumpy()
        np.testing.assert_allclose(many, x.astype(float) @ weight, atol=2e-4)
        for rows in range(1, 5):
            assert (Tensor(x[:rows]) @ right).asnumpy().tobytes() == many[:rows].tobytes()
    assert any(isinstance(routine, FewRows) for routine, _ in routines._addresses)


@pytest.mark.parametrize("count", [1, 5])
def test_heads_that_share_their_keys(count):
    queries, keys = normal(2, 2, 3, count, 16), normal(2, 2, 1, 16, 37)
    shared = ops.matmul(Tensor(queries), Tensor(keys)).asnumpy()
    np.testing.assert_allclose(shared, queries.astype(float) @ keys, atol=1e-5)
    repeated = ops.matmul(Tensor(queries), Tensor(keys.repeat(3, 2))).asnumpy()
    assert shared.tobytes() == repeated.tobytes()
