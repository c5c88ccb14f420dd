"""Activation layers."""

from __future__ import annotations

from collections.abc import Callable

from sporule._core import check
from sporule._core.check import Real
from sporule._core.parameter import Parameter
from sporule._core.tensor import Tensor
from sporule._ops.elementwise import transcendental
from sporule._ops.neural import activations
from sporule._ops.random.activations import rrelu
from sporule.nn._cell import Cell


class ReLU(Cell):
    """`max(x, 0)`."""

    def construct(self, x: Tensor) -> Tensor:
        return activations.relu(x)


class Tanh(Cell):
    """The hyperbolic tangent."""

    def construct(self, x: Tensor) -> Tensor:
        return transcendental.tanh(x)


class Sigmoid(Cell):
    """`1 / (1 + exp(-x))`."""

    def construct(self, x: Tensor) -> Tensor:
        return transcendental.sigmoid(x)


class GELU(Cell):
    """The Gaussian error linear unit. It uses the tanh approximation unless told not to."""

    @check.arguments
    def __init__(self, approximate: bool = True) -> None:
        super().__init__()
        self.approximate = approximate

    def construct(self, x: Tensor) -> Tensor:
        return (activations.GeLU if self.approximate else activations._ExactGelu)()(x)


class Softmax(Cell):
    """`exp(x)`, scaled to add up to 1 along an axis."""

    def __init__(self, axis: check.Axes = -1) -> None:
        super().__init__()
        self.axis = activations.Softmax(axis).axis

    def construct(self, x: Tensor) -> Tensor:
        return activations.softmax(x, self.axis)


class LogSoftmax(Cell):
    """The logarithm of `Softmax`."""

    def __init__(self, axis: int = -1) -> None:
        super().__init__()
        self.axis = activations.LogSoftmax(axis).axis

    def construct(self, x: Tensor) -> Tensor:
        return activations.log_softmax(x, self.axis)


def _layer(name: str, function: Callable[[Tensor], Tensor]) -> type[Cell]:
    """The layer for a function with no settings."""

    def construct(self: Cell, x: Tensor) -> Tensor:
        """The activation of each element."""
        return function(x)

    members = {"construct": construct, "__doc__": function.__doc__, "__module__": __name__}
    return type(name, (Cell,), members)


ReLU6 = _layer("ReLU6", activations.relu6)
HSwish = _layer("HSwish", activations.hardswish)
HSigmoid = _layer("HSigmoid", activations.hardsigmoid)
SiLU = _layer("SiLU", activations.silu)
SeLU = _layer("SeLU", activations.selu)
Mish = _layer("Mish", activations.mish)
Softsign = _layer("Softsign", activations.softsign)
FastGelu = _layer("FastGelu", activations.fast_gelu)
LogSigmoid = _layer("LogSigmoid", activations.logsigmoid)
Tanhshrink = _layer("Tanhshrink", activations.tanhshrink)


class Softmin(Cell):
    """The softmax of `-x`."""

    def __init__(self, axis: check.Axes = -1) -> None:
        super().__init__()
        self.axis = activations.Softmax(axis).axis

    def construct(self, x: Tensor) -> Tensor:
        return activations.softmin(x, self.axis)


class Softmax2d(Cell):
    """The softmax over the channels of an image, or of a batch of images."""

    def construct(self, x: Tensor) -> Tensor:
        check.rank_for(self.cls_name, x, 3, 4)
        return activations.softmax(x, -3)


class GLU(Cell):
    """`a * sigmoid(b)`, where `a` and `b` are the halves of the input along an axis."""

    @check.arguments
    def __init__(self, axis: int = -1) -> None:
        super().__init__()
        self.dim = axis

    def construct(self, x: Tensor) -> Tensor:
        return activations.glu(x, self.dim)


