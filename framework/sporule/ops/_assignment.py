"""Writes to a tensor's own memory. They take effect in program order, in a graph too."""

from __future__ import annotations

from typing import Any

from sporule import _check as check
from sporule.common._parameter import Parameter
from sporule.common._tensor import Tensor
from sporule.ops._operator import Operand, Operator, Variable, function_of
from sporule.ops._promotion import exact_dtype
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import Complaint
from sporule_compiler.ir.dimensions import Shape
from sporule_compiler.ir.graph import Value
from sporule_runtime.dtypes import ANY, NUMBERS, DType


def _stored(value: Value, shape: Shape, dtype: DType) -> Value:
    """`value` as it is written to a place of this shape and type."""
    if (extra := value.ndim - len(shape)) > 0:
        complaint = Complaint("the shape {} cannot be broadcast to {}.", value.shape, shape)
        value = primitives.conform(value, (1,) * extra + value.shape[extra:], complaint)
        value = primitives.drop_axes(value, range(extra))
    return primitives.broadcast_to(primitives.cast(value, dtype), shape)


class _Overwrite(Operator, dtypes=ANY):
    """Item assignment, whose gradient goes to `value`."""

    def __call__(self, variable: Any, value: Any) -> Any:
        super().__call__(variable, value)
        return variable

    def _common_dtype(self, operands: dict[str, DType | type]) -> DType:
        return exact_dtype(operands["value"])

    def compute(self, variable: Variable, value: Operand) -> None:
        variable.assign(_stored(value, *variable.value.type))


class Assign(_Overwrite):
    """Overwrites `variable`, and returns it.

    As in MindSpore, no gradient reaches `value`, and later reads still count as the variable's.
    """

    def combine(self, old: Value, value: Value) -> Value:
        return value

    def compute(self, variable: Variable, value: Operand) -> None:
        old = variable.value
        check.dtype("variable", old.dtype, self._dtypes)
        variable.update(self.combine(old, _stored(value, old.shape, old.dtype)))


class AssignAdd(Assign, dtypes=NUMBERS):
    def combine(self, old: Value, value: Value) -> Value:
        return old + value


class AssignSub(Assign, dtypes=NUMBERS):
    def combine(self, old: Value, value: Value) -> Value:
        return old - value


assign = function_of(Assign(), "assign_value")
assign_add = function_of(AssignAdd())
assign_sub = function_of(AssignSub())


def _in_place(symbol: str) -> None:
    """On a Parameter, `+=` and its kin write. On any other tensor they rebind the name."""

    def update(self: Parameter, other: Any) -> Tensor:
        result = getattr(self, f"__{symbol}__")(other)
        return result if result is NotImplemented else assign(self, result)

    setattr(Parameter, f"__i{symbol}__", update)


for _symbol in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
    _in_place(_symbol)
