"""Adds a schedule's kernels to a program for the CPU."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sporule_compiler.codegen.assembler import Address, Launch
from sporule_compiler.codegen.backend import Binding, describer
from sporule_compiler.codegen.cpu.blocking import NO_COPY, Product
from sporule_compiler.codegen.cpu.loops import (
    Epilogue,
    Loops,
    cost_of,
    holds_weights,
    scratch_bytes,
)
from sporule_compiler.codegen.cpu.rows import Rows, scratch_for_row
from sporule_compiler.codegen.cpu.winograd_blocking import WinogradProduct
from sporule_compiler.codegen.prologue import Word, ceiling, minimum, product, select
from sporule_compiler.primitives.winograd import WinogradWeightGradient
from sporule_compiler.schedule.nest import Buffer, Nest
from sporule_compiler.schedule.structure import Structure
from sporule_runtime.abi import Frame
from sporule_runtime.program import FIRST_TENSOR_SLOT, PrepackedInput

# Operations on elements that repay handing a task to another thread.
_TASK_WORK = 1 << 16
_TASKS_PER_THREAD = 4
# Tasks that share a row start on different cache lines, and on whole vectors.
_TASK_ALIGNMENT = 64


def _launch(nest: Nest, structure: Structure, words: list[Any], binding: Binding) -> Launch:
    threads, parallel = binding.assembler.threads, words[: structure.parallel]
    items, row = product(parallel), product(words[len(parallel) :][: len(structure.reduced)])
    visited, by_lines = row, holds_weights(structure)
    if structure.reduction and structure.reduction.block:
        visited = minimum(row, structure.reduction.block)
    work = items * visited * cost_of(structure)
    tasks = minimum(work // _TASK_WORK, threads * _TASKS_PER_THREAD)
    if by_lines:
        items = product(parallel[:-1]) * (items > 0)
    grain, is_shared = items, tasks > 1
    if is_shared != 0 and threads > 1 and not nest.scatters:
        grain = ceiling(items, select(tasks < threads, tasks, tasks - tasks % threads))
        if structure.lane_axis == len(parallel) - 1 and not by_lines:
            multiple = select(parallel[-1] <= grain, parallel[-1], _TASK_ALIGNMENT)
            grain = ceiling(grain, multiple) * multiple
        grain = select(is_shared, grain, items)
    if nest.walks_rows:
        kernel, scratch = Rows(structure), scratch_for_row(row)
        return Launch(kernel, words, items, grain, scratch, binding.extents(nest), work)
    scratch = scratch_bytes(structure, row)
    return Launch(Loops(structure), words, items, grain, scratch, binding.extents(nest), work)


def _is_fixed(layout: Any) -> bool:
    return all(map(_is_fixed, layout)) if type(layout) is tuple else isinstance(layout, int | str)


def _if(condition: Word, address: Address) -> Address:
    if condition == 0:
        return NO_COPY
    return address._replace(slot=select(condition, address.slot, Frame.ZERO))


class _Copies:
    """Finds a place for each packed copy of a right factor that is worth having.

    A Parameter that the program does not write may have a copy that outlives the call. A factor
    that is used in several products or in a loop gets a copy in the arena, and so does one that is
    slow to pack.
    """

    def __init__(self, kernels: Sequence[Nest], binding: Binding) -> None:
        self._binding, self._assembler = binding, binding.assembler
        self._uses = Counter(self._key(nest) for nest in kernels if nest.factors)
        # For each buffer, where its copies are, and whether they have been filled.
        self._made: dict[Buffer, dict[object, tuple[Address, Word]]] = {}

    @staticmethod
    def _key(nest: Nest) -> object:
        assert nest.factors is not None
        buffer, offset, *groups = nest.factors[1]
        return buffer, offset, *map(tuple, groups)

    def forget(self, buffers: Sequence[Buffer]) -> None:
        for buffer in buffers:
            self._made.pop(buffer, None)

    def _persistent(
        self, source: Address, product: Product | WinogradProduct, wanted: Word
    ) -> Address | None:
        assembler, (slot, offset, _) = self._assembler, source
        is_whole = slot in assembler.persistent and offset == 0 and _is_fixed(product.layout)
        # A copy counts as filled once the call is over.
        if not (is_whole and assembler.is_certain) or wanted == 0:
            return None
        assert isinstance(slot, int) and isinstance(product.packed_bytes, int)
        kept = PrepackedInput(
            slot - FIRST_TENSOR_SLOT,
            assembler.new_slot(),
            product.layout,
            product.packed_bytes,
            assembler.prologue.register_of(wanted),
            isinstance(product, Product),
        )
        assembler.prepacked.append(kept)
        return Address(kept.slot)

    def winograd(self, product: WinogradProduct, epilogue: list[Any]) -> list[Launch]:
        if isinstance(product.operation, WinogradWeightGradient):
            return [product.weight_gradient(epilogue)]
        copy = self._persistent(self._binding.locate(product.right.buffer), product, 1) or NO_COPY
        return product.convolution(epilogue, copy, self._assembler.allocate(product.packed_bytes))

    def contraction(self, nest: Nest, product: Product, epilogue: list[Any]) -> list[Launch]:
        assert nest.factors is not None
        assembler, buffer = self._assembler, nest.factors[1].buffer
        source, key = self._binding.locate(buffer), self._key(nest)
        loop = next((loop for loop in assembler.loops if source in loop.constants), None)
        is_reused = loop is not None or self._uses[key] > 1
        keeps = product.keeps_copy()
        if (not is_reused or keeps == 1) and (lasting := self._persistent(source, product, keeps)):
            return [product.launch(nest, epilogue, lasting, keeps)]
        wanted = product.gains_by_copy() if is_reused else product.packs_often()
        if wanted == 0:
            return [product.launch(nest, epilogue, NO_COPY, 0)]
        made = self._made.setdefault(buffer, {})
        if key not in made:
            nbytes = product.packed_bytes * (1 if self._uses[key] > 1 else wanted)
            made[key] = assembler.allocate(nbytes, since=loop.start if loop else None), 0
        place, is_filled = made[key]
        made[key] = place, is_filled | wanted
        launch = product.launch(nest, epilogue, _if(wanted, place), wanted)
        if is_filled == 1:
            return [launch]
        packing = product.launch(nest, [], place, 1)
        packing = packing._replace(items=packing.items * (wanted & (1 - is_filled)))
        if loop is None:
            return [packing, launch]
        assembler.add(packing, loop.before)
        return [launch]


class CpuBackend:
    def __init__(self, kernels: Sequence[Nest], binding: Binding) -> None:
        self._binding, self._copies = binding, _Copies(kernels, binding)
        self._products: dict[Nest, Product] = {}

    def launches(self, nest: Nest) -> list[Launch]:
        binding = self._binding
        structure, arguments = binding.separate(nest, shuffles=True)
        words = binding.words(arguments)
        if not nest.factors:
            launches = [_launch(nest, structure, words, binding)]
        elif nest.winograd:
            epilogue = [Epilogue(structure), *words]
            launches = self._copies.winograd(WinogradProduct(nest, binding), epilogue)
        else:
            epilogue = [Epilogue(structure), *words]
            if (first := nest.original[0] if nest.original else nest) not in self._products:
                self._products[first] = Product(nest, binding)
            launches = self._copies.contraction(nest, self._products[first], epilogue)
        self._copies.forget(nest.writes())
        describe = describer(nest, len(launches))
        return [launch._replace(describe=describe) for launch in launches]
