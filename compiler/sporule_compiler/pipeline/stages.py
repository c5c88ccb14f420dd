"""Runs a graph's segments in turn, with the host calls between them."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sporule_compiler.codegen.backend import Runnable
from sporule_compiler.ir.constraints import collecting
from sporule_compiler.ir.dimensions import Atom, Sizes
from sporule_compiler.ir.graph import Data, Graph, Input, Value
from sporule_compiler.ir.regions import Extract, HostCall, bind, driver_of
from sporule_compiler.pipeline.linking import host_calls, is_native
from sporule_compiler.pipeline.options import Options
from sporule_compiler.pipeline.segment import Segment
from sporule_compiler.transforms.collectives import Buckets
from sporule_compiler.transforms.effects import Assume, Mispredicted
from sporule_compiler.transforms.kernel_calls import KernelCall
from sporule_compiler.transforms.passes import nan_check
from sporule_compiler.transforms.passes.staging import Stage
from sporule_runtime import timeline
from sporule_runtime.memory import Array, ArrayLayout
from sporule_runtime.running import BoundProgram, Pause

# Gives what to run for a region, such as a loop's body, and these inputs.
RegionBinder = Callable[[Graph, Sequence[Array]], Runnable | None]


def _is_kernel(stage: Stage) -> bool:
    return isinstance(next(host_calls([stage]))[1], KernelCall)


def _alone(call: Value) -> Graph:
    """The graph of nothing but this call."""
    assert isinstance(call.primitive, HostCall)
    inputs = tuple(Input(x.type)() for x in call.operands)
    with collecting() as (_, calls):
        return Graph(inputs, tuple(call.primitive.apply(*inputs)), calls=tuple(calls))


class StagedGraph:
    """A graph cut at its host calls, with a compiled segment before each."""

    def __init__(
        self, graph: Graph, stages: list[Stage], options: Options, bind_region: RegionBinder
    ) -> None:
        self.graph, self.bind_region, self._stops_at_nan = graph, bind_region, options.stop_at_nan
        self.stages = stages
        self.segments = [Segment(x.segment, options) if x.segment else None for x in self.stages]
        self._native = {
            x.call: Segment(_alone(x.call), options._replace(stop_at_nan=False))
            for x in stages
            if x.call and (driver_of(x.call).regions or _is_kernel(x)) and is_native(x, options)
        }
        drivers = [driver_of(stage.call) for stage in self.stages if stage.call]
        self.may_start_over = any(isinstance(driver, Assume) for driver in drivers)
        self._last_reader = {
            value: stage
            for stage in self.stages
            for value in (*stage.reads, *(stage.call.operands if stage.call else ()))
        }

    def run(self, inputs: Sequence[Array], sizes: dict[Atom, int], runner: _Runner) -> list[Array]:
        known: dict[Value, Array] = dict(zip(self.graph.inputs, inputs))
        for stage, segment in zip(self.stages, self.segments):
            program = None if segment is None else segment.bind(sizes)
            if program is None:
                check_sizes(stage, sizes)
                assert segment is None, "guards are checked before the first stage"
            arrays = [known[x] for x in stage.reads]
            if stage.call is None:
                break
            driver, results = driver_of(stage.call), None
            if isinstance(driver, Buckets) and isinstance(program, BoundProgram):
                results = list[Array]()
                outputs = program.run(arrays, _starts(stage, known, runner, results))
            else:
                outputs = program.run(arrays) if program else []
            given = dict(zip(stage.gives, outputs))
            operands = [given.get(value) or known[value] for value in stage.call.operands]
            known = {
                x: a
                for x, a in (given | known).items()
                if self._last_reader.get(x, stage) is not stage
            }
            call = stage.call.primitive
            assert isinstance(call, HostCall)
            native = None if timeline.listeners and driver.regions else self._native.get(stage.call)
            if linked := native and native.bind(sizes):
                results = linked.run(operands)
            # Drivers tell tensors apart by identity, so one that is passed twice must be two.
            if results is None:
                results = driver.run(
                    runner, [Array(a.storage, a.address, a.layout) for a in operands]
                )
            if self._stops_at_nan and not driver.regions and _any_nan(results):
                raise nan_check.nan_error(stage.call.origin, _any_nan(operands))
            bind(call.results, (array.layout.shape for array in results), sizes)
            for value in stage.extracts:
                assert isinstance(value.primitive, Extract)
                known[value] = results[value.primitive.position]
        return program.run(arrays) if program else []


def _starts(
    stage: Stage, known: dict[Value, Array], runner: _Runner, results: list[Array]
) -> list[Pause]:
    """Pauses in a segment that start each bucket of the call after it, and collect the results."""
    assert stage.call is not None
    driver, operands = driver_of(stage.call), stage.call.operands
    assert isinstance(driver, Buckets)
    places = {value: place for place, value in enumerate(stage.gives)}

    def pause(number: int, members: list[Value]) -> Pause:
        def start(outputs: Sequence[Array]) -> None:
            arrays = [outputs[places[x]] if x in places else known[x] for x in members]
            results.append(driver.start(runner, number, arrays))

        return [places[x] for x in members if x in places], start

    return [pause(n, [operands[x] for x in bucket]) for n, bucket in enumerate(driver.buckets)]


def _any_nan(arrays: Sequence[Array]) -> bool:
    return any(np.isnan(array.numpy()).any() for array in arrays)


def check_sizes(stage: Stage, sizes: Sizes) -> bool:
    """Whether the stage's guards hold for these sizes. A broken requirement raises its error."""
    for constraint in stage.constraints:
        if not constraint.holds(sizes):
            if (message := constraint.complaint) is None:
                return False
            raise message.error(constraint.origin.error_message(message.text(sizes)))
    return True


