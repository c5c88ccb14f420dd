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


def count_traces(monkeypatch):
    made, make = [], Plan.__init__
    monkeypatch.setattr(Plan, "__init__", lambda *x, **y: made.append(1) or make(*x, **y))
    return made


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
    network = kind()
    step = ms.value_and_grad(lambda x: network(x).square().mean(), 0, network.trainable_params())

    def results(size):
        loss, (for_input, for_weights) = step(normal(*shape(size)))
        return [x.asnumpy() for x in (loss, for_input, *for_weights)]

    for size in range(11, 18):
        results(size)
    made = count_traces(monkeypatch)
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


def written(n):
    cache = ops.zeros((2, 64, 3))
    cache[:, n] = 1
    cache[:, :n] += normal(2, n, 3)
    return cache


# What generating a text does with its length.
GROWING = {
    "join": lambda n: ops.cat([normal(2, n - 1, 4), normal(2, 1, 4)], 1),
    "two lengths": lambda n: normal(n, 1) * normal(2 * n + 1),
    "what is left": lambda n: ops.cat([normal(n), normal(64 - n)]),
    "padding": lambda n: ops.pad(normal(n), (0, 64 - n)),
    "filling": lambda n: ops.full((1, n), 2.5) + ops.ones((n,)),
    "range": lambda n: ops.arange(n) + ops.arange(n, n + 1),
    "slice of a table": lambda n: normal(64, 64)[n - 1 : n, :n] * 2,
    "slice from the end": lambda n: normal(3, 64)[1, -n:],
    "slice past the end": lambda n: normal(20)[3:n],
    "position": lambda n: normal(64, 3)[n] + normal(64, 3)[-n],
    "slice beside a tensor": lambda n: normal(3, 64)[Tensor([2, 0]), :n],
    "write": written,
    "transposed keys": lambda n: normal(2, 3, 1, 8) @ normal(2, 3, n, 8).swapaxes(2, 3),
    "half of each head": lambda n: -normal(2, n, 3, 8).swapaxes(1, 2)[..., 4:],
    "last token": lambda n: normal(2, n, 4)[:, -1] * 2,
    "reversed": lambda n: normal(3, n, 5)[::-1, ::-1].cumsum(1),
    "sum of a view": lambda n: normal(3, n, 40).permute(2, 0, 1).sum((0, 2)),
    "shape as an attribute": lambda n: normal(2, 1, n).broadcast_to((2, 3, n)),
    "diagonal as an attribute": lambda n: normal(3, n).triu(n - 3),
}


@pytest.mark.parametrize("function", GROWING.values(), ids=GROWING)
def test_a_new_length_needs_no_trace_and_gives_the_same_bits(function, monkeypatch):
    # Other tests may have left plans for these sizes, and then no line would be seen.
    plans.clear()
    for length in range(13, 21):
        function(length)
    made = count_traces(monkeypatch)
    general = {length: function(length).tolist() for length in (12, 41, 5)}
    assert not made
    general |= {length: function(length).tolist() for length in (1, 2, 63)}
    monkeypatch.setattr(operator, "general_plan", lambda *_: None)
    plans.clear()
    assert general == {length: function(length).tolist() for length in general}


def test_a_position_that_keeps_changing_is_still_checked():
    x = ops.arange(9)
    assert [x[n].item() for n in range(-9, 9)] == [*range(9)] * 2
    for position in (9, -10):
        with pytest.raises(IndexError, match=f"index {position} is out of range"):
            x[position]
    with pytest.raises(TypeError, match="slice"):
        x[:2.0]
    assert x[True].shape == (1, 9)


def test_an_argument_that_keeps_changing_is_still_checked():
    x = ops.ones(40)
    for amount in range(2, 12):
        assert ops.mirror_pad(x, ((1, amount),), "REFLECT").shape == (41 + amount,)
        with pytest.raises(ValueError, match="paddings"):
            ops.mirror_pad(x, ((1, -amount),), "REFLECT")


def test_a_loop_over_the_positions_of_a_growing_tensor_makes_no_plan_for_each():
    def doubled(length):
        x, result = normal(2, length), ops.zeros((2, 1, length))
        for row in range(2):
            for column in range(length):
                result[row, :, column] = x[Tensor(row), column] + x[..., column - length][row]
        assert result[:, 0].tolist() == (x * 2).tolist()

    plans.clear()
    doubled(5)
    before = len(plans)
    doubled(200)
    assert len(plans) - before < 20


@pytest.mark.parametrize(
    "index",
    [
        (2, ..., -3),
        (None, 1, None, slice(1, 3), 2),
        (..., 2, None),
        (1, slice(None), [3, 0], 2),
        (np.array([True, False, True]), 3),
        (slice(None, None, -1), -2, [[1], [4]], np.int64(3)),
    ],
    ids=str,
)
def test_positions_read_and_write_as_in_numpy(index):
    values = np.arange(360).reshape(6, 5, 4, 3)
    x, expected = Tensor(values).T[:, ::-1], values.T[:, ::-1]
    assert x[index].tolist() == expected[index].tolist()
    x[index] = expected[index] = -1
    assert x.tolist() == expected.tolist()


def test_gradients_pass_through_the_slices_of_a_loop():
    def weighted(x):
        return sum((x[:, n] * x[:, :n].sum(1)).sum() for n in range(x.shape[1]))

    for length in (12, 13, 14, 15, 5):
        x = normal(2, length)
        expected = x.asnumpy().sum(1, keepdims=True) - x.asnumpy()
        np.testing.assert_allclose(ms.grad(weighted)(x).asnumpy(), expected, atol=1e-5)


def test_gradients_need_no_trace_for_a_length_that_is_also_an_argument(monkeypatch):
    table = normal(64, 3)

    def loss(x, table):
        length = x.shape[0]
        return (x * table[:length] * ops.arange(length)[:, None])[1:].sum()

    gradient = ms.grad(loss, 1)
    plans.clear()
    for length in range(14, 23):
        gradient(normal(length, 3), table)
    made = count_traces(monkeypatch)
    for length in (13, 40, 6):
        x, expected = normal(length, 3), np.zeros((64, 3))
        expected[:length] = x.asnumpy() * np.arange(length)[:, None]
        np.testing.assert_allclose(gradient(x, table).asnumpy(), expected, rtol=1e-6)
    assert not made


def test_gradients_follow_images_of_changing_height(monkeypatch):
    first, second = nn.Conv2d(2, 3, 3), nn.Conv2d(3, 2, 3)
    gradient = ms.grad(lambda x: second(first(x).tanh()).square().sum())
    general = {n: gradient(normal(2, 2, n, 5)).asnumpy() for n in (4, 5, 6, 7, 8, 12)}
    monkeypatch.setattr(operator, "general_plan", lambda *_: None)
    plans.clear()
    for n in (8, 12):
        expected = gradient(normal(2, 2, n, 5)).asnumpy()
        np.testing.assert_allclose(general[n], expected, rtol=1e-5, atol=1e-7)
