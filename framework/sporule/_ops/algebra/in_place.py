"""The special functions that are also written over their input."""

from sporule._ops.arrays.assignment import _writing

_writing("erfinv")
