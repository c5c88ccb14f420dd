"""Gathers what there is to say of a call: its ops, its kernels, their times and their memory."""

from __future__ import annotations

import contextlib
import inspect
import statistics
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sporule._core.graph_breaks import GraphBreak
from sporule._core.state import state
from sporule._core.tensor import Tensor, memory_of
from sporule._jit.api import _traces_for
from sporule._jit.cache import CacheEntry
from sporule._jit.calls import with_entry
from sporule.nn._cell import Cell
from sporule_compiler.ir.dimensions import Atom, Expression, Sizes, evaluate
from sporule_compiler.ir.graph import Graph, Input, Value
from sporule_compiler.ir.regions import Compound, HostCall, bind
from sporule_compiler.ir.scope import Origin
from sporule_compiler.pipeline.scheduling import Scheduler
from sporule_compiler.pipeline.segment import Segment
from sporule_compiler.schedule.nest import Buffer, Nest
from sporule_compiler.schedule.printer import format_nest, name_buffers
from sporule_compiler.schedule.work import kind_of, operators_of
from sporule_runtime import timeline
from sporule_runtime.memory import Array

_RUNS = 4


@dataclass
class Node:
    """One call of an op or of its gradient, or else an argument. Regions lie deeper."""

    title: str
    origin: Origin
    depth: int
    # Earlier nodes by number, and the state that it reads by name.
    operands: dict[int | str, None] = field(default_factory=dict)
    results: dict[Value, None] = field(default_factory=dict)
    kernels: list[int] = field(default_factory=list)


class Kernel(NamedTuple):
    nest: Nest
    kind: str
    operators: str
    source: str
    # 0 if this call did not reach it.
    seconds: float


class Block(NamedTuple):
    """A temporary's place in the arena, and the kernels between which it lives."""

    title: str
    first: int
    last: int
    offset: int
    nbytes: int


@dataclass
class Facts:
    title: str
    reason: str
    symbols: dict[Atom, int]
    conditions: list[str]
    nodes: list[Node] = field(default_factory=list)
    kernels: list[Kernel] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)

    @property
    def arena_bytes(self) -> int:
        return max((block.offset + block.nbytes for block in self.blocks), default=0)

    def totals(self) -> list[tuple[str, str]]:
        return [
            (f"{sum(bool(node.origin.operator) for node in self.nodes):,}", "ops"),
            (f"{len(self.kernels):,}", "kernels"),
            (f"{sum(kernel.seconds for kernel in self.kernels) * 1e3:.3g} ms", "in kernels"),
            (size_in_words(self.arena_bytes), "of temporaries"),
        ]

    def remarks(self) -> Iterator[tuple[str, str]]:
        yield "Last traced because", self.reason
        if self.symbols:
            sizes = (f"{Expression({(x,): 1})} = {size}" for x, size in self.symbols.items())
            yield "Symbols in this call", ", ".join(sizes)
        if self.conditions:
            yield "Conditions on sizes", ", ".join(self.conditions)


def size_in_words(nbytes: int) -> str:
    power = max(nbytes.bit_length() - 1, 0) // 10
    return f"{nbytes / 1024**power:.4g} {('bytes', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


