"""The op table, one module for each family: classes such as `MatMul`, and functions over them."""

from sporule import _exports
from sporule.common._tensor import named as _named
from sporule.ops._operator import Operator as Primitive

_exports.gather(
    globals(),
    """
    activations arrays assignment boxes collectives complex composites convolution creation ctc
    custom diagonals einsum gradients indexing linear_algebra losses maths normalization padding
    pooling products random rearranging recurrent reductions resizing rounding sampling scalars
    scatter selection sorting sparse special statistics transforms updates
    """,
)
for _name in globals()["__all__"]:
    _named(_name, globals()[_name])
