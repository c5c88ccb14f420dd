"""Decides whether a chain runs as fused attention, and builds its launches."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from sporule_compiler.codegen.assembler import Address
from sporule_compiler.codegen.backend import Binding
from sporule_compiler.codegen.cuda.attention import (
    TILE,
    ChainPass,
    Member,
    Multiplication,
    Value,
    reached,
)
from sporule_compiler.codegen.cuda.factors import DIVIDEND_LIMIT, divisor_words
from sporule_compiler.codegen.cuda.kernels import KernelLaunch
from sporule_compiler.codegen.cuda.products import LARGE_TILE, Operand, uses_tensor_cores
from sporule_compiler.codegen.cuda.tiles import Tiling
from sporule_compiler.codegen.prologue import Word, ceiling, divide
from sporule_compiler.ir.dimensions import always_ordered, exact_quotient, product
from sporule_compiler.primitives.reductions import Reduce
from sporule_compiler.schedule.chains import Chain, Link
from sporule_compiler.schedule.nest import Buffer, Load, Nest, Store
from sporule_compiler.schedule.structure import in_loop_order
from sporule_runtime.abi import Frame
from sporule_runtime.dtypes import FLOAT32, HALVES

# With fewer rows or columns than these, most of a tile would be empty.
_FEWEST_ROWS, _FEWEST_COLUMNS = 32, 64
# More products of scores would not fit the shared memory of every card.
_MOST_MAKERS = 2
# Wider products cost more to repeat than their results do to store.
_WIDEST_HEAD = 256
_STAGES = 3


def _scores_of(nest: Nest, link: Link) -> Buffer | None:
    """The factor through which a product takes the chain's matrices."""
    return (
        nest.factors[link == Link.SUMS_RIGHT].buffer
        if nest.factors and link != Link.MAKES_ROWS
        else None
    )


def _fits(chain: Chain, nest: Nest, link: Link) -> bool:
    """Whether the member can run a tile at a time, and stores nothing as large as the scores."""
    if nest.factors and nest.factors[0].buffer.type.dtype not in (FLOAT32, *HALVES):
        return False
    if scores := _scores_of(nest, link):
        return scores in chain.internal
    ordered = in_loop_order(nest)
    if link == Link.ELEMENTS and (
        nest.reduction or exact_quotient(ordered.axes[-1].size, chain.width) is None
    ):
        return False
    return all(
        x.buffer in chain.internal
        or (link == Link.ROWS and x.at is not None and x.at.steps[-1] == 0)
        for x in ordered.having(Store)
    )


def gain_of(chain: Chain, binding: Binding) -> Word:
    """Whether to fuse it. That changes the order of a row's sums, so a batch's size has no say."""
    links = list(chain.members.values())
    if not 0 < links.count(Link.MAKES_ROWS) <= _MOST_MAKERS:
        return 0
    if not all(_fits(chain, *member) for member in chain.members.items()):
        return 0
    batch, rows, width = map(binding.size, (chain.batch, chain.rows, chain.width))
    gains = (rows >= _FEWEST_ROWS) & (width >= _FEWEST_COLUMNS) & (batch * rows < DIVIDEND_LIMIT)
    for nest, link in chain.members.items():
        if nest.factors:
            left, right = nest.factors
            # Against a weight, the rows are samples, whose number must not change their bits.
            if not right.batch and binding.is_persistent(right.buffer):
                return 0
            head = {Link.MAKES_ROWS: left.depth, Link.SUMS_RIGHT: left.free}.get(link, right.free)
            gains &= binding.size(product(size for size, _ in head)) <= _WIDEST_HEAD
    return gains


