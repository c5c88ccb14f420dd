"""Layers and losses, with PyTorch's arguments."""

from sporule._core import exports as _exports
from sporule._ops import table as _table
from sporule.mint.nn import functional
from sporule.nn import Cell

_exports.gather(globals(), "", *_table.modules_in("sporule.mint.nn._layers"))
