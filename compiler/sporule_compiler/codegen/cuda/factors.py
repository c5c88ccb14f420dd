"""A product's factors in global memory, and how a block copies slabs of them to shared memory.

A factor is any strided view, the overlapping windows of a convolution included. Positions on its
axes come from multiplications and shifts, since a card has no instruction that divides.
"""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from sporule_compiler.codegen import scalar
from sporule_compiler.codegen.code import Register
from sporule_compiler.codegen.cuda.code import CHUNK, DeviceCode
from sporule_compiler.codegen.cuda.slabs import Slab
from sporule_compiler.codegen.kernels import Words
from sporule_compiler.codegen.prologue import Word, ceiling, logarithm, maximum, product
from sporule_runtime.abi import THREADS
from sporule_runtime.dtypes import INT32, INT64, UINT32, UINT64, DType

# A multiplication gives the exact quotient of any number below this.
DIVIDEND_LIMIT = 1 << 31
# In a slab of no more rows, most may be absent. Those are then not copied.
FEW_ROWS = 16

# The size and the step of each axis, outermost first.
Axes = Sequence[tuple[Word, Word]]


def divisor_words(sizes: Sequence[Word]) -> list[Word]:
    """For each axis but the last, a multiplier and a shift that divide by the sizes inside it."""
    words: list[Word] = []
    for axis in range(1, len(sizes)):
        divisor = maximum(product(sizes[axis:]), 1)
        shift = logarithm(divisor) + 31
        words += ceiling(1 << shift, divisor), shift
    return words


class Divisors:
    def __init__(self, axes: int, words: Words) -> None:
        self._pairs = [(words.take(), words.take()) for _ in range(axes - 1)]

    def quotients(self, number: Register) -> list[Register]:
        """For each axis, the row-major number of the position on it and on those outside it."""
        narrow = number.to(UINT32).to(UINT64)
        outer = (narrow * x.to(UINT32).to(UINT64) >> n.to(UINT64) for x, n in self._pairs)
        return [*(quotient.to(INT64) for quotient in outer), number]

    def positions(self, number: Register, sizes: Sequence[Register]) -> list[Register]:
        first, *inner = quotients = self.quotients(number)
        return [first, *(x - outer * size for outer, x, size in zip(quotients, inner, sizes[1:]))]


def group_words(axes: Axes, itemsize: int) -> list[Word]:
    """The arguments of a `Group`. A quotient's jump undoes the steps of the axis inside it."""
    sizes, inner = [size for size, _ in axes], [*(size * step for size, step in axes[1:]), 0]
    jumps = [(step - undone) * itemsize for (_, step), undone in zip(axes, inner)]
    return [product(sizes), *divisor_words(sizes), *jumps]


class Group:
    """Some axes that are walked as one."""

    def __init__(self, axes: int, words: Words) -> None:
        self.size, self._divisors = words.take(), Divisors(axes, words)
        self._jumps, self.is_linear = [words.take() for _ in range(axes)], axes == 1

    def offset(self, number: Register) -> Register:
        """In bytes."""
        first, *others = (
            x * jump for x, jump in zip(self._divisors.quotients(number), self._jumps)
        )
        return sum(others, first)


class Access(NamedTuple):
    """How a factor is read: the count of axes in each group, and which neighbours go together."""

    dtype: DType
    batch: int
    free: int
    depth: int
    along_depth: bool


class Source(Protocol):
    """Where a product finds its slabs of one factor."""

    @property
    def slab(self) -> Slab: ...

    def fetch(self, stage: Register, first: Register, stop: Register) -> None:
        """Start to bring the terms from `first`, with zeros from `stop`."""

    def start_of(self, stage: Register, number: Register) -> Register:
        """Where the slab with this number is, given the offset of its stage."""


class Factor:
    """Its arguments are the address, whether chunks are whole and aligned, and three groups."""

    def __init__(self, access: Access, words: Words) -> None:
        self.access, self.address, self.has_chunks = access, words.address(), words.take()
        self.batch, self.free, self.depth = (Group(count, words) for count in access[1:4])
        self.stored = scalar.storage_dtype(access.dtype)


