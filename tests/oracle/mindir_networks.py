"""Networks that both Sporule and real MindSpore can build, to exchange through MindIR."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import mindspore as ms
from mindspore import Tensor, mint, nn, ops


def lenet(width):
    return nn.SequentialCell(
        *(nn.Conv2d(1, width, 5, has_bias=True), nn.ReLU(), nn.MaxPool2d(2, 2)),
        *(nn.Conv2d(width, 2 * width, 5, pad_mode="valid"), nn.ReLU(), nn.AvgPool2d(2, 2)),
        *(nn.Flatten(), nn.Dense(50 * width, 8 * width), nn.ReLU(), nn.Dense(8 * width, 10)),
    )


def normed(inputs, outputs, size, stride=1):
    convolution = nn.Conv2d(inputs, outputs, size, stride, "pad", size // 2)
    return nn.SequentialCell(convolution, nn.BatchNorm2d(outputs))


class Block(nn.Cell):
    def __init__(self, inputs, outputs):
        super().__init__()
        stride = outputs // inputs
        self.first, self.second = normed(inputs, outputs, 3, stride), normed(outputs, outputs, 3)
        self.skip = normed(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def construct(self, x):
        return ops.relu(self.second(ops.relu(self.first(x))) + self.skip(x))


class ResNet(nn.Cell):
    def __init__(self, widths):
        super().__init__()
        self.stem, self.pool = normed(3, widths[0], 7, 2), nn.MaxPool2d(3, 2, "pad", 1)
        self.blocks = nn.SequentialCell(list(map(Block, [widths[0], *widths], widths)))
        self.head = nn.Dense(widths[-1], 10)

    def construct(self, x):
        return self.head(self.blocks(self.pool(ops.relu(self.stem(x)))).mean((2, 3)))


class Encoder(nn.Cell):
    def __init__(self, width, layers):
        super().__init__()
        self.embedding = nn.Embedding(20, width)
        layer = nn.TransformerEncoderLayer(width, 2, 2 * width, 0.0, "gelu", batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, layers)

    def construct(self, tokens):
        states = self.encoder(self.embedding(tokens), src_key_padding_mask=tokens == 0)
        return states, states[:, 0]


class Recurrent(nn.Cell):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(3, 4, 2, batch_first=True, bidirectional=True)

    def construct(self, x):
        return self.lstm(x)


class Looping(nn.Cell):
    """Has nested loops, a branch, and a Parameter that each turn updates."""

    def __init__(self):
        super().__init__()
        self.dense = nn.Dense(3, 3)
        self.turns = ms.Parameter(Tensor(0, ms.int32), "turns", requires_grad=False)

    def construct(self, x, count):
        while count > 0:
            if x.sum() > 0:  # noqa: SIM108
                x = self.dense(x) - 1
            else:
                x = x * 3 + 2
            while x.abs().max() > 1:
                x = x / 2
            ops.assign_add(self.turns, Tensor(1, ms.int32))
            count = count - 1
        return x, self.turns * 1


class Sundry(nn.Cell):
    """Everyday layers, methods and functions."""

    def __init__(self):
        super().__init__()
        self.layers = nn.SequentialCell(
            nn.ReflectionPad2d(1),
            nn.Conv2d(2, 4, 3, 2, group=2),
            nn.GroupNorm(2, 4),
            nn.Conv2dTranspose(4, 2, 3, 2),
            nn.SiLU(),
        )

    def construct(self, x):
        y = self.layers(x)
        z = x.reshape(x.shape[0], -1) / x.shape[0]
        z += 1
        return (
            ops.interpolate(y, size=(5, 7), mode="bilinear"),
            ops.cat([y[:, :, 1::2], ops.softmax(y, 1)], 2).cumsum(3),
            z.masked_fill(z > 1, 0.5).clamp(0, 1).sum(1),
            ops.topk(ops.logsigmoid(z), 2)[0],
            mint.max(z, 1)[1],
            ops.arange(x.shape[0]) % 2,
        )


class Subject(NamedTuple):
    """`shapes` has None for a dynamic axis. Only a small subject's files are kept for the tests."""

    build: Callable
    shapes: list
    dtypes: tuple = (np.float32,)
    is_small: bool = True

    def network(self):
        network, generator = self.build(), np.random.default_rng(0)
        for parameter in network.get_parameters():
            if parameter.dtype == ms.float32:
                scale = np.prod(parameter.shape[1:]) ** -0.5 if parameter.ndim > 1 else 0.2
                is_factor = parameter.name.endswith(("gamma", "variance"))
                values = generator.normal(float(is_factor), scale, parameter.shape)
                parameter.set_data(Tensor(values.astype(np.float32)))
        return network

    def inputs(self, size):
        """Arrays whose dynamic axes have this size."""
        generator, arrays = np.random.default_rng(size), []
        for shape, dtype in zip(self.shapes, self.dtypes):
            shape = [size if n is None else n for n in shape]
            numbers = generator.normal(size=shape) if dtype == np.float32 else None
            numbers = generator.integers(3, 9, shape) if numbers is None else numbers
            if dtype == np.int32:
                # Padding, in all but the first row.
                numbers[1:, -1] = 0
            arrays.append(np.asarray(numbers, dtype))
        return arrays

    def examples(self):
        tensors = list(map(Tensor, self.inputs(2)))
        return [
            Tensor(shape=shape, dtype=x.dtype) if None in shape else x
            for shape, x in zip(self.shapes, tensors)
        ]


SIZES = 2, 3
SUBJECTS = {
    "lenet": Subject(lambda: lenet(2), [[None, 1, 28, 28]]),
    "resnet": Subject(lambda: ResNet([2, 4]), [[None, 3, 16, 16]]),
    "encoder": Subject(lambda: Encoder(8, 1), [[2, 5]], (np.int32,)),
    "lstm": Subject(Recurrent, [[2, 5, 3]]),
    "looping": Subject(Looping, [[2, 3], []], (np.float32, np.int64)),
    "sundry": Subject(Sundry, [[None, 2, 4, 4]]),
    "wide_lenet": Subject(lambda: lenet(8), [[4, 1, 28, 28]], is_small=False),
    "resnet18": Subject(
        lambda: ResNet([64, 64, 128, 128, 256, 256, 512, 512]), [[1, 3, 224, 224]], is_small=False
    ),
    "dynamic_encoder": Subject(lambda: Encoder(64, 2), [[None, None]], (np.int32,), False),
}
