"""What elementwise ops share: their base classes, and their binding to Python's operators."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from sporule._core.errors import hide_frames
from sporule._core.numbers import kind_of
from sporule._core.tensor import Tensor
from sporule._ops.inputs import Operand
from sporule._ops.operator import Operator
from sporule._ops.promotion import NARROW_INTEGERS, common_dtype
from sporule._ops.spellings import function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_runtime.dtypes import (
    COMPLEX,
    COMPLEX64,
    INT64,
    DType,
)


class _Binary(Operator):
    _body: ClassVar[Callable[[Value, Value], Value]]

    def compute(self, input: Operand, other: Operand) -> Value:
        return type(self)._body(input, other)


class _Unary(Operator):
    _body: ClassVar[Callable[[Value], Value]]

    def compute(self, input: Value) -> Value:
        return type(self)._body(input)


class _Comparison(_Binary):
    def _common_dtype(self, operands: dict[str, DType | type]) -> DType:
        # A Python int must not wrap around: every uint8 is less than 300.
        dtype = common_dtype(operands)
        has_int = any(kind is int for kind in operands.values())
        return INT64 if has_int and dtype in NARROW_INTEGERS else dtype


def _broadcast(*operands: Value) -> list[Value]:
    shape = primitives.broadcast_shapes(*(x.shape for x in operands))
    return [primitives.broadcast_to(x, shape) for x in operands]


def _operator(op: Operator, symbol: str, *methods: str) -> Callable[..., Tensor]:
    """`function_of`, which also serves Python's `__symbol__` and its reflection."""

    call = op.__call__
    # An op with a `__call__` of its own treats some numbers specially.
    plain = (Tensor, int, float) if type(op).__call__ is Operator.__call__ else (Tensor,)

    def operand(other: Any, dtype: DType) -> Any:
        if isinstance(other, Tensor) or kind_of(other):
            return other
        if isinstance(other, complex):
            if dtype.itemsize <= 4:
                return Tensor(other, COMPLEX64)
            return Tensor(other, dtype if dtype in COMPLEX else None)
        return Tensor(other) if isinstance(other, list | tuple | np.ndarray) else None

    def forward(self: Tensor, other: Any) -> Any:
        try:
            if isinstance(other, plain):
                return op._dispatch(self, other)
            other = operand(other, self.dtype.numpy)
            return NotImplemented if other is None else call(self, other)
        except Exception as error:
            hide_frames(error)
            raise

    def reflected(self: Tensor, other: Any) -> Any:
        other = operand(other, self.dtype.numpy)
        return NotImplemented if other is None else call(other, self)

    method(f"__{symbol}__")(forward)
    if not isinstance(op, _Comparison):
        method(f"__r{symbol}__")(reflected)
    return function_of(op, *methods)
