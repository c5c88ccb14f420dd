"""The rungs of the ladder that use Sporule, from its driver code up to a training step.

Numba's CUDA package is imported inside a rung, so that only such rungs fail with it.
"""

from functools import partial

import numpy as np

import sporule
from sporule import Tensor, nn, ops
from sporule._core.state import process
from sporule_compiler.codegen.cuda import loading, ptx
from sporule_compiler.codegen.cuda.attention import ChainPass
from sporule_compiler.codegen.cuda.contraction import AddChunks, Contraction
from sporule_compiler.codegen.cuda.kernels import Entry
from sporule_compiler.codegen.cuda.loops import Loops, Scatter
from sporule_compiler.codegen.cuda.products import LARGE_TILE, SMALL_TILE
from sporule_compiler.codegen.cuda.quantized import QuantizedContraction
from sporule_compiler.codegen.cuda.rows import Merge, Scan
from sporule_compiler.codegen.cuda.user_kernels import GRID_WORDS, UserKernel, user_ptx
from sporule_runtime.abi import Frame
from sporule_runtime.cuda.device import Call
from sporule_runtime.dtypes import FLOAT32
from tests.contexts import within_context

X = np.arange(50, dtype=np.float32)
PRECISIONS = {
    "float32": sporule.float32,
    "TF32": sporule.float32,
    "float16": sporule.float16,
    "bfloat16": sporule.bfloat16,
}


def gpu():
    sporule.set_context(device_target="GPU")
    return process.options.device


def doubling_entry():
    """After its grid, it takes an address in two words, and a size."""
    from .plain_kernels import double

    return Entry(UserKernel(double, ((1, FLOAT32),)), GRID_WORDS + 3)


def assembling():
    assert ptx.assemble(user_ptx(doubling_entry(), (8, 0)), (8, 0)).startswith(b"\x7fELF")


def through_driver(start, factor):
    """`start` is given the device and a launch of the kernel, and must multiply X by `factor`."""
    device, found = gpu(), np.zeros_like(X)
    device.enter()
    pointer = device.allocate(X.nbytes)
    device.upload(pointer, X.ctypes.data, X.nbytes)
    if start:
        grid, block = (2, 1, 1), (32, 1, 1)
        words = np.array([device.status, device.status, *grid, *block, Frame.ZERO, pointer, X.size])
        pointers = words.ctypes.data + 8 * np.arange(words.size)
        function = loading.function_on(device, doubling_entry())
        start(device, Call(function, grid, pointers.ctypes.data, block))
    device.download(found.ctypes.data, pointer, X.nbytes)
    device.free(pointer)
    np.testing.assert_array_equal(found, factor * X)


def launch(device, call):
    device.launch(call)


def replay_twice(device, call):
    graph = device.capture([call, call])
    device.replay(graph)
    device.replay(graph)


def whole_numbers(*shape, dtype=sporule.float32):
    """Their sums are exact in any order."""
    return np.random.default_rng(shape).integers(-2, 3, shape).astype(dtype.numpy)


def normal(*shape, dtype=sporule.float32):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype.numpy)


def results_of(function, arrays):
    results = sporule.jit(function)(*map(Tensor, arrays))
    return [x.float().asnumpy() for x in (results if isinstance(results, tuple) else [results])]


def check(kind, function, arrays, expected=None, tolerance=0):
    """Gives the kernels of this kind that ran. If nothing is `expected`, the CPU is asked."""
    device = gpu()
    device.functions.clear()
    found = results_of(function, arrays)
    kernels = [entry.kernel for entry in device.functions if isinstance(entry.kernel, kind)]
    assert kernels, f"no {kind.__name__} kernel ran"
    with within_context(device_target="CPU"):
        wanted = results_of(function, arrays) if expected is None else [expected.astype("f")]
    for a, b in zip(found, wanted, strict=True):
        np.testing.assert_allclose(a, b, 0, tolerance * np.abs(b).max())
    return kernels


def elementwise():
    x = normal(1001)
    check(Loops, lambda x: ops.exp(x) * x + 1, [x], np.exp(x) * x + 1, 1e-6)


def reduction(length):
    x = whole_numbers(3, length)
    check(Loops, lambda x: x.sum(1), [x], x.sum(1))


def scan():
    x = whole_numbers(3, 1001)
    check(Scan, lambda x: ops.cumsum(x, 1), [x], x.cumsum(1))


def sort():
    x = normal(3, 1001)
    check(Merge, lambda x: ops.sort(x)[0], [x], np.sort(x))


def scatter():
    x, places, expected = whole_numbers(301, 67), np.arange(301) % 7, np.zeros((7, 67))
    np.add.at(expected, places, x)
    check(Scatter, lambda *given: ops.unsorted_segment_sum(*given, 7), [x, places], expected)


