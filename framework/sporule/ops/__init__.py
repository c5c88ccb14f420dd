"""The op table, one module for each family: classes such as `MatMul`, and functions over them."""

from sporule import _exports

_exports.gather(
    globals(),
    """
    activations arrays assignment composites convolution gradients indexing losses maths
    normalization products random reductions selection transforms
    """,
)
