"""Elementwise arithmetic, comparison and logic."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Literal

import numpy as np

from sporule._core import check
from sporule._core.errors import hide_frames
from sporule._core.numbers import kind_of
from sporule._core.tensor import Tensor
from sporule._ops.inputs import Operand
from sporule._ops.operator import Operator
from sporule._ops.promotion import NARROW_INTEGERS, common_dtype
from sporule._ops.spellings import function_of, method
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import ErrorTemplate
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, conjugate, with_gradient
from sporule_compiler.transforms.effects import on_host
from sporule_runtime.dtypes import (
    ALL,
    ANY,
    BOOL,
    COMPLEX,
    COMPLEX64,
    FLOAT32,
    FLOATS,
    HALVES,
    INT64,
    INTEGERS,
    NUMBERS,
    DType,
)


def _as_float(x: Value) -> Value:
    return x if x.dtype in FLOATS | COMPLEX else cast(x, FLOAT32)


def _analytic(function: Callable[..., Any], slope: Callable[[Value], Value], x: Value) -> Value:
    """A function of complex numbers. The kernels have few of them, so NumPy computes it."""
    (result,) = on_host(lambda x: function(x.astype(complex)), [x.type], x)
    return with_gradient(lambda grad, out, x: [grad * conjugate(slope(x))], result, x)


def _complex_power(base: Value, exponent: Value) -> Value:
    def rule(grad: Value, out: Value, base: Value, exponent: Value) -> list[Value]:
        lowered = primitives.select(primitives.equal(exponent, 0), 0, exponent - 1)
        logarithm = Log().compute(primitives.select(primitives.equal(base, 0), 1, base))
        slopes = exponent * _complex_power(base, lowered), out * logarithm
        return [grad * conjugate(slope) for slope in slopes]

    shape = primitives.broadcast_shapes(base.shape, exponent.shape)
    both = [primitives.broadcast_to(x, shape) for x in (base, exponent)]
    return with_gradient(rule, on_host(np.power, [both[0].type], *both)[0], *both)


def _logistic(x: Any) -> Any:
    return np.where(x.real < 0, np.exp(x) / (np.exp(x) + 1), 1 / (np.exp(-x) + 1))


# Each primitive's counterpart for complex numbers, and its derivative.
_COMPLEX_FORMS: dict[object, tuple[Callable[..., Any], Callable[[Value], Value]]] = {
    primitives.sqrt: (np.sqrt, lambda x: 0.5 / Sqrt().compute(x)),
    primitives.log: (np.log, lambda x: 1 / x),
    primitives.sin: (np.sin, lambda x: Cos().compute(x)),
    primitives.cos: (np.cos, lambda x: -Sin().compute(x)),
    primitives.tan: (np.tan, lambda x: 1 + Square().compute(Tan().compute(x))),
    primitives.tanh: (np.tanh, lambda x: 1 - Square().compute(Tanh().compute(x))),
    primitives.sigmoid: (_logistic, lambda x: Sigmoid().compute(x) * Sigmoid().compute(-x)),
}


class _Binary(Operator):
    _body: ClassVar[Callable[[Value, Value], Value]]

    def compute(self, input: Operand, other: Operand) -> Value:
        return type(self)._body(input, other)


class _Unary(Operator):
    _body: ClassVar[Callable[[Value], Value]]

    def compute(self, input: Value) -> Value:
        return type(self)._body(input)


class _FloatUnary(_Unary, dtypes=ANY):
    """An integer or a bool gives a float32."""

    def compute(self, input: Value) -> Value:
        body = type(self)._body
        if input.dtype in COMPLEX and body in _COMPLEX_FORMS:
            return _analytic(*_COMPLEX_FORMS[body], input)
        return body(_as_float(input))


class Add(_Binary, dtypes=ANY):
    """`input + other`."""

    _body = primitives.add


class Sub(_Binary, dtypes=NUMBERS | COMPLEX):
    """`input - other`."""

    _body = primitives.subtract


class Mul(_Binary, dtypes=ANY, keeps_numbers=HALVES):
    """`input * other`."""

    _body = primitives.multiply


class Div(Operator, dtypes=ANY, keeps_numbers=HALVES):
    """True division. Integers give a float32."""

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
    """Division that keeps the type, so integers round towards zero."""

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
    """The larger of each pair of elements. NaN propagates."""

    _body = primitives.maximum


class Minimum(_Binary, keeps_numbers=NARROW_INTEGERS):
    """The smaller of each pair of elements. NaN propagates."""

    _body = primitives.minimum


class Pow(Operator, dtypes=NUMBERS | COMPLEX):
    """`input ** exponent`."""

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
            complaint = ErrorTemplate(
                "the shapes {} and {} must be the same.", x[0].shape, term.shape
            )
            total = total + primitives.conform(primitives.widen(term), total.shape, complaint)
        return cast(total, x[0].dtype)


class Neg(_Unary, dtypes=NUMBERS | COMPLEX):
    """`-input`."""

    _body = primitives.negate


class Abs(Operator, dtypes=ANY):
    """The absolute value. That of a complex number is real."""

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
    """`input * input`."""

    def compute(self, input: Value) -> Value:
        return input * input


class Floor(Operator, dtypes=NUMBERS):
    """Rounds down."""

    def compute(self, input: Value) -> Value:
        return primitives.floor(input) if input.dtype in FLOATS else input


class Reciprocal(Operator, dtypes=ANY):
    """`1 / input`. Integers give a float32."""

    def compute(self, input: Value) -> Value:
        return 1 / _as_float(input)


class Rsqrt(Operator, dtypes=ANY):
    """`1 / sqrt(input)`."""

    def compute(self, input: Value) -> Value:
        x = _as_float(input)
        return cast(1 / Sqrt().compute(primitives.widen(x)), x.dtype)


class Sqrt(_FloatUnary):
    """The square root."""

    _body = primitives.sqrt


class Exp(_FloatUnary):
    """`e` to the power of each element."""

    _body = primitives.exp


class Log(_FloatUnary):
    """The natural logarithm."""

    _body = primitives.log


class Erf(_FloatUnary, dtypes=ALL):
    """The error function."""

    _body = primitives.erf


class Sin(_FloatUnary):
    """The sine."""

    _body = primitives.sin


class Cos(_FloatUnary):
    """The cosine."""

    _body = primitives.cos


class Tan(_FloatUnary):
    """The tangent."""

    _body = primitives.tan


class Tanh(_FloatUnary):
    """The hyperbolic tangent."""

    _body = primitives.tanh


class Sigmoid(_FloatUnary):
    """`1 / (1 + exp(-input))`."""

    _body = primitives.sigmoid


class _Comparison(_Binary):
    def _common_dtype(self, operands: dict[str, DType | type]) -> DType:
        # A Python int must not wrap around: every uint8 is less than 300.
        dtype = common_dtype(operands)
        has_int = any(kind is int for kind in operands.values())
        return INT64 if has_int and dtype in NARROW_INTEGERS else dtype


class Equal(_Comparison, dtypes=ANY):
    """`input == other`."""

    _body = primitives.equal


class NotEqual(_Comparison, dtypes=ANY):
    """`input != other`."""

    _body = primitives.not_equal


class Less(_Comparison):
    """`input < other`."""

    _body = primitives.less


class LessEqual(_Comparison):
    """`input <= other`."""

    _body = primitives.less_equal


class Greater(_Comparison):
    """`input > other`."""

    _body = Value.__gt__


class GreaterEqual(_Comparison):
    """`input >= other`."""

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


class Select(Operator, dtypes=ANY):
    """`input` where `condition` holds, and `other` elsewhere."""

    def compute(self, condition: Value, input: Operand, other: Operand) -> Value:
        check.dtype("condition", condition.dtype, {BOOL})
        return primitives.select(condition, input, other)


def _operator(op: Operator, symbol: str, *methods: str) -> Callable[..., Tensor]:
    """`function_of`, which also serves Python's `__symbol__` and its reflection."""

    call = op.__call__
    # An op with a `__call__` of its own treats some numbers specially.
    plain = (Tensor, int, float) if type(op).__call__ is Operator.__call__ else (Tensor,)

    def operand(other: Any, dtype: DType) -> Any:
        if isinstance(other, Tensor) or kind_of(other):
            return other
        if isinstance(other, complex):
            return Tensor(
                other, COMPLEX64 if dtype.itemsize <= 4 else dtype if dtype in COMPLEX else None
            )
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
        return (
            NotImplemented
            if (other := operand(other, self.dtype.numpy)) is None
            else call(other, self)
        )

    method(f"__{symbol}__")(forward)
    if not isinstance(op, _Comparison):
        method(f"__r{symbol}__")(reflected)
    return function_of(op, *methods)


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
bitwise_and = _operator(BitwiseAnd(), "and", "bitwise_and")
bitwise_or = _operator(BitwiseOr(), "or", "bitwise_or")
bitwise_xor = _operator(BitwiseXor(), "xor", "bitwise_xor")
equal = eq = _operator(Equal(), "eq", "equal", "eq")
not_equal = ne = _operator(NotEqual(), "ne", "not_equal", "ne")
less = lt = tensor_lt = _operator(Less(), "lt", "less", "lt")
less_equal = le = tensor_le = _operator(LessEqual(), "le", "less_equal", "le")
greater = gt = tensor_gt = _operator(Greater(), "gt", "greater", "gt")
greater_equal = ge = tensor_ge = _operator(GreaterEqual(), "ge", "greater_equal", "ge")
maximum = function_of(Maximum(), "maximum")
minimum = function_of(Minimum(), "minimum")
logical_and = function_of(LogicalAnd(), "logical_and")
logical_or = function_of(LogicalOr(), "logical_or")
logical_not = function_of(LogicalNot(), "logical_not")
select = where = function_of(Select())
addn = function_of(AddN())
neg = negative = function_of(Neg(), "neg", "negative", "__neg__")
abs = absolute = function_of(Abs(), "abs", "absolute", "__abs__")
square = function_of(Square(), "square")
floor = function_of(Floor(), "floor")
reciprocal = inv = function_of(Reciprocal(), "reciprocal", "inv")
truncate_div = function_of(TruncateDiv())
fmod = truncate_mod = function_of(Mod(), "fmod")
logical_xor = function_of(LogicalXor(), "logical_xor")
sqrt = function_of(Sqrt(), "sqrt")
rsqrt = function_of(Rsqrt(), "rsqrt")
exp = tensor_exp = function_of(Exp(), "exp")
log = function_of(Log(), "log")
erf = function_of(Erf(), "erf")
sin = function_of(Sin(), "sin")
cos = function_of(Cos(), "cos")
tan = function_of(Tan(), "tan")
tanh = function_of(Tanh(), "tanh")
sigmoid = function_of(Sigmoid(), "sigmoid")
invert = function_of(Invert(), "invert", "bitwise_not", "__invert__")
method("__pos__")(lambda self: self)


def _with_alpha(op: Operator, *methods: str) -> None:
    call = op.__call__

    def scaled(self: Tensor, other: Any, *, alpha: Any = None) -> Any:
        return call(self, other if alpha is None else other * alpha)

    scaled.__doc__ = f"{op.__doc__} `other` is first multiplied by `alpha`, if that is given."
    method(*methods)(scaled)


_with_alpha(Add(), "add")
_with_alpha(Sub(), "sub", "subtract")


@method("div", "divide")
@check.arguments
def div(
    input: Any, other: Any, *, rounding_mode: Literal["trunc", "floor"] | None = None
) -> Tensor:
    """The quotient: exact, or rounded towards zero ("trunc") or down ("floor")."""
    result: Tensor = {None: Div, "trunc": TruncateDiv, "floor": FloorDiv}[rounding_mode]()(
        input, other
    )
    return result


divide = div


@method("where")
def _where(self: Tensor, condition: Tensor, y: Any) -> Tensor:
    """This tensor where `condition` holds, and `y` elsewhere."""
    return select(condition, self, y)
