"""Stacking rows into a batch, and padding them to one shape first."""

from __future__ import annotations

import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sporule._core import check, dtypes
from sporule._core.tensor import Tensor, wrap
from sporule.dataset._shared_memory import replying
from sporule.dataset._streams import Row, as_column, copied, failure, working_on
from sporule_runtime.memory import Array, ArrayLayout

# A value of this size is put into its batch as soon as it is made, while it is in the cache.
_LARGE_BYTES = 4096


class Padding(NamedTuple):
    """A size of None is the largest in the batch, and so are all if the shape is None."""

    shape: Sequence[int | None] | None = None
    value: Any = None


class _TensorMemory:
    """The base of a batch that can become a tensor with no copy."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.array = Array.empty(ArrayLayout.of(shape, dtype))
        self.__array_interface__ = self.array.numpy().__array_interface__


def _empty(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
    """A new batch, in the memory from which it is likely to be read."""
    if replying.mailbox is not None:
        return replying.mailbox.empty(shape, dtype)
    return np.asarray(_TensorMemory(shape, dtype))


def as_tensor(value: Any) -> Any:
    """A row's value as the loop gets it. Strings and objects stay arrays."""
    if isinstance(value, dict):
        return {key: as_tensor(x) for key, x in value.items()}
    if isinstance(value.base, _TensorMemory):
        return wrap(value.base.array)
    return copied(value) if value.dtype.kind in "OSU" else Tensor(value)


def origin_of_batch(first: Row) -> str:
    return f"{first.origin} and the rest of its batch"


def stacked(column: Sequence[Any]) -> Any:
    if isinstance(column[0], dict):
        return {key: stacked([x[key] for x in column]) for key in column[0]}
    return as_column(column)


def _is_large(value: Any) -> bool:
    if isinstance(value, dict) or value.nbytes < _LARGE_BYTES or value.dtype.kind not in "biuf":
        return False
    return value.dtype.isnative and dtypes.recognize(value.dtype) is not None


def batch_of(rows: Iterable[Row], count: int, names: Sequence[str]) -> Row:
    """The batch of `count` rows, whose values must have one shape in each column."""
    columns: list[list[Any]] = [[] for _ in names]
    for number, row in enumerate(rows):
        if number == 0:
            with working_on(origin := origin_of_batch(row)):
                blocks = [
                    _empty((count, *x.shape), x.dtype) if _is_large(x) else None for x in row.values
                ]
            shapes = [getattr(x, "shape", None) for x in row.values]
        for place, value in enumerate(row.values):
            if (shape := getattr(value, "shape", None)) != shapes[place]:
                found = f"{shape}, and the first of its batch has {shapes[place]}"
                problem = ValueError(f"its {names[place]!r} has the shape {found}.")
                raise failure(row.origin, problem)
            if (block := blocks[place]) is not None and value.dtype == block.dtype:
                block[number] = value
                value = block[number]
            else:
                # NumPy finds the type that holds them all.
                blocks[place] = None
            columns[place].append(value)
    with working_on(origin):
        return Row(origin, [stacked(x) if y is None else y for x, y in zip(columns, blocks)])


def paddings_of(pad_info: dict[str, Any], names: Sequence[str]) -> dict[str, Padding]:
    """How to pad each column that is to be padded. With no entries, all are."""
    paddings = {}
    for name, given in pad_info.items():
        if name not in names:
            check.refuse("pad_info", f"about the columns {list(names)}", repr(name))
        if given is not None and not (isinstance(given, tuple | list) and len(given) == 2):
            check.refuse("pad_info", "a pair of a shape and a value for each column", given)
        shape, value = given or (None, None)
        shape = check.convert("pad_info", shape, Sequence[check.Count | None] | None)
        paddings[name] = Padding(shape or None, value)
    return paddings or dict.fromkeys(names, Padding())


