"""The kernel for a product of a few rows, which reads its right factor once, where it lies.

Such a product waits for memory, so packing would cost more than the product does. Each result is
the same chain of fused multiply-adds as in a register tile, and so has the same bits.
"""

from __future__ import annotations

from dataclasses import dataclass

from sporule_compiler.codegen.code import Code, Register, Variable
from sporule_compiler.codegen.cpu.contraction import Arguments, read_arguments
from sporule_compiler.codegen.cpu.packing import Packing, first_lanes
from sporule_compiler.codegen.cpu.tiles import CACHE_LINE
from sporule_compiler.codegen.routines import Routine
from sporule_runtime.dtypes import FLOAT32

FEW_ROWS = 4
_HEIGHTS = 1, 2, FEW_ROWS
_SIZE = FLOAT32.itemsize
# Every instruction set shuffles within four lanes more cheaply than across them.
_QUAD = 4
# Runs of memory that are read at once. More would evict each other from the first-level cache.
_STREAMS = 8
_BYTES_AHEAD = 512
_TERMS = 8


def _transposed_quads(vectors: list[Register]) -> list[Register]:
    """Transpose each square of four lanes by four vectors."""
    width = vectors[0].width

    def mix(a: Register, b: Register, picks: tuple[int, ...]) -> Register:
        starts = range(0, width, _QUAD)
        return a.shuffle([s + n % _QUAD + n // _QUAD * width for s in starts for n in picks], b)

    a, b, c, d = vectors
    halves = [(mix(a, b, picks), mix(c, d, picks)) for picks in ((0, 4, 1, 5), (2, 6, 3, 7))]
    return [mix(*half, picks) for half in halves for picks in ((0, 1, 4, 5), (2, 3, 6, 7))]


class _Item:
    """Some columns of one batch. `rows` are the addresses of the left factor's."""

    def __init__(
        self,
        given: Arguments,
        rows: list[Register],
        right: Register,
        span: tuple[Register, Register],
        results: Register,
    ) -> None:
        self.code, self.given, self.rows, self.right = right.code, given, rows, right
        (start, self.columns), self.results = span, results
        self.table, self.lanes = given.right_columns + start * 8, self.code.target.lanes(FLOAT32)

    def _left(self, step: Register) -> list[Register]:
        offset = self.code.load(self.given.left_depth, step)
        return [self.code.load(row, offset, FLOAT32) for row in self.rows]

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
        code, given = self.code, self.given
        share, zero = (self.columns - 1) // _STREAMS + 1, code.constant(0, FLOAT32).splat(_STREAMS)
        with code.loop(0, share) as column:
            picks = [code.lesser(share * n + column, self.columns - 1) for n in range(_STREAMS)]
            sources = [self.right + code.load(self.table, pick) * _SIZE for pick in picks]
            totals = [Variable(zero) for _ in self.rows]
            with code.loop(0, given.depth, given.block_depth) as done:
                end = code.lesser(done + given.block_depth, given.depth)
                sums = [Variable(zero) for _ in self.rows]

                def accumulate(step: Register, vector: Register) -> None:
                    for element, total in zip(self._left(step), sums):
                        total.set(code.fma(element, vector, total.get()))

                with code.loop(done, end & -_QUAD, _QUAD) as step:
                    offset = code.load(given.right_depth, step)
                    with code.when((step * _SIZE & CACHE_LINE - 1).equals(0)):
                        for at in sources:
                            code.prefetch(at + (offset * _SIZE + _BYTES_AHEAD))
                    quads = [code.load(at, offset, FLOAT32, _QUAD) for at in sources]
                    vectors = [a.shuffle(range(_STREAMS), b) for a, b in zip(quads, quads[_QUAD:])]
                    for term, vector in enumerate(_transposed_quads(vectors)):
                        accumulate(step + term, vector)
                with code.loop(end & -_QUAD, end) as step:
                    offset = code.load(given.right_depth, step)
                    accumulate(step, code.vector([code.load(x, offset, FLOAT32) for x in sources]))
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
        zero, terms = code.constant(0, FLOAT32).splat(lanes), _TERMS // len(self.rows)

        def accumulate(first: Register, count: int) -> None:
            def source(step: Register) -> Register:
                return self.right + code.load(given.right_depth, step) * _SIZE

            steps = [first + n for n in range(count)]
            elements, sources = list(map(self._left, steps)), list(map(source, steps))
            ahead = (source(code.lesser(first + _TERMS, given.depth - 1)) - sources[0]) // _SIZE
            whole = self.columns & -lanes
            for start, stop in ((0, whole), (whole, self.columns)):
                with code.loop(start, stop, lanes) as column:
                    mask = None if stop is whole else first_lanes(stop - column, lanes)
                    offset = code.load(self.table, column)
                    vectors = [code.load(at, offset, FLOAT32, lanes, mask) for at in sources]
                    for at in sources if mask is None else ():
                        code.prefetch(at + (offset + ahead) * _SIZE)
                    for row, place in enumerate(places):
                        total = code.load(sums, place + column, FLOAT32, lanes)
                        for left, vector in zip(elements, vectors):
                            total = code.fma(left[row], vector, total)
                        code.store(sums, place + column, total)

        with code.loop(0, given.depth, given.block_depth) as done:
            end = code.lesser(done + given.block_depth, given.depth)
            with code.loop(0, self.columns, lanes) as column:
                for place in places:
                    code.store(sums, place + column, zero)
            with code.loop(done, end & -terms, terms) as step:
                accumulate(step, terms)
            with code.loop(end & -terms, end) as step:
                accumulate(step, 1)
            with code.loop(0, self.columns, lanes) as column:
                for row, place in enumerate(places):
                    total = code.load(sums, place + column, FLOAT32, lanes)
                    self._add_to_results(row, column, total, done)


@dataclass(frozen=True)
class FewRows(Routine):
    """Takes the place of the contraction kernel, for float32 and a depth that is not zero."""

    packing: Packing

    parameters = ("block", "frame", "first", "last", "scratch")

    def emit(self, code: Code, *arguments: Register) -> None:
        block, frame, first, last, scratch = arguments
        given, _, epilogue_block = read_arguments(block, frame)
        blocks = (given.columns - 1) // given.block_columns + 1
        with code.loop(first, last) as item:
            batch, start = item // blocks, item % blocks * given.block_columns
            columns = code.lesser(given.block_columns, given.columns - start)
            left = given.left + code.load(given.left_batch, batch) * _SIZE
            right = given.right + code.load(given.right_batch, batch) * _SIZE
            for lower, height in zip((0, *_HEIGHTS), _HEIGHTS):
                with code.when((given.rows > lower) & (given.rows <= height)):
                    picks = [code.lesser(given.rows - 1, row) for row in range(height)]
                    rows = [left + code.load(given.left_rows, pick) * _SIZE for pick in picks]
                    work = _Item(given, rows, right, (start, columns), scratch)
                    (work.along_depth if self.packing == Packing.DEPTH else work.along_columns)()
            top, span = batch * given.rows, (start, start + columns, scratch, given.block_columns)
            code.call_routine(given.epilogue, epilogue_block, frame, top, top + given.rows, *span)
