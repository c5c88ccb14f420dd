"""Copies a block of a contraction's right factor into the panels that register tiles read."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from sporule_compiler.codegen.code import Code, Register
from sporule_compiler.codegen.cpu.tiles import wide_vectors
from sporule_compiler.codegen.routines import Routine
from sporule_runtime.dtypes import INT32, INT64, DType

_ROWS_AHEAD = 8


class Packing(enum.IntEnum):
    """Which neighbours in the right factor are also neighbours in memory, a vector at a time."""

    COLUMNS = enum.auto()
    DEPTH = enum.auto()
    NEITHER = enum.auto()


def first_lanes(count: Register, width: int) -> Register:
    code = count.code
    return code.lane_numbers(width, INT32) < code.lesser(count, width).to(INT32)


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
    terms. This fills `depth` of those from term `done`, and may write zeros up to a whole vector.
    """

    dtype: DType

    parameters = (
        *("packing", "right", "column_table", "columns", "depth_table", "depth"),
        *("panels", "panel_depth", "done"),
    )

    def emit(self, code: Code, *arguments: Register) -> None:
        packing, right, column_table, columns, depth_table, depth, panels, *place = arguments
        (panel_depth, done), dtype, lanes = place, self.dtype, code.target.lanes(self.dtype)
        width, size = lanes * wide_vectors(code.target), dtype.itemsize

        def target_of(column: Register) -> tuple[Register, Register]:
            start = column & -width
            pitch = code.lesser(columns + (lanes - 1) - start & -lanes, width)
            return panels + (start * panel_depth + done * pitch + column - start) * size, pitch

        # A few rows at a time, so that each is read in one long run.
        with (
            code.when(packing.equals(Packing.COLUMNS)),
            code.loop(0, depth, _ROWS_AHEAD) as first,
            code.loop(0, columns, lanes) as column,
        ):
            (target, pitch), mask = target_of(column), first_lanes(columns - column, lanes)
            source = right + code.load(column_table, column) * size
            with code.loop(first, code.lesser(first + _ROWS_AHEAD, depth)) as step:
                later = code.load(depth_table, code.lesser(step + _ROWS_AHEAD, depth - 1))
                code.prefetch(source + later * size)
                row = code.load(source, code.load(depth_table, step), dtype, lanes, mask)
                code.store(target, step * pitch, row)
        with code.when(packing.equals(Packing.DEPTH)), code.loop(0, columns, lanes) as column:
            target, pitch = target_of(column)
            picks = [code.lesser(column + lane, columns - 1) for lane in range(lanes)]
            sources = [right + code.load(column_table, pick) * size for pick in picks]
            following = code.load(column_table, code.lesser(column + lanes, columns - 1))
            ahead = right + following * size - sources[0]
            with code.loop(0, depth, lanes) as step:
                offset, inside = code.load(depth_table, step), first_lanes(depth - step, lanes)
                square = [code.load(at, offset, dtype, lanes, inside) for at in sources]
                for at in sources:
                    code.prefetch(at + (ahead + offset * size))
                for lane, row in enumerate(transposed(square)):
                    code.store(target, (step + lane) * pitch, row)
        with code.when(packing.equals(Packing.NEITHER)), code.loop(0, columns, lanes) as column:
            (target, pitch), mask = target_of(column), first_lanes(columns - column, lanes)
            offsets = code.load(column_table, column, INT64, lanes, mask)
            with code.loop(0, depth) as step:
                source = right + code.load(depth_table, step) * size
                code.store(target, step * pitch, code.load(source, offsets, dtype, lanes))
