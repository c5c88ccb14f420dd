"""The element types."""

from sporule._core import exports
from sporule._core.dtypes import *  # noqa: F403
from sporule._core.dtypes import __all__ as __all__
from sporule._core.dtypes import complex_type as complex_type
from sporule._core.dtypes import float_type as float_type
from sporule._core.dtypes import int_type as int_type
from sporule._core.dtypes import number_type as number_type
from sporule._core.dtypes import uint_type as uint_type

__getattr__ = exports.absent(__name__)
