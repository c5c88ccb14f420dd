"""Losses."""

from __future__ import annotations

from typing import Any

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.arrays.shapes import zeros_like
from sporule._ops.arrays.stacking import _promoted
from sporule._ops.neural import losses, margin_losses
from sporule._ops.neural.losses import _BatchReduction, _reduced, _Reduction
from sporule._ops.spellings import entry, spelling
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Gradients, Value
from sporule_runtime.dtypes import FLOATS

for _name in ["cross_entropy", "soft_margin_loss"]:
    spelling(f"mint.nn.functional.{_name}")(getattr(losses, _name))
spelling("mint.nn.functional.cosine_embedding_loss")(margin_losses.cosine_embedding_loss)


@entry(FLOATS, wide=True)
def binary_cross_entropy(
    input: Value, target: Value, weight: Value | None = None, reduction: _Reduction = "mean"
) -> Value:
    """Binary cross-entropy, from probabilities. Each logarithm counts as at least -100."""

    def logarithms(x: Value) -> list[Value]:
        return [primitives.maximum(primitives.log(chance), -100) for chance in (x, 1 - x)]

    # This slope stays finite where a probability is 0 or 1, and still points to the target.
    def rule(grad: Value, out: Value, x: Value, target: Value) -> Gradients:
        true, false = logarithms(x)
        return grad * (x - target) / primitives.maximum(x * (1 - x), 1e-12), grad * (false - true)

    target = primitives.cast(check.shaped("target", target, input.shape), input.dtype)
    true, false = logarithms(input)
    terms = primitives.with_gradient(rule, (target - 1) * false - target * true, input, target)
    return _reduced(terms if weight is None else terms * weight, reduction)


def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    reduction: Any = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """Binary cross-entropy, from logits. `pos_weight` scales the term for true targets."""
    return losses.binary_cross_entropy_with_logits(input, target, weight, pos_weight, reduction)


@entry(FLOATS, wide=True)
def kl_div(
    input: Value, target: Value, reduction: _BatchReduction = "mean", log_target: bool = False
) -> Value:
    """`target * (log(target) - input)`. With `log_target`, the target is given as its logarithm."""
    return losses._divergence(input, primitives.cast(target, input.dtype), reduction, log_target)


def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: Any = "mean",
) -> Tensor:
    """Minus each target's log-probability. A mean is over the weights of the targets."""
    return losses.nll_loss(input, target, weight, ignore_index, reduction)


def l1_loss(input: Tensor, target: Tensor, reduction: Any = "mean") -> Tensor:
    """The size of the difference, in the common dtype of the two."""
    return losses.l1_loss(*_promoted([input, target]), reduction)


def mse_loss(input: Tensor, target: Tensor, reduction: Any = "mean") -> Tensor:
    """The square of the difference, in the common dtype of the two."""
    return losses.mse_loss(*_promoted([input, target]), reduction)


@check.arguments
def smooth_l1_loss(
    input: Tensor, target: Tensor, reduction: Any = "mean", beta: check.Real = 1.0
) -> Tensor:
    """The size of the difference, rounded off to a parabola within `beta`."""
    gap = input - target
    return losses.smooth_l1_loss(gap, zeros_like(gap), beta, reduction)
