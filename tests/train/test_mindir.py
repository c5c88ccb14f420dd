"""MindIR: MindSpore's files, our own of every version, and round trips.

`tests/oracle/compare_mindir.py` made the files in `mindir/`, and checks that MindSpore runs ours.
Those folders never change. A new version of the format gets a new one.
"""

import copy
import re
from pathlib import Path

import numpy as np
import pytest

import sporule as ms
from sporule import Parameter, Tensor, nn, ops
from sporule._jit.cache import GraphCache
from sporule._mindir import schema
from sporule.train import _graph_files
from tests.ops.harness import Case, Network, assert_close, is_float, leaves
from tests.ops.records import RECORDS
from tests.oracle.mindir_networks import SIZES, SUBJECTS
from tests.train.mindir_sweep import gradients, interpreted, loaded_case, reloaded

FILES = Path(__file__).with_name("mindir")
STORED = sorted(FILES.glob("*/*.mindir"))


def assert_same(found, expected):
    for a, b in zip(leaves(found), leaves(expected), strict=True):
        np.testing.assert_allclose(np.asarray(a), np.asarray(b), 1e-4, 1e-5, strict=True)


def ops_in(path):
    return {x.op_type for x in schema.Model.FromString(path.read_bytes()).primitives}


def stored(path):
    return nn.GraphCell(ms.load(FILES / f"{path}.mindir"))


@pytest.mark.parametrize("path", STORED, ids=[f"{x.parent.name}/{x.stem}" for x in STORED])
def test_a_stored_file_gives_its_writers_results(path, traced):
    network, name = nn.GraphCell(ms.load(path)), path.stem.removesuffix("_graph")
    found = [network(*map(Tensor, SUBJECTS[name].inputs(size))) for size in SIZES]
    assert_same(found, list(np.load(path.with_name(f"{name}.npz")).values()))
    assert traced() == 1


def test_the_present_version_has_stored_files():
    assert (FILES / f"sporule_{schema.VERSION}/lenet.mindir").is_file()


@pytest.mark.parametrize("name", [name for name, x in SUBJECTS.items() if x.is_small])
def test_a_round_trip_keeps_results_and_parameters(tmp_path, name):
    network, arrays = SUBJECTS[name].network(), SUBJECTS[name].inputs(3)
    loaded = reloaded(network, SUBJECTS[name].examples(), tmp_path)
    assert_same(interpreted(loaded, arrays), interpreted(network, arrays))
    assert list(map(repr, loaded.get_parameters())) == list(map(repr, network.get_parameters()))


def test_layers_are_written_as_mindspores_ops(tmp_path):
    for name, wanted, unwanted in [
        ("lenet", "Conv2D ReLU MaxPool AvgPool MatMul", "Gather Maximum Mul Shape"),
        ("resnet", "Conv2D BatchNorm MaxPool", "Gather Sqrt BroadcastTo"),
        ("encoder", "Gather LayerNorm BatchMatMul", "Range Sqrt"),
    ]:
        reloaded(SUBJECTS[name].network(), SUBJECTS[name].examples(), tmp_path)
        found = ops_in(tmp_path / "a.mindir")
        assert found >= set(wanted.split()) and found.isdisjoint(unwanted.split())


@pytest.mark.parametrize("writer", ["mindspore", "sporule_1"])
@pytest.mark.parametrize("name", ["resnet", "encoder", "lstm", "looping"])
def test_a_loaded_graph_has_the_networks_gradients(writer, name):
    def slopes(network):
        def loss(*inputs):
            return leaves(network(*inputs))[0].sin().sum()

        weights = sorted(network.trainable_params(), key=lambda x: x.name)
        return interpreted(Network(ms.grad(loss, None, weights)), SUBJECTS[name].inputs(2))

    assert_same(slopes(stored(f"{writer}/{name}")), slopes(SUBJECTS[name].network()))


def test_a_loaded_graph_trains_like_its_network(tmp_path, mode):
    def trained(network):
        optimizer = nn.SGD(network.trainable_params(), 0.1)
        step = nn.TrainOneStepCell(nn.WithLossCell(network, nn.MSELoss()), optimizer)
        return [step(x, x[:, :3]) for _ in range(3)], list(network.get_parameters())

    x = Tensor(np.random.default_rng(0).standard_normal((5, 4), np.float32))
    network = nn.SequentialCell(nn.Dense(4, 3), nn.BatchNorm1d(3), nn.ReLU()).set_train()
    loaded = reloaded(network, [x], tmp_path)
    assert_same(trained(loaded), trained(network))
    ms.save_checkpoint(loaded, tmp_path / "a.ckpt")
    assert ms.load_checkpoint(tmp_path / "a.ckpt").keys() == network.parameters_dict().keys()


