"""Losses."""

from __future__ import annotations

import math
from typing import Any, Literal

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.arrays.scatter import _along
from sporule._ops.inputs import Indices, Tree, Unchecked
from sporule._ops.neural.activations import _log_softmax, _softplus
from sporule._ops.operator import Operator
from sporule._ops.spellings import entry
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import ErrorTemplate
from sporule_compiler.ir.graph import Gradients, Value
from sporule_compiler.primitives import absolute, cast, equal, log, reduce_sum, select, widen
from sporule_compiler.transforms.autodiff import gradients
from sporule_runtime.dtypes import FLOATS, INT64, INTEGERS

_Reduction = Literal["mean", "sum", "none"]
_BatchReduction = Literal["mean", "sum", "none", "batchmean"]
_MISFIT = "labels of shape {} do not fit logits of shape {}."


def _total_per_row(terms: Value) -> Value:
    last = [terms.ndim - 1]
    return -primitives.drop_axes(primitives.reduce_sum(terms, last), last)


def _weighted(weight: Value, term: Value) -> Value:
    """The product, in which an infinite term with no weight adds nothing."""
    return weight * select(equal(weight, 0) & equal(absolute(term), math.inf), 0, term)


def _against_distribution(logits: Value, wanted: Value, axis: int) -> tuple[Value, Value]:
    """The terms of the cross-entropy, and the log-softmax. A row of no weight may hold anything."""
    counts = primitives.not_equal(reduce_sum(absolute(wanted), [axis]), 0)
    logarithms = _log_softmax(select(counts | (absolute(logits) < math.inf), logits, 0), (axis,))
    return _weighted(wanted, logarithms), logarithms


class SoftmaxCrossEntropyWithLogits(Operator, dtypes=FLOATS):
    """Computes the cross-entropy of each row against a distribution over the classes.

    Args:
        logits: The scores before the softmax, of shape `(N, C)`.
        labels: The wanted probabilities, in the same shape and dtype.

    Returns:
        The losses, of shape `(N,)`, and their gradient for the logits, of shape `(N, C)`.

    Examples:
        >>> cross_entropy = ops.SoftmaxCrossEntropyWithLogits()
        >>> loss, gradient = cross_entropy(Tensor([[0.0, 0.0]]), Tensor([[0.0, 1.0]]))
        >>> print(loss.asnumpy().round(3), gradient.asnumpy().round(3))
        [0.693] [[ 0.5 -0.5]]
    """

    def compute(self, logits: Value, labels: Value) -> tuple[Value, Value]:
        check.rank("logits", logits, 2, 2)
        check.same_dtype(logits=logits, labels=labels)
        message = ErrorTemplate(_MISFIT, labels.shape, logits.shape)
        wanted = widen(primitives.require_shape(labels, logits.shape, message))
        terms, logarithms = _against_distribution(widen(logits), wanted, 1)
        loss = _total_per_row(terms)
        return cast(loss, logits.dtype), cast(primitives.exp(logarithms) - wanted, logits.dtype)


class _SparseSoftmaxCrossEntropy(Operator, dtypes=FLOATS):
    """Each row's loss against the number of its class."""

    def compute(self, logits: Value, labels: Indices) -> Value:
        check.rank("logits", logits, 2, 2)
        message = ErrorTemplate(_MISFIT, labels.shape, logits.shape)
        labels = primitives.require_shape(labels, logits.shape[:1], message)
        labels = primitives.check_index(labels, logits.shape[1], wraps=False, what="label")
        classes = primitives.iota(logits.shape, (1,))
        chosen = primitives.equal(classes, primitives.place_index(labels, logits.shape, 0))
        terms = primitives.select(chosen, _log_softmax(widen(logits), (1,)), 0)
        return cast(_total_per_row(terms), logits.dtype)


def _reduced(losses: Value, reduction: str) -> Value:
    if reduction == "none":
        return losses
    reduce = primitives.reduce_mean if reduction == "mean" else reduce_sum
    return primitives.reshape(reduce(losses, range(losses.ndim)), ())


class _Loss(Operator, dtypes=FLOATS, wide=True):
    pass


