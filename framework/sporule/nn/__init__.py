"""Cells: layers, containers, losses, optimizers and the training step."""

from sporule import _exports

_exports.gather(
    globals(), "activations cell containers derivatives layers losses optimizers training"
)
