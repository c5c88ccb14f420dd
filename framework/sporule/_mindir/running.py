"""Runs a file's functions by calling ops, so that they are traced as a `construct` is.

MindIR has no statements. A branch is a call of the function that a `Switch` picks, and a loop is a
function that ends by calling itself.
"""

from __future__ import annotations

import contextlib
import functools
import graphlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sporule._capture.control import UNROLLED, branch, loop, truth
from sporule._core import check, trees
from sporule._core.frames import Site, users_line
from sporule._core.graph_breaks import DeferredError, GraphBreak, GraphTooLarge
from sporule._core.numbers import TracedNumber, value_of
from sporule._core.parameter import Parameter
from sporule._core.state import Unguarded, state
from sporule._core.tensor import Declaration, Tensor
from sporule._core.trace import MOST_OPS, Trace
from sporule._mindir import operations, schema
from sporule._mindir.functions import Contents, Function, Node, Operation, State
from sporule._mindir.python_values import PYTHON_OPS
from sporule.nn._graph_cell import _Graph
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Gradients, Value
from sporule_compiler.ir.scope import Origin, originating
from sporule_runtime.dtypes import BOOL

# A file has several nodes for each op: they load its weights, and build its tuples.
_MOST_STEPS = 10 * MOST_OPS
_MOST_UNROLLED = 64
_ORDERING = ("Depend", "UpdateState")
_WRITING = ("Assign", "Inplace")


class _Choice(NamedTuple):
    test: Any
    then: Any
    otherwise: Any
    site: Site


class _Partial(NamedTuple):
    """A function of the file, with its first arguments."""

    function: str
    arguments: tuple[Any, ...] = ()


class _LastCall(NamedTuple):
    """What a function gives in place of making the call that it ends with."""

    callee: Any
    arguments: tuple[Any, ...]


@dataclass
class _NextTurn:
    """What a loop's body gives in place of calling the loop again."""

    function: str
    arguments: tuple[Any, ...]


def _op_name(node: Node) -> str:
    return node.callee.name if isinstance(node.callee, Operation) else ""


def _last_call(function: Function) -> Node | None:
    """The call whose result is the function's, if nothing but bookkeeping follows it."""
    wanted = function.output
    for node in reversed(function.nodes):
        if _op_name(node) not in _ORDERING:
            return node if node.name == wanted and not _op_name(node) else None
        if node.name == wanted and node.inputs:
            wanted = node.inputs[0]
    return None


def _leading_to_loops(functions: dict[str, Function]) -> set[str]:
    """The functions that may call themselves, or may call one that does."""
    sorter = graphlib.TopologicalSorter[str]()
    for title, function in functions.items():
        names = (name for node in function.nodes for name in (node.callee, *node.inputs))
        sorter.add(title, *(x for x in names if isinstance(x, str) and x in functions))
    with contextlib.suppress(graphlib.CycleError):
        sorter.prepare()
    remaining = set(functions)
    while ready := sorter.get_ready():
        sorter.done(*ready)
        remaining.difference_update(ready)
    return remaining


def _unshared(x: Tensor) -> Tensor:
    """The same elements, which a later write to `x` does not reach. It costs a graph nothing."""
    return x.copy() if state.trace is None else state.trace.tensor(state.trace.read(x))


