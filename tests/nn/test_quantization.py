"""`sporule.quantize`, as users meet it. The kernels are tested in test_dot_instructions.py."""

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sporule as ms
from sporule import Parameter, Tensor, nn, ops
from tests.contexts import within_context
from tests.fresh_process import run_code
from tests.hosts.narrow_products import decoded, quantized_product

IDS = np.array([[3, 40, 17], [0, 44, 44]])
bits_tried = pytest.mark.parametrize("bits", [8, 4])


@pytest.fixture(autouse=True)
def seeded_weights():
    np.random.seed(0)


class Model(nn.Cell):
    def __init__(self, tied=True):
        super().__init__()
        self.embed = nn.Embedding(45, 40, embedding_table=Tensor(normal(45, 40)))
        self.body = nn.SequentialCell(nn.Dense(40, 70, activation="relu"), nn.Dense(70, 40))
        self.head = nn.Dense(40, 45, has_bias=False)
        if tied:
            self.head.weight = self.embed.embedding_table

    def construct(self, ids):
        return self.head(self.body(self.embed(ids)))


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def distance(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def widths(network):
    named = network.parameters_and_names()
    return {name.split(".")[0]: x.shape[2] for name, x in named if name.endswith("_codes")}


def outputs(network):
    return network(Tensor(IDS)).asnumpy()


@pytest.mark.parametrize(("bits", "most"), [(8, 0.02), (4, 0.12)])
def test_a_network_changes_in_place_and_stays_close(mode, bits, most):
    """Each of the four layers may add the error that the manual states, independently."""
    network = Model()
    before, floats = outputs(network), weakref.ref(network.body[0].weight._array.storage)
    assert ms.quantize(network, bits=bits) is network
    assert 0 < distance(outputs(network), before) < most
    gc.collect()
    assert floats() is None
    assert [x.name for x in network.trainable_params()] == ["body.0.bias", "body.1.bias"]


@bits_tried
def test_both_modes_give_the_same_bits(bits):
    network = ms.quantize(Model(), bits)
    assert_array_equal(ms.jit(network)(Tensor(IDS)).asnumpy(), outputs(network))


def test_embeddings_and_the_head_keep_eight_bits_and_their_tie():
    tied, untied = ms.quantize(Model(), 4), ms.quantize(Model(tied=False), 4)
    assert tied.head.weight is tied.embed.embedding_table
    assert widths(tied) == {"embed": 8, "body": 4}
    assert widths(untied) == {"embed": 8, "body": 4, "head": 8}
    assert widths(ms.quantize(Model(), 8, embedding_bits=4)) == {"embed": 4, "body": 8}


def test_layers_are_left_out_by_path_or_as_cells():
    assert widths(ms.quantize(Model(), exclude="body")) == {"embed": 8}
    network = Model()
    ms.quantize(network, exclude=[network.head, "body.1"])
    assert [x.name for x in network.get_parameters() if x.name.endswith("_codes")] == [
        "body.0.weight_codes"
    ]
    assert network.head.weight is network.embed.embedding_table


@bits_tried
def test_the_weight_reads_as_the_matrix_that_the_layout_describes(mode, bits):
    layer = ms.quantize(nn.Dense(70, 37, Tensor(normal(37, 70))), bits)
    expected = (decoded(layer) * layer.weight_column_scales.asnumpy().astype(float))[:, :70]
    assert (layer.weight.shape, layer.weight.dtype) == ((37, 70), ms.float32)
    assert layer.weight_shape.tolist() == [37, 70]
    assert_array_equal(layer.weight.asnumpy(), expected)
    run = ms.jit if mode == ms.GRAPH_MODE else lambda function: function
    uses = run(lambda w, at: (w[2:5] * 2, w.reshape(-1), w[at], w.gather(at, 1), layer.weight.T))
    at = np.array([36, 0, 17])
    wanted = expected[2:5] * 2, expected.reshape(-1), expected[at], expected[:, at], expected.T
    for found, values in zip(uses(layer.weight, Tensor(at)), wanted):
        assert_array_equal(found.asnumpy(), values)


@bits_tried
def test_a_head_written_as_a_product_reads_the_codes(mode, bits):
    class Head(nn.Dense):
        def construct(self, x):
            return ops.matmul(x, self.weight.T), x @ self.weight.transpose(1, 0)

    layer, x = ms.quantize(Head(70, 37, has_bias=False), bits), normal(5, 70)
    for found in layer(Tensor(x)):
        assert_allclose(found.asnumpy(), quantized_product(layer, x), atol=1e-5)


@bits_tried
def test_a_lookup_decodes_only_its_rows(mode, bits):
    layer = ms.quantize(nn.Embedding(20_000, 70), embedding_bits=bits)
    ids = Tensor([[19_999, 0], [17, 17]])
    with ms.Profiler() as profiler:
        rows = layer(ids).asnumpy()
    assert "20000" not in profiler.table().replace(",", "")
    assert_array_equal(rows, layer.embedding_table.asnumpy()[ids.asnumpy()])
    with pytest.raises(IndexError, match="20000"):
        layer(Tensor([20_000]))


def test_the_search_beats_scaling_by_the_peak():
    weight = normal(64, 256)
    blocks = weight.reshape(-1, 32)
    for bits in (8, 4):
        steps = np.abs(blocks).max(1, keepdims=True) / (2 ** (bits - 1) - 1)
        found = ms.quantize(nn.Dense(256, 64, Tensor(weight)), bits).weight.asnumpy()
        assert distance(found, weight) < 0.92 * distance(np.rint(blocks / steps) * steps, blocks)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_weights_of_any_size_and_zeros(scale):
    weight = normal(20, 70) * scale
    weight[3], weight[:, 5], weight[:, 32:64] = 0, 0, 0
    layer = ms.quantize(nn.Dense(70, 20, Tensor(weight), has_bias=False))
    found = layer.weight.asnumpy()
    assert distance(found / scale, weight / scale) < 0.01 and not found[weight == 0].any()
    assert not layer(ops.zeros((2, 70))).asnumpy().any()


def test_nan_and_infinity_stay_in_their_rows():
    layer, x = ms.quantize(nn.Dense(70, 20)), normal(7, 70)
    x[1, 69], x[4, 0] = np.nan, np.inf
    finite = np.isfinite(layer(Tensor(x)).asnumpy())
    assert not finite[[1, 4]].any() and finite[[0, 2, 3, 5, 6]].all()


@pytest.mark.parametrize("dtype", [ms.bfloat16, ms.float16, ms.float64])
def test_a_layer_keeps_its_type(mode, dtype):
    layer, x = nn.Dense(70, 20, dtype=dtype), Tensor(normal(2, 3, 70), dtype)
    before, after = layer(x), ms.quantize(layer)(x)
    assert (
        after.dtype is dtype and distance(after.float().asnumpy(), before.float().asnumpy()) < 0.02
    )


def test_converting_a_quantised_network_keeps_its_scales():
    network = ms.quantize(Model())
    before = outputs(network)
    after = outputs(network.to(ms.float16))
    assert after.dtype == np.float16 and distance(after, before) < 0.02
    assert network.head.weight_scales.dtype is ms.bfloat16
    assert network.head.weight is network.embed.embedding_table


def test_mints_layers(mode):
    network = nn.SequentialCell(ms.mint.nn.Embedding(45, 40, 0), ms.mint.nn.Linear(40, 9))
    before = outputs(network)
    assert widths(ms.quantize(network, 4)) == {"0": 8, "1": 4}
    assert 0 < distance(outputs(network), before) < 0.12


def test_under_mixed_precision(mode):
    network = ms.quantize(Model())
    before = outputs(network)
    mixed = ms.amp.auto_mixed_precision(network, "auto", ms.bfloat16)
    assert distance(mixed(Tensor(IDS)).float().asnumpy(), before) < 0.03


@bits_tried
def test_bits_depend_on_neither_the_batch_nor_the_threads(bits):
    layer, x = ms.quantize(nn.Dense(700, 1100), bits), Tensor(normal(101, 700))
    with within_context(runtime_num_threads=1):
        whole = layer(x).asnumpy()
    assert_array_equal(ms.vmap(layer)(x[:6].reshape(2, 3, 700)).asnumpy()[1], whole[3:6])
    layer.set_inputs(Tensor(shape=[None, 700], dtype=ms.float32))
    with within_context(runtime_num_threads=3, mode=ms.GRAPH_MODE):
        for rows in (0, 1, 5, 50, 101):
            assert_array_equal(layer(x[:rows]).asnumpy(), whole[:rows])


def test_in_a_loop_on_a_tensor():
    network = ms.quantize(Model(), 4)

    def generate(token, count):
        while count > 0:
            token, count = network(token).argmax(-1).astype(ms.int64), count - 1
        return token

    given = Tensor([3, 7]), Tensor(3)
    assert ms.jit(generate)(*given).tolist() == generate(*given).tolist()


@bits_tried
def test_lora_trains_on_top(mode, bits):
    class Adapted(nn.Cell):
        def __init__(self):
            super().__init__()
            self.down, self.up = nn.Dense(40, 4, has_bias=False), nn.Dense(4, 40, "zeros", "zeros")
            self.base = ms.quantize(nn.Dense(40, 24, has_bias=False), bits)

        def construct(self, x):
            return self.base(x + self.up(self.down(x)))

    network, x = Adapted(), normal(16, 40)
    weight = network.base.weight.asnumpy()
    seed = normal(16, 24)
    found = ms.grad(lambda x: (network.base(x) * Tensor(seed)).sum())(Tensor(x))
    assert_allclose(found.asnumpy(), seed @ weight, atol=1e-5)
    target = Tensor((x + x[:, :1]) @ weight.T)
    optimizer = nn.Adam(network.trainable_params(), 0.02)
    step = nn.TrainOneStepCell(nn.WithLossCell(network, nn.MSELoss()), optimizer)
    losses = [step(Tensor(x), target).item() for _ in range(60)]
    assert losses[-1] < losses[0] / 20
    assert_array_equal(network.base.weight.asnumpy(), weight)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_weight_that_is_not_finite_changes_nothing(bad):
    network = Model(tied=False)
    network.head.weight.asnumpy()[44, 39] = bad
    before = dict(network.parameters_dict())
    with pytest.raises(ValueError, match=rf"'head.weight' must be finite.* {bad} at \[44, 39\]"):
        ms.quantize(network)
    assert list(map(id, network.get_parameters())) == list(map(id, before.values()))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        *(({"bits": bits}, "'bits' must be 8 or 4") for bits in (2, 16, "4", None, True)),
        ({"embedding_bits": 5}, "'embedding_bits'"),
        ({"exclude": ["body.2"]}, "'body.2'"),
        ({"exclude": nn.ReLU()}, "another ReLU"),
    ],
)
def test_bad_options(options, words):
    network = Model()
    with pytest.raises(ValueError, match=words):
        ms.quantize(network, **options)
    assert not widths(network)


