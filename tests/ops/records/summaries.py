"""Statistics of order, running extremes, counts and distances, and the reductions of `mint`."""

import numpy as np

from . import ALL, FLOATS, NUMBERS, ROUGH, Bad, Sample, record

TIED = np.float32([[3, 1, 3, 1, 2], [0, np.nan, 4, np.nan, 5]])
HOLED = np.float32([[3, np.nan, 2, 1], [7, 5, np.nan, np.nan]])
# For ties, NaN and infinity, where a finite difference means nothing.
NO_SLOPE = {"differentiable": False, "edges": ()}


def median(x, axis=-1, keepdims=False, skips=False):
    count = (x == x).sum(axis, keepdims=True)
    middle = np.where(skips | (count == x.shape[axis]), np.maximum(count - 1, 0) // 2, count)
    at = np.take_along_axis(np.argsort(x, axis, kind="stable"), middle, axis)
    return [y if keepdims else y.squeeze(axis) for y in (np.take_along_axis(x, at, axis), at)]


def running(beats, dtype):
    def reference(x, axis):
        rows = np.moveaxis(x, axis, 0)
        best, at = rows.copy(), np.zeros(rows.shape, dtype)
        for n in range(1, len(rows)):
            wins = beats(rows[n], best[n - 1]) | (rows[n] != rows[n])
            best[n], at[n] = np.where(wins, rows[n], best[n - 1]), np.where(wins, n, at[n - 1])
        return np.moveaxis(best, 0, axis), np.moveaxis(at, 0, axis)

    return reference


def log_totals(x, axis, exclusive=False, reverse=False):
    rows = np.moveaxis(x, axis, 0)[:: -1 if reverse else 1]
    rows = np.concatenate([np.full_like(rows[:1], -np.inf), rows[:-1]]) if exclusive else rows
    return np.moveaxis(np.logaddexp.accumulate(rows)[:: -1 if reverse else 1], 0, axis)


def histogram(x, bins, min=0, max=0):
    counts = np.histogram(x.astype(float), bins, None if min == max else (min, max))[0]
    return counts.astype(x.dtype if x.itemsize >= 4 else np.int32)


def wide(x):
    return x if x.dtype in (np.float64, np.uint64) else x.astype(np.int64)


def pairs(x, p=2.0):
    first, second = np.triu_indices(x.shape[-2], 1)
    return np.linalg.norm(x[..., first, :] - x[..., second, :], p, axis=-1)


def corner(name, reference, sample):
    """A sample of fixed numbers, whose dtype stays as it is."""

    def gives(*_):
        with np.errstate(all="ignore"):
            found = reference(*sample.inputs)
        found = found if isinstance(found, tuple | list) else [found]
        return [np.float32 if x.dtype.kind == "f" else x.dtype for x in found]

    record(name, reference, [sample], gives=gives, **NO_SLOPE)


def call(name, reference, *samples, spellings="", bad=(), **options):
    """A record for every dtype, whose terms may cancel."""
    record(name, reference, samples, ALL, spellings, bad, **ROUGH | options)


record(
    "median",
    median,
    [Sample([3, 6], 1), Sample([2, 3], -1, True)],
    NUMBERS,
    ".median mint.median",
    [Bad(ValueError, "axis", [3], 1)],
)
corner("median", median, Sample(TIED))
record(
    "Median",
    lambda x, global_median: median(x.ravel()),
    [Sample([3, 4], global_median=True)],
    NUMBERS,
)
record(
    "nanmedian",
    lambda x, *rest: median(x, *rest, skips=True),
    [Sample([3, 6], 1), Sample(HOLED)],
    NUMBERS,
    ".nanmedian",
)
for name, quantile in ((".quantile", np.quantile), (".nanquantile", np.nanquantile)):
    record(
        name,
        lambda x, q, axis=None, keepdims=False, f=quantile: f(x, q, axis, keepdims=keepdims),
        [Sample([3, 6], 0.3, 1), Sample([4], 0.5, None, True)],
        FLOATS,
        bad=[Bad(ValueError, "'q'", [3], 1.5)],
        **ROUGH,
    )
    corner(name, quantile, Sample(HOLED, np.float32([0, 0.75, 1]), 1))
record(
    "CountNonZero",
    lambda x, dims=None: np.int64(np.count_nonzero(x, dims)),
    [Sample([3, 6], dims=1), Sample(np.float32([[0, 1], [-0.0, np.nan]]))],
    bad=[Bad(ValueError, "[-1, 1)", [3], dims=1)],
    **NO_SLOPE,
)
record(
    "histc",
    histogram,
    [Sample([3, 6], 4, -2.1, 2.0), Sample([19], 3)],
    NUMBERS,
    ".histc mint.histc",
    [Bad(ValueError, "max min", [3], 4, 2, 1), Bad(ValueError, "bins", [3], 0)],
    **NO_SLOPE,
)
record("Histogram", histogram, [Sample([3, 6], bins=4, min=-2.1, max=2.0)], NUMBERS, **NO_SLOPE)
record(
    "HistogramFixedWidth",
    lambda x, ends, nbins: np.int32(histogram(np.clip(x.astype(float), *ends), nbins, *ends)),
    [Sample([19], np.float32([-1.1, 2]), nbins=4)],
    NUMBERS,
    bad=[Bad(ValueError, "range ascend", [3], np.float32([2, 1]), nbins=2)],
    **NO_SLOPE,
)
for name, reference, spellings in (
    ("max", running(np.greater_equal, np.int64), ".cummax mint.cummax"),
    ("min", running(np.less_equal, np.int32), ".cummin"),
):
    record(f"cum{name}", reference, [Sample([6, 3], 0)], ALL, spellings)
    corner(f"cum{name}", reference, Sample(TIED, -1))
    record(f"Cum{name}", reference, [Sample([6, 3], axis=0)])
record(
    "logcumsumexp",
    log_totals,
    [Sample([2, 5], 1)],
    FLOATS,
    ".logcumsumexp",
    **ROUGH,
)
corner("logcumsumexp", log_totals, Sample(np.float32([-np.inf, -np.inf, -900, 900]), 0))
record(
    "CumulativeLogsumexp",
    log_totals,
    [Sample([2, 5], 1, reverse=True), Sample(np.float32([1, 2]), 0, exclusive=True)],
    FLOATS,
    differentiable=False,
    **ROUGH,
)
call(
    "diff",
    np.diff,
    Sample([3, 5]),
    Sample([3, 2], 2, 0, [1, 2], [2, 2]),
    spellings=".diff mint.diff",
    bad=[Bad(ValueError, "'n'", [3], -1)],
)
call(
    "trapz",
    lambda y, *x, dx=1.0, dim=-1: np.trapezoid(y.astype(float), *x, dx=dx, axis=dim),
    Sample([3, 5], dx=0.5),
    Sample([4, 2], [4], dim=0),
)
call("aminmax", lambda x: (x.min(0), x.max(0)), Sample([3, 5]), spellings=".aminmax")
call(
    "count_nonzero",
    lambda x, axis: np.int32(np.count_nonzero(x, axis)),
    Sample([3, 5], 1),
    spellings=".count_nonzero",
)
call(
    "nansum",
    lambda x, axis: np.nansum(x, axis, np.int64 if x.dtype == bool else x.dtype),
    Sample([3, 5], 1),
    Sample(HOLED, 0),
    spellings=".nansum",
)
call(
    ".sum_to_size",
    lambda x, *_: wide(x).sum((0, 2))[:, None],
    Sample([2, 3, 4], 3, 1),
    bad=[Bad(ValueError, "size broadcasts", [2, 3], 2)],
)
record("nanmean", np.nanmean, [Sample([3, 5], 1), Sample(HOLED, 1)], FLOATS, ".nanmean", **ROUGH)
for name, spread in (("var", np.var), ("std", np.std)):
    record(
        f"{name}_mean",
        lambda x, axis, ddof, f=spread: (f(x, axis, ddof=ddof), x.mean(axis)),
        [Sample([3, 5], 1, 1)],
        FLOATS,
        **ROUGH,
    )
record(
    "ReduceStd",
    lambda x, axis: (x.std(axis, ddof=1), x.mean(axis)),
    [Sample([3, 5], axis=1)],
    FLOATS,
    **ROUGH,
)
call(
    "cov",
    lambda x, correction=1, **weights: np.cov(x, ddof=correction, **weights),
    Sample([3, 5]),
    Sample([5], correction=0),
    spellings=".cov",
)
record(
    "vector_norm",
    lambda x, ord, axis: np.linalg.vector_norm(x, ord=ord, axis=axis),
    [Sample([3, 2, 4], 3, (0, 2))],
    FLOATS,
    "mint.norm",
    **ROUGH,
)
record(
    "matrix_norm",
    lambda x, ord: np.linalg.matrix_norm(x, ord=ord),
    [Sample([3, 2, 4], 1)],
    FLOATS,
    bad=[Bad(ValueError, "axis two", [2, 2], 1, 0)],
    **ROUGH,
)
record("dist", lambda x, y: np.linalg.norm(x - y), [Sample([5], [5])], FLOATS, **ROUGH)
record("pdist", pairs, [Sample([5, 3]), Sample([2, 4, 2], 1.0)], FLOATS, **ROUGH)
record("Pdist", pairs, [Sample([5, 3])], FLOATS, **ROUGH)