class SparseSoftmaxCrossEntropyWithLogits(_Loss):
    """The mean loss against the numbers of classes or, with `is_grad`, its gradient."""

    is_grad: bool = False

    def compute(self, logits: Value, labels: Indices) -> Value:
        logits = primitives.alias(logits)
        loss = _reduced(_SparseSoftmaxCrossEntropy().compute(logits, labels), "mean")
        one = primitives.constant(1, loss.dtype)
        return gradients([loss], [one], [logits])[0] if self.is_grad else loss


class SigmoidCrossEntropyWithLogits(_Loss):
    """Computes the binary cross-entropy of each element from its logit.

    Args:
        logits: A float tensor of scores, before the sigmoid.
        label: The wanted probabilities, in the same shape.

    Returns:
        The loss of each element, in the same shape.

    Examples:
        >>> loss = ops.SigmoidCrossEntropyWithLogits()(Tensor([0.0, 2.0]), Tensor([0.0, 1.0]))
        >>> print(loss.asnumpy().round(3))
        [0.693 0.127]
    """

    def compute(self, logits: Value, label: Value) -> Value:
        label = check.shaped("label", label, logits.shape)
        return binary_cross_entropy_with_logits(logits, label, reduction="none")


@entry(FLOATS, wide=True)
def binary_cross_entropy_with_logits(
    input: Value,
    target: Value,
    weight: Value | None = None,
    pos_weight: Value | None = None,
    reduction: _Reduction = "mean",
) -> Value:
    """Binary cross-entropy, from logits. `pos_weight` scales the term for true targets."""
    target = primitives.broadcast_to(target, input.shape)
    wanted = target if pos_weight is None else target * pos_weight
    losses = _weighted(wanted, _softplus(-input)) + _weighted(1 - target, _softplus(input))
    return _reduced(losses if weight is None else losses * weight, reduction)


@entry(FLOATS, wide=True)
def binary_cross_entropy(
    logits: Value, labels: Value, weight: Value | None = None, reduction: _Reduction = "mean"
) -> Value:
    """Binary cross-entropy, from probabilities. 1e-12 is added inside each logarithm."""
    labels = check.shaped("labels", labels, logits.shape)
    losses = -(labels * log(logits + 1e-12) + (1 - labels) * log(1 - logits + 1e-12))
    return _reduced(losses if weight is None else losses * weight, reduction)


class BinaryCrossEntropy(_Loss):
    """Binary cross-entropy, from probabilities."""

    reduction: _Reduction = "mean"

    def compute(self, logits: Value, labels: Value, weight: Value | None = None) -> Value:
        return binary_cross_entropy(logits, labels, weight, self.reduction)


class BCEWithLogitsLoss(_Loss):
    """Binary cross-entropy, from logits."""

    reduction: _Reduction = "mean"

    def compute(
        self,
        input: Value,
        target: Value,
        weight: Value | None = None,
        pos_weight: Value | None = None,
    ) -> Value:
        return binary_cross_entropy_with_logits(input, target, weight, pos_weight, self.reduction)


@entry(wide=True)
def mse_loss(input: Value, target: Unchecked, reduction: _Reduction = "mean") -> Value:
    """The square of the difference."""
    difference = input - cast(target, input.dtype)
    return _reduced(difference * difference, reduction)


@entry(wide=True)
def l1_loss(input: Value, target: Unchecked, reduction: _Reduction = "mean") -> Value:
    """The size of the difference."""
    return _reduced(absolute(input - cast(target, input.dtype)), reduction)


@entry(FLOATS, wide=True)
def smooth_l1_loss(
    input: Value, target: Value, beta: check.NotNegative = 1.0, reduction: _Reduction = "none"
) -> Value:
    """The size of the difference, rounded off to a parabola within `beta`."""
    gap = input - check.shaped("target", target, input.shape)
    is_near = absolute(gap) < beta
    small = select(is_near, gap, 0)
    near = small * small * (0.5 / (beta or 1))
    return _reduced(select(is_near, near, absolute(gap) - 0.5 * beta), reduction)


class SmoothL1Loss(_Loss):
    """The size of the difference, rounded off to a parabola within `beta`."""

    beta: check.NotNegative = 1.0
    reduction: _Reduction = "none"

    def compute(self, logits: Value, labels: Value) -> Value:
        return smooth_l1_loss(logits, labels, self.beta, self.reduction)


