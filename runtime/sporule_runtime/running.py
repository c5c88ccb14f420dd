"""Runs a program on the CPU.

A run is one native call, unless it pauses for a collective, is profiled or is in the checked mode.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from sporule_runtime import blocks, checking, pool, timeline
from sporule_runtime.abi import Frame, Reserved, Step, Table
from sporule_runtime.memory import Array, allocate, devices
from sporule_runtime.program import FIRST_TENSOR_SLOT, TEMPORARY_SLOT, UNFILLED, CompletedTable


class _RawAddress(NamedTuple):
    address: int


# Some outputs by position, and what to do with all the outputs as soon as those are computed.
Pause = tuple[Sequence[int], Callable[[Sequence[Array]], None]]

_NULL = _RawAddress(0)
_KEEP_GIL_BYTES, _SIMPLE_BYTES = 1 << 12, 1 << 16
# A process whose tensors take more than this makes no second copy of a weight.
ROOM_FOR_DUPLICATES = 256 << 20
_new = object.__new__


class BoundProgram:
    """A program for one set of sizes. It never changes, so threads can share it."""

    def __init__(self, table: CompletedTable, executor: pool.Executor, sizes: Any) -> None:
        program, words, registers = self.table = table
        self._executor, self._sizes, self._address = executor, sizes, words.ctypes.data
        self.outputs = outputs = table.outputs()
        self.temporary_bytes = registers[Reserved.ARENA_BYTES]
        self._scratch_bytes = int(words[Table.SCRATCH_BYTES])
        self._prepacked = [x for x in program.prepacked if registers[x.wanted]]
        nbytes = self.temporary_bytes + sum(layout.nbytes for layout in outputs)
        if nbytes <= _KEEP_GIL_BYTES and len(program.descriptions) <= 4:
            is_serial = all(x[Step.ITEMS] <= x[Step.GRAIN] for x in table.steps.tolist())
            words[Table.KEEPS_GIL] = is_serial and not program.has_control
        self._needs_arena = bool(self._scratch_bytes or self.temporary_bytes)
        self._needs_slow_path = bool(self._prepacked) or checking.IS_ON
        needs_more = self._needs_arena or self._needs_slow_path or program.faults
        self.is_simple = nbytes <= _SIMPLE_BYTES and len(outputs) == 1 and not needs_more

    def run_simple(self, inputs: Sequence[Array]) -> Array:
        """`run` for one small output that needs nothing else, where the cost is all Python's."""
        threads = pool.running
        if threads is None or devices or timeline.listeners:
            return self.run(inputs)[0]
        output = _new(Array)
        output.layout = layout = self.outputs[0]
        output.storage = storage = layout.new_storage()
        output.address = storage.address
        threads.run(threads.address, self._address, 0, 0, *inputs, output)
        return output

    def run(self, inputs: Sequence[Array], pauses: Sequence[Pause] = ()) -> list[Array]:
        """Compute fresh outputs, and update in place the inputs that the program writes."""
        if devices:
            for tensor in inputs:
                if mirror := tensor.storage.mirror:
                    mirror.move_to_host(tensor.storage)
        threads, start, temporaries = pool.running or pool.start(self._executor), 0, 0
        outputs = list(map(Array.empty, self.outputs))
        if self._needs_arena:
            scratch_bytes = self._scratch_bytes * threads.threads
            try:
                arena = allocate(scratch_bytes + self.temporary_bytes, True)
            except MemoryError:
                raise self._allocation_error(scratch_bytes + self.temporary_bytes) from None
            start = arena.address
            temporaries = start + scratch_bytes
        if self._needs_slow_path or timeline.listeners or pauses:
            failure = self._run_slow_path(threads, start, temporaries, inputs, outputs, pauses)
        else:
            failure = threads.run(
                threads.address, self._address, start, temporaries, *inputs, *outputs
            )
        if failure:
            head = memoryview(failure).cast("q")
            raise self.table.error(head[Frame.ERROR], head[Frame.BAD_INDEX])
        return outputs

    def _allocation_error(self, nbytes: int) -> MemoryError:
        layouts = map(self.table.layout, self.table.program.temporaries)
        largest = max(layouts, key=lambda layout: layout.nbytes, default=None)
        detail = f" The largest is {largest}." if largest else ""
        return MemoryError(f"Cannot allocate {nbytes:,} bytes for the temporaries.{detail}")

    def _run_slow_path(
        self,
        threads: pool.ThreadPool,
        start: int,
        temporaries: int,
        inputs: Sequence[Array],
        outputs: list[Array],
        pauses: Sequence[Pause],
    ) -> Any:
        places: list[Any] = [*inputs, *outputs]
        filled, is_crowded = [], blocks.pool.usage().allocated > ROOM_FOR_DUPLICATES
        for position, slot, packing, nbytes, _, is_duplicate in self._prepacked:
            storage = inputs[position].storage
            known, key = storage.packed, (packing, inputs[position].address)
            copy: Any = known.get(key) if known else None
            # A copy is made at the second use, so weights that change at each step get none.
            if copy is None and known is not None:
                if key not in known:
                    known[key] = None
                elif not (is_duplicate and is_crowded) and not storage.is_lent():
                    filled.append((known, key, fresh := allocate(nbytes)))
                    copy = _RawAddress(fresh.address + UNFILLED)
            if copy is not None:
                places += [_NULL] * (slot - FIRST_TENSOR_SLOT - len(places))
                places.append(copy)
        if timeline.listeners or pauses or checking.IS_ON:
            failure = self._run_in_parts(threads, start, temporaries, places, outputs, pauses)
        else:
            failure = threads.run(threads.address, self._address, start, temporaries, *places)
        if not failure:
            for known, key, fresh in filled:
                known[key] = fresh
        return failure

    def _run_in_parts(
        self,
        threads: pool.ThreadPool,
        start: int,
        temporaries: int,
        places: list[Any],
        outputs: list[Array],
        pauses: Sequence[Pause],
    ) -> Any:
        program, words, steps = self.table.program, self.table.words.copy(), self.table.steps
        run = partial(threads.run, threads.address, words.ctypes.data, start, temporaries, *places)
        # The pointers of a loop last only as long as the native call.
        is_stepwise = (timeline.listeners or checking.IS_ON) and not program.has_control
        done = 0
        stops = [max((program.finishes[n] for n in wanted), default=0) for wanted, _ in pauses]
        for stop, pause in itertools.zip_longest([*stops, len(steps)], pauses):
            while done < stop:
                end = done + 1 if is_stepwise else stop
                words[Table.FIRST], words[Table.END], part = done, end, run
                if is_stepwise and steps[done, Step.ITEMS]:
                    describer = program.descriptions[done]
                    describe = partial(describer or str, self._sizes)
                    if checking.IS_ON:
                        scratches = [
                            start + n * self._scratch_bytes for n in range(threads.threads)
                        ]
                        spans = self._spans(done, scratches, [_RawAddress(temporaries), *places])
                        part = partial(checking.run_within, spans, run, describe)
                    if timeline.listeners and describer:
                        part = partial(timeline.record, partial(describer, self._sizes), part)
                if failure := part():
                    return failure
                done = end
            if pause:
                pause[1](outputs)
        return None

    def _spans(self, step: int, scratches: list[int], places: list[Any]) -> list[checking.Span]:
        """The memory that a step may touch. A tensor says for itself where it ends."""
        nbytes, is_shifted, *extents = self.table.words[self.table.program.extents[step]].tolist()
        spans = [(0 if is_shifted else start, start, start + nbytes) for start in scratches]
        by_slot = dict(enumerate(places, TEMPORARY_SLOT))
        for slot, offset, nbytes in zip(extents[::3], extents[1::3], extents[2::3]):
            place = by_slot.get(slot, _NULL)
            if isinstance(place, Array):
                start, end = place.span()
                spans.append((start, start, end))
            elif place.address or slot == Frame.ZERO:
                start = place.address + offset & ~UNFILLED
                spans.append((start, start, start + nbytes))
        return spans
