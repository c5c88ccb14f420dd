"""Branches and loops run inside one native call."""

import numpy as np
import pytest

import sporule as ms
from sporule import Tensor, nn, ops
from sporule_runtime.running import BoundProgram
from tests.fresh_process import run_code


@pytest.fixture
def native_calls(monkeypatch):
    calls, run = [], BoundProgram.run
    monkeypatch.setattr(BoundProgram, "run", lambda *given: calls.append(1) or run(*given))
    return calls


def collatz(x, weight):
    steps = 0
    while x.sum() > 1:
        if x.sum() % 2 == 0:
            x = x / 2
        else:
            for _ in range(int(x.sum()) % 3):
                steps += 100
            x = x @ weight + 1 / x.shape[0] / 4
        steps += 1
    return x, steps


def test_nested_loops_and_branches_at_any_size(native_calls):
    graph, weight = ms.jit(collatz), np.eye(4) * 3
    for rows in (1, 2, 4, 8):
        x = np.full((rows, 4), 27 / rows / 4)
        arguments, (expected, steps) = (Tensor(x), Tensor(weight)), collatz(x, weight)
        native_calls.clear()
        found = graph(*arguments)
        assert (found[0].tolist(), found[1], len(native_calls)) == (expected.tolist(), steps, 1)


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_a_recurrent_training_step(kind, native_calls):
    layer = kind(3, 5, 2, bidirectional=True)
    gradient = ms.grad(lambda x: layer(x)[0].square().sum(), 0, layer.trainable_params())
    graph = ms.jit(gradient)
    for length in (4, 7, 1):
        x = Tensor(np.random.default_rng(length).standard_normal((length, 2, 3), np.float32))
        native_calls.clear()
        for_input, for_weights = graph(x)
        assert len(native_calls) == 1
        # A profiler has Python take each step.
        with ms.Profiler():
            stepwise = graph(x)
        for found, expected in zip([for_input, *for_weights], [stepwise[0], *stepwise[1]]):
            np.testing.assert_array_equal(found.asnumpy(), expected.asnumpy())


def test_a_path_that_does_not_fit_the_sizes_is_an_error_only_when_taken():
    @ms.jit
    def either(x, y, flag):
        return (x * y).sum() if flag else x.sum()

    assert [either(ops.ones(n), ops.ones(n), Tensor(True)).item() for n in (2, 3)] == [2, 3]
    assert either(ops.ones(4), ops.ones(5), Tensor(False)).item() == 4
    with pytest.raises(ValueError, match="broadcast"):
        either(ops.ones(4), ops.ones(5), Tensor(True))


def test_a_weight_in_a_path_not_taken_gets_no_empty_copy():
    dense = nn.Dense(40, 70, "ones", "zeros")
    graph = ms.jit(lambda x, flag: dense(x).sum() if flag else x.sum())
    flags = [False] * 3 + [True] * 3
    assert [graph(ops.ones((9, 40)), Tensor(x)).item() for x in flags] == [360] * 3 + [25200] * 3


@ms.jit
def spin(x, step, count):
    while x.sum() > 0:
        x = x - step
        ops.assign_add(count, 1)
    return x


def test_an_endless_loop_can_be_interrupted():
    run_code("""
        import signal
        import pytest
        import sporule as ms
        from sporule import ops
        from tests.runtime.test_native_control import spin

        count = ms.Parameter(0.0)
        assert spin(ops.ones(8), ms.Tensor(0.5), count).tolist() == [0] * 8
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(KeyboardInterrupt):
            spin(ops.ones(8), ms.Tensor(0.0), count)
        assert count.item() == 2
        assert spin(ops.ones(8), ms.Tensor(1.0), count).tolist() == [0] * 8
    """)
