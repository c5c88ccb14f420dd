"""Stacking and splitting by convention, copies with a part replaced, and positions."""

import itertools

import numpy as np
from scipy import linalg

from . import ALL, FLOATS, NUMBERS, ROUGH, Bad, Sample, record


def placed(x, index, part, accumulate=False):
    x = x.copy()
    if accumulate:
        np.add.at(x, index, part)
    else:
        x[index] = part
    return x


for name in ("atleast_1d", "atleast_2d", "atleast_3d"):
    record(name, getattr(np, name), [Sample([3]), Sample([])])
record("hstack", np.hstack, [Sample([[2, 3], [2, 1]]), Sample([[2], []])], ALL, "mint.hstack")
record("vstack", np.vstack, [Sample([[2, 3], [3]])], ALL, "row_stack")
record("dstack", np.dstack, [Sample([[2, 3], [2, 3, 2]])], ALL, "mint.dstack")
record(
    "tensor_split",
    np.array_split,
    [Sample([2, 5], 3, axis=1), Sample([5], (3, -4, 9))],
    ALL,
    ".tensor_split",
    [Bad(ValueError, "indices_or_sections positive", [2], 0)],
)
for axis, name in enumerate(("vsplit", "hsplit", "dsplit")):
    samples = [Sample([2, 2, 4], 2), Sample([3, 3, 3], 2)]
    record(name, lambda x, n, axis=axis: np.array_split(x, n, axis), samples, ALL, f".{name}")
for name in ("flipud", "fliplr"):
    record(name, getattr(np, name), [Sample([2, 3])], ALL, f".{name}")
record("block_diag", linalg.block_diag, [Sample([2, 3], [2], [])])
record("cartesian_prod", lambda *x: np.array(list(itertools.product(*x))), [Sample([2], [3])])
record(
    "combinations",
    lambda x, r, repeats: np.array(
        list((itertools.combinations_with_replacement if repeats else itertools.combinations)(x, r))
    ),
    [Sample([4], 2, False), Sample([2], 3, True)],
)
record("IdentityN", lambda x: x, [Sample([[2], [1, 3]])])
record("dyn_shape", lambda x: np.int64(x.shape), [Sample([2, 3])])

MASK, ROWS = np.bool_([1, 0, 1]), np.int32([2, 0, 2])
record(
    ".masked_scatter",
    lambda x, mask, source: placed(x, np.broadcast_to(mask, x.shape), source.ravel()[:4]),
    [Sample([2, 3], MASK, [5, 1])],
    bad=[Bad(TypeError, "mask bool", [2], [2], [2])],
)
record(
    "IndexPut",
    lambda x, values, at, accumulate=0: placed(x, tuple(at), values, accumulate),
    [Sample([3, 3], [1], [ROWS, ROWS]), Sample([3, 2], [3, 2], [ROWS], accumulate=1)],
    **ROUGH,
)
record(
    ".index_copy_",
    lambda x, dim, at, y: placed(x, (slice(None), at), y),
    [Sample([2, 3], 1, ROWS[:2], [2, 2])],
    writes=True,
)
record(
    "slice_scatter",
    lambda x, src, axis, *cut: placed(x, (slice(None), slice(*cut)), src),
    [Sample([2, 6], [2, 2], 1, 1, -1, 2)],
    ALL,
    ".slice_scatter",
    [Bad(ValueError, "shape", [4], [3])],
)
record(
    "select_scatter",
    lambda x, src, axis, index: placed(x, (slice(None), index), src),
    [Sample([2, 3], [2], 1, -1)],
    ALL,
    ".select_scatter",
)
record(
    "diagonal_scatter",
    lambda x, src, *_: placed(x, ([0, 1], slice(None), [1, 2]), src.T),
    [Sample([2, 4, 3], [4, 2], 1, 0, 2)],
    ALL,
    ".diagonal_scatter",
)
record(
    "diag_embed",
    lambda x, offset, *_: np.stack([np.diag(row, offset) for row in x], 1).T,
    [Sample([2, 3], 1, 2, 0)],
)
record("diagflat", np.diagflat, [Sample([2, 2], -1)], ALL, ".diagflat")
record(
    "InplaceIndexAdd",
    lambda x, at, y, axis: placed(x, at, y, True),
    [Sample([3, 2], ROWS, [3, 2], axis=0)],
    NUMBERS,
    "inplace_index_add",
    writes=True,
    **ROUGH,
)
record("InplaceUpdateV2", lambda x, at, v: placed(x, list(at), v), [Sample([3, 2], (2, 0), [2, 2])])
WILD = np.int32([-1, 1, 7])


def taken(x, at, axis=None, mode="clip"):
    at = np.where(at < 0, at + np.size(x, axis), at)
    return np.take(x, at, axis, mode="raise" if axis is None else mode)


record(
    ".take",
    taken,
    [Sample([2, 3], WILD, 0), Sample([2, 4], WILD), Sample([2, 3], WILD, 1, "wrap")],
)
record(
    ".choose",
    lambda at, choices, mode="clip": np.choose(at, choices, mode=mode),
    [Sample(WILD, [[2, 1], [3]]), Sample(WILD, [3, 3], "wrap")],
)

record("argwhere", np.argwhere, [Sample([2, 3]), Sample([])], ALL, ".argwhere")
record("msort", lambda x: np.sort(x, 0), [Sample([3, 2])], ALL, ".msort")
record(
    "bucketize",
    lambda x, limits: np.int32(np.searchsorted(limits, x.astype(float))),
    [Sample([2, 9], (-1, 0.5, 2))],
    bad=[Bad(ValueError, "boundaries ascending", [2], (2, 1))],
)
record(
    "Bucketize",
    lambda x, boundaries: np.int32(np.searchsorted(boundaries, x, "right")),
    [Sample(ROWS, boundaries=(0.0, 1.5, 2.0))],
)
for side, indices in (("Tril", np.tril_indices), ("Triu", np.triu_indices)):
    record(
        f"{side}Indices",
        lambda row, col, offset, indices=indices: np.int32(indices(row, offset, col)),
        [Sample(row=3, col=4, offset=1)],
    )
    record(
        f"{side.lower()}_indices",
        lambda row, col, offset, indices=indices: np.int64(indices(row, offset, col)),
        [Sample(3, 2, -1)],
    )
record(
    "UnravelIndex",
    lambda at, dims: np.int32(np.unravel_index(at, dims)),
    [Sample(np.int32([2, 5]), (3, 2))],
)
record(
    "mint.linspace",
    lambda start, end, steps, dtype=np.float32: np.linspace(start, end, steps).astype(dtype),
    [Sample(0.1, 2, 5), Sample(0, 9, 10, dtype=np.int64), Sample(1, 2, 0), Sample(1, 2, 1)],
)
record("logspace", lambda *x: np.float32(np.logspace(*x[:3], base=x[3])), [Sample(-1, 3, 5, 2)])
record(
    "LogSpace",
    lambda start, end, steps: np.float32(np.logspace(start, end, steps)),
    [Sample(np.array(1), np.array(3), steps=3)],
)
record(
    "RaggedRange",
    lambda *inputs, Tsplits: (np.int64([0, 2, 2, 5]), np.int32([2, 4, 8, 7, 6])),
    [Sample(*np.int32([[2, 5, 8], [5, 5, 5], [2, 1, -1]]), Tsplits=np.int64)],
)
record(
    "mint.trace",
    lambda x: np.trace(x, dtype=None if x.dtype in FLOATS else np.int64),
    [Sample([3, 4])],
    **ROUGH,
)
