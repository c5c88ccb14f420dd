"""Reads the samples of MindRecord files by position."""

from __future__ import annotations

import bisect
import contextlib
import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sporule._core import check
from sporule.dataset._byte_ranges import File
from sporule.dataset._records.header import LENGTH_BYTES, Header, read_header
from sporule.dataset._records.index import index_path, read_index

_Path = str | os.PathLike[str]


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before a complaint."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _opened(path: _Path) -> tuple[File, Header]:
    file = File(path)
    with naming(file.path):
        return file, read_header(file)


def all_shards(path: _Path) -> list[tuple[File, Header]]:
    """The files that were written together with this one, in order."""
    file, header = _opened(path)
    names = header.shard_names
    if len(names) == 1:
        return [(file, header)]
    with naming(file.path):
        if file.path.name != names[header.shard_id]:
            raise ValueError(
                f"it was written as {names[header.shard_id]!r}, and its fellow shards are found "
                "by their first names. Pass a list of all the files"
            )
        if missing := [x for x in names if not os.path.isfile(file.path.parent / x)]:
            raise ValueError(f"its fellow shard {missing[0]!r} is missing")
        shards = [_opened(file.path.parent / name) for name in names]
        for number, (other, found) in enumerate(shards):
            if (found.shard_names, found.shard_id) != (names, number):
                raise ValueError(f"{other.path} was not written together with it")
    return _with_one_schema(shards)


def _with_one_schema(shards: list[tuple[File, Header]]) -> list[tuple[File, Header]]:
    first, expected = shards[0]
    for file, header in shards:
        if header.schema.fields != expected.schema.fields:
            raise ValueError(f"{file.path}: its schema is not that of {first.path}")
    return shards


class Reader:
    """A path stands for all its fellow shards, and a list for just the files in it."""

    def __init__(self, paths: _Path | Sequence[_Path]) -> None:
        if isinstance(paths, str | os.PathLike):
            shards = all_shards(paths)
        elif paths:
            shards = _with_one_schema(list(map(_opened, paths)))
        else:
            raise ValueError("The list of MindRecord files is empty.")
        self.schema = shards[0][1].schema
        self._files = [file for file, _ in shards]
        self._places = [read_index(file.path, header) for file, header in shards]
        self.lengths = list(map(len, self._places))
        self._starts = [0, *itertools.accumulate(self.lengths)]
        self.count = self._starts[-1]

    def chosen(self, argument: str, names: Sequence[str] | None) -> list[str]:
        """The fields that a caller asked for, by default all of them."""
        fields = list(self.schema.fields)
        if names and not (set(names) <= set(fields) and len(set(names)) == len(names)):
            check.refuse(argument, f"distinct names among {fields}", list(names))
        return list(names or fields)

    def _find(self, position: int) -> tuple[int, int]:
        shard = bisect.bisect_right(self._starts, position) - 1
        return shard, position - self._starts[shard]

    def origin(self, position: int) -> str:
        shard, row = self._find(position)
        return f"{row} of {self._files[shard].path}"

    def read(self, position: int, names: Sequence[str]) -> dict[str, Any]:
        shard, row = self._find(position)
        file, schema = self._files[shard], self.schema
        scalars = [x for x in schema.scalars if x.name in names]
        has_blobs = len(scalars) < len(names)
        try:
            spans = self._places[shard][row].tolist()[not scalars : 1 + has_blobs]
            records = [_content(file, data) for data in file.read_each(spans)]
            values = schema.read_raw(records[0], names) if scalars else {}
            if has_blobs:
                values |= schema.read_blob(records[-1], names)
        except ValueError as error:
            raise ValueError(f"{file.path}: sample {row} cannot be read: {error}") from None
        return {name: values[name] for name in names}


def _content(file: File, record: bytes) -> memoryview:
    if int.from_bytes(record[:LENGTH_BYTES], "little") != len(record) - LENGTH_BYTES:
        raise ValueError(f"its length is not the one in {index_path(file.path).name}")
    return memoryview(record)[LENGTH_BYTES:]
