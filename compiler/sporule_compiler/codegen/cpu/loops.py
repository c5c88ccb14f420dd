"""The kernel for a loop nest: elementwise work, reductions, gathers and scatters.

An element's arithmetic never depends on its place in a vector or a task. Tails are masked vectors
of the same code, and the order of a reduction follows from the reduced axes alone.
"""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from sporule_compiler.codegen import scalar
from sporule_compiler.codegen.code import Code, Register, Variable
from sporule_compiler.codegen.cpu.tiles import CACHE_LINE
from sporule_compiler.codegen.kernels import Kernel, Words
from sporule_compiler.codegen.prologue import Word
from sporule_compiler.codegen.routines import Routine
from sporule_compiler.codegen.terms import Place, Terms
from sporule_compiler.primitives.elementwise import Elementwise, FusedMultiply, add
from sporule_compiler.primitives.reductions import Reduce, ReduceSum
from sporule_compiler.schedule.nest import Load, Position, Store, Tile
from sporule_compiler.schedule.structure import Step, Structure
from sporule_runtime.dtypes import BOOL, FLOAT32, FLOAT64, INT32, arithmetic_dtype

# A float32 sum is carried over to float64 after this many terms in each lane.
_ROW_RUN = 32
_COLUMN_RUN = 8
# A term this costly is kept in scratch memory for the later sweeps over its row.
_WORTH_KEEPING = 10
# Kept rows are written in whole vectors, which may overhang by this many bytes.
_OVERHANG = 256
_AHEAD = 4096
# Rows of at least this many elements are fetched along their length when their columns are summed.
_LONG_ROW = 256
# A transposing nest goes by tiles, so that it uses up each cache line that it fetches.
_TILE_SIDE = 32

# A row that is scattered to belongs to one of this many work items, by a hash of its place.
OWNERS = 256
_SCRAMBLER = 0x1E3779B97F4A7C15

_Span = tuple[Register, Register]


def cost_of(structure: Structure) -> int:
    operations = (instruction.operation for instruction in structure.instructions)
    return sum(item.cost if isinstance(item, Elementwise) else 1 for item in operations)


def scratch_bytes(structure: Structure, row: Word) -> Word:
    """The scratch memory for every term that could be kept between the sweeps over a row."""
    if structure.reduction != (True, None):
        return 0
    operations = (instruction.operation for instruction in structure.instructions)
    costly = sum(
        isinstance(item, Elementwise) and item.cost >= _WORTH_KEEPING for item in operations
    )
    return costly * (8 * row + _OVERHANG)


def is_sorted(structure: Structure) -> bool:
    return any(x.operation == Store(add, is_sorted=True) for x in structure.instructions)


def scratch_for_sums(row: Word) -> Word:
    """The scratch memory for the row that a sorted scatter is adding to."""
    return 8 * row + _OVERHANG


def holds_weights(structure: Structure) -> bool:
    """Whether unrolled taps have weights that a line of pixels shares, as in a depthwise layer.

    One vector of channels then goes along the line with its weights in registers, and the work
    items are whole pixels.
    """
    lanes = structure.parallel - 1
    if not structure.reduced or None in structure.reduced or not 0 < lanes == structure.lane_axis:
        return False
    loads = (x.steps for x in structure.instructions if isinstance(x.operation, Load) and x.steps)
    return any(
        x[lanes - 1 : lanes + 1] == (Step.ZERO, Step.ONE) and any(x[lanes + 1 :]) for x in loads
    )


@contextlib.contextmanager
def _runs(
    code: Code, sizes: Sequence[Register], span: tuple[Register, Register] | None
) -> Iterator[tuple[list[Register], Register, Register]]:
    """Walk a span of the row-major positions over `sizes`, or all of them.

    Yields the positions on the outer axes, and the start and stop of a run along the last axis.
    """
    with contextlib.ExitStack() as loops:
        if span is None:
            outer = [loops.enter_context(code.loop(0, size)) for size in sizes[:-1]]
            yield outer, code.constant(0), sizes[-1]
            return
        if len(sizes) == 1:
            yield [], *span
            return
        rest, starts = span[0], list[Variable]()
        for size in reversed(sizes[1:]):
            starts.insert(0, Variable(rest % size))
            rest = rest // size
        starts.insert(0, Variable(rest))
        remaining = Variable(span[1] - span[0])
        done_if = loops.enter_context(code.block())
        outer = []
        for start, size in zip(starts[:-1], sizes):
            begin = start.get()
            start.set(0)
            outer.append(loops.enter_context(code.loop(begin, size)))
        begin = starts[-1].get()
        starts[-1].set(0)
        stop = code.lesser(sizes[-1], begin + remaining.get())
        yield outer, begin, stop
        remaining.set(remaining.get() - (stop - begin))
        done_if(remaining.get() <= 0)


