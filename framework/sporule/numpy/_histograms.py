"""Counts of what falls in each bin. Counts are float32, as in MindSpore."""

import math
from typing import Any

import numpy as np

from sporule._core import check
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
from sporule.numpy._arrays import _floats, _ops, asarray
from sporule.numpy._creation import arange, full
from sporule.numpy._indexing import searchsorted
from sporule.numpy._maths import diff
from sporule.numpy._shapes import flip


def bincount(x: Any, weights: Any = None, minlength: int = 0, length: int | None = None) -> Tensor:
    """How often each number occurs, or its total weight. `length` fixes the result's size."""
    weights = None if weights is None else asarray(weights)
    return _ops.bincount(asarray(x), weights, length or minlength)[:length]


@check.arguments
def digitize(x: Any, bins: Any, right: bool = False) -> Tensor:
    """The bin of each element, among edges that ascend or descend."""
    edges, side = asarray(bins), "left" if right else "right"
    check.rank("bins", edges, 1, 1)
    if not edges.size:
        return full(asarray(x).shape, 0)
    descending = edges.size - searchsorted(flip(edges), x, side)
    return _ops.select(edges[0] > edges[-1], descending, searchsorted(edges, x, side))


@check.arguments
def histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> Tensor:
    """The edges of so many equal bins, or else the edges given. As in NumPy, no weight matters."""
    x = _floats(a)
    if isinstance(bins, str):
        check.refuse("bins", "a count or a vector of edges", bins, TypeError)
    if not isinstance(bins, int | np.integer):
        edges = asarray(bins, x.dtype if x.dtype is _dtypes.float64 else None)
        check.rank("bins", edges, 1, 1)
        check.at_least("the count of edges in 'bins'", edges.size, 2)
        if not isinstance(bins, Tensor) and (np.diff(bins) < 0).any():
            check.refuse("bins", "ascending", bins)
        return edges
    count = check.convert("bins", bins, check.Count)
    if range is None:
        range = (x.min(), x.max()) if x.size else (0, 1)
    elif not -math.inf < range[0] <= range[1] < math.inf:
        check.refuse("range", "finite and ascending", range)
    low, high = (asarray(end, _dtypes.float64) for end in range)
    margin = (low == high).double() / 2
    shares = arange(count + 1, dtype=_dtypes.float64) / count
    edges = (low - margin) * (1 - shares) + (high + margin) * shares
    return edges if x.dtype is _dtypes.float64 else edges.float()


@check.arguments
def histogramdd(
    sample: Any, bins: Any = 10, range: Any = None, weights: Any = None, density: bool = False
) -> tuple[Tensor, list[Tensor]]:
    """Counts points in a grid of bins, and gives the edges. A last bin includes its right edge.

    `sample` is a matrix with a row for each point, or a sequence of vectors of coordinates.
    """
    if isinstance(sample, Tensor | np.ndarray):
        points = asarray(sample)
        check.rank("sample", points, 1, 2)
        sample = points.unbind(1) if points.ndim == 2 else [points]
    columns = list(map(_floats, sample))
    bins = [bins] * len(columns) if isinstance(bins, int) else bins
    ranges = [None] * len(columns) if range is None else range
    if not len(bins) == len(ranges) == len(columns):
        check.refuse("bins", f"given, like 'range', for each of {len(columns)} axes", bins)
    grid = [histogram_bin_edges(*axis) for axis in zip(columns, bins, ranges)]
    cells, inside, volumes = asarray(0).long(), asarray(True), asarray(1.0)
    for x, edges in zip(columns, grid):
        count = edges.size - 1
        cells = cells * count + (searchsorted(edges, x, "right") - 1).clamp(0, count - 1)
        inside = inside & (x >= edges[0]) & (x <= edges[-1])
        volumes = volumes[..., None] * diff(edges)
    terms = inside.long() if weights is None else _ops.select(inside, _floats(weights), 0)
    counts = _ops.unsorted_segment_sum(terms, cells, volumes.size).reshape(volumes.shape)
    counts = _floats(counts)
    return counts / counts.sum() / volumes if density else counts, grid


def histogram(
    a: Any, bins: Any = 10, range: Any = None, weights: Any = None, density: bool = False
) -> tuple[Tensor, Tensor]:
    """Counts the elements in each bin, and gives the edges. The last includes its right edge."""
    weights = None if weights is None else asarray(weights).ravel()
    counts, (edges,) = histogramdd([asarray(a).ravel()], [bins], [range], weights, density)
    return counts, edges


def histogram2d(
    x: Any, y: Any, bins: Any = 10, range: Any = None, weights: Any = None, density: bool = False
) -> tuple[Tensor, Tensor, Tensor]:
    """`histogramdd` of points in a plane. More than two `bins` are the edges for both axes."""
    bins = bins if isinstance(bins, int) or len(bins) == 2 else [bins, bins]
    counts, (across, down) = histogramdd([x, y], bins, range, weights, density)
    return counts, across, down
