"""A list of launches with packed arguments. Several launches are replayed as one CUDA graph."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporule_runtime import counters, timeline
from sporule_runtime.abi import Frame, Reserved, Step
from sporule_runtime.cuda.device import Allocation, Call, Device, lock
from sporule_runtime.memory import Array
from sporule_runtime.program import TEMPORARY_SLOT, CompletedTable


class DeviceProgram:
    """A program for one set of sizes. `written` has the positions of the inputs that change.

    A graph freezes its arguments, so its kernels find their tensors through a frame in device
    memory, which is filled before each replay.
    """

    def __init__(
        self, table: CompletedTable, device: Device, written: Collection[int], sizes: Any
    ) -> None:
        program, self._words, registers = self.table = table
        self.device, self.outputs, self._written = device, table.outputs(), written
        self.temporary_bytes = registers[Reserved.ARENA_BYTES]
        self._faults, self._sizes = program.faults, sizes
        self._frame: Allocation | None = None
        self._graph: Any = None
        self._has_run = False
        self._frames_at, self._offsets_at = table.steps[:, Step.BLOCK], program.addresses + 1
        self._slots, self._offsets = (self._words[self._offsets_at - n] for n in (1, 0))
        count = program.first_register
        self._pointers = self._words.ctypes.data + 8 * np.arange(count, dtype=np.int64)
        (self._numbers,), pointers = (
            table.steps[:, Step.ITEMS].nonzero(),
            self._pointers.ctypes.data,
        )
        self._calls = [
            Call(program.referents[kernel], blocks, pointers + 8 * start)
            for kernel, start, blocks, _ in table.steps[self._numbers].tolist()
        ]

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        """Compute fresh outputs, and update in place the inputs that the program writes."""
        device = self.device
        with lock:
            device.enter()
            # All memory is found before the first launch, so running out of it changes nothing.
            mirrors = {x: device.mirror_of(x) for x in {array.storage for array in inputs}}
            arena = Allocation(device, self.temporary_bytes)
            outputs = list(map(Array.empty, self.outputs))
            for array in outputs:
                array.storage.mirror = mirrors[array.storage] = self._memory_for(array)
            places = [
                mirrors[x.storage].pointer + x.address - x.storage.address
                for x in (*inputs, *outputs)
            ]
            frame = np.array([0] * TEMPORARY_SLOT + [arena.pointer, *places], np.int64)
            written = [inputs[position].storage for position in self._written]
            for storage in written:
                mirrors[storage].is_dirty = True
            self._start(frame)
            counters.count("cuda_launches", len(self._calls))
            for storage in written:
                if storage.mirror is None:
                    mirrors[storage].move_to_host(storage)
            if self._faults and self._frame:
                device.download(frame.ctypes.data, self._frame.pointer, 8 * len(Frame))
                if frame[Frame.ERROR]:
                    raise self.table.error(int(frame[Frame.ERROR]), int(frame[Frame.BAD_INDEX]))
        return outputs

    def _memory_for(self, array: Array) -> Allocation:
        try:
            # A storage is copied whole, and may be longer than its array.
            return Allocation(self.device, array.storage.nbytes, is_dirty=True)
        except MemoryError as error:
            raise MemoryError(f"{error} It was for {array.layout}.") from None

    def _start(self, frame: NDArray[np.int64]) -> None:
        device = self.device
        # A launch that fails in a capture leaves nothing half done, so updates always go that way.
        replays = len(self._calls) > 1 and bool(self._has_run or self._written)
        self._has_run = True
        if replays or self._faults:
            if self._frame is None:
                self._frame = Allocation(device, frame.nbytes)
                self._words[self._frames_at] = self._frame.pointer
                self._words[self._offsets_at] = self._offsets
            device.upload(self._frame.pointer, frame.ctypes.data, frame.nbytes)
        else:
            self._words[self._offsets_at] = self._offsets + frame[self._slots]
        if timeline.listeners:
            device.synchronize()
            for call, number in zip(self._calls, self._numbers.tolist()):
                describer = self.table.program.descriptions[number]
                assert describer is not None
                launch = partial(self._launch_and_wait, call)
                timeline.record(partial(describer, self._sizes), launch)
        elif replays:
            if self._graph is None:
                self._graph = device.graph_for(self, self._calls)
            device.replay(self._graph)
        else:
            for call in self._calls:
                device.launch(call)

    def _launch_and_wait(self, call: Call) -> None:
        self.device.launch(call)
        self.device.synchronize()
