"""Links a graph into Programs that hold no address, and serve any number of threads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sporule_compiler.codegen.assembler import Address, Assembler
from sporule_compiler.codegen.routines import Routine
from sporule_compiler.exchange.native.paths import versions_of
from sporule_compiler.ir.dimensions import Atom
from sporule_compiler.ir.graph import Graph
from sporule_compiler.pipeline.executable import Executable
from sporule_compiler.pipeline.linking import host_calls, is_control, link
from sporule_compiler.transforms.effects import Assume
from sporule_compiler.transforms.kernel_calls import KernelCall
from sporule_runtime import system
from sporule_runtime.program import Program


class Relocations(NamedTuple):
    """What a handle completes a program with. It is the program's one referent."""

    # The routine whose address belongs at each of these places in the table.
    routines: dict[int, Routine]
    # The slot that must point to the constants.
    slot: int
    constants: bytearray


class _RelocatingAssembler(Assembler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._relocations = Relocations({}, self.new_slot(), bytearray())
        self.referents.append(self._relocations)

    def constant(self, words: NDArray[np.int64]) -> Address:
        _, slot, constants = self._relocations
        constants.extend(words.tobytes())
        return Address(slot, len(constants) - words.nbytes)

    def _locate(self, routines: dict[int, Routine], words: list[Any]) -> None:
        self._relocations.routines.update(routines)
        for position in routines:
            words[position] = 0


def refusal_of(executable: Executable) -> str | None:
    """Why no native object can hold the graph, if none can."""
    for stage, driver in host_calls(executable.stages):
        assert stage.call is not None
        if isinstance(driver, Assume):
            cause = "has paths that cannot be merged into one graph"
        elif stage.finds_sizes:
            cause = "gives a size that depends on the data"
        elif isinstance(driver, KernelCall):
            cause = "is a kernel that Numba compiles for this process"
        elif not is_control(stage, driver):
            cause = "runs in Python"
        else:
            continue
        origin = stage.call.origin
        subject = f"'{origin.title}'" if origin.title else "the code"
        return f"{subject} at {origin.place} {cause}"
    return None


def programs_of(
    executable: Executable, symbols: Sequence[Atom], fixed: Mapping[Atom, int]
) -> list[Program]:
    """The programs to try in turn. Each is given the sizes of `symbols`, and then the threads."""
    first, *others = executable.stages
    graph: Graph = executable.inner if others or not first.segment else first.segment
    sizes: dict[Atom, int | None] = {**dict.fromkeys(symbols), **fixed}
    with system.pausing_collector():
        has_two = any(segment.likely.assumed for segment in executable.segments())
        return [
            link(version, sizes, executable.options, None, is_general, _RelocatingAssembler)
            for version in versions_of(graph, executable.stages)
            for is_general in (False, True)[: 1 + has_two]
        ]
