import numpy as np

from . import FLOATS, Bad, Draw, Sample, record
from .activations import log_softmax


def cross_entropy(logits, labels):
    logarithms = log_softmax(logits)
    terms = np.where((labels == 0) & (logarithms == -np.inf), 0, labels * logarithms)
    return -terms.sum(1), np.exp(logarithms) - labels


record(
    "SoftmaxCrossEntropyWithLogits",
    cross_entropy,
    [
        Sample([13, 67], Draw([13, 67], (0, 0.03))),
        Sample(Draw([3, 5], (990, 1000)), [3, 5]),
        Sample([3, 1], [3, 1]),
        Sample([0, 3], [0, 3]),
    ],
    FLOATS,
    bad=[
        Bad(ValueError, "labels (2, 4) (2, 3)", [2, 3], [2, 4]),
        Bad(ValueError, "logits rank 2", [3], [3]),
        Bad(TypeError, "labels float32 int32", [2, 3], Draw([2, 3], dtype=np.int32)),
    ],
    cancels=True,
)
record(
    "nn.SoftmaxCrossEntropyWithLogits",
    lambda logits, labels, sparse: -log_softmax(logits)[np.arange(len(labels)), labels],
    [
        Sample([5, 67], np.int32([0, 66, 7, 7, 31]), sparse=True),
        Sample([2, 3], np.int64([2, 0]), sparse=True),
        Sample([0, 3], np.int32([]), sparse=True),
    ],
    FLOATS,
    bad=[
        Bad(IndexError, "label 3", [2, 3], np.int32([0, 3]), sparse=True),
        Bad(IndexError, "label -1", [2, 3], np.int32([-1, 0]), sparse=True),
        Bad(ValueError, "labels (1,) (2, 3)", [2, 3], np.int32([0]), sparse=True),
        Bad(TypeError, "labels float32", [2, 3], [2], sparse=True),
    ],
    cancels=True,
)