@entry(FLOATS, wide=True)
def huber_loss(
    input: Value, target: Value, reduction: _Reduction = "mean", delta: check.Positive = 1.0
) -> Value:
    """Half the square of the difference, continued as a straight line beyond `delta`."""
    shape = primitives.broadcast_shapes(input.shape, target.shape)
    pair = (primitives.broadcast_to(cast(x, input.dtype), shape) for x in (input, target))
    return _reduced(smooth_l1_loss(*pair, delta) * delta, reduction)


@entry(FLOATS, wide=True)
def gaussian_nll_loss(
    x: Value,
    target: Value,
    var: Value,
    full: bool = False,
    eps: check.Positive = 1e-6,
    reduction: _Reduction = "mean",
) -> Value:
    """Minus the log-density of the target, under a normal distribution with the mean `x`.

    The variance counts as at least `eps`, and may lack the last axis. `full` adds the constant.
    """
    if var.ndim == x.ndim - 1:
        var = primitives.reshape(var, (*var.shape, 1))
    fault = primitives.runtime_assert(
        primitives.bitwise_not(var < 0), "'var' must hold no negative number."
    )
    var = primitives.broadcast_to(primitives.maximum(var + cast(fault, var.dtype), eps), x.shape)
    losses = (log(var) + (x - target) * (x - target) / var) * 0.5
    return _reduced(losses + math.log(2 * math.pi) / 2 if full else losses, reduction)


@entry(FLOATS, wide=True)
def _poisson_loss(
    input: Value, target: Unchecked, log_input: bool, full: bool, eps: float, reduction: _Reduction
) -> Value:
    target = cast(target, input.dtype)
    rate, logarithm = (primitives.exp(input), input) if log_input else (input, log(input + eps))
    losses = rate - target * logarithm
    if full:
        count = select(target > 1, target, 1)
        stirling = count * log(count) - count + log(count * (2 * math.pi)) * 0.5
        losses = losses + select(target > 1, stirling, 0)
    return _reduced(losses, reduction)


@entry(FLOATS, wide=True)
def multilabel_soft_margin_loss(
    input: Value, target: Unchecked, weight: Tree = None, reduction: _Reduction = "mean"
) -> Value:
    """Each row's mean binary cross-entropy, from logits. `weight` is a number or a tensor."""
    check.rank("input", input, 1, 2)
    target = cast(check.shaped("target", target, input.shape), input.dtype)
    losses = binary_cross_entropy_with_logits(input, target, reduction="none")
    if isinstance(weight, Value):
        losses = losses * primitives.broadcast_to(cast(weight, input.dtype), input.shape)
    elif weight is not None:
        losses = losses * check.convert("weight", weight, check.Real)
    last = [input.ndim - 1]
    return _reduced(primitives.drop_axes(primitives.reduce_mean(losses, last), last), reduction)


class SoftMarginLoss(_Loss):
    """`log(1 + exp(-label * logit))`."""

    reduction: _Reduction = "mean"

    def compute(self, logits: Value, labels: Value) -> Value:
        margins = logits * check.shaped("labels", labels, logits.shape)
        return _reduced(_softplus(-margins), self.reduction)


def soft_margin_loss(input: Tensor, target: Tensor, reduction: Any = "mean") -> Tensor:
    """`log(1 + exp(-target * input))`."""
    return SoftMarginLoss(reduction)(input, target)


def _divergence(logits: Value, labels: Value, reduction: str, log_labels: bool = False) -> Value:
    if log_labels:
        losses = _weighted(primitives.exp(labels), labels - logits)
    else:
        absent = labels <= 0
        gaps = log(select(absent, 1, labels)) - select(absent, 0, logits)
        losses = select(absent, 0, labels * gaps)
    total = _reduced(losses, reduction)
    batch = logits.shape[0] if reduction == "batchmean" and logits.ndim else 1
    return total / primitives.constant(batch, total.dtype)


class KLDivLoss(_Loss):
    """`label * (log(label) - logit)`. "batchmean" divides the sum by the size of the batch."""

    reduction: _BatchReduction = "mean"

    def compute(self, logits: Value, labels: Value) -> Value:
        return _divergence(logits, check.shaped("labels", labels, logits.shape), self.reduction)


def kl_div(logits: Tensor, labels: Tensor, reduction: Any = "mean") -> Tensor:
    """`label * (log(label) - logit)`."""
    return KLDivLoss(reduction)(logits, labels)