def test_a_training_step_can_be_exported(tmp_path):
    network, x = nn.Dense(2, 2), Tensor([[1.0, 2.0], [3.0, -1.0]])
    optimizer = nn.Momentum(network.trainable_params(), 0.1, 0.9)
    step = nn.TrainOneStepCell(nn.WithLossCell(network, nn.MSELoss()), optimizer)
    loaded = reloaded(step, [x, x], tmp_path)
    assert_same([loaded(x, x) for _ in range(3)], [step(x, x) for _ in range(3)])


def test_a_loaded_graph_is_fused(tmp_path):
    x = ops.ones(8)
    loaded = reloaded(lambda x: ops.relu(x * 2 + 1).exp() - x, [x], tmp_path)
    loaded(x)
    (plan,) = GraphCache.of(loaded).plans()
    assert len(plan.executable.kernels) == 1


def test_a_loaded_graph_can_compute_in_16_bits():
    network, arrays = stored("sporule_1/lenet"), SUBJECTS["lenet"].inputs(2)
    (wide,), (narrow,) = (
        interpreted(network.to_float(x), arrays) for x in (ms.float32, ms.float16)
    )
    np.testing.assert_allclose(narrow, wide.astype(np.float16), atol=0.02, strict=True)


def test_each_cell_has_its_own_parameters():
    graph, (x, count) = ms.load(FILES / "mindspore/looping.mindir"), SUBJECTS["looping"].inputs(2)
    first = nn.GraphCell(graph, {"turns": Tensor(100, ms.int32), "unknown": Tensor(0)})
    cells = [first, copy.deepcopy(first), nn.GraphCell(graph)]
    assert [cell(Tensor(x), Tensor(count))[1] - int(count) for cell in cells] == [100, 100, 0]


def test_results_keep_their_nesting(tmp_path, mode):
    def function(pair, scale):
        return {"sum": pair[0] + pair[1] * scale, "others": [None, 3, pair[0].shape[0]]}

    x = Tensor(shape=[None], dtype=ms.float32)
    found = reloaded(ms.jit(function), [(x, x), 2], tmp_path)((ops.ones(5), ops.ones(5)), 2)
    assert found["sum"].tolist() == [3] * 5 and found["others"] == [None, 3, 5]


def leaving_early(x):
    total = x[0] * 0
    for number in range(x.shape[0]):
        if x[number] > 4:
            break
        if x[number] > 0:
            total = total + x[number]
    return total


def growing(x):
    while x.sum() < 40:
        x = ops.cat([x, x.abs() + 1])
    return x


def checking(x):
    if x.max() > 9:
        raise ValueError("It is too large.")
    return x


@pytest.mark.parametrize(
    "function",
    [
        leaving_early,
        growing,
        checking,
        lambda x: x[x > 0] * 2,
        lambda x: ops.ones((x.argmax(),)),
        lambda x: x[1:] - x[:-1],
        lambda x: ops.pad(x, (x.shape[0], -1))[::-2],
    ],
)
def test_control_flow_and_sizes_from_data(tmp_path, function):
    loaded = reloaded(function, [Tensor(shape=[None], dtype=ms.float32)], tmp_path)
    for x in (np.float32([1, -2, 3, 5, 1]), np.float32([-1, 7, 2])):
        assert_same(interpreted(loaded, [x]), function(Tensor(x)))


def test_errors_of_the_running_graph_are_kept(tmp_path):
    with pytest.raises(ValueError, match="It is too large"):
        reloaded(checking, [ops.ones(2)], tmp_path)(Tensor([1.0, 10.0]))
    inputs = ops.ones((2, 2)), Tensor([[0], [2]])
    with pytest.raises(IndexError):
        reloaded(lambda x, at: x.gather_elements(1, at), inputs, tmp_path)(*inputs)


def test_gradients_stop_where_they_did_and_keep_their_rules(tmp_path):
    x = Tensor([-100.0, 0.0, 30.0])
    loaded = reloaded(lambda x: ops.softplus(x, threshold=99) + ops.stop_gradient(x), [x], tmp_path)
    assert_same(ms.grad(loaded)(x), np.float32([0, 0.5, 1]))
    assert_same(ms.vmap(ms.grad(loaded))(ops.stack([x, x]))[1], np.float32([0, 0.5, 1]))


def test_an_op_takes_pairs_from_a_constant_tensor():
    padded = ms.jit(lambda x: ops.MirrorPad()(x, Tensor([[1, 0]])))(Tensor([1, 2]))
    assert padded.tolist() == [2, 1, 2]


