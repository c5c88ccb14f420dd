"""Writes to a tensor's own memory. They take effect in program order, in a graph too."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

from sporule._core import check
from sporule._core.parameter import Parameter
from sporule._core.tensor import Tensor
from sporule._ops.arrays.scatter import IndexAdd, _ScatterElements
from sporule._ops.elementwise.arithmetic import _times_alpha
from sporule._ops.inputs import Operand, Variable
from sporule._ops.operator import Operator
from sporule._ops.promotion import exact_dtype
from sporule._ops.spellings import function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import ErrorTemplate
from sporule_compiler.ir.dimensions import Shape
from sporule_compiler.ir.graph import Value
from sporule_compiler.ir.scope import Origin, originating
from sporule_runtime.dtypes import ANY, BOOL, COMPLEX, NUMBERS, DType


def _stored(value: Value, shape: Shape, dtype: DType) -> Value:
    """`value` as it is written to a place of this shape and type."""
    if (extra := value.ndim - len(shape)) > 0:
        message = ErrorTemplate("the shape {} cannot be broadcast to {}.", value.shape, shape)
        value = primitives.require_shape(value, (1,) * extra + value.shape[extra:], message)
        value = primitives.drop_axes(value, range(extra))
    return primitives.broadcast_to(primitives.cast(value, dtype), shape)


class _Write(Operator, dtypes=ANY):
    def _common_dtype(self, operands: dict[str, DType | type]) -> DType:
        return exact_dtype(operands["value"])


class _Overwrite(_Write):
    """Item assignment, whose gradient goes to `value`."""

    def __call__(self, variable: Any, value: Any) -> Any:
        super().__call__(variable, value)
        return variable

    def compute(self, variable: Variable, value: Operand) -> None:
        variable.assign(_stored(value, *variable.value.type))


class _Update(_Write):
    """As in MindSpore, no gradient reaches `value`, and later reads count as the variable's."""

    def combine(self, old: Value, value: Value) -> Value:
        return value

    def compute(self, variable: Variable, value: Operand) -> None:
        old = variable.value
        check.dtype("variable", old.dtype, self._dtypes)
        variable.update(self.combine(old, _stored(value, old.shape, old.dtype)))


class Assign(_Update):
    """Overwrites a Parameter or a tensor in place.

    Args:
        variable: The Parameter or tensor to write to.
        value: A tensor or number that broadcasts to its shape. No gradient reaches it.

    Returns:
        A copy of the new contents.

    Examples:
        >>> weight = ms.Parameter(Tensor([1.0, 2.0]))
        >>> _ = ops.assign(weight, Tensor([3.0, 4.0]))
        >>> weight.tolist()
        [3.0, 4.0]
    """

    def compute(self, variable: Variable, value: Operand) -> Any:
        super().compute(variable, value)
        return variable.value


class AssignAdd(Assign, dtypes=NUMBERS):
    """Adds `value` to `variable`, and gives a copy of the sum."""

    def combine(self, old: Value, value: Value) -> Value:
        return old + value


class AssignSub(Assign, dtypes=NUMBERS):
    """Subtracts `value` from `variable`, and gives a copy of the difference."""

    def combine(self, old: Value, value: Value) -> Value:
        return old - value


assign = function_of(Assign())
assign_add = function_of(AssignAdd())
assign_sub = function_of(AssignSub())


@method("assign_value")
def _assign_value(self: Tensor, value: Any) -> Tensor:
    """Overwrites this tensor, and returns it. No gradient reaches `value`."""
    _update(self, value)
    return self


_update = _Update()


def _in_place(symbol: str) -> None:
    """On a Parameter, `+=` and the like write. On any other tensor they rebind the name."""

    def update(self: Parameter, other: Any) -> Tensor:
        result = getattr(self, f"__{symbol}__")(other)
        return result if result is NotImplemented else _assign_value(self, result)

    setattr(Parameter, f"__i{symbol}__", update)


for _symbol in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
    _in_place(_symbol)


def _keeping(tensor: Tensor, name: str, result: Tensor) -> Tensor:
    """Write an op's result over its input, which must be able to hold that kind of number."""
    kinds = [
        (x.dtype.numpy in COMPLEX, x.is_floating_point(), x.dtype.numpy != BOOL)
        for x in (result, tensor)
    ]
    if kinds[0] > kinds[1]:
        raise TypeError(
            f"For '{name}', the tensor must be able to hold a result of type {result.dtype.numpy}, "
            f"but got {tensor.dtype.numpy}."
        )
    return _Overwrite()(tensor, result)


def _writing(name: str) -> Callable[..., Tensor]:
    def write(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        return _keeping(input, f"{name}_", getattr(input, name)(*args, **kwargs))

    write.__doc__ = f"`{name}`, with the result written over the input, which is returned."
    write.__name__ = f"{name}_"
    return method()(write)


clamp_, tanh_ = _writing("clamp"), _writing("tanh")
_OTHERS = """
    addmm div exp fill fill_diagonal floor floor_divide log masked_fill mul remainder sigmoid sign
"""
for _name in _OTHERS.split():
    _writing(_name)


@method("add_")
def _add(self: Tensor, other: Any, *, alpha: Any = 1) -> Tensor:
    """Adds `alpha * other` to this tensor, and returns it."""
    term = other if alpha == 1 else _times_alpha(self, other, alpha)
    return _keeping(self, "add_", self + term)


@method("sub_")
def _subtract(self: Tensor, other: Any, *, alpha: Any = 1) -> Tensor:
    """Subtracts `alpha * other` from this tensor, and returns it."""
    term = other if alpha == 1 else _times_alpha(self, other, alpha)
    return _keeping(self, "sub_", self - term)


@method("copy_")
def _copy(self: Tensor, src: Any, non_blocking: bool = False) -> Tensor:
    """Overwrites this tensor with `src`, broadcast and converted, and returns it."""
    return _Overwrite()(self, src)


@method()
def zero_(input: Tensor) -> Tensor:
    """Overwrites the input with zeros, and returns it."""
    return _Overwrite()(input, 0)


@method("index_fill_")
def _index_fill(self: Tensor, dim: int, index: Tensor, value: Any) -> Tensor:
    """Sets the slices along `dim` at some positions, and returns this tensor."""
    return _Overwrite()(self, self.index_fill(dim, index, value))


@method("index_add_")
def _index_add(self: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Tensor:
    """Adds `alpha * source` to the slices along `dim` at some positions, in this tensor."""
    with originating(Origin("index_add_")):
        check.dtype("input", self.dtype.numpy, NUMBERS)
    return _Overwrite()(self, IndexAdd(dim)(self.copy(), index, source * alpha))


@method("scatter_")
@check.arguments
def _scatter(
    self: Tensor,
    dim: int,
    index: Tensor,
    src: Any = None,
    *,
    value: Any = None,
    reduce: Literal["add", "multiply"] | None = None,
) -> Tensor:
    """Writes each element of `src`, or `value`, to the place along `dim` that its index gives."""
    kind = {None: "Update", "add": "Add", "multiply": "Mul"}[reduce]
    return _Overwrite()(
        self, _ScatterElements(kind)(self, dim, index, value if src is None else src)
    )


@method("scatter_add_")
def _scatter_add(self: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """Adds each element of `src` to the place along `dim` that its index gives."""
    return _scatter(self, dim, index, src, reduce="add")
