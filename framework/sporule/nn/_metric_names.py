"""The names by which `Model` knows the metrics."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sporule.nn import _image_metrics, _metrics, _score_metrics

_NAMED: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["accuracy", "acc"], _metrics.Accuracy),
    "precision": _metrics.Precision,
    "recall": _metrics.Recall,
    "F1": _metrics.F1,
    "topk": _metrics.TopKCategoricalAccuracy,
    "top_1_accuracy": _metrics.Top1CategoricalAccuracy,
    "top_5_accuracy": _metrics.Top5CategoricalAccuracy,
    "mae": _metrics.MAE,
    "mse": _metrics.MSE,
    "loss": _metrics.Loss,
    "auc": _score_metrics.auc,
    "bleu_score": _score_metrics.BleuScore,
    "confusion_matrix": _score_metrics.ConfusionMatrix,
    "confusion_matrix_metric": _metrics.ConfusionMatrixMetric,
    "cosine_similarity": _score_metrics.CosineSimilarity,
    "perplexity": _score_metrics.Perplexity,
    "roc": _score_metrics.ROC,
    "dice": _image_metrics.Dice,
    "hausdorff_distance": _image_metrics.HausdorffDistance,
    "mean_surface_distance": _image_metrics.MeanSurfaceDistance,
    "occlusion_sensitivity": _image_metrics.OcclusionSensitivity,
    "root_mean_square_distance": _image_metrics.RootMeanSquareDistance,
}


def get_metric_fn(name: str, *args: Any, **kwargs: Any) -> _metrics.Metric:
    """The metric with this name, such as "accuracy"."""
    if name not in _NAMED:
        raise KeyError(f"A metric's name must be one of {list(_NAMED)}, but got {name!r}.")
    return _NAMED[name](*args, **kwargs)


def names() -> list[str]:
    """The names that `get_metric_fn` knows."""
    return sorted(_NAMED)
