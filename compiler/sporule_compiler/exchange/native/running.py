"""An exported network's `run`, which checks the inputs, finds memory and runs a program."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Sequence

import numpy as np

from sporule_compiler.codegen.code import Register
from sporule_compiler.codegen.cpu.executor import run_steps
from sporule_compiler.codegen.interpreter import Interpreter
from sporule_compiler.exchange.native import libc
from sporule_compiler.exchange.native.handle import Copy, Handle, HandleLayout
from sporule_compiler.exchange.native.libc import call, give, print_marked, print_to
from sporule_compiler.exchange.native.module import Module, address
from sporule_compiler.exchange.native.signature import MARK, MOST_AXES, Signature
from sporule_runtime.abi import MOST_BYTES, Frame, Pool, Reserved, Table
from sporule_runtime.blocks import ALIGNMENT
from sporule_runtime.dtypes import BOOL, INT64, UINT8
from sporule_runtime.program import FIRST_TENSOR_SLOT, TEMPORARY_SLOT, UNFILLED, Program, Words

# A `sporule_tensor` is an address and then the sizes.
_TENSOR_WORDS = 1 + MOST_AXES
# What stands for a fault's two numbers, until its message is made: noncharacters of Unicode.
_INDEX, _DETAIL = "\ufdd0", "\ufdd1"


class Run:
    def __init__(
        self,
        module: Module,
        signature: Signature,
        programs: Sequence[Program],
        layout: HandleLayout,
        handle: Register,
    ) -> None:
        self.module, self.signature, self.programs, self.layout = (
            module,
            signature,
            programs,
            layout,
        )
        self.handle, self.code = handle, handle.code
        self.frame, self.given = handle + layout.frame, handle + layout.registers
        self.pool = self.code.load(handle, Handle.POOL)
        self.threads = self.code.load(self.pool, Pool.THREADS)

    @contextlib.contextmanager
    def _failing(self, condition: Register) -> Iterator[Register]:
        """Yield the buffer for the message."""
        with self.code.when(condition):
            yield self.handle + self.layout.message
            give(self.code, 1)

    def _fail_if(self, condition: Register, message: str) -> None:
        """The numbers in the message are registers of the signature."""
        with self._failing(condition) as buffer:
            print_marked(self.module, buffer, message, lambda x: self.code.load(self.given, int(x)))

    def emit(self, inputs: Register, outputs: Register) -> None:
        code, handle, signature = self.code, self.handle, self.signature
        if signature.inputs:
            self._fail_if(inputs.equals(0), "The array of inputs is NULL.")
        if signature.outputs:
            self._fail_if(outputs.equals(0), "The array of outputs is NULL.")
        self._read_sizes(inputs)
        with code.when(code.load(handle, Handle.CHOSEN).equals(0)):
            self._choose_program()
        for number, ((name, type), register) in enumerate(zip(signature.inputs, signature.nbytes)):
            data = code.load(inputs, number * _TENSOR_WORDS)
            with code.when(code.load(self.given, register).differs(0)):
                self._check_data(data, name, type.dtype.alignment)
            code.store(self.frame, FIRST_TENSOR_SLOT + number, data)
        for number in range(len(self.programs)):
            with code.when(code.load(handle, Handle.CHOSEN).equals(number + 1)):
                self._run(number, outputs)
        code.store(handle, Handle.TURN, 1 - code.load(handle, Handle.TURN))
        code.store(handle, self.layout.message, code.constant(0, UINT8))

    def _check_data(self, data: Register, name: str, alignment: int) -> None:
        name = name.replace(MARK, "")
        self._fail_if(data.equals(0), f"The data of '{name}' is NULL.")
        is_odd = (data & alignment - 1).differs(0)
        self._fail_if(is_odd, f"The data of '{name}' is not aligned to {alignment} bytes.")

    def _read_sizes(self, inputs: Register) -> None:
        """Give the signature its numbers, and forget the chosen program if any has changed."""
        code, signature = self.code, self.signature
        numbers = [
            code.load(inputs, position * _TENSOR_WORDS + 1 + axis)
            for position, (_, type) in enumerate(signature.inputs)
            for axis in range(len(type.shape))
        ]
        for position in signature.integers:
            (name, type), data = (
                signature.inputs[position],
                code.load(inputs, position * _TENSOR_WORDS),
            )
            self._check_data(data, name, type.dtype.alignment)
            numbers.append(code.load(data, 0, type.dtype).to(INT64))
        for register, number in enumerate(numbers, len(Reserved)):
            with code.when(code.load(self.given, register).differs(number)):
                code.store(self.given, register, number)
                code.store(self.handle, Handle.CHOSEN, 0)

    def _interpret(self, prologue: Sequence[int] | Words, registers: Register) -> Register:
        """Run a prologue, and say whether it reached its end."""
        code, module = self.code, self.module
        code.store(registers, Reserved.IS_FINISHED, 0)
        code.store(registers, Reserved.ARENA_BYTES, 0)
        interpreter = address(code, module.routine(Interpreter(), is_kernel=False))
        start, work = module.words(code, prologue), self.handle + self.layout.work
        code.call_routine(interpreter, start, len(prologue), registers, work)
        return code.load(registers, Reserved.IS_FINISHED).differs(0)

    def _registers(self, number: int) -> Register:
        return self.handle + (self.layout.images[number] + 8 * self.programs[number].first_register)

    def _choose_program(self) -> None:
        code, signature = self.code, self.signature
        self._interpret(signature.prologue.code, self.given)
        for register, message in signature.checks:
            self._fail_if(code.load(self.given, register).equals(0), message)
        sizes = [*(code.load(self.given, x) for x in signature.registers), self.threads]
        with code.block() as done_if:
            for number, program in enumerate(self.programs):
                registers = self._registers(number)
                for register, size in enumerate(sizes, len(Reserved)):
                    code.store(registers, register, size)
                is_finished = self._interpret(program.prologue, registers)
                code.store(self.handle, Handle.CHOSEN, code.select(is_finished, number + 1, 0))
                done_if(is_finished)
            self._fail_if(
                code.constant(True, BOOL),
                "These sizes make a tensor too large, or do not suit a branch or a loop.",
            )

    def _block(self, word: Register | int, nbytes: Register) -> Register:
        """The block at this word of the handle, which grows to `nbytes` and loses its contents."""
        code, block = self.code, self.handle + 8 * word
        with code.when((code.load(block, 1) < nbytes) | code.load(block).equals(0)):
            call(code, "free", code.load(block))
            # A decoder needs a little more at every token.
            room = code.select(code.load(block).equals(0), nbytes, nbytes + (nbytes >> 3))
            code.store(block, 0, libc.allocate(code, room))
            code.store(block, 1, room)
            with self._failing(code.load(block).equals(0)) as buffer:
                print_to(self.module, buffer, "Cannot allocate %lld bytes.", room)
        return code.load(block)

    def _run(self, number: int, outputs: Register) -> None:
        code, frame, program = self.code, self.frame, self.programs[number]
        table, registers = self.handle + self.layout.images[number], self._registers(number)
        scratch_bytes = (
            code.lesser(code.load(table, Table.SCRATCH_BYTES), MOST_BYTES >> 9) * self.threads
        )
        arena = self._block(
            Handle.ARENA, scratch_bytes + code.load(registers, Reserved.ARENA_BYTES)
        )
        head = {Frame.POOL: self.pool, Frame.TABLE: table, Frame.ARENA: arena}
        for word in Frame:
            code.store(frame, word, head.get(word, 0))
        code.store(frame, TEMPORARY_SLOT, arena + scratch_bytes)
        _, slot, constants = program.referents[0]
        code.store(frame, slot, self.module.words(code, np.frombuffer(constants, np.int64)))
        first = slot - len(program.outputs)
        shapes = self._place_outputs(program, registers, first)
        self._place_copies(number, registers)
        run_steps(code, frame, lambda: None)
        self._report_fault(program, registers)
        with (
            self._copies(number) as (slot, _, _, copy),
            code.when(code.load(frame, slot).differs(0)),
        ):
            code.store(copy, Copy.IS_FILLED, 1)
        for position, shape in enumerate(shapes):
            words: list[Register | int] = [
                code.load(frame, first + position),
                *shape,
                *[0] * (MOST_AXES - len(shape)),
            ]
            for index, value in enumerate(words, position * _TENSOR_WORDS):
                code.store(outputs, index, value)

    def _place_outputs(
        self, program: Program, registers: Register, first: int
    ) -> list[list[Register]]:
        """Put their addresses in the frame from the slot `first`, and give their shapes."""
        code, forms = self.code, [program.forms[number] for number in program.outputs]
        shapes = [[code.load(registers, x) for x in form.sizes] for form in forms]
        offsets = [code.constant(0)]
        for form, shape in zip(forms, shapes):
            nbytes = math.prod(shape, start=code.constant(form.dtype.itemsize))
            offsets.append(
                code.lesser(offsets[-1] + nbytes + (ALIGNMENT - 1) & -ALIGNMENT, MOST_BYTES)
            )
        block = self._block(code.load(self.handle, Handle.TURN) * 2 + Handle.OUTPUTS, offsets.pop())
        for slot, offset in enumerate(offsets, first):
            code.store(self.frame, slot, block + offset)
        return shapes

    @contextlib.contextmanager
    def _copies(self, number: int) -> Iterator[tuple[Register, Register, Register, Register]]:
        """Loop over a program's packed copies: the slot, `wanted`, the bytes and the `Copy`."""
        code, entries = self.code, self.layout.prepacked[number]
        rows = self.module.words(code, [(x.slot, x.wanted, x.nbytes, n) for x, n in entries])
        with code.loop(0, 4 * len(entries), 4) as row:
            slot, wanted, nbytes, copy = (code.load(rows, row + n) for n in range(4))
            yield slot, wanted, nbytes, self.handle + self.layout.copies + copy * (8 * len(Copy))

    def _place_copies(self, number: int, registers: Register) -> None:
        """Where there is no memory for a copy, the kernel does without."""
        code, first = self.code, self.programs[number].referents[0].slot + 1
        call(code, "memset", self.frame + 8 * first, 0, 8 * (self.layout.slots - first))
        with (
            self._copies(number) as (slot, wanted, nbytes, copy),
            code.when(code.load(registers, wanted).differs(0)),
        ):
            was_wanted = code.load(copy, Copy.WAS_WANTED).differs(0)
            with code.when(was_wanted & code.load(copy, Copy.ADDRESS).equals(0)):
                code.store(copy, Copy.ADDRESS, libc.allocate(code, nbytes))
            code.store(copy, Copy.WAS_WANTED, 1)
            memory, is_filled = code.load(copy, Copy.ADDRESS), code.load(copy, Copy.IS_FILLED)
            code.store(
                self.frame,
                slot,
                code.select(memory.equals(0) | is_filled.differs(0), memory, memory + UNFILLED),
            )

    def _report_fault(self, program: Program, registers: Register) -> None:
        code = self.code
        failed, index = (code.load(self.frame, word) for word in (Frame.ERROR, Frame.BAD_INDEX))
        with self._failing(failed.differs(0)) as buffer:
            for number, fault in enumerate(program.faults, 1):
                error = fault.error(_INDEX, _DETAIL)
                message = f"{type(error).__name__}: {error}".replace(MARK, "")
                message = message.replace(_INDEX, f"{MARK}index{MARK}").replace(
                    _DETAIL, f"{MARK}detail{MARK}"
                )
                with code.when(failed.equals(number)):
                    numbers = {"index": index, "detail": code.load(registers, fault.register)}
                    print_marked(self.module, buffer, message, numbers.__getitem__)