def test_quantising_again():
    network = ms.quantize(Model(), 4)
    before = outputs(network)
    assert_array_equal(outputs(ms.quantize(network, 4)), before)
    with pytest.raises(ValueError, match=r"'body\.0\.weight'.*4 bits"):
        ms.quantize(network, 8)


def test_a_quantised_weight_cannot_be_written(mode):
    class Writer(nn.Dense):
        def construct(self, x):
            self.weight[0] = x

    layer = ms.quantize(Writer(8, 4))
    with pytest.raises(TypeError, match="quantised weight cannot be written"):
        layer(ops.ones(8))
    with pytest.raises(ValueError, match="read-only"):
        layer.weight.asnumpy()[0] = 1


def test_copies_stay_quantised_and_tied():
    network = ms.quantize(Model(), 4)
    for twin in (copy.deepcopy(network), pickle.loads(pickle.dumps(network))):
        assert_array_equal(outputs(twin), outputs(network))
        assert twin.head.weight is twin.embed.embedding_table
        twin.body[0].weight_codes.asnumpy()[...] = 0
        assert not np.array_equal(outputs(twin), outputs(network))


@bits_tried
@pytest.mark.parametrize("format", ["ckpt", "safetensors"])
def test_a_checkpoint_loads_into_a_float_or_a_quantised_network(mode, tmp_path, bits, format):
    network, file = ms.quantize(Model(), bits, exclude="body.1"), tmp_path / f"model.{format}"
    ms.save_checkpoint(network, file, format=format)
    for other in (Model(), ms.quantize(Model(), bits, exclude="body.1")):
        outputs(other)
        assert ms.load_param_into_net(other, ms.load_checkpoint(file)) == ([], [])
        assert_array_equal(outputs(other), outputs(network))


