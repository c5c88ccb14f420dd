"""Emits the terms of a nest at one place in its loops."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from sporule_compiler.codegen import scalar
from sporule_compiler.codegen.code import Code, Register, Variable
from sporule_compiler.codegen.kernels import Words
from sporule_compiler.primitives.elementwise import Elementwise, Less
from sporule_compiler.primitives.reductions import Reduce
from sporule_compiler.schedule.nest import Argument, Check, Load, Position, Store, Tile
from sporule_compiler.schedule.structure import SHUFFLED, Step, Structure
from sporule_runtime.dtypes import BOOL, FLOAT64, FLOATS, INT32, UINT64, arithmetic_dtype


@dataclass
class Place:
    """A point inside some of the loops, and the terms that have been computed on the way there."""

    positions: dict[int, Register] = field(default_factory=dict)
    known: dict[int, Register] = field(default_factory=dict)
    # Once inside the loop over the lane axis: how many lanes there are, and which are in use.
    width: int = 1
    mask: Register | None = None

    def inside(self, positions: dict[int, Register]) -> Place:
        return Place(self.positions | positions, dict(self.known), self.width, self.mask)

    def in_lanes(self, axis: int, first: Register, width: int, mask: Register | None) -> Place:
        return Place(self.positions | {axis: first}, dict(self.known), width, mask)


@dataclass
class _Operands:
    """An instruction's share of the argument block."""

    address: Register
    offset: Register
    steps: dict[int, Register]
    word: Register


class Sweep(NamedTuple):
    """The reductions that one pass finishes, and what it computes at each element."""

    totals: list[int]
    needs: list[int]


class _Run:
    """The adjacent elements among which some lanes lie, a known step apart."""

    def __init__(self, step: int, lanes: int) -> None:
        self._step, self.width, self.start = (
            abs(step),
            abs(step) * lanes,
            min(0, step * (lanes - 1)),
        )
        self.places = [lane * step - self.start for lane in range(lanes)]

    def spread(self, lanes: Register) -> Register:
        return lanes.shuffle([self.places.index(n - n % self._step) for n in range(self.width)])

    def mask(self, code: Code, lanes: Register | None) -> Register | None:
        spread = None if lanes is None else self.spread(lanes.splat(len(self.places)))
        if self._step == 1:
            return spread
        used = (code.lane_numbers(self.width, INT32) % self._step).equals(0)
        return used if spread is None else used & spread


