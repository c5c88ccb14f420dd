"""A plan: a traced function, ready to run on tensors or to be copied into another trace."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from operator import eq
from typing import Any, NamedTuple

from sporule._core import trees
from sporule._core.numbers import TracedNumber, as_number
from sporule._core.state import process, state
from sporule._core.tensor import Tensor, memory_of, wrap
from sporule._core.trace import Trace
from sporule_compiler.codegen.backend import Runnable
from sporule_compiler.ir import regions
from sporule_compiler.ir.dimensions import evaluate, evaluate_all
from sporule_compiler.ir.graph import Graph
from sporule_compiler.pipeline.executable import Executable
from sporule_compiler.primitives import strides
from sporule_runtime.memory import Array, ArrayLayout
from sporule_runtime.running import BoundProgram

# The tapes whose saved tensors must survive a write, whether or not they still record.
live_tapes: set[weakref.ref[Any]] = set()
_new = object.__new__


class _Views(NamedTuple):
    """Results that lie in the memory of the first input: each one's offset in bytes, and form."""

    places: list[tuple[int, ArrayLayout]]

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        base = inputs[0]
        return [Array(base.storage, base.address + at, layout) for at, layout in self.places]


class Plan:
    def __init__(self, trace: Trace, result: Any, views: bool = False) -> None:
        """With `views`, results share the first input's memory where strides can say so."""
        leaves: list[Any] = []
        self.structure = trees.flatten(result, leaves, opens=True)
        self._is_number = [not isinstance(leaf, Tensor) for leaf in leaves]
        self.graph = trace.graph(list(map(trace.value_of_leaf, leaves)))
        self.captured = trace.captured
        self.views = _views_of(self.graph) if views else None
        self.updates = self.graph.updates
        self._is_flat = self.structure == (tuple, None, *[Tensor] * len(leaves))
        # What runs a graph of fixed shapes, the context that it was bound in, and if it is simple.
        self._bound: tuple[object, Any, bool] = None, None, False

    @property
    def executable(self) -> Executable:
        return Executable.of(self.graph, process.options)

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
        for tape in state.tapes:
            tape.record(self, arrays, outputs)
        if self.structure is Tensor:
            return wrap(outputs[0])
        return tuple(map(wrap, outputs)) if self._is_flat else self._result([*map(wrap, outputs)])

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
        program = executable.bound_for(arrays) if executable else self.views
        is_simple = isinstance(program, BoundProgram) and program.is_simple and not self.updates
        is_simple &= self.structure is Tensor
        if executable is None or executable.is_static:
            self._bound = context, program, is_simple
        return program, is_simple

    def _run_updating(self, program: Runnable, arrays: list[Array]) -> list[Array]:
        written = [arrays[position] for position in self.updates]
        for reference in live_tapes.copy() if live_tapes else ():
            if tape := reference():
                tape.preserve(written)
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
        outputs = regions.inline(graph, [trace.read(tensor) for tensor in tensors], has_run)
        results = outputs[: len(graph.results)]
        for position, value in zip(graph.updates, outputs[len(results) :]):
            trace.write(tensors[position], value)
        if self.views is not None:
            return [trace.view(tensors[0], value) for value in results]
        return list(map(trace.tensor, results))


def _views_of(graph: Graph) -> _Views | None:
    views = []
    for value in graph.results:
        shape, dtype = evaluate_all(value.shape, {}), value.dtype
        if 0 in shape:
            views.append((0, ArrayLayout.of(shape, dtype)))
            continue
        source = graph.inputs[0]
        found = strides.place(strides.steps_to(value, source), strides.strides_of(source), eq)
        if found is None:
            return None
        layout = ArrayLayout.of(shape, dtype, evaluate_all(found.strides, {}))
        views.append((evaluate(found.offset, {}) * dtype.itemsize, layout))
    return _Views(views)


def placeholder(trace: Trace, leaf: Any) -> Tensor | TracedNumber:
    """A new input of `trace`, for a tensor or a run-time number with exactly this form."""
    memory = memory_of(trees.as_input(leaf))
    tensor = trace.add_input(memory.layout, memory)
    return tensor if isinstance(leaf, Tensor) else as_number(trace.read(tensor))
