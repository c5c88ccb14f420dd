"""Whole programs on the GPU, and memory that moves between it and the host."""

import numpy as np
import pytest

import sporule
from examples.chat import Llama
from sporule import Parameter, Tensor, nn, ops
from tests.contexts import within_context
from tests.fresh_process import run_code
from tests.runtime.networks import IMAGES, LABELS, make_body, make_network, predict


def losses():
    network = make_body()
    loss = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")
    optimizer = nn.Momentum(network.trainable_params(), 0.01, 0.9)
    step = nn.TrainOneStepCell(nn.WithLossCell(network, loss), optimizer).set_train()
    return [float(step(Tensor(IMAGES[:8]), Tensor(LABELS[:8]))) for _ in range(4)]


def test_a_convolutional_network_trains_with_the_losses_of_the_cpu(device, mode):
    before = sporule.stats()["cuda_launches"]
    found = losses()
    assert sporule.stats()["cuda_launches"] > before + 40
    with within_context(device_target="CPU"):
        np.testing.assert_allclose(found, losses(), 1e-4)


def test_a_sample_has_the_same_bits_in_any_batch(device):
    network = make_network()
    np.testing.assert_array_equal(predict(network, 3, 2), predict(network, 0, 9)[3:5])


def test_control_flow_and_sizes_from_data(device, mode):
    class Halve(nn.Cell):
        def construct(self, x):
            while x.sum() > 3:
                x = x[x > 1] / 2
            return x.sum()

    network = Halve()
    network.set_inputs(Tensor(shape=[None], dtype=sporule.float32))
    for count in (3, 9):
        value, gradient = sporule.value_and_grad(network)(Tensor(np.arange(count, dtype="f")))
        with within_context(device_target="CPU"):
            expected = sporule.value_and_grad(network)(Tensor(np.arange(count, dtype="f")))
        assert (value.item(), gradient.tolist()) == tuple(x.tolist() for x in expected)


def test_a_thread_with_no_item_reports_no_bad_value(device):
    assert sporule.jit(lambda x: x * int(x.max().item()))(ops.ones((2, 3))).sum().item() == 6


def test_a_new_shape_compiles_nothing(device):
    function = sporule.jit(
        lambda x: ops.softmax(x @ x.T), Tensor(shape=[None, None], dtype=sporule.float32)
    )
    function(Tensor(np.ones((2, 3), np.float32)))
    before = sporule.stats()["kernels_compiled"]
    assert function(Tensor(np.ones((64, 600), np.float32))).asnumpy().max() == 1 / 64
    assert sporule.stats()["kernels_compiled"] == before


def test_data_follows_the_device_target(device):
    weight = Parameter(np.ones(5, np.float32))
    tail = weight[2:]
    for target in ("GPU", "CPU", "GPU", "GPU", "CPU"):
        with within_context(device_target=target):
            weight += weight
    assert tail.tolist() == [32] * 3


@pytest.mark.parametrize("is_borrowed", [False, True])
def test_numpy_goes_on_sharing_memory(device, is_borrowed):
    array = np.ones(6, np.float32)
    tensor = Tensor.from_numpy(array) if is_borrowed else Tensor(array) * 1
    view = (array if is_borrowed else tensor.asnumpy())[::2]
    assert tensor.sum().item() == 6
    view[0] = 5
    assert tensor.sum().item() == 10
    tensor[2] = 7
    assert view.tolist() == [5, 7, 1]
    view[2] = 0
    del view, array
    assert tensor.sum().item() == 15


def test_a_plain_install_neither_needs_nor_imports_the_extra():
    code = """
        import sys
        import pytest
        import sporule

        assert sporule.ops.relu(sporule.Tensor([1.0])).item() == 1
        assert not [name for name in sys.modules if name.split(".")[0] == "cuda"]
        sys.modules["cuda"] = None
        with pytest.raises(RuntimeError, match="^No usable GPU: the 'cuda' extra"):
            sporule.set_context(device_target="GPU")
    """
    run_code(code, SPORULE_GPU="require")


def test_no_driver_or_no_card_is_refused():
    code = """
        import os
        import pytest
        import sporule

        with pytest.raises(RuntimeError, match="^No usable GPU: .*driver"):
            sporule.set_context(device_target="GPU")
        os.environ["SPORULE_GPU"] = "yes"
        with pytest.raises(ValueError, match="auto, require or simulate"):
            sporule.set_context(device_target="GPU")
    """
    run_code(code, SPORULE_GPU="require", CUDA_VISIBLE_DEVICES="")


@pytest.mark.parametrize("bits", [8, 4])
def test_quantised_layers_agree_with_the_cpu(device, bits):
    network = nn.SequentialCell(nn.Embedding(20, 37), nn.Dense(37, 18))
    ids, x = Tensor([3, 19, 0]), ops.ones((2, 37))

    def results():
        return network(ids).asnumpy(), sporule.grad(network[1])(x).asnumpy()

    with within_context(device_target="CPU"):
        sporule.quantize(network, bits)
        expected = results()
    for found, wanted in zip(results(), expected):
        np.testing.assert_allclose(found, wanted, atol=1e-6)


@pytest.mark.parametrize("bits", [16, 4])
def test_the_chat_model_decodes_as_on_the_cpu(device, bits):
    config = {
        "hidden_size": 32,
        "intermediate_size": 40,
        "vocab_size": 50,
        "num_hidden_layers": 1,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "tie_word_embeddings": True,
        "rms_norm_eps": 1e-5,
        "rope_theta": 1e4,
        "dtype": sporule.bfloat16 if bits == 16 else sporule.float32,
    }

    def logits():
        network, generator = Llama(config, 80), np.random.default_rng(0)
        for parameter in network.trainable_params():
            parameter.set_data(Tensor(generator.normal(0, 0.2, parameter.shape), parameter.dtype))
        network = sporule.quantize(network, bits) if bits < 16 else network
        network.set_inputs(Tensor(shape=[1, None], dtype=sporule.int64), None)
        calls = (Tensor(generator.integers(0, 50, (1, n))) for n in (66, 1, 1))
        return [network(x, sporule.mutable(n)).asnumpy() for x, n in zip(calls, (0, 66, 67))]

    with within_context(mode=sporule.GRAPH_MODE):
        found = logits()
        with within_context(device_target="CPU"):
            np.testing.assert_allclose(found, logits(), atol=0.01)