def _constant(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return type(value)(map(_constant, value))
    if isinstance(value, Tensor):
        return _unshared(value)
    return Tensor(value) if isinstance(value, np.ndarray) else value


def _apply(operation: Operation, inputs: list[Any]) -> Any:
    name = operation.name
    if name in PYTHON_OPS:
        return operations.apply(operation, inputs)
    result = operations.apply(operation, [x for x in inputs if type(x) is not State])
    # Only these give tensors that share memory with their inputs in MindSpore's graphs.
    if name.startswith(_WRITING) or name.endswith("View"):
        return result
    return trees.map_tensors(_unshared, result)


class _Run(Unguarded):
    """One call of a graph."""

    def __init__(self, contents: Contents, weights: Sequence[Parameter]) -> None:
        self.contents, self.steps, self.turns = contents, 0, 0
        self.shared: dict[str, Any] = {name: _Partial(name) for name in contents.functions}
        self.shared.update(zip(contents.weights, weights))
        self.open_loops: list[str] = []
        # An eager run needs no loops, since it makes each call as it comes.
        self.looping = set() if state.trace is None else _leading_to_loops(contents.functions)
        nodes = (node for function in contents.functions.values() for node in function.nodes)
        exposed = {name for node in nodes if _op_name(node) != "Load" for name in node.inputs}
        # The weights that nothing can write to. Ops get the Parameters, which `to_float` converts.
        self.read_only = set(contents.weights) - exposed

    def _count_step(self) -> None:
        self.steps += 1
        if self.steps > _MOST_STEPS and state.trace is not None:
            raise GraphTooLarge(f"'{self.contents.file}' runs over {_MOST_STEPS:,} nodes.")

    def _evaluate(self, title: str, arguments: tuple[Any, ...]) -> Any:
        function = self.contents.functions[title]
        if len(arguments) != len(function.inputs):
            raise TypeError(f"{title!r} has {len(function.inputs)} inputs, not {len(arguments)}.")
        known, last = dict(zip(function.inputs, arguments)), _last_call(function)

        def value(name: str) -> Any:
            if name not in known:
                constants = self.contents.constants
                return _constant(constants[name]) if name in constants else self.shared[name]
            return known[name]

        for node in function.nodes:
            self._count_step()
            inputs = list(map(value, node.inputs))
            if isinstance(node.callee, Operation):
                known[node.name] = self._node(node, node.callee, inputs)
            elif node is last:
                return _LastCall(value(node.callee), tuple(inputs))
            else:
                known[node.name] = self.call(value(node.callee), tuple(inputs))
        return value(function.output)

    def _node(self, node: Node, operation: Operation, inputs: list[Any]) -> Any:
        match operation.name, inputs:
            case "Partial", [_Partial(function, first), *others]:
                return _Partial(function, (*first, *others))
            case "Switch", [test, then, otherwise]:
                choice = _Choice(test, then, otherwise, Site(users_line(), (id(node), 0), ""))
                if isinstance(then, _Partial | _Choice):
                    return choice
                return branch(test, lambda: then, lambda: otherwise, choice.site)
            case "Depend", [Tensor() as result, tuple(others)] if operation.attributes:
                return self._with_rule(operation.attributes.get(schema.RULE), result, others)
            case "Load", [Tensor() as weight, _]:
                return weight if node.inputs[0] in self.read_only else _unshared(weight)
            case name, _ if name in operations.CONTROL:
                raise TypeError(f"The node {node.name!r} ({name}) has the wrong inputs.")
            case "raise", _:
                return operations.apply(operation, inputs)
        try:
            return _apply(operation, inputs)
        except DeferredError:
            raise
        except Exception as error:
            place = f"the node {node.name!r} ({operation.name}) of '{self.contents.file}'"
            if not isinstance(error, ValueError | TypeError | IndexError | MemoryError):
                raise ValueError(f"For 'GraphCell', {place} fails: {error!r}.") from error
            error.add_note(f"In {place}.")
            raise

    def _with_rule(self, title: Any, result: Tensor, inputs: tuple[Any, ...]) -> Tensor:
        if title not in self.contents.functions or not all(isinstance(x, Tensor) for x in inputs):
            raise TypeError(f"The gradient rule {title!r} is missing, or has the wrong inputs.")
        if (trace := state.trace) is None:
            return result
        rule = functools.partial(_apply_rule, self.contents._replace(main=title))
        return trace.tensor(primitives.with_gradient(rule, *map(trace.read, (result, *inputs))))

    def call(self, callee: Any, arguments: tuple[Any, ...], turning: str | None = None) -> Any:
        """Make a call, and each call that it ends with. One of `turning` is left to its loop."""
        while True:
            self._count_step()
            if isinstance(callee, _Choice):
                if type(test := truth(callee.test)) is TracedNumber and test.decided() is None:
                    return self._branch(callee, arguments, turning)
                callee = callee.then if test else callee.otherwise
                continue
            if not isinstance(callee, _Partial):
                raise TypeError(f"A node calls {check.describe(callee)}, which is no function.")
            function, arguments = callee.function, (*callee.arguments, *arguments)
            if function == turning:
                return _NextTurn(function, arguments)
            if function in self.looping and self._leads_to(function, function):
                result = self._loop(function, arguments)
            else:
                result = self._evaluate(function, arguments)
            if not isinstance(result, _LastCall):
                if turning is not None:
                    raise GraphBreak(f"the loop {turning!r} has more than one way out")
                return result
            callee, arguments = result

    def _branch(self, choice: _Choice, arguments: tuple[Any, ...], turning: str | None) -> Any:
        return branch(
            choice.test,
            lambda: self.call(choice.then, arguments, turning),
            lambda: self.call(choice.otherwise, arguments, turning),
            choice.site,
        )

    def _leads_to(self, start: str, goal: str) -> bool:
        """Whether one function may call another, other than in a later turn of an open loop."""
        functions, seen, pending = self.contents.functions, set(self.open_loops), [start]
        while pending:
            for node in functions[pending.pop()].nodes:
                self._count_step()
                for name in (node.callee, *node.inputs):
                    if name == goal:
                        return True
                    if isinstance(name, str) and name in functions and name not in seen:
                        seen.add(name)
                        pending.append(name)
        return False

    def _loop(self, title: str, arguments: tuple[Any, ...]) -> _LastCall:
        """Trace a function that tests whether to run a body. Gives the call after the loop."""
        function = self.contents.functions[title]
        nodes, last = function.nodes, _last_call(function)
        if title in self.open_loops:
            raise GraphBreak(f"the function {title!r} recurs")
        # The test is evaluated again for each use, which only a pure one allows.
        if any(not _op_name(x) or _op_name(x).startswith(_WRITING) for x in nodes if x is not last):
            raise GraphBreak(f"the test of the loop {title!r} may have a side effect")
        # In a list, where a region sees it change.
        carried, site = [arguments], Site(users_line(), (id(nodes), 0), "loop")

        def ways() -> tuple[Any, _LastCall, _LastCall]:
            """Whether there is another turn, the call that makes it, and the call if not."""
            match self._evaluate(title, carried[0]):
                case _LastCall(_Choice(test, _Partial() as then, _Partial() as otherwise), given):
                    returns = [self._leads_to(x.function, title) for x in (then, otherwise)]
                    if returns == [True, False]:
                        return test, _LastCall(then, given), _LastCall(otherwise, given)
                    if returns == [False, True]:
                        return test == 0, _LastCall(otherwise, given), _LastCall(then, given)
            raise GraphBreak(f"the loop {title!r} does not start with its test")

        def goes_on() -> Any:
            """A test on Python's numbers unrolls the loop, but only for the first turns."""
            verdict = truth(ways()[0])
            self.turns += 1
            if verdict is False or self.turns <= _MOST_UNROLLED:
                return verdict
            if state.trace.merge_failures[site] >= UNROLLED:
                raise GraphBreak(f"the loop {title!r} is too long to unroll")
            return TracedNumber(value_of(verdict, BOOL))

        def turn() -> None:
            carried[0] = self.call(*ways()[1], title).arguments

        self.open_loops.append(title)
        try:
            loop(goes_on, turn, site)
            return ways()[2]
        finally:
            self.open_loops.pop()


def _apply_rule(contents: Contents, *values: Value) -> Gradients:
    """A gradient may be taken after the trace has ended, so the rule has a trace of its own."""
    with (trace := Trace()).active():
        grads = _Run(contents, ()).call(_Partial(contents.main), tuple(map(trace.tensor, values)))
        found = [
            None
            if grad is None
            else primitives.cast(check.shaped("gradient", trace.read(grad), x.shape), x.dtype)
            for grad, x in zip(grads, values[2:], strict=True)
        ]
    if trace.inputs or trace.calls:
        raise ValueError(f"The gradient rule {contents.main!r} uses more than its inputs.")
    return found


def _check_input(position: int, x: Any, declaration: Declaration) -> None:
    name, (shape, dtype) = f"inputs[{position}]", declaration
    x = check.convert(name, x, Tensor)
    if state.precision is None:
        check.dtype(name, x.dtype.numpy, [dtype])
    if shape is not None and (
        len(shape) != x.ndim or any(a is not None and a != b for a, b in zip(shape, x.shape))
    ):
        check.refuse(name, f"of the shape {shape} that it was exported for", x.shape)


class LoadedGraph(_Graph):
    """What `load` gives, for a `GraphCell` to run."""

    def __init__(self, contents: Contents, weights: tuple[Parameter, ...]) -> None:
        self._contents, self._weights = contents, weights
        self._declarations = contents.declarations

    def __repr__(self) -> str:
        return f"<the graph of '{self._contents.file}'>"

    def _run(self, weights: Sequence[Parameter], inputs: Sequence[Any]) -> Any:
        with originating(Origin("GraphCell")):
            for position, (x, declaration) in enumerate(zip(inputs, self._declarations)):
                if declaration is not None:
                    _check_input(position, x, declaration)
        return _Run(self._contents, weights).call(_Partial(self._contents.main), tuple(inputs))
