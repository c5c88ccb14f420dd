"""A network that has every kind of kernel, and is large enough for threads to share its steps."""

import numpy as np

import sporule
from sporule import Tensor, nn

GENERATOR = np.random.default_rng(0)
IMAGES = GENERATOR.standard_normal((131, 3, 18, 18)).astype(np.float32)
LABELS = GENERATOR.integers(0, 10, 131).astype(np.int32)


def make_body():
    sporule.set_seed(0)
    return nn.SequentialCell(
        nn.Conv2d(3, 19, 3, has_bias=True),
        nn.ReLU(),
        nn.MaxPool2d(2, 2),
        nn.Conv2d(19, 33, 3, stride=2, pad_mode="valid"),
        nn.GELU(),
        nn.Flatten(),
        nn.Dense(33 * 4 * 4, 301),
        nn.LayerNorm((301,)),
        nn.Dropout(p=0.25),
        nn.Dense(301, 10),
    )


def make_network():
    return make_body().append(nn.Softmax())


def bits(tensor):
    return tensor.asnumpy().view(np.uint32)


def predict(network, start=0, count=131):
    return bits(network(Tensor(IMAGES[start : start + count])))
