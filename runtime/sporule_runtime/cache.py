"""The disk cache of compiled kernels. Any entry may be lost: it is then compiled again."""

import contextlib
import hashlib
import os
import shutil
import stat
import tempfile
import time
import warnings
from pathlib import Path

from sporule_runtime import system

_CHECKSUM_BYTES = 32
# About twenty thousand kernels.
MOST_BYTES = 1 << 28
_ABANDONED_SECONDS = 3600

# What this process may write before it next takes the folder's size.
_unmeasured_bytes = 0


def folder() -> Path:
    if chosen := os.environ.get("SPORULE_CACHE_DIR"):
        return Path(chosen)
    return system.cache_home() / "sporule"


def _trusted_folder() -> Path:
    """Entries are machine code, so whoever can write to the folder could run code as the user."""
    path = folder() / "kernels"
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if system.others_can_write(path):
        warnings.warn(f"Others can write to {path}, so kernels are not cached.", stacklevel=1)
        raise PermissionError(path)
    return path


def _checksum(key: str, entry: bytes) -> bytes:
    return hashlib.sha256(key.encode() + entry).digest()


def has(key: str) -> bool:
    return os.path.exists(folder() / "kernels" / key)


def read(key: str) -> bytes | None:
    try:
        content = (path := _trusted_folder() / key).read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    checksum, entry = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
    return entry if checksum == _checksum(key, entry) else None


def write(key: str, entry: bytes) -> None:
    """Store an entry atomically. A full or read-only disk only costs a later compile."""
    global _unmeasured_bytes
    with contextlib.suppress(OSError):
        path = _trusted_folder()
        _unmeasured_bytes -= len(entry)
        if _unmeasured_bytes < 0:
            _unmeasured_bytes = MOST_BYTES // 16
            _trim(path, MOST_BYTES - MOST_BYTES // 8)
        with tempfile.TemporaryDirectory(dir=path) as staging:
            staged = Path(staging, key)
            staged.write_bytes(_checksum(key, entry) + entry)
            staged.replace(path / key)


def _trim(folder: Path, room: int) -> None:
    """Drop the entries that have gone unused for longest, and what killed writers left."""
    found = []
    for path in folder.iterdir():
        # Another process may be trimming too.
        with contextlib.suppress(FileNotFoundError):
            found.append((path.lstat(), path))
    for status, path in sorted(found, key=lambda item: -item[0].st_mtime):
        if not stat.S_ISDIR(status.st_mode):
            room -= status.st_size
            if room < 0:
                path.unlink(missing_ok=True)
        elif status.st_mtime < time.time() - _ABANDONED_SECONDS:
            shutil.rmtree(path, ignore_errors=True)
