"""Finds chains: products and row-wise nests that can run together, a block of rows at a time.

The kernels of a chain are linked by matrices of one shape, which each of them walks row by row.
Attention is a chain over its scores, and so is a depthwise convolution with the pointwise one after
it. A matrix that no other kernel reads is then only a block in a thread's scratch memory. So is
the image under a chain's windows, if a product makes it for them alone.
"""

from __future__ import annotations

import dataclasses
import enum
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sporule_compiler.ir.dimensions import Dim, always_ordered, exact_quotient, product
from sporule_compiler.primitives import elementwise
from sporule_compiler.primitives.markers import Masked
from sporule_compiler.primitives.reductions import Reduce, ReduceMax
from sporule_compiler.primitives.sources import Constant
from sporule_compiler.schedule.nest import Buffer, Check, Load, Nest, Role, Store, Term
from sporule_compiler.schedule.structure import in_loop_order

# A chain's kernels are made at about the same time. Looking no further keeps the search linear.
_REACH = 48
# The axes of a nest with a last axis this short may be walked in another order.
_SHORT = 4


class Link(enum.IntEnum):
    """How a kernel walks the chain's matrices."""

    # A product whose results are rows of them, and one whose left factor is.
    MAKES_ROWS = enum.auto()
    TAKES_ROWS = enum.auto()
    # A product that sums over their rows, with one of them as its left or its right factor.
    SUMS_LEFT = enum.auto()
    SUMS_RIGHT = enum.auto()
    # A nest that reduces each row, and one that has a parallel position for each element.
    ROWS = enum.auto()
    ELEMENTS = enum.auto()

    @property
    def sums_rows(self) -> bool:
        return self in (Link.SUMS_LEFT, Link.SUMS_RIGHT)


class Feeder(NamedTuple):
    """A product whose result only the windows of a chain's first member read."""

    nest: Nest
    image: Buffer
    # The member's samples, lines and pixels: their sizes, and their steps through the image.
    axes: Sequence[tuple[Dim, Dim]]
    # The first element that the first line reads, and how many there are up to its last.
    offset: Dim
    reach: Dim


@dataclass(eq=False)
class Chain:
    """Its matrices are `batch` stacks of `rows` by `width`."""

    members: dict[Nest, Link]
    batch: Dim
    rows: Dim
    width: Dim
    # The matrices that only the members touch.
    internal: list[Buffer]
    # Where each row's unmasked columns begin and end, if the others may be skipped.
    span: Sequence[Buffer] = ()
    feeder: Feeder | None = None

    def writes(self) -> list[Buffer]:
        return [buffer for nest in self.members for buffer in nest.writes()]


def _is_dense(axes: Iterable[tuple[Dim, Dim]], count: Dim) -> bool:
    """Whether these sizes and steps visit `count` adjacent elements in order."""
    walked: Dim = 1
    for size, step in reversed(list(axes)):
        if size != 1 and step != walked:
            return False
        walked = walked * size
    return walked == count


def _covers(term: Term, axes: Sequence[Dim]) -> bool:
    """Whether the term touches every element of its buffer, in the order of these axes."""
    assert term.buffer is not None and term.at is not None
    is_plain = term.operation in (Load(), Store()) and term.at.offset == 0
    return is_plain and _is_dense(zip(axes, term.at.steps), product(term.buffer.type.shape))


def _link_as_factor(nest: Nest, buffer: Buffer, width: Dim) -> Link | None:
    assert nest.factors is not None
    left, right = nest.factors
    factor, count = left if left.buffer is buffer else right, product(buffer.type.shape)
    if left.buffer is right.buffer or factor.offset != 0:
        return None
    batch, free, depth = factor[2:]
    if factor is left and _is_dense(depth, width) and _is_dense(batch + free + depth, count):
        return Link.TAKES_ROWS
    if _is_dense(free, width) and _is_dense(batch + depth + free, count):
        return Link.SUMS_LEFT if factor is left else Link.SUMS_RIGHT
    return None


