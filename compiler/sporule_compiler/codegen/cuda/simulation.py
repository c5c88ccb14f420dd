"""Turns a CUDA kernel into machine code for the CPU, which the simulator runs.

A thread is a coroutine that stops wherever it must meet others. Each warp runs as far as it can
before the next starts, so a missing barrier gives a wrong result here too. A misaligned access, and
threads that wait in different places, are errors.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from llvmlite import ir

from sporule_compiler.codegen.code import Code, Register, Variable
from sporule_compiler.codegen.cuda.code import WARP, DeviceCode, DeviceKernel, alignment
from sporule_compiler.codegen.routines import Routine
from sporule_compiler.codegen.target import Target
from sporule_runtime.abi import THREADS
from sporule_runtime.cuda.simulator import BAD_ACCESS, DIVERGED
from sporule_runtime.dtypes import FLOAT16, FLOAT32, INT64, UINT16, UINT32, UINT64, DType

_WORD = ir.IntType(64)
# A thread stops at a number that is odd for its warp, even for its block, or this at its end.
_FINISHED = -2
# What a thread shows to its warp, and the room for each value that it keeps while it is stopped.
_MAILBOX_BYTES = 32
_SLOT_BYTES = 32


class _Thread(DeviceCode):
    """Emits a function that takes a thread from one stop to the next."""

    def __init__(self, module: Any, target: Target, shared_bytes: int) -> None:
        self.body = ir.Function(module, ir.FunctionType(_WORD, [_WORD] * 8), "thread")
        self.body.linkage = "internal"
        self._entry = self.body.append_basic_block()
        super().__init__(ir.IRBuilder(self.body.append_basic_block()), target)
        given = [Register(self, argument, INT64) for argument in self.body.args]
        self.words, self.block_index, self.thread_index, *others = given
        self._shared, self._mailboxes, self._memory, self._stop, self._status = others
        self._shared_bytes = shared_bytes
        self._starts = {0: self.builder.block}

    def pointer(self, address: Register, dtype: DType, width: int, shared: bool = False) -> Any:
        refused = (address & alignment(dtype, width) - 1).differs(0)
        if shared:
            refused |= address.to(UINT64) > self._shared_bytes - width * dtype.itemsize
        status = self.builder.inttoptr(self._status.llvm, ir.PointerType())
        earlier = address.holding(self.builder.load(status, typ=_WORD))
        self.builder.store(self.select(refused, BAD_ACCESS, earlier).llvm, status)
        address = self._shared + address if shared else address
        return self.builder.inttoptr(address.llvm, ir.PointerType())

    def _wait(self, for_warp: bool) -> None:
        stop = 2 * len(self._starts) + (1 if for_warp else 0)
        self.builder.ret(_WORD(stop))
        self._starts[stop] = self.body.append_basic_block()
        self.builder.position_at_end(self._starts[stop])

    def barrier(self) -> None:
        self._wait(for_warp=False)

    def _mailbox(self, thread: Register) -> Register:
        return self._mailboxes + thread * _MAILBOX_BYTES

    def _show(self, *words: Register) -> None:
        self._wait(for_warp=True)
        for number, word in enumerate(words):
            self.write(self._mailbox(self.thread_index) + 4 * number, word)
        self._wait(for_warp=True)

    def swap_word(self, word: Register, distance: Register) -> Register:
        self._show(word)
        return self.read(self._mailbox(self.thread_index ^ distance & WARP - 1), UINT32)

    def multiply_fragments(
        self, dtype: DType, left: Sequence[Register], right: Sequence[Register], sums: Register
    ) -> Register:
        self._show(*left, *right)
        thread, total = self.thread_index, Variable(sums)

        def element(group: Register, depth: Register, word: Register) -> Register:
            """Four threads hold a row of the left factor, or a column of the right one."""
            holder = (thread & -WARP) + group * 4 + (depth >> 1 & 3)
            bits = self.read(self._mailbox(holder) + word * 4 + (depth & 1) * 2, UINT16)
            if dtype == FLOAT16:
                return self.from_float16(bits)
            return (bits.to(UINT32) << 16).bits_as(FLOAT32)

        with self.loop(0, 16) as depth:
            rows = [element(thread >> 2 & 7, depth, (depth >> 3) * 2 + n) for n in (0, 1)]
            columns = [element((thread & 3) * 2 + n, depth, (depth >> 3) + 4) for n in (0, 1)]
            a, b = self.vector([x for x in rows for _ in columns]), self.vector(columns * 2)
            total.set(self.fma(a, b, total.get()))
        return total.get()

    def finish(self) -> int:
        """End the function, and give the bytes of memory that a thread needs."""
        self.builder.ret(_WORD(_FINISHED))
        self.builder.position_at_end(self._entry)
        slots = self._move_values_to_memory() if len(self._starts) > 1 else 0
        self.builder.position_at_end(self._entry)
        jump = self.builder.switch(self._stop.llvm, self._starts[0])
        for stop, start in self._starts.items():
            jump.add_case(_WORD(stop), start)
        return slots * _SLOT_BYTES

    def _move_values_to_memory(self) -> int:
        """Variables, and values that leave their basic block, must outlast a stop."""
        variables, self._entry.instructions = self._entry.instructions, []
        builder, entry = self.builder, ir.IRBuilder(self._entry)
        slots: dict[Any, Any] = {}

        def reserve(value: Any) -> None:
            address = entry.add(self._memory.llvm, _WORD(len(slots) * _SLOT_BYTES))
            slots[value] = entry.inttoptr(
                address, value.type if value in variables else ir.PointerType()
            )

        for variable in variables:
            reserve(variable)
        for block in self.body.blocks[1:]:
            for instruction in list(block.instructions):
                for operand in instruction.operands:
                    if not isinstance(operand, ir.Instruction) or operand.parent is block:
                        continue
                    if operand.parent is self._entry:
                        instruction.replace_usage(operand, slots[operand])
                        continue
                    if operand not in slots:
                        reserve(operand)
                        builder.position_after(operand)
                        builder.store(operand, slots[operand])
                    builder.position_before(instruction)
                    instruction.replace_usage(
                        operand, builder.load(slots[operand], typ=operand.type)
                    )
        return len(slots)


@dataclass(frozen=True)
class Grid(Routine):
    """Runs a kernel's blocks in turn. What a card would not allow is noted at `status`."""

    kernel: DeviceKernel
    words: int

    parameters = ("words", "blocks", "status")

    def emit(self, code: Code, *arguments: Register) -> None:
        words, blocks, status = arguments
        thread = _Thread(code.builder.module, code.target, self.kernel.shared_bytes)
        self.kernel.emit_entry(thread, [thread.load(thread.words, n) for n in range(self.words)])
        thread_bytes, shared_bytes = thread.finish(), self.kernel.shared_bytes
        size = code.constant(THREADS * (thread_bytes + _MAILBOX_BYTES + 8) + shared_bytes + 64)
        block = code.library_call("malloc", size)
        memory = block + 63 & -64
        mailboxes = memory + THREADS * thread_bytes
        stops = mailboxes + THREADS * _MAILBOX_BYTES
        shared = stops + THREADS * 8

        def meet(meeting: Variable, stop: Register) -> None:
            with code.when(stop.differs(_FINISHED)):
                with code.when(meeting.get().differs(_FINISHED) & meeting.get().differs(stop)):
                    code.store(status, 0, DIVERGED)
                meeting.set(stop)

        with code.loop(0, blocks) as number:
            with code.loop(0, THREADS + shared_bytes // 8) as word:
                code.store(stops, word, code.select(word < THREADS, 0, -1))
            with code.block(repeat=True) as done_if:
                block_stop = Variable(code.constant(_FINISHED))
                with code.loop(0, THREADS, WARP) as first:
                    with code.block(repeat=True) as blocked_if:
                        warp_stop = Variable(code.constant(_FINISHED))
                        with code.loop(first, first + WARP) as index:
                            stop, own = code.load(stops, index), memory + index * thread_bytes
                            with code.when(stop.differs(_FINISHED)):
                                given = words, number, index, shared, mailboxes, own, stop, status
                                result = code.builder.call(thread.body, [x.llvm for x in given])
                                code.store(stops, index, stop.holding(result))
                                meet(warp_stop, stop.holding(result))
                        blocked_if((warp_stop.get() & 1).equals(0))
                    meet(block_stop, warp_stop.get())
                done_if(block_stop.get().equals(_FINISHED))
        code.declared("free", ir.VoidType(), [block.llvm])