def _padded(column: Sequence[Any], name: str, padding: Padding) -> Any:
    wanted = padding.shape or [None] * column[0].ndim
    if ranks := {x.ndim for x in column} - {len(wanted)}:
        raise ValueError(f"its {name!r} has {min(ranks)} axes, but is padded along {len(wanted)}.")
    longest = np.max([x.shape for x in column], axis=0).tolist()
    shape = [most if size is None else size for size, most in zip(wanted, longest)]
    fill = np.zeros((), column[0].dtype) if padding.value is None else np.asarray(padding.value)
    if (is_text := column[0].dtype.kind in "SU") != (fill.dtype.kind in "SU"):
        raise TypeError(f"its {name!r} of {column[0].dtype} cannot be padded with {fill.item()!r}.")
    dtype = np.result_type(*{x.dtype for x in column}, *([fill.dtype] if is_text else []))
    result: Any = np.full((len(column), *shape), fill, dtype)
    for number, value in enumerate(column):
        kept = value[(*map(slice, shape), ...)]
        result[(number, *map(slice, kept.shape))] = kept
    return result


def padded_batch_of(names: Sequence[str], rows: Sequence[Row], paddings: dict[str, Padding]) -> Row:
    others = [place for place, name in enumerate(names) if name not in paddings]
    plain = (Row(origin, [values[place] for place in others]) for origin, values in rows)
    origin, values = batch_of(plain, len(rows), [names[place] for place in others])
    columns = dict(zip(others, values))
    with working_on(origin):
        for place, name in enumerate(names):
            if name in paddings:
                column = [row.values[place] for row in rows]
                is_dict = isinstance(column[0], dict)
                columns[place] = (
                    stacked(column) if is_dict else _padded(column, name, paddings[name])
                )
    return Row(origin, [columns[place] for place in range(len(names))])


class Buckets:
    """Sorts rows by their lengths. There is a bucket below each boundary, and one beyond them."""

    def __init__(
        self,
        boundaries: Sequence[int],
        sizes: Sequence[int],
        paddings: dict[str, Padding],
        pads_to_boundary: bool,
    ) -> None:
        if not boundaries or list(boundaries) != sorted(set(boundaries)):
            check.refuse("bucket_boundaries", "one or more, in increasing order", boundaries)
        if len(sizes) != len(boundaries) + 1:
            check.refuse("bucket_batch_sizes", "one more than 'bucket_boundaries'", sizes)
        self._boundaries, self._sizes = boundaries, sizes
        # For each bucket that may be used.
        self._paddings = [paddings] * len(sizes)
        if pads_to_boundary and any(None in (x.shape or ()) for x in paddings.values()):
            self._paddings = [_padded_to(paddings, boundary - 1) for boundary in boundaries]

    def _number_for(self, length: int) -> int:
        if length < 0:
            raise ValueError(f"its length is {length}.")
        if (number := bisect.bisect_right(self._boundaries, length)) == len(self._paddings):
            raise ValueError(
                f"its length of {length} is beyond the last of 'bucket_boundaries', which "
                "'pad_to_bucket_boundary' does not allow."
            )
        return number

    def groups(
        self, rows: Iterable[Row], length_of: Callable[[Row], int], drop_remainder: bool
    ) -> Iterator[tuple[list[Row], dict[str, Padding]]]:
        """The rows and paddings of each bucket as it fills, and at last of those that did not."""
        buckets: list[list[Row]] = [[] for _ in self._sizes]
        for row in rows:
            with working_on(row.origin):
                number = self._number_for(length_of(row))
            buckets[number].append(row)
            if len(buckets[number]) == self._sizes[number]:
                yield buckets[number], self._paddings[number]
                buckets[number] = []
        if not drop_remainder:
            yield from (pair for pair in zip(buckets, self._paddings) if pair[0])


def _padded_to(paddings: dict[str, Padding], length: int) -> dict[str, Padding]:
    """With this length for each size that a shape leaves open."""
    return {
        name: Padding(shape and [length if size is None else size for size in shape], value)
        for name, (shape, value) in paddings.items()
    }
