"""Functions that keep state or draw numbers, beside workers and beside a loop that draws."""

import functools
import itertools
import os
import random
import threading

import numpy as np
import pytest

import sporule as ms
from sporule import dataset, log
from sporule.dataset import _workers, transforms, vision
from tests.dataset.test_workers import each_step, epoch, on, pytestmark, source

__all__ = ["pytestmark"]


@pytest.fixture(autouse=True)
def warnings(monkeypatch):
    monkeypatch.setitem(dataset.config._settings, "seed", 3)
    _workers._warn_once.cache_clear()
    found = []
    monkeypatch.setattr(log, "warning", lambda text, *values: found.append(text % values))
    return found


def slow_draws(_):
    first = np.random.rand()
    threading.Event().wait(0.002)
    return [first, random.random()]


def draws_of_a_loop(data):
    np.random.seed(5), random.seed(5)
    rows, own = [], []
    for (x,) in data.create_tuple_iterator(output_numpy=True):
        rows.append(x.tolist())
        for _ in range(3):
            threading.Event().wait(0.001)
            own.append((np.random.rand(), random.random()))
    return rows, own


@each_step
def test_a_loop_and_a_function_do_not_disturb_each_others_draws(step):
    rows, own = draws_of_a_loop(step(slow_draws, 1))
    numpy, python = np.random.RandomState(5), random.Random(5)
    assert own == [(numpy.rand(), python.random()) for _ in own]
    assert (rows, own) == draws_of_a_loop(step(slow_draws, 2))


def test_a_loop_and_a_generator_draw_in_turn():
    rows, own = draws_of_a_loop(dataset.GeneratorDataset(lambda: map(slow_draws, range(24)), "x"))
    expected = np.random.RandomState(5).rand(24, 4)
    assert [x for x, _ in rows] == expected[:, 0].tolist()
    assert [x for x, _ in own] == expected[:, 1:].ravel().tolist()


def test_a_break_closes_a_generator_that_waits_for_its_turn():
    closed = []

    def rows():
        try:
            yield from map(slow_draws, range(24))
        finally:
            closed.append(True)

    for _ in dataset.GeneratorDataset(rows, "x"):
        threading.Event().wait(0.05)
        break
    assert closed


def test_random_ops_draw_alike_with_and_without_workers():
    before = ms.get_rng_state().item()
    first, second = (epoch(source(lambda _: ms.ops.rand(1), workers)) for workers in (1, 2))
    assert first == second and ms.get_rng_state().item() == before


class Noisy:
    def __init__(self):
        self.rng = np.random.RandomState(0)

    def __call__(self, _):
        return self.rng.rand()


class Derived(Noisy):
    def __call__(self, x):
        return super().__call__(x)


def behind_an_index():
    class Table(Noisy):
        __getitem__, __call__ = Noisy.__call__, None

    table = Table()
    return lambda n: table[n]


def with_default():
    return lambda _, rng=random.Random(0): rng.random()  # noqa: B008


def with_partial():
    return functools.partial(lambda _, rng: rng.random(), rng=np.random.default_rng(0))


def with_method():
    draw = np.random.default_rng(0).random
    return lambda _: draw()


@each_step
@pytest.mark.parametrize(
    "make", [Noisy, Derived, behind_an_index, with_default, with_partial, with_method]
)
def test_a_generator_of_the_functions_own_is_not_copied(step, make, warnings):
    data, function = step(make(), 3), make()
    assert np.ravel([epoch(data), epoch(data)]).tolist() == [function(n) for n in range(48)]
    assert len(warnings) == 1 and "without worker processes" in warnings[0]


@pytest.mark.parametrize(
    "wrap", [lambda x: x, lambda x: transforms.Compose([x]), lambda x: lambda a, b: x(a, b)]
)
def test_mixup_remembers_every_batch(wrap):
    def batches(workers):
        data = source(lambda n: (np.full((2, 2, 3), n), np.eye(24)[n]), names=["x", "y"]).batch(2)
        return epoch(data.map(wrap(vision.MixUp(2, 1.0, False)), ["x", "y"], **on(workers)))

    assert batches(3) == batches(1)


class Counting:
    count = 0

    def __call__(self, _):
        self.count += 1
        return self.count


def stateful_functions():
    total, seen, numbers, counts = 0, [], itertools.count(), {"calls": 0}

    def add(x):
        nonlocal total
        total += 1
        return x

    def tally(x):
        counts["calls"] += 1
        return x

    return {
        "self.count": Counting(),
        "total": add,
        "counts": tally,
        "seen": lambda x: seen.append(x) or x,
        "numbers": lambda _: next(numbers),
    }


@each_step
@pytest.mark.parametrize("name", stateful_functions())
def test_a_change_that_is_lost_in_a_worker_is_told_once(step, name, warnings):
    data = step(stateful_functions()[name], 2)
    epoch(data), epoch(data)
    assert len(warnings) == 1 and f"changes {name!r} in a worker" in warnings[0]


rng = np.random.default_rng(0)


def test_setting_up_in_a_worker_and_local_generators_are_no_state(warnings):
    class Lazy:
        process = 0

        def __call__(self, n):
            self.process = self.process or os.getpid()
            rng = np.random.default_rng(n)
            return self.process + 0 * (lambda rng: rng.integers(2))(rng)

    assert len(set(epoch(source(Lazy(), 2))) - {os.getpid()}) == 2 and not warnings
