import numpy as np
import onnx
import onnxruntime
import pytest

import sporule as ms
from examples import character_transformer, lenet, resnet18
from sporule import Tensor, nn, ops
from tests.ops.harness import Network
from tests.train.onnx_sweep import exported


def assert_agrees(tmp_path, network, *batches):
    described = Tensor(shape=[None, *batches[0].shape[1:]], dtype=Tensor(batches[0]).dtype)
    ms.export(network, described, file_name=tmp_path / "a", file_format="ONNX")
    onnx.checker.check_model(path := tmp_path / "a.onnx", full_check=True)
    session = onnxruntime.InferenceSession(path)
    for batch in batches:
        (found,) = session.run(None, {"input_0": batch})
        np.testing.assert_allclose(found, network(Tensor(batch)).asnumpy(), 1e-4, 1e-4, strict=True)


def images(*shape):
    return [np.random.default_rng(n).standard_normal((n, *shape), np.float32) for n in (1, 3)]


def test_lenet(tmp_path):
    assert_agrees(tmp_path, lenet.LeNet5(), *images(1, 28, 28))


def test_resnet18(tmp_path):
    assert_agrees(tmp_path, resnet18.ResNet18(), *images(3, 64, 64))


def test_the_transformer(tmp_path):
    tokens = [np.random.default_rng(n).integers(9, size=(n, 32), dtype=np.int32) for n in (1, 3)]
    assert_agrees(tmp_path, character_transformer.Transformer(9), *tokens)


@pytest.mark.parametrize(
    "network",
    [
        nn.Conv2dTranspose(2, 3, 3, 2),
        nn.AvgPool2d(3, 2, "same"),
        nn.Upsample((7, 4), mode="bilinear"),
        Network(lambda x: ops.concat([x[::-1, :, 1::2], x.cumsum(0)], 2).argmax(2)),
        Network(lambda x: x.gather_elements(1, (x > 0).long()).flatten() / x.shape[0]),
        Network(lambda x: ((x > 1) | (x != x)).any(1).where(x[:, 0] < 0, False)),
    ],
)
def test_other_ops(tmp_path, network):
    assert_agrees(tmp_path, network, *images(2, 5, 6))


@pytest.mark.parametrize(
    ("network", "options", "error", "cause"),
    [
        (nn.ReLU(), {"file_format": "AIR"}, ValueError, "'ONNX'.*AIR"),
        (Network(lambda x: ops.dropout(x, 0.5)), {}, ValueError, "change state"),
        (
            Network(lambda x: x if x.shape[0] > 1 else x[0]),
            {"dynamic_axes": {"input_0": [0]}},
            ValueError,
            r"dynamic size: axis 0 of 'input_0'.*test_export.py:\d+",
        ),
    ],
)
def test_what_cannot_be_exported_says_why(tmp_path, network, options, error, cause):
    with pytest.raises(error, match=cause):
        ms.export(
            network, ops.ones((2, 3)), file_name=tmp_path / "a", **{"file_format": "ONNX"} | options
        )
    assert not list(tmp_path.iterdir())


def test_a_network_in_training_is_exported_as_in_evaluation(tmp_path):
    network = nn.SequentialCell(nn.Dense(4, 2), nn.BatchNorm1d(2), nn.Dropout(p=0.5)).set_train()
    network[0].set_train(False)
    ms.export(network, Tensor(x := images(4)[1]), file_name=tmp_path / "a", file_format="ONNX")
    assert [cell.training for cell in network] == [False, True, True]
    (found,) = onnxruntime.InferenceSession(tmp_path / "a.onnx").run(None, {"input_0": x})
    np.testing.assert_allclose(found, network.set_train(False)(Tensor(x)).asnumpy(), 1e-4, 1e-4)


