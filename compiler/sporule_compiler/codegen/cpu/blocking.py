"""Chooses a contraction's blocks from its sizes, and from the host's registers and caches."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from sporule_compiler.codegen.assembler import Address, Launch, aligned
from sporule_compiler.codegen.backend import Binding
from sporule_compiler.codegen.cpu.contraction import (
    STREAMS,
    STRIP_PITCH,
    Arguments,
    Contraction,
    MultiplyBlock,
)
from sporule_compiler.codegen.cpu.factors import Factors
from sporule_compiler.codegen.cpu.few_rows import FEW_ROWS, QUAD_BYTES, FewRows
from sporule_compiler.codegen.cpu.offsets import offsets
from sporule_compiler.codegen.cpu.packing import DEPTH_MULTIPLE, Pack, Packing
from sporule_compiler.codegen.cpu.tiles import (
    CACHE_LINE,
    MOST_DEPTH,
    NARROW_ROWS,
    UNROLL,
    WIDE_ROWS,
    prefetch_schedule,
    wide_vectors,
)
from sporule_compiler.codegen.prologue import (
    Word,
    ceiling,
    divide,
    equal,
    maximum,
    minimum,
    product,
    select,
)
from sporule_compiler.ir.dimensions import Dim
from sporule_compiler.schedule.nest import Factor, Nest
from sporule_compiler.schedule.work import packing_of
from sporule_runtime.abi import Frame
from sporule_runtime.dtypes import FLOAT32
from sporule_runtime.program import UNFILLED

# Results that are handed to the epilogue together.
_GROUP_ELEMENTS = 2048
# Multiply-adds that repay handing a task to another thread.
_TASK_WORK = 1 << 17
_TASKS_PER_THREAD = 4
# There are this many times more where they cost nothing, which evens out the threads.
_FINER = 4
_MANY_ROWS = 512
_ROWS_TO_SHARE = 160
# Left rows whose terms lie this many bytes apart would evict each other from the cache.
_FAR_APART = 512
# Reading an element from memory takes as long as this many multiply-adds.
_READING = 8

NO_COPY = Address(Frame.ZERO)


def block_size(total: Word, count: Word, multiple: Word) -> Word:
    """The size that cuts `total` into `count` even blocks, rounded up to a multiple."""
    return maximum(ceiling(total, maximum(count, 1) * multiple), 1) * multiple


def task_count(multiply_adds: Word, threads: Word) -> Word:
    most = select(threads > 1, threads * _TASKS_PER_THREAD, 1)
    return maximum(minimum(multiply_adds // _TASK_WORK, most), 1)


class _Axes:
    """A group of a factor's axes, with sizes."""

    def __init__(self, axes: Sequence[tuple[Dim, Dim]], binding: Binding) -> None:
        self.axes = tuple((binding.size(n), binding.size(step)) for n, step in axes) or ((1, 1),)
        self.size, self.step = product(size for size, _ in self.axes), self.axes[-1][1]

    def is_contiguous(self, run: int | None = None) -> Word:
        """Whether all the elements are adjacent, or else those of each aligned `run`."""
        if len(self.axes) == 1:
            return equal(self.step, 1)
        return run is not None and equal(self.step, 1) & equal(self.axes[-1][0] % run, 0)


