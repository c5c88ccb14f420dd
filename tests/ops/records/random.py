"""Only rates that leave nothing to chance have a reference. The rest are in test_random.py."""

import numpy as np

from . import FLOATS, Bad, Sample, record


def dropout(x, keep_prob):
    mask = np.full_like(x, round(keep_prob))
    return np.where(mask, x, 0.0), mask


record(
    "Dropout",
    dropout,
    [Sample(shape, keep_prob=1.0) for shape in ([13, 67], [], [0, 3])]
    + [Sample([19], keep_prob=1e-30)],
    FLOATS,
    bad=[
        Bad(ValueError, "keep_prob (0, 1] 0.0", [2], keep_prob=0.0),
        Bad(ValueError, "keep_prob 1.5", [2], keep_prob=1.5),
        Bad(TypeError, "Seed0 int", [2], Seed0=0.5),
    ],
)
record(
    "dropout",
    lambda x, **settings: x,
    [Sample([19], p=0), Sample([19], training=False)],
    bad=[Bad(ValueError, "'p' [0, 1)", [2], p=1.0)],
)
