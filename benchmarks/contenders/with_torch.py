"""PyTorch, eager or compiled, in either memory format and with either fast form of SGD."""

import itertools
from collections.abc import Callable, Iterator

import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.contenders import Runner
from benchmarks.workloads import LEARNING_RATE, MOMENTUM, Array, Workload

LAYOUTS = {"channels-last": torch.channels_last, "contiguous": torch.contiguous_format}


class TorchOps:
    def dense(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        return functional.linear(x, weight, bias)

    def convolve(self, x: Tensor, weight: Tensor, bias: Tensor, padding: str) -> Tensor:
        return functional.conv2d(x, weight, bias, padding=padding)

    def max_pool(self, x: Tensor, size: int) -> Tensor:
        return functional.max_pool2d(x, size)

    def relu(self, x: Tensor) -> Tensor:
        return functional.relu(x)

    def flatten(self, x: Tensor) -> Tensor:
        return x.flatten(1)


class TorchRunner:
    def __init__(self, workload: Workload, mode: str, layout: str, update: str) -> None:
        def place(array: Array) -> Tensor:
            tensor = torch.tensor(array)
            return tensor.to(memory_format=LAYOUTS[layout]) if array.ndim == 4 else tensor

        def loss(weights: list[Tensor], inputs: Tensor, labels: Tensor) -> Tensor:
            return functional.cross_entropy(workload.model(ops, weights, inputs), labels)

        ops, data = TorchOps(), workload.data()
        self.inputs, self.labels = place(data.inputs), torch.tensor(data.labels).long()
        self.parameters: list[Tensor] = [torch.nn.Parameter(place(array)) for array in data.weights]
        self.loss: Callable[..., Tensor] = (
            torch.compile(loss, fullgraph=True, dynamic=False) if mode == "compile" else loss
        )
        fused = update == "fused"
        self.optimizer = torch.optim.SGD(
            self.parameters, LEARNING_RATE, MOMENTUM, fused=fused, foreach=not fused
        )

    def run(self, steps: int) -> float:
        for _ in range(steps):
            self.optimizer.zero_grad(set_to_none=True)
            loss = self.loss(self.parameters, self.inputs, self.labels)
            torch.autograd.backward(loss)
            self.optimizer.step()
        return loss.item()

    def weights(self) -> list[Array]:
        return [parameter.detach().numpy().copy() for parameter in self.parameters]


def variants(workload: Workload, mode: str, threads: int) -> Iterator[tuple[str, Runner]]:
    # Repeating one batch lets velocities decay into slow denormals, which JAX flushes by default.
    # This comes first so that PyTorch's threads inherit it.
    torch.set_flush_denormal(True)
    torch.set_num_threads(threads)
    layouts = list(LAYOUTS) if workload.takes_images else ["contiguous"]
    for layout, update in itertools.product(layouts, ["fused", "foreach"]):
        yield f"{layout}, {update} SGD", TorchRunner(workload, mode, layout, update)
