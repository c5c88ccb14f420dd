"""Copies blocks of a contraction's factors into the order in which register tiles read them."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass

from sporule_compiler.codegen.code import Code, Register
from sporule_compiler.codegen.cpu.factors import Factors, first_lanes, load_terms
from sporule_compiler.codegen.cpu.tiles import CACHE_LINE, MOST_DEPTH, Strip, wide_vectors
from sporule_compiler.codegen.routines import Routine
from sporule_compiler.codegen.scalar import from_storage, storage_dtype
from sporule_runtime.dtypes import FLOAT32, INT64

_ROWS = 8
# Every instruction set shuffles within four lanes more cheaply than across them.
QUAD = 4
# A panel's depth is a multiple of this.
DEPTH_MULTIPLE = 16
# The rows of a packed strip of the left factor, which are whole tiles and whole cache lines, and
# the terms from one to the next, with which they do not evict each other.
STRIP_ROWS = 48
STRIP_PITCH = MOST_DEPTH + 48


class Packing(enum.IntEnum):
    """Which neighbours in the right factor are also neighbours in memory, a vector at a time."""

    COLUMNS = enum.auto()
    DEPTH = enum.auto()
    NEITHER = enum.auto()


def transposed(vectors: list[Register]) -> list[Register]:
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


def transposed_quads(quads: list[Register]) -> list[Register]:
    """Transpose rows of four lanes into four vectors."""
    a, b, c, d = (_joined(quads[n::QUAD]) for n in range(QUAD))
    width = a.width

    def mix(a: Register, b: Register, picks: tuple[int, ...]) -> Register:
        starts = range(0, width, QUAD)
        return a.shuffle([s + n % QUAD + n // QUAD * width for s in starts for n in picks], b)

    halves = [(mix(a, b, picks), mix(c, d, picks)) for picks in ((0, 4, 1, 5), (2, 6, 3, 7))]
    return [mix(*half, picks) for half in halves for picks in ((0, 1, 4, 5), (2, 3, 6, 7))]


def _joined(vectors: list[Register]) -> Register:
    while len(vectors) > 1:
        vectors = [a.shuffle(range(2 * a.width), b) for a, b in zip(vectors[::2], vectors[1::2])]
    return vectors[0]


@dataclass(frozen=True)
class Pack(Routine):
    """Packs a block of the right factor into panels.

    A panel has a tile's width of columns, or the whole vectors that are left, and `panel_depth`
    terms. This fills `depth` of those from term `done`, and maybe more, up to a `DEPTH_MULTIPLE`.
    """

    factors: Factors

    parameters = (
        *("packing", "right", "column_table", "columns", "depth_table", "depth"),
        *("panels", "panel_depth", "done"),
    )

    def emit(self, code: Code, *arguments: Register) -> None:
        packing, right, column_table, columns, depth_table, depth, panels, *place = arguments
        (panel_depth, done), factors = place, self.factors
        lanes, stored, terms = code.target.lanes(factors.dtype), factors.right, factors.terms
        width, size = lanes * wide_vectors(code.target), stored.itemsize

        def target_of(column: Register) -> Callable[[Register, Register], None]:
            """What stores the word of these columns at a step."""
            start = column & -width
            pitch = code.lesser(columns + (lanes - 1) - start & -lanes, width)
            before = start * panel_depth + done * pitch + (column - start) * terms
            target = panels + before * factors.left.itemsize
            return lambda step, word: code.store(target, step // terms * pitch, word)

        # A few rows at a time, so that each is read in one long run.
        with code.when(packing.equals(Packing.COLUMNS)), code.loop(0, depth, _ROWS) as first:
            picks = [code.lesser(first + row, depth - 1) for row in range(_ROWS + 1)]
            *rows, following = (right + code.load(depth_table, pick) * size for pick in picks)
            with code.loop(0, columns, lanes) as column:
                store, offset = target_of(column), code.load(column_table, column)
                with code.when((column * size & CACHE_LINE - 1).equals(0)):
                    for row in rows:
                        code.prefetch(row + (following - rows[0] + offset * size))
                read = load_terms(rows, offset, stored, lanes, columns - column)
                for number, word in enumerate(_words(read, depth - first, factors)):
                    store(first + number * terms, word)
        with code.when(packing.equals(Packing.DEPTH)), code.loop(0, columns, lanes) as column:
            store, run = target_of(column), lanes * terms
            picks = [code.lesser(column + lane, columns - 1) for lane in range(lanes)]
            sources = [right + code.load(column_table, pick) * size for pick in picks]
            following = code.load(column_table, code.lesser(column + lanes, columns - 1))
            ahead = right + following * size - sources[0]
            whole = depth & -run if stored == FLOAT32 else code.constant(0)
            if stored == FLOAT32:
                with code.loop(0, whole, run) as step:
                    offset = code.load(depth_table, step)
                    with code.when((step * size & CACHE_LINE - 1).equals(0)):
                        for at in sources:
                            code.prefetch(at + (ahead + offset * size))
                    for lane in range(0, lanes, QUAD):
                        quads = [code.load(at, offset + lane, stored, QUAD) for at in sources]
                        for term, word in enumerate(transposed_quads(quads), lane):
                            store(step + term, word)
            with code.loop(whole, depth, run) as step, code.block() as done_if:
                # Terms are known to be adjacent only within a `DEPTH_MULTIPLE`.
                length, pieces = min(run, DEPTH_MULTIPLE), []
                for start in range(0, run, length):
                    offset = code.load(depth_table, code.lesser(step + start, depth - 1))
                    pieces.append(load_terms(sources, offset, stored, length, depth - step - start))
                rows = [a.shuffle(range(run), *b) if b else a for a, *b in zip(*pieces)]
                square = [
                    from_storage(x, stored) if terms == 1 else x.bits_as(factors.dtype)
                    for x in rows
                ]
                for at in sources:
                    code.prefetch(at + (ahead + offset * size))
                for term, word in zip(range(0, run, terms), transposed(square)):
                    if term == DEPTH_MULTIPLE:
                        done_if(step + term >= depth)
                    store(step + term, word)
        with code.when(packing.equals(Packing.NEITHER)), code.loop(0, columns, lanes) as column:
            store, mask = target_of(column), first_lanes(columns - column, lanes)
            offsets = code.load(column_table, column, INT64, lanes, mask)

            def gather(step: Register) -> Register:
                source = right + code.load(depth_table, step) * size
                return code.load(source, offsets, storage_dtype(stored), lanes)

            with code.loop(0, depth, terms) as step:
                store(step, factors.word(gather, step, depth))


def transpose_strip(strip: Strip, factors: Factors, memory: Register) -> None:
    """Copy a strip whose rows are adjacent, so that its terms are."""
    code, size, height = memory.code, factors.left.itemsize, strip.last - strip.first
    count = max(code.target.lanes(factors.dtype), QUAD) * factors.terms
    left = strip.left + code.load(strip.row_table, strip.first) * size
    with code.loop(0, strip.depth, count) as first:
        picks = [code.lesser(first + step, strip.depth - 1) for step in range(count + 1)]
        *steps, following = (left + code.load(strip.depth_table, pick) * size for pick in picks)

        def copy(row: Register, rows: Register) -> None:
            read = load_terms(steps, row, factors.left, QUAD, rows)
            words = _words(read, strip.depth - first, Factors(factors.left, factors.left))
            for number, vector in enumerate(transposed_quads(words)):
                code.store(memory + ((row + number) * STRIP_PITCH + first) * size, 0, vector)

        with code.loop(0, height & -QUAD, QUAD) as row:
            with code.when((row * size & CACHE_LINE - 1).equals(0)):
                for step in steps:
                    code.prefetch(step + (following - steps[0] + row * size))
            copy(row, code.constant(QUAD))
        with code.loop(height & -QUAD, height, QUAD) as row:
            copy(row, height - row)


def copy_strip(strip: Strip, factors: Factors, memory: Register, run: int) -> None:
    """Copy a strip in which each `run` terms are adjacent."""
    code, stored = memory.code, storage_dtype(factors.left)
    with code.loop(0, strip.depth, run) as step:
        source = strip.left + code.load(strip.depth_table, step) * stored.itemsize
        with code.loop(strip.first, strip.last) as row:
            terms = code.load(source, code.load(strip.row_table, row), stored, run)
            code.store(memory, (row - strip.first) * STRIP_PITCH + step, terms)


def _words(steps: list[Register], count: Register, factors: Factors) -> list[Register]:
    """The words of some steps, of which only `count` exist. A word's missing half is zero."""
    if factors.terms == 2:
        steps = [count.code.select(count > number, x, 0) for number, x in enumerate(steps)]
    return factors.words_of(steps)