def _link(nest: Nest, buffer: Buffer, width: Dim) -> Link | None:
    """How `nest` walks a matrix with rows of `width`, if it can be part of a chain over it."""
    is_special = nest.winograd or nest.scales or nest.overwrites or nest.scatters
    if is_special or nest.walks_rows or any(nest.having(Check)) or not nest.axes:
        return None
    if any(factor.buffer is buffer for factor in nest.factors or ()):
        is_loaded = any(term.buffer is buffer for term in nest.terms)
        return None if is_loaded else _link_as_factor(nest, buffer, width)
    if nest.reduction and nest.reduction.block is not None:
        return None
    nest = in_loop_order(nest)
    sizes = [axis.size for axis in nest.axes]
    terms = [term for term in nest.terms if term.buffer is buffer]
    if nest.reduction and nest.reduction.along_rows:
        link, fits = Link.ROWS, sizes[-1] == width == nest.count(reduced=True)
    else:
        sizes = [axis.size for axis in nest.axes if not axis.is_reduced]
        if any(any(x != 0 for x in term.at.steps[len(sizes) :]) for term in terms if term.at):
            return None
        link = Link.MAKES_ROWS if nest.factors else Link.ELEMENTS
        if nest.factors or nest.reduction:
            fits = sizes[-1:] == [width]
        else:
            fits = sizes[-1] not in range(_SHORT + 1)
    return link if fits and all(_covers(term, sizes) for term in terms) else None


def _first_matrix(nest: Nest) -> tuple[Buffer, Dim] | None:
    """What a softmax or a depthwise convolution writes, and the length of its rows."""
    if nest.reduction is None:
        return None
    if nest.reduction.along_rows and any(nest.having(ReduceMax)):
        width = nest.count(reduced=True)
    elif any(axis.role == Role.TAPS for axis in nest.axes):
        width = next((x.size for x in reversed(nest.axes) if not x.is_reduced), 0)
    else:
        return None
    return next(((x, width) for x in nest.writes() if _link(nest, x, width)), None)


def _is_safe_divisor(nest: Nest, number: int) -> bool:
    """Whether it is a number that leaves zero as it is, or is made from a row's totals."""
    operation, _, operands, _, _, subject = nest.terms[number]
    if isinstance(subject, Constant):
        return abs(subject.number) > 0
    is_total = isinstance(operation, Reduce)
    return is_total or (bool(operands) and all(_is_safe_divisor(nest, n) for n in operands))


def _masked_values(nest: Nest, zeros: set[Buffer]) -> list[float | None]:
    """What each term comes to in a masked column, where that is known."""
    found: list[float | None] = []
    for operation, _, operands, _, buffer, subject in nest.terms:
        are_zero = [found[operand] == 0 for operand in operands]
        match operation:
            case Masked(fill):
                found.append(fill)
                continue
            case Load():
                is_zero = buffer in zeros
            case elementwise.Multiply():
                is_zero = any(are_zero)
            case elementwise.Divide():
                is_zero = are_zero[0] and _is_safe_divisor(nest, operands[1])
            case elementwise.Select():
                is_zero = all(are_zero[1:])
            case elementwise.Add() | elementwise.Subtract() | elementwise.Negate():
                is_zero = all(are_zero)
            case elementwise.Cast() | Store():
                is_zero = are_zero[0]
            case _:
                is_zero = isinstance(subject, Constant) and subject.number == 0
        found.append(0 if is_zero else None)
    return found


def _span(chain: Chain) -> Sequence[Buffer]:
    """The span that the chain's terms are marked with, if no result depends on what it omits."""
    spans, zeros, count = set[tuple[Buffer | None, ...]](), set[Buffer](), chain.batch * chain.rows
    for nest, link in chain.members.items():
        if nest.factors and link != Link.MAKES_ROWS:
            if nest.factors[link == Link.SUMS_RIGHT].buffer not in zeros:
                return ()
            continue
        nest = in_loop_order(nest)
        values, sizes = _masked_values(nest, zeros), [axis.size for axis in nest.axes]
        for term, value in zip(nest.terms, values):
            if isinstance(term.operation, Masked):
                ends = [nest.terms[number] for number in term.operands[1:]]
                if link != Link.ROWS or not all(x.buffer and _covers(x, sizes[:-1]) for x in ends):
                    return ()
                spans.add(tuple(x.buffer for x in ends))
            elif isinstance(term.operation, Reduce):
                if values[term.operands[0]] != term.operation.identity(term.dtype):
                    return ()
            elif isinstance(term.operation, Store) and term.buffer and term.at:
                if term.buffer not in chain.internal and (link != Link.ROWS or term.at.steps[-1]):
                    return ()
                zeros.update([term.buffer] if value == 0 and term.buffer in chain.internal else [])
    span = [x for x in spans.pop() if x and product(x.type.shape) == count] if spans else []
    return span if len(span) == 2 and not spans else ()


