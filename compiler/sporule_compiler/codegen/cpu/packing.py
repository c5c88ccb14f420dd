"""Copies a block of a contraction's right factor into the panels that register tiles read."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass

from sporule_compiler.codegen.code import Code, Register
from sporule_compiler.codegen.cpu.factors import Factors, first_lanes, load_terms
from sporule_compiler.codegen.cpu.tiles import wide_vectors
from sporule_compiler.codegen.routines import Routine
from sporule_compiler.codegen.scalar import from_storage, storage_dtype
from sporule_runtime.dtypes import INT64

_ROWS_AHEAD = 8
# A panel's depth is a multiple of this.
DEPTH_MULTIPLE = 16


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


@dataclass(frozen=True)
class Pack(Routine):
    """Packs a block of the right factor into panels.

    A panel has a tile's width of columns, or the whole vectors that are left, and `panel_depth`
    terms. This fills `depth` of those from term `done`, and maybe zeros to a `DEPTH_MULTIPLE`.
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
        with (
            code.when(packing.equals(Packing.COLUMNS)),
            code.loop(0, depth, _ROWS_AHEAD) as first,
            code.loop(0, columns, lanes) as column,
        ):
            store, source = target_of(column), right + code.load(column_table, column) * size

            def read_row(step: Register) -> Register:
                later = code.load(depth_table, code.lesser(step + _ROWS_AHEAD, depth - 1))
                code.prefetch(source + later * size)
                offset = code.load(depth_table, step)
                return load_terms([source], offset, stored, lanes, columns - column)[0]

            with code.loop(first, code.lesser(first + _ROWS_AHEAD, depth), terms) as step:
                store(step, factors.word(read_row, step, depth))
        with code.when(packing.equals(Packing.DEPTH)), code.loop(0, columns, lanes) as column:
            store, run = target_of(column), lanes * terms
            picks = [code.lesser(column + lane, columns - 1) for lane in range(lanes)]
            sources = [right + code.load(column_table, pick) * size for pick in picks]
            following = code.load(column_table, code.lesser(column + lanes, columns - 1))
            ahead = right + following * size - sources[0]
            with code.loop(0, depth, run) as step, code.block() as done_if:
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
