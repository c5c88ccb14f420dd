"""How matrices lie in shared memory, so that no access of a warp meets a bank twice."""

from __future__ import annotations

from typing import NamedTuple, TypeVar

from sporule_compiler.codegen.code import Register
from sporule_compiler.codegen.cuda.code import CHUNK

# The bytes of all the banks together.
_BANKS = 128
_Number = TypeVar("_Number", int, Register)


def _turn(row: _Number, row_bytes: int) -> _Number:
    """What a row's chunks are XORed with: the low bits of its line of banks, in reverse order.

    Eight rows then have the same chunk in eight different places. With the bits reversed, two rows
    also keep runs of four chunks apart, and four rows keep pairs apart.
    """
    bits = (min(row_bytes, _BANKS) // CHUNK).bit_length() - 1
    turn = row & 0
    for bit in range(bits):
        turn = turn | (row >> 3 - bits + bit & 1) * (CHUNK << bits - 1 - bit)
    return turn


class Slab(NamedTuple):
    """`depth` terms of `free` rows or columns. Both are powers of two, and addresses are int32."""

    free: int
    depth: int
    itemsize: int
    # Whether neighbouring terms are neighbours in memory.
    along_depth: bool

    @property
    def nbytes(self) -> int:
        return self.free * self.depth * self.itemsize

    @property
    def run(self) -> int:
        """How many elements are adjacent."""
        return self.depth if self.along_depth else self.free

    def place(self, free: Register, term: Register) -> Register:
        row, position = (free, term) if self.along_depth else (term, free)
        row_bytes = self.run * self.itemsize
        return row * row_bytes + (position * self.itemsize ^ _turn(row, row_bytes))

    def moved(self, place: Register, free: int, terms: int) -> Register:
        """The place so much further on. The steps must share no bit with the place's position."""
        row, position = (free, terms) if self.along_depth else (terms, free)
        row_bytes, byte = self.run * self.itemsize, position * self.itemsize
        flipped = byte % _BANKS ^ _turn(row, row_bytes)
        return (place ^ flipped) + (byte - byte % _BANKS + row * row_bytes)
