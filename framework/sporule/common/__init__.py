"""Tensors, Parameters, dtypes, seeds and `jit`. The same names are in `sporule` itself."""

from sporule._core.dtypes import *
from sporule._core.parameter import Parameter, ParameterTuple
from sporule._core.row_tensor import RowTensor
from sporule._core.seeds import (
    Generator,
    default_generator,
    get_rng_state,
    get_seed,
    initial_seed,
    manual_seed,
    seed,
    set_rng_state,
    set_seed,
)
from sporule._core.sparse_tensors import COOTensor, CSRTensor
from sporule._core.tensor import Tensor, from_dlpack, from_numpy, tensor
from sporule._jit.api import (
    JitConfig,
    enable_dynamic,
    jit,
    jit_class,
    ms_class,
    ms_function,
    mutable,
)
from sporule._ops.arrays.scalars import is_tensor
from sporule._transforms.composites import constexpr
from sporule._transforms.recomputation import recompute
from sporule.common import dtype, initializer
from sporule.common._utilities import Symbol, frombuffer, lazy_inline, no_inline, run_check
