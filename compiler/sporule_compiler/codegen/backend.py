"""What every back end does to bind its kernels to one set of sizes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple, Protocol

from sporule_compiler.ir.dimensions import Dim, Sizes, evaluate, evaluate_all
from sporule_compiler.ir.graph import Graph, Value
from sporule_compiler.primitives.indexing import CheckIndex
from sporule_compiler.schedule.memory import MemoryPlan
from sporule_compiler.schedule.nest import Buffer, Factor, Nest
from sporule_compiler.schedule.work import work_of
from sporule_runtime import checking
from sporule_runtime.memory import Array, ArrayLayout
from sporule_runtime.program import FIRST_TENSOR_SLOT, TEMPORARY_SLOT, Address
from sporule_runtime.timeline import Work

# More than a process can address, and little enough that offsets fit a kernel's words.
_MOST_BYTES = 2**56


class Runnable(Protocol):
    def run(self, inputs: Sequence[Array]) -> list[Array]: ...


class Binding(NamedTuple):
    """The sizes of one call, and the memory plan that follows from them."""

    sizes: Sizes
    offsets: dict[Buffer, int]
    temporary_bytes: int
    largest_temporary: ArrayLayout | None
    outputs: list[ArrayLayout]
    faults: list[Callable[[int], Exception]]

    def locate(self, buffer: Buffer) -> Address:
        if buffer.slot is None:
            return Address(TEMPORARY_SLOT, self.offsets[buffer])
        return Address(FIRST_TENSOR_SLOT + buffer.slot, 0)

    def start_of(self, factor: Factor) -> Address:
        (slot, offset), size = self.locate(factor.buffer), factor.buffer.type.dtype.itemsize
        return Address(slot, offset + evaluate(factor.offset, self.sizes) * size)

    def word(self, argument: Dim | Buffer) -> int | Address:
        if isinstance(argument, Buffer):
            return self.locate(argument)
        return evaluate(argument, self.sizes)

    def extents(self, nest: Nest) -> list[tuple[Address, int]]:
        """Where a nest's buffers are, and their sizes in bytes, if kernels are being checked."""
        buffers = nest.reads() + nest.writes() if checking.IS_ON else []
        return [(self.locate(x), evaluate(x.nbytes, self.sizes)) for x in buffers]

    def describer(self, nest: Nest, launches: int = 1) -> Callable[[], Work]:
        """A function that describes the nest to a profiler. Its launches get equal shares."""
        return cache(partial(work_of, nest, self.sizes, launches))


def _index_error(value: Value, sizes: Sizes, index: int) -> Exception:
    check = value.primitive
    assert isinstance(check, CheckIndex)
    return check.error(
        value.origin.error_message(check.message(index, evaluate(check.size, sizes)))
    )


class Backend(ABC):
    """A device's kernels for one schedule of `graph`."""

    def __init__(self, kernels: Sequence[Nest], graph: Graph) -> None:
        self.kernels, self.memory = kernels, MemoryPlan(kernels)
        self._checks: list[Value] = []
        self._results = [value.type for value in graph.results]

    def error_code(self, check: Value) -> int:
        """Register an index check, and give the number that a kernel reports when it fails."""
        self._checks.append(check)
        return len(self._checks)

    def bind(self, sizes: Sizes, threads: int) -> Runnable:
        outputs = [
            ArrayLayout.of(evaluate_all(shape, sizes), dtype) for shape, dtype in self._results
        ]
        largest = None
        if buffers := self.memory.lifetimes:
            shape, dtype = max(buffers, key=lambda x: evaluate(x.nbytes, sizes)).type
            largest = ArrayLayout.of(evaluate_all(shape, sizes), dtype)
        for layout in (*outputs, largest):
            if layout and layout.nbytes > _MOST_BYTES:
                raise layout.allocation_error()
        binding = Binding(sizes, *self.memory.place(sizes), largest, outputs, [])
        binding.faults.extend(partial(_index_error, check, sizes) for check in self._checks)
        return self.program(binding, threads)

    @abstractmethod
    def program(self, binding: Binding, threads: int) -> Runnable: ...
