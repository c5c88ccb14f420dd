"""A pass that resumes gives the rows that an unbroken run would have given."""

import itertools
import random

import numpy as np
import pytest

import sporule as ms
from sporule import dataset, nn, ops, train
from tests.dataset.test_workers import epoch, on, source


@pytest.fixture(autouse=True)
def seed(monkeypatch):
    monkeypatch.setitem(dataset.config._settings, "seed", 3)


def noisy(x):
    return x + random.random()


def mixed(data):
    data.use_sampler(dataset.RandomSampler())
    return data


def sharded(data):
    data.use_sampler(dataset.DistributedSampler(3, 1, shuffle=False))
    return data


def stream():
    return dataset.GeneratorDataset(lambda: np.arange(5.0), "x")


# For each of these, the rows that are skipped are never read.
DIRECT = {
    "batch": lambda data: data.map(noisy).batch(3, drop_remainder=True),
    "growing batches": lambda data: data.batch(lambda info: info.get_batch_num() + 1),
    "per_batch_map": lambda data: data.batch(2, per_batch_map=lambda x, _: ([*map(noisy, x)],)),
    "padded_batch": lambda data: data.padded_batch(3, pad_info={}),
    "shuffle": lambda data: data.map(noisy).shuffle(4).map(noisy).batch(2),
    "repeat": lambda data: data.batch(4).repeat(2),
    "batches across rounds": lambda data: data.shuffle(3).repeat(3).batch(5),
    "take": lambda data: data.take(6).rename("x", "y").project("y"),
    "concat": lambda data: data + data.map(noisy),
    "mixed concat": lambda data: mixed(data + data),
    "zip": lambda data: data.zip(stream().rename("x", "y")),
    "split": lambda data: data.split([0.75, 0.25])[0],
}
OTHERS = {
    "skip": lambda data: data.skip(3).repeat(2),
    "filter": lambda data: data.filter(lambda x: int(x) % 3).map(noisy).repeat(2),
    "buckets": lambda data: data.bucket_batch_by_length("x", [4], [2, 3], int),
    "generator": lambda data: (stream().map(noisy) + data).shuffle(3).batch(2),
    "sharded concat": lambda data: sharded(data + stream() + data),
    "split of steps": lambda data: data.map(noisy).split([0.75, 0.25])[0],
}


@pytest.mark.parametrize("name", DIRECT | OTHERS)
def test_every_step_can_be_resumed_from(name):
    def make():
        return (DIRECT | OTHERS)[name](source(noisy, count=8, shuffle=True))

    whole = make()
    size, epochs = len(whole), [epoch(whole) for _ in range(3)]
    for step in range(2 * size):
        (data := make()).set_init_step(step)
        number, skipped = divmod(step, size)
        assert [epoch(data), epoch(data)] == [epochs[number][skipped:], epochs[number + 1]]
        assert (data.get_init_step(), len(data)) == (step, size)


@pytest.mark.parametrize("name", DIRECT)
def test_skipped_rows_are_not_read(name):
    read = []
    data = DIRECT[name](source(lambda n: read.append(n) or float(n), count=8, shuffle=True))
    data.set_init_step(len(data) + 2)
    read.clear()
    rows = sum(map(np.size, epoch(data)))
    # A remainder is read before it is dropped, and `zip` reads one row beyond the shortest part.
    assert len(read) == rows + {"batch": 2, "zip": 1}.get(name, 0)


def test_a_run_may_resume_with_other_workers_and_without_end():
    def make(workers):
        return source(noisy, workers, shuffle=True).map(noisy, **on(workers)).repeat().batch(5)

    def first(count, data):
        return [x.tolist() for (x,) in itertools.islice(data, count)]

    (data := make(3)).set_init_step(11)
    assert first(6, data) == first(17, make(1))[11:]


def test_the_step_is_inherited_from_a_sole_source():
    (data := source(count=8)).set_init_step(1)
    assert epoch(data.batch(2)) == [[2, 3], [4, 5], [6, 7]]
    assert (data.batch(2).get_init_step(), (data + data).get_init_step()) == (1, 0)
    with pytest.raises(ValueError, match="init_step"):
        data.set_init_step(-1)


class Steps(train.Callback):
    def __init__(self):
        self.seen, self.states = [], []

    def on_train_step_end(self, run_context):
        state = run_context.original_args()
        self.seen.append((state.cur_epoch_num, state.cur_step_num, state.net_outputs.tolist()))
        self.states.append(ms.get_rng_state())


class Noise(nn.Cell):
    def __init__(self):
        super().__init__()
        self.optimizer = nn.SGD([ms.Parameter(ms.Tensor(0.0), "weight")])

    def construct(self, x):
        return x + ops.rand(1)


@pytest.mark.parametrize(("sink_size", "step"), [(-1, 2), (-1, 6), (3, 7), (5, 6), (3, 3)])
def test_a_model_resumes_in_the_middle_of_an_epoch(sink_size, step, monkeypatch):
    monkeypatch.setattr(ms._core.seeds, "_seed", 1)

    def run(step):
        data, steps = source(noisy, count=8, shuffle=True).batch(2), Steps()
        data.set_init_step(step)
        done = step // (sink_size if sink_size > 0 else len(data))
        train.Model(Noise()).train(3, data, steps, True, sink_size, initial_epoch=done)
        return steps

    whole = run(0)
    ms.set_rng_state(whole.states[step - 1])
    assert run(step).seen == whole.seen[step:]
