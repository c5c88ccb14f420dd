"""What makes the hot kernels fast, as far as it can be checked without a card."""

from dataclasses import dataclass

import numpy as np
import pytest

import sporule
from sporule import Tensor, nn, ops
from sporule_compiler.codegen.cuda import loading
from sporule_compiler.codegen.cuda.attention import ChainPass
from sporule_compiler.codegen.cuda.contraction import Contraction
from sporule_compiler.codegen.cuda.kernels import DeviceKernel, Entry
from sporule_compiler.codegen.cuda.quantized import QuantizedContraction
from sporule_runtime.abi import THREADS
from sporule_runtime.cuda import choice
from sporule_runtime.cuda.device import Call
from sporule_runtime.cuda.simulator import Simulator
from sporule_runtime.dtypes import UINT16
from tests.contexts import within_context

from .accesses import sector_efficiency, worst_conflict
from .assembling import CAPABILITIES
from .machine_code import MachineCode, count

F32, F16, BF16 = sporule.float32, sporule.float16, sporule.bfloat16
# A division is a reciprocal with conversions around it, or else a call.
DIVISION = "MUFU", "CALL", "I2F", "F2I"


def ones(dtype, *shape):
    return Tensor(np.ones(shape, dtype.numpy))


def product(dtype, form="nt", rows=256, is_dynamic=False):
    """A letter for each factor says whether it is stored transposed."""
    shapes = [(rows, 128), (128, 256)]
    inputs = [ones(dtype, *x[:: -1 if turn == "t" else 1]) for x, turn in zip(shapes, form)]

    def function(a, b):
        result = ops.relu((a.T if form[0] == "t" else a) @ (b.T if form[1] == "t" else b))
        return result.sum(1) if is_dynamic else result

    declared = [Tensor(shape=[None, 128], dtype=dtype), inputs[1]] if is_dynamic else None
    sporule.jit(function, declared)(*inputs)


def convolution(dtype):
    """Its input is channels-last, as the result of an earlier one is."""

    def function(x, weight):
        return ops.conv2d(x.permute(0, 3, 1, 2), weight, pad_mode="valid").permute(0, 2, 3, 1)

    sporule.jit(function)(ones(dtype, 2, 18, 18, 32), ones(dtype, 128, 32, 3, 3))


def attention(dtype, head):
    def function(q, k, v, mask):
        return ops.softmax(q @ k.swapaxes(-1, -2) * 0.125 + mask) @ v

    def both(q, k, v, mask):
        out, backward = sporule.vjp(lambda *x: function(*x, mask), q, k, v)
        return out, backward(out)

    length = 4 * head
    sporule.jit(both)(
        *(ones(dtype, 2, length, head) for _ in range(3)), ones(dtype, length, length)
    )


def quantized(bits, rows):
    sporule.quantize(nn.Dense(512, 64), bits)(ones(F32, rows, 512))


def rows_and_elements():
    sporule.jit(lambda x: (ops.softmax(x), x.T.sum(1), ops.gelu(x.half())))(ones(F32, 64, 1024))


WORKLOADS = {
    **{f"bfloat16-{x}": (product, BF16, x) for x in ("nt", "nn", "tn", "tt")},
    **{f"float32-{x}": (product, F32, x) for x in ("nt", "nn", "tn")},
    **{f"tf32-{x}": (product, F32, x) for x in ("nt", "tn")},
    "float16-small": (product, F16, "nn", 64),
    "float16-dynamic": (product, F16, "nt", 256, True),
    "float32-dynamic": (product, F32, "nt", 256, True),
    "bfloat16-few-rows": (product, BF16, "nt", 1),
    "float32-few-rows": (product, F32, "nt", 1),
    "bfloat16-convolution": (convolution, BF16),
    "float32-convolution": (convolution, F32),
    "bfloat16-attention": (attention, BF16, 64),
    "float16-wide-attention": (attention, F16, 128),
    "float32-attention": (attention, F32, 64),
    "8-bits-few-rows": (quantized, 8, 1),
    "4-bits": (quantized, 4, 64),
    "rows-and-elements": (rows_and_elements,),
}
HOT = Contraction, ChainPass, QuantizedContraction


