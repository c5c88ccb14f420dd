"""Vector float32 functions. A call to the C library would handle one lane at a time.

The coefficients are minimax fits on the stated intervals, lowest power first. The tests hold each
function to a few units in the last place.
"""

import math
from collections.abc import Sequence

from sporule_runtime.code import Register
from sporule_runtime.dtypes import FLOAT32, INT32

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
# log(1 - erf(x)) in x - 1, for 1 <= x <= 4.
_ERF_FAR = (
    *(-1.84960556, -2.6389668, -0.84311831, -0.0415006876),
    *(0.00989089161, -0.00182616326, 0.000185574027),
)
# log(2) in two parts. The first has few enough bits that its multiples are exact.
_LOG_TWO_HIGH = 355 / 512
_LOG_TWO_LOW = math.log(2) - _LOG_TWO_HIGH
# Adding this rounds to an integer, and leaves the integer in the low bits.
_ROUNDER = 1.5 * 2**23
_ROOT_HALF_BITS = 0x3F3504F3


def _polynomial(x: Register, coefficients: Sequence[float]) -> Register:
    total = x.code.constant(coefficients[-1], x.dtype)
    for coefficient in reversed(coefficients[:-1]):
        total = x.code.fma(total, x, coefficient)
    return total


def _exponential_parts(x: Register) -> tuple[Register, Register]:
    """The integer n and the small p for which exp(x) = 2**n * (1 + p)."""
    code = x.code
    rounded = code.fma(x, 1 / math.log(2), _ROUNDER)
    n = rounded - _ROUNDER
    r = code.fma(n, -_LOG_TWO_LOW, code.fma(n, -_LOG_TWO_HIGH, x))
    integer = rounded.bits_as(INT32) - code.constant(_ROUNDER, FLOAT32).bits_as(INT32)
    return integer, code.fma(_polynomial(r, _EXP), r * r, r)


def _power_of_two(n: Register) -> Register:
    return (n + 127 << 23).bits_as(FLOAT32)


def exp(x: Register) -> Register:
    code = x.code
    # Masked scores are far below this. Zeroing them first avoids the slow path for underflow.
    vanishes = x < -104.0
    n, p = _exponential_parts(code.select(vanishes, 0.0, code.lesser(89.0, x)))
    # Scaling in two halves reaches both the subnormal numbers and infinity.
    half = _power_of_two(n >> 1)
    return code.select(vanishes, 0.0, code.fma(p, half, half) * _power_of_two(n - (n >> 1)))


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
    n, p = _exponential_parts(_polynomial(size - 1.0, _ERF_FAR))
    far = code.fma(-(p + 1.0), _power_of_two(n), 1.0)
    return code.function("copysign", code.select(size >= 1.0, far, near), x)
