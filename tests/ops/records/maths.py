import math

import numpy as np

from . import (
    ALL,
    BAD_BINARY,
    BAD_UNARY,
    BINARY,
    BOOL,
    FLOATS,
    INTEGERS,
    NUMBERS,
    UNARY,
    Bad,
    Draw,
    Sample,
    real,
    record,
)


def unary(name, reference, dtypes, spellings, **options):
    record(name, reference, UNARY, dtypes, spellings, BAD_UNARY, **options)


def binary(name, reference, dtypes, spellings="", **options):
    record(name, reference, BINARY, dtypes, spellings, BAD_BINARY, **options)


def is_float(a, b):
    return np.result_type(a, b).kind == "f"


def truncated(a, b):
    if is_float(a, b):
        return np.trunc(a / b)
    return a // b + ((a % b != 0) & ((a < 0) != (b < 0)))


def power(base, exponent):
    if is_float(base, exponent):
        return np.power(base, exponent)
    whole = np.power(base, np.where(exponent < 0, exponent % 2, exponent).astype(base.dtype))
    return np.where((exponent < 0) & (abs(base) != 1), 0, whole)


def divide(a, b, rounding_mode=None):
    return {None: real(np.divide), "trunc": truncated, "floor": np.floor_divide}[rounding_mode](
        a, b
    )


BITS = INTEGERS + BOOL
POSITIVE = (0.25, 4)

binary("Add", np.add, ALL, "TensorAdd add tensor_add .add +")
binary("Sub", np.subtract, NUMBERS, "sub subtract .sub .subtract -")
binary("Mul", np.multiply, ALL, "mul multiply .mul .multiply *")
binary("Div", real(np.divide), ALL, "div true_divide .div .divide .true_divide /")
binary("RealDiv", lambda a, b: a / b if is_float(a, b) else truncated(a, b), NUMBERS)
binary("TruncateDiv", truncated, NUMBERS, "truncate_div")
binary(
    "FloorDiv",
    np.floor_divide,
    NUMBERS,
    "floor_div floordiv tensor_floordiv floor_divide .floor_divide //",
)
binary(
    "FloorMod", np.mod, NUMBERS, "floor_mod floormod tensor_mod numpy.mod remainder .remainder %"
)
binary("Mod", np.fmod, NUMBERS, "fmod truncate_mod .fmod")
binary("Maximum", np.maximum, ALL, "maximum .maximum")
binary("Minimum", np.minimum, ALL, "minimum .minimum")
binary("Equal", np.equal, ALL, "equal eq .equal .eq ==")
binary("NotEqual", np.not_equal, ALL, "not_equal ne .not_equal .ne !=")
binary("Less", np.less, ALL, "less lt tensor_lt .less .lt <")
binary("LessEqual", np.less_equal, ALL, "less_equal le tensor_le .less_equal .le <=")
binary("Greater", np.greater, ALL, "greater gt tensor_gt .greater .gt >")
binary("GreaterEqual", np.greater_equal, ALL, "greater_equal ge tensor_ge .greater_equal .ge >=")
binary("BitwiseAnd", np.bitwise_and, BITS, "bitwise_and .bitwise_and &")
binary("BitwiseOr", np.bitwise_or, BITS, "bitwise_or .bitwise_or |")
binary("BitwiseXor", np.bitwise_xor, BITS, "bitwise_xor .bitwise_xor ^")
binary("LogicalAnd", np.logical_and, BOOL + NUMBERS, "logical_and .logical_and")
binary("LogicalOr", np.logical_or, BOOL + NUMBERS, "logical_or .logical_or")

unary("Neg", np.negative, NUMBERS, "neg .neg -")
unary("Abs", np.abs, ALL, "abs absolute .abs .__abs__")
unary("Square", lambda x: x * x, ALL, "square .square")
unary("Floor", lambda x: np.floor(x) if x.dtype == float else x, NUMBERS, "floor .floor")
unary("Reciprocal", real(np.reciprocal), ALL, "reciprocal .reciprocal", domain=POSITIVE)
unary("Sqrt", real(np.sqrt), ALL, "sqrt .sqrt", domain=POSITIVE)
unary("Rsqrt", real(lambda x: 1 / np.sqrt(x)), ALL, "rsqrt .rsqrt", domain=POSITIVE)
unary("Exp", real(np.exp), ALL, "exp tensor_exp .exp")
unary("Log", real(np.log), ALL, "log .log", domain=POSITIVE)
unary("Erf", real(np.vectorize(math.erf, [float])), ALL, "erf .erf")
unary("Sin", real(np.sin), ALL, "sin .sin", edges=FLOATS)
unary("Cos", real(np.cos), ALL, "cos .cos", edges=FLOATS)
unary("Tan", real(np.tan), ALL, "tan .tan", edges=FLOATS, domain=(-1.5, 1.5))
unary("Tanh", real(np.tanh), ALL, "tanh .tanh")
unary("Sigmoid", real(lambda x: 1 / (1 + np.exp(-x))), ALL, "sigmoid .sigmoid")
unary("LogicalNot", np.logical_not, BOOL + NUMBERS, "logical_not .logical_not")
record("Invert", np.invert, UNARY, BITS, "invert .invert .bitwise_not numpy.bitwise_not ~")
record("+", lambda x: x, UNARY[:1])

record(
    "Pow",
    lambda base, exponent: power(np.asarray(base, np.result_type(base, exponent)), exponent),
    [Sample(Draw([13, 67], POSITIVE), [13, 67]), Sample(Draw([3, 1], POSITIVE), [5])]
    + [Sample([19], exponent) for exponent in (0, 2, 3, 4, 5)]
    + [Sample(Draw([], POSITIVE), 0.5), Sample(2, [19]), Sample([0], [0])],
    NUMBERS,
    "pow pows .pow **",
    BAD_BINARY,
)
record(
    "div",
    divide,
    [Sample([13, 67], [13, 67], rounding_mode=manner) for manner in ("trunc", "floor", None)],
    NUMBERS,
    ".div .divide",
    [Bad(ValueError, "rounding_mode 'up'", [2], [2], rounding_mode="up")],
)
record(
    "AddN",
    lambda terms: np.sum(terms, 0, terms[0].dtype),
    [Sample([[13, 67]] * 3), Sample([[], []]), Sample([[5]]), Sample([[0, 3]] * 2)],
    ALL,
    "addn",
    [
        Bad(ValueError, "(2, 3) (3,) same", [[2, 3], [3]]),
        Bad(TypeError, "float32 int32", [[2], Draw([2], dtype=np.int32)]),
        Bad(ValueError, "empty", ()),
    ],
    cancels=True,
)
record(
    "Select",
    np.where,
    [
        Sample(Draw([13, 67], dtype=bool), [13, 67], [13, 67]),
        Sample(Draw([3, 1], dtype=bool), [5], [2, 1, 1]),
        Sample(Draw([], dtype=bool), [], []),
        Sample(Draw([0], dtype=bool), [0], []),
        Sample(Draw([19], dtype=bool), [19], 0.5),
    ],
    ALL,
    "select where",
    [
        Bad(TypeError, "condition bool float32", [2], [2], [2]),
        Bad(ValueError, "(2,) (3,) broadcast", Draw([2], dtype=bool), [3], [3]),
    ],
)
