"""Initial values for Parameters."""

from sporule._core import exports
from sporule._core.initializers import *  # noqa: F403
from sporule._core.initializers import __all__ as __all__
from sporule._core.initializers import _assignment as _assignment
from sporule._core.initializers import (
    _calculate_fan_in_and_fan_out as _calculate_fan_in_and_fan_out,
)

__getattr__ = exports.absent(__name__)
