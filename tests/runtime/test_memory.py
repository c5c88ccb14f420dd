import gc

import numpy as np
import pytest

import sporule as ms
from sporule import Tensor, ops, runtime
from sporule_runtime import blocks
from sporule_runtime.memory import Storage

MIB = 1 << 20


def peak_of(run):
    """The most memory that a call takes."""
    gc.collect()
    runtime.empty_cache(), runtime.reset_peak_memory_stats()
    before = runtime.memory_allocated()
    run()
    return runtime.max_memory_allocated() - before


def test_the_counters_follow_a_tensor():
    gc.collect()
    runtime.empty_cache(), runtime.reset_peak_memory_stats()
    before = runtime.memory_allocated()
    x = ops.ones(2 * MIB)
    assert runtime.memory_allocated() - before == 8 * MIB
    del x
    assert runtime.memory_allocated() == before
    assert runtime.memory_stats()["max_allocated_memory"] == before + 8 * MIB
    runtime.empty_cache()
    assert runtime.memory_reserved() == before < runtime.max_memory_reserved()


def test_the_pool_holds_little_more_than_was_in_use_at_once():
    pool, generator = blocks.Pool(), np.random.default_rng(0)
    for size in generator.integers(10 * MIB, 100 * MIB, 200).tolist():
        owners = [Storage() for _ in range(3)]
        for number, owner in enumerate(owners):
            pool.lease(owner, size >> number, is_temporary=False)
        del owners, owner
    usage = pool.usage()
    assert usage.allocated == 0 and usage.most_reserved <= usage.most_allocated + 32 * MIB


def test_the_pool_reuses_a_block_and_lets_it_go_when_it_stays_idle(monkeypatch):
    pool, now = blocks.Pool(), [1.0]
    monkeypatch.setattr(blocks.time, "monotonic", lambda: now[0])
    assert len({pool.lease(Storage(), 100 * MIB, is_temporary=False) for _ in range(3)}) == 1
    for now[0] in (2.0, 9.0, 16.0):
        pool.lease(Storage(), MIB, is_temporary=False)
    assert pool.usage().reserved == MIB


@pytest.mark.parametrize("shape", [(4_000_000,), (2000, 2000)])
def test_a_mask_takes_memory_for_what_it_selects(shape):
    x = ops.zeros(shape)
    x.reshape(-1)[::1000] = 1
    mask = x > 0
    assert peak_of(lambda: x[mask]) < MIB
    assert x[mask].tolist() == [1] * 4000


def fill(xs, count):
    out, hidden = ops.zeros_like(xs), xs[0] * 0
    for step in range(count):
        hidden = ops.tanh(hidden + xs[step])
        out[step] = hidden
    return (out * out).sum()


def fill_from_the_last_row(xs, count):
    out = xs * 1
    for step in range(1, count):
        out[step] = ops.tanh(out[step - 1] + xs[step])
    return (out * out).sum()


def fill_until(xs, count):
    out, hidden = ops.zeros_like(xs), xs[0] * 0
    for step in range(count):
        hidden = ops.tanh(hidden + xs[step])
        if hidden.sum() > 1e6:
            break
        out[step] = hidden
    return (out * out).sum()


@pytest.mark.parametrize("loop", [fill, fill_from_the_last_row, fill_until])
def test_the_gradient_of_a_loop_keeps_its_buffer_once(loop):
    xs = Tensor(np.random.default_rng(0).normal(size=(100, 512)), ms.float32)
    gradient = ms.jit(ms.grad(loop))
    np.testing.assert_allclose(gradient(xs, Tensor(5)), ms.grad(loop)(xs, 5), 1e-4, 1e-6)
    assert peak_of(lambda: gradient(xs, Tensor(100))) < 25 * xs.nbytes


@pytest.mark.parametrize("loop", [fill, fill_from_the_last_row, fill_until])
def test_such_a_loop_has_a_second_derivative(loop):
    xs = Tensor(np.random.default_rng(0).normal(size=(4, 2)))
    second = ms.grad(lambda xs, count: ms.grad(loop)(xs, count) ** 2)
    np.testing.assert_allclose(ms.jit(second)(xs, Tensor(4)), second(xs, 4), 1e-9)
