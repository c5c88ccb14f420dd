"""Cells: layers, containers, losses, optimizers and the training step. Also the metrics."""

from sporule._core import exports as _exports
from sporule.nn import utils
from sporule.nn._losses import LossBase as _Loss

_exports.gather(
    globals(),
    """
    fields images
    activations cell containers convolutions derivatives layers losses metrics norms optimizer
    optimizers parallel pooling recurrent schedules sparse training transformer wrappers
    margin_losses graph_cell
    image_metrics metric_names score_metrics
    """,
)
