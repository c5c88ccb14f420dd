"""Operations on tensors: classes such as `MatMul`, and functions such as `matmul`."""

from sporule._core import exports as _exports
from sporule._ops import numpy_protocols as _numpy_protocols
from sporule._ops import table as _table
from sporule._ops.operator import Operator as Primitive

_FAMILIES = "attention algebra arrays elementwise images neural random reductions training"
_TRANSFORMS = """
    composites control_flow custom_ops debugging derivatives gradients primitive_classes vmap
"""

_table.add_modules("ops", *(f"sporule._ops.{name}" for name in _FAMILIES.split()))
_table.add_modules("ops", *(f"sporule._transforms.{name}" for name in _TRANSFORMS.split()))
_table.add_modules("ops.operations._grad_ops", "sporule._ops.internal.gradient_ops")
_table.add_modules("ops.operations._grad_ops", "sporule._ops.internal.derived_gradients")
_table.add_modules("ops.operations._inner_ops", "sporule._ops.internal.dynamic_shapes")
globals().update(_table.members("ops"))
__all__ = sorted(_table.members("ops"))
__getattr__ = _exports.absent(__name__)
