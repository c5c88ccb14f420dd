"""Losses that are zero once one score or distance beats another by a margin."""

from __future__ import annotations

from typing import Annotated, Any

from sporule._core import check
from sporule._core.check import Real
from sporule._core.tensor import Tensor
from sporule._ops.inputs import Indices, Tree, Unchecked
from sporule._ops.neural.losses import _Loss, _masked, _reduced, _Reduction
from sporule._ops.reductions.statistics import _vector_norm
from sporule._ops.spellings import entry
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import (
    cast,
    drop_axes,
    equal,
    iota,
    not_equal,
    reduce_sum,
    reshape,
    select,
)
from sporule_runtime.dtypes import FLOATS, INT32, INT64

_Power = Annotated[int, check.Limit("1 or 2", lambda power: power in (1, 2))]


def _hinge(x: Value) -> Value:
    return select(x <= 0, 0, x)


@entry(FLOATS, wide=True)
def margin_ranking_loss(
    input1: Value,
    input2: Value,
    target: Unchecked,
    margin: Real = 0.0,
    reduction: _Reduction = "mean",
) -> Value:
    """`max(0, margin - target * (input1 - input2))`, for targets of 1 or -1."""
    return _reduced(_hinge(margin - cast(target, input1.dtype) * (input1 - input2)), reduction)


@entry(FLOATS, wide=True)
def hinge_embedding_loss(
    inputs: Value, targets: Unchecked, margin: Real = 1.0, reduction: _Reduction = "mean"
) -> Value:
    """The input where the target is 1, and `max(0, margin - input)` where it is -1."""
    targets = cast(check.shaped("targets", targets, inputs.shape), inputs.dtype)
    apart = select(equal(targets, 1), 0, _hinge(margin - inputs))
    return _reduced(apart + select(equal(targets, -1), 0, inputs), reduction)


@entry(FLOATS, wide=True)
def cosine_embedding_loss(
    input1: Value,
    input2: Value,
    target: Unchecked,
    margin: Real = 0.0,
    reduction: _Reduction = "mean",
) -> Value:
    """`1 - cosine` for a pair of rows whose target is 1, and `max(0, cosine - margin)` for -1."""
    check.rank("input1", input1, 1, 2)
    check.rank("input2", input2, input1.ndim, input1.ndim)
    check.rank("target", target, input1.ndim - 1, input1.ndim - 1)
    last, target = [input1.ndim - 1], cast(target, input1.dtype)
    first, second = (primitives.sqrt(reduce_sum(x * x, last) + 1e-12) for x in (input1, input2))
    cosine = drop_axes(reduce_sum(input1 * input2, last) / first / second, last)
    apart = select(equal(target, -1), _hinge(cosine - margin), 0)
    return _reduced(select(equal(target, 1), 1 - cosine, apart), reduction)


@entry(FLOATS, wide=True)
def multi_margin_loss(
    input: Value,
    target: Indices,
    p: _Power = 1,
    margin: Real = 1,
    weight: Value | None = None,
    reduction: _Reduction = "mean",
) -> Value:
    """Each row's `max(0, margin - x[target] + x[other]) ** p`, as a mean over the classes."""
    check.rank("input", input, 2, 2)
    rows, classes = input.shape
    target = primitives.check_index(
        check.shaped("target", target, (rows,)), classes, False, "label"
    )
    target = reshape(target, (rows, 1))
    terms = _hinge(margin - _masked(input, target, 1) + input)
    terms = select(equal(iota(input.shape, (1,)), target), 0, terms if p == 1 else terms * terms)
    if weight is not None:
        weight = primitives.broadcast_to(check.shaped("weight", weight, (classes,)), input.shape)
        terms = terms * _masked(weight, target, 1)
    return _reduced(drop_axes(primitives.reduce_mean(terms, [1]), [1]), reduction)


class MultiMarginLoss(_Loss):
    """Each row's `max(0, margin - x[target] + x[other]) ** p`, as a mean over the classes."""

    p: _Power = 1
    margin: Real = 1.0
    reduction: _Reduction = "mean"

    def compute(self, x: Value, target: Indices, weight: Value | None = None) -> Value:
        return multi_margin_loss(x, target, self.p, self.margin, weight, self.reduction)


class MultilabelMarginLoss(_Loss):
    """`max(0, 1 - x[label] + x[other])`, summed over a row's pairs and divided by its length.

    A row of `target` lists its labels, up to the first negative number. Also gives 1 for each class
    that is a label, and 0 for the others.
    """

    reduction: _Reduction = "mean"

    def compute(self, x: Value, target: Indices) -> tuple[Value, Value]:
        check.rank("x", x, 1, 2)
        target = cast(check.shaped("target", target, x.shape), INT64)
        is_listed = equal(primitives.running_sum(cast(target < 0, INT64)), 0)
        labels = primitives.check_index(select(is_listed, target, 0), x.shape[-1], False, "label")
        # The pairs have an axis for the labels, and after it one for the classes.
        last, column, row = x.ndim - 1, (*x.shape, 1), (*x.shape[:-1], 1, x.shape[-1])
        classes = iota((*x.shape, x.shape[-1]), (x.ndim,))
        is_listed, scores = reshape(is_listed, column), reshape(x, row)
        names = is_listed & equal(classes, reshape(labels, column))
        is_label = not_equal(reduce_sum(cast(names, INT32), [last]), 0)
        terms = _hinge(1 - reduce_sum(select(names, scores, 0), [x.ndim]) + scores)
        terms = select(is_listed, select(is_label, 0, terms), 0)
        totals = drop_axes(reduce_sum(terms, [last, x.ndim]), [last, x.ndim])
        losses = totals / primitives.constant(x.shape[-1], x.dtype)
        return _reduced(losses, self.reduction), reshape(cast(is_label, INT32), x.shape)


def multilabel_margin_loss(input: Tensor, target: Tensor, reduction: Any = "mean") -> Tensor:
    """The loss of `MultilabelMarginLoss` alone."""
    return MultilabelMarginLoss(reduction)(input, target)[0]


@entry(FLOATS, wide=True)
def triplet_margin_loss(
    anchor: Value,
    positive: Value,
    negative: Value,
    margin: Tree = 1.0,
    p: check.NotNegative = 2,
    eps: Real = 1e-6,
    swap: bool = False,
    reduction: _Reduction = "mean",
) -> Value:
    """`max(0, margin + distance(anchor, positive) - distance(anchor, negative))`.

    A distance is the `p`-norm, along axis 1, of the difference plus `eps`. With `swap`, the
    negative's distance is to whichever of the other two is nearer.
    """

    def distance(first: Value, second: Value) -> Value:
        check.rank("anchor", gap := first - second + eps, 1)
        axes = [min(gap.ndim - 1, 1)]
        return drop_axes(_vector_norm(gap, p, axes), axes)

    far = distance(anchor, negative)
    far = primitives.minimum(far, distance(positive, negative)) if swap else far
    if isinstance(margin, Value):
        margin = cast(check.scalar("margin", margin), far.dtype)
    else:
        margin = check.convert("margin", margin, Real)
    return _reduced(_hinge(distance(anchor, positive) - far + margin), reduction)


class TripletMarginLoss(_Loss):
    """`triplet_margin_loss`, with all but its margin fixed."""

    p: check.NotNegative = 2
    swap: bool = False
    eps: Real = 1e-6
    reduction: _Reduction = "mean"

    def compute(self, x: Value, positive: Value, negative: Value, margin: Value) -> Value:
        options = self.p, self.eps, self.swap, self.reduction
        return triplet_margin_loss(x, positive, negative, margin, *options)
