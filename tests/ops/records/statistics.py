import numpy as np
from scipy import special

from . import (
    ALL,
    FLOATS,
    NUMBERS,
    ROUGH,
    UNARY,
    Bad,
    Draw,
    Sample,
    positions,
    record,
)


def running(ufunc):
    def reference(x, axis, exclusive=False, reverse=False):
        rows = np.moveaxis(x, axis, 0)[:: -1 if reverse else 1]
        rows = (
            np.concatenate([np.full_like(rows[:1], ufunc.identity), rows[:-1]])
            if exclusive
            else rows
        )
        return np.moveaxis(ufunc.accumulate(rows, dtype=x.dtype)[:: -1 if reverse else 1], 0, axis)

    return reference


RUNS = [Sample([5, 7], 0, exclusive=True, reverse=True), Sample([3, 9], -1), Sample([0, 3], 0)]
record("CumSum", running(np.add), [*RUNS, Sample([2, 1500], 1)], NUMBERS, **ROUGH)
record("CumProd", running(np.multiply), RUNS, NUMBERS, domain=(-1.5, 1.5), **ROUGH)
record(
    "cumsum",
    lambda x, axis: np.cumsum(x, axis, None if x.dtype == bool else x.dtype),
    RUNS[1:2],
    ALL,
    ".cumsum",
    **ROUGH,
)
record(
    "cumprod",
    lambda x, axis: np.cumprod(x, axis, None if x.dtype in FLOATS else np.int64),
    RUNS[1:2],
    ALL,
    ".cumprod",
    domain=(-1.5, 1.5),
    **ROUGH,
)
AXES = [Sample([5, 3, 7], (0, 2)), Sample([3, 9], 1), Sample([0, 3], 0)]
record(
    "ReduceProd",
    lambda x, axis: np.prod(x, axis, x.dtype),
    AXES,
    NUMBERS,
    "prod .prod",
    domain=(-2, 2),
    **ROUGH,
)
record("EuclideanNorm", lambda x, axis: np.sqrt((x * x).sum(axis)), AXES[:2], FLOATS, **ROUGH)
MOMENTS = [Sample([5, 3, 7], (0, 2), ddof=1, keepdims=True), Sample([3, 9])]
record("var", np.var, MOMENTS, FLOATS, ".var", **ROUGH)
record("std", np.std, MOMENTS, FLOATS, ".std", **ROUGH)
record("logsumexp", special.logsumexp, AXES[:2], FLOATS, ".logsumexp", cancels=True)


def extreme(find):
    def reference(x, axis=0, keep_dims=False):
        places = find(x, axis, keepdims=True)
        found = places, np.take_along_axis(x, places, axis)
        return [part if keep_dims else part.squeeze(axis) for part in found]

    return reference


for name, find in (("Max", np.argmax), ("Min", np.argmin)):
    record(
        f"Arg{name}WithValue",
        extreme(find),
        [Sample([13, 67], axis=1), Sample([3, 4], keep_dims=True)],
    )
    record(
        name.lower(), lambda x, axis, find=find: extreme(find)(x, axis)[::-1], [Sample([13, 67], 1)]
    )

record(
    "norm",
    lambda x, ord=None, dim=None, keepdim=False: np.linalg.norm(x, ord, dim, keepdim),
    [Sample([3, 19], 3, 1, True), Sample([2, 3, 4]), Sample([7], np.inf), Sample([7], 1)]
    + [Sample([2, 3, 4], order, (2, 1)) for order in ("fro", "nuc", 2, -1, np.inf)],
    FLOATS,
    ".norm numpy.norm",
    [Bad(ValueError, "ord matrix", [2, 2], 3)],
    **ROUGH,
)
record(
    "LpNorm",
    lambda x, axis, p: np.linalg.norm(x, p, axis),
    [Sample([3, 19], axis=1, p=3)],
    FLOATS,
    **ROUGH,
)
record(
    "L2Normalize",
    lambda x, axis: x / np.maximum(np.linalg.norm(x, 2, axis, True), 0.01),
    [Sample([3, 19], axis=1), Sample(Draw([3, 5], (-0.002, 0.002)), axis=0)],
    FLOATS,
    **ROUGH,
)
record("L2Loss", lambda x: (x * x).sum() / 2, UNARY[:1], FLOATS, **ROUGH)
record(
    "SquareSumAll", lambda *x: [(y * y).sum() for y in x], [Sample([3, 5], [3, 5])], FLOATS, **ROUGH
)


def renorm(x, p, dim, maxnorm):
    sizes = np.linalg.norm(x, p, 1 - dim, True)
    return np.where(sizes > maxnorm, x * maxnorm / (sizes + 1e-7), x)


record("Renorm", renorm, [Sample([9, 5], p=1, dim=0, maxnorm=7.0)], FLOATS, **ROUGH)
record("renorm", renorm, [Sample([9, 5], 2, 1, 5.0)], FLOATS, ".renorm", **ROUGH)


def distances(a, b, p=2.0):
    return np.linalg.norm(a[..., None, :] - b[..., None, :, :], p, -1)


