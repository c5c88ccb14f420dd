"""Primitives that give their first operand unchanged, and only tell a pass something."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sporule_compiler.ir.dimensions import Dim, Shape, hint_of, new_symbol
from sporule_compiler.ir.graph import Data, Gradients, Primitive, TensorType, Value
from sporule_compiler.ir.regions import Compound
from sporule_compiler.primitives.elementwise import Elementwise, full
from sporule_compiler.primitives.views import broadcast_to, with_shape


class Marker(Primitive):
    def infer(self, x: TensorType, *others: TensorType) -> TensorType:
        return x

    def evaluate(self, x: Data, *others: Data) -> Data:
        return x

    def expand(self, x: Value, *others: Value) -> Value | None:
        return x


@dataclass(frozen=True)
class StopGradient(Marker):
    pass


@dataclass(frozen=True)
class CustomGradient(Marker):
    """Sends the gradient of a result straight to the inputs that it was computed from.

    `rule(grad, result, *inputs)` must use no value but those that it is given.
    """

    rule: Callable[..., Gradients]

    def vjp(self, grad: Value, out: Value, result: Value, *inputs: Value) -> Gradients:
        return [None, *self.rule(grad, out, *inputs)]


@dataclass(frozen=True)
class CustomGradients(Compound):
    """Gives its first operands unchanged, and has one rule for all their gradients together.

    `rule(*grads, *results, *others)` gives a gradient, or None, for each operand.
    """

    rule: Callable[..., Gradients]

    def evaluate(self, *operands: Data) -> Sequence[Data]:
        return operands

    def vjp_of_all(self, grads: Gradients, wanted: Sequence[bool], *operands: Value) -> Gradients:
        seeds = [grad or full(type.shape, 0, type.dtype) for grad, type in zip(grads, self.results)]
        # The rule sees the results as they leave, so that its own gradient uses the rule again.
        return self.rule(*seeds, *self.apply(*operands), *operands[len(seeds) :])


@dataclass(frozen=True)
class RowSparse(Marker):
    """Marks a row-sparse tensor, which is zero but for the sums of `values` at rows `indices`."""

    def vjp(self, grad: Value, out: Value, x: Value, indices: Value, values: Value) -> Gradients:
        return grad, None, None


@dataclass(frozen=True)
class Materialize(Marker):
    """Asks for the value in memory, in row-major order."""

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [grad]

    def expand(self, x: Value, *others: Value) -> None:
        return None


@dataclass(frozen=True)
class Masked(Elementwise):
    """Says that `x` may be taken for `fill` outside positions `first` to `last` of its last axis.

    Kernels are free to skip those positions, or to compute them. It appears only after autodiff.
    """

    fill: float

    cost = 0

    def infer(self, *operands: TensorType) -> TensorType:
        return operands[0]

    def evaluate(self, *operands: Data) -> Data:
        return operands[0]

    def mark(self, x: Value, first: Value, last: Value) -> Value:
        return Primitive.__call__(self, x, *(broadcast_to(end, x.shape) for end in (first, last)))


@dataclass(frozen=True)
class ToDynamic(Marker):
    """Gives every axis a symbol of its own. The symbols are evaluated only at the call."""

    shape: Shape

    def infer(self, x: TensorType, *others: TensorType) -> TensorType:
        return TensorType(self.shape, x.dtype)

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [with_shape(grad, x.shape)]

    def with_batch_axis(self, size: Dim) -> Primitive:
        return ToDynamic((size, *self.shape))


stop_gradient = StopGradient()
row_sparse = RowSparse()
materialize = Materialize()


def with_gradient(rule: Callable[..., Gradients], result: Value, *inputs: Value) -> Value:
    return CustomGradient(rule)(stop_gradient(result), *inputs)


def to_dynamic(x: Value) -> Value:
    return ToDynamic(tuple(new_symbol(hint_of(size), size) for size in x.shape))(x)
