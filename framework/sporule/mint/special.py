"""Special functions, with PyTorch's arguments."""

from sporule import ops as _ops
from sporule._core import exports as _exports
from sporule._ops import table as _table
from sporule.mint.nn import functional as _functional

for _name in ("erfc", "exp2", "expm1", "log1p", "round", "sinc"):
    _table.add(f"mint.special.{_name}", getattr(_ops, _name))
_table.add("mint.special.round_op", _ops.round)
_table.add("mint.special.log_softmax", _functional.log_softmax)
globals().update(_table.members("mint.special"))
__all__ = sorted(_table.members("mint.special"))
__getattr__ = _exports.absent(__name__)
