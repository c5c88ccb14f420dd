"""Writes and reads MindRecord files sample by sample. `dataset.MindDataset` trains from them."""

from __future__ import annotations

import enum
import os
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Self

from sporule._core import check, exports
from sporule._core.check import Count
from sporule.dataset._records import header, reading, writing
from sporule.dataset._records.schema import Schema

__all__ = ["FAILED", "SUCCESS", "FileReader", "FileWriter"]
__getattr__ = exports.absent(__name__)


class _Status(enum.IntEnum):
    SUCCESS = 0
    FAILED = 1


SUCCESS, FAILED = _Status.SUCCESS, _Status.FAILED


def _within(allowed: range) -> check.Limit:
    return check.Limit(f"in [{allowed[0]}, {allowed[-1]}]", lambda number: number in allowed)


# MindSpore cannot append to a file with other sizes.
_ALIGNED = check.Limit("a multiple of 4", lambda size: size % 4 == 0)
_HeaderSize = Annotated[int, _within(header.HEADER_SIZES), _ALIGNED]
_PageSize = Annotated[int, _within(header.PAGE_SIZES), _ALIGNED]


class FileWriter:
    """Writes samples to `shard_num` files, each with an index. They appear only at `commit`.

    One file has the name `file_name`. Several have their number added to it.
    """

    @check.arguments
    def __init__(
        self,
        file_name: str | os.PathLike[str],
        shard_num: Annotated[int, _within(range(1, 1001))] = 1,
        overwrite: bool = False,
    ) -> None:
        if not os.path.basename(file_name):
            check.refuse("file_name", "the name of a file", repr(file_name))
        self._paths, self._overwrites = writing.shard_paths(file_name, shard_num), overwrite
        self._header_size, self._page_size = writing.HEADER_SIZE, writing.PAGE_SIZE
        self._schema: Schema | None = None
        self._indexed: list[str] = []
        self._writer: writing.Writer | None = None
        self._is_parallel: bool | None = None
        self._is_committed = self._appends = False

    @classmethod
    def open_for_append(cls, file_name: str | os.PathLike[str]) -> Self:
        """A writer that adds samples to a file and its fellow shards. It can commit many times."""
        writer = cls(file_name)
        writer._writer, writer._appends = writing.appending(file_name), True
        return writer

    def _require_unstarted(self, method: str) -> None:
        if self._writer is not None:
            raise RuntimeError(f"'{method}' must come before the first sample of a new file.")

    def _known_schema(self) -> Schema:
        if self._schema is None:
            raise RuntimeError("The FileWriter has no schema. Call 'add_schema' first.")
        return self._schema

    @check.arguments
    def add_schema(self, content: dict[str, Any], desc: str | None = None) -> None:
        """Declare the fields, as in `{"ids": {"type": "int32", "shape": [-1]}}`.

        A type is "int32", "int64", "float32", "float64", "string" or "bytes". Numbers may have a
        shape, in which one size may be -1 and then varies between samples.
        """
        self._require_unstarted("add_schema")
        if self._schema is not None:
            raise RuntimeError("A MindRecord file has one schema, and this writer has it already.")
        try:
            self._schema = Schema(content, desc or "")
        except ValueError as error:
            raise ValueError(f"For 'FileWriter.add_schema', {error}.") from None

    @check.arguments
    def add_index(self, index_fields: Sequence[str]) -> None:
        """Choose the scalars and strings that the index holds copies of, by default all."""
        self._require_unstarted("add_index")
        scalars = [field.name for field in self._known_schema().scalars]
        if not index_fields or not set(index_fields) <= set(scalars):
            check.refuse("index_fields", f"some of {scalars}", list(index_fields))
        self._indexed = list(dict.fromkeys([*self._indexed, *index_fields]))

    @check.arguments
    def set_header_size(self, header_size: _HeaderSize) -> None:
        """Set the bytes that are kept for the schema and the list of pages, by default 16 MiB."""
        self._require_unstarted("set_header_size")
        self._header_size = header_size

    @check.arguments
    def set_page_size(self, page_size: _PageSize) -> None:
        """Set the bytes in a page, by default 32 MiB. No sample can be larger than a page."""
        self._require_unstarted("set_page_size")
        self._page_size = page_size

    def _started(self) -> writing.Writer:
        if self._appends and self._is_committed:
            self._writer, self._is_committed = writing.appending(self._paths[0]), False
        if self._writer is None:
            self._writer = writing.creating(
                self._paths,
                self._known_schema(),
                self._indexed,
                (self._header_size, self._page_size),
                self._overwrites,
                are_linked=not self._is_parallel,
            )
        return self._writer

    @check.arguments
    def write_raw_data(self, raw_data: Sequence[Any], parallel_writer: bool = False) -> None:
        """Add a list of samples, each a dict. If one does not fit the schema, none is written.

        The list is divided among the shards. With `parallel_writer`, it all goes to the next
        shard, and each shard is a dataset of its own.
        """
        if self._is_parallel not in (None, parallel_writer):
            check.refuse("parallel_writer", "the same in every call", parallel_writer)
        self._is_parallel = parallel_writer
        self._started().write(raw_data, spreads=not parallel_writer)

    def commit(self) -> None:
        """Write the indexes, and let readers see the samples."""
        if not self._is_committed:
            self._started().commit()
            self._is_committed = True


class FileReader:
    """Reads the samples of MindRecord files in order, as the dicts that were written.

    One path stands for all the shards that were written with it, and a list for just its files.
    """

    @check.arguments
    def __init__(
        self,
        file_name: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
        num_consumer: Count = 4,
        columns: Sequence[str] | None = None,
        operator: Any = None,
    ) -> None:
        self._reader = reading.Reader(file_name)
        self._fields = self._reader.chosen("columns", columns)
        self._next = 0

    def get_next(self) -> Iterator[dict[str, Any]]:
        """The samples that have not yet been read."""
        while self._next < self._reader.count:
            self._next += 1
            yield self._reader.read(self._next - 1, self._fields)

    def schema(self) -> dict[str, dict[str, Any]]:
        """The fields, as `FileWriter.add_schema` takes them."""
        return self._reader.schema.content()

    def len(self) -> int:
        """The number of samples."""
        return self._reader.count

    def close(self) -> None:
        """Stop reading."""
        self._next = self._reader.count
