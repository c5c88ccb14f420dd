"""Training programs for each rank, and for one process on the whole batch."""

import os
import signal
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pytest

import mindspore as ms
from mindspore import Tensor, communication, dataset, nn, ops
from sporule_compiler.transforms import collectives
from sporule_runtime import timeline

STEPS, BATCH = 25, 12
MODES = {"graph": ms.GRAPH_MODE, "pynative": ms.PYNATIVE_MODE}


def join(**settings):
    communication.init()
    ms.set_auto_parallel_context(
        parallel_mode=ms.ParallelMode.DATA_PARALLEL, gradients_mean=True, **settings
    )
    return communication.get_rank(), communication.get_group_size()


def make_network(seed=0, norm=nn.BatchNorm2d, width=1024):
    """Its gradients fill several buckets."""
    ms.set_seed(seed)
    return nn.SequentialCell(
        *(nn.Conv2d(2, 8, 3), norm(8), nn.Tanh(), nn.Flatten()),
        *(nn.Dense(288, width), nn.Tanh(), nn.Dense(width, 300), nn.Tanh(), nn.Dense(300, 4)),
    )


def make_optimizer(network):
    return nn.Momentum(network.trainable_params(), 0.01, 0.9)


def make_step(network):
    loss = nn.WithLossCell(network, nn.CrossEntropyLoss())
    return nn.TrainOneStepCell(loss, make_optimizer(network)).set_train()


def samples():
    generator = np.random.default_rng(1)
    images = generator.normal(3, 1, (STEPS * BATCH, 2, 6, 6)).astype(np.float32)
    return images, generator.integers(0, 4, len(images), np.int32)


