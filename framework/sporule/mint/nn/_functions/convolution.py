"""Convolutions. Mixed precision knows them as products by this module's name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

from sporule._core import check
from sporule._core.check import Count, Counts, Paddings
from sporule._ops.neural import convolution
from sporule._ops.neural.convolution import _each, _on_batch
from sporule._ops.spellings import entry, spelling
from sporule_compiler.ir.graph import Value
from sporule_runtime.dtypes import NUMBERS

_Padding = Paddings | Literal["same", "valid"]

spelling("mint.nn.functional.conv_transpose2d")(convolution.conv_transpose2d)


def _require_unit_stride(padding: _Padding, strides: tuple[int, ...]) -> None:
    if padding == "same" and set(strides) != {1}:
        check.refuse("stride", "1 where 'padding' is 'same'", strides)


def _convolution(rank: int) -> Callable[..., Any]:
    convolve = getattr(convolution, f"conv{rank}d")

    def body(
        input: Value,
        weight: Value,
        bias: Value | None = None,
        stride: Counts = 1,
        padding: _Padding = 0,
        dilation: Counts = 1,
        groups: Count = 1,
    ) -> Value:
        """Cross-correlation with a weight of shape (out channels, channels / groups, *window)."""
        strides = _each("stride", stride, rank)
        _require_unit_stride(padding, strides)
        sides = (
            (padding, 0) if isinstance(padding, str) else ("pad", _each("padding", padding, rank))
        )
        settings = strides, *sides, _each("dilation", dilation, rank), groups
        return _on_batch(rank, input, lambda x: convolve(x, weight, bias, *settings))

    body.__name__ = f"conv{rank}d"
    return entry(NUMBERS)(body)


conv1d, conv2d, conv3d = map(_convolution, (1, 2, 3))
