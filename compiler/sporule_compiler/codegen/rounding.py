"""Rounds a block of a quantised product's left factor to integers, as `QuantizedContract` says."""

import functools

from sporule_compiler.codegen.code import Register
from sporule_compiler.primitives.quantized import (
    BLOCK,
    LARGEST_TERM,
    ROUNDER,
    SHARE,
    SMALLEST_SCALE,
)
from sporule_runtime.dtypes import FLOAT32, INT32


def step_of(block: Register) -> Register:
    """The number that the block's terms are multiples of."""
    code = block.code
    even, odd = (block.shuffle(range(first, BLOCK, 2)) for first in (0, 1))
    sizes = [code.function("fabs", x) for x in (even, odd, even + odd)]
    words = sizes[0] + sizes[1]
    words = words.shuffle([0, 1, 8, 9, 4, 5, 12, 13]) + words.shuffle([2, 3, 10, 11, 6, 7, 14, 15])
    shares = words.fold(Register.__add__, 4) * SHARE
    # As integers, magnitudes keep their order, and NaN is the largest.
    largest = functools.reduce(code.greater, (x.bits_as(INT32) for x in sizes))
    largest = code.greater(largest.fold(code.greater, 4), shares.bits_as(INT32))
    return largest.fold(code.greater).bits_as(FLOAT32) / LARGEST_TERM


def rounded_terms(block: Register, step: Register) -> Register:
    code = block.code
    whole = block * (1 / code.greater(step, SMALLEST_SCALE)) + ROUNDER
    return whole.bits_as(INT32) - code.constant(ROUNDER, FLOAT32).bits_as(INT32)
