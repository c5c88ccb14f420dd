"""An eager update returns a copy that is made only if it is needed, and no program can tell."""

import copy
import pickle

import numpy as np
import pytest

import sporule as ms
from sporule import Parameter, Tensor, ops

UPDATES = {
    "assign": lambda x: ops.assign(x, Tensor([2.0, 3.0])),
    "assign_add": lambda x: ops.assign_add(x, 1),
    "scatter_add": lambda x: ops.scatter_add(x, Tensor([0, 1]), Tensor([1.0, 1.0])),
    "descent": lambda x: ops.ApplyGradientDescent()(x, 0.5, Tensor([-2.0, -2.0])),
}
WRITES = {
    "op": lambda x: ops.assign(x, 9),
    "view": lambda x: x[1:].fill_(9),
    "graph": lambda x: ms.jit(lambda: ops.assign_add(x, 7))(),
    "numpy": lambda x: x.asnumpy().fill(9),
    "dlpack": lambda x: ms.from_dlpack(x).fill_(9),
    "set_data": lambda x: x.set_data(Tensor([9.0, 9.0])),
}


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("update", UPDATES)
def test_a_later_write_leaves_the_result_alone(update, write):
    x = Parameter(Tensor([1.0, 2.0]))
    result = UPDATES[update](x)
    assert result._late and (result.shape, result.dtype) == ((2,), ms.float32)
    WRITES[write](x)
    assert result.tolist() == [2, 3] != x.tolist()


def test_an_earlier_view_in_numpy_leaves_it_alone_too():
    x = Tensor([1.0, 2.0])
    view = x.asnumpy()
    result = ops.assign_add(x, 1)
    view.fill(9)
    assert result.tolist() == [2, 3]


def test_a_write_to_the_result_leaves_the_variable_alone():
    x = ops.zeros((2, 3)).T
    result = ops.assign_add(x, 1)
    result[0] = 5
    assert (x.sum().item(), result.sum().item(), result.is_contiguous()) == (6, 14, True)


@pytest.mark.parametrize(
    "read",
    [
        Tensor,
        Parameter,
        copy.copy,
        lambda x: pickle.loads(pickle.dumps(x)),
        ms.jit(lambda x: x * 1),
        lambda x: ms.jit(lambda: x * 1)(),
        lambda x: ops.stack([x])[0],
    ],
)
def test_it_reads_as_any_tensor_does(read):
    x = Tensor([1.0, 2.0])
    found = read(ops.assign_add(x, 1))
    x += 1
    np.testing.assert_array_equal(found.asnumpy(), [2, 3])


def test_it_prints_its_value():
    assert repr(ops.assign_add(Tensor([1.0]), 1)) == repr(Tensor([2.0]))


def test_a_result_that_is_dropped_takes_no_memory():
    table, rows = ops.zeros((1000, 256)), ops.ones((2, 256))
    ms.runtime.reset_peak_memory_stats()
    before = ms.runtime.memory_allocated()
    for _ in range(3):
        ops.scatter_update(table, Tensor([3, 5]), rows)
    assert ms.runtime.max_memory_allocated() - before < table.nbytes / 10
    assert table.sum().item() == 512


def test_a_result_that_is_kept_holds_no_more_than_itself():
    before, x, y = ms.runtime.memory_allocated(), ops.zeros((1000, 256)), ops.zeros((1000, 256))
    results = ops.assign(x[0, :1], 1), ops.assign_add(y, 1)
    y[0] = 0
    del x, y
    assert ms.runtime.memory_allocated() - before < 1.5 * results[1].nbytes
