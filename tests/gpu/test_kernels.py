"""Each kind of kernel, at the sizes where it changes its ways."""

import itertools

import numpy as np
import pytest

import sporule
from sporule import Tensor, nn, ops
from sporule_compiler import primitives
from sporule_compiler.codegen.cuda import loading, ptx
from sporule_compiler.codegen.cuda.contraction import AddChunks
from sporule_compiler.ir.dimensions import new_symbol
from sporule_compiler.pipeline.executable import Executable
from sporule_compiler.pipeline.options import default_options
from sporule_compiler.primitives import Geometry, Scatter, WindowAxis, matmul, swap_last_axes
from sporule_runtime import dtypes
from sporule_runtime.cuda.device import Function
from tests.compiler.codegen.test_contractions import drawn_convolution, with_gradients
from tests.compiler.graphs import assert_agrees, build, run, whole_numbers
from tests.contexts import within_context

GENERATOR = np.random.default_rng(0)
LENGTHS = [0, 1, 3, 4, 5, 31, 33, 127, 129, 513, 1025, 4099]


def for_any_sizes(device, function, rank=2, dtype=dtypes.FLOAT32):
    return Executable(
        build(function, [new_symbol() for _ in range(rank)], dtype=dtype), default_options(device)
    )


def ptx_for(device, graph, monkeypatch):
    loaded = []
    monkeypatch.setattr(loading, "function_on", lambda _, x: loaded.append(x) or Function(None))
    Executable(graph, default_options(device)).bind([x.shape for x in graph.inputs])
    return "".join(ptx.ptx_of(entry, (8, 0)) for entry in loaded)


@pytest.mark.parametrize("axes", [(0,), (1,), (0, 1)], ids=str)
@pytest.mark.parametrize("dtype", [dtypes.FLOAT32, dtypes.INT64, dtypes.INT8], ids=str)
def test_reductions_with_every_size_of_team(device, axes, dtype):
    def both(x):
        return primitives.reduce_sum(x, axes), primitives.reduce_max(x, axes)

    executable = for_any_sizes(device, both, dtype=dtype)
    for shape in [*itertools.product([1, 9], LENGTHS), *itertools.product(LENGTHS, [2, 35])]:
        assert_agrees(executable, whole_numbers(shape, dtype=dtype))


def test_a_long_sum_keeps_its_small_terms(device):
    values = np.full((2, 1 << 20), 0.1, np.float32)
    values[1, 7] = np.inf
    (sums,) = run(for_any_sizes(device, lambda x: primitives.reduce_sum(x, [1])), values)
    np.testing.assert_allclose(sums[:, 0], values.sum(1, np.float64), 2e-7)


def test_running_sums_and_sorting(device):
    def both(x):
        return primitives.running_sum(x), primitives.sorting_order(x)

    executable = for_any_sizes(device, both)
    for shape in itertools.product([1, 11], LENGTHS):
        (values,) = whole_numbers(shape)
        values[GENERATOR.random(shape) < 0.01] = np.nan
        assert_agrees(executable, [values])


@pytest.mark.parametrize("combine", [None, primitives.add])
@pytest.mark.parametrize("sources", [(None, 1), (0, None)], ids=str)
def test_colliding_scatters_go_in_order(device, combine, sources):
    def scatter(updates, places):
        index = primitives.cast(places, dtypes.INT64)
        if sources[0] is None:
            index = primitives.broadcast_to(primitives.slice_axis(index, 1, 0, 1), index.shape)
        return Scatter(sources, combine)(primitives.zeros_like(updates), updates, index)

    updates = GENERATOR.standard_normal((301, 67), np.float32)
    places = GENERATOR.integers(0, 9, updates.shape).astype(np.float32)
    assert_agrees(
        Executable(build(scatter, *[updates.shape] * 2), default_options(device)), [updates, places]
    )


