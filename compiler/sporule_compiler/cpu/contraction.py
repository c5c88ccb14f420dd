"""The one register-tiled kernel behind matrix products and convolutions.

Both factors are addressed through tables of offsets, so any strided view will do, the overlapping
windows of a convolution included. The right factor is packed a block at a time. The left one is
read where it lies, one broadcast at a time. Each finished group of rows goes to a generated
epilogue while it is still in the first-level cache.

Every result is a chain of fused multiply-adds in order of depth, restarted for each block of depth.
That depends on the depth alone, and not on the rows, the columns or the threads.
"""

from __future__ import annotations

import contextlib
import enum
from dataclasses import dataclass
from typing import Any, NamedTuple

from sporule_runtime.code import Code, Register, Variable
from sporule_runtime.dtypes import INT32, INT64, DType
from sporule_runtime.executor import Kernel
from sporule_runtime.host import Target

# The rows of a register tile that is only one vector wide, and the pitch of packed rows.
NARROW_ROWS = 8
WIDE_ROWS = 6
_UNROLL = 4


class Packing(enum.IntEnum):
    """Which neighbours in the right factor are also neighbours in memory, a vector at a time."""

    COLUMNS = enum.auto()
    DEPTH = enum.auto()
    NEITHER = enum.auto()


class Arguments(NamedTuple):
    """The argument block: words to the caller, registers to the kernel. The epilogue's follows."""

    left_slot: Any
    left_offset: Any
    right_slot: Any
    right_offset: Any
    # Tables of offsets in elements.
    left_batch: Any
    left_rows: Any
    left_depth: Any
    right_batch: Any
    right_columns: Any
    right_depth: Any
    # The depth table of packed rows, or 0 where the left factor is read in place.
    packed_depth: Any
    rows: Any
    columns: Any
    depth: Any
    # The sizes of a work item's block. The block of depth is a whole number of vectors.
    block_rows: Any
    block_columns: Any
    block_depth: Any
    # How many rows go to the epilogue at once.
    group_rows: Any
    packing: Any
    # Where the packed rows and the results lie in scratch memory, after the packed columns.
    rows_at: Any
    results_at: Any
    epilogue: Any


def wide_vectors(target: Target) -> int:
    """The widest tile that leaves registers for a row of the right factor and a broadcast."""
    return (target.vector_registers - 2) // (WIDE_ROWS + 1)


def _transposed(vectors: list[Register]) -> list[Register]:
    """Transpose a square, by swapping the off-diagonal blocks of each size."""
    count, size = len(vectors), 1
    while size < count:
        low = [count + lane - size if lane & size else lane for lane in range(count)]
        high = [count + lane if lane & size else lane + size for lane in range(count)]
        vectors = [
            vectors[row - size].shuffle(high, vectors[row])
            if row & size
            else vectors[row].shuffle(low, vectors[row + size])
            for row in range(count)
        ]
        size *= 2
    return vectors


