"""Optimizers with PyTorch's arguments. They are those of `experimental.optim`."""

from sporule._core import exports
from sporule.experimental.optim._algorithms import SGD, Adam, AdamW

# Every step is compiled as one graph, so there is nothing more to fuse.
FusedAdamW = AdamW

__all__ = ["SGD", "Adam", "AdamW", "FusedAdamW"]
__getattr__ = exports.absent(__name__)
