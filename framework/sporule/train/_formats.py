"""The bytes of checkpoints: MindSpore's `.ckpt`, and safetensors. See docs/checkpoints.md."""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
import os
import secrets
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from sporule._check import MOST_AXES
from sporule.common import dtype as dtypes

Entries = Mapping[str, NDArray[Any] | str]

_SLICE_BYTES = 512 << 20
_CRC_MARK = b"crc_num"
_TRAILER_BYTES = len(_CRC_MARK) + 10
_RECORD_KEY = b"\x0a"
_TYPES = {str(type): type.numpy for type in (*dtypes.number_type, dtypes.bool_)}
_SHORT_TYPES = {
    name.replace("Float", "F")
    .replace("Int", "I")
    .replace("UI", "U")
    .replace("Complex", "C")
    .upper(): dtype
    for name, dtype in _TYPES.items()
}


class DamageError(ValueError):
    pass


@functools.cache
def _record_class() -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    file, field = (
        descriptor_pb2.FileDescriptorProto(name="ckpt"),
        descriptor_pb2.FieldDescriptorProto,
    )
    one, optional, many = field.LABEL_REQUIRED, field.LABEL_OPTIONAL, field.LABEL_REPEATED
    messages: dict[str, list[tuple[str, Any, Any]]] = {
        "Tensor": [
            ("dims", many, field.TYPE_INT64),
            ("type", one, field.TYPE_BYTES),
            ("content", one, field.TYPE_BYTES),
        ],
        "Value": [("tag", one, field.TYPE_BYTES), ("tensor", optional, "Tensor")],
        "Checkpoint": [("value", many, "Value")],
    }
    for name, fields in messages.items():
        message = file.message_type.add(name=name)
        for number, (title, label, kind) in enumerate(fields, 1):
            typed: Any = {"type_name": kind} if isinstance(kind, str) else {"type": kind}
            message.field.add(name=title, number=number, label=label, **typed)
    (pool := descriptor_pool.DescriptorPool()).Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Checkpoint"))


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole and on the disk."""
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with temporary.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _bytes_of(array: NDArray[Any]) -> NDArray[np.uint8]:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def write_ckpt(file: BinaryIO, entries: Entries, with_crc: bool) -> None:
    crc = 0
    for name, value in entries.items():
        if isinstance(value, str):
            type, dims, data = "str", [0], _bytes_of(np.array(value))
        else:
            type, dims, data = (
                str(dtypes.recognize(value.dtype)),
                list(value.shape),
                _bytes_of(value),
            )
        for start in range(0, max(data.size, 1), _SLICE_BYTES):
            content = data[start : start + _SLICE_BYTES].tobytes()
            tensor = {"dims": dims, "type": type.encode(), "content": content}
            record = _record_class()(
                value=[{"tag": name.encode(), "tensor": tensor}]
            ).SerializeToString()
            crc = zlib.crc32(record, crc) if with_crc else 0
            file.write(record)
    if with_crc:
        file.write(_CRC_MARK + crc.to_bytes(10))


def _records(file: BinaryIO, end: int) -> Iterator[bytes]:
    """Each record's bytes. The whole file may be past what one protobuf message can hold."""
    while (start := file.tell()) < end:
        head = file.read(min(11, end - start))
        if head[:1] != _RECORD_KEY:
            raise DamageError(f"no record starts at byte {start}")
        digits = next((place for place in range(1, len(head)) if head[place] < 0x80), 0)
        length = sum((byte & 0x7F) << 7 * n for n, byte in enumerate(head[1 : digits + 1]))
        if not digits or start + 1 + digits + length > end:
            raise DamageError(f"the record at byte {start} is cut short, or its length is wrong")
        file.seek(start)
        yield file.read(1 + digits + length)


def _checked_end(file: BinaryIO) -> tuple[int, bool]:
    """Where the records end, and whether a CRC vouches for them."""
    size = file.seek(0, os.SEEK_END)
    end = file.seek(max(size - _TRAILER_BYTES, 0))
    trailer = file.read()
    file.seek(0)
    if size < _TRAILER_BYTES or not trailer.startswith(_CRC_MARK):
        return size, False
    crc = 0
    for start in range(0, end, 1 << 24):
        crc = zlib.crc32(file.read(min(1 << 24, end - start)), crc)
    if crc != int.from_bytes(trailer[len(_CRC_MARK) :]):
        raise DamageError("its CRC is wrong, so its contents have changed")
    file.seek(0)
    return end, True


