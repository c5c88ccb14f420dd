"""Adds a schedule's kernels to a program for a GPU."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any

from sporule_compiler.codegen.assembler import Launch, word_count
from sporule_compiler.codegen.backend import Argument, Binding, describer
from sporule_compiler.codegen.cuda import loading
from sporule_compiler.codegen.cuda.chains import FusedChain, gain_of
from sporule_compiler.codegen.cuda.code import CHUNK
from sporule_compiler.codegen.cuda.kernels import Entry, KernelLaunch
from sporule_compiler.codegen.cuda.loops import Loops, Scatter
from sporule_compiler.codegen.cuda.products import Product
from sporule_compiler.codegen.cuda.quantized import quantized_launches
from sporule_compiler.codegen.cuda.rows import Merge, Scan
from sporule_compiler.codegen.cuda.user_kernels import Clear, UserKernel
from sporule_compiler.codegen.prologue import Word, ceiling, product
from sporule_compiler.primitives.rows import SortingOrder
from sporule_compiler.schedule.chains import Chain
from sporule_compiler.schedule.nest import Nest
from sporule_compiler.schedule.structure import Structure
from sporule_runtime.abi import THREADS
from sporule_runtime.cuda.device import Device
from sporule_runtime.timeline import Work

# Enough to sort any row that a card can hold.
_MOST_ROUNDS = 40


class CudaBackend:
    """A step names its kernel by its position among the program's referents."""

    def __init__(
        self, binding: Binding, device: Device, tf32: Collection[str], reads_table: bool
    ) -> None:
        self._binding, self._assembler, self._device = binding, binding.assembler, device
        self._tf32, self._reads_table = tf32, reads_table

    def launches(self, step: Nest | Chain) -> list[Launch]:
        """Where sizes are symbolic, a call launches either a chain or its members."""
        if isinstance(step, Nest):
            return self._steps([step], self._nest(step, 1), 1)
        launches = self.launches(step.feeder.nest) if step.feeder else []
        if (gains := gain_of(step, self._binding)) != 0:
            fused = FusedChain(step, self._binding, self._tf32, gains)
            launches += self._steps(list(step.members), fused.launches(), gains)
        if (runs_apart := 1 - gains) != 0:
            for buffer in step.internal:
                self._binding.reserve(buffer, runs_apart)
            for nest in step.members:
                launches += self._steps([nest], self._nest(nest, runs_apart), runs_apart)
        return launches

    def _steps(
        self, nests: list[Nest], launches: Sequence[KernelLaunch], runs: Word
    ) -> list[Launch]:
        launches = [x._replace(blocks=x.blocks * runs) for x in launches if x.blocks != 0]
        describe = describer(nests, len(launches))
        return [self._step(launch, describe) for launch in launches]

    def _step(self, launch: KernelLaunch, describe: Callable[[Any], Work]) -> Launch:
        kernel, blocks, arguments = launch
        count = word_count(arguments)
        referents = self._assembler.referents
        referents.append(loading.function_on(self._device, Entry(kernel, count, self._reads_table)))
        # The first two words are `Launched`.
        return Launch(len(referents) - 1, [blocks, 0, *arguments], blocks, describe=describe)

    def user_launches(
        self,
        function: Any,
        tensors: Sequence[Argument],
        inputs: int,
        grid: Sequence[Word],
        work: Callable[[Any], Work],
    ) -> list[Launch]:
        launches = []
        for place, shape, dtype in tensors[inputs:]:
            nbytes = product(shape) * dtype.itemsize
            launches.append(
                KernelLaunch(Clear(), ceiling(nbytes, CHUNK * THREADS), [place, nbytes])
            )
        kernel = UserKernel(function, tuple((len(shape), dtype) for _, shape, dtype in tensors))
        words = [word for place, shape, _ in tensors for word in (place, *shape)]
        launches.append(KernelLaunch(kernel, product(grid[:3]), [*grid, *words]))
        return [self._step(launch, work) for launch in launches]

    def _nest(self, nest: Nest, runs: Word) -> list[KernelLaunch]:
        binding = self._binding
        structure, arguments = binding.separate(nest)
        words = binding.words(arguments)
        if nest.scales:
            return quantized_launches(nest, binding, structure, words)
        if nest.factors:
            tiles = Product(nest, binding, self._device.multiprocessors, self._tf32)
            return tiles.launches(structure, words, runs)
        if any(nest.having(SortingOrder)):
            return self._sort(structure, words)
        kinds = Scan if nest.walks_rows else Scatter if nest.scatters else Loops
        kernel = kinds(structure)
        blocks, word = kernel.plan(words[: len(structure.reduced) + structure.parallel])
        return [KernelLaunch(kernel, blocks, [word, *words])]

    def _sort(self, structure: Structure, words: Sequence[Any]) -> list[KernelLaunch]:
        rows, length, *_ = words
        scratch, blocks = (
            self._assembler.allocate(16 * rows * length),
            ceiling(rows * length, THREADS),
        )
        halves = scratch, scratch.moved(8 * rows * length)
        return [
            KernelLaunch(
                Merge(structure),
                blocks * (n == 0 or length > 1 << n),
                [1 << n, halves[n % 2], halves[1 - n % 2], *words],
            )
            for n in range(_MOST_ROUNDS)
        ]
