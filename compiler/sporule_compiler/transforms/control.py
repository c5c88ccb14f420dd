"""Branches and loops: their drivers, their gradients, and how their regions are closed."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sporule_compiler import primitives
from sporule_compiler.ir.constraints import Constraint, collecting
from sporule_compiler.ir.dimensions import Atom, Expression, as_atom, new_symbol
from sporule_compiler.ir.graph import (
    Data,
    Graph,
    Input,
    TensorType,
    Value,
    ancestors,
    is_cheap_to_recompute,
    rebuild,
)
from sporule_compiler.ir.regions import Driver, Extract, HostCall, Runner, driver_of
from sporule_compiler.ir.timestamps import Timestamp
from sporule_compiler.primitives.indexing import CheckIndex, Gather
from sporule_compiler.transforms.autodiff import gradients
from sporule_runtime.dtypes import BOOL, COMPLEX, FLOATS, DType


class OpenRegion(NamedTuple):
    """A region that still uses the values around it."""

    outputs: Sequence[Value]
    calls: Sequence[Value] = ()
    constraints: Sequence[Constraint] = ()


class _Outside:
    def __init__(self, start: Timestamp, parameters: Sequence[Value]) -> None:
        self.start, self.parameters = start, set(parameters)

    def __contains__(self, value: Any) -> bool:
        is_older = value.serial < self.start.value and not is_cheap_to_recompute(value)
        return is_older or isinstance(value.primitive, Input)


def size_carrier(symbol: Atom) -> Value:
    """A tensor with no elements, which carries a size into a region where no input shows it."""
    return primitives.full((Expression({(symbol,): 1}), 0), 0, BOOL)


def close(
    open_regions: Sequence[OpenRegion], start: Timestamp, parameters: Sequence[Value] = ()
) -> tuple[list[Graph], list[Value]]:
    """Closure conversion: turn open regions into graphs that use no outer value.

    Every graph takes `parameters` and then the same captured values, which are those made before
    `start`. Gives the graphs and the captured values.
    """
    outside = _Outside(start, parameters)
    roots = [
        value
        for open_region in open_regions
        for value in (*open_region.outputs, *open_region.calls)
    ]
    used = [*roots, *(x for value in ancestors(roots, outside) for x in value.operands)]
    captured = [x for x in dict.fromkeys(used) if x in outside and x not in outside.parameters]
    inputs = {value: Input(value.type)() for value in captured}
    regions = []
    for outputs, calls, requirements in open_regions:
        copies = tuple(rebuild([*outputs, *calls], inputs))
        given = (*parameters, *inputs.values())
        count = len(outputs)
        regions.append(Graph(given, copies[:count], (), tuple(requirements), copies[count:]))
    shown = {as_atom(dim) for value in (*parameters, *captured) for dim in value.shape}
    needed = set[Atom]().union(*(region.symbols for region in regions))
    missing = sorted(atom for atom in needed - shown if atom.serial < start.symbol)
    size_carriers = list(map(size_carrier, missing))
    extra = tuple(Input(carrier.type)() for carrier in size_carriers)
    closed = [replace(region, inputs=region.inputs + extra) for region in regions]
    return closed, captured + size_carriers


def backward_region(region: Graph, seeded: Sequence[int], wanted: Sequence[int]) -> Graph:
    """The region's vjp. It takes the inputs and the seeds, and recomputes the forward values."""
    key = "backward", tuple(seeded), tuple(wanted)
    if key not in region.derived:
        outputs = [region.outputs[position] for position in seeded]
        given = [_any_sizes(value.ndim, value.dtype) for value in outputs]
        with collecting() as (requirements, calls):
            seeds = [primitives.with_shape(x, value.shape) for x, value in zip(given, outputs)]
            sources = [region.inputs[position] for position in wanted]
            grads = gradients(outputs, seeds, sources, in_region=True)
        region.derived[key] = Graph(
            (*region.inputs, *given),
            tuple(grads),
            constraints=(*region.constraints, *requirements),
            calls=(*region.calls, *calls),
        )
    return region.derived[key]


def _any_sizes(rank: int, dtype: DType) -> Value:
    return Input(TensorType(tuple(new_symbol() for _ in range(rank)), dtype))()


class _Helpers(NamedTuple):
    """The small regions that loops need for tensors of one rank and dtype."""

    copy: Graph
    zeros_like: Graph
    add: Graph


@functools.cache
def _helpers(rank: int, dtype: DType) -> _Helpers:
    x = _any_sizes(rank, dtype)
    y = Input(x.type)()
    return _Helpers(
        copy=Graph((x,), (x,)),
        zeros_like=Graph((x,), (primitives.zeros_like(x),)),
        add=Graph((x, y), (x + y,)),
    )


