"""Translates host calls: branches, loops, and sizes that come from data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import NamedTuple

import onnx
from onnx import helper

from sporule_compiler.exchange.onnx.builder import Builder, Names, type_code
from sporule_compiler.exchange.onnx.nodes import ON_HOST, unsupported
from sporule_compiler.exchange.onnx.writer import Writer
from sporule_compiler.ir.dimensions import Atom, as_atom
from sporule_compiler.ir.graph import Graph, TensorType, Value
from sporule_compiler.ir.regions import Driver, Extract, HostCall, Rerun, driver_of
from sporule_compiler.transforms.control import LoopGradient, Mapped, Switch, While
from sporule_compiler.transforms.effects import Callback, Nonzero, Raise, ReadSize
from sporule_compiler.transforms.kernel_calls import KernelCall
from sporule_compiler.transforms.scanning import Scan
from sporule_runtime.dtypes import BOOL, INT64

_FLAG, _NUMBER = TensorType((), BOOL), TensorType((), INT64)


class _Call(NamedTuple):
    """A host call whose operands have been written. `source` is what an error blames."""

    source: Value
    operands: list[str]
    results: Sequence[TensorType]
    # The results that something reads.
    used: Container[int]


def _may_raise(driver: Driver) -> bool:
    if isinstance(driver, Mapped):
        return _may_raise(driver.inner)
    drivers = (driver_of(call) for region in driver.regions for call in region.calls)
    return any(isinstance(inner, Raise) or _may_raise(inner) for inner in drivers)


def _described(names: Sequence[str], types: Sequence[TensorType]) -> list[onnx.ValueInfoProto]:
    """A region's symbols may take other sizes at each turn, so they get no names."""
    return [
        helper.make_tensor_value_info(
            name, type_code(dtype), [dim if isinstance(dim, int) else None for dim in shape]
        )
        for name, (shape, dtype) in zip(names, types, strict=True)
    ]


def _subgraph(
    builder: Builder,
    inputs: Sequence[onnx.ValueInfoProto],
    results: Sequence[str],
    types: Sequence[TensorType],
) -> onnx.GraphProto:
    outputs = _described([builder.names.fresh("result") for _ in results], types)
    return builder.finish(inputs, outputs, results)


class GraphWriter(Writer):
    """Writes a graph or a region, with its host calls.

    ONNX has no op that raises an error, but a Gather fails on a bad index. So a call that may raise
    has one more result, its *check*: a zero, which the model's outputs are made to depend on.
    """

    def __init__(self, graph: Graph, inputs: Sequence[str], names: Names) -> None:
        super().__init__(graph, inputs, names)
        # The input or the call that shows each symbol, with the result's number and the axis.
        self._sources: dict[Atom | None, tuple[Value, int, int]] = {}
        for value in (*self.graph.inputs, *self.graph.calls):
            primitive = value.primitive
            types = primitive.results if isinstance(primitive, HostCall) else [value.type]
            for position, type in enumerate(types):
                for axis, dim in enumerate(type.shape):
                    self._sources.setdefault(as_atom(dim), (value, position, axis))
        self._used = defaultdict[Value, set[int]](set)
        for value in self.graph.values:
            if isinstance(value.primitive, Extract):
                self._used[value.operands[0]].add(value.primitive.position)

    def symbol(self, atom: Atom) -> str:
        if atom not in self._sources:
            assert atom.definition is not None, atom
            return self.size(atom.definition)
        source, position, axis = self._sources[atom]
        name = self.results_of(source)[position] if source.operands else self.written[source]
        return self.length(name, axis)

    def outputs(self) -> list[str]:
        return list(map(self.write, self.graph.outputs))

    def check(self, condition: str = "") -> str | None:
        """A zero that cannot be computed if the graph raises. None if it never does.

        `condition` led into the region. A bad index that is constant would fail at loading.
        """
        total = None
        for call in self.graph.calls:
            if isinstance(driver := driver_of(call), Raise):
                index = self.node("Add", self.cast(condition, INT64), self.constant(1))
                (zero,) = self.several("Gather", 1, self.constant([0]), index)
                # A runtime's message has the name of the node.
                self.nodes[-1].name = self.names.fresh(repr(driver.error))
            elif _may_raise(driver):
                zero = self.results_of(call)[-1]
            else:
                continue
            total = zero if total is None else self.node("Add", total, zero)
        return total

    def call(self, call: Value, operands: list[str]) -> list[str]:
        assert isinstance(call.primitive, HostCall)
        described = _Call(call, operands, call.primitive.results, self._used[call])
        return _write_call(self, call.primitive.driver, described)


def _write_call(builder: Builder, driver: Driver, call: _Call) -> list[str]:
    match driver:
        case Rerun():
            return _write_call(builder, driver.first, call)
        case Nonzero():
            found = builder.node("NonZero", builder.reshape(call.operands[0], [-1]))
            return [builder.node("Squeeze", found, builder.constant([0]))]
        case ReadSize():
            return _read_size(builder, call.operands[0])
        case Switch():
            return _switch(builder, driver, call)
        case While():
            return _while(builder, driver, call)
        case Scan():
            return _scan(builder, driver, call)
        case Mapped():
            return _mapped(builder, driver, call)
        case LoopGradient():
            raise unsupported(call.source, "going back through a loop on tensors")
        case Callback():
            raise unsupported(call.source, ON_HOST)
        case KernelCall():
            raise unsupported(call.source, "a Numba kernel")
    raise unsupported(call.source, "an exchange between processes")


