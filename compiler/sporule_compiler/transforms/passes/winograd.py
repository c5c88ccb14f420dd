"""Chooses the convolutions for Winograd's method.

The choice decides bits, so it looks at the filter alone: any size of an image may turn symbolic.
"""

from sporule_compiler.ir.dimensions import ceiling_quotient, larger, smaller
from sporule_compiler.ir.graph import Graph, Value
from sporule_compiler.primitives import reductions
from sporule_compiler.primitives.contractions import (
    Convolution,
    ConvolutionInputGradient,
    ConvolutionWeightGradient,
    Geometry,
)
from sporule_compiler.primitives.elementwise import cast
from sporule_compiler.primitives.views import flip, move_axis, transpose
from sporule_compiler.primitives.windows import WindowAxis
from sporule_compiler.primitives.winograd import (
    GRADIENT_BLOCK,
    WinogradConvolution,
    WinogradWeightGradient,
    patches_of,
)
from sporule_compiler.transforms.passes.rewrite import rewrite
from sporule_runtime.dtypes import FLOAT32, arithmetic_dtype

# With less, the transforms cost more than the multiplications that they save.
_FEWEST_CHANNELS = 12
# A weight's gradient is cut into partial sums, until there are this many blocks to share out.
_MOST_BLOCKS = 32
_PATCHES_WORTH_A_PARTIAL_SUM = 128


def _suits(geometry: Geometry, weight: Value) -> bool:
    return (
        geometry.groups == 1
        and geometry.slidings == (WindowAxis(3, 1, 1),) * 2
        and arithmetic_dtype(weight.dtype) == FLOAT32
        and all(isinstance(size, int) and size >= _FEWEST_CHANNELS for size in weight.shape[:2])
    )


def _pixels(x: Value) -> Value:
    return move_axis(cast(x, FLOAT32), 1, -1)


def _convolve(geometry: Geometry, x: Value, weight: Value, like: Value) -> Value:
    convolve = WinogradConvolution(geometry.lows, like.shape[2:])
    return cast(move_axis(convolve(_pixels(x), weight), -1, 1), like.dtype)


def _weight_gradient(geometry: Geometry, x: Value, grad: Value) -> Value:
    left, right = _pixels(x), _pixels(grad)
    down, across = (ceiling_quotient(side.shape[1], GRADIENT_BLOCK) for side in (x, grad))
    worthwhile = patches_of(right.shape) // _PATCHES_WORTH_A_PARTIAL_SUM
    parts = larger(smaller(worthwhile, _MOST_BLOCKS // (down * across)), 1)
    partial = WinogradWeightGradient(geometry.lows, grad.shape[2:], parts)(left, right)
    total = reductions.drop_axes(reductions.reduce_sum(partial, [0]), [0])
    return cast(transpose(total, [3, 2, 0, 1]), x.dtype)


def _as_winograd(value: Value) -> Value | None:
    match value:
        case Value(Convolution(geometry), [x, weight]) if _suits(geometry, weight):
            return _convolve(geometry, x, transpose(cast(weight, FLOAT32), [2, 3, 1, 0]), value)
        case Value(ConvolutionInputGradient(geometry), [grad, weight]) if _suits(geometry, weight):
            flipped = transpose(flip(cast(weight, FLOAT32), [2, 3]), [2, 3, 0, 1])
            return _convolve(geometry.reversed(), grad, flipped, value)
        case Value(ConvolutionWeightGradient(geometry), [x, grad]) if _suits(geometry, value):
            return _weight_gradient(geometry, x, grad)
    return None


def use_winograd(graph: Graph) -> Graph:
    convolves = graph.uses(Convolution, ConvolutionInputGradient, ConvolutionWeightGradient)
    return rewrite(graph, [_as_winograd]) if convolves else graph
