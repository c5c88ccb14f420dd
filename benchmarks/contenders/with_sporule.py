"""Sporule, written as MindSpore programs are: a Cell that makes its op objects on each call."""

from collections.abc import Iterator

import numpy as np

import sporule
from benchmarks.contenders import Runner
from benchmarks.workloads import LEARNING_RATE, MOMENTUM, Array, Workload
from sporule import Parameter, ParameterTuple, Tensor, nn, ops


class SporuleOps:
    def dense(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        return ops.BiasAdd()(ops.MatMul(transpose_b=True)(x, weight), bias)

    def convolve(self, x: Tensor, weight: Tensor, bias: Tensor, padding: str) -> Tensor:
        convolution = ops.Conv2D(weight.shape[0], weight.shape[2:], pad_mode=padding)
        return ops.BiasAdd()(convolution(x, weight), bias)

    def max_pool(self, x: Tensor, size: int) -> Tensor:
        return ops.MaxPool(kernel_size=size, strides=size)(x)

    def relu(self, x: Tensor) -> Tensor:
        return ops.ReLU()(x)

    def flatten(self, x: Tensor) -> Tensor:
        return ops.Flatten()(x)


class Network(nn.Cell):
    def __init__(self, workload: Workload, weights: list[Array]) -> None:
        super().__init__()
        self.model = workload.model
        self.ops = SporuleOps()
        self.weights = ParameterTuple(
            [Parameter(Tensor(array), name=f"weight{index}") for index, array in enumerate(weights)]
        )

    def construct(self, x: Tensor) -> Tensor:
        logits: Tensor = self.model(self.ops, self.weights, x)
        return logits


class SporuleRunner:
    def __init__(self, workload: Workload) -> None:
        data = workload.data()
        self.inputs, self.labels = Tensor(data.inputs), Tensor(data.labels)
        self.network = Network(workload, data.weights)
        criterion = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")
        optimizer = nn.Momentum(self.network.trainable_params(), LEARNING_RATE, MOMENTUM)
        self.step = nn.TrainOneStepCell(nn.WithLossCell(self.network, criterion), optimizer)
        self.step.set_train()

    def run(self, steps: int) -> float:
        for _ in range(steps):
            loss = self.step(self.inputs, self.labels)
        return float(loss.asnumpy())

    def weights(self) -> list[Array]:
        return [np.array(weight.asnumpy()) for weight in self.network.weights]


def variants(workload: Workload, mode: str, threads: int) -> Iterator[tuple[str, Runner]]:
    modes = {"graph": sporule.GRAPH_MODE, "pynative": sporule.PYNATIVE_MODE}
    sporule.set_context(mode=modes[mode], device_target="CPU", runtime_num_threads=threads)
    yield "default", SporuleRunner(workload)
