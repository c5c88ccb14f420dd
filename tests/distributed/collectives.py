"""What each rank checks of the collective ops and of groups."""

import numpy as np
import pytest
from mindspore.communication.management import GlobalComm, get_group_size, get_rank, init
from numpy.testing import assert_allclose, assert_array_equal

import mindspore as ms
from mindspore import Tensor, communication, nn, ops
from sporule_runtime import ranks

WAYS = {"sum": np.sum, "max": np.max, "min": np.min, "prod": np.prod, "mean": np.mean}


class Apply(nn.Cell):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def construct(self, *inputs):
        return self.function(*inputs)


def each_op(size):
    """An op, and each rank's result as a function of all ranks' operands."""
    for way, reduce in WAYS.items():
        yield ops.AllReduce(way), lambda x, reduce=reduce: [reduce(x, 0)] * size
        yield ops.ReduceScatter(way), lambda x, reduce=reduce: np.split(reduce(x, 0), size)
    yield ops.AllGather(), lambda x: [np.concatenate(x)] * size
    broadcast = ops.Broadcast(size - 1)
    yield lambda x: broadcast((x * 2, x))[1], lambda x: [x[-1]] * size


def check_values_and_gradients(rank, size):
    generator = np.random.default_rng(0)
    for op, reference in each_op(size):
        cell = Apply(op)
        slope = Apply(ms.grad(lambda x, seed, op=op: (op(x) ** 2 * seed).sum()))
        # The second shape makes the first axis dynamic.
        for rows in (2 * size, 3 * size):
            x = generator.normal(size=(size, rows, 3))
            expected = np.array(reference(x))
            assert_allclose(cell(Tensor(x[rank])).asnumpy(), expected[rank], 1e-12)
            seeds, directions = generator.normal(size=expected.shape), np.zeros_like(x)
            directions[rank] = generator.normal(size=x.shape[1:])
            total = (np.array(reference(x + 1e-30j * directions)) ** 2 * seeds).sum()
            found = slope(Tensor(x[rank]), Tensor(seeds[rank])).asnumpy()
            assert_allclose((found * directions[rank]).sum(), total.imag * 1e30, 1e-9, 1e-12)


def check_types(rank, size):
    total = size * (size + 1) // 2
    for dtype in (ms.float16, ms.bfloat16, ms.float32, ms.int8, ms.int64, ms.uint32):
        x = Tensor(np.full((2, 3), rank + 1), dtype)
        summed, joined = Apply(lambda x: (ops.AllReduce()(x.T), ops.AllGather()(x[:, 1])))(x)
        assert summed.dtype == joined.dtype == dtype
        assert summed.tolist() == [[total] * 2] * 3
        assert joined.tolist() == np.repeat(np.arange(size) + 1, 2).tolist()
    assert Apply(ops.AllReduce())(Tensor(rank + 1.0)).tolist() == total
    assert Apply(ops.AllReduce())(ops.zeros((0, 2))).shape == (0, 2)
    flags = Apply(ops.AllGather())(Tensor([rank == 0]))
    assert flags.tolist() == [True] + [False] * (size - 1)
    largest = Apply(ops.AllReduce(ops.ReduceOp.MAX))(Tensor([1.0, np.nan if rank == 0 else 2.0]))
    assert_array_equal(largest.asnumpy(), [1, np.nan])


def check_control_flow(rank, size):
    def double_until_large(x):
        while ops.AllReduce()(x) < 100:
            x = x * 2
        return x

    turns = np.ceil(np.log2(100 / (size * (size + 1) / 2)))
    value, slope = Apply(ms.value_and_grad(double_until_large))(Tensor(rank + 1.0))
    assert (value.item(), slope.item()) == ((rank + 1) * 2**turns, 2**turns)
    curvature = Apply(ms.grad(ms.grad(lambda x: ops.AllReduce()(x) ** 2)))(Tensor(1.0))
    assert curvature.item() == 2 * size**2


def check_groups(rank, size):
    members = [size - 1, 0] if size > 1 else [0]
    communication.create_group("ends", members)
    if rank not in members:
        with pytest.raises(ValueError, match="no group named 'ends'"):
            get_rank("ends")
        return
    assert (get_rank("ends"), get_group_size("ends")) == (members.index(rank), len(members))
    assert communication.get_world_rank_from_group_rank("ends", 0) == size - 1
    assert communication.get_group_rank_from_world_rank(0, "ends") == len(members) - 1
    assert ops.AllGather("ends")(Tensor([rank])).tolist() == members
    communication.destroy_group("ends")
    with pytest.raises(RuntimeError, match="released"):
        ops.AllGather("ends")(Tensor([rank]))


def check_refusals(rank, size):
    with pytest.raises(ValueError, match="root_rank"):
        ops.Broadcast(size)((Tensor(1.0),))
    with pytest.raises(ValueError, match="rank_ids"):
        communication.create_group("far", [0, size])
    if size > 1:
        with pytest.raises(ValueError, match="multiple of"):
            ops.ReduceScatter()(ops.ones(size + 1))
        with pytest.raises(RuntimeError, match=r"rank 0 is at AllGather of float32\[1\], and rank"):
            ops.AllGather()(ops.ones(rank + 1))
        with pytest.raises(RuntimeError, match="cannot be merged follow a collective"):
            ms.jit(lambda x: x[None] if ops.AllReduce()(x) > x else x)(Tensor(rank))


class Narrow:
    """A communicator that refuses a buffer of more than `limit` bytes, as an older MPI does."""

    def __init__(self, communicator, limit):
        self.communicator, self.limit, self.rank = communicator, limit, communicator.rank

    def __getattr__(self, name):
        def call(*arguments, **options):
            assert all(getattr(x, "nbytes", 0) <= self.limit for x in arguments), name
            return getattr(self.communicator, name)(*arguments, **options)

        return call


def check_pieces(size):
    init()
    rank, world, ranks._PIECE_BYTES = get_rank(), ranks.groups[ranks.WORLD], 64
    world._communicator = Narrow(world._communicator, 64)
    # Each rank's part is empty, less than a piece, exactly two pieces, or has a short last one.
    for length in (0, 5, 16, 21):
        x = np.random.default_rng(0).integers(1, 9, (size, size * length)).astype(np.float64)
        for op, reference in each_op(size):
            assert_allclose(op(Tensor(x[rank])).asnumpy(), reference(x)[rank], 1e-12)
        world.sum("a bucket", bucket := x[rank].copy(), in_background=True)
        world.agree("the end of a step")
        assert_array_equal(bucket, x.sum(0))


def check_all(size):
    with pytest.raises(RuntimeError, match=r"communication\.init"):
        get_rank()
    cores = ms.get_context("runtime_num_threads")
    init("nccl")
    rank = get_rank()
    assert get_group_size(GlobalComm.WORLD_COMM_GROUP) == size
    assert ms.get_auto_parallel_context("device_num") == size
    assert (communication.get_local_rank(), communication.get_local_rank_size()) == (rank, size)
    assert ms.get_context("runtime_num_threads") == max(cores // size, 1)
    for mode in (ms.GRAPH_MODE, ms.PYNATIVE_MODE):
        ms.set_context(mode=mode)
        for check in (check_values_and_gradients, check_types, check_control_flow):
            check(rank, size)
    check_groups(rank, size)
    check_refusals(rank, size)
    communication.release()
    assert not GlobalComm.INITED
    init()
    assert ops.AllReduce()(Tensor(1)).item() == size
