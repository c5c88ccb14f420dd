"""A Program is data: a table of steps, and a prologue that completes it for the sizes of a call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sporule_runtime import timeline
from sporule_runtime.abi import Frame, Reserved, Step, Table
from sporule_runtime.dtypes import DType
from sporule_runtime.memory import ArrayLayout

# Buffers are found through the frame: the temporaries, which follow every thread's scratch memory
# in the arena, then each input, then each output, then packed copies and the pointers of loops.
TEMPORARY_SLOT = len(Frame)
FIRST_TENSOR_SLOT = TEMPORARY_SLOT + 1
UNFILLED = 1

Words = NDArray[np.int64]


class Form(NamedTuple):
    """A tensor's type, with the register of each size."""

    sizes: tuple[int, ...]
    dtype: DType


class Fault(NamedTuple):
    """Makes the exception for a step that failed, from the bad index and a register's contents."""

    error: Callable[[Any, Any], BaseException]
    register: int


class PrepackedInput(NamedTuple):
    """An input, such as a weight, whose packed copy can be kept between calls.

    `key` says how it is packed, and the register `wanted` whether these sizes gain by it. The slot
    holds 0 if there is no copy, or else its address, plus `UNFILLED` if the kernel is to fill it.
    """

    position: int
    slot: int
    key: str
    nbytes: int
    wanted: int
    # Whether it holds the same numbers as the input, so that a large model does without it.
    is_duplicate: bool


class Placement(NamedTuple):
    """A buffer in the arena: the register of its offset, and the kernels that it lives through."""

    subject: object
    register: int
    first: int
    last: int


@dataclass(frozen=True)
class Program:
    """What runs a graph at any sizes. It never changes, so threads can share it."""

    # The table, and after it the registers of the prologue.
    image: Words
    first_register: int
    prologue: Words
    # Runs a prologue natively, given its address and end, the registers, and room for its work.
    interpreter: Callable[..., Any] | None
    # Equal outputs share a form, which they name by its position.
    forms: Sequence[Form]
    outputs: Sequence[int]
    temporaries: Sequence[Form]
    # A failed step reports its position here, plus one.
    faults: Sequence[Fault]
    prepacked: Sequence[PrepackedInput]
    has_control: bool
    # For each output, how many steps it takes.
    finishes: Sequence[int]
    # For each step, what describes it to a profiler, given the sizes.
    descriptions: Sequence[Callable[[Any], timeline.Work] | None]
    # Where the addresses among the steps' arguments are in the table.
    addresses: Words
    # In the checked mode, where each step's slot, offset and size of every buffer are in the table.
    extents: Sequence[range]
    # What the table refers to by address, or on a GPU by number.
    referents: Sequence[Any]
    places: Sequence[Placement]
    # What a device has made from it, and lives as long.
    derived: dict[object, Any] = field(default_factory=dict)

    @property
    def work_words(self) -> int:
        """The room that the interpreter needs to place the temporaries."""
        return 3 * len(self.places) + 3

    def complete(self, sizes: Sequence[int]) -> CompletedTable | None:
        """The table for these sizes, or None if they break a condition of the program."""
        words = self.image.copy()
        registers = words[self.first_register :]
        if self.interpreter:
            registers[len(Reserved) : len(Reserved) + len(sizes)] = sizes
            start, work = self.prologue.ctypes.data, np.empty(self.work_words, np.int64)
            self.interpreter(start, len(self.prologue), registers.ctypes.data, work.ctypes.data)
            if not registers[Reserved.IS_FINISHED]:
                return None
        return CompletedTable(self, words, registers.data)


class CompletedTable(NamedTuple):
    """A program's table and registers, as its prologue left them."""

    program: Program
    words: Words
    registers: memoryview

    @property
    def steps(self) -> Words:
        count = len(self.program.descriptions)
        return self.words[len(Table) : len(Table) + count * len(Step)].reshape(count, len(Step))

    def layout(self, form: Form) -> ArrayLayout:
        return ArrayLayout.of(tuple(map(self.registers.__getitem__, form.sizes)), form.dtype)

    def outputs(self) -> list[ArrayLayout]:
        layouts = list(map(self.layout, self.program.forms))
        return [layouts[number] for number in self.program.outputs]

    def error(self, code: int, index: int) -> BaseException:
        fault = self.program.faults[code - 1]
        return fault.error(index, self.registers[fault.register])
