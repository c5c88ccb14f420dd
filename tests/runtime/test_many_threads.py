"""Work is cut finely enough for a large machine, and gives the same bits there."""

import numpy as np
import pytest

import sporule as ms
from benchmarks.cores import shares_of
from sporule import Tensor, ops


@pytest.fixture(autouse=True)
def restored_context():
    before = {name: ms.get_context(name) for name in ("runtime_num_threads", "mode")}
    yield
    ms.set_context(**before)


@pytest.mark.parametrize("name", ["odd-mobilenet", "odd-long-training", "resnet18"])
def test_thirty_two_threads_have_work(name):
    shares = shares_of(name, 32)
    assert all(share.cost < 0.02 for share in shares if share.tasks == 1)
    # Half of the threads' time is work, even with the widest tiles.
    assert sum(share.time(32) for share in shares) < 1 / 16


def scatter_rows(base, updates, at):
    return ops.tensor_scatter_add(base, at[:, :1], updates)


def overwrite_rows(base, updates, at):
    return ops.tensor_scatter_update(base, at[:, :1], updates)


def scatter_in_rows(base, updates, at):
    return ops.tensor_scatter_elements(updates, at, updates, 1, "add")


@pytest.mark.parametrize("scatter", [scatter_rows, overwrite_rows, scatter_in_rows])
def test_colliding_scatters_keep_their_order(scatter):
    generator, found = np.random.default_rng(0), []
    inputs = [Tensor(generator.standard_normal((rows, 301))) for rows in (50, 2003)]
    inputs.append(Tensor(generator.integers(50, size=(2003, 301))))
    for threads in (1, 3, 32):
        ms.set_context(runtime_num_threads=threads)
        found.append(scatter(*inputs).asnumpy())
    assert (found[0] == found[1]).all() and (found[0] == found[2]).all()
