"""An eager convolution's result stays channels-last, and no program can tell."""

import copy
import pickle

import numpy as np
import pytest

import sporule as ms
from sporule import Tensor, nn, ops

IMAGE = np.arange(2 * 3 * 4 * 5, dtype=np.float32).reshape(2, 3, 4, 5)


def convolved(x=None):
    return ops.conv2d(Tensor(IMAGE) if x is None else x, ops.eye(3).reshape(3, 3, 1, 1))


def test_the_layers_after_a_convolution_keep_its_layout():
    x = convolved()
    layers = nn.BatchNorm2d(3), nn.ReLU(), lambda y: y + y, nn.MaxPool2d(2, 2), convolved
    for layer in layers:
        y = layer(x)
        assert x._channels_last and y._channels_last and y.shape[:2] == (2, 3)
        x = y


READERS = [
    Tensor.asnumpy,
    Tensor,
    copy.deepcopy,
    ms.Parameter,
    lambda x: pickle.loads(pickle.dumps(x)),
    lambda x: x.reshape(-1).reshape(x.shape),
    lambda x: ops.cat([x[:1], x[1:]]),
    lambda x: ms.jit(lambda: x * 1)(),
    ms.jit(lambda x: x * 1),
]


@pytest.mark.parametrize("read", READERS)
def test_it_reads_as_row_major(read):
    found = np.asarray(read(convolved()))
    assert found.flags.c_contiguous and (found == IMAGE).all()


def test_it_looks_like_any_tensor():
    x, plain = convolved(), Tensor(IMAGE)
    assert (repr(x), x.dtype, x.shape) == (repr(plain), plain.dtype, plain.shape)
    assert x.contiguous().asnumpy().strides == IMAGE.strides


def test_views_and_writes_share_its_memory():
    x = convolved()
    x.view(2, -1)[1, 0] = -1
    x.asnumpy()[0, 1, 0, 0] = -2
    ops.assign_add(x, x)
    assert (x[1, 0, 0, 0], x[0, 1, 0, 0], x[0, 0, 0, 1]) == (-2, -4, 2)
    y = convolved()
    ops.assign_add(y, y)
    np.testing.assert_array_equal(y.asnumpy(), 2 * IMAGE)


def test_a_gradient_passes_both_layouts(mode):
    def loss(x):
        y = convolved(x)
        before = (y * y).sum()
        y.view(2, -1)[0] *= 3
        return before + y.sum()

    expected = 2 * IMAGE + np.reshape([3, 1], (2, 1, 1, 1))
    np.testing.assert_array_equal(ms.grad(loss)(Tensor(IMAGE)).asnumpy(), expected)


def test_a_write_after_the_forward_pass_does_not_reach_the_gradient():
    kept = []

    def squared(x):
        kept.append(convolved(x))
        return kept[0] * kept[0]

    result, pull_back = ms.vjp(squared, Tensor(IMAGE))
    kept[0][...] = 0
    np.testing.assert_array_equal(pull_back(ops.ones_like(result))[0].asnumpy(), 2 * IMAGE)


def test_a_broadcast_table_gives_a_sample_the_same_bits_at_any_batch_size():
    generator = np.random.default_rng(0)
    x, table = (generator.standard_normal(s, np.float32) for s in [(4, 32, 9, 9), (1, 9, 9, 32)])
    places = Tensor(table).permute(0, 3, 1, 2)
    one, four = ((Tensor(x[:n]) + places).mean((2, 3)).asnumpy()[0] for n in (1, 4))
    np.testing.assert_array_equal(one, four)
