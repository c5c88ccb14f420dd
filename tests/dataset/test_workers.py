"""Worker processes give the rows that one thread gives, and leave nothing behind."""

import os
import random
import signal
import sys
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest

import sporule as ms
from sporule import dataset
from sporule.dataset import transforms, vision
from sporule_runtime import pool, system

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has the processes.")


def children():
    return {
        int(x)
        for path in Path("/proc/self/task").glob("*/children")
        for x in (path.read_text() if path.exists() else "").split()
    }


@pytest.fixture(autouse=True)
def nothing_is_left(monkeypatch):
    monkeypatch.setitem(dataset.config._settings, "seed", 3)
    before = children()
    yield
    assert children() <= before
    assert "sporule-dataset" not in Path("/proc/self/maps").read_text()
    assert not any("sporule-dataset" in str(x.resolve()) for x in Path("/proc/self/fd").iterdir())


class Samples:
    def __init__(self, read, count=24):
        self.read, self.count = read, count

    def __len__(self):
        return self.count

    def __getitem__(self, position):
        return self.read(position)


def source(read=int, workers=1, count=24, names="x", **options):
    options = {"shuffle": False, "num_parallel_workers": workers} | options
    return dataset.GeneratorDataset(Samples(read, count), names, **options)


def on(workers):
    return {"num_parallel_workers": workers, "python_multiprocessing": True}


def epoch(data):
    return [row[0].tolist() for row in data.create_tuple_iterator(output_numpy=True)]


STEPS = {
    "source": lambda function, workers: source(function, workers),
    "map": lambda function, workers: source().map(function, **on(workers)),
    "map of a generator": lambda function, workers: dataset.GeneratorDataset(
        lambda: range(24), "x"
    ).map(function, **on(workers)),
    "batch": lambda function, workers: source().batch(
        1, per_batch_map=lambda x, _: ([function(x[0])],), **on(workers)
    ),
    "batch_sampler": lambda function, workers: source(
        function, workers, batch_sampler=[[n] for n in range(24)]
    ),
}
each_step = pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)


@each_step
def test_so_many_other_processes_do_the_work(step):
    processes = set(np.ravel(epoch(step(lambda _: os.getpid(), 3))))
    assert len(processes) == 3 and os.getpid() not in processes


def always(x):
    return [x, random.random(), np.random.rand(), np.random.randn()]


def seldom(x):
    return [x, *(always(x)[1:] if x % 5 == 4 else [0, 0, 0])]


@each_step
@pytest.mark.parametrize("function", [always, lambda x: seldom(x)])
def test_users_draws_follow_from_the_seed_alone(step, function):
    def two_epochs(workers):
        np.random.seed(workers), random.seed(workers)
        data = step(function, workers)
        return np.reshape([epoch(data), epoch(data)], (48, 4))

    rows = two_epochs(1)
    np.testing.assert_array_equal(rows[:24, 0], range(24))
    np.testing.assert_array_equal(two_epochs(3), rows)
    drawn = rows[:, 1:][rows[:, 1:] != 0]
    assert len(set(drawn)) == len(drawn) >= 24
    dataset.config.set_seed(4)
    assert not np.array_equal(two_epochs(3), rows)


def test_draws_are_found_behind_an_object_and_a_composition():
    class Augment:
        def __call__(self, x):
            return self.noise(x) if x == 7 else x

        def noise(self, x):
            return random.getrandbits(30)

    def rows(workers):
        random.seed(workers)
        return epoch(source().map(transforms.RandomChoice([Augment()]), **on(workers)))

    assert rows(1) == rows(2) != list(range(24))


def test_any_mixture_of_workers_gives_the_same_batches():
    def picture(position):
        return np.random.randint(256, size=(40, 40, 3), dtype=np.uint8), f"{position}.png"

    def batches(first, second, third):
        data = source(picture, first, names=["image", "name"], shuffle=True)
        data = data.map([vision.RandomCrop(38), lambda x: x * random.random()], **on(second))
        data = data.shuffle(5).repeat(2).skip(1).map(vision.RandomHorizontalFlip())
        data = data.batch(
            5, per_batch_map=lambda x, y, _: (x, random.sample(y, len(y))), **on(third)
        )
        return [(x.asnumpy().tobytes(), y.tolist()) for x, y in list(data)]

    expected = batches(1, 1, 1)
    for counts in [(2, 1, 1), (1, 2, 1), (1, 1, 2), (3, 2, 1), (2, 1, 3), (2, 2, 2)]:
        assert batches(*counts) == expected