def gather(subject: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Facts:
    if state.trace is not None:
        raise RuntimeError("'explain' cannot be called inside a graph.")
    title = getattr(subject, "__qualname__", type(subject).__name__)
    function, declared, first = subject, None, 0
    if isinstance(subject, Cell):
        function, declared, first = Cell.__call__, subject._declared_inputs, 1
        args = subject, *args
    elif hasattr(subject, "_jitted"):
        function, declared = subject._jitted
        args = (subject.__self__, *args) if inspect.ismethod(subject) else args

    def run(entry: CacheEntry, tensors: list[Tensor]) -> Facts:
        return _facts_of(title, entry, [x.contiguous() for x in tensors] + entry.plan.captured)

    try:
        return with_entry(run, _traces_for(function, args), function, args, kwargs, declared, first)
    except GraphBreak as graph_break:
        raise RuntimeError(f"{graph_break} So 'explain' has no graph to describe.") from None


def _facts_of(title: str, entry: CacheEntry, tensors: list[Tensor]) -> Facts:
    graph, symbols = entry.plan.graph, dict[Atom, int]()
    bind((x.type for x in graph.inputs), (x.shape for x in tensors), symbols)
    conditions = [f"{item.dim} {item.relation} 0" for item in graph.constraints]
    facts = Facts(title, entry.reason, symbols, conditions)
    seconds, sizes = _time_kernels(entry, list(map(memory_of, tensors)))
    for segment in entry.plan.executable.segments():
        _add_kernels(facts, segment, seconds, sizes)
    names = [getattr(x, "name", None) or "a tensor" for x in entry.plan.captured]
    _add_nodes(facts.nodes, graph, names, 0)
    nodes = {id(node.origin): node for node in facts.nodes}
    for number, kernel in enumerate(facts.kernels):
        for key in nodes.keys() & set(map(id, kernel.nest.origins)):
            nodes[key].kernels.append(number)
    return facts


def _time_kernels(
    entry: CacheEntry, arrays: list[Array]
) -> tuple[dict[Nest, float], dict[Nest, Sizes]]:
    """Each kernel's median time in a call, and the sizes that it last ran with."""
    runs, sizes = list[defaultdict[Nest, float]](), dict[Nest, Sizes]()
    for _ in range(_RUNS):
        inputs, events = list(arrays), list[timeline.Event]()
        for position in entry.plan.graph.updates:
            inputs[position] = Array.copy_of(
                arrays[position].numpy(), arrays[position].layout.dtype
            )
        program = entry.plan.executable.bound_for(inputs)
        assert program is not None
        timeline.listen(events)
        try:
            with contextlib.redirect_stdout(None):
                program.run(inputs)
        finally:
            timeline.ignore(events)
        runs.append(defaultdict(float))
        for event in events:
            if event.thread == threading.get_ident():
                shares, known = event.work.subject
                for nest, share in shares.items():
                    sizes[nest] = known
                    runs[-1][nest] += event.seconds * share
    # The first run touches fresh memory.
    return {nest: statistics.median(run[nest] for run in runs[1:]) for nest in sizes}, sizes


def _add_kernels(
    facts: Facts, segment: Scheduler, seconds: dict[Nest, float], sizes: dict[Nest, Sizes]
) -> None:
    used = (x for x in segment.made if any(nest in sizes for nest in x.kernels))
    kernels = next(used, segment.likely).kernels
    names, start = name_buffers(kernels), len(facts.kernels)
    for nest in kernels:
        kind = f"{kind_of(nest)} {'x'.join(str(axis.size) for axis in nest.axes)}".strip()
        operators = ", ".join(operators_of(nest)) or "a copy"
        source = format_nest(nest, names)
        facts.kernels.append(Kernel(nest, kind, operators, source, seconds.get(nest, 0)))
    known = next((sizes[nest] for nest in kernels if nest in sizes), None)
    if known is not None and (table := Segment(segment.graph, segment.options).table(known)):
        for buffer, register, first, last in table.program.places:
            if isinstance(buffer, Buffer):
                title, nbytes = f"{names[buffer]}: {buffer.type}", evaluate(buffer.nbytes, known)
                offset = table.registers[register]
                facts.blocks.append(Block(title, start + first, start + last, offset, nbytes))


def _add_nodes(nodes: list[Node], graph: Graph, names: Sequence[str], depth: int) -> None:
    """`names` are those of the last inputs. The values of one call share an origin object."""
    count, numbers = len(graph.inputs) - len(names), dict[int, int]()
    sources: dict[Value, Sequence[int | str]] = {x: [] for x in graph.inputs}
    sources |= {value: [name] for value, name in zip(graph.inputs[count:], names)}
    if depth == 0:
        for position, value in enumerate(graph.inputs[:count]):
            sources[value] = [len(nodes)]
            nodes.append(Node(f"argument {position}", Origin(), depth, results={value: None}))

    def note_result(value: Value) -> None:
        if id(value.origin) in numbers and not isinstance(value.primitive, Compound | Input):
            nodes[numbers[id(value.origin)]].results[value] = None

    for value in graph.values:
        primitive, origin = value.primitive, value.origin
        if isinstance(primitive, Input):
            continue
        sources[value] = [source for operand in value.operands for source in sources[operand]]
        if not (origin.operator or isinstance(primitive, HostCall)):
            continue
        key = id(origin if origin.operator else value)
        if (number := numbers.setdefault(key, len(nodes))) == len(nodes):
            title = origin.title or repr(getattr(primitive, "driver", ""))
            nodes.append(Node(title, origin, depth))
        nodes[number].operands |= dict.fromkeys(x for x in sources[value] if x != number)
        sources[value] = [number]
        for operand in value.operands:
            is_own_gradient = origin.is_gradient and operand.origin[:3] == origin[:3]
            if operand.origin is not origin and not (
                is_own_gradient and not operand.origin.is_gradient
            ):
                note_result(operand)
        if isinstance(primitive, HostCall):
            for region in primitive.driver.regions:
                _add_nodes(nodes, region, (), depth + 1)
    for value in graph.outputs:
        note_result(value)
