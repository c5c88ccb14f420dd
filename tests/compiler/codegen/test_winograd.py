"""3x3 convolutions by Winograd's method, with both gradients, against the plain definition."""

from functools import partial

import numpy as np
import pytest

import sporule as ms
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import new_symbol
from sporule_compiler.ir.interpreter import interpret
from sporule_compiler.pipeline.executable import Executable
from sporule_compiler.primitives import Geometry, WindowAxis
from sporule_runtime import counters, dtypes
from tests.compiler.codegen.test_contractions import convolution_graph, with_gradients
from tests.compiler.graphs import assert_agrees, build, compute, inputs_for, run, whole_numbers
from tests.contexts import within_context

SAME = Geometry((WindowAxis(3), WindowAxis(3)), (1, 1), (1, 1), 1)


def convolve(x, weight):
    return primitives.convolution(x, weight, SAME)


def by_winograd(graph, count=3):
    executable = Executable(graph)
    assert sum(kernel.winograd is not None for kernel in executable.kernels) == count
    return executable


CASES = {
    "even": ((1, 16, 8, 8), 16, (1, 1), (1, 1)),
    "one pixel": ((1, 16, 1, 1), 16, (1, 1), (1, 1)),
    "odd": ((3, 13, 7, 9), 27, (0, 0), (0, 0)),
    "mostly padding": ((2, 12, 1, 1), 12, (3, 4), (3, 2)),
    "lopsided": ((2, 17, 6, 5), 33, (0, 2), (1, 0)),
    "partial sums": ((11, 24, 13, 15), 40, (1, 1), (1, 1)),
    "wide": ((1, 20, 5, 301), 14, (1, 1), (1, 1)),
    "deep": ((1, 275, 5, 6), 139, (1, 1), (1, 1)),
}


@pytest.mark.parametrize(("x_shape", "outputs", "lows", "highs"), CASES.values(), ids=CASES)
def test_whole_numbers_come_out_exactly(x_shape, outputs, lows, highs):
    graph = convolution_graph(SAME._replace(lows=lows, highs=highs), x_shape, outputs)
    assert_agrees(by_winograd(graph))


def test_unknown_sizes_compile_nothing_more():
    x_shape, weight_shape = (new_symbol(), 13, new_symbol(), new_symbol()), (18, 13, 3, 3)
    executable = by_winograd(with_gradients(convolve, x_shape, weight_shape))
    compiled = counters.stats()["kernels_compiled"]
    for batch, *image in [(1, 1, 1), (3, 8, 5), (2, 1, 18), (0, 4, 4), (9, 12, 11)]:
        shapes = (batch, 13, *image), weight_shape, (batch, 18, *image)
        assert_agrees(executable, whole_numbers(*shapes))
    assert counters.stats()["kernels_compiled"] == compiled


def test_an_empty_batch_gives_the_weight_no_gradient():
    assert_agrees(Executable(convolution_graph(SAME, (0, 16, 6, 6), 16)))


def test_strided_broadcast_and_reshaped_operands():
    def viewed(x, weight):
        x = primitives.reshape(primitives.transpose(x, [1, 0, 3, 4, 2]), (6, 6, 7, 16))
        x = primitives.flip(primitives.transpose(x, [0, 3, 1, 2]), [2, 3])
        return convolve(x, primitives.broadcast_to(weight, (12, 16, 3, 3)))

    assert_agrees(by_winograd(with_gradients(viewed, (2, 3, 16, 6, 7), (12, 1, 3, 1))))


@pytest.mark.parametrize(("dtype", "count"), [("FLOAT16", 3), ("BFLOAT16", 3), ("FLOAT64", 0)])
def test_other_types(dtype, count):
    graph = with_gradients(convolve, (2, 16, 5, 5), (16, 16, 3, 3), dtype=getattr(dtypes, dtype))
    inputs = inputs_for(graph)
    for found, wanted in zip(run(by_winograd(graph, count), *inputs), interpret(graph, inputs)):
        assert found.tobytes() == wanted.tobytes()


def test_the_interpreter_knows_the_rewritten_graph():
    graph = convolution_graph(SAME, (5, 12, 15, 16), 13)
    inputs, rewritten = inputs_for(graph), by_winograd(graph).optimized
    for found, wanted in zip(interpret(rewritten, inputs), interpret(graph, inputs), strict=True):
        np.testing.assert_array_equal(found, wanted, strict=True)


