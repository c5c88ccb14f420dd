"""Cells: layers, containers, losses, optimizers and the training step. Also the metrics."""

from sporule._core import exports as _exports
from sporule.nn import utils
from sporule.nn._losses import LossBase as _Loss

_exports.gather(
    globals(),
    """
    activations cell containers convolutions derivatives layers losses metrics norms optimizer
    optimizers parallel pooling recurrent schedules training transformer wrappers
    """,
)
