"""A plan: a traced function, ready to run on tensors or to be copied into another trace."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from sporule._tracing import trees
from sporule._tracing.scalar import DTYPES, Scalar, as_number, kind_of, value_of
from sporule._tracing.state import state
from sporule._tracing.trace import Trace
from sporule.common._tensor import Tensor, memory_of, wrap
from sporule_compiler.ir.dimensions import as_atom, evaluate, evaluate_all, substitute
from sporule_compiler.ir.graph import Graph, Value, transplant
from sporule_compiler.pipeline import Executable
from sporule_compiler.schedule.lowering import as_strided_view
from sporule_runtime import pool
from sporule_runtime.memory import Array, Form
from sporule_runtime.program import Program

if TYPE_CHECKING:
    from sporule._tracing.tape import Tape

# The tapes whose saved tensors must survive a write, whether or not they still record.
live_tapes: weakref.WeakSet[Tape] = weakref.WeakSet()

_MOST_PROGRAMS = 256


class View(NamedTuple):
    """A result that lies in the memory of the first input."""

    offset_bytes: int
    form: Form


class Plan:
    def __init__(self, trace: Trace, result: Any, views: bool = False) -> None:
        """With `views`, results share the first input's memory where strides can say so."""
        leaves: list[Any] = []
        self.structure = trees.flatten(result, leaves)
        self._is_number = [not isinstance(leaf, Tensor) for leaf in leaves]
        self.graph = trace.graph([_value_of_leaf(trace, leaf) for leaf in leaves])
        self.captured = trace.captured
        self.views = _views_of(self.graph) if views else None
        self._is_static = all(
            isinstance(size, int) for value in self.graph.inputs for size in value.shape
        )
        self._programs: dict[object, Program | None] = {}

    @functools.cached_property
    def executable(self) -> Executable:
        return Executable(self.graph)

    def program(self, arrays: Sequence[Array]) -> Program | None:
        """None where the sizes break a guard."""
        key: object = pool.thread_count()
        if not self._is_static:
            key = key, *[array.form for array in arrays]
        try:
            return self._programs[key]
        except KeyError:
            if len(self._programs) >= _MOST_PROGRAMS:
                self._programs.clear()
        program = self.executable.bind([array.form.shape for array in arrays])
        self._programs[key] = program
        return program

    def __call__(self, tensors: Sequence[Tensor]) -> Any:
        """Run on the inputs: the arguments, followed by what the trace captured."""
        if state.trace is not None:
            return self._result(self.inline(state.trace, tensors))
        arrays = [tensor._array or memory_of(tensor) for tensor in tensors]
        if self.views is not None:
            base = arrays[0]
            outputs = [Array(base.storage, base.address + at, form) for at, form in self.views]
        else:
            if self.graph.updates and live_tapes:
                for tape in list(live_tapes):
                    tape.preserve([arrays[position] for position in self.graph.updates])
            program = self.program(arrays)
            assert program is not None
            outputs = program.run(arrays)
        for tape in state.tapes:
            tape.record(self, arrays, outputs)
        if self.structure is Tensor:
            return wrap(outputs[0])
        return self._result(list(map(wrap, outputs)))

    def _result(self, outputs: list[Tensor]) -> Any:
        pairs = zip(outputs, self._is_number)
        return trees.unflatten(self.structure, (x.item() if number else x for x, number in pairs))

    def inline(self, trace: Trace, tensors: Sequence[Tensor]) -> list[Tensor]:
        """Copy the graph into `trace`. The tensors' sizes must be known to meet its constraints."""
        graph, given = self.graph, [trace.read(tensor) for tensor in tensors]
        sizes = {
            atom: size
            for value, operand in zip(graph.inputs, given)
            for dim, size in zip(value.shape, operand.shape)
            if (atom := as_atom(dim))
        }
        resize = functools.partial(substitute, replacements=sizes) if sizes else None
        outputs = transplant(graph.outputs, dict(zip(graph.inputs, given)), resize)
        results = outputs[: len(graph.results)]
        for position, value in zip(graph.updates, outputs[len(results) :]):
            trace.write(tensors[position], value)
        if self.views is not None:
            return [trace.view(tensors[0], value) for value in results]
        return list(map(trace.tensor, results))


def _value_of_leaf(trace: Trace, leaf: Any) -> Value:
    if isinstance(leaf, Tensor):
        return trace.read(leaf)
    kind = kind_of(leaf)
    assert kind is not None
    return value_of(leaf, DTYPES[kind])


def _views_of(graph: Graph) -> list[View] | None:
    views = []
    for value in graph.results:
        shape, dtype = evaluate_all(value.shape, {}), value.dtype
        if 0 in shape:
            views.append(View(0, Form.of(shape, dtype)))
            continue
        found = as_strided_view(Graph(graph.inputs, (value,)), value)
        if found is None:
            return None
        form = Form.of(shape, dtype, evaluate_all(found.strides, {}))
        views.append(View(evaluate(found.offset, {}) * dtype.itemsize, form))
    return views


def stand_in(trace: Trace, leaf: Any) -> Tensor | Scalar:
    """A new input of `trace`, for a tensor or a run-time number with exactly this form."""
    tensor = trace.add_input(memory_of(trees.as_input(leaf)).form)
    return tensor if isinstance(leaf, Tensor) else as_number(trace.read(tensor))
