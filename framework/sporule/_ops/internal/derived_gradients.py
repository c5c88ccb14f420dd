"""The gradient ops of activations, losses and linear algebra. `gradient_ops` exports them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from sporule._core import check
from sporule._core.check import Sizes
from sporule._ops.algebra import einsum, factorizations
from sporule._ops.algebra.decompositions import _square
from sporule._ops.arrays import diagonals
from sporule._ops.elementwise import arithmetic, exponentials, special
from sporule._ops.inputs import Indices
from sporule._ops.internal.pullbacks import _of_linear, _pulled_back
from sporule._ops.neural import activations, losses, normalization
from sporule._ops.operator import Operator
from sporule._ops.reductions import statistics
from sporule_compiler.ir.graph import Value
from sporule_runtime.dtypes import FLOATS

# A gradient op takes the attributes of its forward op by inheritance, but has other inputs.
# mypy: disable-error-code="override"


class _OfInput(Operator, dtypes=FLOATS, wide=True):
    _forward: ClassVar[type[Operator]]

    def compute(self, dy: Value, x: Value) -> Value:
        return _pulled_back(self._forward().compute, dy, x)[0]


class HSigmoidGrad(_OfInput):
    """The gradient of `HSigmoid`."""

    _forward = activations.HSigmoid


class HSwishGrad(_OfInput):
    """The gradient of `HSwish`."""

    _forward = activations.HSwish


class SiLUGrad(_OfInput):
    """The gradient of `SiLU`."""

    _forward = activations.SiLU


class SoftplusGrad(_OfInput):
    """The gradient of `Softplus`."""

    _forward = activations.Softplus


class FastGeLUGrad(_OfInput):
    """The gradient of `FastGeLU`."""

    _forward = activations.FastGeLU


class AbsGrad(Operator, dtypes=FLOATS):
    """The gradient of `Abs`."""

    def compute(self, x: Value, dout: Value) -> Value:
        return _pulled_back(arithmetic.Abs().compute, dout, x)[0]


class SoftShrinkGrad(activations.SoftShrink):
    """The gradient of `SoftShrink`."""

    def compute(self, input_grad: Value, input_x: Value) -> Value:
        return _pulled_back(super().compute, input_grad, input_x)[0]


class HShrinkGrad(SoftShrinkGrad):
    """The gradient of `HShrink`, which has the slopes of `SoftShrink`."""

    def compute(self, gradients: Value, features: Value) -> Value:
        return super().compute(gradients, features)


class PReLUGrad(activations.PReLU):
    """The gradients of `PReLU` for the input and the weight."""

    def compute(self, dy: Value, x: Value, weight: Value) -> list[Value]:
        return _pulled_back(super().compute, dy, x, weight)


class LogitGrad(exponentials.Logit, dtypes=FLOATS):
    """The gradient of `Logit`."""

    def compute(self, grad: Value, input: Value) -> Value:
        return _pulled_back(super().compute, grad, input)[0]


class MvlgammaGrad(special.Mvlgamma):
    """The gradient of `Mvlgamma`."""

    def compute(self, y_grad: Value, x: Value) -> Value:
        return _pulled_back(super().compute, y_grad, x)[0]


class L2NormalizeGrad(statistics.L2Normalize):
    """The gradient of `L2Normalize`."""

    def compute(self, input_x: Value, out: Value, dout: Value) -> Value:
        return _pulled_back(super().compute, dout, input_x)[0]


class LRNGrad(normalization.LRN):
    """The gradient of `LRN`."""

    def compute(self, grads: Value, x: Value, y: Value) -> Value:
        return _pulled_back(super().compute, grads, x)[0]


def _for_loss(grad: Value, reduction: str) -> Value:
    return grad if reduction == "none" else check.scalar("grad", grad)


class SigmoidCrossEntropyWithLogitsGrad(losses.SigmoidCrossEntropyWithLogits):
    """The gradient of `SigmoidCrossEntropyWithLogits` for the logits."""

    def compute(self, x: Value, y: Value, dout: Value) -> Value:
        return _pulled_back(super().compute, dout, x, y)[0]


class SoftMarginLossGrad(losses.SoftMarginLoss):
    """The gradient of `SoftMarginLoss` for the logits."""

    def compute(self, predict: Value, label: Value, dout: Value) -> Value:
        return _pulled_back(super().compute, _for_loss(dout, self.reduction), predict, label)[0]


class SmoothL1LossGrad(losses.SmoothL1Loss):
    """The gradient of `SmoothL1Loss` for the prediction."""

    def compute(self, prediction: Value, target: Value, dout: Value) -> Value:
        return _pulled_back(super().compute, _for_loss(dout, self.reduction), prediction, target)[0]


class BinaryCrossEntropyGrad(losses.BinaryCrossEntropy):
    """The gradient of `BinaryCrossEntropy` for the probabilities."""

    def compute(
        self, input: Value, target: Value, grad_output: Value, weight: Value | None = None
    ) -> Value:
        forward, grad = super().compute, _for_loss(grad_output, self.reduction)
        return _pulled_back(lambda x: forward(x, target, weight), grad, input)[0]


class NLLLossGrad(losses.NLLLoss):
    """The gradient of `NLLLoss` for the log-probabilities."""

    def compute(
        self, logits: Value, loss_grad: Value, labels: Indices, weight: Value, total_weight: Value
    ) -> Value:
        grad = _for_loss(loss_grad, self.reduction)
        if self.reduction == "mean":
            grad = grad / check.scalar("total_weight", total_weight)
        each = losses.NLLLoss("none" if self.reduction == "none" else "sum", self.ignore_index)
        return _pulled_back(lambda x: each.compute(x, labels, weight)[0], grad, logits)[0]


class TraceGrad(diagonals.Trace):
    """The gradient of `Trace` for a matrix of this shape."""

    def compute(self, y_grad: Value, x_shape: Sizes) -> Value:
        return _of_linear(super().compute, check.scalar("y_grad", y_grad), x_shape)


class EinsumGrad(einsum.Einsum, dtypes=FLOATS):
    """The gradients of `Einsum`, one for each operand."""

    def compute(self, operands: Sequence[Value], dout: Value) -> list[Value]:
        forward = super().compute
        return _pulled_back(lambda *inputs: forward(inputs), dout, *operands)


class CholeskyGrad(factorizations._Factoring):
    """The gradient of `Cholesky`, from its lower result."""

    def compute(self, x: Value, grad: Value) -> Value:
        check.same_dtype(x=x, grad=grad)
        x = _square("x", x)
        return factorizations._cholesky_gradient(check.shaped("grad", grad, x.shape), x)
