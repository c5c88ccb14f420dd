"""Chooses the blocks of a product with a quantised weight, and builds its launches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sporule_compiler.codegen.assembler import Address, Launch
from sporule_compiler.codegen.backend import Binding
from sporule_compiler.codegen.cpu.blocking import block_size
from sporule_compiler.codegen.cpu.quantized import (
    ROUNDED_BYTES,
    Arguments,
    QuantizedContraction,
    RoundRows,
    tile_panels,
)
from sporule_compiler.codegen.cpu.tiles import WIDE_ROWS
from sporule_compiler.codegen.prologue import Word, ceiling, maximum, minimum, select
from sporule_compiler.primitives.quantized import BLOCK, PANEL
from sporule_compiler.schedule.nest import Nest
from sporule_compiler.schedule.work import packing_of

# Multiply-adds, and elements to round, that repay handing a task to another thread.
_TASK_WORK = 1 << 17
_TASK_ELEMENTS = 1 << 13
_TASKS_PER_THREAD = 8
# Reading a weight from memory takes as long as this many multiply-adds.
_READING = 4
_BLOCK_ROWS = 8 * WIDE_ROWS
_MOST_COLUMNS = 2048


class QuantizedProduct:
    def __init__(self, nest: Nest, binding: Binding) -> None:
        assert nest.factors is not None
        self.nest, self.binding, self.assembler = nest, binding, binding.assembler
        self.left, self.right = nest.factors
        self.scales, self.column_scales = map(binding.locate, nest.scales)
        ((rows, pitch),), ((depth, _),) = self.left.free, self.left.depth
        self.rows, self.pitch, self.depth = map(binding.size, (rows, pitch, depth))
        self.columns = binding.size(self.right.free[0][0])
        bits = self.right.buffer.type.shape[2]
        assert isinstance(bits, int)
        self.bits, self.blocks = bits, ceiling(self.depth, BLOCK)
        self.rounded_bytes = self.rows * self.blocks * ROUNDED_BYTES

    def _tasks(self, wanted: Word) -> Word:
        threads = self.assembler.threads
        return maximum(minimum(wanted, select(threads > 1, threads * _TASKS_PER_THREAD, 1)), 1)

    def launches(self, epilogue: Sequence[Any]) -> list[Launch]:
        rounded = self.assembler.allocate(self.rounded_bytes)
        return [self._rounding(rounded), self._product(rounded, epilogue)]

    def _rounding(self, rounded: Address) -> Launch:
        elements = self.rows * self.depth
        return Launch(
            RoundRows(self.left.buffer.type.dtype, self.bits),
            [self.binding.start_of(self.left), self.pitch, self.depth, self.column_scales, rounded],
            self.rows,
            maximum(ceiling(self.rows, self._tasks(elements // _TASK_ELEMENTS)), 1),
            buffers=[*self.binding.extents(self.nest), (rounded, self.rounded_bytes)],
            work=elements,
            describe=lambda sizes: packing_of(self.nest, sizes, side=0),
        )

    def _product(self, rounded: Address, epilogue: Sequence[Any]) -> Launch:
        rows, columns, target = self.rows, self.columns, self.assembler.target
        work = maximum(rows, _READING) * columns * self.depth
        tasks, threads = self._tasks(work // _TASK_WORK), self.assembler.threads
        block_rows = block_size(rows, ceiling(rows, _BLOCK_ROWS), WIDE_ROWS)
        down, is_low = maximum(ceiling(rows, block_rows), 1), rows < WIDE_ROWS
        # A few rows read memory in runs, which should be long. More read a block again and again.
        nbytes = columns * self.depth * self.bits // 8
        fitting = select(is_low, 1, ceiling(nbytes, target.cache_bytes // 3))
        sharing = select(is_low, minimum(tasks, threads), ceiling(tasks, down))
        across = maximum(maximum(fitting, sharing), ceiling(columns, _MOST_COLUMNS))
        across = select(down < threads, block_size(across, 1, minimum(tasks, threads)), across)
        width = PANEL * select(is_low, 1, tile_panels(target, WIDE_ROWS))
        block_columns = block_size(columns, across, width)
        items = ceiling(rows, block_rows) * ceiling(columns, block_columns)
        sizes = rows, columns, self.blocks, block_rows, block_columns
        codes = self.binding.start_of(self.right)
        return Launch(
            QuantizedContraction(self.bits),
            [*Arguments(rounded, codes, self.scales, *sizes, epilogue[0]), *epilogue[1:]],
            items,
            maximum(items // tasks, 1),
            WIDE_ROWS * block_columns * 4 + target.vector_bytes,
            [*self.binding.extents(self.nest), (rounded, self.rounded_bytes)],
            work,
        )
