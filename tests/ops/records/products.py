import numpy as np

from . import NUMBERS, Bad, Draw, Sample, record


def product(a, b, transpose_a=False, transpose_b=False):
    return (a.mT if transpose_a else a) @ (b.mT if transpose_b else b)


def add_bias(x, bias, data_format="NCHW"):
    return x + bias if data_format == "NHWC" else (x.swapaxes(1, -1) + bias).swapaxes(1, -1)


BAD_FACTORS = [
    Bad(ValueError, "3 columns 4 rows", [2, 3], [4, 5]),
    Bad(ValueError, "rank ()", [], [2, 2]),
    Bad(TypeError, "float32 float16", [2, 2], Draw([2, 2], dtype=np.float16)),
]

record(
    "MatMul",
    product,
    [
        Sample([13, 67], [67, 19]),
        Sample([7, 3], [5, 7], transpose_a=True, transpose_b=True),
        Sample([3, 7], [5, 7], transpose_b=True),
        Sample([7, 1], [7, 5], transpose_a=True),
        Sample([3, 1], [1, 5]),
        Sample([3, 0], [0, 5]),
        Sample([0, 3], [3, 5]),
        Sample([131, 515], [515, 67]),
    ],
    NUMBERS,
    bad=[*BAD_FACTORS, Bad(ValueError, "rank (2, 2, 2)", [2, 2, 2], [2, 2])],
    cancels=True,
)
record(
    "BatchMatMul",
    product,
    [
        Sample([3, 5, 19], [3, 19, 7]),
        Sample([2, 1, 7, 3], [4, 5, 7], transpose_a=True, transpose_b=True),
        Sample([2, 3, 7], [7, 5]),
        Sample([0, 3, 7], [0, 7, 5]),
    ],
    NUMBERS,
    bad=[*BAD_FACTORS, Bad(ValueError, "broadcast", [2, 3, 3], [4, 3, 3])],
    cancels=True,
)
record("bmm", product, [Sample([3, 5, 19], [3, 19, 7])], NUMBERS, ".bmm", cancels=True)
record(
    "matmul",
    np.matmul,
    [Sample([13, 67], [67, 19]), Sample([7], [2, 7, 3]), Sample([2, 3, 7], [7]), Sample([7], [7])],
    NUMBERS,
    ".matmul @",
    BAD_FACTORS,
    cancels=True,
)
record(
    "BiasAdd",
    add_bias,
    [Sample([2, 3, 5, 7], [3]), Sample([5, 19], [19]), Sample([0, 3], [3])],
    NUMBERS,
    "bias_add",
    [
        Bad(ValueError, "bias (1,) (2, 3)", [2, 3], [1]),
        Bad(ValueError, "bias (1, 3) (2, 3)", [2, 3], [1, 3]),
        Bad(ValueError, "rank (3,)", [3], [3]),
        Bad(ValueError, "data_format 'CHWN'", [2, 3], [3], data_format="CHWN"),
    ],
)
record("BiasAdd", add_bias, [Sample([2, 5, 7, 3], [3], data_format="NHWC")], NUMBERS)
record(
    "Dense",
    lambda x, weight, bias=0: x @ weight.T + bias,
    [
        Sample([13, 67], [19, 67], [19]),
        Sample([2, 3, 7], [5, 7]),
        Sample([7], [5, 7], [5]),
        Sample([3, 0], [5, 0], [5]),
    ],
    NUMBERS,
    "dense",
    [
        Bad(ValueError, "3 columns 4 rows", [2, 3], [5, 4]),
        Bad(ValueError, "bias (4,)", [2, 3], [5, 3], [4]),
    ],
    cancels=True,
)
