"""What each rank runs in the tests of loading checkpoints and data."""

import os

import sporule as ms
from sporule import Tensor, communication, dataset, nn, ops


def load_a_part_each():
    communication.init()
    network = nn.SequentialCell(nn.Dense(1, 1), nn.Dense(1, 1, has_bias=False))
    part = [{"0.weight": Tensor([[2.0]])}, {"0.bias": Tensor([3.0])}][communication.get_rank()]
    assert ms.load_param_into_net(network, part, remove_redundancy=True) == (["1.weight"], [])
    assert (network[0].weight.item(), network[0].bias.item()) == (2, 3)


def read_shards_with_workers():
    communication.init()
    shard = {"num_shards": 2, "shard_id": communication.get_rank()}
    data = dataset.GeneratorDataset(range(40), "x", num_parallel_workers=2, **shard)
    data = data.map(lambda x: [x, os.getpid()], num_parallel_workers=2, python_multiprocessing=True)
    for _ in range(2):
        rows = ops.cat([ops.AllGather()(batch) for (batch,) in data.batch(4)]).asnumpy()
        assert sorted(rows[:, 0]) == list(range(40)) and len(set(rows[:, 1])) == 4
