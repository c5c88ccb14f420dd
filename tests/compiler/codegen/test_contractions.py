"""Products and convolutions, with both gradients, against the NumPy interpreter."""

import itertools

import numpy as np
import pytest

from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import new_symbol
from sporule_compiler.ir.interpreter import interpret
from sporule_compiler.pipeline.executable import Executable
from sporule_compiler.primitives import Geometry, WindowAxis, matmul, swap_last_axes
from sporule_compiler.transforms.autodiff import gradients
from sporule_runtime import dtypes
from tests.compiler.graphs import assert_agrees, build, compute, inputs_for, whole_numbers


def with_gradients(function, *shapes, dtype=dtypes.FLOAT32):
    """A graph of the operands and a seed, which gives the result and both gradients."""

    def all_three(a, b, seed):
        result = function(a, b)
        return [result, *gradients([result], [seed], [a, b])]

    result_shape = build(function, *shapes).outputs[0].shape
    return build(all_three, *shapes, result_shape, dtype=dtype)


@pytest.mark.parametrize("turned", list(itertools.product([False, True], repeat=2)), ids=str)
def test_products_of_sizes_around_every_tile(turned):
    def product(*operands):
        return matmul(*(swap_last_axes(x) if turn else x for x, turn in zip(operands, turned)))

    def shapes(rows, depth, columns):
        pairs = zip([(rows, depth), (depth, columns)], turned)
        return [shape[::-1] if turn else shape for shape, turn in pairs]

    executable = Executable(with_gradients(product, *shapes(*(new_symbol() for _ in range(3)))))
    sizes = itertools.product([0, 1, 5, 7, 13, 67], [0, 1, 15, 17, 257], [0, 1, 9, 16, 17, 65])
    for rows, depth, columns in [*sizes, (259, 531, 277), (3, 1100, 1500), (1500, 300, 3)]:
        assert_agrees(executable, whole_numbers(*shapes(rows, depth, columns), (rows, columns)))


@pytest.mark.parametrize(
    "shapes",
    [
        [(1, 1), (1, 1)],
        [(1, 33), (33, 1)],
        [(33, 1), (1, 35)],
        [(3, 5, 7), (7, 19)],
        [(3, 5, 7), (3, 7, 19)],
        [(5, 7), (3, 7, 19)],
        [(2, 1, 13, 7), (1, 3, 7, 2)],
        [(0, 5, 7), (0, 7, 3)],
    ],
    ids=str,
)
def test_products_of_known_sizes(shapes):
    assert_agrees(Executable(with_gradients(matmul, *shapes)))


def test_a_product_of_strided_views():
    def product(a, b):
        return matmul(primitives.flip(a, [0, 1]), primitives.slice_axis(b, 1, 1, 20, 2))

    assert_agrees(Executable(with_gradients(product, (13, 21), (21, 41))))


@pytest.mark.parametrize("dtype", ["FLOAT64", "FLOAT16", "BFLOAT16", "INT8", "INT64"])
def test_products_in_other_types(dtype):
    a, b = whole_numbers((13, 300), (300, 37), dtype=getattr(dtypes, dtype))
    expected = (a.astype(np.int64) @ b.astype(np.int64)).astype(a.dtype)
    assert compute(matmul, a, b).tobytes() == expected.tobytes()


def test_a_long_product_keeps_its_digits():
    a, b = np.random.default_rng(0).random((2, 3, 50_000), np.float32)
    np.testing.assert_allclose(compute(matmul, a, b.T), a.astype(np.float64) @ b.T, rtol=2e-6)


def test_nan_stays_in_its_row_and_column():
    a, b = whole_numbers((13, 19), (19, 21))
    a[12, 18] = b[0, 20] = np.nan
    assert_agrees(Executable(build(matmul, a.shape, b.shape)), [a, b])


