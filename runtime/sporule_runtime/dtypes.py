"""Element types. Below the framework, a dtype is a NumPy dtype."""

from typing import Any, TypeAlias

import ml_dtypes
import numpy as np

DType: TypeAlias = np.dtype[Any]

BOOL: DType = np.dtype(np.bool_)
INT8: DType = np.dtype(np.int8)
INT16: DType = np.dtype(np.int16)
INT32: DType = np.dtype(np.int32)
INT64: DType = np.dtype(np.int64)
UINT8: DType = np.dtype(np.uint8)
UINT16: DType = np.dtype(np.uint16)
UINT32: DType = np.dtype(np.uint32)
UINT64: DType = np.dtype(np.uint64)
FLOAT16: DType = np.dtype(np.float16)
BFLOAT16: DType = np.dtype(ml_dtypes.bfloat16)
FLOAT32: DType = np.dtype(np.float32)
FLOAT64: DType = np.dtype(np.float64)
COMPLEX64: DType = np.dtype(np.complex64)
COMPLEX128: DType = np.dtype(np.complex128)

SIGNED = frozenset({INT8, INT16, INT32, INT64})
UNSIGNED = frozenset({UINT8, UINT16, UINT32, UINT64})
INTEGERS = SIGNED | UNSIGNED
HALVES = frozenset({FLOAT16, BFLOAT16})
FLOATS = HALVES | {FLOAT32, FLOAT64}
NUMBERS = INTEGERS | FLOATS
# What kernels compute in. To them, a complex number is a pair of floats.
ALL = NUMBERS | {BOOL}
COMPLEX = frozenset({COMPLEX64, COMPLEX128})
ANY = ALL | COMPLEX


def part_dtype(dtype: DType) -> DType:
    """The type of a number's real part."""
    return {COMPLEX64: FLOAT32, COMPLEX128: FLOAT64}.get(dtype, dtype)


def arithmetic_dtype(dtype: DType) -> DType:
    """The type that values of `dtype` are computed in. The 16-bit floats only store."""
    return FLOAT32 if dtype in HALVES else dtype


def convert_number(number: bool | int | float, dtype: DType) -> bool | int | float:
    """`number` as `dtype` holds it: floats round, and integers wrap around."""
    if dtype == BOOL:
        return bool(number)
    if dtype in FLOATS or dtype in COMPLEX:
        with np.errstate(over="ignore"):
            return float(np.float64(number).astype(part_dtype(dtype)))
    bits = 8 * dtype.itemsize
    lowest = -(1 << bits - 1) if dtype in SIGNED else 0
    return (int(number) - lowest) % (1 << bits) + lowest


def extremes(dtype: DType) -> tuple[bool | int | float, bool | int | float]:
    """The lowest and the highest value of `dtype`."""
    if dtype == BOOL:
        return False, True
    if dtype in FLOATS:
        return -np.inf, np.inf
    limits = np.iinfo(dtype)
    return int(limits.min), int(limits.max)


def float_limits(dtype: DType) -> tuple[float, int]:
    """The largest finite number, and how many binary digits a number has."""
    limits = ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]
    return float(limits.max), limits.nmant + 1
