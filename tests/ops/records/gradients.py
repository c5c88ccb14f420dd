import functools

import numpy as np

from . import (
    ALL,
    FLOATS,
    NUMBERS,
    ROUGH,
    Draw,
    Sample,
    positions,
    positive,
    record,
)
from .convolution import pool
from .images import grid_sample, largest
from .normalization import layer_norm
from .statistics import distances


def slopes(forward, grad, *inputs):
    """Each input's gradient by differences of the fourth order, which are exact enough to round."""

    def slope(number, position):
        def moved(step):
            copy = inputs[number].astype(float)
            copy[position] += step
            return (forward(*inputs[:number], copy, *inputs[number + 1 :]) * grad).sum()

        return (8 * (moved(1e-4) - moved(-1e-4)) - (moved(2e-4) - moved(-2e-4))) / 12e-4

    return [
        np.reshape([slope(number, at) for at in np.ndindex(x.shape)], x.shape)
        for number, x in enumerate(inputs)
    ]


def gradient(name, reference, *samples, dtypes=FLOATS, **options):
    record(f"ops.operations._grad_ops.{name}", reference, samples, dtypes, **ROUGH | options)


PAIR = Sample([3, 19], [3, 19])
for name, slope, domain in [
    ("Asin", lambda x: (1 - x * x) ** -0.5, (-0.9, 0.9)),
    ("ACos", lambda x: -((1 - x * x) ** -0.5), (-0.9, 0.9)),
    ("Atan", lambda x: 1 / (1 + x * x), (-3, 3)),
    ("Asinh", lambda y: 1 / np.cosh(y), (-3, 3)),
    ("Acosh", lambda y: 1 / np.sinh(y), (0.5, 3)),
    ("Sqrt", lambda y: 0.5 / y, (0.5, 3)),
    ("Rsqrt", lambda y: -0.5 * y**3, (0.5, 3)),
    ("Inv", lambda y: -y * y, (-3, 3)),
    ("Tanh", lambda y: 1 - y * y, (-1, 1)),
    ("Sigmoid", lambda y: y * (1 - y), (0, 1)),
]:
    gradient(f"{name}Grad", lambda y, dy, slope=slope: dy * slope(y), PAIR, domain=domain)
gradient("ReluGrad", lambda dy, x: dy * (x > 0), PAIR, dtypes=NUMBERS)
gradient("ReLU6Grad", lambda dy, x: dy * (x > 0) * (x <= 6), PAIR, domain=(-3, 9))
gradient("LogSoftmaxGrad", lambda y, dy: dy - np.exp(y) * dy.sum(-1, keepdims=True), PAIR)
gradient("EluGrad", lambda dy, y: dy * np.where(y > 0, 1, y + 1), PAIR)
gradient("DropoutGrad", lambda dy, mask: dy * mask * 2, Sample([19], Draw([19], dtype=np.bool_)))
gradient("BiasAddGrad", lambda dy: dy.sum((0, 2), dy.dtype), Sample([2, 3, 19]), dtypes=NUMBERS)
gradient(
    "MaximumGrad",
    lambda a, b, dy: (dy * (a > b), (dy * (b > a)).sum(0, dy.dtype)),
    Sample(Draw([3, 2], (1, 2)), Draw([2], (0, 0.5)), [3, 2]),
    dtypes=NUMBERS,
)
gradient(
    "MinimumGrad",
    lambda a, b, dy: (dy * (a < b), (dy * (b < a)).sum(0, dy.dtype)),
    Sample(Draw([3, 2], (1, 2)), Draw([2], (0, 0.5)), [3, 2]),
    dtypes=NUMBERS,
)
gradient("KLDivLossGrad", lambda dy, x, y: -dy * y / x.size, Sample([1], [3, 5], positive([3, 5])))
AT = positions((2, 5), 3)
gradient(
    "GatherDGrad",
    lambda at, dy, **_: (dy[..., None] * (at[..., None] == np.arange(3))).sum(1, dy.dtype),
    Sample(AT, [2, 5], dim=1, shape=(2, 3)),
    dtypes=NUMBERS,
)

# Differences cannot vouch for the last digits of a float64, so these take float32 data alone.
generator = np.random.default_rng(0)


def floats(*shapes, size=3):
    return [generator.uniform(-size, size, shape).astype(np.float32) for shape in shapes]


def by_differences(name, reference, *samples):
    def rounded(*inputs, **options):
        return [np.float32(x) for x in reference(*inputs, **options)]

    gradient(name, rounded, *samples, dtypes=ALL, differentiable=False)


ROWS, SLOPES, GAMMA = floats((3, 5), (3, 5), 5)
by_differences(
    "LayerNormGrad",
    lambda x, dy, variance, mean, gamma: slopes(
        lambda *x: layer_norm(*x, epsilon=1e-12)[0], dy, x, gamma, gamma
    ),
    Sample(ROWS, SLOPES, ROWS.var(1, keepdims=True), ROWS.mean(1, keepdims=True), GAMMA),
)
by_differences(
    "GeLUGrad",
    lambda dy, x, _: slopes(
        lambda x: x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2, dy, x
    ),
    Sample(SLOPES, ROWS, ROWS),
)
by_differences(
    "CdistGrad",
    lambda dy, a, b, _: slopes(distances, dy, a, b)[:1],
    Sample(*floats((3, 2), (3, 4), (2, 4), (3, 2))),
)
IMAGE, VOLUME, HALVED = (1, 2, 4, 6), (1, 2, 4, 4, 2), {"kernel_size": 2, "strides": 2}
by_differences(
    "MaxPoolGrad",
    lambda x, _, dy, **window: slopes(lambda x: pool(x, **window), dy, x),
    Sample(*floats(IMAGE, (1, 2, 2, 3), (1, 2, 2, 3)), **HALVED),
)
for name, shape, counted, window in [
    ("MaxPoolGradWithArgmax", IMAGE, 3, HALVED),
    ("MaxPoolGradWithArgmaxV2", IMAGE, 2, HALVED),
    ("MaxPool3DGradWithArgmax", VOLUME, 3, {"ksize": 2, "strides": 2, "pads": 0}),
]:
    (x,) = floats(shape)
    places = largest(x, 2, 2, counted=counted)[1]
    sample = Sample(x, *floats(places.shape), places, **window)
    by_differences(
        name, lambda x, dy, *_, **window: slopes(lambda x: largest(x, 2, 2)[0], dy, x), sample
    )
for rank, shape in ((2, IMAGE), (3, VOLUME)):
    sample = Sample(*floats((1, 2, *[2] * rank), shape), *floats((1, *[2] * rank, rank), size=1))
    by_differences(f"GridSampler{rank}DGrad", functools.partial(slopes, grid_sample), sample)
