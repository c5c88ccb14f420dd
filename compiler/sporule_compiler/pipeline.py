"""The way from a graph to something that runs."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sporule_compiler.collectives import Buckets
from sporule_compiler.cpu.backend import CpuBackend
from sporule_compiler.cuda.backend import CudaBackend
from sporule_compiler.effects import Assume, Mispredicted
from sporule_compiler.emission.backend import Backend, Runnable
from sporule_compiler.ir.dimensions import Atom, Dim, Sizes
from sporule_compiler.ir.graph import Data, Graph, Value
from sporule_compiler.ir.printer import format_graph
from sporule_compiler.ir.regions import Extract, HostCall, bind, driver_of
from sporule_compiler.ir.verifier import verify
from sporule_compiler.passes import nan_hunt, winograd
from sporule_compiler.passes.complex_numbers import split_complex_numbers
from sporule_compiler.passes.dynamic_shapes import likely_sizes, resolve_dynamic_shapes
from sporule_compiler.passes.halves import keep_halves
from sporule_compiler.passes.long_scatters import widen_scatters
from sporule_compiler.passes.simplify import simplify
from sporule_compiler.passes.staging import Stage, split_into_stages
from sporule_compiler.schedule.fusion import fuse
from sporule_compiler.schedule.lowering import lower
from sporule_compiler.schedule.nest import Nest
from sporule_compiler.schedule.printer import format_nests
from sporule_runtime import pool
from sporule_runtime.cuda.device import Device
from sporule_runtime.memory import Array, Form
from sporule_runtime.program import Pause, Program

_MOST_PROGRAMS = 256


def _passes(
    graph: Graph, assumed: Mapping[Atom, Dim], device: Device | None, uses_winograd: bool
) -> Iterator[tuple[str, Graph]]:
    """The graph after each pass, with the pass's name."""
    yield "shapes", (graph := resolve_dynamic_shapes(graph, assumed))
    yield "complex_numbers", (graph := split_complex_numbers(graph))
    if not device and uses_winograd:
        yield "winograd", (graph := winograd.use_winograd(graph))
    yield "simplify", (graph := simplify(widen_scatters(graph)))
    if device:
        yield "halves", keep_halves(graph)


class Segment:
    """A graph with no host calls, compiled for any sizes of its symbols.

    Sizes that could broadcast seldom do, and a slice is seldom cut short. So where the graph has
    such doubts, a second version is compiled without them, and serves the calls that it fits.
    """

    def __init__(self, graph: Graph, device: Device | None) -> None:
        self.graph, self.device, self.symbols = graph, device, sorted(graph.symbols)
        self.likely, self.uses_winograd = likely_sizes(graph), winograd.is_on[0]
        self.backends: list[Backend] = []
        for assumed in [{}, self.likely.replacements] if self.likely else [{}]:
            *_, (_, self.optimized) = _passes(graph, assumed, device, self.uses_winograd)
            self.kernels = kernels = fuse(lower(verify(self.optimized)))
            self.backends.append(
                CudaBackend(kernels, graph, device) if device else CpuBackend(kernels, graph)
            )
        self._programs: dict[tuple[int | None, ...], Runnable] = {}

    def bind(self, sizes: Sizes) -> Runnable:
        if nan_hunt.is_on[0]:
            probe, segment = self._probe
            return _Probed(probe, segment._program(sizes), self._program(sizes))
        return self._program(sizes)

    def _program(self, sizes: Sizes) -> Runnable:
        key = pool.thread_count(), *map(sizes.get, self.symbols)
        program = self._programs.get(key)
        if program is None:
            if len(self._programs) >= _MOST_PROGRAMS:
                self._programs.clear()
            backend = self.backends[bool(self.likely and self.likely.hold(sizes))]
            program = self._programs[key] = backend.bind(dict(sizes), pool.thread_count())
        return program

    @functools.cached_property
    def _probe(self) -> tuple[nan_hunt.Probe, Segment]:
        probe = nan_hunt.Probe(self.graph)
        return probe, Segment(probe.graph, self.device)

    def listings(self) -> Iterator[tuple[str, str]]:
        """The name of each pass, and its result as text."""
        assumed = self.likely.replacements if self.likely else {}
        for name, graph in _passes(self.graph, assumed, self.device, self.uses_winograd):
            yield name, format_graph(graph)
        lowered = lower(graph)
        yield "lower", format_nests([*lowered.nests, *lowered.commits])
        yield "fuse", format_nests(self.kernels)


class _Probed(NamedTuple):
    probe: nan_hunt.Probe
    flags: Runnable
    program: Runnable

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        self.probe.judge([flag.numpy().item() for flag in self.flags.run(inputs)])
        return self.program.run(inputs)


