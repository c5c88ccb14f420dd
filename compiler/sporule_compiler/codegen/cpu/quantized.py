"""The kernels of a product with a quantised weight, which they read where it lies.

One rounds each block of the left factor to integers. The other sums a block's products exactly, and
adds the blocks in order, each times its two scales. So a result's bits depend on its own row alone.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from sporule_compiler.codegen import scalar
from sporule_compiler.codegen.code import Code, Register, Variable
from sporule_compiler.codegen.cpu.dots import IntegerDot
from sporule_compiler.codegen.cpu.factors import load_terms
from sporule_compiler.codegen.cpu.tiles import CACHE_LINE, WIDE_ROWS, wide_vectors
from sporule_compiler.codegen.kernels import Kernel, Words
from sporule_compiler.codegen.rounding import rounded_terms, step_of
from sporule_compiler.codegen.target import Target
from sporule_compiler.primitives.quantized import (
    BLOCK,
    GROUP,
    PANEL,
)
from sporule_runtime.dtypes import BFLOAT16, FLOAT32, INT8, INT32, UINT16, DType

_HEIGHTS = WIDE_ROWS, 3, 2, 1
# A core reads memory fastest from several places at once.
_MOST_PANELS = 4
_BYTES_AHEAD = 1024
# A rounded block is its scale, room for two offsets, and then its terms.
_HEAD_WORDS = 3
ROUNDED_BYTES = 4 * _HEAD_WORDS + BLOCK


def tile_panels(target: Target, height: int) -> int:
    """How many panels a tile of this height has registers for."""
    sums = WIDE_ROWS * wide_vectors(target) * target.lanes(INT32)
    return min(sums // (height * PANEL), _MOST_PANELS)


@dataclass(frozen=True)
class RoundRows(Kernel):
    """Its arguments are the rows, their pitch and length, the columns' scales, and the result."""

    dtype: DType
    bits: int

    def emit(self, code: Code, *arguments: Register) -> None:
        block, frame, first, last, _ = arguments
        words, dot = Words.at(block, frame), IntegerDot(code.target, self.bits)
        rows, pitch, depth = words.address(), words.take(), words.take()
        column_scales, rounded = words.address(), words.address()
        blocks = (depth + (BLOCK - 1)) // BLOCK
        length = BLOCK * dot.lines // self.bits

        def read(row: Register, number: Register) -> tuple[Register, Register]:
            """A block times its columns' scales, and the address of its result."""
            start = number * BLOCK
            (stored,) = load_terms([rows], row * pitch + start, self.dtype, BLOCK, depth - start)
            factors = scalar.from_storage(code.load(column_scales, start, UINT16, BLOCK), BFLOAT16)
            place = rounded + (row * blocks + number) * ROUNDED_BYTES
            return scalar.from_storage(stored, self.dtype) * factors, place

        # In one loop, the work on a block would be too long to overlap with that on the next.
        with code.loop(first, last) as row:
            with code.loop(0, blocks) as number:
                x, place = read(row, number)
                code.store(place, 0, step_of(x))
            with code.loop(0, blocks) as number:
                x, place = read(row, number)
                terms = rounded_terms(x, code.load(place, 0, FLOAT32))
                for part, start in enumerate(range(0, BLOCK, length)):
                    code.store(
                        place, 1 + part, dot.offset(terms.shuffle(range(start, start + length)))
                    )
                code.store(place + 4 * _HEAD_WORDS, 0, terms.to(INT8))


class Arguments(NamedTuple):
    """The first three are addresses. The epilogue's own arguments follow."""

    rounded: Any
    codes: Any
    scales: Any
    rows: Any
    columns: Any
    blocks: Any
    # The sizes of a work item. Its columns are whole panels.
    block_rows: Any
    block_columns: Any
    epilogue: Any


