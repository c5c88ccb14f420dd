"""How a contraction's factors are stored, and the words that its registers hold of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sporule_compiler.codegen.code import Register, Variable
from sporule_compiler.codegen.cpu.dots import add_pair_products
from sporule_compiler.codegen.scalar import from_storage, storage_dtype
from sporule_runtime.dtypes import (
    BFLOAT16,
    FLOAT32,
    HALVES,
    INT32,
    UINT16,
    UINT32,
    DType,
    arithmetic_dtype,
)


def first_lanes(count: Register, width: int) -> Register:
    code = count.code
    return code.lane_numbers(width, INT32) < code.lesser(count, width).to(INT32)


def load_terms(
    addresses: Sequence[Register], index: Register, dtype: DType, width: int, count: Register
) -> list[Register]:
    """From each address, a vector of which only the first `count` lanes are read, as stored."""
    code, stored, mask = index.code, storage_dtype(dtype), first_lanes(count, width)
    if dtype not in HALVES or "avx512bw" in code.target.features:
        return [code.load(at, index, stored, width, mask) for at in addresses]
    # Most processors have no masked load of 16 bits, so they would read one lane at a time.
    vectors = [Variable(code.constant(0, stored).splat(width)) for _ in addresses]
    with code.either(count >= width) as branches:
        for branch, lanes in zip(branches, (None, mask)):
            with branch:
                for at, vector in zip(addresses, vectors):
                    vector.set(code.load(at, index, stored, width, lanes))
    return [vector.get() for vector in vectors]


@dataclass(frozen=True)
class Factors:
    """A 16-bit right factor is widened as it is read, unless the left one is as narrow.

    Then the target has a dot instruction, and a word is a pair of terms that follow each other.
    """

    left: DType
    right: DType

    @property
    def dtype(self) -> DType:
        """The type of the words and of the results."""
        return arithmetic_dtype(self.left)

    @property
    def terms(self) -> int:
        """How many terms a word holds."""
        return self.dtype.itemsize // self.left.itemsize

    def word(self, read: Callable[[Register], Register], step: Register, end: Register) -> Register:
        """The word that starts at a step of the depth, given what reads a step as it is stored."""
        code, stored = step.code, [read(step)]
        if self.terms == 2:
            stored.append(code.select(step + 1 < end, read(code.lesser(step + 1, end - 1)), 0))
        return self.words_of(stored)[0]

    def words_of(self, stored: Sequence[Register]) -> list[Register]:
        """The words of some steps that follow each other, each as it is stored."""
        if self.terms == 1:
            return [x if x.dtype == self.dtype else from_storage(x, self.right) for x in stored]
        pairs = zip(stored[::2], stored[1::2])
        return [(low.to(UINT32) | high.to(UINT32) << 16).bits_as(FLOAT32) for low, high in pairs]

    def words_in(self, stored: Register) -> list[Register]:
        """The words of a vector whose lanes each hold 32 bits of the right factor's depth."""
        if self.right == self.left:
            return [stored]
        if self.right == BFLOAT16:
            bits = stored.bits_as(UINT32)
            return [(bits << 16).bits_as(FLOAT32), (bits & 0xFFFF0000).bits_as(FLOAT32)]
        halves = stored.bits_as(UINT16)
        return [from_storage(halves.shuffle(range(n, halves.width, 2)), self.right) for n in (0, 1)]

    def multiply_add(self, left: Register, right: Register, sums: Register) -> Register:
        if self.terms == 1:
            return sums.code.fma(left, right, sums)
        return add_pair_products(sums, left, right)
