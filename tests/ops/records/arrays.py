import math

import numpy as np

from . import ALL, BAD_UNARY, FLOATS, UNARY, Bad, Draw, Sample, bfloat16, record


def cast(x, target):
    return x.astype(np.float64 if target in FLOATS else target)


def broadcast(x, shape):
    kept = (0,) * (len(shape) - x.ndim) + x.shape
    return np.broadcast_to(x, [old if new == -1 else new for old, new in zip(kept, shape)])


def flatten(x, order="C", start_dim=1, end_dim=-1):
    if x.ndim < 2:
        return x.reshape(x.size)
    x, stop = x.T if order == "F" else x, end_dim % x.ndim + 1
    return x.reshape(*x.shape[:start_dim], math.prod(x.shape[start_dim:stop]), *x.shape[stop:])


def split(x, sizes, axis=0):
    cuts = range(sizes, x.shape[axis], sizes) if isinstance(sizes, int) else np.cumsum(sizes)[:-1]
    return np.split(x, cuts, axis)


record("Identity", np.copy, UNARY, ALL, "identity .copy .clone .contiguous", BAD_UNARY)
record("_ops.arrays.shapes._alias", np.copy, UNARY)
record("Shape", np.shape, UNARY, ALL, "shape")
record("StopGradient", np.copy, UNARY, ALL, "stop_gradient", differentiable=False)
record("ops.operations._inner_ops.GpuConvertToDynamicShape", np.copy, UNARY)
record("ops.operations._inner_ops.ConvertToDynamic", np.copy, UNARY)
record("ops.operations._inner_ops.ErrorOnDynamicShapeInput", np.copy, [Sample([])])
record("TensorShape", lambda x: np.int64(x.shape), UNARY)
record("DynamicShape", lambda x: np.int64(x.shape), UNARY)
record(
    "_transforms.derivatives._basis",
    lambda x: np.eye(x.size, dtype=x.dtype).reshape(x.size, *x.shape),
    [Sample([3, 5]), Sample([]), Sample([0, 2])],
)
record(
    "Cast",
    cast,
    [Sample([13, 67], np.float16), Sample([], np.float64), Sample([0, 3], np.int32)]
    + [Sample([19], target) for target in (bfloat16, np.float32, np.int8, np.int64, np.bool_)]
    + [Sample(Draw([19], (0, 60)), target) for target in (np.uint8, np.uint64)],
    ALL,
    "cast .astype .to",
    [Bad(TypeError, "dst_type dtype", [2], 7)],
    gives=lambda dtype, x, target: target,
    edges=(),
)
record(
    ".astype",
    lambda x, target, copy: cast(x, target),
    [Sample([13, 67], np.float32, copy=False), Sample([], np.float64, copy=False)],
    gives=lambda dtype, x, target: target,
)
record(
    "Reshape",
    np.reshape,
    [
        Sample([6, 35], (5, -1, 2)),
        Sample([3, 5], (15,)),
        Sample([], (1, 1)),
        Sample([1], ()),
        Sample([0, 3], (3, -1)),
    ],
    ALL,
    "reshape .reshape .view",
    [
        Bad(ValueError, "(2, 3) (4,) elements", [2, 3], (4,)),
        Bad(ValueError, "(2, 3) (4, -1)", [2, 3], (4, -1)),
        Bad(ValueError, "(0, 3) (0, -1)", [0, 3], (0, -1)),
        Bad(ValueError, "shape one -1", [2, 3], (-1, -1)),
        Bad(TypeError, "shape int", [2, 3], (2.0, 3)),
    ],
)
record(
    "Flatten",
    lambda x: x.reshape(len(x), math.prod(x.shape[1:])),
    [Sample([3, 5, 7]), Sample([5]), Sample([0, 2, 3]), Sample([2, 0, 3])],
    bad=[Bad(ValueError, "rank ()", [])],
)
record(
    "flatten",
    flatten,
    [
        Sample([3, 5, 7]),
        Sample([2, 3, 4, 5], start_dim=0, end_dim=-2),
        Sample([2, 3, 4], "F", start_dim=0),
        Sample([5]),
        Sample([]),
    ],
    bad=[Bad(ValueError, "start_dim end_dim", [2, 3, 4], start_dim=2, end_dim=1)],
)
record(".flatten", np.ravel, [Sample([3, 5, 7]), Sample([3, 5], "F"), Sample([])])
record(
    "ExpandDims",
    np.expand_dims,
    [Sample([3, 5], 1), Sample([3, 5], -1), Sample([], 0), Sample([0, 3], -3)],
    ALL,
    "expand_dims unsqueeze .expand_dims .unsqueeze",
    [Bad(ValueError, "axis [-3, 3) 3", [2, 3], 3)],
)
record(
    "Squeeze",
    lambda x, axis=None: np.squeeze(
        x, None if axis is None else tuple(n for n in np.atleast_1d(axis) if x.shape[n] == 1)
    ),
    [
        Sample([1, 3, 1, 5]),
        Sample([1, 3, 1, 1], axis=(0, -1)),
        Sample([2, 3, 1], axis=(0, 2)),
        Sample([1, 0], axis=0),
        Sample([1, 1]),
        Sample([]),
    ],
    ALL,
    "squeeze .squeeze",
    [Bad(ValueError, "axis [-2, 2) 2", [2, 3], axis=2)],
)
record(
    "Transpose",
    np.transpose,
    [
        Sample([3, 5, 19], (2, 0, 1)),
        Sample([257, 515], (-1, 0)),
        Sample([0, 3], (1, 0)),
        Sample([5], (0,)),
        Sample([], ()),
    ],
    ALL,
    "transpose permute .transpose .permute",
    [Bad(ValueError, "perm (0, 0)", [2, 3], (0, 0)), Bad(ValueError, "perm (0,)", [2, 3], (0,))],
)
record(".transpose", np.transpose, [Sample([3, 5, 7]), Sample([])])
record(
    "swapaxes",
    np.swapaxes,
    [Sample([3, 5, 7], 0, -1), Sample([3, 5], 1, 1)],
    ALL,
    ".swapaxes swapdims .swapdims .transpose",
    [Bad(ValueError, "axis1 [-2, 2)", [2, 3], 0, 2)],
)
record(
    "BroadcastTo",
    broadcast,
    [
        Sample([3, 1], shape=(2, 3, 19)),
        Sample([1, 5], shape=(4, -1)),
        Sample([], shape=(3,)),
        Sample([], shape=()),
        Sample([1, 3], shape=(0, 3)),
    ],
    ALL,
    "broadcast_to .broadcast_to",
    [
        Bad(ValueError, "(2, 3) (4, 3) broadcast", [2, 3], shape=(4, 3)),
        Bad(ValueError, "(2, 3) (3,) broadcast", [2, 3], shape=(3,)),
        Bad(ValueError, "negative (-1, 3)", [3], shape=(-1, 3)),
    ],
)
record(
    "Split",
    lambda x, axis=0, output_num=1: np.split(x, output_num, axis),
    [Sample([5, 57], axis=-1, output_num=3), Sample([3]), Sample([0, 3], output_num=2)],
    bad=[
        Bad(ValueError, "(5,) 2 equal", [5], output_num=2),
        Bad(ValueError, "output_num positive", [5], output_num=0),
        Bad(ValueError, "rank ()", []),
    ],
)
record(
    "split",
    split,
    [
        Sample([5, 19], 8, 1),
        Sample([7, 3], (2, 0, 5)),
        Sample([3], 5),
        Sample([0, 3], 2),
        Sample([65], 1),
    ],
    ALL,
    ".split",
    [
        Bad(ValueError, "(2, 2) (5,)", [5], (2, 2)),
        Bad(ValueError, "negative -1", [5], (6, -1)),
        Bad(ValueError, "positive 0", [5], 0),
    ],
)
BAD_JOINS = [
    Bad(ValueError, "agree", [[2, 3], [2, 4]]),
    Bad(ValueError, "agree", [[2, 3], [3]]),
    Bad(ValueError, "axis 3", [[2, 3]], axis=3),
    Bad(ValueError, "empty", ()),
    Bad(TypeError, "float32 int32", [[2], Draw([2], dtype=np.int32)]),
]
record(
    "Concat",
    np.concatenate,
    [
        Sample([[5, 19], [5, 1], [5, 33]], axis=-1),
        Sample([[2, 3], [0, 3], [4, 3]]),
        Sample([[0], [0]]),
        Sample([[5]]),
    ],
    ALL,
    "concat cat",
    [*BAD_JOINS, Bad(ValueError, "rank ()", [[], []])],
)
record(
    "Stack",
    np.stack,
    [Sample([[5, 19]] * 3, axis=1), Sample([[3]] * 2, axis=-1), Sample([[], []]), Sample([[0]])],
    ALL,
    "stack",
    BAD_JOINS,
)
record(
    "Fill",
    lambda target, shape, value: np.full(shape, cast(np.asarray(value), target)),
    [
        Sample(np.float32, (3, 19), []),
        Sample(np.float64, (), 0.1),
        Sample(np.int64, (5,), 2**53 + 1),
        Sample(np.bool_, (0, 3), True),
    ],
    ALL,
    "fill",
    [Bad(ValueError, "shape negative", np.float32, (-1,), 0)],
    gives=lambda dtype, target, shape, value: target,
)


def constant(word, make, make_like):
    record(
        word,
        lambda shape, dtype=np.float32: make(shape, dtype),
        [Sample((3, 19)), Sample(5, np.int8), Sample((), np.bool_), Sample((0, 3), np.float16)],
        spellings=word.lower(),
        bad=[Bad(ValueError, "negative (2, -1)", (2, -1)), Bad(TypeError, "int 2.5", 2.5)],
    )
    samples = [*UNARY[:3], Sample([5], np.int32)]
    record(f"{word}Like", make_like, samples, ALL, f"{word.lower()}_like", BAD_UNARY)


constant("Zeros", np.zeros, np.zeros_like)
constant("Ones", np.ones, np.ones_like)
record(
    ".view",
    lambda x, dtype: x.view(dtype),
    [Sample(np.int32([[1, -2], [3, 300]]), dtype) for dtype in (np.int16, np.uint32, np.int64)],
    bad=[Bad(ValueError, "bytes multiple", np.int8([1, 2, 3]), np.int16)],
    edges=(),
)
