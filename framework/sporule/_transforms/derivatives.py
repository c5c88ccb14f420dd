"""Function transforms beyond `grad`. All are made of reverse-mode gradients and of batching."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sporule._capture.statements import capturing
from sporule._core import check, trees
from sporule._core.tensor import Tensor
from sporule._ops.arrays.shapes import ones_like, stack, transpose, zeros, zeros_like
from sporule._ops.operator import Operator
from sporule._ops.spellings import function_of
from sporule._transforms.gradients import (
    _function,
    _gradient_of,
    _linearize,
    _matched,
    _positions_in,
    _shaped_like,
    _weights_of,
    stop_gradient,
)
from sporule._transforms.linearization import Linearization
from sporule._transforms.mapping import map_rows
from sporule._transforms.transform import Transform
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_runtime.dtypes import FLOAT32, FLOATS


def _as_tuple(things: Any) -> tuple[Any, ...]:
    return tuple(things) if isinstance(things, tuple | list) else (things,)


def _without_auxiliary(name: str, result: Any, has_aux: bool) -> tuple[Any, tuple[Any, ...]]:
    """The result that is differentiated, and what is returned after the derivatives."""
    if not has_aux:
        return result, ()
    if not isinstance(result, tuple | list) or len(result) < 2:
        raise ValueError(f"For '{name}', with 'has_aux' the function must have several outputs.")
    first, *others = result
    return first, (stop_gradient(others[0] if len(others) == 1 else tuple(others)),)


@check.arguments
def vjp(fn: Any, *inputs: Any, weights: Any = None, has_aux: bool = False) -> tuple[Any, ...]:
    """The outputs, and a function from their gradients to those of the inputs and the weights."""
    call = _linearize(_function(fn), inputs, {}, range(len(inputs)), _weights_of(weights))
    result, auxiliary = _without_auxiliary("vjp", call.result, has_aux)

    def pull_back(*seeds: Any) -> Any:
        outputs = trees.tensors_in(result)
        found = iter(call.pull_back(outputs, _matched("vjp", "v", seeds, outputs)))
        for_inputs = tuple(_gradient_of(x, found) for x in inputs)
        if weights is None:
            return for_inputs
        return for_inputs, next(found) if isinstance(weights, Tensor) else tuple(found)

    return result, pull_back, *auxiliary


def _push_forward(call: Linearization, result: Any, tangents: Sequence[Tensor]) -> Any:
    """A vjp is linear in its seeds, so its own vjp is the product with the Jacobian itself."""
    outputs = trees.tensors_in(result)
    backward = Linearization(
        functools.partial(call.pull_back, outputs), [*map(zeros_like, outputs)]
    )
    return _shaped_like(result, iter(backward.pull_back(backward.result, tangents)))


def linearize(fn: Any, inputs: Any) -> tuple[Any, Callable[[Any], Any]]:
    """The outputs, and a function from tangents of the inputs to those of the outputs."""
    inputs = _as_tuple(inputs)
    call = _linearize(_function(fn), inputs, {}, range(len(inputs)), ())

    def push_forward(v: Any) -> Any:
        tangents = _matched("linearize", "v", v, trees.tensors_in(inputs))
        return _push_forward(call, call.result, tangents)

    return call.result, push_forward


@dataclass(eq=False)
class _Jvp(Transform):
    has_aux: bool

    def apply(self, inputs: tuple[Any, ...], v: Any) -> tuple[Any, ...]:
        tangents = _matched("jvp", "v", v, trees.tensors_in(inputs))
        call = _linearize(self.fn, inputs, {}, range(len(inputs)), ())
        result, auxiliary = _without_auxiliary("jvp", call.result, self.has_aux)
        return result, _push_forward(call, result, tangents), *auxiliary


@check.arguments
def jvp(fn: Any, inputs: Any, v: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """The outputs, and their derivatives in the direction `v`."""
    return _Jvp(_function(fn), has_aux)(_as_tuple(inputs), v)


@dataclass(eq=False)
class _Jet(Transform):
    def apply(self, primals: tuple[Tensor, ...], series: tuple[Tensor, ...]) -> tuple[Any, Any]:
        order = len(series[0])
        if not order or [x.shape for x in series] != [(order, *x.shape) for x in primals]:
            raise ValueError(
                "For 'jet', each of 'series' must have the shape of its primal after one axis for "
                f"the order, but got {[x.shape for x in series]} for {[x.shape for x in primals]}."
            )

        def point(time: Tensor, start: Tensor, rates: Tensor) -> Tensor:
            total: Any = 0
            for power in range(order, 0, -1):
                total = (total + rates[power - 1]) * time.to(start.dtype) / power
            return start + total

        def terms(count: int, time: Tensor) -> list[Any]:
            """The function along the curve, and its first `count` derivatives."""
            if not count:
                return [capturing(self.fn)(*(point(time, *x) for x in zip(primals, series)))]
            call = Linearization(functools.partial(terms, count - 1), time)
            return [*call.result, _push_forward(call, call.result[-1], [ones_like(time)])]

        result, *derivatives = terms(order, zeros((), primals[0].dtype))
        columns = map(stack, zip(*map(trees.tensors_in, derivatives)))
        return result, _shaped_like(result, columns)


def _floats(name: str, given: Any) -> tuple[Tensor, ...]:
    tensors = check.convert(name, _as_tuple(given), Sequence[Tensor])
    return tuple(x if x.dtype.numpy in FLOATS else x.to(FLOAT32) for x in tensors)


@check.arguments
def jet(fn: Any, primals: Any, series: Any) -> tuple[Any, Any]:
    """The outputs and their first derivatives along a curve, whose own are the rows of `series`."""
    return _Jet(_function(fn))(_floats("primals", primals), _floats("series", series))


@check.arguments
def derivative(fn: Any, primals: Any, order: check.Count) -> tuple[Any, Any]:
    """The outputs, and their derivative of that order as all the inputs grow together."""
    primals = _floats("primals", primals)
    series = [stack([ones_like(x), *[zeros_like(x)] * (order - 1)]) for x in primals]
    result, terms = jet(fn, primals, series)
    return result, trees.map_tensors(lambda rows: rows[-1], terms)


class _Basis(Operator):
    """A row for each element of `x`, which is one there and zero elsewhere."""

    def compute(self, x: Value) -> Value:
        rows, columns = (primitives.iota((x.size, x.size), (axis,)) for axis in (0, 1))
        ones = primitives.cast(primitives.equal(rows, columns), x.dtype)
        return primitives.reshape(ones, (x.size, *x.shape))


_basis = function_of(_Basis())


def _move_axis(x: Tensor, source: int, target: int) -> Tensor:
    order = list(range(x.ndim))
    order.insert(target % x.ndim, order.pop(source))
    return transpose(x, tuple(order))


@dataclass(eq=False)
class _Jacobian(Transform):
    positions: int | tuple[int, ...]
    has_aux: bool
    is_forward: bool

    is_always_compiled = True

    def apply(self, *args: Any) -> Any:
        name = "jacfwd" if self.is_forward else "jacrev"
        positions = _positions_in(name, self.positions, args)
        call = _linearize(self.fn, args, {}, positions, ())
        result, auxiliary = _without_auxiliary(name, call.result, self.has_aux)
        inputs = tuple(args[position] for position in dict.fromkeys(positions))
        sources, outputs = trees.tensors_in(inputs), trees.tensors_in(result)

        def by_input(number: int) -> list[Tensor]:
            def push(row: list[Tensor]) -> Any:
                still = list(map(zeros_like, sources))
                return _push_forward(call, outputs, still[:number] + row + still[number + 1 :])

            return [_move_axis(x, 0, -1) for x in map_rows(push, [_basis(sources[number])])]

        def by_output(output: Tensor) -> list[Tensor]:
            return map_rows(functools.partial(call.pull_back, [output]), [_basis(output)])

        def for_output(output: Tensor, blocks: Sequence[Tensor]) -> Any:
            shaped = (block.reshape(output.shape + x.shape) for block, x in zip(blocks, sources))
            found = dict(zip(dict.fromkeys(positions), _shaped_like(inputs, shaped)))
            return tuple(map(found.get, positions)) if len(positions) > 1 else found[positions[0]]

        forward = zip(*map(by_input, range(len(sources)))) if self.is_forward else None
        rows = map(for_output, outputs, forward or map(by_output, outputs))
        jacobians = _shaped_like(result, rows)
        return (jacobians, *auxiliary) if auxiliary else jacobians


@check.arguments
def jacrev(fn: Any, grad_position: check.Paddings = 0, has_aux: bool = False) -> Callable[..., Any]:
    """A function that gives Jacobians, for each output and each input. Best for few outputs."""
    return _Jacobian(_function(fn), grad_position, has_aux, is_forward=False)


@check.arguments
def jacfwd(fn: Any, grad_position: check.Paddings = 0, has_aux: bool = False) -> Callable[..., Any]:
    """The same as `jacrev`, but best for few inputs."""
    return _Jacobian(_function(fn), grad_position, has_aux, is_forward=True)
