"""One Python value that stands for several: those that branches, or turns of a loop, may leave.

A layout says what the alternatives have in common, and which tensors a region must give for the
rest.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sporule._core import trees
from sporule._core.frames import Site
from sporule._core.graph_breaks import MergeError
from sporule._core.numbers import DTYPES, TracedNumber, kind_of, value_of
from sporule._core.parameter import Parameter
from sporule._core.slots import Slot
from sporule._core.state import Unguarded
from sporule._core.tensor import Tensor
from sporule._core.trace import Trace
from sporule._guards.guards import MISSING, is_same
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Dim, new_symbol, symbols_in
from sporule_compiler.ir.graph import TensorType, Value
from sporule_compiler.ir.timestamps import Timestamp
from sporule_runtime.dtypes import BOOL, FLOATS, DType


class OutputType(NamedTuple):
    """The type of a tensor that leaves a region. None is a size on which alternatives differ."""

    pattern: tuple[Dim | None, ...]
    dtype: DType

    def fresh_type(self) -> TensorType:
        return TensorType(tuple(new_symbol() if n is None else n for n in self.pattern), self.dtype)

    def blank(self) -> Value:
        return primitives.full(tuple(0 if n is None else n for n in self.pattern), 0, self.dtype)


@dataclass
class MaybeUnbound(Unguarded):
    """What a variable holds if only some paths have set it."""

    value: Any
    is_set: TracedNumber


class MaybeParameter(Tensor):
    """Is a Parameter on some paths, so that `+=` may write or may rebind."""

    def _refuse(self, other: Any) -> Any:
        assert self._slot is not None and self._slot.site is not None
        raise MergeError("it updates a variable that is a Parameter on some paths", self._slot.site)

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ifloordiv__ = __imod__ = __ipow__ = _refuse


class MergePlan:
    def output_types(self) -> list[OutputType]:
        return []

    def lower(self, thing: Any) -> list[Value]:
        """The tensors that stand for one of the alternatives."""
        return []

    def build(self, values: Iterator[Value]) -> Any:
        raise NotImplementedError


@dataclass
class Conflict(MergePlan, Unguarded):
    """A variable may hold this, for it does no harm unless it is read."""

    error: MergeError = field(compare=False)

    def build(self, values: Iterator[Value]) -> Any:
        return self


@dataclass
class _Same(MergePlan):
    thing: Any = field(compare=False)

    def build(self, values: Iterator[Value]) -> Any:
        return self.thing


@dataclass
class _Number(MergePlan):
    kind: type

    def output_types(self) -> list[OutputType]:
        return [OutputType((), DTYPES[self.kind])]

    def lower(self, thing: Any) -> list[Value]:
        return [value_of(thing, DTYPES[self.kind])]

    def build(self, values: Iterator[Value]) -> Any:
        return TracedNumber(next(values))


@dataclass
class _Tensor(MergePlan):
    merger: Merger
    output_type: OutputType
    is_ever_parameter: bool
    may_be_strided: bool
    # The memory that it may share. Only what is older than the region bears on a fixed point.
    older: set[Slot]
    origins: set[Slot] = field(compare=False)

    def output_types(self) -> list[OutputType]:
        return [self.output_type]

    def lower(self, thing: Any) -> list[Value]:
        if isinstance(thing, Tensor):
            return [self.merger.trace.read(thing)]
        shape = self.output_type.blank().shape
        return [primitives.broadcast_to(value_of(thing, self.output_type.dtype), shape)]

    def build(self, values: Iterator[Value]) -> Any:
        result = object.__new__(MaybeParameter if self.is_ever_parameter else Tensor)
        slot = result._slot = self.merger.trace.new_slot(next(values))
        slot.share(self.origins, self.merger.site)
        slot.may_be_strided = self.may_be_strided
        return result


@dataclass
class _Group(MergePlan):
    merger: Merger
    kind: type
    label: Any
    parts: list[MergePlan]

    def output_types(self) -> list[OutputType]:
        return [output_type for part in self.parts for output_type in part.output_types()]

    def lower(self, thing: Any) -> list[Value]:
        pairs = zip(self.parts, trees.opened(thing)[1])
        return [value for part, child in pairs for value in part.lower(child)]

    def build(self, values: Iterator[Value]) -> Any:
        group = trees.closed(self.kind, self.label, [part.build(values) for part in self.parts])
        self.merger.trace.freeze(group, self.merger.site)
        return group


@dataclass
class _Optional(MergePlan):
    inner: MergePlan

    def output_types(self) -> list[OutputType]:
        return [*self.inner.output_types(), OutputType((), BOOL)]

    def lower(self, thing: Any) -> list[Value]:
        if thing is MISSING:
            return [output_type.blank() for output_type in self.output_types()]
        if type(thing) is MaybeUnbound:
            return [*self.inner.lower(thing.value), thing.is_set.value]
        return [*self.inner.lower(thing), primitives.constant(True, BOOL)]

    def build(self, values: Iterator[Value]) -> Any:
        return MaybeUnbound(self.inner.build(values), TracedNumber(next(values)))


_WIDTH = {bool: 0, int: 1, float: 2}


def _describe(thing: Any) -> str:
    if isinstance(thing, Tensor):
        return f"a {thing.dtype} tensor of rank {thing.ndim}"
    name = thing.__class__.__name__
    return f"a {name} of {len(thing)}" if isinstance(thing, tuple | list | dict) else f"a {name}"


@dataclass(eq=False)
class Merger:
    """Finds layouts for the region that begins at `start`. `older` has the ids of objects."""

    trace: Trace
    site: Site
    start: Timestamp
    older: Container[int]
    # A loop cannot have a graph for each path, so there a number widens to fit the others.
    widens: bool

    def of_variable(self, alternatives: Sequence[Any]) -> MergePlan:
        given = [
            x.value if type(x) is MaybeUnbound else x for x in alternatives if x is not MISSING
        ]
        for thing in given:
            if type(thing) is Conflict:
                return thing
        try:
            layout = self.of(given) if given else _Same(MISSING)
        except MergeError as error:
            return Conflict(error)
        is_partial = any(x is MISSING or type(x) is MaybeUnbound for x in alternatives)
        return _Optional(layout) if given and is_partial else layout

    def of(self, alternatives: Sequence[Any], depth: int = 0) -> MergePlan:
        first, *others = alternatives
        if all(is_same(first, x) or trees.Static(first) == trees.Static(x) for x in others) and (
            others or self._is_older(first)
        ):
            return _Same(first)
        kinds = [kind_of(thing) for thing in alternatives]
        tensors = [thing for thing in alternatives if isinstance(thing, Tensor)]
        numbers = sorted(filter(None, kinds), key=_WIDTH.__getitem__)
        layout: MergePlan | None
        if len(tensors) + len(numbers) < len(alternatives):
            layout = self._of_groups(alternatives, depth)
        elif tensors:
            layout = self._of_tensors(tensors, numbers)
        else:
            layout = _Number(numbers[-1]) if self.widens or len(set(numbers)) == 1 else None
        if layout is None:
            found = list(dict.fromkeys(map(_describe, alternatives)))
            text = (
                " or ".join(found) if len(found) > 1 else f"{found[0]} that differs between paths"
            )
            raise MergeError(f"its control flow leaves {text}", self.site)
        return layout

    def _is_older(self, thing: Any) -> bool:
        if isinstance(thing, Tensor):
            return self.trace.slot_of(thing).born < self.start.value
        if type(thing) is TracedNumber:
            return thing.value in self.start
        is_plain = type(thing) in trees.PLAIN or trees.Static(thing).is_constant
        return is_plain or id(thing) in self.older

    def _of_tensors(self, tensors: list[Tensor], numbers: list[type]) -> MergePlan | None:
        slots = list(map(self.trace.slot_of, tensors))
        if len({(slot.value.ndim, slot.value.dtype) for slot in slots}) > 1:
            return None
        columns, dtype = zip(*(slot.value.shape for slot in slots)), slots[0].value.dtype
        pattern = tuple(map(self._common_size, columns))
        widest = float if dtype in FLOATS else bool if dtype == BOOL else int
        # A number such as the 0 that a sum starts from becomes a tensor full of it.
        if numbers and pattern and not self.widens:
            return None
        if numbers and (None in pattern or _WIDTH[numbers[-1]] > _WIDTH[widest]):
            return None
        origins = {origin for slot in slots for origin in (slot.root, *slot.root.origins)}
        older = {slot for slot in origins if slot.born < self.start.value}
        is_parameter = any(isinstance(x, Parameter | MaybeParameter) for x in tensors)
        is_view = any(slot.may_be_strided or slot.steps or slot.source for slot in slots)
        return _Tensor(self, OutputType(pattern, dtype), is_parameter, is_view, older, origins)

    def _common_size(self, sizes: Sequence[Dim]) -> Dim | None:
        is_outer = all(atom.serial < self.start.symbol for atom in symbols_in(sizes[0]))
        return sizes[0] if is_outer and len(set(sizes)) == 1 else None

    def _of_groups(self, groups: Sequence[Any], depth: int) -> MergePlan | None:
        kind = type(groups[0])
        if depth > trees.MOST_DEPTH or not trees.is_container(groups[0]):
            return None
        if any(type(group) is not kind for group in groups):
            return None
        labels, children = zip(*map(trees.opened, groups))
        if len(set(labels)) > 1 or len(set(map(len, children))) > 1:
            return None
        for group in groups:
            self.trace.freeze(group, self.site)
        return _Group(self, kind, labels[0], [self.of(row, depth + 1) for row in zip(*children)])
