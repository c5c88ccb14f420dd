"""Primitives with several results, and the graphs nested in them.

Control flow, printing and sizes that come from data are host calls: the kernels before one run, a
driver takes its decisions in Python, and the kernels after it run. A region is a closed graph. It
is given everything that it uses, even sizes, so no pass over the outer graph has to look inside.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from sporule_compiler.ir.constraints import ErrorTemplate, require
from sporule_compiler.ir.dimensions import Atom, Dim, as_atom, new_symbol, substitute
from sporule_compiler.ir.graph import (
    Data,
    Gradients,
    Graph,
    Primitive,
    TensorType,
    Value,
    rebuild,
    with_sizes,
)
from sporule_compiler.ir.scope import originating, scope

SEVERAL = TensorType((), np.dtype(object))


@dataclass(frozen=True)
class Compound(Primitive):
    """Gives several tensors, each of which an `Extract` picks out."""

    results: tuple[TensorType, ...]

    def infer(self, *operands: TensorType) -> TensorType:
        return SEVERAL

    def vjp_of_all(self, grads: Gradients, wanted: Sequence[bool], *operands: Value) -> Gradients:
        raise NotImplementedError

    def apply(self, *operands: Value) -> list[Value]:
        whole = self(*operands)
        if isinstance(self, HostCall) and scope.calls is not None:
            scope.calls.append(whole)
        return [Extract(position, type)(whole) for position, type in enumerate(self.results)]


@dataclass(frozen=True)
class Extract(Primitive):
    position: int
    type: TensorType

    def infer(self, whole: TensorType) -> TensorType:
        return self.type

    def evaluate(self, whole: Any) -> Any:
        return whole[self.position]


class Runner(Protocol):
    """How a driver works on tensors, whether they are a device's or the interpreter's."""

    def __call__(self, region: Graph, tensors: Sequence[Any]) -> list[Any]: ...

    def read(self, tensor: Any) -> Data:
        """The tensor as a NumPy array that shares its memory."""

    def write(self, data: Data) -> Any:
        """A new tensor with a copy of this array's contents."""

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
        """A tensor to be filled through `read`."""

    def rows(self, tensor: Any) -> list[Any]:
        """Views of the parts along the first axis."""

    def kind(self, tensor: Any) -> tuple[int, Any]:
        """The rank and the dtype."""

    def shape(self, tensor: Any) -> tuple[int, ...]: ...
    def perform_effect(self, action: Any) -> None:
        """Carry out a side effect, such as printing."""

    def without_effects(self) -> Runner:
        """A runner that skips side effects, for code that has already run once."""


class Driver:
    """What a host call does. Its results are tensors that nothing else holds."""

    regions: Sequence[Graph] = ()
    # Whether it must run even if no result is used.
    is_effect: ClassVar[bool] = False

    @functools.cached_property
    def has_effects(self) -> bool:
        return self.is_effect or any(any(effects_of(region.calls)) for region in self.regions)

    @functools.cached_property
    def prints(self) -> bool:
        return any(driver_of(call).prints for region in self.regions for call in region.calls)

    @functools.cached_property
    def communicates(self) -> bool:
        calls = (call for region in self.regions for call in region.calls)
        return any(driver_of(call).communicates for call in calls)

    def run(self, runner: Runner, tensors: Sequence[Any]) -> list[Any]:
        raise NotImplementedError

    def gradient(
        self, count: int, seeded: tuple[int, ...], wanted: tuple[int, ...]
    ) -> Driver | None:
        """The driver that takes the `count` operands and then the gradients of the `seeded`
        results, and gives those of the `wanted` operands. None means that they are zero.
        """
        return None

    def __repr__(self) -> str:
        return type(self).__name__


@dataclass(frozen=True)
class HostCall(Compound):
    """A symbol in `results` that is not yet known takes its size from what the driver returns."""

    driver: Driver

    def vjp_of_all(self, grads: Gradients, wanted: Sequence[bool], *operands: Value) -> Gradients:
        seeded = tuple(n for n, grad in enumerate(grads) if grad is not None)
        positions = tuple(n for n, flag in enumerate(wanted) if flag)
        driver = self.driver.gradient(len(operands), seeded, positions)
        if driver is None:
            return [None] * len(operands)
        backward = HostCall(tuple(operands[n].type for n in positions), driver)
        found = dict(zip(positions, backward.apply(*operands, *filter(None, grads))))
        return [found.get(n) for n in range(len(operands))]


def driver_of(call: Value) -> Driver:
    assert isinstance(call.primitive, HostCall)
    return call.primitive.driver


def effects_of(calls: Iterable[Value]) -> Iterable[Value]:
    return (call for call in calls if driver_of(call).has_effects)


def bind(
    types: Iterable[TensorType], shapes: Iterable[Sequence[Any]], sizes: dict[Atom, Any]
) -> None:
    """Add to `sizes` each symbol of `types` that it lacks, with the matching size of `shapes`."""
    for type, shape in zip(types, shapes):
        for dim, size in zip(type.shape, shape):
            if atom := as_atom(dim):
                sizes.setdefault(atom, size)


class Rerun(Driver):
    """A driver that has run once already, and is now needed only for its results."""

    has_effects = False

    def __init__(self, first: Driver) -> None:
        self.first, self.regions, self.communicates = first, first.regions, first.communicates

    def run(self, runner: Runner, tensors: Sequence[Any]) -> list[Any]:
        return self.first.run(runner.without_effects(), tensors)

    def gradient(
        self, count: int, seeded: tuple[int, ...], wanted: tuple[int, ...]
    ) -> Driver | None:
        return self.first.gradient(count, seeded, wanted)


def inline(graph: Graph, operands: Sequence[Value], has_run: bool = False) -> list[Value]:
    """Copy a graph into the one under construction. The operands must meet its guards.

    If it `has_run` on these very operands, its effects and its requirements are left out.
    """

    def adapt(primitive: Primitive) -> Primitive:
        if has_run and isinstance(primitive, HostCall):
            return HostCall(primitive.results, Rerun(primitive.driver))
        return primitive

    sizes: dict[Atom, Dim] = {}
    bind((value.type for value in graph.inputs), (value.shape for value in operands), sizes)
    resize = functools.partial(substitute, replacements=sizes)
    for atom in sorted(graph.symbols - set(sizes), key=lambda atom: atom.serial):
        definition = None if atom.definition is None else resize(atom.definition)
        sizes[atom] = new_symbol(definition=definition)
    roots = [*graph.outputs, *graph.calls]
    copies = rebuild(roots, dict(zip(graph.inputs, operands)), resize if sizes else None, adapt)
    if not has_run:
        for item in graph.constraints:
            if old := item.complaint:
                message = ErrorTemplate(
                    old.template, *with_sizes(old.subjects, resize), error=old.error
                )
                with originating(item.origin):
                    require(resize(item.dim), item.relation, message)
    if scope.calls is not None:
        scope.calls += copies[len(graph.outputs) :]
    return copies[: len(graph.outputs)]