def observed(name):
    """The workload's kernels, and each launch's kernel, worst conflict and use of sectors."""
    launches, running = [], []

    def log(accesses):
        launches.append((running[0], worst_conflict(accesses), sector_efficiency(accesses)))

    def load(device, entry, load=loading.load):
        run, words = load(device, entry)
        return lambda *given: (running.insert(0, entry.kernel), run(*given)), words

    device, (function, *arguments) = Simulator(log), WORKLOADS[name]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPORULE_GPU", "simulate")
        patch.setattr(choice, "_simulator", lambda: device)
        patch.setattr(loading, "load", load)
        config = {"matmul_allow_tf32": "tf32" in name}
        with within_context(device_target="GPU", gpu_config=config):
            function(*arguments)
    kinds = HOT if function is not rows_and_elements else DeviceKernel
    entries = [entry for entry in device.functions if isinstance(entry.kernel, kinds)]
    assert entries
    return entries, [launch for launch in launches if isinstance(launch[0], kinds)]


@pytest.fixture(autouse=True)
def assemble_what_is_simulated():
    """These tests assemble for themselves."""


def check_inner_loop(kernel, code):
    if isinstance(kernel, QuantizedContraction):
        loop = code.loop_with("IMMA")
        assert not count(loop, ("MUFU", "CALL", "LDS", "BAR"))
        return
    tiling = kernel.tiling if isinstance(kernel, Contraction) else kernel.members[0].product.tiling
    if not tiling.on_tensor_cores:
        inner = code.loop_with("FFMA", "LDS")
        assert not count(code.loop_with("FFMA", "LDGSTS"), DIVISION)
        # A large tile keeps the arithmetic units busy.
        assert tiling.rows < 128 or count(inner, "FFMA") > 0.7 * inner.total()
        return
    loop = code.loop_with("HMMA", "LDGSTS")
    assert count(loop, "BAR") == 1 and count(loop, "DEPBAR") and count(loop, "LDGSTS.E.BYPASS.128")
    assert not count(loop, (*DIVISION, "FFMA"))
    if tiling.dtype.itemsize == 2:
        assert count(loop, "LDSM") == count(loop, "LDS") > 0
        assert tiling.rows < 128 or (count(loop, "HMMA.16816"), count(loop, "LDSM")) == (32, 12)


@pytest.mark.parametrize("name", WORKLOADS)
def test_a_hot_kernel_passes_every_gate(name):
    entries, launches = observed(name)
    for kernel, conflict, efficiency in launches:
        assert conflict == 1, type(kernel)
        assert efficiency > 0.95, type(kernel)
    assert ("attention" in name) == all(isinstance(x.kernel, ChainPass) for x in entries)
    for entry in entries:
        for capability in CAPABILITIES:
            code = MachineCode(entry, capability)
            assert code.spills == 0
            assert code.occupancy >= 0.25
            if isinstance(entry.kernel, HOT):
                check_inner_loop(entry.kernel, code)


@dataclass(frozen=True)
class FirstRelease(DeviceKernel):
    """How the 16-bit product of 0c6f89f put a slab of its right factor in shared memory.

    A thread had four neighbouring columns of one term, and each column had a row of 40 elements.
    """

    shared_bytes = 128 * 40 * 2

    def emit(self, code, words):
        source, column, term = words.take(), code.thread_index % 32 * 4, code.thread_index // 32
        for lane in range(4):
            element = code.read(source + ((column + lane) * 8 + term) * 64, UINT16)
            code.write(((column + lane) * 40 + term) * 2, element, shared=True)


def test_the_counts_catch_the_first_release_and_a_strided_read():
    logs = []
    device = Simulator(lambda log: logs.append(log.copy()))
    function = loading.function_on(device, Entry(FirstRelease(), 1))
    words = np.array([device.status, device.status, device.allocate(THREADS * 256)])
    pointers = words.ctypes.data + 8 * np.arange(3)
    device.launch(Call(function, (1, 1, 1), pointers.ctypes.data))
    assert worst_conflict(*logs) == 16
    assert sector_efficiency(*logs) == 2 / 32
