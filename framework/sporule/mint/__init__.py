"""Ops, layers and optimizers under PyTorch's names, and with its arguments."""

from sporule._core import exports as _exports
from sporule._core.tensor import Tensor
from sporule._ops import table as _table
from sporule.mint import distributed, linalg, nn, optim, special
from sporule.mint.nn import functional

_table.add_modules("mint", "sporule.mint._functions")
globals().update(_table.members("mint"))
__all__ = sorted(_table.members("mint"))
__getattr__ = _exports.absent(__name__)