def _read_size(builder: Builder, number: str) -> list[str]:
    size, zero = builder.reshape(builder.cast(number, INT64), [1]), builder.size(0)
    parts = (builder.node("Max", part, zero) for part in (size, builder.node("Neg", size)))
    shapes = (builder.node("Concat", part, zero, axis=0) for part in parts)
    return [builder.node("Reshape", builder.constant([], BOOL), x, allowzero=1) for x in shapes]


def _switch(builder: Builder, driver: Switch, call: _Call) -> list[str]:
    (condition, *operands), may_raise = call.operands, _may_raise(driver)
    branches = []
    for region in driver.regions:
        writer = GraphWriter(region, operands, builder.names)
        results, types = writer.outputs(), [x.type for x in region.outputs]
        if may_raise:
            results.append(writer.check(condition) or writer.constant(0))
            types.append(_NUMBER)
        if len(driver.regions) == 1:
            builder.nodes += writer.nodes
            builder.constants += writer.constants
            return results
        branches.append(_subgraph(writer, [], results, types))
    count = len(call.results) + may_raise
    return builder.several("If", count, condition, else_branch=branches[0], then_branch=branches[1])


class _Body:
    """The inputs of a loop's body: the turn's number, the condition, and what is carried."""

    def __init__(self, names: Names, carried: Sequence[TensorType]) -> None:
        self.turn, self.condition = names.fresh("turn"), names.fresh("condition")
        self.carried = [names.fresh("carried") for _ in carried]
        self.inputs = _described(
            [self.turn, self.condition, *self.carried], [_NUMBER, _FLAG, *carried]
        )


def _while(builder: Builder, driver: While, call: _Call) -> list[str]:
    (region,), count = driver.regions, len(call.results)
    starts, constants = call.operands[: 1 + count], call.operands[1 + count :]
    checks = [_NUMBER] * _may_raise(driver)
    body = _Body(builder.names, [*(x.type for x in region.inputs[:count]), *checks])
    writer = GraphWriter(region, [*body.carried[:count], *constants], builder.names)
    results = writer.outputs()
    if check := writer.check(body.condition):
        starts.append(builder.constant(0))
        results.append(check)
    types = [_FLAG, *(x.type for x in region.inputs[:count]), *checks]
    graph = _subgraph(writer, body.inputs, results, types)
    return builder.several("Loop", len(starts) - 1, "", *starts, body=graph)


def _scan(builder: Builder, driver: Scan, call: _Call) -> list[str]:
    """As a Loop, because ONNX's own Scan need not take an empty sequence."""
    (region,), count = driver.regions, driver.carried
    first, stacks = count + driver.sequences, range(count, len(call.results))
    sequences, others = call.operands[count:first], call.operands[first:]
    constants, shapes = others[: len(others) - len(stacks)], others[len(others) - len(stacks) :]
    # Most of what a scan stacks is for its gradient.
    used = [position for position in stacks if position in call.used]
    region = replace(
        region,
        inputs=region.inputs[:first] + region.inputs[first + len(stacks) :],
        outputs=(*region.outputs[:count], *(region.outputs[position] for position in used)),
        updates=(),
    )
    body = _Body(builder.names, [x.type for x in region.inputs[:count]])
    before = Builder(builder.names)
    row = before.node("Sub", before.constant(-1), body.turn) if driver.backwards else body.turn
    rows = [before.node("Gather", sequence, row) for sequence in sequences]
    writer = GraphWriter(region, [*body.carried, *rows, *constants], builder.names)
    writer.nodes, writer.constants = before.nodes, before.constants
    types = [_FLAG, *(x.type for x in region.outputs)]
    graph = _subgraph(writer, body.inputs, [body.condition, *writer.outputs()], types)
    found = _for_each_row(builder, sequences[0], call.operands[:count], graph)
    results = found[:count] + [""] * len(stacks)
    for position, stack in zip(used, found[count:]):
        # After no turns, a runtime does not know the shape of a row.
        shape = builder.node("Shape", shapes[position - count], end=-1)
        stack = builder.node("Reshape", stack, shape, allowzero=1)
        if driver.backwards:
            limits = ([-1], [-(1 << 63)], [0], [-1])
            stack = builder.node("Slice", stack, *map(builder.constant, limits))
        results[position] = stack
    return results


def _for_each_row(
    builder: Builder, sequence: str, starts: Sequence[str], body: onnx.GraphProto
) -> list[str]:
    turns = builder.reshape(builder.length(sequence, 0), ())
    always = builder.constant(True, BOOL)
    return builder.several("Loop", len(body.output) - 1, turns, always, *starts, body=body)


def _mapped(builder: Builder, driver: Mapped, call: _Call) -> list[str]:
    body, inner = _Body(builder.names, []), Builder(builder.names)
    rows = [inner.node("Gather", operand, body.turn) for operand in call.operands]
    types = [TensorType(shape[1:], dtype) for shape, dtype in call.results]
    results = _write_call(inner, driver.inner, _Call(call.source, rows, types, range(len(types))))
    checks = [_NUMBER] * _may_raise(driver)
    graph = _subgraph(inner, body.inputs, [body.condition, *results], [_FLAG, *types, *checks])
    stacks = _for_each_row(builder, call.operands[0], [], graph)
    if checks:
        stacks[-1] = builder.node("ReduceSum", stacks[-1], keepdims=0)
    return stacks
