"""The tiled kernel behind matrix products and convolutions, and those before and after it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from sporule_compiler.codegen.code import Register, Variable
from sporule_compiler.codegen.cuda.code import CHUNK, LANES, DeviceCode
from sporule_compiler.codegen.cuda.factors import Access, Factor, Stream
from sporule_compiler.codegen.cuda.kernels import DeviceKernel
from sporule_compiler.codegen.cuda.teams import lanes_before, unravel, vectors_in
from sporule_compiler.codegen.cuda.tiles import Sums, Tiling
from sporule_compiler.codegen.kernels import Words
from sporule_compiler.codegen.terms import Place, Terms
from sporule_compiler.schedule.nest import Store
from sporule_compiler.schedule.structure import Structure
from sporule_runtime.abi import THREADS
from sporule_runtime.dtypes import INT32, INT64, UINT32, DType, arithmetic_dtype

# Blocks go down this many tiles before they go across, so that they share factors in the cache.
_BAND = 8


def finish(terms: Terms, row: Register, column: Register, result: Register) -> None:
    """Run an epilogue on a vector of results. Rows are counted through all the batches."""
    *row_sizes, columns = terms.sizes
    place = Place(dict(enumerate(unravel(row, row_sizes))))
    terms.tile = lambda _: result
    lanes = place.in_lanes(len(row_sizes), column, LANES, lanes_before(columns, column))
    terms.compute(lanes, terms.numbers(Store))


def read_results(
    code: DeviceCode, tiling: Tiling, place: int, row: Register, column: Register
) -> Register:
    """A vector of what `Sums.write` left."""
    results, dtype = tiling.results, arithmetic_dtype(tiling.dtype)
    at, run = results.place(row, column) + place, CHUNK // dtype.itemsize
    runs = (code.read(results.moved(at, 0, n), dtype, run, True) for n in range(0, LANES, run))
    return code.vector([lane for part in runs for lane in part.lanes()])


@contextlib.contextmanager
def each_result(
    sums: Sums, rows: Register, columns: Register
) -> Iterator[tuple[Register, Register, Register]]:
    """Loop over the row, the column and the values of the vectors in a tile's first few of each."""
    code, tiling, across = sums.code, sums.tiling, sums.tiling.columns // LANES
    sums.write()
    code.barrier()
    with code.loop(code.thread, code.constant(tiling.rows * across, INT32), THREADS) as number:
        row, column = number >> across.bit_length() - 1, (number & across - 1) * LANES
        with code.when((row.to(INT64) < rows) & (column.to(INT64) < columns)):
            yield row.to(INT64), column.to(INT64), read_results(code, tiling, 0, row, column)


def _tile_of(number: Register, down: Register, across: Register) -> list[Register]:
    """The batch, and the tile's place down and across. A grid has fewer than 2^31 blocks."""
    number, down, across = (x.to(UINT32) for x in (number, down, across))
    batch, within = number // (down * across), number % (down * across)
    first, rest = within // (across * _BAND) * _BAND, within % (across * _BAND)
    height = number.code.lesser(down - first, _BAND)
    return [x.to(INT64) for x in (batch, first + rest % height, rest // height)]


@dataclass(frozen=True)
class Contraction(DeviceKernel):
    """A block computes a tile, over a chunk of the depth.

    Its arguments are the number of chunks and their length, the memory for their sums if there are
    several, each factor's, and the epilogue's.
    """

    is_large = True

    epilogue: Structure
    tiling: Tiling
    left: Access
    right: Access

    @property
    def shared_bytes(self) -> int:
        return self.tiling.shared_bytes

    def emit(self, code: DeviceCode, words: Words) -> None:
        chunks, length, scratch, tiling = words.take(), words.take(), words.address(), self.tiling
        left, right = Factor(self.left, words), Factor(self.right, words)
        rows, columns, batches = left.free.size, right.free.size, left.batch.size

        def place(number: Register) -> list[Register]:
            """The block's chunk and batch, and its first row and column."""
            down, across = (rows - 1) // tiling.rows + 1, (columns - 1) // tiling.columns + 1
            stack, row, column = _tile_of(number, down, across)
            pair = stack.to(UINT32) % chunks.to(UINT32), stack.to(UINT32) // chunks.to(UINT32)
            return [*(x.to(INT64) for x in pair), row * tiling.rows, column * tiling.columns]

        chunk, batch, top, start = place(code.block_index)
        slabs = tiling.slabs(self.left.along_depth, self.right.along_depth)
        sums, first = Sums.of(code, tiling, *slabs), chunk * length
        sums.add_product(
            Stream(left, slabs[0], 0, batch, top),
            Stream(right, slabs[1], slabs[0].nbytes, batch, start),
            first,
            code.lesser(first + length, left.depth.size),
        )
        if not tiling.on_tensor_cores:
            # Multiply-adds hold more operands, so these leave their registers to the loop.
            chunk, batch, top, start = place(code.afresh(code.block_index))
        terms = Terms(code, self.epilogue, words)
        with each_result(sums, rows - top, columns - start) as (row, column, result):
            row, column = batch * rows + top + row, start + column
            with code.either(chunks > 1) as (in_part, whole):
                with in_part:
                    vector = (chunk * batches * rows + row) * vectors_in(columns) + column // LANES
                    code.write(scratch + vector * result.nbytes, result)
                with whole:
                    finish(terms, row, column, result)


@dataclass(frozen=True)
class AddChunks(DeviceKernel):
    """Adds a product's chunks in order, and runs its epilogue.

    Its arguments are their number, the vectors in each, their memory, and the epilogue's.
    """

    epilogue: Structure
    dtype: DType

    def emit(self, code: DeviceCode, words: Words) -> None:
        chunks, vectors, scratch = words.take(), words.take(), words.address()
        terms, number = (
            Terms(code, self.epilogue, words),
            code.block_index * THREADS + code.thread_index,
        )
        nbytes, across = LANES * self.dtype.itemsize, vectors_in(terms.sizes[-1])
        with code.when(number < vectors):
            total = Variable(code.read(scratch + number * nbytes, self.dtype, LANES))
            with code.loop(1, chunks) as chunk:
                at = scratch + (chunk * vectors + number) * nbytes
                total.set(total.get() + code.read(at, self.dtype, LANES))
            finish(terms, number // across, number % across * LANES, total.get())


@dataclass(frozen=True)
class Pack(DeviceKernel):
    """Copies a factor into rows of whole chunks, a chunk for each thread.

    Its arguments are the chunks in all and in a row, the copy, and the factor's.
    """

    access: Access

    def emit(self, code: DeviceCode, words: Words) -> None:
        count, across, copy = words.take(), words.take(), words.address()
        factor, number = Factor(self.access, words), code.block_index * THREADS + code.thread_index
        groups = factor.free, factor.depth
        outer, inner = groups if self.access.along_depth else groups[::-1]
        run = CHUNK // factor.stored.itemsize
        with code.when(number < count):
            batch, row, chunk = unravel(number, [factor.batch.size, outer.size, across])
            start = factor.address + factor.batch.offset(batch) + outer.offset(row)
            elements = [
                code.load(start + inner.offset(x), 0, factor.stored, mask=x < inner.size)
                for x in (chunk * run + lane for lane in range(run))
            ]
            code.write(copy + number * CHUNK, code.vector(elements))
