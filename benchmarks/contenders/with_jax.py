"""JAX, with the whole step jitted and its state donated, in either layout of images."""

import math

import jax
import numpy as np
from jax import numpy as jnp

from benchmarks.workloads import EPSILON, LEARNING_RATE, MOMENTUM


class JaxOps:
    relu, gelu, sigmoid = map(staticmethod, (jax.nn.relu, jax.nn.gelu, jax.nn.sigmoid))
    tanh, softmax = staticmethod(jnp.tanh), staticmethod(jax.nn.softmax)
    relu6 = staticmethod(jax.nn.relu6)
    matmul, permute = staticmethod(jnp.matmul), staticmethod(jnp.transpose)

    def __init__(self, trains, channels_last):
        """`channels_last` means NHWC images, HWIO filters and (inputs, outputs) matrices."""
        self.trains, self.channels_last = trains, channels_last
        self.pixels = (1, 2) if channels_last else (2, 3)
        # The new value of each moving statistic, by the identity of the old one.
        self.updates = {}

    def stored_order(self, role, rank):
        orders = {"image": (0, 2, 3, 1), "filter": (2, 3, 1, 0), "matrix": (1, 0)}
        return orders[role] if self.channels_last and role in orders else tuple(range(rank))

    def _per_channel(self, vector):
        return vector if self.channels_last else vector[:, None, None]

    def dense(self, x, weight, bias):
        return x @ (weight if self.channels_last else weight.T) + bias

    def convolve(self, x, weight, bias, stride, padding, groups):
        axes = ("NHWC", "HWIO", "NHWC") if self.channels_last else ("NCHW", "OIHW", "NCHW")
        geometry = (stride, stride), [(padding, padding)] * 2
        x = jax.lax.conv_general_dilated(
            x, weight, *geometry, dimension_numbers=axes, feature_group_count=groups
        )
        return x if bias is None else x + self._per_channel(bias)

    def batch_norm(self, x, scale, shift, mean, variance):
        if self.trains:
            found, count = (x.mean((0, *self.pixels)), x.var((0, *self.pixels))), x.size / mean.size
            self.updates[id(mean)] = 0.9 * mean + 0.1 * found[0]
            self.updates[id(variance)] = 0.9 * variance + 0.1 * found[1] * count / (count - 1)
            mean, variance = found
        factor = self._per_channel(scale * jax.lax.rsqrt(variance + EPSILON))
        return (x - self._per_channel(mean)) * factor + self._per_channel(shift)

    def layer_norm(self, x, scale, shift):
        centred = x - x.mean(-1, keepdims=True)
        variance = (centred * centred).mean(-1, keepdims=True)
        return centred * jax.lax.rsqrt(variance + EPSILON) * scale + shift

    def max_pool(self, x, size, stride, padding):
        first, last = self.pixels
        if size == stride and not padding:
            # The gradient of reduce_window is slow on the CPU.
            tiles = (x.shape[first] // size, size, x.shape[last] // size, size)
            return x.reshape(*x.shape[:first], *tiles, *x.shape[last + 1 :]).max((last, last + 2))

        def spatial(value, other):
            return tuple(value if axis in self.pixels else other for axis in range(4))

        window = spatial(size, 1), spatial(stride, 1), spatial((padding, padding), (0, 0))
        return jax.lax.reduce_window(x, -np.inf, jax.lax.max, *window)

    def mean_of_pixels(self, x):
        return x.mean(self.pixels)

    def flatten(self, x):
        return (x.transpose(0, 3, 1, 2) if self.channels_last else x).reshape(x.shape[0], -1)

    def embed(self, table, tokens):
        return table[tokens]

    def attend(self, query, key, value, mask, is_causal):
        return jax.nn.softmax(query @ key.mT / math.sqrt(query.shape[-1]) + mask) @ value

    def exact_gelu(self, x):
        return jax.nn.gelu(x, approximate=False)

    def split(self, x, count):
        return jnp.split(x, count, -1)


class JaxRunner:
    def __init__(self, workload, channels_last):
        data, self.workload = workload.data(), workload
        ops = JaxOps(bool(workload.classes), channels_last)
        trained = [n for n, role in enumerate(data.roles) if role != "fixed"]

        def loss(chosen, weights, inputs, labels):
            weights = [chosen.get(n, weight) for n, weight in enumerate(weights)]
            scores = jax.nn.log_softmax(data.model(ops, weights, inputs))
            updated = [ops.updates.pop(id(weight), weight) for weight in weights]
            return -jnp.take_along_axis(scores, labels[:, None], axis=1).mean(), updated

        def train(weights, velocities, *batch):
            chosen = {n: weights[n] for n in trained}
            (value, weights), grads = jax.value_and_grad(loss, has_aux=True)(
                chosen, weights, *batch
            )
            velocities = {n: MOMENTUM * velocities[n] + grads[n] for n in trained}
            for n in trained:
                weights[n] -= LEARNING_RATE * velocities[n]
            return weights, velocities, value

        role = "image" if workload.takes_images else "features"
        inputs = data.inputs.transpose(ops.stored_order(role, data.inputs.ndim))
        self.inputs, self.labels = jax.device_put((inputs, data.labels))
        self.orders = [ops.stored_order(x, w.ndim) for x, w in zip(data.roles, data.weights)]
        weights = list(map(np.transpose, data.weights, self.orders))
        self.parameters = jax.device_put(weights)
        self.velocities = jax.device_put({n: np.zeros_like(weights[n]) for n in trained})
        self.train = jax.jit(train, donate_argnums=(0, 1))
        self.infer = jax.jit(lambda weights, inputs: data.model(ops, weights, inputs))

    def run(self, steps):
        for _ in range(steps):
            if self.workload.classes:
                self.parameters, self.velocities, result = self.train(
                    self.parameters, self.velocities, self.inputs, self.labels
                )
            else:
                # Calls that do not depend on each other would otherwise overlap.
                result = self.infer(self.parameters, self.inputs)
                np.asarray(result) if self.workload.reads else result.block_until_ready()
        jax.block_until_ready((self.parameters, self.velocities))
        return np.asarray(result)

    def weights(self):
        pairs = zip(self.parameters, self.orders)
        return [np.array(parameter).transpose(np.argsort(order)) for parameter, order in pairs]


def variants(workload, mode, threads, device):
    # `threads` goes unused: XLA sizes its pool by the cores that the process may run on.
    yield "channels-last", JaxRunner(workload, True)
    if workload.group != "Kernels":
        yield "channels-first", JaxRunner(workload, False)
