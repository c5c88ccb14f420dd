"""What happens at the limits: of memory, of a graph's size, of 32 bits, and of patience."""

import signal

import numpy as np
import pytest

import sporule as ms
from sporule import Parameter, Tensor, nn, ops
from sporule._core import trace
from tests.fresh_process import run_code


def test_a_result_that_cannot_be_allocated(mode):
    class Outer(nn.Cell):
        def construct(self, x):
            return x[:, None, None] * x[:, None] * x

    with pytest.raises(MemoryError, match=r"bytes for a float32 tensor of shape \(400000, 400000"):
        Outer()(ops.ones(400_000))
    assert Outer()(ops.ones(2)).shape == (2, 2, 2)


@pytest.mark.parametrize("shape", [(10**7, 10**7), (2**40, 2**40)])
@pytest.mark.parametrize("make", [ops.zeros, ops.rand, lambda x: ops.ones(1).broadcast_to(x) + 1])
def test_an_absurd_shape(make, shape):
    for way in (make, ms.jit(lambda shape: make(shape))):
        with pytest.raises(MemoryError, match=rf"{shape[0] ** 2 * 4:,} bytes.*{shape[0]}"):
            way(shape).asnumpy()


def test_a_temporary_that_cannot_be_allocated():
    weight = Parameter(Tensor(1.0))

    @ms.jit
    def step(x):
        ops.assign(weight, 2.0)
        square = ops.sin(x[:, None] * x)
        return (square @ square).sum()

    with pytest.raises(MemoryError, match=r"bytes for the temporaries.*shape \(1000000, 1000000"):
        step(ops.ones(10**6))
    assert weight.item() == 1


def test_a_graph_past_the_limit_is_refused_with_advice(monkeypatch):
    monkeypatch.setattr(trace, "MOST_OPS", 50)
    monkeypatch.setenv("SPORULE_STRICT", "0")

    @ms.jit
    def add_up(x, turns):
        for _ in range(turns):
            x = x + 1
        return x

    assert add_up(Tensor(0), 50).item() == 50
    with pytest.raises(RuntimeError, match=r"50 ops, and .*test_limits.py:\d+.*with a Tensor"):
        add_up(Tensor(0), 51)
    assert add_up(Tensor(0), Tensor(500)).item() == 500


def test_ctrl_c_stops_an_endless_loop_and_leaves_parameters_whole():
    first, second = (Parameter(ops.zeros(1000)) for _ in range(2))

    @ms.jit
    def count_to(end):
        while first[0] != end:
            first.add_(1)
            second.sub_(1)

    count_to(Tensor(3.0))
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            count_to(Tensor(-1.0))
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert set(first.asnumpy()) == set(-second.asnumpy()) == {3}
    count_to(Tensor(5.0))
    assert set(first.asnumpy()) == set(-second.asnumpy()) == {5}


def test_more_than_two_to_the_31_elements():
    rows, columns = 2**16 + 1, 2**15
    # Pages that are only read take no memory.
    values = np.zeros((rows, columns), np.int8)
    values[-1, -3], values[-1, 5], values[1, 0] = 7, 2, 1
    x, last = Tensor.from_numpy(values), values.size - 3
    assert x.size > 2**31 and x.reshape(-1)[Tensor([last, -3])].tolist() == [7, 7]
    assert x.reshape(-1).argmax().item() == last
    assert ms.jit(lambda x: (-x).reshape(-1).argmin())(x).item() == last
    assert ms.jit(lambda x: x.astype(ms.int32).sum())(x).item() == 10
    assert x.max(0)[-3].item() == x.max(1)[-1].item() == x.T[-3, -1].item() == 7
    x.reshape(-1)[Tensor([last + 1])] = 4
    assert (x + 1)[-1, -4:].tolist() == [1, 8, 5, 1]


RESIDENT = """
    import resource

    import numpy as np
    import sporule as ms
    from sporule import Tensor, nn

    def resident_mib():
        return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize() / 2**20

    ms.set_context(mode={mode})
    network = nn.SequentialCell(nn.Dense(8, 32), nn.Tanh(), nn.Dense(32, 1))
    optimizer = nn.Momentum(network.trainable_params(), 0.01, 0.9)
    step = nn.TrainOneStepCell(nn.WithLossCell(network, nn.MSELoss()), optimizer)

    def train(sizes):
        for size in sizes:
            step(*(Tensor(np.ones((size, width), np.float32)) for width in (8, 1))).asnumpy()
        return resident_mib()

    before = train({warm_up})
    print(train({sizes}) - before)
"""


def test_memory_is_flat_over_100_000_steps(mode):
    code = RESIDENT.format(mode=mode, warm_up="[40] * 1000", sizes="[40] * 100_000")
    # Sixteen bytes a step would be more.
    assert float(run_code(code)) < 1.5


def test_memory_is_flat_over_1000_shapes(mode):
    code = RESIDENT.format(mode=mode, warm_up="range(1300, 1000, -1)", sizes="range(1000, 0, -1)")
    assert float(run_code(code)) < 10
