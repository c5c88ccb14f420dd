"""Ops under NumPy's names. Python's numbers become int32 and float32."""

import math as _math

from sporule._core import dtypes as _dtypes
from sporule._core import exports as _exports
from sporule._core.dtypes import *
from sporule._ops import table as _table
from sporule.numpy._creation import _Grid

pi, e, inf, nan, newaxis = _math.pi, _math.e, _math.inf, _math.nan, None
float_, int_, uint = _dtypes.float32, _dtypes.int32, _dtypes.uint32
mgrid, ogrid = _Grid(is_sparse=False), _Grid(is_sparse=True)

_table.add_modules("numpy", __name__)
# The families of ops may have added spellings too.
globals().update(_table.members("numpy"))
__all__ = sorted(name for name in globals() if name[0] != "_")
__getattr__ = _exports.absent(__name__)


def __dir__() -> list[str]:
    return __all__