def _depends(nest: Nest, earlier: Nest) -> bool:
    reads, writes = set(nest.reads()), set(nest.writes())
    if nest.overwrites or earlier.overwrites:
        reads |= writes
    return not (reads.isdisjoint(earlier.writes()) and writes.isdisjoint(earlier.reads()))


def _feeder(nest: Nest, reader: Nest, users: Iterable[Nest]) -> Feeder | None:
    """`users` are the kernels that touch the first result of `nest`."""
    image, *others = nest.writes()
    if others or image.slot is not None or {*users} != {nest, reader} or not nest.factors:
        return None
    reader = in_loop_order(reader)
    loads = [term for term in reader.terms if term.buffer is image]
    if len(loads) != 1 or loads[0].operation not in (Load(), Load(masked=True)):
        return None
    assert loads[0].at is not None
    steps, offset = loads[0].at
    axes = [(axis.size, step) for axis, step in zip(reader.axes, steps)]
    outer = sum(not axis.is_reduced for axis in reader.axes) - 1
    makes_rows = _link(nest, image, nest.axes[-1].size) == Link.MAKES_ROWS
    is_forward = all(always_ordered(0, step) for step in steps)
    if nest.factors[0].batch or not (makes_rows and is_forward and 1 <= outer <= 3):
        return None
    axes = [*[(1, 0)] * (outer < 3), *axes[:outer], *[(1, 0)] * (outer < 2), *axes[outer:]]
    reach = sum(((size - 1) * step for size, step in axes[2:]), 1)
    return Feeder(nest, image, axes[:3], offset, reach)


