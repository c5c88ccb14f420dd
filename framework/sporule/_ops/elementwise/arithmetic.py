"""Elementwise arithmetic and selection."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.elementwise.base import _Binary, _broadcast, _operator, _Unary
from sporule._ops.elementwise.transcendental import Log, _as_float
from sporule._ops.inputs import Operand
from sporule._ops.operator import Operator
from sporule._ops.promotion import NARROW_INTEGERS, common_dtype, promote
from sporule._ops.spellings import function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import ErrorTemplate
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, conjugate, with_gradient
from sporule_compiler.transforms.effects import on_host
from sporule_runtime.dtypes import (
    ANY,
    BOOL,
    COMPLEX,
    FLOATS,
    HALVES,
    INTEGERS,
    NUMBERS,
    DType,
)


def _complex_power(base: Value, exponent: Value) -> Value:
    def rule(grad: Value, out: Value, base: Value, exponent: Value) -> list[Value]:
        lowered = primitives.select(primitives.equal(exponent, 0), 0, exponent - 1)
        logarithm = Log().compute(primitives.select(primitives.equal(base, 0), 1, base))
        slopes = exponent * _complex_power(base, lowered), out * logarithm
        return [grad * conjugate(slope) for slope in slopes]

    both = _broadcast(base, exponent)
    return with_gradient(rule, on_host(np.power, [both[0].type], *both)[0], *both)


class Add(_Binary, dtypes=ANY):
    """Adds element by element, as `input + other` does.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The sums, in the broadcast shape.

    Examples:
        >>> ops.add(Tensor([1.0, 2.0]), 10).tolist()
        [11.0, 12.0]
    """

    _body = primitives.add


class Sub(_Binary, dtypes=NUMBERS | COMPLEX):
    """Subtracts element by element, as `input - other` does.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The differences, in the broadcast shape.

    Examples:
        >>> ops.sub(Tensor([1.0, 2.0]), 10).tolist()
        [-9.0, -8.0]
    """

    _body = primitives.subtract


class Mul(_Binary, dtypes=ANY, keeps_numbers=HALVES):
    """Multiplies element by element, as `input * other` does.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The products, in the broadcast shape.

    Examples:
        >>> ops.mul(Tensor([1.0, 2.0]), 10).tolist()
        [10.0, 20.0]
    """

    _body = primitives.multiply


class Div(Operator, dtypes=ANY, keeps_numbers=HALVES):
    """Divides element by element, as `input / other` does.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The quotients, in the broadcast shape. Integers give float32.

    Examples:
        >>> ops.Div()(Tensor([1.0, 2.0]), 4).tolist()
        [0.25, 0.5]
    """

    def _common_dtype(self, operands: dict[str, DType | type]) -> DType:
        return common_dtype({"quotient": float, **operands})

    def compute(self, input: Operand, other: Operand) -> Value:
        return input / other


class TruncateDiv(Operator, dtypes=NUMBERS, keeps_numbers=NARROW_INTEGERS):
    """Division that rounds towards zero."""

    def compute(self, input: Operand, other: Operand) -> Value:
        if input.dtype not in FLOATS:
            return primitives.floor_divide(input - primitives.truncated_modulo(input, other), other)
        # A quotient that was first rounded to 16 bits could have reached the next whole number.
        quotient = primitives.widen(input) / primitives.widen(other)
        size = primitives.floor(primitives.absolute(quotient))
        return cast(primitives.select(quotient < 0, -size, size), input.dtype)


class RealDiv(TruncateDiv, dtypes=NUMBERS | COMPLEX, keeps_numbers=NARROW_INTEGERS | HALVES):
    """Divides element by element and keeps the dtype, so integers round towards zero.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The quotients, in the broadcast shape.

    Examples:
        >>> ops.RealDiv()(Tensor([7, -7]), 2).tolist()
        [3, -3]
    """

    def compute(self, input: Operand, other: Operand) -> Value:
        return super().compute(input, other) if input.dtype in INTEGERS else input / other


class FloorDiv(_Binary, dtypes=NUMBERS, keeps_numbers=NARROW_INTEGERS):
    """Division that rounds down."""

    _body = primitives.floor_divide


class FloorMod(_Binary, dtypes=NUMBERS, keeps_numbers=NARROW_INTEGERS):
    """The remainder that has the divisor's sign."""

    _body = primitives.floor_modulo


