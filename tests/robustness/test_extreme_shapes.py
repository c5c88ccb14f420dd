"""The ends of an axis: sizes of zero and one, and indices past them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import sporule as ms
from sporule import Parameter, Tensor, nn, ops
from tests.ops.harness import WAYS, Network, run

SIZED = {
    "totals": (lambda x: x.sum(0) + x.prod(0), lambda x: x.sum(0) + x.prod(0)),
    # With nothing to add up, a product must still write its zeros and apply what was fused to it.
    "product": (lambda x: x.T @ x + 1, lambda x: x.T @ x + 1),
    "pad": (lambda x: ops.pad(x, (1, 1, 1, 1)), lambda x: np.pad(x, 1)),
    "roll": (lambda x: ops.roll(x, 1, 0), lambda x: np.roll(x, 1, 0)),
    "slice": (lambda x: x[-3:, 9:-9:-2], lambda x: x[-3:, 9:-9:-2]),
    "mask": (lambda x: x[x > 2], lambda x: x[x > 2]),
    "gradient": (
        ms.grad(lambda x: (x * x[:1]).sum()),
        lambda x: x[:1] + x.sum(0) * (np.arange(len(x)) == 0)[:, None],
    ),
}


@pytest.mark.parametrize("name", SIZED)
def test_one_cell_meets_unit_and_empty_sizes(name, mode):
    function, reference = SIZED[name]
    network = Network(function)
    # The sizes are symbols by the time that they are 1 or 0.
    for rows, columns in [(4, 3), (5, 2), (1, 2), (3, 1), (0, 2), (3, 0), (0, 0), (4, 3)]:
        x = np.arange(rows * columns, dtype=np.float32).reshape(rows, columns)
        assert_array_equal(network(Tensor(x)).asnumpy(), reference(x), strict=True)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("function", [lambda x: ops.amax(x, 1), lambda x: x.argmin(1)])
def test_no_elements_have_no_extreme(function, way):
    with pytest.raises(ValueError):
        run(function, [np.ones((2, 0), np.float32)], way)


def test_an_empty_batch_gives_weights_a_gradient_of_zero(mode):
    layer = nn.Conv2d(2, 3, 3, has_bias=True)
    gradients = ms.grad(layer, None, layer.trainable_params())(ops.ones((0, 2, 4, 4)))
    for gradient, weight in zip(gradients, layer.trainable_params(), strict=True):
        assert_array_equal(gradient.asnumpy(), np.zeros_like(weight.asnumpy()), strict=True)


INDEXED = {
    "subscript": lambda x, k: x[k],
    # The flat offset of these is inside the buffer, so only a check of each axis finds them.
    "inner axis": lambda x, k: x[k * 0, k],
    "elements": lambda x, k: ops.gather_elements(x, 1, k[None]),
    "tuples": lambda x, k: ops.gather_nd(x, k[None]),
    "list": lambda x, k: [x, x + 1, x + 2, x + 3][k[1]],
    "scatter": lambda x, k: ops.tensor_scatter_add(x, k[:, None], x[:2]),
    "label": lambda x, k: ops.cross_entropy(x[:2], k),
    "gradient": ms.grad(lambda x, k: x[k].sum()),
}


@pytest.mark.parametrize("name", INDEXED)
def test_a_bad_index_raises_and_the_next_call_is_unharmed(name, mode):
    network, x = Network(INDEXED[name]), Tensor(np.arange(16, dtype=np.float32).reshape(4, 4))
    before = network(x, Tensor([0, 3])).tolist()
    # The last two would be in range if they were cut to 32 bits.
    for index in (4, -5, 2**32 + 1, -(2**63)):
        with pytest.raises(IndexError):
            network(x, Tensor([0, index])).asnumpy()
        assert network(x, Tensor([0, 3])).tolist() == before


def test_a_write_with_one_bad_index_writes_nothing(mode):
    table = Parameter(np.zeros(3, np.float32))

    def mark(positions):
        table[positions] = 1

    with pytest.raises(IndexError):
        Network(mark)(Tensor([0, 3, 1]))
    assert table.tolist() == [0, 0, 0]


def test_an_empty_axis_has_no_index(mode):
    with pytest.raises(IndexError):
        Network(INDEXED["subscript"])(ops.ones((0, 2)), Tensor([0])).asnumpy()


@pytest.mark.parametrize("index", [np.uint8([200]), np.int8([-1]), np.int8([127])], ids=str)
def test_a_narrow_index_reaches_a_long_axis(index, mode):
    x = np.arange(600, dtype=np.float32).reshape(300, 2)
    assert_array_equal(Network(INDEXED["subscript"])(Tensor(x), Tensor(index)).asnumpy(), x[index])


def test_an_empty_batch_leaves_moving_statistics_alone(mode):
    norm = nn.BatchNorm2d(1, momentum=0.5).set_train()
    for batch in (0, 2, 0):
        norm(ops.ones((batch, 1, 4, 4)))
    assert (norm.moving_mean.item(), norm.moving_variance.item()) == (0.5, 0.5)


def test_an_empty_reduction_joins_one_element():
    joined = ms.jit(lambda x, y: ops.cat([x.max((0, 2)), y]))(ops.ones((67, 0, 8)), ops.ones(1))
    assert joined.tolist() == [1]