def test_consecutive_steps_make_one_trip():
    def add(x):
        return np.append(x, os.getpid())

    data = source(lambda _: [os.getpid()], 2).map(add, **on(2)).map(transforms.TypeCast(ms.int32))
    data = data.repeat(2).batch(4, per_batch_map=lambda x, _: (list(map(add, x)),), **on(2))
    batches = epoch(data)
    assert [len(np.unique(x)) for x in batches] == [1] * 12 and len(np.unique(batches)) == 2


def test_shards_and_random_ops_do_not_repeat_each_others_draws():
    def draws(shard):
        options = {"num_shards": 2, "shard_id": shard}
        return epoch(source(lambda _: [random.random(), ms.ops.rand(1).item()], 2, **options))

    ms.ops.rand(1)
    assert len(np.unique([draws(0), draws(1)])) == 48


def test_by_default_a_function_keeps_its_state_and_its_order():
    seen = []

    def note(x):
        seen.append(int(x))
        return x

    data = source(workers=2).map(note, num_parallel_workers=4).skip(2).shuffle(8)
    assert len(epoch(data.batch(5, drop_remainder=True))) == 4 and seen == list(range(24))
    epoch(source(note, 4, python_multiprocessing=False))
    assert seen == 2 * list(range(24))


def test_the_loops_own_draws_are_left_alone():
    def is_untouched(_):
        return np.array_equal(np.random.get_bit_generator().state["state"]["key"], key)

    np.random.seed(1), random.seed(1)
    key = np.random.get_state()[1]
    # Only the first call borrows the generators, and the loop is waiting for that one.
    assert all(epoch(source(is_untouched))[1:])
    epoch(source(always))
    assert np.random.rand() == np.random.RandomState(1).rand()
    assert random.random() == random.Random(1).random()


def test_two_pipelines_take_turns_with_the_generators():
    def slow(x):
        threading.Event().wait(0.001)
        return random.random()

    pairs = [(x.item(), y.item()) for (x,), (y,) in zip(source(slow), source(slow))]
    assert pairs == [(x, x) for x in epoch(source(slow, 2))]


@pytest.mark.parametrize("workers", [1, 2])
def test_a_function_may_read_a_dataset_of_its_own(workers):
    data = source(lambda n: len(epoch(source(always, 2, count=n + 1))), workers, count=3)
    assert epoch(data) == [1, 2, 3]


def test_each_pass_sees_the_sources_present_state():
    scale = 1
    data = source(lambda n: n * scale, 2, count=3)
    assert epoch(data) == [0, 1, 2]
    scale = 2
    assert epoch(data) == [0, 2, 4]


def test_workers_do_not_share_a_position_in_a_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "samples.zip", "w") as archive:
        for n in range(24):
            archive.writestr(str(n), str(n) * 20_000)
    with zipfile.ZipFile(tmp_path / "samples.zip") as archive:
        position = os.lseek(archive.fp.fileno(), 0, os.SEEK_CUR)
        assert epoch(source(lambda n: archive.read(str(n)).count(b"%d" % n), 3)) == [20_000] * 24
        assert os.lseek(archive.fp.fileno(), 0, os.SEEK_CUR) == position


