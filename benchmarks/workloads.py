"""What is raced. To add a workload, build it from `models` and list it here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks import models
from benchmarks.models import Layer, Weights

LEARNING_RATE = 0.01
MOMENTUM = 0.9
EPSILON = 1e-5

Array = NDArray[np.float32]


class Data(NamedTuple):
    model: Layer
    roles: list[str]
    weights: list[Array]
    inputs: NDArray[np.float32 | np.int32]
    labels: NDArray[np.int32]


@dataclass(frozen=True)
class Workload:
    """With `classes`, a step is mean softmax cross-entropy, its gradients and a momentum update."""

    group: Literal["Large inference", "Large training", "Models", "Awkward sizes", "Kernels"]
    title: str
    build: Callable[[Weights], Layer]
    input_shape: tuple[int, ...]
    classes: int = 0
    # The inputs are tokens below this. If the classes are the words, each token has a label.
    words: int = 0
    # Whether each step's result is turned into a NumPy array.
    reads: bool = False

    @property
    def takes_images(self) -> bool:
        return len(self.input_shape) == 4

    @property
    def starts_cold(self) -> bool:
        """torch.compile spends a minute on filling an empty cache, so not all workloads do."""
        return self.group not in ("Awkward sizes", "Kernels")

    def data(self) -> Data:
        """Fresh arrays, with the same values in every process."""
        generator, store, shape = np.random.default_rng(0), Weights(), self.input_shape
        model = self.build(store)
        weights = [
            np.triu(np.full(weight.shape, -1e9, np.float32), 1)
            if weight.is_mask
            else generator.standard_normal(weight.shape, np.float32) * weight.deviation
            + weight.mean
            for weight in store
        ]
        if self.words:
            inputs = generator.integers(self.words, size=shape, dtype=np.int32)
        else:
            inputs = generator.standard_normal(shape, np.float32)
        rows = inputs.size if self.words == self.classes > 0 else shape[0]
        labels = generator.integers(self.classes or 1, size=rows, dtype=np.int32)
        return Data(model, [weight.role for weight in store], weights, inputs, labels)


def _of(builder: Callable[..., Layer], *sizes: object) -> Callable[[Weights], Layer]:
    return lambda store: builder(store, *sizes)


def _kernel(title: str, build: Callable[[Weights], Layer]) -> Workload:
    return Workload("Kernels", f"{title}, 4096x1024", build, (4096, 1024))


def _image(title: str, build: Callable[[Weights], Layer], batch: int, size: int) -> Workload:
    title = f"{title} inference, {batch}x{size}x{size}"
    return Workload("Large inference", title, build, (batch, 3, size, size))


def _text(
    title: str, build: Callable[[Weights], Layer], shape: tuple[int, int], words: int, classes: int
) -> Workload:
    job = "training" if classes else "inference"
    group = "Large training" if classes else "Large inference"
    return Workload(group, f"{title} {job}, {shape[0]}x{shape[1]}", build, shape, classes, words)


def _bert(title: str, layers: int, width: int, shape: tuple[int, int], trains=False) -> Workload:
    build = _of(models.bert, layers, width, 12, shape, 30522)
    return _text(title, build, shape, 30522, 2 if trains else 0)


def _causal(width: int, heads: int, shape: tuple[int, int], trains=False) -> Workload:
    build = _of(models.gpt, 2, width, heads, shape[1], 512)
    return _text("Long causal attention", build, shape, 512, 512 if trains else 0)


WORKLOADS = {
    "bert": _bert("BERT-base", 12, 768, (1, 384)),
    "minilm": _bert("MiniLM", 6, 384, (16, 128)),
    "resnet50": _image("ResNet-50", _of(models.bottleneck_resnet, (3, 4, 6, 3), 1000), 1, 224),
    "mobilenet": _image("MobileNetV2", _of(models.mobilenet_v2, 1, 1000), 1, 224),
    "long": _causal(256, 4, (1, 4096)),
    "odd-minilm": _bert("MiniLM", 6, 384, (3, 333)),
    "odd-mobilenet": _image("MobileNetV2 at 0.75", _of(models.mobilenet_v2, 0.75, 1000), 4, 161),
    "odd-long": _causal(240, 3, (2, 1500)),
    "long-training": _causal(256, 4, (1, 2048), trains=True),
    "minilm-training": _bert("MiniLM", 6, 384, (8, 128), trains=True),
    "odd-long-training": _causal(240, 3, (3, 700), trains=True),
    "mlp": Workload(
        "Models", "MLP training", _of(models.mlp, 784, 512, 256, 10), (128, 784), classes=10
    ),
    "lenet": Workload("Models", "LeNet-5 training", models.lenet, (64, 1, 28, 28), classes=10),
    "resnet20": Workload(
        "Models", "ResNet-20 training", _of(models.resnet, (16, 32, 64), 3, 10), (32, 3, 32, 32), 10
    ),
    "gpt": Workload(
        "Models", "GPT training", _of(models.gpt, 4, 256, 4, 128, 512), (8, 128), 512, words=512
    ),
    "lstm": Workload(
        "Models", "LSTM training", _of(models.lstm, 64, 128, 32, 10), (32, 32, 64), 10
    ),
    "resnet18": Workload(
        "Models",
        "ResNet-18 inference",
        _of(models.resnet, (64, 128, 256, 512), 2, 1000, True),
        (1, 3, 224, 224),
    ),
    "gpt-inference": Workload(
        "Models", "GPT inference", _of(models.gpt, 6, 384, 6, 128, 1024), (1, 128), words=1024
    ),
    "odd-mlp": Workload(
        "Awkward sizes", "Odd MLP training", _of(models.mlp, 777, 501, 253, 11), (67, 777), 11
    ),
    "odd-resnet": Workload(
        "Awkward sizes",
        "Odd ResNet training",
        _of(models.resnet, (13, 27, 53), 1, 7),
        (19, 3, 29, 31),
        classes=7,
    ),
    "odd-gpt": Workload(
        "Awkward sizes", "Odd GPT training", _of(models.gpt, 2, 198, 3, 77, 503), (5, 77), 503, 503
    ),
    "separable": Workload(
        "Awkward sizes",
        "Separable training",
        _of(models.separable, (24, 44, 44, 88, 88), 10),
        (15, 3, 65, 65),
        classes=10,
    ),
    "separable-inference": Workload(
        "Awkward sizes",
        "Separable inference",
        _of(models.separable, (32, 72, 72, 136, 136, 264, 264, 520), 1001),
        (3, 3, 161, 161),
    ),
    "matmul": Workload("Kernels", "matmul, 1024 cubed", _of(models.product, 1024), (1024, 1024)),
    "softmax": _kernel("softmax", lambda store: lambda ops, weights, x: ops.softmax(x)),
    "layer-norm": _kernel("layer norm", _of(models.layer_norm, 1024)),
    "column-sums": _kernel("column sums", lambda store: lambda ops, weights, x: x.sum(0)),
    "gated": _kernel("gelu(x + b) * sigmoid(x)", _of(models.gated, 1024)),
    "overhead": Workload(
        "Kernels",
        "relu(x * x + x) on 8 floats, to NumPy",
        lambda store: lambda ops, weights, x: ops.relu(x * x + x),
        (8,),
        reads=True,
    ),
}
