"""Writes a graph into a function, with further functions for its branches and loops."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from sporule._mindir import schema
from sporule._mindir.messages import FunctionBuilder, Name
from sporule._mindir.restating import WithRule, restate, without_stop
from sporule._mindir.translating import Translator, refusal
from sporule_compiler.ir.dimensions import symbols_in
from sporule_compiler.ir.graph import Graph, TensorType, Value
from sporule_compiler.ir.regions import Driver, Extract, HostCall, Rerun
from sporule_compiler.transforms.control import LoopGradient, Mapped, Switch, While
from sporule_compiler.transforms.effects import Assume, PrintCall, Raise, ReadSize
from sporule_compiler.transforms.scanning import Scan
from sporule_runtime.dtypes import BOOL, INT64

_REFUSED: dict[type, str] = {
    Assume: "a branch whose paths cannot be merged",
    LoopGradient: "the gradient of a loop",
    Mapped: "control flow under 'vmap'",
    PrintCall: "printing",
}
_FLAG, _COUNTER = TensorType((), BOOL), TensorType((), INT64)


def _require_no_guards(graph: Graph, inputs: Sequence[Name | None]) -> None:
    for guard in (item for item in graph.constraints if item.complaint is None):
        axes = (
            f"axis {axis} of '{str(name).rpartition(':')[2]}'"
            for value, name in zip(graph.inputs, inputs)
            for axis, size in enumerate(value.shape)
            if not symbols_in(size).isdisjoint(symbols_in(guard.dim))
        )
        raise ValueError(
            f"For 'export', Python or an op needs the size of {next(axes, 'an axis')} as a number, "
            "so that axis cannot be dynamic."
        )


def write_graph(
    function: FunctionBuilder, graph: Graph, inputs: Sequence[Name | None], keeps_rules: bool = True
) -> list[Name]:
    """Gives the names of the outputs. An input that is None must not be needed."""
    _require_no_guards(graph, inputs)
    graph = restate(graph, keeps_rules)
    translator = Translator(function, graph.constraints)
    for value, name in zip(graph.inputs, inputs, strict=True):
        if name is not None:
            translator.define(value, name)
    results: dict[Value, list[Name]] = {}
    effects = []
    for value in graph.values:
        match value.primitive:
            case HostCall(types, driver):
                whole, results[value] = _host_call(translator, value, driver)
                for name, type in zip(results[value], types):
                    translator.measure(name, type.shape)
                effects += [whole] * driver.has_effects
            case WithRule():
                translator.define(value, _with_rule(translator, value))
            case Extract(position):
                translator.define(value, results[value.operands[0]][position])
            case _ if value not in translator.names:
                translator.define(value, translator.translate(value))
    outputs = [translator.names[value] for value in graph.outputs]
    if effects and outputs:
        outputs[0] = function.primitive("Depend", outputs[0], tuple(effects))
    # A region with no outputs is there for its effects.
    return outputs or [function.primitive("Depend", translator.integer(0), tuple(effects))]


def _with_rule(translator: Translator, value: Value) -> Name:
    """To MindSpore this is just the result, and the rule is a function that nothing calls."""
    assert isinstance(value.primitive, WithRule)
    rule, (result, *others) = value.primitive.rule, (translator.names[x] for x in value.operands)
    function = FunctionBuilder(translator.function.model, "gradient")
    inputs = [function.input(x.type) for x in rule.inputs]
    # The ops in a rule may have rules that use those ops, without end.
    grads = dict(zip(value.primitive.positions, write_graph(function, rule, inputs, False)))
    function.finish(tuple(map(grads.get, range(len(others)))))
    return translator.primitive("Depend", result, tuple(others), **{schema.RULE: function.name})


def _host_call(translator: Translator, call: Value, driver: Driver) -> tuple[Name, list[Name]]:
    """The node that makes the call, and its results."""
    assert isinstance(call.primitive, HostCall)
    function, types = translator.function, call.primitive.results
    given = [translator.names[x] for x in call.operands]
    match driver:
        case Rerun():
            return _host_call(translator, call, driver.first)
        case Switch():
            paths = [_region_function(function, region) for region in driver.regions]
            if len(paths) == 1:
                whole = function.call(paths[0], *given[1:])
            else:
                whole = function.choose(given[0], paths[1], paths[0], given[1:])
        case While(reader=None):
            whole = _while(function, driver.regions[0], given)
        case Scan():
            whole = _scan(translator, call, driver)
        case Raise():
            return function.primitive("raise", type(driver.error).__name__, str(driver.error)), []
        case ReadSize() if type(driver) is ReadSize:
            number = function.primitive("TensorToScalar", translator.cast(given[0], INT64))
            for result, part in zip(types, (number, function.op("ScalarUsub", number))):
                translator.sizes[result.shape[0]] = function.op("ScalarMax", part, 0)
            return number, []
        case ReadSize():
            flat = translator.reshape(given[0], [call.operands[0].size])
            positions = function.op("Reshape", function.op("NonZero", flat), (-1,))
            return positions, [positions]
        case _:
            raise refusal(call, _REFUSED.get(type(driver), "a call to the host"))
    return whole, [function.item(whole, position) for position in range(len(types))]


def _region_function(outer: FunctionBuilder, region: Graph) -> Name:
    function = FunctionBuilder(outer.model, "branch")
    inputs = [function.input(value.type) for value in region.inputs]
    return function.finish(tuple(write_graph(function, region, inputs)))


def _loop(
    outer: FunctionBuilder,
    types: Sequence[TensorType],
    given: Sequence[Name],
    count: int,
    turn: Callable[[FunctionBuilder, list[Name]], list[Name]],
) -> Name:
    """The first input says whether to make a turn, and `count` more are the loop's results.

    A turn gives the next values of the first inputs, and the others stay.
    """
    test, body, end = (FunctionBuilder(outer.model, name) for name in ("loop", "turn", "end"))
    flag, *inputs = map(test.input, types)
    test.finish(test.choose(flag, body.name, end.name, inputs))
    inputs = list(map(body.input, types[1:]))
    changed = turn(body, inputs)
    body.finish(body.call(test.name, *changed, *inputs[len(changed) - 1 :]))
    end.finish(tuple(list(map(end.input, types[1:]))[: max(count, 1)]))
    return outer.call(test.name, *given)


def _while(outer: FunctionBuilder, body: Graph, given: Sequence[Name]) -> Name:
    def turn(function: FunctionBuilder, inputs: list[Name]) -> list[Name]:
        return write_graph(function, body, inputs)

    types = [_FLAG, *(value.type for value in body.inputs)]
    return _loop(outer, types, given, len(body.outputs) - 1, turn)


def _scan(translator: Translator, call: Value, scan: Scan) -> Name:
    """A loop with a counter, which reads a row of each sequence and writes one of each result."""
    assert isinstance(call.primitive, HostCall)
    outer, (body,), count = translator.function, scan.regions, scan.carried
    results = call.primitive.results
    operands = list(map(without_stop, call.operands[: len(call.operands) - len(body.updates)]))
    length = operands[count].shape[0]
    first, step = (length - 1, -1) if scan.backwards else (0, 1)

    def turn(function: FunctionBuilder, inputs: list[Name]) -> list[Name]:
        inner = Translator(function, ())
        carried, stacks = inputs[:count], inputs[count : len(results)]
        position, end, *others = inputs[len(results) :]
        sequences, constants = others[: scan.sequences], others[scan.sequences :]
        rows = [function.op("Gather", sequence, position, 0, 0) for sequence in sequences]
        outputs = write_graph(function, body, [*carried, *rows, *[None] * len(stacks), *constants])
        place = inner.reshape(position, (1, 1))
        stacks = [
            function.primitive("TensorScatterUpdate", x, place, function.op("ExpandDims", row, 0))
            for x, row in zip(stacks, outputs[count:])
        ]
        position = function.op("Add", position, inner.integer(step))
        return [function.op("NotEqual", position, end), *outputs[:count], *stacks, position]

    given = [translator.names[x] for x in operands]
    blanks = [translator.zeros(type) for type in results[count:]]
    bounds = [translator.integer(x) for x in (first, first + length * step)]
    start = [outer.op("NotEqual", *bounds), *given[:count], *blanks, *bounds, *given[count:]]
    types = [_FLAG, *results, _COUNTER, _COUNTER, *(x.type for x in operands[count:])]
    return _loop(outer, types, start, len(results), turn)