class CELU(Cell):
    """`x` where it is positive, and `alpha * (exp(x / alpha) - 1)` elsewhere."""

    def __init__(self, alpha: Real = 1.0) -> None:
        super().__init__()
        self.celu = activations.CeLU(alpha)

    def construct(self, x: Tensor) -> Tensor:
        return self.celu(x)


class HShrink(Cell):
    """Replaces each element that is within `lambd` of zero with zero."""

    def __init__(self, lambd: Real = 0.5) -> None:
        super().__init__()
        self.hshrink = activations.HShrink(lambd)

    def construct(self, input: Tensor) -> Tensor:
        return self.hshrink(input)


class SoftShrink(Cell):
    """Moves each element towards zero by `lambd`, and no further."""

    def __init__(self, lambd: Real = 0.5) -> None:
        super().__init__()
        self.softshrink = activations.SoftShrink(lambd)

    def construct(self, input: Tensor) -> Tensor:
        return self.softshrink(input)


class Threshold(Cell):
    """Replaces each element that is at most `threshold` with `value`."""

    @check.arguments
    def __init__(self, threshold: Real, value: Real) -> None:
        super().__init__()
        self.threshold, self.value = threshold, value

    def construct(self, input_x: Tensor) -> Tensor:
        return activations.threshold(input_x, self.threshold, self.value)


class LeakyReLU(Cell):
    """Scales what is negative by `alpha`."""

    @check.arguments
    def __init__(self, alpha: Real = 0.2) -> None:
        super().__init__()
        self.alpha = alpha

    def construct(self, x: Tensor) -> Tensor:
        return activations.leaky_relu(x, self.alpha)


class ELU(Cell):
    """`x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere."""

    @check.arguments
    def __init__(self, alpha: Real = 1.0) -> None:
        super().__init__()
        self.alpha = alpha

    def construct(self, x: Tensor) -> Tensor:
        return activations.elu(x, self.alpha)


class Hardtanh(Cell):
    """The input, kept within the bounds."""

    @check.arguments
    def __init__(self, min_val: Real = -1.0, max_val: Real = 1.0) -> None:
        super().__init__()
        if min_val > max_val:
            check.refuse("max_val", f"at least 'min_val' ({min_val})", max_val)
        self.min_val, self.max_val = min_val, max_val

    def construct(self, x: Tensor) -> Tensor:
        return activations.hardtanh(x, self.min_val, self.max_val)


class PReLU(Cell):
    """Scales what is negative by a learned weight for each channel."""

    @check.arguments
    def __init__(
        self, channel: check.Count = 1, w: Tensor | Real | tuple[Real, ...] = 0.25
    ) -> None:
        super().__init__()
        values = Tensor([w] * channel if isinstance(w, int | float) else w).float()
        if values.shape != (channel,):
            check.refuse("w", f"a number, or {channel} of them", values.shape)
        self.w = Parameter(values, name="a")

    def construct(self, x: Tensor) -> Tensor:
        return activations.prelu(x, self.w.to(x.dtype))


class RReLU(Cell):
    """Scales each negative element by a random slope, whether or not the Cell is training."""

    @check.arguments
    def __init__(self, lower: Real = 1 / 8, upper: Real = 1 / 3) -> None:
        super().__init__()
        if lower > upper:
            check.refuse("upper", f"at least 'lower' ({lower})", upper)
        self.lower, self.upper = lower, upper

    def construct(self, x: Tensor) -> Tensor:
        return rrelu(x, self.lower, self.upper)


_NAMED = {
    name.lower(): kind
    for name, kind in globals().items()
    if isinstance(kind, type) and kind.__module__ == __name__ and kind is not Threshold
} | {"fast_gelu": FastGelu}


@check.arguments
def get_activation(name: str | None) -> Cell | None:
    """The layer with this name, such as "relu"."""
    if name is not None and name not in _NAMED:
        check.refuse("name", f"one of {list(_NAMED)}", repr(name), KeyError)
    return None if name is None else _NAMED[name]()