@pytest.mark.parametrize("as_numpy", [False, True])
@pytest.mark.parametrize("size", [None, 2])
def test_every_kind_of_value_arrives_and_stays_intact(as_numpy, size):
    def values(n):
        # Each pair of rows outgrows the memory that held the last.
        large = np.full((3 ** (n // 2), 1000), n, np.float32)
        ragged = np.array([np.full(300, n), np.ones(2)], object)
        return large, large.T, {"key": large[0]}, np.full(500, f"é{n}"), ragged, np.zeros((0, 2))

    def rows(workers):
        data = source(values, workers, 14, list("abcdef")).map(lambda x: x, **on(workers))
        data = data.batch(size) if size else data
        return list(data.create_tuple_iterator(output_numpy=as_numpy))

    for found, expected in zip(rows(2), rows(1), strict=True):
        for row in (found, expected):
            row[2], row[4] = row[2]["key"], np.concatenate(row[4].ravel())
        for x, y in zip(found, expected):
            np.testing.assert_array_equal(np.asarray(x), np.asarray(y), strict=True)


def test_a_batch_of_several_types_takes_one_that_holds_them():
    data = source(lambda n: np.full(5000, n / 2 if n else 0), 2, count=2).batch(2)
    assert epoch(data) == [[[0] * 5000, [0.5] * 5000]]


class Stubborn(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


def raise_stubborn():
    raise Stubborn(1, 2)


@each_step
@pytest.mark.parametrize(
    ("fail", "words"),
    [
        (lambda: 1 // 0, "ZeroDivisionError"),
        (raise_stubborn, "Stubborn: 1 and 2"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "worker process was ended by signal 9"),
        (lambda: sys.exit(3), "worker process exited with status 3"),
    ],
    ids=["raises", "cannot be unpickled", "killed", "exits"],
)
def test_a_workers_failure_names_the_sample(step, fail, words):
    with pytest.raises(RuntimeError, match=f"sample 13[: ].*{words}"):
        epoch(step(lambda x: fail() if x == 13 else x, 2).batch(4))


@pytest.mark.parametrize("first", [1, 2])
def test_an_error_comes_after_the_rows_before_it_and_has_its_cause(first):
    rows = []
    with pytest.raises(RuntimeError, match="sample 13") as caught:
        for (x,) in source(lambda n: n + 0 // (n - 13), first).map(abs, **on(2)):
            rows.append(int(x))
    assert rows == list(range(13)) and isinstance(caught.value.__cause__, ZeroDivisionError)
    assert first == 1 or "n + 0 // (n - 13)" in caught.value.__cause__.__notes__[0]


@pytest.mark.parametrize("first", [1, 2])
def test_a_value_that_cannot_be_pickled_is_named(first):
    data = source(lambda n: threading.Lock() if n == 13 else n, first).map(lambda x: x, **on(2))
    with pytest.raises(RuntimeError, match=r"sample 13.*cannot leave its process"):
        epoch(data)


def test_a_later_steps_error_ends_the_workers_while_it_is_held():
    before = children()
    with pytest.raises(RuntimeError, match="sample 5") as caught:
        epoch(source(workers=2).repeat().map(lambda x: 1 // (int(x) - 5)))
    assert children() <= before and caught.value


def test_a_break_does_not_wait_for_a_stalled_worker():
    before = children()
    for _ in source(lambda n: threading.Event().wait() if n else n, 2):
        assert len(children() - before) == 2
        break
    assert children() <= before


def test_kernels_run_in_a_worker_after_they_ran_in_its_parent():
    def total(n):
        return (ms.Tensor(np.ones(1 << 20, np.float32)) * ms.Tensor(np.float32(n))).sum()

    assert float(total(1)) == 1 << 20
    assert epoch(source(total, 2, count=4)) == [n << 20 for n in range(4)]


def test_a_workers_ops_use_one_thread_of_the_cpu(monkeypatch):
    monkeypatch.setitem(ms.context.settings, "device_target", "GPU")
    data = source(lambda _: f"{ms.get_context('device_target')} {pool.thread_count()}", 2, count=1)
    assert epoch(data) == ["CPU 1"]


def test_a_graph_may_read_a_dataset_while_it_is_traced():
    @ms.jit
    def shifted(x):
        return x + sum(epoch(source(workers=2, count=4)))

    assert shifted(ms.Tensor(1.0)).item() == 7


@each_step
def test_a_host_without_fork_gives_the_same_rows(step, monkeypatch):
    expected = epoch(step(always, 2))
    monkeypatch.delattr(os, "fork")
    assert not system.can_fork() and epoch(step(always, 2)) == expected


def test_a_later_part_forks_only_while_the_loop_waits():
    lock = threading.Lock()
    rows = iter(source(count=2) + source(lambda _: lock.locked(), 2, count=2))
    next(rows)
    with lock:
        threading.Event().wait(0.2)
    assert [x.item() for (x,) in rows] == [1, False, False]
