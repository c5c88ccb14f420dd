"""What an ONNX file holds: its own ops for layers, control flow, and weights beside it."""

import inspect
import shutil

import numpy as np
import onnx
import onnxruntime
import pytest

import sporule as ms
from sporule import Tensor, nn, ops
from sporule_compiler.exchange.onnx import model
from tests.ops.harness import Network, assert_identical, leaves
from tests.train.onnx_sweep import exported


def normal(*shape, dtype=np.float32):
    return np.random.default_rng(sum(shape)).standard_normal(shape).astype(dtype)


def kinds_in(folder):
    return [node.op_type for node in onnx.load(folder / "a.onnx").graph.node]


def assert_agrees(function, folder, *calls, axes=None):
    """Exports for the first call, by default with the first axis of each input dynamic."""
    run = exported(function, calls[0], folder, axes or [range(x.ndim)[:1] for x in calls[0]])
    for arrays in calls:
        expected = leaves(function(*map(Tensor, arrays)))
        for found, wanted in zip(run(*arrays), expected, strict=True):
            np.testing.assert_allclose(found, wanted.asnumpy(), 1e-5, 1e-5, strict=True)


SCALE = Tensor(normal(6))


@pytest.mark.parametrize(
    ("layer", "kinds"),
    [
        (nn.AvgPool2d(2, 2), "AveragePool"),
        (nn.AvgPool2d(3, 2, "same"), "AveragePool"),
        (lambda x: ops.avg_pool2d(x, 3, 2, 1, True, False), "AveragePool"),
        (lambda x: ops.max_pool2d(x, 3, 2, 1, ceil_mode=True), "MaxPool"),
        (nn.AdaptiveAvgPool2d(1), "GlobalAveragePool"),
        (nn.AdaptiveAvgPool2d((2, 3)), "AveragePool"),
        (lambda x: x.mean((2, 3), keep_dims=True), "ReduceMean"),
        (nn.Softmax(1), "Softmax"),
        (nn.LogSoftmax(), "LogSoftmax"),
        (nn.LayerNorm((6,)), "LayerNormalization"),
        (lambda x: ops.layer_norm(x, 6, SCALE), "LayerNormalization"),
        (lambda x: ops.rms_norm(x, SCALE)[0], "Pow ReduceMean Add Sqrt Div Mul"),
        (nn.BatchNorm2d(4), "BatchNormalization"),
        (nn.GroupNorm(2, 4), "Expand Expand InstanceNormalization Mul Add"),
        (nn.LRN(1), "LRN"),
        (nn.GELU(), "Gelu"),
        (ops.gelu, "Gelu"),
        (nn.SiLU(), "Sigmoid Mul"),
        (nn.HSwish(), "HardSwish"),
        (nn.ReLU6(), "Clip"),
        (nn.LeakyReLU(), "LeakyRelu"),
        (nn.PReLU(4), "PRelu"),
        (nn.Dense(6, 3), "MatMul Add"),
        (lambda x: ops.interpolate(x, scale_factor=2.0), "Cast Resize"),
        (lambda x: ops.interpolate(x, (16, 24), mode="bilinear"), "Cast Resize"),
    ],
)
def test_a_layer_becomes_the_op_that_onnx_has_for_it(tmp_path, layer, kinds):
    assert_agrees(layer, tmp_path, [normal(2, 4, 8, 6)], [normal(1, 4, 8, 6)])
    exported(layer, [normal(2, 4, 8, 6)], tmp_path)
    assert [x for x in kinds_in(tmp_path) if x not in ("Reshape", "Identity")] == kinds.split()


def test_an_image_may_have_any_size(tmp_path):
    network = nn.SequentialCell(
        nn.Conv2d(3, 4, 5, pad_mode="valid"),
        nn.MaxPool2d(3, 2, "same"),
        nn.AvgPool2d(3, 2, "same"),
        nn.GroupNorm(2, 4),
        nn.AdaptiveAvgPool2d(2),
    )
    images = Tensor(shape=[None, 3, None, None], dtype=ms.float32)
    ms.export(network, images, file_name=tmp_path / "a", file_format="ONNX")
    session = onnxruntime.InferenceSession(tmp_path / "a.onnx")
    for x in (normal(2, 3, 20, 23), normal(1, 3, 17, 12)):
        (found,) = session.run(None, {"input_0": x})
        np.testing.assert_allclose(found, network(Tensor(x)).asnumpy(), 1e-4, 1e-4)


def test_gradients_and_vmap_pass_through_own_ops(tmp_path):
    def loss(x):
        return ops.softmax(ops.gelu(ops.layer_norm(x, 6, SCALE)))[..., 0].sum()

    assert_agrees(ms.grad(loss), tmp_path, [normal(3, 6)], [normal(5, 6)])
    assert_agrees(ms.vmap(loss), tmp_path, [normal(3, 6)], [normal(5, 6)])


