"""The native code that runs a program's prologue. It is compiled once, for all programs."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sporule_compiler.codegen.code import Code, Register, Variable
from sporule_compiler.codegen.routines import Routine, address_of
from sporule_compiler.codegen.target import host_target
from sporule_runtime.abi import INSTRUCTION, MOST_BYTES, Opcode, Reserved
from sporule_runtime.blocks import ALIGNMENT
from sporule_runtime.dtypes import BOOL, INT64


def _divide(a: Register, b: Register) -> Register:
    code = a.code
    # The machine traps on a divisor of 0, and on the least number over -1.
    is_unsafe = b.equals(0) | b.equals(-1)
    divisor = code.select(is_unsafe, 1, b)
    quotient = a // divisor
    is_rounded_up = (quotient * divisor).differs(a) & ((a ^ divisor) < 0)
    return code.select(is_unsafe, a * b, quotient - is_rounded_up.to(INT64))


def _scale(a: Register, b: Register) -> Register:
    code = a.code
    most = code.constant(MOST_BYTES) // code.greater(b, 1)
    return code.select((a > most) & (b > 0), MOST_BYTES, a * b)


def _logarithm(a: Register, _: Register) -> Register:
    code, bits = a.code, Variable(a * 0)
    with code.block(repeat=True) as done_if:
        done_if((a - 1 >> bits.get()) <= 0)
        bits.set(bits.get() + 1)
    return bits.get()


_ARITHMETIC: dict[Opcode, Callable[[Register, Register], Register]] = {
    Opcode.ADD: lambda a, b: a + b,
    Opcode.SUBTRACT: lambda a, b: a - b,
    Opcode.MULTIPLY: lambda a, b: a * b,
    Opcode.SCALE: _scale,
    Opcode.DIVIDE: _divide,
    Opcode.MINIMUM: lambda a, b: a.code.lesser(a, b),
    Opcode.MAXIMUM: lambda a, b: a.code.greater(a, b),
    Opcode.LESS: lambda a, b: (a < b).to(INT64),
    Opcode.EQUAL: lambda a, b: a.equals(b).to(INT64),
    Opcode.LOGARITHM: _logarithm,
    Opcode.SHIFT: lambda a, b: a << b,
}


def _place(
    live: Register, count: Variable, nbytes: Register, first: Register, last: Register
) -> tuple[Register, Register]:
    """Give the start and end of the first gap that fits.

    `live` has the start, the end and the last time of each buffer that is in use, by address.
    """
    code, nbytes = live.code, nbytes + (ALIGNMENT - 1) & -ALIGNMENT
    kept, below, offset = (Variable(code.constant(0)) for _ in range(3))

    def move(source: Register, target: Register) -> None:
        for field in range(3):
            code.store(live, target * 3 + field, code.load(live, source * 3 + field))

    with code.loop(0, count.get()) as entry, code.when(code.load(live, entry * 3 + 2) >= first):
        is_in_the_way = code.load(live, entry * 3) - offset.get() < nbytes
        with code.when(is_in_the_way & below.get().equals(kept.get())):
            offset.set(code.load(live, entry * 3 + 1))
            below.set(below.get() + 1)
        move(entry, kept.get())
        kept.set(kept.get() + 1)
    with code.loop(0, kept.get() - below.get()) as moved:
        move(kept.get() - moved - 1, kept.get() - moved)
    # No arena this large can be allocated, so the sum need not be right, but it must not wrap.
    end = code.lesser(offset.get() + nbytes, MOST_BYTES)
    for field, word in enumerate((offset.get(), end, last)):
        code.store(live, below.get() * 3 + field, word)
    count.set(kept.get() + 1)
    return offset.get(), end


@dataclass(frozen=True)
class Interpreter(Routine):
    parameters = ("instructions", "end", "registers", "work")
    touches_buffers = False

    def emit(self, code: Code, *arguments: Register) -> None:
        instructions, end, registers, work = arguments
        position, live_count = Variable(code.constant(0)), Variable(code.constant(0))
        with code.block() as give_up_if:
            with code.block(repeat=True) as done_if:
                here = position.get()
                done_if(here >= end)
                position.set(here + INSTRUCTION)
                opcode, result, *operands, number = (
                    code.load(instructions, here + n) for n in range(INSTRUCTION)
                )
                a, b = (code.load(registers, operand) for operand in operands)
                with code.block() as next_if:
                    for known, operation in _ARITHMETIC.items():
                        with code.when(opcode.equals(known)):
                            code.store(registers, result, operation(a, b))
                            next_if(code.constant(True, BOOL))
                    give_up_if(opcode.equals(Opcode.REQUIRE) & a.equals(0))
                    with code.when(opcode.equals(Opcode.JUMP_IF) & a.differs(0)):
                        position.set(number)
                    with code.when(opcode.equals(Opcode.PLACE)):
                        offset, reach = _place(work, live_count, a, b, number)
                        peak = code.greater(code.load(registers, Reserved.ARENA_BYTES), reach)
                        code.store(registers, result, offset)
                        code.store(registers, Reserved.ARENA_BYTES, peak)
            code.store(registers, Reserved.IS_FINISHED, 1)


@functools.cache
def interpreter() -> Callable[..., Any]:
    """The interpreter as a function of Python. Numba's convention puts two pointers first."""
    kind = ctypes.PYFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 6)
    function = kind(address_of(Interpreter(), host_target()))
    return functools.partial(function, ctypes.pointer(ctypes.c_int64()), None)
