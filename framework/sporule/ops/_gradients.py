"""Reverse-mode gradients of functions and Cells."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sporule import _check as check
from sporule._tracing import trees
from sporule._tracing.linearization import Linearization
from sporule._tracing.statements import capturing
from sporule._tracing.transform import Transform
from sporule.common._parameter import Parameter
from sporule.common._tensor import Tensor
from sporule.ops._operator import Operator
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value


class StopGradient(Operator):
    def compute(self, value: Value) -> Value:
        return primitives.stop_gradient(value)


def stop_gradient(value: Any) -> Any:
    """The same values, through which no gradient flows."""
    return trees.map_tensors(StopGradient(), value)


def _weights_of(weights: Any) -> tuple[Parameter, ...]:
    given = [weights] if isinstance(weights, Tensor) else [] if weights is None else weights
    return check.convert("weights", given, Sequence[Parameter])


def _shaped_like(tree: Any, tensors: Any) -> Any:
    """`tree`, with the next of `tensors` in place of each of its own."""
    return trees.map_tensors(lambda _: next(tensors), tree)


def _linearize(
    fn: Callable[..., Any],
    args: Sequence[Any],
    kwargs: dict[str, Any],
    positions: Sequence[int],
    weights: Sequence[Parameter],
) -> Linearization:
    def call(chosen: dict[int, Any]) -> Any:
        return capturing(fn)(
            *(chosen.get(position, x) for position, x in enumerate(args)), **kwargs
        )

    return Linearization(call, {position: args[position] for position in positions}, weights)


@dataclass(eq=False)
class _Gradient(Transform):
    positions: int | tuple[int, ...] | None
    weights: Parameter | tuple[Parameter, ...] | None
    has_aux: bool
    return_ids: bool
    with_value: bool

    def apply(self, *args: Any, **kwargs: Any) -> Any:
        positions = (self.positions,) if isinstance(self.positions, int) else self.positions or ()
        if any(position >= len(args) for position in positions):
            raise ValueError(
                f"For 'grad', 'grad_position' must be less than the {len(args)} arguments that "
                f"were passed, but got {self.positions}."
            )
        weights = (self.weights,) if isinstance(self.weights, Tensor) else self.weights or ()
        call = _linearize(self.fn, args, kwargs, positions, weights)
        result = call.result
        if self.has_aux and not (isinstance(result, tuple | list) and len(result) > 1):
            raise ValueError("For 'grad', with 'has_aux' the function must have several outputs.")
        outputs = trees.tensors_in(result[0] if self.has_aux else result)
        found = iter(call.pull_back(outputs, [None] * len(outputs)))
        by_position = {
            position: _shaped_like(args[position], found) for position in dict.fromkeys(positions)
        }
        for_inputs: Any = tuple(by_position[position] for position in positions)
        for_weights: Any = tuple(found)
        if self.return_ids:
            for_inputs = tuple(zip(positions, for_inputs))
            for_weights = tuple(zip((weight.name for weight in weights), for_weights))
        for_inputs = for_inputs[0] if len(positions) == 1 else for_inputs
        for_weights = for_weights[0] if isinstance(self.weights, Tensor) else for_weights
        grads = for_inputs if self.weights is None else for_weights
        if self.positions is not None and self.weights is not None:
            grads = for_inputs, for_weights
        if self.has_aux:
            result = (result[0], *stop_gradient(tuple(result[1:])))
        if self.with_value:
            return result, grads
        return (grads, result[1:]) if self.has_aux else grads


def _gradient(
    fn: Any, positions: Any, weights: Any, has_aux: bool, return_ids: bool, with_value: bool
) -> _Gradient:
    if not callable(fn):
        check.refuse("fn", "a function or a Cell", check.describe(fn), TypeError)
    if positions is None and weights is None:
        check.refuse("grad_position", "given where 'weights' is None", None)
    if positions == ():
        check.refuse("grad_position", "None or at least one position", positions)
    members = _weights_of(weights)
    weights = weights if weights is None or isinstance(weights, Tensor) else members
    return _Gradient(fn, positions, weights, has_aux, return_ids, with_value)


@check.arguments
def grad(
    fn: Any,
    grad_position: check.Paddings | None = 0,
    weights: Any = None,
    has_aux: bool = False,
    return_ids: bool = False,
) -> Callable[..., Any]:
    """A function that gives the gradients of the sum of all the outputs of `fn`.

    They are for the arguments at `grad_position`, for `weights`, or a pair of both. With
    `has_aux` only the first output counts, and the others are returned after the gradients.
    """
    return _gradient(fn, grad_position, weights, has_aux, return_ids, with_value=False)


@check.arguments
def value_and_grad(
    fn: Any,
    grad_position: check.Paddings | None = 0,
    weights: Any = None,
    has_aux: bool = False,
    return_ids: bool = False,
) -> Callable[..., Any]:
    """As `grad`, but the function gives the outputs of `fn` and then the gradients."""
    return _gradient(fn, grad_position, weights, has_aux, return_ids, with_value=True)
