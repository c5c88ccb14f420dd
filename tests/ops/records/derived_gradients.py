"""The gradient ops of activations, losses and linear algebra, from their formulas."""

import numpy as np
from scipy import special

from . import NUMBERS, Draw, Sample, positions, positive
from .gradients import PAIR, gradient

expit = special.expit
CHANCES = Draw([3, 19], (0.1, 0.9))
for name, slope in {
    "HSigmoid": lambda x: (abs(x) < 3) / 6,
    "HSwish": lambda x: np.where(abs(x) < 3, x / 3 + 0.5, x > 0),
    "SiLU": lambda x: expit(x) * (1 + x * expit(-x)),
    "Softplus": expit,
    "FastGeLU": lambda x: expit(1.702 * x) * (1 + 1.702 * x * expit(-1.702 * x)),
    "SoftShrink": lambda x: abs(x) > 0.5,
    "HShrink": lambda x: abs(x) > 0.5,
}.items():
    gradient(f"{name}Grad", lambda dy, x, slope=slope: dy * slope(x), PAIR, domain=(-5, 5))
gradient("AbsGrad", lambda x, dy: dy * np.sign(x), PAIR)
gradient("ReciprocalGrad", lambda y, dy: -dy * y * y, PAIR)
gradient("LogitGrad", lambda dy, x: dy / (x * (1 - x)), Sample([3, 19], CHANCES))
gradient(
    "MvlgammaGrad",
    lambda dy, x, p: dy * sum(special.digamma(x - n / 2) for n in range(p)),
    Sample([19], Draw([19], (2, 4)), p=2),
)
gradient(
    "PReLUGrad",
    lambda dy, x, weight: (dy * np.where(x > 0, 1, weight), (dy * np.minimum(x, 0)).sum(0)),
    Sample([3, 19], [3, 19], [19]),
)


def normalized(x, out, dy):
    size = np.linalg.norm(x, axis=0)
    return dy / size - x * (x * dy).sum(0) / size**3


def local_response(dy, x, y):
    scale = 1 + (x * x).sum(1, keepdims=True)
    return dy * scale**-0.5 - x * (dy * x * scale**-1.5).sum(1, keepdims=True)


gradient("L2NormalizeGrad", normalized, Sample([5, 3], [5, 3], [5, 3]))
gradient("LRNGrad", local_response, Sample(*[[1, 4, 2, 3]] * 3))
gradient(
    "SigmoidCrossEntropyWithLogitsGrad",
    lambda x, y, dy: (expit(x) - y) * dy,
    Sample([3, 19], CHANCES, [3, 19]),
)
gradient(
    "SoftMarginLossGrad",
    lambda x, y, dy: -y * expit(-x * y) * dy / x.size,
    Sample([3, 19], [3, 19], []),
)
gradient("SmoothL1LossGrad", lambda x, y, dy: np.clip(x - y, -1, 1) * dy, Sample(*[[3, 19]] * 3))
gradient(
    "BinaryCrossEntropyGrad",
    lambda x, y, dy, weight: ((1 - y) / (1 - x + 1e-12) - y / (x + 1e-12)) * dy * weight / x.size,
    Sample(CHANCES, CHANCES, [], [3, 19]),
)
gradient(
    "NLLLossGrad",
    lambda x, dy, labels, weight, total: -np.eye(4)[labels] * weight * dy / total,
    Sample([5, 4], [], positions(5, 4), [4], positive([])),
)
gradient(
    "TraceGrad",
    lambda dy, shape: np.eye(*shape, dtype=dy.dtype) * dy,
    Sample([], (2, 3)),
    dtypes=NUMBERS,
)
gradient(
    "EinsumGrad",
    lambda operands, dy, equation: (dy @ operands[1].T, operands[0].T @ dy),
    Sample([[2, 3], [3, 4]], [2, 4], equation="ij,jk->ik"),
)
gradient(
    "CholeskyGrad",
    lambda root, dy: dy / (2 * root),
    Sample(positive([2, 1, 1]), [2, 1, 1]),
    dtypes=(np.float32, np.float64),
)
