"""Optimizers with PyTorch's arguments and arithmetic. Call one with the gradients."""

from sporule._core import exports as _exports
from sporule.experimental.optim import lr_scheduler, optimizer

_exports.gather(globals(), "algorithms", optimizer)
