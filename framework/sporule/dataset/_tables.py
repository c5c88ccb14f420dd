"""Datasets of text files and CSV files. Only the places of their rows are kept in memory."""

from __future__ import annotations

import array
import bisect
import glob
import io
import itertools
import math
import os
import re
import reprlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporule._core import check
from sporule._core.check import Count
from sporule.dataset._byte_ranges import File
from sporule.dataset._csv_layout import Layout, cells_in, layout_of, records_in
from sporule.dataset._lines import Lines, complaint
from sporule.dataset._many_files import DamagedFileError, ManyFiles
from sporule.dataset._samplers import DistributedSampler, Shuffle

_Patterns = str | os.PathLike[str] | tuple[str | os.PathLike[str], ...]
# A row's first line, and where its bytes start and end.
_Place = tuple[int, int, int]
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


def _files(patterns: _Patterns) -> list[File]:
    paths = []
    for pattern in map(os.path.expanduser, patterns if isinstance(patterns, tuple) else [patterns]):
        # A file's own name may hold brackets.
        found = [pattern] if os.path.isfile(pattern) else glob.glob(pattern, recursive=True)
        if not (found := list(filter(os.path.isfile, found))):
            check.refuse("dataset_files", "files, or patterns that match some", repr(pattern))
        paths += found
    if not paths:
        check.refuse("dataset_files", "at least one file", "none")
    return list(map(File, sorted(paths)))


