"""Chooses the blocks of Winograd's kernels, and builds their launches."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from sporule_compiler.codegen.assembler import Address, Launch
from sporule_compiler.codegen.backend import Binding
from sporule_compiler.codegen.cpu import winograd
from sporule_compiler.codegen.cpu.blocking import block_size, task_count
from sporule_compiler.codegen.cpu.offsets import offsets
from sporule_compiler.codegen.cpu.tiles import (
    CACHE_LINE,
    MOST_DEPTH,
    NARROW_ROWS,
    UNROLL,
    WIDE_ROWS,
    prefetch_schedule,
    wide_vectors,
)
from sporule_compiler.codegen.cpu.winograd import PLANES, SIZE, Blocks
from sporule_compiler.codegen.prologue import Word, ceiling, divide, equal, maximum, minimum, select
from sporule_compiler.codegen.routines import Routine
from sporule_compiler.ir.dimensions import Dim
from sporule_compiler.primitives.winograd import GRADIENT_BLOCK, WinogradWeightGradient
from sporule_compiler.schedule.nest import Factor, Nest
from sporule_compiler.schedule.work import packing_of
from sporule_runtime.dtypes import FLOAT32

# Each block of outputs transforms the image again.
_BLOCK_OUTPUTS = 128
# Fewer patches than this would not repay reading the filters.
_FEWEST_PATCHES = 24
# The patches that a weight's gradient sums at once. It decides bits, so no cache's size may.
_GRADIENT_PATCHES = 48
_FILTERS_IN_A_TASK = 256


def _pitch(elements: Word) -> Word:
    """The bytes between planes: an odd number of cache lines, so that they use different sets."""
    return (ceiling(elements * SIZE, CACHE_LINE) // 2 * 2 + 1) * CACHE_LINE


class WinogradProduct:
    """Chooses the blocks of a Winograd nest, and builds its launches."""

    def __init__(self, nest: Nest, binding: Binding) -> None:
        assert nest.factors is not None and nest.winograd is not None
        self.nest, self.operation, self.binding = nest, nest.winograd, binding
        self.target, self.threads = binding.assembler.target, binding.assembler.threads
        (self.left, self.right), size = nest.factors, binding.size
        self.lanes = self.target.lanes(FLOAT32)
        self.width = self.lanes * wide_vectors(self.target)
        self.sizes = tuple(map(size, self.operation.sizes))
        self.down, self.across = (ceiling(pixels, 2) for pixels in self.sizes)
        self.patches = size(self.left.free[0][0]) * self.down * self.across
        self.channels = size(self.left.depth[0][0])
        self.outputs, output_step = map(size, self.right.free[0])
        self.steps = *(size(step) for _, step in self.right.depth), output_step
        self.padded_outputs = block_size(self.outputs, 1, self.lanes)
        # What the planes of the filters depend on, beside their buffer, and their size.
        self.layout = size(self.right.offset), self.channels, self.outputs, self.steps
        self.packed_bytes = PLANES * self.channels * self.padded_outputs * SIZE
        self._work = PLANES * self.patches * self.channels * self.outputs
        self._tasks = task_count(self._work, self.threads)

    def _image(
        self, factor: Factor, axes: Sequence[tuple[Dim, Dim]], lows: Sequence[Dim]
    ) -> list[Word | Address]:
        """The words of an `Image`."""
        size = self.binding.size
        steps, sizes = [size(step) * SIZE for _, step in axes], [size(n) for n, _ in axes[1:]]
        place = self.binding.start_of(factor)
        return [place, *steps, *sizes, *map(size, lows), self.down, self.across]

    def _block_outputs(self, most: Word) -> Word:
        size = block_size(self.outputs, ceiling(self.outputs, most), self.width)
        return minimum(size, self.padded_outputs)

    def _launch(
        self,
        block: tuple[Word, Word, Word],
        items: Word,
        words: Sequence[Any],
        buffers: Sequence[tuple[Address, Word]] = (),
        parts: Word | None = None,
    ) -> Launch:
        """`words` are the epilogue and what follows the image. A gradient has `parts`."""
        (patches, channels, outputs), lanes = block, self.lanes
        left_pitch = _pitch(patches * block_size(channels, 1, lanes))
        depth = minimum(channels, MOST_DEPTH)
        tiles = maximum(minimum(patches, self.patches) // WIDE_ROWS, 1)
        until, step, _ = prefetch_schedule(ceiling(depth * self.width * SIZE, tiles), 0, depth)
        kernel: Routine
        if parts is None:
            kernel, run, height = winograd.Convolve(), self.patches, patches
            right_pitch = self.packed_bytes // PLANES
            rest = 4 * minimum(patches, self.across) * outputs * SIZE
        else:
            kernel, run, height = winograd.WeightGradient(), ceiling(self.patches, parts), channels
            right_pitch, until = _pitch(patches * outputs), 0
            rest = PLANES * right_pitch
        # A tile may write one row too many.
        products_pitch = _pitch((height + 1) * outputs)
        rest_at = PLANES * (left_pitch + products_pitch)
        blocks = Blocks(
            self.patches,
            self.channels,
            self.outputs,
            *block,
            run=run,
            left_pitch=left_pitch,
            right_pitch=right_pitch,
            products_pitch=products_pitch,
            products_at=PLANES * left_pitch,
            rest_at=rest_at,
            fetch_until=until,
            fetch_step=step,
            transform_pixels=winograd.TransformPixels(4),
            transform_results=0 if parts is None else winograd.TransformPixels(2),
            multiply=winograd.Multiply(),
            epilogue=words[0],
        )
        # A plane holds one vector of channels for all its patches, and then the next.
        planes = ((patches, lanes),), ((ceiling(channels, lanes), patches * lanes), (lanes, 1))
        tables = [offsets(self.binding.assembler, axes) for axes in planes]
        image = self._image(self.left, self.left.free, self.operation.lows)
        arguments = [*blocks, *(table for table, _ in tables), *image, *words[1:]]
        # The epilogue may read a vector too far.
        scratch, grain = rest_at + rest + lanes * SIZE, maximum(items // self._tasks, 1)
        buffers = [*self.binding.extents(self.nest), *tables, *buffers]
        return Launch(kernel, arguments, items, grain, scratch, buffers, self._work)

    def convolution(self, epilogue: Sequence[Any], copy: Address, spare: Address) -> list[Launch]:
        """The planes of the filters go to `copy`, or to `spare` in a call that has none."""
        place = self.binding.start_of(self.right)
        filters = [place, *self.steps, copy, spare, self.channels, self.outputs]
        buffers = [(x, self.packed_bytes) for x in (copy, spare)]
        vectors = self.padded_outputs // self.lanes * self.channels
        grain = maximum(ceiling(vectors, 2 * self.threads), _FILTERS_IN_A_TASK)
        spans = [*self.binding.extents(self.nest), *buffers]
        transform = Launch(
            winograd.TransformFilters(self.right.buffer.type.dtype),
            filters,
            vectors,
            grain,
            0,
            spans,
        )
        transform = transform._replace(describe=functools.partial(packing_of, self.nest))

        # Every thread gets a block, and they all get about as many.
        sharing = minimum(self._tasks, self.threads)
        share = divide(self.outputs * maximum(self.patches // NARROW_ROWS, 1), sharing)
        outputs = self._block_outputs(minimum(maximum(share, self.width), _BLOCK_OUTPUTS))
        across = ceiling(self.outputs, outputs)
        # The planes of the image and of the products get a third of the second-level cache.
        room = self.target.cache_bytes // 3 // (PLANES * SIZE * (self.channels + outputs))
        least = maximum(self.patches // maximum(room, _FEWEST_PATCHES), ceiling(sharing, across))
        (count,) = self.binding.assembler.prologue.search(
            lambda count: (equal(count * across % sharing, 0), [count + 1]),
            [least],
            [across, sharing],
        )
        height = select(equal(outputs, self.lanes), NARROW_ROWS, WIDE_ROWS)
        patches = block_size(self.patches, count, height)
        items = ceiling(self.patches, patches) * across
        words = [epilogue[0], *filters, *self.sizes, *epilogue[1:]]
        return [transform, self._launch((patches, self.channels, outputs), items, words, buffers)]

    def weight_gradient(self, epilogue: Sequence[Any]) -> Launch:
        assert isinstance(self.operation, WinogradWeightGradient)
        parts = self.binding.size(self.operation.parts)
        outputs = self._block_outputs(GRADIENT_BLOCK)
        channels = block_size(self.channels, ceiling(self.channels, GRADIENT_BLOCK), self.lanes)
        run = ceiling(self.patches, parts)
        patches = block_size(run, ceiling(run, _GRADIENT_PATCHES), UNROLL)
        items = parts * ceiling(self.channels, channels) * ceiling(self.outputs, outputs)
        words = [epilogue[0], *self._image(self.right, self.right.depth, (0, 0)), *epilogue[1:]]
        return self._launch((patches, channels, outputs), items, words, parts=parts)
