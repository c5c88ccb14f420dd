"""The dataset that reads MindRecord files."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporule._core import check
from sporule._core.check import Count, Index
from sporule.dataset._many_files import DamagedFileError, ManyFiles
from sporule.dataset._samplers import DistributedSampler


class MindDataset(ManyFiles):
    """The samples of MindRecord files, with a column for each field. By default they are shuffled.

    One path stands for all the shards that were written with it, and a list for just its files.
    `num_padded` copies of `padded_sample` are added, so that the ranks can have equal shares.
    """

    @check.arguments
    def __init__(
        self,
        dataset_files: str | os.PathLike[str] | tuple[str | os.PathLike[str], ...],
        columns_list: tuple[str, ...] | None = None,
        num_parallel_workers: Count | None = None,
        shuffle: Any = None,
        num_shards: Any = None,
        shard_id: Any = None,
        sampler: Any = None,
        padded_sample: dict[str, Any] | None = None,
        num_padded: Index | None = None,
        num_samples: Any = None,
        cache: Any = None,
    ) -> None:
        from sporule.dataset._records import columns, reading

        if (padded_sample is None) != (num_padded is None):
            check.refuse("num_padded", "given where 'padded_sample' is, and only there", num_padded)
        self._reader, self._column_of = reading.Reader(dataset_files), columns.column_of
        self._fields = self._reader.chosen("columns_list", columns_list)
        self._padded, self._workers = num_padded or 0, num_parallel_workers or 1
        self._known_labels: dict[str, NDArray[Any]] = {}
        self._start_files(self._fields, [*self._reader.lengths, self._padded], locals())
        if padded_sample is not None:
            try:
                self._padding = self._reader.schema.fitted(padded_sample, self._fields)
            except ValueError as error:
                raise ValueError(f"For 'MindDataset', 'padded_sample' is wrong: {error}.") from None
        shards = self.sampler.num_shards if isinstance(self.sampler, DistributedSampler) else 1
        if self._padded and self._length() % shards:
            need = f"such that it and the {self._reader.count} samples make {shards} equal shards"
            check.refuse("num_padded", need, num_padded)

    def _length(self) -> int:
        return self._reader.count + self._padded

    def _origin(self, position: int) -> object:
        return self._reader.origin(position) if position < self._reader.count else "'padded_sample'"

    def _read(self, position: int) -> Sequence[Any]:
        fields = self._reader.schema.fields
        if position >= self._reader.count:
            return [self._column_of(fields[name], x).copy() for name, x in self._padding.items()]
        try:
            values = self._reader.read(position, self._fields)
        except ValueError as error:
            raise DamagedFileError(str(error)) from None
        return [self._column_of(fields[name], value) for name, value in values.items()]

    def _labels(self, column: str) -> NDArray[Any]:
        reader = self._reader
        if column not in (scalars := [field.name for field in reader.schema.scalars]):
            raise ValueError(f"For 'PKSampler', 'class_column' must be among {scalars}.")
        if self._padded:
            raise ValueError("For 'MindDataset', 'padded_sample' cannot be used with a PKSampler.")
        if column not in self._known_labels:
            labels = [reader.read(n, [column])[column] for n in range(reader.count)]
            self._known_labels[column] = np.array(labels)
        return self._known_labels[column]

    def __getitem__(self, index: int) -> list[Any]:
        """The columns of one sample, by its place in the files, whatever the sampler."""
        if not 0 <= index < self._length():
            raise IndexError(f"There is no sample {index} among {self._length()}.")
        return list(self._read(index))
