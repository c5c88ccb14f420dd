"""Compiles a schedule's kernels once, and binds them into a Program for each set of sizes."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from sporule_compiler.cpu.blocking import plan_contraction
from sporule_compiler.cpu.contraction import Contraction
from sporule_compiler.cpu.loops import Epilogue, Loops, cost_of, scratch_bytes
from sporule_compiler.cpu.rows import SCRATCH_BYTES_PER_ELEMENT, Rows
from sporule_compiler.ir.dimensions import Sizes, evaluate, evaluate_all
from sporule_compiler.ir.graph import TensorType, Value
from sporule_compiler.primitives.indexing import CheckIndex
from sporule_compiler.schedule.memory import MemoryPlan
from sporule_compiler.schedule.nest import Buffer, Nest
from sporule_compiler.schedule.structure import separate
from sporule_runtime.memory import Form
from sporule_runtime.native import address_of
from sporule_runtime.program import FIRST_TENSOR_SLOT, TEMPORARY_SLOT, Launch, Program

# Operations on elements that repay handing a task to another thread.
_TASK_WORK = 1 << 16
_TASKS_PER_THREAD = 4
# Tasks that share a row start on different cache lines, and on whole vectors.
_TASK_ALIGNMENT = 64


class _Kernel:
    def __init__(self, nest: Nest, error_code: Callable[[Value], int]) -> None:
        self.factors, self.is_serial = nest.factors, nest.scatters
        self.structure, self.arguments = separate(nest, error_code)
        self.walks_rows = nest.walks_rows
        kind = Epilogue if nest.factors else Rows if nest.walks_rows else Loops
        self.address = address_of(kind(self.structure))
        if nest.factors:
            self.contraction = address_of(Contraction(nest.factors[0].buffer.type.dtype))

    def launch(
        self, sizes: Sizes, locate: Callable[[Buffer], tuple[int, int]], threads: int
    ) -> Launch:
        structure, words = self.structure, list[int]()
        for argument in self.arguments:
            words += (
                locate(argument) if isinstance(argument, Buffer) else [evaluate(argument, sizes)]
            )
        if self.factors:
            epilogue = [self.address, *words]
            return plan_contraction(
                self.factors, self.contraction, epilogue, sizes, locate, threads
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


def _index_error(value: Value, sizes: Sizes, index: int) -> IndexError:
    check = value.primitive
    assert isinstance(check, CheckIndex)
    return IndexError(value.origin.blame(check.complaint(index, evaluate(check.size, sizes))))


class CpuBackend:
    def __init__(self, kernels: Sequence[Nest], results: Sequence[TensorType]) -> None:
        self._checks: list[Value] = []
        self._kernels = [_Kernel(nest, self._error_code) for nest in kernels]
        self._memory = MemoryPlan(kernels)
        self._results = results

    def _error_code(self, check: Value) -> int:
        self._checks.append(check)
        return len(self._checks)

    def bind(self, sizes: Sizes, threads: int) -> Program:
        offsets, temporary_bytes = self._memory.place(sizes)

        def locate(buffer: Buffer) -> tuple[int, int]:
            if buffer.slot is None:
                return TEMPORARY_SLOT, offsets[buffer]
            return FIRST_TENSOR_SLOT + buffer.slot, 0

        return Program(
            [kernel.launch(sizes, locate, threads) for kernel in self._kernels],
            [Form.of(evaluate_all(shape, sizes), dtype) for shape, dtype in self._results],
            temporary_bytes,
            [partial(_index_error, check, sizes) for check in self._checks],
        )
