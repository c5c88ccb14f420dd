"""The tiled kernel behind matrix products and convolutions, with its epilogue.

Both factors are strided views, the overlapping windows of a convolution included. Sums restart
for each chunk of depth, and the chunks are added in order. So a product with few tiles can give
each chunk a block of its own, and still have the same bits.
"""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sporule_compiler.codegen import scalar
from sporule_compiler.codegen.code import Register, Variable
from sporule_compiler.codegen.cuda.code import LANES, DeviceCode, DeviceKernel
from sporule_compiler.codegen.cuda.teams import count_of, lanes_before, unravel
from sporule_compiler.codegen.cuda.tiles import LEFT, RIGHT, Multiplier
from sporule_compiler.codegen.kernels import Words
from sporule_compiler.codegen.prologue import Word, ceiling, maximum
from sporule_compiler.codegen.terms import Place, Terms
from sporule_compiler.ir.dimensions import Dim, always_ordered, exact_quotient, product
from sporule_compiler.schedule.nest import Buffer, Factor, Store
from sporule_compiler.schedule.structure import Structure
from sporule_runtime.abi import THREADS
from sporule_runtime.dtypes import DType, arithmetic_dtype

_SMALL_TILE, _LARGE_TILE = 64, 128
_LARGE_TILES_WORTH_HAVING = 128
_LEAST_CHUNK = 256
_MOST_CHUNKS = 64
# Results pass through shared memory this many rows at a time, so that the epilogue has whole rows.
_BAND = 64


class Phase(enum.IntEnum):
    WHOLE = 0
    # A block computes one chunk, and leaves it in scratch memory.
    CHUNKS = 1
    # A block adds up the chunks for a part of a tile, and runs the epilogue.
    TOTALS = 2


class Access(NamedTuple):
    """How a factor is read: the count of axes in each group, and which neighbours go together."""

    batch: int
    free: int
    depth: int
    along_depth: bool
    width: int

    @staticmethod
    def of(factor: Factor) -> Access:
        def is_adjacent(axes: Sequence[tuple[Dim, Dim]]) -> bool:
            return bool(axes) and axes[-1][1] == 1

        along_depth = not is_adjacent(factor.free)
        axes = factor.depth if along_depth else factor.free
        is_wide = is_adjacent(axes) and (len(axes) == 1 or exact_quotient(axes[-1][0], LANES))
        counts = len(factor.batch), len(factor.free), len(factor.depth)
        return Access(*counts, along_depth, LANES if is_wide else 1)


class _Axes:
    def __init__(self, code: DeviceCode, count: int, words: Words) -> None:
        pairs = [(words.take(), words.take()) for _ in range(count)]
        self._sizes, self._steps = [size for size, _ in pairs], [step for _, step in pairs]
        self.size = count_of(code, self._sizes)

    def offset(self, number: Register) -> Register:
        pairs = zip(unravel(number, self._sizes), self._steps)
        return sum((position * step for position, step in pairs), number.code.constant(0))