class Executable:
    """A graph and its regions, compiled for a GPU, or else for the CPU."""

    def __init__(self, graph: Graph, device: Device | None = None) -> None:
        self.graph, self.device = graph, device
        self._stages = split_into_stages(graph)
        self._segments = [Segment(x.segment, device) if x.segment else None for x in self._stages]
        drivers = [driver_of(stage.call) for stage in self._stages if stage.call]
        self._may_start_over = any(isinstance(driver, Assume) for driver in drivers)
        for driver in drivers:
            for region in driver.regions:
                Executable.of(region, device)
        self._last_reader = {
            value: stage
            for stage in self._stages
            for value in (*stage.reads, *(stage.call.operands if stage.call else ()))
        }
        self._bound: dict[object, Runnable | None] = {}
        self.is_static = all(isinstance(dim, int) for x in graph.inputs for dim in x.shape)

    @staticmethod
    def of(graph: Graph, device: Device | None = None) -> Executable:
        key = device, winograd.is_on[0]
        return graph.derived.get(key) or graph.derived.setdefault(key, Executable(graph, device))

    def segments(self) -> Iterator[Segment]:
        """Its own and those of its regions, in program order."""
        for stage, segment in zip(self._stages, self._segments):
            yield from [segment] if segment else ()
            for region in driver_of(stage.call).regions if stage.call else ():
                yield from Executable.of(region, self.device).segments()

    @property
    def kernels(self) -> list[Nest]:
        return [kernel for segment in self._segments if segment for kernel in segment.kernels]

    @property
    def optimized(self) -> Graph:
        """The last segment, as the back end gets it."""
        segment = self._segments[-1]
        return segment.optimized if segment else self.graph

    def bind(self, shapes: Sequence[tuple[int, ...]]) -> Runnable | None:
        """What to run for inputs of these shapes, or None if they break a guard."""
        sizes: dict[Atom, int] = {}
        bind((value.type for value in self.graph.inputs), shapes, sizes)
        if not _check(self._stages[0], sizes):
            return None
        (first, *others) = self._segments
        return first.bind(sizes) if first and not others else _Staged(self, sizes)

    def bound_for(self, arrays: Sequence[Array]) -> Runnable | None:
        """`bind`, remembered."""
        key: object = pool.thread_count(), nan_hunt.is_on[0]
        if not self.is_static:
            key = key, *[array.form for array in arrays]
        try:
            return self._bound[key]
        except KeyError:
            if len(self._bound) >= _MOST_PROGRAMS:
                self._bound.clear()
        bound = self._bound[key] = self.bind([array.form.shape for array in arrays])
        return bound

    def run_stages(
        self, inputs: Sequence[Array], sizes: dict[Atom, int], runner: _Runner
    ) -> list[Array]:
        known: dict[Value, Array] = dict(zip(self.graph.inputs, inputs))
        for stage, segment in zip(self._stages, self._segments):
            if stage is not self._stages[0]:
                _check(stage, sizes)
            program, arrays = segment and segment.bind(sizes), [known[x] for x in stage.reads]
            if stage.call is None:
                break
            driver, results = driver_of(stage.call), None
            if isinstance(driver, Buckets) and isinstance(program, Program):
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
            # Drivers tell tensors apart by identity, so one that is passed twice must be two.
            if results is None:
                results = driver.run(
                    runner, [Array(a.storage, a.address, a.form) for a in operands]
                )
            if nan_hunt.is_on[0] and not driver.regions and _any_nan(results):
                raise nan_hunt.nan_error(stage.call.origin, _any_nan(operands))
            bind(call.results, (array.form.shape for array in results), sizes)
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


def _check(stage: Stage, sizes: Sizes) -> bool:
    for constraint in stage.constraints:
        if not constraint.holds(sizes):
            if (complaint := constraint.complaint) is None:
                return False
            raise complaint.error(constraint.origin.blame(complaint.text(sizes)))
    return True


@dataclasses.dataclass
class _Runner:
    device: Device | None
    say: Callable[[Callable[[], None]], None] = lambda action: action()

    def __call__(self, region: Graph, tensors: Sequence[Array]) -> list[Array]:
        bound = Executable.of(region, self.device).bound_for(tensors)
        if isinstance(bound, _Staged):
            return bound.executable.run_stages(tensors, dict(bound.sizes), self)
        assert bound is not None, "guards belong to the outermost graph"
        return bound.run(tensors)

    read = staticmethod(Array.numpy)

    def write(self, data: Data) -> Array:
        return Array.copy_of(data, data.dtype)

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Array:
        return Array.empty(Form.of(shape, dtype))

    def rows(self, tensor: Array) -> list[Array]:
        row = Form.of(tensor.form.shape[1:], tensor.form.dtype)
        places = range(tensor.form.shape[0])
        return [Array(tensor.storage, tensor.address + n * row.nbytes, row) for n in places]

    def kind(self, tensor: Array) -> tuple[int, Any]:
        return len(tensor.form.shape), tensor.form.dtype

    def shape(self, tensor: Array) -> tuple[int, ...]:
        return tensor.form.shape

    def quiet(self) -> _Runner:
        return _Runner(self.device, lambda action: None)


@dataclasses.dataclass
class _Staged:
    executable: Executable
    sizes: dict[Atom, int]

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        executable, held = self.executable, list[Callable[[], None]]()
        runner = _Runner(executable.device)
        if executable._may_start_over:
            runner.say = held.append
        try:
            return executable.run_stages(inputs, dict(self.sizes), runner)
        except Mispredicted:
            held.clear()
            raise
        finally:
            for action in held:
                action()
