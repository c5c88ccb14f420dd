import numpy as np

from . import ALL, BOOL, NUMBERS, Bad, Sample, record

WITH_ELEMENTS = [
    Sample([13, 67], 1),
    Sample([5, 3, 19], (0, -1), keep_dims=True),
    Sample([257, 515], 0),
    Sample([257, 515]),
    Sample([3, 1], ()),
    Sample([]),
    Sample([], 0),
    Sample([0, 3], 1),
]
REDUCTIONS = [*WITH_ELEMENTS, Sample([0, 3], 0)]
BAD_AXES = [
    Bad(ValueError, "axis [-2, 2) 2", [2, 3], 2),
    Bad(TypeError, "axis int 1.5", [2, 3], 1.5),
    Bad(TypeError, "keep_dims bool", [2, 3], keep_dims=1),
]
NO_ELEMENTS = Bad(ValueError, "(0, 3) no elements", [0, 3], 0)


def along(function):
    def reference(x, axis=(), keep_dims=False):
        return function(x, axis=None if axis == () or not x.ndim else axis, keepdims=keep_dims)

    return reference


def total(x, **where):
    return x.sum(dtype=x.dtype, **where)


def mean(x, **where):
    count = np.ones(x.shape, int).sum(**where)
    if x.dtype == float:
        return x.sum(**where) / count
    exact = np.asarray(x.astype(object).sum(**where), object)
    size = abs(exact) // np.maximum(count, 1).astype(object)
    return np.where(exact < 0, np.asarray(-size, object), np.asarray(size, object)).astype(x.dtype)


def wide_total(x, dim=None, keepdim=False, dtype=None):
    wide = x.dtype if x.dtype in (float, np.uint64) else np.int64
    return x.astype(dtype or wide).sum(dim, dtype or wide, keepdims=keepdim)


record("ReduceSum", along(total), REDUCTIONS, ALL, "reduce_sum", BAD_AXES, cancels=True)
record(
    "ReduceSum",
    lambda x, axis, skip_mode: total(x, axis=axis),
    [Sample([3, 5], (), skip_mode=True), Sample([3, 5], 1, skip_mode=True)],
    cancels=True,
)
record(
    "ReduceMean", along(mean), REDUCTIONS, NUMBERS, "mean reduce_mean .mean", BAD_AXES, cancels=True
)
BAD_EXTREMES = [*BAD_AXES, NO_ELEMENTS]
record("ReduceMax", along(np.max), WITH_ELEMENTS, ALL, "amax reduce_max .amax", BAD_EXTREMES)
record("ReduceMin", along(np.min), WITH_ELEMENTS, ALL, "amin reduce_min .amin", BAD_EXTREMES)
# Rows are short, or nearly every one of them would give the same answer.
TRUTHS = [Sample([67, 2], 1), *REDUCTIONS]
record("ReduceAny", along(np.any), TRUTHS, BOOL + NUMBERS, "any .any", BAD_AXES)
record("ReduceAll", along(np.all), TRUTHS, BOOL + NUMBERS, "all .all", BAD_AXES)

record(
    "sum",
    wide_total,
    [Sample([13, 67], dim=1), Sample([3, 5], dim=0, keepdim=True), Sample([5], dtype=np.int8)],
    spellings=".sum",
    cancels=True,
)
record(
    ".sum",
    lambda x, axis, keepdims, initial: wide_total(x, axis, keepdims) + initial,
    [Sample([13, 67], axis=1, keepdims=True, initial=2)],
    cancels=True,
)


def extreme(word, values, positions):
    record(
        f"Arg{word}",
        lambda x, axis=-1, output_type=np.int32: positions(x, axis).astype(output_type),
        [
            Sample([13, 67]),
            Sample([5, 3, 19], axis=1, output_type=np.int64),
            Sample([2, 70001]),
            Sample([]),
            Sample([0, 3]),
        ],
        bad=[
            Bad(ValueError, "axis [-2, 2) -3", [2, 3], axis=-3),
            Bad(ValueError, "(3, 0) no elements", [3, 0]),
            Bad(ValueError, "output_type float32", [3], output_type=np.float32),
        ],
    )
    record(
        f"arg{word}",
        lambda x, dim=None, keepdim=False: positions(
            x, dim, keepdims=keepdim and dim is not None
        ).astype(np.int64 if word == "max" else np.int32),
        [Sample([13, 67], 1, True), Sample([3, 5]), Sample([3, 5], keepdim=True), Sample([])],
        spellings=f".arg{word}",
    )

    def method(x, axis=None, keepdims=False, dim=None, return_indices=False):
        axis = axis if dim is None else dim
        found = values(x, axis, keepdims=keepdims), positions(x, axis, keepdims=keepdims)
        return found if return_indices or dim is not None else found[0]

    samples = [Sample([13, 67], dim=1), Sample([13, 67], 1, True, return_indices=True)]
    record(f".{word}", method, [*samples, Sample([13, 67], axis=1), Sample([3, 5])])


extreme("max", np.max, np.argmax)
extreme("min", np.min, np.argmin)
for name, extreme, position in (("max", np.max, np.argmax), ("min", np.min, np.argmin)):
    record(
        f".arg{name}_with_value",
        lambda x, axis, both=(extreme, position): [find(x, axis) for find in both],
        [Sample([5, 19], 1)],
    )
