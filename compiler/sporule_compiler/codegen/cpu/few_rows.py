"""The kernel for a product of a few rows, which reads its right factor once, where it lies.

Such a product waits for memory, so packing would cost more than the product does. Each result is
the same chain of instructions as in a register tile, and so has the same bits.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from sporule_compiler.codegen.code import Code, Register, Variable
from sporule_compiler.codegen.cpu.contraction import Arguments, read_arguments
from sporule_compiler.codegen.cpu.factors import Factors, first_lanes
from sporule_compiler.codegen.cpu.packing import QUAD, Packing, transposed_quads
from sporule_compiler.codegen.cpu.tiles import CACHE_LINE, wide_vectors
from sporule_compiler.codegen.routines import Routine
from sporule_compiler.codegen.scalar import storage_dtype
from sporule_runtime.dtypes import FLOAT32

FEW_ROWS = 4
_HEIGHTS = 1, 2, FEW_ROWS
_SIZE = FLOAT32.itemsize
QUAD_BYTES = QUAD * _SIZE
# Runs of memory that are read at once. More would evict each other from the first-level cache.
_STREAMS = 8
# Over all the runs together.
_BYTES_AHEAD = 4096
_SHORT, _SHORT_TERMS = 128, 32


class _Item:
    """Some columns of one batch. `rows` are the addresses of the left factor's."""

    def __init__(
        self,
        factors: Factors,
        given: Arguments,
        rows: list[Register],
        right: Register,
        span: tuple[Register, Register],
        results: Register,
    ) -> None:
        self.code, self.given, self.rows, self.right = right.code, given, rows, right
        (start, self.columns), self.results = span, results
        self.table, self.lanes = given.right_columns + start * 8, self.code.target.lanes(FLOAT32)
        self.factors, self.size, self.stored = (
            factors,
            factors.right.itemsize,
            storage_dtype(factors.right),
        )

    def _left(self, step: Register) -> list[Register]:
        """Each row's word at a step."""
        code, given, dtype = self.code, self.given, storage_dtype(self.factors.left)

        def read(row: Register, step: Register) -> Register:
            return code.load(row, code.load(given.left_depth, step), dtype)

        return [self.factors.word(partial(read, row), step, given.depth) for row in self.rows]

    def _add_to_results(self, row: int, column: Register, total: Register, done: Register) -> None:
        code, index = self.code, self.given.block_columns * row + column
        with code.either(done > 0) as (later, first):
            with later:
                earlier = code.load(self.results, index, FLOAT32, self.lanes)
                code.store(self.results, index, earlier + total)
            with first:
                code.store(self.results, index, total)

    def along_depth(self) -> None:
        """Each column's terms are adjacent, so squares of them are transposed in registers.

        Each lane goes through its own share of the columns, which is one long run of memory.
        """
        code, given, factors, size = self.code, self.given, self.factors, self.size
        # With half the bytes to wait for, one chain of multiply-adds would be too slow.
        width, run = _STREAMS * _SIZE // size, QUAD_BYTES // size
        share, zero = (self.columns - 1) // width + 1, code.constant(0, FLOAT32).splat(width)
        with code.loop(0, share) as column:
            picks = [code.lesser(share * n + column, self.columns - 1) for n in range(width)]
            sources = [self.right + code.load(self.table, pick) * size for pick in picks]
            totals = [Variable(zero) for _ in self.rows]

            def gather(step: Register) -> Register:
                offset = code.load(given.right_depth, step)
                return code.vector([code.load(at, offset, self.stored) for at in sources])

            with code.loop(0, given.depth, given.block_depth) as done:
                end = code.lesser(done + given.block_depth, given.depth)
                sums = [Variable(zero) for _ in self.rows]

                def accumulate(step: Register, vector: Register) -> None:
                    for element, total in zip(self._left(step), sums):
                        total.set(factors.multiply_add(element, vector, total.get()))

                with code.loop(done, end & -run, run) as step:
                    offset = code.load(given.right_depth, step) * size
                    with code.when((step * size & CACHE_LINE - 1).equals(0)):
                        for at in sources:
                            code.prefetch(at + (offset + _BYTES_AHEAD // width))
                    quads = [code.load(at + offset, 0, FLOAT32, QUAD) for at in sources]
                    square = transposed_quads(quads)
                    words = [word for vector in square for word in factors.words_in(vector)]
                    for number, word in enumerate(words):
                        accumulate(step + number * factors.terms, word)
                with code.loop(end & -run, end, factors.terms) as step:
                    accumulate(step, factors.word(gather, step, given.depth))
                for total, part in zip(totals, sums):
                    total.set(code.select(done > 0, total.get() + part.get(), part.get()))
            for row, total in enumerate(totals):
                for pick, lane in zip(picks, total.get().lanes()):
                    code.store(self.results, given.block_columns * row + pick, lane)

    def along_columns(self) -> None:
        """Columns are adjacent, so a few terms at a time are added to sums in scratch memory."""
        code, given, lanes = self.code, self.given, self.lanes
        sums = self.results + given.block_columns * (FEW_ROWS * _SIZE)
        places = [given.block_columns * row for row in range(len(self.rows))]
        zero, wide = code.constant(0, FLOAT32).splat(lanes), wide_vectors(code.target)
        # Short rows of memory follow each other, so they count as one run.
        run, whole = (
            code.select(given.columns <= _SHORT, _SHORT_TERMS, _STREAMS),
            self.columns & -lanes,
        )

        def accumulate(first: Register, last: Register, column: Register, count: int) -> None:
            """Add some terms to `count` vectors of sums, or to a last part of one."""
            mask = None if count else first_lanes(self.columns - column, lanes)
            columns = [column + n * lanes for n in range(count or 1)]
            sources = [self.right + code.load(self.table, at) * self.size for at in columns]
            later = code.load(given.right_depth, code.lesser(first + run, given.depth - 1))
            ahead = (later - code.load(given.right_depth, first)) * self.size

            def read(number: int, step: Register) -> Register:
                offset = code.load(given.right_depth, step)
                if number * lanes * self.size % CACHE_LINE == 0:
                    code.prefetch(sources[number] + ahead + offset * self.size)
                return code.load(sources[number], offset, self.stored, lanes, mask)

            cells = [
                (place + at, n, row)
                for row, place in enumerate(places)
                for n, at in enumerate(columns)
            ]
            totals = [Variable(code.load(sums, index, FLOAT32, lanes)) for index, _, _ in cells]
            with code.loop(first, last, self.factors.terms) as step:
                left = self._left(step)
                right = [
                    self.factors.word(partial(read, n), step, last) for n in range(len(columns))
                ]
                for (_, n, row), total in zip(cells, totals):
                    total.set(self.factors.multiply_add(left[row], right[n], total.get()))
            for (index, _, _), total in zip(cells, totals):
                code.store(sums, index, total.get())

        with code.loop(0, given.depth, given.block_depth) as done:
            end = code.lesser(done + given.block_depth, given.depth)
            with code.loop(0, self.columns, lanes) as column:
                for place in places:
                    code.store(sums, place + column, zero)
            with code.loop(done, end, run) as first:
                last, start = code.lesser(first + run, end), code.constant(0)
                for count, stop in (
                    (wide, self.columns & -wide * lanes),
                    (1, whole),
                    (0, self.columns),
                ):
                    with code.loop(start, stop, (count or 1) * lanes) as column:
                        accumulate(first, last, column, count)
                    start = stop
            with code.loop(0, self.columns, lanes) as column:
                for row, place in enumerate(places):
                    total = code.load(sums, place + column, FLOAT32, lanes)
                    self._add_to_results(row, column, total, done)


@dataclass(frozen=True)
class FewRows(Routine):
    """Takes the place of the contraction kernel, for float32 sums and a depth that is not zero."""

    factors: Factors
    packing: Packing

    parameters = ("block", "frame", "first", "last", "scratch")

    def emit(self, code: Code, *arguments: Register) -> None:
        block, frame, first, last, scratch = arguments
        given, _, epilogue_block = read_arguments(block, frame)
        left_size, right_size = self.factors.left.itemsize, self.factors.right.itemsize
        blocks = (given.columns - 1) // given.block_columns + 1
        with code.loop(first, last) as item:
            batch, start = item // blocks, item % blocks * given.block_columns
            columns = code.lesser(given.block_columns, given.columns - start)
            left = given.left + code.load(given.left_batch, batch) * left_size
            right = given.right + code.load(given.right_batch, batch) * right_size
            for lower, height in zip((0, *_HEIGHTS), _HEIGHTS):
                with code.when((given.rows > lower) & (given.rows <= height)):
                    picks = [code.lesser(given.rows - 1, row) for row in range(height)]
                    rows = [left + code.load(given.left_rows, pick) * left_size for pick in picks]
                    work = _Item(self.factors, given, rows, right, (start, columns), scratch)
                    (work.along_depth if self.packing == Packing.DEPTH else work.along_columns)()
            top, span = batch * given.rows, (start, start + columns, scratch, given.block_columns)
            code.call_routine(given.epilogue, epilogue_block, frame, top, top + given.rows, *span)
