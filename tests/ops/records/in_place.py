"""The methods that end in an underscore, which write their result over the tensor."""

import numpy as np
from scipy import special

from . import ALL, FLOATS, NUMBERS, ROUGH, Bad, Sample, positions, positive, record


def in_place(name, reference, samples, dtypes=FLOATS, spellings="", bad=(), **options):
    record(f".{name}_", reference, samples, dtypes, spellings, bad, writes=True, **options)


def changed(x, change):
    change(x := x.copy())
    return x


def scattered(x, dim, index, src=None, value=None, reduce=None):
    x, src = x.copy(), np.broadcast_to(value if src is None else src, index.shape)
    for place in np.ndindex(index.shape):
        target = (*place[:dim], index[place], *place[dim + 1 :])
        x[target] = {
            None: src[place],
            "add": x[target] + src[place],
            "multiply": x[target] * src[place],
        }[reduce]
    return x


ONE, TWO = [Sample([3, 19])], [Sample([3, 19], [19]), Sample([19], 2)]
SCALED = [*TWO, Sample([19], [19], alpha=2)]
NARROWING = [
    Bad(TypeError, "int32 float32", np.int32([1, 2]), 1.5),
    Bad(ValueError, "broadcast", [3], [2, 3]),
]
in_place(
    "add",
    lambda x, y, alpha=1: x + y if alpha == 1 else x + alpha * y,
    SCALED,
    ALL,
    bad=NARROWING,
    edges=FLOATS,
)
in_place("sub", lambda x, y, alpha=1: x - alpha * y, SCALED, NUMBERS, bad=NARROWING, edges=FLOATS)
in_place("mul", np.multiply, TWO, ALL, bad=NARROWING)
in_place("floor_divide", np.floor_divide, TWO, NUMBERS, edges=())
in_place("remainder", np.remainder, TWO, NUMBERS, edges=())
in_place("floor", np.floor, ONE, NUMBERS)
in_place("sign", lambda x: x if x.dtype == bool else np.sign(x), ONE, ALL)
in_place("clamp", np.clip, [Sample([3, 19], 1, 2)], NUMBERS, "clamp_")
in_place("div", np.divide, TWO)
in_place("exp", np.exp, ONE)
in_place("log", np.log, [Sample(positive([3, 19]))])
in_place("tanh", np.tanh, ONE, spellings="tanh_")
in_place("sigmoid", special.expit, ONE)
in_place(
    "addmm",
    lambda x, a, b, beta: beta * x + a @ b,
    [Sample([3, 5], [3, 4], [4, 5], beta=0.5)],
    **ROUGH,
)
in_place("copy", lambda x, y: np.broadcast_to(y, x.shape), TWO[:1], ALL)
in_place("fill", np.full_like, [Sample([3, 19], 1)], ALL)
in_place("zero", np.zeros_like, ONE, ALL, "zero_")
in_place(
    "fill_diagonal",
    lambda x, value: changed(x, lambda x: np.fill_diagonal(x, value)),
    [Sample([3, 4], 2)],
    NUMBERS,
)
in_place(
    "masked_fill",
    lambda x, mask, value: np.where(mask, np.full_like(x, value), x),
    [Sample([2, 3], np.bool_([1, 0, 1]), 1)],
    ALL,
)
in_place(
    "index_fill",
    lambda x, dim, at, value: changed(x, lambda x: x.__setitem__(at, value)),
    [Sample([4, 3], 0, np.int32([3, 1]), 1)],
    ALL,
)
in_place(
    "index_add",
    lambda x, dim, at, y, alpha: changed(x, lambda x: np.add.at(x, at, alpha * y)),
    [Sample([4, 3], 0, np.int32([3, 1, 3]), [3, 3], alpha=2)],
    NUMBERS,
    **ROUGH,
)
PLACES = [3, 5], 1, positions((3, 4), 5)
in_place(
    "scatter",
    scattered,
    [Sample(*PLACES, [3, 4]), Sample(*PLACES, value=2, reduce="multiply")],
    ALL,
)
in_place(
    "scatter_add",
    lambda *inputs: scattered(*inputs, reduce="add"),
    [Sample(*PLACES, [3, 4])],
    ALL,
    **ROUGH,
)