@pytest.mark.parametrize("turned", list(itertools.product([False, True], repeat=2)), ids=str)
@pytest.mark.parametrize("dtype", [dtypes.FLOAT32, dtypes.FLOAT16], ids=str)
def test_products_around_every_tile(device, turned, dtype):
    def product(*operands):
        return matmul(*(swap_last_axes(x) if turn else x for x, turn in zip(operands, turned)))

    def shapes(rows, depth, columns):
        pairs = zip([(rows, depth), (depth, columns)], turned)
        return [shape[::-1] if turn else shape for shape, turn in pairs]

    symbols = [new_symbol() for _ in range(3)]
    executable = Executable(build(product, *shapes(*symbols), dtype=dtype), default_options(device))
    for sizes in itertools.product([0, 1, 8, 65, 136], [0, 1, 17, 40, 136], [1, 7, 64, 131, 136]):
        assert_agrees(executable, whole_numbers(*shapes(*sizes), dtype=dtype))


@pytest.mark.parametrize("dtype", [dtypes.FLOAT32, dtypes.BFLOAT16], ids=str)
def test_large_tiles_with_an_epilogue(device, dtype):
    shapes = (2, 1161, 19), (2, 19, 261), (261,)
    graph = build(lambda a, b, c: primitives.maximum(matmul(a, b) + c, 0), *shapes, dtype=dtype)
    inputs = whole_numbers(*shapes, dtype=dtype)
    a, b, c = (x.astype(np.float32) for x in inputs)
    (found,) = run(Executable(graph, default_options(device)), *inputs)
    np.testing.assert_array_equal(found, np.maximum((a @ b).astype(dtype) + c, 0).astype(dtype))


@pytest.mark.parametrize("dtype", [dtypes.FLOAT64, dtypes.INT32, dtypes.INT64], ids=str)
def test_products_of_other_types(device, dtype):
    assert_agrees(
        Executable(build(matmul, (67, 300), (300, 5), dtype=dtype), default_options(device))
    )


@pytest.mark.parametrize("dtype", [dtypes.FLOAT32, dtypes.BFLOAT16], ids=str)
@pytest.mark.parametrize(("depth", "counts"), [(77, (3, 40, 400)), (17000, (1, 17))])
def test_a_row_has_the_same_bits_in_every_tiling(device, dtype, depth, counts):
    shapes = (max(counts), depth), (depth, 72)
    a, b = (GENERATOR.standard_normal(shape, np.float32).astype(dtype) for shape in shapes)
    executable = Executable(
        build(matmul, (new_symbol(), depth), b.shape, dtype=dtype), default_options(device)
    )
    *others, most = (run(executable, a[:count], b)[0] for count in counts)
    expected = a.astype(np.float64) @ b.astype(np.float64)
    np.testing.assert_allclose(
        most.astype(np.float64), expected, 1e-2 if dtype.itemsize == 2 else 0, 1e-3
    )
    for fewer in others:
        np.testing.assert_array_equal(fewer, most[: len(fewer)])


def launched(monkeypatch):
    """The kernels that programs ask for from now on."""
    kernels, function_on = [], loading.function_on
    monkeypatch.setattr(
        loading, "function_on", lambda *x: kernels.append(x[1].kernel) or function_on(*x)
    )
    return kernels


def test_a_gradient_with_few_tiles_splits_its_depth(device, monkeypatch):
    x, weight = (Tensor(x) for x in whole_numbers((1100, 9), (9, 6)))
    kernels = launched(monkeypatch)
    found = sporule.jit(sporule.grad(lambda weight: ((x @ weight) ** 2).sum()))(weight)
    assert sum(isinstance(kernel, AddChunks) for kernel in kernels) == 1
    np.testing.assert_allclose(
        found.asnumpy(), 2 * x.asnumpy().T @ x.asnumpy() @ weight.asnumpy(), 1e-6
    )


def test_a_view_that_is_not_aligned(device):
    (whole,) = whole_numbers((1 + 64 * 64,), dtype=dtypes.FLOAT16)
    x, array = Tensor(whole)[1:].reshape(64, 64), whole[1:].reshape(64, 64).astype(np.float32)
    np.testing.assert_array_equal((x @ x).asnumpy(), (array @ array).astype(np.float16))


