"""Chooses a chain's blocks, decides whether it gains by them, and builds its launches.

Where a chain sums over its rows, the blocks set the order. They then follow from the sizes alone,
and never from the threads or the cache.
"""

from __future__ import annotations

import functools
from typing import Any

from sporule_compiler.codegen.assembler import Address, Launch, aligned, word_count
from sporule_compiler.codegen.backend import Binding, describer
from sporule_compiler.codegen.cpu.blocking import NO_COPY, Product, block_size
from sporule_compiler.codegen.cpu.chain import AddToSums, ChainKernel, FinishSums, Header, Member
from sporule_compiler.codegen.cpu.copies import Copies, address_if
from sporule_compiler.codegen.cpu.feeding import Feeding
from sporule_compiler.codegen.cpu.loops import (
    Epilogue,
    Loops,
    PartsOfRows,
    cost_of,
    holds_weights,
    scratch_bytes,
)
from sporule_compiler.codegen.cpu.tiles import NARROW_ROWS
from sporule_compiler.codegen.prologue import (
    Word,
    ceiling,
    divide,
    maximum,
    minimum,
    select,
)
from sporule_compiler.schedule.chains import Chain, Link
from sporule_compiler.schedule.nest import Nest
from sporule_compiler.schedule.work import packing_of

# A block's rows are whole tiles, and whole vectors where they are a product's depth.
_ROWS = 48
_MOST_ROWS = 240
# Adding a block's product to the sums costs about as much as ten of its terms do.
_FEWEST_SUMMED = 96
# The elements of a block of each matrix, where it can be kept that small.
_BLOCK_ELEMENTS = 1 << 15
# Smaller matrices stay in the cache anyway, and fewer rows do not repay packing.
_FEWEST_ELEMENTS = 1 << 17
_FEWEST_ROWS = 24
# Enough work items for a large machine.
_ITEMS = 32
_TASKS_PER_THREAD = 16


class _BlockProduct(Product):
    """A product that its chain calls for one block of rows, or of depth, at a time."""

    def __init__(self, nest: Nest, binding: Binding, link: Link, block_rows: Word) -> None:
        super().__init__(nest, binding)
        self._link, self.block_rows, self.has_few_rows = link, block_rows, 0
        if link.sums_rows:
            self.block_depth = block_rows

    def _is_one_pass(self) -> Word:
        return 1 if self._link.sums_rows else super()._is_one_pass()

    def blocks(self, is_packed: Word, may_lack_copy: bool = False) -> tuple[Word, Word]:
        columns = self.columns.size
        across = ceiling(columns * self.block_depth, self.room)
        rows = maximum(self.rows.size, 1) if self._link.sums_rows else self.block_rows
        return rows, block_size(columns, across, minimum(self.width, self.padded_columns))


