"""Finds the codes and the scales for a matrix of floats."""

from __future__ import annotations

from sporule._ops.inputs import Unchecked
from sporule._ops.spellings import entry
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, equal, iota, maximum, minimum, reshape, select
from sporule_compiler.primitives.markers import materialize
from sporule_compiler.primitives.quantized import ROUNDER
from sporule_runtime.dtypes import BFLOAT16, FLOAT32, UINT8

# A block's largest weight is tried at these distances from the zero point: the least, the step
# from one to the next, and their number.
_DISTANCES = {4: (6.5, 0.125, 21), 8: (118.0, 0.5, 22)}


def _nearest(x: Value, bits: int) -> Value:
    zero_point = 1 << bits - 1
    return minimum(maximum(x, -zero_point), zero_point - 1) + ROUNDER - ROUNDER


def _divided(x: Value, scales: Value) -> Value:
    return x / select(equal(scales, 0), 1, scales)


@entry()
def column_shares(rows: Unchecked) -> Value:
    """The sum of each column's squares, with every row scaled to a mean square of 1."""
    x = _divided(rows, primitives.reduce_max(primitives.absolute(rows), [1]))
    return primitives.reduce_sum(_divided(x * x, primitives.reduce_mean(x * x, [1])), [0])


@entry()
def quantize_blocks(blocks: Unchecked, bits: int) -> tuple[Value, Value]:
    """The codes of (blocks, BLOCK) weights, one to a byte, and the scales of least squared error.

    There is one more negative code than positive, so a scale's sign gives it to the largest weight.
    """
    least, step, count = _DISTANCES[bits]
    # With the blocks in the lanes, no sum crosses a vector.
    x = materialize(primitives.swap_last_axes(blocks))
    high, low = primitives.reduce_max(x, [0]), primitives.reduce_min(x, [0])
    peaks = select(high > -low, high, low)
    distances = cast(iota((count, 1, 1), (0,)), FLOAT32) * step + least
    tried = cast(cast(-peaks / distances, BFLOAT16), FLOAT32)
    ratios = _divided(x, tried)
    misses, relative = ratios - _nearest(ratios, bits), _divided(tried, peaks)
    errors = primitives.reduce_sum(misses * misses, [1]) * (relative * relative)
    is_best = equal(errors, primitives.reduce_min(errors, [0]))
    magnitudes = primitives.reduce_max(select(is_best, primitives.absolute(tried), 0), [0])
    scales = select(peaks > 0, -magnitudes, magnitudes)
    scales = reshape(scales, (blocks.shape[0], 1))
    codes = _nearest(_divided(blocks, scales), bits) + (1 << bits - 1)
    return cast(codes, UINT8), cast(scales, BFLOAT16)
