"""The kernel that takes tiles of attention's scores through a chain, so they stay in shared memory.

A launch has one goal: the totals of one sweep along the rows, or one product with the scores. For
each tile it computes again the products that make the scores, and the terms that the user wrote on
the way to that goal. Totals of earlier sweeps come from memory. That takes more arithmetic than a
running maximum would, but it serves any mask, dropout and rounding, forward and backward.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sporule_compiler.codegen import scalar
from sporule_compiler.codegen.code import Register
from sporule_compiler.codegen.cuda.code import LANES, WARP, DeviceCode
from sporule_compiler.codegen.cuda.contraction import each_result, finish, read_results
from sporule_compiler.codegen.cuda.factors import Access, Divisors, Factor, Resident, Source, Stream
from sporule_compiler.codegen.cuda.kernels import DeviceKernel
from sporule_compiler.codegen.cuda.loops import Accumulator
from sporule_compiler.codegen.cuda.teams import lanes_before
from sporule_compiler.codegen.cuda.tiles import Sums, Tiling
from sporule_compiler.codegen.kernels import Words
from sporule_compiler.codegen.terms import Place, Terms
from sporule_compiler.primitives.reductions import Reduce
from sporule_compiler.schedule.chains import Link
from sporule_compiler.schedule.nest import Tile
from sporule_compiler.schedule.structure import Structure
from sporule_runtime.abi import THREADS
from sporule_runtime.dtypes import INT64, UINT32, arithmetic_dtype

# The rows and the columns of a tile of scores.
TILE = 64


class Value(NamedTuple):
    """An instruction of a member of the chain."""

    member: int
    number: int


class Multiplication(NamedTuple):
    tiling: Tiling
    left: Access
    right: Access


class Member(NamedTuple):
    """Its arguments are its factors', its rows' divisors, the memory of its totals, and its own."""

    structure: Structure
    link: Link
    # For each load of scores, the value that an earlier member stored there.
    sources: tuple[tuple[int, Value], ...]
    product: Multiplication | None

    @property
    def totals(self) -> list[int]:
        instructions = enumerate(self.structure.instructions)
        return [number for number, x in instructions if isinstance(x.operation, Reduce)]

    @property
    def row_axes(self) -> int:
        """The last axis of a nest of elements may hold several rows."""
        structure = self.structure
        return structure.parallel + len(structure.reduced) - (self.link != Link.ELEMENTS)


def reached(members: Sequence[Member], values: Iterable[Value]) -> list[Value]:
    """The instructions that these values need, in order. Totals are read, so they need none."""
    found, pending = set[Value](), list(values)
    while pending:
        if (value := pending.pop()) not in found:
            found.add(value)
            member = members[value.member]
            operation, _, operands, _ = member.structure.instructions[value.number]
            pending += [source for number, source in member.sources if number == value.number]
            if not isinstance(operation, Reduce):
                pending += [Value(value.member, operand) for operand in operands]
    return sorted(found)


class _Given:
    """A member's arguments."""

    def __init__(self, code: DeviceCode, member: Member, words: Words) -> None:
        self.factors = [Factor(x, words) for x in member.product[1:]] if member.product else []
        self.divisors = Divisors(member.row_axes, words)
        self.rows_in_last_axis = words.take()
        self.totals = {number: words.address() for number in member.totals}
        self.terms = Terms(code, member.structure, words)


@dataclass(frozen=True)
class ChainPass(DeviceKernel):
    """Its arguments are the rows and the columns of a matrix, the blocks that share the same ones,
    the span's two addresses if it has one, and each member's.

    The last member is the goal. If that is a product, `values` is its factor. Otherwise they are
    the totals to finish, and `stores` are its stores of a whole row that follow them.
    """

    is_large = True

    members: tuple[Member, ...]
    values: tuple[Value, ...]
    stores: tuple[int, ...]
    has_span: bool

    @property
    def goal(self) -> Member:
        return self.members[-1]

    @property
    def targets(self) -> list[Value]:
        """What it needs at each score."""
        if self.goal.product:
            return list(self.values)
        instructions = self.goal.structure.instructions
        return [Value(member, instructions[number].operands[0]) for member, number in self.values]

    @property
    def places(self) -> tuple[dict[int, int], int, int]:
        """Where in shared memory each product of scores is, then the goal's factor, and the end.

        The last product's results take the place of the slabs, which come first.
        """
        makers = [
            member
            for member, number in reached(self.members, self.targets)
            if isinstance(self.members[member].structure.instructions[number].operation, Tile)
        ]
        tilings = [x.product.tiling for x in self.members if x.product]
        end, places = max((tiling.shared_bytes for tiling in tilings), default=0), {}
        for member in makers[:-1]:
            places[member], end = end, end + 4 * TILE**2
        own = TILE**2 * self.goal.product.tiling.dtype.itemsize if self.goal.product else 0
        return places | dict.fromkeys(makers[-1:], 0), end, end + own

    @property
    def shared_bytes(self) -> int:
        return self.places[2]

    def emit(self, code: DeviceCode, words: Words) -> None:
        block = _Block(self, code, words)
        if self.goal.product:
            block.multiply(self.goal.product)
        else:
            block.reduce()


