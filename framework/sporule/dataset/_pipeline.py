"""The Dataset, and the steps that make one from another."""

from __future__ import annotations

import builtins
import functools
import itertools
import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np

from sporule._core import check
from sporule._core.check import Count, Index
from sporule.dataset import config
from sporule.dataset._iterator import EpochIterator
from sporule.dataset._prefetch import prefetched
from sporule.dataset._samplers import DistributedSampler, RandomSampler, Sampler
from sporule.dataset._streams import Epoch, Row, as_column, copied, draws, failure, mapped
from sporule.dataset.transforms import Compose
from sporule_compiler.ir.scope import Origin, originating

_Names = str | Sequence[str]
_Rows = Callable[[Epoch], Iterator[Row]]
_NO_LIMIT = check.Limit("-1, or positive", lambda count: count == -1 or count > 0)


def _as_tuple(names: _Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _same_size(size: int) -> int:
    return size


def _stacked(column: Sequence[Any]) -> Any:
    if isinstance(column[0], dict):
        return {key: _stacked([x[key] for x in column]) for key in column[0]}
    return as_column(column)


def _bytes_of(values: Iterable[Any]) -> int:
    return sum(_bytes_of(x.values()) if isinstance(x, dict) else x.nbytes for x in values)


def _picked(values: Sequence[Any], places: list[int]) -> list[Any]:
    """A function's arguments. A column that is named again is copied."""
    return [copied(values[x]) if x in places[:n] else values[x] for n, x in enumerate(places)]


class BatchInfo(NamedTuple):
    """What `per_batch_map`, and a function for the size of a batch, are told."""

    epoch: int
    batch: int

    def get_epoch_num(self) -> int:
        return self.epoch

    def get_batch_num(self) -> int:
        return self.batch


class Dataset:
    """Rows of named columns. Each method gives a new Dataset, and nothing is read until a pass."""

    def __init__(
        self,
        children: Any = None,
        num_parallel_workers: int | None = None,
        cache: Any = None,
    ) -> None:
        self.children: list[Dataset] = (
            [children] if isinstance(children, Dataset) else children or []
        )
        first = self.children[0] if self.children else None
        self.column_names: list[str] = list(first.column_names) if first else []
        self._batch_size: int = first._batch_size if first else 1
        self._repeats: int = first._repeats if first else 1
        self._depth: int = first._depth + 1 if first else 0
        self._unseeded, self._passes = secrets.randbits(64), 0
        self._size: int | None = None

    def _rows(self, epoch: Epoch) -> Iterator[Row]:
        raise NotImplementedError("A Dataset needs a source, such as GeneratorDataset.")

    def _count(self) -> int:
        return sum(self._prefetched(lambda: (1 for _ in self._rows(Epoch())), lambda _: 0))

    def _sources(self) -> set[int]:
        return {x for child in self.children for x in child._sources()} or {id(self)}

    def _prefetched(
        self, start: Callable[[], Iterable[Any]], nbytes: Callable[[Any], int] = _bytes_of
    ) -> Iterator[Any]:
        """Every reading of the rows goes through here, and so happens on another thread."""
        return prefetched(start, self._sources(), nbytes)

    def _entropy(self, numbers: Sequence[int]) -> list[int]:
        # The length comes first, because NumPy takes trailing zeros for padding.
        seed = config.get_seed()
        return [len(numbers), self._depth, self._unseeded if seed is None else seed, *numbers]

    def _step(self, rows: _Rows, count: Callable[[int], int] | None, names: Any = None) -> Dataset:
        """A dataset with these rows. `count` gives its size from this one's size.

        If `count` is None, the size is found by a pass over the rows.
        """
        size = None if count is None else lambda: count(self.get_dataset_size())
        step = _Step(self, rows, size)
        step.column_names = step.column_names if names is None else list(names)
        if len(set(step.column_names)) != len(step.column_names):
            check.refuse("output_columns", "names that no other column has", step.column_names)
        return step

    def _places(self, name: str, columns: _Names) -> list[int]:
        for column in _as_tuple(columns):
            if column not in self.column_names:
                check.refuse(name, f"among the columns {self.column_names}", repr(column))
        return list(builtins.map(self.column_names.index, _as_tuple(columns)))

    def _replacing(self, inputs: list[int], outputs: _Names | None) -> tuple[list[str], Any]:
        """The columns once some are replaced, and a function that does so to a row."""
        names = [self.column_names[n] for n in inputs] if outputs is None else _as_tuple(outputs)

        def replace(old: Sequence[Any], new: Sequence[Any]) -> list[Any]:
            if len(new) != len(names):
                raise ValueError(f"{len(new)} results do not fit the columns {list(names)}.")
            if not len(new) == len(inputs) == len(set(inputs)):
                return [*new, *(x for place, x in enumerate(old) if place not in inputs)]
            values = list(old)
            for place, value in builtins.zip(inputs, new):
                values[place] = value
            return values

        return replace(self.column_names, names), replace

    @check.arguments
    def map(
        self,
        operations: Any,
        input_columns: _Names | None = None,
        output_columns: _Names | None = None,
        num_parallel_workers: Count | None = None,
        *,
        column_order: _Names | None = None,
        python_multiprocessing: bool = False,
        max_rowsize: Any = None,
        cache: Any = None,
        offload: Any = None,
    ) -> Dataset:
        """Apply functions in turn to some columns of each row, by default the first.

        Threads share the work only where all the functions are ours and one of them decodes.
        """
        # Its private members are not in the stub.
        chain: Any = Compose(
            (*operations,) if isinstance(operations, list | tuple) else (operations,)
        )
        inputs = self._places("input_columns", input_columns or self.column_names[0])
        names, replace = self._replacing(inputs, output_columns)
        workers = num_parallel_workers if chain._is_builtin and chain._is_slow else 1

        def rows(epoch: Epoch) -> Iterator[Row]:
            entropy = step._entropy(epoch.draws)

            def apply(numbered: tuple[int, Row]) -> Row:
                number, (origin, values) = numbered
                draws.entropy, draws.generator = (*entropy, number), None
                try:
                    results = chain._apply(_picked(values, inputs))
                    return Row(origin, replace(values, list(builtins.map(as_column, results))))
                except Exception as error:
                    raise failure(origin, error) from error
                finally:
                    draws.entropy = None

            return mapped(apply, enumerate(self._rows(epoch)), workers)

        step = self._step(rows, _same_size, names)
        return step if column_order is None else step.project(column_order)

    @check.arguments
    def batch(
        self,
        batch_size: Count | Callable[..., Any],
        drop_remainder: bool = False,
        num_parallel_workers: Count | None = None,
        *,
        per_batch_map: Callable[..., Any] | None = None,
        input_columns: _Names | None = None,
        output_columns: _Names | None = None,
        python_multiprocessing: bool = False,
        max_rowsize: Any = None,
    ) -> Dataset:
        """Stack the rows into batches of `batch_size`.

        `per_batch_map(*columns, info)` is given a list of values for each column before they are
        stacked, and returns new lists.
        """
        inputs = self._places("input_columns", input_columns or tuple(self.column_names))
        names, replace = self._replacing(inputs, output_columns)

        def rows(epoch: Epoch) -> Iterator[Row]:
            source = self._rows(epoch)
            for info in (BatchInfo(epoch.draws[0], number) for number in itertools.count()):
                size = batch_size(info) if callable(batch_size) else batch_size
                group = list(itertools.islice(source, size))
                if not group or (drop_remainder and len(group) < size):
                    return
                origin = f"{group[0].origin} and the rest of its batch"
                columns: Sequence[Any] = list(builtins.zip(*(row.values for row in group)))
                try:
                    if per_batch_map is not None:
                        made = per_batch_map(*builtins.map(list, _picked(columns, inputs)), info)
                        columns = replace(columns, made if isinstance(made, tuple) else [made])
                    else:
                        _require_one_shape(group, self.column_names)
                    row = Row(origin, list(builtins.map(_stacked, columns)))
                except Exception as error:
                    raise failure(origin, error) from error
                yield row

        def count(total: int) -> int:
            assert isinstance(batch_size, int)
            return total // batch_size if drop_remainder else -(-total // batch_size)

        step = self._step(rows, None if callable(batch_size) else count, names)
        step._batch_size = -1 if callable(batch_size) else batch_size
        return step

    @check.arguments
    def shuffle(self, buffer_size: Count) -> Dataset:
        """Draw each row at random from the next `buffer_size`, anew in each epoch."""

        def rows(epoch: Epoch) -> Iterator[Row]:
            source, generator = self._rows(epoch), np.random.default_rng(step._entropy(epoch.order))
            waiting = list(itertools.islice(source, buffer_size))
            for row in source:
                place = generator.integers(len(waiting))
                yield waiting[place]
                waiting[place] = row
            yield from (waiting[place] for place in generator.permutation(len(waiting)))

        step = self._step(rows, _same_size)
        return step

    @check.arguments
    def repeat(self, count: Annotated[int, _NO_LIMIT] | None = None) -> Dataset:
        """Go through the rows `count` times in each epoch, or without end."""
        times = count or -1

        def rows(epoch: Epoch) -> Iterator[Row]:
            for number in itertools.count() if times < 0 else range(times):
                source = self._rows(epoch.inside(number))
                if (first := next(source, None)) is None:
                    return
                yield from itertools.chain([first], source)

        step = self._step(rows, lambda total: total * abs(times))
        step._repeats = times
        return step

    @check.arguments
    def take(self, count: Annotated[int, _NO_LIMIT] = -1) -> Dataset:
        """A dataset of the first `count` rows, or of all of them if `count` is -1."""
        if count < 0:
            return self
        size = functools.partial(min, count) if self._repeats > 0 else lambda _: count
        return self._step(lambda epoch: itertools.islice(self._rows(epoch), count), size)

    @check.arguments
    def skip(self, count: Index) -> Dataset:
        """A dataset of all but the first `count` rows."""
        return self._step(
            lambda epoch: itertools.islice(self._rows(epoch), count, None),
            lambda total: max(total - count, 0),
        )

    @check.arguments
    def filter(
        self,
        predicate: Callable[..., Any],
        input_columns: _Names | None = None,
        num_parallel_workers: Count | None = None,
    ) -> Dataset:
        """The rows for whose columns a function is true."""
        inputs = self._places("input_columns", input_columns or tuple(self.column_names))

        def holds(row: Row) -> bool:
            try:
                return bool(predicate(*(copied(row.values[place]) for place in inputs)))
            except Exception as error:
                raise failure(row.origin, error) from error

        return self._step(lambda epoch: builtins.filter(holds, self._rows(epoch)), None)

    @check.arguments
    def project(self, columns: _Names) -> Dataset:
        """Only these columns, in this order."""
        places = self._places("columns", columns)

        def rows(epoch: Epoch) -> Iterator[Row]:
            return (
                Row(origin, [values[n] for n in places]) for origin, values in self._rows(epoch)
            )

        return self._step(rows, _same_size, _as_tuple(columns))

    @check.arguments
    def rename(self, input_columns: _Names, output_columns: _Names) -> Dataset:
        """The same rows, with other names for some columns."""
        places = self._places("input_columns", input_columns)
        if len(places) != len(_as_tuple(output_columns)):
            check.refuse("output_columns", "as many as 'input_columns'", output_columns)
        return self._step(self._rows, _same_size, self._replacing(places, output_columns)[0])

    def concat(self, datasets: Any) -> _Concatenation:
        """These rows, and then those of other datasets with the same columns."""
        parts = [self, *([datasets] if isinstance(datasets, Dataset) else datasets)]
        if any(part.column_names != self.column_names for part in parts):
            found = [part.column_names for part in parts]
            raise ValueError(f"For 'concat', the columns must be the same, but got {found}.")
        return _Concatenation(parts)

    __add__ = concat

    def zip(self, datasets: Any) -> Dataset:
        """The columns of this and of other datasets side by side, as far as the shortest goes."""
        parts = [self, *([datasets] if isinstance(datasets, Dataset) else datasets)]

        def rows(epoch: Epoch) -> Iterator[Row]:
            for group in builtins.zip(*(part._rows(epoch) for part in parts)):
                yield Row(group[0].origin, [value for row in group for value in row.values])

        names = [name for part in parts for name in part.column_names]
        with originating(Origin("zip")):
            step = self._step(rows, lambda _: min(x.get_dataset_size() for x in parts), names)
        step.children = parts
        return step

    @check.arguments
    def split(self, sizes: Sequence[check.Positive], randomize: bool = True) -> tuple[Dataset, ...]:
        """Parts of these sizes or shares. They share no row, in any epoch."""
        total = self.get_dataset_size()
        counts = [size if isinstance(size, int) else round(size * total) for size in sizes]
        if all(isinstance(size, float) for size in sizes) and abs(sum(sizes) - 1) < 1e-5:
            spare = total - sum(counts)
            counts[0 if spare > 0 else next(n for n, x in enumerate(counts) if x > -spare)] += spare
        if sum(counts) != total or not all(counts):
            check.refuse("sizes", f"shares of 1, or counts of {total}, with no empty part", sizes)
        generator = np.random.default_rng(self._entropy([total]))
        order = generator.permutation(total) if randomize else np.arange(total)
        return tuple(builtins.map(self._subset, np.split(order, np.cumsum(counts)[:-1])))

    def _subset(self, positions: Any) -> Dataset:
        wanted = set(positions.tolist())

        def rows(epoch: Epoch) -> Iterator[Row]:
            numbered = enumerate(self._rows(epoch._replace(order=Epoch().order)))
            return (row for number, row in numbered if number in wanted)

        return self._step(rows, lambda _: len(wanted))

    def apply(self, apply_func: Callable[[Dataset], Dataset]) -> Dataset:
        """Call `apply_func` on this dataset, and give the dataset that it returns."""
        return apply_func(self)

    def get_dataset_size(self) -> int:
        """The rows in an epoch. After `filter`, or with a source of no length, it takes a pass."""
        self._size = self._count() if self._size is None else self._size
        return self._size

    def __len__(self) -> int:
        return self.get_dataset_size()

    def __bool__(self) -> bool:
        return True

    def get_batch_size(self) -> int:
        return self._batch_size

    def get_repeat_count(self) -> int:
        return self._repeats

    def get_col_names(self) -> list[str]:
        return list(self.column_names)

    def num_classes(self) -> int | None:
        """The source's number of classes, or None if it has none."""
        return self.children[0].num_classes() if self.children else None

    def get_class_indexing(self) -> dict[str, Any]:
        """The source's number for each class name."""
        return self.children[0].get_class_indexing() if self.children else {}

    @check.arguments
    def save(
        self,
        file_name: str | os.PathLike[str],
        num_files: Annotated[int, check.Limit("in [1, 1000]", lambda x: 1 <= x <= 1000)] = 1,
        file_type: Literal["mindrecord"] = "mindrecord",
    ) -> None:
        """Write one epoch's rows to new MindRecord files, which `MindDataset` reads."""
        from sporule.dataset._records import columns

        rows = self.create_tuple_iterator(num_epochs=1, output_numpy=True)
        columns.save(file_name, num_files, self.column_names, rows)

    def _first(self, count: int) -> list[Sequence[Any]]:
        return list(
            self._prefetched(
                lambda: (x.values for x in itertools.islice(self._rows(Epoch()), count))
            )
        )

    def output_shapes(self, estimate: bool = False) -> list[list[int | None]]:
        """The shapes of the first row's values.

        With `estimate`, a size that varies among the first ten rows is given as None.
        """
        rows = self._first(10 if estimate else 1)
        columns = builtins.zip(*([value.shape for value in row] for row in rows))
        return [
            [x[0] if len(set(x)) == 1 else None for x in builtins.zip(*shapes)]
            for shapes in columns
        ]

    def output_types(self) -> list[Any]:
        """The NumPy types of the first row."""
        return [value.dtype for row in self._first(1) for value in row]

    def reset(self) -> None:
        """Does nothing: each pass starts at the beginning."""

    def create_tuple_iterator(
        self,
        columns: Any = None,
        num_epochs: int = -1,
        output_numpy: bool = False,
        do_copy: bool = False,
    ) -> Iterator[Any]:
        """Gives each row as a list. Each loop over it is one more epoch."""
        return EpochIterator(
            self, self if columns is None else self.project(columns), num_epochs, output_numpy, list
        )

    def create_dict_iterator(
        self, num_epochs: int = -1, output_numpy: bool = False, do_copy: bool = False
    ) -> Iterator[Any]:
        """Gives each row as a dict. Each loop over it is one more epoch."""
        return EpochIterator(
            self, self, num_epochs, output_numpy, lambda x: dict(builtins.zip(self.column_names, x))
        )

    def __iter__(self) -> Iterator[Any]:
        return self.create_tuple_iterator(num_epochs=1)


def _require_one_shape(group: Sequence[Row], names: Sequence[str]) -> None:
    for place, first in enumerate(group[0].values):
        if isinstance(first, dict):
            continue
        for origin, values in group:
            if values[place].shape != first.shape:
                shapes = f"{values[place].shape}, and the first of its batch has {first.shape}"
                raise failure(origin, ValueError(f"its {names[place]!r} has the shape {shapes}."))


class _Step(Dataset):
    def __init__(self, source: Dataset, rows: _Rows, count: Callable[[], int] | None) -> None:
        super().__init__(source)
        # These take the place of the methods of the same names.
        vars(self)["_rows"] = rows
        if count is not None:
            vars(self)["_count"] = count


class _Concatenation(_Step):
    def __init__(self, parts: list[Dataset]) -> None:
        Dataset.__init__(self, parts)
        self._share, self._mixes = slice(None), False

    def _rows(self, epoch: Epoch) -> Iterator[Row]:
        def rows_of(number: int) -> Iterator[Row]:
            yield from self.children[number]._rows(epoch.inside(number))

        streams = list(builtins.map(rows_of, range(len(self.children))))
        if not self._mixes:
            share = self._share
            return itertools.islice(itertools.chain(*streams), share.start, None, share.step)
        turns = np.repeat(range(len(streams)), [x.get_dataset_size() for x in self.children])
        np.random.default_rng(self._entropy(epoch.order)).shuffle(turns)
        return (row for turn in turns for row in itertools.islice(streams[turn], 1))

    def _count(self) -> int:
        return len(range(sum(x.get_dataset_size() for x in self.children))[self._share])

    def use_sampler(self, sampler: Sampler) -> None:
        """Keep a shard of the rows, or with RandomSampler read the parts in random turns."""
        if isinstance(sampler, DistributedSampler) and not (sampler.shuffle or sampler.num_samples):
            self._share, self._mixes = slice(sampler.shard_id, None, sampler.num_shards), False
        elif isinstance(sampler, RandomSampler) and not (
            sampler.replacement or sampler.num_samples
        ):
            self._share, self._mixes = slice(None), True
        else:
            raise ValueError(
                "For 'use_sampler', a concatenation takes RandomSampler() or a DistributedSampler "
                "with shuffle=False, and no 'num_samples'."
            )
        self._size = None


def zip(datasets: Sequence[Dataset]) -> Dataset:
    """The columns of several datasets side by side, as far as the shortest goes."""
    return datasets[0].zip(datasets[1:])
