"""Activation functions. With `inplace`, the result is also written over the input."""

from __future__ import annotations

from typing import Any

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.arrays.assignment import _Overwrite
from sporule._ops.elementwise import transcendental
from sporule._ops.neural import activations
from sporule._ops.spellings import spelling

for _name in ["gelu", "hardshrink", "hardsigmoid", "hardswish", "softplus", "softshrink"]:
    spelling(f"mint.nn.functional.{_name}")(getattr(activations, _name))
spelling("mint.npu_gelu")(activations.gelu)
spelling("mint.nn.functional.silu_func")(activations.silu)
spelling("mint.nn.functional.sigmoid")(transcendental.sigmoid)
spelling("mint.nn.functional.tanh")(transcendental.tanh)


def _placed(result: Tensor, input: Tensor, inplace: bool) -> Tensor:
    return _Overwrite()(input, result) if inplace else result


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """`max(x, 0)`."""
    return _placed(activations.relu(input), input, inplace)


def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    """The input, kept within [0, 6]."""
    return _placed(activations.relu6(input), input, inplace)


def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """`x * sigmoid(x)`."""
    return _placed(activations.silu(input), input, inplace)


def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """`x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere."""
    return _placed(activations.elu(input, alpha), input, inplace)


@check.arguments
def hardtanh(
    input: Tensor, min_val: check.Real = -1.0, max_val: check.Real = 1.0, inplace: bool = False
) -> Tensor:
    """The input, kept within the bounds."""
    if min_val > max_val:
        check.refuse("max_val", f"at least 'min_val' ({min_val})", max_val)
    return _placed(activations.hardtanh(input, min_val, max_val), input, inplace)


def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """Replaces each element that is at most `threshold` with `value`."""
    return _placed(activations.threshold(input, threshold, value), input, inplace)


def relu_(input: Tensor) -> Tensor:
    """`relu`, in place."""
    return relu(input, True)


def inplace_silu(input: Tensor) -> Tensor:
    """`silu`, in place."""
    return silu(input, True)


def sigmoid_(input: Tensor) -> Tensor:
    """`sigmoid`, in place."""
    return input.sigmoid_()


def elu_(input: Tensor, alpha: float = 1.0) -> Tensor:
    """`elu`, in place."""
    return elu(input, alpha, True)


def hardtanh_(input: Tensor, min_val: float = -1, max_val: float = 1) -> Tensor:
    """`hardtanh`, in place."""
    return hardtanh(input, min_val, max_val, True)


def threshold_(input: Tensor, threshold: float, value: float) -> Tensor:
    """`threshold`, in place."""
    return _placed(activations.threshold(input, threshold, value), input, True)


elu_ext, inplace_elu = elu, elu_


def leaky_relu(input: Tensor, negative_slope: float = 0.01) -> Tensor:
    """Scales what is negative by `negative_slope`."""
    return activations.leaky_relu(input, negative_slope)


def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """Scales what is negative by a weight, which is one number or one for each channel."""
    return activations.prelu(input, weight)


def selu(input: Tensor) -> Tensor:
    """The scaled exponential unit of Klambauer et al., 2017."""
    return activations.selu(input)


def mish(input: Tensor) -> Tensor:
    """`x * tanh(softplus(x))`."""
    return activations.mish(input)


def logsigmoid(input: Tensor) -> Tensor:
    """`log(sigmoid(x))`."""
    return activations.logsigmoid(input)


def glu(input: Tensor, dim: int = -1) -> Tensor:
    """`a * sigmoid(b)`, where `a` and `b` are the halves of the input along `dim`."""
    return activations.glu(input, dim)


def _axis(input: Tensor, dim: int | None) -> int:
    if dim is not None:
        return dim
    return 0 if check.convert("input", input, Tensor).ndim in (0, 1, 3) else 1


@spelling("mint.softmax", "mint.softmax_ext")
def softmax(input: Tensor, dim: int | None = None, dtype: Any = None) -> Tensor:
    """`exp(x)` in the type `dtype`, scaled to sum to 1 along `dim`.

    By default `dim` is 0 for a rank of 0, 1 or 3, and 1 for any other.
    """
    return activations.softmax(input, _axis(input, dim), dtype=dtype)


def log_softmax(input: Tensor, dim: int | None = None, *, dtype: Any = None) -> Tensor:
    """The logarithm of `softmax`, without overflow."""
    return activations.log_softmax(input if dtype is None else input.to(dtype), _axis(input, dim))