def test_rounding_stays_that_of_float32():
    graph = convolution_graph(SAME, (8, 64, 14, 14), 64)
    generator = np.random.default_rng(0)
    inputs = [generator.standard_normal(value.shape, np.float32) for value in graph.inputs]
    for found, wanted in zip(run(by_winograd(graph), *inputs), interpret(graph, inputs)):
        assert np.abs(found - wanted).max() < 1e-6 * np.abs(wanted).max()


def test_nan_reaches_only_the_pixels_that_read_it():
    x, weight = whole_numbers((4, 16, 9, 9), (16, 16, 3, 3))
    for sample, (row, column) in enumerate([(3, 3), (4, 4), (0, 7), (8, 8)]):
        x[sample, 5, row, column] = np.nan
    assert_agrees(by_winograd(build(convolve, x.shape, weight.shape), 1), [x, weight])


def test_a_sample_has_the_same_bits_in_any_batch():
    generator = np.random.default_rng(0)
    x = generator.standard_normal((37, 24, 9, 7), np.float32)
    weight = generator.standard_normal((72, 24, 3, 3), np.float32)
    whole = compute(convolve, x, weight)
    for part in (slice(0, 1), slice(5, 8), slice(36, 37)):
        assert compute(convolve, x[part], weight).tobytes() == whole[part].tobytes()


def transposed(x, weight):
    convolve = ms.ops.Conv2DTranspose(16, 3, "same")
    return convolve(x, weight, (x.shape[0], weight.shape[1], *x.shape[2:]))


@pytest.mark.parametrize(
    ("function", "weight_shape", "other_shapes"),
    [
        (ms.ops.conv2d, (16, 16, 3, 3), [(2, 16, 7, 7), (16, 16, 3, 3)]),
        (ms.ops.conv2d, (16, 16, 3, 3), [(2, 16, 4, 4), (20, 16, 3, 3)]),
        (lambda x, w: ms.ops.Conv2D(16, 3)(x, w), (16, 16, 3, 3), [(2, 20, 4, 4), (16, 20, 3, 3)]),
        (transposed, (16, 16, 3, 3), [(2, 16, 4, 4), (16, 20, 3, 3)]),
        (partial(ms.ops.conv2d, groups=16), (16, 1, 3, 3), [(2, 16, 4, 4), (32, 1, 3, 3)]),
    ],
    ids=["image", "outputs", "channels", "transposed", "depthwise"],
)
def test_a_sample_keeps_its_bits_after_a_call_with_other_sizes(
    function, weight_shape, other_shapes
):
    generator = np.random.default_rng(0)
    shapes = (2, 16, 4, 4), weight_shape, *other_shapes
    x, weight, *others = (ms.Tensor(generator.standard_normal(s, np.float32)) for s in shapes)
    compiled = ms.jit(lambda x, weight: function(x, weight))
    whole = compiled(x, weight).asnumpy()
    compiled(*others)
    assert compiled(x[:1], weight).asnumpy().tobytes() == whole[:1].tobytes()


def test_kept_filters_follow_their_parameter():
    x, first, second = whole_numbers((2, 16, 6, 6), *[(16, 16, 3, 3)] * 2)
    layer = ms.nn.Conv2d(16, 16, 3)
    twice = ms.jit(lambda x: layer(layer(x)))
    graph = build(lambda x, weight: convolve(convolve(x, weight), weight), x.shape, first.shape)
    for weight in (first, second):
        layer.weight.set_data(ms.Tensor(weight))
        (wanted,) = interpret(graph, [x, weight])
        # The second call makes the copy, and the third uses it.
        for _ in range(3):
            np.testing.assert_array_equal(twice(ms.Tensor(x)).asnumpy(), wanted)


def test_without_it_a_tap_of_zero_hides_a_pixel_exactly(mode):
    x, weight = np.ones((1, 16, 4, 4), np.float32), np.zeros((16, 16, 3, 3), np.float32)
    x[:, :, 2, 2], weight[:, :, 0, 0] = 1e12, 1
    layer = ms.nn.Conv2d(16, 16, 3, pad_mode="valid", weight_init=ms.Tensor(weight))
    assert (layer(ms.Tensor(x)) != 16).any()
    with within_context(use_winograd=False):
        assert (layer(ms.Tensor(x)) == 16).all()
    assert (layer(ms.Tensor(x)) != 16).any()
