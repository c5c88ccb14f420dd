"""Loads a schedule's kernels on a device once, and binds them for each set of sizes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from sporule_compiler.codegen.backend import Backend, Binding
from sporule_compiler.codegen.cuda import loading
from sporule_compiler.codegen.cuda.contraction import Contraction
from sporule_compiler.codegen.cuda.loops import Loops, Scatter
from sporule_compiler.codegen.cuda.rows import Merge, Scan
from sporule_compiler.codegen.cuda.teams import bits_for
from sporule_compiler.ir.dimensions import evaluate, product
from sporule_compiler.ir.graph import Graph, Value
from sporule_compiler.primitives.rows import SortingOrder
from sporule_compiler.schedule.nest import Buffer, Nest
from sporule_compiler.schedule.structure import separate
from sporule_runtime.abi import THREADS
from sporule_runtime.cuda.device import Device
from sporule_runtime.cuda.program import DeviceLaunch, DeviceProgram
from sporule_runtime.program import TEMPORARY_SLOT, Address

_Plan = tuple[Sequence[tuple[int, Sequence[int | Address]]], int]


class _Kernel:
    def __init__(self, nest: Nest, error_code: Callable[[Value], int], device: Device) -> None:
        self.device, self.nest, self.factors = device, nest, nest.factors
        structure, self.arguments = separate(nest, error_code)
        self.axes = len(structure.reduced) + structure.parallel
        self.kernel: Contraction | Merge | Scan | Scatter | Loops
        if nest.factors:
            self.kernel = Contraction.of(structure, *nest.factors)
            left, right = map(Contraction.arguments, nest.factors)
            self.arguments = [*left, *right, *self.arguments]
        elif nest.walks_rows:
            self.kernel = (Merge if any(nest.having(SortingOrder)) else Scan)(structure)
        else:
            self.kernel = (Scatter if nest.scatters else Loops)(structure)
        own = sum(2 if isinstance(argument, Buffer) else 1 for argument in self.arguments)
        self.function = loading.function_on(
            device, self.kernel, 1 + self.kernel.leading_words + own
        )

    def _plan(self, binding: Binding, scratch: Address) -> _Plan:
        """Each launch's blocks and leading words, and the bytes of scratch memory."""
        kernel = self.kernel
        if isinstance(kernel, Contraction):
            assert self.factors is not None
            left, right = self.factors
            groups = left.batch, left.free, right.free, left.depth
            sizes = [evaluate(product(n for n, _ in axes), binding.sizes) for axes in groups]
            launches, nbytes = kernel.plan(sizes, self.device.multiprocessors)
            return [(blocks, [*words, scratch]) for blocks, words in launches], nbytes
        sizes = [
            evaluate(n, binding.sizes)
            for n in self.arguments[: self.axes]
            if not isinstance(n, Buffer)
        ]
        if isinstance(kernel, Merge):
            count = math.prod(sizes)
            halves = scratch, scratch._replace(offset=scratch.offset + 8 * count)
            rounds = range(max(bits_for(sizes[1]), 1))
            words = [(1 << n, halves[n % 2], halves[1 - n % 2]) for n in rounds]
            return [(-(-count // THREADS), each) for each in words], 16 * count
        blocks, word = kernel.plan(sizes)
        return [(blocks, [word])], 0

    def launches(self, binding: Binding) -> tuple[list[DeviceLaunch], int]:
        plans, nbytes = self._plan(binding, Address(TEMPORARY_SLOT, binding.temporary_bytes))
        own = list(map(binding.word, self.arguments))
        describe = binding.describer(self.nest, len(plans))
        launches = [DeviceLaunch(self.function, n, [*words, *own], describe) for n, words in plans]
        return launches, nbytes


class CudaBackend(Backend):
    def __init__(self, kernels: Sequence[Nest], graph: Graph, device: Device) -> None:
        super().__init__(kernels, graph)
        self._device, self._updates = device, graph.updates
        self._kernels = [_Kernel(nest, self.error_code, device) for nest in kernels]

    def program(self, binding: Binding, threads: int) -> DeviceProgram:
        planned = [kernel.launches(binding) for kernel in self._kernels]
        return DeviceProgram(
            self._device,
            [launch for launches, _ in planned for launch in launches],
            binding.outputs,
            binding.temporary_bytes + max((nbytes for _, nbytes in planned), default=0),
            binding.faults,
            self._updates,
        )