class _Row(NamedTuple):
    # Within the tile, through all the batches, and whether there is such a row.
    inner: Register
    flat: Register
    exists: Register
    # For each member, its positions on its axes, of which the last is that of the first column.
    positions: dict[int, list[Register]]
    totals: dict[Value, Register]


class _Block:
    """It keeps some rows and walks the columns, unless its goal sums over the rows."""

    def __init__(self, kernel: ChainPass, code: DeviceCode, words: Words) -> None:
        self.kernel, self.code, self.walks_rows = kernel, code, kernel.goal.link.sums_rows
        self.rows, self.width, pieces = words.take(), words.take(), words.take()
        self.span = [words.address() for _ in range(2 * kernel.has_span)]
        self.given = [_Given(code, member, words) for member in kernel.members]
        kept = ((self.width if self.walks_rows else self.rows) - 1) // TILE + 1
        number, pieces, kept = (x.to(UINT32) for x in (code.block_index, pieces, kept))
        self.piece, self.batch = (number % pieces).to(INT64), (number // pieces // kept).to(INT64)
        self.corner = (number // pieces % kept).to(INT64) * TILE

    def _live_columns(self, top: Register) -> tuple[Register, Register]:
        """Where the columns that count begin and end, for the tile's rows together."""
        code = self.code
        if not self.span:
            return code.constant(0), self.width
        lane, ends = (code.thread & WARP - 1).to(INT64), []
        rows = [code.lesser(top + lane + n, self.rows - 1) for n in range(0, TILE, WARP)]
        for address, wider in zip(self.span, (code.lesser, code.greater)):
            end = wider(*(code.load(address, self.batch * self.rows + row) for row in rows))
            for distance in (1, 2, 4, 8, 16):
                end = wider(end, code.swap(end, code.constant(distance)))
            ends.append(end)
        return ends[0] & -TILE, code.lesser(ends[1], self.width)

    def _in_product(self, left: Factor, top: Register) -> tuple[Register, Register]:
        """The batch and the row in a product, whose matrices may each be several of the chain's."""
        flat, height = (self.batch * self.rows + top).to(UINT32), left.free.size.to(UINT32)
        return (flat // height).to(INT64), (flat % height).to(INT64)

    @contextlib.contextmanager
    def _tiles(self) -> Iterator[tuple[Register, Register]]:
        """Loop over the first row and column of each tile, with its products in shared memory."""
        code = self.code
        with contextlib.ExitStack() as stack:
            if self.walks_rows:
                top, start = stack.enter_context(code.rolled_loop(0, self.rows, TILE)), self.corner
                first, stop = self._live_columns(top)
                stack.enter_context(code.when((start >= first) & (start < stop)))
            else:
                top = self.corner
                start = stack.enter_context(code.rolled_loop(*self._live_columns(top), TILE))
            for member, place in self.kernel.places[0].items():
                product, (left, right) = (
                    self.kernel.members[member].product,
                    self.given[member].factors,
                )
                assert product is not None
                slabs = product.tiling.slabs(product.left.along_depth, product.right.along_depth)
                sums, (batch, row) = (
                    Sums.of(code, product.tiling, *slabs),
                    self._in_product(left, top),
                )
                sums.add_product(
                    Stream(left, slabs[0], 0, batch, row),
                    Stream(right, slabs[1], slabs[0].nbytes, batch, start),
                    code.constant(0),
                    left.depth.size,
                )
                sums.write(place)
            code.barrier()
            yield top, start

    def _row(self, top: Register, inner: Register, values: Iterable[Value]) -> _Row:
        """A row that does not exist reads the last that does."""
        code, members, row = self.code, self.kernel.members, top + inner.to(INT64)
        flat = self.batch * self.rows + code.lesser(row, self.rows - 1)
        found = _Row(inner, flat, row < self.rows, {}, {})
        for member, number in reached(members, values):
            given, count = self.given[member], members[member].row_axes
            if member not in found.positions:
                sizes = [*given.terms.sizes[:-1], given.rows_in_last_axis][:count]
                positions = given.divisors.positions(flat, sizes)[:count]
                first = (
                    positions.pop() * self.width
                    if members[member].link == Link.ELEMENTS
                    else code.constant(0)
                )
                found.positions[member] = [*positions, first]
            if number in given.totals:
                dtype = arithmetic_dtype(members[member].structure.instructions[number].dtype)
                found.totals[Value(member, number)] = code.load(given.totals[number], flat, dtype)
        return found

    def _evaluate(
        self, row: _Row, start: Register, inner: Register
    ) -> tuple[list[Register], Register]:
        """The kernel's targets at a vector of columns, and which of those columns exist."""
        kernel, column, places = self.kernel, start + inner.to(INT64), dict[int, Place]()
        mask = lanes_before(self.width, column)
        for value in reached(kernel.members, kernel.targets):
            member, terms = kernel.members[value.member], self.given[value.member].terms
            if value.member not in places:
                *positions, first = row.positions[value.member]
                outer = Place(dict(enumerate(positions)))
                places[value.member] = outer.in_lanes(len(positions), first + column, LANES, mask)
            known = places[value.member].known
            if value in row.totals:
                known[value.number] = row.totals[value]
            elif source := dict(member.sources).get(value.number):
                known[value.number] = places[source.member].known[source.number]
            elif isinstance(terms.instructions[value.number].operation, Tile):
                assert member.product is not None
                place = kernel.places[0][value.member]
                known[value.number] = read_results(
                    self.code, member.product.tiling, place, row.inner, inner
                )
            else:
                terms.compute(places[value.member], [value.number])
        return [places[x.member].known[x.number].splat(LANES) for x in kernel.targets], mask

    def _columns(self, threads: int) -> contextlib.AbstractContextManager[Register]:
        """Loop over a thread's vectors in its row of the tile, which so many threads share."""
        code = self.code
        return code.rolled_loop((code.thread & threads - 1) * LANES, TILE, threads * LANES)

    def reduce(self) -> None:
        code, kernel, goal, threads = self.code, self.kernel, self.given[-1], THREADS // TILE
        totals = [Accumulator(goal.terms, x.number, LANES, is_long=False) for x in kernel.values]
        inner = code.thread >> threads.bit_length() - 1
        with self._tiles() as (top, start):
            row = self._row(top, inner, kernel.targets)
            with self._columns(threads) as column:
                terms, mask = self._evaluate(row, start, column)
                for total, term in zip(totals, terms):
                    total.take(term, mask)
        results = {}
        for value, total in zip(kernel.values, totals):
            result = total.value.get().fold(total.combine)
            for distance in (1, 2):
                result = total.combine(result, code.swap(result, code.constant(distance)))
            results[value.number] = result
        last = len(kernel.members) - 1
        row = self._row(self.corner, inner, [Value(last, number) for number in kernel.stores])
        with code.when(row.exists & (code.thread & threads - 1).equals(0)):
            for number, result in results.items():
                code.store(goal.totals[number], row.flat, result)
            if kernel.stores:
                known = {value.number: total for value, total in row.totals.items()} | results
                place = Place(dict(enumerate(row.positions[last][:-1])), known)
                goal.terms.compute(place, kernel.stores)

    def _write_factor(self, resident: Resident, top: Register, start: Register) -> None:
        """Compute the tile's scores into the slabs that the goal multiplies."""
        code, slab = self.code, resident.slab
        assert self.kernel.goal.product is not None
        dtype, threads = self.kernel.goal.product.tiling.dtype, slab.depth // LANES
        first = code.thread >> threads.bit_length() - 1
        with code.rolled_loop(first, TILE, THREADS // threads) as inner:
            row = self._row(top, inner, self.kernel.targets)
            with self._columns(threads) as column:
                (scores,), mask = self._evaluate(row, start, column)
                stored = scalar.to_storage(code.select(mask & row.exists, scores, 0), dtype)
                free, term = (column, inner) if self.walks_rows else (inner, column)
                number = term >> slab.depth.bit_length() - 1
                at = resident.start_of(number, number) + slab.place(free, term & slab.depth - 1)
                code.write(at, stored, shared=True)

    def multiply(self, product: Multiplication) -> None:
        code, goal, tiling = self.code, self.given[-1], product.tiling
        (left, right), is_left = goal.factors, self.kernel.goal.link != Link.SUMS_RIGHT
        # The scores' columns are adjacent, whichever axis of the product they are.
        slabs = tiling.slabs(
            not self.walks_rows if is_left else product.left.along_depth,
            is_left and product.right.along_depth,
        )
        resident, sums = (
            Resident(slabs[not is_left], self.kernel.places[1]),
            Sums.of(code, tiling, *slabs),
        )
        other = self.piece * (tiling.columns if is_left else tiling.rows)
        batch, own = (
            (self.batch, self.corner) if self.walks_rows else self._in_product(left, self.corner)
        )
        with self._tiles() as (top, start):
            self._write_factor(resident, top, start)
            place = slabs[0].nbytes if is_left else 0
            stream = Stream(right if is_left else left, slabs[is_left], place, batch, other)
            sources: tuple[Source, Source] = (resident, stream) if is_left else (stream, resident)
            first = top if self.walks_rows else start
            sums.add_product(*sources, first, code.lesser(first + TILE, left.depth.size))
        top, start = (own, other) if is_left else (other, own)
        rows = left.free.size - top if self.walks_rows else self.rows - self.corner
        with each_result(sums, rows, right.free.size - start) as (row, column, result):
            finish(goal.terms, batch * left.free.size + top + row, start + column, result)