class Terms:
    """Emits a nest's instructions, each of which is known by its number."""

    def __init__(self, code: Code, structure: Structure, words: Words):
        self.code, self.report = code, words.report
        self.instructions, self.lane_axis = structure.instructions, structure.lane_axis
        # Gives the contraction's result at a place. Only an epilogue has one.
        self.tile: Callable[[Place], Register] | None = None
        # This is called with the address of each whole vector that a term reads or writes.
        self.streams: Callable[[int, Register], None] = lambda number, address: None
        # Adds a sorted scatter's term to what its place holds.
        self.carry: Callable[[Place, Register, Register], Register] | None = None
        self.sizes = [words.take() for _ in range(structure.parallel + len(structure.reduced))]
        self._given: list[_Operands] = []
        # For each instruction, the axes that it varies along and the sweeps that must precede it.
        self.axes: list[set[int]] = []
        self.level: list[int] = []
        zero = code.constant(0)
        for operation, _, operands, steps in self.instructions:
            given = _Operands(zero, zero, {}, zero)
            if isinstance(operation, Load | Store):
                given.address = words.address()
            if steps is not None:
                given.offset = words.take()
                for axis, step in enumerate(steps):
                    if step != Step.ZERO:
                        given.steps[axis] = (
                            words.take() if step == Step.GIVEN else zero + step.value
                        )
            if isinstance(operation, Argument | Check):
                given.word = words.take()
            self._given.append(given)
            whole_row = isinstance(operation, Reduce | Tile)
            axes = set(given.steps).union(*(self.axes[operand] for operand in operands))
            self.axes.append(set(range(structure.parallel)) if whole_row else axes)
            level = max((self.level[operand] for operand in operands), default=0)
            self.level.append(level + 1 if isinstance(operation, Reduce) else level)

    def numbers(self, kind: type) -> list[int]:
        return [n for n, item in enumerate(self.instructions) if isinstance(item.operation, kind)]

    def guards(self) -> list[int]:
        """The tests of a position against a bound. Each holds in one span along any axis."""
        kinds = [type(item.operation) for item in self.instructions]
        operands = ((n, self.instructions[n].operands) for n in self.numbers(Less))
        return [
            number
            for number, (left, right) in operands
            if (kinds[left], kinds[right]) == (Position, Argument)
            and self.instructions[left].dtype == UINT64
        ]

    def sweeps(self, reduced_axes: range) -> tuple[list[Sweep], list[int]]:
        """The passes over the reduced axes, in order, and the stores that follow the last."""
        stores = self.numbers(Store)
        per_element = [n for n in stores if not self.axes[n].isdisjoint(reduced_axes)]
        sweeps = []
        for level in range(max(self.level) + 1):
            totals = [n for n in self.numbers(Reduce) if self.level[n] == level + 1]
            needs = [self.instructions[n].operands[0] for n in totals]
            needs += [n for n in per_element if self.level[n] == level]
            if needs:
                sweeps.append(Sweep(totals, needs))
        return sweeps, [n for n in stores if n not in per_element]

    def needed_by(self, targets: Iterable[int], known: Iterable[int] = ()) -> list[int]:
        """`targets` and the instructions that they use, short of the `known` ones, in order."""
        needed, stop = set(targets), set(known)
        for number in reversed(range(len(self.instructions))):
            if number in needed and number not in stop:
                needed.update(self.instructions[number].operands)
        return sorted(needed - stop)

    def hoist(self, place: Place, targets: Iterable[int]) -> None:
        """Compute what `targets` need that no loop inside `place` can change."""
        for number in self.needed_by(targets, place.known):
            operation, _, operands, _ = self.instructions[number]
            if isinstance(operation, Reduce | Store) or not self.axes[number] <= set(
                place.positions
            ):
                continue
            if all(operand in place.known for operand in operands):
                place.known[number] = self._compute(place, number)

    def compute(self, place: Place, targets: Iterable[int]) -> None:
        """Compute `targets`. Stores come last, because one may overwrite what another reads."""
        needed = self.needed_by(targets, place.known)
        stores = [n for n in needed if isinstance(self.instructions[n].operation, Store)]
        for number in needed:
            if number not in stores:
                place.known[number] = self._compute(place, number)
        for number in stores:
            self._store(place, number)

    def _compute(self, place: Place, number: int) -> Register:
        operation, dtype, operands, _ = self.instructions[number]
        values, given = [place.known[operand] for operand in operands], self._given[number]
        match operation:
            case Elementwise():
                return scalar.apply(operation, dtype, *values)
            case Argument():
                if dtype not in FLOATS:
                    return given.word.to(dtype)
                bits = given.word if dtype == FLOAT64 else given.word.to(INT32)
                return bits.bits_as(arithmetic_dtype(dtype))
            case Position():
                first = self._index(place, number).to(dtype)
                if self.lane_axis not in given.steps:
                    return first
                step = given.steps[self.lane_axis].to(dtype)
                return first + self.code.lane_numbers(place.width, dtype) * step
            case Load(masked, shifted):
                mask, shift = values[0] if masked else None, values[-1] if shifted else None
                return scalar.from_storage(self._load(place, number, mask, shift), dtype)
            case Check(wraps):
                return self._check(place, given.word, wraps, *values)
        assert isinstance(operation, Tile) and self.tile is not None, operation
        return self.tile(place)

    def address(self, place: Place, number: int) -> Register:
        """The address of a load or a store whose index does not come from data."""
        size = self.instructions[number].dtype.itemsize
        return self._given[number].address + self._index(place, number) * size

    def step(self, number: int, axis: int) -> Register:
        return self._given[number].steps.get(axis, self.code.constant(0))

    def _index(self, place: Place, number: int) -> Register:
        index = self._given[number].offset
        for axis, step in self._given[number].steps.items():
            index = index + place.positions[axis] * step
        return index

    def _lane_step(self, number: int) -> tuple[Step, Register]:
        steps = self.instructions[number].steps
        if steps is None or self.lane_axis is None or steps[self.lane_axis] == Step.ZERO:
            return Step.ZERO, self.code.constant(0)
        return steps[self.lane_axis], self._given[number].steps[self.lane_axis]

    def _load(
        self, place: Place, number: int, mask: Register | None, shift: Register | None
    ) -> Register:
        code, address = self.code, self._given[number].address
        dtype = scalar.storage_dtype(self.instructions[number].dtype)
        index = self._index(place, number) if shift is None else self._index(place, number) + shift
        if self.lane_axis not in self.axes[number] or place.width == 1:
            return code.load(address, index, dtype, 1, mask)
        width, (kind, step) = place.width, self._lane_step(number)
        if place.mask is not None:
            mask = place.mask if mask is None else mask & place.mask
        if kind == Step.ONE and index.width == 1:
            if mask is None and shift is None:
                self.streams(number, address + index * dtype.itemsize)
            return code.load(address, index, dtype, width, mask)

        if kind not in (Step.ZERO, Step.GIVEN) and index.width == 1:
            run = _Run(kind, width)
            mask = run.mask(code, mask)
            return code.load(address, index + run.start, dtype, run.width, mask).shuffle(run.places)

        if kind == Step.ZERO or index.width > 1 or mask is not None:
            return code.load(address, index + code.lane_numbers(width) * step, dtype, width, mask)
        # A dynamic broadcast has a step of 0 or 1 that is known only now.
        result = Variable(code.constant(0, dtype).splat(width))
        with code.block() as done_if:
            for special, lanes in ((1, width), (0, 1)):
                with code.when(step.equals(special)):
                    result.set(code.load(address, index, dtype, lanes))
                    done_if(code.constant(True, BOOL))
            # LLVM would work out a vector of addresses, and take it apart again.
            result.set(
                code.vector([code.load(address, index + step * n, dtype) for n in range(width)])
            )
        return result.get()

    def _store(self, place: Place, number: int) -> None:
        operation, dtype, operands, _ = self.instructions[number]
        assert isinstance(operation, Store)
        code, address = self.code, self._given[number].address
        value, *shift = (place.known[operand] for operand in operands)
        index = sum(shift, self._index(place, number))
        kind, step = self._lane_step(number)
        width, mask = (1, None) if kind == Step.ZERO else (place.width, place.mask)
        # Without AVX-512, a masked store takes longer than storing each lane does.
        is_spread = kind == Step.BACK or (kind in SHUFFLED and "avx512f" in code.target.features)
        if is_spread and width > 1 and not shift:
            run = _Run(kind, width)
            value = run.spread(scalar.to_storage(value, dtype).splat(width))
            code.store(address, index + run.start, value, run.mask(code, mask))
            return
        if kind not in (Step.ZERO, Step.ONE) and mask is None and not (shift or operation.combine):
            for n, lane in enumerate(scalar.to_storage(value, dtype).splat(width).lanes()):
                code.store(address, index + step * n, lane)
            return
        if kind not in (Step.ZERO, Step.ONE):
            index = index + code.lane_numbers(width) * step
        elif kind == Step.ONE and mask is None and not shift:
            self.streams(number, address + index * dtype.itemsize)
        if operation.combine:
            old = code.load(address, index, dtype, width, mask)
            if self.carry:
                value = self.carry(place, old, value)
            else:
                value = scalar.apply(operation.combine, dtype, old, value)
        code.store(address, index, scalar.to_storage(value, dtype).splat(width), mask)

    def _check(
        self, place: Place, error: Register, wraps: bool, index: Register, size: Register
    ) -> Register:
        code = self.code
        position = code.select(index < 0, index + size, index) if wraps else index
        bad = (position < 0) | (position >= size)
        if place.mask is not None and bad.width > 1:
            bad = bad & place.mask
        with code.when(bad.fold(lambda a, b: a | b)):
            bad_index = code.select(bad, index, 0).fold(lambda a, b: code.select(a.equals(0), b, a))
            self.report(error, bad_index)
        return position
