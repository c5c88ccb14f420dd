"""Builds the terms of one nest, by pushing its index through views and scalar maths."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from sporule_compiler.ir.dimensions import Dim, Shape, always_ordered, exact_quotient, product
from sporule_compiler.ir.graph import Primitive, Value
from sporule_compiler.primitives import elementwise
from sporule_compiler.primitives.indexing import Gather, Sources
from sporule_compiler.primitives.sources import Constant, Iota, SizeValue
from sporule_compiler.primitives.views import Remap, Reshape, View
from sporule_compiler.primitives.windows import Windows
from sporule_compiler.schedule.layout import reshape_groups
from sporule_compiler.schedule.nest import (
    Affine,
    Argument,
    Axis,
    Buffer,
    Load,
    Nest,
    Position,
    Term,
    combine,
)
from sporule_runtime.dtypes import BOOL, INT64, UINT64, DType

Index = tuple[Affine, ...]
Result = TypeVar("Result")


class NotAffine(Exception):
    """The index into a reshape's operand is not affine, so the reshape needs a buffer."""

    def __init__(self, reshape: Value) -> None:
        self.reshape = reshape


class _Split(Exception):
    """The index would be affine if this loop were two, the inner one of `size`."""

    def __init__(self, loop: int, size: Dim) -> None:
        self.loop, self.size = loop, size


