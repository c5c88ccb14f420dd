"""The kernels for a loop nest: elementwise work, reductions, gathers and scatters.

The size of a team, and so the order of a reduction, follows from the reduced axes alone.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from sporule_compiler.codegen import scalar
from sporule_compiler.codegen.code import Register, Variable
from sporule_compiler.codegen.cuda.code import LANES, WARP, DeviceCode
from sporule_compiler.codegen.cuda.kernels import DeviceKernel
from sporule_compiler.codegen.cuda.teams import (
    TEAM_SHARED_BYTES,
    Sum,
    Team,
    count_of,
    lanes_before,
    unravel,
    vectors_in,
)
from sporule_compiler.codegen.kernels import Words
from sporule_compiler.codegen.prologue import Word, ceiling, logarithm, maximum, minimum, product
from sporule_compiler.codegen.terms import Place, Sweep, Terms
from sporule_compiler.primitives.reductions import Reduce, ReduceSum
from sporule_compiler.schedule.nest import Store
from sporule_compiler.schedule.structure import Step, Structure
from sporule_runtime.abi import THREADS
from sporule_runtime.dtypes import BOOL

# The vectors that a thread reads before its team is worth doubling.
_ROW_SHARE = 4
_COLUMN_SHARE = 8
# The threads that keep a large card busy, and the most that share the places of one scatter.
_BUSY_THREADS = 1 << 16
_MOST_OWNERS = 1024
_GOLDEN_RATIO = 0x9E3779B97F4A7C15


def _place(terms: Terms, axes: Sequence[int], number: Register, outer: Place) -> Place:
    """The place with this number, among the positions on `axes` and the vectors on a lane axis."""
    positions = dict(zip(axes, unravel(number, _units(terms, axes))))
    place, axis = outer.inside(positions), terms.lane_axis
    if axis is None or axis not in axes:
        return place
    first = positions[axis] * LANES
    return place.in_lanes(axis, first, LANES, lanes_before(terms.sizes[axis], first))


def _units(terms: Terms, axes: Sequence[int]) -> list[Register]:
    return [vectors_in(terms.sizes[n]) if n == terms.lane_axis else terms.sizes[n] for n in axes]


def _count(structure: Structure, sizes: Sequence[Word], axes: Sequence[int]) -> Word:
    """The product of `_units`, as the host works it out."""
    return product(ceiling(sizes[n], LANES) if n == structure.lane_axis else sizes[n] for n in axes)


class Accumulator:
    def __init__(self, terms: Terms, number: int, width: int, is_long: bool) -> None:
        operation, dtype, (self.operand,), _ = terms.instructions[number]
        assert isinstance(operation, Reduce)
        self.combine = partial(scalar.apply, operation.combine, dtype)
        self.identity = terms.code.constant(operation.identity(dtype), dtype).splat(width)
        is_sum = is_long and isinstance(operation, ReduceSum) and dtype != BOOL
        self.value = Sum(self.identity) if is_sum else Variable(self.identity)

    def take(self, term: Register, mask: Register | None) -> None:
        term = term if mask is None else term.code.select(mask, term, self.identity)
        if isinstance(self.value, Sum):
            self.value.take(term)
        else:
            self.value.set(self.combine(self.value.get(), term))


@dataclass(frozen=True)
class Loops(DeviceKernel):
    """An item is a parallel position, or a vector of them. A long sweep is shared by a team."""

    structure: Structure

    @property
    def _has_teams(self) -> bool:
        return None in self.structure.reduced

    @property
    def shared_bytes(self) -> int:
        return TEAM_SHARED_BYTES if self._has_teams else 0

    def plan(self, sizes: Sequence[Word]) -> tuple[Word, Word]:
        """The count of blocks, and the word that precedes the terms' own."""
        structure = self.structure
        bits: Word = 0
        if self._has_teams and structure.reduction is not None:
            units = _count(structure, sizes, range(structure.parallel, len(sizes)))
            if structure.reduction.block is not None:
                units = ceiling(units, maximum(sizes[0], 1))
            if structure.reduction.along_rows:
                bits = logarithm(
                    minimum(maximum(minimum(units, WARP), units // _ROW_SHARE), THREADS)
                )
            else:
                bits = logarithm(minimum(units // _COLUMN_SHARE, WARP))
        threads = _count(structure, sizes, range(structure.parallel)) << bits
        return ceiling(threads, THREADS), bits

    def emit(self, code: DeviceCode, words: Words) -> None:
        structure, bits = self.structure, words.take()
        terms, parallel = Terms(code, structure, words), range(structure.parallel)
        along_rows = structure.reduction is not None and structure.reduction.along_rows
        team = Team(code, bits if self._has_teams else code.constant(0), along_rows)
        items = count_of(code, _units(terms, parallel))
        # A thread with no item still meets the others, so it reads the last and writes nothing.
        has_item = team.item < items

        def report(error: Register, index: Register) -> None:
            with code.when(has_item):
                words.report(error, index)

        terms.report = report
        place = _place(terms, parallel, code.lesser(team.item, items - 1), Place())
        sweeps, per_row = terms.sweeps(range(structure.parallel, len(terms.sizes)))
        for sweep in sweeps:
            terms.hoist(place, sweep.needs)
            self._sweep(terms, team, has_item, place, sweep, along_rows)
        if self._has_teams and per_row and len(per_row) < len(terms.numbers(Store)):
            # A store may overwrite what another member's last sweep has yet to read.
            code.barrier()
        with code.when(has_item & team.member.equals(0)):
            terms.compute(place, per_row)

    def _sweep(
        self,
        terms: Terms,
        team: Team,
        has_item: Register,
        place: Place,
        sweep: Sweep,
        along_rows: bool,
    ) -> None:
        code, structure = team.code, self.structure
        axes = range(structure.parallel, len(terms.sizes))
        width = LANES if along_rows else place.width
        totals = [Accumulator(terms, number, width, self._has_teams) for number in sweep.totals]

        def visit(inner: Place) -> None:
            terms.compute(inner, sweep.needs)
            for total in totals:
                total.take(inner.known[total.operand], inner.mask if along_rows else None)

        with code.when(has_item):
            if self._has_teams:
                start, stop = code.constant(0), count_of(code, _units(terms, axes))
                if structure.reduction is not None and structure.reduction.block is not None:
                    share = (stop + terms.sizes[0] - 1) // terms.sizes[0]
                    start = place.positions[0] * share
                    stop = code.lesser(start + share, stop)
                with code.loop(start + team.member, stop, team.size) as unit:
                    visit(_place(terms, axes, unit, place))
            else:
                for taps in itertools.product(*(range(size or 0) for size in structure.reduced)):
                    visit(place.inside(dict(zip(axes, map(code.constant, taps)))))
        for number, total in zip(sweep.totals, totals):
            own = total.value.get().fold(total.combine, 1 if along_rows else width)
            place.known[number] = team.total(own, total.combine) if self._has_teams else own


@dataclass(frozen=True)
class Scatter(DeviceKernel):
    """Each place is written by one thread, in order, so there is no atomic and no race.

    Positions can meet only along the axes that the store does not follow. Several threads walk
    those, and each keeps the places that hash to it.
    """

    structure: Structure

    def _axes(self) -> tuple[list[int], list[int]]:
        """The axes that the store's address follows, and the other axes."""
        (steps,) = (x.steps for x in self.structure.instructions if isinstance(x.operation, Store))
        assert steps is not None
        followed = [axis for axis, step in enumerate(steps) if step != Step.ZERO]
        return followed, [axis for axis in range(len(steps)) if axis not in followed]

    def plan(self, sizes: Sequence[Word]) -> tuple[Word, Word]:
        items, walk = (_count(self.structure, sizes, axes) for axes in self._axes())
        room = minimum(_BUSY_THREADS // maximum(items, 1), _MOST_OWNERS)
        owners = 1 << logarithm(minimum(walk, room))
        return ceiling(items * owners, THREADS), owners

    def emit(self, code: DeviceCode, words: Words) -> None:
        owners, terms = words.take(), Terms(code, self.structure, words)
        (followed, walked), (store,) = self._axes(), terms.numbers(Store)
        shift = terms.instructions[store].operands[1]
        items = count_of(code, _units(terms, followed))
        thread = code.block_index * THREADS + code.thread_index
        owner, outer = thread // items, _place(terms, followed, thread % items, Place())
        walk = count_of(code, _units(terms, walked))
        with code.when(owner < owners), code.loop(0, walk) as number:
            terms.compute(place := _place(terms, walked, number, outer), [shift])
            mixed = place.known[shift].lanes()[0] * _GOLDEN_RATIO >> 40
            with code.when((mixed & owners - 1).equals(owner)):
                terms.compute(place, [store])
