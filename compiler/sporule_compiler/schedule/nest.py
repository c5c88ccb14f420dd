"""The loop nest, which describes a kernel to the back ends.

A nest has parallel axes and reduced axes, scalar terms whose addresses are affine in those axes,
and stores. A term that depends on a reduction is computed in a later sweep over the reduced axes,
so softmax and layer norm are single nests without being recognised as such. A nest that has
`factors` is a contraction, and its terms are the epilogue.
"""

from __future__ import annotations

import enum
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sporule_compiler.ir.dimensions import Dim, Shape, product
from sporule_compiler.ir.graph import Primitive, TensorType, Value
from sporule_compiler.ir.scope import Origin
from sporule_compiler.primitives.elementwise import Elementwise
from sporule_compiler.primitives.rows import RowWise
from sporule_compiler.primitives.winograd import Winograd
from sporule_runtime.dtypes import DType


@dataclass(eq=False)
class Buffer:
    type: TensorType
    strides: Shape
    # Its place among the program's inputs and then outputs. A temporary has none.
    slot: int | None = None

    @property
    def nbytes(self) -> Dim:
        return product(self.type.shape) * self.type.dtype.itemsize


class Affine(NamedTuple):
    """`offset` plus each axis's position times its step."""

    steps: Shape
    offset: Dim = 0

    def scaled(self, factor: Dim) -> Affine:
        return Affine(tuple(step * factor for step in self.steps), self.offset * factor)


def combine(terms: Sequence[tuple[Affine, Dim]], rank: int, offset: Dim = 0) -> Affine:
    """The sum of some affine functions, each times a factor."""
    steps: list[Dim] = [0] * rank
    for affine, factor in terms:
        if factor != 0:
            offset = offset + affine.offset * factor
            for axis, step in enumerate(affine.steps):
                if step != 0:
                    steps[axis] += step * factor
    return Affine(tuple(steps), offset)


class Role(enum.Enum):
    PARALLEL = enum.auto()
    REDUCED = enum.auto()
    # The few reduced positions of a window. Their count is part of the kernel, which unrolls them.
    TAPS = enum.auto()
    # The columns of a contraction, which arrive a tile at a time.
    COLUMNS = enum.auto()


class Axis(NamedTuple):
    size: Dim
    role: Role = Role.PARALLEL

    @property
    def is_reduced(self) -> bool:
        return self.role in (Role.REDUCED, Role.TAPS)


@dataclass(frozen=True)
class Load(Primitive):
    """Read a buffer. The operands are a condition if `masked`, then an offset if `shifted`."""

    masked: bool = False
    shifted: bool = False


@dataclass(frozen=True)
class Store(Primitive):
    """Write the first operand. A second one is an offset that comes from data."""

    combine: Elementwise | None = None
    # Writes the result of one block of a long reduction. The blocks' results follow each other.
    partial: bool = False
    # As for a `Scatter`. A row's sum is then carried from one term to the next in float64.
    is_sorted: bool = False


class Position(Primitive):
    """The value of the term's affine function."""


class Argument(Primitive):
    """A number that the kernel is given."""


class Tile(Primitive):
    """The contraction's result."""


@dataclass(frozen=True)
class Check(Primitive):
    """`CheckIndex` of the first operand against the second."""

    wraps: bool


class Term(NamedTuple):
    operation: Primitive
    dtype: DType
    # Earlier terms of the nest, by number.
    operands: tuple[int, ...] = ()
    at: Affine | None = None
    buffer: Buffer | None = None
    # An Argument's Constant or Extent, or the value whose CheckIndex a Check stands for.
    subject: Primitive | Value | None = None


class Factor(NamedTuple):
    """One side of a contraction. Each group of axes is a list of (size, step), outermost first."""

    buffer: Buffer
    offset: Dim
    batch: list[tuple[Dim, Dim]]
    free: list[tuple[Dim, Dim]]
    depth: list[tuple[Dim, Dim]]


class Reduction(NamedTuple):
    """The order in which a nest reduces. It never depends on the size of a parallel axis."""

    # Whether neighbours in memory are combined, rather than kept apart in their own lanes.
    along_rows: bool
    # The elements that go into each partial result, or None where the nest reduces them all.
    block: int | None = None


# For each new axis: the old axis that it is a part of, if any, and the size of the parts inside it.
Refinement = Sequence[tuple[int, Dim] | None]


