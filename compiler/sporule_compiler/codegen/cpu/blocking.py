"""Chooses a contraction's blocks once its sizes are known, from the host's registers and caches."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sporule_compiler.codegen.backend import Binding
from sporule_compiler.codegen.cpu.contraction import STREAMS, STRIP_PITCH, Arguments, Contraction
from sporule_compiler.codegen.cpu.packing import Pack, Packing
from sporule_compiler.codegen.cpu.tiles import (
    CACHE_LINE,
    MOST_DEPTH,
    NARROW_ROWS,
    WIDE_ROWS,
    prefetch_schedule,
    wide_vectors,
)
from sporule_compiler.codegen.routines import address_of
from sporule_compiler.codegen.target import Target
from sporule_compiler.ir.dimensions import Dim, Sizes, evaluate, evaluate_all
from sporule_compiler.schedule.nest import Factor, Nest
from sporule_runtime.abi import Frame
from sporule_runtime.program import UNFILLED, Address, Launch, aligned

# Results that are handed to the epilogue together.
_GROUP_ELEMENTS = 2048
# Multiply-adds that repay handing a task to another thread.
_TASK_WORK = 1 << 17
_TASKS_PER_THREAD = 4
# There are this many times more where they cost nothing, which evens out the threads.
_FINER = 4
_MANY_ROWS = 512
# Left rows whose terms lie this many bytes apart would evict each other from the cache.
_FAR_APART = 512

_STRIP_ROWS = np.arange(STRIP_PITCH, dtype=np.int64)
_STRIP_DEPTH = np.arange(MOST_DEPTH, dtype=np.int64) * STRIP_PITCH
NO_COPY = Address(Frame.ZERO, 0)


def ceiling(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def block_size(total: int, count: int, multiple: int) -> int:
    """The size that cuts `total` into `count` even blocks, rounded up to a multiple."""
    return max(ceiling(total, max(count, 1) * multiple), 1) * multiple


def task_count(multiply_adds: int, threads: int) -> int:
    most = threads * _TASKS_PER_THREAD if threads > 1 else 1
    return max(min(multiply_adds // _TASK_WORK, most), 1)


@functools.lru_cache(maxsize=64)
def _offsets(axes: tuple[tuple[int, ...], ...]) -> NDArray[np.int64]:
    """Layers of one shape share a table, which then stays in the cache."""
    offsets = np.zeros(1, np.int64)
    for size, step in axes:
        offsets = np.add.outer(offsets, np.arange(size) * step).reshape(-1)
    return offsets


class _Axes:
    """A group of a factor's axes, with sizes."""

    def __init__(self, axes: Sequence[tuple[Dim, Dim]], sizes: Sizes) -> None:
        self.axes = tuple(evaluate_all(axis, sizes) for axis in axes) or ((1, 1),)
        self.offsets = _offsets(self.axes)
        self.size = len(self.offsets)

    def is_contiguous(self, run: int | None = None) -> bool:
        """Whether all the elements are adjacent, or else those of each aligned `run`."""
        size, step = self.axes[-1]
        return step == 1 and (len(self.axes) == 1 or (run is not None and size % run == 0))