def _parsed(record: bytes) -> Any:
    from google.protobuf.message import DecodeError

    try:
        (value,) = _record_class().FromString(record).value
    except DecodeError:
        raise DamageError("a record is malformed") from None
    if not value.IsInitialized() or not value.HasField("tensor"):
        raise DamageError(f"the record {value.tag!r} is incomplete, or holds no plain tensor")
    return value


def _array(name: str, dtype: Any, shape: tuple[int, ...], data: bytes) -> NDArray[Any]:
    is_sound = len(shape) <= MOST_AXES and min(shape, default=0) >= 0
    if not is_sound or math.prod(shape) * dtype.itemsize != len(data):
        raise DamageError(f"'{name}' has {len(data)} bytes for the shape {shape} of {dtype}")
    if math.prod(filter(None, shape)) * dtype.itemsize >= 1 << 63:
        raise DamageError(f"'{name}' has the impossible shape {shape}")
    values = np.frombuffer(data, np.uint8) != 0 if dtype == np.bool_ else np.frombuffer(data, dtype)
    return values.reshape(shape)


def _text(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        raise DamageError(f"{data[:40]!r} is not {encoding} text") from None


def read_ckpt(path: Path) -> tuple[Entries, bool]:
    entries: dict[str, NDArray[Any] | str] = {}
    with path.open("rb") as file:
        end, has_crc = _checked_end(file)
        for tag, group in itertools.groupby(map(_parsed, _records(file, end)), lambda x: x.tag):
            name, slices = _text(tag, "utf-8"), [value.tensor for value in group]
            kinds = {(_text(x.type, "utf-8"), tuple(x.dims)) for x in slices}
            if len(kinds) > 1 or name in entries:
                raise DamageError(f"'{name}' is stored twice")
            ((type, shape),), data = kinds, b"".join(x.content for x in slices)
            if type == "str":
                # MindSpore 2.0 keeps opaque bytes under this one name.
                entries[name] = "" if name == "random_op" else _text(data, "utf-32-le").rstrip("\0")
            elif type not in _TYPES:
                raise DamageError(f"'{name}' has the unknown type {type!r}")
            else:
                entries[name] = _array(
                    name, _TYPES[type], () if shape == (0,) and data else shape, data
                )
    return entries, has_crc


def _running_crc(entries: Mapping[str, NDArray[Any]]) -> int | None:
    """MindSpore counts a scalar integer n as n zero bytes, which fails for a negative one."""
    crc = 0
    for name in sorted(entries):
        crc, value = zlib.crc32(name.encode(), crc), entries[name]
        if value.ndim or value.dtype.kind not in "iu":
            crc = zlib.crc32(_bytes_of(value).data, crc)
        elif not 0 <= (count := int(value)) <= 1 << 31:
            return None
        else:
            for start in range(0, count, 1 << 20):
                crc = zlib.crc32(bytes(min(1 << 20, count - start)), crc)
    return crc


def write_safetensors(file: BinaryIO, entries: Entries, with_crc: bool) -> None:
    import safetensors.numpy

    arrays = {
        name: np.asarray(x, order="C") for name, x in entries.items() if not isinstance(x, str)
    }
    if texts := entries.keys() - arrays.keys():
        raise TypeError(f"The safetensors format cannot hold the text '{min(texts)}'.")
    metadata = {"format": "ms"}
    if with_crc:
        if (crc := _running_crc(arrays)) is None:
            raise ValueError("A safetensors CRC covers only scalar integers from 0 to 2**31.")
        metadata["crc_num"] = str(crc)
    file.write(safetensors.numpy.save(arrays, metadata))


def read_safetensors(path: Path) -> tuple[Entries, bool]:
    import safetensors

    try:
        with safetensors.safe_open(path, "numpy") as file:
            claimed = (file.metadata() or {}).get("crc_num")
        stored = dict(sorted(safetensors.deserialize(path.read_bytes())))
    except safetensors.SafetensorError as error:
        raise DamageError(str(error)) from None
    entries = {}
    for name, item in stored.items():
        if item["dtype"] not in _SHORT_TYPES:
            raise DamageError(f"'{name}' has the unknown type {item['dtype']!r}")
        entries[name] = _array(
            name, _SHORT_TYPES[item["dtype"]], tuple(item["shape"]), item["data"]
        )
    if claimed is not None and claimed != str(_running_crc(entries)):
        raise DamageError("its CRC is wrong, so its contents have changed")
    return entries, claimed is not None
