import itertools
import random
import threading
import time

import numpy as np
import pytest

from sporule import Tensor, dataset
from sporule.dataset import _streams


@pytest.fixture(autouse=True)
def seed(monkeypatch):
    monkeypatch.setitem(dataset.config._settings, "seed", 3)


def numbers(count=20, **options):
    return dataset.NumpySlicesDataset(np.arange(count), "x", **options)


def epoch(data):
    return [row[0].tolist() for row in data]


@pytest.mark.parametrize("make", [numbers, lambda: numbers(shuffle=False).shuffle(7)])
def test_a_seed_fixes_each_epochs_own_order(make):
    first, second = make(), make()
    first.get_dataset_size(), first.output_shapes()
    orders = [epoch(first), epoch(first)]
    assert orders == [epoch(second), epoch(second)]
    assert orders[0] != orders[1] and sorted(orders[0]) == list(range(20))
    dataset.config.set_seed(4)
    assert epoch(make()) != orders[0]


def test_shards_cover_the_rows_with_no_seed(monkeypatch):
    monkeypatch.setattr(dataset.config, "get_seed", lambda: None)
    shards = [numbers(num_shards=2, shard_id=number) for number in range(2)]
    for _ in range(2):
        assert sorted(epoch(shards[0]) + epoch(shards[1])) == list(range(20))


@pytest.mark.parametrize("make", [numbers, lambda: numbers().shuffle(5).map(lambda x: x)])
def test_splits_never_share_a_row(make):
    parts = make().split([0.7, 0.3])
    first, second = ([sorted(epoch(part)) for part in parts] for _ in range(2))
    assert first == second and sorted(first[0] + first[1]) == list(range(20)) and len(first[1]) == 6


def test_samplers():
    class Backwards(dataset.Sampler):
        def __iter__(self):
            return reversed(range(self.dataset_size))

    assert epoch(numbers(4, sampler=Backwards(3))) == [3, 2, 1]
    assert epoch(numbers(sampler=[5, 1])) == [5, 1]
    assert epoch(numbers(sampler=dataset.SequentialSampler(18))) == [18, 19]
    assert epoch(numbers(3, sampler=dataset.WeightedRandomSampler([0, 1, 0]))) == [1] * 3
    with pytest.raises(IndexError, match="position 20 of 20"):
        epoch(numbers(sampler=[20]))


def test_an_iterator_gives_tensors_for_so_many_epochs():
    rows = numbers(3).batch(2).create_dict_iterator(num_epochs=2)
    for _ in range(2):
        assert [(type(row["x"]), row["x"].shape) for row in rows] == [
            (Tensor, (2,)),
            (Tensor, (1,)),
        ]
    with pytest.raises(RuntimeError, match="num_epochs"):
        next(rows)


def test_batches_may_be_mapped_and_sized_by_functions():
    def padded(rows, info):
        return ([np.pad(row, (0, 3 - len(row))) for row in rows],)

    ragged = dataset.GeneratorDataset([np.ones(n, int) for n in (1, 2, 3)], "x", shuffle=False)
    batches = ragged.batch(lambda info: info.get_batch_num() + 1, per_batch_map=padded)
    assert epoch(batches) == [[[1, 0, 0]], [[1, 1, 0], [1, 1, 1]]]
    with pytest.raises(RuntimeError, match=r"sample 1: .*'x' has the shape \(2,\).*\(1,\)"):
        epoch(ragged.batch(2))


def test_an_error_names_its_sample():
    data = numbers().map(lambda x: 1 // (int(x) - 13)).batch(4)
    with pytest.raises(RuntimeError, match="sample 13: ZeroDivisionError") as caught:
        epoch(data)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_a_source_may_reuse_its_array():
    def source(buffer=np.zeros(1, int)):  # noqa: B008
        for buffer[0] in range(5):
            yield buffer

    assert epoch(dataset.GeneratorDataset(source, "x")) == [[n] for n in range(5)]
    once = dataset.GeneratorDataset(source(), "x")
    assert epoch(once) == epoch(once) == [[n] for n in range(5)]


def test_loading_runs_ahead_on_another_thread_and_only_so_far():
    readers, ahead = [], dataset.config.get_prefetch_size()

    def source():
        for number in itertools.count():
            readers.append(threading.current_thread())
            yield number

    rows = iter(dataset.GeneratorDataset(source, "x"))
    next(rows)
    while len(readers) <= ahead:
        time.sleep(0.01)
    del rows
    readers[0].join()
    assert len(readers) == ahead + 1 and threading.current_thread() not in readers


def test_a_sampler_keeps_to_its_part_of_a_split():
    first, second = numbers(10, shuffle=False).split([0.6, 0.4], randomize=False)
    for shard, expected in enumerate([[6, 8], [7, 9]]):
        second.use_sampler(dataset.DistributedSampler(2, shard, shuffle=False))
        assert epoch(second) == expected and len(second) == 2
    assert epoch(first) == list(range(6))


def test_a_concatenation_takes_a_sampler():
    both = numbers(5, shuffle=False) + numbers(14, shuffle=False).skip(10)
    for shard, expected in enumerate([[0, 2, 4, 11, 13], [1, 3, 10, 12]]):
        both.use_sampler(dataset.DistributedSampler(2, shard, shuffle=False))
        assert epoch(both) == expected and len(both) == len(expected)
    both.use_sampler(dataset.RandomSampler())
    assert (mixed := epoch(both)) != sorted(mixed) == [0, 1, 2, 3, 4, 10, 11, 12, 13]
    with pytest.raises(ValueError, match="shuffle=False"):
        both.use_sampler(dataset.DistributedSampler(2, 0))


def test_an_iterator_that_was_not_kept_whole_is_read_once(monkeypatch):
    failing = dataset.GeneratorDataset((1 // n for n in (1, 0, 1)), "x")
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        epoch(failing)
    monkeypatch.setattr(_streams, "_MOST_HELD_BYTES", 1000)
    large = dataset.GeneratorDataset(iter(range(50)), "x")
    assert epoch(large) == list(range(50))
    for data in (failing, large):
        with pytest.raises(RuntimeError, match="only once"):
            epoch(data)


def test_the_seed_reaches_users_own_draws():
    dataset.config.set_seed(3)
    assert random.random() == random.Random(3).random()
    assert np.random.rand() == np.random.RandomState(3).rand()


@pytest.mark.parametrize(
    "data",
    [
        dataset.GeneratorDataset([(1, None)], ["x", "y"]),
        dataset.NumpySlicesDataset([{"x": [1, None]}]),
        numbers(1).map(lambda x: (x, None), "x", ["x", "y"]),
    ],
)
def test_none_in_a_row_is_refused(data):
    with pytest.raises(RuntimeError, match=r"sample 0.*None"):
        epoch(data)


def test_a_choice_of_rows_that_cannot_be_honoured_is_refused():
    with pytest.raises(ValueError, match="batch_sampler"):
        dataset.GeneratorDataset([1, 2], "x", batch_sampler=[[0]], num_shards=2, shard_id=0)
    with pytest.raises(ValueError, match="indexable"):
        dataset.GeneratorDataset(iter([1]), "x").use_sampler(dataset.DistributedSampler(2, 0))


def test_a_random_sampler_can_be_told_not_to_shuffle():
    assert epoch(numbers(sampler=dataset.RandomSampler(shuffle=False))) == list(range(20))


@pytest.mark.parametrize("fill", [None, "<pad>"])
def test_strings_are_padded_whole(fill):
    assert dataset.transforms.PadEnd([2], fill)(np.array(["a"])).tolist() == ["a", fill or ""]
