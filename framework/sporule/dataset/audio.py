"""Sporule has no audio transforms. Libraries import this module before they know they need one."""

from sporule._core import exports

__all__: list[str] = []
__getattr__ = exports.absent(__name__)
