"""The functions behind layers, with PyTorch's arguments."""

from sporule._core import exports as _exports
from sporule._ops import table as _table

_table.add_modules("mint.nn.functional", "sporule.mint.nn._functions")
globals().update(_table.members("mint.nn.functional"))
__all__ = sorted(_table.members("mint.nn.functional"))
__getattr__ = _exports.absent(__name__)
