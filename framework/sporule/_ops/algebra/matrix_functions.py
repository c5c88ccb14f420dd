"""Pseudo-inverses, least squares, powers and log-determinants."""

from __future__ import annotations

import math

import numpy as np

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.algebra.decompositions import LogMatrixDeterminant, _adjoint, _inverse, _square
from sporule._ops.algebra.factorizations import _PRECISE, _identity, _mirrored, _solved
from sporule._ops.inputs import Operand
from sporule._ops.operator import Operator
from sporule._ops.spellings import entry, method
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import larger
from sporule_compiler.ir.graph import Data, Gradients, TensorType, Value
from sporule_compiler.primitives import cast, constant, matmul, select
from sporule_compiler.transforms.effects import on_host
from sporule_runtime.dtypes import COMPLEX, FLOAT32, FLOAT64, FLOATS, NUMBERS


def _pseudo_inverse_on_host(x: Data, atol: Data, rtol: Data) -> Data:
    u, s, v = np.linalg.svd(x.astype(np.result_type(x, np.float64)), full_matrices=False)
    cutoff = np.maximum(atol[..., None], rtol[..., None] * s[..., :1])
    return (u * np.where(s > cutoff, 1 / s, 0)[..., None, :] @ v).conj().swapaxes(-1, -2)


@entry(NUMBERS | COMPLEX)
def pinv(
    x: Value, atol: Operand | None = None, rtol: Operand | None = None, hermitian: bool = False
) -> Value:
    """The pseudo-inverse. Singular values up to `atol`, or `rtol` of the largest, count as zero.

    With `hermitian`, only the lower triangle is read.
    """

    def rule(grad: Value, out: Value, x: Value) -> Gradients:
        back, turned = _adjoint(out), _adjoint(grad)
        left, right = matmul(matmul(turned, out), back), matmul(back, matmul(out, turned))
        beyond = left - matmul(x, matmul(out, left)) + right - matmul(matmul(right, out), x)
        return [beyond - matmul(matmul(back, grad), back)]

    check.dtype("x", x.dtype, _PRECISE)
    check.rank("x", x, 2)
    x = _mirrored(_square("x", x)) if hermitian else x
    *batch, rows, columns = x.shape
    least = constant(0, FLOAT64) if atol is None else cast(atol, FLOAT64)
    rounding = constant(larger(rows, columns), FLOAT64) * float(np.finfo(x.dtype).eps)
    share = select(least > 0, 0, rounding) if rtol is None else cast(rtol, FLOAT64)
    limits = [primitives.broadcast_to(limit, batch) for limit in (least, share)]
    result = TensorType((*batch, columns, rows), x.dtype)
    return primitives.with_gradient(
        rule, on_host(_pseudo_inverse_on_host, [result], x, *limits)[0], x
    )


class Lstsq(Operator, dtypes=FLOATS, wide=True):
    """The shortest `y` for which `x @ y` is nearest to `a`, with a penalty on its squares."""

    fast: bool = True
    l2_regularizer: check.NotNegative = 0.0

    def _validate(self) -> None:
        if self.l2_regularizer and not self.fast:
            check.refuse("l2_regularizer", "0 without 'fast'", self.l2_regularizer)

    def compute(self, x: Value, a: Value) -> Value:
        check.rank("x", x, 2, 2)
        check.rank("a", a, 1, 2)
        check.same_dtype(x=x, a=a)
        a = check.shaped("a", a, (x.shape[0], *a.shape[1:]))
        a = primitives.reshape(a, (*a.shape, 1)[:2])
        if not self.l2_regularizer:
            return matmul(pinv(x), a)
        penalty = _identity(x.shape[1], x.dtype) * self.l2_regularizer
        return _solved(matmul(_adjoint(x), x) + penalty, matmul(_adjoint(x), a))


@method()
def lstsq(input: Tensor, A: Tensor) -> Tensor:
    """The shortest `y` for which `input @ y` is nearest to `A`."""
    return Lstsq()(input, A)


class MatrixPower(Operator, dtypes=NUMBERS | COMPLEX):
    """Each matrix to the power `n`. A negative power is that of the inverse."""

    n: int

    def compute(self, x: Value) -> Value:
        base = primitives.widen(x := _square("x", x))
        if self.n < 0:
            check.dtype("x", x.dtype, FLOATS | COMPLEX)
            base = _inverse(base)
        result = (
            base if self.n else primitives.broadcast_to(_identity(x.shape[-1], x.dtype), x.shape)
        )
        for bit in f"{abs(self.n):b}"[1:]:
            result = matmul(result, result)
            result = matmul(result, base) if bit == "1" else result
        return cast(result, x.dtype)


@method()
def matrix_power(input: Tensor, n: int) -> Tensor:
    """Each matrix to the power `n`. A negative power is that of the inverse."""
    return MatrixPower(n)(input)


@entry({FLOAT32, FLOAT64}, "logdet")
def logdet(input: Value) -> Value:
    """The logarithm of each determinant, which is NaN for a negative one."""
    sign, size = LogMatrixDeterminant().compute(_square("input", input))
    return select(sign < 0, math.nan, size)