def convolution_graph(geometry, x_shape, outputs):
    weight_shape = (outputs, x_shape[1] // geometry.groups, *(s.taps for s in geometry.slidings))
    return with_gradients(
        lambda *pair: primitives.convolution(*pair, geometry), x_shape, weight_shape
    )


def drawn_convolution(seed):
    generator = np.random.default_rng(seed)

    def pick(*choices):
        return int(generator.choice(choices))

    rank, groups = pick(1, 2, 2, 2, 2, 3), pick(1, 1, 2, 3)
    slidings = tuple(
        WindowAxis(pick(1, 2, 3, 5), pick(1, 1, 2, 3), pick(1, 1, 2)) for _ in range(rank)
    )
    lows, highs = (tuple(pick(0, 0, 1, 3) for _ in slidings) for _ in range(2))
    sizes = [
        max(item.reach - low - high, 1) + pick(0, 1, 4, 7)
        for item, low, high in zip(slidings, lows, highs)
    ]
    x_shape = (pick(1, 2, 3), groups * pick(1, 3, 17), *sizes)
    return convolution_graph(
        Geometry(slidings, lows, highs, groups), x_shape, groups * pick(1, 5, 19)
    )


@pytest.mark.parametrize("seed", range(40))
def test_convolutions_of_odd_geometry(seed):
    assert_agrees(Executable(drawn_convolution(seed)))


@pytest.mark.parametrize(
    ("x_shape", "outputs", "sliding", "groups"),
    [
        ((2, 67, 7, 5), 71, WindowAxis(3), 1),
        ((3, 32, 9, 9), 32, WindowAxis(3, 2), 32),
        ((2, 3, 23, 23), 16, WindowAxis(7, 2), 1),
        ((0, 3, 5, 5), 4, WindowAxis(3), 1),
    ],
    ids=["deep", "depthwise", "stem", "empty"],
)
def test_convolutions_of_usual_kinds(x_shape, outputs, sliding, groups):
    geometry = Geometry((sliding, sliding), (1, 1), (1, 1), groups)
    assert_agrees(Executable(convolution_graph(geometry, x_shape, outputs)))


@pytest.mark.parametrize("stride", [1, 2])
def test_a_convolution_of_unknown_sizes(stride):
    geometry = Geometry((WindowAxis(3, stride), WindowAxis(2, stride, 2)), (1, 0), (1, 2), 2)

    def all_three(x, weight):
        result = primitives.convolution(x, weight, geometry)
        return [result, *gradients([result], [result], [x, weight])]

    graph = build(all_three, (new_symbol(), 4, new_symbol(), new_symbol()), (6, 2, 3, 2))
    executable = Executable(graph)
    for batch, height, width in [(1, 1, 1), (3, 8, 5), (2, 7, 18), (0, 4, 4)]:
        assert_agrees(executable, whole_numbers((batch, 4, height, width), (6, 2, 3, 2)))


@pytest.mark.parametrize("seed", range(10))
def test_the_interpreters_gradients_are_adjoint_to_its_convolution(seed):
    """So the oracle's gradients are right if its convolution is, which the layers' tests show."""
    graph = drawn_convolution(seed)
    x, weight, emphasis = inputs = inputs_for(graph)
    pairs = zip(interpret(graph, inputs), (emphasis, x, weight))
    assert len({np.vdot(a.astype(np.float64), b) for a, b in pairs}) == 1


@pytest.mark.parametrize("dtype", ["FLOAT32", "FLOAT64", "BFLOAT16", "INT32"])
def test_a_left_factor_whose_terms_lie_far_apart(dtype):
    shapes = [(depth := new_symbol(), new_symbol()), (depth, new_symbol())]
    dtype = getattr(dtypes, dtype)
    graph = build(lambda a, b: matmul(swap_last_axes(a), b), *shapes, dtype=dtype)
    executable = Executable(graph)
    for rows, depth in itertools.product([288, 289, 295, 338], [1, 7, 33, 257]):
        assert_agrees(executable, whole_numbers((depth, rows), (depth, 150), dtype=dtype))


@pytest.mark.parametrize(("rows", "head"), [(1, 16), (49, 32), (101, 80), (50, 20), (50, 7)])
def test_a_left_factor_whose_rows_are_in_runs(rows, head):
    def product(heads, weight):
        joined = primitives.reshape(primitives.transpose(heads, (1, 0, 2)), (rows, 9 * head))
        return matmul(joined, weight)

    assert_agrees(Executable(build(product, (9, rows, head), (9 * head, 1100))))


@pytest.mark.parametrize("is_turned", [False, True])
def test_the_gradients_of_one_weight_do_not_all_wait_in_memory(is_turned):
    def gradient(weight, *pairs):
        results = [matmul(x, swap_last_axes(weight) if is_turned else weight) for x in pairs[::2]]
        return gradients(results, pairs[1::2], [weight])

    shapes = [(131, 123) if is_turned else (123, 131), *[(3, 123), (3, 131)] * 12]
    executable, arrays = Executable(build(gradient, *shapes)), whole_numbers(*shapes)
    assert_agrees(executable, arrays)
    assert executable.bind(shapes).temporary_bytes < 3 * arrays[0].nbytes
