"""Teams of threads that reduce one item together, and compensated sums."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from sporule_compiler.codegen.code import Register, Variable
from sporule_compiler.codegen.cuda.code import LANES, WARP, DeviceCode
from sporule_runtime.abi import THREADS
from sporule_runtime.dtypes import FLOATS, INT32

TEAM_SHARED_BYTES = THREADS * LANES * 8
_THREAD_BITS = THREADS.bit_length() - 1


def unravel(number: Register, sizes: Sequence[Register]) -> list[Register]:
    """The position on each axis of the element with this row-major number."""
    positions = []
    for size in reversed(sizes[1:]):
        positions.append(number % size)
        number = number // size
    return [number, *reversed(positions)][: len(sizes)]


def count_of(code: DeviceCode, sizes: Sequence[Register]) -> Register:
    return math.prod(sizes, start=code.constant(1))


def vectors_in(size: Register) -> Register:
    return (size + (LANES - 1)) // LANES


def lanes_before(stop: Register, first: Register, width: int = LANES) -> Register:
    """Which lanes of the vector at `first` lie before `stop`."""
    code = stop.code
    return code.lane_numbers(width, INT32) < code.lesser(stop - first, width).to(INT32)


class Team:
    """A block is cut into teams of `2**bits` threads.

    Neighbouring threads should read neighbouring memory. So the members of a team are `adjacent`
    where its item is a row, and interleaved with other teams' where it is a column.
    """

    def __init__(self, code: DeviceCode, bits: Register, adjacent: bool) -> None:
        self.code, self.size = code, code.constant(1) << bits
        thread, teams = code.thread_index, code.constant(THREADS) >> bits
        if adjacent:
            self.member, team_index = thread & self.size - 1, thread >> bits
        else:
            self.member, team_index = thread >> _THREAD_BITS - bits, thread & teams - 1
        self._nearest = code.constant(1) if adjacent else teams
        self.item = code.block_index * teams + team_index

    @contextmanager
    def rounds(self) -> Iterator[Register]:
        """The distances to a member's partners. After all of them, it has heard from everyone."""
        distance = Variable(self._nearest)
        with self.code.block(repeat=True) as leave_if:
            leave_if(distance.get() >= self._nearest * self.size)
            yield distance.get()
            distance.set(distance.get() * 2)

    def exchange(self, value: Register, distance: Register) -> Register:
        """The partner's value. The whole block must get here."""
        code, result = self.code, Variable(value)
        nbytes = value.width * value.dtype.itemsize
        with code.either(distance < WARP) as (within_warp, across_warps):
            with within_warp:
                result.set(code.swap(value, distance))
            with across_warps:
                code.barrier()
                code.write(code.thread_index * nbytes, value, shared=True)
                code.barrier()
                at = (code.thread_index ^ distance) * nbytes
                result.set(code.read(at, value.dtype, value.width, shared=True))
        return result.get()

    def total(self, value: Register, combine: Callable[[Register, Register], Register]) -> Register:
        result = Variable(value)
        with self.rounds() as distance:
            result.set(combine(result.get(), self.exchange(result.get(), distance)))
        return result.get()


class Sum:
    """A compensated sum, which keeps its rounding errors because float64 is slow on most cards."""

    def __init__(self, zero: Register) -> None:
        self._total, self._lost = Variable(zero), Variable(zero)

    def take(self, term: Register) -> None:
        before = self._total.get()
        after = before + term
        self._total.set(after)
        if term.dtype in FLOATS:
            taken = after - before
            self._lost.set(self._lost.get() + ((before - (after - taken)) + (term - taken)))

    def get(self) -> Register:
        total, lost = self._total.get(), self._lost.get()
        if total.dtype not in FLOATS:
            return total
        # Past infinity, what was lost is NaN.
        return total.code.select(total.code.function("fabs", lost) < math.inf, total + lost, total)
