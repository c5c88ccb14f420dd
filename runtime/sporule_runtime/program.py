"""A table of kernel launches, which runs as one native call."""

from __future__ import annotations

import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sporule_runtime import pool, timeline
from sporule_runtime.executor import Frame, Step, Table
from sporule_runtime.memory import ALIGNMENT, Array, Form, allocate

# Buffers are found through the frame: the temporaries, which follow every thread's scratch memory
# in the arena, then each input, then each output.
TEMPORARY_SLOT = len(Frame)
FIRST_TENSOR_SLOT = TEMPORARY_SLOT + 1

_ARENA = int(Frame.ARENA)
_ERROR = int(Frame.ERROR)


class Address(NamedTuple):
    """Where a buffer is: a slot of the frame, and bytes from there."""

    slot: int
    offset: int


@dataclass(frozen=True)
class Launch:
    """One step. In `block`, an array stands for its address."""

    kernel: int
    block: Sequence[int | NDArray[np.int64]]
    items: int
    grain: int
    scratch_bytes: int


def aligned(nbytes: int) -> int:
    return -(-nbytes // ALIGNMENT) * ALIGNMENT


class Program:
    """Launches for one set of shapes. It never changes, so threads can share it.

    A kernel that finds a bad index reports a number and the index. `faults[number - 1]` makes the
    exception for it.
    """

    def __init__(
        self,
        launches: Sequence[Launch],
        outputs: Sequence[Form],
        temporary_bytes: int,
        faults: Sequence[Callable[[int], Exception]],
        descriptions: Sequence[Callable[[], timeline.Work]],
    ) -> None:
        self.launches = [launch for launch in launches if launch.items]
        self._descriptions = [x for x, launch in zip(descriptions, launches) if launch.items]
        self.outputs = outputs
        self.temporary_bytes = temporary_bytes
        self._faults = faults
        self._scratch_bytes = aligned(max((step.scratch_bytes for step in launches), default=0))
        head = len(Table) + len(Step) * len(self.launches)
        self._table = np.empty(head + sum(len(step.block) for step in self.launches), np.int64)
        self._address = self._table.ctypes.data
        rows, blocks = [len(self.launches), self._scratch_bytes], list[int]()
        for step in self.launches:
            rows += [step.kernel, self._address + 8 * (head + len(blocks)), step.items, step.grain]
            blocks += [w.ctypes.data if isinstance(w, np.ndarray) else w for w in step.block]
        self._table[:] = rows + blocks

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        """Compute fresh outputs, and update in place the inputs that the program writes."""
        threads = pool.current()
        words = [0, 0, 0, threads.address, self._address, 0, 0]
        scratch_bytes = self._scratch_bytes * threads.threads
        if scratch_bytes or self.temporary_bytes:
            arena = allocate(scratch_bytes + self.temporary_bytes)
            words[_ARENA:] = arena.address, arena.address + scratch_bytes
        outputs = list(map(Array.empty, self.outputs))
        for tensor in (*inputs, *outputs):
            if mirror := tensor.storage.mirror:
                mirror.bring_home(tensor.storage)
            words.append(tensor.address)
        frame = array.array("q", words)
        address = frame.buffer_info()[0]
        if timeline.listeners:
            self._step_through(frame, partial(threads.run, address, None, address))
        else:
            threads.run(address, None, address)
        if frame[_ERROR]:
            raise self._faults[frame[_ERROR] - 1](frame[Frame.CULPRIT])
        return outputs

    def _step_through(self, frame: array.array[int], run: Callable[[], object]) -> None:
        table = self._table[: len(Table) + len(Step)].copy()
        table[Table.STEPS], frame[Frame.TABLE] = 1, table.ctypes.data
        for number, describe in enumerate(self._descriptions):
            table[len(Table) :] = self._table[len(Table) + number * len(Step) :][: len(Step)]
            if not frame[_ERROR]:
                timeline.record(describe, run)
