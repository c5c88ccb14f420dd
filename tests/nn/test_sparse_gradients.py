"""A sparse table's step changes the rows that were looked up, and costs no more than they do."""

import copy
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sporule as ms
from sporule import Parameter, Tensor, nn, ops

LAZY = {
    "FTRL": partial(nn.FTRL, learning_rate=0.1, l1=0.01),
    "LazyAdam": partial(nn.LazyAdam, learning_rate=0.1),
    "Adam": partial(nn.Adam, learning_rate=0.1, use_lazy=True, use_amsgrad=True),
    "ProximalAdagrad": partial(nn.ProximalAdagrad, learning_rate=0.1, l1=0.1),
}
BATCHES = [[0, 1, 1], [2, 1, -2]]


class Lookups(nn.Cell):
    def __init__(self, rows=6, dtype=ms.float32, sparse=True):
        super().__init__()
        self.lookup = nn.EmbeddingLookup(rows, 8, "ones", sparse=sparse, dtype=dtype)

    def construct(self, ids):
        return (self.lookup(ids) ** 2).sum() + self.lookup(ids[:1]).sum()


def trained(network, make, wrap=nn.TrainOneStepCell):
    step = wrap(network, make(network.trainable_params()))
    for ids in BATCHES:
        step(Tensor(ids))
    return network.lookup.embedding_table.asnumpy()[:, 0]


def row_by_row(make):
    """The dense optimizer, with the other rows and their state put back after each step."""
    network = Lookups(sparse=False)
    optimizer, table = make(network.trainable_params()), network.lookup.embedding_table
    states = [table, *(x for x in optimizer.get_parameters() if x.shape == table.shape)]
    for ids in BATCHES:
        before, others = [x.copy() for x in states], np.setdiff1d(range(6), np.mod(ids, 6))
        nn.TrainOneStepCell(network, optimizer)(Tensor(ids))
        for state, old in zip(states, before):
            state[others] = old[others]
    return table.asnumpy()[:, 0]


@pytest.mark.parametrize("name", LAZY)
def test_only_the_rows_that_were_looked_up_change(name, mode):
    found = trained(Lookups(), LAZY[name])
    assert_allclose(found, row_by_row(LAZY[name]), 1e-6)
    assert_array_equal(found[[3, 5]], 1)


def scaled(network, optimizer):
    return nn.TrainOneStepWithLossScaleCell(network, optimizer, Tensor(256.0))


def apart(network, optimizer):
    gradient = ms.grad(network, None, optimizer.parameters)
    return lambda ids: optimizer(gradient(ids))


def clipped(network, optimizer):
    gradient = ms.grad(network, None, optimizer.parameters)
    return lambda ids: optimizer(ops.clip_by_global_norm(gradient(ids), 1e6))


@pytest.mark.parametrize("wrap", [scaled, clipped])
def test_a_gradient_that_passes_through_other_ops_gives_the_same_step(wrap, mode):
    make = partial(LAZY["FTRL"], weight_decay=0.5)
    assert_allclose(trained(Lookups(), make, wrap), row_by_row(make), 1e-6)


def test_other_optimizers_take_it_as_a_dense_gradient(mode):
    make = partial(nn.Momentum, learning_rate=0.1, momentum=0.9, weight_decay=0.1)
    assert_allclose(trained(Lookups(), make), trained(Lookups(sparse=False), make), 1e-6)


@pytest.mark.parametrize("dtype", [ms.float32, ms.float16])
@pytest.mark.parametrize("wrap", [nn.TrainOneStepCell, apart, scaled])
def test_a_step_makes_nothing_as_large_as_the_table(dtype, wrap, mode):
    network = Lookups(200_000, dtype)
    optimizer = nn.LazyAdam(network.trainable_params(), weight_decay=0.1)
    step = wrap(network, optimizer)
    before = ms.runtime.memory_allocated()
    ms.runtime.empty_cache(), ms.runtime.reset_peak_memory_stats()
    step(Tensor([5, 7, 5]))
    assert ms.runtime.max_memory_allocated() - before < 100_000
    assert (network.lookup.embedding_table[:, 0] != 1).nonzero().tolist() == [[5], [7]]


def test_the_gradient_is_a_row_tensor_that_serves_as_a_tensor(mode):
    table = Parameter(ops.ones((3, 1)))
    gradient = ms.grad(lambda ids: ops.SparseGatherV2()(table, ids, 0) * 2, None, table)
    found = gradient(Tensor([[2, 0, 2]]))
    assert isinstance(found, ms.RowTensor) and found.dense_shape == (3, 1)
    assert (found.indices.tolist(), found.values.tolist()) == ([2, 0, 2], [[2]] * 3)
    assert isinstance(found * 2, ms.RowTensor)
    assert (found + 1).tolist() == [[3], [1], [5]]
    assert copy.deepcopy(found).tolist() == found.asnumpy().tolist() == [[2], [0], [4]]


@pytest.mark.filterwarnings("ignore:.*runs eagerly")
def test_a_write_to_a_row_tensor_reaches_the_caller(lenient):
    ms.jit(lambda x: x.mul_(2))(rows := ms.RowTensor(Tensor([1]), ops.ones((1, 1)), (2, 1)))
    assert rows.tolist() == [[0], [2]]


def test_a_row_tensor_refuses_rows_that_do_not_fit():
    with pytest.raises(ValueError, match=r"a row of \(4, 3\)"):
        ms.RowTensor(Tensor([0]), ops.ones((1, 2)), (4, 3))
    with pytest.raises(IndexError, match="index 4"):
        ms.RowTensor(Tensor([4]), ops.ones((1, 3)), (4, 3)).asnumpy()


@pytest.mark.parametrize("name", ["Adam", "AdamWeightDecay", "Lamb", "RMSProp", "Adagrad", "SGD"])
def test_state_for_16_bit_weights_is_float32(name):
    results = []
    for dtype in (ms.float16, ms.float32):
        weight = Parameter(ops.ones(2, dtype))
        optimizer = getattr(nn, name)([weight], learning_rate=0.01)
        for gradient in ([2**-13, 1], [0, 0]):
            optimizer((Tensor(gradient, dtype),))
        assert {x.dtype for x in optimizer.get_parameters() if x.shape == (2,)} == {ms.float32}
        results.append(weight.asnumpy())
    assert_allclose(*results, atol=1e-3)
