"""Datasets that are read from files."""

from __future__ import annotations

import gzip
import math
import os
import struct
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from sporule._core import check
from sporule._core.check import Count
from sporule.dataset._sources import NumpySlicesDataset, _Source
from sporule.dataset.vision import Decode

_Bytes = NDArray[np.uint8]
_EXTENSIONS = "avif bmp gif jfif jpe jpeg jpg pbm pgm png pnm ppm tif tiff webp"
_READ_BYTES = 1 << 24
# What archives and file managers leave behind, beside the names that start with a dot.
_STRAY_FOLDERS = {"__MACOSX", "@eaDir"}


def _folder(path: str | os.PathLike[str]) -> Path:
    folder = Path(path).expanduser()
    if not folder.is_dir():
        check.refuse("dataset_dir", "a folder", repr(str(path)))
    return folder


def _is_visible(path: Path) -> bool:
    return not path.name.startswith(".") and path.name not in _STRAY_FOLDERS


def _find(folder: Path, *names: str) -> Path:
    """An archive often unpacks into a folder of its own, so those inside are searched too."""
    for place in (folder, *sorted(x for x in folder.iterdir() if x.is_dir() and _is_visible(x))):
        for name in names:
            if (place / name).is_file():
                return place / name
    others = f" (also tried {', '.join(names[1:])})" if names[1:] else ""
    raise ValueError(f"{folder / names[0]}: no such file{others}")


def _read_idx(folder: Path, stem: str, rank: int) -> tuple[Path, _Bytes]:
    path = _find(folder, *(f"{stem}{x}idx{rank}-ubyte{y}" for x in "-." for y in ("", ".gz")))
    header = struct.Struct(f">4s{rank}I")
    try:
        with path.open("rb") as raw:
            # Browsers may unpack a file and keep its name.
            stream: Any = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
            if len(head := stream.read(header.size)) < header.size:
                raise ValueError(f"{path}: cut short: {len(head)} bytes are too few for a header")
            magic, *shape = header.unpack(head)
            if magic != bytes([0, 0, 8, rank]):
                raise ValueError(
                    f"{path}: not an idx{rank}-ubyte file: it starts with 0x{magic.hex()}"
                )
            expected, data = math.prod(shape), bytearray()
            while len(data) <= expected and (part := stream.read(_READ_BYTES)):
                data += part
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"{path}: cannot be read: {error}") from error
    if not expected:
        raise ValueError(f"{path}: empty: its shape is {tuple(shape)}")
    if len(data) != expected:
        cause = "cut short" if len(data) < expected else "too long"
        raise ValueError(f"{path}: {cause}: expected {expected} bytes of data, found {len(data)}")
    return path, np.frombuffer(data, np.uint8).reshape(shape)


class _Labelled(NumpySlicesDataset):
    _names: ClassVar[tuple[str, ...]] = ("image", "label")

    @check.arguments
    def __init__(
        self,
        dataset_dir: str | os.PathLike[str],
        usage: Literal["train", "test", "all"] | None = None,
        num_samples: Any = None,
        num_parallel_workers: Count | None = None,
        shuffle: Any = None,
        sampler: Any = None,
        num_shards: Any = None,
        shard_id: Any = None,
        cache: Any = None,
    ) -> None:
        self._start(self._names, locals())
        folder, wanted = (
            _folder(dataset_dir),
            ["test", "train"] if usage in (None, "all") else [usage],
        )
        # A folder often holds only one of the two parts.
        present = [part for part in wanted if self._has(folder, part)] or wanted[-1:]
        parts = [self._load(folder, part) for part in present]
        self._columns = [np.concatenate(column) for column in zip(*parts)]

    def _has(self, folder: Path, part: str) -> bool:
        pattern = self._pattern(part)
        return any(folder.glob(pattern)) or any(folder.glob(f"*/{pattern}"))

    def _pattern(self, part: str) -> str:
        raise NotImplementedError

    def _load(self, folder: Path, part: str) -> Sequence[NDArray[Any]]:
        raise NotImplementedError


def _checked(path: Path, labels: _Bytes, classes: int) -> NDArray[np.uint32]:
    if labels.max() >= classes:
        raise ValueError(f"{path}: expected labels below {classes}, found {labels.max()}")
    return labels.astype(np.uint32)


class MnistDataset(_Labelled):
    """IDX files, gzipped or not: an "image" of (28, 28, 1) bytes, and a uint32 "label"."""

    def _pattern(self, part: str) -> str:
        return f"{'t10k' if part == 'test' else part}-*idx?-ubyte*"

    def _load(self, folder: Path, part: str) -> Sequence[NDArray[Any]]:
        prefix = "t10k" if part == "test" else part
        images_path, images = _read_idx(folder, f"{prefix}-images", 3)
        path, labels = _read_idx(folder, f"{prefix}-labels", 1)
        if images.shape[1:] != (28, 28):
            raise ValueError(
                f"{images_path}: expected items of shape (28, 28), found {images.shape}"
            )
        if len(labels) != len(images):
            raise ValueError(f"{path}: has {len(labels)} labels for {len(images)} images")
        return images[..., None], _checked(path, labels, 10)


