"""A table of CPU kernel launches, and the code that runs it.

A run is one native call, unless it pauses for a collective, is profiled or is in the checked mode.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sporule_runtime import checking, pool, timeline
from sporule_runtime.abi import Frame, Step, Table
from sporule_runtime.blocks import ALIGNMENT
from sporule_runtime.memory import Array, ArrayLayout, allocate, devices

# Buffers are found through the frame: the temporaries, which follow every thread's scratch memory
# in the arena, then each input, then each output, then each packed copy.
TEMPORARY_SLOT = len(Frame)
FIRST_TENSOR_SLOT = TEMPORARY_SLOT + 1


class Address(NamedTuple):
    """Where a buffer is: a slot of the frame, and bytes from there."""

    slot: int
    offset: int


@dataclass(frozen=True)
class Launch:
    """One step. In `block`, an array stands for its address.

    In the checked mode, `buffers` has those that it may touch, each with its size in bytes.
    """

    kernel: int
    block: Sequence[int | NDArray[np.int64]]
    items: int
    grain: int
    scratch_bytes: int
    buffers: Sequence[tuple[Address, int]] = ()


class PrepackedInput(NamedTuple):
    """An input, such as a weight, whose packed copy can be kept between calls.

    `key` says how it is packed. The kernel's slot for the copy holds 0 if there is none, or else
    the copy's address, plus `UNFILLED` if the kernel is to fill it.
    """

    position: int
    key: object
    nbytes: int


class _RawAddress(NamedTuple):
    address: int


# Some outputs by position, and what to do with all the outputs as soon as those are computed.
Pause = tuple[Sequence[int], Callable[[Sequence[Array]], None]]

UNFILLED = 1
_NULL = _RawAddress(0)
_KEEP_GIL_BYTES, _SIMPLE_BYTES = 1 << 12, 1 << 16
_new = object.__new__


def aligned(nbytes: int) -> int:
    return -(-nbytes // ALIGNMENT) * ALIGNMENT


class Program:
    """Launches for one set of shapes. It never changes, so threads can share it.

    A kernel that finds a bad index reports a number and the index. `faults[number - 1]` makes the
    exception for it. `finishes` has, for each output, how many launches it takes.
    """

    def __init__(
        self,
        executor: pool.Executor,
        launches: Sequence[Launch],
        outputs: Sequence[ArrayLayout],
        temporary_bytes: int,
        largest_temporary: ArrayLayout | None,
        faults: Sequence[Callable[[int], Exception]],
        descriptions: Sequence[Callable[[], timeline.Work]],
        prepacked: Sequence[PrepackedInput],
        finishes: Sequence[int],
    ) -> None:
        steps = [0, *itertools.accumulate(1 if launch.items else 0 for launch in launches)]
        self._finishes = [steps[count] for count in finishes]
        self.launches = [launch for launch in launches if launch.items]
        self._descriptions = [x for x, launch in zip(descriptions, launches) if launch.items]
        self.outputs, self._executor = outputs, executor
        self.temporary_bytes, self._largest_temporary = temporary_bytes, largest_temporary
        self._faults, self._prepacked = faults, prepacked
        self._scratch_bytes = aligned(max((step.scratch_bytes for step in launches), default=0))
        head = len(Table) + len(Step) * len(self.launches)
        self._table = np.empty(head + sum(len(step.block) for step in self.launches), np.int64)
        self._address = self._table.ctypes.data
        nbytes = temporary_bytes + sum(layout.nbytes for layout in outputs)
        keeps_gil = (
            nbytes <= _KEEP_GIL_BYTES
            and len(launches) <= 4
            and all(x.items <= x.grain for x in launches)
        )
        rows, blocks = [len(self.launches), self._scratch_bytes, int(keeps_gil)], list[int]()
        for step in self.launches:
            rows += [step.kernel, self._address + 8 * (head + len(blocks)), step.items, step.grain]
            blocks += [w.ctypes.data if isinstance(w, np.ndarray) else w for w in step.block]
        self._table[:] = rows + blocks
        self._needs_arena = bool(self._scratch_bytes or temporary_bytes)
        self._needs_slow_path = bool(prepacked) or checking.IS_ON
        needs_more = self._needs_arena or self._needs_slow_path or faults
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
                arena = allocate(scratch_bytes + self.temporary_bytes, is_temporary=True)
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
            raise self._faults[head[Frame.ERROR] - 1](head[Frame.BAD_INDEX])
        return outputs

    def _allocation_error(self, nbytes: int) -> MemoryError:
        largest = f" The largest is {self._largest_temporary}." if self._largest_temporary else ""
        return MemoryError(f"Cannot allocate {nbytes:,} bytes for the temporaries.{largest}")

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
        filled = []
        for position, packing, nbytes in self._prepacked:
            storage = inputs[position].storage
            known, key = storage.packed, (packing, inputs[position].address)
            copy = known.get(key) if known else None
            # A copy is made at the second use, so weights that change at each step get none.
            if copy is None and known is not None and not storage.is_lent():
                if key in known:
                    filled.append((known, key, fresh := allocate(nbytes)))
                    places.append(_RawAddress(fresh.address + UNFILLED))
                    continue
                known[key] = None
            places.append(_NULL if copy is None else copy)

        def run(first: int, end: int) -> Any:
            rows = self._table[len(Table) :][first * len(Step) : end * len(Step)]
            table = np.concatenate([self._table[: len(Table)], rows])
            table[Table.STEPS] = end - first
            words = threads.address, table.ctypes.data, start, temporaries
            if not checking.IS_ON:
                return threads.run(*words, *places)
            scratches = [start + n * self._scratch_bytes for n in range(threads.threads)]
            spans = _spans(self.launches[first], scratches, [_RawAddress(temporaries), *places])
            launch = partial(threads.run, *words, *places)
            return checking.run_within(spans, launch, self._descriptions[first])

        if timeline.listeners or pauses or checking.IS_ON:
            failure = self._run_in_parts(run, outputs, pauses)
        else:
            failure = threads.run(threads.address, self._address, start, temporaries, *places)
        if not failure:
            for known, key, fresh in filled:
                known[key] = fresh
        return failure

    def _run_in_parts(
        self, run: Callable[[int, int], Any], outputs: list[Array], pauses: Sequence[Pause]
    ) -> Any:
        done = 0
        stops = [max((self._finishes[n] for n in wanted), default=0) for wanted, _ in pauses]
        for stop, pause in itertools.zip_longest([*stops, len(self.launches)], pauses):
            while done < stop:
                end = done + 1 if timeline.listeners or checking.IS_ON else stop
                part = partial(run, done, end)
                describe = self._descriptions[done]
                if failure := timeline.record(describe, part) if timeline.listeners else part():
                    return failure
                done = end
            if pause:
                pause[1](outputs)
        return None


def _spans(launch: Launch, scratches: list[int], places: list[Any]) -> list[tuple[int, int]]:
    """The memory that a launch may touch. A tensor says for itself where it ends."""
    spans = [(start, start + launch.scratch_bytes) for start in scratches]
    spans += [np.lib.array_utils.byte_bounds(x) for x in launch.block if isinstance(x, np.ndarray)]
    for (slot, offset), nbytes in launch.buffers:
        place = places[slot - TEMPORARY_SLOT]
        if isinstance(place, Array):
            spans.append(place.span())
        elif place.address:
            start = place.address + offset & ~UNFILLED
            spans.append((start, start + nbytes))
    return spans
