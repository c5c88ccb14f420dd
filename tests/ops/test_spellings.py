"""Second ways to make a call, which a record cannot hold, and what wrong calls are told."""

import numpy as np
import pytest

import sporule as ms
from sporule import Tensor, ops

from .harness import WAYS, leaves, run

X, AT = np.float32([[3, 1, 2], [0, 5, 4]]), np.int32([1, 0])


def assert_same(function, expected, way, *arrays):
    found = leaves(run(function, arrays, way))
    for actual, wanted in zip(found, leaves(expected), strict=True):
        np.testing.assert_allclose(actual, wanted, 1e-6)
        assert actual.shape == wanted.shape


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "function",
    [
        lambda x, at, n: ops.TopK()(x, n),
        lambda x, at, n: ops.UnsortedSegmentSum()(x, at * 0, n),
        lambda x, at, n: ops.OneHot()(at, n, 1.0, 0.0),
        lambda x, at, n: ops.ExpandDims()(x, n),
        lambda x, at, n: ops.Gather()(x, at, n),
        lambda x, at, n: ops.LinSpace()(x[0, 0], x[0, 1], n),
    ],
)
def test_a_vector_of_one_element_stands_for_an_int(function, way):
    expected = [x.asnumpy() for x in leaves(function(Tensor(X), Tensor(AT), 1))]
    assert_same(function, expected, way, X, AT, np.int32([1]))
    for wrong in (np.int32([1, 1]), np.float32([1])):
        with pytest.raises(TypeError, match="must be an int"):
            run(function, [X, AT, wrong], way)


@pytest.mark.parametrize("op", [ops.ScatterUpdate(), ops.ScatterAdd(), ops.ScatterNdAdd()])
def test_updates_are_widened_to_the_parameter_and_never_narrowed(op):
    at = Tensor([[1]] if "Nd" in op.name else [1])
    for dtype in (ms.float16, ms.int32):
        weight = ms.Parameter(np.zeros(2, np.float32))
        op(weight, at, Tensor([3], dtype))
        assert (weight.tolist(), weight.dtype) == ([0, 3], ms.float32)
    with pytest.raises(TypeError, match="'updates' must be of type int32"):
        op(ms.Parameter(np.zeros(2, np.int32)), at, Tensor([1.5]))


@pytest.mark.parametrize("way", WAYS[:2])
@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x, at: (x.index_add(0, at, x, alpha=2), x), (X + 2 * X[::-1], X)),
        (lambda x, at: x.index_add(dim=0, index=at, source=x), X + X[::-1]),
        (lambda x, at: x.gather(1, at[:, None]), np.float32([[1], [0]])),
        (lambda x, at: x.gather(dim=1, index=at[:, None]), np.float32([[1], [0]])),
        (lambda x, at: (x.add(x, alpha=2), x.sub(1, alpha=0.5)), (X * 3, X - 0.5)),
        (lambda x, at: x.split(split_size=2, dim=1), (X[:, :2], X[:, 2:])),
        (lambda x, at: x.std(dim=1, correction=1, keepdim=True), X.std(1, ddof=1, keepdims=True)),
        (lambda x, at: x.index_select(dim=1, index=at), X[:, AT]),
        (lambda x, at: x.sort(dim=1, stable=True), (np.sort(X), np.argsort(X))),
        (lambda x, at: x.view(ms.int32), X.view(np.int32)),
        (lambda x, at: ops.amax(x, 1, initial=4.0), X.max(1, initial=4)),
        (lambda x, at: x.min(1, initial=9.0, where=x > 1), X.min(1, initial=9, where=X > 1)),
        (lambda x, at: ops.searchsorted(x[0, 1:], x[0], side="right"), np.int64([2, 1, 2])),
        (lambda x, at: ops.Mul().shard(((1,), (1,))).set_device("CPU").recompute()(x, x), X * X),
    ],
)
def test_second_spellings(function, expected, way):
    assert_same(function, expected, way, X, AT)


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "mean"},
        {"mode": "maximum", "stat_length": (2, 1)},
        {"mode": "linear_ramp", "end_values": (1, -2)},
    ],
)
def test_padding_that_depends_on_the_data(options):
    widths = (2, 0), (1, 3)
    expected = np.pad(X, widths, **options)
    assert_same(lambda x: ms.numpy.pad(x, widths, **options), expected, "graph", X)


def test_attributes():
    op = ops.MatMul(transpose_a=True).add_prim_attr("note", 1)
    assert op.attrs == {"transpose_a": True, "transpose_b": False, "note": 1}
    custom = ops.Custom(ops.neg).add_prim_attr("primitive_target", "CPU")
    assert (custom.attrs["primitive_target"], custom(Tensor(1)).item()) == ("CPU", -1)


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x: ops.mean(x, unheard=1), TypeError, "^For 'mean'"),
        (lambda x: ops.reduce_sum(x, unheard=1), TypeError, "^For 'reduce_sum'"),
        (lambda x: x.amax(unheard=1), TypeError, r"^amax\(\)"),
        (lambda x: x.split(1, axis=0, dim=1), TypeError, "'split'.*'dim'"),
        (lambda x: ops.searchsorted(x, x, side="up"), ValueError, "'side'.*'up'"),
        (lambda x: ops.ApplyGradientDescent()(x, x, x), ValueError, "'alpha'.*one element"),
        (lambda x: ops.Custom(max, (2,), ms.float32)(x, 2), TypeError, "'Custom'.*a Tensor"),
    ],
)
def test_errors_name_the_call(function, error, message):
    with pytest.raises(error, match=message):
        function(Tensor(X))
