"""Chooses a contraction's blocks from its sizes, and from the host's registers and caches."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from sporule_compiler.codegen.assembler import Address, Launch, aligned
from sporule_compiler.codegen.backend import Binding
from sporule_compiler.codegen.cpu.contraction import (
    STREAMS,
    Arguments,
    Contraction,
    MultiplyBlock,
)
from sporule_compiler.codegen.cpu.factors import Factors
from sporule_compiler.codegen.cpu.few_rows import FEW_ROWS, QUAD_BYTES, FewRows
from sporule_compiler.codegen.cpu.offsets import offsets
from sporule_compiler.codegen.cpu.packing import (
    DEPTH_MULTIPLE,
    STRIP_PITCH,
    STRIP_ROWS,
    Pack,
    Packing,
)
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
# This many panels in a block repay reading its left rows again, or copying them.
_MANY_PANELS = 8
# Reading an element from memory takes as long as this many multiply-adds.
_READING = 8
# Unfinished results may overflow into the last cache: that costs less than packing again does.
_HELD_ROOMS = 4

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

    def run(self) -> Word:
        """How many terms of a block of depth are adjacent at a time, as a `Strip` has it."""
        run: Word = 0
        for length in (UNROLL, DEPTH_MULTIPLE):
            run = select(self.is_contiguous(length), length, run)
        return select(self.is_contiguous(), MOST_DEPTH, run)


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
        self.tile_height = select(is_narrow, NARROW_ROWS, WIDE_ROWS)
        # What the packed copy of the right factor depends on, beside its buffer, and its size.
        axes = [group.axes for group in self._groups[3:]]
        self.layout = binding.size(right.offset), factors.left.name, *axes
        panels = self.batch.size * self.padded_columns * self.packed_depth
        self.packed_bytes = panels * self._term_bytes
        # The packed columns get half of the second-level cache.
        self.room = self.target.cache_bytes // 2 // self.dtype.itemsize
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
        height, width = self.tile_height, minimum(self.width, self.padded_columns)
        room = self.room
        # Sharing by rows leaves each thread its own activations, but without a copy each packs.
        by_columns = self._is_large | (may_lack_copy & (rows < _ROWS_TO_SHARE))
        # If the left factor stays in the cache, a large copy streams past it in order.
        streams = is_packed & by_columns & (rows * self.depth.size <= 2 * room)
        fitting = maximum(ceiling(columns * self.block_depth, room), 1)
        across = select(streams, ceiling(columns, width), fitting)
        held = rows * block_size(columns, across, width)
        down = select(self._is_one_pass(), 1, maximum(ceiling(held, _HELD_ROOMS * room), 1))
        tasks, threads = self._tasks(is_packed), self.threads
        narrows = (threads > 1) & (1 - is_packed) & equal(self._left_packing(columns), 0)

        def refine(down: Word, across: Word) -> tuple[Word, tuple[Word, Word]]:
            tall, wide = block_size(rows, down, height), block_size(columns, across, width)
            items, least = self._items(tall, wide), minimum(tall, wide)
            # Small blocks pack too often, so a few that share out evenly are better than many.
            is_even = equal(items % threads, 0) & ((items >= 2 * threads) | (least < 128))
            enough = (items >= tasks) | (is_even & (least < 256) & (1 - is_packed))
            is_done = enough | equal(items, 0) | (equal(tall, height) & equal(wide, width))
            # Narrower blocks even out the threads, and cost little where they pack nothing again.
            is_cheap = narrows & (wide > _MANY_PANELS * width) & (down >= threads)
            is_cheap &= items < 2 * tasks
            # More blocks of rows pack the right factor again. More of columns read the left again.
            prefers_columns = (tall < 2 * wide) & ((1 - is_packed) | (rows < columns) & by_columns)
            cuts_columns = (wide > width) & (prefers_columns | equal(tall, height))
            is_done, cuts_columns = is_done & (1 - is_cheap), cuts_columns | is_cheap
            return is_done, (down + (1 - cuts_columns), across + cuts_columns)

        facts = batch, rows, columns, height, width, tasks, threads, is_packed, by_columns, narrows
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

    def _sharing(self, shape: Sequence[Word], steps: Sequence[Word]) -> Word | None:
        """How many batches in a row share each matrix, if these steps walk dense matrices."""
        repeated = [axis for axis, step in enumerate(steps) if step == 0 and shape[axis] != 1]
        first, last = (repeated[0], repeated[-1] + 1) if repeated else (0, 0)
        kept = [*shape[:first], *[1] * (last - first), *shape[last:]]
        if any(kept[n] != 1 and step != product(kept[n + 1 :]) for n, step in enumerate(steps)):
            return None
        if repeated and product(shape[last:]) != self.rows.size * self.columns.size:
            return None
        return product(shape[first:last])

    def _streams(self, nest: Nest) -> tuple[list[Address], Word]:
        """The large buffers that the epilogue walks, and how many batches share a matrix of them.

        A mask is shared by all the heads.
        """
        binding, found = self.binding, dict[Word, dict[Address, None]]()
        shape = [binding.size(axis.size) for axis in nest.axes]
        for *_, at, buffer, _ in nest.terms:
            if not (buffer and at) or binding.is_moved(buffer):
                continue
            sharing = self._sharing(shape, list(map(binding.size, at.steps)))
            if sharing is not None and buffer.type.dtype.itemsize == self.dtype.itemsize:
                start = binding.start_of(Factor(buffer, at.offset, [], [], []))
                found.setdefault(sharing, {})[start] = None
        sharing = 1 if 1 in found else next(iter(found), 1)
        return list(found.get(sharing, ()))[:STREAMS], maximum(sharing, 1)

    def _bytes_ahead(self, is_packed: Word, block_rows: Word, block_columns: Word) -> Word:
        """A tile's share of what follows in the factor that does not stay in the cache."""
        size, fresh = self._term_bytes, minimum(abs(self.rows.step), self.depth.size)
        of_left = divide(WIDE_ROWS * fresh * size, ceiling(block_columns, self.width))
        tiles = maximum(minimum(block_rows, self.rows.size) // WIDE_ROWS, 1)
        of_right = ceiling(self.block_depth * self.width * size, tiles)
        streams = is_packed & equal(block_columns, self.width)
        return select(self._stays_cached(is_packed), of_left, select(streams, of_right, 0))

    def _left_packing(self, block_columns: Word) -> Word:
        """How the left factor lies if it is worth copying, and else 0."""
        rows, depth = self.rows, self.left_depth
        if self.factors.terms == 2:
            kind = select(rows.is_contiguous(), Packing.COLUMNS, Packing.NEITHER)
            return kind * (1 - depth.is_contiguous(2))
        far_apart = abs(depth.step) * self._term_bytes >= _FAR_APART
        transposes = far_apart & rows.is_contiguous() & (block_columns > self.width)
        # The runs of a row, such as attention's heads, may evict each other too.
        joins = equal(depth.run(), DEPTH_MULTIPLE) & (block_columns >= _MANY_PANELS * self.width)
        return select(transposes, Packing.COLUMNS, joins * Packing.DEPTH)

    def launch(self, nest: Nest, epilogue: Sequence[Any], copy: Address, is_packed: Word) -> Launch:
        """Build the launch. `epilogue` is that routine and its arguments.

        If `epilogue` is empty, the launch only packs the right factor.
        """
        assert nest.factors is not None
        left, right = map(self.binding.start_of, nest.factors)
        (streams, sharing), copy = self._streams(nest), copy if epilogue else copy.moved(UNFILLED)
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
            stream_sharing=sharing,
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
        packs_left = self._left_packing(block_columns)
        height = select(packs_left > 0, STRIP_ROWS, self.tile_height)
        group = block_size(divide(_GROUP_ELEMENTS, block_columns), 1, height)
        group_rows = minimum(group, block_rows)
        strip_height = select(packs_left > 0, STRIP_ROWS, group_rows)
        strip_bytes = (packs_left > 0) * (STRIP_ROWS * STRIP_PITCH * self._term_bytes)
        strip_at = aligned(select(is_few, 0, block_depth * block_columns * self._term_bytes))
        results_at = strip_at + aligned(strip_bytes)
        # A tile may write one row too many, and the epilogue may read a vector too far.
        held = select(self._is_one_pass(), group_rows, block_rows) + 1
        held = select(is_few, maximum(held, 2 * FEW_ROWS), held)
        lines = STREAMS if streams == 1 else 1
        tile_bytes = WIDE_ROWS * minimum(self.width, self.padded_columns) * size if streams else 0
        last_depth = (depth - 1) % block_depth + 1
        ahead = self._bytes_ahead(is_packed, block_rows, block_columns)
        until, ahead_step, stream_step = prefetch_schedule(ahead, tile_bytes, last_depth, lines)
        strips = ((STRIP_ROWS, STRIP_PITCH),), ((MOST_DEPTH, 1),)
        tables = [offsets(self.assembler, x) for x in (*(x.axes for x in self._groups), *strips)]
        arguments = Arguments._make(
            [
                *(0, 0, *(table for table, _ in tables)),
                *(0, 0, self.packed_depth, self.rows.size, self.columns.size, depth),
                *(block_rows, block_columns, block_depth, group_rows, strip_height),
                *(self.packing, packs_left, self.left_depth.run()),
                *(strip_at, results_at, self._stays_cached(is_packed)),
                *(until, ahead_step, stream_step, self.columns.size * size if streams else 0, 1),
                *(is_few, 0 if is_few == 0 else self._few_rows),
                *(MultiplyBlock(self.factors), Pack(self.factors), 0),
            ]
        )
        items = self._items(block_rows, block_columns)
        most_tasks = task_count(self._work, select(self.threads > 1, self.threads * _FINER, 1))
        return Launch(
            Contraction(),
            arguments,
            items,
            maximum(items // most_tasks, 1),
            results_at + held * block_columns * size + self.target.vector_bytes,
            tables,
            self._work,
        )
