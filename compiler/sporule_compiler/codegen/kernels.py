"""The base class of CPU kernels, and the reader of any kernel's arguments."""

import itertools
from collections.abc import Iterable

from sporule_compiler.codegen.code import Register
from sporule_compiler.codegen.routines import Routine
from sporule_runtime.abi import Frame


class Words:
    """Reads a kernel's arguments in turn."""

    def __init__(self, words: Iterable[Register], frame: Register) -> None:
        self._words, self.frame = iter(words), frame

    @staticmethod
    def at(block: Register, frame: Register) -> "Words":
        return Words((block.code.word(block, index) for index in itertools.count()), frame)

    def take(self) -> Register:
        return next(self._words)

    def address(self) -> Register:
        """A buffer is two words: its slot in the frame, and an offset in bytes."""
        return self.frame.code.word(self.frame, self.take()) + self.take()

    def report(self, error: Register, index: Register) -> None:
        """Note a failure, unless an earlier one has been noted."""
        code = self.frame.code
        with code.when(code.replace(self.frame, Frame.ERROR, 0, error)):
            code.set_word(self.frame, Frame.BAD_INDEX, index)


class Kernel(Routine):
    """A routine that does items `first` to `last` of a step.

    `block` holds the step's fixed arguments, and `scratch` is the calling thread's own memory.
    """

    parameters = ("block", "frame", "first", "last", "scratch")
