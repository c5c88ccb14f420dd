"""Matrix products."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from sporule._core import check
from sporule._core.check import Axes, Real
from sporule._ops.operator import Operator
from sporule._ops.spellings import entry, function_of
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import ErrorTemplate
from sporule_compiler.ir.dimensions import product
from sporule_compiler.ir.graph import Value
from sporule_runtime.dtypes import COMPLEX, FLOATS, NUMBERS


class BatchMatMul(Operator, dtypes=NUMBERS | COMPLEX):
    """Multiplies the matrices in the last two axes, and broadcasts the other axes.

    Attributes:
        transpose_a: If True, each matrix of `x1` is transposed first.
        transpose_b: If True, each matrix of `x2` is transposed first.

    Args:
        x1: A tensor of shape `(..., M, K)`, after any transposing.
        x2: A tensor of shape `(..., K, N)`, after any transposing, with the dtype of `x1`.

    Returns:
        A tensor of shape `(..., M, N)`.

    Examples:
        >>> ops.BatchMatMul()(ops.ones((5, 2, 3)), ops.ones((5, 3, 4))).shape
        (5, 2, 4)
    """

    transpose_a: bool = False
    transpose_b: bool = False

    def compute(self, x1: Value, x2: Value) -> Value:
        check.rank("x1", x1, 2)
        check.rank("x2", x2, 2)
        check.same_dtype(x1=x1, x2=x2)
        a = primitives.swap_last_axes(x1) if self.transpose_a else x1
        return primitives.matmul(a, primitives.swap_last_axes(x2) if self.transpose_b else x2)


class MatMul(BatchMatMul):
    """Multiplies two matrices.

    Attributes:
        transpose_a: If True, `x1` is transposed first.
        transpose_b: If True, `x2` is transposed first.

    Args:
        x1: A matrix of shape `(M, K)`, after any transposing.
        x2: A matrix of shape `(K, N)`, after any transposing, with the dtype of `x1`.

    Returns:
        A matrix of shape `(M, N)`.

    Examples:
        >>> ops.MatMul()(Tensor([[1.0, 2.0]]), Tensor([[3.0], [4.0]])).tolist()
        [[11.0]]
    """

    def compute(self, x1: Value, x2: Value) -> Value:
        check.rank("x1", x1, 2, 2)
        check.rank("x2", x2, 2, 2)
        return super().compute(x1, x2)


class _Matmul(Operator, dtypes=NUMBERS | COMPLEX):
    """Multiplies matrices, stacks of matrices or vectors, as `input @ other` does.

    Args:
        input: A tensor of shape `(..., M, K)`, or a vector that counts as one row.
        other: A tensor of shape `(..., K, N)` and the same dtype, or a vector that counts as one
            column.

    Returns:
        A tensor of shape `(..., M, N)`, without the axis that a vector lacks.

    Examples:
        >>> ops.matmul(Tensor([[1.0, 2.0]]), Tensor([3.0, 4.0])).tolist()
        [11.0]
    """

    def compute(self, input: Value, other: Value) -> Value:
        check.rank("input", input, 1)
        check.rank("other", other, 1)
        check.same_dtype(input=input, other=other)
        a = primitives.reshape(input, (1, *input.shape)) if input.ndim == 1 else input
        b = primitives.reshape(other, (*other.shape, 1)) if other.ndim == 1 else other
        result = primitives.matmul(a, b)
        added = [result.ndim - 2] if input.ndim == 1 else []
        if other.ndim == 1:
            added.append(result.ndim - 1)
        return primitives.drop_axes(result, added)


def _add_bias(x: Value, bias: Value, axis: int) -> Value:
    check.same_dtype(x=x, bias=bias)
    template = f"a bias of shape {{}} does not fit axis {axis} of the shape {{}}."
    bias = primitives.require_shape(
        bias, [x.shape[axis]], ErrorTemplate(template, bias.shape, x.shape)
    )
    return x + primitives.reshape(bias, bias.shape + (1,) * (x.ndim - 1 - axis))


class BiasAdd(Operator, dtypes=NUMBERS | COMPLEX):
    """Adds one number to each channel.

    Attributes:
        data_format: Where the channels are: last for "NHWC", and otherwise on axis 1.

    Args:
        x: A tensor with at least two axes and `C` channels.
        b: A vector of shape `(C,)`, with the dtype of `x`.

    Returns:
        A tensor with the shape of `x`.

    Examples:
        >>> ops.bias_add(Tensor([[1.0, 2.0]]), Tensor([10.0, 20.0])).tolist()
        [[11.0, 22.0]]
    """

    data_format: Literal["NCHW", "NHWC", "NCDHW"] = "NCHW"

    def compute(self, x: Value, b: Value) -> Value:
        check.rank("x", x, 2)
        return _add_bias(x, b, x.ndim - 1 if self.data_format == "NHWC" else 1)


class Dense(Operator, dtypes=NUMBERS | COMPLEX):
    """`input @ weight.T + bias`, over the last axis."""

    def compute(self, input: Value, weight: Value, bias: Value | None = None) -> Value:
        check.rank("input", input, 1)
        check.rank("weight", weight, 2, 2)
        check.same_dtype(input=input, weight=weight)
        result = _Matmul().compute(input, primitives.swap_last_axes(weight))
        return result if bias is None else _add_bias(result, bias, result.ndim - 1)


def _merged(x: Value, *groups: Sequence[int]) -> Value:
    """`x` with one axis for each group of its axes."""
    moved = primitives.transpose(x, [axis for group in groups for axis in group])
    return primitives.reshape(moved, [product(x.shape[axis] for axis in group) for group in groups])


def _contracted(
    a: Value, b: Value, summed: Sequence[Sequence[int]], shared: Sequence[Sequence[int]] = ((), ())
) -> Value:
    """The result has the shared axes, and then the other axes of `a` and of `b`."""
    check.same_dtype(x1=a, x2=b)
    shape = list(b.shape)
    for ours, theirs in zip((*summed[0], *shared[0]), (*summed[1], *shared[1])):
        shape[theirs] = a.shape[ours]
    b = primitives.require_shape(
        b, shape, ErrorTemplate("the shapes {} and {} do not fit.", a.shape, b.shape)
    )
    rows, columns = (
        [axis for axis in range(x.ndim) if axis not in (*summed[side], *shared[side])]
        for side, x in enumerate((a, b))
    )
    pair = _merged(a, shared[0], rows, summed[0]), _merged(b, shared[1], summed[1], columns)
    sizes = [a.shape[axis] for axis in (*shared[0], *rows)] + [b.shape[axis] for axis in columns]
    return primitives.reshape(primitives.matmul(*pair), sizes)


def _paired_axes(axes: Sequence[Axes], *operands: Value) -> list[list[int]]:
    sides = [
        [check.axis("axes", axis, x.ndim) for axis in ((side,) if isinstance(side, int) else side)]
        for side, x in zip(axes, operands)
    ]
    if len(axes) != 2 or len({len(kind(side)) for side in sides for kind in (list, set)}) != 1:
        check.refuse("axes", "as many distinct axes of one input as of the other", axes)
    return sides


@entry(NUMBERS | COMPLEX)
def tensor_dot(x1: Value, x2: Value, axes: int | tuple[Axes, ...]) -> Value:
    """Sums products over pairs of axes, or over that many last and first ones."""
    if isinstance(axes, int):
        axes = tuple(range(-axes, 0)), tuple(range(axes))
    return _contracted(x1, x2, _paired_axes(axes, x1, x2))


@entry(NUMBERS | COMPLEX, "dot")
def dot(input: Value, other: Value) -> Value:
    """`numpy.dot`: sums over the last axis of `input` and the last but one of `other`."""
    check.rank("input", input, 1)
    check.rank("other", other, 1)
    return _contracted(input, other, ([input.ndim - 1], [max(other.ndim - 2, 0)]))


@entry(NUMBERS | COMPLEX)
def batch_dot(x1: Value, x2: Value, axes: Axes | None = None) -> Value:
    """For each item along the first axis, sums products over one other axis of each input."""
    check.rank("x1", x1, 2)
    check.rank("x2", x2, 2)
    if not isinstance(axes, tuple):
        axes = (-1, max(x2.ndim - 2, 1)) if axes is None else (axes, axes)
    summed = _paired_axes(axes, x1, x2)
    if [0] in summed:
        check.refuse("axes", "other than the axis of the batch", axes)
    result = _contracted(x1, x2, summed, ([0], [0]))
    return primitives.reshape(result, (*result.shape, 1)) if result.ndim == 1 else result


class Ger(Operator, dtypes=NUMBERS | COMPLEX):
    """The outer product of two vectors."""

    def compute(self, input: Value, vec2: Value) -> Value:
        check.rank("input", input, 1, 1)
        check.rank("vec2", vec2, 1, 1)
        return primitives.reshape(input, (*input.shape, 1)) * vec2


@entry(FLOATS, "addmm", wide=True)
def addmm(input: Value, mat1: Value, mat2: Value, beta: Real = 1, alpha: Real = 1) -> Value:
    """`beta * input + alpha * (mat1 @ mat2)`. With a `beta` of 0, the input is not read."""
    result = BatchMatMul().compute(mat1, mat2) * alpha
    return result + primitives.broadcast_to(input, result.shape) * beta if beta else result


@entry(FLOATS, "baddbmm", wide=True)
def baddbmm(input: Value, batch1: Value, batch2: Value, beta: Real = 1, alpha: Real = 1) -> Value:
    """`addmm` for stacks of matrices."""
    return addmm(input, batch1, batch2, beta, alpha)


ger = outer = function_of(Ger(), "ger", "outer")
mm = function_of(MatMul(), "mm")
matmul = function_of(_Matmul(), "matmul", "__matmul__")
bmm = function_of(BatchMatMul(), "bmm")
bias_add = function_of(BiasAdd())
dense = function_of(Dense())