class Product:
    """A contraction whose sizes are known. It chooses the blocks and builds the launch."""

    def __init__(self, nest: Nest, binding: Binding, threads: int, target: Target) -> None:
        self.target = target
        assert nest.factors is not None
        self.nest, self.binding, self.threads = nest, binding, threads
        self.left, self.right = left, right = nest.factors
        self.dtype, sizes = left.buffer.type.dtype, binding.sizes
        self.batch, self.rows, self.left_depth = (_Axes(axes, sizes) for axes in left[2:])
        self.right_batch, self.columns, self.depth = (_Axes(axes, sizes) for axes in right[2:])
        self.lanes = lanes = self.target.lanes(self.dtype)
        self.width = lanes * wide_vectors(self.target)
        self.packing = Packing.NEITHER
        if self.columns.is_contiguous(lanes):
            self.packing = Packing.COLUMNS
        elif self.depth.is_contiguous(lanes):
            self.packing = Packing.DEPTH
        self.padded_columns = block_size(self.columns.size, 1, lanes)
        self.packed_depth = block_size(self.depth.size, 1, 16)
        self.block_depth = block_size(self.depth.size, ceiling(self.depth.size, MOST_DEPTH), 16)
        is_narrow = self.padded_columns % self.width == lanes
        self.strip_height = NARROW_ROWS if is_narrow else WIDE_ROWS
        # What the packed copy of the right factor depends on, beside its buffer, and its size.
        axes = self.right_batch.axes, self.columns.axes, self.depth.axes
        self.layout = evaluate(right.offset, sizes), self.dtype.str, *axes
        panels = self.batch.size * self.padded_columns * self.packed_depth
        self.packed_bytes = panels * self.dtype.itemsize

    def _stays_cached(self, is_packed: bool) -> bool:
        """Whether the rows stream past a small copy, so that more blocks of them cost nothing."""
        is_small = self.packed_bytes <= self.target.cache_bytes // 3
        return is_packed and is_small and self.rows.size > 4 * self.columns.size

    def _tasks(self, is_packed: bool) -> int:
        work = self.batch.size * self.rows.size * self.padded_columns * (self.depth.size + 8)
        is_fine = self._stays_cached(is_packed) and self.threads > 1
        return task_count(work, self.threads * (_FINER if is_fine else 1))

    def _items(self, block_rows: int, block_columns: int) -> int:
        down, across = (
            ceiling(self.rows.size, block_rows),
            ceiling(self.columns.size, block_columns),
        )
        return self.batch.size * down * across

    def blocks(self, is_packed: bool) -> tuple[int, int]:
        """The rows and the columns of a work item."""
        rows, columns, threads = self.rows.size, self.columns.size, self.threads
        height, width = self.strip_height, min(self.width, self.padded_columns)
        # The packed columns and the unfinished results each get a third of the second-level cache.
        room = self.target.cache_bytes // 3 // self.dtype.itemsize
        column_blocks = max(ceiling(columns * self.block_depth, room), 1)
        if is_packed and rows * self.depth.size <= 2 * room and not self._stays_cached(is_packed):
            # The left factor stays in the cache, and the copy streams past it in order.
            column_blocks = ceiling(columns, width)
        held = rows * block_size(columns, column_blocks, width)
        row_blocks = 1 if self.depth.size <= self.block_depth else max(ceiling(held, room), 1)
        tasks = self._tasks(is_packed)
        while True:
            block = block_size(rows, row_blocks, height), block_size(columns, column_blocks, width)
            items = self._items(*block)
            # Small blocks pack too often, so a few that share out evenly are better than many.
            is_even = items % threads == 0 and (items >= 2 * threads or min(block) < 128)
            enough = items >= tasks or (is_even and min(block) < 256 and not is_packed)
            if enough or items == 0 or block == (height, width):
                return block
            # More blocks of rows pack the right factor again. More of columns read the left again.
            prefers_columns = block[0] < 2 * block[1] and (not is_packed or rows < columns)
            if block[1] > width and (prefers_columns or block[0] == height):
                column_blocks += 1
            else:
                row_blocks += 1

    def keeps_copy(self) -> bool:
        """Whether a Parameter should keep its packed copy between calls.

        With many rows it should not if it is large: packing then costs little, and brings the
        factor into the cache.
        """
        is_large = self.packed_bytes > self.target.cache_bytes
        return not (is_large and self.rows.size >= _MANY_ROWS and self.packing != Packing.NEITHER)

    def packs_often(self) -> bool:
        """Whether to pack the right factor first, in a launch of its own."""
        repeats = ceiling(self.rows.size, self.blocks(False)[0])
        return self.packing == Packing.NEITHER and repeats > self.threads and self.depth.size > 64

    def _streams(self) -> list[Address]:
        """The large buffers that the epilogue reads or writes as dense matrices."""
        sizes, dense = self.binding.sizes, list[int]()
        shape = evaluate_all([axis.size for axis in self.nest.axes], sizes)
        for axis in range(len(shape)):
            dense.append(int(np.prod(shape[axis + 1 :])))
        found: dict[Address, None] = {}
        for term in self.nest.terms:
            if not (term.buffer and term.at) or list(evaluate_all(term.at.steps, sizes)) != dense:
                continue
            if term.buffer.type.dtype.itemsize == self.dtype.itemsize:
                found[self.binding.start_of(Factor(term.buffer, term.at.offset, [], [], []))] = None
        return list(found)[:STREAMS]

    def _bytes_ahead(self, is_packed: bool, block_rows: int, block_columns: int) -> int:
        """A tile's share of what follows in the factor that does not stay in the cache."""
        size = self.dtype.itemsize
        if self._stays_cached(is_packed):
            fresh = min(abs(self.rows.axes[-1][1]), self.depth.size)
            return WIDE_ROWS * fresh * size // ceiling(block_columns, self.width)
        if not is_packed or block_columns != self.width:
            return 0
        tiles = max(min(block_rows, self.rows.size) // WIDE_ROWS, 1)
        return ceiling(self.block_depth * self.width * size, tiles)

    def launch(self, epilogue: Sequence[int], copy: Address, is_packed: bool) -> Launch:
        """Build the launch. `epilogue` is that routine's address and its arguments.

        If `epilogue` is empty, the launch only packs the right factor.
        """
        size, depth, block_depth = self.dtype.itemsize, self.depth.size, self.block_depth
        block_rows, block_columns = self.blocks(is_packed)
        if not epilogue:
            copy = copy._replace(offset=copy.offset + UNFILLED)
            block_rows, block_columns = max(self.rows.size, 1), self.width
        group_rows = min(
            block_size(_GROUP_ELEMENTS // block_columns, 1, self.strip_height), block_rows
        )
        far_apart = abs(self.left_depth.axes[-1][1]) * size >= _FAR_APART
        packs_left = far_apart and self.rows.is_contiguous() and block_columns > self.width
        strip_at = aligned(block_depth * block_columns * size)
        results_at = strip_at + aligned(block_depth * STRIP_PITCH * size)
        # A tile may write one row too many, and the epilogue may read a vector too far.
        held = (group_rows if depth <= block_depth else block_rows) + 1
        streams, follows_left = self._streams(), self._stays_cached(is_packed)
        lines = STREAMS if len(streams) == 1 else 1
        tile_bytes = WIDE_ROWS * min(self.width, self.padded_columns) * size if streams else 0
        last_depth = (depth - 1) % block_depth + 1
        ahead = self._bytes_ahead(is_packed, block_rows, block_columns)
        until, ahead_step, stream_step = prefetch_schedule(ahead, tile_bytes, last_depth, lines)
        arguments = Arguments(
            *self.binding.start_of(self.left),
            *self.binding.start_of(self.right),
            *copy,
            self.packed_depth,
            self.batch.offsets,
            self.rows.offsets,
            self.left_depth.offsets,
            self.right_batch.offsets,
            self.columns.offsets,
            self.depth.offsets,
            strip_rows=_STRIP_ROWS if packs_left else 0,
            strip_depth=_STRIP_DEPTH,
            rows=self.rows.size,
            columns=self.columns.size,
            depth=depth,
            block_rows=block_rows,
            block_columns=block_columns,
            block_depth=block_depth,
            group_rows=group_rows,
            strip_height=self.strip_height,
            packing=self.packing,
            strip_at=strip_at,
            results_at=results_at,
            follows_left=follows_left,
            fetch_until=until,
            ahead_step=ahead_step,
            stream_step=stream_step,
            stream_pitch=self.columns.size * size if streams else 0,
            pack=address_of(Pack(self.dtype), self.target),
            epilogue=epilogue[0] if epilogue else 0,
        )
        # A lone stream takes the places of the others too, each a line further on.
        streams = streams or [self.binding.start_of(self.left)]
        places = [(slot, at + n * CACHE_LINE) for n in range(STREAMS) for slot, at in streams]
        block = [
            *arguments,
            *(word for stream in places[:STREAMS] for word in stream),
            *epilogue[1:],
        ]
        items = self._items(block_rows, block_columns)
        scratch_bytes = results_at + held * block_columns * size + self.target.vector_bytes
        grain = max(items // self._tasks(is_packed), 1)
        buffers = self.binding.extents(self.nest)
        if copy != NO_COPY:
            buffers.append((copy, self.packed_bytes))
        kernel = address_of(Contraction(self.dtype), self.target)
        return Launch(kernel, block, items, grain, scratch_bytes, buffers)
