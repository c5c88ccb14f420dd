"""Products of vectors, and products that are added to a tensor."""

from __future__ import annotations

from sporule._core import check
from sporule._core.check import Real
from sporule._core.tensor import Tensor
from sporule._ops.algebra.products import Ger, _contracted, _Matmul
from sporule._ops.inputs import Operand
from sporule._ops.operator import Operator, fixed
from sporule._ops.spellings import entry, method
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, reshape, widen
from sporule_runtime.dtypes import COMPLEX, INT64, INTEGERS, NUMBERS

_SUMMABLE = NUMBERS | COMPLEX
# MindSpore's value for an axis that is not given.
_NO_AXIS = -65530


def _added(input: Value, product: Value, beta: Real, alpha: Real) -> Value:
    """With a `beta` of 0, the input is not read."""
    wide = widen(input)
    check.same_dtype(product=product, input=wide)
    for name, factor in (("beta", beta), ("alpha", alpha)):
        if input.dtype in INTEGERS and factor != int(factor):
            check.refuse(name, "a whole number for a tensor of integers", factor)
    kind = int if input.dtype in INTEGERS else float
    start, result = primitives.broadcast_to(wide, product.shape), product * kind(alpha)
    return cast(result + start * kind(beta) if beta else result, input.dtype)


@entry(_SUMMABLE)
def mv(mat: Value, vec: Value) -> Value:
    """The product of a matrix and a vector."""
    check.rank("mat", mat, 2, 2)
    check.rank("vec", vec, 1, 1)
    return _Matmul().compute(mat, vec)


@entry(_SUMMABLE, "addmv")
def addmv(input: Value, mat: Value, vec: Value, beta: Real = 1, alpha: Real = 1) -> Value:
    """`beta * input + alpha * (mat @ vec)`."""
    return _added(input, mv(widen(mat), widen(vec)), beta, alpha)


@entry(_SUMMABLE, "addr")
def addr(x: Value, vec1: Value, vec2: Value, beta: Real = 1, alpha: Real = 1) -> Value:
    """`beta * x + alpha * outer(vec1, vec2)`."""
    check.same_dtype(vec1=vec1, vec2=vec2)
    return _added(x, Ger().compute(widen(vec1), widen(vec2)), beta, alpha)


@entry(_SUMMABLE, "addbmm")
def addbmm(input: Value, batch1: Value, batch2: Value, beta: Real = 1, alpha: Real = 1) -> Value:
    """`beta * input + alpha * (batch1 @ batch2).sum(0)`."""
    check.rank("batch1", batch1, 3, 3)
    check.rank("batch2", batch2, 3, 3)
    return _added(input, _contracted(widen(batch1), widen(batch2), ([0, 2], [0, 1])), beta, alpha)


@entry(_SUMMABLE, "inner")
def inner(input: Value, other: Value) -> Value:
    """Sums products over the last axis of each input. A scalar multiplies the other input."""
    check.same_dtype(input=input, other=other)
    if not (input.ndim and other.ndim):
        return input * other
    return _contracted(input, other, ([input.ndim - 1], [other.ndim - 1]))


def _roomy(x: Value) -> Value:
    return cast(x, INT64) if x.dtype in INTEGERS else x


@entry(_SUMMABLE)
def vecdot(x: Operand, y: Operand, axis: int = -1) -> Value:
    """The dot products along an axis of two tensors that broadcast. Integers give int64.

    `x` is conjugated.
    """
    x, y = _roomy(x), _roomy(y)
    products = primitives.conjugate(widen(x)) * widen(y)
    check.rank("x", products, 1)
    axes = [check.axis("axis", axis, products.ndim)]
    return cast(primitives.drop_axes(primitives.reduce_sum(products, axes), axes), x.dtype)


@entry(_SUMMABLE)
def kron(input: Operand, other: Operand) -> Value:
    """The Kronecker product: a copy of `other` for each element of `input`, scaled by it."""
    rank = max(input.ndim, other.ndim)
    outer, block = ((1,) * (rank - x.ndim) + x.shape for x in (input, other))
    spaced = reshape(input, [size for count in outer for size in (count, 1)])
    products = spaced * reshape(other, [size for count in block for size in (1, count)])
    return reshape(products, [a * b for a, b in zip(outer, block)])


class Cross(Operator, dtypes=_SUMMABLE):
    """The cross products along an axis of size 3, by default the first such axis."""

    dim: int = _NO_AXIS

    def compute(self, input: Value, other: Value) -> Value:
        check.same_dtype(input=input, other=other)
        check.rank("input", input, 1)
        check.rank("other", other, input.ndim, input.ndim)
        if self.dim != _NO_AXIS:
            axis = check.axis("dim", self.dim, input.ndim)
        elif (axis := next((n for n, x in enumerate(input.shape) if fixed(x) == 3), -1)) < 0:
            check.refuse("input", "a tensor with an axis of size 3", f"the shape {input.shape}")
        pair = [
            check.shaped(name, widen(x), primitives.replaced(x.shape, axis, 3))
            for name, x in (("input", input), ("other", other))
        ]
        a, b = (primitives.split(x, axis, [1, 1, 1]) for x in pair)
        sides = [a[n - 2] * b[n - 1] - a[n - 1] * b[n - 2] for n in range(3)]
        return cast(primitives.concatenate(sides, axis), input.dtype)


@method()
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    """The cross products along an axis of size 3, by default the first such axis."""
    return Cross(_NO_AXIS if dim is None else dim)(input, other)


@entry(NUMBERS)
def vander(x: Value, N: check.Count | None = None) -> Value:
    """A row of falling powers for each element, from `N - 1`, by default `len(x) - 1`, to 0.

    Integers give int64.
    """
    check.rank("x", x, 1, 1)
    x = _roomy(x)
    wide = widen(x)
    powers = primitives.flip(primitives.iota((N or x.shape[0],), (0,), wide.dtype), [0])
    return cast(primitives.power(reshape(wide, (*x.shape, 1)), powers), x.dtype)
