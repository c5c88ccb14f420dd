import numpy as np
from numpy import s_

from . import ALL, Bad, Sample, record


def gather(x, indices, axis, batch_dims=0):
    shared = batch_dims % indices.ndim if batch_dims < 0 else batch_dims
    if not shared:
        return np.take(x, indices, axis)
    return np.stack([gather(*pair, axis % x.ndim - 1, shared - 1) for pair in zip(x, indices)])


record(
    "Gather",
    gather,
    [
        Sample([5, 19], np.int32([[0, 4, 4], [2, 0, 4]]), 0),
        Sample([2, 3, 5], np.int64([[4, 0, 0], [1, 3, 2]]), -1, batch_dims=1),
        Sample([2, 3, 5], np.int64([[2, 0], [1, 1]]), 1, batch_dims=-1),
        Sample([3, 5], np.uint8([4, 1]), 1),
        Sample([5], np.int32([-1, -5]), 0),
        Sample([5], np.array(3), 0),
        Sample([5, 3], np.int32([]), 0),
        Sample([257, 67], np.arange(2001) ** 2 % 257, 0),
    ],
    ALL,
    "GatherV2 gather .gather",
    [
        Bad(IndexError, "5", [5], np.int32([0, 5]), 0),
        Bad(IndexError, "-6", [5], np.int32([-6]), 0),
        Bad(IndexError, "0", [0, 3], np.int32([0]), 0),
        Bad(TypeError, "indices float32", [5], [2], 0),
        Bad(ValueError, "axis [-1, 1)", [5], np.int32([0]), 1),
        Bad(ValueError, "batch_dims", [2, 5], np.int32([0, 1]), 0, batch_dims=1),
        Bad(ValueError, "(2, 5) (3,) agree", [2, 5], np.int32([0, 1, 1]), 1, batch_dims=1),
    ],
)


def read(x, *index):
    return x[index]


def write(x, value, *index):
    x[index] = value
    return x


def write_to_copy(x, value, *index):
    return write(x.copy(), value, *index)


# Each serves arrays and tensors alike. An index is spread out, so that its arrays become inputs.
SUBSCRIPTS = {"x[i]": read, "x[i]=y": write, "copy[i]=y": write_to_copy}

record(
    "x[i]",
    read,
    [
        Sample([5, 7, 19], *s_[1:-1, -2, ::-3]),
        Sample([3, 5, 7], *s_[None, ..., 2:100]),
        Sample([3, 5], 2, -5),
        Sample([3, 5], s_[4:1]),
        Sample([19], s_[100:-100:-2]),
        Sample([], None),
        Sample([0, 3], *s_[:, 1]),
    ],
    bad=[
        Bad(IndexError, "index 3 range", [3], 3),
        Bad(IndexError, "index -4 range", [3], -4),
        Bad(IndexError, "2 indices rank 1", [3], 0, 0),
        Bad(IndexError, "one ellipsis", [3], ..., ...),
        Bad(IndexError, "float index", [3], 1.5),
        Bad(ValueError, "step zero", [3], s_[::0]),
        Bad(TypeError, "slice ints float", [3], s_[0.5:]),
    ],
)
record(
    "x[i]",
    read,
    [
        Sample([5, 19], np.int32([[0, 4, 4], [-1, 0, 2]]), s_[1::2]),
        Sample([3, 5, 7], np.int64([[2], [0]]), s_[:], np.int32([6, 0, 6])),
        Sample([3, 5, 7], s_[:], np.int32([4, 1]), np.uint8([0, 3])),
        Sample([3, 5, 7], 1, s_[:], np.int32([4, 1])),
        Sample([3, 5], ..., np.array(2), None),
        Sample([3, 5], np.int32([])),
        Sample([3, 5, 2], np.arange(15).reshape(3, 5) % 4 == 1),
        Sample([3, 5, 2], np.int32([2, 0]), ..., np.array([True, True])),
        Sample([3, 5], s_[1:], np.zeros(5, bool)),
        Sample([3, 5], s_[:], True),
        Sample([3, 5], np.array(False)),
    ],
    bad=[
        Bad(IndexError, "3", [3], np.int32([0, 3])),
        Bad(IndexError, "(2,) (3,) broadcast", [3, 3], np.int32([0, 1]), np.int32([0, 1, 2])),
        Bad(IndexError, "mask (2,) (3,)", [3], np.array([True, False])),
        Bad(IndexError, "integers Float32", [3], np.float32([0])),
    ],
)

WRITES = [
    Sample([5, 19], [3, 1], *s_[1:-1, ::-3]),
    Sample([5, 19], [2, 9], np.int32([4, -5]), s_[1::2]),
    Sample([3, 5], 2, 1),
    Sample([3, 5, 7], [5], np.int32([2, 0]), s_[:], np.int64([6, 6])),
    Sample([], [], ...),
    Sample([3, 5], [5], s_[2:2]),
    Sample([3, 5], [], np.array([True, False, True])),
    Sample([3, 5], [3, 2], s_[:], np.arange(5) % 3 == 0),
]
BAD_WRITES = [
    Bad(ValueError, "(2,) (5,) broadcast", [3, 5], [2], 0),
    Bad(IndexError, "index 3 range", [3], 1, 3),
    Bad(IndexError, "3", [3], 1, np.int32([0, 3])),
    Bad(TypeError, "Tensor number None", [3], None, 0),
]
record("x[i]=y", write_to_copy, WRITES, bad=BAD_WRITES, writes=True)
# An input that is overwritten has no gradient, but a copy of it has.
record("copy[i]=y", write_to_copy, WRITES)
record(
    "SparseGatherV2",
    gather,
    [Sample([5, 3], np.int32([[0, 4, 4], [2, -1, 4]]), 0), Sample([3, 5], np.int64([4, 1]), 1)],
    ALL,
    "",
    [Bad(IndexError, "5", [5], np.int32([0, 5]), 0)],
)
