"""JAX, with the whole step jitted and its state donated, in either layout and form of pooling."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import jax
import numpy as np

from benchmarks.contenders import Runner
from benchmarks.workloads import LEARNING_RATE, MOMENTUM, Array, Workload

Arrays = list[jax.Array]


@dataclass(frozen=True)
class JaxOps:
    channels_last: bool  # NHWC images, HWIO filters and (inputs, outputs) matrices, as in Flax.
    pool_by_reshape: bool  # The gradient of reduce_window can be slow on the CPU.

    def stored_order(self, role: str, rank: int) -> tuple[int, ...]:
        """The order in which the axes of an array with this role are kept."""
        orders = {"image": (0, 2, 3, 1), "filter": (2, 3, 1, 0), "matrix": (1, 0)}
        return orders[role] if self.channels_last and role in orders else tuple(range(rank))

    def dense(self, x: jax.Array, weight: jax.Array, bias: jax.Array) -> jax.Array:
        return x @ (weight if self.channels_last else weight.T) + bias

    def convolve(self, x: jax.Array, weight: jax.Array, bias: jax.Array, padding: str) -> jax.Array:
        axes = ("NHWC", "HWIO", "NHWC") if self.channels_last else ("NCHW", "OIHW", "NCHW")
        x = jax.lax.conv_general_dilated(x, weight, (1, 1), padding.upper(), dimension_numbers=axes)
        return x + (bias if self.channels_last else bias[:, None, None])

    def max_pool(self, x: jax.Array, size: int) -> jax.Array:
        row_axis = 1 if self.channels_last else 2
        height, width = x.shape[row_axis : row_axis + 2]
        if self.pool_by_reshape and height % size == width % size == 0:
            tiles = (height // size, size, width // size, size)
            x = x.reshape(*x.shape[:row_axis], *tiles, *x.shape[row_axis + 2 :])
            return x.max((row_axis + 1, row_axis + 3))
        window = (1, size, size, 1) if self.channels_last else (1, 1, size, size)
        pooled: jax.Array = jax.lax.reduce_window(x, -np.inf, jax.lax.max, window, window, "VALID")
        return pooled

    def relu(self, x: jax.Array) -> jax.Array:
        return jax.nn.relu(x)

    def flatten(self, x: jax.Array) -> jax.Array:
        return (x.transpose(0, 3, 1, 2) if self.channels_last else x).reshape(x.shape[0], -1)


class JaxRunner:
    def __init__(self, workload: Workload, ops: JaxOps) -> None:
        def loss(weights: Arrays, inputs: jax.Array, labels: jax.Array) -> jax.Array:
            scores = jax.nn.log_softmax(workload.model(ops, weights, inputs))
            return -jax.numpy.take_along_axis(scores, labels[:, None], axis=1).mean()

        def step(
            weights: Arrays, velocities: Arrays, inputs: jax.Array, labels: jax.Array
        ) -> tuple[Arrays, Arrays, jax.Array]:
            value, gradients = jax.value_and_grad(loss)(weights, inputs, labels)
            velocities = jax.tree.map(lambda old, new: MOMENTUM * old + new, velocities, gradients)
            weights = jax.tree.map(
                lambda weight, velocity: weight - LEARNING_RATE * velocity, weights, velocities
            )
            return weights, velocities, value

        data = workload.data()
        role = "image" if workload.takes_images else "features"
        inputs = data.inputs.transpose(ops.stored_order(role, data.inputs.ndim))
        self.batch = jax.device_put((inputs, data.labels))
        self.orders = [ops.stored_order(each.role, len(each.shape)) for each in workload.weights]
        weights = list(map(np.transpose, data.weights, self.orders))
        self.parameters = jax.device_put(weights)
        self.velocities = jax.device_put([np.zeros_like(weight) for weight in weights])
        self.step = jax.jit(step, donate_argnums=(0, 1))

    def run(self, steps: int) -> float:
        for _ in range(steps):
            self.parameters, self.velocities, loss = self.step(
                self.parameters, self.velocities, *self.batch
            )
        for array in (*self.parameters, *self.velocities):
            array.block_until_ready()
        return float(loss)

    def weights(self) -> list[Array]:
        return [
            np.array(parameter).transpose(np.argsort(order))
            for parameter, order in zip(self.parameters, self.orders, strict=True)
        ]


def variants(workload: Workload, mode: str, threads: int) -> Iterator[tuple[str, Runner]]:
    # `threads` goes unused: XLA sizes its pool by the cores that the process may run on.
    poolings = [True, False] if workload.takes_images else [False]
    for channels_last, by_reshape in itertools.product([True, False], poolings):
        name = "channels-last" if channels_last else "channels-first"
        name += ", pooling by reshape" if by_reshape else ""
        yield name, JaxRunner(workload, JaxOps(channels_last, by_reshape))
