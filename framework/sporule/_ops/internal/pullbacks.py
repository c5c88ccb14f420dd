"""The gradient that autodiff finds for a body, as a part of another body."""

from __future__ import annotations

from collections.abc import Callable

from sporule._core import check
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Shape
from sporule_compiler.ir.graph import Value
from sporule_compiler.transforms.autodiff import gradients


def _pulled_back(forward: Callable[..., Value], grad: Value, *inputs: Value) -> list[Value]:
    named = list(map(primitives.alias, inputs))
    result = forward(*named)
    check.same_dtype(result=result, grad=grad)
    return gradients([result], [check.shaped("grad", grad, result.shape)], named)


def _of_linear(forward: Callable[[Value], Value], grad: Value, shape: Shape) -> Value:
    """A linear op's gradient needs only the shape of its input."""
    check.sizes("shape", shape)
    return _pulled_back(forward, grad, primitives.full(shape, 0, grad.dtype))[0]