def product(precision, tile):
    """One factor lies along the depth and one across it, so both ways of loading are used."""
    # Large tiles are chosen only if there is one for each multiprocessor.
    rows = {SMALL_TILE: 40, LARGE_TILE: LARGE_TILE * (gpu().multiprocessors // 2) + 1}.get(tile, 3)
    a, b = (whole_numbers(*x, dtype=PRECISIONS[precision]) for x in [(rows, 520), (520, 136)])
    expected = (a.astype("f") @ b.astype("f")).astype(a.dtype)
    with within_context(gpu_config={"matmul_allow_tf32": precision == "TF32"}):
        (kernel,) = check(Contraction, lambda a, b: a @ b, [a, b], expected)
    assert kernel.tiling.on_tensor_cores == (precision != "float32")
    assert kernel.tiling.rows == tile if tile else kernel.tiling.rows < SMALL_TILE


def split_product():
    a, b = whole_numbers(3, 17000), whole_numbers(17000, 8)
    check(AddChunks, lambda a, b: a @ b, [a, b], a @ b)


def convolution(dtype):
    x, weight = (whole_numbers(*shape, dtype=dtype) for shape in [(2, 8, 9, 9), (16, 8, 3, 3)])
    windows = np.lib.stride_tricks.sliding_window_view(x.astype("f"), (3, 3), (2, 3))
    expected = np.einsum("ncyxij,ocij->noyx", windows, weight.astype("f"))
    check(Contraction, lambda x, weight: ops.conv2d(x, weight), [x, weight], expected)


def quantized(bits):
    with within_context(device_target="CPU"):
        layer = sporule.quantize(nn.Dense(333, 37), bits)
    check(QuantizedContraction, lambda x: layer(x), [normal(5, 333)], tolerance=1e-5)


def attention(dtype, has_gradients):
    def attend(q, k, v):
        return ops.softmax(q @ k.swapaxes(-1, -2) * 0.25) @ v

    def gradients(*inputs):
        out, backward = sporule.vjp(attend, *inputs)
        return backward(out)

    inputs = list(normal(3, 2, 136, 16, dtype=dtype))
    tolerance = 2e-5 if dtype == sporule.float32 else 3e-2
    check(ChainPass, gradients if has_gradients else attend, inputs, tolerance=tolerance)


def users_kernel():
    from .plain_kernels import square

    op = ops.Custom(square, X.shape, sporule.float32, "numba")
    check(UserKernel, lambda x: op(x), [X], X * X)


def training():
    """A program that writes state is replayed as a graph, and this one checks its labels."""

    def losses():
        sporule.set_seed(0)
        network = nn.Dense(20, 7)
        loss = nn.WithLossCell(network, nn.CrossEntropyLoss())
        step = nn.TrainOneStepCell(loss, nn.Momentum(network.trainable_params(), 0.1, 0.9))
        return [float(step(Tensor(normal(7, 20)), ops.arange(7))) for _ in range(3)]

    gpu()
    with within_context(mode=sporule.GRAPH_MODE):
        found = losses()
        with within_context(device_target="CPU"):
            np.testing.assert_allclose(found, losses(), 1e-5)


RUNGS = {
    "that kernel, compiled and assembled by our code": assembling,
    "memory and copies, through our driver code": partial(through_driver, None, 1),
    "that kernel, launched by our driver code": partial(through_driver, launch, 2),
    "that kernel in a CUDA graph": partial(through_driver, replay_twice, 16),
    "elementwise": elementwise,
    "reduction": partial(reduction, 1001),
    "reduction, split between blocks": partial(reduction, 100_001),
    "scan": scan,
    "sort": sort,
    "scatter": scatter,
    **{
        f"product in {precision}, {name}": partial(product, precision, tile)
        for precision in PRECISIONS
        for name, tile in [
            ("small tiles", SMALL_TILE),
            ("large tiles", LARGE_TILE),
            ("few rows", 0),
        ]
    },
    "product, split between blocks": split_product,
    "convolution in float32": partial(convolution, sporule.float32),
    "convolution in bfloat16": partial(convolution, sporule.bfloat16),
    "product with 8-bit weights": partial(quantized, 8),
    "product with 4-bit weights": partial(quantized, 4),
    "fused attention in float32": partial(attention, sporule.float32, False),
    "fused attention in bfloat16": partial(attention, sporule.bfloat16, False),
    "gradients of fused attention in bfloat16": partial(attention, sporule.bfloat16, True),
    "a user's kernel": users_kernel,
    "training steps": training,
}
