"""Writes MindRecord files, so that no reader sees a sample before they are all committed."""

from __future__ import annotations

import contextlib
import os
import secrets
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sporule.dataset._records.header import LENGTH_BYTES, Group, Header, with_length
from sporule.dataset._records.index import check_index_fields, index_path, write_index
from sporule.dataset._records.reading import all_shards, naming
from sporule.dataset._records.schema import Schema
from sporule_runtime import system

HEADER_SIZE, PAGE_SIZE = 16 << 20, 32 << 20
# More than a page takes in the header.
_BYTES_PER_PAGE = 256


def _temporary(path: Path) -> Path:
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")


def _remove(paths: Sequence[Path], process: int) -> None:
    # A forked child also has the writer, and must leave its parent's files alone.
    if os.getpid() == process:
        for path in paths:
            path.unlink(missing_ok=True)


class _Shard:
    """A new file grows under another name. An old one grows where its header does not yet look.

    It is open only during a call, because a process may not open a thousand files.
    """

    def __init__(self, path: Path, header: Header, is_new: bool) -> None:
        self.path, self.header = path, header
        self.data = _temporary(path) if is_new else path
        self.index = _temporary(index_path(path))

    def _new_page(self) -> int:
        self.header.used.append(0)
        return len(self.header.used) - 1

    def _group_for(self, raw: bytes, blob: bytes) -> Group:
        header = self.header

        def fits(record: bytes, page: int) -> bool:
            return header.used[page] + LENGTH_BYTES + len(record) <= header.page_size

        last = header.groups[-1] if header.groups else None
        raw_page = last.raw_page if last and fits(raw, last.raw_page) else None
        if last and raw_page is not None and fits(blob, last.blob_page):
            return last
        blob_page = self._new_page()
        raw_page = self._new_page() if raw_page is None else raw_page
        header.groups.append(Group(blob_page, raw_page, header.used[raw_page]))
        if 2 * _BYTES_PER_PAGE * len(header.used) > header.header_size:
            # Refuse a header that overflows now, and not after hours of writing.
            header.encoded()
        return header.groups[-1]

    def add(self, records: Sequence[tuple[bytes, bytes, int]]) -> None:
        header = self.header
        with naming(self.path), self.data.open("r+b") as stream:
            for raw, blob, saved in records:
                group = self._group_for(raw, blob)
                for page, record in ((group.raw_page, raw), (group.blob_page, blob)):
                    stream.seek(header.start_of(page) + header.used[page])
                    header.used[page] += stream.write(with_length(record))
                group.count += 1
                header.saved_bytes += saved

    def prepare(self) -> bytes:
        """Put all but the header on the disk, and give the header."""
        with naming(self.path), self.data.open("r+b") as stream:
            os.fsync(stream.fileno())
            write_index(self.index, stream, self.header)
            return self.header.encoded()

    def write_header(self, encoded: bytes) -> None:
        with self.data.open("r+b") as stream:
            stream.write(encoded)
            stream.flush()
            os.fsync(stream.fileno())


