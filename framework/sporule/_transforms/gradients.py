"""Reverse-mode gradients of functions and Cells."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sporule._capture.statements import capturing
from sporule._core import check, trees
from sporule._core.numbers import kind_of
from sporule._core.parameter import Parameter
from sporule._core.state import FullyGuarded, state
from sporule._core.tensor import Tensor
from sporule._ops.arrays.shapes import broadcast_to
from sporule._ops.operator import Operator
from sporule._transforms.backward_rules import with_rule
from sporule._transforms.linearization import Linearization
from sporule._transforms.transform import Transform
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.ir.scope import Origin, originating
from sporule_runtime.dtypes import ANY


class StopGradient(Operator, dtypes=ANY):
    """The same values, through which no gradient passes."""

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


def _gradient_of(argument: Any, tensors: Any) -> Any:
    """As in MindSpore, what holds no tensor has the empty tuple."""
    if not trees.tensors_in(argument):
        return ()
    if isinstance(argument, Tensor):
        return next(tensors)
    label, children = trees.opened(argument)
    return trees.closed(type(argument), label, [_gradient_of(x, tensors) for x in children])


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


def _function(fn: Any) -> Any:
    if not callable(fn):
        raise TypeError(f"'fn' must be a function or a Cell, but got {check.describe(fn)}.")
    return fn


def _positions_in(name: str, given: int | tuple[int, ...], args: Sequence[Any]) -> tuple[int, ...]:
    positions = (given,) if isinstance(given, int) else given
    if any(position >= len(args) for position in positions):
        raise ValueError(
            f"For '{name}', 'grad_position' must be less than the {len(args)} arguments that "
            f"were passed, but got {given}."
        )
    return positions


def _matched(owner: str, name: str, given: Any, targets: Sequence[Tensor]) -> list[Tensor]:
    """A seed or a tangent for each target, with its shape and its dtype."""
    seeds = [x for x in _items_in(given) if isinstance(x, Tensor) or kind_of(x)]
    if len(seeds) != len(targets):
        raise ValueError(
            f"For '{owner}', '{name}' must hold {len(targets)} tensors, but got {len(seeds)}."
        )
    return [broadcast_to(Tensor(x, like.dtype), like.shape) for x, like in zip(seeds, targets)]


def _items_in(tree: Any) -> list[Any]:
    if not trees.is_container(tree):
        return [tree]
    return [item for child in trees.opened(tree)[1] for item in _items_in(child)]


@dataclass(eq=False)
class _Gradient(Transform):
    positions: int | tuple[int, ...] | None
    weights: Parameter | tuple[Parameter, ...] | None
    has_aux: bool
    return_ids: bool
    with_value: bool

    def apply(self, *args: Any, **kwargs: Any) -> Any:
        positions = _positions_in("grad", () if self.positions is None else self.positions, args)
        weights = (self.weights,) if isinstance(self.weights, Tensor) else self.weights or ()
        call = _linearize(self.fn, args, kwargs, positions, weights)
        result = call.result
        if self.has_aux and not (isinstance(result, tuple | list) and len(result) > 1):
            raise ValueError("For 'grad', with 'has_aux' the function must have several outputs.")
        outputs = trees.tensors_in(result[0] if self.has_aux else result)
        found = iter(call.pull_back(outputs, [None] * len(outputs)))
        by_position = {
            position: _gradient_of(args[position], found) for position in dict.fromkeys(positions)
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


def get_grad(gradients: Any, identifier: int | Parameter) -> Any:
    """The gradient for a position or a Parameter, among those that `return_ids` labelled."""
    if type(identifier) is not int and not isinstance(identifier, Parameter):
        found = check.describe(identifier)
        raise TypeError(f"For 'get_grad', 'identifier' must be an int or a Parameter, not {found}.")
    label = identifier.name if isinstance(identifier, Parameter) else identifier
    pending = [gradients]
    while pending:
        if isinstance(part := pending.pop(), tuple | list):
            if len(part) == 2 and type(part[0]) is type(label) and part[0] == label:
                return part[1]
            pending += part
    raise RuntimeError(f"For 'get_grad', no gradient is labelled {label!r}.")


@dataclass(eq=False)
class _FlaggedGradient(Transform):
    weights: Parameter | tuple[Parameter, ...] | None
    get_all: bool
    sens_param: bool
    with_value: bool = False

    def apply(self, *args: Any, **kwargs: Any) -> Any:
        if self.sens_param:
            if "sens" not in kwargs and not args:
                raise TypeError("For 'GradOperation', with 'sens_param' a last input is needed.")
            args, sens = (args, kwargs.pop("sens")) if "sens" in kwargs else (args[:-1], args[-1])
        given = (*args, *kwargs.values())
        chosen = given if self.get_all else given[:1] if self.weights is None else ()
        weights = _weights_of(self.weights)

        def call_with(named: tuple[Any, ...]) -> Any:
            named += given[len(named) :]
            return capturing(self.fn)(*named[: len(args)], **dict(zip(kwargs, named[len(args) :])))

        call = Linearization(call_with, chosen, weights)
        outputs = trees.tensors_in(call.result)
        seeds: Sequence[Tensor | None] = [None] * len(outputs)
        if self.sens_param:
            given_seeds, results = _items_in(sens), _items_in(call.result)
            if len(given_seeds) == len(results):
                sens = [x for x, result in zip(given_seeds, results) if isinstance(result, Tensor)]
            seeds = _matched("GradOperation", "sens", sens, outputs)
        found = iter(call.pull_back(outputs, seeds))
        grads: Any = tuple(_gradient_of(x, found) for x in chosen if trees.tensors_in(x))
        if self.weights is not None:
            for_weights = next(found) if isinstance(self.weights, Tensor) else tuple(found)
            grads = (grads, for_weights) if self.get_all else for_weights
        elif grads and not self.get_all:
            (grads,) = grads
        return (call.result, grads) if self.with_value else grads


class GradOperation(FullyGuarded):
    """Makes gradient functions: for the first input, for all of them, for weights, or for both.

    With `sens_param`, such a function takes the outputs' gradients after the inputs.
    """

    @check.arguments
    def __init__(
        self, get_all: bool = False, get_by_list: bool = False, sens_param: bool = False
    ) -> None:
        self.get_all, self.get_by_list, self.sens_param = get_all, get_by_list, sens_param

    def __call__(self, fn: Any, weights: Any = None) -> Any:
        if not self.get_by_list:
            weights = None
        elif weights is None:
            weights = tuple(fn.trainable_params()) if hasattr(fn, "trainable_params") else ()
        elif not isinstance(weights, Parameter):
            with originating(Origin("GradOperation")):
                weights = _weights_of(weights)
        return _FlaggedGradient(_function(fn), weights, self.get_all, self.sens_param)


@dataclass(frozen=True)
class _Bprop(FullyGuarded):
    """`function(*inputs, outputs, their gradients)` as a rule. It gives the inputs' gradients, or
    a pair of those and a dict of the weights'.
    """

    function: Callable[..., Any]
    identities: tuple[int, ...]

    def __call__(self, result: Any, sources: Any, seeds: Any) -> list[Any]:
        inputs, by_weight = sources[0], {}
        grads = capturing(self.function)(*inputs, result, seeds)
        if isinstance(grads, tuple) and len(grads) == 2 and isinstance(grads[1], dict):
            grads, by_weight = grads[0], {id(weight): x for weight, x in grads[1].items()}
        grads = grads if isinstance(grads, tuple | list) else (grads,)
        targets = inputs if len(grads) == len(inputs) else list(filter(trees.tensors_in, inputs))
        if len(grads) != len(targets):
            raise TypeError(f"'bprop' must give {len(inputs)} gradients, but gave {len(grads)}.")
        found: list[Any] = [None] * len(trees.tensors_in(result))
        for grad, tensors in zip(grads, map(trees.tensors_in, targets)):
            is_given = tensors and grad is not None
            found += (
                _matched("bprop", "its result", grad, tensors)
                if is_given
                else [None] * len(tensors)
            )
        return [*found, *map(by_weight.get, self.identities)]


def _with_bprop(owner: Any, bprop: Any, result: Any, inputs: Any, weights: Sequence[Tensor]) -> Any:
    if not (state.trace or state.tapes):
        return result
    rule = _Bprop(bprop, tuple(map(id, weights)))
    return with_rule(owner, rule, stop_gradient(result), (inputs, weights))


class custom_vjp(FullyGuarded):
    """A function whose gradient is the one given to `defbwd`, which works as a Cell's `bprop`."""

    def __init__(self, fn: Callable[..., Any] | None = None) -> None:
        self.fn = fn
        self.backward: Callable[..., Any] | None = None

    def defbwd(self, bwd: Callable[..., Any]) -> None:
        self.backward = _function(bwd)

    def __call__(self, *args: Any) -> Any:
        if self.fn is None:
            return custom_vjp(*args)
        result = capturing(self.fn)(*args)
        return (
            result if self.backward is None else _with_bprop(self, self.backward, result, args, ())
        )
