"""A plan: a traced function, ready to run on tensors or to be copied into another trace."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from sporule._core import trees
from sporule._core.channels_last import turned_back, with_images_turned
from sporule._core.copies import LateCopy, without_copies
from sporule._core.numbers import TracedNumber, as_number
from sporule._core.state import live_tapes, process, state
from sporule._core.tensor import Tensor, memory_of, wrap
from sporule._core.trace import Trace
from sporule_compiler.codegen.backend import Runnable
from sporule_compiler.ir import regions
from sporule_compiler.ir.dimensions import (
    Atom,
    Dim,
    Expression,
    Sizes,
    evaluate,
    evaluate_all,
    substitute,
)
from sporule_compiler.ir.graph import Graph, Value, symbols_of
from sporule_compiler.pipeline.executable import Executable
from sporule_compiler.primitives import strides, with_shape
from sporule_runtime.dtypes import BOOL
from sporule_runtime.memory import Array, ArrayLayout
from sporule_runtime.running import BoundProgram

_new = object.__new__


class _Views(NamedTuple):
    """Results that lie in the memory of the first input: each one's offset in bytes, and form."""

    places: list[tuple[int, ArrayLayout]]

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        base = inputs[0]
        return [Array(base.storage, base.address + at, layout) for at, layout in self.places]


class _Carrying(NamedTuple):
    """A program whose last input is always this carrier."""

    program: Runnable
    carrier: Array

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        return self.program.run([*inputs, self.carrier])


def carrier_of(size: int) -> Array:
    """An empty input, which gives a graph a size that none of its other inputs has."""
    return Array.empty(ArrayLayout.of((size, 0), BOOL))


class Plan:
    def __init__(self, trace: Trace, result: Any, views: bool = False, is_op: bool = False) -> None:
        """With `views`, results share the first input's memory where strides can say so."""
        leaves: list[Any] = []
        self.structure = trees.flatten(result, leaves, opens=Tensor)
        self._is_number = [not isinstance(leaf, Tensor) for leaf in leaves]
        self.graph = trace.graph(list(map(trace.value_of_leaf, leaves)))
        self.captured = trace.captured
        self._has_views, self.is_symbolic = views, any(map(_is_symbolic, self.graph.inputs))
        self.views = _views_of(self.graph, {}) if views and not self.is_symbolic else None
        # Whether it is run only at one set of sizes, though its graph has symbols.
        self._is_fixed = False
        # The graph's last input, if the plan supplies that itself.
        self.carrier: Array | None = None
        self.updates = self.graph.updates
        # The graph that runs, and the results that it leaves channels-last.
        turns = is_op and not views and not any(self._is_number)
        self._running, self._images = with_images_turned(self.graph) if turns else (self.graph, [])
        # The results that it leaves to be copied from an updated input, and those inputs.
        self._late: dict[int, int] = {}
        if is_op and self.updates and not self._images:
            self._running, self._late = without_copies(self.graph)
        self._is_flat = self.structure == (tuple, None, *[Tensor] * len(leaves))
        # What runs a graph of fixed shapes, the context that it was bound in, and if it is simple.
        self._bound: tuple[object, Any, bool] = None, None, False

    @property
    def executable(self) -> Executable:
        return Executable.of(self._running, process.options)

    @functools.cached_property
    def finds_sizes(self) -> bool:
        """Whether some of its sizes come from data."""
        return bool(self.graph.calls) and not self.graph.symbols <= symbols_of(self.graph.inputs)

    def for_arrays(self, arrays: list[Array], carrier: Array | None = None) -> Plan | None:
        """A plan with this graph, for inputs of just these sizes, unless they break a guard."""
        plan, graph = _new(Plan), self.graph
        vars(plan).update(vars(self), _is_fixed=True, carrier=carrier)
        if self._has_views:
            sizes: dict[Atom, int] = {}
            shapes = (x.layout.shape for x in plan._inputs(arrays))
            regions.bind((x.type for x in graph.inputs), shapes, sizes)
            if not all(constraint.holds(sizes) for constraint in graph.constraints):
                return None
            plan.views = _views_of(graph, sizes)
        return plan if plan._bind(arrays)[0] else None

    def _inputs(self, arrays: list[Array]) -> list[Array]:
        return [*arrays, self.carrier] if self.carrier else arrays

    def __call__(self, tensors: Sequence[Tensor]) -> Any:
        """Run on the inputs: the arguments, followed by what the trace captured."""
        if state.trace is not None:
            return self._result(self.inline(state.trace, tensors))
        return self.run([tensor._array or memory_of(tensor) for tensor in tensors])

    def run(self, arrays: list[Array]) -> Any:
        context, program, is_simple = self._bound
        if context is not process.context:
            program, is_simple = self._bind(arrays)
        if is_simple and not state.tapes:
            tensor = _new(Tensor)
            tensor._array = program.run_simple(arrays)
            return tensor
        if self.views and not state.tapes:
            return self._view(self.views, arrays[0])
        outputs = self._run_updating(program, arrays) if self.updates else program.run(arrays)
        if self._late:
            tensors = self._with_late_copies(arrays, outputs)
            if not state.tapes:
                return self._result(tensors)
            outputs = list(map(memory_of, tensors))
        for position in self._images:
            outputs[position] = turned_back(outputs[position])
        for tape in state.tapes:
            tape.record(self, self._inputs(arrays), outputs)
        if self._images:
            return self._result(list(map(_hiding_layout, outputs)))
        if self.structure is Tensor:
            return wrap(outputs[0])
        return tuple(map(wrap, outputs)) if self._is_flat else self._result([*map(wrap, outputs)])

    def _with_late_copies(self, arrays: list[Array], outputs: list[Array]) -> list[Tensor]:
        tensors = list(map(wrap, outputs))
        for position, source in self._late.items():
            tensors.insert(position, tensor := _new(Tensor))
            tensor._late = LateCopy(arrays[source])
        return tensors

    def _view(self, views: _Views, base: Array) -> Any:
        # A view is all overhead, so its objects are filled in here and no constructor is called.
        tensors = []
        for at, layout in views.places:
            tensors.append(tensor := _new(Tensor))
            tensor._array = array = _new(Array)
            array.storage, array.address, array.layout = base.storage, base.address + at, layout
        if self.structure is Tensor:
            return tensor
        return tuple(tensors) if self._is_flat else self._result(tensors)

    def _bind(self, arrays: list[Array]) -> tuple[Any, bool]:
        context, executable = process.context, None if self.views else self.executable
        program = executable.bound_for(self._inputs(arrays)) if executable else self.views
        if executable and program and self.carrier:
            program = _Carrying(program, self.carrier)
        is_simple = isinstance(program, BoundProgram) and program.is_simple and not self.updates
        is_simple &= self.structure is Tensor and not self._images
        if executable is None or executable.is_static or self._is_fixed:
            self._bound = context, program, is_simple
        return program, is_simple

    def _run_updating(self, program: Runnable, arrays: list[Array]) -> list[Array]:
        written = [arrays[position] for position in self.updates]
        for reference in live_tapes.copy() if live_tapes else ():
            if tape := reference():
                tape.preserve(written)
        for array in written:
            if array.storage.copiers:
                array.storage.finish_copies()
        try:
            return program.run(arrays)
        finally:
            for array in written:
                array.storage.touch()

    def _result(self, outputs: list[Tensor]) -> Any:
        pairs = zip(outputs, self._is_number)
        return trees.unflatten(self.structure, (x.item() if number else x for x, number in pairs))

    def inline(
        self, trace: Trace, tensors: Sequence[Tensor], has_run: bool = False
    ) -> list[Tensor]:
        """Copy the graph into `trace`. The tensors' sizes must be known to meet its constraints."""
        graph = self.graph
        given = operands = [trace.read(tensor) for tensor in tensors]
        if self.is_symbolic or any(map(_is_symbolic, given)):
            operands = _conformed(graph, given)
        outputs = regions.inline(graph, operands, has_run)
        results = outputs[: len(graph.results)]
        for position, value in zip(graph.updates, outputs[len(results) :]):
            trace.write(tensors[position], with_shape(value, given[position].shape))
        if self.views is not None:
            return [trace.view(tensors[0], value) for value in results]
        return list(map(trace.tensor, results))


