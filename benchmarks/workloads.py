"""The workloads, each written once over a small set of ops that every framework supplies.

To add one, write its model function and list it in WORKLOADS. If it needs a new op, add that to
`Ops` and to each module in `contenders`.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

LEARNING_RATE = 0.01
MOMENTUM = 0.9

Array = NDArray[np.float32]
Tensor = TypeVar("Tensor")


class Ops(Protocol[Tensor]):
    """Results are defined for NCHW images, whatever layout a framework keeps them in."""

    def dense(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor: ...
    def convolve(self, x: Tensor, weight: Tensor, bias: Tensor, padding: str) -> Tensor: ...
    def max_pool(self, x: Tensor, size: int) -> Tensor: ...
    def relu(self, x: Tensor) -> Tensor: ...
    def flatten(self, x: Tensor) -> Tensor: ...


class Weight(NamedTuple):
    """A trained array. Its role lets a framework store it in the layout that suits it."""

    role: Literal["matrix", "filter", "bias"]
    shape: tuple[int, ...]
    deviation: float


class Data(NamedTuple):
    weights: list[Array]
    inputs: Array
    labels: NDArray[np.int32]


@dataclass(frozen=True)
class Workload:
    """A step is mean softmax cross-entropy of `model`, its gradients and a momentum update."""

    title: str
    model: Callable[[Ops[Any], Sequence[Any], Any], Any]
    weights: tuple[Weight, ...]
    input_shape: tuple[int, ...]
    classes: int

    @property
    def takes_images(self) -> bool:
        return len(self.input_shape) == 4

    def data(self) -> Data:
        """Fresh arrays, with the same values in every process."""
        generator = np.random.default_rng(0)
        weights = [generator.normal(0, weight.deviation, weight.shape) for weight in self.weights]
        return Data(
            [weight.astype(np.float32) for weight in weights],
            generator.standard_normal(self.input_shape, np.float32),
            generator.integers(self.classes, size=self.input_shape[0], dtype=np.int32),
        )


def layer(outputs: int, inputs: int, *window: int) -> tuple[Weight, Weight]:
    """The weight and bias of a dense layer or, given a window, of a convolution."""
    deviation = (inputs * math.prod(window)) ** -0.5
    weight = Weight("filter" if window else "matrix", (outputs, inputs, *window), deviation)
    return weight, Weight("bias", (outputs,), deviation)


def mlp(ops: Ops[Tensor], weights: Sequence[Tensor], x: Tensor) -> Tensor:
    for index in range(0, len(weights) - 2, 2):
        x = ops.relu(ops.dense(x, weights[index], weights[index + 1]))
    return ops.dense(x, weights[-2], weights[-1])


def lenet5(ops: Ops[Tensor], weights: Sequence[Tensor], x: Tensor) -> Tensor:
    x = ops.max_pool(ops.relu(ops.convolve(x, weights[0], weights[1], "same")), 2)
    x = ops.max_pool(ops.relu(ops.convolve(x, weights[2], weights[3], "valid")), 2)
    return mlp(ops, weights[4:], ops.flatten(x))


WORKLOADS = {
    "mlp": Workload(
        "MLP training, 784-512-256-10, batch 128",
        mlp,
        (*layer(512, 784), *layer(256, 512), *layer(10, 256)),
        input_shape=(128, 784),
        classes=10,
    ),
    "lenet5": Workload(
        "LeNet-5 training, 28x28, batch 64",
        lenet5,
        (
            *layer(6, 1, 5, 5),
            *layer(16, 6, 5, 5),
            *layer(120, 400),
            *layer(84, 120),
            *layer(10, 84),
        ),
        input_shape=(64, 1, 28, 28),
        classes=10,
    ),
}
