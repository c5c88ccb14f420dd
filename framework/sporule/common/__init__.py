"""Tensors, Parameters, dtypes, seeds and `jit`. The same names are in `sporule` itself."""

from sporule.common import dtype, initializer
from sporule.common._api import JitConfig, jit, ms_function, mutable
from sporule.common._parameter import Parameter, ParameterTuple
from sporule.common._seed import get_seed, set_seed
from sporule.common._tensor import Tensor, tensor
from sporule.common.dtype import *
