"""The kernels that walk a row in order: running totals and sorting. Their work items are rows."""

from __future__ import annotations

from dataclasses import dataclass

from sporule_compiler.codegen.code import Code, Register, Variable
from sporule_compiler.codegen.kernels import Kernel, Words
from sporule_compiler.codegen.prologue import Word
from sporule_compiler.codegen.terms import Place, Terms
from sporule_compiler.primitives.rows import RowWise, RunningProduct, SortingOrder
from sporule_compiler.schedule.nest import Store
from sporule_compiler.schedule.structure import Structure
from sporule_runtime.dtypes import FLOAT64, FLOATS, INT32, INT64, SIGNED, UINT64

# Sorting keeps each element's key and position twice, and a counter for each value of a byte.
_DIGITS = 256
# Rows as short as this are sorted by comparing every pair.
_SHORT = 48


def scratch_for_row(count: Word) -> Word:
    return 32 * count + 8 * _DIGITS


def _key(x: Register) -> Register:
    """Bits that order as unsigned numbers do. The two zeros are equal, and NaN comes last."""
    code, width = x.code, 8 * x.dtype.itemsize
    if x.dtype not in FLOATS:
        key = x.to(INT64)
        return key ^ -(1 << width - 1) if x.dtype in SIGNED else key
    bits = (x + 0.0).bits_as(INT64 if x.dtype == FLOAT64 else INT32).to(INT64)
    key = code.select(bits < 0, ~bits, bits ^ -(1 << width - 1))
    return code.select(x.differs(x), -1, key)


def _sort(code: Code, pairs: Register, key_bytes: int, count: Register) -> Register:
    """Sort pairs of a key and a position, stably, and give the address of the result."""
    source, target, starts = Variable(pairs), Variable(pairs + count * 16), pairs + count * 32

    def move(origin: Register, place: Register) -> None:
        code.store(target.get(), place * 2, code.load(source.get(), origin * 2, INT64, 2))

    def key_at(place: Register) -> Register:
        return code.load(source.get(), place * 2)

    varying = Variable(code.constant(0))
    with code.loop(1, count) as place:
        varying.set(varying.get() | key_at(place) ^ key_at(place - 1))
    with code.either(count <= _SHORT) as (by_pairs, by_bytes):
        with by_pairs:
            with code.loop(0, count) as place:
                rank, own = Variable(code.constant(0)), key_at(place).to(UINT64)
                with code.loop(0, count) as other:
                    key = key_at(other).to(UINT64)
                    precedes = (key < own) | (key.equals(own) & (other < place))
                    rank.set(rank.get() + precedes.to(INT64))
                move(place, rank.get())
            source.set(target.get())
        with by_bytes, code.loop(0, 8 * key_bytes, 8) as shift, code.block() as skip_if:
            skip_if((varying.get() >> shift & _DIGITS - 1).equals(0))
            with code.loop(0, _DIGITS) as digit:
                code.store(starts, digit, 0)
            with code.loop(0, count) as place:
                digit = key_at(place) >> shift & _DIGITS - 1
                code.store(starts, digit, code.load(starts, digit) + 1)
            total = Variable(code.constant(0))
            with code.loop(0, _DIGITS) as digit:
                start = total.get()
                total.set(start + code.load(starts, digit))
                code.store(starts, digit, start)
            with code.loop(0, count) as place:
                digit = key_at(place) >> shift & _DIGITS - 1
                start = code.load(starts, digit)
                code.store(starts, digit, start + 1)
                move(place, start)
            done = target.get()
            target.set(source.get())
            source.set(done)
    return source.get()


def _select(code: Code, pairs: Register, count: Register, wanted: int) -> Register:
    """Like `_sort`, but the result has only the first few pairs, or the last few backwards."""
    best, held, worst = pairs + count * 16, Variable(count * 0), Variable(count * 0)
    with code.loop(0, count) as turn:
        place = turn if wanted > 0 else count - 1 - turn
        key = code.load(pairs, place * 2) ^ (0 if wanted > 0 else -1)
        with code.when((turn < abs(wanted)) | (key.to(UINT64) < worst.get().to(UINT64))):
            held.set(code.lesser(turn + 1, abs(wanted)))
            gap = Variable(held.get() - 1)
            with code.block(repeat=True) as found_if:
                found_if(gap.get().equals(0))
                found_if(code.load(best, gap.get() * 2 - 2).to(UINT64) <= key.to(UINT64))
                code.store(best, gap.get() * 2, code.load(best, gap.get() * 2 - 2, INT64, 2))
                gap.set(gap.get() - 1)
            code.store(best, gap.get() * 2, code.vector([key, place]))
            worst.set(code.load(best, held.get() * 2 - 2))
    return best


@dataclass(frozen=True)
class Rows(Kernel):
    structure: Structure

    def emit(self, code: Code, *arguments: Register) -> None:
        block, frame, first, last, scratch = arguments
        terms = Terms(code, self.structure, Words.at(block, frame))
        (number,) = terms.numbers(RowWise)
        operation, dtype, (operand,), _ = terms.instructions[number]
        count, element_dtype = terms.sizes[1], terms.instructions[operand].dtype

        def finish(place: Place, result: Register) -> None:
            place.known[number] = result
            terms.compute(place, terms.numbers(Store))

        with code.loop(first, last) as row:
            sorts, multiplies = (isinstance(operation, x) for x in (SortingOrder, RunningProduct))
            identity = 1 if multiplies else 0
            total = Variable(code.constant(identity, FLOAT64 if dtype in FLOATS else dtype))
            with code.loop(0, count) as column:
                terms.compute(place := Place({0: row, 1: column}), [operand])
                if sorts:
                    code.store(scratch, column * 2, _key(place.known[operand]))
                    code.store(scratch, column * 2 + 1, column)
                else:
                    term = place.known[operand].to(total.get().dtype)
                    total.set(total.get() * term if multiplies else total.get() + term)
                    finish(place, total.get().to(dtype))
            if isinstance(operation, SortingOrder) and (wanted := operation.wanted):
                order = _select(code, scratch, count, wanted)
                with code.loop(0, code.lesser(count, abs(wanted))) as rank:
                    column = rank if wanted > 0 else count - 1 - rank
                    finish(Place({0: row, 1: column}), code.load(order, rank * 2 + 1))
            elif sorts:
                order = _sort(code, scratch, element_dtype.itemsize, count)
                with code.loop(0, count) as column:
                    finish(Place({0: row, 1: column}), code.load(order, column * 2 + 1))
