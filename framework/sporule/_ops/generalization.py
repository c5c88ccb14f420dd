"""Plans with a symbolic size, for an op that keeps meeting new sizes, as a changing batch brings.

The sizes of a call are those of its tensors and of its arguments that are shapes. Once three calls
differ only in sizes that keep their proportions, the op is traced with a symbol for that scale. A
later call on the same line then costs no trace. Other sizes stay fixed, so kernels stay as good.
"""

from __future__ import annotations

import functools
import math
import typing
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from sporule._core import trees
from sporule._core.graph_breaks import GraphBreak
from sporule._core.numbers import as_number
from sporule._core.plan import Plan, placeholder
from sporule._core.tensor import Encoded, Tensor, memory_of
from sporule._core.trace import Trace
from sporule._ops.inputs import InputSpec, Role
from sporule_compiler.ir.dimensions import Dim, Expression, new_symbol

_REMEMBERED_CALLS = 32
_MOST_LINES = 64
_MOST_FAMILIES = 4096

_Sizes = tuple[int, ...]


class _Line(NamedTuple):
    """Each size is a fixed one or else, where it has a factor, that multiple of the scale."""

    fixed: _Sizes
    factors: _Sizes
    # The position of a tensor's size that varies, which becomes the symbol.
    pivot: int

    @staticmethod
    def through(a: _Sizes, b: _Sizes, shown: int) -> _Line | None:
        """The first `shown` sizes are those of tensors."""
        varying = [n for n, (x, y) in enumerate(zip(a, b)) if x != y]
        if not varying or varying[0] >= shown or min(a[n] for n in varying) < 2:
            return None
        scale, pivot = (
            math.gcd(*(a[n] for n in varying)),
            min(varying, key=lambda n: (n >= shown, a[n])),
        )
        factors = tuple(size // scale if n in varying else 0 for n, size in enumerate(a))
        line = _Line(tuple(0 if n in varying else size for n, size in enumerate(a)), factors, pivot)
        return line if line.holds(b) else None

    def at(self, pivot: Dim) -> list[Dim]:
        scale = pivot // self.factors[self.pivot]
        dims = [scale * factor + size for size, factor in zip(self.fixed, self.factors)]
        return [pivot if f == self.factors[self.pivot] else x for x, f in zip(dims, self.factors)]

    def holds(self, sizes: _Sizes) -> bool:
        # A size of 1 broadcasts, and ops treat it apart.
        pivot = sizes[self.pivot]
        return pivot > 1 and pivot % self.factors[self.pivot] == 0 and self.at(pivot) == [*sizes]


class _Family:
    """The calls of an op that differ only in their sizes. A failed trace leaves no plan."""

    def __init__(self) -> None:
        self.recent = deque[_Sizes](maxlen=_REMEMBERED_CALLS)
        self.plans: dict[_Line, Plan | None] = {}

    def line_for(self, sizes: _Sizes, shown: int) -> _Line | None:
        if known := next((line for line in self.plans if line.holds(sizes)), None):
            return known
        lines = set[_Line]()
        for earlier in self.recent if len(self.plans) < _MOST_LINES else ():
            if line := _Line.through(sizes, earlier, shown):
                if line in lines:
                    return line
                lines.add(line)
        if sizes not in self.recent:
            self.recent.append(sizes)
        return None


_families: dict[Hashable, _Family] = {}


@functools.cache
def _takes_sizes(annotation: Any) -> bool:
    return annotation is Expression or any(map(_takes_sizes, typing.get_args(annotation)))


def _with_sizes(
    inputs: Sequence[InputSpec], args: Sequence[Any], change: Callable[[int], Any]
) -> list[Any]:
    """The arguments, with `change` applied to each int that is a size."""

    def changed(argument: Any) -> Any:
        if type(argument) in (tuple, list):
            return type(argument)(map(changed, argument))
        return change(argument) if type(argument) is int else argument

    return [
        changed(x) if spec.role is Role.STATIC and _takes_sizes(spec.annotation) else x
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

    def blank(size: int) -> int:
        given.append(size)
        return 0

    skeleton = trees.flatten(_with_sizes(inputs, args, blank), leaves, opens=Encoded)
    arrays = [memory_of(trees.as_input(leaf)) for leaf in leaves]
    layouts = [array.layout for array in arrays]
    forms: list[Hashable] = [(len(x.shape), x.dtype, x.is_dense or x.strides) for x in layouts]
    # A Parameter keeps its packed copies only for a plan that knows its sizes.
    forms += [array.layout for array in arrays if array.storage.packed is not None]
    if len(_families) >= _MOST_FAMILIES:
        _families.clear()
    key = op_key, skeleton, *forms
    family = _families.get(key) or _families.setdefault(key, _Family())
    shown = [size for layout in layouts for size in layout.shape]
    sizes = (*shown, *given)
    if (line := family.line_for(sizes, len(shown))) is None:
        return None
    try:
        if line not in family.plans:
            family.plans[line] = None
            family.plans[line] = _traced(
                line.at(new_symbol(sizes[line.pivot])), inputs, args, apply
            )
        plan = family.plans[line]
        return plan and plan.for_arrays(arrays)
    except (Exception, GraphBreak):
        # A trace with the call's own sizes says what is wrong, if anything is.
        return None


def _traced(
    sizes: list[Dim],
    inputs: Sequence[InputSpec],
    args: Sequence[Any],
    apply: Callable[[Trace, list[Any]], Plan],
) -> Plan:
    dims, leaves = iter(sizes), list[Any]()
    structure = trees.flatten(args, leaves, opens=Encoded)

    def symbolic(leaf: Any) -> Any:
        if not isinstance(leaf, Tensor):
            return placeholder(trace, leaf)
        memory = memory_of(leaf)
        return trace.add_input(memory.layout, memory, tuple(next(dims) for _ in leaf.shape))

    with (trace := Trace()).active():
        placeholders = trees.unflatten(structure, iter(list(map(symbolic, leaves))))
        return apply(trace, _with_sizes(inputs, placeholders, lambda _: as_number(next(dims))))
