"""The dynamic-shape pass and simplification."""

import numpy as np
import pytest
from sporule.ops.operations import _inner_ops

import sporule
from sporule import Tensor, nn
from sporule._jit.cache import GraphCache
from sporule_compiler import primitives
from sporule_compiler.codegen import routines
from sporule_compiler.ir.dimensions import Expression, new_symbol
from sporule_compiler.ir.interpreter import interpret
from sporule_compiler.ir.verifier import verify
from sporule_compiler.pipeline.executable import Executable
from sporule_compiler.primitives import cast, reshape, transpose
from sporule_compiler.transforms.passes.dynamic_shapes import resolve_dynamic_shapes
from sporule_compiler.transforms.passes.simplify import simplify, uniform_number
from sporule_runtime.dtypes import FLOAT16, FLOAT32
from tests.compiler.graphs import assert_agrees, build, kinds, run, whole_numbers


def loaded_kernels():
    """Unlike the count of compiled kernels, this also moves where the disk cache is warm."""
    return len(routines._addresses), sporule.stats()["kernels_compiled"]


def test_a_conversion_hides_the_sizes_from_what_follows():
    graph = build(lambda x: primitives.reduce_sum(primitives.to_dynamic(x), [1]), (3, 4))
    resolved = verify(resolve_dynamic_shapes(graph))
    assert "ToDynamic" in kinds(graph) and "ToDynamic" not in kinds(resolved)
    executable = Executable(graph)
    (kernel,) = executable.kernels
    assert all(isinstance(axis.size, Expression) for axis in kernel.axes)
    assert_agrees(executable)


def test_the_public_op_gives_symbols_and_a_new_size_compiles_nothing():
    convert, softmax = _inner_ops.GpuConvertToDynamicShape(), nn.Softmax()

    def function(x):
        return softmax(convert(x))

    compiled = sporule.jit(function)
    compiled(Tensor(np.zeros((3, 4), np.float32)))
    (plan,) = GraphCache.of(function).plans()
    assert all(isinstance(size, Expression) for size in plan.graph.results[0].shape)
    before = loaded_kernels()
    for shape in [(5, 4), (1, 37), (70, 1), (0, 3)]:
        result = compiled(Tensor(np.zeros(shape, np.float32))).asnumpy()
        np.testing.assert_allclose(
            result, np.full(shape, 1 / shape[1], np.float32), 1e-6, strict=True
        )
    assert loaded_kernels() == before


def test_one_executable_broadcasts_any_sizes():
    shapes = [(new_symbol(), new_symbol()) for _ in range(2)]
    executable = Executable(build(lambda a, b: primitives.reduce_sum(a * b, [1]), *shapes))
    run(executable, *whole_numbers((2, 2), (2, 2)))
    before = loaded_kernels()
    for pair in [((3, 41), (3, 41)), ((1, 41), (3, 1)), ((3, 1), (3, 1)), ((0, 5), (1, 5))]:
        assert_agrees(executable, whole_numbers(*pair))
    assert loaded_kernels() == before
    with pytest.raises(ValueError, match=r"\(2, 3\).*\(2, 4\)"):
        executable.bind([(2, 3), (2, 4)])


def test_sizes_that_must_agree_get_one_name_and_are_still_checked():
    rows, depth = new_symbol(), new_symbol()
    graph = build(lambda a, b: primitives.matmul(-a, b), (rows, depth), (5, 2))
    executable = Executable(graph)
    negated = executable.optimized.values[kinds(executable.optimized).index("Negate") + 2]
    assert negated.shape == (rows, 5)
    assert_agrees(executable, whole_numbers((3, 5), (5, 2)))
    with pytest.raises(ValueError, match="4 columns meet 5 rows"):
        executable.bind([(3, 4), (5, 2)])


def test_a_static_graph_is_left_alone():
    graph = build(primitives.exp, (3,))
    assert resolve_dynamic_shapes(graph) is graph


SPECIAL = np.array([[0.0, -0.0, np.inf], [np.nan, 0.1, -7e4]], np.float32)


def simplified(function):
    """The simpler graph, once it is seen to give the same bits."""
    graph = build(function, SPECIAL.shape)
    simpler = verify(simplify(graph))
    before, after = (interpret(version, [SPECIAL])[0] for version in (graph, simpler))
    assert before.tobytes() == after.tobytes()
    assert kinds(simplify(simpler)) == kinds(simpler)
    return simpler


@pytest.mark.parametrize(
    ("function", "remaining"),
    [
        (lambda x: 1 * x * 1 / 1, []),
        (lambda x: transpose(transpose(x, [1, 0]), [1, 0]), []),
        (lambda x: reshape(reshape(x, [6]), [2, 3]), []),
        (lambda x: reshape(reshape(x, [6]), [3, 2]), ["Reshape"]),
        (lambda x: primitives.slice_axis(x, 1, 0, 3), []),
        (lambda x: primitives.pad(x, (0, 0), (0, -1)), ["Slice"]),
        (primitives.stop_gradient, []),
        (lambda x: primitives.select(primitives.full((2, 3), 1, FLOAT32) > 0, x, -x), []),
        (lambda x: primitives.exp(x) + primitives.exp(x), ["Exp", "Add"]),
        (lambda x: cast(cast(cast(x, FLOAT16), FLOAT32), FLOAT16), ["Cast"]),
        (lambda x: cast(cast(x, FLOAT16), FLOAT32), ["Cast", "Cast"]),
    ],
)
def test_what_remains(function, remaining):
    assert kinds(simplified(function)) == remaining


@pytest.mark.parametrize(
    "function",
    [lambda x: x + 0.0, lambda x: x * 0.0, lambda x: x - x, lambda x: x / x, lambda x: x / 3 * 3],
)
def test_identities_of_real_numbers_are_not_applied(function):
    assert kinds(simplified(function))


def test_the_two_zeros_are_not_merged():
    simplified(lambda x: primitives.concatenate([x * 0.0, x * -0.0], 0))


@pytest.mark.parametrize(
    ("function", "number"),
    [
        (lambda x: (primitives.zeros_like(x) + 2) * 3, 6),
        (lambda x: primitives.reduce_sum(primitives.slice_axis(x, 1, 0, 0), [1]), 0),
    ],
)
def test_constants_fold(function, number):
    assert uniform_number(simplified(function).outputs[0]) == number


def test_an_output_that_simplifies_to_an_input_is_still_a_copy():
    x = Tensor([1.0, 2.0])
    first, second = sporule.jit(lambda x: (x * 1, x * 1))(x)
    assert first.tolist() == second.tolist() == [1, 2]
    assert not np.shares_memory(first.asnumpy(), x.asnumpy())
    assert not np.shares_memory(first.asnumpy(), second.asnumpy())
