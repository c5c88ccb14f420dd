"""What the simulator does for the instructions that a warp carries out together.

Each thread leaves its operands in its mailbox and stops. Once all have, each gets its results.
"""

from __future__ import annotations

import enum
from collections.abc import Callable

from sporule_compiler.codegen import scalar
from sporule_compiler.codegen.code import Register, Variable
from sporule_compiler.codegen.cuda.code import WARP
from sporule_runtime.dtypes import (
    BFLOAT16,
    FLOAT16,
    FLOAT32,
    INT8,
    INT32,
    INT64,
    UINT16,
    UINT32,
    DType,
)

# A mailbox has the instruction, then its operands, and then its results, in words of 32 bits.
OPERANDS, RESULTS, MAILBOX_BYTES = 1, 12, 64
# The bits of a float32 that TF32 keeps.
TF32_BITS = 0xFFFFE000


class Collective(enum.IntEnum):
    SWAP = enum.auto()
    MATRICES = enum.auto()
    TRANSPOSED_MATRICES = enum.auto()
    FLOAT16 = enum.auto()
    BFLOAT16 = enum.auto()
    TF32 = enum.auto()
    INT8 = enum.auto()


PRODUCTS = {
    FLOAT16: Collective.FLOAT16,
    BFLOAT16: Collective.BFLOAT16,
    FLOAT32: Collective.TF32,
    INT8: Collective.INT8,
}

# Gives the address of a lane's operand.
_Operands = Callable[[Register, "Register | int"], Register]


def _swap(operand: _Operands, lane: Register) -> Register:
    distance = lane.code.load(operand(lane, 1), 0, UINT32).to(INT64)
    return lane.code.load(operand(lane ^ distance & WARP - 1, 0), 0, UINT32)


def _matrices(operand: _Operands, lane: Register, shared: Register, transposed: bool) -> Register:
    """Lanes `8 * n` and on name the rows of matrix `n`. Four lanes hold a row, in pairs."""
    code, group, pair = lane.code, lane >> 2, (lane & 3) * 2

    def element(matrix: int, row: Register, column: Register) -> Register:
        row, column = (column, row) if transposed else (row, column)
        start = code.load(operand(row + 8 * matrix, 0), 0, INT32).to(INT64)
        return code.load(shared + start, column, UINT16)

    elements = [element(matrix, group, pair + n) for matrix in range(4) for n in (0, 1)]
    return code.vector(elements).bits_as(UINT32)


def _product(operand: _Operands, lane: Register, dtype: DType) -> Register:
    """The operands are four words of the left factor, two of the right, and the four sums.

    Lanes `4 * g` and on hold 16 bytes of row or column `g`. The left factor's further words are 8
    rows on and then 16 bytes on, and the right one's is 16 bytes on. A lane's sums are a pair of
    columns in rows `g` and `g + 8`.
    """
    code, size = lane.code, dtype.itemsize
    total = Variable(code.load(operand(lane, 6), 0, INT32 if dtype == INT8 else FLOAT32, 4))

    def element(group: Register, byte: Register, word: Register) -> Register:
        at = operand(group * 4 + (byte >> 2 & 3), word) + (byte & 3)
        if dtype == FLOAT32:
            return (code.load(at, 0, UINT32) & TF32_BITS).bits_as(FLOAT32)
        stored = code.load(at, 0, scalar.storage_dtype(dtype))
        return stored.to(INT32) if dtype == INT8 else scalar.from_storage(stored, dtype)

    with code.loop(0, 32, size) as byte:
        rows = [element(lane >> 2, byte, (byte >> 4) * 2 + n) for n in (0, 1)]
        columns = [element((lane & 3) * 2 + n, byte, (byte >> 4) + 4) for n in (0, 1)]
        a, b = code.vector([x for x in rows for _ in columns]), code.vector(columns * 2)
        total.set(code.fma(a, b, total.get()))
    return total.get()


def carry_out(kind: Collective, mailboxes: Register, shared: Register) -> None:
    """`mailboxes` are those of one warp."""

    def operand(lane: Register, number: Register | int) -> Register:
        return mailboxes + lane * MAILBOX_BYTES + (number + OPERANDS) * 4

    with mailboxes.code.loop(0, WARP) as lane:
        if kind == Collective.SWAP:
            result = _swap(operand, lane)
        elif kind in PRODUCTS.values():
            result = _product(operand, lane, next(x for x in PRODUCTS if PRODUCTS[x] == kind))
        else:
            result = _matrices(operand, lane, shared, kind == Collective.TRANSPOSED_MATRICES)
        mailboxes.code.store(mailboxes + lane * MAILBOX_BYTES + 4 * RESULTS, 0, result)
