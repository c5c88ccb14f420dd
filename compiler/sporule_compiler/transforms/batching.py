"""The transform behind `vmap`: a computation on one row becomes the same on many at once."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Dim
from sporule_compiler.ir.graph import Gradients, Input, TensorType, Value, ancestors
from sporule_compiler.ir.regions import Extract, HostCall
from sporule_compiler.ir.scope import originating, scope
from sporule_compiler.ir.timestamps import Timestamp
from sporule_compiler.primitives.markers import CustomGradient, CustomGradients
from sporule_compiler.transforms.control import Mapped


def repeated(x: Value, size: Dim) -> Value:
    return primitives.broadcast_to(primitives.reshape(x, (1, *x.shape)), (size, *x.shape))


def _stacked(type: TensorType, size: Dim) -> TensorType:
    return TensorType((size, *type.shape), type.dtype)


def batch(
    outputs: Sequence[Value], calls: Sequence[Value], given: Mapping[Value, Value], size: Dim
) -> dict[Value, Value]:
    """The stacked form of each value that depends on a key of `given`, whose own forms are known.

    `calls` are the computation's host calls. They, or their stacked forms, are recorded anew.
    """
    stacked = dict(given)
    start = Timestamp(min((value.serial for value in given), default=0), 0)
    for value in ancestors([*outputs, *calls], start):
        flags = [operand in stacked for operand in value.operands]
        if not any(flags):
            continue
        with originating(value.origin):
            operands = [stacked.get(x) or repeated(x, size) for x in value.operands]
            stacked[value] = _batched(value, operands, flags, size)
    assert scope.calls is not None
    scope.calls += [stacked.get(call, call) for call in calls]
    return stacked


def _batched(value: Value, operands: list[Value], flags: list[bool], size: Dim) -> Value:
    match value.primitive:
        case HostCall(results, driver):
            return HostCall(tuple(_stacked(x, size) for x in results), Mapped(driver))(*operands)
        case Extract(position, type):
            return Extract(position, _stacked(type, size))(*operands)
        case CustomGradient(rule):
            return CustomGradient(lambda *values: _mapped(rule, values))(*operands)
        case CustomGradients(results) as custom:
            results = tuple(_stacked(type, size) for type in results)
            return CustomGradients(results, lambda *values: _mapped(custom.rule, values))(*operands)
    # An operand that every row shares is offered as it is, for the rules that can use that.
    shared = [None if flag else x for flag, x in zip(flags, value.operands)]
    return value.primitive.batched(size, shared, *operands)


def _mapped(rule: Callable[..., Gradients], values: Sequence[Value]) -> Gradients:
    """Apply to stacked values a rule that was written for one row."""
    size, rows = values[0].shape[0], [Input(TensorType(x.shape[1:], x.dtype))() for x in values]
    assert scope.calls is not None
    outer, scope.calls = scope.calls, []
    try:
        grads = rule(*rows)
    finally:
        calls, scope.calls = scope.calls, outer
    stacked = batch(list(filter(None, grads)), calls, dict(zip(rows, values)), size)
    return [None if grad is None else stacked.get(grad) or repeated(grad, size) for grad in grads]
