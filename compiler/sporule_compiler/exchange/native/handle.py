"""The words of a handle, which `open` fills in and `run` keeps up."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from enum import IntEnum, auto

from sporule_compiler.exchange.native.libc import MESSAGE_BYTES
from sporule_compiler.exchange.native.signature import Signature
from sporule_compiler.exchange.native.weights import Weights
from sporule_runtime.abi import Table
from sporule_runtime.program import PrepackedInput, Program
from sporule_runtime.running import ROOM_FOR_DUPLICATES


class Handle(IntEnum):
    """A handle's first words. A block of memory that can grow is an address and then a size."""

    MAPPING = 0
    ZEROS = auto()
    POOL = auto()
    # The process that the pool's threads belong to.
    PROCESS = auto()
    # The program that is complete for the last sizes, plus one.
    CHOSEN = auto()
    # Which block the next outputs go to. They alternate, so an output can be the next input.
    TURN = auto()
    ARENA = auto()
    ARENA_BYTES = auto()
    OUTPUTS = auto()
    OUTPUTS_BYTES = auto()
    OTHER_OUTPUTS = auto()
    OTHER_OUTPUTS_BYTES = auto()


class Copy(IntEnum):
    """The words of a weight's packed copy, which is made at its second use."""

    ADDRESS = 0
    WAS_WANTED = auto()
    IS_FILLED = auto()


class HandleLayout:
    """Where the other parts of a handle start, in bytes."""

    def __init__(self, signature: Signature, programs: Sequence[Program], weights: Weights) -> None:
        is_crowded = weights.nbytes > ROOM_FOR_DUPLICATES
        self._copies: dict[object, int] = {}
        # For each program, the inputs that may have a copy, with the number of that copy.
        self.prepacked: list[list[tuple[PrepackedInput, int]]] = [
            [
                (x, self._copies.setdefault((x.position, x.key), len(self._copies)))
                for x in program.prepacked
                if x.position >= len(signature.inputs) and not (x.is_duplicate and is_crowded)
            ]
            for program in programs
        ]
        self.copy_count = len(self._copies)
        self.slots = max(int(program.image[Table.SLOTS]) for program in programs)
        words = [
            len(Handle),
            MESSAGE_BYTES // 8,
            self.slots,
            len(Copy) * self.copy_count,
            len(signature.prologue.registers),
            max(program.work_words for program in programs),
            *(len(program.image) for program in programs),
        ]
        starts = [8 * count for count in itertools.accumulate(words)]
        self.message, self.frame, self.copies, self.registers, self.work, *rest = starts
        *self.images, self.nbytes = rest
