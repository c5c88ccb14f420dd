"""Scalar maths that is applied to each element, with casts, constants and Value's operators.

`codegen/scalar.py` emits the code for each of these classes.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sporule_compiler.ir.dimensions import Dim, Expression, Shape
from sporule_compiler.ir.graph import Data, Gradients, Number, Operand, Primitive, TensorType, Value
from sporule_compiler.ir.scope import Origin, originating, scope
from sporule_compiler.primitives.sources import Constant, SizeValue
from sporule_compiler.primitives.views import broadcast_shapes, broadcast_to
from sporule_runtime import dtypes
from sporule_runtime.dtypes import (
    BOOL,
    COMPLEX,
    FLOATS,
    INTEGERS,
    NUMBERS,
    UINT32,
    UINT64,
    DType,
    convert_number,
    part_dtype,
)


class Elementwise(Primitive):
    """A primitive whose operands have one shape and one dtype.

    Calling it broadcasts the operands and converts Python numbers.
    """

    numpy: ClassVar[Any]
    accepts: ClassVar[frozenset[DType]] = dtypes.ALL
    # Roughly the instructions for one vector, for the choice between storing and recomputing.
    cost: ClassVar[int] = 1

    def result_dtype(self, operand: DType) -> DType:
        return operand

    def infer(self, *operands: TensorType) -> TensorType:
        shape, dtype = operands[0]
        assert dtype in self.accepts or dtype in COMPLEX, (self, operands)
        assert operands.count(operands[0]) == len(operands), (self, operands)
        result = self.result_dtype(dtype)
        return operands[0] if result is dtype else TensorType(shape, result)

    def evaluate(self, *operands: Data) -> Any:
        return type(self).numpy(*(x.astype(dtypes.arithmetic_dtype(x.dtype)) for x in operands))

    def __call__(self, *operands: Operand) -> Value:
        values: Any = operands
        types = [x.type if type(x) is Value else None for x in operands]
        if types[0] is None or types.count(types[0]) < len(types):
            values = _conformed(operands)
            types = [x.type for x in values]
        return Value(self, values, self.infer(*types))  # type: ignore[arg-type]


def _conformed(operands: Sequence[Operand]) -> tuple[Value, ...]:
    first, *others = (operand for operand in operands if isinstance(operand, Value))
    for other in others:
        if other.dtype != first.dtype:
            raise TypeError(
                f"For '{scope.origin.operator}', the inputs must be of one type, but got "
                f"{first.dtype} and {other.dtype}."
            )
    shape, shapes = first.shape, [first.shape, *(other.shape for other in others)]
    if others:
        shape = max(shapes, key=len) if len({*shapes, ()}) <= 2 else broadcast_shapes(*shapes)
    return tuple(
        broadcast_to(x, shape) if isinstance(x, Value) else _shared(x, repr(x), shape, first.dtype)
        for x in operands
    )


@functools.lru_cache(1024)
def _shared(number: Number, text: str, shape: Shape, dtype: DType) -> Value:
    """A number as an operand. It belongs to no op, so all can use it. `text` tells zeros apart."""
    with originating(Origin()):
        return full(shape, number, dtype)


class Add(Elementwise):
    numpy = np.add

    def vjp(self, grad: Value, out: Value, a: Value, b: Value) -> Gradients:
        return grad, grad


class Subtract(Elementwise):
    numpy, accepts = np.subtract, NUMBERS

    def vjp(self, grad: Value, out: Value, a: Value, b: Value) -> Gradients:
        return grad, -grad


class Multiply(Elementwise):
    numpy = np.multiply

    def vjp(self, grad: Value, out: Value, a: Value, b: Value) -> Gradients:
        return grad * b, grad * a


class FusedMultiply(Multiply):
    """A product that only a sum reads. The sum may take it without rounding it first."""


class Divide(Elementwise):
    numpy, accepts, cost = np.divide, FLOATS, 4

    def vjp(self, grad: Value, out: Value, a: Value, b: Value) -> Gradients:
        return grad / b, -(grad / b) * out


class FloorDivide(Elementwise):
    """Rounds down. An integer divided by zero gives zero."""

    numpy, accepts, cost = np.floor_divide, NUMBERS, 40


class FloorModulo(Elementwise):
    """The remainder with the sign of the divisor."""

    numpy, accepts, cost = np.mod, NUMBERS, 40

    def vjp(self, grad: Value, out: Value, a: Value, b: Value) -> Gradients:
        return grad, -grad * floor_divide(a, b)


class TruncatedModulo(Elementwise):
    """The remainder with the sign of the dividend."""

    numpy, accepts, cost = np.fmod, NUMBERS, 40

    def vjp(self, grad: Value, out: Value, a: Value, b: Value) -> Gradients:
        turns = floor_divide(a - out + b * 0.5 if a.dtype in FLOATS else a - out, b)
        return grad, -grad * select(equal(a, out), 0, turns)


class Power(Elementwise):
    """An integer to a negative power is rounded towards zero."""

    accepts, cost = NUMBERS, 100

    def evaluate(self, *operands: Data) -> Any:
        base, exponent = operands
        if base.dtype in FLOATS:
            return np.power(base.astype(np.float64), exponent.astype(np.float64))
        inverse = np.where((base == 1) | (base == -1), np.power(base, exponent & 1), 0)
        return np.where(exponent < 0, inverse, np.power(base, np.maximum(exponent, 0)))

    def vjp(self, grad: Value, out: Value, base: Value, exponent: Value) -> Gradients:
        # The selects keep 0 * inf out of the gradients at a base of zero.
        lowered = select(equal(exponent, 0), 0, exponent - 1)
        for_base = grad * exponent * power(base, lowered)
        if base.dtype not in FLOATS:
            return for_base, None
        return for_base, grad * out * log(select(base <= 0, 1, base))


class Maximum(Elementwise):
    """Propagates NaN. A tie shares the gradient."""

    numpy = np.maximum

    def vjp(self, grad: Value, out: Value, a: Value, b: Value) -> Gradients:
        return _share_of_winner(grad, a, b), _share_of_winner(grad, b, a)


class Minimum(Elementwise):
    numpy = np.minimum

    def vjp(self, grad: Value, out: Value, a: Value, b: Value) -> Gradients:
        return _share_of_winner(grad, b, a), _share_of_winner(grad, a, b)


def _share_of_winner(grad: Value, larger: Value, smaller: Value) -> Value:
    half = grad * 0.5 if grad.dtype in FLOATS else floor_divide(grad, 2)
    return select(larger < smaller, 0, select(equal(larger, smaller), half, grad))


class Negate(Elementwise):
    numpy, accepts = np.negative, NUMBERS

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [-grad]


class Absolute(Elementwise):
    numpy = np.abs

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [select(x < 0, -grad, select(equal(x, 0), 0, grad))]


class Floor(Elementwise):
    numpy, accepts = np.floor, FLOATS


class Transcendental(Elementwise):
    accepts, cost = FLOATS, 16


class SquareRoot(Transcendental):
    numpy, cost = np.sqrt, 6

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [grad / (out + out)]


class Exp(Transcendental):
    numpy = np.exp

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [grad * out]


class Log(Transcendental):
    numpy = np.log

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [grad / x]


class Tanh(Transcendental):
    numpy = np.tanh

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [grad * (1 - out * out)]


class Sigmoid(Transcendental):
    @staticmethod
    def numpy(x: Data) -> Any:
        return 1 / (1 + np.exp(-x))

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [grad * (out * (1 - out))]


class Erf(Transcendental):
    numpy = np.vectorize(math.erf, otypes=[float])

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [grad * (exp(-x * x) * (2 / math.sqrt(math.pi)))]


class Sin(Transcendental):
    numpy = np.sin

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [grad * cos(x)]


class Cos(Transcendental):
    numpy = np.cos

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [-grad * sin(x)]


class Tan(Transcendental):
    numpy = np.tan

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [grad * (1 + out * out)]


class Atan2(Transcendental):
    numpy = np.arctan2

    def vjp(self, grad: Value, out: Value, y: Value, x: Value) -> Gradients:
        # Scaled, so that the squares neither overflow nor vanish. Any scale gives the same slope.
        size = maximum(absolute(x), absolute(y))
        is_flat = equal(size, 0) | equal(size, math.inf)
        x, y, size = (select(is_flat, 1, value) for value in (x, y, size))
        x, y = x / size, y / size
        scale = select(is_flat, 0, grad) / (x * x + y * y)
        return scale * x / size, -scale * y / size


class Erfc(Transcendental):
    numpy, cost = np.vectorize(math.erfc, otypes=[float]), 100

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return erf.vjp(-grad, out, x)


class NextAfter(Transcendental):
    numpy = np.nextafter

    def vjp(self, grad: Value, out: Value, x: Value, direction: Value) -> Gradients:
        return grad, None


class MakeComplex(Elementwise):
    accepts = FLOATS - dtypes.HALVES

    def result_dtype(self, operand: DType) -> DType:
        return np.result_type(operand, np.complex64)

    @staticmethod
    def numpy(real: Data, imaginary: Data) -> Any:
        return np.vectorize(complex, otypes=[complex])(real, imaginary)

    def vjp(self, grad: Value, out: Value, real: Value, imaginary: Value) -> Gradients:
        return parts(grad)


@dataclass(frozen=True)
class Part(Elementwise):
    """The real or the imaginary part of a complex number."""

    is_imaginary: bool

    def result_dtype(self, operand: DType) -> DType:
        return dtypes.part_dtype(operand)

    def evaluate(self, *operands: Data) -> Any:
        return operands[0].imag if self.is_imaginary else operands[0].real

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [make_complex(0, grad) if self.is_imaginary else make_complex(grad, 0)]


class Comparison(Elementwise):
    def result_dtype(self, operand: DType) -> DType:
        return BOOL


class Equal(Comparison):
    numpy = np.equal


class NotEqual(Comparison):
    numpy = np.not_equal


class Less(Comparison):
    numpy = np.less


class LessEqual(Comparison):
    numpy = np.less_equal


class Bitwise(Elementwise):
    accepts = INTEGERS | {BOOL}


class BitwiseAnd(Bitwise):
    numpy = np.bitwise_and


class BitwiseOr(Bitwise):
    numpy = np.bitwise_or


class BitwiseXor(Bitwise):
    numpy = np.bitwise_xor


class BitwiseNot(Bitwise):
    numpy = np.invert


@dataclass(frozen=True)
class Cast(Elementwise):
    dtype: DType

    def result_dtype(self, operand: DType) -> DType:
        return self.dtype

    def evaluate(self, *operands: Data) -> Any:
        (x,) = operands
        # A negative float reaches an unsigned type by wrapping around, on every processor.
        return x.astype(np.int64) if x.dtype in FLOATS and self.dtype in INTEGERS - {UINT64} else x

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        rounds = x.dtype in FLOATS and self.dtype not in FLOATS
        return [None if rounds else cast(grad, x.dtype)]


class Select(Elementwise):
    numpy = staticmethod(np.where)

    def infer(self, *operands: TensorType) -> TensorType:
        condition, if_true, if_false = operands
        assert if_true == if_false and condition == (if_true.shape, BOOL)
        return if_true

    def vjp(self, grad: Value, out: Value, condition: Value, a: Value, b: Value) -> Gradients:
        return None, select(condition, grad, 0), select(condition, 0, grad)

    def __call__(self, *operands: Operand) -> Value:
        condition, branches = _conformed(operands[:1])[0], _conformed(operands[1:])
        shape = broadcast_shapes(condition.shape, branches[0].shape)
        return Primitive.__call__(self, *(broadcast_to(x, shape) for x in (condition, *branches)))


class RandomBits(Elementwise):
    """32 random bits from a 64-bit key and a 64-bit counter, the same on every device."""

    accepts, cost = frozenset({UINT64}), 100

    def result_dtype(self, operand: DType) -> DType:
        return UINT32

    @staticmethod
    def numpy(key: Data, counter: Data) -> Any:
        halves = (key, key >> 32, counter, counter >> 32)
        return threefry(*(half.astype(np.uint32) for half in halves))[0]


def threefry(key_low: Any, key_high: Any, low: Any, high: Any) -> tuple[Any, Any]:
    """Threefry-2x32 with 20 rounds (Salmon et al., 2011), on anything that acts as a uint32."""
    keys = (key_low, key_high, key_low ^ key_high ^ 0x1BD11BDA)
    low, high = low + keys[0], high + keys[1]
    for group in range(1, 6):
        for rotation in (13, 15, 26, 6) if group % 2 else (17, 29, 16, 24):
            low = low + high
            high = (high << rotation | high >> 32 - rotation) ^ low
        low, high = low + keys[group % 3], high + keys[(group + 1) % 3] + group
    return low, high


add, subtract, multiply, divide, power = Add(), Subtract(), Multiply(), Divide(), Power()
floor_divide, floor_modulo, truncated_modulo = FloorDivide(), FloorModulo(), TruncatedModulo()
maximum, minimum, negate, absolute, floor = Maximum(), Minimum(), Negate(), Absolute(), Floor()
sqrt, exp, log, tanh, sigmoid, erf = SquareRoot(), Exp(), Log(), Tanh(), Sigmoid(), Erf()
sin, cos, tan, atan2 = Sin(), Cos(), Tan(), Atan2()
erfc, next_after, make_complex = Erfc(), NextAfter(), MakeComplex()
equal, not_equal, less, less_equal = Equal(), NotEqual(), Less(), LessEqual()
bitwise_and, bitwise_or, bitwise_xor = BitwiseAnd(), BitwiseOr(), BitwiseXor()
bitwise_not, select, random_bits = BitwiseNot(), Select(), RandomBits()


def cast(x: Value, dtype: DType) -> Value:
    if x.dtype == dtype:
        return x
    if dtype in COMPLEX:
        return make_complex(*(cast(part, dtypes.part_dtype(dtype)) for part in parts(x)))
    if x.dtype in COMPLEX:
        return not_equal(x, 0) if dtype == BOOL else cast(parts(x)[0], dtype)
    return Cast(dtype)(x)


def parts(x: Value) -> tuple[Value, Value]:
    if x.dtype not in COMPLEX:
        return x, broadcast_to(constant(0, x.dtype), x.shape)
    return Part(False)(x), Part(True)(x)


def conjugate(x: Value) -> Value:
    real, imaginary = parts(x)
    return make_complex(real, -imaginary) if x.dtype in COMPLEX else x


def widen(x: Value) -> Value:
    """`x` in the type that its arithmetic is done in."""
    return cast(x, dtypes.arithmetic_dtype(x.dtype))


def quotient(a: Value, b: Value) -> Value:
    return a / b if a.dtype in FLOATS else floor_divide(a, b)


def share_of_factor(factor: Value, grad: Value, product: Value, without_zero: Value) -> Value:
    """A factor's gradient. `without_zero` is the product of the others, if this one is zero."""
    is_zero = equal(factor, 0)
    return grad * select(is_zero, without_zero, quotient(product, select(is_zero, 1, factor)))


