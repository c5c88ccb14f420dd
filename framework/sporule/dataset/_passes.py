"""The side of a Dataset that is read: its size, its passes, and where the next one starts."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated, Any, Literal, NamedTuple

from sporule._core import check
from sporule._core.check import Index
from sporule.dataset import config
from sporule.dataset._iterator import EpochIterator
from sporule.dataset._prefetch import bytes_of, prefetched
from sporule.dataset._stages import Stage
from sporule.dataset._streams import Epoch, Row


class _InitStep(NamedTuple):
    """One call of `set_init_step`, which is told from another by its identity."""

    step: int


class _Readable:
    children: list[Any]
    column_names: list[str]
    _batch_size: int
    _repeats: int
    _depth: int
    _unseeded: int
    _passes = 0
    _size: int | None = None
    # Whether every pass has `get_dataset_size` rows, which it tells without reading them.
    _is_sized = False
    _is_endless = False
    _init_step: _InitStep | None = None
    _resumed_from: _InitStep | None = None
    # The rows that the next pass leaves out.
    _skipped = 0

    def project(self, columns: Any) -> _Readable:
        raise NotImplementedError

    def _rows(self, epoch: Epoch) -> Iterator[Row]:
        raise NotImplementedError("A Dataset needs a source, such as GeneratorDataset.")

    def _stage(self, epoch: Epoch, start: int) -> Stage:
        """The rows from number `start` on. Most datasets find them without making the others."""
        return Stage(self._rows(epoch)).sliced(start)

    def _count(self) -> int:
        return sum(self._prefetched(lambda: (1 for _ in self._rows(Epoch())), lambda _: 0))

    def _sources(self) -> set[int]:
        return {x for child in self.children for x in child._sources()} or {id(self)}

    def _prefetched(
        self, start: Callable[[], Iterable[Any]], nbytes: Callable[[Any], int] = bytes_of
    ) -> Iterator[Any]:
        """Every reading of the rows goes through here, and so happens on another thread."""
        return prefetched(start, self._sources(), nbytes)

    def _entropy(self, numbers: Sequence[int]) -> list[int]:
        # The length comes first, because NumPy takes trailing zeros for padding.
        seed = config.get_seed()
        return [len(numbers), self._depth, self._unseeded if seed is None else seed, *numbers]

    def _entropies(self, epoch: Epoch, start: int) -> Iterator[tuple[int, ...]]:
        """What decides this step's random numbers for each row."""
        entropy = self._entropy(epoch.draws)
        return ((*entropy, number) for number in itertools.count(start))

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

    @check.arguments
    def set_init_step(self, init_step: Index) -> None:
        """Make the next pass go on after so many rows, counted over all the epochs so far.

        With the same seed, it gives the rows that an unbroken run would have given.
        """
        self._init_step = _InitStep(init_step)

    def get_init_step(self) -> int:
        """What `set_init_step` was given, here or on a dataset that this is made from alone."""
        return found.step if (found := self._find_init_step()) else 0

    def _find_init_step(self) -> _InitStep | None:
        if self._init_step is None and len(self.children) == 1:
            return self.children[0]._find_init_step()
        return self._init_step

    def _seek(self, step: int) -> None:
        """Make the next pass go on after so many rows."""
        is_first_epoch = self._is_endless or not step
        self._passes, self._skipped = (
            (0, step) if is_first_epoch else divmod(step, self.get_dataset_size() or 1)
        )

    def _take_init_step(self) -> int | None:
        """The step to resume from, once for each call of `set_init_step`."""
        found, earlier = self._find_init_step(), self._resumed_from
        self._resumed_from = found
        return None if found is None or found is earlier else found.step

    def _begin_pass(self) -> tuple[int, int]:
        """The number of the next epoch, and that of its first row."""
        if (step := self._take_init_step()) is not None:
            self._seek(step)
        place = self._passes, self._skipped
        self._passes, self._skipped = self._passes + 1, 0
        return place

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
                lambda: (x.values for x in self._stage(Epoch(), 0).sliced(0, count).rows())
            )
        )

    def output_shapes(self, estimate: bool = False) -> list[list[int | None]]:
        """The shapes of the first row's values.

        With `estimate`, a size that varies among the first ten rows is given as None.
        """
        rows = self._first(10 if estimate else 1)
        columns = zip(*([value.shape for value in row] for row in rows))
        return [[x[0] if len(set(x)) == 1 else None for x in zip(*shapes)] for shapes in columns]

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
            self, self, num_epochs, output_numpy, lambda x: dict(zip(self.column_names, x))
        )

    def __iter__(self) -> Iterator[Any]:
        return self.create_tuple_iterator(num_epochs=1)