class _Accumulator:
    """The running result of one reduction, in `width` lanes."""

    def __init__(self, code: Code, terms: Terms, number: int, width: int, exact: bool = False):
        operation, self.dtype, (self.operand,), _ = terms.instructions[number]
        assert isinstance(operation, Reduce)
        if exact and isinstance(operation, ReduceSum) and self.dtype == FLOAT32:
            self.dtype = FLOAT64
        self.combine = partial(scalar.apply, operation.combine, self.dtype)
        self.identity = code.constant(operation.identity(self.dtype), self.dtype)
        self.width = width
        self.value = Variable(self.identity.splat(width))

    def take(self, term: Register, mask: Register | None = None) -> None:
        if mask is not None:
            term = term.code.select(mask, term, self.identity)
        starts = range(0, term.width, self.width)
        parts = [term.shuffle(range(n, n + self.width)) for n in starts] if starts[1:] else [term]
        for part in parts:
            self.value.set(self.combine(self.value.get(), part.to(self.dtype)))

    def add_product(self, a: Register, b: Register) -> None:
        self.value.set(a.code.fma(a, b, self.value.get()))

    def absorb(self, other: _Accumulator) -> None:
        self.take(other.value.get().fold(other.combine, self.width))


class _Emitter:
    def __init__(self, code: Code, structure: Structure, block: Register, frame: Register):
        self.code, self.structure = code, structure
        self.terms = terms = Terms(code, structure, Words.at(block, frame))
        self.stores = terms.numbers(Store)
        self.reduced_axes = range(structure.parallel, len(terms.sizes))
        # As many lanes as for float32, whatever the dtypes, so that fusion changes no sum's order.
        self.lanes = code.target.lanes(FLOAT32)
        # A row with a costly sweep is fetched during that, and prefetching slows a line of pixels.
        self.costly_sweep = None
        if structure.reduction == (True, None):
            costly = (n for n in terms.numbers(Elementwise) if self.is_costly(n))
            levels = (terms.level[n] for n in costly if structure.lane_axis in terms.axes[n])
            self.costly_sweep = next(levels, None)
        is_tiled = terms.numbers(Tile) or holds_weights(structure) or structure.transposes
        if not is_tiled and self.costly_sweep is None:
            terms.streams = self.prefetch
        self.lines, self.top, self.is_costly_sweep = 0, Place(), False
        # The part of each row to visit, if that is not all of it.
        self.span: _Span | None = None
        # The loads and stores whose next row the current sweep fetches.
        self.fetched: list[int] = []
        # What is known at each unrolled tap before the loop over the pixels starts.
        self.held: dict[tuple[int, ...], dict[int, Register]] = {}
        terms.hoist(self.top, self.stores)

    def is_costly(self, number: int) -> bool:
        operation = self.terms.instructions[number].operation
        return isinstance(operation, Elementwise) and operation.cost >= _WORTH_KEEPING

    def prefetch(self, number: int, address: Register) -> None:
        """The processor's own prefetcher stops at each page, and idles in a row's later sweeps."""
        code, terms, reduction = self.code, self.terms, self.structure.reduction
        is_tap = any(self.structure.reduced) and number not in self.stores
        fewest_axes = 2 if len(terms.sizes) > 1 else 1
        if not is_tap and len(terms.axes[number]) >= fewest_axes:
            ahead = code.constant(_AHEAD)
            if reduction and not reduction.along_rows:
                is_long = terms.step(number, len(terms.sizes) - 1) >= _LONG_ROW
                ahead = code.select(is_long, self.lines * CACHE_LINE, ahead)
            for line in range(self.lines):
                code.prefetch(address + ahead + line * CACHE_LINE)

    def streams(self) -> list[int]:
        """The loads and stores that have adjacent lanes."""
        return [
            number
            for number, (operation, _, _, steps) in enumerate(self.terms.instructions)
            if steps
            and operation in (Load(), Load(masked=True), Store())
            and steps[self.structure.lane_axis or 0] == Step.ONE
        ]

    def vectors(
        self,
        place: Place,
        start: Register,
        stop: Register,
        widths: Sequence[int],
        body: Callable[[Place], None],
    ) -> None:
        """Cover a run along the lane axis with vectors of each width in turn, then a masked one."""
        code, axis = self.code, self.structure.lane_axis
        assert axis is not None
        for width in widths:
            end = start + (stop - start & -width)
            self.lines = max(4 * width // CACHE_LINE, 1)
            with code.loop(start, end, width) as first:
                body(place.in_lanes(axis, first, width, None))
            start = end
        with code.loop(start, stop, self.lanes) as first:
            mask = code.lane_numbers(self.lanes, INT32) < (stop - first).to(INT32)
            body(place.in_lanes(axis, first, self.lanes, mask))

    def widths(self) -> list[int]:
        """Two vectors at once hide the latency of a running total, or of a long polynomial."""
        structure, axis = self.structure, self.structure.lane_axis
        assert axis is not None
        strided = any(
            item.steps and item.steps[axis] not in (Step.ZERO, Step.ONE)
            for item in structure.instructions
        )
        are_bytes = all(item.dtype.itemsize == 1 for item in structure.instructions)
        if are_bytes and not (strided or structure.reduction or self.terms.numbers(Position)):
            return [4 * self.lanes, self.lanes]
        is_costly = any(map(self.is_costly, self.terms.numbers(Elementwise)))
        if is_costly and not (strided or structure.reduction):
            return [2 * self.lanes]
        doubles = None in structure.reduced and not strided and cost_of(structure) < 40
        return [2 * self.lanes, self.lanes] if doubles else [self.lanes]

    def items(self, first: Register, last: Register, scratch: Register) -> None:
        """Emit the work on a span of the parallel positions."""
        code, parallel = self.code, self.structure.parallel
        if not parallel:
            self.row(self.top, scratch)
            return
        if self.structure.transposes:
            self.tiles(first, last, scratch)
            return
        sizes, by_lines = self.terms.sizes, holds_weights(self.structure)
        walked = sizes[: parallel - 1] if by_lines else sizes[:parallel]
        with _runs(code, walked, (first, last)) as (outer, start, stop):
            place = self.top.inside(dict(enumerate(outer)))
            self.terms.hoist(place, self.stores)
            if by_lines:
                line = partial(self.line, (start, stop), self.interior(place, start, stop), scratch)
                self.vectors(place, code.constant(0), sizes[parallel - 1], [self.lanes], line)
            elif self.structure.lane_axis == parallel - 1:
                self.vectors(place, start, stop, self.widths(), partial(self.row, scratch=scratch))
            else:
                with code.loop(start, stop) as position:
                    self.row(place.inside({parallel - 1: position}), scratch)

    def tiles(self, first: Register, last: Register, scratch: Register) -> None:
        code, (*sizes, length) = self.code, self.terms.sizes
        row = Variable(first // length)
        with _runs(code, sizes, (row.get(), (last + length - 1) // length)) as (outer, start, stop):
            before = row.get() - start
            row.set(before + stop)
            with (
                code.loop(start, stop, _TILE_SIDE) as top,
                code.loop(0, length, _TILE_SIDE) as left,
                code.loop(top, code.lesser(top + _TILE_SIDE, stop)) as inner,
            ):
                place, done = (
                    self.top.inside(dict(enumerate([*outer, inner]))),
                    (before + inner) * length,
                )
                self.terms.hoist(place, self.stores)
                begin, end = (
                    code.greater(left, first - done),
                    code.lesser(left + _TILE_SIDE, length),
                )
                end = code.greater(begin, code.lesser(end, last - done))
                self.vectors(place, begin, end, self.widths(), partial(self.row, scratch=scratch))

    def owned_rows(self, first: Register, last: Register, scratch: Register) -> None:
        """Emit a scatter's work on those of its rows whose owners are `first` to `last`."""
        code, terms, (store,) = self.code, self.terms, self.stores
        # The place of the row before. No row has this one.
        latest = Variable(code.constant(1 << 62))
        with _runs(code, terms.sizes, None) as (outer, start, stop):
            place, shift = self.top.inside(dict(enumerate(outer))), terms.instructions[store][2][1]
            terms.hoist(place, self.stores)
            owner = place.known[shift] * _SCRAMBLER >> 40 & OWNERS - 1
            if is_sorted(self.structure):
                terms.carry = partial(self.carry, scratch, place.known[shift].equals(latest.get()))
                latest.set(place.known[shift])
            with code.when((owner >= first) & (owner < last)):
                self.vectors(place, start, stop, self.widths(), partial(self.row, scratch=scratch))

    def carry(
        self, sums: Register, continues: Register, place: Place, old: Register, term: Register
    ) -> Register:
        code, column = self.code, place.positions[1]
        carried = code.load(sums, column, FLOAT64, place.width)
        total = code.select(continues, carried, old.to(FLOAT64)) + term.to(FLOAT64)
        code.store(sums, column, total)
        return total.to(FLOAT32)

    def taps(self, place: Place) -> Iterator[tuple[tuple[int, ...], Place]]:
        for taps in itertools.product(*(range(size or 0) for size in self.structure.reduced)):
            yield taps, place.inside(dict(zip(self.reduced_axes, map(self.code.constant, taps))))

    def guards(self) -> list[int]:
        axes = self.terms.axes
        return [n for n in self.terms.guards() if self.structure.lane_axis not in axes[n]]

    def interior(self, place: Place, start: Register, stop: Register) -> _Span:
        """The pixels of a line whose windows touch no padding."""
        code, guards = self.code, self.guards()
        low, high = Variable(start), Variable(stop)
        for end, inward in ((low, 1), (high, -1)):
            with code.block(repeat=True) as found_if:
                found_if(low.get() >= high.get())
                inside = code.constant(True, BOOL)
                pixel = place.inside({self.structure.parallel - 2: end.get() + min(inward, 0)})
                for _, inner in self.taps(pixel):
                    self.terms.compute(inner, guards)
                    for number in guards:
                        inside &= inner.known[number]
                found_if(inside)
                end.set(end.get() + inward)
        return low.get(), high.get()

    def line(self, whole: _Span, interior: _Span, scratch: Register, place: Place) -> None:
        code, terms, axis = self.code, self.terms, self.structure.parallel - 2
        terms.hoist(place, self.stores)
        for taps, inner in self.taps(place):
            terms.hoist(inner, self.stores)
            self.held[taps] = inner.known
        (start, stop), (low, high), guards = whole, interior, self.guards()
        with code.loop(low, high) as position:
            pixel = place.inside({axis: position})
            pixel.known |= dict.fromkeys(guards, code.constant(True, BOOL))
            self.row(pixel, scratch)
        if guards:
            with code.loop(start, stop - (high - low)) as count:
                position = code.select(count < low, count, count + (high - low))
                self.row(place.inside({axis: position}), scratch)

    def row(self, place: Place, scratch: Register) -> None:
        """Emit the sweeps at one parallel position, or at one vector of them."""
        terms = self.terms
        sweeps, per_row = terms.sweeps(self.reduced_axes)
        reductions = terms.numbers(Reduce)
        kept: dict[int, Register] = {}
        for level, (totals, needs) in enumerate(sweeps):
            terms.hoist(place, needs)
            known = [*place.known, *kept]
            still_needed = (n for sweep in sweeps[level + 1 :] for n in sweep.needs)
            later = terms.needed_by(still_needed, [*known, *reductions])
            keep = {}
            for number in set(terms.needed_by(needs, known)).intersection(later):
                if self.is_costly(number) and self.structure.reduction == (True, None):
                    keep[number] = scratch
                    scratch = scratch + (self.row_length() * 8 + _OVERHANG)
            self.is_costly_sweep = level == self.costly_sweep
            self.fetched = self.streams() if self.is_costly_sweep else []
            self.sweep(place, totals, partial(self.element, needs, dict(kept), keep))
            kept |= keep
        terms.compute(place, per_row)

    def row_length(self) -> Register:
        sizes = self.terms.sizes[self.structure.parallel :]
        return math.prod(sizes[1:], start=sizes[0])

    def element(
        self, needs: list[int], kept: dict[int, Register], keep: dict[int, Register], place: Place
    ) -> None:
        code, terms = self.code, self.terms
        index = code.constant(0)
        if kept or keep:
            for axis in self.reduced_axes:
                index = index * terms.sizes[axis] + place.positions[axis]
        for number, address in kept.items():
            dtype = arithmetic_dtype(terms.instructions[number].dtype)
            varies = self.structure.lane_axis in terms.axes[number]
            place.known[number] = code.load(address, index, dtype, place.width if varies else 1)
        if place.mask is None:
            for number in self.fetched:
                self.prefetch(number, terms.address(place, number))
        terms.compute(place, needs)
        for number, address in keep.items():
            code.store(address, index, place.known[number].splat(place.width))

    def sweep(self, place: Place, numbers: list[int], element: Callable[[Place], None]) -> None:
        """Visit the reduced positions, and leave the reductions `numbers` known at `place`."""
        code, terms, structure = self.code, self.terms, self.structure
        assert structure.reduction is not None
        along_rows, block = structure.reduction
        width = self.lanes if along_rows else place.width

        def accumulators(width: int, exact: bool = False) -> list[_Accumulator]:
            return [_Accumulator(code, terms, number, width, exact) for number in numbers]

        def visit(into: list[_Accumulator], inner: Place) -> None:
            element(inner)
            for accumulator in into:
                operation, _, factors, _ = terms.instructions[accumulator.operand]
                if isinstance(operation, FusedMultiply) and not along_rows:
                    accumulator.add_product(*(inner.known[number] for number in factors))
                else:
                    mask = inner.mask if along_rows else None
                    accumulator.take(inner.known[accumulator.operand], mask)

        if None not in structure.reduced:
            totals = accumulators(width)
            for taps, inner in self.taps(place):
                inner.known = self.held.get(taps, {}) | inner.known
                visit(totals, inner)
        else:
            totals, span = accumulators(width, exact=True), self.span
            if block is not None:
                begin = place.positions[0] * block
                span = begin, code.lesser(begin + block, self.row_length())
            run = 2 * self.lanes * _ROW_RUN if along_rows else _COLUMN_RUN
            with _runs(code, terms.sizes[structure.parallel :], span) as (outer, start, stop):
                line = place.inside(dict(zip(self.reduced_axes, outer)))
                # Leaving out the start of a row must not move the runs.
                with code.loop(start & -run if self.span else start, stop, run) as begin:
                    last, partials = code.lesser(begin + run, stop), accumulators(width)
                    first = code.greater(begin, start) if self.span else begin
                    if along_rows:
                        doubled = accumulators(2 * width)
                        body = lambda at: visit(partials if at.width == width else doubled, at)  # noqa: E731
                        # More vectors at once hide more latency. They are still added in pairs.
                        counts = (4, 2) if self.is_costly_sweep else (2,)
                        self.vectors(line, first, last, [n * width for n in counts], body)
                        for narrow, wide in zip(partials, doubled):
                            narrow.absorb(wide)
                    else:
                        with code.loop(first, last) as position:
                            visit(partials, line.inside({self.reduced_axes[-1]: position}))
                    for total, part in zip(totals, partials):
                        total.absorb(part)
        for number, total in zip(numbers, totals):
            result = total.value.get().fold(total.combine, 1 if along_rows else width)
            place.known[number] = result.to(terms.instructions[number].dtype)


@dataclass(frozen=True)
class Loops(Kernel):
    """The kernel of a loop nest. Its work items are the parallel positions.

    If the nest `holds_weights`, they are whole pixels, and do not count the channels.
    """

    structure: Structure

    def emit(self, code: Code, *arguments: Register) -> None:
        block, frame, first, last, scratch = arguments
        _Emitter(code, self.structure, block, frame).items(first, last, scratch)


@dataclass(frozen=True)
class ScatterRows(Kernel):
    """A scatter whose lanes share one index. Its work items are the `OWNERS` of the rows.

    Each task goes through all the indices in order, so a row's terms come as they do on one thread.
    """

    structure: Structure

    def emit(self, code: Code, *arguments: Register) -> None:
        block, frame, first, last, scratch = arguments
        _Emitter(code, self.structure, block, frame).owned_rows(first, last, scratch)


@dataclass(frozen=True)
class PartsOfRows(Routine):
    """`Loops` for a nest that reduces one axis, over columns `start` to `stop` of each row."""

    structure: Structure

    parameters = (*Kernel.parameters, "start", "stop")

    def emit(self, code: Code, *arguments: Register) -> None:
        block, frame, first, last, scratch, start, stop = arguments
        emitter = _Emitter(code, self.structure, block, frame)
        emitter.span = start, stop
        emitter.items(first, last, scratch)


@dataclass(frozen=True)
class Epilogue(Routine):
    """Finishes rows `first` to `last` and columns `start` to `stop` of a contraction.

    They lie at `tile`, with rows `pitch` elements apart.
    """

    structure: Structure

    parameters = ("block", "frame", "first", "last", "start", "stop", "tile", "pitch")

    def emit(self, code: Code, *arguments: Register) -> None:
        block, frame, first, last, start, stop, tile, pitch = arguments
        emitter = _Emitter(code, self.structure, block, frame)
        terms, columns = emitter.terms, self.structure.parallel - 1
        dtype = terms.instructions[terms.numbers(Tile)[0]].dtype
        row = Variable(-start)
        terms.tile = lambda at: code.load(tile, row.get() + at.positions[columns], dtype, at.width)
        sizes = terms.sizes[:columns] or [code.constant(1)]
        with (
            _runs(code, sizes, (first, last)) as (outer, begin, end),
            code.loop(begin, end) as inner,
        ):
            place = emitter.top.inside(dict(zip(range(columns), [*outer, inner])))
            terms.hoist(place, emitter.stores)
            body = partial(terms.compute, targets=emitter.stores)
            emitter.vectors(place, start, stop, emitter.widths(), body)
            row.set(row.get() + pitch)