def shard(rank, size):
    shards = {"num_shards": size, "shard_id": rank}
    return dataset.NumpySlicesDataset(samples(), shuffle=False, **shards).batch(BATCH // size)


def weights_of(network):
    return {x.name: x.asnumpy() for x in network.get_parameters()}


def with_model(network, data):
    ms.Model(network, nn.CrossEntropyLoss(), make_optimizer(network)).train(1, data)


def with_reducer(network, data):
    optimizer, loss = make_optimizer(network), nn.CrossEntropyLoss()
    differentiate = ms.value_and_grad(lambda x, y: loss(network(x), y), None, optimizer.parameters)
    reducer = nn.DistributedGradReducer(optimizer.parameters)
    network.set_train()

    def step(x, y):
        optimizer(reducer(differentiate(x, y)[1]))

    step = ms.jit(step) if ms.get_context("mode") == ms.GRAPH_MODE else step
    for x, y in data:
        step(x, y)


def train_every_way(folder):
    # Only the broadcast makes the ranks start alike.
    rank, size = join(parameter_broadcast=True)
    for name, mode in MODES.items():
        ms.set_context(mode=mode)
        for way in (with_model, with_reducer):
            way(network := make_network(rank, nn.SyncBatchNorm), shard(rank, size))
            np.savez(Path(folder, f"{name}-{way.__name__}-{rank}"), **weights_of(network))
        check_uneven_batch_norm(rank, size)
        check_overflow(rank)
        check_overlap()


def check_uneven_batch_norm(rank, size):
    x = np.random.default_rng(2).normal(1000, 2, (size * (size - 1) // 2 + 1, 3, 5))
    own = np.split(np.arange(len(x)), np.cumsum(range(size - 1)))[rank]
    found = []
    for norm, rows in ((nn.BatchNorm1d, slice(None)), (nn.SyncBatchNorm, own)):
        layer = norm(3, dtype=ms.float64).set_train()
        value = layer(Tensor(x[rows]))
        slope = ms.grad(lambda x, layer=layer: layer(x).exp().sum())(Tensor(x[rows]))
        found.append([y.asnumpy() for y in (value, slope, layer.moving_variance)])
    (value, slope, variance), synchronized = found
    for expected, actual in zip((value[own], slope[own], variance), synchronized):
        np.testing.assert_allclose(actual, expected, 1e-8, 1e-10)


def check_overflow(rank):
    network = nn.Dense(2, 1)
    step = nn.TrainOneStepWithLossScaleCell(
        nn.WithLossCell(network, nn.MSELoss()),
        make_optimizer(network),
        nn.DynamicLossScaleUpdateCell(8, 2, 100),
    )
    before = network.weight.tolist()
    _, overflow, scale = step(Tensor([[1e30 if rank == 1 else 1.0, 1.0]]), Tensor([[0.0]]))
    assert (overflow.item(), scale.item(), network.weight.tolist()) == (True, 4, before)
    _, overflow, _ = step(Tensor([[1.0, 1.0]]), Tensor([[0.0]]))
    assert not overflow and network.weight.tolist() != before
    assert step.get_overflow_status(False, Tensor([np.inf if rank == 1 else 0.0]))


def check_overlap():
    """Products of the backward pass still run after the first bucket has left."""
    step, events, start = make_step(make_network()), [], collectives.Buckets.start
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(collectives.Buckets, "start", lambda *x: events.append("bucket") or start(*x))
        patch.setattr(timeline, "listeners", [None])
        patch.setattr(timeline, "record", lambda work, run: events.append(work()) or run())
        step(*(Tensor(column[:4]) for column in samples()))
    first, *_, last = (n for n, event in enumerate(events) if event == "bucket")
    assert any("Conv" in str(event) for event in events[first:last]), events


def train_over_tcp(folder):
    rank, size = join()
    with_model(network := make_network(0, nn.SyncBatchNorm), shard(rank, size))
    np.savez(Path(folder, f"tcp-{rank}"), **weights_of(network))


def steer_a_step_of_ones_own():
    """Under `Model`, frozen weights are broadcast too, and callbacks decide alike on all ranks."""

    class Step(nn.Cell):
        def __init__(self, network):
            super().__init__(auto_prefix=False)
            self.network, self.optimizer = network, make_optimizer(network)
            self.reducer = nn.DistributedGradReducer(self.optimizer.parameters)

        def construct(self, x):
            weights = self.optimizer.parameters
            self.optimizer(self.reducer(ms.grad(self.network, None, weights)(x)))
            return x.mean()

    rank, _ = join(parameter_broadcast=True)
    ms.set_seed(rank)
    network = nn.SequentialCell(nn.Dense(1, 2), nn.Dense(2, 1))
    network[0].weight.requires_grad = False
    # The first rank's figure keeps falling, but the mean rises.
    rows = (np.float32([[epoch * (3 if rank else -1)]]) for epoch in range(9))
    data = dataset.GeneratorDataset(lambda: iter([(next(rows),)]), ["x"])
    stopping, history = ms.train.EarlyStopping("loss"), ms.train.History()
    ms.Model(Step(network)).train(5, data, [stopping, history])
    assert history.epoch["epoch"] == [1, 2]
    for weight in network.get_parameters():
        assert ops.AllReduce("max")(weight).tolist() == weight.tolist()
    with pytest.raises(ValueError, match="'own' has 'layerwise_parallel'"):
        nn.DistributedGradReducer([ms.Parameter(Tensor(1.0), "own", layerwise_parallel=True)])


def go_wrong(fault):
    if fault == "early" and "1" in map(os.environ.get, ("PMI_RANK", "OMPI_COMM_WORLD_RANK")):
        raise FileNotFoundError("no data")
    rank, _ = join()
    is_culprit = rank == 1
    width = 9 if is_culprit and fault == "shape" else 8
    step = make_step(make_network(rank * (fault == "values"), width=width))
    warnings.simplefilter("error")
    for number in range(4):
        if is_culprit and number == 2:
            match fault:
                case "exception":
                    raise KeyError("the culprit's own words")
                case "exit":
                    sys.exit(3)
                case "return":
                    return
                case "path":
                    ops.AllGather()(Tensor([1.0]))
        step(*(Tensor(column[:4]) for column in samples()))


def train_until_killed(folder, fatal_step):
    """Rank 1 dies between the forward and the backward pass of that step."""
    rank, size = join()
    ms.set_context(mode=ms.GRAPH_MODE)
    network, calls = make_network(norm=nn.SyncBatchNorm), []

    def perhaps_die():
        calls.append(None)
        if rank == 1 and len(calls) == fatal_step:
            Path(folder, "died").write_text(str(time.time()))
            os.kill(os.getpid(), signal.SIGKILL)

    class Mortal(nn.CrossEntropyLoss):
        die = ops.PyFunc(perhaps_die, [], [], [], [])

        def construct(self, logits, labels):
            self.die()
            return super().construct(logits, labels)

    model, done = ms.Model(network, Mortal(), make_optimizer(network)), 0
    if saved := sorted(Path(folder).glob("*.ckpt"), key=os.path.getmtime):
        state = ms.load_checkpoint(saved[-1])
        done = int(state.pop("epoch_num"))
        ms.load_param_into_net(model.train_network, state)
    config = ms.CheckpointConfig(save_checkpoint_steps=STEPS, append_info=["epoch_num"])
    callbacks = [ms.ModelCheckpoint("net", folder, config)] if rank == 0 else []
    model.train(3, shard(rank, size), callbacks, initial_epoch=done)
    np.savez(Path(folder, f"end-{rank}"), resumed_after=done, **weights_of(network))
