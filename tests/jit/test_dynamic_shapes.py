import inspect
import math

import numpy as np
import pytest

import sporule as ms
from benchmarks.dynamic_shapes import training_step
from sporule import Tensor, nn, ops
from sporule._ops.internal import dynamic_shapes


def floats(*shape):
    return Tensor(np.random.default_rng(shape).normal(size=shape), ms.float32)


def declared(function, *shapes):
    return ms.jit(function, [Tensor(shape=shape, dtype=ms.float32) for shape in shapes])


@pytest.mark.parametrize("mode", [ms.GRAPH_MODE], indirect=True)
@pytest.mark.parametrize(("is_declared", "most_graphs"), [(True, 1), (False, 3)])
def test_a_transformer_step_serves_fifty_shapes(mode, traced, is_declared, most_graphs):
    step, eager = training_step(16, 2, is_declared), training_step(16, 2, False)
    shapes = [(batch, length) for batch in (4, 1, 2, 7, 9) for length in range(37, 0, -4)]
    losses = []
    for shape in shapes:
        graphs, kernels = traced(), ms.stats()["kernels_compiled"]
        losses.append(step(floats(*shape, 16), floats(*shape, 16) * 2).item())
        assert traced() > graphs or ms.stats()["kernels_compiled"] == kernels
    assert len(step.compile_cache) == traced() <= most_graphs
    ms.set_context(mode=ms.PYNATIVE_MODE)
    for shape, loss in zip(shapes[:12], losses):
        assert eager(floats(*shape, 16), floats(*shape, 16) * 2).item() == pytest.approx(loss, 1e-4)


def test_arithmetic_on_sizes_stays_symbolic(traced):
    def program(x):
        rows, half = len(x), int(x.shape[1]) // 2
        left = x[:, :half].reshape(-1) / math.sqrt(rows + 1) * np.sqrt(half)
        return left, ops.ones((max(rows, 2), min(half, 1)), ms.int32), float(rows), x.size

    compiled = declared(program, [None, None])
    for shape in [(3, 6), (1, 1), (0, 4), (5, 9)]:
        got, expected = compiled(floats(*shape)), program(floats(*shape))
        np.testing.assert_allclose(got[0].asnumpy(), expected[0].asnumpy(), rtol=1e-6)
        assert (got[1].shape, *got[2:]) == (expected[1].shape, *expected[2:])
    assert traced() == 1


def test_a_test_on_a_size_takes_a_graph_for_each_outcome(traced):
    compiled = declared(lambda x: x.sum() if x.shape[0] > 3 else x, [None])
    assert [compiled(floats(size)).shape for size in (5, 2, 9, 0)] == [(), (2,), (), (0,)]
    assert traced() == 2


def test_an_unknown_rank_takes_a_graph_for_each_rank(traced):
    compiled = declared(ms.grad(lambda x: x.sum(-1) * x.ndim), None)
    for shape in [(2,), (3, 1), (5,), (2, 2)]:
        assert compiled(floats(*shape)).tolist() == np.full(shape, len(shape)).tolist()
    assert traced() == 2


def test_mutable_numbers_are_inputs(traced):
    @ms.jit
    def program(x, options):
        for _ in range(options["turns"]):
            x = x * options["scale"]
        return x

    for turns, scale in [(2, 3.0), (0, 1.5), (3, -2.0)]:
        options = ms.mutable({"turns": turns, "scale": scale})
        assert program(Tensor(1.0), options).item() == scale**turns
    assert traced() == 1
    with pytest.raises(TypeError, match=r"'mutable'.*str"):
        ms.mutable([1, "a"])


def test_sizes_from_data_need_one_graph(traced):
    def program(x):
        chosen = x[x > 0]
        values, _ = ops.unique(chosen.floor())
        return chosen * chosen.shape[0] + values.sum(), ops.nonzero(chosen > 1)

    compiled = ms.jit(ms.value_and_grad(program, has_aux=True))
    for values, count in [([1.5, -1, 0.5, 1.25], 3), ([-1.0, -2, -3, -4], 0)]:
        (result, places), gradient = compiled(Tensor(values))
        assert result.tolist() == [x * count + 1 for x in values if x > 0]
        assert places.tolist() == [[0], [2]][:count]
        assert gradient.tolist() == [count * (x > 0) for x in values]
    assert traced() == 1


def test_sizes_can_be_hidden_and_asked_about():
    @ms.jit
    def program(x):
        hidden = dynamic_shapes.ConvertToDynamic(is_dynamic_rank=True)(x)
        flat = hidden.reshape(ops.TensorShape()(hidden)[::-1])
        return [ops.is_sequence_value_unknown(y.shape) for y in (x, hidden)], flat.shape

    assert program(floats(2, 3)) == ([False, True], (3, 2))
    with pytest.raises(ValueError, match="Input is dynamically shaped"):
        declared(dynamic_shapes.ErrorOnDynamicShapeInput().__call__, [None])(floats(2))


@pytest.mark.parametrize("mode", [ms.GRAPH_MODE], indirect=True)
def test_a_misfit_at_the_call_names_the_op_the_shapes_and_the_line(mode):
    line = inspect.currentframe().f_lineno + 4

    class Net(nn.Cell):
        def construct(self, a, b):
            return ops.MatMul()(a, b)

    net = Net()
    net.set_inputs(*[Tensor(shape=[None, None], dtype=ms.float32)] * 2)
    net(floats(2, 3), floats(3, 4))
    with pytest.raises(ValueError, match=rf"MatMul.*\(2, 3\).*\(5, 4\).*{__file__}:{line}"):
        net(floats(2, 3), floats(5, 4))
