"""From the fields of MindRecord to the columns of a dataset, and back."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporule._core import check
from sporule.dataset._records.reading import naming
from sporule.dataset._records.schema import Field, Schema
from sporule.dataset._records.writing import creating, shard_paths

_WIDENED = {"int32": "?bBhHi", "int64": "IlLqQ", "float32": "ef", "float64": "d"}
_TEXTS = {"U": "string", "S": "bytes"}


def column_of(field: Field, value: Any) -> NDArray[Any]:
    if field.type == "bytes":
        return np.array([value])
    return np.asarray(value, None if field.type == "string" else field.type)


def _description(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, np.ndarray):
        if value.dtype.kind in _TEXTS and value.size == 1:
            return {"type": _TEXTS[value.dtype.kind]}
        for kind, codes in _WIDENED.items():
            if value.dtype.char in codes:
                shape = [-1, *value.shape[1:]]
                return {"type": kind, "shape": shape} if value.ndim else {"type": kind}
    raise ValueError(
        f"the column {name!r} must hold real numbers or one text, but is {check.describe(value)}"
    )


def _value(column: NDArray[Any]) -> Any:
    if column.dtype.kind == "S":
        # `item` would drop the zeros at the end. NumPy keeps empty bytes as one zero.
        return column.tobytes() if column.itemsize > 1 else column.item()
    return column.item() if column.dtype.kind == "U" else column


def save(
    path: str | os.PathLike[str], count: int, names: Sequence[str], rows: Iterator[Sequence[Any]]
) -> None:
    """The first row decides the schema, in which the first axis of each array may vary."""
    paths, names = shard_paths(path, count), [name.replace("/", "_") for name in names]
    first = next(rows, None)
    with naming(paths[0]):
        if first is None:
            raise ValueError("the dataset has no rows to save")
        if len(set(names)) < len(names):
            raise ValueError(f"the columns must have different names, but would be {names}")
        expected = list(map(_description, names, first))
        schema = Schema(dict(zip(names, expected)), "mindrecord")
    writer = creating(paths, schema)
    try:
        for number, row in enumerate(itertools.chain([first], rows)):
            with naming(paths[0]):
                for name, value, wanted in zip(names, row, expected):
                    if (found := _description(name, value)) != wanted:
                        raise ValueError(
                            f"the column {name!r} is {found} in row {number}, but {wanted} before"
                        )
            writer.write([dict(zip(names, map(_value, row)))], first=number)
        writer.commit()
    finally:
        writer.discard()