class Mod(_Binary, dtypes=NUMBERS, keeps_numbers=NARROW_INTEGERS):
    """The remainder that has the dividend's sign."""

    _body = primitives.truncated_modulo


class Maximum(_Binary, keeps_numbers=NARROW_INTEGERS):
    """Takes the larger of each pair of elements.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A tensor of the broadcast shape. It holds NaN where either input does.

    Examples:
        >>> ops.maximum(Tensor([1.0, 3.0]), 2).tolist()
        [2.0, 3.0]
    """

    _body = primitives.maximum


class Minimum(_Binary, keeps_numbers=NARROW_INTEGERS):
    """Takes the smaller of each pair of elements.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A tensor of the broadcast shape. It holds NaN where either input does.

    Examples:
        >>> ops.minimum(Tensor([1.0, 3.0]), 2).tolist()
        [1.0, 2.0]
    """

    _body = primitives.minimum


class Pow(Operator, dtypes=NUMBERS | COMPLEX):
    """Raises each element to a power, as `input ** exponent` does.

    Args:
        input: A tensor or a number.
        exponent: A tensor or a number that broadcasts with `input`.

    Returns:
        The powers, in the broadcast shape.

    Examples:
        >>> ops.pow(Tensor([2.0, 3.0]), 2).tolist()
        [4.0, 9.0]
    """

    def __call__(self, input: Any, exponent: Any) -> Any:
        # Products are exact for the usual small powers, and many times as fast.
        is_small = type(exponent) in (int, float) and exponent in (2, 3, 4)
        if is_small and isinstance(input, Tensor) and input.dtype.numpy in FLOATS:
            return _SmallPower(int(exponent))(input)
        return super().__call__(input, exponent)

    def compute(self, input: Operand, exponent: Operand) -> Value:
        return (_complex_power if input.dtype in COMPLEX else primitives.power)(input, exponent)


class _SmallPower(Operator):
    exponent: int

    def compute(self, input: Value) -> Value:
        wide = primitives.widen(input)
        return cast(functools.reduce(primitives.multiply, [wide] * self.exponent), input.dtype)


class AddN(Operator, dtypes=ANY):
    """The sum of tensors of one shape and type."""

    def compute(self, x: Sequence[Value]) -> Value:
        total = primitives.widen(x[0])
        for term in x[1:]:
            check.same_dtype(**{"x[0]": x[0], "x": term})
            message = ErrorTemplate(
                "the shapes {} and {} must be the same.", x[0].shape, term.shape
            )
            total = total + primitives.require_shape(primitives.widen(term), total.shape, message)
        return cast(total, x[0].dtype)


class Neg(_Unary, dtypes=NUMBERS | COMPLEX):
    """`-input`."""

    _body = primitives.negate


class Abs(Operator, dtypes=ANY):
    """Takes the absolute value of each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Complex numbers give real ones.

    Examples:
        >>> ops.abs(Tensor([-1.0, 2.0])).tolist()
        [1.0, 2.0]
    """

    def compute(self, input: Value) -> Value:
        if input.dtype in COMPLEX:
            return _hypotenuse(*primitives.parts(input))
        return primitives.absolute(input)


def _hypotenuse(a: Value, b: Value) -> Value:
    """Scaled, so that the squares neither overflow nor vanish. At zero its gradient is zero."""
    size = primitives.stop_gradient(primitives.maximum(*map(primitives.absolute, (a, b))))
    is_plain = (size > 0) & (size < math.inf)
    # An infinite side decides the result, even beside a NaN.
    one, other = (primitives.equal(primitives.absolute(x), math.inf) for x in (a, b))
    is_infinite = one | other
    a, b = (
        primitives.select(is_plain, x, 1) / primitives.select(is_plain, size, 1) for x in (a, b)
    )
    return primitives.select(is_infinite, math.inf, size * primitives.sqrt(a * a + b * b))


class Square(Operator, dtypes=ANY):
    """Multiplies each element by itself.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape and dtype.

    Examples:
        >>> ops.square(Tensor([2.0, -3.0])).tolist()
        [4.0, 9.0]
    """

    def compute(self, input: Value) -> Value:
        return input * input


