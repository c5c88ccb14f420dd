"""Tensors, Parameters, dtypes, seeds and `jit`. The same names are in `sporule` itself."""

from sporule.common import dtype, initializer
from sporule.common._api import (
    JitConfig,
    _pynative_executor,
    jit,
    jit_class,
    ms_class,
    ms_function,
    mutable,
)
from sporule.common._parameter import Parameter, ParameterTuple
from sporule.common._rows import RowTensor
from sporule.common._seed import get_rng_state, get_seed, set_rng_state, set_seed
from sporule.common._tensor import Tensor, from_dlpack, from_numpy, tensor
from sporule.common.dtype import *
