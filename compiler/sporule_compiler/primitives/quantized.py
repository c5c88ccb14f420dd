"""Matrices that are stored as small integers, with a scale for each column and block of a row.

The layout is the one that docs/precision.md promises. `codes` is (panels, blocks, bits, PANEL,
GROUP) and `scales` is (panels, blocks, PANEL), so kernels read both in order and pack nothing.
`column_scales` is a vector, by which a product multiplies its left factor before it rounds that.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from sporule_compiler.ir.dimensions import Dim, product
from sporule_compiler.ir.graph import Data, Gradients, Primitive, TensorType, Value
from sporule_compiler.primitives import contractions, views
from sporule_compiler.primitives.elementwise import (
    Cast,
    absolute,
    cast,
    equal,
    floor_divide,
    full,
    maximum,
    select,
)
from sporule_compiler.primitives.indexing import Gather, place_index
from sporule_compiler.primitives.markers import materialize
from sporule_compiler.primitives.reductions import reduce_max
from sporule_compiler.primitives.sources import iota
from sporule_compiler.primitives.views import Transpose, move_axis, reshape
from sporule_runtime.dtypes import BFLOAT16, FLOAT32, FLOATS, HALVES, UINT8

# The rows that are stored side by side, the terms that share a scale, and those in one 32-bit word.
PANEL, BLOCK, GROUP = 16, 32, 4
# A product rounds each block of its left factor to whole multiples of its peak over this.
LARGEST_TERM = 127
# A processor with no dot instruction multiplies pairs of terms, and adds in 16 bits the pairs from
# this many words. So that both fit, a pair's sum counts towards the peak, and so does this share
# of the magnitudes in those pairs.
LINES, SHARE = 4, 0.51
SMALLEST_SCALE = 2.0**-126
# Adding this to a small float32 rounds it to a whole number, which is then in its lowest bits.
ROUNDER = 1.5 * 2**23


def _decoded(codes: Value, scales: Value, column_scales: Value) -> Value:
    """The rows of (*rows, blocks, bits, GROUP) codes and (*rows, blocks) scales, in float32."""
    *outer, bits, _ = codes.shape
    codes = reshape(codes, (*outer, 1, bits, GROUP))
    numbers = cast(codes, FLOAT32) - 128
    if bits == 4:
        is_low = equal(iota((*[1] * len(outer), 2, 1, 1), (len(outer),)), 0)
        numbers = select(is_low, cast(codes & 15, FLOAT32), cast(codes & 240, FLOAT32) / 16) - 8
    weights = numbers * cast(reshape(scales, (*outer, 1, 1, 1)), FLOAT32)
    weights *= cast(reshape(column_scales, (outer[-1], 8 // bits, bits, GROUP)), FLOAT32)
    return reshape(materialize(weights), (*outer[:-1], outer[-1] * BLOCK))


def _resized(x: Value, shape: tuple[Dim, Dim]) -> Value:
    """Cut off, or filled up with zeros."""
    return views.pad_to(x, (0, 0), shape)


@dataclass(frozen=True)
class Dequantize(Primitive):
    """The float32 matrix that codes and scales stand for."""

    rows: int
    columns: int

    def infer(self, codes: TensorType, scales: TensorType, column_scales: TensorType) -> TensorType:
        panels, blocks, bits = -(-self.rows // PANEL), -(-self.columns // BLOCK), codes.shape[2]
        assert codes == ((panels, blocks, bits, PANEL, GROUP), UINT8) and bits in (4, 8)
        assert scales == ((panels, blocks, PANEL), BFLOAT16)
        assert column_scales == ((blocks * BLOCK,), BFLOAT16)
        return TensorType((self.rows, self.columns), FLOAT32)

    def evaluate(self, codes: Data, scales: Data, column_scales: Data) -> Any:
        zero = np.float32(1 << codes.shape[2] - 1)
        numbers = codes if codes.shape[2] == 8 else np.concatenate([codes & 15, codes >> 4], 2)
        weights = (numbers - zero) * scales.astype(np.float32)[:, :, None, :, None]
        padded = np.moveaxis(weights, 3, 1).reshape(len(codes) * PANEL, -1)
        return (padded * column_scales.astype(np.float32))[: self.rows, : self.columns]

    def expand(self, codes: Value, scales: Value, column_scales: Value) -> Value:
        padded = _decoded(move_axis(codes, 3, 1), move_axis(scales, 2, 1), column_scales)
        matrix = reshape(padded, (codes.shape[0] * PANEL, padded.shape[-1]))
        return _resized(matrix, (self.rows, self.columns))

    def lookup(self, rows: Value, codes: Value, scales: Value, column_scales: Value) -> Value:
        """The rows at a vector of checked positions, without decoding the others."""
        (count,), (_, blocks, bits, *_) = rows.shape, codes.shape
        places = materialize(floor_divide(rows, PANEL)), rows & PANEL - 1

        def gathered(x: Value, sources: tuple[int | None, ...], *shape: Dim) -> Value:
            return Gather(sources)(x, *(place_index(at, (count, *shape), 0) for at in places))

        own_codes = gathered(codes, (None, 1, 2, None, 3), blocks, bits, GROUP)
        own_scales = gathered(scales, (None, 1, None), blocks)
        return _resized(_decoded(own_codes, own_scales, column_scales), (count, self.columns))


@dataclass(frozen=True)
class QuantizedContract(Primitive):
    """A matrix, with each block of its rows rounded to 8 bits, times the transposed `weight`."""

    weight: Dequantize

    def infer(self, x: TensorType, *stored: TensorType) -> TensorType:
        assert x.shape[1:] == self.weight.infer(*stored).shape[1:]
        assert x.dtype == FLOAT32 or x.dtype in HALVES
        return TensorType((x.shape[0], self.weight.rows), FLOAT32)

    def evaluate(self, x: Data, codes: Data, scales: Data, column_scales: Data) -> Any:
        count, depth = codes.shape[1], self.weight.columns
        padded = np.pad(x.astype(np.float32), [(0, 0), (0, count * BLOCK - depth)])
        blocks = (padded * column_scales.astype(np.float32)).reshape(len(x), count, BLOCK)
        even, odd = blocks[..., ::2], blocks[..., 1::2]
        words = (np.abs(even) + np.abs(odd)).reshape(len(x), count, 2, LINES, 2)
        a, b, c, d = np.moveaxis(words, 3, 0)
        shares = (a + b + (c + d)).reshape(len(x), count, 4) * SHARE
        candidates = np.concatenate([blocks, even + odd, shares], -1)
        steps = np.abs(candidates).max(-1, keepdims=True) / LARGEST_TERM
        terms = np.rint(blocks * (1 / np.maximum(steps, SMALLEST_SCALE))).astype(np.float64)
        rounded = (terms * steps).reshape(padded.shape)[:, :depth]
        return rounded @ self.weight.evaluate(codes, scales, np.ones_like(column_scales)).T


@dataclass(frozen=True)
class QuantizedMatMul(QuantizedContract):
    """The same product before the passes. Its gradient ignores the rounding."""

    def vjp(self, grad: Value, out: Value, x: Value, *stored: Value) -> Gradients:
        return cast(contractions.matmul(grad, self.weight(*stored)), x.dtype), None, None, None

    def batched(self, size: Dim, shared: Gradients, *operands: Value) -> Value:
        if None in shared[1:]:
            raise ValueError("A quantised weight cannot be mapped over.")
        return self.of_rows(operands[0], *filter(None, shared[1:]))

    def of_rows(self, x: Value, *stored: Value) -> Value:
        rows = reshape(x, (product(x.shape[:-1]), x.shape[-1]))
        return reshape(self(rows, *stored), (*x.shape[:-1], self.weight.rows))

    def expand(self, x: Value, codes: Value, scales: Value, column_scales: Value) -> Value:
        rows, count = x.shape[0], codes.shape[1]
        padded = _resized(cast(x, FLOAT32), (rows, count * BLOCK))
        blocks = reshape(padded * cast(column_scales, FLOAT32), (rows, count, BLOCK))
        even, odd = (views.slice_axis(blocks, 2, first, BLOCK // 2, 2) for first in (0, 1))
        words = reshape(absolute(even) + absolute(odd), (rows, count, 2, LINES, 2))
        a, b, c, d = (views.slice_axis(words, 3, line, 1) for line in range(LINES))
        shares = reshape(a + b + (c + d), (rows, count, 4)) * SHARE
        candidates = views.concatenate([blocks, even + odd, shares], 2)
        steps = reduce_max(absolute(candidates), [2]) / LARGEST_TERM
        terms = blocks * (1 / maximum(steps, SMALLEST_SCALE)) + ROUNDER - ROUNDER
        rounded = _resized(reshape(terms * steps, padded.shape), (rows, self.weight.columns))
        weight = self.weight(codes, scales, full(column_scales.shape, 1, BFLOAT16))
        return contractions.matmul(rounded, views.swap_last_axes(weight))


def without_casts(value: Value) -> Value:
    """What `value` was before it was converted to other types of float."""
    while isinstance(value.primitive, Cast) and value.dtype in FLOATS:
        (value,) = value.operands
    return value


def matmul(a: Value, b: Value) -> Value:
    """Multiply the last two axes, and broadcast the others. A quantised weight is read as it is."""
    match without_casts(b):
        case Value(Transpose((1, 0)), [matrix]):
            if isinstance((matrix := without_casts(matrix)).primitive, Dequantize):
                x = contractions.fitting(a, b)
                x = x if x.dtype in HALVES else cast(x, FLOAT32)
                return cast(QuantizedMatMul(matrix.primitive).of_rows(x, *matrix.operands), a.dtype)
    return contractions.matmul(a, b)
