"""Each kind of kernel, at the sizes where it changes its ways."""

import itertools

import numpy as np
import pytest

from sporule_compiler import primitives
from sporule_compiler.codegen.cuda import loading, ptx
from sporule_compiler.ir.dimensions import new_symbol
from sporule_compiler.pipeline.executable import Executable
from sporule_compiler.pipeline.options import default_options
from sporule_compiler.primitives import Geometry, Scatter, WindowAxis, matmul, swap_last_axes
from sporule_runtime import dtypes
from tests.compiler.codegen.test_contractions import drawn_convolution, with_gradients
from tests.compiler.graphs import assert_agrees, build, run, whole_numbers

GENERATOR = np.random.default_rng(0)
LENGTHS = [0, 1, 3, 4, 5, 31, 33, 127, 129, 513, 1025, 4099]


def for_any_sizes(device, function, rank=2, dtype=dtypes.FLOAT32):
    return Executable(
        build(function, [new_symbol() for _ in range(rank)], dtype=dtype), default_options(device)
    )


def ptx_for(device, graph, monkeypatch):
    loaded = []
    monkeypatch.setattr(loading, "function_on", lambda _, *kernel: loaded.append(kernel))
    Executable(graph, default_options(device)).bind([x.shape for x in graph.inputs])
    return "".join(ptx.ptx_of(*kernel, (8, 0)) for kernel in loaded)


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
    for sizes in itertools.product([0, 1, 65], [0, 1, 17, 33, 515], [1, 7, 64, 131]):
        assert_agrees(executable, whole_numbers(*shapes(*sizes), dtype=dtype))


@pytest.mark.parametrize("dtype", [dtypes.FLOAT32, dtypes.BFLOAT16], ids=str)
def test_large_tiles_with_an_epilogue(device, dtype):
    shapes = (2, 1031, 19), (2, 19, 1029), (1029,)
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


def test_a_row_has_the_same_bits_whether_or_not_its_depth_is_split(device):
    a, b = (GENERATOR.standard_normal(shape, np.float32) for shape in [(9000, 777), (777, 3)])
    graph = build(matmul, (new_symbol(), 777), b.shape)
    few, many = (run(Executable(graph, default_options(device)), rows, b)[0] for rows in (a[:5], a))
    np.testing.assert_array_equal(few, many[:5])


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