@dataclass(eq=False)
class Nest:
    axes: list[Axis]
    origins: list[Origin]
    reduction: Reduction | None = None
    factors: tuple[Factor, Factor] | None = None
    # With this, the left factor is an image, as (samples, height, width) by channels.
    winograd: Winograd | None = None
    # With these, for its blocks and for its depth, the right factor is a quantised weight's codes.
    scales: Sequence[Buffer] = ()
    # Whether its product is part of a convolution.
    convolves: bool = False
    # Whether it writes to a buffer that held another value, whose readers must run first.
    overwrites: bool = False
    # Why it was not fused with the latest kernel whose result it reads.
    unfused_reason: str = ""
    terms: list[Term] = field(default_factory=list)
    # The nest that this is a copy of, and the buffer that stands here for each of that one's.
    original: tuple[Nest, dict[Buffer, Buffer]] | None = None
    _numbers: dict[Term, int] = field(default_factory=dict)

    def add(self, term: Term) -> int:
        if self.terms and not self._numbers:
            self._numbers = {known: number for number, known in enumerate(self.terms)}
        number = self._numbers.setdefault(term, len(self.terms))
        if number == len(self.terms):
            self.terms.append(term)
        return number

    def having(self, kind: type[Primitive]) -> Iterator[Term]:
        return (term for term in self.terms if isinstance(term.operation, kind))

    def multiplied(self) -> list[Buffer]:
        """What its product reads."""
        return [*(factor.buffer for factor in self.factors or ()), *self.scales]

    def reads(self) -> list[Buffer]:
        loaded = [term.buffer for term in self.having(Load) if term.buffer]
        return self.multiplied() + loaded

    def writes(self) -> list[Buffer]:
        return [term.buffer for term in self.having(Store) if term.buffer]

    @property
    def scatters(self) -> bool:
        """Whether two positions may write one place, so that they must be visited in order."""
        return any(len(term.operands) > 1 for term in self.having(Store))

    @property
    def walks_rows(self) -> bool:
        return any(self.having(RowWise))

    def count(self, reduced: bool) -> Dim:
        return product(axis.size for axis in self.axes if axis.is_reduced == reduced)

    def emptied(self, axes: Sequence[Axis]) -> Nest:
        """A copy with these axes and no terms."""
        product = self.factors, self.winograd, self.scales, self.convolves
        return Nest([*axes], self.origins, self.reduction, *product, self.overwrites)

    def with_buffers(self, buffers: dict[Buffer, Buffer], origins: list[Origin]) -> Nest:
        nest = self.emptied(self.axes)
        nest.origins, nest.original = origins, (self, buffers)
        nest.terms = [
            Term(*term[:4], buffers[term.buffer]) if term.buffer else term for term in self.terms
        ]
        if self.factors:
            left, right = (Factor(buffers[x.buffer], *x[1:]) for x in self.factors)
            nest.factors, nest.scales = (left, right), [buffers[x] for x in self.scales]
        return nest

    def refined(self, axes: Sequence[Axis], refinement: Refinement) -> Nest:
        """The same computation over other axes."""
        nest = self.emptied(axes)
        for term in self.terms:
            if term.at is not None:
                old = term.at.steps
                steps = tuple(0 if part is None else old[part[0]] * part[1] for part in refinement)
                term = term._replace(at=Affine(steps, term.at.offset))
            nest.terms.append(term)
        return nest

    def coalesced(self) -> Nest:
        """Merge the neighbouring axes that every term walks as one."""
        affines = [term.at.steps for term in self.terms if term.at is not None]
        axes: list[Axis] = []
        refinement: list[tuple[int, Dim]] = []
        for number, (size, role) in enumerate(self.axes):
            joins = bool(axes) and axes[-1].role == role != Role.TAPS
            if joins and all(steps[number - 1] == steps[number] * size for steps in affines):
                size = axes.pop().size * size
                refinement.pop()
            axes.append(Axis(size, role))
            refinement.append((number, 1))
        return self if len(axes) == len(self.axes) else self.refined(axes, refinement)

    def without_epilogue(self) -> tuple[Nest, Nest]:
        """A product that only stores its result, and a nest that does the rest."""
        (tile,), sizes = self.having(Tile), tuple(axis.size for axis in self.axes)
        at = Affine(tuple(product(sizes[axis + 1 :]) for axis in range(len(sizes))))
        result = Buffer(TensorType(sizes, tile.dtype), at.steps)
        bare = self.emptied(self.axes)
        bare.add(Term(Store(), tile.dtype, (bare.add(tile),), at, result))
        rest, load = (
            Nest([*map(Axis, sizes)], self.origins),
            Term(Load(), tile.dtype, (), at, result),
        )
        rest.terms = [load if term is tile else term for term in self.terms]
        return bare.coalesced(), rest.coalesced()

    def keeping(self, buffers: Container[Buffer | None]) -> Nest:
        """A copy with only the stores to these buffers, and the terms that they need."""
        stores = (n for n, term in enumerate(self.terms) if isinstance(term.operation, Store))
        needed = {number for number in stores if self.terms[number].buffer in buffers}
        for number in reversed(range(len(self.terms))):
            if number in needed:
                needed.update(self.terms[number].operands)
        nest, numbers = self.emptied(self.axes), dict[int, int]()
        for number in sorted(needed):
            term = self.terms[number]
            operands = tuple(numbers[operand] for operand in term.operands)
            numbers[number] = nest.add(term._replace(operands=operands))
        return nest
