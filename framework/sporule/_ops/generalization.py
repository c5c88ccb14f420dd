"""Plans with a symbolic size, for an op that keeps meeting new sizes, as a changing batch or a
growing text brings.

The sizes of a call are the shapes and strides of its tensors, and its arguments that are shapes or
positions. Once a few calls differ only in sizes that lie on a straight line, the op is traced with
a symbol for the place on that line. A later call on the same line then costs no trace. Other sizes
stay fixed, so kernels stay as good.
"""

from __future__ import annotations

import functools
import math
import typing
from collections import Counter, deque
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from sporule._core import trees
from sporule._core.graph_breaks import GraphBreak
from sporule._core.numbers import as_number
from sporule._core.plan import Plan, carrier_of, placeholder
from sporule._core.tensor import Encoded, Tensor, memory_of
from sporule._core.trace import Trace
from sporule._ops.inputs import InputSpec, Role
from sporule_compiler.ir.dimensions import Dim, Expression, new_symbol
from sporule_compiler.ir.graph import TensorType
from sporule_runtime.dtypes import BOOL

_REMEMBERED_CALLS = 32
# The calls that make a line. A program may well have a few constants for an argument, such as the
# `k` of `topk`, and knowing them can give a quicker kernel.
_CALLS_FOR_SHAPES, _CALLS_FOR_OTHERS = 3, 7
_MOST_LINES = 64
_MOST_FAMILIES = 4096

# The shapes of a call's tensors, then their strides, then its arguments. None has its sign.
_Sizes = tuple[int, ...]