def test_dropout_in_training_still_draws(tmp_path):
    loaded = reloaded(nn.Dropout(p=0.25).set_train(), [x := ops.ones(4000)], tmp_path)
    first, second = (loaded(x).asnumpy() == 0 for _ in range(2))
    assert abs(first.mean() - 0.25) < 0.04 and (first != second).any()
    assert not list(loaded.get_parameters())


def test_large_weights_go_beside_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(_graph_files, "_MOST_BYTES_INSIDE", 100)
    network, x = nn.Dense(9, 3), np.ones((1, 9), np.float32)
    ms.export(network, Tensor(x), file_name=tmp_path / "a.mindir", file_format="MINDIR")
    assert (tmp_path / "a_variables/data_0").stat().st_size == 64 + 128 + 64
    loaded = nn.GraphCell(ms.load(tmp_path / "a_graph.mindir"))
    assert_same(interpreted(loaded, [x]), interpreted(network, [x]))


def test_parameters_may_share_a_name(tmp_path):
    a, b = (Parameter(Tensor([number]), "construct") for number in (2.0, 3.0))
    loaded = reloaded(lambda x: x * a + b, [x := ops.ones(1)], tmp_path)
    assert loaded(x).item() == 5 and [*loaded.parameters_dict()] == ["construct", "construct_1"]


@pytest.mark.parametrize(
    ("function", "error", "cause"),
    [
        (lambda x: ops.det(x), NotImplementedError, r"(?i)det.*MindIR.*test_mindir\.py"),
        (lambda x: print(x) or x, NotImplementedError, r"printing.*test_mindir\.py"),
        (lambda x: x if x.shape[0] > 1 else -x, ValueError, "axis 0 of 'input_0'"),
        (lambda x: Tensor(x.asnumpy()), ValueError, "one graph"),
        (lambda x: None, ValueError, "return a Tensor"),
    ],
)
def test_what_cannot_be_exported_says_why(tmp_path, function, error, cause):
    with pytest.raises(error, match=cause):
        reloaded(function, [Tensor(shape=[None, 2, 2], dtype=ms.float32)], tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("inputs", "error", "cause"),
    [
        ([], TypeError, "takes 1 Tensor"),
        ([np.zeros((1, 1, 28, 27), np.float32)], ValueError, "shape"),
        ([np.zeros((1, 1, 28, 28))], TypeError, "(?i)float32"),
    ],
)
def test_inputs_must_be_like_those_exported(mode, inputs, error, cause):
    with pytest.raises(error, match=cause):
        stored("mindspore/lenet")(*map(Tensor, inputs))


# Ops that between them reach each kind of node. `--exhaustive` takes every record.
TELLING = set(
    """
    Argmax AvgPool AvgPool3D BatchMatMul BitwiseXor Complex Conv2DTranspose
    Conv3D Conv3DTranspose CumProd FloorDiv GatherD GatherNd Im2Col LayerNorm Lgamma MaskedSelect
    MatrixInverse MaxPool3D Mod PadV3 Range ReduceProd Select Softmax Sort StridedSlice
    TensorScatterDiv TensorScatterMax ops.operations._grad_ops.Conv2DBackpropFilter softplus
    """.split()  # noqa: SIM905
)
REFUSAL = re.compile("a call to the host|must return a Tensor|cannot be dynamic")


def pytest_generate_tests(metafunc):
    if "record" in metafunc.fixturenames:
        takes_all = metafunc.config.getoption("exhaustive")
        chosen = [x for x in RECORDS if x.name in TELLING or (takes_all and not x.writes)]
        assert {x.name for x in chosen} >= TELLING
        metafunc.parametrize("record", chosen, ids=[x.name for x in chosen])


def test_an_op_keeps_its_values_and_gradients(tmp_path, record):
    first, last = record.dtypes[0], record.dtypes[-1]
    for dtype, is_dynamic in [(first, False), (first, True), (last, False)]:
        case, is_plain = Case(record, record.samples[0], dtype), dtype is first and not is_dynamic
        try:
            loaded = loaded_case(case, tmp_path, is_dynamic)
        except (NotImplementedError, ValueError) as error:
            assert REFUSAL.search(str(error)) and not (is_plain and record.name in TELLING)
            continue
        assert_close(interpreted(loaded, case.arrays), case.expected, case, cancels=True)
        has_slopes = record.differentiable and case.cotangents and any(map(is_float, case.arrays))
        # A file has no sparse gradients.
        if is_plain and has_slopes and record.name != "SparseGatherV2":
            for pair in zip(gradients(loaded, case), gradients(case.function(), case)):
                np.testing.assert_allclose(*pair, 1e-3, 1e-4)
