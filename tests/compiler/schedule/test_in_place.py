"""A write to a part of a tensor costs that part, and no reader sees it too early."""

import random

import numpy as np
import pytest

import sporule as ms
from sporule import Parameter, Tensor, ops
from sporule._jit.cache import GraphCache
from tests.compiler.graphs import function_from

PARTS = ["[:3]", "[3:]", "[::2]", "[::-2]", "[start:start + 3]", ".T[1:4]", "[:, 2:5].T"]
ROWS = ["[0]", "[:, -1]", "[start]", "[index]", ".reshape(-1)[3:9]", "[1:][::-1][1]"]
ROWS += ["[::-1, ::-1][index]", "[None][0, ::-1][:, index]"]


def statement(chooser):
    first, second, third = (chooser.choice(["a", "b", "c"]) for _ in range(3))
    views = chooser.choice([PARTS, ROWS])
    target, source = first + chooser.choice(views), second + chooser.choice(views)
    return chooser.choice(
        [
            f"{target}[...] = {source} * 1",
            f"{target}[...] = {source} + {third}.sum() % 3",
            f"{target}[...] = ({source} @ {third}) % 5",
            f"kept.append({source} * 2)",
            f"kept.append({second} + {third}.T)",
            f"c = {second} + 1",
            f"kept.append({second}[({third}[0] % 6).astype('int64')])",
        ]
    )


@pytest.mark.parametrize("seed", range(40))
def test_random_writes_agree_with_numpy(seed):
    chooser = random.Random(seed)
    lines = ["c, kept = a - b, []", *(statement(chooser) for _ in range(7)), "return c, *kept"]
    text = "def program(a, b, start, index):\n" + "".join(f"    {line}\n" for line in lines)
    program = function_from(text)
    arrays = list(np.random.default_rng(seed).integers(0, 9, (2, 6, 6)).astype(np.float32))
    parameters, graph = list(map(Parameter, arrays)), ms.jit(program)
    for start in (2, 0):
        found = graph(*parameters, ms.mutable(start), ms.mutable(5 - start))
        expected = program(*arrays, start, 5 - start)
        for ours, theirs in zip([*found, *parameters], [*expected, *arrays], strict=True):
            np.testing.assert_array_equal(ours.asnumpy(), theirs, text)


def test_a_cache_is_never_copied_and_needs_one_graph(traced):
    cache = Parameter(ops.zeros((2, 3, 5000, 4)))

    @ms.jit
    def attend(x, start):
        end = start + x.shape[1]
        cache[1, :, start:end] = x
        return cache[1, :, :end].sum(1)

    for start in range(4):
        assert attend(ops.ones((3, 1, 4)), ms.mutable(start)).tolist() == [[start + 1] * 4] * 3
    compiled = ms.stats()["kernels_compiled"]
    assert attend(ops.ones((3, 1, 4)), ms.mutable(4999)).tolist() == [[5] * 4] * 3
    assert (traced(), ms.stats()["kernels_compiled"]) == (1, compiled)
    (plan,) = GraphCache.of(attend.__wrapped__).plans()
    program = plan.executable.bind([(3, 1, 4), (), cache.shape], [7])
    assert program.temporary_bytes < cache.nbytes // 100


@pytest.mark.parametrize("position", [ms.mutable(3), Tensor(3), Tensor([3])])
def test_a_position_in_one_layer_of_a_cache(position):
    cache = Parameter(ops.zeros((2, 1, 3, 5000, 4)))

    @ms.jit
    def write(position):
        cache[1, :, 1:, position] = 1

    write(position)
    assert cache.sum().item() == cache[1, 0, 1:, 3].sum().item() == 8
    (plan,) = GraphCache.of(write.__wrapped__).plans()
    assert plan.executable.bind([(), cache.shape]).temporary_bytes < 1000


def test_the_length_of_a_slice_is_no_constant(traced):
    mean = ms.jit(lambda x, count: x[:count].sum() / len(x[:count]))
    assert [mean(ops.arange(9.0), ms.mutable(n)).item() for n in (1, 5, 9)] == [0, 2, 4]
    assert traced() == 1


def test_bounds_that_leave_the_tensor_are_still_pythons(traced):
    x, cut = np.arange(6), ms.jit(lambda x, start, end: x[start:end] * 1)
    for start in [1, *range(-8, 9)]:
        for end in [4, *range(-8, 9)]:
            assert cut(Tensor(x), ms.mutable(start), ms.mutable(end)).tolist() == [*x[start:end]]
    assert traced() <= 4


@pytest.mark.parametrize("depends", [False, True])
def test_a_bad_index_after_a_write_leaves_the_parameter_alone(depends):
    cache = Parameter(ops.zeros((4, 2)))

    @ms.jit
    def step(table, index):
        cache[1:3] = 1
        return table[index + cache[0, 0].astype("int64") if depends else index]

    with pytest.raises(IndexError):
        step(ops.ones(3), Tensor([3]))
    assert not cache.asnumpy().any()
    assert step(ops.ones(3), Tensor([2])).tolist() == [1] and cache.sum().item() == 4


@pytest.mark.parametrize("is_unrolled", [False, True])
def test_the_gradient_of_filling_rows_takes_linear_memory(is_unrolled):
    steps, width = 100, 1024

    def total(scale, count):
        rows, state = ops.zeros((steps, width)), ops.ones(width)
        for step in range(count):
            state = state * scale
            rows[step] = state
        return rows.sum()

    gradient, count = ms.jit(ms.grad(total)), steps if is_unrolled else ms.mutable(steps)
    ms.runtime.empty_cache()
    ms.runtime.reset_peak_memory_stats()
    before = ms.runtime.memory_allocated()
    assert gradient(ops.ones(width), count).tolist() == [steps * (steps + 1) / 2] * width
    assert ms.runtime.max_memory_allocated() - before < 12 * steps * width * 4
