"""Integer arithmetic that is done now if it can be, and else natively when the sizes are known.

Code that chooses blocks and offsets is written once, on `Word`s. With fixed shapes they are ints.
With symbolic ones each operation adds an instruction to a prologue, unless an equal one is there.
A truth value is 0 or 1.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from sporule_runtime.abi import INSTRUCTION, MOST_BYTES, Opcode, Reserved

Word: TypeAlias = "int | Computed"


class Computed:
    """A word that the prologue computes. `==` says whether two are the same computation."""

    __slots__ = ("prologue", "register")

    def __init__(self, prologue: Prologue, register: int) -> None:
        self.prologue, self.register = prologue, register

    def __bool__(self) -> bool:
        raise TypeError("A computed word has no value until the prologue runs; use `select`.")

    def __add__(self, other: Word) -> Word:
        return self if other == 0 else self.prologue.apply(Opcode.ADD, self, other)

    def __sub__(self, other: Word) -> Word:
        return self if other == 0 else self.prologue.apply(Opcode.SUBTRACT, self, other)

    def __rsub__(self, other: int) -> Word:
        return self.prologue.apply(Opcode.SUBTRACT, other, self)

    def __neg__(self) -> Word:
        return 0 - self

    def __mul__(self, other: Word) -> Word:
        if other in (0, 1):
            return self if other else 0
        return self.prologue.apply(Opcode.MULTIPLY, self, other)

    def __floordiv__(self, other: Word) -> Word:
        return self if other == 1 else self.prologue.apply(Opcode.DIVIDE, self, other)

    def __rfloordiv__(self, other: int) -> Word:
        return self.prologue.apply(Opcode.DIVIDE, other, self)

    def __mod__(self, other: Word) -> Word:
        return self - self // other * other

    def __rmod__(self, other: int) -> Word:
        return other - other // self * self

    def __lshift__(self, other: Word) -> Word:
        return self.prologue.apply(Opcode.SHIFT, self, other)

    def __rlshift__(self, other: int) -> Word:
        return self.prologue.apply(Opcode.SHIFT, other, self)

    def __abs__(self) -> Word:
        return maximum(self, -self)

    def __lt__(self, other: Word) -> Word:
        return self.prologue.apply(Opcode.LESS, self, other)

    def __gt__(self, other: Word) -> Word:
        return self.prologue.apply(Opcode.LESS, other, self)

    def __le__(self, other: Word) -> Word:
        return 1 - (self > other)

    def __ge__(self, other: Word) -> Word:
        return 1 - (self < other)

    def __or__(self, other: Word) -> Word:
        return (1 if other else self) if isinstance(other, int) else maximum(self, other)

    __radd__, __rmul__, __and__, __rand__, __ror__ = __add__, __mul__, __mul__, __mul__, __or__


def _function(opcode: Opcode, fold: Callable[[int, int], int]) -> Callable[[Word, Word], Word]:
    def function(a: Word, b: Word) -> Word:
        if isinstance(a, Computed):
            return a.prologue.apply(opcode, a, b)
        return b.prologue.apply(opcode, a, b) if isinstance(b, Computed) else fold(a, b)

    return function


minimum = _function(Opcode.MINIMUM, min)
maximum = _function(Opcode.MAXIMUM, max)
divide = _function(Opcode.DIVIDE, lambda a, b: a // b if b else 0)
scale = _function(Opcode.SCALE, lambda a, b: min(a * b, MOST_BYTES))
_equal = _function(Opcode.EQUAL, operator.eq)
_logarithm = _function(Opcode.LOGARITHM, lambda a, _: max(a - 1, 0).bit_length())


def equal(a: Word, b: Word) -> Word:
    return a is b or _equal(a, b)


def logarithm(count: Word) -> Word:
    """The exponent of the least power of two that is `count` or more."""
    return _logarithm(count, 0)


def select(condition: Word, if_true: Word, if_false: Word) -> Word:
    if isinstance(condition, int) or if_true == if_false:
        return if_false if condition == 0 else if_true
    return if_false + condition * (if_true - if_false)


def ceiling(dividend: Word, divisor: Word) -> Word:
    return divide(dividend + (divisor - 1), divisor)


def product(words: Iterable[Word]) -> Word:
    result: Word = 1
    for word in words:
        result = result * word
    return result


class Prologue:
    """The instructions so far, and what each register holds before they run."""

    def __init__(self, given: int) -> None:
        self.registers = [0] * len(Reserved)
        self.given = [self._new_register() for _ in range(given)]
        self.code: list[int] = []
        self._constants = {0: Reserved.ZERO.value}
        self._known: dict[object, Any] = {}

    def _new_register(self) -> Computed:
        self.registers.append(0)
        return Computed(self, len(self.registers) - 1)

    def register_of(self, word: Word) -> int:
        if isinstance(word, Computed):
            return word.register
        if word not in self._constants:
            self._constants[word] = len(self.registers)
            # Arithmetic wraps, so a constant may too.
            self.registers.append((word + 2**63) % 2**64 - 2**63)
        return self._constants[word]

    def emit(self, opcode: Opcode, result: int, a: Word, b: Word = 0, number: int = 0) -> None:
        self.code += opcode, result, self.register_of(a), self.register_of(b), number

    def apply(self, opcode: Opcode, a: Word, b: Word, number: int = 0) -> Computed:
        key = opcode, a, b
        result: Computed | None = self._known.get(key)
        if result is None:
            result = self._known[key] = self._new_register()
            self.emit(opcode, result.register, a, b, number)
        return result

    def require(self, condition: Word) -> None:
        """Stop the prologue, and so refuse the sizes, unless `condition` holds."""
        if condition != 1:
            self.apply(Opcode.REQUIRE, condition, 0)

    def place(self, nbytes: Word, first: int, last: int) -> Computed:
        """The offset of a new buffer in the arena. Buffers must come in order of `first`."""
        offset = self._new_register()
        self.emit(Opcode.PLACE, offset.register, nbytes, first, last)
        return offset

    def search(
        self,
        step: Callable[..., tuple[Word, Sequence[Word]]],
        start: Sequence[Word],
        facts: Sequence[Word],
    ) -> Sequence[Word]:
        """Apply `step` to a state until it says that it is done, and give that last state.

        `step` gives that verdict and the next state. It may depend on no word but the `facts`.
        """
        if all(isinstance(word, int) for word in (*start, *facts)):
            while not (outcome := step(*start))[0]:
                start = outcome[1]
            return start
        key = step.__code__, *start, *facts
        if key not in self._known:
            state = self._known[key] = [self._new_register() for _ in start]
            for variable, word in zip(state, start):
                self.emit(Opcode.ADD, variable.register, word)
            top = len(self.code)
            is_done, following = step(*state)
            after = len(self.code) + (len(state) + 2) * INSTRUCTION
            self.emit(Opcode.JUMP_IF, 0, is_done, number=after)
            for variable, word in zip(state, following):
                self.emit(Opcode.ADD, variable.register, word)
            self.emit(Opcode.JUMP_IF, 0, 1, number=top)
        found: Sequence[Word] = self._known[key]
        return found