def _attach_operator(name: str, reflected_name: str | None, function: Elementwise) -> None:
    setattr(Value, name, lambda self, *other: function(self, *other))
    if reflected_name:
        setattr(Value, reflected_name, lambda self, other: function(other, self))


_attach_operator("__add__", "__radd__", add)
_attach_operator("__sub__", "__rsub__", subtract)
_attach_operator("__mul__", "__rmul__", multiply)
_attach_operator("__truediv__", "__rtruediv__", divide)
_attach_operator("__lt__", "__gt__", less)
_attach_operator("__le__", "__ge__", less_equal)
_attach_operator("__and__", None, bitwise_and)
_attach_operator("__or__", None, bitwise_or)
_attach_operator("__neg__", None, negate)


def constant(number: Number | Expression, dtype: DType) -> Value:
    if isinstance(number, Expression):
        return cast(SizeValue(number)(), dtype)
    if dtype in COMPLEX:
        return make_complex(*(constant(x, part_dtype(dtype)) for x in (number.real, number.imag)))
    return _constant(number, repr(number), dtype)()


@functools.lru_cache(1024)
def _constant(number: Number, text: str, dtype: DType) -> Constant:
    return Constant(convert_number(number, dtype), dtype)


def full(shape: Sequence[Dim], number: Number, dtype: DType) -> Value:
    return broadcast_to(constant(number, dtype), shape)


def zeros_like(x: Value) -> Value:
    return full(x.shape, 0, x.dtype)
