"""Race all-MiniLM-L6-v2 in low precision, with its own weights and on real text.

In int8 its peer is ONNX Runtime's dynamic quantisation. In training under `amp`, the peers are our
own float32 and, where the processor multiplies bfloat16, PyTorch's autocast.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
from huggingface_hub import hf_hub_download, snapshot_download
from tokenizers import Tokenizer

import sporule as ms
from sporule import Tensor, nn, ops
from sporule_compiler.codegen.target import host_target

MODEL, ONNX_MODEL = "sentence-transformers/all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2"
SHAPES, TRAINING_SHAPE = [(1, 32), (1, 256), (16, 128)], (8, 128)
THREADS = len(os.sched_getaffinity(0))


def dense(weights, name):
    outputs, inputs = weights[f"{name}.weight"].shape
    return nn.Dense(inputs, outputs, weights[f"{name}.weight"], weights[f"{name}.bias"])


def norm(weights, name):
    scale, shift = (weights[f"{name}.LayerNorm.{x}"] for x in ("weight", "bias"))
    return nn.LayerNorm(scale.shape, gamma_init=scale, beta_init=shift, epsilon=1e-12)


class Layer(nn.Cell):
    def __init__(self, weights, name, heads):
        super().__init__()
        parts = (dense(weights, f"{name}.attention.self.{x}") for x in ("query", "key", "value"))
        self.parts, self.heads = nn.CellList(list(parts)), heads
        self.mix = dense(weights, f"{name}.attention.output.dense")
        self.up, self.down = (
            dense(weights, f"{name}.{x}.dense") for x in ("intermediate", "output")
        )
        self.first, self.second = (norm(weights, f"{name}.{x}output") for x in ("attention.", ""))

    def construct(self, x, mask):
        shape = *x.shape[:2], self.heads, x.shape[2] // self.heads
        queries, keys, values = (part(x).reshape(shape).swapaxes(1, 2) for part in self.parts)
        scores = ops.matmul(queries, keys.swapaxes(2, 3)) * shape[3] ** -0.5 + mask
        mixed = ops.matmul(ops.softmax(scores, -1), values).swapaxes(1, 2).reshape(x.shape)
        x = self.first(x + self.mix(mixed))
        return self.second(x + self.down(ops.gelu(self.up(x))))


class Encoder(nn.Cell):
    def __init__(self, folder):
        super().__init__()
        weights = ms.load_checkpoint(folder / "model.safetensors")
        config = json.loads((folder / "config.json").read_bytes())
        tables = (
            weights[f"embeddings.{x}_embeddings.weight"] for x in ("word", "position", "token_type")
        )
        self.words, self.places, self.kinds = (nn.Embedding(*x.shape, False, x) for x in tables)
        self.norm, heads = norm(weights, "embeddings"), config["num_attention_heads"]
        names = (f"encoder.layer.{n}" for n in range(config["num_hidden_layers"]))
        self.layers = nn.CellList([Layer(weights, name, heads) for name in names])
        self.update_parameters_name()

    def construct(self, ids, is_token):
        places, kinds = self.places(ops.arange(ids.shape[1])), self.kinds(ops.zeros_like(ids))
        x, mask = self.norm(self.words(ids) + places + kinds), (is_token[:, None, None] - 1) * 1e9
        for layer in self.layers:
            x = layer(x, mask.float())
        return x


def texts(folder, shape):
    """Rows of tokens from Python's own manual, each between the model's two marks."""
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_truncation()
    first, *ids, last = tokenizer.encode(topics["types"]).ids
    rows = np.reshape(ids[: shape[0] * (shape[1] - 2)], (shape[0], -1))
    return np.pad(rows, [(0, 0), (1, 1)], constant_values=[(0, 0), (first, last)])


def with_sporule(network):
    return lambda ids: network(Tensor(ids), Tensor(np.ones_like(ids))).asnumpy()


def with_onnxruntime(file):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session, names = (
        onnxruntime.InferenceSession(file, options),
        "input_ids attention_mask token_type_ids",
    )
    return lambda ids: session.run(None, dict(zip(names.split(), (ids, ids * 0 + 1, ids * 0))))[0]


def race(steps, ids, rounds):
    """Each one's median seconds. They take turns."""
    times = {name: [] for name in steps}
    for _ in range(rounds):
        for name, step in steps.items():
            # The last one's threads spin for a while.
            time.sleep(0.2)
            step(ids)
            start, count = time.perf_counter(), 0
            while (spent := time.perf_counter() - start) < 0.2:
                step(ids)
                count += 1
            times[name].append(spent / count)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def report(ids, seconds):
    print(ids.shape, ", ".join(f"{name} {x * 1000:.1f} ms" for name, x in seconds.items()))


def inference(folder, rounds):
    from onnxruntime.quantization import quantize_dynamic

    file = hf_hub_download(ONNX_MODEL, "onnx/model.onnx")
    with tempfile.TemporaryDirectory() as scratch:
        quantize_dynamic(file, narrow := Path(scratch, "int8.onnx"))
        steps = {
            "float32": with_sporule(Encoder(folder)),
            "int8": with_sporule(ms.quantize(Encoder(folder))),
            "int4": with_sporule(ms.quantize(Encoder(folder), 4)),
            "ONNX Runtime's int8": with_onnxruntime(narrow),
        }
    ids = texts(folder, (64, 48))
    exact = with_onnxruntime(file)(ids).mean(1).astype(np.float64)
    for name, step in steps.items():
        found = step(ids).mean(1).astype(np.float64)
        cosines = (found * exact).sum(1) / np.sqrt((found**2).sum(1) * (exact**2).sum(1))
        print(f"{name}: a mean cosine distance of {1 - cosines.mean():.2g} from float32")
    for ids in (texts(folder, shape) for shape in SHAPES):
        report(ids, race(steps, ids, rounds))


def training_step(network):
    def loss(ids):
        return network(ids, ops.ones_like(ids)).float().square().mean()

    optimizer = nn.Momentum(network.trainable_params(), 1e-4, 0.9)
    gradients = ms.grad(loss, None, optimizer.parameters)
    step = ms.jit(lambda ids: optimizer(gradients(ids)))
    return lambda ids: step(Tensor(ids))


def autocast_step(folder):
    import torch
    import transformers

    network = transformers.AutoModel.from_pretrained(folder, add_pooling_layer=False).eval()
    optimizer = torch.optim.SGD(network.parameters(), 1e-4, 0.9, fused=True)

    def step(ids):
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.bfloat16):
            states = network(torch.tensor(ids)).last_hidden_state
        states.float().square().mean().backward()
        optimizer.step()

    return step


def training(folder, rounds):
    mixed = ms.amp.auto_mixed_precision(Encoder(folder), "auto", ms.bfloat16)
    steps = {"training in float32": training_step(Encoder(folder)), "amp": training_step(mixed)}
    if host_target().multiplies_bfloat16:
        steps["PyTorch's autocast"] = autocast_step(folder)
    ids = texts(folder, TRAINING_SHAPE)
    report(ids, race(steps, ids, rounds))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    rounds = parser.parse_args().rounds
    folder = Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"]))
    ms.set_context(mode=ms.GRAPH_MODE)
    inference(folder, rounds)
    training(folder, rounds)


if __name__ == "__main__":
    main()
