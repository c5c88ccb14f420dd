# Written by `make stubs`. Do not edit.
# mypy: disable-error-code=override
"""The element types."""
from typing import Any
from sporule._core.dtypes import Type as Type
from sporule._core.dtypes import bfloat16 as bfloat16
from sporule._core.dtypes import bool_ as bool_
from sporule._core.dtypes import byte as byte
from sporule._core.dtypes import cdouble as cdouble
from sporule._core.dtypes import cfloat as cfloat
from sporule._core.dtypes import complex128 as complex128
from sporule._core.dtypes import complex64 as complex64
complex_type: tuple[Any, ...]
from sporule._core.dtypes import double as double
from sporule._core.dtypes import dtype_to_nptype as dtype_to_nptype
from sporule._core.dtypes import float16 as float16
from sporule._core.dtypes import float32 as float32
from sporule._core.dtypes import float64 as float64
from sporule._core.dtypes import float_ as float_
float_type: tuple[Any, ...]
from sporule._core.dtypes import half as half
from sporule._core.dtypes import int16 as int16
from sporule._core.dtypes import int32 as int32
from sporule._core.dtypes import int64 as int64
from sporule._core.dtypes import int8 as int8
from sporule._core.dtypes import int_ as int_
int_type: tuple[Any, ...]
from sporule._core.dtypes import intc as intc
from sporule._core.dtypes import intp as intp
from sporule._core.dtypes import long as long
number_type: tuple[Any, ...]
from sporule._core.dtypes import pytype_to_dtype as pytype_to_dtype
from sporule._core.dtypes import short as short
from sporule._core.dtypes import single as single
from sporule._core.dtypes import ubyte as ubyte
from sporule._core.dtypes import uint16 as uint16
from sporule._core.dtypes import uint32 as uint32
from sporule._core.dtypes import uint64 as uint64
from sporule._core.dtypes import uint8 as uint8
uint_type: tuple[Any, ...]
from sporule._core.dtypes import uintc as uintc
from sporule._core.dtypes import uintp as uintp
from sporule._core.dtypes import ushort as ushort