record(
    "Cdist",
    distances,
    [Sample([2, 3, 5], [2, 4, 5]), Sample([3, 5], [4, 5], p=3.0), Sample([3, 35], [2, 35])],
    FLOATS,
    "cdist",
    **ROUGH,
)
record(
    "cosine_similarity",
    lambda a, b: (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1),
    [Sample([3, 19], [1, 19])],
    FLOATS,
    **ROUGH,
)
record(
    "clip_by_global_norm",
    lambda xs, most: [x * most / max(most, np.sqrt(sum((y * y).sum() for y in xs))) for x in xs],
    [Sample([[3, 5], [7]], 2.0), Sample([[3]], 100.0)],
    FLOATS,
    **ROUGH,
)
record(
    "nn.ClipByNorm",
    lambda x, most, axis: x * most / np.maximum(most, np.linalg.norm(x, 2, axis, True)),
    [Sample([9, 5], 4.0, axis=1)],
    FLOATS,
    **ROUGH,
)


def order(x, axis=-1, descending=False):
    ranks = np.unique(x, return_inverse=True)[1].reshape(x.shape)
    places = np.argsort(-ranks if descending else ranks, axis, kind="stable")
    return np.take_along_axis(x, places, axis), places.astype(np.int32)


SORTS = [Sample([5, 67], descending=True), Sample([7, 3], axis=0), Sample([0, 3]), Sample([1500])]
record("Sort", order, SORTS, ALL, "sort .sort")
record("argsort", lambda x, **options: order(x, **options)[1], SORTS[1:2], ALL, ".argsort")
TOO_MANY = [Bad(ValueError, "size least", [3], 4)]
record(
    "TopK",
    lambda x, k: [y[:, :k] for y in order(x, -1, True)],
    [Sample([5, 67], 3)],
    ALL,
    "topk top_k .topk .top_k",
    TOO_MANY,
)
record(
    "topk",
    lambda x, k, **_: [y[:k] for y in order(x, 0)],
    [Sample([9, 2], 3, dim=0, largest=False)],
    bad=[Bad(ValueError, "'topk' 'k' least", [3], 4)],
)
record(
    "InTopK",
    lambda x, at, k: (x > np.take_along_axis(x, at[:, None], 1)).sum(1) < k,
    [Sample([19, 5], positions(19, 5), k=2)],
    NUMBERS,
    "intopk",
    edges=(),
)
ROWS = np.float32([[-2, -1, -1, 0, 2], [0, 0, 0, 1, 1]])
record(
    "SearchSorted",
    lambda rows, x, right=False: np.array(
        [np.searchsorted(*pair, "right" if right else "left") for pair in zip(rows, x)]
    ),
    [Sample(ROWS, ROWS[::-1].copy()), Sample(ROWS, ROWS[::-1].copy(), right=True)],
    spellings="searchsorted",
    edges=(),
)
REPEATS = np.int32([3, 3, 1, 3, 2, 2, 2])
record(
    "UniqueWithPad",
    lambda x, pad: (np.int32([3, 1, 2, pad, pad, pad, pad]), np.int32([0, 0, 1, 0, 2, 2, 2])),
    [Sample(REPEATS, 9)],
    spellings="unique_with_pad .unique_with_pad",
)
record(
    "unique_consecutive",
    lambda x, *_: (x[[0, 2, 3, 4]], np.int64([0, 0, 1, 2, 3, 3, 3]), np.int64([2, 1, 1, 3])),
    [Sample(REPEATS, True, True), Sample(np.stack([REPEATS, REPEATS], 1), True, True, 0)],
    spellings=".unique_consecutive",
)
record(
    "UniqueConsecutive",
    lambda x, return_counts: (x[[0, 2, 3, 4]], np.int64(0), np.int64([2, 1, 1, 3])),
    [Sample(REPEATS, return_counts=True)],
)


def ascending(x, dim=None, **wanted):
    return np.unique(x, axis=dim, **wanted)


BOTH = {"return_inverse": True, "return_counts": True}
ROWS = np.int32([[2, 1, 2], [0, 5, 0], [2, 1, 2], [2, 0, 2]])
record(
    ".unique",
    ascending,
    [Sample(ROWS, **BOTH), Sample(ROWS, dim=0, **BOTH), Sample(ROWS, dim=1), Sample([7])],
    edges=(),
)
record(
    ".searchsorted",
    lambda *inputs: np.searchsorted(*inputs).astype(np.int32),
    [
        Sample(np.int32([3, 1, 2]), np.float32([2, 2.5, 5]), "right", np.int32([1, 2, 0])),
        Sample(np.int32([1, 2, 3]), 2),
    ],
    spellings="numpy.searchsorted",
)


def clipped_together(tensors, most, norm_type=2.0, **_):
    total = np.linalg.norm(np.concatenate([x.ravel() for x in tensors]), norm_type)
    return [x * min(most / (total + 1e-6), 1) for x in tensors]


record(
    "clip_by_norm",
    clipped_together,
    [
        Sample([[3, 5], [4]], 1.5),
        Sample([[3, 5], []], 100.0, norm_type=2.0, error_if_nonfinite=True),
        Sample([[19], [2]], 0.5, norm_type=np.inf),
    ],
    FLOATS,
    bad=[Bad(ValueError, "finite", [np.float32([np.inf])], 1.0, error_if_nonfinite=True)],
    edges=(),
)
