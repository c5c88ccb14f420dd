"""Adds a schedule's kernels to a program for a GPU."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sporule_compiler.codegen.assembler import Launch
from sporule_compiler.codegen.backend import Binding, describer
from sporule_compiler.codegen.cuda import loading
from sporule_compiler.codegen.cuda.contraction import Contraction
from sporule_compiler.codegen.cuda.loops import Loops, Scatter
from sporule_compiler.codegen.cuda.rows import Merge, Scan
from sporule_compiler.codegen.prologue import Word, ceiling, product
from sporule_compiler.primitives.rows import SortingOrder
from sporule_compiler.schedule.nest import Buffer, Nest
from sporule_runtime.abi import THREADS
from sporule_runtime.cuda.device import Device

# Enough to sort any row that a card can hold.
_MOST_ROUNDS = 40

# Each launch's count of blocks, and its leading arguments.
_Plan = Sequence[tuple[Word, Sequence[Any]]]


class CudaBackend:
    """A step names its kernel by its position among the program's referents."""

    def __init__(self, binding: Binding, device: Device) -> None:
        self._binding, self._assembler, self._device = binding, binding.assembler, device

    def _multiply(self, kernel: Contraction, nest: Nest) -> _Plan:
        assert nest.factors is not None
        left, right = nest.factors
        groups = left.batch, left.free, right.free, left.depth
        sizes = [product(self._binding.size(n) for n, _ in axes) for axes in groups]
        launches, nbytes = kernel.plan(sizes, self._device.multiprocessors)
        scratch = self._assembler.allocate(nbytes)
        return [(blocks, [*words, scratch]) for blocks, words in launches]

    def _sort(self, rows: Word, length: Word) -> _Plan:
        count = rows * length
        scratch, blocks = self._assembler.allocate(16 * count), ceiling(count, THREADS)
        halves = scratch, scratch.moved(8 * count)
        return [
            (blocks * (n == 0 or length > 1 << n), (1 << n, halves[n % 2], halves[1 - n % 2]))
            for n in range(_MOST_ROUNDS)
        ]

    def launches(self, nest: Nest) -> list[Launch]:
        structure, arguments = self._binding.separate(nest)
        sizes = self._binding.words(arguments[: len(structure.reduced) + structure.parallel])
        kernel: Contraction | Merge | Scan | Scatter | Loops
        if nest.factors:
            kernel = Contraction.of(structure, *nest.factors)
            left, right = map(Contraction.arguments, nest.factors)
            arguments, plan = [*left, *right, *arguments], self._multiply(kernel, nest)
        elif any(nest.having(SortingOrder)):
            kernel, plan = Merge(structure), self._sort(*sizes)
        else:
            kernel = (Scan if nest.walks_rows else Scatter if nest.scatters else Loops)(structure)
            blocks, word = kernel.plan(sizes)
            plan = [(blocks, [word])]
        count = sum(2 if isinstance(argument, Buffer) else 1 for argument in arguments)
        function = loading.function_on(self._device, kernel, 1 + kernel.leading_words + count)
        self._assembler.referents.append(function)
        number, own = len(self._assembler.referents) - 1, self._binding.words(arguments)
        plan = [(blocks, words) for blocks, words in plan if blocks != 0]
        describe = describer([nest], len(plan))
        # The first word is left for the address of the frame.
        return [Launch(number, [0, *words, *own], n, describe=describe) for n, words in plan]
