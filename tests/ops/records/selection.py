import numpy as np

from . import ALL, Bad, Sample, record

MASK = np.arange(67) % 3 == 1


def unique(x):
    values, first, numbers = np.unique(x, return_index=True, return_inverse=True, equal_nan=False)
    order = np.argsort(first)
    dtype = np.int64 if x.dtype == np.int64 else np.int32
    return values[order], np.argsort(order)[numbers].reshape(x.shape).astype(dtype)


record(
    "NonZero",
    np.argwhere,
    [Sample([13, 67]), Sample(MASK), Sample([0, 3]), Sample(np.zeros((2, 1, 3), np.float32))],
    ALL,
    "nonzero .nonzero",
    [Bad(ValueError, "input rank", [])],
)
record(
    "nonzero",
    lambda x, as_tuple: np.nonzero(x),
    [Sample([5, 2, 7], as_tuple=True), Sample(MASK, as_tuple=True)],
)
record(
    "MaskedSelect",
    lambda x, mask: np.extract(*np.broadcast_arrays(mask, x)),
    [Sample([13, 67], MASK), Sample([2, 1], MASK), Sample([], np.array(False))],
    ALL,
    "masked_select .masked_select",
    [Bad(TypeError, "mask bool float32", [2], [2]), Bad(ValueError, "(2,) (67,)", [2], MASK)],
)
record(
    "Unique",
    unique,
    [Sample([7, 9]), Sample(np.int32([3, 1, 3, 3, 2, 1])), Sample([0]), Sample([])],
    ALL,
    "unique",
)