class Floor(Operator, dtypes=NUMBERS):
    """Rounds each element down to a whole number.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape and dtype.

    Examples:
        >>> ops.floor(Tensor([1.5, -1.5])).tolist()
        [1.0, -2.0]
    """

    def compute(self, input: Value) -> Value:
        return primitives.floor(input) if input.dtype in FLOATS else input


class Reciprocal(Operator, dtypes=ANY):
    """Computes `1 / input` for each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> ops.reciprocal(Tensor([2.0, 4.0])).tolist()
        [0.5, 0.25]
    """

    def compute(self, input: Value) -> Value:
        return 1 / _as_float(input)


class Select(Operator, dtypes=ANY):
    """Chooses each element from one of two inputs.

    Args:
        condition: A bool tensor.
        input: The tensor or number to take where `condition` is true.
        other: The tensor or number to take where it is false.

    Returns:
        A tensor of the shape that all three broadcast to.

    Examples:
        >>> ops.select(Tensor([True, False]), Tensor([1.0, 2.0]), 0).tolist()
        [1.0, 0.0]
    """

    def compute(self, condition: Value, input: Operand, other: Operand) -> Value:
        check.dtype("condition", condition.dtype, {BOOL})
        return primitives.select(condition, input, other)


TensorAdd = AddV2 = Add
TruncateMod = Mod
Inv = Reciprocal
add = tensor_add = _operator(Add(), "add")
sub = subtract = tensor_sub = _operator(Sub(), "sub")
mul = multiply = tensor_mul = _operator(Mul(), "mul", "mul", "multiply")
true_divide = tensor_div = _operator(Div(), "truediv", "true_divide")
floor_div = floor_divide = floordiv = tensor_floordiv = _operator(
    FloorDiv(), "floordiv", "floor_divide"
)
floor_mod = remainder = floormod = tensor_mod = _operator(FloorMod(), "mod", "remainder")
pow = pows = tensor_pow = _operator(Pow(), "pow", "pow")
maximum = function_of(Maximum(), "maximum")
minimum = function_of(Minimum(), "minimum")
select = where = function_of(Select())
addn = function_of(AddN())
neg = negative = function_of(Neg(), "neg", "negative", "__neg__")
abs = absolute = function_of(Abs(), "abs", "absolute", "__abs__")
square = function_of(Square(), "square")
floor = function_of(Floor(), "floor")
reciprocal = inv = function_of(Reciprocal(), "reciprocal", "inv")
truncate_div = function_of(TruncateDiv())
fmod = truncate_mod = function_of(Mod(), "fmod")
method("__pos__")(lambda self: self)


def _times_alpha(input: Any, other: Any, alpha: Any) -> Any:
    """`alpha * other`, in the type that it is about to share with `input`, lest it overflow."""
    if isinstance(input, Tensor) and isinstance(other, Tensor) and input.dtype is not other.dtype:
        other = other.to(promote(input.dtype.numpy, other.dtype.numpy))
    return other * alpha


def _with_alpha(op: Operator, *methods: str) -> None:
    call = op.__call__

    def scaled(self: Tensor, other: Any, *, alpha: Any = None) -> Any:
        return call(self, other if alpha is None else _times_alpha(self, other, alpha))

    scaled.__doc__ = f"`ops.{op.name}`, with `other` first multiplied by `alpha` if that is given."
    method(*methods)(scaled)


_with_alpha(Add(), "add")
_with_alpha(Sub(), "sub", "subtract")


@method("div", "divide")
@check.arguments
def div(
    input: Any, other: Any, *, rounding_mode: Literal["trunc", "floor"] | None = None
) -> Tensor:
    """The quotient: exact, or rounded towards zero ("trunc") or down ("floor")."""
    kind = {None: Div, "trunc": TruncateDiv, "floor": FloorDiv}[rounding_mode]
    return kind()(input, other)


divide = div


@method("where")
def _where(self: Tensor, condition: Tensor, y: Any) -> Tensor:
    """This tensor where `condition` holds, and `y` elsewhere."""
    return select(condition, self, y)
