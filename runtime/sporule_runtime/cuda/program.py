"""A list of launches with packed arguments. Several launches are replayed as one CUDA graph."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from sporule_runtime import counters, timeline
from sporule_runtime.abi import SERIAL, Launched, Reserved, Step, Table
from sporule_runtime.cuda.device import Allocation, Call, Device, Function, lock
from sporule_runtime.memory import Array, ArrayLayout, reserve
from sporule_runtime.program import TEMPORARY_SLOT, CompletedTable, Words

# A program keeps a graph for this many sets of steps.
_MOST_GRAPHS = 32


class _Graph:
    """The owner of a CUDA graph, which is captured when it is first replayed."""

    handle: Any = None


class _Recording:
    """The device's copy of a frame and of a table, and the graphs whose kernels read them."""

    def __init__(self, device: Device, frame_bytes: int, table_bytes: int) -> None:
        self.frame, self.table = Allocation(device, frame_bytes), Allocation(device, table_bytes)
        # The words that the table was last filled from.
        self.words: Words | None = None
        self._graphs: dict[object, _Graph] = {}

    def graph(self, key: object) -> _Graph:
        if key not in self._graphs and len(self._graphs) >= _MOST_GRAPHS:
            del self._graphs[next(iter(self._graphs))]
        return self._graphs.get(key) or self._graphs.setdefault(key, _Graph())


def _pointers_to(words: Words) -> Words:
    return words.ctypes.data + 8 * np.arange(words.size, dtype=np.int64)


