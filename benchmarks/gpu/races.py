"""What is raced on a card. Each race is also given at a tiny size, to be rehearsed without one.

A contender's module turns a job into *steps*: by title, a function that takes some steps, waits
until the card has done them all, and gives the last one's results without copying them.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks import models
from benchmarks.workloads import Array, Workload


class Kernel(NamedTuple):
    """A function of the ops and of arrays. Gradients are for the first few arrays, if for any."""

    title: str
    function: Callable[..., Any]
    arrays: list[Array]
    differentiated: int = 0


class Chat(NamedTuple):
    """The architecture of `examples/chat.py`, with random weights."""

    config: dict[str, Any]
    prompt: int
    places: int

    @property
    def titles(self) -> tuple[str, str]:
        return f"A prompt of {self.prompt} tokens", "One more token, with its logits read"

    def tokens(self) -> list[int]:
        return (
            np.random.default_rng(0).integers(self.config["vocab_size"], size=self.places).tolist()
        )

    def weights(self) -> dict[str, Array]:
        """The matrices, by their names in the example. The norms' weights are all one."""
        config, generator = self.config, np.random.default_rng(0)
        width, inner = config["hidden_size"], config["intermediate_size"]
        shared = width // config["num_attention_heads"] * config["num_key_value_heads"]
        layer = {
            **dict.fromkeys(["self_attn.q_proj", "self_attn.o_proj"], (width, width)),
            **dict.fromkeys(["self_attn.k_proj", "self_attn.v_proj"], (shared, width)),
            **dict.fromkeys(["mlp.gate_proj", "mlp.up_proj"], (inner, width)),
            "mlp.down_proj": (width, inner),
        }
        shapes = {"embed_tokens.embedding_table": (config["vocab_size"], width)} | {
            f"layers.{number}.{name}.weight": shape
            for number in range(config["num_hidden_layers"])
            for name, shape in layer.items()
        }
        # As Llama is initialised. Larger weights would magnify the contenders' rounding.
        return {name: generator.standard_normal(x, np.float32) * 0.02 for name, x in shapes.items()}


def _normal(*shapes: tuple[int, ...]) -> list[Array]:
    generator = np.random.default_rng(0)
    return [generator.standard_normal(shape, np.float32) for shape in shapes]


def products(tiny: bool) -> list[Kernel]:
    def plain(rows, depth, columns):
        arrays = _normal((rows, depth), (depth, columns))
        return Kernel(f"{rows}x{depth}x{columns}", lambda ops, a, b: ops.matmul(a, b), arrays)

    def dense(rows, depth, columns):
        arrays = _normal((rows, depth), (columns, depth), (columns,))
        return Kernel(f"Dense, {rows}x{depth}x{columns}", lambda ops, *x: ops.dense(*x), arrays)

    if tiny:
        return [plain(24, 16, 8), dense(1, 16, 8)]
    squares = [plain(size, size, size) for size in (1024, 4096, 3001)]
    return [*squares, dense(16384, 768, 3072), dense(1, 4096, 14336)]


def _with_gradients(kernel: Kernel, count: int) -> list[Kernel]:
    return [kernel, kernel._replace(title=f"{kernel.title}, with gradients", differentiated=count)]


def convolution(tiny: bool) -> list[Kernel]:
    def convolve(ops, *arrays):
        """Both contenders are given channels-last, which both prefer."""
        x, weight = (ops.permute(array, (0, 3, 1, 2)) for array in arrays)
        return ops.permute(ops.convolve(x, weight, None, 1, 1, 1), (0, 2, 3, 1))

    batch, size, channels = (1, 4, 8) if tiny else (128, 28, 128)
    arrays = _normal((batch, size, size, channels), (channels, 3, 3, channels))
    title = f"3x3 convolution, {batch}x{channels}x{size}x{size}"
    return _with_gradients(Kernel(title, convolve, arrays), 2)


def attention(tiny: bool) -> list[Kernel]:
    shape = (1, 1, 8, 8) if tiny else (4, 16, 2048, 64)
    mask = np.triu(np.full((shape[2], shape[2]), -1e9, np.float32), 1)
    title, arrays = "Causal attention, {}x{}x{}x{}".format(*shape), _normal(*[shape] * 3)
    return _with_gradients(Kernel(title, lambda ops, *x: ops.attend(*x, True), [*arrays, mask]), 3)


def resnet50(tiny: bool) -> Workload:
    depths, batch, size, classes = ((), 4, 8, 8) if tiny else ((3, 4, 6, 3), 64, 224, 1000)
    build = partial(models.bottleneck_resnet, depths=depths, classes=classes)
    title = f"ResNet-{3 * sum(depths) + 2} training, {batch}x{size}x{size}"
    return Workload("Large training", title, build, (batch, 3, size, size), classes)


def transformer(tiny: bool) -> Workload:
    layers, width, heads, length, words = (1, 8, 1, 8, 16) if tiny else (12, 768, 12, 512, 32768)
    sizes = {"layers": layers, "width": width, "heads": heads, "length": length, "words": words}
    title, build = f"GPT training, {layers} layers, 8x{length}", partial(models.gpt, **sizes)
    return Workload("Large training", title, build, (8, length), words, words)


def chat(tiny: bool) -> Chat:
    """The full sizes are those of SmolLM2-135M."""
    sizes = {
        "num_hidden_layers": (30, 1),
        "hidden_size": (576, 16),
        "intermediate_size": (1536, 16),
        "num_attention_heads": (9, 2),
        "num_key_value_heads": (3, 1),
        "vocab_size": (49152, 16),
    }
    config = {"rms_norm_eps": 1e-5, "rope_theta": 100_000, "tie_word_embeddings": True}
    lengths = (3, 8) if tiny else (512, 1024)
    return Chat(config | {name: pair[tiny] for name, pair in sizes.items()}, *lengths)


class Race(NamedTuple):
    # The function of a contender's module that takes the job.
    kind: str
    job: Callable[[bool], Any]
    precisions: tuple[str, ...] = ("float32", "bfloat16")
    # PyTorch's modes.
    modes: tuple[str, ...] = ("eager", "compile")


RACES = {
    # Both of PyTorch's modes call cuBLAS.
    "products": Race("kernels", products, ("float32", "tf32", "bfloat16"), ("eager",)),
    "convolution": Race("kernels", convolution),
    "attention": Race("kernels", attention),
    "resnet50": Race("training", resnet50),
    "transformer": Race("training", transformer),
    "chat": Race("generation", chat),
}
