"""Train a network whose activation is a pair of your own Numba kernels, for the CPU and the GPU."""

import argparse
import math

import numpy as np
from numba import cuda, njit

import mindspore as ms
from mindspore import Tensor, nn, ops


@njit
def snake_on_cpu(x, out):
    out[:] = x + np.sin(x) ** 2


@njit
def snake_gradient_on_cpu(x, dout, dx):
    dx[:] = dout * (1 + np.sin(2 * x))


@cuda.jit
def snake_on_gpu(x, out):
    row, column = divmod(cuda.grid(1), x.shape[1])  # pyright: ignore[reportCallIssue]
    if row < x.shape[0]:
        out[row, column] = x[row, column] + math.sin(x[row, column]) ** 2


@cuda.jit
def snake_gradient_on_gpu(x, dout, dx):
    row, column = divmod(cuda.grid(1), x.shape[1])  # pyright: ignore[reportCallIssue]
    if row < x.shape[0]:
        dx[row, column] = dout[row, column] * (1 + math.sin(x[row, column] + x[row, column]))


def like_first(first, *others):
    return first


snake_gradient = ops.Custom(
    {"CPU": snake_gradient_on_cpu, "GPU": snake_gradient_on_gpu}, like_first, like_first, "numba"
)
snake = ops.Custom(
    {"CPU": snake_on_cpu, "GPU": snake_on_gpu},
    out_shape=like_first,
    out_dtype=like_first,
    func_type="numba",
    bprop=lambda x, out, dout: (snake_gradient(x, dout),),
)


class Network(nn.Cell):
    def __init__(self):
        super().__init__()
        self.hidden, self.head = nn.Dense(1, 8), nn.Dense(8, 1)

    def construct(self, x):
        return self.head(snake(self.hidden(x)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["CPU", "GPU"], default="CPU")
    parser.add_argument("--steps", type=int, default=300)
    options = parser.parse_args()
    ms.set_context(mode=ms.GRAPH_MODE, device_target=options.device)
    ms.set_seed(0)
    x = np.linspace(-3, 3, 32, dtype=np.float32)[:, None]
    network = Network()
    optimizer = nn.Adam(network.trainable_params(), 0.05)
    step = nn.TrainOneStepCell(nn.WithLossCell(network, nn.MSELoss()), optimizer)
    losses = [step(Tensor(x), Tensor(np.sin(2 * x))) for _ in range(options.steps)]
    print(f"The loss went from {float(losses[0]):.4f} to {float(losses[-1]):.4f}.")


if __name__ == "__main__":
    main()