@dataclasses.dataclass
class _Runner:
    """The `Runner` that host calls use in a compiled program. Its tensors are Arrays."""

    bind_region: RegionBinder
    perform_effect: Callable[[Callable[[], None]], None] = lambda action: action()

    def __call__(self, region: Graph, tensors: Sequence[Array]) -> list[Array]:
        bound = self.bind_region(region, tensors)
        if isinstance(bound, StagedProgram):
            return bound.graph.run(tensors, dict(bound.sizes), self)
        assert bound is not None, "guards belong to the outermost graph"
        return bound.run(tensors)

    read = staticmethod(Array.numpy)

    def write(self, data: Data) -> Array:
        return Array.copy_of(data, data.dtype)

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Array:
        return Array.empty(ArrayLayout.of(shape, dtype))

    def rows(self, tensor: Array) -> list[Array]:
        row = ArrayLayout.of(tensor.layout.shape[1:], tensor.layout.dtype)
        places = range(tensor.layout.shape[0])
        return [Array(tensor.storage, tensor.address + n * row.nbytes, row) for n in places]

    def kind(self, tensor: Array) -> tuple[int, Any]:
        return len(tensor.layout.shape), tensor.layout.dtype

    def shape(self, tensor: Array) -> tuple[int, ...]:
        return tensor.layout.shape

    def without_effects(self) -> _Runner:
        return _Runner(self.bind_region, lambda action: None)


@dataclasses.dataclass
class StagedProgram:
    """A staged graph with the sizes of its inputs.

    If the call may start over, its side effects are held back until it is known not to.
    """

    graph: StagedGraph
    sizes: dict[Atom, int]

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        graph, held = self.graph, list[Callable[[], None]]()
        runner = _Runner(graph.bind_region)
        if graph.may_start_over:
            runner.perform_effect = held.append
        try:
            return graph.run(inputs, dict(self.sizes), runner)
        except Mispredicted:
            held.clear()
            raise
        finally:
            for action in held:
                action()
