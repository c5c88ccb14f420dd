"""Losses."""

from __future__ import annotations

from sporule import _check as check
from sporule.ops._activations import _log_softmax
from sporule.ops._operator import Indices, Operator
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import Complaint
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, widen
from sporule_runtime.dtypes import FLOATS

_MISFIT = "labels of shape {} do not fit logits of shape {}."


def _total_per_row(terms: Value) -> Value:
    last = [terms.ndim - 1]
    return -primitives.drop_axes(primitives.reduce_sum(terms, last), last)


class SoftmaxCrossEntropyWithLogits(Operator, dtypes=FLOATS):
    """Each row's loss against a distribution, and that loss's gradient for the logits."""

    def compute(self, logits: Value, labels: Value) -> tuple[Value, Value]:
        check.rank("logits", logits, 2, 2)
        check.same_dtype(logits=logits, labels=labels)
        complaint = Complaint(_MISFIT, labels.shape, logits.shape)
        wanted = widen(primitives.conform(labels, logits.shape, complaint))
        logarithms = _log_softmax(widen(logits), (1,))
        # A class that is masked with -inf, and not wanted, adds nothing.
        masked = primitives.equal(wanted, 0) & primitives.equal(logarithms, float("-inf"))
        loss = _total_per_row(wanted * primitives.select(masked, 0, logarithms))
        return cast(loss, logits.dtype), cast(primitives.exp(logarithms) - wanted, logits.dtype)


class _SparseSoftmaxCrossEntropy(Operator, dtypes=FLOATS):
    """Each row's loss against the number of its class."""

    def compute(self, logits: Value, labels: Indices) -> Value:
        check.rank("logits", logits, 2, 2)
        complaint = Complaint(_MISFIT, labels.shape, logits.shape)
        labels = primitives.conform(labels, logits.shape[:1], complaint)
        labels = primitives.check_index(labels, logits.shape[1], wraps=False, what="label")
        classes = primitives.iota(logits.shape, (1,))
        chosen = primitives.equal(classes, primitives.place_index(labels, logits.shape, 0))
        terms = primitives.select(chosen, _log_softmax(widen(logits), (1,)), 0)
        return cast(_total_per_row(terms), logits.dtype)
