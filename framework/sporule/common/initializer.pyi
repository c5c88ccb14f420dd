# Written by `make stubs`. Do not edit.
# mypy: disable-error-code=override
"""Initial values for Parameters."""
from typing import Any
from sporule._core.initializers import Constant as Constant
from sporule._core.initializers import Dirac as Dirac
from sporule._core.initializers import HeNormal as HeNormal
from sporule._core.initializers import HeUniform as HeUniform
from sporule._core.initializers import Identity as Identity
from sporule._core.initializers import Initializer as Initializer
from sporule._core.initializers import Normal as Normal
from sporule._core.initializers import One as One
from sporule._core.initializers import Orthogonal as Orthogonal
from sporule._core.initializers import Sparse as Sparse
from sporule._core.initializers import TruncatedNormal as TruncatedNormal
from sporule._core.initializers import Uniform as Uniform
from sporule._core.initializers import VarianceScaling as VarianceScaling
from sporule._core.initializers import XavierNormal as XavierNormal
from sporule._core.initializers import XavierUniform as XavierUniform
from sporule._core.initializers import Zero as Zero
from sporule._core.initializers import _assignment as _assignment
from sporule._core.initializers import _calculate_fan_in_and_fan_out as _calculate_fan_in_and_fan_out
from sporule._core.initializers import initializer as initializer
