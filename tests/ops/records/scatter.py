import functools

import numpy as np

from . import (
    ALL,
    NUMBERS,
    ROUGH,
    Bad,
    Sample,
    positions,
    record,
)

ROWS, PLACES = np.int32([[2, 0], [2, 3]]), np.int32([[1, 2], [0, 0], [1, 2]])
UFUNCS = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "Max": np.maximum,
    "Min": np.minimum,
}


def scattered(x, index, updates, kind="Update"):
    x = x.copy()
    if kind == "Update":
        x[index] = updates
    elif kind == "Div" and x.dtype != float:
        x = np.trunc(scattered(x.astype(float), index, updates, kind)).astype(x.dtype)
    else:
        UFUNCS[kind].at(x, index, updates)
    return x


def by_rows(kind, x, at, updates):
    return [scattered(x, at, updates, kind)] * 2


def by_places(kind, x, at, updates):
    return scattered(x, tuple(at.T), updates, kind)


for kind in ("Update", *UFUNCS):
    options = {"dtypes": ALL if kind == "Update" else NUMBERS, "domain": (0.5, 2.5), **ROUGH}
    states, snake = {"states": [0], "differentiable": False}, kind.lower()
    outside = [Bad(IndexError, "index 3", [3, 2], np.int32([3]), [1, 2])]
    samples = [Sample([4, 19], ROWS, [2, 2, 19])]
    record(
        f"Scatter{kind}",
        functools.partial(by_rows, kind),
        samples,
        spellings=f"scatter_{snake}",
        bad=outside,
        **options,
        **states,
    )
    samples, reference = [Sample([2, 3, 5], PLACES, [3, 5])], functools.partial(by_places, kind)
    record(
        f"ScatterNd{kind}",
        lambda *x, once=reference: [once(*x)] * 2,
        samples,
        spellings=f"scatter_nd_{snake}",
        **options,
        **states,
    )
    record(
        f"TensorScatter{kind}", reference, samples, spellings=f"tensor_scatter_{snake}", **options
    )

# The product of the divisors does not fit the dtype.
record(
    "TensorScatterDiv",
    lambda x, at, updates: by_places("Div", x, at, updates).astype(x.dtype),
    [
        Sample(np.array([x], dtype), np.int32([[0], [0]]), np.array(divisors, dtype))
        for dtype, x, divisors in [
            (np.uint8, 200, [13, 20]),
            (np.int8, -128, [-16, 8]),
            (np.float32, 1e30, [1e20, 1e20]),
        ]
    ],
    differentiable=False,
    edges=(),
)
record(
    "ScatterNd",
    lambda at, updates, shape: by_places("Add", np.zeros(shape, updates.dtype), at, updates),
    [Sample(PLACES, [3, 5], (2, 3, 5))],
    NUMBERS,
    "scatter_nd",
    [Bad(ValueError, "updates shape", PLACES, [2], (2, 3))],
    **ROUGH,
)
record(
    "GatherNd",
    lambda x, at: x[tuple(at.T)],
    [Sample([2, 3, 19], PLACES)],
    ALL,
    "gather_nd .gather_nd",
    [Bad(IndexError, "index 2", [2, 2], PLACES)],
)
ELEMENTS = positions((3, 7), 5, -5)
record(
    "GatherD",
    lambda x, axis, at: np.take_along_axis(x[:3], at, axis),
    [Sample([4, 5], 1, ELEMENTS)],
    ALL,
    "gather_elements .gather_elements",
    [Bad(ValueError, "axis least", [2, 5], 1, ELEMENTS)],
)
record(
    "index_select",
    lambda x, axis, at: x.take(at, axis),
    [Sample([3, 5], 1, ROWS[1])],
    ALL,
    ".index_select",
)
record(
    "EmbeddingLookup",
    lambda x, at, offset: np.concatenate([x, np.zeros_like(x)])[at - offset],
    [Sample([2, 5], ROWS, 1)],
)


def by_elements(x, at, updates, axis=1, reduction="none"):
    return scattered(
        x, (np.arange(3)[:, None], at), updates, "Add" if reduction == "add" else "Update"
    )


samples = [
    Sample([4, 5], ELEMENTS, [3, 7], axis=1),
    Sample([3, 5], ELEMENTS, [3, 7], axis=1, reduction="add"),
]
record("TensorScatterElements", by_elements, samples, ALL, "tensor_scatter_elements", **ROUGH)
record(
    "scatter",
    lambda x, axis, at, source: by_elements(x, at, source[:3, :7]),
    [Sample([4, 5], 1, ELEMENTS, [4, 8])],
    ALL,
    ".scatter",
)
record(
    "IndexFill",
    lambda x, axis, at, value: scattered(x, (..., at), value),
    [Sample([3, 5], 1, np.int32([-1, 0]), 1)],
    ALL,
    "index_fill .index_fill",
)
record(
    "IndexAdd",
    lambda x, at, y, axis: [scattered(x, (..., at), y, "Add")] * 2,
    [Sample([3, 5], ROWS.ravel(), [3, 4], axis=1)],
    NUMBERS,
    "index_add .index_add",
    states=[0],
    differentiable=False,
    **ROUGH,
)
for kind in ("Update", "Add", "Sub"):
    samples = [Sample([4, 5], [2, 5], indices=(3, -3))]
    record(
        f"Inplace{kind}",
        lambda x, v, indices, kind=kind: scattered(x, list(indices), v, kind),
        samples,
        NUMBERS,
        f"inplace_{kind.lower()}",
        **ROUGH,
    )


def segments(reduce, x, ids, count):
    return np.array([reduce(x[ids == number], 0) for number in range(count)], x.dtype)


for name, reduce in (("Sum", np.sum), ("Prod", np.prod), ("Max", np.max), ("Min", np.min)):
    record(
        f"UnsortedSegment{name}",
        functools.partial(segments, reduce),
        [Sample([5, 3], np.int32([1, -1, 0, 1, 2]), 3)],
        NUMBERS,
        f"unsorted_segment_{name.lower()}",
        [Bad(ValueError, "num_segments", [1], np.int32([3]), 3)],
        **ROUGH,
    )
record(
    "Bincount",
    lambda x, size, weights: segments(np.sum, weights, x, size),
    [Sample(positions(19, 6), 5, [19])],
    NUMBERS,
    bad=[Bad(ValueError, "negative", np.int32([-1]), 3, [1])],
    **ROUGH,
)
record(
    "bincount",
    lambda x: np.bincount(x).astype(np.float32),
    [Sample(positions(19, 6))],
    spellings=".bincount",
)
