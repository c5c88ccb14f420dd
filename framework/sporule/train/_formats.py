"""The bytes of checkpoints: MindSpore's `.ckpt`, and safetensors. See docs/checkpoints.md.

A reader only says where each entry lies. Those that are wanted are then read straight into their
own memory. A mapping would be no smaller once used, and would follow later changes to the file.
"""

from __future__ import annotations

import contextlib
import functools
import json
import math
import os
import secrets
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sporule._core import dtypes
from sporule._core.check import MOST_AXES
from sporule_runtime.memory import Array, ArrayLayout

Entries = Mapping[str, NDArray[Any] | str]
# Where some bytes start and end in a file.
_Span = tuple[int, int]

_SLICE_BYTES = 512 << 20
_CHUNK_BYTES = 1 << 20
_CRC_MARK = b"crc_num"
_TRAILER_BYTES = len(_CRC_MARK) + 10
# Protobuf's kinds of field, and the widths of those that have one.
_NUMBER, _BYTES, _WIDTHS = 0, 2, {1: 8, 5: 4}
_TYPES = {str(type): type.numpy for type in (*dtypes.number_type, dtypes.bool_)}
_SHORT_TYPES = {
    name.replace("Float", "F")
    .replace("Int", "I")
    .replace("UI", "U")
    .replace("Complex", "C")
    .upper(): dtype
    for name, dtype in _TYPES.items()
}


class CorruptFileError(ValueError):
    pass


class Stored(NamedTuple):
    """An entry that has not been read. Its dtype is None for a text, or for an unknown type."""

    type: str
    dtype: np.dtype[Any] | None
    shape: tuple[int, ...]
    spans: list[_Span]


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


def ckpt_parts(entries: Entries, with_crc: bool) -> Iterator[bytes]:
    """A file's bytes in order."""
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
            yield record
    if with_crc:
        yield _CRC_MARK + crc.to_bytes(10)


def _chunks(file: BinaryIO, *spans: _Span) -> Iterator[bytes]:
    for first, end in spans:
        for start in range(first, end, _CHUNK_BYTES):
            file.seek(start)
            yield file.read(min(_CHUNK_BYTES, end - start))


def _text(file: BinaryIO, encoding: str, *spans: _Span) -> str:
    data = b"".join(_chunks(file, *spans))
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        raise CorruptFileError(f"{data[:40]!r} is not {encoding} text") from None


def read(file: BinaryIO, name: str, stored: Stored) -> Array | str:
    type, dtype, shape, spans = stored
    if type == "str":
        # MindSpore 2.0 keeps opaque bytes under this one name.
        return "" if name == "random_op" else _text(file, "utf-32-le", *spans).rstrip("\0")
    if dtype is None:
        raise CorruptFileError(
            f"'{name}' has the unknown type {type!r}. 'choice_func' can leave it out"
        )
    size = sum(end - start for start, end in spans)
    is_sound = len(shape) <= MOST_AXES and min(shape, default=0) >= 0
    if not is_sound or math.prod(shape) * dtype.itemsize != size:
        raise CorruptFileError(f"'{name}' has {size} bytes for the shape {shape} of {dtype}")
    if math.prod(filter(None, shape)) * dtype.itemsize >= 1 << 63:
        raise CorruptFileError(f"'{name}' has the impossible shape {shape}")
    array = Array.lasting_zeros(ArrayLayout.of(shape, dtype))
    rest = data = _bytes_of(array.numpy())
    for start, end in spans:
        file.seek(start)
        if file.readinto(rest[: end - start].data) != end - start:  # type: ignore[attr-defined]
            raise CorruptFileError(f"'{name}' is cut short")
        rest = rest[end - start :]
    if dtype == np.bool_:
        np.minimum(data, 1, out=data)
    return array


def _number(file: BinaryIO, start: int, end: int) -> tuple[int, int]:
    """One of protobuf's numbers, which have seven bits to a byte, and where it ends."""
    file.seek(start)
    number = 0
    for place, byte in enumerate(file.read(min(10, end - start))):
        number |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return number, start + place + 1
    raise CorruptFileError(f"the number at byte {start} is cut short or malformed")


def _fields(file: BinaryIO, start: int, end: int) -> dict[int, list[_Span]]:
    """The contents of a message by field. Protobuf's own parser would copy each tensor twice."""
    fields: dict[int, list[_Span]] = {}
    while start < end:
        key, first = _number(file, start, end)
        if (kind := key & 7) == _NUMBER:
            last = _number(file, first, end)[1]
        elif kind == _BYTES:
            length, first = _number(file, first, end)
            last = first + length
        else:
            last = first + _WIDTHS.get(kind, end)
        if last > end:
            raise CorruptFileError(f"the field at byte {start} is malformed")
        fields.setdefault(key >> 3, []).append((first, last))
        start = last
    return fields


def _records(file: BinaryIO, end: int) -> Iterator[_Span]:
    start = 0
    while start < end:
        if _number(file, start, end)[0] != 1 << 3 | _BYTES:
            raise CorruptFileError(f"no record starts at byte {start}")
        length, first = _number(file, start + 1, end)
        if first + length > end:
            raise CorruptFileError(
                f"the record at byte {start} is cut short, or its length is wrong"
            )
        yield first, (start := first + length)


def _record(file: BinaryIO, span: _Span) -> tuple[str, Stored]:
    value = _fields(file, *span)
    if 1 not in value or len(value) < 2:
        raise CorruptFileError(f"the record at byte {span[0]} is incomplete")
    name = _text(file, "utf-8", value[1][-1])
    if 2 not in value:
        return name, Stored("MapTensor", None, (), [])
    tensor, dims = _fields(file, *value[2][-1]), []
    if not tensor.keys() >= {2, 3}:
        raise CorruptFileError(f"the record '{name}' is incomplete")
    for start, end in tensor.get(1, ()):
        while start < end:
            size, start = _number(file, start, end)
            dims.append(size - (size >> 63 << 64))
    type, (start, end) = _text(file, "utf-8", tensor[2][-1]), tensor[3][-1]
    shape = () if dims == [0] and start < end else tuple(dims)
    return name, Stored(type, _TYPES.get(type), shape, [(start, end)])


