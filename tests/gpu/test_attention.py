"""Attention is fused on the GPU, and gives what the CPU does."""

import numpy as np
import pytest

import sporule
from sporule import Tensor, nn, ops
from sporule_compiler.codegen.cuda.attention import ChainPass
from sporule_runtime.cuda.program import DeviceProgram
from tests.contexts import within_context

from .test_records import on_both

pytestmark = pytest.mark.usefixtures("device")
GENERATOR = np.random.default_rng(0)


def draw(*shape, dtype=sporule.float32):
    return Tensor(GENERATOR.standard_normal(shape).astype(dtype.numpy))


@pytest.fixture
def programs(monkeypatch):
    """The programs that have run, each with the number of its launches that are fused."""
    seen, run = [], DeviceProgram.run

    def noting(self, inputs):
        fused = [y for x, y in self.device.functions.items() if isinstance(x.kernel, ChainPass)]
        functions = (
            self.table.program.referents[x] for x, _, blocks, _ in self.table.steps if blocks
        )
        seen.append((self, sum(function in fused for function in functions)))
        return run(self, inputs)

    monkeypatch.setattr(DeviceProgram, "run", noting)
    return seen


def causal(q, k, v):
    rows, columns = ops.arange(q.shape[-2]), ops.arange(k.shape[-2])
    scores = (q @ k.swapaxes(-1, -2) * 0.25).masked_fill(columns > rows[:, None], -np.inf)
    return ops.softmax(scores.float()).to(q.dtype) @ v


def dropped(q, k, v):
    return ops.dropout(ops.softmax(ops.tanh(q @ k.swapaxes(-1, -2) / 8) * 8), 0.3) @ v


def with_gradients(function):
    def both(*inputs):
        out, backward = sporule.vjp(function, *inputs)
        return out, *backward(ops.cos(out))

    return both


def assert_alike(function, *inputs, tolerance=2e-5):
    found, expected = on_both(lambda: [x.float().asnumpy() for x in function(*inputs)])
    for a, b in zip(found, expected):
        np.testing.assert_allclose(a, b, atol=tolerance * np.abs(b).max())


@pytest.mark.parametrize(
    ("function", "dtype", "rows", "columns", "head"),
    [
        (causal, sporule.float32, 200, 200, 12),
        (causal, sporule.bfloat16, 192, 192, 72),
        (dropped, sporule.float32, 70, 131, 9),
    ],
)
def test_forward_and_backward(programs, function, dtype, rows, columns, head):
    inputs = [draw(2, 1, count, head, dtype=dtype) for count in (rows, columns, columns)]
    tolerance = 2e-5 if dtype == sporule.float32 else 2e-2
    assert_alike(sporule.jit(with_gradients(function)), *inputs, tolerance=tolerance)
    assert max(fused for _, fused in programs) == 9


def test_any_length_has_one_program_and_memory_grows_linearly(programs):
    declared = [Tensor(shape=[1, 2, None, 8], dtype=sporule.float16)]
    function = sporule.jit(lambda x: [causal(x, x, x)], declared)
    sizes = {}
    for length in (5, 67, 256, 512):
        programs.clear()
        assert_alike(function, draw(1, 2, length, 8, dtype=sporule.float16), tolerance=2e-3)
        (program, fused), *_ = programs
        assert fused == (0 if length == 5 else 3)
        sizes[length] = program.temporary_bytes
    assert sizes[512] < 2.1 * sizes[256]


def test_keys_that_are_also_values(programs):
    function = with_gradients(lambda q, k: causal(q, k, k))
    assert_alike(sporule.jit(function), draw(2, 1, 70, 9), draw(2, 1, 131, 9))
    assert max(fused for _, fused in programs) == 9


def test_heads_that_share_their_keys(programs):
    inputs = draw(2, 3, 40, 8), draw(2, 1, 70, 8), draw(2, 1, 70, 8)
    assert_alike(sporule.jit(lambda *x: [causal(*x)]), *inputs)
    assert programs[0][1] == 3


def test_weights_that_are_returned_are_stored():
    def function(q, k):
        return (weights := ops.softmax(q @ k.T)), weights @ k

    assert_alike(sporule.jit(function), draw(70, 8), draw(70, 8))


def test_a_classifier_is_not_fused(programs):
    head, x = nn.Dense(8, 100), draw(40, 8)
    sporule.jit(sporule.grad(lambda x: ops.cross_entropy(head(x), ops.zeros(40, sporule.int32))))(x)
    assert [fused for _, fused in programs] == [0]


def test_the_layer_is_fused_in_both_modes_and_a_sample_keeps_its_bits(programs, mode):
    layer, x = nn.MultiheadAttention(16, 2, batch_first=True), draw(3, 66, 16)
    one, three = (layer(y, y, y, need_weights=False)[0].asnumpy() for y in (x[:1].copy(), x))
    assert sum(fused for _, fused in programs) == 6
    np.testing.assert_array_equal(one, three[:1])
    with within_context(device_target="CPU"):
        np.testing.assert_allclose(three, layer(x, x, x)[0].asnumpy(), atol=1e-5)