class Stream:
    """The slabs of some rows or columns of a factor, which go to `place` in each stage.

    Those beyond the factor's last may hold anything, as their results are never used.
    """

    def __init__(
        self, factor: Factor, slab: Slab, place: int, batch: Register, corner: Register
    ) -> None:
        code = batch.code
        assert isinstance(code, DeviceCode)
        self.code, self.factor, self.slab, self._place, self._corner = (
            code,
            factor,
            slab,
            place,
            corner,
        )
        self._start = start = factor.address + factor.batch.offset(batch)
        self._has_chunks = factor.has_chunks.differs(0) & (start & CHUNK - 1).equals(0)
        across = slab.run * slab.itemsize // CHUNK
        self._rows = range(0, slab.nbytes // (across * CHUNK), THREADS // across)
        self._row = code.thread >> across.bit_length() - 1
        self._position = (code.thread & across - 1) * (CHUNK // slab.itemsize)
        self._term = self._position if slab.along_depth else self._row
        if factor.depth.is_linear:
            start += factor.depth.offset(self._term.to(INT64))
        if slab.along_depth:
            rows = (corner + (self._row + more).to(INT64) for more in self._rows)
            last = factor.free.size - 1
            self._pointers = [start + factor.free.offset(code.lesser(x, last)) for x in rows]
        else:
            present = code.lesser(factor.free.size - corner, slab.free).to(INT32)
            self._nbytes = self._bytes_before(present)
            self._pointers = [start + factor.free.offset(corner + self._position.to(INT64))]

    def _bytes_before(self, stop: Register) -> Register:
        """Of the thread's chunk. Where there are none, its address is not read."""
        left = (stop - self._position) * self.slab.itemsize
        return self.code.greater(self.code.lesser(left, CHUNK), 0)

    def _offset(self, first: Register, more: int) -> Register:
        """Along one axis it is the same for all threads, as their pointers have the rest."""
        depth = self.factor.depth
        return depth.offset(
            first + more if depth.is_linear else first + (self._term + more).to(INT64)
        )

    def start_of(self, stage: Register, number: Register) -> Register:
        return stage + self._place

    def fetch(self, stage: Register, first: Register, stop: Register) -> None:
        code, start = self.code, stage + self._place
        with code.either(self._has_chunks) as (in_chunks, in_elements):
            with in_chunks, code.among_first(self.slab.nbytes // CHUNK):
                self._copy_chunks(start, first, stop)
            with in_elements:
                self._copy_elements(start, first, stop)

    def _copy_chunks(self, start: Register, first: Register, stop: Register) -> None:
        code, slab = self.code, self.slab
        present = code.lesser(stop - first, slab.depth).to(INT32)
        if slab.along_depth:
            at, nbytes = start + slab.place(self._row, self._position), self._bytes_before(present)
            for more, pointer in zip(self._rows, self._pointers):
                exists = self._corner + (self._row + more).to(INT64) < self.factor.free.size
                with code.when(exists) if slab.free <= FEW_ROWS else contextlib.nullcontext():
                    code.start_copy(
                        slab.moved(at, more, 0), pointer + self._offset(first, 0), nbytes
                    )
            return
        at = start + slab.place(self._position, self._row)
        for more in self._rows:
            nbytes = code.select(self._row + more < present, self._nbytes, 0)
            code.start_copy(
                slab.moved(at, 0, more), self._pointers[0] + self._offset(first, more), nbytes
            )

    def _copy_elements(self, start: Register, first: Register, stop: Register) -> None:
        code, slab, factor = self.code, self.slab, self.factor
        count = code.constant(slab.free * slab.depth, INT32)
        with code.rolled_loop(code.afresh(code.thread), count, THREADS) as number:
            pair = number >> slab.run.bit_length() - 1, number & slab.run - 1
            free, term = pair if slab.along_depth else pair[::-1]
            row, step = self._corner + free.to(INT64), first + term.to(INT64)
            source = self._start + factor.free.offset(row) + factor.depth.offset(step)
            element = code.load(
                source, 0, factor.stored, mask=(row < factor.free.size) & (step < stop)
            )
            code.write(start + slab.place(free, term), element, shared=True)


class Resident(NamedTuple):
    """A factor that is in shared memory already, as one slab after another from `place`."""

    slab: Slab
    place: int

    def fetch(self, stage: Register, first: Register, stop: Register) -> None:
        """There is nothing to bring."""

    def start_of(self, stage: Register, number: Register) -> Register:
        return number * self.slab.nbytes + self.place
