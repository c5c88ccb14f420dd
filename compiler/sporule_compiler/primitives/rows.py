"""Primitives that walk the last axis in order."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from sporule_compiler.ir.graph import Data, Gradients, Primitive, TensorType, Value
from sporule_compiler.primitives import views
from sporule_compiler.primitives.elementwise import (
    cast,
    equal,
    full,
    select,
    share_of_factor,
    widen,
)
from sporule_runtime.dtypes import FLOATS, HALVES, INT64

# Up to this many of a row's first elements are found sooner by insertion than by a sort.
_FEW = 32


class RowWise(Primitive):
    def infer(self, x: TensorType) -> TensorType:
        assert x.shape and x.dtype not in HALVES
        return x


@dataclass(frozen=True)
class RunningSum(RowWise):
    def evaluate(self, x: Data) -> Any:
        return np.cumsum(x, -1, np.float64 if x.dtype in FLOATS else x.dtype)

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        return [_sum_of_later(grad)]


@dataclass(frozen=True)
class RunningProduct(RowWise):
    def evaluate(self, x: Data) -> Any:
        return np.cumprod(x, -1, np.float64 if x.dtype in FLOATS else x.dtype)

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        is_zero = equal(x, 0)
        rest = select(equal(running_sum(cast(is_zero, INT64)), 1), self(select(is_zero, 1, x)), 0)
        later = (_sum_of_later(grad * product) for product in (out, rest))
        return [share_of_factor(x, full(x.shape, 1, x.dtype), *later)]


def _sum_of_later(x: Value) -> Value:
    last = [x.ndim - 1]
    return views.flip(RunningSum()(views.flip(x, last)), last)


@dataclass(frozen=True)
class SortingOrder(RowWise):
    """The positions that sort each row. Equal elements keep their order, and NaN comes last.

    With `wanted`, only that many are sure to be found: the first, or if negative the last.
    """

    wanted: int = 0

    def infer(self, x: TensorType) -> TensorType:
        assert x.shape and x.dtype not in HALVES
        return TensorType(x.shape, INT64)

    def evaluate(self, x: Data) -> Any:
        return np.argsort(x, -1, kind="stable")


def running_sum(x: Value) -> Value:
    return cast(RunningSum()(widen(x)), x.dtype)


def running_product(x: Value) -> Value:
    return cast(RunningProduct()(widen(x)), x.dtype)


def sorting_order(x: Value, wanted: int = 0) -> Value:
    return SortingOrder(wanted if abs(wanted) <= _FEW else 0)(widen(x))
