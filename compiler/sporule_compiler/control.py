"""Branches and loops: their drivers, their gradients, and how their regions are closed."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sporule_compiler import primitives
from sporule_compiler.autodiff import gradients
from sporule_compiler.ir.constraints import Constraint, collecting
from sporule_compiler.ir.dimensions import Atom, Expression, as_atom, new_symbol
from sporule_compiler.ir.graph import (
    Graph,
    Input,
    Moment,
    TensorType,
    Value,
    ancestry,
    is_free_to_repeat,
    transplant,
)
from sporule_compiler.ir.regions import Driver, Runner
from sporule_runtime.dtypes import BOOL, COMPLEX, FLOATS, DType


class Sketch(NamedTuple):
    """A region that still uses the values around it."""

    outputs: Sequence[Value]
    calls: Sequence[Value] = ()
    constraints: Sequence[Constraint] = ()


class _Outside:
    def __init__(self, start: Moment, parameters: Sequence[Value]) -> None:
        self.start, self.parameters = start, set(parameters)

    def __contains__(self, value: Any) -> bool:
        is_older = value.serial < self.start.value and not is_free_to_repeat(value)
        return is_older or isinstance(value.primitive, Input)


def witness_of(symbol: Atom) -> Value:
    """A tensor with no elements, which carries a size into a region where no input shows it."""
    return primitives.full((Expression({(symbol,): 1}), 0), 0, BOOL)


def close(
    sketches: Sequence[Sketch], start: Moment, parameters: Sequence[Value] = ()
) -> tuple[list[Graph], list[Value]]:
    """Regions that all take `parameters` and then one list of values from before `start`."""
    outside = _Outside(start, parameters)
    roots = [value for sketch in sketches for value in (*sketch.outputs, *sketch.calls)]
    used = [*roots, *(x for value in ancestry(roots, outside) for x in value.operands)]
    captured = [x for x in dict.fromkeys(used) if x in outside and x not in outside.parameters]
    inputs = {value: Input(value.type)() for value in captured}
    regions = []
    for outputs, calls, requirements in sketches:
        copies = tuple(transplant([*outputs, *calls], inputs))
        given = (*parameters, *inputs.values())
        count = len(outputs)
        regions.append(Graph(given, copies[:count], (), tuple(requirements), copies[count:]))
    shown = {as_atom(dim) for value in (*parameters, *captured) for dim in value.shape}
    needed = set[Atom]().union(*(region.symbols for region in regions))
    missing = sorted(atom for atom in needed - shown if atom.serial < start.symbol)
    witnesses = list(map(witness_of, missing))
    extra = tuple(Input(witness.type)() for witness in witnesses)
    return [
        replace(region, inputs=region.inputs + extra) for region in regions
    ], captured + witnesses


def backward_region(region: Graph, seeded: Sequence[int], wanted: Sequence[int]) -> Graph:
    """Takes the region's inputs and the seeds, and computes the forward values again."""
    key = "backward", tuple(seeded), tuple(wanted)
    if key not in region.derived:
        outputs = [region.outputs[position] for position in seeded]
        given = [_any_sizes(value.ndim, value.dtype) for value in outputs]
        with collecting() as (requirements, calls):
            seeds = [primitives.relabel(x, value.shape) for x, value in zip(given, outputs)]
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


@functools.cache
def _helpers(rank: int, dtype: DType) -> tuple[Graph, Graph, Graph]:
    """Regions that copy a tensor, give zeros like it, and add two."""
    x = _any_sizes(rank, dtype)
    y = Input(x.type)()
    return Graph((x,), (x,)), Graph((x,), (primitives.zeros_like(x),)), Graph((x, y), (x + y,))


