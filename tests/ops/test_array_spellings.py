"""`mint`'s names for the ops on arrays, and the methods and properties that follow PyTorch."""

import numpy as np
import pytest

import sporule as ms
from sporule import Tensor, mint, ops

from .harness import WAYS, assert_close, leaves, run

X, AT = np.float32([[3, 1, 2], [0, 5, 4]]), np.int64([1, 0])
ORDER = X.argsort()

# Each is a function of the tensors of X and AT, and its results.
CALLS = {
    "cat": (
        lambda x, at: (mint.cat([x, at[:, None]], dim=1), mint.stack([at, x[:, 0]], -1)),
        (np.float32(np.c_[X, AT]), np.float32(np.c_[AT, X[:, 0]])),
    ),
    "sizes_by_keyword": (
        lambda x, at: (x.reshape(shape=(3, 2)), x.view(shape=[6]), x.permute(dims=(1, 0))),
        (X.reshape(3, 2), X.ravel(), X.T),
    ),
    "repeats": (
        lambda x, at: (x.broadcast_to(2, -1, 3), x.broadcast_to(shape=X.shape), x.tile(dims=(2,))),
        (np.stack([X, X]), X, np.tile(X, 2)),
    ),
    "list_as_index": (
        lambda x, at: (x[[slice(None), slice(1)]], x[[None, 0]], x[[..., at]], x[[1, 0]]),
        (X[:, :1], X[None, 0], X[..., AT], X[[1, 0]]),
    ),
    "cat_empty": (lambda x, at: mint.concat([mint.zeros(0), x], 1), X),
    "flatten": (
        lambda x, at: (x[None].flatten(1), x[None].flatten(0, 1), mint.flatten(x), x.flatten("F")),
        (X.reshape(1, 6), X, X.ravel(), X.ravel("F")),
    ),
    "axes": (
        lambda x, at: (mint.permute(x, (1, 0)), mint.transpose(x, 0, 1), mint.t(x), x.mT),
        [X.T] * 4,
    ),
    "keywords": (
        lambda x, at: (
            mint.squeeze(mint.unsqueeze(x, dim=1), dim=1),
            mint.select(x, dim=0, index=1),
            mint.narrow(x, dim=1, start=1, length=2),
            mint.split(x, 2, dim=1)[1],
            mint.chunk(x, 2, dim=1)[1],
            x.transpose(dim0=0, dim1=1),
        ),
        (X, X[1], X[:, 1:], X[:, 2:], X[:, 2:], X.T),
    ),
    "diag": (lambda x, at: (mint.diag(x, 1), mint.diag(at, -1)), (np.diag(X, 1), np.diag(AT, -1))),
    "repeat": (lambda x, at: mint.repeat_interleave(x, 2, 1, output_size=6), X.repeat(2, 1)),
    "made": (
        lambda x, at: (mint.empty(2, 3), mint.ones(size=x.shape), at.new_full((2,), 7)),
        (X * 0, X * 0 + 1, np.int64([7, 7])),
    ),
    "meshgrid": (lambda x, at: mint.meshgrid([x[0], x[1]]), np.meshgrid(*X, indexing="ij")),
    "where": (
        lambda x, at: (mint.where(x > 2, x, 0), mint.where(x > 2)),
        (np.where(X > 2, X, 0), np.where(X > 2)),
    ),
    "picks": (
        lambda x, at: (mint.take(x, at - 1), mint.index_select(x, 0, at[0]), x.take(index=at - 1)),
        (X.take(AT - 1), X[1:], X.take(AT - 1)),
    ),
    "scatters": (
        lambda x, at: (
            mint.scatter(x, dim=1, index=at[:, None], src=9),
            mint.scatter_add(x, 1, at[:, None], x),
            x.scatter_add(1, at[:, None], x),
            mint.index_add(x, 0, at, x, alpha=2),
        ),
        (np.float32([[3, 9, 2], [9, 5, 4]]), *[np.float32([[3, 4, 2], X[1]])] * 2, X + 2 * X[::-1]),
    ),
    "sorts": (
        lambda x, at: (mint.sort(x), mint.argsort(x, descending=True), mint.kthvalue(x, 2)),
        (np.sort(X), ORDER, ORDER[:, ::-1], np.sort(X)[:, 1], ORDER[:, 1]),
    ),
    "topk": (lambda x, at: mint.topk(x, 1, 0), (X.max(0)[None], X.argmax(0)[None])),
    "search": (
        lambda x, at: mint.searchsorted(x[0], 2, right=True, sorter=mint.argsort(x[0])),
        np.int64(2),
    ),
    "to": (
        lambda x, at: (x.to(at), x.to("CPU", ms.int64), x.to(device="cpu"), x.type(ms.int64)),
        (np.int64(X), np.int64(X), X, np.int64(X)),
    ),
    "itemset": (
        lambda x, at: (x.itemset((0, 1), 9), x.itemset(1, 9), x),
        (np.where(X == 1, 9, X), np.where(X == 1, 9, X), X),
    ),
    "in_place": (
        lambda x, at: x.copy().index_put_([at[:1]], x[0]).masked_scatter_(x > 4, x),
        np.float32([[3, 1, 2], [3, 3, 2]]),
    ),
}


