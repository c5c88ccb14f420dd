"""Gradients that users write: a Cell's `bprop`, and backward hooks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sporule._capture.control import PathTracer
from sporule._core import trees
from sporule._core.errors import interruptible
from sporule._core.frames import users_site
from sporule._core.graph_breaks import GraphBreak
from sporule._core.state import Unguarded, state
from sporule._core.tensor import Tensor, wrap
from sporule._core.trace import Trace
from sporule._jit.cache import GraphCache
from sporule._jit.calls import call_compiled
from sporule._ops.arrays.shapes import broadcast_to, zeros_like
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Data, Gradients, Input, Value
from sporule_compiler.ir.regions import HostCall, inline
from sporule_compiler.primitives.markers import CustomGradients
from sporule_compiler.transforms.control import close
from sporule_compiler.transforms.effects import Callback
from sporule_runtime.memory import Array

# From a result, what it was made from and the result's gradient, to a gradient or None for each
# tensor in the first two.
Rule = Callable[[Any, Any, Any], Sequence[Any]]


@dataclass(frozen=True)
class Untraced(Unguarded):
    """A rule that must run as Python in every backward pass."""

    rule: Callable[..., Any]

    def __call__(self, *args: Any) -> Any:
        return self.rule(*args)


@interruptible
def with_rule(owner: Any, rule: Rule, result: Any, sources: Any) -> Any:
    """`result`, with its gradient given by `rule`."""
    if not (state.trace or state.tapes) or not trees.tensors_in(result):
        return result
    # A Parameter is passed as its present value, so that the rule gets the same in either mode.
    arguments = trees.map_tensors(Tensor, (result, sources))
    with state.eagerly(state.tapes, falling_back=False):
        tensors = iter(call_compiled(GraphCache.of(owner), _attach, (rule, *arguments), {}))
    return trees.map_tensors(lambda _: next(tensors), result)


def _attach(rule: Rule, result: Any, sources: Any) -> list[Tensor]:
    trace = state.trace
    if trace is None:
        assert not isinstance(rule, Untraced)
        return trees.tensors_in(with_rule(None, Untraced(rule), result, sources))
    leaves: list[Any] = []
    structure = trees.flatten((result, result, sources), leaves)
    are_tensors = [isinstance(leaf, Tensor) for leaf in leaves]
    count = len(trees.leaves_in(result))
    values = list(map(trace.value_of_leaf, leaves))

    def run(tensors: Sequence[Tensor]) -> list[Tensor]:
        things = (x if is_tensor else x.item() for x, is_tensor in zip(tensors, are_tensors))
        seeds, *others = trees.unflatten(structure, things)
        found = iter(rule(others[0], others[1], seeds))
        pairs = zip(tensors[count:], are_tensors[count:])
        return [_like(x, next(found) if is_tensor else None) for x, is_tensor in pairs]

    def call_back(data: list[Data]) -> list[Data]:
        with state.eagerly((), falling_back=True):
            return [x.asnumpy() for x in run([wrap(Array.copy_of(x, x.dtype)) for x in data])]

    def in_python(*given: Value) -> Gradients:
        driver = Callback(call_back, "A backward hook, or a 'bprop' that cannot be captured,")
        return HostCall(tuple(x.type for x in given[count:]), driver).apply(*given)

    traced = None if isinstance(rule, Untraced) else _as_region(trace, run, values, rule)
    backward, captured = traced or (in_python, [])
    types = tuple(value.type for value in values[:count])
    outputs = CustomGradients(types, backward).apply(*values[count:], *captured)
    return [trace.tensor(x) for x, is_tensor in zip(outputs, are_tensors) if is_tensor]


def _like(tensor: Tensor, gradient: Any) -> Tensor:
    if gradient is None:
        return zeros_like(tensor)
    gradient = gradient if isinstance(gradient, Tensor) else Tensor(gradient)
    return broadcast_to(gradient.to(tensor.dtype), tensor.shape)


def _as_region(
    trace: Trace, run: Callable[[list[Tensor]], list[Tensor]], like: list[Value], rule: Rule
) -> tuple[Callable[..., Gradients], list[Value]] | None:
    """The rule in primitives and the outer values that it reads, unless it has to stay Python."""
    rewrites, trace.rewrites = trace.rewrites, True
    try:
        tracer = PathTracer(trace, users_site("rule"), [rule])
        parameters = [Input(value.type)() for value in like]
        outcome = tracer.trace_path(
            lambda: list(map(trace.read, run(list(map(trace.tensor, parameters)))))
        )
    except GraphBreak:
        return None
    finally:
        trace.rewrites = rewrites
    if outcome.error or outcome.changes or outcome.writes:
        return None
    (region,), captured = close([outcome.open_region(outcome.result)], tracer.start, parameters)

    def backward(*given: Value) -> Gradients:
        found = inline(region, given)
        targets = given[len(parameters) - len(found) :]
        grads = [primitives.with_shape(x, target.shape) for x, target in zip(found, targets)]
        return [*grads, *[None] * len(captured)]

    return backward, captured