@dataclass(frozen=True)
class QuantizedContraction(Kernel):
    """Its work items are (block of columns, block of rows)."""

    bits: int

    def emit(self, code: Code, *arguments: Register) -> None:
        block, frame, first, last, scratch = arguments
        words = Words.at(block, frame)
        addresses = [words.address() for _ in range(3)]
        given = Arguments(*addresses, *(words.take() for _ in Arguments._fields[3:]))
        epilogue = given.epilogue, block + 8 * (len(given) + len(addresses)), frame
        row_blocks = (given.rows - 1) // given.block_rows + 1
        with code.loop(first, last) as item:
            top, start = (
                item % row_blocks * given.block_rows,
                item // row_blocks * given.block_columns,
            )
            bottom, row = code.lesser(top + given.block_rows, given.rows), Variable(top)
            stop = code.lesser(start + given.block_columns, given.columns)
            for height in _HEIGHTS:
                with code.loop(row.get(), bottom - (height - 1), height) as upper:
                    self._multiply_rows(code, given, upper, height, (start, stop), scratch)
                    span = start, stop, scratch, given.block_columns
                    code.call_routine(*epilogue, upper, upper + height, *span)
                    row.set(upper + height)

    def _multiply_rows(
        self,
        code: Code,
        given: Arguments,
        top: Register,
        height: int,
        columns: tuple[Register, Register],
        results: Register,
    ) -> None:
        """Each of a tile's panels goes through its own share of the columns."""
        (start, stop), lanes = columns, code.target.lanes(FLOAT32)
        width, count = tile_panels(code.target, height), (stop - start - 1) // PANEL + 1
        share = (count - 1) // width + 1
        with code.loop(0, share) as turn:
            picks = [code.lesser(share * n + turn, count - 1) for n in range(width)]
            panels = [start // PANEL + pick for pick in picks]
            places = [pick * PANEL + lane for pick in picks for lane in range(0, PANEL, lanes)]
            for row, totals in enumerate(self._tile(code, given, top, height, panels)):
                for place, total in zip(places, totals):
                    code.store(results, given.block_columns * row + place, total.get())

    def _tile(
        self, code: Code, given: Arguments, top: Register, height: int, panels: list[Register]
    ) -> list[list[Variable]]:
        dot, lanes = IntegerDot(code.target, self.bits), code.target.lanes(FLOAT32)
        size, parts = ROUNDED_BYTES, range(0, PANEL, lanes)
        rows = [given.rounded + (top + row) * given.blocks * size for row in range(height)]
        codes = [given.codes + x * given.blocks * (self.bits * PANEL * GROUP) for x in panels]
        scales = [given.scales + x * given.blocks * (PANEL * BFLOAT16.itemsize) for x in panels]
        zero, vectors = code.constant(0, FLOAT32).splat(lanes), len(panels) * len(parts)
        totals = [[Variable(zero) for _ in range(vectors)] for _ in rows]

        def sum_lines(number: Register, blocks: list[Register], first: int) -> list[list[Register]]:
            offsets = [code.load(at, 1 + first // dot.lines, INT32).splat(lanes) for at in blocks]
            sums = [[Variable(offset) for _ in range(vectors)] for offset in offsets]
            with code.loop(first, first + dot.lines) as group:
                line = (number * self.bits + group) * CACHE_LINE
                for at in codes:
                    code.prefetch(at + (line + _BYTES_AHEAD))
                for shift in range(0, 8, self.bits):
                    # A tall tile has no registers to keep a stored vector in.
                    line = code.opaque(line) if shift and height == WIDE_ROWS else line
                    stored = [code.load(x + line, n, INT32, lanes) for x in codes for n in parts]
                    right = [dot.codes(vector, shift) for vector in stored]
                    for at, own in zip(blocks, sums):
                        terms = code.load(at, group + (_HEAD_WORDS + shift), INT32).splat(lanes)
                        for vector, running in zip(right, own):
                            running.set(dot.add(running.get(), vector, terms))
            return [[dot.total(running.get()) for running in own] for own in sums]

        with code.loop(0, given.blocks) as number:
            blocks = [row + number * size for row in rows]
            sums = [sum_lines(number, blocks, first) for first in range(0, self.bits, dot.lines)]
            stored = [
                code.load(x, number * PANEL + n, UINT16, lanes) for x in scales for n in parts
            ]
            right = [scalar.from_storage(vector, BFLOAT16) for vector in stored]
            for at, row_totals, *own in zip(blocks, totals, *sums):
                scale = code.load(at, 0, FLOAT32)
                for vector, total, first, *others in zip(right, row_totals, *own):
                    exact = sum(others, first).to(FLOAT32)
                    total.set(code.fma(exact, scale * vector, total.get()))
        return totals
