"""Cells: layers, containers, losses, optimizers and the training step. Also the metrics."""

from sporule._core import exports as _exports
from sporule.nn import utils
from sporule.nn._losses import LossBase as _Loss

_exports.gather(
    globals(),
    """
    activations cell containers convolutions derivatives fields graph_cell image_metrics images
    layers losses margin_losses maths metric_names metrics norms optimizer optimizers parallel
    pooling recurrent schedules score_metrics sparse training transformer wrappers
    """,
)
