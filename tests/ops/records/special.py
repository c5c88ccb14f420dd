import numpy as np
from scipy import special

from . import (
    ALL,
    BINARY,
    BOOL,
    FLOATS,
    INTEGERS,
    NUMBERS,
    ROUGH,
    UNARY,
    Bad,
    Draw,
    Sample,
    real,
    record,
)

ONE, TWO = UNARY[:2], BINARY[:2]
DOUBLES = np.float32, np.float64


def integers_stay(function):
    return lambda x, **options: function(x, **options) if x.dtype == float else x


for name, reference, spellings, domain in [
    ("Log1p", np.log1p, "log1p .log1p", (-0.2, 3)),
    ("Expm1", np.expm1, "expm1 tensor_expm1 .expm1", (-3, 3)),
    ("Asin", np.arcsin, "asin .asin numpy.arcsin", (-1, 1)),
    ("ACos", np.arccos, "acos .acos", (-1, 1)),
    ("Atan", np.arctan, "atan .atan", (-5, 5)),
    ("Sinh", np.sinh, "sinh .sinh", (-3, 3)),
    ("Cosh", np.cosh, "cosh .cosh", (-3, 3)),
    ("Asinh", np.arcsinh, "asinh .asinh", (-9, 9)),
    ("Acosh", np.arccosh, "acosh .acosh", (1, 9)),
    ("Atanh", np.arctanh, "atanh .atanh", (-0.98, 0.98)),
    ("log2", np.log2, ".log2", (0.2, 9)),
    ("log10", np.log10, ".log10", (0.2, 9)),
]:
    record(name, real(reference), ONE, FLOATS + INTEGERS + BOOL, spellings, domain=domain)
record("Erfc", real(special.erfc), ONE, ALL, "erfc .erfc", cancels=True)
record("Atan2", real(np.arctan2), TWO, ALL, "atan2 .atan2")
record("hypot", real(np.hypot), TWO, ALL, ".hypot", edges=())

record("Lgamma", special.gammaln, ONE, FLOATS, "lgamma .lgamma", domain=(0.2, 5), **ROUGH)
record("Erfinv", special.erfinv, ONE, FLOATS, "erfinv .erfinv", domain=(-0.9, 0.9), **ROUGH)
record("BesselJ1", special.j1, ONE, FLOATS, "bessel_j1", **ROUGH)
record("BesselI1", special.i1, ONE, FLOATS, "bessel_i1", **ROUGH)
SLOW = {"domain": (0.5, 3), **ROUGH}
record("Polygamma", special.polygamma, [Sample(np.array(2), [7])], FLOATS, "polygamma", **SLOW)
SHAPES = [Sample([3, 5], [5])]
record("Igamma", special.gammainc, SHAPES, FLOATS, "igamma .igamma", differentiable=False, **SLOW)
record(
    "Igammac", special.gammaincc, SHAPES, FLOATS, "igammac .igammac", differentiable=False, **SLOW
)
record(
    "Betainc",
    special.betainc,
    [Sample([7], [7], Draw([7], (0, 1)))],
    FLOATS,
    differentiable=False,
    **SLOW,
)

