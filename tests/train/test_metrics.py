"""Metrics of scores, text and images. The expected numbers are MindSpore's, unless noted."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sporule import Tensor, nn, train

FOUND, TRUE = np.zeros((2, 8, 9), int)
FOUND[1:5, 1:6] = TRUE[2:8, 3:8] = 1
SCORES = np.array([[0.2, 0.5], [0.3, 0.1], [0.9, 0.6]])
ROWS = np.array([[3, 0, 1], [1, 3, 0], [1, 0, 2]])
WORDS = ["i", "have", "a", "pen", "on", "my", "desk"]
REFERENCES = [[x.split() for x in ("i have a pen in my desk", "there is a pen on the desk")]]
CHANCES = [0.9, 0.2, 0.7, 0.6, 0.1], [1, 0, 0, 0, 1]
OCCLUDED = (
    lambda x: (x.asnumpy() @ 2.0 ** np.arange(6))[:, None] * [0, 1],
    np.ones((1, 6), np.float32),
    np.array(1),
)


@pytest.mark.parametrize(
    ("metric", "inputs", "expected"),
    [
        (nn.HausdorffDistance(), (FOUND, TRUE, 1), 3.605551275),
        (nn.HausdorffDistance("taxicab", crop=False), (FOUND, TRUE, 1), 5),
        (nn.HausdorffDistance("chessboard", 50.0, True), (FOUND, TRUE, 1), 1),
        (nn.HausdorffDistance(), (FOUND, TRUE, 2), np.inf),
        (nn.MeanSurfaceDistance(), (FOUND, TRUE, 1), 1.260734396),
        (nn.MeanSurfaceDistance(True, "chessboard"), (FOUND, TRUE, 1), 1.496031746),
        (nn.RootMeanSquareDistance(True), (FOUND, TRUE, 1), 1.835496559),
        # MindSpore leaves out the root here.
        (nn.RootMeanSquareDistance(), (FOUND, TRUE, 1), 2.071428571**0.5),
        (nn.Dice(), (SCORES, [[0, 1], [1, 0], [0, 1]]), 0.204677914),
        (nn.Perplexity(), (SCORES, Tensor([1, 0, 1])), 2.231443167),
        (nn.Perplexity(1), (SCORES, [1, 0, 1]), 1 / 0.3),
        (nn.BleuScore(), ([WORDS], REFERENCES), 0.594603558),
        (nn.BleuScore(4, True), ([WORDS], REFERENCES), 0.691441569),
        (nn.BleuScore(2), ([WORDS[:5]], REFERENCES), 0.670320046),
        (nn.CosineSimilarity("dot", "mean", False), [ROWS], [6, 14 / 3, 11 / 3]),
        (nn.CosineSimilarity(), [[[3, 4], [0, 2]]], [[0, 0.8], [0.8, 0]]),
        (nn.ConfusionMatrix(2), CHANCES, [[1, 2], [1, 1]]),
        (nn.ConfusionMatrix(2, "target"), CHANCES, [[1 / 3, 2 / 3], [0.5, 0.5]]),
        (nn.ConfusionMatrix(2, "prediction"), CHANCES, [[0.5, 2 / 3], [0.5, 1 / 3]]),
        (nn.ConfusionMatrix(2, "all"), (SCORES, [1, 1, 0]), [[1 / 3, 0], [1 / 3, 1 / 3]]),
        (nn.OcclusionSensitivity(n_batch=4), OCCLUDED, [3, 7, 15, 30, 60, 56]),
        (nn.OcclusionSensitivity(margin=1, b_box=[1, 3]), OCCLUDED, [3, 6, 12]),
    ],
)
def test_values(metric, inputs, expected):
    assert_allclose(metric(*inputs), expected)


def test_curves_and_their_areas():
    metric = train.get_metric_fn("roc", pos_label=2)
    for scores, labels in zip(ROWS, [[0, 2, 1], [1, 2, 1], [0, 0, 1]]):
        metric.update(scores, labels)
    wrong, right, thresholds = metric.eval()
    assert_allclose([wrong * 7, right * 2], [[0, 1, 2, 5, 7], [0, 1, 1, 1, 2]])
    assert thresholds.tolist() == [4, 3, 2, 1, 0]
    assert train.auc(wrong[::-1], right[::-1]) == pytest.approx(0.535714286)
    assert train.auc([2, 0, 1], [2, 0, 1], reorder=True) == 2
    curves = nn.ROC(3)([[0.2, 0.5, 0.3], [0.6, 0.1, 0.3], [0.1, 0.1, 0.8]], [1, 0, 2])
    assert_allclose([x[0] for x in curves], [[0, 0, 0.5, 1], [0, 1, 1, 1], [1.6, 0.6, 0.2, 0.1]])
    assert {"accuracy", "dice", "roc"} < set(train.names())


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: nn.ConfusionMatrix(2)([0, 2], [0, 1]), "from 0 to 1"),
        (lambda: nn.ROC()([0.1, 0.2], [1, 1]), "both positive and negative"),
        (lambda: nn.auc([0, 2, 1], [0, 1, 2]), "in order"),
        (lambda: nn.Dice()([1], [1, 2]), "must be the same"),
        (lambda: nn.OcclusionSensitivity(b_box=[0, 6])(*OCCLUDED), "not inside"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(ValueError, match=words):
        call()
