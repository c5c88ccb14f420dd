import math

import numpy as np

from . import BAD_UNARY, FLOATS, NUMBERS, UNARY, Bad, Draw, Sample, record


def gelu(x, approximate="none"):
    x = np.where(x == -np.inf, -0.0, x)
    if approximate == "tanh":
        return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    return x / 2 * np.vectorize(math.erfc, [float])(-x / math.sqrt(2))


def log_softmax(x, axis=-1):
    axis = axis if x.ndim else None
    shifted = x - x.max(axis, keepdims=True, initial=-np.inf)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


ROWS = [
    Sample([13, 67]),
    Sample([5, 3, 19], axis=1),
    Sample(Draw([3, 5], (990, 1000))),
    Sample([3, 1]),
    Sample([]),
    Sample([0, 3]),
    Sample([3, 0]),
    Sample([3, 70001]),
]
BAD_ROWS = [Bad(ValueError, "axis [-2, 2)", [2, 3], axis=2), Bad(TypeError, "axis", [2], axis=0.5)]

record("ReLU", lambda x: np.maximum(x, 0), UNARY, NUMBERS, "relu .relu", BAD_UNARY)
record("GeLU", lambda x: gelu(x, "tanh"), UNARY, FLOATS, "Gelu", BAD_UNARY, cancels=True)
record(
    "gelu",
    gelu,
    [*UNARY, Sample([19], approximate="tanh")],
    FLOATS,
    bad=[Bad(ValueError, "approximate 'fast'", [2], approximate="fast")],
    cancels=True,
)
record(
    "Softmax",
    lambda x, axis=-1: np.exp(log_softmax(x, axis)),
    [*ROWS, Sample([5, 3, 7], axis=(0, 2))],
    FLOATS,
    "softmax .softmax",
    [*BAD_ROWS, Bad(ValueError, "axis ()", [2], axis=())],
    cancels=True,
)
record("LogSoftmax", log_softmax, ROWS, FLOATS, "log_softmax .log_softmax", BAD_ROWS, cancels=True)