class Switch(Driver):
    """Runs the second region if the first operand is true, and else the first.

    With one region it only keeps that region apart, so that a gradient computes it again.
    """

    def __init__(self, regions: Sequence[Graph], repeats: bool = False) -> None:
        self.regions, self.repeats = regions, repeats

    def run(self, runner: Runner, tensors: Sequence[Any]) -> list[Any]:
        region = self.regions[bool(runner.read(tensors[0]))]
        return (runner.quiet() if self.repeats else runner)(region, tensors[1:])

    def gradient(self, count: int, seeded: tuple[int, ...], wanted: tuple[int, ...]) -> Driver:
        inner = [position - 1 for position in wanted]
        return Switch([backward_region(region, seeded, inner) for region in self.regions], True)


class _Repeats(Driver):
    def gradient(self, count: int, seeded: tuple[int, ...], wanted: tuple[int, ...]) -> Driver:
        return Unwind(self, count, seeded, wanted)


class While(_Repeats):
    """The operands are a condition, the carried tensors and the constant ones. The body takes all
    but the condition, and gives the next condition and the next carried tensors.
    """

    def __init__(self, body: Graph) -> None:
        self.regions = [body]

    def run(self, runner: Runner, tensors: Sequence[Any]) -> list[Any]:
        (body,) = self.regions
        count = len(body.outputs)
        (condition, *carried), constant = tensors[:count], tensors[count:]
        if not runner.read(condition):
            return [runner(_helpers(*runner.kind(x))[0], [x])[0] for x in carried]
        while runner.read(condition):
            condition, *carried = runner(body, [*carried, *constant])
        return carried


class _Recorder:
    """A runner that notes each region that it runs, and keeps the tensors."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.read, self.write, self.kind = runner.read, runner.write, runner.kind
        self.say, self.rows, self.empty = runner.say, runner.rows, runner.empty
        self.steps: list[tuple[Graph, Sequence[Any], list[Any]]] = []

    def __call__(self, region: Graph, tensors: Sequence[Any]) -> list[Any]:
        outputs = self.runner(region, tensors)
        self.steps.append((region, tensors, outputs))
        return outputs

    def quiet(self) -> Runner:
        return self


class Unwind(_Repeats):
    """The gradient of a loop: runs it again, keeping what is carried, and goes back step by step.

    It does all its work through regions, so the same method gives its own gradient.
    """

    def __init__(self, forward: Driver, count: int, seeded: Sequence[int], wanted: Sequence[int]):
        self.forward, self.count, self.seeded, self.wanted = forward, count, seeded, wanted
        self.communicates = forward.communicates

    def run(self, runner: Runner, tensors: Sequence[Any]) -> list[Any]:
        runner = runner.quiet()
        recorder, sources = _Recorder(runner), [tensors[position] for position in self.wanted]
        results = self.forward.run(recorder, tensors[: self.count])
        dtypes = FLOATS | COMPLEX | {runner.kind(source)[1] for source in sources}
        active = set(map(id, sources))
        for _, inputs, outputs in recorder.steps:
            if not active.isdisjoint(map(id, inputs)):
                active.update(id(x) for x in outputs if runner.kind(x)[1] in dtypes)
        grads: dict[int, Any] = {}

        def add(tensor: Any, grad: Any) -> None:
            if id(tensor) in grads:
                (grad,) = runner(_helpers(*runner.kind(grad))[2], [grads[id(tensor)], grad])
            grads[id(tensor)] = grad

        for position, seed in zip(self.seeded, tensors[self.count :]):
            add(results[position], seed)
        while recorder.steps:
            region, inputs, outputs = recorder.steps.pop()
            seeds = {n: grads.pop(id(x)) for n, x in enumerate(outputs) if id(x) in grads}
            wanted = [n for n, x in enumerate(inputs) if id(x) in active]
            if seeds and wanted:
                found = runner(
                    backward_region(region, list(seeds), wanted), [*inputs, *seeds.values()]
                )
                for position, grad in zip(wanted, found):
                    add(inputs[position], grad)
            # Tensors are known by identity, which those about to be freed may pass on.
            active.difference_update(map(id, outputs))
        return [
            grads[id(x)] if id(x) in grads else runner(_helpers(*runner.kind(x))[1], [x])[0]
            for x in sources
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
        return inner and Mapped(inner)