class Inliner:
    """A nest under construction over `shape`. An axis has no loop, one, or several."""

    def __init__(self, buffers: Mapping[Value, Buffer], rank: int, loops: list[tuple[int, Dim]]):
        self.buffers = buffers
        self.loops = loops
        self.nest = Nest([Axis(size) for _, size in loops], [])
        self.reads_windows = False
        self._known: dict[tuple[Value, Index, int | None], int] = {}
        steps: list[list[Dim]] = [[0] * len(loops) for _ in range(rank)]
        for loop, (axis, _) in enumerate(loops):
            steps[axis][loop] = product(size for owner, size in loops[loop + 1 :] if owner == axis)
        self.index: Index = tuple(Affine(tuple(row)) for row in steps)

    @staticmethod
    def run(
        buffers: Mapping[Value, Buffer],
        shape: Shape,
        order: Sequence[int],
        build: Callable[[Inliner], Result],
    ) -> Result:
        """Call `build`, again with finer loops whenever a reshape needs them."""
        loops = [(axis, shape[axis]) for axis in order if shape[axis] != 1]
        while True:
            try:
                return build(Inliner(buffers, len(shape), loops))
            except _Split as split:
                axis, size = loops[split.loop]
                halves = [(axis, size // split.size), (axis, split.size)]
                loops = [*loops[: split.loop], *halves, *loops[split.loop + 1 :]]

    def add(self, operation: Primitive, dtype: DType, *operands: int) -> int:
        return self.nest.add(Term(operation, dtype, operands))

    def argument(self, subject: Primitive, dtype: DType) -> int:
        return self.nest.add(Term(Argument(), dtype, subject=subject))

    def address(self, strides: Sequence[Dim], index: Sequence[Affine], offset: Dim = 0) -> Affine:
        return combine(list(zip(index, strides)), len(self.loops), offset)

    def load(self, buffer: Buffer, at: Affine, mask: int | None, shift: int | None = None) -> int:
        operands = tuple(operand for operand in (mask, shift) if operand is not None)
        load = Load(mask is not None, shift is not None)
        return self.nest.add(Term(load, buffer.type.dtype, operands, at, buffer))

    def read(self, value: Value, index: Index, mask: int | None = None) -> int:
        """The term for an element of `value`. Where `mask` is false, no memory may be read."""
        key = (value, index, mask)
        if key not in self._known:
            if buffer := self.buffers.get(value):
                self._known[key] = self.load(buffer, self.address(buffer.strides, index), mask)
            else:
                self._known[key] = self.compute(value, index, mask)
        return self._known[key]

    def compute(self, value: Value, index: Index, mask: int | None = None) -> int:
        primitive, dtype = value.primitive, value.dtype
        match primitive:
            case Constant() | SizeValue():
                return self.argument(primitive, dtype)
            case Iota(shape, axes):
                counted = [shape[axis] for axis in axes]
                at = self._flatten(counted, [index[axis] for axis in axes])
                return self.nest.add(Term(Position(), dtype, at=at))
            case Reshape():
                return self._read_reshaped(value, index, mask)
            case View():
                return self._read_view(primitive, value.operands[0], index, mask)
            case Gather(sources):
                buffer = self.buffers[value.operands[0]]
                at, shift = self.indirect(buffer, sources, value.operands[1:], index, mask)
                return self.load(buffer, at, mask, shift)
        assert isinstance(primitive, elementwise.Elementwise), value
        self.nest.origins.append(value.origin)
        return self.add(primitive, dtype, *(self.read(x, index, mask) for x in value.operands))

    def indirect(
        self,
        buffer: Buffer,
        sources: Sources,
        positions: Sequence[Value],
        index: Index,
        mask: int | None,
    ) -> tuple[Affine, int]:
        """The affine part of an indexed address, and the term for the part that comes from data."""
        pairs = list(zip(sources, buffer.strides))
        followed = [(index[source], stride) for source, stride in pairs if source is not None]
        shift: int | None = None
        for position, stride in zip(positions, [s for source, s in pairs if source is None]):
            factors = self.read(position, index, mask), self.argument(SizeValue(stride), INT64)
            part = self.add(elementwise.multiply, INT64, *factors)
            shift = part if shift is None else self.add(elementwise.add, INT64, shift, part)
        assert shift is not None
        return combine(followed, len(self.loops)), shift

    def _read_view(self, view: View, source: Value, index: Index, mask: int | None) -> int:
        self.reads_windows |= isinstance(view, Windows | Remap)
        inner, inside = [], None
        for size, (terms, offset, guarded) in zip(source.shape, view.mapping(source.shape)):
            at = combine([(index[axis], step) for axis, step in terms], len(self.loops), offset)
            inner.append(at)
            if guarded:
                # As an unsigned number, a negative position is also past the end.
                position = self.nest.add(Term(Position(), UINT64, at=at))
                fits = self.add(
                    elementwise.less, BOOL, position, self.argument(SizeValue(size), UINT64)
                )
                inside = self._both(inside, fits)
        if inside is None:
            return self.read(source, tuple(inner), mask)
        element = self.read(source, tuple(inner), self._both(mask, inside))
        fill = self.argument(Constant(view.outside, source.dtype), source.dtype)
        return self.add(elementwise.select, source.dtype, inside, element, fill)

    def _both(self, first: int | None, second: int) -> int:
        return second if first is None else self.add(elementwise.bitwise_and, BOOL, first, second)

    def _flatten(self, shape: Sequence[Dim], index: Sequence[Affine]) -> Affine:
        strides = [
            0 if size == 1 else product(shape[axis + 1 :]) for axis, size in enumerate(shape)
        ]
        return self.address(strides, index)

    def _read_reshaped(self, value: Value, index: Index, mask: int | None) -> int:
        (source,) = value.operands
        buffer = self.buffers.get(source)
        inner = [self.address((), ())] * source.ndim
        # An empty source is never read, and its index arithmetic would divide by zero.
        groups = () if 0 in source.shape else reshape_groups(source.shape, value.shape)
        for source_axes, axes in groups:
            flat = self._flatten([value.shape[a] for a in axes], [index[a] for a in axes])
            source_axes = [axis for axis in source_axes if source.shape[axis] != 1]
            while len(source_axes) > 1:
                last = source_axes[-1]
                if buffer and all(
                    buffer.strides[a] == buffer.strides[b] * source.shape[b]
                    for a, b in itertools.pairwise(source_axes)
                ):
                    # These axes are one run of memory, so the last can count past its end.
                    source_axes = [last]
                else:
                    flat, inner[source_axes.pop()] = self._divide(flat, source.shape[last], value)
            if source_axes:
                inner[source_axes[0]] = flat
        return self.read(source, tuple(inner), mask)

    def _divide(self, flat: Affine, divisor: Dim, reshape: Value) -> tuple[Affine, Affine]:
        """The quotient and the remainder, both affine."""
        high, low = list[Dim](), list[Dim]()
        carried = exact_quotient(flat.offset, divisor)
        if carried is None:
            carried = flat.offset // divisor if isinstance(divisor, int) else 0
        least = most = offset = flat.offset - carried * divisor
        for loop, (step, (_, size)) in enumerate(zip(flat.steps, self.loops)):
            quotient = exact_quotient(step, divisor)
            high.append(0 if quotient is None else quotient)
            low.append(step if quotient is None else 0)
            if quotient is not None:
                continue
            inner = exact_quotient(divisor, step)
            rounds = None if inner is None else exact_quotient(size, inner)
            if inner is not None and always_ordered(0, inner) and rounds not in (None, 1):
                raise _Split(loop, inner)
            if always_ordered(0, step):
                most += step * (size - 1)
            elif always_ordered(step, 0):
                least += step * (size - 1)
            else:
                raise NotAffine(reshape)
        if not (always_ordered(0, least) and always_ordered(most, divisor - 1)):
            raise NotAffine(reshape)
        return Affine(tuple(high), carried), Affine(tuple(low), offset)
