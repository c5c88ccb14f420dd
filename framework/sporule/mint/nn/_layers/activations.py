"""Activation layers. With `inplace`, the result is also written over the input."""

from __future__ import annotations

from typing import Literal

from sporule._core import check, dtypes
from sporule._core.check import Real
from sporule._core.tensor import Tensor
from sporule._ops.elementwise import transcendental
from sporule._ops.neural import activations
from sporule.mint.nn._functions import activations as functions
from sporule.nn._cell import Cell
from sporule.nn._layers import _parameter


class _InPlace(Cell):
    @check.arguments
    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = inplace


class ReLU(_InPlace):
    """`max(x, 0)`."""

    def construct(self, input: Tensor) -> Tensor:
        return functions.relu(input, self.inplace)


class ReLU6(_InPlace):
    """The input, kept within [0, 6]."""

    def construct(self, input: Tensor) -> Tensor:
        return functions.relu6(input, self.inplace)


class SiLU(_InPlace):
    """`x * sigmoid(x)`."""

    def construct(self, input: Tensor) -> Tensor:
        return functions.silu(input, self.inplace)


class Sigmoid(Cell):
    """`1 / (1 + exp(-x))`."""

    def construct(self, input: Tensor) -> Tensor:
        return transcendental.sigmoid(input)


class Tanh(Cell):
    """The hyperbolic tangent."""

    def construct(self, input: Tensor) -> Tensor:
        return transcendental.tanh(input)


class LogSigmoid(Cell):
    """`log(sigmoid(x))`."""

    def construct(self, input: Tensor) -> Tensor:
        return activations.logsigmoid(input)


class Hardsigmoid(Cell):
    """`relu6(x + 3) / 6`."""

    def construct(self, input: Tensor) -> Tensor:
        return activations.hardsigmoid(input)


class Hardswish(Cell):
    """`x * relu6(x + 3) / 6`."""

    def construct(self, input: Tensor) -> Tensor:
        return activations.hardswish(input)


class Mish(Cell):
    """`x * tanh(softplus(x))`."""

    def construct(self, input: Tensor) -> Tensor:
        return activations.mish(input)


class SELU(Cell):
    """The scaled exponential unit of Klambauer et al., 2017."""

    def construct(self, input: Tensor) -> Tensor:
        return activations.selu(input)


class GELU(Cell):
    """`x` times the normal distribution function, exact or approximated by tanh."""

    @check.arguments
    def __init__(self, approximate: Literal["none", "tanh"] = "none") -> None:
        super().__init__()
        self.approximate: Literal["none", "tanh"] = approximate

    def construct(self, input: Tensor) -> Tensor:
        return activations.gelu(input, self.approximate)


class ELU(Cell):
    """`x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere."""

    @check.arguments
    def __init__(self, alpha: Real = 1.0, inplace: bool = False) -> None:
        super().__init__()
        self.alpha, self.inplace = alpha, inplace

    def construct(self, input: Tensor) -> Tensor:
        return functions.elu(input, self.alpha, self.inplace)


class GLU(Cell):
    """`a * sigmoid(b)`, where `a` and `b` are the halves of the input along `dim`."""

    @check.arguments
    def __init__(self, dim: int = -1) -> None:
        super().__init__()
        self.dim = dim

    def construct(self, input: Tensor) -> Tensor:
        return activations.glu(input, self.dim)


class Hardshrink(Cell):
    """Replaces each element that is within `lambd` of zero with zero."""

    @check.arguments
    def __init__(self, lambd: Real = 0.5) -> None:
        super().__init__()
        self.lambd = lambd

    def construct(self, input: Tensor) -> Tensor:
        return activations.hardshrink(input, self.lambd)


class Softshrink(Cell):
    """Moves each element towards zero by `lambd`, and no further."""

    @check.arguments
    def __init__(self, lambd: check.NotNegative = 0.5) -> None:
        super().__init__()
        self.lambd = lambd

    def construct(self, input: Tensor) -> Tensor:
        return activations.softshrink(input, self.lambd)


class Hardtanh(Cell):
    """The input, kept within the bounds."""

    @check.arguments
    def __init__(self, min_val: Real = -1.0, max_val: Real = 1.0, inplace: bool = False) -> None:
        super().__init__()
        self.min_val, self.max_val, self.inplace = min_val, max_val, inplace

    def construct(self, input: Tensor) -> Tensor:
        return functions.hardtanh(input, self.min_val, self.max_val, self.inplace)


class Threshold(Cell):
    """Replaces each element that is at most `threshold` with `value`."""

    @check.arguments
    def __init__(self, threshold: Real, value: Real, inplace: bool = False) -> None:
        super().__init__()
        self.threshold, self.value, self.inplace = threshold, value, inplace

    def construct(self, input: Tensor) -> Tensor:
        return functions.threshold(input, self.threshold, self.value, self.inplace)


class Softmax(Cell):
    """`exp(x)`, scaled to sum to 1 along `dim`. See `mint.nn.functional.softmax`."""

    @check.arguments
    def __init__(self, dim: int | None = None) -> None:
        super().__init__()
        self.dim = dim

    def construct(self, input: Tensor) -> Tensor:
        return functions.softmax(input, self.dim)


class LogSoftmax(Cell):
    """The logarithm of the softmax. See `mint.nn.functional.log_softmax`."""

    @check.arguments
    def __init__(self, dim: int | None = None) -> None:
        super().__init__()
        self.dim = dim

    def construct(self, input: Tensor) -> Tensor:
        return functions.log_softmax(input, self.dim)


class PReLU(Cell):
    """Scales what is negative by a learned `weight`: one number, or one for each channel."""

    @check.arguments
    def __init__(
        self, num_parameters: check.Count = 1, init: Real = 0.25, dtype: dtypes.Type | None = None
    ) -> None:
        super().__init__()
        self.weight = _parameter("weight", init, (num_parameters,), dtype or dtypes.float32)

    def construct(self, input: Tensor) -> Tensor:
        return activations.prelu(input, self.weight)
