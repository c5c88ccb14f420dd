"""What is the same object, and what shares memory, is alike in both modes."""

import itertools
import math

import numpy as np
import pytest

import sporule as ms
from sporule import Parameter, Tensor, ops
from tests.compiler.graphs import function_from

CUTS = ["", "[:, ::2]", "[:, 1:]", "[::-1]", "[::-1, ::-1]", ".T", "[:, :1]", "[:, ::2][row]"]
ENDS = [".reshape(-1)", ".contiguous()", ".reshape(-1, 1).contiguous()"]
SHAPES = [(4, 4), (3, 5), (2, 4), (1, 3), (3, 1), (4, 6), (4, 2)]


@pytest.mark.parametrize(("cut", "end"), list(itertools.product(CUTS, ENDS)))
def test_a_write_through_a_view_reaches_its_base_as_in_numpy(cut, end):
    text = f"def program(x, row):\n    x = x * 1\n    x{cut}{end}[-1:] = -1\n    return x\n"
    program = function_from(text)
    in_numpy = function_from(text.replace(".contiguous()", ".astype(float, 'C', copy=False)"))
    declared = ms.jit(program, [Tensor(shape=[None, None], dtype=ms.float64)])
    for shape in SHAPES:
        x = np.arange(math.prod(shape), dtype=float).reshape(shape)
        for way in (program, ms.jit(program), declared):
            np.testing.assert_array_equal(way(Tensor(x), ms.mutable(0)), in_numpy(x, 0))


def test_a_reshape_of_a_strided_argument_is_a_copy(lenient):
    def flatten_then_clear(x):
        flat = x.reshape(-1)
        x.zero_()
        return flat * 1

    with pytest.warns(RuntimeWarning, match="itself a view"):
        assert ms.jit(flatten_then_clear)(ops.ones((2, 2)).T).tolist() == [1] * 4


def test_one_tensor_passed_twice_is_itself():
    outer = Tensor([0.0])
    graph = ms.jit(lambda a, b: a * 0 + (a is b) + 2 * (b is outer) + 4 * (a.contiguous() is a))
    x, y = Tensor([1.0]), Tensor([2.0])
    calls = [(x, y), (x, x), (x, outer), (y, x), (outer, outer), (y, y)]
    assert [graph(*pair).item() for pair in calls] == [4, 5, 6, 4, 7, 5]


def test_what_a_branch_chose_is_the_object_that_it_chose():
    def choose(a, b):
        chosen = a if a.sum() > 0 else b
        pair = (a, 1)
        group = pair if b.sum() > 0 else (b, 2)
        return chosen is a, group is pair

    graph = ms.jit(choose)
    for a, b in itertools.product([1.0, -1.0], repeat=2):
        assert graph(Tensor(a), Tensor(b)) == (a > 0, b > 0)


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("5 % (x.shape[0] - 2)", ZeroDivisionError),
        ("x.shape[0] % 0", ZeroDivisionError),
        ("7 // int(x[0])", ZeroDivisionError),
        ("1 / x[0].item()", ZeroDivisionError),
        ("math.log(x[0].item())", ValueError),
        ("math.sqrt(float(x[0]) - 1)", ValueError),
        ("int(float(x[0] / x[0]))", ValueError),
    ],
)
def test_pythons_arithmetic_raises_as_it_does_eagerly(body, error):
    program = function_from(f"def program(x):\n    return x * ({body})\n", math=math)
    for way in (program, ms.jit(program, [Tensor(shape=[None], dtype=ms.float32)])):
        with pytest.raises(error):
            way(Tensor([0.0, 1.0])).asnumpy()


@pytest.mark.parametrize("wrap", [ms.jit, lambda function: function])
def test_the_result_of_an_assignment_keeps_its_value(wrap):
    counter = Parameter(Tensor(0.0))
    count = wrap(lambda: (ops.assign_add(counter, 1), ops.assign(counter, counter * 2)))
    assert [x.item() for x in (*count(), *count())] == [1, 2, 3, 6]


@pytest.mark.parametrize(
    "pair", [({1: 0}, {True: 0}), (frozenset([1]), frozenset([1.0])), (range(0), range(2, 2))]
)
def test_arguments_that_are_only_equal_have_graphs_of_their_own(pair):
    graph = ms.jit(lambda thing: repr(thing))
    assert list(map(graph, pair)) == list(map(repr, pair))


def test_identity_through_sets_and_constants():
    graph = ms.jit(lambda a, b: (len({a, b}), (a.item() > 0) is True))
    x, y = Tensor(1.0), Tensor(-1.0)
    assert [graph(x, y), graph(y, y), graph(y, x)] == [(2, True), (1, False), (2, False)]
