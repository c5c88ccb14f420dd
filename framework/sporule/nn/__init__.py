"""Cells: layers, containers, losses, optimizers and the training step."""

from sporule import _exports
from sporule.nn import _activations, _cell, _containers, _layers, _losses, _optimizers, _training

_exports.gather(
    globals(), _activations, _cell, _containers, _layers, _losses, _optimizers, _training
)