def _crc(parts: Iterable[Any]) -> int:
    return functools.reduce(lambda crc, part: zlib.crc32(part, crc), parts, 0)


def list_ckpt(file: BinaryIO) -> tuple[dict[str, Stored], bool]:
    """The entries, and whether a CRC vouches for them."""
    size = file.seek(0, os.SEEK_END)
    end = file.seek(max(size - _TRAILER_BYTES, 0))
    trailer = file.read()
    has_crc = size >= _TRAILER_BYTES and trailer.startswith(_CRC_MARK)
    if has_crc and _crc(_chunks(file, (0, end))) != int.from_bytes(trailer[len(_CRC_MARK) :]):
        raise CorruptFileError("its CRC is wrong, so its contents have changed")
    entries: dict[str, Stored] = {}
    for span in _records(file, end if has_crc else size):
        name, stored = _record(file, span)
        if (first := entries.setdefault(name, stored)) is not stored:
            if name != next(reversed(entries)) or first._replace(spans=stored.spans) != stored:
                raise CorruptFileError(f"'{name}' is stored twice")
            first.spans.extend(stored.spans)
    return entries, has_crc


def _is_count(dtype: np.dtype[Any] | None, shape: tuple[int, ...]) -> bool:
    return not shape and dtype is not None and dtype.kind in "iu"


def _zeros(count: int) -> Iterator[bytes]:
    """MindSpore's CRC takes a scalar integer n as n zero bytes, which fails for a negative one."""
    if not 0 <= count <= 1 << 31:
        raise CorruptFileError(
            f"a safetensors CRC covers scalar integers from 0 to 2**31, not {count}"
        )
    return (bytes(min(_CHUNK_BYTES, count - start)) for start in range(0, count, _CHUNK_BYTES))


def safetensors_parts(entries: Entries, with_crc: bool) -> list[Any]:
    """A file's bytes in order. The library's writer would first copy all of them, twice."""
    arrays = {name: x for name, x in sorted(entries.items()) if not isinstance(x, str)}
    if texts := entries.keys() - arrays.keys():
        raise TypeError(f"The safetensors format cannot hold the text '{min(texts)}'.")
    if "__metadata__" in arrays:
        raise ValueError("The safetensors format keeps the name '__metadata__' for itself.")

    def counted() -> Iterator[Any]:
        for name, x in arrays.items():
            yield name.encode()
            yield from _zeros(int(x)) if _is_count(x.dtype, x.shape) else [_bytes_of(x)]

    metadata = {"format": "ms"} | ({"crc_num": str(_crc(counted()))} if with_crc else {})
    header: dict[str, Any] = {"__metadata__": metadata}
    types, parts, end = {dtype: type for type, dtype in _SHORT_TYPES.items()}, [], 0
    # With the widest first, every tensor is aligned.
    for name, x in sorted(arrays.items(), key=lambda item: -item[1].itemsize):
        if x.dtype == np.complex128:
            raise TypeError(f"The safetensors format cannot hold the complex128 '{name}'.")
        offsets = [end, end := end + x.nbytes]
        header[name] = {"dtype": types[x.dtype], "shape": x.shape, "data_offsets": offsets}
        parts.append(_bytes_of(x))
    text = json.dumps(header, ensure_ascii=False, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    return [len(text).to_bytes(8, "little"), text, *parts]


def list_safetensors(file: BinaryIO) -> tuple[dict[str, Stored], bool]:
    import safetensors

    try:
        # The library vouches for the header, but does not tell where a tensor lies.
        with safetensors.safe_open(file.name, "numpy"):
            header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    except safetensors.SafetensorError as error:
        raise CorruptFileError(str(error)) from None
    claimed = (header.pop("__metadata__", None) or {}).get("crc_num")
    entries, base = {}, file.tell()
    for name, item in sorted(header.items()):
        type, (start, end) = item["dtype"], item["data_offsets"]
        spans = [(base + start, base + end)]
        entries[name] = Stored(type, _SHORT_TYPES.get(type), tuple(item["shape"]), spans)

    def counted() -> Iterator[Any]:
        for name, (_, dtype, shape, spans) in entries.items():
            yield name.encode()
            chunks = _chunks(file, *spans)
            is_count = _is_count(dtype, shape)
            yield from _zeros(np.frombuffer(next(chunks), dtype).item()) if is_count else chunks

    if claimed is not None and claimed != str(_crc(counted())):
        raise CorruptFileError("its CRC is wrong, so its contents have changed")
    return entries, claimed is not None


def read_index(path: Path) -> dict[str, str]:
    """The shard that holds each tensor, by its path from the index's folder."""
    try:
        index = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise CorruptFileError(f"it is not JSON ({error})") from None
    shards = index.get("weight_map") if isinstance(index, dict) else None
    if not isinstance(shards, dict) or not all(isinstance(x, str) for x in shards.values()):
        raise CorruptFileError("it has no 'weight_map' from the names of tensors to those of files")
    for shard in dict.fromkeys(shards.values()):
        # Only the name is judged, since a model hub's cache links each file to another folder.
        # Windows' rules know both kinds of slash.
        if (place := PureWindowsPath(shard)).anchor or ".." in place.parts:
            raise CorruptFileError(f"the shard {shard!r} is outside its folder")
    return dict(sorted(shards.items()))
