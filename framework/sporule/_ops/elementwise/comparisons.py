"""Elementwise comparisons, logic and operations on bits."""

from __future__ import annotations

from sporule._core.numbers import kind_of
from sporule._core.tensor import Tensor
from sporule._ops.elementwise.base import _Binary, _Comparison, _operator, _Unary
from sporule._ops.inputs import Operand
from sporule._ops.operator import Operator
from sporule._ops.spellings import function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast
from sporule_runtime.dtypes import (
    ANY,
    BOOL,
    INTEGERS,
)


class Equal(_Comparison, dtypes=ANY):
    """Tests `input == other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.equal(Tensor([1.0, 2.0]), 2).tolist()
        [False, True]
    """

    _body = primitives.equal


class NotEqual(_Comparison, dtypes=ANY):
    """Tests `input != other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.not_equal(Tensor([1.0, 2.0]), 2).tolist()
        [True, False]
    """

    _body = primitives.not_equal


class Less(_Comparison):
    """Tests `input < other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.less(Tensor([1.0, 2.0]), 2).tolist()
        [True, False]
    """

    _body = primitives.less


class LessEqual(_Comparison):
    """Tests `input <= other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.less_equal(Tensor([1.0, 2.0]), 1).tolist()
        [True, False]
    """

    _body = primitives.less_equal


class Greater(_Comparison):
    """Tests `input > other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.greater(Tensor([1.0, 2.0]), 1).tolist()
        [False, True]
    """

    _body = Value.__gt__


class GreaterEqual(_Comparison):
    """Tests `input >= other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.greater_equal(Tensor([1.0, 2.0]), 2).tolist()
        [False, True]
    """

    _body = Value.__ge__


class BitwiseAnd(_Binary, dtypes=INTEGERS | {BOOL}):
    """`input & other`."""

    _body = primitives.bitwise_and


class BitwiseOr(_Binary, dtypes=INTEGERS | {BOOL}):
    """`input | other`."""

    _body = primitives.bitwise_or


class BitwiseXor(_Binary, dtypes=INTEGERS | {BOOL}):
    """`input ^ other`."""

    _body = primitives.bitwise_xor


class Invert(_Unary, dtypes=INTEGERS | {BOOL}):
    """Flips every bit."""

    _body = primitives.bitwise_not


class LogicalAnd(Operator):
    """Whether both elements are other than zero."""

    def compute(self, input: Operand, other: Operand) -> Value:
        return cast(input, BOOL) & cast(other, BOOL)


class LogicalOr(Operator):
    """Whether either element is other than zero."""

    def compute(self, input: Operand, other: Operand) -> Value:
        return cast(input, BOOL) | cast(other, BOOL)


class LogicalXor(Operator):
    """Whether exactly one of the two elements is other than zero."""

    def compute(self, input: Operand, other: Operand) -> Value:
        return primitives.not_equal(cast(input, BOOL), cast(other, BOOL))


class LogicalNot(Operator):
    """Whether each element is zero."""

    def compute(self, input: Value) -> Value:
        return primitives.bitwise_not(cast(input, BOOL))


bitwise_and = _operator(BitwiseAnd(), "and", "bitwise_and")
bitwise_or = _operator(BitwiseOr(), "or", "bitwise_or")
bitwise_xor = _operator(BitwiseXor(), "xor", "bitwise_xor")
equal = eq = _operator(Equal(), "eq", "equal", "eq")
not_equal = ne = _operator(NotEqual(), "ne", "not_equal", "ne")
less = lt = tensor_lt = _operator(Less(), "lt", "less", "lt")
less_equal = le = tensor_le = _operator(LessEqual(), "le", "less_equal", "le")
greater = gt = tensor_gt = _operator(Greater(), "gt", "greater", "gt")
greater_equal = ge = tensor_ge = _operator(GreaterEqual(), "ge", "greater_equal", "ge")
logical_and = function_of(LogicalAnd(), "logical_and")
logical_or = function_of(LogicalOr(), "logical_or")
logical_xor = function_of(LogicalXor(), "logical_xor")
logical_not = function_of(LogicalNot(), "logical_not")
invert = function_of(Invert(), "invert", "bitwise_not", "__invert__")


@method("__contains__")
def _contains(self: Tensor, element: object) -> bool:
    """Whether any element equals this number, or this tensor where the two broadcast."""
    is_comparable = isinstance(element, Tensor | complex) or kind_of(element)
    return bool(is_comparable and (self == element).any())
