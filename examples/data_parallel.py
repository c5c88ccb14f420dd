"""Train on several processes: mpiexec -n 2 python examples/data_parallel.py"""

import numpy as np

import mindspore as ms
from mindspore import communication, dataset, nn, train

ms.set_context(mode=ms.GRAPH_MODE)
communication.init()
rank, size = communication.get_rank(), communication.get_group_size()
ms.set_auto_parallel_context(
    parallel_mode=ms.ParallelMode.DATA_PARALLEL, gradients_mean=True, parameter_broadcast=True
)

# Every rank makes the same points, and trains on its own shard. The label is the quadrant.
points = np.random.default_rng(0).normal(size=(4096, 2)).astype(np.float32)
rows = points, (points > 0) @ np.array([1, 2], np.int32)
shard = dataset.NumpySlicesDataset(rows, num_shards=size, shard_id=rank).batch(32)

network = nn.SequentialCell(nn.Dense(2, 32), nn.SyncBatchNorm(32), nn.ReLU(), nn.Dense(32, 4))
optimizer = nn.Adam(network.trainable_params(), 0.01)
model = train.Model(network, nn.CrossEntropyLoss(), optimizer, metrics={"accuracy"})
model.train(4, shard)
if rank == 0:
    print(f"accuracy: {model.eval(dataset.NumpySlicesDataset(rows).batch(512))['accuracy']:.3f}")
