"""Reading a file by position."""

from __future__ import annotations

import os
from pathlib import Path


class File:
    """Holds nothing open, so threads and forks can share it, and there can be thousands."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        if not self.path.is_file():
            raise ValueError(f"{self.path}: no such file")
        self.size = self.path.stat().st_size

    def read(self, start: int, end: int) -> bytes:
        if not 0 <= start <= end <= self.size:
            raise ValueError(f"it is cut short: it has {self.size} bytes, and needs {end}")
        # Windows has no `os.pread`.
        with open(self.path, "rb", buffering=1024) as stream:
            if os.fstat(stream.fileno()).st_size != self.size:
                raise ValueError("it has changed since it was opened")
            stream.seek(start)
            return stream.read(end - start)
