"""The fields of a sample, and its two records: scalars in a raw one, and the rest in a blob."""

from __future__ import annotations

import math
import re
import reprlib
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import msgpack
import numpy as np

from sporule._core import check
from sporule.dataset._records import integers

_NUMBERS = "int32", "int64", "float32", "float64"
_TYPES = *_NUMBERS, "string", "bytes"
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
# What MindSpore writes in a record for which the schema has no field.
_NO_SCALARS, _NO_BLOBS = {"id": 0}, bytes(4)


class Field(NamedTuple):
    name: str
    type: str
    shape: tuple[int, ...] = ()

    @property
    def is_blob(self) -> bool:
        return bool(self.shape) or self.type == "bytes"

    @property
    def is_compressed(self) -> bool:
        return bool(self.shape) and self.type.startswith("int")

    def fitted(self, value: Any) -> Any:
        """`value` as a str, bytes, a Python number or an array, whichever this field holds."""
        if self.type == "string" and isinstance(value, str):
            return str(value)
        if self.type == "bytes" and isinstance(value, bytes | bytearray | memoryview):
            return bytes(value)
        if self.type in _NUMBERS:
            array = np.asarray(value)
            kinds = "biu" if self.type.startswith("int") else "biuf"
            # An empty list becomes an array of floats.
            is_numbers = array.dtype.kind in kinds or array.size == 0
            if is_numbers and self._takes(array.shape) and self._holds(array):
                return (
                    array.astype(self.type).reshape(self.shape) if self.shape else self._of(array)
                )
        need = f"{self.type} of the shape {list(self.shape)}" if self.shape else self.type
        raise ValueError(f"{self.name!r} must fit {need}, but is {check.describe(value)}")

    def _of(self, scalar: Any) -> int | float:
        return int(scalar) if self.type.startswith("int") else float(scalar)

    def _takes(self, shape: tuple[int, ...]) -> bool:
        if not self.shape:
            return not shape
        size, whole = math.prod(shape), abs(math.prod(self.shape))
        return size % whole == 0 if -1 in self.shape else size == whole

    def _holds(self, array: Any) -> bool:
        if array.size == 0 or np.can_cast(array.dtype, self.type) or self.type == "float64":
            return True
        if self.type == "float32":
            return not (np.abs(array[np.isfinite(array)], dtype=float) > _LARGEST_FLOAT32).any()
        limits = np.iinfo(self.type)
        return limits.min <= int(array.min()) and int(array.max()) <= limits.max

    def read_scalar(self, value: Any) -> Any:
        """`fitted`, but quick for what a sound file holds."""
        if type(value) is int and self.type in _NUMBERS[:2] and abs(value) < 2**31:
            return value
        if type(value) is float and self.type in _NUMBERS[2:] and abs(value) < _LARGEST_FLOAT32:
            return value
        if not isinstance(value, int | float | str):
            raise ValueError(f"it has no value for {self.name!r}")
        return self.fitted(value)

    def read_blob(self, data: memoryview) -> Any:
        if self.type == "bytes":
            return bytes(data)
        if self.is_compressed:
            return integers.expanded(data, self.type).reshape(self.shape)
        return np.frombuffer(data, self.type).reshape(self.shape).copy()


def _field(name: Any, description: Any) -> Field:
    if not (isinstance(name, str) and re.fullmatch(r"\w+", name, re.ASCII)):
        raise ValueError(
            f"a field's name must be of ASCII letters, digits and '_', but is {reprlib.repr(name)}"
        )
    match description:
        case {"type": str(kind), **rest} if kind in _TYPES and not rest:
            return Field(name, kind)
        case {"type": str(kind), "shape": [_, *_] as shape, **rest} if not rest:
            sizes = [x for x in shape if isinstance(x, int | np.integer) and 0 < x < 2**31]
            is_shape = len(sizes) + (-1 in shape) == len(shape) <= check.MOST_AXES
            if kind in _NUMBERS and is_shape:
                return Field(name, kind, tuple(map(int, shape)))
    raise ValueError(
        f"the field {name!r} must have a 'type' among {_TYPES}, and only numbers may have a "
        f"'shape', of positive sizes and at most one -1, but it is {reprlib.repr(description)}"
    )


class Schema:
    """The fields, which are always in the order of their names."""

    def __init__(self, content: Any, description: str) -> None:
        if not (isinstance(content, dict) and content):
            raise ValueError(f"a schema must be a dict of fields, but is {check.describe(content)}")
        self.fields = {x.name: x for x in sorted(_field(*item) for item in content.items())}
        self.description = description
        self.blobs = [x for x in self.fields.values() if x.is_blob]
        self.scalars = [x for x in self.fields.values() if not x.is_blob]

    def content(self) -> dict[str, dict[str, Any]]:
        return {
            name: {"shape": list(shape), "type": kind} if shape else {"type": kind}
            for name, kind, shape in self.fields.values()
        }

    def fitted(self, sample: Any, names: Collection[str]) -> dict[str, Any]:
        if not isinstance(sample, Mapping):
            raise ValueError(f"it must be a dict, but is {check.describe(sample)}")
        if missing := [name for name in names if name not in sample]:
            raise ValueError(f"it has no value for {missing[0]!r}")
        return {name: self.fields[name].fitted(sample[name]) for name in names}

    def records(self, sample: Any) -> tuple[bytes, bytes, int]:
        """The raw record, the blob record, and how many bytes compression saved."""
        values, parts, saved = self.fitted(sample, self.fields), [], 0
        for field in self.blobs:
            value = values.pop(field.name)
            if field.is_compressed:
                part = integers.compressed(value)
                saved += value.nbytes - len(part)
            else:
                part = value.tobytes() if field.shape else value
            parts += [len(part).to_bytes(8, "big"), part] if len(self.blobs) > 1 else [part]
        return msgpack.packb(values or _NO_SCALARS), b"".join(parts or [_NO_BLOBS]), saved

    def read_raw(self, record: memoryview, names: Collection[str]) -> dict[str, Any]:
        try:
            found = msgpack.unpackb(record)
        except (ValueError, msgpack.UnpackException):
            found = None
        if not isinstance(found, dict):
            raise ValueError("its scalars are not a MessagePack map")
        return {x.name: x.read_scalar(found.get(x.name)) for x in self.scalars if x.name in names}

    def read_blob(self, record: memoryview, names: Collection[str]) -> dict[str, Any]:
        parts, end = [], 0
        for _ in self.blobs:
            start = end + 8 if len(self.blobs) > 1 else 0
            end = start + int.from_bytes(record[end:start], "big") if start else len(record)
            parts.append(record[start:end])
        if end != len(record):
            raise ValueError(f"its fields claim {end} bytes of {len(record)}")
        return {x.name: x.read_blob(part) for x, part in zip(self.blobs, parts) if x.name in names}