class DeviceProgram:
    """A program for one set of sizes. `written` has the positions of the inputs that change.

    A graph freezes its arguments, so its kernels find their tensors through a frame in device
    memory, which is filled before each replay. If they read their sizes from the table too, one
    graph serves all the sizes that have the same steps.
    """

    def __init__(
        self, table: CompletedTable, device: Device, written: Collection[int], sizes: Any
    ) -> None:
        program, words, registers = self.table = table
        self.device, self.outputs, self._written = device, table.outputs(), written
        self.temporary_bytes, self._sizes = registers[Reserved.ARENA_BYTES], sizes
        self._words = words[: program.first_register]
        (self._numbers,) = table.steps[:, Step.ITEMS].nonzero()
        self._steps = table.steps[self._numbers]
        self._reads_table = bool(program.referents and program.referents[0].filling)
        self._own: _Recording | None = None
        self._has_run = False

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        """Compute fresh outputs, and update in place the inputs that the program writes."""
        device = self.device
        with lock:
            device.enter()
            # All memory is found before the first launch, so running out of it changes nothing.
            mirrors = {x: device.mirror_of(x) for x in {array.storage for array in inputs}}
            arena, serial = Allocation(device, self.temporary_bytes), device.period.add(self.table)
            outputs = [self._output(layout, serial) for layout in self.outputs]
            mirrors.update((x.storage, x.storage.mirror) for x in outputs)  # type: ignore[misc]
            places = [
                mirrors[x.storage].pointer + x.address - x.storage.address
                for x in (*inputs, *outputs)
            ]
            frame = np.array([0] * TEMPORARY_SLOT + [arena.pointer, *places], np.int64)
            frame[SERIAL] = serial
            written = [inputs[position].storage for position in self._written]
            for storage in written:
                mirrors[storage].is_dirty = True
            try:
                self._start(frame)
            finally:
                # NumPy must see the change at once.
                for storage in written:
                    if mirrors[storage].is_shared:
                        mirrors[storage].share_with_host(storage, is_urgent=True)
            counters.count("cuda_launches", len(self._numbers))
            if device.is_blocking or device.period.is_full:
                device.check()
        return outputs

    def _output(self, layout: ArrayLayout, serial: int) -> Array:
        try:
            storage = reserve(layout)
            # A storage is copied whole, and may be longer than its array.
            storage.mirror = mirror = Allocation(self.device, storage.nbytes)
        except MemoryError as error:
            raise MemoryError(f"{error} It was for {layout}.") from None
        mirror.is_dirty, mirror.serial = True, serial
        return Array(storage, storage.address, layout)

    def _start(self, frame: Words) -> None:
        device = self.device
        # A launch that fails in a capture leaves nothing half done, so updates always go that way.
        replays = len(self._numbers) > 1 and bool(
            self._has_run or self._written or self._reads_table
        )
        self._has_run = True
        if replays or self._reads_table or self.table.program.faults:
            recording = self._own or self._attach(frame.nbytes)
            device.upload(recording.frame.pointer, frame.ctypes.data, frame.nbytes)
            if self._reads_table and recording.words is not self._words:
                recording.words = None
                device.upload(recording.table.pointer, self._words.ctypes.data, self._words.nbytes)
                recording.words = self._words
        else:
            slots, offsets = self._addresses
            self._point_to(device.status, 0, offsets + frame[slots])
        if timeline.listeners:
            self._profile()
        elif replays:
            graph = recording.graph(self._key)
            if graph.handle is None:
                graph.handle = device.graph_for(graph, self._calls)
            device.replay(graph.handle)
        else:
            for call in self._calls:
                device.launch(call)

    @cached_property
    def _addresses(self) -> tuple[Words, Words]:
        """The slot and the offset of each address, as the prologue left them."""
        places = self.table.program.addresses
        return self._words[places], self._words[places + 1]

    def _point_to(self, frame: int, slots: Words | int, offsets: Words) -> None:
        starts, places = self._steps[:, Step.BLOCK], self.table.program.addresses
        self._words[starts + Launched.STATUS] = self.device.status
        self._words[starts + Launched.FRAME] = frame
        self._words[places], self._words[places + 1] = slots, offsets

    def _attach(self, frame_bytes: int) -> _Recording:
        if self._reads_table:
            shared = self.table.program.derived
            if _Recording not in shared:
                shared[_Recording] = _Recording(self.device, frame_bytes, self._words.nbytes)
            recording: _Recording = shared[_Recording]
        else:
            recording = _Recording(self.device, frame_bytes, 0)
            self._point_to(recording.frame.pointer, *self._addresses)
        self._own = recording
        return recording

    def _own_grid(self, start: int) -> tuple[int, ...]:
        return tuple(self._words[start + len(Launched) :][:6].tolist())

    @cached_property
    def _key(self) -> object:
        """All that a graph depends on, beside its recording."""
        program, steps = self.table.program, self._steps
        if "has_own_grid" not in program.derived:
            program.derived["has_own_grid"] = np.array([x.has_own_grid for x in program.referents])
        starts = steps[program.derived["has_own_grid"][steps[:, Step.KERNEL]], Step.BLOCK]
        return self._numbers.tobytes(), *map(self._own_grid, starts.tolist())

    @cached_property
    def _calls(self) -> list[Call]:
        program, starts, parameters = self.table.program, self._steps[:, Step.BLOCK], self._words
        if self._reads_table:
            assert self._own is not None
            heads = self.device.status, self._own.frame.pointer
            rows = [(*heads, self._own.table.pointer + 8 * start) for start in starts.tolist()]
            parameters, starts = np.array(rows, np.int64), np.arange(len(rows)) * (len(heads) + 1)
        # The calls hold only the addresses of these.
        self._kept = parameters, (pointers := _pointers_to(parameters))
        fixed = program.image[len(Table) + len(Step) * self._numbers + Step.ITEMS].tolist()
        calls = []
        for (kernel, own, blocks, _), start, known in zip(
            self._steps.tolist(), starts.tolist(), fixed
        ):
            function: Function = program.referents[kernel]
            arguments = pointers.ctypes.data + 8 * start
            if function.has_own_grid:
                sizes = self._own_grid(own)
                calls.append(Call(function, sizes[:3], arguments, sizes[3:]))
            else:
                calls.append(Call(function, (known or function.filling or blocks, 1, 1), arguments))
        return calls

    def _profile(self) -> None:
        self.device.synchronize()
        for call, number in zip(self._calls, self._numbers.tolist()):
            describer = self.table.program.descriptions[number]
            assert describer is not None
            timeline.record(partial(describer, self._sizes), partial(self._launch_and_wait, call))

    def _launch_and_wait(self, call: Call) -> None:
        self.device.launch(call)
        self.device.synchronize()
