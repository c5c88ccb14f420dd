"""Matrix products."""

from __future__ import annotations

from typing import Literal

from sporule import _check as check
from sporule.ops._operator import Operator, function_of
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import Complaint
from sporule_compiler.ir.graph import Value
from sporule_runtime.dtypes import NUMBERS


class BatchMatMul(Operator, dtypes=NUMBERS):
    """Multiplies the last two axes, and broadcasts the others."""

    transpose_a: bool = False
    transpose_b: bool = False

    def compute(self, x1: Value, x2: Value) -> Value:
        check.rank("x1", x1, 2)
        check.rank("x2", x2, 2)
        check.same_dtype(x1=x1, x2=x2)
        a = primitives.swap_last_axes(x1) if self.transpose_a else x1
        return primitives.matmul(a, primitives.swap_last_axes(x2) if self.transpose_b else x2)


class MatMul(BatchMatMul):
    """The product of two matrices."""

    def compute(self, x1: Value, x2: Value) -> Value:
        check.rank("x1", x1, 2, 2)
        check.rank("x2", x2, 2, 2)
        return super().compute(x1, x2)


class _Matmul(Operator, dtypes=NUMBERS):
    """`numpy.matmul`: a vector is a row on the left and a column on the right."""

    def compute(self, input: Value, other: Value) -> Value:
        check.rank("input", input, 1)
        check.rank("other", other, 1)
        check.same_dtype(input=input, other=other)
        a = primitives.reshape(input, (1, *input.shape)) if input.ndim == 1 else input
        b = primitives.reshape(other, (*other.shape, 1)) if other.ndim == 1 else other
        result = primitives.matmul(a, b)
        added = [result.ndim - 2] * (input.ndim == 1) + [result.ndim - 1] * (other.ndim == 1)
        return primitives.drop_axes(result, added)


def _add_bias(x: Value, bias: Value, axis: int) -> Value:
    check.same_dtype(x=x, bias=bias)
    template = f"a bias of shape {{}} does not fit axis {axis} of the shape {{}}."
    bias = primitives.conform(bias, [x.shape[axis]], Complaint(template, bias.shape, x.shape))
    return x + primitives.reshape(bias, bias.shape + (1,) * (x.ndim - 1 - axis))


class BiasAdd(Operator, dtypes=NUMBERS):
    """Adds a vector along the axis of channels."""

    data_format: Literal["NCHW", "NHWC", "NCDHW"] = "NCHW"

    def compute(self, x: Value, b: Value) -> Value:
        check.rank("x", x, 2)
        return _add_bias(x, b, x.ndim - 1 if self.data_format == "NHWC" else 1)


class Dense(Operator, dtypes=NUMBERS):
    """`input @ weight.T + bias`, over the last axis."""

    def compute(self, input: Value, weight: Value, bias: Value | None = None) -> Value:
        check.rank("input", input, 1)
        check.rank("weight", weight, 2, 2)
        check.same_dtype(input=input, weight=weight)
        result = _Matmul().compute(input, primitives.swap_last_axes(weight))
        return result if bias is None else _add_bias(result, bias, result.ndim - 1)


matmul = function_of(_Matmul(), "matmul", "__matmul__")
bmm = function_of(BatchMatMul(), "bmm")
bias_add = function_of(BiasAdd())
dense = function_of(Dense())
