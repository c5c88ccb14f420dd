"""The element types."""

from __future__ import annotations

import builtins
from typing import Any

import numpy as np

from sporule_runtime import dtypes as _numpy

__all__ = [
    *("Type", "bfloat16", "bool_", "byte", "double", "dtype_to_nptype", "float16", "float32"),
    *("float64", "half", "int8", "int16", "int32", "int64", "intc", "intp", "pytype_to_dtype"),
    *("short", "single", "ubyte", "uint8", "uint16", "uint32", "uint64", "uintc", "uintp"),
    *("ushort", "complex64", "complex128", "cdouble", "cfloat", "float_", "int_", "long"),
]

_BY_NUMPY: dict[_numpy.DType, Type] = {}


class Type:
    """An element type, such as `float32`. There is one object for each."""

    def __init__(self, title: str, numpy: _numpy.DType) -> None:
        self._title = title
        self.numpy = numpy
        _BY_NUMPY[numpy] = self

    def __str__(self) -> str:
        return self._title

    def __repr__(self) -> str:
        return f"mindspore.{self.numpy}"

    def __reduce__(self) -> str:
        return "bool_" if self is bool_ else str(self.numpy)


bool_ = Type("Bool", _numpy.BOOL)
int8 = byte = Type("Int8", _numpy.INT8)
int16 = short = Type("Int16", _numpy.INT16)
int32 = intc = Type("Int32", _numpy.INT32)
int64 = intp = long = int_ = Type("Int64", _numpy.INT64)
uint8 = ubyte = Type("UInt8", _numpy.UINT8)
uint16 = ushort = Type("UInt16", _numpy.UINT16)
uint32 = uintc = Type("UInt32", _numpy.UINT32)
uint64 = uintp = Type("UInt64", _numpy.UINT64)
float16 = half = Type("Float16", _numpy.FLOAT16)
bfloat16 = Type("BFloat16", _numpy.BFLOAT16)
float32 = single = float_ = Type("Float32", _numpy.FLOAT32)
float64 = double = Type("Float64", _numpy.FLOAT64)
complex64 = cfloat = Type("Complex64", _numpy.COMPLEX64)
complex128 = cdouble = Type("Complex128", _numpy.COMPLEX128)

int_type = int8, int16, int32, int64
uint_type = uint8, uint16, uint32, uint64
float_type = float16, float32, float64, bfloat16
complex_type = complex64, complex128
number_type = (*int_type, *uint_type, *float_type, *complex_type)


def recognize(name: Any) -> Type | None:
    """The dtype that a dtype, a NumPy or Python type, or a string names."""
    if isinstance(name, Type):
        return name
    if not isinstance(name, np.dtype | type | str):
        return None
    if name is builtins.float:
        return float32
    try:
        return _BY_NUMPY.get(np.dtype(name).newbyteorder("="))
    except TypeError:
        return None


def dtype_to_nptype(type_: Type) -> type[np.generic]:
    """NumPy's scalar type for a dtype."""
    if not isinstance(type_, Type):
        raise TypeError(f"For 'dtype_to_nptype', 'type_' must be a dtype, but got {type_!r}.")
    scalar_type: type[np.generic] = type_.numpy.type
    return scalar_type


def pytype_to_dtype(obj: Any) -> Type:
    """The dtype for a Python or NumPy type. Python's `int` and `float` have 64 bits."""
    found = float64 if obj is builtins.float else recognize(obj)
    if found is None:
        raise TypeError(f"For 'pytype_to_dtype', 'obj' must be a numeric type, but got {obj!r}.")
    return found
