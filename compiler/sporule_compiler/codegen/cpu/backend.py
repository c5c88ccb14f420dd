"""Adds a schedule's kernels to a program for the CPU."""

from collections.abc import Sequence
from typing import Any

from sporule_compiler.codegen.assembler import Launch
from sporule_compiler.codegen.backend import Binding, describer
from sporule_compiler.codegen.cpu.blocking import Product
from sporule_compiler.codegen.cpu.chain_blocking import ChainBlocks
from sporule_compiler.codegen.cpu.copies import Copies
from sporule_compiler.codegen.cpu.feeding import Feeding
from sporule_compiler.codegen.cpu.loops import (
    OWNERS,
    Epilogue,
    Loops,
    ScatterRows,
    cost_of,
    holds_weights,
    is_sorted,
    scratch_bytes,
    scratch_for_sums,
)
from sporule_compiler.codegen.cpu.quantized_blocking import QuantizedProduct
from sporule_compiler.codegen.cpu.rows import Rows, scratch_for_row
from sporule_compiler.codegen.cpu.small_kernels import as_one, small_kernels
from sporule_compiler.codegen.cpu.winograd_blocking import WinogradProduct
from sporule_compiler.codegen.prologue import Word, ceiling, maximum, minimum, product, select
from sporule_compiler.schedule.chains import Chain
from sporule_compiler.schedule.nest import Nest, Store
from sporule_compiler.schedule.structure import Step, Structure

# Operations on elements that repay handing a task to another thread.
_TASK_WORK = 1 << 16
_TASKS_PER_THREAD = 4
# Tasks that share a row start on different cache lines, and on whole vectors.
_TASK_ALIGNMENT = 64
_SCATTERED_FOR_A_TASK = 16


def _keeps_first_axis(structure: Structure) -> bool:
    """Whether a scatter writes other places for each position along its first axis."""
    stores = (x for x in structure.instructions if isinstance(x.operation, Store))
    return all(x.steps and x.steps[0] != Step.ZERO for x in stores)


def _launch(nest: Nest, structure: Structure, words: list[Any], binding: Binding) -> Launch:
    threads, parallel = binding.assembler.threads, words[: structure.parallel]
    items, row = product(parallel), product(words[len(parallel) :][: len(structure.reduced)])
    visited, by_lines = row, holds_weights(structure)
    if structure.reduction and structure.reduction.block:
        visited = minimum(row, structure.reduction.block)
    work = items * visited * cost_of(structure)
    tasks = minimum(work // _TASK_WORK, threads * _TASKS_PER_THREAD)
    if nest.scatters and structure.lane_axis and not _keeps_first_axis(structure):
        # Every task reads all the indices, so each should have much to do for one of them.
        tasks = minimum(minimum(tasks, threads), parallel[-1] // _SCATTERED_FOR_A_TASK)
        items, grain = OWNERS * (items > 0), ceiling(OWNERS, maximum(tasks, 1))
        scratch = scratch_for_sums(parallel[-1]) if is_sorted(structure) else 0
        extents = binding.extents(nest)
        return Launch(ScatterRows(structure), words, items, grain, scratch, extents, work)
    if by_lines:
        items = product(parallel[:-1]) * (items > 0)
    grain, is_shared = items, (tasks > 1) & (threads > 1)
    if is_shared != 0:
        tasks = select(tasks < threads, tasks, tasks - tasks % threads)
        grain = ceiling(items, tasks)
        if nest.scatters and _keeps_first_axis(structure):
            grain = ceiling(parallel[0], tasks) * product(parallel[1:])
        elif nest.scatters:
            grain = items
        elif structure.lane_axis == len(parallel) - 1 and not by_lines:
            multiple = select(parallel[-1] <= grain, parallel[-1], _TASK_ALIGNMENT)
            grain = ceiling(grain, multiple) * multiple
        grain = select(is_shared, grain, items)
    if nest.walks_rows:
        kernel, scratch = Rows(structure), scratch_for_row(row)
        return Launch(kernel, words, items, grain, scratch, binding.extents(nest), work)
    scratch = scratch_bytes(structure, row)
    return Launch(Loops(structure), words, items, grain, scratch, binding.extents(nest), work)


class CpuBackend:
    def __init__(
        self, kernels: Sequence[Nest], steps: Sequence[Nest | Chain], binding: Binding
    ) -> None:
        self._binding, self._copies = binding, Copies(kernels, binding)
        self._products: dict[Nest, Product] = {}
        self._small = dict.fromkeys(small_kernels(steps, binding))

    def launches(self, kernel: Nest | Chain) -> list[Launch]:
        if isinstance(kernel, Chain):
            return self._chain(kernel)
        if kernel not in self._small:
            return self._nest(kernel, 1)
        if kernel is not next(iter(self._small)):
            return []
        launches = [launch for nest in self._small for launch in self._nest(nest, 1)]
        whole = as_one(launches, self._binding.assembler.threads)
        return [whole._replace(describe=describer(list(self._small), kind="small kernels"))]

    def _chain(self, chain: Chain) -> list[Launch]:
        """Where sizes are symbolic, a call launches either the chain or its members."""
        feeding = Feeding(chain, self._binding) if chain.feeder else None
        launches = []
        if feeding and feeding.gains != 1:
            launches += self._nest(feeding.nest, 1 - feeding.gains)
        if feeding and feeding.gains == 0:
            feeding = None
        blocks = ChainBlocks(chain, self._binding, feeding)
        launches += [] if blocks.gains == 0 else blocks.launches(self._copies)
        if (runs_apart := 1 - blocks.gains) != 0:
            for buffer in chain.internal:
                self._binding.reserve(buffer, runs_apart)
            launches += [x for nest in chain.members for x in self._nest(nest, runs_apart)]
        self._copies.forget(chain.writes())
        return launches

    def _nest(self, nest: Nest, runs: Word) -> list[Launch]:
        binding = self._binding
        structure, arguments = binding.separate(nest, shuffles=True)
        words = binding.words(arguments)
        epilogue = [Epilogue(structure), *words]
        if not nest.factors:
            launches = [_launch(nest, structure, words, binding)]
        elif nest.scales:
            launches = QuantizedProduct(nest, binding).launches(epilogue)
        elif nest.winograd:
            launches = self._copies.winograd(WinogradProduct(nest, binding), epilogue)
        else:
            if (first := nest.original[0] if nest.original else nest) not in self._products:
                self._products[first] = Product(nest, binding)
            launches = self._copies.contraction(nest, self._products[first], epilogue, runs)
        self._copies.forget(nest.writes())
        describe = describer([nest])
        return [x._replace(items=x.items * runs, describe=x.describe or describe) for x in launches]