class FashionMnistDataset(MnistDataset):
    """Zalando's pictures of clothes, in the format of `MnistDataset`."""


class Cifar10Dataset(_Labelled):
    """CIFAR-10's binary version: an "image" of (32, 32, 3) bytes, and a uint32 "label"."""

    _classes: ClassVar[tuple[int, ...]] = (10,)

    def _pattern(self, part: str) -> str:
        return "data_batch_*.bin" if part == "train" else "test_batch.bin"

    def _load(self, folder: Path, part: str) -> Sequence[NDArray[Any]]:
        pattern, count, batches = self._pattern(part), len(self._classes), []
        for path in sorted(folder.glob(pattern)) or sorted(folder.glob(f"*/{pattern}")):
            data, size = np.fromfile(path, np.uint8), count + 3 * 32 * 32
            if data.size % size or not data.size:
                raise ValueError(f"{path}: {data.size} bytes are not whole records of {size}")
            records = data.reshape(-1, size)
            labels = (_checked(path, records[:, n], most) for n, most in enumerate(self._classes))
            batches.append(
                [records[:, count:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1), *labels]
            )
        if not batches:
            raise ValueError(f"{folder / pattern}: no such file. It is in CIFAR's binary version.")
        return [np.ascontiguousarray(np.concatenate(column)) for column in zip(*batches)]


class Cifar100Dataset(Cifar10Dataset):
    """CIFAR-100's binary version: an "image", a "coarse_label" and a "fine_label"."""

    _names, _classes = ("image", "coarse_label", "fine_label"), (20, 100)

    def _pattern(self, part: str) -> str:
        return f"{part}.bin"


class _Pictures(_Source):
    """A source that reads each picture from a file of its own."""

    def _start_pictures(self, names: Sequence[str], given: dict[str, Any]) -> None:
        self._start(names, given)
        self._decode, self._decrypt = Decode() if given["decode"] else None, given["decrypt"]
        is_slow = self._decode is not None and self._decrypt is None
        self._workers = given["num_parallel_workers"] if is_slow else 1

    def _picture(self, path: str) -> Any:
        if self._decrypt is None:
            # `np.fromfile` takes twice as long.
            with open(path, "rb", buffering=0) as file:
                content = file.readall()
        else:
            content = self._decrypt(path)
        data = np.frombuffer(content, np.uint8)
        return self._decode(data) if self._decode else data.copy()


class ImageFolderDataset(_Pictures):
    """A folder for each class: an "image", as its file's bytes or decoded, and an int32 "label".

    By default it takes the usual kinds of image, by extension in either case, and numbers the
    classes in the order of their names. Hidden files and folders are left out.
    """

    @check.arguments
    def __init__(
        self,
        dataset_dir: str | os.PathLike[str],
        num_samples: Any = None,
        num_parallel_workers: Count | None = None,
        shuffle: Any = None,
        sampler: Any = None,
        extensions: tuple[str, ...] | None = None,
        class_indexing: dict[str, int] | None = None,
        decode: bool = False,
        num_shards: Any = None,
        shard_id: Any = None,
        cache: Any = None,
        decrypt: Any = None,
    ) -> None:
        self._start_pictures(("image", "label"), locals())
        folder = _folder(dataset_dir)
        wanted = {f".{x.lower().lstrip('.')}" for x in extensions or _EXTENSIONS.split()}
        names = sorted(x.name for x in folder.iterdir() if x.is_dir() and _is_visible(x))
        self._classes = class_indexing or {name: number for number, name in enumerate(names)}
        self._files = [
            (str(path), self._classes[name])
            for name in names
            if name in self._classes
            for path in sorted((folder / name).iterdir())
            if _is_visible(path) and path.suffix.lower() in wanted and not path.is_dir()
        ]
        if not self._files:
            check.refuse(
                "dataset_dir", "a folder with a folder of images for each class", repr(str(folder))
            )

    def _length(self) -> int:
        return len(self._files)

    def _origin(self, position: int) -> object:
        return self._files[position][0]

    def _read(self, position: int) -> Sequence[Any]:
        path, label = self._files[position]
        return self._picture(path), np.array(label, np.int32)

    def _labels(self, column: str) -> Any:
        return (
            np.array([x for _, x in self._files]) if column == "label" else super()._labels(column)
        )

    def num_classes(self) -> int:
        return len(self._classes)

    def get_class_indexing(self) -> dict[str, int]:
        return dict(self._classes)