def _class_weights(x: Value, weight: Value | None) -> tuple[int, Value]:
    """The axis of the classes, and each class's weight along it."""
    check.rank("input", x, 1)
    axis = min(x.ndim - 1, 1)
    if weight is None:
        return axis, primitives.constant(1, x.dtype)
    weight = check.shaped("weight", weight, (x.shape[axis],))
    return axis, primitives.reshape(weight, weight.shape + (1,) * (x.ndim - 1 - axis))


def _masked(x: Value, target: Value, axis: int) -> Value:
    """Each target's element. This reads whole rows, but fuses with the softmax that makes them."""
    return reduce_sum(select(equal(primitives.iota(x.shape, (axis,)), target), x, 0), [axis])


def _gathered(x: Value, target: Value, axis: int) -> Value:
    """Each target's element, and no other is read. The gradient is a mask, because that fuses."""

    def rule(grad: Value, out: Value, x: Value, target: Value) -> Gradients:
        return select(equal(primitives.iota(x.shape, (axis,)), target), grad, 0), None

    found = primitives.Gather(_along(axis, x.ndim))(x, target)
    return primitives.with_gradient(rule, found, x, target)


def _likelihood(
    x: Value,
    target: Value,
    weight: Value | None,
    ignored: int,
    reduction: str,
    smoothing: float,
    from_logits: bool = False,
) -> tuple[Value, Value]:
    """The loss, and the total weight of the targets that count."""
    axis, weights = _class_weights(x, weight)
    target = cast(check.shaped("target", target, primitives.replaced(x.shape, axis)), INT64)
    target = primitives.reshape(target, primitives.replaced(x.shape, axis, 1))
    counts = primitives.not_equal(target, ignored)
    target = primitives.check_index(select(counts, target, 0), x.shape[axis], False, "label")
    # An ignored row may hold anything. It is masked before any arithmetic, because a gradient of
    # zero would not undo an infinity.
    rows = select(counts, x, 0)
    if from_logits:
        rows, pick = _log_softmax(rows, (axis,)), _masked
        picked = pick(rows, target, axis)
    else:
        pick = _gathered
        picked = select(counts, pick(x, target, axis), 0)
    own = weights
    if weight is not None:
        own = pick(primitives.broadcast_to(weights, x.shape), target, axis)
    terms = picked * own
    if smoothing:
        share = smoothing / primitives.constant(x.shape[axis], x.dtype)
        terms = terms * (1 - smoothing) + reduce_sum(_weighted(weights, rows) * share, [axis])
    losses = -primitives.drop_axes(select(counts, terms, 0), [axis])
    total = _reduced(select(counts, own, 0), "sum")
    if reduction == "mean":
        return _reduced(losses, "sum") / total, total
    return _reduced(losses, reduction), total


class NLLLoss(_Loss):
    """Minus each target's weighted log-probability, and the total of those weights."""

    reduction: _Reduction = "mean"
    ignore_index: int = -100

    def compute(self, logits: Value, labels: Indices, weight: Value) -> tuple[Value, Value]:
        return _likelihood(logits, labels, weight, self.ignore_index, self.reduction, 0)


@entry(FLOATS, wide=True)
def nll_loss(
    inputs: Value,
    target: Indices,
    weight: Value | None = None,
    ignore_index: int = -100,
    reduction: _Reduction = "mean",
    label_smoothing: check.Chance = 0.0,
) -> Value:
    """Minus each target's log-probability. A mean is over the weights of the targets."""
    return _likelihood(inputs, target, weight, ignore_index, reduction, label_smoothing)[0]


@entry(FLOATS, wide=True)
def cross_entropy(
    input: Value,
    target: Unchecked,
    weight: Value | None = None,
    ignore_index: int = -100,
    reduction: _Reduction = "mean",
    label_smoothing: check.Chance = 0.0,
) -> Value:
    """From logits along axis 1. A target is the number of a class, or a distribution."""
    if target.dtype in INTEGERS:
        return _likelihood(input, target, weight, ignore_index, reduction, label_smoothing, True)[0]
    axis, weights = _class_weights(input, weight)
    wanted = cast(check.shaped("target", target, input.shape), input.dtype) * (1 - label_smoothing)
    wanted = wanted + label_smoothing / primitives.constant(input.shape[axis], input.dtype)
    losses = -reduce_sum(_against_distribution(input, wanted * weights, axis)[0], [axis])
    return _reduced(primitives.drop_axes(losses, [axis]), reduction)