record("Ceil", integers_stay(np.ceil), ONE, NUMBERS, "ceil .ceil")
record("Trunc", integers_stay(np.trunc), ONE, NUMBERS, "trunc .trunc numpy.fix")
record(
    "Round",
    integers_stay(np.round),
    [*ONE, Sample([19], decimals=1)],
    NUMBERS,
    "round .round numpy.round numpy.around",
)
record("Sign", lambda x: x if x.dtype == bool else np.sign(x), ONE, ALL, "sign .sign")
record("IsNan", np.isnan, ONE, ALL, "isnan .isnan")
record("IsInf", np.isinf, ONE, ALL, "isinf .isinf")
record("IsFinite", np.isfinite, ONE, ALL, "isfinite .isfinite")
record(
    "FloatStatus",
    lambda x: np.float32([not np.isfinite(x).all()]),
    UNARY[:3],
    FLOATS,
    differentiable=False,
)
record("isclose", real(np.isclose), [Sample([67], [67], 0.5, 0.1)], ALL, ".isclose", edges=FLOATS)
record(
    "IsClose",
    lambda x, y, **limits: real(lambda *z: np.isclose(*z, **limits))(x, y),
    [Sample([67], [67], rtol=0.5, atol=0.1)],
    ALL,
    "isclose",
    edges=FLOATS,
)
record("LogicalXor", np.logical_xor, TWO, ALL, "logical_xor .logical_xor")
record(
    "ApproximateEqual",
    lambda x, y, tolerance: abs(x - y) < tolerance,
    [Sample([67], [67], tolerance=1.5)],
    FLOATS,
    "approximate_equal .approximate_equal",
)
record(
    "EqualCount",
    lambda x, y: np.array([(x == y).sum()], x.dtype),
    [Sample([67], [67])],
    INTEGERS + FLOATS,
    differentiable=False,
)
record(
    "nan_to_num",
    lambda x, *v: np.nan_to_num(x, True, *v),
    [Sample([67], 1.0, 2.0, -2.0)],
    ALL,
    ".nan_to_num",
)
record(
    "NanToNum", np.nan_to_num, [Sample([67], nan=1.0, posinf=2.0, neginf=-2.0)], ALL, "nan_to_num"
)
CLIPS = [Sample([13, 67], [67], [13, 1]), Sample([19], None, 1), Sample([19], 1, 2)]
record(
    "clamp",
    np.clip,
    CLIPS,
    NUMBERS,
    ".clamp .clip clip_by_value",
    [Bad(ValueError, "min max", [2])],
    edges=(),
)
record("DivNoNan", lambda x, y: np.where(y == 0, 0, x / y), TWO, FLOATS)
record("SquaredDifference", lambda x, y: (x - y) ** 2, TWO, NUMBERS)
record(
    "Lerp",
    lambda a, b, w: np.where(abs(w) < 0.5, a + w * (b - a), b - (1 - w) * (b - a)),
    [Sample([3, 5], [5], [3, 1]), Sample([4], [4], 0.25)],
    FLOATS,
    "lerp .lerp",
    **ROUGH,
)
record(
    "Addcmul",
    lambda a, b, c, v=1: a + v * b * c,
    [Sample([3, 5], [5], [3, 1], [1]), Sample([4], [4], [4])],
    FLOATS,
    "addcmul .addcmul",
    **ROUGH,
)
MASK = Draw([67], dtype=np.bool_)
record(
    "MaskedFill",
    lambda x, mask, value: np.where(mask, x.dtype.type(value), x),
    [Sample([13, 67], MASK, 1), Sample([67], MASK, [])],
    ALL,
    "masked_fill .masked_fill",
    [Bad(TypeError, "mask bool", [2], [2], 1)],
)
record(
    "PopulationCount",
    lambda x: np.bitwise_count(x.view(f"u{x.itemsize}")),
    ONE,
    INTEGERS,
    "population_count",
)
record("NextAfter", np.nextafter, [Sample([19], [19])], DOUBLES, "nextafter .nextafter", edges=())


def softplus(x):
    return np.logaddexp(x, 0)


def elu(x, alpha=1.0):
    return np.where(x > 0, x, alpha * np.expm1(x))


def prelu(x, weight):
    return np.where(x > 0, x, x * weight.reshape(-1, *[1] * (x.ndim - 2)))


WIDE = {"domain": (-8, 8), **ROUGH}
for name, reference, spellings, *options in [
    ("ReLU6", lambda x: np.clip(x, 0, 6), "relu6 nn.ReLU6"),
    ("HSigmoid", lambda x: np.clip(x + 3, 0, 6) / 6, "hardsigmoid nn.HSigmoid"),
    ("HSwish", lambda x: x * np.clip(x + 3, 0, 6) / 6, "hardswish nn.HSwish"),
    ("Elu", elu, "elu nn.ELU"),
    ("CeLU", lambda x, alpha: elu(x / alpha) * alpha, "celu", {"alpha": 2.0}),
    ("SeLU", lambda x: 1.0507009873554805 * elu(x, 1.6732632423543772), "selu nn.SeLU"),
    ("Softplus", softplus, ""),
    (
        "softplus",
        lambda x, beta: np.where(x * beta > 20, x, softplus(x * beta) / beta),
        "",
        {"beta": 3},
    ),
    ("Softsign", lambda x: x / (1 + abs(x)), "softsign nn.Softsign"),
    ("Mish", lambda x: x * np.tanh(softplus(x)), "mish nn.Mish"),
    ("SiLU", lambda x: x * special.expit(x), "silu nn.SiLU"),
    ("FastGeLU", lambda x: x * special.expit(1.702 * x), "FastGelu fast_gelu nn.FastGelu"),
    (
        "SoftShrink",
        lambda x, lambd: x - np.clip(x, -lambd, lambd),
        "softshrink soft_shrink .soft_shrink",
        {"lambd": 2.0},
    ),
    ("leaky_relu", lambda x: np.where(x > 0, x, 0.2 * x), "nn.LeakyReLU"),
    ("logsigmoid", special.log_expit, "nn.LogSigmoid"),
    ("hardtanh", lambda x: np.clip(x, -1, 1), "nn.Hardtanh"),
]:
    record(name, reference, [Sample([13, 67], **dict(*options))], FLOATS, spellings, **WIDE)
record("PReLU", prelu, [Sample([2, 3, 19], [3]), Sample([19], [1])], FLOATS, "prelu", **WIDE)
