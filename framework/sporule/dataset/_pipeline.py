"""The Dataset, and the steps that make one from another."""

from __future__ import annotations

import builtins
import functools
import itertools
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np

from sporule._core import check
from sporule._core.check import Count, Index
from sporule.dataset import _batches
from sporule.dataset._mapping import mapping, picked
from sporule.dataset._passes import _Readable
from sporule.dataset._samplers import DistributedSampler, RandomSampler, Sampler
from sporule.dataset._seeding import Seeding
from sporule.dataset._stages import Stage, Workers
from sporule.dataset._streams import Epoch, Row, copied, working_on
from sporule_compiler.ir.scope import Origin, originating

_Names = str | Sequence[str]
_Staging = Callable[[Epoch, int], Stage]
_NO_LIMIT = check.Limit("-1, or positive", lambda count: count == -1 or count > 0)
# One worker makes a whole batch only up to this size, or the others might find none to make.
_MOST_ROWS_FOR_A_WORKER = 512


def _as_tuple(names: _Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _same_size(size: int) -> int:
    return size


class BatchInfo(NamedTuple):
    """What `per_batch_map`, and a function for the size of a batch, are told."""

    epoch: int
    batch: int

    def get_epoch_num(self) -> int:
        return self.epoch

    def get_batch_num(self) -> int:
        return self.batch


class Dataset(_Readable):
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
        self._unseeded = secrets.randbits(64)

    def _step(
        self, stage: _Staging, count: Callable[[int], int] | None, names: Any = None
    ) -> Dataset:
        """A dataset with these rows. `count` gives its size from this one's size.

        If `count` is None, the size is found by a pass over the rows.
        """
        size = None if count is None else lambda: count(self.get_dataset_size())
        step = _Step(self, stage, size)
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

        With `python_multiprocessing`, `num_parallel_workers` processes share the work. Otherwise
        threads share it, but only where all the functions are ours and one of them decodes.
        """
        inputs = self._places("input_columns", input_columns or self.column_names[0])
        names, replace = self._replacing(inputs, output_columns)
        apply, workers = mapping(
            operations, inputs, replace, num_parallel_workers, python_multiprocessing
        )

        def stage(epoch: Epoch, start: int) -> Stage:
            return self._stage(epoch, start).then(apply, step._entropies(epoch, start), workers)

        step = self._step(stage, _same_size, names)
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
        stacked, and returns new lists. With `python_multiprocessing`, `num_parallel_workers`
        processes call it.
        """
        inputs = self._places("input_columns", input_columns or tuple(self.column_names))
        names, replace = self._replacing(inputs, output_columns)
        seeding = Seeding(per_batch_map)

        def stack(rows: Iterable[Row], count: int, *_: Any) -> Row:
            return _batches.batch_of(rows, count, self.column_names)

        def map_and_stack(rows: Iterable[Row], _: int, info: BatchInfo, entropy: Any) -> Row:
            assert per_batch_map is not None
            group = list(rows)
            with working_on(origin := _batches.origin_of_batch(group[0])):
                columns = list(builtins.zip(*(row.values for row in group)))
                lists = builtins.map(list, picked(columns, inputs))
                made = seeding.call(entropy, per_batch_map, *lists, info)
                columns = replace(columns, made if isinstance(made, tuple) else [made])
                return Row(origin, list(builtins.map(_batches.stacked, columns)))

        if per_batch_map is None:
            return self._batched(batch_size, drop_remainder, stack, Workers(), names)
        workers = seeding.workers(num_parallel_workers if python_multiprocessing else 1)
        return self._batched(batch_size, drop_remainder, map_and_stack, workers, names)

    def _batched(
        self,
        size: int | Callable[..., Any],
        drop_remainder: bool,
        combine: Callable[[Iterable[Row], int, BatchInfo, Sequence[int]], Row],
        workers: Workers,
        names: Sequence[str] | None = None,
    ) -> Dataset:
        """`combine` makes a batch from its rows, their count, its info and its entropy."""

        def sizes(epoch: Epoch) -> Iterator[tuple[BatchInfo, int]]:
            for info in (BatchInfo(epoch.draws[0], number) for number in itertools.count()):
                yield info, size(info) if callable(size) else size

        def stage(epoch: Epoch, start: int) -> Stage:
            planned = sizes(epoch)
            skipped = sum(count for _, count in itertools.islice(planned, start))
            source = self._stage(epoch, skipped).settled()
            # Processes make whole batches, so that a row makes one trip. Threads share each batch.
            joined = source.workers.joined(workers)
            is_small = callable(size) or size <= _MOST_ROWS_FOR_A_WORKER
            if joined is None or (source.workers.count > 1 and not (joined.forks and is_small)):
                source, joined = Stage(source.rows()), workers
            tasks, make = source.tasks, source.make

            def groups() -> Iterator[Any]:
                for (info, count), entropy in builtins.zip(planned, step._entropies(epoch, start)):
                    group = list(itertools.islice(tasks, count))
                    if not group or (drop_remainder and len(group) < count):
                        return
                    yield group, info, entropy

            def batch(task: Any) -> Row:
                group, info, entropy = task
                return combine(builtins.map(make, group), len(group), info, entropy)

            return Stage(groups(), batch, joined)

        def count(total: int) -> int:
            assert isinstance(size, int)
            return total // size if drop_remainder else -(-total // size)

        step = self._step(stage, None if callable(size) else count, names)
        step._batch_size = -1 if callable(size) else size
        return step

    @check.arguments
    def padded_batch(
        self,
        batch_size: Count | Callable[..., Any],
        drop_remainder: bool = False,
        num_parallel_workers: Count | None = None,
        pad_info: dict[str, Any] | None = None,
    ) -> Dataset:
        """Batch the rows, after padding or cutting the ends of some columns to one shape.

        `pad_info` maps a column's name to its shape and the value to pad with. A size or a shape
        of None is the largest in the batch. `{}` pads every column so, with zeros.
        """
        names = self.column_names
        paddings = {} if pad_info is None else _batches.paddings_of(pad_info, names)

        def pad(rows: Iterable[Row], *_: Any) -> Row:
            return _batches.padded_batch_of(names, list(rows), paddings)

        return self._batched(batch_size, drop_remainder, pad, Workers())

    @check.arguments
    def bucket_batch_by_length(
        self,
        column_names: _Names,
        bucket_boundaries: Sequence[Count],
        bucket_batch_sizes: Sequence[Count],
        element_length_function: Callable[..., Any] | None = None,
        pad_info: dict[str, Any] | None = None,
        pad_to_bucket_boundary: bool = False,
        drop_remainder: bool = False,
    ) -> Dataset:
        """Batch rows of similar lengths together, and pad them as `padded_batch` does.

        A row goes to the first bucket whose boundary is above its length, or else to one more
        bucket. The length is what `element_length_function` gives for `column_names`, or else that
        of the one column. With no `pad_info`, all columns are padded. `pad_to_bucket_boundary`
        makes each None in a shape the longest length that the bucket takes.
        """
        inputs = self._places("column_names", column_names)
        if element_length_function is None and len(inputs) != 1:
            need = "one name where there is no 'element_length_function'"
            check.refuse("column_names", need, column_names)
        measure = element_length_function or (lambda x: len(x) if x.ndim else 0)
        paddings = _batches.paddings_of(pad_info or {}, self.column_names)
        buckets = _batches.Buckets(
            bucket_boundaries, bucket_batch_sizes, paddings, pad_to_bucket_boundary
        )

        def length_of(row: Row) -> int:
            return int(measure(*(copied(row.values[place]) for place in inputs)))

        def stage(epoch: Epoch, start: int) -> Stage:
            groups = buckets.groups(self._rows(epoch), length_of, drop_remainder)
            return Stage(groups, lambda x: _batches.padded_batch_of(self.column_names, *x)).sliced(
                start
            )

        return self._step(stage, None)

    @check.arguments
    def flat_map(self, func: Callable[..., Any]) -> Dataset:
        """Join the datasets that `func` makes from the columns of each row. It reads a pass now."""
        parts = [func(*row) for row in self.create_tuple_iterator(num_epochs=1, output_numpy=True)]
        if not parts:
            raise ValueError("For 'flat_map', the dataset has no rows.")
        for part in parts:
            if not isinstance(part, Dataset):
                need = "a function that gives a Dataset"
                check.refuse("func", need, f"one that gives {check.describe(part)}", TypeError)
        return parts[0].concat(parts[1:])

    @check.arguments
    def shuffle(self, buffer_size: Count) -> Dataset:
        """Draw each row at random from the next `buffer_size`, anew in each epoch."""

        def shuffled(tasks: Iterator[Any], epoch: Epoch) -> Iterator[Any]:
            generator = np.random.default_rng(step._entropy(epoch.order))
            waiting = list(itertools.islice(tasks, buffer_size))
            for task in tasks:
                place = generator.integers(len(waiting))
                yield waiting[place]
                waiting[place] = task
            yield from (waiting[place] for place in generator.permutation(len(waiting)))

        def stage(epoch: Epoch, start: int) -> Stage:
            # When resuming, a user's function gets only the rows that are left, in their new order.
            source = self._stage(epoch, 0) if start else self._stage(epoch, 0).settled()
            return source.with_tasks(shuffled(source.tasks, epoch)).sliced(start).settled()

        step = self._step(stage, _same_size)
        return step

    @check.arguments
    def repeat(self, count: Annotated[int, _NO_LIMIT] | None = None) -> Dataset:
        """Go through the rows `count` times in each epoch, or without end."""
        times = count or -1

        def stage(epoch: Epoch, start: int) -> Stage:
            done, skipped = 0, 0
            if start and self._is_sized:
                (done, skipped), start = divmod(start, self.get_dataset_size() or 1), 0
            # Only the tasks differ between the rounds, so the same workers serve them all.
            first = self._stage(epoch.inside(done), skipped)

            def tasks() -> Iterator[Any]:
                for number in itertools.count(done) if times < 0 else range(done, times):
                    own = first if number == done else self._stage(epoch.inside(number), 0)
                    if (task := next(own.tasks, None)) is None:
                        return
                    yield from itertools.chain([task], own.tasks)

            return first.with_tasks(tasks()).sliced(start)

        step = self._step(stage, lambda total: total * abs(times))
        step._repeats = times
        if times < 0:
            step._is_sized, step._is_endless = False, True
        return step

    @check.arguments
    def take(self, count: Annotated[int, _NO_LIMIT] = -1) -> Dataset:
        """A dataset of the first `count` rows, or of all of them if `count` is -1."""
        if count < 0:
            return self
        size = functools.partial(min, count) if self._repeats > 0 else lambda _: count
        step = self._step(
            lambda epoch, start: self._stage(epoch, start).sliced(0, max(count - start, 0)), size
        )
        step._is_endless = False
        return step

    @check.arguments
    def skip(self, count: Index) -> Dataset:
        """A dataset of all but the first `count` rows."""

        def stage(epoch: Epoch, start: int) -> Stage:
            if start:
                return self._stage(epoch, count + start).settled()
            return self._stage(epoch, 0).settled().sliced(count)

        return self._step(stage, lambda total: max(total - count, 0))

    @check.arguments
    def filter(
        self,
        predicate: Callable[..., Any],
        input_columns: _Names | None = None,
        num_parallel_workers: Count | None = None,
    ) -> Dataset:
        """The rows for whose columns a function is true."""
        inputs = self._places("input_columns", input_columns or tuple(self.column_names))
        seeding = Seeding(predicate)

        def rows(epoch: Epoch) -> Iterator[Row]:
            for row, entropy in builtins.zip(self._rows(epoch), step._entropies(epoch, 0)):
                with working_on(row.origin):
                    values = (copied(row.values[place]) for place in inputs)
                    holds = bool(seeding.call(entropy, predicate, *values))
                if holds:
                    yield row

        step = self._step(lambda epoch, start: Stage(rows(epoch)).sliced(start), None)
        return step

    @check.arguments
    def project(self, columns: _Names) -> Dataset:
        """Only these columns, in this order."""
        places = self._places("columns", columns)

        def keep(row: Row, _: None) -> Row:
            return Row(row.origin, [row.values[n] for n in places])

        def stage(epoch: Epoch, start: int) -> Stage:
            return self._stage(epoch, start).then(keep, itertools.repeat(None), Workers())

        return self._step(stage, _same_size, _as_tuple(columns))

    @check.arguments
    def rename(self, input_columns: _Names, output_columns: _Names) -> Dataset:
        """The same rows, with other names for some columns."""
        places = self._places("input_columns", input_columns)
        if len(places) != len(_as_tuple(output_columns)):
            check.refuse("output_columns", "as many as 'input_columns'", output_columns)
        return self._step(self._stage, _same_size, self._replacing(places, output_columns)[0])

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

        def rows(epoch: Epoch, start: int) -> Iterator[Row]:
            for group in builtins.zip(*(part._stage(epoch, start).rows() for part in parts)):
                yield Row(group[0].origin, [value for row in group for value in row.values])

        names = [name for part in parts for name in part.column_names]
        with originating(Origin("zip")):
            step = self._step(
                lambda epoch, start: Stage(rows(epoch, start)),
                lambda _: min(x.get_dataset_size() for x in parts),
                names,
            )
        step.children = parts
        step._is_sized = all(part._is_sized for part in parts)
        step._is_endless = all(part._is_endless for part in parts)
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

        def stage(epoch: Epoch, start: int) -> Stage:
            source = self._stage(epoch._replace(order=Epoch().order), 0).settled()
            tasks = (task for number, task in enumerate(source.tasks) if number in wanted)
            return source.with_tasks(tasks).sliced(start)

        return self._step(stage, lambda _: len(wanted))

    def apply(self, apply_func: Callable[[Dataset], Dataset]) -> Dataset:
        """Call `apply_func` on this dataset, and give the dataset that it returns."""
        return apply_func(self)


class _Step(Dataset):
    def __init__(self, source: Dataset, stage: _Staging, count: Callable[[], int] | None) -> None:
        super().__init__(source)
        self._is_sized = source._is_sized and count is not None
        self._is_endless = source._is_endless
        # These take the place of the methods of the same names.
        vars(self)["_stage"] = stage
        if count is not None:
            vars(self)["_count"] = count

    def _rows(self, epoch: Epoch) -> Iterator[Row]:
        return self._stage(epoch, 0).rows()


class _Concatenation(_Step):
    def __init__(self, parts: list[Dataset]) -> None:
        Dataset.__init__(self, parts)
        self._share, self._mixes = slice(None), False
        self._is_sized = all(part._is_sized for part in parts)
        self._is_endless = any(part._is_endless for part in parts)

    def _stage(self, epoch: Epoch, start: int) -> Stage:
        def rows_of(number: int, skipped: int = 0) -> Iterator[Row]:
            yield from self.children[number]._stage(epoch.inside(number), skipped).rows()

        numbers = range(len(self.children))
        if self._mixes:
            turns = np.repeat(numbers, [x.get_dataset_size() for x in self.children])
            np.random.default_rng(self._entropy(epoch.order)).shuffle(turns)
            taken = np.bincount(turns[:start], minlength=len(numbers)).tolist()
            streams = list(builtins.map(rows_of, numbers, taken))
            return Stage(row for n in turns[start:] for row in itertools.islice(streams[n], 1))
        stride = self._share.step or 1
        first, streams = (self._share.start or 0) + start * stride, []
        for number, part in enumerate(self.children):
            if start and not streams and part._is_sized:
                if first < part.get_dataset_size():
                    streams.append(rows_of(number, first))
                first = max(first - part.get_dataset_size(), 0)
            else:
                streams.append(rows_of(number))
        return Stage(itertools.islice(itertools.chain(*streams), first, None, stride))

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
