"""The header of a data file, which holds its schema and lists its pages."""

from __future__ import annotations

import dataclasses
import json
import reprlib
from pathlib import PureWindowsPath
from typing import Any

from sporule.dataset._byte_ranges import File
from sporule.dataset._records.schema import Schema

HEADER_SIZES = range(16 << 10, (128 << 20) + 1)
PAGE_SIZES = range(32 << 10, (256 << 20) + 1)
# The header and each record start with their length.
LENGTH_BYTES = 8
_VERSION = "3.0"
_OFFSETS = range(2**48)


def with_length(data: bytes) -> bytes:
    return len(data).to_bytes(LENGTH_BYTES, "little") + data


@dataclasses.dataclass
class Group:
    """Consecutive samples. Their blobs have a page to themselves, and their raw records lie
    together in a page that other groups may share.
    """

    blob_page: int
    raw_page: int
    raw_offset: int
    count: int = 0


@dataclasses.dataclass
class Header:
    schema: Schema
    index_fields: list[str]
    shard_names: list[str]
    shard_id: int
    header_size: int
    page_size: int
    saved_bytes: int = 0
    groups: list[Group] = dataclasses.field(default_factory=list)
    # How many bytes of each page are in use.
    used: list[int] = dataclasses.field(default_factory=list)

    def count(self) -> int:
        return sum(group.count for group in self.groups)

    def start_of(self, page: Any) -> Any:
        return self.header_size + page * self.page_size

    def end(self) -> int:
        return self.start_of(len(self.used) - 1) + self.used[-1] if self.used else 0

    def _pages(self) -> list[dict[str, Any]]:
        pages: list[dict[str, Any]] = [
            {"page_id": number, "page_size": used, "page_type": "RAW_DATA", "row_group_ids": []}
            | {"shard_id": self.shard_id, "start_row_id": 0, "end_row_id": 0}
            for number, used in enumerate(self.used)
        ]
        row = 0
        for number, group in enumerate(self.groups):
            blobs = pages[group.blob_page]
            blobs.update(page_type="BLOB_DATA", page_type_id=number, start_row_id=row)
            blobs.update(row_group_ids=[{"id": 0, "offset": 0}], end_row_id=row + group.count)
            pages[group.raw_page]["row_group_ids"] += [{"id": number, "offset": group.raw_offset}]
            row += group.count
        for number, page in enumerate(x for x in pages if x["page_type"] == "RAW_DATA"):
            page["page_type_id"] = number
        return pages

    def encoded(self) -> bytes:
        blobs, indexed = [x.name for x in self.schema.blobs], self.index_fields
        schema = {"blob_fields": blobs, "desc": self.schema.description}
        content = {
            "header_size": self.header_size,
            "index_fields": [{"index_field": name, "schema_id": 0} for name in indexed] or None,
            "page": self._pages() or None,
            "page_size": self.page_size,
            "compression_size": max(self.saved_bytes, 0),
            "schema": [schema | {"schema": self.schema.content()}],
            "shard_addresses": self.shard_names,
            "shard_id": self.shard_id,
            "statistics": None,
            "version": _VERSION,
        }
        data = with_length(json.dumps(content, separators=(",", ":")).encode())
        if len(data) > self.header_size:
            raise ValueError(
                f"the header needs {len(data)} bytes, and has room for {self.header_size}. "
                "Give 'set_header_size' or 'set_page_size' a larger size"
            )
        return data


def _member(holder: Any, key: str, allowed: range | type) -> Any:
    value = holder.get(key) if isinstance(holder, dict) else None
    if allowed is list and value is None:
        return []
    if type(value) is allowed or (
        isinstance(allowed, range) and type(value) is int and value in allowed
    ):
        return value
    raise ValueError(f"its header is damaged: {key!r} is {reprlib.repr(value)}")


def _require(holds: bool, key: str) -> None:
    if not holds:
        raise ValueError(f"its header is damaged: {key!r} does not agree with the rest")


def _json_in(file: File) -> Any:
    start = file.read(0, min(LENGTH_BYTES + 1, file.size))
    length = int.from_bytes(start[:LENGTH_BYTES], "little")
    if start.startswith(b"SQLite"):
        raise ValueError("it is an index. Name the data file, which has no '.db' at its end")
    if start[LENGTH_BYTES:] != b"{" or length >= HEADER_SIZES.stop:
        raise ValueError("it does not start with a MindRecord header")
    text = file.read(LENGTH_BYTES, LENGTH_BYTES + length)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"its header is damaged: {error}") from None


def _add_pages(header: Header, pages: list[Any]) -> None:
    counts: dict[int, int] = {}
    within_page, raw_places, row = range(header.page_size + 1), {}, 0
    for number, page in enumerate(pages):
        _member(page, "page_id", range(number, number + 1))
        header.used.append(used := _member(page, "page_size", within_page))
        if (kind := _member(page, "page_type", str)) == "BLOB_DATA":
            _member(page, "page_type_id", range(len(counts), len(counts) + 1))
            _member(page, "start_row_id", range(row, row + 1))
            end = _member(page, "end_row_id", range(row, row + used // LENGTH_BYTES + 1))
            counts[number], row = end - row, end
            continue
        _require(kind == "RAW_DATA", "page_type")
        for group in _member(page, "row_group_ids", list):
            offset = _member(group, "offset", range(used + 1))
            raw_places[_member(group, "id", _OFFSETS)] = number, offset
    _require(sorted(raw_places) == list(range(len(counts))), "row_group_ids")
    for number, (page, count) in enumerate(counts.items()):
        header.groups.append(Group(page, *raw_places[number], count))


def read_header(file: File) -> Header:
    """Every page that it lists lies within the file."""
    content = _json_in(file)
    if (version := _member(content, "version", str)) != _VERSION:
        raise ValueError(f"its format has the version {reprlib.repr(version)}, not {_VERSION!r}")
    _require(len(schemas := _member(content, "schema", list)) == 1, "schema")
    schema = Schema(_member(schemas[0], "schema", dict), _member(schemas[0], "desc", str))
    blobs = _member(schemas[0], "blob_fields", list)
    _require(blobs == [field.name for field in schema.blobs], "blob_fields")
    indexed = [_member(x, "index_field", str) for x in _member(content, "index_fields", list)]
    _require(set(indexed) <= {field.name for field in schema.scalars}, "index_fields")
    addresses = _member(content, "shard_addresses", list)
    _require(all(isinstance(x, str) for x in addresses), "shard_addresses")
    header = Header(
        schema,
        indexed,
        # Shards lie in one folder. This kind of path knows both kinds of slash.
        [PureWindowsPath(x).name for x in addresses],
        _member(content, "shard_id", range(len(addresses))),
        _member(content, "header_size", HEADER_SIZES),
        _member(content, "page_size", PAGE_SIZES),
        _member({"compression_size": 0} | content, "compression_size", int),
    )
    _add_pages(header, _member(content, "page", list))
    if header.end() > file.size:
        raise ValueError(f"it is cut short: it has {file.size} bytes, and needs {header.end()}")
    return header
