import numpy as np

from . import FLOATS, ROUGH, Bad, Sample, positions, record
from .criteria import reduced

ROWS, SIGNS = [5, 7], np.int32([1, -1, -1, 1, -1])


def loss(name, terms, samples, spellings="", bad=()):
    def reference(*inputs, reduction="mean", **options):
        return reduced(np.atleast_1d(x := terms(*inputs, **options)), reduction).reshape(
            np.shape(x) if reduction == "none" else ()
        )

    record(name, reference, samples, FLOATS, spellings, bad, **ROUGH)


def hinge(x):
    return np.maximum(x, 0)


def cosine(a, b, signs, margin=0):
    cosines = (a * b).sum(-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)
    return np.where(signs == 1, 1 - cosines, hinge(cosines - margin))


loss(
    "margin_ranking_loss",
    lambda a, b, signs, margin: hinge(margin - signs * (a - b)),
    [Sample([5], [5], SIGNS, margin=0.5, reduction="none")],
    "nn.MarginRankingLoss",
)
loss(
    "hinge_embedding_loss",
    lambda x, signs, margin: np.where(signs == 1, x, hinge(margin - x)),
    [Sample([5], SIGNS, margin=2.0)],
    "nn.HingeEmbeddingLoss",
    [Bad(ValueError, "targets shape", [4], SIGNS)],
)
loss(
    "cosine_embedding_loss",
    lambda a, b, signs, margin=0: cosine(
        *(
            np.append(x, np.broadcast_to(y, (*x.shape[:-1], 2)), -1)
            for x, y in ((a, [1e-6, 0]), (b, [0, 1e-6]))
        ),
        signs,
        margin,
    ),
    [Sample(ROWS, ROWS, SIGNS, margin=-0.25, reduction="none"), Sample([7], [7], np.array(1))],
    "nn.CosineEmbeddingLoss mint.nn.CosineEmbeddingLoss mint.nn.functional.cosine_embedding_loss",
    [Bad(ValueError, "target rank", ROWS, ROWS, ROWS)],
)


def one_label(x, target, weight=None, p=1, margin=1):
    terms = [np.delete(hinge(margin - row[at] + row) ** p, at).sum() for row, at in zip(x, target)]
    return np.array(terms) / x.shape[1] * (1 if weight is None else weight[target])


loss(
    "MultiMarginLoss",
    one_label,
    [Sample(ROWS, positions([5], 7), [7], p=2, margin=0.5, reduction="none")],
    "nn.MultiMarginLoss",
    [Bad(ValueError, "p", ROWS, SIGNS, p=3), Bad(IndexError, "label", ROWS, SIGNS)],
)
loss("multi_margin_loss", one_label, [Sample(ROWS, positions([5], 7))])


def many_labels(x, target, reduction="mean"):
    losses, marks = np.zeros(x.shape[:-1]), np.zeros(x.shape, np.int32)
    for row in np.ndindex(losses.shape):
        labels = target[row][: [*target[row], -1].index(-1)]
        marks[row][labels] = 1
        losses[row] = sum(hinge(1 - x[row][at] + x[row][marks[row] == 0]).sum() for at in labels)
    losses /= x.shape[-1]
    return losses if reduction == "none" else losses.mean(), marks


LISTS = np.int32([[3, 0, -1, 1], [-1, 2, 2, 2], [1, 1, 2, 0]])
LABELLED = [Sample([3, 4], LISTS, reduction="none"), Sample([4], LISTS[0])]
record("MultilabelMarginLoss", many_labels, LABELLED, FLOATS, **ROUGH)
record(
    "multilabel_margin_loss",
    lambda *inputs, **options: many_labels(*inputs, **options)[0],
    LABELLED[:1],
    FLOATS,
    "nn.MultilabelMarginLoss",
    [Bad(IndexError, "label", [3, 4], LISTS + 1)],
    **ROUGH,
)


def triplet(anchor, near, far, margin=1, p=2, eps=1e-6, swap=False):
    pairs = (anchor, near), (anchor, far), (near, far)
    own, other, swapped = (np.linalg.norm(a - b + eps, p, 1) for a, b in pairs)
    return hinge(margin + own - (np.minimum(other, swapped) if swap else other))


TRIPLE = ROWS, ROWS, ROWS
loss(
    "triplet_margin_loss",
    triplet,
    [Sample(*TRIPLE, margin=2.0, p=3, eps=0.1, swap=True, reduction="none")],
    "nn.TripletMarginLoss",
    [Bad(TypeError, "margin", *TRIPLE, "wide")],
)
loss("TripletMarginLoss", triplet, [Sample(*TRIPLE, [])])
