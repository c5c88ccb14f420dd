"""3x3 convolutions that a CPU computes a patch of 2x2 pixels at a time, by Winograd's method.

Images are (samples, height, width, channels), and weights are (3, 3, channels, outputs). These
appear only after autodiff, so they have no gradients.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sporule_compiler.ir.dimensions import Dim, Shape, ceiling_quotient
from sporule_compiler.ir.graph import Data, Primitive, TensorType
from sporule_compiler.primitives.sources import concrete
from sporule_compiler.primitives.views import Pad

# A block of a weight's gradient has at most this many channels each way.
GRADIENT_BLOCK = 64


def patches_of(shape: Shape) -> Dim:
    return shape[0] * ceiling_quotient(shape[1], 2) * ceiling_quotient(shape[2], 2)


@dataclass(frozen=True)
class Winograd(Primitive):
    # The zeros above the image and to its left, and the height and width of the convolution.
    lows: Shape
    sizes: Shape

    def windows(self, x: Data) -> Data:
        shape = len(x), *(size + 2 for size in self.sizes), x.shape[-1]
        padded = Pad((0, *self.lows, 0), shape).evaluate(x.astype(np.float64))
        return sliding_window_view(padded, (3, 3), (1, 2))


@dataclass(frozen=True)
class WinogradConvolution(Winograd):
    def infer(self, x: TensorType, weight: TensorType) -> TensorType:
        assert weight.shape[:3] == (3, 3, x.shape[3])
        return TensorType((x.shape[0], *self.sizes, weight.shape[3]), x.dtype)

    def evaluate(self, x: Data, weight: Data) -> Data:
        return np.einsum("nyxcuv,uvco->nyxo", self.windows(x), weight)


@dataclass(frozen=True)
class WinogradWeightGradient(Winograd):
    """A stack of partial sums, each over an equal run of the patches."""

    parts: Dim

    def infer(self, x: TensorType, grad: TensorType) -> TensorType:
        assert grad.shape[:3] == (x.shape[0], *self.sizes)
        return TensorType((self.parts, 3, 3, x.shape[3], grad.shape[3]), x.dtype)

    def evaluate(self, x: Data, grad: Data) -> Data:
        _, height, width, _ = grad.shape
        sample, row, column = np.indices(grad.shape[:3])
        patch = (sample * -(-height // 2) + row // 2) * -(-width // 2) + column // 2
        parts, patches = concrete((self.parts, patches_of(grad.shape)))
        owner, windows = patch // max(-(-patches // parts), 1), self.windows(x)
        members = (owner == part for part in range(parts))
        return np.stack([np.einsum("pcuv,po->uvco", windows[at], grad[at]) for at in members])
