"""Eager ops stop tracing for a size that keeps changing, and their results stay the same."""

import numpy as np
import pytest

import sporule as ms
from sporule import Tensor, nn, ops
from sporule._core.plan import Plan
from sporule._ops import operator
from sporule._ops.dispatch import plans


def normal(*shape):
    return Tensor(np.random.default_rng(sum(shape)).standard_normal(shape, np.float32))


class Convolutional(nn.Cell):
    def __init__(self):
        super().__init__()
        self.convolution, self.head = nn.Conv2d(2, 3, 3), nn.Dense(27, 5)

    def construct(self, x):
        x = ops.max_pool2d(ops.relu(self.convolution(x)), 2, 2)
        return self.head(x.reshape(x.shape[0], -1))


class Attending(nn.Cell):
    def __init__(self):
        super().__init__()
        self.dense, self.norm = nn.Dense(6, 6), nn.LayerNorm((6,))

    def construct(self, x):
        batch, length, _ = x.shape
        heads = self.dense(x.reshape(batch * length, 6)).reshape(batch, length, 2, 3).swapaxes(1, 2)
        mixed = ops.softmax(heads @ heads.swapaxes(2, 3), -1) @ heads
        return self.norm(x + mixed.swapaxes(1, 2).reshape(batch, length, 6))


@pytest.mark.parametrize(
    ("kind", "shape"),
    [(Convolutional, lambda n: (n, 2, 6, 6)), (Attending, lambda n: (n, 5, 6))],
    ids=["convolution", "attention"],
)
def test_a_new_batch_size_needs_no_trace(kind, shape, monkeypatch):
    network, made = kind(), []
    step = ms.value_and_grad(lambda x: network(x).square().mean(), 0, network.trainable_params())

    def results(size):
        loss, (for_input, for_weights) = step(normal(*shape(size)))
        return [x.asnumpy() for x in (loss, for_input, *for_weights)]

    for size in range(11, 18):
        results(size)
    make = Plan.__init__
    monkeypatch.setattr(Plan, "__init__", lambda *x, **y: made.append(1) or make(*x, **y))
    general = {size: results(size) for size in (19, 70, 7)}
    assert not made
    general |= {size: results(size) for size in (1, 2, 6)}
    monkeypatch.setattr(operator, "general_plan", lambda *_: None)
    plans.clear()
    for size, found in general.items():
        for ours, expected in zip(found, results(size)):
            np.testing.assert_allclose(ours, expected, rtol=1e-5, atol=1e-7)


def test_errors_name_the_sizes_of_the_call():
    for size in range(5, 12):
        assert ops.ones((2 * size, 3)).reshape(-1, 2, 3).shape == (size, 2, 3)
        assert ops.topk(ops.ones(size), 5)[0].shape == (5,)
    with pytest.raises(ValueError, match=r"\(13, 3\)"):
        ops.ones((13, 3)).reshape(-1, 2, 3)
    with pytest.raises(ValueError, match="4"):
        ops.topk(ops.ones(4), 5)


def test_views_still_share_memory():
    for size in range(2, 9):
        x = ops.zeros((size, 4))
        x.reshape(size * 4)[-1] = 1
        x.T[0] = 2
        x[:, ::2].reshape(2, size)[0, 0] = 3
        assert x.tolist() == [[3, 0, 0, 0], *[[2, 0, 0, 0]] * (size - 2), [2, 0, 0, 1]]


def test_a_size_that_is_left_out_keeps_its_place():
    for size in range(2, 8):
        assert ops.adaptive_avg_pool2d(ops.ones((size, 1, 8, 8)), (None, 4)).shape[2:] == (8, 4)
    assert ops.adaptive_avg_pool2d(ops.ones((9, 1, 8, 8)), (4, None)).shape[2:] == (4, 8)