def _hiding_layout(array: Array) -> Tensor:
    if array.layout.is_dense:
        return wrap(array)
    tensor = _new(Tensor)
    tensor._channels_last = array
    return tensor


def _is_symbolic(value: Value) -> bool:
    return Expression in map(type, value.shape)


def _conformed(graph: Graph, operands: Sequence[Value]) -> list[Value]:
    """The operands, under the very expressions that the graph's inputs have for their sizes."""
    sizes: dict[Atom, Dim] = {}
    regions.bind((x.type for x in graph.inputs), (x.shape for x in operands), sizes)
    shapes = (tuple(substitute(dim, sizes) for dim in x.shape) for x in graph.inputs)
    return list(map(with_shape, operands, shapes))


def _views_of(graph: Graph, sizes: Sizes) -> _Views | None:
    def equal(a: Dim, b: Dim) -> bool:
        return evaluate(a, sizes) == evaluate(b, sizes)

    views = []
    for value in graph.results:
        shape, dtype = evaluate_all(value.shape, sizes), value.dtype
        if 0 in shape:
            views.append((0, ArrayLayout.of(shape, dtype)))
            continue
        source = graph.inputs[0]
        found = strides.place(strides.steps_to(value, source), strides.strides_of(source), equal)
        if found is None:
            return None
        layout = ArrayLayout.of(shape, dtype, evaluate_all(found.strides, sizes))
        views.append((evaluate(found.offset, sizes) * dtype.itemsize, layout))
    return _Views(views)


def placeholder(trace: Trace, leaf: Any) -> Tensor | TracedNumber:
    """A new input of `trace`, for a tensor or a run-time number with exactly this form."""
    memory = memory_of(trees.as_input(leaf))
    tensor = trace.add_input(memory.layout, memory)
    return tensor if isinstance(leaf, Tensor) else as_number(trace.read(tensor))