class ChainBlocks:
    """`gains` says whether the chain should run as one, at the sizes of a call."""

    def __init__(self, chain: Chain, binding: Binding, feeding: Feeding | None) -> None:
        self.chain, self.assembler, self.feeding = chain, binding.assembler, feeding
        self.batch, self.rows, self.width = map(
            binding.size, (chain.batch, chain.rows, chain.width)
        )
        sums_rows = any(link.sums_rows for link in chain.members.values())
        self.block_rows = self._choose_rows(sums_rows)
        if feeding:
            self.batch = select(feeding.gains, feeding.samples, self.batch)
            self.rows = select(feeding.gains, feeding.rows, self.rows)
            self.block_rows = select(feeding.gains, feeding.block_rows, self.block_rows)
        self.parts = ceiling(self.rows, self.block_rows)
        if sums_rows:
            self.parts = minimum(self.parts, ceiling(_ITEMS, self.batch))
        self.places = {x: Address(self._slot(n)) for n, x in enumerate(chain.internal)}
        image = {feeding.image: Address(self._slot(len(self.places)))} if feeding else {}
        self.binding = binding.moving(self.places | image)
        self.products = {
            nest: _BlockProduct(nest, self.binding, link, self.block_rows)
            for nest, link in chain.members.items()
            if nest.factors
        }
        elements = self.batch * self.rows * self.width
        saved = elements * sum(buffer.type.dtype.itemsize for buffer in chain.internal)
        spent = sum(
            self._sums_bytes(product) * self.batch * self.parts
            if chain.members[nest].sums_rows
            else product.packed_bytes
            for nest, product in self.products.items()
        )
        self.gains = (elements >= _FEWEST_ELEMENTS) & (self.rows >= _FEWEST_ROWS) & (saved > spent)
        if sums_rows and not chain.span:
            self.gains &= self.batch * self.parts >= _ITEMS
        self.gains |= feeding.gains if feeding else 0
        self._before: list[Launch] = []
        self._after: list[Launch] = []

    def _choose_rows(self, sums_rows: bool) -> Word:
        rows, least = self.rows, ceiling(self.rows, _MOST_ROWS)
        fitting = ceiling(rows * self.width, _BLOCK_ELEMENTS)
        if sums_rows:
            wanted = maximum(fitting, ceiling(_ITEMS, self.batch))
            count = maximum(minimum(wanted, ceiling(rows, _FEWEST_SUMMED)), least)
            return block_size(rows, count, _ROWS)
        sharing = ceiling(maximum(_ITEMS // 2, 2 * self.assembler.threads), self.batch)
        cached = block_size(rows, maximum(fitting, least), _ROWS)
        return minimum(cached, block_size(rows, sharing, NARROW_ROWS))

    def _slot(self, number: int) -> int:
        """Only a thread's own frame holds these slots, so all chains can use the same ones."""
        if (key := (ChainBlocks, number)) not in self.assembler.shared:
            self.assembler.shared[key] = self.assembler.new_slot()
        slot: int = self.assembler.shared[key]
        return slot

    @staticmethod
    def _sums_bytes(product: Product) -> Word:
        return product.rows.size * product.padded_columns * product.dtype.itemsize

    def _epilogue(self, nest: Nest) -> list[Any]:
        structure, arguments = self.binding.separate(nest, True)
        return [Epilogue(structure), *self.binding.words(arguments)]

    def _multiply(self, nest: Nest, product: _BlockProduct, copies: Copies, runs: Word) -> Launch:
        assert nest.factors is not None
        source, epilogue = self.binding.locate(nest.factors[1].buffer), self._epilogue(nest)
        # A copy that outlives the call is filled as it is used, so no part of it may be skipped.
        if not self.chain.span and (lasting := copies.persistent(source, product, runs)):
            return product.launch(nest, epilogue, lasting, 1)
        is_reused = runs & (product.rows.size > product.block_rows)
        if is_reused == 0:
            return product.launch(nest, epilogue, NO_COPY, 0)
        copy = self.assembler.allocate(product.packed_bytes * is_reused)
        packing = product.launch(nest, [], copy, 1)
        self._before.append(packing._replace(items=packing.items * is_reused))
        return product.launch(nest, epilogue, address_if(is_reused, copy), is_reused)

    def _sum(self, nest: Nest, slot: int) -> tuple[Member, Launch]:
        product, epilogue = self.products[nest], self._epilogue(nest)
        rows, pitch, each = product.rows.size, product.padded_columns, self._sums_bytes(product)
        nbytes = each * self.batch * self.parts * self.gains
        sums, items = self.assembler.allocate(nbytes), self.batch * rows
        self._after.append(
            Launch(
                FinishSums(product.dtype),
                [sums, self.parts, rows, product.columns.size, pitch, *epilogue],
                items * self.gains,
                self._grain(items),
                # The epilogue may read a vector too far.
                pitch * product.dtype.itemsize + self.assembler.target.vector_bytes,
                [*self.binding.extents(nest), (sums, nbytes)],
                describe=functools.partial(packing_of, nest),
            )
        )
        adding = [AddToSums(product.dtype), Address(slot), rows, pitch]
        launch = product.launch(nest, adding, NO_COPY, 0)
        buffers = [*launch.buffers, (sums, nbytes)]
        return Member(0, 0, each, slot, sums), launch._replace(buffers=buffers)

    def _member(self, number: int, nest: Nest, copies: Copies) -> tuple[Member, Launch]:
        """The member, less its place in the block, and the launch that holds its arguments."""
        link = self.chain.members[nest]
        if link.sums_rows:
            return self._sum(nest, self._slot(len(self.places) + number))
        if nest.factors:
            return Member(0, 0), self._multiply(nest, self.products[nest], copies, self.gains)
        structure, arguments = self.binding.separate(nest, True)
        words = self.binding.words(arguments)
        is_cut = link == Link.ROWS and self.chain.span
        routine = PartsOfRows(structure) if is_cut else Loops(structure)
        scratch, extents = scratch_bytes(structure, self.width), self.binding.extents(nest)
        work = self.batch * self.rows * self.width * cost_of(structure)
        member = Member(routine, 0, 1 if holds_weights(structure) else self.width)
        return member, Launch(routine, words, scratch_bytes=scratch, buffers=extents, work=work)

    def _feed(self, feeding: Feeding, copies: Copies) -> Launch:
        product = _BlockProduct(feeding.nest, self.binding, Link.MAKES_ROWS, feeding.pixels)
        launch = self._multiply(feeding.nest, product, copies, feeding.gains)
        return launch._replace(buffers=[*launch.buffers, feeding.whole])

    def _grain(self, items: Word) -> Word:
        return maximum(divide(items, self.assembler.threads * _TASKS_PER_THREAD), 1)

    def launches(self, copies: Copies) -> list[Launch]:
        chain, items = self.chain, self.batch * self.parts
        members, inner = zip(*(self._member(*pair, copies) for pair in enumerate(chain.members)))
        if feeding := self.feeding:
            inner += (self._feed(feeding, copies),)
        scratch: Word = 0
        for launch in inner:
            scratch = maximum(scratch, launch.scratch_bytes)
        words = [*Header(self.rows, self.width, self.block_rows, self.parts)]
        words += map(self.binding.locate, chain.span)
        for buffer, place in self.places.items():
            pitch = self.width * buffer.type.dtype.itemsize
            words += place.slot, aligned(scratch), pitch
            scratch = aligned(scratch) + self.block_rows * pitch
        start = word_count([*words, *(word for member in members for word in member)])
        start += word_count(feeding.feed) if feeding else 0
        for member, launch in zip(members, inner):
            words += member._replace(block=start)
            start += word_count(launch.arguments)
        if feeding:
            slot, block = self.binding.locate(feeding.image).slot, start * feeding.gains
            words += feeding.feed._replace(block=block, slot=slot, place=aligned(scratch))
            scratch = aligned(scratch) + feeding.scratch_bytes
        fed = [feeding.nest] if feeding and feeding.gains == 1 else []
        links = tuple(chain.members.values())
        whole = Launch(
            ChainKernel(links, len(self.places), bool(chain.span), bool(feeding)),
            words + [word for launch in inner for word in launch.arguments],
            items * self.gains,
            self._grain(items),
            scratch * self.gains,
            [extent for launch in inner for extent in launch.buffers],
            sum(launch.work for launch in inner) * self.gains,
            describer([*fed, *chain.members]),
            shifts_scratch=True,
        )
        return [*self._before, whole, *self._after]
