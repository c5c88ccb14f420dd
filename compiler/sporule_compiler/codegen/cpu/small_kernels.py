"""Runs as one step the small kernels that read only Parameters, such as a batch norm's scale.

Each is too small to share among threads, and a network may have a hundred of them.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sporule_compiler.codegen.assembler import Launch, word_count
from sporule_compiler.codegen.backend import Binding
from sporule_compiler.codegen.code import Code, Register
from sporule_compiler.codegen.kernels import Kernel
from sporule_compiler.codegen.prologue import Word, ceiling
from sporule_compiler.ir.dimensions import product
from sporule_compiler.schedule.chains import Chain
from sporule_compiler.schedule.nest import Check, Nest

_MOST_ELEMENTS = 1 << 14
# Fewer would not repay waking the threads.
_FEWEST = 16
_TASKS_PER_THREAD = 2


def _is_small(nest: Nest, binding: Binding) -> bool:
    """Its results are no larger than its Parameters, since making them early holds them longer."""
    count, reads = nest.count(reduced=False), nest.reads()
    is_special = nest.factors or nest.reduction or nest.walks_rows or nest.overwrites
    if is_special or any(nest.having(Check)) or not isinstance(count, int):
        return False
    if not (reads and all(map(binding.is_persistent, reads)) and 0 < count <= _MOST_ELEMENTS):
        return False
    sizes = {product(buffer.type.shape) for buffer in reads}
    return all(
        buffer.slot is None and product(buffer.type.shape) in sizes for buffer in nest.writes()
    )


def small_kernels(steps: Iterable[Nest | Chain], binding: Binding) -> list[Nest]:
    """They depend on no other kernel, so they can all run when the first does."""
    found = [step for step in steps if isinstance(step, Nest) and _is_small(step, binding)]
    return found if len(found) >= _FEWEST else []


@dataclass(frozen=True)
class Launches(Kernel):
    """Its work items are whole launches: a kernel, the place of its block, and its items."""

    def emit(self, code: Code, *arguments: Register) -> None:
        block, frame, first, last, scratch = arguments
        with code.loop(first, last) as item:
            kernel, place, items = (code.load(block, item * 3 + n) for n in range(3))
            code.call_routine(kernel, block + place * 8, frame, 0, items, scratch)


def as_one(launches: Sequence[Launch], threads: Word) -> Launch:
    heads, place = [], 3 * len(launches)
    for launch in launches:
        heads += [launch.kernel, place, launch.items]
        place += word_count(launch.arguments)
    return Launch(
        Launches(),
        [*heads, *(word for launch in launches for word in launch.arguments)],
        len(launches),
        ceiling(len(launches), threads * _TASKS_PER_THREAD),
        buffers=[extent for launch in launches for extent in launch.buffers],
        work=sum(launch.work for launch in launches),
    )