@pytest.mark.parametrize("prefix", ["", "network."])
def test_a_name_that_ends_another_is_not_taken_for_it(prefix):
    def build():
        return nn.SequentialCell(nn.Dense(40, 40), nn.SequentialCell(nn.Dense(40, 40)))

    network, other, x = ms.quantize(build(), exclude="0"), build(), Tensor(normal(3, 40))
    stored = {prefix + name: value for name, value in network.parameters_dict().items()}
    assert not ms.load_param_into_net(other, stored)[0]
    assert_array_equal(other(x).asnumpy(), network(x).asnumpy())


def test_a_replaced_weight_leaves_nothing_behind():
    network = ms.quantize(Model(tied=False))
    network.body[0].weight = Parameter(normal(70, 40))
    network.head.weight = network.embed.embedding_table
    assert not any("body.0.weight_" in x or "head" in x for x in network.parameters_dict())
    other = Model()
    other.update_parameters_name()
    network.update_parameters_name()
    ms.load_param_into_net(other, network.parameters_dict())
    assert_array_equal(outputs(other), outputs(network))


def test_the_stored_parameters_neither_train_nor_change_their_shape():
    layer = ms.quantize(nn.Dense(40, 30, has_bias=False))
    for parameter in layer.get_parameters():
        parameter.requires_grad = True
    assert not layer.trainable_params()
    with pytest.raises(RuntimeError, match="weight_shape"):
        layer.load_state_dict(ms.quantize(nn.Dense(33, 20, has_bias=False)).state_dict())


