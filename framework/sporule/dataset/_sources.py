"""Datasets whose rows come from Python."""

from __future__ import annotations

import copy
import functools
import inspect
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporule._core import check, dtypes
from sporule._core.check import Count, Index
from sporule.dataset import config
from sporule.dataset._pipeline import Dataset, _as_tuple, _Names
from sporule.dataset._samplers import (
    DistributedSampler,
    RandomSampler,
    Sampler,
    SequentialSampler,
    Shuffle,
    SubsetSampler,
)
from sporule.dataset._seeding import Seeding
from sporule.dataset._stages import PINNED, Stage, Workers
from sporule.dataset._streams import Epoch, Replay, Row, as_column, failure, working_on


class _Listed(Sampler):
    """Any iterable of positions, which is asked again in each epoch."""

    def __init__(self, positions: Any, num_samples: int | None) -> None:
        self.positions, self.num_samples = positions, num_samples

    def __iter__(self) -> Iterator[int]:
        return iter(self.positions)


@check.arguments
def _sampler(
    num_samples: Index | None,
    shuffle: bool | Shuffle | None,
    sampler: Any,
    num_shards: Count | None,
    shard_id: Index | None,
) -> Sampler:
    if (num_shards is None) != (shard_id is None):
        check.refuse("shard_id", "given where 'num_shards' is, and only there", shard_id)
    if sampler is not None:
        if shuffle is not None or num_shards is not None:
            check.refuse("sampler", "None where 'shuffle' or 'num_shards' is given", "one")
        if isinstance(sampler, Sampler) and not num_samples:
            return sampler
        if not isinstance(sampler, Sampler):
            return _Listed(list(sampler) if isinstance(sampler, Iterator) else sampler, num_samples)
        (limited := SequentialSampler(0, num_samples)).add_child(sampler)
        return limited
    shuffles = shuffle not in (False, Shuffle.FALSE)
    if num_shards is not None and shard_id is not None:
        return DistributedSampler(num_shards, shard_id, shuffles, num_samples)
    return RandomSampler(False, num_samples) if shuffles else SequentialSampler(0, num_samples)


class _Source(Dataset):
    """Samples that are read by position. By default they are shuffled in each epoch."""

    _is_sized = True
    _workers: int | None = 1
    # Any thread or process may call `_read`, in any order, unless it calls this user's function.
    _decrypt: Any = None
    # The positions that a split left it, among which any sampler chooses.
    _part: Any = None

    def _start(self, names: Sequence[str], given: dict[str, Any]) -> None:
        """`given` holds the constructor's arguments."""
        Dataset.__init__(self)
        self.column_names = list(names)
        choices = "num_samples", "shuffle", "sampler", "num_shards", "shard_id"
        self.sampler = _sampler(*map(given.get, choices))

    def _length(self) -> int:
        raise NotImplementedError

    def _read(self, position: int) -> Sequence[Any]:
        raise NotImplementedError

    def _origin(self, position: int) -> object:
        return position

    def _row(self, position: int) -> Row:
        with working_on(origin := self._origin(position)):
            return Row(origin, self._read(position))

    def _positions(self, epoch: Epoch) -> NDArray[np.int64]:
        entropy = self._entropy(epoch.order)
        if self.sampler._is_shared() and config.get_seed() is None:
            entropy = [len(epoch.order), *epoch.order]
        among = np.arange(self._length()) if self._part is None else self._part
        generator = np.random.default_rng(entropy)
        chosen = self.sampler._positions(len(among), generator, lambda x: self._labels(x)[among])
        return among[chosen]

    def _labels(self, column: str) -> Any:
        """An array of each sample's value in a column, for PKSampler."""
        names = self.column_names
        if column not in names:
            raise ValueError(f"For 'PKSampler', 'class_column' must be among {names}.")
        return np.array([self._read(n)[names.index(column)].item() for n in range(self._length())])

    def _rows(self, epoch: Epoch) -> Iterator[Row]:
        return self._sampled(epoch, 0).rows()

    def _stage(self, epoch: Epoch, start: int) -> Stage:
        if type(self)._rows is not _Source._rows:
            return super()._stage(epoch, start)
        return self._sampled(epoch, start)

    def _sampled(self, epoch: Epoch, start: int) -> Stage:
        return Stage(map(int, self._positions(epoch)[start:]), self._row, self._readers)

    @functools.cached_property
    def _readers(self) -> Workers:
        return Workers.threads(self._workers) if self._decrypt is None else PINNED

    def _count(self) -> int:
        return len(self._positions(Epoch()))

    def _subset(self, positions: Any) -> Dataset:
        part = copy.copy(self)
        part._part = self._positions(Epoch())[positions]
        is_ordered = isinstance(self.sampler, SequentialSampler | SubsetSampler)
        part.use_sampler(SequentialSampler() if is_ordered else RandomSampler())
        return part

    def use_sampler(self, new_sampler: Sampler) -> None:
        """Replace the sampler. A part of a split keeps to its own rows."""
        self.sampler, self._size = new_sampler, None

    def add_sampler(self, new_sampler: Sampler) -> None:
        """Choose among the positions that the present sampler gives."""
        new_sampler.add_child(self.sampler)
        self.use_sampler(new_sampler)


