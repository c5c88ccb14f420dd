"""Emits the code of each elementwise primitive. Every function takes scalars or vectors.

In registers the 16-bit floats are float32. Each result is rounded to its own type, so it has the
same bits whether or not it passes through memory.
"""

import operator
from collections.abc import Callable

from sporule_compiler.codegen import maths
from sporule_compiler.codegen.code import Register, Variable
from sporule_compiler.primitives import elementwise as primitive
from sporule_compiler.primitives.markers import Masked
from sporule_runtime.dtypes import (
    BFLOAT16,
    BOOL,
    FLOAT16,
    FLOAT32,
    FLOATS,
    HALVES,
    INT8,
    INT16,
    INT32,
    INT64,
    INTEGERS,
    SIGNED,
    UINT8,
    UINT16,
    UINT32,
    UINT64,
    DType,
    arithmetic_dtype,
    extremes,
)

Emitter = Callable[..., Register]


def storage_dtype(dtype: DType) -> DType:
    return UINT16 if dtype in HALVES else dtype


def from_storage(stored: Register, dtype: DType) -> Register:
    if dtype == BFLOAT16:
        return (stored.to(UINT32) << 16).bits_as(FLOAT32)
    return stored.code.from_float16(stored) if dtype == FLOAT16 else stored


def to_storage(value: Register, dtype: DType) -> Register:
    if dtype == BFLOAT16:
        bits = value.bits_as(UINT32)
        nearest_even = bits + (bits >> 16 & 1) + 0x7FFF >> 16
        return value.code.select(value.differs(value), 0x7FC0, nearest_even).to(UINT16)
    return value.code.to_float16(value) if dtype == FLOAT16 else value.to(dtype)


def _cast(x: Register, dtype: DType) -> Register:
    if x.dtype not in FLOATS or dtype not in INTEGERS:
        return x.to(arithmetic_dtype(dtype))
    # LLVM leaves a conversion out of range undefined. Ours gives the lowest value, as x86 does.
    wide = INT32 if dtype in (INT8, INT16, INT32, UINT8, UINT16) else INT64
    lowest = extremes(wide)[0]
    converted = x.code.select(x.code.function("fabs", x) < -lowest, x.to(wide), lowest).to(dtype)
    if dtype == UINT64:
        return x.code.select((x >= 2.0**63) & (x < 2.0**64), x.to(UINT64), converted)
    return converted


