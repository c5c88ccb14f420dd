"""The functions of `numpy` that are more than another name for an op."""

import numpy as np

from . import ALL, FLOATS, ROUGH, Bad, Sample, record

MASK = np.bool_([[1, 0, 1], [0, 0, 0]])
for name, extreme in (("max", np.max), ("min", np.min)):
    record(
        f"numpy.{name}",
        extreme,
        [Sample([5, 19], 1), Sample([2, 3], axis=1, keepdims=True, initial=0.5, where=MASK)],
        ALL,
        f"numpy.a{name}",
        [Bad(ValueError, "where initial", [2, 3], where=MASK)],
    )
record("numpy.identity", lambda n: np.identity(n, np.float32), [Sample(3)])
record("numpy.empty", lambda shape: np.zeros(shape, np.float32), [Sample((2, 3))])
record(
    "numpy.trace",
    lambda x, *rest: np.trace(
        x, *rest, dtype=None if x.dtype in (*FLOATS, np.uint64) else np.int64
    ),
    [Sample([4, 2, 5], 1, 0, 2), Sample([3, 3])],
    **ROUGH,
)
record(
    "numpy.select",
    lambda masks, choices, default: np.select(
        list(masks), list(choices), np.array(default, choices.dtype)
    ),
    [Sample(np.bool_([[1, 0, 0], [1, 1, 0]]), [2, 3], True)],
)
record(
    "numpy.cumprod",
    lambda x, *axis: np.cumprod(x, *axis, dtype=np.int32 if x.itemsize < 4 else x.dtype),
    [Sample([2, 3]), Sample([3, 4], 1)],
    domain=(-1.5, 1.5),
    **ROUGH,
)
NUMBERED = np.int32([3, 1, 3, 2])
record(
    "numpy.bincount",
    lambda x, length=None, **others: np.bincount(x, **others)[:length].astype(np.float32),
    [Sample(NUMBERED, length=3), Sample(NUMBERED, weights=(1.0, 2.0, 3.0, 4.0), minlength=6)],
)
record(
    "numpy.unique",
    lambda x, _: (np.int32([3, 1, 2]), np.int32([0, 1, 0, 2])),
    [Sample(NUMBERED.reshape(2, 2), True)],
)
