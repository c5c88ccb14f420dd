"""Compiles a schedule's kernels once, and binds them into a Program for each set of sizes."""

import math
from collections.abc import Callable, Sequence

from sporule_compiler.cpu.blocking import plan_contraction
from sporule_compiler.cpu.contraction import Contraction
from sporule_compiler.cpu.loops import Epilogue, Loops, cost_of, scratch_bytes
from sporule_compiler.cpu.rows import SCRATCH_BYTES_PER_ELEMENT, Rows
from sporule_compiler.emission.backend import Backend, Binding
from sporule_compiler.ir.graph import Graph, Value
from sporule_compiler.schedule.nest import Nest
from sporule_compiler.schedule.structure import separate
from sporule_runtime.native import address_of
from sporule_runtime.program import Address, Launch, Program

# Operations on elements that repay handing a task to another thread.
_TASK_WORK = 1 << 16
_TASKS_PER_THREAD = 4
# Tasks that share a row start on different cache lines, and on whole vectors.
_TASK_ALIGNMENT = 64


class _Kernel:
    def __init__(self, nest: Nest, error_code: Callable[[Value], int]) -> None:
        self.nest, self.factors, self.is_serial = nest, nest.factors, nest.scatters
        self.structure, self.arguments = separate(nest, error_code)
        self.walks_rows = nest.walks_rows
        kind = Epilogue if nest.factors else Rows if nest.walks_rows else Loops
        self.address = address_of(kind(self.structure))
        if nest.factors:
            self.contraction = address_of(Contraction(nest.factors[0].buffer.type.dtype))

    def launch(self, binding: Binding, threads: int) -> Launch:
        structure, words = self.structure, list[int]()
        for word in map(binding.word, self.arguments):
            words += word if isinstance(word, Address) else [word]
        if self.factors:
            epilogue = [self.address, *words]
            return plan_contraction(
                self.factors, self.contraction, epilogue, binding.sizes, binding.locate, threads
            )
        parallel = words[: structure.parallel]
        items, row = (
            math.prod(parallel),
            math.prod(words[len(parallel) :][: len(structure.reduced)]),
        )
        visited = row
        if structure.reduction and structure.reduction.block:
            visited = min(row, structure.reduction.block)
        tasks = min(items * visited * cost_of(structure) // _TASK_WORK, threads * _TASKS_PER_THREAD)
        grain = items
        if tasks > 1 and threads > 1 and not self.is_serial:
            grain = -(-items // (tasks - tasks % threads or tasks))
            if structure.lane_axis == len(parallel) - 1:
                multiple = parallel[-1] if parallel[-1] <= grain else _TASK_ALIGNMENT
                grain = -(-grain // multiple) * multiple
        scratch = (
            row * SCRATCH_BYTES_PER_ELEMENT if self.walks_rows else scratch_bytes(structure, row)
        )
        return Launch(self.address, words, items, grain, scratch)


class CpuBackend(Backend):
    def __init__(self, kernels: Sequence[Nest], graph: Graph) -> None:
        super().__init__(kernels, graph)
        self._kernels = [_Kernel(nest, self.error_code) for nest in kernels]

    def program(self, binding: Binding, threads: int) -> Program:
        launches = [kernel.launch(binding, threads) for kernel in self._kernels]
        descriptions = [binding.describer(kernel.nest) for kernel in self._kernels]
        return Program(
            launches, binding.outputs, binding.temporary_bytes, binding.faults, descriptions
        )
