# Written by `make stubs`. Do not edit.
# mypy: disable-error-code=override
"""Tensors, Parameters, dtypes, seeds and `jit`. The same names are in `sporule` itself."""
from typing import Any
from sporule._jit.api import JitConfig as JitConfig
from sporule._core.parameter import Parameter as Parameter
from sporule._core.parameter import ParameterTuple as ParameterTuple
from sporule._core.row_tensor import RowTensor as RowTensor
from sporule._core.tensor import Tensor as Tensor
from sporule._core.dtypes import Type as Type
from sporule._jit.api import _pynative_executor as _pynative_executor
from sporule._core.dtypes import bfloat16 as bfloat16
from sporule._core.dtypes import bool_ as bool_
from sporule._core.dtypes import byte as byte
from sporule._core.dtypes import complex128 as complex128
from sporule._core.dtypes import complex64 as complex64
from sporule._core.dtypes import double as double
from sporule._core.dtypes import dtype_to_nptype as dtype_to_nptype
from sporule._core.dtypes import float16 as float16
from sporule._core.dtypes import float32 as float32
from sporule._core.dtypes import float64 as float64
from sporule._core.tensor import from_dlpack as from_dlpack
from sporule._core.tensor import from_numpy as from_numpy
from sporule._core.seeds import get_rng_state as get_rng_state
from sporule._core.seeds import get_seed as get_seed
from sporule._core.dtypes import half as half
from sporule._core.dtypes import int16 as int16
from sporule._core.dtypes import int32 as int32
from sporule._core.dtypes import int64 as int64
from sporule._core.dtypes import int8 as int8
from sporule._core.dtypes import intc as intc
from sporule._core.dtypes import intp as intp
from sporule._jit.api import jit as jit
from sporule._jit.api import jit_class as jit_class
from sporule._jit.api import mutable as mutable
from sporule._core.dtypes import pytype_to_dtype as pytype_to_dtype
from sporule._core.seeds import set_rng_state as set_rng_state
from sporule._core.seeds import set_seed as set_seed
from sporule._core.dtypes import short as short
from sporule._core.dtypes import single as single
from sporule._core.tensor import tensor as tensor
from sporule._core.dtypes import ubyte as ubyte
from sporule._core.dtypes import uint16 as uint16
from sporule._core.dtypes import uint32 as uint32
from sporule._core.dtypes import uint64 as uint64
from sporule._core.dtypes import uint8 as uint8
from sporule._core.dtypes import uintc as uintc
from sporule._core.dtypes import uintp as uintp
from sporule._core.dtypes import ushort as ushort
from sporule import common as _api_
api = _api_
from . import dtype as dtype
from . import initializer as initializer
from sporule._jit.api import ms_class as ms_class
from sporule._jit.api import ms_function as ms_function
from sporule import common as _parameter_
parameter = _parameter_
from sporule import common as _seed_
seed = _seed_
