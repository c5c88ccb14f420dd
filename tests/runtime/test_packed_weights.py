"""A Parameter's packed copy must never outlive its contents."""

import numpy as np
import pytest

from sporule import Parameter, Tensor, jit, nn, ops
from sporule_runtime import blocks, running


@pytest.fixture(autouse=True)
def room_beside_the_tensors_of_other_tests(monkeypatch):
    room = blocks.pool.usage().allocated + running.ROOM_FOR_DUPLICATES
    monkeypatch.setattr(running, "ROOM_FOR_DUPLICATES", room)


class Product(nn.Cell):
    def __init__(self):
        super().__init__()
        self.weight = Parameter(np.ones((40, 70), np.float32))

    def construct(self, x):
        return ops.matmul(x, self.weight)


def through_numpy(weight):
    weight.asnumpy()[:] += 1


def through_a_view(weight):
    weight.reshape(-1)[:] = weight[0, 0] + 1


def through_a_tensor_over_numpy(weight):
    alias = Tensor.from_numpy(weight.asnumpy())
    ops.assign(alias, alias + 1)


CHANGES = [
    lambda weight: ops.assign_add(weight, ops.ones_like(weight)),
    lambda weight: weight.set_data(weight + 1),
    jit(lambda weight: ops.assign(weight, weight + 1)),
    through_numpy,
    through_a_view,
    through_a_tensor_over_numpy,
]


def assert_sees(network, value):
    for _ in range(4):
        np.testing.assert_array_equal(network(ops.ones((9, 40))).asnumpy(), 40 * value)


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_seen(mode, change):
    network = Product()
    for value in (1, 2, 3):
        assert_sees(network, value)
        assert any(network.weight._array.storage.packed.values())
        change(network.weight)


def test_an_array_that_is_held_may_change_at_any_time(mode):
    network = Product()
    assert_sees(network, 1)
    held = network.weight.asnumpy()[:]
    for value in (2, 3):
        held[...] = value
        assert_sees(network, value)
    held[...] = 4
    del held
    assert_sees(network, 4)


@pytest.mark.parametrize("depth", [27, 300])
def test_many_rows_pass_a_small_copy_of_each_width(depth):
    for columns in (20, 72, 136, 150):
        assert_packs(depth, columns)


def assert_packs(depth, columns):
    generator = np.random.default_rng(0)
    x, weight = (
        generator.integers(-3, 4, shape).astype(np.float32)
        for shape in [(1003, depth), (depth, columns)]
    )
    network = Product()
    network.weight = Parameter(weight)
    for _ in range(3):
        np.testing.assert_array_equal(network(Tensor(x)).asnumpy(), x @ weight)
    assert any(network.weight._array.storage.packed.values())


def test_a_large_model_keeps_one_copy_of_its_weights():
    network, rest_of_the_model = Product(), ops.zeros(300 << 18)
    assert_sees(network, 1)
    assert not any(network.weight._array.storage.packed.values())
    del rest_of_the_model
    assert_sees(network, 1)
    assert any(network.weight._array.storage.packed.values())