class Product:
    """Chooses a contraction's blocks, and builds its launches. It serves the nest's copies too."""

    def __init__(self, nest: Nest, binding: Binding) -> None:
        assert nest.factors is not None
        self.binding, self.assembler = binding, binding.assembler
        self._launches: dict[object, Launch] = {}
        self.target, self.threads = self.assembler.target, self.assembler.threads
        left, right = nest.factors
        self.factors = factors = Factors(left.buffer.type.dtype, right.buffer.type.dtype)
        self.dtype, self._term_bytes = factors.dtype, factors.left.itemsize
        self._groups = [_Axes(axes, binding) for axes in (*left[2:], *right[2:])]
        self.batch, self.rows, self.left_depth, _, self.columns, self.depth = self._groups
        self.lanes = lanes = self.target.lanes(self.dtype)
        self.width = lanes * wide_vectors(self.target)
        run = max(min(lanes * factors.terms, DEPTH_MULTIPLE), QUAD_BYTES // factors.right.itemsize)
        by_depth = select(self.depth.is_contiguous(run), Packing.DEPTH, Packing.NEITHER)
        self.packing = select(self.columns.is_contiguous(lanes), Packing.COLUMNS, by_depth)
        self.padded_columns = block_size(self.columns.size, 1, lanes)
        self.packed_depth = block_size(self.depth.size, 1, DEPTH_MULTIPLE)
        passes = ceiling(self.depth.size, MOST_DEPTH)
        self.block_depth = block_size(self.depth.size, passes, DEPTH_MULTIPLE)
        is_narrow = equal(self.padded_columns % self.width, lanes)
        far_apart = abs(self.left_depth.step) * self._term_bytes >= _FAR_APART
        self._packs_left = far_apart & self.rows.is_contiguous()
        if factors.terms == 2:
            self._packs_left = 1 - self.left_depth.is_contiguous(2)
        # Copying a taller strip costs no more, since its rows share a cache line.
        self.strip_height = select(is_narrow | self._packs_left, NARROW_ROWS, WIDE_ROWS)
        # What the packed copy of the right factor depends on, beside its buffer, and its size.
        axes = [group.axes for group in self._groups[3:]]
        self.layout = binding.size(right.offset), factors.left.name, *axes
        panels = self.batch.size * self.padded_columns * self.packed_depth
        self.packed_bytes = panels * self._term_bytes
        # The packed columns and the unfinished results each get a third of the second-level cache.
        self.room = self.target.cache_bytes // 3 // self.dtype.itemsize
        self._is_large = self.packed_bytes > self.target.cache_bytes
        self._is_scattered = equal(self.packing, Packing.NEITHER)
        self.has_few_rows: Word = 0
        if self.dtype == FLOAT32 and self.packing in (Packing.COLUMNS, Packing.DEPTH):
            packing = Packing.DEPTH if self.packing == Packing.DEPTH else Packing.COLUMNS
            self._few_rows = FewRows(factors, packing)
            self.has_few_rows = (self.rows.size <= FEW_ROWS) & (self.depth.size > 0)

    def _is_one_pass(self) -> Word:
        return self.depth.size <= self.block_depth

    def _stays_cached(self, is_packed: Word) -> Word:
        """Whether the rows stream past a small copy, so that more blocks of them cost nothing."""
        is_small = self.packed_bytes <= self.target.cache_bytes // 3
        return is_packed & is_small & (self.rows.size > 4 * self.columns.size)

    @functools.cached_property
    def _work(self) -> Word:
        rows = select(self.has_few_rows, maximum(self.rows.size, _READING), self.rows.size)
        return self.batch.size * rows * self.padded_columns * (self.depth.size + 8)

    def _tasks(self, is_packed: Word) -> Word:
        is_fine = self._stays_cached(is_packed) & (self.threads > 1)
        return task_count(self._work, self.threads * select(is_fine, _FINER, 1))

    def _items(self, block_rows: Word, block_columns: Word) -> Word:
        down = ceiling(self.rows.size, block_rows)
        return self.batch.size * down * ceiling(self.columns.size, block_columns)

    def blocks(self, is_packed: Word, may_lack_copy: bool = False) -> tuple[Word, Word]:
        """The rows and the columns of a work item."""
        batch, rows, columns = self.batch.size, self.rows.size, self.columns.size
        height, width = self.strip_height, minimum(self.width, self.padded_columns)
        room = self.room
        # Sharing by rows leaves each thread its own activations, but without a copy each packs.
        by_columns = self._is_large | (may_lack_copy & (rows < _ROWS_TO_SHARE))
        # If the left factor stays in the cache, a large copy streams past it in order.
        streams = is_packed & by_columns & (rows * self.depth.size <= 2 * room)
        fitting = maximum(ceiling(columns * self.block_depth, room), 1)
        across = select(streams, ceiling(columns, width), fitting)
        held = rows * block_size(columns, across, width)
        down = select(self._is_one_pass(), 1, maximum(ceiling(held, room), 1))
        tasks, threads = self._tasks(is_packed), self.threads

        def refine(down: Word, across: Word) -> tuple[Word, tuple[Word, Word]]:
            tall, wide = block_size(rows, down, height), block_size(columns, across, width)
            items, least = self._items(tall, wide), minimum(tall, wide)
            # Small blocks pack too often, so a few that share out evenly are better than many.
            is_even = equal(items % threads, 0) & ((items >= 2 * threads) | (least < 128))
            enough = (items >= tasks) | (is_even & (least < 256) & (1 - is_packed))
            is_done = enough | equal(items, 0) | (equal(tall, height) & equal(wide, width))
            # More blocks of rows pack the right factor again. More of columns read the left again.
            prefers_columns = (tall < 2 * wide) & ((1 - is_packed) | (rows < columns) & by_columns)
            cuts_columns = (wide > width) & (prefers_columns | equal(tall, height))
            return is_done, (down + (1 - cuts_columns), across + cuts_columns)

        facts = batch, rows, columns, height, width, tasks, threads, is_packed, by_columns
        down, across = self.assembler.prologue.search(refine, (down, across), facts)
        # A few rows read memory in runs, which should be long.
        shares = minimum(tasks, threads)
        parts = block_size(ceiling(columns, _GROUP_ELEMENTS), 1, select(batch < tasks, shares, 1))
        return block_size(rows, down, height), select(
            self.has_few_rows,
            block_size(columns, parts, self.width),
            block_size(columns, across, width),
        )

    def gains_by_copy(self) -> Word:
        """Whether a packed copy that several launches share would save time."""
        return (1 - (self._is_large & self.has_few_rows)) & (self.rows.size > 0)

    def keeps_copy(self) -> Word:
        """Whether a Parameter should keep its packed copy between calls.

        With many rows it should not if it is large: packing then costs little, and brings the
        factor into the cache. Nor should it keep a widened copy, which is twice as much to read.
        """
        widens = self.factors.left != self.factors.right
        does_without = 1 if widens else self._is_large & (self.rows.size >= _MANY_ROWS)
        return self.gains_by_copy() & (1 - does_without | self._is_scattered)

    def packs_often(self) -> Word:
        """Whether to pack the right factor first, in a launch of its own."""
        if self._is_scattered == 0:
            return 0
        repeats = ceiling(self.rows.size, self.blocks(0)[0])
        return self._is_scattered & (repeats > self.threads) & (self.depth.size > 64)

    def _streams(self, nest: Nest) -> list[Address]:
        """The large buffers that the epilogue reads or writes as dense matrices."""
        shape = [self.binding.size(axis.size) for axis in nest.axes]
        dense = [product(shape[axis + 1 :]) for axis in range(len(shape))]
        found: dict[Address, None] = {}
        for term in nest.terms:
            if (
                not (term.buffer and term.at)
                or list(map(self.binding.size, term.at.steps)) != dense
            ):
                continue
            if term.buffer.type.dtype.itemsize == self.dtype.itemsize:
                found[self.binding.start_of(Factor(term.buffer, term.at.offset, [], [], []))] = None
        return list(found)[:STREAMS]

    def _bytes_ahead(self, is_packed: Word, block_rows: Word, block_columns: Word) -> Word:
        """A tile's share of what follows in the factor that does not stay in the cache."""
        size, fresh = self._term_bytes, minimum(abs(self.rows.step), self.depth.size)
        of_left = divide(WIDE_ROWS * fresh * size, ceiling(block_columns, self.width))
        tiles = maximum(minimum(block_rows, self.rows.size) // WIDE_ROWS, 1)
        of_right = ceiling(self.block_depth * self.width * size, tiles)
        streams = is_packed & equal(block_columns, self.width)
        return select(self._stays_cached(is_packed), of_left, select(streams, of_right, 0))

    def launch(self, nest: Nest, epilogue: Sequence[Any], copy: Address, is_packed: Word) -> Launch:
        """Build the launch. `epilogue` is that routine and its arguments.

        If `epilogue` is empty, the launch only packs the right factor.
        """
        assert nest.factors is not None
        left, right = map(self.binding.start_of, nest.factors)
        streams, copy = self._streams(nest), copy if epilogue else copy.moved(UNFILLED)
        # A Parameter's copy is not in the arena, and is missing while the Parameter keeps changing.
        if (
            key := (bool(epilogue), is_packed, len(streams), copy.temporary is None)
        ) not in self._launches:
            self._launches[key] = self._blank_launch(*key)
        blank = self._launches[key]
        arguments = Arguments._make(blank.arguments)._replace(
            left=left,
            right=right,
            packed=copy,
            packed_slot=copy.slot,
            epilogue=epilogue[0] if epilogue else 0,
        )
        # A lone stream takes the places of the others too, each a line further on.
        places = [x.moved(n * CACHE_LINE) for n in range(STREAMS) for x in streams or [left]]
        return blank._replace(
            describe=None if epilogue else functools.partial(packing_of, nest),
            arguments=[*arguments, *places[:STREAMS], *epilogue[1:]],
            buffers=[*self.binding.extents(nest), *blank.buffers, (copy, self.packed_bytes)],
        )

    def _blank_launch(
        self, multiplies: bool, is_packed: Word, streams: int, may_lack_copy: bool
    ) -> Launch:
        """A launch that lacks its buffers and its epilogue."""
        size, depth, block_depth = self.dtype.itemsize, self.depth.size, self.block_depth
        if multiplies:
            block_rows, block_columns = self.blocks(is_packed, may_lack_copy)
            is_few = self.has_few_rows
        else:
            block_rows, block_columns, is_few = maximum(self.rows.size, 1), self.width, 0
        group = block_size(divide(_GROUP_ELEMENTS, block_columns), 1, self.strip_height)
        group_rows = minimum(group, block_rows)
        packs_left = self._packs_left & (self.factors.terms == 2 or block_columns > self.width)
        packs_left *= select(self.rows.is_contiguous(), Packing.COLUMNS, Packing.NEITHER)
        strip_at = aligned(select(is_few, 0, block_depth * block_columns * self._term_bytes))
        results_at = strip_at + aligned(block_depth * STRIP_PITCH * size)
        # A tile may write one row too many, and the epilogue may read a vector too far.
        held = select(self._is_one_pass(), group_rows, block_rows) + 1
        held = select(is_few, maximum(held, 2 * FEW_ROWS), held)
        lines = STREAMS if streams == 1 else 1
        tile_bytes = WIDE_ROWS * minimum(self.width, self.padded_columns) * size if streams else 0
        last_depth = (depth - 1) % block_depth + 1
        ahead = self._bytes_ahead(is_packed, block_rows, block_columns)
        until, ahead_step, stream_step = prefetch_schedule(ahead, tile_bytes, last_depth, lines)
        strips = ((STRIP_PITCH, self.factors.terms),), ((MOST_DEPTH, STRIP_PITCH),)
        tables = [offsets(self.assembler, x) for x in (*(x.axes for x in self._groups), *strips)]
        arguments = Arguments._make(
            [
                *(0, 0, *(table for table, _ in tables)),
                *(0, 0, self.packed_depth, self.rows.size, self.columns.size, depth),
                *(block_rows, block_columns, block_depth, group_rows, self.strip_height),
                *(self.packing, packs_left, self.left_depth.is_contiguous(UNROLL)),
                *(strip_at, results_at, self._stays_cached(is_packed)),
                *(until, ahead_step, stream_step, self.columns.size * size if streams else 0),
                *(is_few, 0 if is_few == 0 else self._few_rows),
                *(MultiplyBlock(self.factors), Pack(self.factors), 0),
            ]
        )
        items = self._items(block_rows, block_columns)
        return Launch(
            Contraction(),
            arguments,
            items,
            maximum(items // self._tasks(is_packed), 1),
            results_at + held * block_columns * size + self.target.vector_bytes,
            tables,
            self._work,
        )
