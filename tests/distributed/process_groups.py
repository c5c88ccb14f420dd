"""What each rank checks of `mint.distributed`, and of uneven and two-rank exchanges."""

import numpy as np
import pytest
from mindspore.mint import distributed
from numpy.testing import assert_array_equal

import mindspore as ms
from mindspore import Tensor, ops
from tests.distributed.collectives import Apply


def full(shape, value=0):
    return Tensor(np.full(shape, value, np.float32))


def check_in_place(rank):
    x = full(2, rank + 1)
    distributed.all_reduce(x, distributed.ReduceOp.PROD, async_op=True).wait()
    assert x.tolist() == [6, 6]
    distributed.broadcast(x := full(1, rank), 2)
    assert x.tolist() == [2]
    distributed.all_gather(uneven := [full(n) for n in range(3)], full(rank, rank))
    assert [x.tolist() for x in uneven] == [[], [1], [2, 2]]
    distributed.all_gather_into_tensor(x := full((3, 2)), full(2, rank))
    assert x.tolist() == [[0, 0], [1, 1], [2, 2]]
    distributed.reduce_scatter_tensor(x := full(1), Tensor([1.0, 2.0, 3.0]))
    assert x.item() == 3 * (rank + 1)
    parts = [full(1) for _ in range(3)] if rank == 1 else None
    distributed.gather(full(1, rank + 5), parts, 1)
    distributed.scatter(x := full(1), parts and parts[::-1], 1)
    assert x.item() == 7 - rank
    distributed.all_to_all_single(x := full(3), Tensor([0.0, 1.0, 2.0]) + 10 * rank)
    assert x.tolist() == [rank, 10 + rank, 20 + rank]
    distributed.all_to_all_single(x := full(3 * rank), full(3, rank), [rank] * 3, [0, 1, 2])
    assert_array_equal(x.asnumpy(), np.repeat([0, 1, 2], rank))
    distributed.barrier()


def check_a_group(rank):
    group = distributed.new_group([2, 0])
    if rank == 1:
        with pytest.raises(ValueError, match="in no group"):
            distributed.get_rank(group)
        return
    assert (distributed.get_rank(group), distributed.get_world_size(group)) == (rank // 2, 2)
    assert distributed.get_process_group_ranks(group) == [0, 2]
    distributed.broadcast(x := full(1, rank), 2, group)
    assert x.item() == 2
    with pytest.raises(RuntimeError, match=r"out of step.*tag 0.*tag 2"):
        distributed.send(x, 0, group, 2) if rank else distributed.recv(x, 2, group)
    with pytest.raises(ValueError, match="another rank than this one"):
        distributed.send(x, rank, group)
    distributed.destroy_process_group(group)


def check_ops(rank):
    def joined(x):
        return ops.AllGatherV()(x, [1, 2, 3])

    x, seed = full(rank + 1, rank), Tensor(np.arange(6, dtype=np.float32))
    own = slice(rank * (rank + 1) // 2, (rank + 1) * (rank + 2) // 2)
    assert Apply(joined)(x).tolist() == [0, 1, 1, 2, 2, 2]
    assert Apply(ms.grad(lambda x: joined(x) * seed))(x).tolist() == (3 * seed)[own].tolist()
    assert ops.ReduceScatterV()(seed, Tensor([1, 2, 3])).tolist() == (3 * seed)[own].tolist()
    if rank == 0:
        slope = Apply(ms.grad(lambda x: ops.Send(7, 1)(x * 2)))(full(2, 3))
        assert slope.tolist() == [24, 24]
    elif rank == 1:
        receive = ops.Receive(7, 0, [2], ms.float32)
        loss, _ = Apply(ms.value_and_grad(lambda x: (receive(x) ** 2).sum()))(full(1))
        assert loss.item() == 72


def check_all():
    assert distributed.is_available() and not distributed.is_initialized()
    distributed.init_process_group("mccl", world_size=3)
    assert distributed.is_initialized() and distributed.get_backend() == "mccl"
    rank = distributed.get_rank()
    for mode in (ms.GRAPH_MODE, ms.PYNATIVE_MODE):
        ms.set_context(mode=mode)
        for check in (check_in_place, check_a_group, check_ops):
            check(rank)
    distributed.destroy_process_group()
