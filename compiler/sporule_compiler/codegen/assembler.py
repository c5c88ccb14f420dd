"""Collects steps, and the memory that they use, and lays them out as a Program."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sporule_compiler.codegen.batches import addresses_of
from sporule_compiler.codegen.interpreter import interpreter
from sporule_compiler.codegen.prologue import Computed, Prologue, Word, ceiling, maximum
from sporule_compiler.codegen.routines import Routine
from sporule_compiler.codegen.target import Target
from sporule_runtime import checking
from sporule_runtime.abi import Control, Frame, Opcode, Step, Table
from sporule_runtime.blocks import ALIGNMENT
from sporule_runtime.program import (
    FIRST_TENSOR_SLOT,
    TEMPORARY_SLOT,
    Fault,
    Form,
    Placement,
    PrepackedInput,
    Program,
)
from sporule_runtime.timeline import Work

# What a turn of a loop costs beside its kernels' work, in operations on elements.
_TURN_WORK = 1000


def word_count(arguments: Sequence[Any]) -> int:
    """How many words `arguments` take in a program. An address takes two."""
    return sum(2 if type(argument) is Address else 1 for argument in arguments)


def aligned(nbytes: Word) -> Word:
    return ceiling(nbytes, ALIGNMENT) * ALIGNMENT


@dataclass(eq=False, slots=True)
class Temporary:
    """Memory in the arena, which is needed from one tick of the assembler's clock to another."""

    nbytes: Word
    first: int
    last: int
    subject: object = None
    offset: Word = 0


class Address(NamedTuple):
    """Where a buffer is: a slot of the frame, and bytes from there or from a temporary."""

    slot: Word
    offset: Word = 0
    temporary: Temporary | None = None

    def moved(self, nbytes: Word) -> Address:
        return Address(self.slot, self.offset + nbytes, self.temporary)


class Label:
    """A place among the steps. As an argument, it stands for the number of the next step."""

    number = 0


class Launch(NamedTuple):
    """One step. Among its arguments, a routine stands for its address, and an Address is two words.

    In the checked mode, `buffers` has those that it may touch, each with its size in bytes.
    """

    kernel: Routine | int
    arguments: Sequence[Word | Address | Routine | Label]
    items: Word = 1
    grain: Word = 1
    scratch_bytes: Word = 0
    buffers: Sequence[tuple[Address, Word]] = ()
    # About how many operations on elements it does.
    work: Word = 0
    describe: Callable[[Any], Work] | None = None
    # Whether it reaches its scratch memory from addresses that lie before it.
    shifts_scratch: bool = False


@dataclass
class Loop:
    """A loop whose body is being assembled. Steps in `before` run once, ahead of it."""

    constants: Collection[Address]
    start: int
    before: list[Launch] = field(default_factory=list)
    used: set[Temporary] = field(default_factory=set)
    work: Word = _TURN_WORK


