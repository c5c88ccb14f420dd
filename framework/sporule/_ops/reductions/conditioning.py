"""Condition numbers."""

from __future__ import annotations

from typing import Literal

from sporule._core import check
from sporule._core.check import Real
from sporule._ops.algebra.decompositions import _inverse, _square
from sporule._ops.reductions.statistics import norm
from sporule._ops.spellings import entry
from sporule_compiler.ir.graph import Value
from sporule_runtime.dtypes import FLOAT32, FLOAT64


@entry({FLOAT32, FLOAT64})
def cond(A: Value, p: Real | Literal["fro", "nuc"] | None = None) -> Value:
    """The condition number of each matrix in the norm `p`, by default 2."""
    check.rank("A", A, 2)
    if p in (None, 2, -2):
        order = -2 if p == -2 else 2
        return norm(A, order, (-2, -1)) / norm(A, -order, (-2, -1))
    return norm(A, p, (-2, -1)) * norm(_inverse(_square("A", A)), p, (-2, -1))