@pytest.mark.parametrize("way", WAYS[:2])
@pytest.mark.parametrize("name", CALLS)
def test_results(name, way):
    function, expected = CALLS[name]
    assert_close(run(function, [X, AT], way), list(map(np.asarray, leaves(expected))), name)


def test_unique():
    found = mint.unique(Tensor([3, 1, 3]), return_inverse=True, return_counts=True)
    assert [x.tolist() for x in found] == [[1, 3], [1, 0, 1], [1, 2]]


def test_to_copies_only_when_asked():
    x = Tensor(X)
    assert x.to(x) is x.to("CPU") is x.to(x.device) is x.to(dtype=ms.float32) is x
    assert x.to(ms.float32, copy=True).data_ptr() != x.data_ptr()


def test_layout():
    x = Tensor(X)
    assert (x.stride(), x.T.stride(), x.stride(-2), x.strides) == ([3, 1], [1, 3], 3, (12, 4))
    assert x[1].data_ptr() - x.data_ptr() == 12
    assert (x.T.get_bytes(), x.type(), x.device) == (X.T.tobytes(), "Float32", "CPU")


@pytest.mark.parametrize("way", WAYS[:2])
def test_is_contiguous(way):
    found = run(lambda x: Tensor([x.is_contiguous(), x.T.is_contiguous()]), [X], way)
    assert found[0].tolist() == [True, False]


def test_data_is_written_through_and_replaced():
    x = Tensor(X)
    x.data.zero_()
    assert not x.asnumpy().any()
    x.data = Tensor(X)
    assert x.tolist() == X.tolist()
    x.data = Tensor(AT)
    assert (x.tolist(), x.dtype) == ([1, 0], ms.int64)


@pytest.mark.parametrize("way", WAYS[:2])
def test_data_passes_no_gradient(way):
    np.testing.assert_array_equal(run(ms.grad(lambda x: x * x.data), [X], way)[0], X)


def test_a_write_through_data_under_grad_reaches_the_tensor():
    def loss(x):
        scale = x.new_ones(3)
        scale.data.mul_(2)
        return x * scale

    np.testing.assert_array_equal(ms.grad(loss)(Tensor(X)), X * 0 + 2)


def test_requires_grad_freezes_a_parameter():
    layer = ms.nn.Dense(2, 2)
    assert layer.weight.requires_grad_(False) is layer.weight
    assert [x.name for x in layer.trainable_params()] == ["bias"]


def test_a_graph_sees_a_parameter_change_its_dtype():
    weight = ms.Parameter(X)
    doubled = ms.jit(lambda: weight * 2)
    assert doubled().dtype == ms.float32
    weight.set_dtype(ms.float16)
    assert (doubled().dtype, doubled().tolist()) == (ms.float16, (X * 2).tolist())


def test_ops_on_python_values():
    assert ops.InvertPermutation()((3, 0, 1, 2)) == (1, 2, 3, 0)
    assert ops.TensorToTuple()(Tensor(AT)) == (1, 0)
    assert (ops.is_complex(Tensor([1j])), Tensor([1.0]).is_complex()) == (True, False)
    assert (ops.shape_mul((2, 3)), mint.item(Tensor([4]))) == (6, 4)
    assert [ops.is_tensor(x) for x in (X, Tensor(X))] == [False, True]
    assert [ops.is_floating_point(Tensor(x)) for x in (AT, X)] == [False, True]
    assert [ops.is_nonzero(Tensor([x])) for x in (0, 2)] == [False, True]
    assert ops.MoveTo()(Tensor(AT), "CPU", True).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x: x.to("Ascend"), ValueError, "'to'.*'CPU' or 'GPU'"),
        (lambda x: mint.empty(2, device="disk"), ValueError, "'empty'.*'disk'"),
        (lambda x: x.flatten(0, 1, 2), TypeError, "'flatten'"),
        (lambda x: x.reshape(6, shape=(6,)), TypeError, "by position.*by keyword"),
        (lambda x: x.stride(2), ValueError, "'dim'"),
        (lambda x: mint.cat([x, None]), TypeError, "'tensors'"),
        (lambda x: mint.repeat_interleave(x, 2, output_size=3), ValueError, "'output_size'"),
        (lambda x: x.masked_scatter(x > 0, x[0]).asnumpy(), ValueError, "fewer elements"),
        (lambda x: mint.take(x, Tensor([6])).asnumpy(), IndexError, "6"),
        (lambda x: ops.InvertPermutation()((0, 0)), ValueError, "'input_x'"),
    ],
)
def test_errors(function, error, message):
    with pytest.raises(error, match=message):
        function(Tensor(X))