@pytest.mark.parametrize("key", ["matmul_allow_tf32", "conv_allow_tf32"])
def test_tf32_is_used_only_where_it_is_asked_for(device, key):
    a, b = GENERATOR.standard_normal((2, 72, 72), np.float32)
    # Ten bits of fraction, with ties away from zero.
    left, right = (((x.view(np.uint32) + 0x1000) & 0xFFFFE000).view(np.float32) for x in (a, b))
    with within_context(gpu_config={key: True}):
        found = {
            "matmul_allow_tf32": Tensor(a) @ Tensor(b),
            "conv_allow_tf32": ops.conv2d(Tensor(b)[None, ..., None], Tensor(a)[..., None, None]),
        }
    for name, result in found.items():
        expected = left.astype(np.float64) @ right if name == key else a.astype(np.float64) @ b
        np.testing.assert_allclose(result.asnumpy().reshape(72, 72), expected, atol=2e-5)


def test_long_rows_are_shared_between_blocks(device, monkeypatch):
    x, kernels = GENERATOR.standard_normal((3, 50_001), np.float32), launched(monkeypatch)
    found = sporule.jit(ops.softmax)(Tensor(x)).asnumpy()
    assert sum(bool(x.structure.reduction and x.structure.reduction.block) for x in kernels) == 2
    weights = np.exp(x.astype(np.float64))
    np.testing.assert_allclose(found, weights / weights.sum(1, keepdims=True), 2e-6)


@pytest.mark.parametrize("bits", [8, 4])
@pytest.mark.parametrize("dtype", [sporule.float32, sporule.bfloat16], ids=str)
def test_quantised_products_agree_with_the_cpu(device, bits, dtype):
    layer = sporule.quantize(nn.Dense(333, 37, dtype=dtype), bits)
    function = sporule.jit(lambda x: layer(x), Tensor(shape=[None, 333], dtype=dtype))
    x = Tensor(GENERATOR.standard_normal((41, 333)), dtype)
    *others, most = (function(x[:rows]).float().asnumpy() for rows in (0, 1, 8, 9, 41))
    with within_context(device_target="CPU"):
        np.testing.assert_allclose(
            most, function(x).float().asnumpy(), 0 if dtype == sporule.float32 else 1e-2, 1e-5
        )
    for fewer in others:
        np.testing.assert_array_equal(fewer, most[: len(fewer)])


@pytest.mark.parametrize("seed", range(6))
def test_convolutions_and_their_gradients(device, seed):
    assert_agrees(Executable(drawn_convolution(seed), default_options(device)))


def half_convolution():
    geometry = Geometry((WindowAxis(3, 1, 1),) * 2, (1, 1), (1, 1), 1)
    shapes = (2, 4, 6, 5), (7, 4, 3, 3)
    return with_gradients(
        lambda *pair: primitives.convolution(*pair, geometry), *shapes, dtype=dtypes.FLOAT16
    )


def test_float16_convolution(device):
    assert_agrees(Executable(half_convolution(), default_options(device)))


def test_float16_convolution_uses_tensor_cores(device, monkeypatch):
    text = ptx_for(device, half_convolution(), monkeypatch)
    assert text.count("mma.sync") >= 3 and "fma.rn.f32" not in text


def test_elementwise_work_has_wide_accesses_and_no_implicit_fusing(device, monkeypatch):
    text = ptx_for(device, build(lambda a, b: a * b + a, (64,), (64,)), monkeypatch)
    assert "ld.global.v4" in text and "st.global.v4" in text
    assert "mul.rn.f32" in text and "fma" not in text


def test_rows_are_reduced_with_shuffles(device, monkeypatch):
    graph = build(lambda x: primitives.reduce_sum(x, [1]), (8, 100))
    assert "shfl.sync" in ptx_for(device, graph, monkeypatch)