class _Factor:
    """Loads a slab from global memory into shared memory, through registers to hide the wait."""

    def __init__(self, code: DeviceCode, access: Access, words: Words) -> None:
        self.code, self.access = code, access
        self._address, self._offset = words.address(), words.take()
        self.batch, self.free, self.depth = (_Axes(code, count, words) for count in access[:3])

    def aim(self, multiplier: Multiplier, batch: Register, corner: Register) -> None:
        """Share out a slab among the threads, and find the rows or columns that each reads."""
        code, (*_, along_depth, width) = self.code, self.access
        inner, outer = multiplier.tile, multiplier.depth
        inner, outer = (outer, inner) if along_depth else (inner, outer)
        across = inner // width
        near, far = code.thread_index % across * width, code.thread_index // across
        pairs = [(far + n, near) for n in range(0, outer, THREADS // across)]
        self._places = pairs if along_depth else [(free, term) for term, free in pairs]
        start = self._offset + self.batch.offset(batch)
        self._starts = [start + self.free.offset(corner + free) for free, _ in self._places]
        lanes = 1 if along_depth else width
        self._exist = [lanes_before(self.free.size, corner + x, lanes) for x, _ in self._places]
        self._multiplier, self._dtype = multiplier, scalar.storage_dtype(multiplier.dtype)
        zero = code.constant(0, self._dtype).splat(width)
        self._held = [Variable(zero) for _ in pairs]

    def fetch(self, first: Register, stop: Register) -> None:
        *_, along_depth, width = self.access
        for held, (_, term), start, exist in zip(
            self._held, self._places, self._starts, self._exist
        ):
            mask = exist & lanes_before(stop, first + term, width if along_depth else 1)
            index = start + self.depth.offset(first + term)
            held.set(self.code.load(self._address, index, self._dtype, width, mask))

    def deliver(self, side: int) -> None:
        for held, (free, term) in zip(self._held, self._places):
            for lane, value in enumerate(held.get().lanes()):
                place = (free, term + lane) if self.access.along_depth else (free + lane, term)
                self.code.write(self._multiplier.place(side, *place), value, shared=True)


@dataclass(frozen=True)
class Contraction(DeviceKernel):
    """The contraction kernel.

    Its arguments are the four words from `plan`, the scratch memory, those of each factor, and
    those of the epilogue.
    """

    leading_words = 6

    epilogue: Structure
    dtype: DType
    tile: int
    left: Access
    right: Access

    @staticmethod
    def of(epilogue: Structure, left: Factor, right: Factor) -> Contraction:
        dtype = left.buffer.type.dtype
        batch, rows, columns = (
            product(size for size, _ in axes) for axes in (left.batch, left.free, right.free)
        )
        least = _LARGE_TILES_WORTH_HAVING * _LARGE_TILE**2
        bounds = (_LARGE_TILE, rows), (_LARGE_TILE, columns), (least, batch * rows * columns)
        is_large = dtype.itemsize <= 4 and all(always_ordered(*pair) for pair in bounds)
        tile = _LARGE_TILE if is_large else _SMALL_TILE
        return Contraction(epilogue, dtype, tile, Access.of(left), Access.of(right))

    @staticmethod
    def arguments(factor: Factor) -> list[Dim | Buffer]:
        axes = (*factor.batch, *factor.free, *factor.depth)
        return [factor.buffer, factor.offset, *(word for axis in axes for word in axis)]

    @property
    def _pitch_bytes(self) -> int:
        return (self.tile + LANES) * arithmetic_dtype(self.dtype).itemsize

    @property
    def shared_bytes(self) -> int:
        return max(2 * Multiplier.of(self.dtype, self.tile).slab_bytes, _BAND * self._pitch_bytes)

    def plan(
        self, sizes: Sequence[Word], multiprocessors: int
    ) -> tuple[list[tuple[Word, list[Word]]], Word]:
        """Each launch's count of blocks and first words, and the bytes of scratch memory."""
        batch, rows, columns, depth = sizes
        tiles = batch * ceiling(rows, self.tile) * ceiling(columns, self.tile)
        chunk = ceiling(maximum(depth // _MOST_CHUNKS, 1), _LEAST_CHUNK) * _LEAST_CHUNK
        chunks = ceiling(depth, chunk)
        split = tiles * ((chunks > 1) & (tiles < multiprocessors) & (self.tile <= _BAND))
        pieces = {Phase.CHUNKS: chunks, Phase.TOTALS: _BAND * self.tile // LANES // THREADS}
        launches: list[tuple[Word, list[Word]]] = [(tiles - split, [Phase.WHOLE, 1, chunk, 1])]
        launches += [(split * n, [phase, n, chunk, chunks]) for phase, n in pieces.items()]
        return launches, split * chunks * self.tile**2 * arithmetic_dtype(self.dtype).itemsize

    def emit(self, code: DeviceCode, words: Words) -> None:
        phase, pieces, chunk, chunks = (words.take() for _ in range(4))
        scratch, tile, dtype = words.address(), self.tile, arithmetic_dtype(self.dtype)
        left, right = _Factor(code, self.left, words), _Factor(code, self.right, words)
        terms, multiplier = Terms(code, self.epilogue, words), Multiplier.of(self.dtype, tile)
        rows, columns, depth = left.free.size, right.free.size, left.depth.size
        grid = [left.batch.size, (rows + tile - 1) // tile, (columns + tile - 1) // tile]
        number, piece = code.block_index // pieces, code.block_index % pieces
        batch, down, across = unravel(number, grid)
        top, start = down * tile, across * tile
        left.aim(multiplier, batch, top)
        right.aim(multiplier, batch, start)

        is_chunk, is_totals = phase.equals(Phase.CHUNKS), phase.equals(Phase.TOTALS)
        first = code.select(is_totals, depth, piece * chunk)
        last = code.select(is_chunk, code.lesser(first + chunk, depth), depth)
        totals = self._multiply(code, multiplier, left, right, (first, last, chunk))

        # The scratch memory holds a whole tile for each chunk.
        scratch += number * chunks * (tile * tile * dtype.itemsize)
        with code.loop(0, tile, _BAND) as band:
            code.barrier()
            for row, column, values in multiplier.pieces(code, totals):
                with code.when((row & -_BAND).equals(band)):
                    at = (row - band) * self._pitch_bytes + column * dtype.itemsize
                    code.write(at, values, shared=True)
            code.barrier()
            begin = code.select(is_totals, piece * THREADS, 0)
            end = code.select(is_totals, begin + THREADS, _BAND * tile // LANES)
            with code.loop(begin + code.thread_index, end, THREADS) as vector:
                row, column = vector // (tile // LANES), vector % (tile // LANES) * LANES
                kept = scratch + vector * (LANES * dtype.itemsize)
                with code.block() as done_if:
                    done_if((top + band + row >= rows) | (start + column >= columns))
                    at = row * self._pitch_bytes + column * dtype.itemsize
                    result = Variable(code.read(at, dtype, LANES, shared=True))
                    with code.when(is_chunk):
                        code.write(kept + piece * (tile * tile * dtype.itemsize), result.get())
                    done_if(is_chunk)
                    with code.loop(0, code.select(is_totals, chunks, 0)) as other:
                        at = kept + other * (tile * tile * dtype.itemsize)
                        result.set(result.get() + code.read(at, dtype, LANES))
                    row, column = batch * rows + top + band + row, start + column
                    _finish(terms, row, column, result.get())

    def _multiply(
        self,
        code: DeviceCode,
        multiplier: Multiplier,
        left: _Factor,
        right: _Factor,
        span: tuple[Register, Register, Register],
    ) -> list[Variable]:
        zero = code.constant(0, arithmetic_dtype(self.dtype)).splat(LANES)
        count = self.tile * self.tile // THREADS // LANES
        totals, (_, last, chunk) = [Variable(zero) for _ in range(count)], span
        with code.loop(*span) as first:
            sums, stop = [Variable(zero) for _ in totals], code.lesser(first + chunk, last)
            # Each turn fetches a slab, and meanwhile multiplies the one before.
            with code.loop(first, stop + multiplier.depth, multiplier.depth) as term:
                left.fetch(term, stop)
                right.fetch(term, stop)
                with code.when(term > first):
                    multiplier.multiply(code, sums)
                code.barrier()
                left.deliver(LEFT)
                right.deliver(RIGHT)
                code.barrier()
            for total, part in zip(totals, sums):
                total.set(total.get() + part.get())
        return totals


def _finish(terms: Terms, row: Register, column: Register, result: Register) -> None:
    *row_sizes, columns = terms.sizes
    place = Place(dict(enumerate(unravel(row, row_sizes))))
    terms.tile = lambda _: result
    lanes = place.in_lanes(len(row_sizes), column, LANES, lanes_before(columns, column))
    terms.compute(lanes, terms.numbers(Store))