class FusedChain:
    def __init__(self, chain: Chain, binding: Binding, tf32: Collection[str], runs: Word) -> None:
        self._chain, self._tf32 = chain, tf32
        self._binding = binding.moving(dict.fromkeys(chain.internal, Address(Frame.ZERO)))
        self.batch, self.rows, self.width = map(
            binding.size, (chain.batch, chain.rows, chain.width)
        )
        self._runs, self._stored = runs, dict[Buffer, Value]()
        self._members, self._words = list[Member](), list[list[Any]]()
        for nest, link in chain.members.items():
            self._add(nest, link)

    def _multiplication(
        self, nest: Nest, link: Link, left: Operand, right: Operand
    ) -> Multiplication:
        assert nest.factors is not None
        other = product(size for size, _ in nest.factors[link != Link.SUMS_RIGHT].free)
        # A head that is wider than a tile would otherwise compute its scores twice.
        side = LARGE_TILE if link != Link.MAKES_ROWS and always_ordered(TILE + 1, other) else TILE
        shape = (side, TILE) if link == Link.SUMS_RIGHT else (TILE, side)
        tiling = Tiling(left.dtype, uses_tensor_cores(nest, self._tf32), *shape, stages=_STAGES)
        return Multiplication(tiling, left.access, right.access)

    def _add(self, nest: Nest, link: Link) -> None:
        binding, terms = self._binding, list(enumerate(nest.terms))
        structure, arguments = binding.separate(nest)
        operands = [Operand.of(factor, binding) for factor in nest.factors or ()]
        sources = tuple(
            (number, self._stored[x.buffer])
            for number, x in terms
            if isinstance(x.operation, Load) and x.buffer in self._stored
        )
        multiplication = self._multiplication(nest, link, *operands) if operands else None
        member, own = Member(structure, link, sources, multiplication), binding.words(arguments)
        *outer, last = own[: structure.parallel + len(structure.reduced)]
        sizes = [*outer, divide(last, self.width)]
        totals = [
            binding.assembler.allocate(self.batch * self.rows * 8 * self._runs)
            for _ in member.totals
        ]
        factors = [word for operand in operands for word in operand.words]
        self._words.append(
            [*factors, *divisor_words(sizes[: member.row_axes]), sizes[-1], *totals, *own]
        )
        for term in nest.having(Store):
            if term.buffer in self._chain.internal:
                self._stored[term.buffer] = Value(len(self._members), term.operands[0])
        self._members.append(member)

    def _launch(
        self, goal: int, values: Sequence[Value], stores: Sequence[int] = ()
    ) -> KernelLaunch:
        """The kernel is given only the members that it needs."""
        members, chain = self._members, self._chain
        instructions = members[goal].structure.instructions
        roots = (
            values
            if members[goal].product
            else [Value(goal, instructions[x.number].operands[0]) for x in values]
        )
        needed = reached(members, roots)
        kept = {old: new for new, old in enumerate(sorted({goal, *(x.member for x in needed)}))}

        def renumbered(value: Value) -> Value:
            return Value(kept[value.member], value.number)

        def trimmed(number: int) -> Member:
            sources = (x for x in members[number].sources if Value(number, x[0]) in needed)
            return members[number]._replace(sources=tuple((n, renumbered(x)) for n, x in sources))

        kernel = ChainPass(
            tuple(map(trimmed, kept)),
            tuple(map(renumbered, values)),
            tuple(stores),
            bool(chain.span),
        )
        pieces: Word = 1
        nest, link = list(chain.members.items())[goal]
        if nest.factors and (multiplication := members[goal].product):
            other = product(size for size, _ in nest.factors[link != Link.SUMS_RIGHT].free)
            tiling = multiplication.tiling
            pieces = ceiling(self._binding.size(other), max(tiling.rows, tiling.columns))
        blocks = self.batch * ceiling(self.width if link.sums_rows else self.rows, TILE) * pieces
        words = [self.rows, self.width, pieces, *map(self._binding.locate, chain.span)]
        return KernelLaunch(kernel, blocks, words + [x for n in kept for x in self._words[n]])

    def _sweeps(self, number: int, nest: Nest) -> list[KernelLaunch]:
        """A launch for each set of totals that need only earlier ones."""
        levels: list[int] = []
        for operation, _, operands, *_ in nest.terms:
            levels.append(
                max((levels[x] for x in operands), default=0) + isinstance(operation, Reduce)
            )
        stores = [
            n
            for n, x in enumerate(nest.terms)
            if isinstance(x.operation, Store) and x.buffer not in self._chain.internal
        ]
        totals = self._members[number].totals
        return [
            self._launch(
                number,
                [Value(number, x) for x in totals if levels[x] == level],
                stores if level == max(levels) else (),
            )
            for level in range(min(1, max(levels)), max(levels) + 1)
        ]

    def launches(self) -> list[KernelLaunch]:
        launches = []
        for number, (nest, link) in enumerate(self._chain.members.items()):
            if scores := _scores_of(nest, link):
                launches.append(self._launch(number, [self._stored[scores]]))
            elif link == Link.ROWS:
                launches += self._sweeps(number, nest)
        return launches
