"""Bits, signs, exponentials and special functions, and their names in `mint`."""

import numpy as np
from scipy import special

from . import (
    ALL,
    FLOATS,
    INTEGERS,
    NUMBERS,
    ROUGH,
    Bad,
    Draw,
    Sample,
    parts,
    positive,
    real,
    record,
)

DOUBLES = np.float32, np.float64
ONE, TWO = [Sample([3, 19])], [Sample([3, 19], [19])]
ZEROS = Draw([19], (0, 0))
SMOOTH = {"domain": (0.5, 3), **ROUGH}


def named(name):
    return f"{name} .{name}"


SHIFTS = [Sample([3, 19], Draw([19], (0, 18))), Sample([19], 3)]
record("LeftShift", np.left_shift, SHIFTS, INTEGERS, named("bitwise_left_shift"))
record("RightShift", np.right_shift, SHIFTS, INTEGERS, named("bitwise_right_shift"))
record("Gcd", np.gcd, TWO, INTEGERS, "gcd .gcd mint.gcd")
record("Lcm", np.lcm, TWO, INTEGERS, "lcm .lcm")

record("signbit", real(np.signbit), ONE, ALL, ".signbit")
record("copysign", real(np.copysign), TWO, ALL, ".copysign")
record("isposinf", np.isposinf, ONE, FLOATS, ".isposinf")
record("isneginf", np.isneginf, ONE, FLOATS, ".isneginf mint.isneginf")
record("isreal", np.isreal, [*ONE, Sample(np.complex64([1, 1j]))], ALL, ".isreal")
record("frac", lambda x: x - np.trunc(x).astype(x.dtype), ONE, NUMBERS, ".frac mint.frac")
record("positive", lambda x: x, ONE, ALL, ".positive")
record("sgn", lambda x: x if x.dtype == bool else np.sign(x), ONE, ALL, ".sgn")
record(
    "eps",
    lambda x: np.full(x.shape, 2**-10),
    [Sample(Draw([2], dtype=np.float16))],
    gives=lambda *_: np.float16,
    differentiable=False,
)
record(
    "Heaviside", lambda x, values: np.where(x == 0, values, x > 0), TWO, NUMBERS, named("heaviside")
)
record("Fmax", np.fmax, TWO, ALL, named("fmax"))
record(".fmin", np.fmin, TWO)
record("MulNoNan", lambda x, y: np.where(y == 0, 0, x * y), TWO, NUMBERS)
record(
    "Xdivy",
    real(lambda x, y: np.where(x == 0, 0, x / y)),
    [*TWO, Sample(ZEROS, [19])],
    ALL,
    named("xdivy"),
)
record(
    "Xlogy",
    real(special.xlogy),
    [Sample([3, 19], positive([19])), Sample(ZEROS, positive([19]))],
    ALL,
    "xlogy .xlogy mint.xlogy",
)
record(
    "Addcdiv",
    lambda x, a, b, value=1: x + value * a / b,
    [Sample([3, 19], [19], positive([19]), []), Sample([2], [2], positive([2]))],
    FLOATS,
    "addcdiv .addcdiv mint.addcdiv",
    **ROUGH,
)

record("exp2", real(np.exp2), ONE, ALL, "mint.exp2 mint.special.exp2")
record("ldexp", real(lambda x, y: x * 2**y), TWO, ALL, ".ldexp", edges=DOUBLES)
record(
    "float_power",
    real(np.float_power),
    [Sample(positive([3, 19]), [19]), Sample(positive([19]), 0.1)],
    ALL,
    ".float_power mint.float_power",
    gives=lambda *_: np.float64,
)
for name in ("logaddexp", "logaddexp2"):
    samples = [*TWO, Sample(ZEROS, ZEROS), Sample([19], [19])]
    record(name, real(getattr(np, name)), samples, ALL, f".{name} mint.{name}", cancels=True)
record(
    "Logit",
    lambda x, eps=None: special.logit(np.float64(x) if eps is None else np.clip(x, eps, 1 - eps)),
    [Sample([3, 19], eps=0.25), Sample(Draw([19], (0.1, 0.9)))],
    ALL,
    named("logit"),
    domain=(0, 1),
    **ROUGH,
)
record(
    "Sinc",
    real(np.sinc),
    [*ONE, Sample(Draw([19], (-0.02, 0.02))), Sample(ZEROS)],
    ALL,
    "sinc .sinc mint.sinc mint.special.sinc",
    **ROUGH,
)
record("Hypot", real(np.hypot), TWO)
for name in ("deg2rad", "rad2deg"):
    record(name, real(getattr(np, name)), ONE, ALL, f".{name}")

for name in ("J0", "Y0", "Y1", "I0e", "I1e", "K0", "K1", "K0e", "K1e"):
    samples = [Sample(Draw([19], (-3, 3)))] if name[0] in "IJ" else ONE
    reference = getattr(special, name.lower())
    record(f"Bessel{name}", reference, samples, FLOATS, f"bessel_{name.lower()}", **SMOOTH)
record("BesselI0", real(special.i0), ONE, ALL, "bessel_i0 i0 .i0", **ROUGH)
record("Digamma", special.digamma, ONE, FLOATS, named("digamma"), **SMOOTH)
record(
    "Mvlgamma",
    lambda x, p: special.multigammaln(x, p),
    [Sample([3, 19], p=3)],
    FLOATS,
    named("mvlgamma"),
    [Bad(ValueError, "p positive", [2], p=0)],
    domain=(1.5, 5),
    **ROUGH,
)
# There is no gradient for the exponent, and a float makes floats of integers.
record(
    "Zeta",
    special.zeta,
    [Sample(Draw([19], (1.5, 4)), [19])],
    FLOATS,
    differentiable=False,
    **SMOOTH,
)
record("zeta", real(special.zeta), [Sample(2.5, [19])], **SMOOTH)
record(".erfinv_", special.erfinv, ONE, FLOATS, domain=(-0.9, 0.9), writes=True, **ROUGH)

COMPLEX = [Sample(np.complex64([[3 + 4j, -1j, 0], [2, 1 - 2j, 5j]]))]
record("ComplexAbs", np.abs, COMPLEX, **ROUGH)
record("view_as_real", lambda x: np.stack([x.real, x.imag], -1), COMPLEX)
record("adjoint", lambda x: x.conj().mT, COMPLEX, spellings=".adjoint")
record(
    "Polar",
    lambda r, a: parts(r * np.cos(a), r * np.sin(a)),
    TWO,
    DOUBLES,
    "polar mint.polar",
    **ROUGH,
)

SCALED = [Sample([3, 19], [19], alpha=2), Sample([19], 2)]
record("mint.add", lambda x, y, alpha=1: x + alpha * y, SCALED[::-1], ALL, edges=())
record("mint.sub", lambda x, y, alpha=1: x - alpha * y, [TWO[0], *SCALED], NUMBERS, edges=())
record("mint.erfinv", real(special.erfinv), ONE, domain=(-0.1, 0.1), **ROUGH)