class _Finder:
    def __init__(self, kernels: Sequence[Nest]) -> None:
        self.kernels, self.order = kernels, list[Nest | Chain](kernels)
        self.places = {nest: place for place, nest in enumerate(kernels)}
        self.users = defaultdict[Buffer, dict[Nest, None]](dict)
        self.written = {buffer for nest in kernels for buffer in nest.writes()}
        for nest in kernels:
            for buffer in nest.reads() + nest.writes():
                self.users[buffer][nest] = None

    def grow(self, seed: Nest, first: Buffer, width: Dim) -> tuple[dict[Nest, Link], list[Buffer]]:
        """The kernels around `seed` that walk matrices like `first`, and those matrices."""
        members, matrices, count = dict[Nest, Link](), [first], product(first.type.shape)
        for matrix in matrices:
            for nest in self.users[matrix] if len(self.users[matrix]) <= _REACH else ():
                distance = abs(self.places.get(nest, math.inf) - self.places[seed])
                if nest in members or distance > _REACH or not (link := _link(nest, matrix, width)):
                    continue
                members[nest] = link
                for other in nest.reads() + nest.writes():
                    is_like = other in self.written and product(other.type.shape) == count
                    if is_like and other not in matrices and _link(nest, other, width) == link:
                        matrices.append(other)
        return dict(sorted(members.items(), key=lambda item: self.places[item[0]])), matrices

    def chain(self, seed: Nest, first: Buffer, width: Dim) -> Chain | None:
        members, matrices = self.grow(seed, first, width)
        heights: dict[Nest, Dim] = {}
        for nest, link in members.items():
            if nest.factors:
                axes = nest.factors[0].depth if link.sums_rows else nest.factors[0].free
                heights[nest] = product(size for size, _ in axes)
            for buffer in nest.writes():
                readers = [x for x in members if buffer in x.reads()]
                # A sum over the rows is finished only after the whole chain has run.
                if readers and (link.sums_rows or buffer not in matrices):
                    return None
                if any(_link(x, buffer, width) != members[x] for x in readers and [nest, *readers]):
                    return None
        internal = [
            x
            for x in matrices
            if x.slot is None and all(nest in members for nest in self.users[x])
            if all(_link(nest, x, width) == members[nest] for nest in self.users[x])
        ]
        for rows in heights.values() if internal else ():
            batch = exact_quotient(product(first.type.shape), rows * width)
            if batch is not None and all(
                height == rows if members[nest].sums_rows else exact_quotient(height, rows)
                for nest, height in heights.items()
            ):
                return Chain(members, batch, rows, width, internal)
        return None

    def waiting(self, seed: Nest, first: Buffer, width: Dim) -> list[Nest]:
        """The members whose epilogues need another's result, if only those prevent a chain."""
        members, matrices = self.grow(seed, first, width)
        places = [self.places[nest] for nest in (seed, *members)]
        found, late = [], set[Buffer]()
        for nest in self.kernels[min(places) : max(places) + 1]:
            waits = not late.isdisjoint(nest.reads())
            if waits and nest in members:
                if (
                    not nest.factors
                    or late & {*nest.multiplied()}
                    or {*matrices} & {*nest.writes()}
                ):
                    return []
                found.append(nest)
            if waits or nest in members:
                late.update(x for x in nest.writes() if x not in matrices)
        return found

    def gather(self, chain: Chain) -> None:
        """Put the chain in the place of its members, if the kernels between them can make way."""
        start, *_, last = (self.places[nest] for nest in chain.members)
        before, after, passed = list[Nest](), list[Nest](), list[Nest]()
        for nest in self.order[start : last + 1]:
            if isinstance(nest, Chain):
                return
            if nest in chain.members:
                if any(_depends(nest, other) for other in after):
                    return
                passed.append(nest)
            elif not any(_depends(nest, other) for other in passed + after):
                before.append(nest)
            elif any(nest.having(Check)):
                # No write to state may overtake it.
                return
            else:
                after.append(nest)
        chain.span = _span(chain)
        self.order[start : last + 1] = [*before, *[chain] * len(passed), *after]
        for nest in passed:
            del self.places[nest]
        self.places.update(zip(before, range(start, last)))
        self.places.update(zip(after, range(last + 1 - len(after), last + 1)))

    def fed(self, step: Nest | Chain, earlier: Sequence[Nest | Chain]) -> Chain | None:
        """The step as a chain with a feeder, if one of the `earlier` steps can wait until it."""
        reader = next(iter(step.members)) if isinstance(step, Chain) else step
        if not any(axis.role == Role.TAPS for axis in reader.axes):
            return None
        if isinstance(step, Nest):
            if not (found := _first_matrix(step)):
                return None
            *pixels, _ = (axis.size for axis in step.axes if not axis.is_reduced)
            step = Chain({step: Link.ELEMENTS}, 1, product(pixels), found[1], [])
        # Its blocks will follow the samples, so neither a batch nor a sum may depend on them.
        if step.batch != 1 or any(link.sums_rows for link in step.members.values()):
            return None
        passed = list[Nest]()
        for nest in reversed(earlier):
            if isinstance(nest, Chain):
                break
            feeder = nest.factors and _feeder(nest, reader, self.users[nest.writes()[0]])
            if feeder and not any(_depends(other, nest) for other in passed):
                return dataclasses.replace(step, feeder=feeder)
            passed.append(nest)
        return None


def _seeds(kernels: Sequence[Nest]) -> list[tuple[Nest, tuple[Buffer, Dim]]]:
    if not any(nest.factors for nest in kernels):
        return []
    return [(nest, found) for nest in kernels if (found := _first_matrix(nest))]


def free_products(kernels: list[Nest]) -> list[Nest]:
    """The kernels, with the epilogues that would keep a softmax from its chain split off.

    Where keys are also values, the sum of their gradients is fused with one of two products. It
    needs the other, which is finished only after the whole chain has run.
    """
    seeds = [(nest, found) for nest, found in _seeds(kernels) if any(nest.having(ReduceMax))]
    if not seeds:
        return kernels
    finder = _Finder(kernels)
    waiting = {x for nest, found in seeds for x in finder.waiting(nest, *found)}
    return [x for nest in kernels for x in (nest.without_epilogue() if nest in waiting else [nest])]


def find_chains(kernels: Sequence[Nest]) -> list[Nest | Chain]:
    """The kernels in an order that they can run in, with each chain in the place of its members."""
    if not (seeds := _seeds(kernels)):
        return list(kernels)
    finder = _Finder(kernels)
    for nest, found in seeds:
        if nest in finder.places and (chain := finder.chain(nest, *found)):
            finder.gather(chain)
    steps = list[Nest | Chain]()
    for step in dict.fromkeys(finder.order):
        if (chain := finder.fed(step, steps[-_REACH:])) and chain.feeder:
            steps.remove(chain.feeder.nest)
        steps.append(chain or step)
    return steps