class _Line(NamedTuple):
    """Each size is its offset, plus its factor times the place on the line."""

    offsets: _Sizes
    factors: _Sizes
    # The position of a size that varies, which becomes the symbol. It is a tensor's if one varies.
    pivot: int

    @staticmethod
    def through(a: _Sizes, b: _Sizes, shown: int) -> _Line | None:
        """The first `shown` sizes are the shapes of tensors."""
        steps = [x - y for x, y in zip(a, b)]
        varying = [n for n, step in enumerate(steps) if step]
        if not varying or any(a[n] < 2 or b[n] < 2 for n in varying):
            return None
        pivot = min(varying, key=lambda n: (n >= shown, abs(steps[n]), a[n]))
        unit = math.gcd(*steps) * (1 if steps[pivot] > 0 else -1)
        factors = tuple(step // unit for step in steps)
        place = a[pivot] // factors[pivot]
        return _Line(tuple(x - place * factor for x, factor in zip(a, factors)), factors, pivot)

    def at(self, pivot: Dim) -> list[Dim]:
        offset, factor = self.offsets[self.pivot], self.factors[self.pivot]
        place = (pivot - offset) // factor
        return [
            pivot + (x - offset) if f == factor else place * f + x
            for x, f in zip(self.offsets, self.factors)
        ]

    def holds(self, sizes: _Sizes) -> bool:
        place = sizes[self.pivot] // self.factors[self.pivot]
        for size, offset, factor in zip(sizes, self.offsets, self.factors):
            # A size of 1 broadcasts, and ops treat it apart.
            if size != place * factor + offset or (factor and size < 2):
                return False
        return True


class _Family:
    """The calls of an op that differ only in their sizes. A failed trace leaves no plan."""

    def __init__(self) -> None:
        self.recent = deque[_Sizes](maxlen=_REMEMBERED_CALLS)
        self.plans: dict[_Line, Plan | None] = {}

    def line_for(self, sizes: _Sizes, shown: int) -> _Line | None:
        # Copies, since another thread may add to these.
        for known in reversed(list(self.plans)):
            if known.holds(sizes):
                return known
        lines = Counter[_Line]()
        for earlier in list(self.recent):
            if line := _Line.through(sizes, earlier, shown):
                lines[line] += 1
                if lines[line] + 1 >= (
                    _CALLS_FOR_SHAPES if line.pivot < shown else _CALLS_FOR_OTHERS
                ):
                    for oldest in list(self.plans)[: 1 - _MOST_LINES]:
                        self.plans.pop(oldest, None)
                    return line
        if sizes not in self.recent:
            self.recent.append(sizes)
        return None


_families: dict[Hashable, _Family] = {}


@functools.cache
def takes_sizes(annotation: Any) -> bool:
    return annotation is Expression or any(map(takes_sizes, typing.get_args(annotation)))


def _with_sizes(
    inputs: Sequence[InputSpec], args: Sequence[Any], change: Callable[[int], Any]
) -> list[Any]:
    """The arguments, with `change` applied to each int that is a size."""

    def changed(argument: Any) -> Any:
        kind = type(argument)
        if kind is slice:
            return slice(changed(argument.start), changed(argument.stop), argument.step)
        if kind is tuple or kind is list:
            return kind(map(changed, argument))
        return change(argument) if kind is int else argument

    return [
        changed(x) if spec.role in (Role.STATIC, Role.TREE) and takes_sizes(spec.annotation) else x
        for spec, x in zip(inputs, args)
    ]


def general_plan(
    op_key: Hashable,
    inputs: Sequence[InputSpec],
    args: Sequence[Any],
    apply: Callable[[Trace, list[Any]], Plan],
) -> Plan | None:
    """A plan for this call that shares its graph with those of other sizes, if there is one."""
    given, leaves = list[int](), list[Any]()

    def sign(size: int) -> bool:
        given.append(abs(size))
        return size < 0

    skeleton = trees.flatten(_with_sizes(inputs, args, sign), leaves, opens=Encoded)
    arrays = [memory_of(trees.as_input(leaf)) for leaf in leaves]
    forms, shown, strides = list[Hashable](), list[int](), list[int]()
    for array in arrays:
        layout = array.layout
        shown += layout.shape
        # A Parameter keeps its packed copies only for a plan that knows its sizes.
        forms.append((len(layout.shape), layout.dtype) if array.storage.packed is None else layout)
        if not layout.is_dense:
            strides += map(abs, layout.strides)
            forms.append(tuple(stride < 0 for stride in layout.strides))
    if len(_families) >= _MOST_FAMILIES:
        _families.clear()
    key = op_key, skeleton, *forms
    family = _families.get(key) or _families.setdefault(key, _Family())
    sizes = (*shown, *strides, *given)
    if (line := family.line_for(sizes, len(shown))) is None:
        return None
    size, is_shown = sizes[line.pivot], line.pivot < len(shown)
    try:
        if line not in family.plans:
            family.plans[line] = None
            symbol = new_symbol(size)
            trace = Trace()
            with trace.active():
                placeholders = _placeholders(trace, line.at(symbol), len(shown), inputs, args)
                if not is_shown:
                    trace.add_input(TensorType((symbol, 0), BOOL))
                family.plans[line] = apply(trace, placeholders)
        plan = family.plans[line]
        return plan and plan.for_arrays(arrays, None if is_shown else carrier_of(size))
    except (Exception, GraphBreak):
        # A trace with the call's own sizes says what is wrong, if anything is.
        return None


def _placeholders(
    trace: Trace, sizes: list[Dim], shown: int, inputs: Sequence[InputSpec], args: Sequence[Any]
) -> list[Any]:
    """The arguments as inputs of `trace`, with these sizes in the place of their own."""
    shapes, others, leaves = iter(sizes), iter(sizes[shown:]), list[Any]()
    structure = trees.flatten(args, leaves, opens=Encoded)

    def signed(like: int) -> Dim:
        return -next(others) if like < 0 else next(others)

    def symbolic(leaf: Any) -> Any:
        if not isinstance(leaf, Tensor):
            return placeholder(trace, leaf)
        layout = (memory := memory_of(leaf)).layout
        strides = None if layout.is_dense else tuple(map(signed, layout.strides))
        return trace.add_input(layout, memory, tuple(next(shapes) for _ in layout.shape), strides)

    placeholders = trees.unflatten(structure, iter(list(map(symbolic, leaves))))
    return _with_sizes(inputs, placeholders, lambda size: as_number(signed(size)))