class Switch(Driver):
    """Runs the second region if the first operand is true, and else the first.

    With one region it only keeps that region apart, so that a gradient computes it again.
    """

    def __init__(self, regions: Sequence[Graph], repeats: bool = False) -> None:
        self.regions, self.repeats = regions, repeats

    def run(self, runner: Runner, tensors: Sequence[Any]) -> list[Any]:
        region = self.regions[1] if runner.read(tensors[0]) else self.regions[0]
        return (runner.without_effects() if self.repeats else runner)(region, tensors[1:])

    def gradient(self, count: int, seeded: tuple[int, ...], wanted: tuple[int, ...]) -> Driver:
        inner = [position - 1 for position in wanted]
        return Switch([backward_region(region, seeded, inner) for region in self.regions], True)


class _Loop(Driver):
    def gradient(self, count: int, seeded: tuple[int, ...], wanted: tuple[int, ...]) -> Driver:
        return LoopGradient(self, count, seeded, wanted)


class While(_Loop):
    """The operands are a condition, the carried tensors and the constant ones. The body takes all
    but the condition, and gives the next condition and the next carried tensors.
    """

    def __init__(self, body: Graph, reader: Graph | None = None) -> None:
        """If there is a `reader`, it has the body's arguments and the body takes its results."""
        self.regions, self.reader = [body], reader

    def gradient(self, count: int, seeded: tuple[int, ...], wanted: tuple[int, ...]) -> Driver:
        return LoopGradient(While(*_with_reads_apart(self.regions[0])), count, seeded, wanted)

    def run(self, runner: Runner, tensors: Sequence[Any]) -> list[Any]:
        (body,) = self.regions
        count = len(body.outputs)
        (condition, *carried), constant = tensors[:count], tensors[count:]
        if not runner.read(condition):
            return [runner(_helpers(*runner.kind(x)).copy, [x])[0] for x in carried]
        while runner.read(condition):
            inputs = [*carried, *constant]
            parts = runner(self.reader, inputs) if self.reader else []
            condition, *carried = runner(body, inputs + parts)
        return carried


def _with_reads_apart(body: Graph) -> tuple[Graph, Graph | None]:
    """Gather from the carried tensors first, so that a gradient keeps those parts and no more."""
    carried = set(body.inputs[: len(body.outputs) - 1])
    reads = [
        value
        for value in body.values
        if isinstance(value.primitive, Gather) and value.operands[0] in carried
    ]
    if body.calls or not reads:
        return body, None
    parts = {value: Input(value.type)() for value in reads}
    outputs = tuple(rebuild(body.outputs, parts))
    rest = replace(body, inputs=(*body.inputs, *parts.values()), outputs=outputs)
    return rest, replace(body, outputs=tuple(reads))


def _influences(region: Graph, outputs: tuple[int, ...]) -> set[int]:
    """The inputs whose contents bear on these outputs, or on whether the region succeeds."""
    if (key := ("influences", outputs)) in region.derived:
        return region.derived[key]
    found = set[Value]()
    pending = [*(region.outputs[position] for position in outputs), *region.calls]
    pending += [value for value in region.values if isinstance(value.primitive, CheckIndex)]
    while pending:
        if (value := pending.pop()) in found:
            continue
        found.add(value)
        call, wanted = value, tuple[int, ...]()
        if isinstance(value.primitive, Extract):
            call, wanted = value.operands[0], (value.primitive.position,)
        if isinstance(call.primitive, HostCall) and isinstance(driver_of(call), Switch):
            inner = set[int]().union(*(_influences(x, wanted) for x in driver_of(call).regions))
            pending += [call.operands[0], *(call.operands[1 + position] for position in inner)]
        else:
            pending += value.operands
    inputs = {position for position, value in enumerate(region.inputs) if value in found}
    return region.derived.setdefault(key, inputs)


def _read_by_gradient(region: Graph) -> set[int]:
    if "read" not in region.derived:
        seeded, wanted = (
            [position for position, value in enumerate(values) if value.dtype != BOOL]
            for values in (region.outputs, region.inputs)
        )
        try:
            backward = backward_region(region, seeded, wanted)
            region.derived["read"] = _influences(backward, tuple(range(len(wanted))))
        except NotImplementedError:
            # The part that has no gradient may never be asked for one.
            region.derived["read"] = set(range(len(region.inputs)))
    return region.derived["read"]


class _Step(NamedTuple):
    """A region, the tensors for its gradient, and the numbers of those that it took and gave."""

    region: Graph
    kept: list[Any]
    inputs: list[int]
    outputs: list[int]


