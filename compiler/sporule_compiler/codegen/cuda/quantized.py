"""Products with a quantised weight, which is read where it lies and multiplied on tensor cores.

One `mma` sums a block of 32 integers exactly. The weight is its left factor, so a panel's 16
columns are its rows, and 8 rows of the product are its columns.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sporule_compiler.codegen import scalar
from sporule_compiler.codegen.backend import Binding
from sporule_compiler.codegen.code import Register, Variable
from sporule_compiler.codegen.cuda.code import LANES, WARP, DeviceCode
from sporule_compiler.codegen.cuda.contraction import finish
from sporule_compiler.codegen.cuda.kernels import DeviceKernel, KernelLaunch
from sporule_compiler.codegen.cuda.slabs import Slab
from sporule_compiler.codegen.cuda.teams import lanes_before
from sporule_compiler.codegen.kernels import Words
from sporule_compiler.codegen.prologue import Word, ceiling, select
from sporule_compiler.codegen.rounding import rounded_terms, step_of
from sporule_compiler.codegen.terms import Terms
from sporule_compiler.primitives.quantized import BLOCK, GROUP, PANEL
from sporule_compiler.schedule.nest import Nest
from sporule_compiler.schedule.structure import Structure
from sporule_runtime.abi import THREADS
from sporule_runtime.dtypes import BFLOAT16, FLOAT32, INT8, INT32, INT64, UINT16, UINT32, DType

_FEW_ROWS, _MANY_ROWS = 8, 32
_WARPS = THREADS // WARP


@dataclass(frozen=True)
class RoundRows(DeviceKernel):
    """A thread rounds one block of one row. Both results go by blocks, and then by rows.

    Its arguments are the rows with their number, pitch and length, the number to fill up to with
    zeros, the columns' scales, and the memory for the terms and for their steps.
    """

    dtype: DType

    def emit(self, code: DeviceCode, words: Words) -> None:
        source, rows, pitch, depth, height = words.address(), *(words.take() for _ in range(4))
        column_scales, rounded, steps = words.address(), words.address(), words.address()
        blocks, number = (
            (depth + (BLOCK - 1)) // BLOCK,
            code.block_index * THREADS + code.thread_index,
        )
        row, block, stored = number // blocks, number % blocks, scalar.storage_dtype(self.dtype)
        with code.when(row < height):
            lanes = []
            for start in (block * BLOCK + n for n in range(0, BLOCK, LANES)):
                exists = lanes_before(depth, start) & (row < rows)
                x = scalar.from_storage(
                    code.load(source, row * pitch + start, stored, LANES, exists), self.dtype
                )
                scales = code.read(column_scales + start * 2, UINT16, LANES)
                lanes += (x * scalar.from_storage(scales, BFLOAT16)).lanes()
            step, place = step_of(code.vector(lanes)), block * height + row
            code.write(steps + place * 4, step)
            terms = rounded_terms(code.vector(lanes), step).to(INT8).bits_as(UINT32)
            # A thread of the product needs words `t` and `t + 4`.
            code.write(rounded + place * BLOCK, terms.shuffle([0, 4, 1, 5, 2, 6, 3, 7]))


@dataclass(frozen=True)
class QuantizedContraction(DeviceKernel):
    """A block takes some rows and a panel. Its warps take blocks of depth in turn, and then add up.

    Its arguments are the rounded terms and their steps, the codes and their scales, the rows, the
    filled rows, the blocks of depth, and the epilogue's.
    """

    epilogue: Structure
    bits: int
    rows: int

    @property
    def _partials(self) -> Slab:
        return Slab(_WARPS * self.rows, PANEL, FLOAT32.itemsize, True)

    @property
    def shared_bytes(self) -> int:
        return self._partials.nbytes

    def _weights(self, code: DeviceCode, codes: Register) -> list[Register]:
        """The fragment, as signed bytes. Its rows `g` and `g + 8` are columns `2g` and `2g + 1`."""
        first = code.read(codes, UINT32, 2)
        if self.bits == 8:
            halves = first, code.read(codes + 4 * PANEL * GROUP, UINT32, 2)
        else:
            # In the high half of a byte, a code is 16 times itself.
            halves = first << 4 & 0xF0F0F0F0, first & 0xF0F0F0F0
        return [word for half in halves for word in (half ^ 0x80808080).lanes()]

    def emit(self, code: DeviceCode, words: Words) -> None:
        rounded, steps, codes, scales = (words.address() for _ in range(4))
        rows, height, blocks = (words.take() for _ in range(3))
        down = height // self.rows
        panel, top = code.block_index // down, code.block_index % down * self.rows
        warp, group, member = (
            x.to(INT64) for x in (code.thread >> 5, code.thread >> 2 & 7, code.thread & 3)
        )
        zero = code.constant(0, FLOAT32).splat(LANES)
        sums = {row: Variable(zero) for row in range(0, self.rows, 8)}
        with code.loop(warp, blocks, _WARPS) as block:
            stored = panel * blocks + block
            weights = self._weights(
                code, codes + ((stored * self.bits + member) * PANEL + 2 * group) * GROUP
            )
            pair = code.read(scales + (stored * PANEL + 2 * group) * 2, UINT16, 2)
            factors = scalar.from_storage(pair, BFLOAT16).shuffle([0, 0, 1, 1])
            for row, total in sums.items():
                first = block * height + top + row
                terms = code.read(rounded + (first + group) * BLOCK + member * 8, UINT32, 2).lanes()
                whole = code.multiply_fragments(INT8, weights, terms, zero.bits_as(INT32))
                step = code.read(steps + (first + 2 * member) * 4, FLOAT32, 2).shuffle([0, 1, 0, 1])
                exact = (whole >> 8 - self.bits).to(FLOAT32)
                total.set(code.fma(exact, factors * step, total.get()))
        partials = self._partials
        at = partials.place((warp * self.rows + member).to(INT32), (2 * group).to(INT32))
        # Rows `2t` and `2t + 1` are kept at `t` and `t + 4`, where their banks differ.
        for row, total in sums.items():
            code.write(partials.moved(at, row, 0), total.get().shuffle([0, 2]), shared=True)
            code.write(partials.moved(at, row + 4, 0), total.get().shuffle([1, 3]), shared=True)
        code.barrier()
        self._finish(code, Terms(code, self.epilogue, words), top, rows, panel * PANEL)

    def _finish(
        self, code: DeviceCode, terms: Terms, top: Register, rows: Register, start: Register
    ) -> None:
        kept, column, partials = code.thread >> 2, (code.thread & 3) * LANES, self._partials
        row = top + (kept & -8 | (kept & 3) * 2 | kept >> 2 & 1).to(INT64)
        with code.when(
            (kept < self.rows) & (row < rows) & (start + column.to(INT64) < terms.sizes[-1])
        ):
            at = partials.place(kept, column)
            first, *others = (
                code.read(partials.moved(at, warp * self.rows, 0), FLOAT32, LANES, shared=True)
                for warp in range(_WARPS)
            )
            finish(terms, row, start + column.to(INT64), sum(others, first))


def quantized_launches(
    nest: Nest, binding: Binding, epilogue: Structure, words: Sequence[Any]
) -> list[KernelLaunch]:
    assert nest.factors is not None
    (left, right), allocate = nest.factors, binding.assembler.allocate
    ((rows, pitch),), ((depth, _),), bits = left.free, left.depth, right.buffer.type.shape[2]
    assert isinstance(bits, int)
    count, length, columns = map(binding.size, (rows, depth, right.free[0][0]))
    is_few, blocks = count <= _FEW_ROWS, ceiling(length, BLOCK)
    down: Word = ceiling(count, _MANY_ROWS)
    height = down * select(is_few, _FEW_ROWS, _MANY_ROWS)
    rounded = allocate(height * blocks * BLOCK), allocate(height * blocks * 4)
    scales, column_scales = map(binding.locate, nest.scales)
    rounding = binding.start_of(left), count, binding.size(pitch), length, height, column_scales
    kernel, grid = RoundRows(left.buffer.type.dtype), down * ceiling(columns, PANEL)
    arguments = [*rounded, binding.start_of(right), scales, count, height, blocks, *words]
    return [
        KernelLaunch(kernel, ceiling(height * blocks, THREADS), [*rounding, *rounded]),
        KernelLaunch(QuantizedContraction(epilogue, bits, _FEW_ROWS), grid * is_few, arguments),
        KernelLaunch(
            QuantizedContraction(epilogue, bits, _MANY_ROWS), grid * (1 - is_few), arguments
        ),
    ]