class _RunSampler(DistributedSampler):
    """Gives each shard a run of consecutive rows, as MindSpore does for text."""

    def _choose(self, count: int, generator: np.random.Generator) -> NDArray[np.int64]:
        rows = np.resize(np.arange(count), (self.num_shards, -(-count // self.num_shards)))
        return rows[self.shard_id]


class _TextRows(ManyFiles):
    def _start_rows(
        self,
        names: Sequence[str],
        files: list[File],
        places: Iterable[Iterable[_Place]],
        given: dict[str, Any],
    ) -> None:
        self._files = files
        self._rows_at = [array.array("q", itertools.chain.from_iterable(x)) for x in places]
        lengths = [len(rows) // 3 for rows in self._rows_at]
        self._starts = [0, *itertools.accumulate(lengths)]
        self._start_files(names, lengths, given)
        if isinstance(old := self.sampler, DistributedSampler) and not old.shuffle:
            self.sampler = _RunSampler(old.num_shards, old.shard_id, False, old.num_samples)
            self.sampler.child_sampler = old.child_sampler

    def _length(self) -> int:
        return self._starts[-1]

    def _find(self, position: int) -> tuple[int, Sequence[int]]:
        number = bisect.bisect_right(self._starts, position) - 1
        first = 3 * (position - self._starts[number])
        return number, self._rows_at[number][first : first + 3]

    def _origin(self, position: int) -> object:
        number, (line, _, _) = self._find(position)
        return f"{self._files[number].path}, line {line}"

    def _columns_in(self, text: str, file_number: int) -> Sequence[Any]:
        raise NotImplementedError

    def _read(self, position: int) -> Sequence[Any]:
        number, (_, start, end) = self._find(position)
        try:
            return self._columns_in(
                self._files[number].read(start, end).decode("utf-8-sig"), number
            )
        except ValueError as error:
            raise DamagedFileError(f"{self._origin(position)}: {error}.") from None


def _places_of_lines(file: File) -> Iterator[_Place]:
    lines, start = Lines(file.path), 0
    for line in lines:
        if line.rstrip("\r\n"):
            yield lines.number, start, lines.end
        start = lines.end


class TextFileDataset(_TextRows):
    """The lines of UTF-8 files, as the column "text". Empty lines are left out.

    `dataset_files` may hold patterns such as "*.txt". By default the lines are shuffled.
    """

    @check.arguments
    def __init__(
        self,
        dataset_files: _Patterns,
        num_samples: Any = None,
        num_parallel_workers: Count | None = None,
        shuffle: Any = Shuffle.GLOBAL,
        num_shards: Any = None,
        shard_id: Any = None,
        cache: Any = None,
    ) -> None:
        files = _files(dataset_files)
        self._start_rows(["text"], files, map(_places_of_lines, files), locals())

    def _columns_in(self, text: str, file_number: int) -> Sequence[Any]:
        return [np.array(text.rstrip("\r\n"))]


def _integer(cell: str) -> int:
    # pandas writes 3 as 3.0 in a column that once had a gap.
    found = re.fullmatch(r"\s*([-+]?\d+)(\.0)?\s*", cell)
    if not (found and -(2**31) <= (number := int(found[1])) < 2**31):
        raise ValueError
    return number


def _float(cell: str) -> float:
    if "_" in cell or _LARGEST_FLOAT32 < abs(number := float(cell)) < math.inf:
        raise ValueError
    return number


# For each kind of default, how a cell is read, its dtype, and what an error says that it must be.
_KINDS: dict[type, tuple[Callable[[str], Any], Any, str]] = {
    int: (_integer, np.int32, "a whole number that fits int32, such as 1234"),
    float: (_float, np.float32, "a number that fits float32, such as 1234.5"),
    str: (str, None, "text"),
}


class CSVDataset(_TextRows):
    """The rows of UTF-8 CSV files. By default they are shuffled.

    Without `column_names`, each file starts with a header. The type of each of `column_defaults`
    makes its column int32, float32 or text, and the columns after those are text.
    """

    @check.arguments
    def __init__(
        self,
        dataset_files: _Patterns,
        field_delim: str | None = ",",
        column_defaults: tuple[int | float | str, ...] | None = None,
        column_names: tuple[str, ...] | None = None,
        num_samples: Any = None,
        num_parallel_workers: Count | None = None,
        shuffle: Any = Shuffle.GLOBAL,
        num_shards: Any = None,
        shard_id: Any = None,
        cache: Any = None,
    ) -> None:
        separator = "," if field_delim is None else field_delim
        if len(separator) != 1 or separator in '"\r\n':
            check.refuse("field_delim", "one character, not a quote or a newline", repr(separator))
        if column_names and len(set(column_names)) < len(column_names):
            check.refuse("column_names", "all different", list(column_names))
        every_file = _files(dataset_files)
        found = [(x, layout_of(x.path, separator, column_names)) for x in every_file]
        files = [file for file, layout in found if layout]
        self._layouts = [layout for _, layout in found if layout]
        if not files:
            raise ValueError(f"{every_file[0].path}: it is empty, and so has no header.")
        names, defaults = list(self._layouts[0].places), column_defaults or ()
        if len(defaults) > len(names):
            need = f"no more than the columns of {files[0].path}, which are {names}"
            check.refuse("column_defaults", need, list(defaults))
        kinds = [_KINDS.get(type(x), _KINDS[str]) for x in defaults]
        self._kinds = dict.fromkeys(names, _KINDS[str]) | dict(zip(names, kinds))
        self._start_rows(names, files, map(self._checked_rows, files, self._layouts), locals())

    def _values(self, cells: Sequence[str], layout: Layout) -> list[Any]:
        places = layout.places
        if len(cells) != len(places) or max(places.values()) >= len(cells):
            _require_empty_surplus(cells, layout)
        values = []
        for name, (parse, _, need) in self._kinds.items():
            try:
                values.append(parse(cells[places[name]]))
            except ValueError:
                cell = reprlib.repr(cells[places[name]])
                raise ValueError(f"{name!r} must be {need}, but is {cell}") from None
        return values

    def _checked_rows(self, file: File, layout: Layout) -> Iterator[_Place]:
        if layout.places.keys() != self._kinds.keys():
            cause = f"its columns are {list(layout.places)}, not {list(self._kinds)} as before"
            raise complaint(file.path, layout.header_line, cause)
        header = None
        for cells, line, start, end in records_in(file.path, layout.separator):
            if line == layout.header_line and len(layout.places) > 1:
                header = cells
            # Files that were joined repeat their header.
            if line > layout.header_line and cells != header:
                try:
                    self._values(cells, layout)
                except ValueError as error:
                    raise complaint(file.path, line, error) from None
                yield line, start, end

    def _columns_in(self, text: str, file_number: int) -> Sequence[Any]:
        layout = self._layouts[file_number]
        cells = next(cells_in(io.StringIO(text, newline=None), layout.separator))
        values = self._values(cells, layout)
        return [np.array(x, dtype) for x, (_, dtype, _) in zip(values, self._kinds.values())]


def _require_empty_surplus(cells: Sequence[str], layout: Layout) -> None:
    """Spreadsheets write empty cells beside a table."""
    named = set(layout.places.values())
    if max(named) >= len(cells) or any(x.strip() for n, x in enumerate(cells) if n not in named):
        source = (
            f"the header on line {layout.header_line}" if layout.header_line else "'column_names'"
        )
        raise ValueError(
            f"its cells {reprlib.repr(cells)} do not fit the columns "
            f"{reprlib.repr(list(layout.places))}, which {source} names"
        )
