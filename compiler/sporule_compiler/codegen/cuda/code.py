"""The kernel language for CUDA, in which the code is that of one thread of a block.

A vector is a few neighbouring elements that one thread handles. Everything that the card and the
simulator can share is here, so that the simulator runs the code that the card does.
"""

from __future__ import annotations

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

from sporule_compiler.codegen.code import Code, Operand, Register, Variable, llvm_type
from sporule_runtime.abi import THREADS
from sporule_runtime.dtypes import BOOL, FLOATS, INT32, INT64, UINT8, UINT32, UINT64, DType

WARP = 32
LANES = 4
# The bytes of the widest access.
CHUNK = 16


class DeviceCode(Code, ABC):
    has_fast_float64 = False
    thread_index: Register
    block_index: Register
    block_count: Register

    @property
    def thread(self) -> Register:
        """The thread's index in 32 bits, which is all that addresses in shared memory need."""
        return self.thread_index.to(INT32)

    def coefficient(self, number: float, like: Register) -> Register:
        """A card's instructions hold their constants."""
        return self.constant(number, like.dtype)

    @abstractmethod
    def pointer(self, address: Register, dtype: DType, width: int, shared: bool = False) -> Any:
        """An LLVM pointer. An address in shared memory counts from the start of the block's."""

    @abstractmethod
    def barrier(self) -> None:
        """Wait for the whole block."""

    @abstractmethod
    def swap_word(self, word: Register, distance: Register) -> Register:
        """A butterfly shuffle: the uint32 of the thread whose index is ours XOR `distance`."""

    @abstractmethod
    def multiply_fragments(
        self, dtype: DType, left: Sequence[Register], right: Sequence[Register], sums: Register
    ) -> Register:
        """PTX's `mma` of 16 rows by 8 columns, over 32 bytes of depth. The factors are words.

        They hold 16-bit floats, TF32 if `dtype` is float32, or int8, whose sums are int32.
        """

    @abstractmethod
    def load_matrices(self, at: Register, transposed: bool) -> Register:
        """PTX's `ldmatrix.x4`. Each thread names a row, and gets a word of each 8 rows."""

    @abstractmethod
    def to_tf32(self, word: Register) -> Register:
        """Round the bits of a float32 to ten places, with ties away from zero."""

    @abstractmethod
    def start_copy(self, at: Register, source: Register, nbytes: Register) -> None:
        """PTX's `cp.async` of a chunk to shared memory. It reads `nbytes`, and adds zeros."""

    @abstractmethod
    def commit_copies(self) -> None:
        """Make a group of the copies that this thread has started since the last."""

    @abstractmethod
    def await_copies(self, pending: int) -> None:
        """Wait for all this thread's groups but the latest few."""

    def afresh(self, index: Register) -> Register:
        """The same index of a thread or a block. What follows from it is not computed earlier."""
        return index

    def among_first(self, threads: int) -> contextlib.AbstractContextManager[None]:
        return self.when(self.thread < threads) if threads < THREADS else contextlib.nullcontext()

    @contextlib.contextmanager
    def rolled_loop(self, start: Operand, stop: Operand, step: Operand = 1) -> Iterator[Register]:
        """A loop whose copies would take registers that are needed elsewhere."""
        with self.loop(start, stop, step) as position:
            yield position

    def swap(self, value: Register, distance: Register) -> Register:
        def swap_scalar(x: Register) -> Register:
            bits_dtype = UINT64 if x.dtype.itemsize == 8 else UINT32
            if x.dtype in FLOATS or x.dtype == INT64:
                return swap_scalar(x.bits_as(bits_dtype)).bits_as(x.dtype)
            if x.dtype == UINT64:
                return swap_scalar((x >> 32).to(UINT32)).to(UINT64) << 32 | (
                    swap_scalar(x.to(UINT32)).to(UINT64)
                )
            if x.dtype.itemsize == 4:
                return self.swap_word(x.bits_as(UINT32), distance).bits_as(x.dtype)
            return self.swap_word(x.to(UINT32), distance).to(x.dtype)

        return self.by_lane(swap_scalar, value)

    def _pointer(self, address: Register, index: Operand, dtype: DType) -> Any:
        return self.pointer(address + index * dtype.itemsize, dtype, 1)

    def read(self, at: Register, dtype: DType, width: int = 1, shared: bool = False) -> Register:
        """One access, whose address is a multiple of its size."""
        if dtype == BOOL:
            return self.read(at, UINT8, width, shared).to(BOOL)
        kind = llvm_type(dtype, width)
        pointer, align = self.pointer(at, dtype, width, shared), alignment(dtype, width)
        return Register(self, self.builder.load(pointer, typ=kind, align=align), dtype, width)

    def write(self, at: Register, value: Register, shared: bool = False) -> None:
        value = value.to(UINT8) if value.dtype == BOOL else value
        pointer = self.pointer(at, value.dtype, value.width, shared)
        self.builder.store(value.llvm, pointer, alignment(value.dtype, value.width))

    def _is_whole(self, at: Register, dtype: DType, width: int, mask: Register | None) -> Register:
        aligned = (at & alignment(dtype, width) - 1).equals(0)
        return aligned if mask is None else aligned & mask.fold(Register.__and__)

    def _elements(
        self, at: Register, dtype: DType, width: int, mask: Register | None
    ) -> list[tuple[Register, Register]]:
        """Each lane's address, and whether it is in use."""
        if at.width < width:
            at = at + self.lane_numbers(width) * dtype.itemsize
        used = self.constant(True, BOOL) if mask is None else mask
        return list(zip(at.lanes(), used.splat(width).lanes()))

    def load(
        self,
        address: Register,
        index: Operand = 0,
        dtype: DType = INT64,
        width: int = 1,
        mask: Register | None = None,
    ) -> Register:
        at = address + index * dtype.itemsize
        if width == 1 and mask is None:
            return self.read(at, dtype)
        zero = self.constant(0, dtype)
        result = Variable(zero.splat(width))
        with self.block() as done_if:
            if at.width < width:
                with self.when(self._is_whole(at, dtype, width, mask)):
                    result.set(self.read(at, dtype, width))
                    done_if(self.constant(True, BOOL))
            lanes = []
            for place, used in self._elements(at, dtype, width, mask):
                lanes.append(lane := Variable(zero))
                with self.when(used):
                    lane.set(self.read(place, dtype))
            result.set(self.vector([lane.get() for lane in lanes]))
        return result.get()

    def store(
        self, address: Register, index: Operand, value: Operand, mask: Register | None = None
    ) -> None:
        value = self.unify(value)[0]
        dtype, width = value.dtype, value.width
        at = address + index * dtype.itemsize
        with self.block() as done_if:
            if at.width < width:
                with self.when(self._is_whole(at, dtype, width, mask)):
                    self.write(at, value)
                    done_if(self.constant(True, BOOL))
            for (place, used), lane in zip(self._elements(at, dtype, width, mask), value.lanes()):
                with self.when(used):
                    self.write(place, lane)


def alignment(dtype: DType, width: int) -> int:
    return min(dtype.itemsize * width, CHUNK)
