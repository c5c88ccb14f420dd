"""A list of launches with packed arguments. Several launches are replayed as one CUDA graph."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sporule_runtime import counters, timeline
from sporule_runtime.abi import Frame
from sporule_runtime.cuda.device import Allocation, Call, Device, lock
from sporule_runtime.memory import Array, ArrayLayout
from sporule_runtime.program import TEMPORARY_SLOT, Address


class DeviceLaunch(NamedTuple):
    function: Any
    blocks: int
    words: Sequence[int | Address]
    describe: Callable[[], timeline.Work]


class DeviceProgram:
    """Launches for one set of shapes. `written` has the positions of the inputs that change.

    A graph freezes its arguments, so its kernels find their tensors through a frame in device
    memory, which is filled before each replay.
    """

    def __init__(
        self,
        device: Device,
        launches: Sequence[DeviceLaunch],
        outputs: Sequence[ArrayLayout],
        temporary_bytes: int,
        faults: Sequence[Callable[[int], Exception]],
        written: Collection[int],
    ) -> None:
        self.device, self.outputs, self.temporary_bytes = device, outputs, temporary_bytes
        self._faults, self._written = faults, written
        self._frame: Allocation | None = None
        self._graph: Any = None
        self._has_run = False
        launches = [launch for launch in launches if launch.blocks]
        self._descriptions = [launch.describe for launch in launches]
        words, starts, offsets = list[int](), list[int](), list[int]()
        for launch in launches:
            starts.append(len(words))
            words.append(0)
            for word in launch.words:
                if isinstance(word, Address):
                    words += word
                    offsets.append(len(words) - 1)
                else:
                    words.append(word)
        self._words = np.array(words, np.int64)
        self._frames_at, self._offsets_at = np.array(starts, int), np.array(offsets, int)
        self._slots, self._offsets = (self._words[self._offsets_at - n] for n in (1, 0))
        self._pointers = self._words.ctypes.data + 8 * np.arange(len(words), dtype=np.int64)
        self._calls = [
            Call(launch.function, launch.blocks, self._pointers.ctypes.data + 8 * start)
            for launch, start in zip(launches, starts)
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
                    raise self._faults[frame[Frame.ERROR] - 1](int(frame[Frame.BAD_INDEX]))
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
            for call, describe in zip(self._calls, self._descriptions):
                timeline.record(describe, partial(self._launch_and_wait, call))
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
