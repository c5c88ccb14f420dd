"""The dtype in which the operands of an op meet."""

import functools

import numpy as np

from sporule._core import check
from sporule._core.numbers import DTYPES, kind_of
from sporule_runtime.dtypes import (
    BOOL,
    COMPLEX,
    COMPLEX64,
    COMPLEX128,
    FLOAT32,
    FLOAT64,
    FLOATS,
    HALVES,
    INT64,
    INTEGERS,
    UINT64,
    DType,
)

NARROW_INTEGERS = INTEGERS - {INT64, UINT64}
_DEFAULTS: dict[type, DType] = {bool: BOOL, int: INT64, float: FLOAT32}


def _rank(dtype: DType) -> int:
    return 0 if dtype == BOOL else 2 if dtype in FLOATS or dtype in COMPLEX else 1


def promote(a: DType, b: DType, name: str = "other") -> DType:
    """A float of any width holds an integer, as in MindSpore and unlike in NumPy."""
    if a == b or _rank(a) != _rank(b):
        return max(a, b, key=_rank)
    if COMPLEX & {a, b}:
        return COMPLEX128 if {a, b} & {FLOAT64, COMPLEX128} else COMPLEX64
    if a in FLOATS:
        return FLOAT32 if {a, b} == HALVES else max(a, b, key=lambda dtype: dtype.itemsize)
    both = np.promote_types(a, b)
    if both in FLOATS:
        check.refuse(name, f"of a type that has a common one with {a}", b, TypeError)
    return both


def common_dtype(operands: dict[str, DType | type]) -> DType:
    """A Python number, given by its type, takes the tensors' dtype if that is of its own kind."""
    tensors = [kind for kind in operands.values() if not isinstance(kind, type)]
    numbers = [_DEFAULTS[kind] for kind in operands.values() if isinstance(kind, type)]
    pairwise = functools.partial(promote, name=list(operands)[-1])
    return max([functools.reduce(pairwise, tensors or numbers), *numbers], key=_rank)


def exact_dtype(kind: DType | type) -> DType:
    """The dtype in which an operand keeps all its digits, until it is stored somewhere."""
    return DTYPES[kind] if isinstance(kind, type) else kind


def would_narrow(operand: object, dtype: DType) -> bool:
    """Whether an operand is a Python number that a half or a narrow integer may not hold."""
    if type(operand) is int and dtype in INTEGERS:
        return not np.iinfo(dtype).min <= operand <= np.iinfo(dtype).max
    return kind_of(operand) is not None
