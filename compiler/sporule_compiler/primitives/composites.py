"""Markers that say which well-known function a piece of a graph computes.

Other runtimes have softmax, pooling and the like as single ops, and a graph has only their
primitives. So the body of such an op marks its result with a composite, whose operands are that
result and then the function's inputs. An exporter may compute the function from the inputs. Any
other pass sees a marker, and takes the result as it stands.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from sporule_compiler.ir.dimensions import Dim, Shape
from sporule_compiler.ir.graph import Gradients, Value
from sporule_compiler.ir.scope import scope
from sporule_compiler.primitives.markers import Marker


@contextlib.contextmanager
def marking() -> Iterator[None]:
    """Have the graphs that are traced in the block hold composites. No others pay for them."""
    previous, scope.marks_composites = scope.marks_composites, True
    try:
        yield
    finally:
        scope.marks_composites = previous


class Composite(Marker):
    def mark(self, result: Value, *inputs: Value) -> Value:
        return self(result, *inputs) if scope.marks_composites else result

    def vjp(self, grad: Value, out: Value, result: Value, *inputs: Value) -> Gradients:
        return [grad, *[None] * len(inputs)]

    def batched(self, size: Dim, shared: Gradients, *operands: Value) -> Value:
        return operands[0]


@dataclass(frozen=True)
class MatrixProduct(Composite):
    """Of two stacks of matrices, whose leading axes broadcast."""


@dataclass(frozen=True)
class Mean(Composite):
    axes: tuple[int, ...]


@dataclass(frozen=True)
class Activation(Composite):
    """The elementwise function that ONNX has under this name, with these attributes."""

    name: str
    attributes: tuple[tuple[str, float | str], ...] = ()


@dataclass(frozen=True)
class Clip(Composite):
    low: float
    high: float


@dataclass(frozen=True)
class SiLU(Composite):
    pass


@dataclass(frozen=True)
class Softmax(Composite):
    axes: tuple[int, ...]
    is_logarithm: bool = False


@dataclass(frozen=True)
class Standardization(Composite):
    """To a mean of 0 and a variance of 1 over `axes`. A scale may follow, and then a shift."""

    axes: tuple[int, ...]
    epsilon: float


@dataclass(frozen=True)
class RMSNorm(Composite):
    """Over the last axes, which a scale spans."""

    epsilon: float


@dataclass(frozen=True)
class BatchNorm(Composite):
    """Of images, with a scale, a shift, a mean and a variance for each position along `axis`."""

    axis: int
    epsilon: float


@dataclass(frozen=True)
class LocalResponseNorm(Composite):
    """`x / (bias + alpha * s) ** beta`, where `s` sums the squares of `size` channels."""

    size: int
    bias: float
    alpha: float
    beta: float


@dataclass(frozen=True)
class Pool(Composite):
    """Over the last axes. Each has its taps, stride and dilation, and its padding at both ends."""

    slidings: tuple[tuple[Dim, Dim, int], ...]
    lows: Shape
    highs: Shape


class MaxPool(Pool):
    pass


@dataclass(frozen=True)
class AveragePool(Pool):
    """Each window's sum over `divisor`, or with None over its count of the input's elements."""

    divisor: Dim | None


@dataclass(frozen=True)
class Resize(Composite):
    """Of images to the result's size. `method` and `grid` are those of the op's body."""

    method: str
    grid: str


@dataclass(frozen=True)
class TopK(Composite):
    """The first positions of a stable sort of each row, in which NaN is the largest."""

    descending: bool


@dataclass(frozen=True)
class Recurrence(Composite):
    """One result of a recurrent layer: the outputs, or the last of a state.

    The inputs are the sequence, the first states, the weights for the input and for the state,
    their biases if there are any, and each sample's length if that is given.
    """

    kind: str
    backwards: bool
    has_lengths: bool
    position: int


@dataclass(frozen=True)
class Suppression(Composite):
    """The numbers of the boxes that greedy suppression keeps, best first, and then -1.

    The inputs are boxes or a table of overlaps, scores, the most to keep, and the thresholds of
    overlap and of score.
    """

    given: Literal["boxes", "overlaps"]


@dataclass(frozen=True)
class CombinedSuppression(Composite):
    """One result of suppression for each image and class: boxes, scores, classes or counts.

    The inputs are as for `Suppression`, with axes for the images and the classes.
    """

    total: Dim
    position: int


@dataclass(frozen=True)
class Unbeaten(Composite):
    """From a table of which boxes clash, those that clash with no earlier one that is unbeaten."""
