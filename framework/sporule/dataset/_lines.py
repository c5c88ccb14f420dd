"""The lines of a text file, with the places where they lie."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path


class Lines:
    """Gives each line with its ending. `number` counts those given, and `end` their bytes."""

    def __init__(self, path: Path) -> None:
        self.path, self.number, self.end = path, 0, 0

    def __iter__(self) -> Iterator[str]:
        # Bad bytes are let through, so that the line that holds them can be named.
        with self.path.open(encoding="utf-8", errors="surrogateescape", newline="") as stream:
            for line in stream:
                self.number += 1
                try:
                    data = line.encode()
                except UnicodeEncodeError:
                    data = None
                if data is None or b"\0" in data:
                    cause = "it is not UTF-8, or holds a NUL. Save the file as UTF-8"
                    raise complaint(self.path, self.number, cause)
                self.end += len(data)
                yield line.removeprefix("\ufeff")


def complaint(path: Path, line: int, cause: object) -> ValueError:
    return ValueError(f"{path}, line {line}: {cause}.")