@pytest.mark.parametrize(
    ("layer", "kind"),
    [
        (nn.LSTM(3, 4, 2, bidirectional=True, batch_first=True), "LSTM"),
        (nn.GRU(3, 4, has_bias=False, bidirectional=True, batch_first=True), "GRU"),
        (nn.RNN(3, 4, nonlinearity="relu", batch_first=True), "RNN"),
        (nn.RNN(3, 4, batch_first=True, dtype=ms.float64), "Loop"),
    ],
)
def test_a_recurrent_layer_takes_any_length(tmp_path, layer, kind):
    dtype = np.float64 if kind == "Loop" else np.float32
    first, second = normal(2, 5, 3, dtype=dtype), normal(3, 7, 3, dtype=dtype)
    assert_agrees(layer, tmp_path, [first], [second], axes=[[0, 1]])
    assert kind in kinds_in(tmp_path)
    run = exported(layer, [first], tmp_path, [[0, 1]])
    assert [run(x)[0].shape[:2] for x in (first[:0], first[:, :0])] == [(0, 5), (2, 0)]

    def with_lengths(x, lengths):
        return layer(x, layer(x)[1], lengths)

    calls = [first, np.int32([5, 2])], [second, np.int32([0, 7, 3])]
    assert_agrees(with_lengths, tmp_path, *calls, axes=[[0, 1], [0]])


DENSE = nn.Dense(3, 3)


def branches(x):
    if x.sum() > 0:
        x = DENSE(x)[1:]
    elif x.min() < -2:
        x = ops.concat([x, x.sort(0)[0]])
    return x * x.shape[0]


def halves_until_small(x):
    count = 0
    while x.abs().max() > 0.3:
        x = ops.softmax(DENSE(x)) * x if x.sum() > 0 else x / 2
        count += 1
    return x, x + count


def grows(x):
    while x.abs().sum() < 20:
        x = ops.concat([x, DENSE(x[-1:]).abs() + 1])
        if x.shape[0] > 6:
            break
    return x[x[:, 0] > 0]


def fills_a_buffer(x):
    buffer, row = ops.zeros((8, 3)), Tensor(0)
    while row < (x > 0).sum().clamp(max=8):
        buffer[row] = DENSE(x.mean(0)) * row
        row += 1
    return buffer


@pytest.mark.parametrize(
    ("function", "kind"),
    [(branches, "If"), (halves_until_small, "Loop"), (grows, "Loop"), (fills_a_buffer, "Loop")],
)
def test_control_flow_follows_the_data(tmp_path, function, kind):
    inputs = abs(normal(2, 3)), -abs(normal(4, 3)) - 9, -abs(normal(3, 3)) / 20
    assert_agrees(function, tmp_path, *([x] for x in inputs))
    assert kind in kinds_in(tmp_path)


def test_a_test_on_a_dynamic_size_is_a_branch_or_a_loop(tmp_path):
    def generate(x):
        x = x - x.mean(0) if x.shape[0] > 1 else x
        while x.shape[0] < 5:
            x = ops.concat([x, DENSE(x[-1:])])
        return x

    assert_agrees(generate, tmp_path, *([normal(rows, 3)] for rows in (2, 1, 7)))
    assert {"If", "Loop"} <= set(kinds_in(tmp_path))


def test_control_flow_under_transforms(tmp_path):
    def folded(x):
        return x * x if x.sum() > 0 else -x

    x = normal(4, 3)
    assert_agrees(ms.grad(lambda x: folded(x).sum()), tmp_path, [x], [-x])
    assert_agrees(ms.jit(ms.vmap(folded)), tmp_path, [x], [-x[1:]])
    layer = nn.GRU(3, 2)
    assert_agrees(ms.grad(lambda x: layer(x[:, None])[0].sum()), tmp_path, [x], [x[1:]])


def test_a_recomputed_cell_needs_no_branch(tmp_path):
    cell = nn.Dense(3, 2)
    cell.recompute()
    assert_agrees(cell, tmp_path, [normal(2, 3)])
    assert "If" not in kinds_in(tmp_path)


def test_a_path_that_raises_fails_with_its_message(tmp_path):
    def checked(x):
        print("Only Sporule shows", x)
        while x.sum() < 10:
            if x.min() < 0:
                raise ValueError("it would never end")
            x = x * 2
        return x

    run = exported(checked, [np.ones(2)], tmp_path)
    assert run(np.ones(2))[0].tolist() == [8, 8]
    with pytest.raises(Exception, match="it would never end"):
        run(-np.ones(2))


