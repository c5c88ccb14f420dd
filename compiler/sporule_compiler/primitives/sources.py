"""Primitives with no operands."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from sporule_compiler.ir.dimensions import Dim, Shape
from sporule_compiler.ir.graph import Data, Number, Primitive, TensorType, Value
from sporule_runtime.dtypes import INT64, DType


class Source(Primitive):
    moves_no_data = True


@dataclass(frozen=True, eq=False)
class Constant(Source):
    """A scalar. It reaches kernels as an argument, so other numbers share their code."""

    number: Number
    dtype: DType

    # Compared as text, which tells the two zeros apart and makes NaN equal to itself.
    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Constant):
            return False
        return self.dtype == other.dtype and repr(self.number) == repr(other.number)

    def __hash__(self) -> int:
        return hash(repr(self.number))

    def infer(self) -> TensorType:
        return TensorType((), self.dtype)

    def evaluate(self) -> Data:
        return np.array(self.number, self.dtype)


@dataclass(frozen=True)
class SizeValue(Source):
    """A size that is known at the call, as an int64 scalar."""

    dim: Dim

    def infer(self) -> TensorType:
        return TensorType((), INT64)

    def evaluate(self) -> Data:
        return np.array(self.dim)


@dataclass(frozen=True)
class Iota(Source):
    """Each element's position, counted in row-major order over `axes` alone."""

    shape: Shape
    axes: tuple[int, ...]
    dtype: DType = INT64

    def infer(self) -> TensorType:
        return TensorType(self.shape, self.dtype)

    def evaluate(self) -> Data:
        shape = concrete(self.shape)
        counted = [size if axis in self.axes else 1 for axis, size in enumerate(shape)]
        return np.broadcast_to(np.arange(math.prod(counted)).reshape(counted), shape)


def concrete(shape: Shape) -> tuple[int, ...]:
    """A shape that is known to hold no symbols, as it is whenever a primitive is evaluated."""
    sizes = tuple(dim for dim in shape if isinstance(dim, int))
    assert len(sizes) == len(shape)
    return sizes


def iota(shape: Shape, axes: tuple[int, ...], dtype: DType = INT64) -> Value:
    return Iota(shape, axes, dtype)()
