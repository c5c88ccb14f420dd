"""The SQLite file beside each data file, which says where each sample's records lie."""

from __future__ import annotations

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from sporule.dataset._byte_ranges import File
from sporule.dataset._records.header import LENGTH_BYTES, Header

_RAW = "PAGE_ID_RAW", "PAGE_OFFSET_RAW", "PAGE_OFFSET_RAW_END"
_BLOB = "PAGE_ID_BLOB", "PAGE_OFFSET_BLOB", "PAGE_OFFSET_BLOB_END"
_SELECT = f"SELECT ROW_ID, {', '.join(_RAW + _BLOB)} FROM INDEXES LIMIT ?"
_SQL_TYPES = {"int": "INTEGER", "flo": "REAL", "str": "TEXT"}


def index_path(data: Path) -> Path:
    return data.with_name(f"{data.name}.db")


def _table(file: File, header: Header) -> NDArray[np.int64]:
    address = f"{file.path.as_uri()}?mode=ro&immutable=1"
    with contextlib.closing(sqlite3.connect(address, uri=True)) as database:
        # A database can hold code, as a view does, so its size bounds the time and the memory.
        database.set_progress_handler(lambda: 1, min(10 * file.size + 1000, 2**31 - 1))
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, min(file.size + 1000, 2**31 - 1))
        names = database.execute("SELECT NAME FROM SHARD_NAME LIMIT 1").fetchall()
        if [PureWindowsPath(x).name for (x,) in names] != [header.shard_names[header.shard_id]]:
            raise ValueError("it belongs to another data file")
        return np.fromiter(database.execute(_SELECT, [header.count() + 1]), (np.int64, 7))


def _places(table: NDArray[np.int64], header: Header) -> NDArray[np.int64]:
    if len(table) != header.count():
        raise ValueError(f"it does not list the {header.count()} samples of the data file")
    order = np.argsort(table[:, 0])
    if (table[order, 0] != np.arange(len(table))).any():
        raise ValueError("its rows are not numbered in order")
    pages, starts, ends = (table[order, first::3] for first in (1, 2, 3))
    expected = np.array([(x.raw_page, x.blob_page) for x in header.groups], int).reshape(-1, 2)
    if (pages != np.repeat(expected, [x.count for x in header.groups], axis=0)).any():
        raise ValueError("its pages are not those of the data file")
    if ((starts < 0) | (starts >= ends) | (ends > np.array(header.used, int)[pages])).any():
        raise ValueError("it has a record outside its page")
    return np.stack([starts, ends], axis=2) + header.start_of(pages)[..., None]


def read_index(data: Path, header: Header) -> NDArray[np.int64]:
    """For each sample, where its raw record and its blob record start and end in the data file."""
    file = File(index_path(data))
    try:
        return _places(_table(file, header), header)
    except (sqlite3.Error, ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"{file.path}: the index is damaged: {error}") from None


def _create_tables(database: sqlite3.Connection, header: Header) -> None:
    columns = [f"{name} INT NOT NULL" for name in ("ROW_ID", *_RAW, "ROW_GROUP_ID", *_BLOB)]
    key = ["ROW_ID", *(f"INC_{number}" for number in range(len(header.index_fields)))]
    for counter, name in zip(key[1:], header.index_fields):
        # A name cannot be a parameter. The schema lets it hold only letters, digits and '_'.
        kind = _SQL_TYPES[header.schema.fields[name].type[:3]]
        columns += [f"{counter} INT", f'"{name}_0" {kind}']
    database.execute(f"CREATE TABLE INDEXES({', '.join(columns)}, PRIMARY KEY({', '.join(key)}))")
    database.execute("CREATE TABLE SHARD_NAME(NAME TEXT NOT NULL)")


def check_index_fields(header: Header) -> None:
    """SQLite ignores the case of names, and limits their number."""
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        try:
            _create_tables(database, header)
        except sqlite3.Error as error:
            raise ValueError(
                f"the fields cannot all be indexed ({error}). Choose some with 'add_index'"
            ) from None


def _record_end(data: BinaryIO, header: Header, page: int, offset: int) -> int:
    """Leaves `data` at the record's content."""
    data.seek(header.start_of(page) + offset)
    end = offset + LENGTH_BYTES + int.from_bytes(data.read(LENGTH_BYTES), "little")
    if end > header.used[page]:
        raise ValueError(f"it is damaged: a record runs past the end of page {page}")
    return end


def _rows(data: BinaryIO, header: Header) -> Iterator[list[Any]]:
    number = 0
    for group_id, group in enumerate(header.groups):
        raw, blob = group.raw_offset, 0
        for _ in range(group.count):
            blob_end = _record_end(data, header, group.blob_page, blob)
            raw_end = _record_end(data, header, group.raw_page, raw)
            record = memoryview(data.read(raw_end - raw - LENGTH_BYTES))
            values = header.schema.read_raw(record, header.index_fields)
            row = [number, group.raw_page, raw, raw_end, group_id, group.blob_page, blob, blob_end]
            yield row + [x for name in header.index_fields for x in (0, values[name])]
            number, raw, blob = number + 1, raw_end, blob_end


def write_index(path: Path, data: BinaryIO, header: Header) -> None:
    """Make a new index, by walking the records of the data file."""
    marks = ", ".join("?" * (8 + 2 * len(header.index_fields)))
    try:
        with contextlib.closing(sqlite3.connect(path)) as database, database:
            # The file is a temporary one, which is thrown away if this fails.
            database.execute("PRAGMA journal_mode = OFF")
            database.execute("BEGIN")
            _create_tables(database, header)
            name = header.shard_names[header.shard_id]
            database.execute("INSERT INTO SHARD_NAME VALUES(?)", [name])
            database.executemany(f"INSERT INTO INDEXES VALUES({marks})", _rows(data, header))
    except sqlite3.OperationalError as error:
        raise OSError(f"{path}: {error}") from None