def test_a_write_to_an_input_is_one_more_output(tmp_path):
    def step(cache, key, position):
        cache[:, position : position + 1] = key
        return cache.sum()

    cache, key = np.zeros((2, 4), np.float32), np.ones((2, 1), np.float32)
    total, updated = exported(step, [cache, key, np.int64(0)], tmp_path)(cache, key, np.int64(2))
    assert total == 2 and updated.tolist() == [[0, 0, 1, 0]] * 2
    assert onnx.load(tmp_path / "a.onnx").graph.output[1].name == "input_0_updated"


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_sorting_is_stable_and_puts_nan_last(tmp_path, dtype):
    choices = np.array([np.nan, np.inf, -np.inf, 0, -0.0, 1, np.finfo(dtype).max], dtype)
    x = np.random.default_rng(0).choice(choices, (3, 70))
    run = exported(lambda x: (x.argsort(), x.topk(40)[1]), [x], tmp_path, [[0, 1]])
    order, best = run(x)
    assert order.tolist() == np.argsort(x, kind="stable").tolist()
    assert best.tolist() == (69 - np.argsort(x[:, ::-1], kind="stable")[:, :-41:-1]).tolist()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_nextafter_is_exact_for_every_exponent(tmp_path, dtype):
    limits = np.finfo(dtype)
    powers = np.ldexp(dtype(1), np.arange(limits.minexp - limits.nmant, limits.maxexp))
    x = np.concatenate([powers, powers * dtype(1.3), np.nextafter(powers, dtype(0))])
    x = np.concatenate([x, -x, np.array([limits.max, np.inf, -np.inf], dtype)])
    run = exported(ops.nextafter, [x, x], tmp_path)
    for end in (np.inf, -np.inf):
        with np.errstate(all="ignore"):
            expected = np.nextafter(x, direction := np.full_like(x, end))
        np.testing.assert_array_equal(*run(x, direction), expected)


def test_suppression_takes_any_number_of_boxes(tmp_path):
    def detect(rows):
        rows = rows[rows[:, 4] > 0.3]
        boxes, scores = rows[:, :4], rows[:, 4]
        combined = ops.CombinedNonMaxSuppression()
        return (
            ops.NonMaxSuppressionV3()(boxes, scores, 20, 0.3, 0.4),
            ops.NMSWithMask(0.3)(rows),
            combined(boxes[None, :, None], rows[None, :, 3:], 9, 12, 0.3, 0.4),
        )

    rows = np.random.default_rng(0).random((60, 5), np.float32)
    rows[:, 2:4] += rows[:, :2]
    assert_agrees(detect, tmp_path, [rows], [rows[:7]], [rows * 0])


def test_a_quantised_weight_stays_small_inside_a_branch(tmp_path):
    layer = ms.quantize(nn.SequentialCell(nn.Dense(256, 256)), 4)
    x = abs(normal(2, 256))
    assert_agrees(lambda x: layer(x) if x.sum() > 0 else x, tmp_path, [x], [-x], [x[:1]])
    assert (tmp_path / "a.onnx").stat().st_size < 256 * 256


def test_large_weights_go_beside_the_model(tmp_path, monkeypatch):
    network, x = nn.SequentialCell(nn.Dense(50, 70), nn.Dense(70, 30)), normal(2, 50)
    expected = exported(network, [x], tmp_path)(x)
    assert [path.name for path in tmp_path.iterdir()] == ["a.onnx"]
    monkeypatch.setattr(model, "_MOST_BYTES", (tmp_path / "a.onnx").stat().st_size - 1)
    ms.export(network, Tensor(x), file_name=tmp_path / "old/große v1.2", file_format="ONNX")
    folder = shutil.move(tmp_path / "old", tmp_path / "new")
    path, data = sorted(folder.iterdir())
    assert data.name == "große v1.2.onnx.data" and path.stat().st_size < 2000
    onnx.checker.check_model(path, full_check=True)
    found = onnxruntime.InferenceSession(path).run(None, {"input_0": x})
    assert_identical(found, expected, "external data")


def inverts(x):
    return ops.MatrixInverse()(x)


def inverts_in_a_loop(x):
    while x.sum() > 0:
        x = ops.MatrixInverse()(x) - 1
    return x


def changes_rank(x):
    return x if x.sum() > 0 else x[0]


def searches(x):
    return ops.SearchSorted()(x[0], x)


def draws(x):
    return ops.Dropout()(x)[0]


@pytest.mark.parametrize(
    ("function", "line", "error", "cause"),
    [
        (inverts, 1, NotImplementedError, "'MatrixInverse'.*NumPy"),
        (inverts_in_a_loop, 2, NotImplementedError, "'MatrixInverse'.*NumPy"),
        (changes_rank, 1, NotImplementedError, "cannot be merged"),
        (searches, 1, ValueError, "'SearchSorted'.*axis 1 of 'input_0'"),
        (draws, 1, ValueError, "'Dropout'.*at random"),
    ],
)
def test_a_refusal_names_the_op_and_the_line(tmp_path, function, line, error, cause):
    line += inspect.getsourcelines(function)[1]
    with pytest.raises(error, match=rf"{cause}.*test_onnx.py:{line}\)"):
        exported(function, [normal(2, 2)], tmp_path, [[0, 1]])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("axis", "cause"), [(Tensor(1), "'input_1' gives an op a setting"), (ms.mutable(1), "mutable")]
)
def test_an_axis_cannot_be_an_input(tmp_path, axis, cause):
    network = Network(lambda x, axis: ops.ReduceSum()(x, axis))
    with pytest.raises(ValueError, match=cause):
        ms.export(network, ops.ones((2, 3)), axis, file_name=tmp_path / "a", file_format="ONNX")
