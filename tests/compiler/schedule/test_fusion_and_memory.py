import itertools
import math

import numpy as np
import pytest

import sporule
from sporule import Parameter, Tensor, nn, ops
from sporule._jit.cache import GraphCache
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import as_atom, evaluate_all, new_symbol
from sporule_compiler.ir.graph import Graph
from sporule_compiler.pipeline.executable import Executable
from sporule_compiler.primitives import matmul
from sporule_compiler.transforms.autodiff import gradients
from sporule_runtime.blocks import ALIGNMENT
from sporule_runtime.memory import Array
from tests.compiler.graphs import argument, assert_agrees, build, whole_numbers
from tests.ops.harness import Network


def traced(function, *shapes):
    """The executable of a function of Tensors."""

    def owner(*inputs):
        return function(*inputs)

    sporule.jit(owner)(*map(Tensor, whole_numbers(*shapes)))
    (plan,) = GraphCache.of(owner).plans()
    return plan.executable


ROWS = (37, 53)
FUSED = {
    "elementwise chain": (lambda x, y: ops.tanh(x * y + 1) - x, [ROWS, (53,)], 1),
    "views": (lambda x: (x.T[1::2] * 2).T + 1, [ROWS], 1),
    "softmax": (ops.softmax, [ROWS], 1),
    "scaled softmax": (lambda x, mask: ops.softmax(x * 0.5 + mask) * 2, [ROWS, (53,)], 1),
    "log softmax": (ops.log_softmax, [ROWS], 1),
    "layer norm": (lambda *inputs: ops.LayerNorm()(*inputs)[0], [ROWS, (53,), (53,)], 1),
    "two reductions of one input": (lambda x: (x.sum(1), (x * x).sum(1)), [ROWS], 1),
    "two moments and what uses both": (
        lambda m, v, g: (m := m * 0.9 + g, v := v * 0.9 + g * g, m / (v * v + 1)),
        [ROWS] * 3,
        1,
    ),
    "product, bias and relu": (lambda x, w, b: ops.relu(x @ w + b), [ROWS, (53, 19), (19,)], 1),
    "dense and gelu": (
        lambda *inputs: ops.GeLU()(ops.dense(*inputs)),
        [ROWS, (19, 53), (19,)],
        1,
    ),
    "silu and its gradient": (sporule.value_and_grad(lambda x: ops.silu(x)), [ROWS], 1),
    "exact gelu and its gradient": (sporule.value_and_grad(lambda x: ops.gelu(x)), [ROWS], 1),
    "two layers": (lambda x, w: ops.relu(ops.relu(x @ w) @ w), [ROWS, (53, 53)], 2),
    "branches that are each used at once": (
        lambda x, w: [ops.relu(x * n) @ w for n in (2, 3)],
        [ROWS, (53, 19)],
        4,
    ),
    "product and softmax": (lambda x, w: ops.softmax(x @ w), [ROWS, (53, 19)], 2),
    "a sum of columns used by every row": (lambda x: x - x.sum(0) * x.sum(1)[:, None], [ROWS], 2),
}


@pytest.mark.parametrize("name", FUSED)
def test_number_of_kernels(name):
    function, shapes, count = FUSED[name]
    executable = traced(function, *shapes)
    assert len(executable.kernels) == count
    assert_agrees(executable, tolerance=1e-5)


def test_softmax_of_unknown_sizes_is_one_kernel():
    def softmax(x):
        grown = primitives.exp(x - primitives.reduce_max(x, [1]))
        return grown / primitives.reduce_sum(grown, [1])

    executable = Executable(build(softmax, (new_symbol(), new_symbol())))
    assert len(executable.kernels) == 1
    assert not has_temporaries(executable)
    assert_agrees(executable, whole_numbers(ROWS), 1e-6)


def test_an_update_with_momentum_is_one_kernel_in_place():
    weight, moment = Parameter(np.ones(ROWS, np.float32)), Parameter(np.ones(ROWS, np.float32))

    def update(gradient):
        ops.assign(moment, moment * 0.5 + gradient)
        ops.assign_sub(weight, moment * 0.25)

    executable = traced(update, ROWS)
    assert len(executable.kernels) == 1
    assert not has_temporaries(executable)
    np.testing.assert_array_equal(weight.asnumpy(), 1 - (0.5 + whole_numbers(ROWS)[0]) * 0.25)


