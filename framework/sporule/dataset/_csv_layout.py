"""Finds the table in a CSV file, as people and spreadsheets save it."""

from __future__ import annotations

import contextlib
import csv
import itertools
import re
import reprlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sporule import log
from sporule.dataset._lines import Lines, complaint

_SEPARATORS = ",;\t|"
_SAMPLED_RECORDS = 100
_MOST_CHARACTERS = 1 << 26


class Record(NamedTuple):
    """A row's cells, its first line, and where its bytes start and end."""

    cells: list[str]
    line: int
    start: int
    end: int

    def is_title(self) -> bool:
        return not "".join(self.cells[1:]).strip()

    def is_spaced(self) -> bool:
        return len(self.cells) > 1 and all(x.startswith(" ") for x in self.cells[1:])

    def names_separator(self) -> bool:
        """Whether it is the first line that Excel takes, such as `sep=;`."""
        return self.line == 1 and re.fullmatch("sep=.?", self.cells[0]) is not None


def cells_in(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """A space after the separator's character stands for any number of them."""
    # The limit is the whole process's, and its default is shorter than many documents.
    csv.field_size_limit(max(csv.field_size_limit(), _MOST_CHARACTERS))
    return csv.reader(
        lines, delimiter=separator[0], skipinitialspace=len(separator) > 1, strict=True
    )


class _QuotingError(ValueError):
    pass


def records_in(path: Path, separator: str) -> Iterator[Record]:
    """The rows that are not empty."""
    lines, line, start = Lines(path), 1, 0
    try:
        for cells in cells_in(lines, separator):
            if "".join(cells).strip():
                yield Record(cells, line, start, lines.end)
            line, start = lines.number + 1, lines.end
    except csv.Error as error:
        cause = f"{error}. Is a quotation mark astray?"
        raise _QuotingError(f"{path}, line {line}: {cause}") from None


class Layout(NamedTuple):
    """`places` says which cell holds each column. The rows lie below the line `header_line`."""

    separator: str
    places: dict[str, int]
    header_line: int


def _sample(path: Path, separator: str) -> list[Record]:
    """The first rows. A wrong separator can break the quoting, which ends them early."""
    found = []
    with contextlib.suppress(_QuotingError):
        for record in itertools.islice(records_in(path, separator), _SAMPLED_RECORDS):
            found.append(record)
    return [record for record in found if not record.names_separator()]


def _below_titles(records: Sequence[Record]) -> Sequence[Record]:
    return list(itertools.dropwhile(Record.is_title, records))


def _agreement(records: Sequence[Record], names: Sequence[str] | None) -> float:
    """The share of the rows that have as many cells as the header, if it has several."""
    table = _below_titles(records)
    # A few titles are usual, but a file that is mostly such rows has one column.
    if not table or 2 * len(table) < len(records) - 3:
        return 0
    # Such a row is more likely a sentence in a table of one column, than a header below a title.
    if not names and records[0].is_title() and (len(table) == 1 or table[0].is_spaced()):
        return 0
    return sum(len(x.cells) == len(names or table[0].cells) for x in table) / len(table)


def _separator(path: Path, given: str, names: Sequence[str] | None) -> tuple[str, list[Record]]:
    """`given`, unless the rows do not make a table with it, and do with exactly one other."""
    records = _sample(path, given)
    if (names and len(names) == 1) or (agreement := _agreement(records, names)) == 1:
        return given, records
    samples = {x: _sample(path, x) for x in _SEPARATORS if x != given}
    better = [x for x in samples if _agreement(samples[x], names) > max(agreement, 0.5)]
    if len(better) > 1:
        line = _below_titles(samples[better[0]])[0].line
        raise complaint(path, line, f"the separator may be any of {better}. Give 'field_delim'")
    if not better:
        return given, records
    separator, records = better[0], samples[better[0]]
    if len(records[0].cells) == 1 and not names:
        raise complaint(
            path,
            records[0].line,
            f"it is either the header of one column, or a title above cells between {separator!r}. "
            "Give 'column_names' or 'field_delim'",
        )
    log.warning("%s: reading it with the separator %r, not %r.", path, separator, given)
    return separator, records


def _header(path: Path, records: Sequence[Record]) -> Record:
    """The first row, or the first below some titles, which fill only their first cell."""
    if not (first := records[0]).is_title():
        return first
    if not _agreement(records, None):
        stands_apart = [a.end < b.start for a, b in itertools.pairwise(records[:3])]
        if stands_apart == [True, False]:
            cause = "it is either a title or the header. Remove it, or the empty line below it"
            raise complaint(path, first.line, cause)
        return first
    header = _below_titles(records)[0]
    if any(re.fullmatch(r"[-+\d.,/: ]*\d", cell.strip()) for cell in header.cells):
        raise complaint(
            path,
            first.line,
            f"it is either a title, or a header that names too few columns for line {header.line}"
            ". Remove the title, or name each column",
        )
    log.warning("%s: line %d is the header, and what is above it is left out.", path, header.line)
    return header


def layout_of(path: Path, separator: str, names: Sequence[str] | None) -> Layout | None:
    """None if the file is empty. Where `names` are given, it has no header."""
    separator, records = _separator(path, separator, names)
    if names:
        return Layout(separator, {name: place for place, name in enumerate(names)}, 0)
    if not records:
        # This raises if bad quoting is what ended the sample.
        list(records_in(path, separator))
        return None
    if records[0].is_spaced():
        separator += " "
        records = _sample(path, separator) or records
    header = _header(path, records)
    titles = [cell.strip() for cell in header.cells]
    places = {name: place for place, name in enumerate(titles) if name}
    if repeated := [x for place, x in enumerate(titles) if x and places[x] != place]:
        raise complaint(path, header.line, f"two columns are named {reprlib.repr(repeated[0])}")
    # pandas writes its index as a first column with no name.
    if not titles[0] and any(x.cells[0].strip() for x in records if x.line > header.line):
        places = {"": 0} | places
    return Layout(separator, places, header.line)
