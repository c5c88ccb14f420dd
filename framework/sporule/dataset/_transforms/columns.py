"""Transforms of a column of numbers or strings."""

from __future__ import annotations

import enum
import operator as operators
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from sporule._core import check, dtypes
from sporule.dataset._transform_base import _Transform

_Scalar = bool | int | float | str | bytes


def _require_one_kind(owner: object, *values: NDArray[Any]) -> None:
    """NumPy would turn numbers into strings to join them, and never finds them equal."""
    if len({x.dtype.kind if x.dtype.kind in "SU" else "" for x in values}) > 1:
        types = " and ".join(str(x.dtype) for x in values)
        raise TypeError(f"For '{type(owner).__name__}', {types} do not go together.")


class Concatenate(_Transform):
    """Joins `prepend`, the columns and `append`, which are all vectors."""

    @check.arguments
    def __init__(
        self,
        axis: Annotated[int, check.Limit("0 or -1", lambda axis: axis in (0, -1))] = 0,
        prepend: Any = None,
        append: Any = None,
    ) -> None:
        self.axis = axis
        self.before, self.after = ([] if x is None else [np.array(x)] for x in (prepend, append))

    def __call__(self, value: Any, *others: Any) -> Any:
        parts = [*self.before, *map(np.asarray, (value, *others)), *self.after]
        if any(x.ndim != 1 for x in parts):
            shapes = [x.shape for x in parts]
            raise ValueError(
                f"For 'Concatenate', all must be vectors, but got the shapes {shapes}."
            )
        _require_one_kind(self, *parts)
        return np.concatenate(parts, self.axis)


class Fill(_Transform):
    """Sets every element to `fill_value`."""

    @check.arguments
    def __init__(self, fill_value: _Scalar) -> None:
        self.fill_value = fill_value

    def __call__(self, value: Any) -> Any:
        array = np.asarray(value)
        _require_one_kind(self, array, np.array(self.fill_value))
        dtype = None if array.dtype.kind in "SU" else array.dtype
        return np.full(array.shape, np.array(self.fill_value, dtype))


class Relational(enum.IntEnum):
    """The comparisons of `Mask`."""

    EQ = 0
    NE = 1
    GT = 2
    GE = 3
    LT = 4
    LE = 5


class Mask(_Transform):
    """Compares each element with `constant`."""

    @check.arguments
    def __init__(
        self, operator: Relational, constant: _Scalar, dtype: dtypes.Type = dtypes.bool_
    ) -> None:
        self.compare = getattr(operators, operator.name.lower())
        self.constant, self.dtype = constant, dtype

    def __call__(self, value: Any) -> Any:
        array = np.asarray(value)
        _require_one_kind(self, array, np.array(self.constant))
        return np.asarray(self.compare(array, self.constant), self.dtype.numpy)


class Unique(_Transform):
    """Gives the distinct values as they first occur, each element's place in them, and counts."""

    def __call__(self, value: Any) -> Any:
        values, firsts, places, counts = np.unique(np.ravel(value), True, True, True)
        order = firsts.argsort()
        return (
            values[order],
            order.argsort()[places].astype(np.int32),
            counts[order].astype(np.int32),
        )
