"""Separates a nest into its structure, which is compiled, and the numbers that it is given.

Sizes, steps, addresses and constants are all arguments, so layers that differ only in those share
one kernel, and a new shape compiles nothing.
"""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sporule_compiler.ir.dimensions import Dim, ceiling_quotient
from sporule_compiler.ir.graph import Primitive, Value
from sporule_compiler.primitives.sources import Constant, SizeValue
from sporule_compiler.schedule.nest import Affine, Axis, Buffer, Nest, Reduction, Role, Store
from sporule_runtime.dtypes import FLOATS, INT64, DType, arithmetic_dtype, convert_number


class Step(enum.IntEnum):
    """What a kernel knows about a term's step along an axis: its value, or that it is given."""

    BACK = -1
    ZERO = 0
    ONE = 1
    TWO = 2
    THREE = 3
    FOUR = 4
    GIVEN = 5


# A CPU moves the whole run that these lanes lie in, and shuffles. That beats a gather by far.
SHUFFLED = (Step.BACK, Step.TWO, Step.THREE, Step.FOUR)
_ACROSS = Step.ONE, Step.GIVEN


class Instruction(NamedTuple):
    operation: Primitive
    dtype: DType
    operands: tuple[int, ...]
    steps: tuple[Step, ...] | None


class Structure(NamedTuple):
    """The axes are the parallel ones, then the reduced ones.

    The words of the argument block are each axis's size and then, for each instruction in turn:
    its buffer's slot and byte offset, its affine offset and its given steps, its number, or the
    code of its error. A blocked reduction has the blocks as its first parallel axis.
    """

    parallel: int
    # The size of each reduced axis if it is unrolled, else None.
    reduced: tuple[int | None, ...]
    reduction: Reduction | None
    # The axis along which neighbouring elements are computed together, if any.
    lane_axis: int | None
    instructions: tuple[Instruction, ...]

    @property
    def transposes(self) -> bool:
        """Whether some buffer's elements are adjacent along the axis before the lanes'."""
        return (
            any(x.steps and x.steps[-2:] == _ACROSS for x in self.instructions) and not self.reduced
        )


def _as_word(subject: Primitive) -> Dim:
    if isinstance(subject, SizeValue):
        return subject.dim
    assert isinstance(subject, Constant)
    if subject.dtype in FLOATS:
        number = np.array(subject.number, arithmetic_dtype(subject.dtype))
        return int(number.view(f"i{number.itemsize}"))
    return int(convert_number(subject.number, INT64))


def in_loop_order(nest: Nest) -> Nest:
    order = sorted(range(len(nest.axes)), key=lambda axis: nest.axes[axis].is_reduced)
    nest = nest.refined([nest.axes[axis] for axis in order], [(axis, 1) for axis in order])
    nest = nest.coalesced()
    if nest.reduction is None or nest.reduction.block is None:
        return nest
    rows, blocks = nest.count(False), ceiling_quotient(nest.count(True), nest.reduction.block)
    kept = [(axis, 1) for axis in range(len(nest.axes))]
    nest = nest.refined([Axis(blocks), *nest.axes], [None, *kept])
    for number, term in enumerate(nest.terms):
        if term.operation == Store(partial=True) and term.at is not None:
            nest.terms[number] = term._replace(at=Affine((rows, *term.at.steps[1:])))
    return nest


def _with_long_lanes(nest: Nest) -> Nest:
    """A last axis of a few elements would leave most lanes idle, so the one before goes last."""
    if len(nest.axes) < 3 or nest.reduction or nest.factors or nest.scatters:
        return nest
    *outer, (long, _), (short, _) = nest.axes
    if short not in SHUFFLED or not isinstance(long, int) or not 16 <= long <= 1024:
        return nest
    order = [*range(len(outer)), len(outer) + 1, len(outer)]
    return nest.refined([nest.axes[axis] for axis in order], [(axis, 1) for axis in order])


def _kind_of(step: Dim, is_lane: bool, size: Dim, shuffles: bool) -> Step:
    if is_lane and (step == 1 or size in (0, 1)):
        return Step.ONE
    if isinstance(step, int) and (step == 0 or (is_lane and shuffles and step in SHUFFLED)):
        return Step(step)
    return Step.GIVEN


def _lane_axis(nest: Nest, parallel: int) -> int | None:
    if nest.walks_rows:
        return None
    if nest.reduction and nest.reduction.along_rows:
        return len(nest.axes) - 1
    # The blocks of a long reduction are a parallel axis, but never the lanes.
    is_blocked = nest.reduction is not None and nest.reduction.block is not None
    if parallel == (1 if is_blocked else 0):
        return None
    if nest.scatters:
        # Lanes must write different places, which is certain only where the index is not data.
        shifts = {term.operands[1] for term in nest.having(Store)}
        for number in reversed(range(len(nest.terms))):
            term = nest.terms[number]
            if number in shifts:
                shifts.update(term.operands)
                if term.at is not None and term.at.steps[-1] != 0:
                    return None
        if any(term.at is None or term.at.steps[-1] == 0 for term in nest.having(Store)):
            return None
    return parallel - 1


def separate(
    nest: Nest, error_code: Callable[[Value], int], shuffles: bool = False
) -> tuple[Structure, list[Dim | Buffer]]:
    """Split a nest into its structure and its arguments. A buffer stands for its two words."""
    nest = _with_long_lanes(in_loop_order(nest)) if shuffles else in_loop_order(nest)
    parallel = sum(not axis.is_reduced for axis in nest.axes)
    lane_axis = _lane_axis(nest, parallel)
    arguments: list[Dim | Buffer] = [axis.size for axis in nest.axes]
    instructions = []
    may_tile = shuffles and parallel > 1 and not (nest.reduction or nest.factors or nest.scatters)
    for operation, dtype, operands, at, buffer, subject in nest.terms:
        steps = None
        if buffer:
            arguments.append(buffer)
        if at is not None:
            steps = tuple(
                _kind_of(step, axis == lane_axis, nest.axes[axis].size, shuffles)
                for axis, step in enumerate(at.steps)
            )
            if buffer and may_tile and steps[-1] == Step.GIVEN and at.steps[-2] == 1:
                steps = (*steps[:-2], *_ACROSS)
            arguments += [at.offset, *(s for s, kind in zip(at.steps, steps) if kind == Step.GIVEN)]
        if subject is not None:
            arguments.append(
                error_code(subject) if isinstance(subject, Value) else _as_word(subject)
            )
        instructions.append(Instruction(operation, dtype, operands, steps))
    reduced = tuple(
        size if role == Role.TAPS and isinstance(size, int) else None
        for size, role in nest.axes[parallel:]
    )
    return Structure(parallel, reduced, nest.reduction, lane_axis, tuple(instructions)), arguments
