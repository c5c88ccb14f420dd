"""Gated and thresholded activations, and the normalisations and losses that `mint` brings."""

import numpy as np
from scipy import special, stats

from . import ALL, FLOATS, HALVES, ROUGH, Bad, Draw, Sample, positive, real, record
from .criteria import CHANCES, from_logits
from .margin_losses import loss

ROWS, F = [3, 19], "mint.nn.functional."
ODD = [Bad(ValueError, "multiple", [2, 3]), Bad(ValueError, "rank", [])]


def gated(combine):
    return lambda x, axis=-1, dim=None: combine(*np.split(x, 2, axis if dim is None else dim))


def widened(*narrow):
    """For results that are at least float32, but for those at these places."""
    return lambda dtype, *inputs: [
        np.float32 if dtype in HALVES and place not in narrow else dtype for place in range(2)
    ]


record(
    "GLU",
    gated(lambda a, b: a * special.expit(b)),
    [Sample([3, 38]), Sample([4, 3], axis=0)],
    FLOATS,
    "glu nn.GLU",
    ODD,
    **ROUGH,
)
record(
    "swiglu",
    gated(lambda a, b: a * special.expit(a) * b),
    [Sample([4, 19], dim=0)],
    FLOATS,
    bad=ODD,
    **ROUGH,
)
record(
    "HShrink",
    lambda x, lambd: np.where(abs(x) <= lambd, 0, x),
    [Sample(ROWS, lambd=1.0)],
    FLOATS,
    f"hardshrink .hardshrink nn.HShrink mint.nn.Hardshrink {F}hardshrink",
)
record(
    "threshold",
    lambda x, least, value: np.where(x <= least, value, x),
    [Sample(ROWS, 1.0, 7)],
    FLOATS,
    f"{F}threshold",
)
record("tanhshrink", real(lambda x: x - np.tanh(x)), [Sample(ROWS)], ALL, cancels=True)
record(
    "softmin",
    lambda x, axis: special.softmax(-x, axis),
    [Sample(ROWS, axis=0)],
    FLOATS,
    "nn.Softmin",
    **ROUGH,
)


def root_mean_square(x, gamma, epsilon):
    scale = ((x * x).mean((1, 2), keepdims=True) + epsilon) ** -0.5
    return x * scale * gamma, scale


record(
    "rms_norm",
    root_mean_square,
    [Sample([2, 3, 5], [3, 5], 0.1)],
    FLOATS,
    bad=[Bad(ValueError, "gamma shape", [2, 3], [2])],
    gives=widened(0),
    **ROUGH,
)
record(
    f"{F}normalize",
    lambda x, p=2, dim=1, eps=1e-12: x / np.maximum(np.linalg.norm(x, p, dim, keepdims=True), eps),
    [Sample(ROWS), Sample(ROWS, p=1, dim=0, eps=4.0)],
    FLOATS,
    **ROUGH,
)
record(
    "mint.batch_norm_stats",
    lambda x, eps: (x.mean((0, 2)), (x.var((0, 2)) + eps) ** -0.5),
    [Sample([2, 3, 5], 0.1)],
    FLOATS,
    gives=widened(),
    **ROUGH,
)
record(
    "mint.batch_norm_elemt",
    lambda x, a, b, mean, scale: ((x.mT - mean) * scale * a + b).mT,
    [Sample([2, 3, 5], [3], [3], [3], [3])],
    FLOATS,
    bad=[Bad(TypeError, "mean", [2, 3])],
    **ROUGH,
)


def pooled(x, means, scales):
    return means.mean(0), ((scales**-2).mean(0) + means.var(0)) ** -0.5


record(
    "mint.batch_norm_gather_stats_with_counts",
    pooled,
    [Sample([2, 3], [4, 3], positive([4, 3]))],
    FLOATS,
    **ROUGH,
)


def gaussian(x, target, variance, full=False, eps=1e-6):
    deviation = np.sqrt(np.maximum(variance, eps)).reshape(len(x), -1)
    return -stats.norm.logpdf(target, x, deviation) - (not full) * np.log(2 * np.pi) / 2


def poisson(x, counts, log_input=True, full=False, eps=1e-8):
    stirling = counts * np.log(counts) - counts + np.log(2 * np.pi * counts) / 2
    terms = np.exp(x) - counts * x if log_input else x - counts * np.log(x + eps)
    return terms + full * (counts > 1) * stirling


loss(
    "huber_loss",
    lambda x, y, delta: special.huber(delta, x - y),
    [Sample(ROWS, [19], delta=2.0)],
    "nn.HuberLoss",
    [Bad(ValueError, "delta positive", ROWS, ROWS, delta=0)],
)
loss(
    "gaussian_nll_loss",
    gaussian,
    [
        Sample(ROWS, ROWS, positive(ROWS), eps=1.0, reduction="none"),
        Sample(ROWS, ROWS, positive([3]), full=True),
    ],
    "nn.GaussianNLLLoss",
    [Bad(ValueError, "var negative", ROWS, ROWS, Draw(ROWS, (-2, -1)))],
)
loss(
    "nn.PoissonNLLLoss",
    poisson,
    [
        Sample(ROWS, positive(ROWS), full=True, reduction="none"),
        Sample(positive(ROWS), positive(ROWS), log_input=False, eps=0.1),
    ],
)
loss(
    "multilabel_soft_margin_loss",
    lambda x, y, weight=1: from_logits(x, y, weight).mean(-1),
    [Sample(ROWS, CHANCES, [19], reduction="none"), Sample(ROWS, CHANCES, weight=2.0)],
)
loss(
    "soft_margin_loss",
    lambda x, y: -special.log_expit(x * y),
    [Sample(ROWS, ROWS)],
    f"{F}soft_margin_loss mint.nn.SoftMarginLoss",
)
loss(
    f"{F}binary_cross_entropy",
    lambda x, y, weight: -weight * (y * np.log(x) + (1 - y) * np.log1p(-x)),
    [Sample(CHANCES, CHANCES, [19], reduction="none")],
)
loss(
    f"{F}kl_div",
    lambda x, y, log_target=False: np.exp(y) * (y - x) if log_target else y * (np.log(y) - x),
    [Sample(ROWS, [19], log_target=True, reduction="batchmean"), Sample(ROWS, CHANCES)],
    "mint.nn.KLDivLoss mint.nn.kl_div_ext",
)
