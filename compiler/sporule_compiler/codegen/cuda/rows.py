"""The kernels for running sums and for sorting."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass

from sporule_compiler.codegen.code import Register, Variable
from sporule_compiler.codegen.cuda.code import DeviceCode
from sporule_compiler.codegen.cuda.kernels import DeviceKernel
from sporule_compiler.codegen.cuda.teams import TEAM_SHARED_BYTES, Sum, Team
from sporule_compiler.codegen.kernels import Words
from sporule_compiler.codegen.prologue import Word, ceiling, logarithm, minimum
from sporule_compiler.codegen.terms import Place, Terms
from sporule_compiler.primitives.rows import RowWise, RunningProduct
from sporule_compiler.schedule.nest import Store
from sporule_compiler.schedule.structure import Structure
from sporule_runtime.abi import THREADS


class _Rows(Terms):
    def element(self, row: Register, column: Register) -> Register:
        (operand,) = self.instructions[self.numbers(RowWise)[0]].operands
        self.compute(place := Place({0: row, 1: column}), [operand])
        return place.known[operand]

    def finish(self, row: Register, column: Register, result: Register) -> None:
        place = Place({0: row, 1: column}, {self.numbers(RowWise)[0]: result})
        self.compute(place, self.numbers(Store))


@dataclass(frozen=True)
class Scan(DeviceKernel):
    """A team goes along a row, with an element for each member at a time."""

    structure: Structure

    @property
    def shared_bytes(self) -> int:
        return TEAM_SHARED_BYTES

    def plan(self, sizes: Sequence[Word]) -> tuple[Word, Word]:
        bits = logarithm(minimum(sizes[1], THREADS))
        return ceiling(sizes[0] << bits, THREADS), bits

    def emit(self, code: DeviceCode, words: Words) -> None:
        team, terms = Team(code, words.take(), adjacent=True), _Rows(code, self.structure, words)
        rows, count = terms.sizes
        operation, dtype, *_ = terms.instructions[terms.numbers(RowWise)[0]]
        multiplies = isinstance(operation, RunningProduct)
        combine = operator.mul if multiplies else operator.add
        neutral = code.constant(1 if multiplies else 0, dtype)
        before = Variable(neutral) if multiplies else Sum(neutral)
        with code.loop(0, count, team.size) as start:
            column = start + team.member
            exists, running = (team.item < rows) & (column < count), Variable(neutral)
            with code.when(exists):
                running.set(terms.element(team.item, column))
            total = Variable(running.get())
            with team.rounds() as distance:
                other = team.exchange(total.get(), distance)
                follows = (team.member & distance).differs(0)
                running.set(code.select(follows, combine(other, running.get()), running.get()))
                total.set(combine(total.get(), other))
            with code.when(exists):
                terms.finish(team.item, column, combine(before.get(), running.get()))
            if isinstance(before, Sum):
                before.take(total.get())
            else:
                before.set(before.get() * total.get())


@dataclass(frozen=True)
class Merge(DeviceKernel):
    """One round of a merge sort. Each element finds its place by a search of the other run.

    Its words are the length of a run, and the positions before and after the round.
    """

    structure: Structure

    def emit(self, code: DeviceCode, words: Words) -> None:
        length, source, target = words.take(), words.address(), words.address()
        terms = _Rows(code, self.structure, words)
        rows, count = terms.sizes
        thread = code.block_index * THREADS + code.thread_index
        row, column = thread // count, thread % count

        def position_at(place: Register) -> Register:
            stored = code.load(source, row * count + place, mask=length > 1)
            return code.select(length > 1, stored, place)

        with code.when(row < rows):
            position = position_at(column)
            key, is_second = terms.element(row, position), (column & length).differs(0)
            other_run = code.lesser(column & -length ^ length, count)
            low, high = Variable(other_run), Variable(code.lesser(other_run + length, count))
            with code.block(repeat=True) as found_if:
                found_if(low.get() >= high.get())
                middle = low.get() + high.get() >> 1
                other = terms.element(row, position_at(middle))
                a, b = code.select(is_second, other, key), code.select(is_second, key, other)
                # The second run's element goes first only if it is less. NaN comes last.
                swaps = (b < a) | (a.differs(a) & b.equals(b))
                precedes = swaps ^ is_second
                low.set(code.select(precedes, middle + 1, low.get()))
                high.set(code.select(precedes, high.get(), middle))
            place = (column & ~length) + low.get() - other_run
            with code.either(length * 2 >= count) as (last_round, earlier):
                with last_round:
                    terms.finish(row, place, position)
                with earlier:
                    code.store(target, row * count + place, position)
