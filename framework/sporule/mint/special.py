"""Special functions, with PyTorch's arguments."""

from __future__ import annotations

from typing import Any

from sporule import ops as _ops
from sporule._core import exports as _exports
from sporule._core.tensor import Tensor
from sporule._ops import table as _table


def log_softmax(input: Tensor, dim: int | None = None, *, dtype: Any = None) -> Tensor:
    """The logarithm of the softmax along `dim`, of the input as `dtype`."""
    axis = int(input.ndim not in (0, 1, 3)) if dim is None else dim
    return _ops.log_softmax(input if dtype is None else input.to(dtype), axis)


for _name in ("erfc", "exp2", "expm1", "log1p", "round", "sinc"):
    _table.add(f"mint.special.{_name}", getattr(_ops, _name))
_table.add("mint.special.round_op", _ops.round)
_table.add_modules("mint.special", __name__)
globals().update(_table.members("mint.special"))
__all__ = sorted(_table.members("mint.special"))
__getattr__ = _exports.absent(__name__)
