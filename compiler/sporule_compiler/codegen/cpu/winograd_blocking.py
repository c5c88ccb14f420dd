"""Chooses the blocks of Winograd's kernels once their sizes are known, and binds them."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sporule_compiler.codegen.backend import Binding
from sporule_compiler.codegen.cpu import winograd
from sporule_compiler.codegen.cpu.blocking import NO_COPY, block_size, ceiling, task_count
from sporule_compiler.codegen.cpu.tiles import (
    CACHE_LINE,
    MOST_DEPTH,
    NARROW_ROWS,
    UNROLL,
    WIDE_ROWS,
    prefetch_schedule,
    wide_vectors,
)
from sporule_compiler.codegen.cpu.winograd import PLANES, SIZE, Blocks, Filters, Image
from sporule_compiler.codegen.routines import Routine, address_of
from sporule_compiler.codegen.target import Target
from sporule_compiler.ir.dimensions import Dim, evaluate, evaluate_all
from sporule_compiler.primitives.winograd import GRADIENT_BLOCK, Winograd, WinogradWeightGradient
from sporule_compiler.schedule.nest import Factor, Nest
from sporule_runtime.dtypes import FLOAT32
from sporule_runtime.program import Address, Launch

# Each block of outputs transforms the image again.
_BLOCK_OUTPUTS = 128
# Fewer patches than this would not repay reading the filters.
_FEWEST_PATCHES = 24
# The patches that a weight's gradient sums at once. It decides bits, so no cache's size may.
_GRADIENT_PATCHES = 48
_FILTERS_IN_A_TASK = 256

_Table = NDArray[np.int64]


def routines(operation: Winograd) -> list[Routine]:
    """The kernel, its transform of the right factor, and what both kinds share."""
    shared = [winograd.TransformPixels(4), winograd.Multiply()]
    if isinstance(operation, WinogradWeightGradient):
        return [winograd.WeightGradient(), winograd.TransformPixels(2), *shared]
    return [winograd.Convolve(), winograd.TransformFilters(), *shared]


@functools.lru_cache(maxsize=64)
def _tables(patches: int, channels: int, lanes: int) -> tuple[_Table, _Table]:
    """A plane holds one vector of channels for all its patches, and then the next."""
    vector, lane = np.divmod(np.arange(channels, dtype=np.int64), lanes)
    return np.arange(patches, dtype=np.int64) * lanes, vector * patches * lanes + lane


def _pitch(elements: int) -> int:
    """The bytes between planes: an odd number of cache lines, so that they use different sets."""
    return (ceiling(elements * SIZE, CACHE_LINE) | 1) * CACHE_LINE


class WinogradProduct:
    """A Winograd nest whose sizes are known. It chooses the blocks and builds the launches."""

    def __init__(self, nest: Nest, binding: Binding, threads: int, target: Target) -> None:
        self.target = target
        assert nest.factors is not None and nest.winograd is not None
        self.nest, self.operation, self.binding = nest, nest.winograd, binding
        self.threads, (self.left, self.right), sizes = threads, nest.factors, binding.sizes
        self.lanes = self.target.lanes(FLOAT32)
        self.width = self.lanes * wide_vectors(self.target)
        self.sizes = evaluate_all(self.operation.sizes, sizes)
        self.down, self.across = (ceiling(size, 2) for size in self.sizes)
        self.patches = evaluate(self.left.free[0][0], sizes) * self.down * self.across
        self.channels = evaluate(self.left.depth[0][0], sizes)
        self.outputs, *_ = axes = evaluate_all(self.right.free[0], sizes)
        self.steps = *evaluate_all([step for _, step in self.right.depth], sizes), axes[1]
        self.padded_outputs = block_size(self.outputs, 1, self.lanes)
        # What the planes of the filters depend on, beside their buffer, and their size.
        self.layout = evaluate(self.right.offset, sizes), self.channels, self.outputs, self.steps
        self.packed_bytes = PLANES * self.channels * self.padded_outputs * SIZE

    def _image(self, factor: Factor, axes: Sequence[tuple[Dim, Dim]], lows: Sequence[int]) -> Image:
        sizes, steps = zip(*(evaluate_all(axis, self.binding.sizes) for axis in axes))
        place = *self.binding.start_of(factor), *(step * SIZE for step in steps)
        return Image._make([*place, *sizes[1:], *lows, self.down, self.across])

    def _block_outputs(self, most: int) -> int:
        size = block_size(self.outputs, ceiling(self.outputs, most), self.width)
        return min(size, self.padded_outputs)

    def _tasks(self) -> int:
        return task_count(PLANES * self.patches * self.channels * self.outputs, self.threads)

    def _launch(
        self,
        block: tuple[int, int, int],
        items: int,
        words: Sequence[int],
        buffers: Sequence[tuple[Address, int]] = (),
        parts: int = 0,
    ) -> Launch:
        """`words` are the epilogue's address and what follows the image. A gradient has `parts`."""
        (patches, channels, outputs), lanes = block, self.lanes
        kernel, transform_right, transform_pixels, multiply = (
            address_of(x, self.target) for x in routines(self.operation)
        )
        left_pitch = _pitch(patches * block_size(channels, 1, lanes))
        right_pitch = _pitch(patches * outputs) if parts else self.packed_bytes // PLANES
        # A tile may write one row too many.
        products_pitch = _pitch(((channels if parts else patches) + 1) * outputs)
        rest_at = PLANES * (left_pitch + products_pitch)
        rest = PLANES * right_pitch if parts else 4 * min(patches, self.across) * outputs * SIZE
        depth, tiles = min(channels, MOST_DEPTH), max(min(patches, self.patches) // WIDE_ROWS, 1)
        until, step, _ = prefetch_schedule(ceiling(depth * self.width * SIZE, tiles), 0, depth)
        blocks = Blocks(
            self.patches,
            self.channels,
            self.outputs,
            *block,
            ceiling(self.patches, parts or 1),
            *_tables(patches, channels, lanes),
            left_pitch=left_pitch,
            right_pitch=right_pitch,
            products_pitch=products_pitch,
            products_at=PLANES * left_pitch,
            rest_at=rest_at,
            fetch_until=0 if parts else until,
            fetch_step=step,
            transform_pixels=transform_pixels,
            transform_results=transform_right,
            multiply=multiply,
            epilogue=words[0],
        )
        lows = evaluate_all(self.operation.lows, self.binding.sizes)
        words = [*blocks, *self._image(self.left, self.left.free, lows), *words[1:]]
        # The epilogue may read a vector too far.
        scratch, grain = rest_at + rest + lanes * SIZE, max(items // self._tasks(), 1)
        buffers = [*self.binding.extents(self.nest), *buffers]
        return Launch(kernel, words, items, grain, scratch, buffers)

    def convolution(self, epilogue: Sequence[int], copy: Address, spare: Address) -> list[Launch]:
        """The planes of the filters go to `copy`, or to `spare` in a call that has none."""
        place = self.binding.start_of(self.right)
        filters = Filters._make([*place, *self.steps, *copy, *spare, self.channels, self.outputs])
        buffers = [(x, self.packed_bytes) for x in (copy, spare) if x != NO_COPY]
        vectors = self.padded_outputs // self.lanes * self.channels
        grain = max(ceiling(vectors, 2 * self.threads), _FILTERS_IN_A_TASK)
        spans = [*self.binding.extents(self.nest), *buffers]
        transform = Launch(
            address_of(winograd.TransformFilters(), self.target), filters, vectors, grain, 0, spans
        )

        outputs = self._block_outputs(_BLOCK_OUTPUTS)
        across = ceiling(self.outputs, outputs)
        # The planes of the image and of the products get a third of the second-level cache.
        room = self.target.cache_bytes // 3 // (PLANES * SIZE * (self.channels + outputs))
        # Every thread gets a block, and they all get about as many.
        sharing = min(self._tasks(), self.threads)
        count = max(self.patches // max(room, _FEWEST_PATCHES), ceiling(sharing, across))
        count = block_size(count, 1, sharing // math.gcd(sharing, across))
        height = NARROW_ROWS if outputs == self.lanes else WIDE_ROWS
        patches = block_size(self.patches, count, height)
        items = ceiling(self.patches, patches) * across
        words = [epilogue[0], *filters, *self.sizes, *epilogue[1:]]
        return [transform, self._launch((patches, self.channels, outputs), items, words, buffers)]

    def weight_gradient(self, epilogue: Sequence[int]) -> Launch:
        assert isinstance(self.operation, WinogradWeightGradient)
        parts = evaluate(self.operation.parts, self.binding.sizes)
        outputs = self._block_outputs(GRADIENT_BLOCK)
        channels = block_size(self.channels, ceiling(self.channels, GRADIENT_BLOCK), self.lanes)
        run = ceiling(self.patches, parts)
        patches = block_size(run, ceiling(run, _GRADIENT_PATCHES), UNROLL)
        items = parts * ceiling(self.channels, channels) * ceiling(self.outputs, outputs)
        words = [epilogue[0], *self._image(self.right, self.right.depth, (0, 0)), *epilogue[1:]]
        return self._launch((patches, channels, outputs), items, words, parts=parts)
