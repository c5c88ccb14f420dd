"""Race our ONNX files against PyTorch's in ONNX Runtime: ResNet-18 and all-MiniLM-L6-v2.

Both sides export the same pretrained weights with dynamic axes, and their results must agree.
PyTorch has two exporters, and the quicker file counts.
"""

import argparse
import collections
import statistics
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
import transformers
from huggingface_hub import snapshot_download
from torch.nn import functional

import sporule as ms
from benchmarks import encoder
from examples import resnet18


class TorchResNet(torch.nn.Module):
    """The example's network and weights, in PyTorch's ops."""

    def __init__(self, network):
        super().__init__()
        self.names = [parameter.name for parameter in network.get_parameters()]
        self.weights = torch.nn.ParameterList(
            torch.tensor(parameter.asnumpy()) for parameter in network.get_parameters()
        )

    def weight(self, name):
        return self.weights[self.names.index(name)]

    def normalized(self, x, convolution, norm, stride=1):
        kernel = self.weight(f"{convolution}.weight")
        x = functional.conv2d(x, kernel, None, stride, int(kernel.shape[-1]) // 2)
        parts = "moving_mean", "moving_variance", "gamma", "beta"
        return functional.batch_norm(x, *(self.weight(f"{norm}.{part}") for part in parts))

    def forward(self, x):
        x = functional.max_pool2d(self.normalized(x, "conv1", "bn1", 2).relu(), 3, 2, 1)
        for block in (f"layer{layer}.{number}" for layer in (1, 2, 3, 4) for number in (0, 1)):
            stride = 2 if f"{block}.downsample.0.weight" in self.names else 1
            inner = self.normalized(x, f"{block}.conv1", f"{block}.bn1", stride).relu()
            if stride > 1:
                x = self.normalized(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
            x = (self.normalized(inner, f"{block}.conv2", f"{block}.bn2") + x).relu()
        x = functional.adaptive_avg_pool2d(x, 1).flatten(1)
        return functional.linear(x, self.weight("fc.weight"), self.weight("fc.bias"))


class TorchEncoder(torch.nn.Module):
    def __init__(self, folder):
        super().__init__()
        self.network = transformers.AutoModel.from_pretrained(folder, add_pooling_layer=False)

    def forward(self, ids, is_token):
        return self.network(ids, is_token).last_hidden_state


def resnet():
    """Our network, PyTorch's, the dynamic axes of each input, and the inputs to time."""
    network, generator = resnet18.pretrained(), np.random.default_rng(0)
    batches = [{"images": generator.standard_normal((n, 3, 224, 224), np.float32)} for n in (1, 4)]
    return network, TorchResNet(network), {0: "batch"}, batches


def minilm():
    folder = Path(snapshot_download(encoder.MODEL, allow_patterns=["*.json", "model.safetensors"]))
    texts = (encoder.texts(folder, shape) for shape in [(1, 32), (1, 256), (8, 128)])
    batches = [{"ids": ids, "is_token": np.ones_like(ids)} for ids in texts]
    return encoder.Encoder(folder), TorchEncoder(folder), {0: "batch", 1: "tokens"}, batches


def exports(ours, theirs, axes, example, folder):
    """The file of each exporter, by its name."""
    files = {name: folder / f"{name}.onnx" for name in ("Sporule", "TorchScript", "torch.export")}
    options = {"input_names": list(example), "dynamic_axes": dict.fromkeys(example, axes)}
    tensors = map(ms.Tensor, example.values())
    ms.export(ours, *tensors, file_name=files["Sporule"], file_format="ONNX", **options)
    arguments = theirs.eval(), tuple(map(torch.tensor, example.values()))
    shapes = [dict.fromkeys(axes, torch.export.Dim.DYNAMIC)] * len(example)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(*arguments, files["TorchScript"], dynamo=False, **options)
        options = {"input_names": list(example), "dynamic_shapes": shapes, "verbose": False}
        torch.onnx.export(*arguments, files["torch.export"], dynamo=True, **options)
    return files


def session_for(file, threads, shows_nodes):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    # Idle threads would take the cores from the session whose turn it is.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if shows_nodes:
        options.optimized_model_filepath = str(optimized := file.with_suffix(".optimized.onnx"))
    session = onnxruntime.InferenceSession(file, options)
    if shows_nodes:
        nodes = onnx.load(optimized, load_external_data=False).graph.node
        counts = collections.Counter(node.op_type for node in nodes).most_common()
        print(f"{file.stem}:", ", ".join(f"{count} {kind}" for kind, count in counts))
    return session


def race(sessions, inputs, rounds, clock):
    """Each one's median seconds. They take turns."""
    results = [session.run(None, inputs)[0] for session in sessions.values()]
    for result in results[1:]:
        np.testing.assert_allclose(results[0], result, 1e-3, 1e-3)
    times = {name: [] for name in sessions}
    for _ in range(rounds):
        for name, session in sessions.items():
            start = clock()
            session.run(None, inputs)
            times[name].append(clock() - start)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=25)
    parser.add_argument("--threads", type=int, default=encoder.THREADS)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    parser.add_argument("--nodes", action="store_true", help="count the optimised graphs' nodes")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    for title, build in {"ResNet-18": resnet, "MiniLM": minilm}.items():
        ours, theirs, axes, batches = build()
        with tempfile.TemporaryDirectory() as folder:
            files = exports(ours, theirs, axes, batches[-1], Path(folder))
            sessions = {x: session_for(files[x], options.threads, options.nodes) for x in files}
            for inputs in batches:
                seconds = race(sessions, inputs, options.rounds, clock)
                times = ", ".join(f"{name} {x * 1000:.2f} ms" for name, x in seconds.items())
                ratio = seconds.pop("Sporule") / min(seconds.values())
                shape = "x".join(map(str, next(iter(inputs.values())).shape))
                print(f"{title}, {shape}: {times}; ours takes {ratio:.2f} of the quicker's time")


if __name__ == "__main__":
    main()
