"""Traces a network, and makes the message for it: its inputs, weights, updates and results."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from sporule._core import trees
from sporule._core.graph_breaks import GraphBreak, GraphTooLarge
from sporule._core.parameter import Parameter
from sporule._core.plan import Plan
from sporule._core.state import state
from sporule._core.tensor import Tensor, memory_of
from sporule._jit.cache import Variants
from sporule._jit.signatures import declared_patterns
from sporule._jit.tracing import Call
from sporule._mindir import schema
from sporule._mindir.functions import State
from sporule._mindir.messages import FunctionBuilder, ModelBuilder, Name, tensor_type_of
from sporule._mindir.regions import write_graph
from sporule._mindir.restating import mark_whole_op
from sporule.nn._cell import Cell
from sporule_compiler.ir.graph import Graph
from sporule_runtime.dtypes import UINT64

# A tensor of more bytes is a weight even if it is no Parameter, so that it can go beside the file.
_LARGEST_CONSTANT = 1 << 24


def trace(net: Cell, inputs: Sequence[Any], declared: Mapping[int | str, Any]) -> Plan:
    """The graph is only traced. It need not be able to run at the examples' sizes."""
    leaves: list[Any] = []
    structure = trees.flatten((net, *inputs), leaves, opens=Tensor)
    arrays = [memory_of(trees.as_input(leaf)) for leaf in leaves]
    call = Call(Cell.__call__, structure, False, leaves, arrays, {})
    state.watcher = mark_whole_op
    try:
        entry = call._trace(Variants(), declared_patterns(declared, inputs, {}, leaves))
    except GraphBreak as graph_break:
        raise ValueError(f"For 'export', the network must be one graph. {graph_break}") from None
    except GraphTooLarge as error:
        raise RuntimeError(*error.args) from None
    finally:
        state.watcher = None
    if any(position < len(leaves) for position in entry.pinned):
        raise ValueError("For 'export', an op's setting, such as an axis, must not be an input.")
    return entry.plan


def _is_random_state(x: Tensor) -> bool:
    return not isinstance(x, Parameter) and (x.shape, x.dtype.numpy) == ((), UINT64)


def _without_updates(graph: Graph, dropped: set[int]) -> Graph:
    updates = zip(graph.updates, graph.outputs[len(graph.results) :])
    kept = {position: x for position, x in updates if position not in dropped}
    return dataclasses.replace(graph, outputs=(*graph.results, *kept.values()), updates=(*kept,))


def _unique(name: str, taken: set[str]) -> str:
    unique, number = name, 0
    while unique in taken:
        unique = f"{name}_{(number := number + 1)}"
    taken.add(unique)
    return unique


def _result(function: FunctionBuilder, structure: trees.Structure, leaves: Iterator[Name]) -> Any:
    """What the network returns, with the same nesting."""
    if not isinstance(structure, tuple):
        leaf = next(leaves)
        return leaf if structure is Tensor else function.primitive("TensorToScalar", leaf)
    kind, label, *parts = structure
    if kind in trees.PLAIN or kind is trees.Static:
        return trees.unflatten(structure, leaves)
    if not isinstance(kind, type):
        raise TypeError("For 'export', the network must return dense Tensors without hooks.")
    items = tuple(_result(function, part, leaves) for part in parts)
    if label is not None:
        return function.primitive("make_dict", label[0], items)
    return function.primitive("make_list" if kind is list else "MakeTuple", *items)


def _update(
    function: FunctionBuilder, result: Any, reads: Sequence[Name], writes: Mapping[Name, Name]
) -> Name:
    """MindSpore orders side effects by a chain of states, so each write follows all the reads."""
    order = function.primitive("UpdateState", State(), tuple(reads))
    for target, value in writes.items():
        write = function.op("Assign", target, value, order, side_effect_mem=True)
        order = function.primitive("UpdateState", order, write)
    return function.primitive("Depend", result, order, side_effect_propagate=1)


def to_mindir(
    net: Cell, inputs: Sequence[Any], declared: Mapping[int | str, Any], names: Sequence[str]
) -> tuple[Any, list[NDArray[Any]]]:
    """The message, and the contents of its weights, which are not in it yet."""
    plan = trace(net, inputs, declared)
    if len(plan.graph.inputs) != len(names) + len(plan.captured):
        raise TypeError("For 'export', the inputs must be dense Tensors, or constants.")
    if not plan.graph.results:
        raise ValueError("For 'export', the network must return a Tensor.")
    captured = dict(enumerate(plan.captured, len(names)))
    graph = _without_updates(plan.graph, {n for n, x in captured.items() if _is_random_state(x)})
    function = FunctionBuilder(model := ModelBuilder(), "network")
    # A Parameter keeps its name, which checkpoints know it by.
    taken: set[str] = set()
    weights = {
        position: _unique(getattr(x, "name", "") or "constant", taken)
        for position, x in captured.items()
        if isinstance(x, Parameter) or position in graph.updates or x.nbytes > _LARGEST_CONSTANT
    }
    sources = [function.input(x.type, _unique(y, taken)) for x, y in zip(graph.inputs, names)]
    sources += [
        Name(f"{function.name}:{weights[n]}") if n in weights else function.named(x.asnumpy())
        for n, x in captured.items()
    ]
    reads = [
        function.primitive("Load", name, State()) if position in weights else name
        for position, name in enumerate(sources)
    ]
    for position in graph.updates:
        # MindSpore's `Load` makes no copy, and the old contents may be needed after the write.
        reads[position] = function.primitive("TensorMove", reads[position])
    outputs = iter(write_graph(function, graph, reads))
    result = _result(function, plan.structure, outputs)
    if graph.updates:
        writes = {sources[position]: value for position, value in zip(graph.updates, outputs)}
        result = _update(function, result, [reads[n] for n in graph.updates], writes)
    message = model.finish(function.finish(result))
    ranks = {id(x): rank for rank, x in enumerate(net.get_parameters())}
    order = sorted(weights, key=lambda position: ranks.get(id(captured[position]), len(ranks)))
    contents = [captured[position].asnumpy() for position in order]
    for position, data in zip(order, contents):
        described = {"name": sources[position], "ref_key": weights[position]}
        tensor = message.graph.parameter.add(**described, **tensor_type_of(data))
        if not (isinstance(weight := captured[position], Parameter) and weight.requires_grad):
            tensor.doc_string = schema.FROZEN
    return message, contents