@pytest.mark.parametrize(
    ("function", "reference"),
    [
        (lambda x: primitives.transpose(x, [1, 0]) + 1, lambda x: x.T + 1),
        (lambda x: primitives.flip(x, [1]) + x, lambda x: x[:, ::-1] + x),
        (lambda x: matmul(x, x), lambda x: x @ x),
        (lambda x: x - primitives.reduce_sum(x, [0]), lambda x: x - x.sum(0)),
    ],
)
def test_an_update_never_overwrites_what_is_still_to_be_read(function, reference):
    x, (data,) = argument(70, 70), whole_numbers((70, 70))
    state = Array.copy_of(data, data.dtype)
    (old,) = Executable(Graph((x,), (x * 2, function(x)), (0,))).bind([data.shape]).run([state])
    np.testing.assert_array_equal(old.numpy(), data * 2)
    np.testing.assert_array_equal(state.numpy(), reference(data))


def has_temporaries(executable):
    return any(buffer.slot is None for nest in executable.kernels for buffer in nest.writes())


def placed(executable, sizes):
    """Each buffer's offset in the arena, and the arena's size."""
    shapes = [evaluate_all(value.shape, sizes) for value in executable.graph.inputs]
    bound = executable.bind(shapes)
    places, registers = bound.table.program.places, bound.table.registers
    return {x.subject: registers[x.register] for x in places if x.subject}, bound.temporary_bytes


def test_a_chain_of_layers_needs_two_buffers_at_any_depth():
    def chain(x, weight):
        for _ in range(12):
            x = primitives.tanh(matmul(x, weight))
        return x

    executable = Executable(build(chain, (32, 64), (64, 64)))
    offsets, size = placed(executable, {})
    # The weight's packed copy is there too.
    assert (len(offsets), size) == (11, (2 * 32 + 64) * 64 * 4)


def assert_live_buffers_are_apart(executable, sizes):
    kernels, (offsets, size) = executable.kernels, placed(executable, sizes)
    uses = {
        buffer: [
            step for step, nest in enumerate(kernels) if buffer in nest.reads() + nest.writes()
        ]
        for buffer in offsets
    }
    ends = {
        buffer: start
        + math.prod(evaluate_all(buffer.type.shape, sizes)) * buffer.type.dtype.itemsize
        for buffer, start in offsets.items()
    }
    assert len(offsets) > 5 and max(ends.values()) <= size
    assert all(start % ALIGNMENT == 0 for start in offsets.values())
    for a, b in itertools.combinations(offsets, 2):
        if max(uses[a][0], uses[b][0]) <= min(uses[a][-1], uses[b][-1]):
            assert max(offsets[a], offsets[b]) >= min(ends[a], ends[b])


@pytest.mark.parametrize("rows", [0, 1, 5, 300])
def test_live_buffers_of_a_backward_pass_are_apart(rows):
    def backward(x, *weights):
        y = x
        for weight in weights:
            y = primitives.maximum(matmul(y, weight), 0)
        return gradients([y], [y], weights)

    batch, weights = new_symbol(), list(itertools.pairwise([3, 17, 2, 9, 4, 2]))
    executable = Executable(build(backward, (batch, 3), *weights, dtype=np.float64))
    assert_live_buffers_are_apart(executable, {as_atom(batch): rows})
    assert_agrees(executable, whole_numbers((rows, 3), *weights, dtype=np.float64), 1e-12)


def test_live_buffers_of_a_convolutional_step_are_apart():
    network = nn.SequentialCell(nn.Conv2d(1, 3, 3), nn.MaxPool2d(2, 2), nn.Conv2d(3, 2, 3, 2))
    step = nn.TrainOneStepCell(network, nn.SGD(network.trainable_params()))
    assert_live_buffers_are_apart(traced(step, (2, 1, 9, 9)), {})


def test_a_scatter_into_a_parameter_copies_nothing_and_is_undone_by_a_bad_index():
    table = Parameter(ops.zeros((1000, 3)))

    @sporule.jit
    def add(rows, values):
        ops.scatter_add(table, rows, values)

    add(Tensor([7, 2, 7]), ops.ones((3, 3)))
    with pytest.raises(IndexError):
        add(Tensor([7, 1000, 7]), ops.ones((3, 3)))
    assert table.sum().item() == 9 and table[7].tolist() == [2] * 3
    (plan,) = GraphCache.of(add.__wrapped__).plans()
    assert plan.executable.bind([(3,), (3, 3), (1000, 3)]).temporary_bytes < 1000


def test_the_result_of_a_scatter_in_place_is_a_copy(mode):
    table = Parameter(ops.zeros(3))
    add = Network(lambda rows: ops.scatter_add(table, rows, ops.ones(2)))
    first, second = add(Tensor([0, 2])), add(Tensor([0, 0]))
    assert (first.tolist(), second.tolist(), table.tolist()) == ([1, 0, 1], [3, 0, 1], [3, 0, 1])


def test_a_scatter_reads_the_old_values_of_its_own_parameter():
    table = Parameter(Tensor([1.0, 2, 3, 4]))
    sporule.jit(lambda rows: ops.scatter_update(table, rows, table[:3]).size)(Tensor([1, 2, 3]))
    assert table.tolist() == [1, 1, 2, 3]