class _Block:
    """Emits the work on one block of rows, columns and depth."""

    def __init__(self, code: Code, dtype: DType, given: Arguments, scratch: Register) -> None:
        self.code, self.dtype, self.given, self.scratch = code, dtype, given, scratch
        self.lanes = code.target.lanes(dtype)
        self.is_narrow = given.columns <= self.lanes
        self.panel_width = code.select(self.is_narrow, 1, wide_vectors(code.target)) * self.lanes

    def advance(self, address: Register, elements: Register | int) -> Register:
        return address + elements * self.dtype.itemsize

    def first_lanes(self, count: Register, width: int) -> Register:
        return self.code.lane_numbers(width, INT32) < self.code.lesser(count, width).to(INT32)

    def pack_right(
        self,
        right: Register,
        column_table: Register,
        columns: Register,
        depth_table: Register,
        depth: Register,
    ) -> None:
        """Copy the block into panels of (depth, a tile's columns)."""
        code, dtype, lanes, pitch = self.code, self.dtype, self.lanes, self.panel_width
        with code.loop(0, columns, pitch) as panel_start:
            panel = self.advance(self.scratch, panel_start * self.given.block_depth)
            with code.loop(panel_start, code.lesser(panel_start + pitch, columns), lanes) as column:
                target = self.advance(panel, column - panel_start)
                mask = self.first_lanes(columns - column, lanes)
                with code.when(self.given.packing.equals(Packing.COLUMNS)):
                    source = self.advance(right, code.load(column_table, column))
                    with code.loop(0, depth) as step:
                        row = code.load(source, code.load(depth_table, step), dtype, lanes, mask)
                        code.store(target, step * pitch, row)
                with code.when(self.given.packing.equals(Packing.DEPTH)):
                    picks = [code.lesser(column + lane, columns - 1) for lane in range(lanes)]
                    sources = [self.advance(right, code.load(column_table, pick)) for pick in picks]
                    with code.loop(0, depth, lanes) as step:
                        offset, inside = (
                            code.load(depth_table, step),
                            self.first_lanes(depth - step, lanes),
                        )
                        square = [code.load(at, offset, dtype, lanes, inside) for at in sources]
                        for lane, row in enumerate(_transposed(square)):
                            code.store(target, (step + lane) * pitch, row)
                with code.when(self.given.packing.equals(Packing.NEITHER)):
                    offsets = code.load(column_table, column, INT64, lanes, mask)
                    with code.loop(0, depth) as step:
                        source = self.advance(right, code.load(depth_table, step))
                        code.store(target, step * pitch, code.load(source, offsets, dtype, lanes))

    def multiply(
        self,
        left: Register,
        span: tuple[Register, Register],
        columns: Register,
        depth_table: Register,
        depth: Register,
        results: Register,
        adds: Register,
    ) -> None:
        """Multiply a span of rows by the packed panels, and store or add the products."""
        code, given = self.code, self.given
        shapes = (NARROW_ROWS, 1), (WIDE_ROWS, wide_vectors(code.target))
        with code.either(self.is_narrow) as branches:
            for branch, (height, vectors) in zip(branches, shapes):
                with branch, code.loop(*span, height) as first:
                    rows, table = self._rows(left, first, span[1], height, depth_table, depth)
                    tile = self.advance(results, (first - span[0]) * given.block_columns)
                    with code.loop(0, columns, vectors * self.lanes) as column:
                        panel = self.advance(self.scratch, column * given.block_depth)
                        needed = code.lesser((columns - column - 1) // self.lanes + 1, vectors)
                        for used in range(1, vectors + 1):
                            with code.when(needed.equals(used)):
                                sums = self._tile(rows, table, depth, panel, used, vectors)
                                self._store(sums, self.advance(tile, column), adds)

    def _rows(
        self,
        left: Register,
        first: Register,
        last: Register,
        height: int,
        table: Register,
        depth: Register,
    ) -> tuple[list[Register], Register]:
        """A tile's row addresses, and their depth table. The last row fills a short tile."""
        code, given = self.code, self.given
        picks = [code.lesser(first + row, last - 1) for row in range(height)]
        rows = [self.advance(left, code.load(given.left_rows, pick)) for pick in picks]
        packs, packed = given.packed_depth.differs(0), self.scratch + given.rows_at
        with code.when(packs), code.loop(0, depth) as step:
            mask = self.first_lanes(last - first, NARROW_ROWS)
            column = code.load(rows[0], code.load(table, step), self.dtype, NARROW_ROWS, mask)
            code.store(packed, step * NARROW_ROWS, column)
        rows = [code.select(packs, self.advance(packed, n), row) for n, row in enumerate(rows)]
        return rows, code.select(packs, given.packed_depth, table)

    def _tile(
        self,
        rows: list[Register],
        table: Register,
        depth: Register,
        panel: Register,
        used: int,
        vectors: int,
    ) -> list[list[Register]]:
        code, dtype, lanes = self.code, self.dtype, self.lanes
        zero = code.constant(0, dtype).splat(lanes)
        sums = [[Variable(zero) for _ in range(used)] for _ in rows]

        def accumulate(step: Register) -> None:
            offset, start = code.load(table, step), step * (vectors * lanes)
            right = [code.load(panel, start + n * lanes, dtype, lanes) for n in range(used)]
            for row, totals in zip(rows, sums):
                element = code.load(row, offset, dtype).splat(lanes)
                for vector, total in zip(right, totals):
                    total.set(code.fma(element, vector, total.get()))

        unrolled = depth & -_UNROLL
        with code.loop(0, unrolled, _UNROLL) as step:
            for ahead in range(_UNROLL):
                accumulate(step + ahead)
        with code.loop(unrolled, depth) as step:
            accumulate(step)
        return [[total.get() for total in totals] for totals in sums]

    def _store(self, sums: list[list[Register]], tile: Register, adds: Register) -> None:
        code = self.code
        with code.either(adds) as branches:
            for branch, adding in zip(branches, (True, False)):
                with branch:
                    for row, totals in enumerate(sums):
                        for number, total in enumerate(totals):
                            index = self.given.block_columns * row + number * self.lanes
                            if adding:
                                total = code.load(tile, index, self.dtype, self.lanes) + total
                            code.store(tile, index, total)


@dataclass(frozen=True)
class Contraction(Kernel):
    """Its work items are (batch, block of rows, block of columns)."""

    dtype: DType

    def emit(self, code: Code, *arguments: Register) -> None:
        words, frame, first, last, scratch = arguments
        given = Arguments(*(code.load(words, n) for n in range(len(Arguments._fields))))
        block = _Block(code, self.dtype, given, scratch)
        row_blocks = (given.rows - 1) // given.block_rows + 1
        column_blocks = (given.columns - 1) // given.block_columns + 1
        with contextlib.ExitStack() as loops:
            item = loops.enter_context(code.loop(first, last))
            batch = item // column_blocks // row_blocks
            top = item // column_blocks % row_blocks * given.block_rows
            bottom = code.lesser(top + given.block_rows, given.rows)
            start = item % column_blocks * given.block_columns
            columns = code.lesser(given.block_columns, given.columns - start)
            left = code.load(frame, given.left_slot) + given.left_offset
            left = block.advance(left, code.load(given.left_batch, batch))
            right = code.load(frame, given.right_slot) + given.right_offset
            right = block.advance(right, code.load(given.right_batch, batch))

            # With no depth at all, one pass still has to write the zeros.
            done = loops.enter_context(
                code.loop(0, code.greater(given.depth, 1), given.block_depth)
            )
            depth = code.lesser(given.block_depth, given.depth - done)
            column_table = given.right_columns + start * 8
            block.pack_right(right, column_table, columns, given.right_depth + done * 8, depth)

            row = loops.enter_context(code.loop(top, bottom, given.group_rows))
            end = code.lesser(row + given.group_rows, bottom)
            # Results that are finished in one pass can all use the same few rows of scratch.
            held = code.select(given.depth > given.block_depth, row - top, 0)
            results = block.advance(scratch + given.results_at, held * given.block_columns)
            depth_table = given.left_depth + done * 8
            block.multiply(left, (row, end), columns, depth_table, depth, results, done > 0)
            with code.when(done + given.block_depth >= given.depth):
                rows = batch * given.rows + row, batch * given.rows + end
                place = start, start + columns, results, given.block_columns
                code.call_routine(given.epilogue, words + 8 * len(given), frame, *rows, *place)