def _truncated_division(a: Register, b: Register) -> tuple[Register, Register]:
    """Quotient and remainder. The divisors that would trap, 0 and -1, never reach the divide."""
    code = a.code
    negates = b.equals(-1) if a.dtype in SIGNED else code.constant(False, BOOL)
    safe = code.select(b.equals(0) | negates, 1, b)
    return code.select(b.equals(0), 0, code.select(negates, -a, a // safe)), a % safe


def _truncated_modulo(a: Register, b: Register) -> Register:
    if a.dtype == FLOAT32 and a.code.has_fast_float64:
        return maths.remainder(a, b)
    return a % b if a.dtype in FLOATS else _truncated_division(a, b)[1]


def _rounded_up(remainder: Register, b: Register) -> Register:
    return remainder.differs(0) & ((remainder < 0) ^ (b < 0))


def _floor_modulo(a: Register, b: Register) -> Register:
    remainder = _truncated_modulo(a, b)
    return a.code.select(_rounded_up(remainder, b), remainder + b, remainder)


def _floor_divide(a: Register, b: Register) -> Register:
    code = a.code
    if a.dtype not in FLOATS:
        quotient, remainder = _truncated_division(a, b)
        return quotient - _rounded_up(remainder, b).to(a.dtype)
    # floor(a / b) is wrong where the quotient rounds up to a whole number, as 1 / 0.1 does.
    remainder = _truncated_modulo(a, b)
    whole = code.function("round", (a - remainder) / b) - _rounded_up(remainder, b).to(a.dtype)
    return code.select(b.equals(0), a / b, whole)


def _power(base: Register, exponent: Register) -> Register:
    code = base.code
    if base.dtype in FLOATS:
        return _from_library("pow", maths.power, widens=True)(base, exponent)
    base, exponent, one = code.unify(base, exponent, 1)
    result, square = Variable(one), Variable(base)
    with code.loop(0, 8 * base.dtype.itemsize) as bit:
        is_set = (exponent >> bit.to(base.dtype) & 1).differs(0)
        result.set(code.select(is_set, result.get() * square.get(), result.get()))
        square.set(square.get() * square.get())
    return code.select((exponent < 0) & base.differs(1) & base.differs(-1), 0, result.get())


def _extreme(wins: Emitter) -> Emitter:
    def emit(a: Register, b: Register) -> Register:
        winner = a.code.select(wins(a, b), a, b)
        return a.code.select(a.differs(a), a, winner) if a.dtype in FLOATS else winner

    return emit


def _absolute(x: Register) -> Register:
    return x.code.function("fabs", x) if x.dtype in FLOATS else x.code.select(x < 0, -x, x)


def _from_library(name: str, in_float32: Emitter | None = None, widens: bool = False) -> Emitter:
    """An emitter that calls the C library, or `in_float32` for float32 operands.

    If that function `widens` to float64, it is used only where float64 is fast.
    """

    def emit(*operands: Register) -> Register:
        code, single = operands[0].code, operands[0].dtype == FLOAT32
        if single and in_float32 and (code.has_fast_float64 or not widens):
            return in_float32(*operands)
        return code.library_call(f"{name}f" if single else name, *operands)

    return emit


def _random_bits(key: Register, counter: Register) -> Register:
    halves = (key, key >> 32, counter, counter >> 32)
    bits: Register = primitive.threefry(*(half.to(UINT32) for half in halves))[0]
    return bits


_exp = _from_library("exp", maths.exp)

_EMITTERS: dict[type[primitive.Elementwise], Emitter] = {
    primitive.Add: lambda a, b: a | b if a.dtype == BOOL else a + b,
    primitive.Subtract: operator.sub,
    primitive.Multiply: operator.mul,
    primitive.FusedMultiply: operator.mul,
    primitive.Divide: operator.truediv,
    primitive.FloorDivide: _floor_divide,
    primitive.FloorModulo: _floor_modulo,
    primitive.TruncatedModulo: _truncated_modulo,
    primitive.Power: _power,
    primitive.Maximum: _extreme(operator.gt),
    primitive.Minimum: _extreme(operator.lt),
    primitive.Negate: operator.neg,
    primitive.Absolute: _absolute,
    primitive.Floor: lambda x: x.code.function("floor", x),
    primitive.SquareRoot: lambda x: x.code.function("sqrt", x),
    primitive.Exp: _exp,
    primitive.Log: _from_library("log", maths.log),
    primitive.Tanh: _from_library("tanh", maths.tanh),
    primitive.Sigmoid: lambda x: 1.0 / (1.0 + _exp(-x)),
    primitive.Erf: _from_library("erf", maths.erf),
    primitive.Erfc: _from_library("erfc"),
    primitive.Sin: _from_library("sin", maths.sin, widens=True),
    primitive.Cos: _from_library("cos", maths.cos, widens=True),
    primitive.Tan: _from_library("tan", maths.tan, widens=True),
    primitive.Atan2: _from_library("atan2", maths.atan2),
    primitive.NextAfter: _from_library("nextafter"),
    primitive.Equal: Register.equals,
    primitive.NotEqual: Register.differs,
    primitive.Less: operator.lt,
    primitive.LessEqual: operator.le,
    primitive.BitwiseAnd: operator.and_,
    primitive.BitwiseOr: operator.or_,
    primitive.BitwiseXor: operator.xor,
    primitive.BitwiseNot: operator.invert,
    primitive.Select: lambda condition, a, b: condition.code.select(condition, a, b),
    primitive.RandomBits: _random_bits,
    Masked: lambda x, first, last: x,
}


def apply(operation: primitive.Elementwise, dtype: DType, *operands: Register) -> Register:
    """Emit `operation`, whose result has `dtype`."""
    if isinstance(operation, primitive.Cast):
        result = _cast(operands[0], dtype)
    else:
        result = _EMITTERS[type(operation)](*operands)
    return result if result.dtype == dtype else from_storage(to_storage(result, dtype), dtype)
