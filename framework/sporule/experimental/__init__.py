"""Optimizers and schedulers with PyTorch's arguments."""

from sporule._core import exports as _exports
from sporule.experimental import optim

__all__ = ["optim"]
__getattr__ = _exports.absent(__name__)
