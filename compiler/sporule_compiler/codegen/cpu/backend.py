"""Compiles a schedule's kernels once, and binds them into a Program for each set of sizes."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

from sporule_compiler.codegen.backend import Backend, Binding
from sporule_compiler.codegen.cpu.blocking import NO_COPY, Product
from sporule_compiler.codegen.cpu.contraction import Contraction
from sporule_compiler.codegen.cpu.executor import executor_for
from sporule_compiler.codegen.cpu.loops import (
    Epilogue,
    Loops,
    cost_of,
    holds_weights,
    scratch_bytes,
)
from sporule_compiler.codegen.cpu.packing import Pack
from sporule_compiler.codegen.cpu.rows import Rows, scratch_for_row
from sporule_compiler.codegen.cpu.winograd_blocking import WinogradProduct, routines
from sporule_compiler.codegen.routines import address_of
from sporule_compiler.codegen.target import Target
from sporule_compiler.ir.graph import Graph, Input, Value
from sporule_compiler.primitives.winograd import WinogradWeightGradient
from sporule_compiler.schedule.nest import Nest
from sporule_compiler.schedule.structure import separate
from sporule_runtime.program import (
    FIRST_TENSOR_SLOT,
    TEMPORARY_SLOT,
    Address,
    Launch,
    PrepackedInput,
    Program,
    aligned,
)

# Operations on elements that repay handing a task to another thread.
_TASK_WORK = 1 << 16
_TASKS_PER_THREAD = 4
# Tasks that share a row start on different cache lines, and on whole vectors.
_TASK_ALIGNMENT = 64


class _Kernel:
    def __init__(self, nest: Nest, error_code: Callable[[Value], int], target: Target) -> None:
        self.nest, self.is_serial, self.walks_rows = nest, nest.scatters, nest.walks_rows
        self.structure, self.arguments = separate(nest, error_code, shuffles=True)
        kind = Epilogue if nest.factors else Rows if nest.walks_rows else Loops
        self.address = address_of(kind(self.structure), target)
        if nest.factors:
            dtype = nest.factors[0].buffer.type.dtype
            shared = routines(nest.winograd) if nest.winograd else [Contraction(dtype), Pack(dtype)]
            # Now, so that binding to new sizes compiles nothing.
            for routine in shared:
                address_of(routine, target)

    def words(self, binding: Binding) -> list[int]:
        words = list[int]()
        for word in map(binding.word, self.arguments):
            words += word if isinstance(word, Address) else [word]
        return words

    def launch(self, binding: Binding, threads: int) -> Launch:
        structure, words = self.structure, self.words(binding)
        parallel = words[: structure.parallel]
        items, row = (
            math.prod(parallel),
            math.prod(words[len(parallel) :][: len(structure.reduced)]),
        )
        visited = row
        if structure.reduction and structure.reduction.block:
            visited = min(row, structure.reduction.block)
        tasks = min(items * visited * cost_of(structure) // _TASK_WORK, threads * _TASKS_PER_THREAD)
        if holds_weights(structure):
            items = math.prod(parallel[:-1]) if items else 0
        grain = items
        if tasks > 1 and threads > 1 and not self.is_serial:
            grain = -(-items // (tasks - tasks % threads or tasks))
            if structure.lane_axis == len(parallel) - 1 and not holds_weights(structure):
                multiple = parallel[-1] if parallel[-1] <= grain else _TASK_ALIGNMENT
                grain = -(-grain // multiple) * multiple
        scratch = scratch_for_row(row) if self.walks_rows else scratch_bytes(structure, row)
        return Launch(self.address, words, items, grain, scratch, binding.extents(self.nest))


def _is_persistent(value: Value) -> bool:
    return isinstance(value.primitive, Input) and value.primitive.is_persistent


class _Copies:
    """Finds a place for each packed copy of a right factor that is worth having.

    A Parameter that the program does not write may have a copy that outlives the call. A factor
    that is written and used in several products gets a copy in the arena, and so does one that is
    slow to pack.
    """

    def __init__(
        self, graph: Graph, products: Sequence[Product | WinogradProduct], start: int
    ) -> None:
        self._graph, self._spare = graph, Address(TEMPORARY_SLOT, start)
        # Winograd's filters that have no lasting copy all take their turn in one place.
        spare = max((x.packed_bytes for x in products if isinstance(x, WinogradProduct)), default=0)
        self.end = start + aligned(spare)
        self._uses = Counter((product.right.buffer, product.layout) for product in products)
        self._places: dict[object, Address] = {}
        self.prepacked: list[PrepackedInput] = []

    def _persistent_copy(self, product: Product | WinogradProduct) -> Address | None:
        graph, slot = self._graph, product.right.buffer.slot
        if slot is None or slot >= len(graph.inputs) or slot in graph.updates:
            return None
        if not _is_persistent(graph.inputs[slot]):
            return None
        tensors = FIRST_TENSOR_SLOT + len(graph.inputs) + len(graph.results)
        self.prepacked.append(PrepackedInput(slot, product.layout, product.packed_bytes))
        return Address(tensors + len(self.prepacked) - 1, 0)

    def launches(self, product: Product | WinogradProduct, epilogue: list[int]) -> list[Launch]:
        if isinstance(product, WinogradProduct):
            if isinstance(product.operation, WinogradWeightGradient):
                return [product.weight_gradient(epilogue)]
            return product.convolution(
                epilogue, self._persistent_copy(product) or NO_COPY, self._spare
            )
        key = product.right.buffer, product.layout
        if product.keeps_copy() and (place := self._persistent_copy(product)):
            return [product.launch(epilogue, place, is_packed=True)]
        if key in self._places:
            return [product.launch(epilogue, self._places[key], is_packed=True)]
        if self._uses[key] == 1 and not product.packs_often():
            return [product.launch(epilogue, NO_COPY, is_packed=False)]
        place = self._places[key] = Address(TEMPORARY_SLOT, self.end)
        self.end += aligned(product.packed_bytes)
        return [product.launch(words, place, is_packed=True) for words in ([], epilogue)]


class CpuBackend(Backend):
    def __init__(self, kernels: Sequence[Nest], graph: Graph, target: Target) -> None:
        super().__init__(kernels, graph)
        self._graph, self._target, self._executor = graph, target, executor_for(target)
        self._kernels = [_Kernel(nest, self.error_code, target) for nest in kernels]

    def program(self, binding: Binding, threads: int) -> Program:
        products = {
            x: (WinogradProduct if x.nest.winograd else Product)(
                x.nest, binding, threads, self._target
            )
            for x in self._kernels
            if x.nest.factors
        }
        copies = _Copies(self._graph, [*products.values()], binding.temporary_bytes)
        launches, descriptions, written = list[Launch](), [], dict[int | None, int]()
        for kernel in self._kernels:
            if kernel in products:
                own = copies.launches(products[kernel], [kernel.address, *kernel.words(binding)])
            else:
                own = [kernel.launch(binding, threads)]
            launches += own
            descriptions += [binding.describer(kernel.nest, len(own))] * len(own)
            written |= {buffer.slot: len(launches) for buffer in kernel.nest.writes()}
        finishes = [
            written.get(len(self._graph.inputs) + n, 0) for n in range(len(binding.outputs))
        ]
        return Program(
            self._executor,
            launches,
            binding.outputs,
            copies.end,
            binding.largest_temporary,
            binding.faults,
            descriptions,
            copies.prepacked,
            finishes,
        )
