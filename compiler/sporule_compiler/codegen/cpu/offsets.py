"""The tables of offsets through which a contraction finds the elements of its factors."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sporule_compiler.codegen.assembler import Address, Assembler, Launch
from sporule_compiler.codegen.code import Code, Register, Variable
from sporule_compiler.codegen.kernels import Kernel, Words
from sporule_compiler.codegen.prologue import Word, product

# The size and the step of each axis, outermost first.
Axes = tuple[tuple[Word, Word], ...]


@dataclass(frozen=True)
class FillOffsets(Kernel):
    """Its arguments are the table, the number of axes, and those axes from the innermost out."""

    def emit(self, code: Code, *arguments: Register) -> None:
        block, frame, *_ = arguments
        words = Words.at(block, frame)
        table, filled = words.address(), Variable(code.constant(1))
        code.store(table, 0, 0)
        with code.loop(0, words.take()) as axis:
            size, step, inner = (
                code.word(block, axis * 2 + 3),
                code.word(block, axis * 2 + 4),
                filled.get(),
            )
            with code.loop(0, inner) as entry:
                start = code.load(table, entry)
                with code.loop(1, size) as position:
                    code.store(table, position * inner + entry, start + position * step)
            filled.set(inner * size)


@functools.lru_cache(maxsize=64)
def _fixed(axes: tuple[tuple[int, int], ...]) -> NDArray[np.int64]:
    offsets = np.zeros(1, np.int64)
    for size, step in axes:
        offsets = np.add.outer(offsets, np.arange(size) * step).reshape(-1)
    return offsets


def offsets(assembler: Assembler, axes: Axes) -> tuple[Address, Word]:
    """The address and the bytes of a table. Layers of one shape share it, so it stays in the cache.

    One that depends on the sizes of a call is filled when the program starts.
    """
    key = offsets, axes
    if key not in assembler.shared:
        count = product(size for size, _ in axes)
        words: Sequence[Word] = [word for axis in reversed(axes) for word in axis]
        if all(isinstance(word, int) for word in words):
            address = assembler.constant(_fixed(axes))
        else:
            address = assembler.allocate(count * 8, since=0)
            arguments, buffers = [address, len(axes), *words], [(address, count * 8)]
            fill = Launch(FillOffsets(), arguments, count > 0, buffers=buffers)
            assembler.add(fill, assembler.first)
        assembler.shared[key] = address, count * 8
    found: tuple[Address, Word] = assembler.shared[key]
    return found
