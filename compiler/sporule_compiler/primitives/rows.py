"""Primitives that walk the last axis in order."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from sporule_compiler.ir.graph import Data, Gradients, Primitive, TensorType, Value
from sporule_compiler.primitives import views
from sporule_compiler.primitives.elementwise import cast, widen
from sporule_runtime.dtypes import FLOATS, HALVES, INT64


class RowWise(Primitive):
    pass


@dataclass(frozen=True)
class RunningSum(RowWise):
    def infer(self, x: TensorType) -> TensorType:
        assert x.shape and x.dtype not in HALVES
        return x

    def evaluate(self, x: Data) -> Any:
        return np.cumsum(x, -1, np.float64 if x.dtype in FLOATS else x.dtype)

    def vjp(self, grad: Value, out: Value, x: Value) -> Gradients:
        last = [x.ndim - 1]
        return [views.flip(self(views.flip(grad, last)), last)]


@dataclass(frozen=True)
class SortingOrder(RowWise):
    """The positions that sort each row. Equal elements keep their order, and NaN comes last."""

    def infer(self, x: TensorType) -> TensorType:
        assert x.shape and x.dtype not in HALVES
        return TensorType(x.shape, INT64)

    def evaluate(self, x: Data) -> Any:
        return np.argsort(x, -1, kind="stable")


def running_sum(x: Value) -> Value:
    return cast(RunningSum()(widen(x)), x.dtype)


def sorting_order(x: Value) -> Value:
    return SortingOrder()(widen(x))
