"""Reading a file by position."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)


class File:
    """Holds nothing open, so threads and forks can share it, and there can be thousands."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        if not self.path.is_file():
            raise ValueError(f"{self.path}: no such file")
        self.size = self.path.stat().st_size

    def read(self, start: int, end: int) -> bytes:
        return self.read_each([(start, end)])[0]

    def read_each(self, spans: Sequence[Sequence[int]]) -> list[bytes]:
        """The bytes from each start to its end."""
        # A file object would take longer to make than a small record takes to read.
        number, parts = os.open(self.path, _FLAGS), []
        try:
            if os.lseek(number, 0, os.SEEK_END) != self.size:
                raise ValueError("it has changed since it was opened")
            for start, end in spans:
                if not 0 <= start <= end <= self.size:
                    raise ValueError(f"it is cut short: it has {self.size} bytes, and needs {end}")
                # Windows has no `os.pread`.
                os.lseek(number, start, os.SEEK_SET)
                parts.append(os.read(number, end - start))
        finally:
            os.close(number)
        return parts