class _Recorder:
    """A runner that notes each region that it runs, and keeps the tensors that its gradient reads.

    One earlier tensor of the same shape stands in for all the others. So a buffer that a loop
    fills is kept once, and not once for each turn.
    """

    def __init__(self, runner: Runner) -> None:
        self.runner, self.perform_effect = runner, runner.perform_effect
        self.read, self.kind, self.shape = runner.read, runner.kind, runner.shape
        self.steps: list[_Step] = []
        self.dtypes: list[DType] = []
        self._numbers: dict[int, int] = {}
        self._placeholders: dict[object, Any] = {}

    def number(self, tensor: Any) -> int:
        if id(tensor) not in self._numbers:
            self._new(tensor)
        return self._numbers[id(tensor)]

    def _new(self, tensor: Any) -> Any:
        """It may have the `id` of a tensor that has been freed."""
        self._numbers[id(tensor)] = len(self.dtypes)
        self.dtypes.append(self.kind(tensor)[1])
        return tensor

    def __call__(self, region: Graph, tensors: Sequence[Any]) -> list[Any]:
        outputs, read = (
            list(map(self._new, self.runner(region, tensors))),
            _read_by_gradient(region),
        )
        kept = [
            x if n in read else self._placeholders.setdefault((self.shape(x), self.kind(x)), x)
            for n, x in enumerate(tensors)
        ]
        numbers = (list(map(self.number, part)) for part in (tensors, outputs))
        self.steps.append(_Step(region, kept, *numbers))
        return outputs

    def write(self, data: Data) -> Any:
        return self._new(self.runner.write(data))

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
        return self._new(self.runner.empty(shape, dtype))

    def rows(self, tensor: Any) -> list[Any]:
        return list(map(self._new, self.runner.rows(tensor)))

    def without_effects(self) -> Runner:
        return self


class LoopGradient(_Loop):
    """The gradient of a loop: runs it again, keeping what is carried, and goes back step by step.

    It does all its work through regions, so the same method gives its own gradient.
    """

    def __init__(self, forward: Driver, count: int, seeded: Sequence[int], wanted: Sequence[int]):
        self.forward, self.count, self.seeded, self.wanted = forward, count, seeded, wanted
        self.communicates = forward.communicates

    def run(self, runner: Runner, tensors: Sequence[Any]) -> list[Any]:
        runner = runner.without_effects()
        recorder, sources = _Recorder(runner), [tensors[position] for position in self.wanted]
        numbers = list(map(recorder.number, sources))
        results = list(map(recorder.number, self.forward.run(recorder, tensors[: self.count])))
        dtypes, active = FLOATS | COMPLEX | {recorder.dtypes[n] for n in numbers}, set(numbers)
        for step in recorder.steps:
            if not active.isdisjoint(step.inputs):
                active.update(n for n in step.outputs if recorder.dtypes[n] in dtypes)
        grads: dict[int, Any] = {}

        def add(number: int, grad: Any) -> None:
            if number in grads:
                (grad,) = runner(_helpers(*runner.kind(grad)).add, [grads[number], grad])
            grads[number] = grad

        for position, seed in zip(self.seeded, tensors[self.count :]):
            add(results[position], seed)
        while recorder.steps:
            region, kept, inputs, outputs = recorder.steps.pop()
            seeds = {place: grads.pop(n) for place, n in enumerate(outputs) if n in grads}
            wanted = [place for place, n in enumerate(inputs) if n in active]
            if seeds and wanted:
                backward = backward_region(region, list(seeds), wanted)
                for place, grad in zip(wanted, runner(backward, [*kept, *seeds.values()])):
                    add(inputs[place], grad)
        return [
            grads[n] if n in grads else runner(_helpers(*runner.kind(x)).zeros_like, [x])[0]
            for n, x in zip(numbers, sources)
        ]


class Mapped(Driver):
    """Runs another driver on each row of its operands, and stacks the results."""

    def __init__(self, inner: Driver) -> None:
        self.inner, self.has_effects = inner, inner.has_effects
        self.communicates = inner.communicates

    def run(self, runner: Runner, tensors: Sequence[Any]) -> list[Any]:
        rows = zip(*map(runner.read, tensors))
        results = [
            self.inner.run(runner, [runner.write(np.asarray(x)) for x in row]) for row in rows
        ]
        if not results:
            raise ValueError("For 'vmap', control flow cannot be mapped over an empty axis.")
        columns = [list(map(runner.read, column)) for column in zip(*results)]
        if any(len({part.shape for part in column}) > 1 for column in columns):
            raise ValueError("For 'vmap', every row must give results of the same shapes.")
        return [runner.write(np.stack(column)) for column in columns]

    def gradient(
        self, count: int, seeded: tuple[int, ...], wanted: tuple[int, ...]
    ) -> Driver | None:
        inner = self.inner.gradient(count, seeded, wanted)
        return None if inner is None else Mapped(inner)
