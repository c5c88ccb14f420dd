"""Vector float32 functions. A call to the C library would handle one lane at a time.

The coefficients are Taylor's, or minimax fits on the stated intervals, lowest power first. The
tests hold each function to a few units in the last place.
"""

import functools
import math
from collections.abc import Sequence

from sporule_compiler.codegen.code import Register, Variable
from sporule_runtime.dtypes import FLOAT32, FLOAT64, INT32, INT64

# (exp(r) - 1 - r) / r**2 for |r| <= log(2) / 2.
_EXP = (0.49999997, 0.166665435, 0.0416672006, 0.00836653356, 0.0013882519)
# (log(1 + f) - f) / f**2 for sqrt(1/2) <= 1 + f <= sqrt(2).
_LOG = (
    *(-0.499999881, 0.333333254, -0.250015825, 0.200019747, -0.166090816),
    *(0.141818136, -0.132429853, 0.129044935, -0.0762185603),
)
# erf(x) / x - 1 in x**2, for x <= 1.
_ERF_NEAR = (
    *(0.128379166, -0.37612626, 0.112836003, -0.0268544443),
    *(0.00518953567, -0.000802084222, 7.88912294e-05),
)
# The fourth root of 1 - erf(x) in x - 1, for 1 <= x <= 4. The fit is to the error in erf.
_ERF_FAR = (
    *(0.629769504, -0.415485591, 0.00432694517, 0.0507964343, -0.00369899673),
    *(-0.00552384416, 0.00134440465, 1.81657106e-05, -2.47590415e-05),
)
_SINE = [(-1) ** n / math.factorial(2 * n + 1) for n in range(1, 5)]
_COSINE = [(-1) ** n / math.factorial(2 * n) for n in range(6)]
_ARCTANGENT = [(-1) ** n / (2 * n + 1) for n in range(1, 9)]
# log(2) in two parts. The first has few enough bits that its multiples are exact.
_LOG_TWO_HIGH = 355 / 512
_LOG_TWO_LOW = math.log(2) - _LOG_TWO_HIGH
# Adding this rounds to an integer, and leaves the integer in the low bits.
_ROUNDER = 1.5 * 2**23
_WIDE_ROUNDER = 1.5 * 2**52
_ROOT_HALF_BITS = 0x3F3504F3


def _polynomial(x: Register, coefficients: Sequence[float]) -> Register:
    total, *others = (x.code.coefficient(number, x) for number in reversed(coefficients))
    for coefficient in others:
        total = x.code.fma(total, x, coefficient)
    return total


def _exponential_parts(x: Register, bias: int = 127) -> tuple[Register, Register]:
    """The integer n and the small p for which exp(x) = 2**n * (1 + p).

    The first result has `n + bias` in its low bits, and other bits that a shift must remove.
    """
    code, numbers = x.code, (1 / math.log(2), _ROUNDER + bias, -_LOG_TWO_HIGH, -_LOG_TWO_LOW)
    per_doubling, rounder, high, low = (code.coefficient(number, x) for number in numbers)
    rounded = code.fma(x, per_doubling, rounder)
    n = rounded - rounder
    r = code.fma(n, low, code.fma(n, high, x))
    return rounded.bits_as(INT32), code.fma(_polynomial(r, _EXP), r * r, r)


def _power_of_two(biased: Register) -> Register:
    return (biased << 23).bits_as(FLOAT32)


def exp(x: Register) -> Register:
    code = x.code
    lowest, highest = (code.coefficient(bound, x) for bound in (-104.0, 89.0))
    n, p = _exponential_parts(code.greater(lowest, code.lesser(highest, x)), 2 * 127)
    # Scaling in two halves reaches both the subnormal numbers and infinity.
    half = n >> 1 << 23
    rest = ((n << 23) - half).bits_as(FLOAT32)
    # Masked scores are far below the bound. A factor of zero avoids the slow path for underflow.
    rest = code.select(x < lowest, 0.0, rest)
    return code.fma(p, half.bits_as(FLOAT32), half.bits_as(FLOAT32)) * rest


def log(x: Register) -> Register:
    code = x.code
    subnormal = x < 2.0**-126
    bits = code.select(subnormal, x * 2.0**23, x).bits_as(INT32)
    n = bits - _ROOT_HALF_BITS >> 23
    f = (bits - (n << 23)).bits_as(FLOAT32) - 1.0
    exponent = code.select(subnormal, n - 23, n).to(FLOAT32)
    small = code.fma(_polynomial(f, _LOG), f * f, exponent * _LOG_TWO_LOW) + f
    result = code.select(x < math.inf, code.fma(exponent, _LOG_TWO_HIGH, small), x)
    edge = code.select(x.equals(0.0), code.constant(-math.inf, FLOAT32), math.nan)
    return code.select(x <= 0.0, edge, result)


def tanh(x: Register) -> Register:
    # Built on exp(2x) - 1, which is formed without cancelling near zero.
    code = x.code
    size = code.lesser(10.0, code.function("fabs", x))
    n, p = _exponential_parts(size + size)
    scale = _power_of_two(n)
    grown = code.fma(p, scale, scale - 1.0)
    return code.function("copysign", grown / (grown + 2.0), x)