class Writer:
    def __init__(self, shards: list[_Shard], overwrites: bool) -> None:
        self._shards, self._overwrites = shards, overwrites
        self._new = [shard for shard in shards if shard.data != shard.path]
        self._turn = 0
        temporaries = [shard.index for shard in shards] + [shard.data for shard in self._new]
        self.discard = weakref.finalize(self, _remove, temporaries, os.getpid())
        self._refuse_existing()
        with self._working():
            for shard in self._new:
                shard.path.parent.mkdir(parents=True, exist_ok=True)
                shard.data.touch(exist_ok=False)

    def _refuse_existing(self) -> None:
        for shard in self._new:
            for path in (shard.path, index_path(shard.path)):
                if path.is_dir() or (path.exists() and not self._overwrites):
                    raise FileExistsError(
                        f"{path} exists. Remove it, or give FileWriter 'overwrite=True'."
                    )

    @contextlib.contextmanager
    def _working(self) -> Iterator[None]:
        """After a failure, such as a full disk, what was written must not be committed."""
        if not self.discard.alive:
            raise RuntimeError(
                f"{self._shards[0].path}: the writer has committed or failed. "
                "To add to committed files, use 'FileWriter.open_for_append'."
            )
        try:
            yield
        except BaseException:
            self.discard()
            raise

    def _records(self, samples: Sequence[Any], first: int) -> Iterator[tuple[bytes, bytes, int]]:
        header = self._shards[0].header
        for number, sample in enumerate(samples, first):
            try:
                raw, blob, saved = header.schema.records(sample)
                if (size := LENGTH_BYTES + max(len(raw), len(blob))) > header.page_size:
                    raise ValueError(
                        f"it takes {size} bytes, and a page has {header.page_size}. "
                        "Give FileWriter's 'set_page_size' a larger size"
                    )
            except ValueError as error:
                path = self._shards[0].path
                raise ValueError(f"{path}: cannot write sample {number}: {error}.") from None
            yield raw, blob, saved

    def write(self, samples: Sequence[Any], spreads: bool = True, first: int = 0) -> None:
        """Give each shard an even share, or else the next shard all.

        If a sample does not fit, nothing is written. The error counts samples from `first`.
        """
        records, count = list(self._records(samples, first)), len(self._shards)
        ways, start = count if spreads else 1, 0
        share, spare = divmod(len(records), ways)
        with self._working():
            for number, shard in enumerate(self._shards):
                # The shards take turns at the odd samples, so they stay level.
                place = (number - self._turn) % count
                if size := (place < ways) * share + (place < spare):
                    shard.add(records[start : start + size])
                    start += size
        self._turn += spare if spreads else 1

    def commit(self) -> None:
        """At every step, the files are the old ones, the new ones, or ones that are refused."""
        if self.discard.alive:
            self._refuse_existing()
        with self._working():
            headers = {shard: shard.prepare() for shard in self._shards}
            for shard in self._new:
                shard.write_header(headers.pop(shard))
            with system.deferring_signals():
                for shard in self._new:
                    shard.path.unlink(missing_ok=True)
                for shard in self._shards:
                    shard.index.replace(index_path(shard.path))
                for shard in self._new:
                    shard.data.replace(shard.path)
                for shard, encoded in headers.items():
                    shard.write_header(encoded)
        self.discard()


def shard_paths(name: str | os.PathLike[str], count: int) -> list[Path]:
    path, digits = Path(name).expanduser().absolute(), len(str(count - 1))
    return [path] if count == 1 else [Path(f"{path}{n:0{digits}}") for n in range(count)]


def creating(
    paths: Sequence[Path],
    schema: Schema,
    index_fields: Sequence[str] = (),
    sizes: tuple[int, int] = (HEADER_SIZE, PAGE_SIZE),
    overwrites: bool = False,
    are_linked: bool = True,
) -> Writer:
    """A writer of new files. By default every scalar is indexed."""
    indexed, shards = list(index_fields) or [field.name for field in schema.scalars], []
    names = [path.name for path in paths]
    for number, path in enumerate(paths):
        place = (names, number) if are_linked else ([path.name], 0)
        shards.append(_Shard(path, Header(schema, indexed, *place, *sizes), is_new=True))
    with naming(paths[0]):
        check_index_fields(shards[0].header)
        shards[0].header.encoded()
    return Writer(shards, overwrites)


def appending(path: str | os.PathLike[str]) -> Writer:
    """A writer that adds to a file and its fellow shards. It does not need their indexes."""
    shards = [_Shard(file.path, header, is_new=False) for file, header in all_shards(path)]
    for shard in shards:
        # A lone file may have been renamed.
        shard.header.shard_names[shard.header.shard_id] = shard.path.name
        with naming(shard.path):
            check_index_fields(shard.header)
    return Writer(shards, overwrites=True)