def test_dynamic_axes_keep_their_names(tmp_path):
    network, axes = nn.Dense(4, 2), {"x": {0: "batch", -2: "time"}, "y": {1: "steps"}}
    names = {"input_names": ["x"], "output_names": ["y"], "dynamic_axes": axes}
    ms.export(network, ops.ones((2, 3, 4)), file_name=tmp_path / "a", file_format="ONNX", **names)
    session = onnxruntime.InferenceSession(tmp_path / "a.onnx")
    shapes = [x.shape for x in (*session.get_inputs(), *session.get_outputs())]
    assert shapes == [["batch", "time", 4], ["batch", "steps", 2]]
    for x in images(5, 4):
        (found,) = session.run(None, {"x": x})
        np.testing.assert_allclose(found, network(Tensor(x)).asnumpy(), 1e-4, 1e-4, strict=True)


def test_set_inputs_leaves_the_dynamic_axes_of_an_input_that_it_skips(tmp_path):
    network, vector = nn.MSELoss(), Tensor(shape=[None], dtype=ms.float32)
    network.set_inputs(None, vector)
    ms.export(network, vector, ops.ones(3), file_name=tmp_path / "a", file_format="ONNX")
    x = np.ones(5, np.float32)
    session = onnxruntime.InferenceSession(tmp_path / "a.onnx")
    assert session.run(None, {"input_0": x, "input_1": 3 * x}) == [4]


def test_a_padding_mask_may_have_dynamic_axes(tmp_path):
    network = nn.MultiheadAttention(4, 2, batch_first=True)
    attend = Network(lambda x, mask: network(x, x, x, mask)[0])
    inputs = (
        Tensor(shape=[None, None, 4], dtype=ms.float32),
        Tensor(shape=[None, None], dtype=ms.bool_),
    )
    ms.export(attend, *inputs, file_name=tmp_path / "a", file_format="ONNX")
    x, mask = images(5, 4)[1], np.eye(3, 5, dtype=bool)
    session = onnxruntime.InferenceSession(tmp_path / "a.onnx")
    (found,) = session.run(None, {"input_0": x, "input_1": mask})
    np.testing.assert_allclose(found, attend(Tensor(x), Tensor(mask)).asnumpy(), 1e-4, 1e-4)


def test_dlpack_shares_memory_both_ways():
    array = np.arange(6.0).reshape(2, 3).T
    tensor = ms.from_dlpack(array)
    np.from_dlpack(tensor)[0, 1] = 9
    assert array[0, 1] == tensor[0, 1] == np.asarray(tensor)[0, 1] == 9


def test_a_product_of_integers_keeps_every_bit(tmp_path):
    x = np.int64([2**31 + 1, 2**28 + 1, 3])
    for axes in (None, [[0]]):
        assert exported(ops.prod, [x], tmp_path, axes)(x) == [x.prod()]


def test_empty_tensors(tmp_path):
    run = exported(lambda x: (ops.roll(x, 1, 0), ops.arange(3, 1)), [np.ones(2)], tmp_path, [[0]])
    assert [x.shape for x in run(np.ones(0))] == [(0,), (0,)]


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("nearest", {"scale_factor": 0.7}),
        ("nearest", {"scale_factor": (1.01, 2.0)}),
        ("nearest-exact", {"scale_factor": 1.5, "recompute_scale_factor": True}),
        ("bilinear", {"scale_factor": 0.3}),
        ("bilinear", {"size": (1, 5), "align_corners": True}),
        ("bicubic", {"scale_factor": 1.5}),
        ("area", {"scale_factor": 0.7}),
        ("area", {"size": (2, 3)}),
    ],
)
def test_a_resize_serves_every_size(tmp_path, mode, options):
    def resize(x):
        return ops.interpolate(x, mode=mode, **options)

    run = exported(resize, [np.zeros((1, 1, 8, 8), np.float32)], tmp_path, [[0, 2, 3]])
    for x in (images(1, 90, 7)[1], images(1, 4, 10)[0]):
        np.testing.assert_allclose(*run(x), resize(Tensor(x)).asnumpy(), 1e-5, 1e-5, strict=True)
