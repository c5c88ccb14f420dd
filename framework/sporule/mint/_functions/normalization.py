"""The steps of a batch norm whose statistics are gathered from several parts of a batch."""

from __future__ import annotations

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.arrays.assignment import _assign_value
from sporule._ops.inputs import Unchecked
from sporule._ops.neural.normalization import _affine, _moments
from sporule._ops.spellings import entry
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, drop_axes, reduce_sum, select, widen
from sporule_runtime.dtypes import FLOATS


@entry(FLOATS)
def batch_norm_stats(input: Value, eps: check.NotNegative) -> tuple[Value, Value]:
    """Each channel's mean and `1 / sqrt(variance + eps)`, in at least float32."""
    check.rank("input", input, 2)
    axes = [0, *range(2, input.ndim)]
    mean, variance = (drop_axes(x, axes) for x in _moments(widen(input), axes))
    return mean, 1 / primitives.sqrt(variance + eps)


@entry(FLOATS, wide=True)
def batch_norm_elemt(
    input: Value,
    weight: Value | None = None,
    bias: Value | None = None,
    mean: Value | None = None,
    invstd: Value | None = None,
    eps: check.NotNegative = 1e-5,
) -> Value:
    """`(input - mean) * invstd * weight + bias` by channel. `invstd` holds `eps` already."""
    check.rank("input", input, 2)
    if mean is None or invstd is None:
        check.refuse("mean" if mean is None else "invstd", "a Tensor", None, TypeError)
    channels, after = input.shape[1:2], input.ndim - 2
    centred = _affine(input, None, -check.shaped("mean", mean, channels), channels, after)
    scaled = _affine(centred, check.shaped("invstd", invstd, channels), None, channels, after)
    return _affine(scaled, weight, bias, channels, after)


@entry(FLOATS, wide=True)
def _pooled(mean: Value, invstd: Value, counts: Unchecked, eps: check.Real) -> list[Value]:
    """The whole batch's mean, `invstd` and unbiased variance."""
    check.rank("mean", mean, 2, 2)
    counts = check.shaped("counts", cast(counts, mean.dtype), mean.shape[:1])
    counts = primitives.reshape(counts, (mean.shape[0], 1))
    # A part with no samples may hold anything.
    mean = select(counts > 0, mean, 0)
    invstd = select(counts > 0, check.shaped("invstd", invstd, mean.shape), 1)
    total = reduce_sum(counts, [0])
    centre = reduce_sum(mean * counts, [0]) / total
    spreads = 1 / (invstd * invstd) - eps + (mean - centre) * (mean - centre)
    squares = reduce_sum(spreads * counts, [0])
    unbiased = squares / primitives.maximum(total - 1, 1)
    results = centre, 1 / primitives.sqrt(squares / total + eps), unbiased
    return [drop_axes(x, [0]) for x in results]


@check.arguments
def batch_norm_gather_stats_with_counts(
    input: Tensor,
    mean: Tensor,
    invstd: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    momentum: check.Chance = 0.1,
    eps: check.NotNegative = 1e-5,
    counts: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Pools rows of `batch_norm_stats`, and moves the running statistics towards the result.

    `counts` has the number of elements behind each row, by default that of a channel of `input`.
    """
    if counts is None:
        check.rank("input", input, 2)
        counts = mean.new_ones(mean.shape[:1]).float() * (input.size // input.shape[1])
    mean, invstd, variance = _pooled(mean, invstd, counts, eps)
    for running, new in (running_mean, mean), (running_var, variance):
        if running is not None:
            _assign_value(running, running * (1 - momentum) + new * momentum)
    return mean, invstd