def _is_one_shot(source: Any) -> bool:
    """An iterator whose `__iter__` is the user's own may start again in it."""
    start = getattr(type(source), "__iter__", None)
    return isinstance(source, Iterator) and (
        start is Iterator.__iter__ or not inspect.isfunction(start)
    )


class GeneratorDataset(_Source):
    """Rows from an object with `__getitem__` and `__len__`, an iterable, or a function that gives
    one. Only the first kind is shuffled, can take a sampler, and is read by
    `num_parallel_workers` processes, unless that is 1 or `python_multiprocessing` is False.
    The rows of an iterator, such as a `zip`, are kept for later passes if they fit in 256 MiB.
    """

    _readers = PINNED

    @check.arguments
    def __init__(
        self,
        source: Any,
        column_names: _Names | None = None,
        column_types: tuple[dtypes.Type, ...] | None = None,
        schema: None = None,
        num_samples: Index | None = None,
        num_parallel_workers: Count = 1,
        shuffle: Any = None,
        sampler: Any = None,
        num_shards: Any = None,
        shard_id: Any = None,
        python_multiprocessing: bool = True,
        max_rowsize: Any = None,
        batch_sampler: Any = None,
        collate_fn: Callable[..., Any] | None = None,
    ) -> None:
        if not column_names:
            check.refuse("column_names", "a name for each column", column_names)
        self._start(_as_tuple(column_names), locals())
        self.source, self.column_types = source, column_types
        self._is_indexed = hasattr(source, "__getitem__") and hasattr(source, "__len__")
        if not (self._is_indexed or callable(source) or hasattr(source, "__iter__")):
            check.refuse(
                "source", "callable, iterable or indexable", check.describe(source), TypeError
            )
        if not self._is_indexed and (sampler is not None or batch_sampler is not None):
            check.refuse(
                "source", "indexable, with a length, to take a sampler", check.describe(source)
            )
        if collate_fn is not None and batch_sampler is None:
            check.refuse("collate_fn", "None where there is no 'batch_sampler'", "one")
        chooses = num_samples or shuffle or sampler is not None or (num_shards or 1) > 1
        if batch_sampler is not None and chooses:
            need = "None where 'num_samples', 'shuffle', 'sampler' or 'num_shards' is given"
            check.refuse("batch_sampler", need, "one")
        self._replay = Replay(source, self._values) if _is_one_shot(source) else None
        self._batches, self._collate = batch_sampler, collate_fn
        self._share = slice(shard_id or 0, None, num_shards or 1), num_samples or None
        if self._is_indexed and python_multiprocessing:
            self._readers = self._seeding.workers(num_parallel_workers)

    @functools.cached_property
    def _is_sized(self) -> bool:  # type: ignore[override]
        return self._is_indexed and self._batches is None

    @functools.cached_property
    def _seeding(self) -> Seeding:
        if self._is_indexed:
            return Seeding(self.source.__getitem__, self._collate)
        return Seeding(
            self.source, *(getattr(self.source, x, None) for x in ("__iter__", "__next__"))
        )

    def _values(self, item: Any) -> list[Any]:
        count = len(self.column_names)
        is_row = isinstance(item, tuple) or (isinstance(item, list) and count > 1)
        values = [as_column(value) for value in (item if is_row else [item])]
        if len(values) != count:
            raise ValueError(f"it has {len(values)} values for the columns {self.column_names}.")
        for value, dtype in zip(values, self.column_types or ()):
            if value.dtype != dtype.numpy:
                raise TypeError(f"it has a value of {value.dtype} in a column of {dtype}.")
        return values

    def use_sampler(self, new_sampler: Sampler) -> None:
        if not self._is_sized:
            raise ValueError(
                "For 'use_sampler', the source must be indexable, with a length and no "
                f"'batch_sampler', but got {check.describe(self.source)}."
            )
        super().use_sampler(new_sampler)

    def _sources(self) -> set[int]:
        return {id(self.source)}

    def _length(self) -> int:
        return len(self.source)

    def _read(self, position: int) -> Sequence[Any]:
        return self._values(self.source[position])

    def _items(self) -> Iterator[Any]:
        source: Any = self._replay or self.source
        share, most = self._share
        items = source if hasattr(source, "__iter__") else source()
        yield from itertools.islice(itertools.islice(items, share.start, None, share.step), most)

    def _streamed(self) -> Iterator[Row]:
        number = 0
        try:
            for item in map(self._seeding.advance, itertools.repeat(self._items())):
                yield Row(number, self._values(item))
                number += 1
        except Exception as error:
            raise failure(number, error) from error

    def _index_batches(self) -> Iterator[tuple[int, list[Any]]]:
        number = 0
        try:
            for positions in self._batches:
                yield number, list(positions)
                number += 1
        except Exception as error:
            raise failure(number, error) from error

    def _collated(self, task: tuple[int, list[Any]]) -> Row:
        number, positions = task
        columns = tuple(map(list, zip(*(self._row(n).values for n in positions))))
        with working_on(number):
            batch = columns if self._collate is None else self._collate(*columns)
            return Row(number, self._values(batch))

    def _sampled(self, epoch: Epoch, start: int) -> Stage:
        if not self._is_indexed:
            return Stage(self._streamed()).sliced(start)
        read: Callable[[Any], Row] = self._row if self._batches is None else self._collated
        tasks = map(int, self._positions(epoch)) if self._batches is None else self._index_batches()
        # Shards number their rows alike, but must not draw alike.
        shard = getattr(self.sampler, "shard_id", 0)
        return Stage(
            zip(itertools.islice(tasks, start, None), self._entropies(epoch, start)),
            lambda task: self._seeding.call((*task[1], shard), read, task[0]),
            self._readers,
        )

    def _count(self) -> int:
        if self._is_sized:
            return super()._count()
        if self._batches is None and hasattr(self.source, "__len__"):
            return len(range(len(self.source))[self._share[0]][: self._share[1]])
        return Dataset._count(self)

    def _subset(self, positions: Any) -> Dataset:
        return super()._subset(positions) if self._is_sized else Dataset._subset(self, positions)