def test_an_embedding_that_writes_to_its_table_stays_a_float():
    assert ms.quantize(ms.mint.nn.Embedding(45, 8, max_norm=1.0))(Tensor(IDS)).shape == (2, 3, 8)


def test_floats_load_into_a_quantised_network():
    network, other = Model(), ms.quantize(Model(), 4)
    stored = {f"network.{name}": x for name, x in network.parameters_dict().items()}
    assert not ms.load_param_into_net(other, stored)[0]
    assert_array_equal(outputs(other), outputs(ms.quantize(network, 4)))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("body.1.weight_shape", Tensor([40, 71])),
        ("body.1.weight_scales", None),
        ("body.1.weight_codes", ops.zeros((3, 3, 8, 16, 4))),
        ("body.1.bias", ops.zeros(3)),
    ],
)
def test_a_checkpoint_that_does_not_fit_changes_nothing(name, value):
    network, stored = Model(), dict(ms.quantize(Model()).parameters_dict())
    before = outputs(network)
    with pytest.raises(RuntimeError, match=name.removesuffix("_shape")):
        ms.load_param_into_net(network, stored | {name: value})
    assert isinstance(network.body[0].weight, Parameter) and not widths(network)
    assert_array_equal(outputs(network), before)


def test_loading_never_holds_the_floats(tmp_path):
    code = f"""
        import re
        from pathlib import Path
        import sporule as ms

        def build():
            with ms.nn.utils.no_init_parameters():
                return ms.nn.SequentialCell([ms.nn.Dense(2048, 2048) for _ in range(16)])

        def peak():
            return int(re.findall(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[0])

        file = Path({str(tmp_path / "model.ckpt")!r})
        if file.exists():
            before = peak()
            ms.load_checkpoint(file, build())
            print((peak() - before) * 1024)
        else:
            ms.save_checkpoint(ms.quantize(build(), 4), file)
    """
    run_code(code)
    assert int(run_code(code)) < 16 * 2048 * 2048 * 4 / 2


def test_export_to_onnx(tmp_path):
    import onnxruntime

    network = ms.quantize(Model(), 4)
    ms.export(network, Tensor(IDS), file_name=str(tmp_path / "model"), file_format="ONNX")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    (found,) = session.run(None, {session.get_inputs()[0].name: IDS})
    assert distance(found, outputs(network)) < 0.003
