"""The register tiles of a contraction: a few rows of the left factor times a panel of the right."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sporule_compiler.codegen.code import Code, Register, Variable
from sporule_compiler.codegen.cpu.dots import add_square_products
from sporule_compiler.codegen.cpu.factors import Factors
from sporule_compiler.codegen.prologue import Word, ceiling, maximum, minimum
from sporule_compiler.codegen.target import Target
from sporule_runtime.dtypes import INT64, UINT16, UINT32

# More rows than this would evict each other from the cache where they lie 4 KB apart. A tile of
# one vector needs twice as many all the same, to keep the multipliers busy.
WIDE_ROWS = 6
NARROW_ROWS = 12
_TAIL_ROWS = 4, 2
UNROLL = 4
# Sums restart after this many terms, which also keeps a tile's rows in the first-level cache.
MOST_DEPTH = 256
CACHE_LINE = 64
# A tile prefetches this much of one of the left rows that come next.
_LEFT_BYTES = 8 * CACHE_LINE

# Each panel's address, and how many vectors long its rows are.
_Panels = Sequence[tuple[Register, int]]
_Reader = Callable[[Register, Register], Register]


def wide_vectors(target: Target) -> int:
    """The widest tile that leaves registers for a row of the right factor and a broadcast."""
    return (target.vector_registers - 2) // (WIDE_ROWS + 1)


class Strip(NamedTuple):
    """Rows `first` to `last` of the left factor, at the offsets in two tables."""

    left: Register
    row_table: Register
    first: Register
    last: Register
    depth_table: Register
    depth: Register
    # This many terms at a time are adjacent, so that one offset serves them all, or else 0.
    # It is a multiple of `UNROLL`.
    run: Register


def prefetch_schedule(
    block_bytes: Word, stream_bytes: Word, depth: Word, stream_lines: int = 1
) -> tuple[Word, Word, Word]:
    """Spread a tile's prefetches of these bytes over the iterations of its unrolled loop.

    Gives the depth at which prefetching stops, and the bytes of the block and of the streams that
    each iteration asks for. Prefetching takes a sixth of an iteration's instructions, so it is done
    in as few iterations as it can be.
    """
    block_most, stream_most = 2 * CACHE_LINE, stream_lines * CACHE_LINE
    wanted = maximum(ceiling(block_bytes, block_most), ceiling(stream_bytes, stream_most))
    turns = maximum(minimum(wanted, depth // UNROLL), 1)
    block, stream = ceiling(block_bytes, turns), ceiling(stream_bytes, turns)
    return turns * UNROLL, minimum(block, block_most), minimum(stream, stream_most)


class Prefetcher:
    """Prefetches what is needed next, a little in each of a tile's iterations up to `until`.

    It follows the next block of one factor, and the rows that the epilogue will stream.
    """

    def __init__(
        self, code: Code, until: Register, streams: list[Register], pitch: Register
    ) -> None:
        self.code, self._until, self._streams, self._pitch = code, until, streams, pitch
        self._ahead, self._step, self._at, self._pace, self._row_end, self._row_bytes = (
            Variable(code.constant(0)) for _ in range(6)
        )

    def follow_block(self, address: Register, step: Register) -> None:
        self._ahead.set(address)
        self._step.set(step)

    def follow_rows(self, offset: Register, row_bytes: Register, pace: Register) -> None:
        self._at.set(offset)
        self._pace.set(pace)
        self._row_end.set(offset + row_bytes)
        self._row_bytes.set(row_bytes)

    def advance(self, step: Register) -> None:
        # The test also keeps the prefetches in a block of their own: among the multiply-adds,
        # they make LLVM issue all the loads first and spill them.
        with self.code.when(step < self._until):
            self._advance()

    def _advance(self) -> None:
        code, at, row_end, ahead = self.code, self._at.get(), self._row_end.get(), self._ahead.get()
        for address in (ahead, ahead + CACHE_LINE, *(stream + at for stream in self._streams)):
            code.prefetch(address)
        self._ahead.set(ahead + self._step.get())
        at += self._pace.get()
        wraps = at >= row_end
        next_row = row_end - self._row_bytes.get() + self._pitch
        self._at.set(code.select(wraps, next_row, at))
        self._row_end.set(code.select(wraps, row_end + self._pitch, row_end))


def _add_squares(
    sums: list[list[Variable]], left: list[Register], first: list[Register], second: list[Register]
) -> None:
    """Add two words of depth on ARM, which multiplies two rows by two columns at once.

    Of the two sums for a pair of rows, the upper then holds the left square, the lower the right.
    """
    pairs = [left[0].code.vector(left[n : n + 4]) for n in range(0, len(left), 4)]
    for number, (a, b) in enumerate(zip(first, second)):
        for side, lanes in enumerate(((0, 4, 1, 5), (2, 6, 3, 7))):
            columns = a.shuffle(lanes, b)
            for rows, totals in zip(pairs, sums[side::2]):
                totals[number].set(add_square_products(totals[number].get(), rows, columns))


def _squares_to_rows(sums: list[list[Variable]]) -> None:
    for upper_row, lower_row in zip(sums[::2], sums[1::2]):
        for upper, lower in zip(upper_row, lower_row):
            left, right = upper.get(), lower.get()
            upper.set(left.shuffle((0, 1, 4, 5), right))
            lower.set(left.shuffle((2, 3, 6, 7), right))


class Tiles:
    """Writes results with rows `pitch` elements apart, or adds to them where `adds` holds."""

    def __init__(
        self, code: Code, factors: Factors, pitch: Register, adds: Register, prefetcher: Prefetcher
    ) -> None:
        self.code, self.factors, self.pitch, self.adds = code, factors, pitch, adds
        self.dtype, self.prefetcher = factors.dtype, prefetcher
        self.lanes = code.target.lanes(self.dtype)

    def multiply(self, strip: Strip, panel: Register, used: Register, results: Register) -> None:
        """Multiply a strip by one panel, whose rows are `used` vectors long."""
        for vectors in range(1, wide_vectors(self.code.target) + 1):
            with self.code.when(used.equals(vectors)):
                self._cover(strip, [(panel, vectors)], results)

    def multiply_all(
        self,
        strip: Strip,
        panels: Register,
        columns: Register,
        place: tuple[Register, Register],
        results: Register,
    ) -> None:
        """Multiply a strip by the panels of some columns, whose depth and first term are given."""
        code, lanes, wide = self.code, self.lanes, wide_vectors(self.code.target)
        (panel_depth, skipped), row_bytes = place, lanes * self.factors.left.itemsize
        vectors = (columns + (lanes - 1)) // lanes
        pitch = panel_depth * (wide * row_bytes)

        def panel(number: Register, used: int) -> tuple[Register, int]:
            return panels + number * pitch + skipped * (used * row_bytes), used

        # On its own, a last panel of one vector would wait for its loads.
        whole = vectors // wide - ((vectors > 1) & (vectors % wide).equals(1)).to(INT64)
        with code.when(whole > 0):
            self._cover(strip, [panel(code.constant(0), wide)], results, (whole, pitch))
        rest = results + whole * (wide * lanes * self.dtype.itemsize)
        for used in [*([n] for n in range(1, wide)), [wide, 1]]:
            with code.when((vectors - whole * wide).equals(sum(used))):
                self._cover(strip, [panel(whole + n, x) for n, x in enumerate(used)], rest)

    def _cover(
        self,
        strip: Strip,
        panels: _Panels,
        results: Register,
        repeats: tuple[Register, Register] | None = None,
    ) -> None:
        """`repeats` is how many such panels follow each other, and their pitch."""
        code, row, size = self.code, Variable(strip.first), self.dtype.itemsize
        (count, pitch), vectors = repeats or (1, 0), sum(used for _, used in panels)
        tallest = [] if len(panels) > 1 else [NARROW_ROWS if vectors == 1 else WIDE_ROWS]
        # A tile may overhang by one row, for which it repeats the last. Blocks of rows are even, so
        # that happens only after a work item's last row.
        for order, height in enumerate([*tallest, *_TAIL_ROWS]):
            with code.block(repeat=True) as done_if:
                first = row.get()
                done_if(first + (height - 1) > strip.last)
                rows = self._rows(strip, first, height)
                tile = results + (first - strip.first) * self.pitch * size
                with code.loop(0, count) as number:
                    place = tile + number * (vectors * self.lanes * size)
                    if order == 0:
                        self._prefetch(strip, rows, number, place, vectors)
                    moved = [(panel + number * pitch, used) for panel, used in panels]
                    sums = self._sums(strip, rows, moved, order == 0)
                    self._store(sums, place)
                row.set(first + height)

    def _prefetch(
        self, strip: Strip, rows: list[Register], number: Register, tile: Register, vectors: int
    ) -> None:
        """Ask for the sums that a tile will add to, and for its share of the next rows."""
        code, size = self.code, self.factors.left.itemsize
        with code.when(self.adds):
            for index in range(len(rows)):
                for line in range(0, vectors * code.target.vector_bytes, CACHE_LINE):
                    code.prefetch(tile + self.pitch * (index * self.dtype.itemsize) + line)
        # Shallow tiles are too brief to repay this.
        is_deep = strip.run.equals(MOST_DEPTH) & (strip.depth * size > _LEFT_BYTES // 2)
        with code.when(is_deep):
            start = number // len(rows) * _LEFT_BYTES
            row = rows[0] + (rows[1] - rows[0]) * (len(rows) + number % len(rows))
            with code.when(start < strip.depth * size):
                row += code.load(strip.depth_table) * size + start
                for line in range(0, _LEFT_BYTES, CACHE_LINE):
                    code.prefetch(row + line)

    def _rows(self, strip: Strip, first: Register, height: int) -> list[Register]:
        picks = [first + row for row in range(height)]
        picks[-1] = self.code.lesser(picks[-1], strip.last - 1)
        size = self.factors.left.itemsize
        return [strip.left + self.code.load(strip.row_table, pick) * size for pick in picks]

    def _sums(
        self, strip: Strip, rows: list[Register], panels: _Panels, unrolls: bool
    ) -> list[list[Register]]:
        code, dtype, lanes, factors = self.code, self.dtype, self.lanes, self.factors
        size, terms = factors.left.itemsize, factors.terms
        zero = code.constant(0, dtype).splat(lanes)
        vectors = [(panel, used, n) for panel, used in panels for n in range(used)]
        sums = [[Variable(zero) for _ in vectors] for _ in rows]

        def read_right(step: Register) -> list[Register]:
            return [
                code.load(panel, step * (used * lanes // terms) + n * lanes, dtype, lanes)
                for panel, used, n in vectors
            ]

        def read_left(row: Register, offset: Register) -> Register:
            if terms == 1:
                return code.load(row, offset, dtype)
            return code.load(row + offset * size, 0, dtype)

        def read_last(row: Register, offset: Register) -> Register:
            return code.load(row, offset, UINT16).to(UINT32).bits_as(dtype)

        def accumulate(
            step: Register, read: _Reader = read_left, at: Register | None = None
        ) -> None:
            offset, right = (
                code.load(strip.depth_table, step) if at is None else at,
                read_right(step),
            )
            for row, totals in zip(rows, sums):
                element = read(row, offset).splat(lanes)
                for vector, total in zip(right, totals):
                    total.set(factors.multiply_add(element, vector, total.get()))
                # A narrow tile has vector registers to spare, and too few for its rows' addresses.
                if unrolls and len(vectors) > 1:
                    code.keep_order()

        unrolled = strip.depth & -UNROLL if unrolls else code.constant(0)
        by_squares = unrolls and terms == 2 and code.target.is_arm
        done = code.constant(0)
        if unrolls and terms == 1 and len(vectors) >= wide_vectors(code.target):
            done = code.select(strip.run > 0, unrolled, 0)
            with code.loop(0, done, strip.run) as first:
                shift = code.load(strip.depth_table, first) - first
                with code.loop(first, code.lesser(first + strip.run, done), UNROLL) as step:
                    self.prefetcher.advance(step)
                    for ahead in range(UNROLL):
                        accumulate(step + ahead, at=step + shift + ahead)
        if unrolls:
            with code.loop(done, unrolled, UNROLL) as step:
                if len(rows) != NARROW_ROWS:
                    self.prefetcher.advance(step)
                steps = [step + ahead for ahead in range(0, UNROLL, terms)]
                if by_squares:
                    offsets = [code.load(strip.depth_table, at) for at in steps]
                    left = [read_left(row, offset) for row in rows for offset in offsets]
                    _add_squares(sums, left, *map(read_right, steps))
                else:
                    for at in steps:
                        accumulate(at)
        if by_squares:
            _squares_to_rows(sums)
        with code.loop(unrolled, strip.depth & -terms, terms) as step:
            accumulate(step)
        if terms == 2:
            with code.when((strip.depth & 1).differs(0)):
                accumulate(strip.depth - 1, read_last)
        return [[total.get() for total in totals] for totals in sums]

    def _store(self, sums: list[list[Register]], tile: Register) -> None:
        code = self.code
        with code.either(self.adds) as branches:
            for branch, adding in zip(branches, (True, False)):
                with branch:
                    for row, totals in enumerate(sums):
                        for number, total in enumerate(totals):
                            index = self.pitch * row + number * self.lanes
                            if adding:
                                total = code.load(tile, index, self.dtype, self.lanes) + total
                            code.store(tile, index, total)
