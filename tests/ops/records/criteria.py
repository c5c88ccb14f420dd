import itertools

import numpy as np
from scipy import special

from . import (
    ALL,
    FLOATS,
    ROUGH,
    Bad,
    Draw,
    Sample,
    positions,
    positive,
    real,
    record,
)

PAIR = [3, 19], [3, 19]
CHANCES = Draw([3, 19], (0.05, 0.95))


def reduced(terms, reduction):
    return {
        "none": terms,
        "sum": terms.sum(),
        "mean": terms.mean(),
        "batchmean": terms.sum() / len(terms),
    }[reduction]


def loss(name, terms, inputs, spellings="", default="mean", dtypes=FLOATS):
    def reference(*inputs, reduction=default, **options):
        return reduced(terms(*inputs, **options), reduction)

    samples = [Sample(*inputs), Sample(*inputs, reduction="none" if default == "mean" else "sum")]
    record(name, reference, samples, dtypes, spellings, **ROUGH)


def from_logits(x, y, weight=1, positive=1):
    return -weight * (positive * y * special.log_expit(x) + (1 - y) * special.log_expit(-x))


def from_chances(x, y, weight=1):
    return -weight * (y * np.log(x + 1e-12) + (1 - y) * np.log(1 - x + 1e-12))


loss("mse_loss", real(lambda x, y: (x - y) ** 2), PAIR, "nn.MSELoss", dtypes=ALL)
loss("l1_loss", real(lambda x, y: abs(x - y)), PAIR, "nn.L1Loss", dtypes=ALL)
loss(
    "SmoothL1Loss",
    lambda x, y: special.huber(1, x - y),
    PAIR,
    "smooth_l1_loss nn.SmoothL1Loss",
    "none",
)
loss("SoftMarginLoss", lambda x, y: -special.log_expit(x * y), PAIR, "nn.SoftMarginLoss")
loss("KLDivLoss", lambda x, y: y * (np.log(y) - x), (PAIR[0], CHANCES), "kl_div")
loss("BinaryCrossEntropy", from_chances, (CHANCES, CHANCES, PAIR[0]), "binary_cross_entropy")
loss(
    "BCEWithLogitsLoss",
    from_logits,
    (PAIR[0], CHANCES, [19], [19]),
    "binary_cross_entropy_with_logits",
)
record("SigmoidCrossEntropyWithLogits", from_logits, [Sample(PAIR[0], CHANCES)], FLOATS, **ROUGH)


def likelihood(x, labels, weight=None, ignore_index=-100, reduction="mean", label_smoothing=0):
    rows, weight = np.moveaxis(x, 1, -1), np.ones(x.shape[1]) if weight is None else weight
    chosen = np.moveaxis(labels, 1, -1) if labels.dtype == float else np.eye(len(weight))[labels]
    counts = np.ones(rows.shape[:-1]) if labels.dtype == float else labels != ignore_index
    wanted = chosen * (1 - label_smoothing) + label_smoothing / len(weight)
    terms, total = -(rows * wanted * weight).sum(-1) * counts, (chosen @ weight * counts).sum()
    is_weighted = reduction == "mean" and labels.dtype != float
    return terms.sum() / total if is_weighted else reduced(terms, reduction), total


LABELS = positions((7, 2), 5)
CLASSES = [
    Sample([7, 5, 2], LABELS, positive([5]), ignore_index=1, label_smoothing=0.25),
    Sample([7, 5], LABELS[:, 0].astype(np.int64), reduction="none"),
]
OUTSIDE = [Bad(IndexError, "label 5", [1, 5], np.int32([5]))]
record("NLLLoss", likelihood, [Sample([7, 5], LABELS[:, 1].copy(), positive([5]))], FLOATS, **ROUGH)
record(
    "nll_loss",
    lambda *x, **options: likelihood(*x, **options)[0],
    CLASSES,
    FLOATS,
    bad=OUTSIDE,
    **ROUGH,
)
record(
    "cross_entropy",
    lambda x, *others, **options: likelihood(special.log_softmax(x, 1), *others, **options)[0],
    [*CLASSES, Sample([3, 19], CHANCES, label_smoothing=0.1)],
    FLOATS,
    bad=OUTSIDE,
    **ROUGH,
)


