"""Turns a CUDA kernel into machine code for the CPU, which the simulator runs.

A thread is a coroutine that stops wherever it must meet others. Each warp runs as far as it can
before the next starts, so a missing barrier gives a wrong result here too. A misaligned access, and
threads that wait in different places, are errors.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from llvmlite import ir

from sporule_compiler.codegen.code import Code, Register, Variable
from sporule_compiler.codegen.cuda import copying, warps
from sporule_compiler.codegen.cuda.code import CHUNK, WARP, DeviceCode, alignment
from sporule_compiler.codegen.cuda.kernels import Entry
from sporule_compiler.codegen.cuda.warps import MAILBOX_BYTES, Collective
from sporule_compiler.codegen.routines import Routine
from sporule_compiler.codegen.target import Target
from sporule_runtime.abi import THREADS
from sporule_runtime.cuda.simulator import BAD_ACCESS, DIVERGED, Access
from sporule_runtime.dtypes import FLOAT32, INT32, INT64, UINT32, UINT64, DType

_WORD = ir.IntType(64)
# A thread stops at a number that is odd for its warp, even for its block, or this at its end.
_FINISHED = -2
# The room for each value that a thread keeps while it is stopped.
_SLOT_BYTES = 32


def _note(code: Code, log: Register, *fields: Register) -> None:
    """A log is its length and its room, and then the accesses."""
    count = code.load(log, 0)
    code.store(log, 0, count + 1)
    with code.when(count < code.load(log, 1)):
        for number, field in enumerate(fields, 2):
            code.store(log, count * len(Access) + number, field)


class _Thread(DeviceCode):
    """Emits a function that takes a thread from one stop to the next."""

    def __init__(self, module: Any, target: Target, shared_bytes: int, logs: bool) -> None:
        self.body = ir.Function(module, ir.FunctionType(_WORD, [_WORD] * 11), "thread")
        self.body.linkage = "internal"
        self._entry = self.body.append_basic_block()
        super().__init__(ir.IRBuilder(self.body.append_basic_block()), target)
        given = [Register(self, argument, INT64) for argument in self.body.args]
        self.words, self.block_index, self.block_count, self.thread_index, *others = given
        self._shared, self._mailbox, self._queue, self._memory, self._stop, *others = others
        self._status, self._log = others
        self._shared_bytes, self._logs, self._sites = shared_bytes, logs, 0
        self._starts = {0: self.builder.block}
        self._number = self.block_index * THREADS + self.thread_index
        # For the simulator's own memory, whose accesses are neither checked nor logged.
        self._host = Code(self.builder, target)
        self._helpers: dict[object, Any] = {}
        self.collectives = set[Collective]()

    def parameters(self, count: int) -> list[Register]:
        return [Register(self, self._host.load(self.words, n).llvm, INT64) for n in range(count)]

    def _help(self, helper: Callable[..., None], *words: Register | int) -> None:
        """Call a function, so that its loops do not cut up the thread's."""
        if helper not in self._helpers:
            code, arguments, _ = self.new_function(helper.__name__, len(words))
            helper(code, *arguments)
            code.builder.ret(_WORD(0))
            code.builder.function.attributes.add("noinline")
            self._helpers[helper] = code.builder.function
        self.builder.call(self._helpers[helper], [self.unify(x)[0].llvm for x in words])

    def _checked(self, address: Register, dtype: DType, width: int, shared: bool) -> Register:
        address, nbytes = address.to(INT64), width * dtype.itemsize
        refused = (address & alignment(dtype, width) - 1).differs(0)
        if shared:
            refused |= address.to(UINT64) > self._shared_bytes - nbytes
        status = self.select(refused, BAD_ACCESS, self._host.load(self._status))
        self._host.store(self._status, 0, status)
        if self._logs:
            self._sites += 1
            self._help(_note, self._log, self._sites, int(shared), nbytes, self._number, address)
        return self._shared + self.select(refused, 0, address) if shared else address

    def pointer(self, address: Register, dtype: DType, width: int, shared: bool = False) -> Any:
        address = self._checked(address, dtype, width, shared)
        return self.builder.inttoptr(address.llvm, ir.PointerType())

    def _wait(self, for_warp: bool) -> None:
        stop = 2 * len(self._starts) + (1 if for_warp else 0)
        self.builder.ret(_WORD(stop))
        self._starts[stop] = self.body.append_basic_block()
        self.builder.position_at_end(self._starts[stop])

    def barrier(self) -> None:
        self._wait(for_warp=False)

    def _together(
        self, kind: Collective, dtype: DType, count: int, *operands: Register
    ) -> Register:
        self.collectives.add(kind)
        for number, word in enumerate([self.constant(kind, INT32), *operands]):
            self._host.store(self._mailbox + 4 * number, 0, word)
        self._wait(for_warp=True)
        result = self._host.load(self._mailbox + 4 * warps.RESULTS, 0, dtype, count)
        return Register(self, result.llvm, dtype, count)

    def swap_word(self, word: Register, distance: Register) -> Register:
        return self._together(Collective.SWAP, UINT32, 1, word, distance.to(UINT32))

    def multiply_fragments(
        self, dtype: DType, left: Sequence[Register], right: Sequence[Register], sums: Register
    ) -> Register:
        return self._together(warps.PRODUCTS[dtype], sums.dtype, 4, *left, *right, sums)

    def load_matrices(self, at: Register, transposed: bool) -> Register:
        start = self._checked(at, UINT32, 4, shared=True) - self._shared
        kind = Collective.TRANSPOSED_MATRICES if transposed else Collective.MATRICES
        return self._together(kind, UINT32, 4, start.to(INT32))

    def to_tf32(self, word: Register) -> Register:
        number = word.bits_as(FLOAT32)
        rounded = self.select(number.differs(number), 0x7FFFFFFF, word + 0x1000)
        return rounded & warps.TF32_BITS

    def start_copy(self, at: Register, source: Register, nbytes: Register) -> None:
        target, size = self._checked(at, UINT32, 4, shared=True), nbytes.to(INT64)
        # A size that is out of range counts as a misaligned source.
        source = self._checked(source | (size.to(UINT64) > CHUNK).to(INT64), UINT32, 4, False)
        self._help(copying.start, self._queue, target, source, size & 2 * CHUNK - 1)

    def commit_copies(self) -> None:
        self._help(copying.commit, self._queue)

    def await_copies(self, pending: int) -> None:
        self._help(copying.finish, self._queue, pending)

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

    entry: Entry
    logs: bool = False

    parameters = ("words", "blocks", "status", "log")
    touches_buffers = False

    def emit(self, code: Code, *arguments: Register) -> None:
        words, blocks, status, log = arguments
        shared_bytes, count = self.entry.kernel.shared_bytes, self.entry.parameters
        thread = _Thread(code.builder.module, code.target, shared_bytes, self.logs)
        self.entry.emit(thread, thread.parameters(count))
        thread_bytes = thread.finish()
        each = thread_bytes + MAILBOX_BYTES + copying.QUEUE_BYTES + 8
        block = code.library_call("malloc", code.constant(THREADS * each + shared_bytes + 128))
        memory = block + 63 & -64
        mailboxes = memory + THREADS * thread_bytes
        queues = mailboxes + THREADS * MAILBOX_BYTES
        stops = queues + THREADS * copying.QUEUE_BYTES
        shared = stops + THREADS * 8

        def meet(meeting: Variable, stop: Register) -> None:
            with code.when(stop.differs(_FINISHED)):
                with code.when(meeting.get().differs(_FINISHED) & meeting.get().differs(stop)):
                    code.store(status, 0, DIVERGED)
                meeting.set(stop)

        def advance(number: Register, index: Register) -> Register:
            own = mailboxes + index * MAILBOX_BYTES, queues + index * copying.QUEUE_BYTES
            place = memory + index * thread_bytes, code.load(stops, index)
            given = words, number, blocks, index, shared, *own, *place, status, log
            stop = index.holding(code.builder.call(thread.body, [x.llvm for x in given]))
            code.store(stops, index, stop)
            return stop

        def run_warp(number: Register, first: Register) -> Register:
            """Take it to a barrier or to its end, and give that stop."""
            with code.block(repeat=True) as blocked_if:
                warp_stop, present = Variable(code.constant(_FINISHED)), Variable(code.constant(0))
                with (
                    code.loop(first, first + WARP) as index,
                    code.when(code.load(stops, index).differs(_FINISHED)),
                ):
                    meet(warp_stop, stop := advance(number, index))
                    present.set(present.get() + stop.equals(warp_stop.get()).to(INT64) * (stop & 1))
                blocked_if((warp_stop.get() & 1).equals(0))
                own, is_whole = mailboxes + first * MAILBOX_BYTES, present.get().equals(WARP)
                with code.when(~is_whole):
                    code.store(status, 0, DIVERGED)
                for kind in sorted(thread.collectives):
                    with code.when(is_whole & code.load(own, 0, INT32).equals(kind)):
                        warps.carry_out(kind, own, shared)
            return warp_stop.get()

        with code.loop(0, blocks) as number:
            with code.loop(0, THREADS + shared_bytes // 8) as word:
                code.store(stops, word, code.select(word < THREADS, 0, -1))
            with code.loop(0, THREADS) as index:
                copying.clear(code, queues + index * copying.QUEUE_BYTES)
            with code.block(repeat=True) as done_if:
                block_stop = Variable(code.constant(_FINISHED))
                with code.loop(0, THREADS, WARP) as first:
                    meet(block_stop, run_warp(number, first))
                done_if(block_stop.get().equals(_FINISHED) | code.load(status).differs(0))
        code.declared("free", ir.VoidType(), [block.llvm])