class NumpySlicesDataset(_Source):
    """The rows of an array, or of each array of a tuple or a dict. By default they are shuffled."""

    @check.arguments
    def __init__(
        self,
        data: Any,
        column_names: _Names | None = None,
        num_samples: Any = None,
        num_parallel_workers: Count = 1,
        shuffle: Any = None,
        sampler: Any = None,
        num_shards: Any = None,
        shard_id: Any = None,
    ) -> None:
        columns = (
            data.values() if isinstance(data, dict) else data if isinstance(data, tuple) else [data]
        )
        self._columns = [x if isinstance(x, list) else np.asarray(x) for x in columns]
        default = (
            data if isinstance(data, dict) else [f"column_{n}" for n in range(len(self._columns))]
        )
        self._start(list(_as_tuple(column_names or ()) or default), locals())
        lengths = list(map(len, self._columns))
        if len(set(lengths)) != 1 or len(lengths) != len(self.column_names) or not lengths[0]:
            need = f"the same positive count of rows for each of {self.column_names}"
            check.refuse("data", need, lengths)

    def _length(self) -> int:
        return len(self._columns[0])

    def _read(self, position: int) -> Sequence[Any]:
        return [as_column(column[position]) for column in self._columns]


class PaddedDataset(NumpySlicesDataset):
    """Filler rows, each a dict, in order. Add it to a dataset to make its shards equal."""

    @check.arguments
    def __init__(self, padded_samples: tuple[dict[str, Any], ...]) -> None:
        keys = [list(sample) for sample in padded_samples]
        if not (keys and keys[0]) or any(set(names) != set(keys[0]) for names in keys):
            check.refuse("padded_samples", "one or more dicts with the same keys", keys)
        columns = {name: [sample[name] for sample in padded_samples] for name in keys[0]}
        super().__init__(columns, shuffle=False)