def sparse(x, labels, is_grad=False):
    slope = (special.softmax(x, 1) - np.eye(x.shape[1])[labels]) / len(x)
    return slope if is_grad else likelihood(special.log_softmax(x, 1), labels)[0]


samples = [Sample([7, 5], LABELS[:, 0].copy(), is_grad=flag) for flag in (False, True)]
record("SparseSoftmaxCrossEntropyWithLogits", sparse, samples, FLOATS, **ROUGH)


def paths(logarithms, target, blank, merges=True):
    """Every way to spell the start of the target: its chance, its classes and its last state."""
    for path in itertools.product(range(logarithms.shape[1]), repeat=len(logarithms)):
        runs = [x for x, _ in itertools.groupby(path)] if merges else path
        spelled = [x for x in runs if x != blank]
        if spelled == list(target[: len(spelled)]):
            chance = np.exp(logarithms[np.arange(len(path)), path].sum())
            yield chance, path, 2 * len(spelled) - (path[-1] != blank)


def alignment(logarithms, targets, steps, counts):
    alphas = np.zeros((len(steps), len(logarithms), 2 * targets.shape[1] + 1))
    for n, step in ((n, step) for n, length in enumerate(steps) for step in range(length)):
        for chance, _, state in paths(logarithms[: step + 1, n], targets[n, : counts[n]], 0):
            alphas[n, step, state] += chance
    ends = [
        alphas[n, step - 1, 2 * count - 1 : 2 * count + 1].sum()
        for n, (step, count) in enumerate(zip(steps, counts))
    ]
    return -np.log(ends), np.log(alphas)


def sparse_alignment(x, places, values, steps, ctc_merge_repeated=True):
    losses, gradient, logarithms = [], np.zeros_like(x), special.log_softmax(x, 2)
    for n, length in enumerate(steps):
        target = values[places[:, 0] == n]
        found = paths(logarithms[:length, n], target, 2, ctc_merge_repeated)
        whole = [(chance, path) for chance, path, state in found if state >= 2 * len(target) - 1]
        losses.append(-np.log(total := sum(chance for chance, _ in whole)))
        expected = sum(chance * np.eye(3)[list(path)] for chance, path in whole) / total
        gradient[:length, n] = np.exp(logarithms[:length, n]) - expected
    return np.array(losses), gradient


SPARSE = np.int64([[0, 0], [0, 1], [1, 0]]), np.int32([1, 1, 0]), np.int32([4, 3])
record(
    "CTCLoss",
    sparse_alignment,
    [Sample([4, 2, 3], *SPARSE), Sample([4, 2, 3], *SPARSE, ctc_merge_repeated=False)],
    FLOATS,
    differentiable=False,
    **ROUGH,
)
record(
    "CTCLossV2",
    alignment,
    [Sample([4, 2, 3], np.int32([[1, 1], [2, 0]]), (4, 3), (2, 1))],
    FLOATS,
    differentiable=False,
    **ROUGH,
)


def reduced_alignment(*inputs, reduction):
    losses, history = alignment(*inputs)
    return {"none": losses, "sum": losses.sum(), "mean": (losses / inputs[3]).mean()}[
        reduction
    ], history


LABELLED = [4, 2, 3], np.int32([[1, 1], [2, 0]]), np.int32([4, 3]), np.int32([2, 1])
record(
    "ctc_loss",
    reduced_alignment,
    [Sample(*LABELLED, reduction=x) for x in ("mean", "sum", "none")],
    FLOATS,
    differentiable=False,
    **ROUGH,
)


def greedy(x, steps):
    rows = [
        [c for c, _ in itertools.groupby(x[:n, row].argmax(1)) if c != 2]
        for row, n in enumerate(steps)
    ]
    places = np.int64([(row, n) for row, classes in enumerate(rows) for n in range(len(classes))])
    scores = [[-x[:n, row].max(1).sum()] for row, n in enumerate(steps)]
    return (
        places,
        np.int64([*itertools.chain(*rows)]),
        np.int64([len(rows), max(map(len, rows))]),
        np.array(scores),
    )


record(
    "CTCGreedyDecoder",
    greedy,
    [Sample([7, 2, 3], np.int32([7, 5]))],
    FLOATS,
    "ctc_greedy_decoder",
    **ROUGH,
)