def erf(x: Register) -> Register:
    code = x.code
    size = code.lesser(4.0, code.function("fabs", x))
    near = code.fma(_polynomial(size * size, _ERF_NEAR), size, size)
    fourth_root = _polynomial(size - 1.0, _ERF_FAR)
    root = fourth_root * fourth_root
    far = code.fma(-root, root, 1.0)
    return code.function("copysign", code.select(size >= 1.0, far, near), x)


def _circular(x: Register, name: str) -> Register:
    code, wide = x.code, x.to(FLOAT64)
    rounded = code.fma(wide, 2 / math.pi, _WIDE_ROUNDER)
    turns = rounded - _WIDE_ROUNDER
    # sin(pi) in floats is what the float pi lacks.
    rest = code.fma(turns, -math.sin(math.pi) / 2, code.fma(turns, -math.pi / 2, wide)).to(FLOAT32)
    # A cosine is the sine of a quarter turn more.
    quarter = rounded.bits_as(INT64).to(INT32) + (1 if name == "cos" else 0)
    square = rest * rest
    sine = code.fma(_polynomial(square, _SINE) * square, rest, rest)
    cosine, is_odd = _polynomial(square, _COSINE), (quarter & 1).differs(0)
    near = code.select(is_odd, cosine, sine)
    if name == "tan":
        result = Variable(near / code.select(is_odd, -sine, cosine))
    else:
        result = Variable(code.select((quarter & 2).differs(0), -near, near))
    is_huge = code.function("fabs", x) > 2.0**40
    with code.when(is_huge.fold(lambda a, b: a | b)):
        result.set(code.select(is_huge, code.library_call(f"{name}f", x), result.get()))
    return result.get()


sin, cos, tan = (functools.partial(_circular, name=name) for name in ("sin", "cos", "tan"))


def atan2(y: Register, x: Register) -> Register:
    code = x.code
    y, x = code.unify(y, x)
    up, across = code.function("fabs", y), code.function("fabs", x)
    ratio = code.lesser(up, across) / code.greater(up, across)
    ratio = code.select(up.equals(across), (up > 0.0).to(FLOAT32), ratio)
    is_steep = ratio > math.tan(math.pi / 8)
    t = code.select(is_steep, (ratio - 1.0) / (ratio + 1.0), ratio)
    angle = code.fma(_polynomial(t * t, _ARCTANGENT) * (t * t), t, t)
    angle = code.select(is_steep, angle + math.pi / 4, angle)
    angle = code.select(up > across, math.pi / 2 - angle, angle)
    angle = code.select(x.bits_as(INT32) < 0, math.pi - angle, angle)
    return code.select(x.differs(x) | y.differs(y), math.nan, code.function("copysign", angle, y))


def power(base: Register, exponent: Register) -> Register:
    """In float64, whose spare digits absorb the error that the exponent magnifies."""
    code = base.code
    base, exponent = code.unify(base, exponent)
    size = code.function("fabs", base)
    bits = size.to(FLOAT64).bits_as(INT64)
    n = bits - code.constant(math.sqrt(0.5), FLOAT64).bits_as(INT64) >> 52
    mantissa = (bits - (n << 52)).bits_as(FLOAT64)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    series = _polynomial(s * s, [2 / (2 * k + 1) / math.log(2) for k in range(7)])
    logarithm = code.fma(series, s, n.to(INT32).to(FLOAT64))
    is_extreme = size.equals(0.0) | size.equals(math.inf)
    logarithm = code.select(is_extreme, logarithm * 1e100, logarithm)
    bounded = code.greater(code.lesser(exponent, 1e30), -1e30)
    scaled = code.greater(code.lesser(logarithm * bounded.to(FLOAT64), 200.0), -200.0)
    rounded = scaled + _WIDE_ROUNDER
    terms = [math.log(2) ** k / math.factorial(k) for k in range(10)]
    fraction = _polynomial(scaled - (rounded - _WIDE_ROUNDER), terms)
    result = (fraction.bits_as(INT64) + (rounded.bits_as(INT64) << 52)).bits_as(FLOAT64).to(FLOAT32)
    is_whole = code.function("floor", bounded).equals(bounded)
    is_odd = is_whole & code.function("floor", bounded * 0.5).differs(bounded * 0.5)
    result = code.select(is_odd, code.function("copysign", result, base), result)
    is_undefined = ((base < 0.0) & ~is_whole & ~is_extreme) | base.differs(base)
    result = code.select(is_undefined | exponent.differs(exponent), math.nan, result)
    return code.select(exponent.equals(0.0) | base.equals(1.0), 1.0, result)


def remainder(a: Register, b: Register) -> Register:
    """C's `fmod`. Below the bound on the quotient, float64 holds every step exactly."""
    code = a.code
    a, b = code.unify(a, b)
    dividend, divisor = (code.function("fabs", x).to(FLOAT64) for x in (a, b))
    quotient = code.function("floor", dividend / divisor)
    rest = code.fma(-quotient, divisor, dividend).to(FLOAT32)
    result = Variable(code.function("copysign", rest, a))
    is_hard = (quotient >= 2.0**28) | divisor.equals(math.inf)
    with code.when((is_hard & divisor.differs(0.0)).fold(lambda x, y: x | y)):
        result.set(code.select(is_hard, a % b, result.get()))
    return result.get()
