"""The op table, one module for each family: classes such as `MatMul`, and functions over them."""

from sporule import _exports
from sporule.ops import (
    _activations,
    _arrays,
    _assignment,
    _convolution,
    _gradients,
    _indexing,
    _losses,
    _maths,
    _normalization,
    _products,
    _random,
    _reductions,
)

_exports.gather(
    globals(),
    *(_activations, _arrays, _assignment, _convolution, _gradients, _indexing, _losses, _maths),
    *(_normalization, _products, _random, _reductions),
)
