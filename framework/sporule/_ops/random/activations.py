"""Activations that draw random numbers."""

from __future__ import annotations

from sporule._core import check
from sporule._core.check import Real
from sporule._core.tensor import Tensor
from sporule._ops.elementwise.arithmetic import select
from sporule._ops.neural.activations import _softmax
from sporule._ops.random.distributions import Uniform
from sporule._ops.spellings import entry
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, log
from sporule_runtime.dtypes import FLOATS, INT64


@check.arguments
def rrelu(input: Tensor, lower: Real = 1 / 8, upper: Real = 1 / 3) -> Tensor:
    """Scales each negative element by a slope of its own, uniform between the bounds."""
    if lower > upper:
        check.refuse("upper", f"at least 'lower' ({lower})", upper)
    return select(input > 0, input, input * Uniform(float(lower), float(upper))(input))


@entry(FLOATS, wide=True)
def _gumbel_softmax(logits: Value, uniform: Value, tau: Real, hard: bool, dim: int) -> Value:
    check.rank("logits", logits, 1)
    axes = (check.axis("dim", dim, logits.ndim),)
    # A draw of exactly zero would make the noise infinite.
    noise = -log(-log(primitives.maximum(cast(uniform, logits.dtype), 1e-20)))
    soft = _softmax((logits + primitives.stop_gradient(noise)) / tau, axes)
    if not hard:
        return soft
    best = primitives.arg_extreme(soft, axes, True, INT64)
    chosen = cast(primitives.equal(primitives.iota(soft.shape, axes), best), soft.dtype)
    return primitives.with_gradient(lambda grad, *_: [grad], chosen, soft)


@check.arguments
def gumbel_softmax(
    logits: Tensor, tau: check.Positive = 1.0, hard: bool = False, dim: int = -1
) -> Tensor:
    """The softmax of the logits plus Gumbel noise, at the temperature `tau`.

    With `hard`, the result is one-hot, and has the gradient of the soft one.
    """
    return _gumbel_softmax(logits, Uniform()(logits.float()), tau, hard, dim)
