"""The models, each written once over a small set of ops that every framework supplies.

A builder declares its weights and returns a layer: a function of the ops, all weights and an input.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, Protocol

Role = Literal["matrix", "filter", "vector", "table", "fixed"]


class Ops(Protocol):
    """Results are defined for NCHW images, whatever layout a framework keeps them in."""

    def dense(self, x, weight, bias): ...
    def matmul(self, a, b): ...
    def convolve(self, x, weight, bias, stride, padding, groups): ...
    def batch_norm(self, x, scale, shift, mean, variance): ...
    def layer_norm(self, x, scale, shift): ...
    def max_pool(self, x, size, stride, padding): ...
    def mean_of_pixels(self, x): ...
    def flatten(self, x): ...
    def embed(self, table, tokens): ...
    def attend(self, query, key, value, mask, is_causal): ...
    def permute(self, x, order): ...
    def split(self, x, count): ...
    def relu(self, x): ...
    def relu6(self, x): ...
    def gelu(self, x): ...
    def exact_gelu(self, x): ...
    def sigmoid(self, x): ...
    def tanh(self, x): ...
    def softmax(self, x): ...


Layer = Callable[[Ops, Sequence[Any], Any], Any]


class Weight(NamedTuple):
    """Its role lets a framework store it in the layout that suits it. "fixed" is not trained."""

    role: Role
    shape: tuple[int, ...]
    deviation: float
    mean: float = 0
    is_mask: bool = False


class Weights(list[Weight]):
    def add(self, *description: Any) -> int:
        self.append(Weight(*description))
        return len(self) - 1


def chain(*layers: Layer) -> Layer:
    def apply(ops, weights, x):
        for layer in layers:
            x = layer(ops, weights, x)
        return x

    return apply


def relu(ops, weights, x):
    return ops.relu(x)


def relu6(ops, weights, x):
    return ops.relu6(x)


def dense(store: Weights, inputs: int, outputs: int) -> Layer:
    matrix = store.add("matrix", (outputs, inputs), inputs**-0.5)
    bias = store.add("vector", (outputs,), inputs**-0.5)
    return lambda ops, weights, x: ops.dense(x, weights[matrix], weights[bias])


def convolution(
    store: Weights, inputs: int, outputs: int, size: int, stride=1, padding=0, groups=1, bias=False
) -> Layer:
    deviation = (inputs // groups * size * size) ** -0.5
    kernel = store.add("filter", (outputs, inputs // groups, size, size), deviation)
    shift = store.add("vector", (outputs,), deviation) if bias else None
    return lambda ops, weights, x: ops.convolve(
        x, weights[kernel], weights[shift] if bias else None, stride, padding, groups
    )


def normalized(store: Weights, inputs: int, outputs: int, size: int, stride=1, groups=1) -> Layer:
    """A convolution that keeps the image's size, and batch norm."""
    layer = convolution(store, inputs, outputs, size, stride, size // 2, groups)
    kinds = ("vector", 1), ("vector", 0), ("fixed", 0), ("fixed", 1)
    places = tuple(store.add(role, (outputs,), 0.1, mean) for role, mean in kinds)
    return chain(layer, lambda ops, weights, x: ops.batch_norm(x, *[weights[n] for n in places]))


def layer_norm(store: Weights, width: int) -> Layer:
    scale, shift = (store.add("vector", (width,), 0.1, mean) for mean in (1, 0))
    return lambda ops, weights, x: ops.layer_norm(x, weights[scale], weights[shift])


def mlp(store: Weights, *widths: int) -> Layer:
    layers = [x for pair in zip(widths, widths[1:]) for x in (dense(store, *pair), relu)]  # noqa: RUF007
    return chain(*layers[:-1])


def lenet(store: Weights) -> Layer:
    def pool(ops, weights, x):
        return ops.max_pool(ops.relu(x), 2, 2, 0)

    return chain(
        convolution(store, 1, 6, 5, padding=2, bias=True),
        pool,
        convolution(store, 6, 16, 5, bias=True),
        pool,
        lambda ops, weights, x: ops.flatten(x),
        mlp(store, 400, 120, 84, 10),
    )


def _residual(store: Weights, inputs: int, outputs: int, stride: int) -> Layer:
    body = chain(
        normalized(store, inputs, outputs, 3, stride), relu, normalized(store, outputs, outputs, 3)
    )
    shortcut = chain() if stride == 1 else normalized(store, inputs, outputs, 1, stride)
    return lambda ops, weights, x: ops.relu(body(ops, weights, x) + shortcut(ops, weights, x))


def _classifier(store: Weights, channels: int, classes: int) -> Layer:
    return chain(lambda ops, weights, x: ops.mean_of_pixels(x), dense(store, channels, classes))


def resnet(store: Weights, widths: Sequence[int], depth: int, classes: int, large=False) -> Layer:
    """`large` has the stem for ImageNet."""
    layers = [normalized(store, 3, widths[0], *((7, 2) if large else (3, 1))), relu]
    layers += [lambda ops, weights, x: ops.max_pool(x, 3, 2, 1)] * large
    for inputs, outputs in zip([widths[0], *widths], widths):
        layers.append(_residual(store, inputs, outputs, 1 if inputs == outputs else 2))
        layers += [_residual(store, outputs, outputs, 1) for _ in range(depth - 1)]
    return chain(*layers, _classifier(store, widths[-1], classes))


def _bottleneck(store: Weights, inputs: int, width: int, stride: int) -> Layer:
    body = chain(
        *(normalized(store, inputs, width, 1), relu),
        *(normalized(store, width, width, 3, stride), relu),
        normalized(store, width, 4 * width, 1),
    )
    shortcut = chain() if inputs == 4 * width else normalized(store, inputs, 4 * width, 1, stride)
    return lambda ops, weights, x: ops.relu(body(ops, weights, x) + shortcut(ops, weights, x))


def bottleneck_resnet(store: Weights, depths: Sequence[int], classes: int) -> Layer:
    layers = [normalized(store, 3, 64, 7, 2), relu, lambda ops, _, x: ops.max_pool(x, 3, 2, 1)]
    channels = 64
    for stage, depth in enumerate(depths):
        for block in range(depth):
            stride = 2 if stage and not block else 1
            layers.append(_bottleneck(store, channels, 64 << stage, stride))
            channels = 256 << stage
    return chain(*layers, _classifier(store, channels, classes))


def _inverted(store: Weights, inputs: int, outputs: int, stride: int, expansion: int) -> Layer:
    width = inputs * expansion
    body = chain(
        *([normalized(store, inputs, width, 1), relu6] if expansion > 1 else []),
        *(normalized(store, width, width, 3, stride, groups=width), relu6),
        normalized(store, width, outputs, 1),
    )
    if stride > 1 or inputs != outputs:
        return body
    return lambda ops, weights, x: x + body(ops, weights, x)


def mobilenet_v2(store: Weights, multiplier: float, classes: int) -> Layer:
    channels, *widths = (8 * round(n * multiplier / 8) for n in (32, 16, 24, 32, 64, 96, 160, 320))
    layers = [normalized(store, 3, channels, 3, 2), relu6]
    stages = zip(widths, (1, 2, 3, 4, 3, 3, 1), (1, 2, 2, 2, 1, 2, 1), (1, 6, 6, 6, 6, 6, 6))
    for width, depth, stride, expansion in stages:
        for block in range(depth):
            layers.append(_inverted(store, channels, width, 1 if block else stride, expansion))
            channels = width
    layers += [normalized(store, channels, 1280, 1), relu6]
    return chain(*layers, _classifier(store, 1280, classes))


def separable(store: Weights, widths: Sequence[int], classes: int) -> Layer:
    """Depthwise and pointwise convolutions in turn. The image halves where the width grows."""
    layers = [normalized(store, 3, widths[0], 3, 2), relu]
    for inputs, outputs in zip([widths[0], *widths], widths):
        stride = 1 if inputs == outputs else 2
        layers += [normalized(store, inputs, inputs, 3, stride, groups=inputs), relu]
        layers += [normalized(store, inputs, outputs, 1), relu]
    return chain(*layers, _classifier(store, widths[-1], classes))


def _attend(ops: Ops, parts: Sequence[Any], heads: int, mask: Any, is_causal: bool) -> Any:
    batch, length, width = parts[0].shape
    by_head = [
        ops.permute(part.reshape(batch, length, heads, width // heads), (0, 2, 1, 3))
        for part in parts
    ]
    attended = ops.permute(ops.attend(*by_head, mask, is_causal), (0, 2, 1, 3))
    return attended.reshape(batch, length, width)


def _transformer_block(store: Weights, width: int, heads: int, mask: int) -> Layer:
    project = chain(layer_norm(store, width), dense(store, width, 3 * width))
    mix = dense(store, width, width)
    feed = chain(
        layer_norm(store, width),
        dense(store, width, 4 * width),
        lambda ops, weights, x: ops.gelu(x),
        dense(store, 4 * width, width),
    )

    def apply(ops, weights, x):
        parts = ops.split(project(ops, weights, x), 3)
        x = x + mix(ops, weights, _attend(ops, parts, heads, weights[mask], is_causal=True))
        return x + feed(ops, weights, x)

    return apply


def gpt(store: Weights, layers: int, width: int, heads: int, length: int, words: int) -> Layer:
    table, places = (store.add("table", (rows, width), 0.5) for rows in (words, length))
    mask = store.add("fixed", (length, length), 0, 0, True)
    return chain(
        lambda ops, weights, tokens: ops.embed(weights[table], tokens) + weights[places],
        *[_transformer_block(store, width, heads, mask) for _ in range(layers)],
        layer_norm(store, width),
        dense(store, width, words),
        lambda ops, weights, x: x.reshape(-1, words),
    )


def _encoder_block(store: Weights, width: int, heads: int, mask: int) -> Layer:
    *projections, mix = (dense(store, width, width) for _ in range(4))
    feed = chain(
        dense(store, width, 4 * width),
        lambda ops, weights, x: ops.exact_gelu(x),
        dense(store, 4 * width, width),
    )
    first_norm, second_norm = layer_norm(store, width), layer_norm(store, width)

    def apply(ops, weights, x):
        parts = [project(ops, weights, x) for project in projections]
        attended = _attend(ops, parts, heads, weights[mask], is_causal=False)
        x = first_norm(ops, weights, x + mix(ops, weights, attended))
        return second_norm(ops, weights, x + feed(ops, weights, x))

    return apply


def bert(
    store: Weights, layers: int, width: int, heads: int, shape: tuple[int, int], words: int
) -> Layer:
    """Sorts each text into two classes. The padding mask is added, but removes no token."""
    table, places = (store.add("table", (rows, width), 0.5) for rows in (words, shape[1]))
    mask = store.add("fixed", (shape[0], 1, 1, shape[1]), 0)
    return chain(
        lambda ops, weights, tokens: ops.embed(weights[table], tokens) + weights[places],
        layer_norm(store, width),
        *[_encoder_block(store, width, heads, mask) for _ in range(layers)],
        lambda ops, weights, x: x[:, 0],
        dense(store, width, 2),
    )


def lstm(store: Weights, inputs: int, width: int, batch: int, classes: int) -> Layer:
    from_input, from_state = dense(store, inputs, 4 * width), dense(store, width, 4 * width)
    start, head = store.add("fixed", (batch, width), 0.1), dense(store, width, classes)

    def apply(ops, weights, x):
        state = memory = weights[start]
        for step in range(x.shape[1]):
            gates = from_input(ops, weights, x[:, step]) + from_state(ops, weights, state)
            admit, keep, candidate, emit = ops.split(gates, 4)
            memory = ops.sigmoid(keep) * memory + ops.sigmoid(admit) * ops.tanh(candidate)
            state = ops.sigmoid(emit) * ops.tanh(memory)
        return head(ops, weights, state)

    return apply


def product(store: Weights, size: int) -> Layer:
    other = store.add("table", (size, size), 1 / math.sqrt(size))
    return lambda ops, weights, x: ops.matmul(x, weights[other])


def gated(store: Weights, width: int) -> Layer:
    bias = store.add("vector", (width,), 1)
    return lambda ops, weights, x: ops.gelu(x + weights[bias]) * ops.sigmoid(x)
