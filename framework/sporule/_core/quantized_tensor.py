"""A weight that is stored as small integers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from numpy.typing import NDArray

from sporule._core import dtypes
from sporule._core.state import state
from sporule._core.tensor import Encoded, Tensor, memory_of, read_only_error
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives.quantized import Dequantize
from sporule_runtime.dtypes import BFLOAT16, DType
from sporule_runtime.memory import Array

# A weight becomes four Parameters, whose names are its own with these endings.
ENDINGS = "_codes", "_scales", "_column_scales", "_shape"


class Encoding(NamedTuple):
    rows: int
    columns: int
    dtype: DType
    is_transposed: bool = False


class QuantizedTensor(Encoded):
    """It reads as the matrix of floats that it stands for, and cannot be written to.

    A product with its transpose and a lookup of its rows read the codes. Other ops decode it anew.
    """

    requires_grad = False

    def __init__(self, encoding: Encoding, *stored: Tensor) -> None:
        self._encoding, self._stored = encoding, stored

    @property
    def name(self) -> str:
        """What a checkpoint calls its floats."""
        return str(vars(self._stored[0]).get("name", "")).removesuffix(ENDINGS[0])

    def _attributes(self, name: str) -> dict[str, Tensor]:
        """What a Cell holds beside it, where it is the attribute `name`."""
        return {name + ending: part for ending, part in zip(ENDINGS, self._stored)}

    @property
    def shape(self) -> tuple[Any, ...]:
        rows, columns, _, is_transposed = self._encoding
        return (columns, rows) if is_transposed else (rows, columns)

    @property
    def dtype(self) -> dtypes.Type:
        return dtypes._BY_NUMPY[self._encoding.dtype]

    def _parts(self) -> tuple[Any, Any, Sequence[Tensor]]:
        return _rebuilt, self._encoding, self._stored[:3]

    def _decoded(self, *parts: Value) -> Value:
        (rows, columns, dtype, is_transposed), (codes, *scales) = self._encoding, parts
        matrix = Dequantize(rows, columns)(codes, *(primitives.cast(x, BFLOAT16) for x in scales))
        matrix = primitives.cast(matrix, dtype)
        return primitives.swap_last_axes(matrix) if is_transposed else matrix

    def _missing_memory(self) -> Array:
        trace, state.trace = state.trace, None
        try:
            return memory_of(self.copy())
        finally:
            state.trace = trace

    def asnumpy(self) -> NDArray[Any]:
        """A copy of the floats, which is read-only."""
        values = super().asnumpy()
        values.flags.writeable = False
        return values

    numpy = asnumpy

    def _reading_as(self, dtype: DType) -> QuantizedTensor:
        return QuantizedTensor(self._encoding._replace(dtype=dtype), *self._stored)

    def set_data(self, *args: Any) -> NoReturn:
        raise read_only_error()

    __setitem__ = set_data

    # A view would have to decode it first, so these stay quantised.
    @property
    def T(self) -> Tensor:  # type: ignore[override]
        return self.t()

    def t(self) -> Tensor:
        turned = self._encoding._replace(is_transposed=not self._encoding.is_transposed)
        return QuantizedTensor(turned, *self._stored)

    def transpose(self, *axes: Any, **dims: Any) -> Tensor:
        return self.t() if axes in _TURNS and not dims else super().transpose(*axes, **dims)

    def swapaxes(self, axis0: Any, axis1: Any) -> Tensor:
        return self.t() if (axis0, axis1) in _TURNS else super().swapaxes(axis0, axis1)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)

    def __repr__(self) -> str:
        bits = self._stored[0].shape[2]
        return f"QuantizedTensor(shape={list(self.shape)}, dtype={self.dtype}, bits={bits})"


_TURNS = [(), ((1, 0),), (0, 1), (1, 0), (-1, -2), (-2, -1)]


def _rebuilt(encoding: Encoding, *stored: Tensor) -> QuantizedTensor:
    return QuantizedTensor(encoding, *stored)
