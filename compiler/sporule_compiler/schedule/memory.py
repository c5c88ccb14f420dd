"""The memory plan: temporaries whose lives do not overlap share a place in one arena."""

import bisect
from collections.abc import Sequence

from sporule_compiler.ir.dimensions import Sizes, evaluate
from sporule_compiler.schedule.nest import Buffer, Nest
from sporule_runtime.program import aligned


class MemoryPlan:
    """Lifetimes are found once. Places are given out for each set of sizes."""

    def __init__(self, kernels: Sequence[Nest]) -> None:
        self.lifetimes: dict[Buffer, tuple[int, int]] = {}
        for step, nest in enumerate(kernels):
            for buffer in nest.writes() + nest.reads():
                if buffer.slot is None:
                    self.lifetimes[buffer] = self.lifetimes.get(buffer, (step, step))[0], step

    def place(self, sizes: Sizes) -> tuple[dict[Buffer, int], int]:
        """Each temporary's offset in bytes, and the size of the arena."""
        offsets: dict[Buffer, int] = {}
        # The start, end and last step of each live temporary, by address.
        live: list[tuple[int, int, int]] = []
        peak = 0
        for buffer, (first, last) in self.lifetimes.items():
            live = [entry for entry in live if entry[2] >= first]
            nbytes = aligned(evaluate(buffer.nbytes, sizes))
            offset = 0
            for start, end, _ in live:
                if start - offset >= nbytes:
                    break
                offset = max(offset, end)
            bisect.insort(live, (offset, offset + nbytes, last))
            offsets[buffer], peak = offset, max(peak, offset + nbytes)
        return offsets, peak