class Assembler:
    """`persistent` has the slots of the inputs whose contents are likely to come again.

    If `threads` is None, the program is given their number after its symbols.
    """

    def __init__(
        self,
        symbols: int,
        tensors: int,
        persistent: Collection[Word],
        threads: int | None,
        target: Target,
    ) -> None:
        self.prologue, self.target = Prologue(symbols + (threads is None)), target
        self.threads: Word = self.prologue.given[-1] if threads is None else threads
        self.persistent, self._slots = persistent, FIRST_TENSOR_SLOT + tensors
        # Steps in `first` run before all others.
        self.first: list[Launch] = []
        self._steps: list[Launch | Label | list[Launch]] = [self.first]
        self.clock = 0
        self.loops: list[Loop] = []
        # Whether the present step runs exactly once in every call that succeeds.
        self.is_certain = True
        self.prepacked: list[PrepackedInput] = []
        self.referents: list[Any] = []
        self.temporary_forms: dict[Form, None] = {}
        # What has been worked out for one kernel, and may serve another.
        self.shared: dict[object, Any] = {}
        self._temporaries: list[Temporary] = []
        self._faults: list[Fault] = []
        self._has_control = False

    def new_slot(self) -> int:
        self._slots += 1
        return self._slots - 1

    def allocate(self, nbytes: Word, subject: object = None, since: int | None = None) -> Address:
        """A temporary that lives from now, or from `since`, until the last step that names it."""
        temporary = Temporary(nbytes, self.clock if since is None else since, self.clock, subject)
        self._temporaries.append(temporary)
        return Address(TEMPORARY_SLOT, 0, temporary)

    def constant(self, words: NDArray[np.int64]) -> Address:
        """The address of words that never change."""
        self.referents.append(words)
        return Address(Frame.ZERO, words.ctypes.data)

    def error_code(self, error: Callable[[int, int], BaseException], detail: Word = 0) -> int:
        """The number that a step reports to raise `error(bad index, detail)`."""
        self._faults.append(Fault(error, self.prologue.register_of(detail)))
        return len(self._faults)

    def add(self, launch: Launch, into: list[Launch] | None = None) -> None:
        if launch.items == 0:
            return
        (self._steps if into is None else into).append(launch)
        self.keep(x for x in launch.arguments if type(x) is Address)
        if self.loops and into is None:
            self.loops[-1].work += launch.work

    def keep(self, addresses: Iterable[Address]) -> None:
        """Make the temporaries at these addresses live until now."""
        for _, _, temporary in addresses:
            if temporary:
                temporary.last = self.clock
                for loop in self.loops:
                    loop.used.add(temporary)

    def control(self, kind: Control, *arguments: Word | Address | Label) -> None:
        self._has_control = True
        self.add(Launch(kind, arguments))

    def mark(self, label: Label) -> Label:
        self._steps.append(label)
        return label

    @contextlib.contextmanager
    def uncertain(self) -> Iterator[None]:
        was_certain, self.is_certain = self.is_certain, False
        yield
        self.is_certain = was_certain

    @contextlib.contextmanager
    def loop(self, constants: Collection[Address]) -> Iterator[Label]:
        """Repeat the steps of the block, until one jumps to the label that this yields."""
        self.loops.append(loop := Loop(constants, self.clock))
        self._steps.append(loop.before)
        self.clock += 1
        top, after = self.mark(Label()), Label()
        with self.uncertain():
            yield after
        self.control(Control.JUMP, top, loop.work)
        self.loops.pop()
        self.mark(after)
        for temporary in loop.used:
            if temporary.first <= loop.start:
                temporary.last = self.clock
        self.clock += 1

    def _in_order(self) -> list[Launch]:
        steps = list[Launch]()
        for item in self._steps:
            if isinstance(item, Label):
                item.number = len(steps)
            else:
                steps += item if isinstance(item, list) else [item]
        return steps

    def finish(self, outputs: Sequence[Form], finishes: Sequence[Label]) -> Program:
        steps, prologue = self._in_order(), self.prologue
        for temporary in sorted(self._temporaries, key=lambda x: x.first):
            temporary.offset = prologue.place(temporary.nbytes, temporary.first, temporary.last)
        scratch_bytes: Word = 0
        for nbytes in {step.scratch_bytes: None for step in steps}:
            scratch_bytes = maximum(scratch_bytes, nbytes)
        words: list[Any] = [0] * (len(Table) + len(Step) * len(steps))
        words[Table.END], words[Table.SLOTS] = len(steps), self._slots
        words[Table.SCRATCH_BYTES] = aligned(scratch_bytes)

        def write(arguments: Iterable[Any]) -> list[int]:
            slots = []
            for argument in arguments:
                if type(argument) is Address:
                    slot, offset, temporary = argument
                    slots.append(len(words))
                    words.extend((slot, temporary.offset + offset if temporary else offset))
                else:
                    words.append(argument)
            return slots

        addresses, extents = list[int](), []
        for number, step in enumerate(steps):
            row = len(Table) + number * len(Step)
            words[row : row + len(Step)] = step.kernel, len(words), step.items, step.grain
            addresses += write(step.arguments)
            if checking.IS_ON:
                start = len(words)
                write([step.scratch_bytes, int(step.shifts_scratch)])
                write(x for extent in step.buffers for x in extent)
                extents.append(range(start, len(words)))
        self._resolve(words)
        forms = {form: number for number, form in enumerate(dict.fromkeys(outputs))}
        return Program(
            image=np.array(words + prologue.registers, np.int64),
            first_register=len(words),
            prologue=np.array(prologue.code, np.int64),
            interpreter=interpreter() if prologue.code or prologue.given else None,
            forms=list(forms),
            outputs=[forms[form] for form in outputs],
            temporaries=list(self.temporary_forms),
            faults=self._faults,
            prepacked=self.prepacked,
            has_control=self._has_control,
            finishes=[label.number for label in finishes],
            descriptions=[step.describe for step in steps],
            addresses=np.array(addresses, np.int64),
            extents=extents,
            referents=self.referents,
            places=[
                Placement(x.subject, prologue.register_of(x.offset), x.first, x.last)
                for x in self._temporaries
            ],
        )

    def _resolve(self, words: list[Any]) -> None:
        """Leave only ints. The prologue writes the words that are not yet known."""
        routines = dict[int, Routine]()
        for position, word in enumerate(words):
            if isinstance(word, int):
                continue
            if isinstance(word, Computed):
                # The table lies just before the registers.
                self.prologue.emit(Opcode.ADD, position - len(words), word)
                words[position] = 0
            elif isinstance(word, Label):
                words[position] = word.number
            else:
                routines[position] = word
        self._locate(routines, words)

    def _locate(self, routines: dict[int, Routine], words: list[Any]) -> None:
        for position, address in zip(routines, addresses_of([*routines.values()], self.target)):
            words[position] = address
