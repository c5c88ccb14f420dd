"""ONNX Runtime with all its optimisations, on the model as PyTorch exports it."""

import io
import warnings

import onnxruntime
import torch

from benchmarks.contenders.with_torch import Network


class OnnxRunner:
    def __init__(self, workload, threads):
        data, file = workload.data(), io.BytesIO()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            example = (torch.tensor(data.inputs),)
            network = Network(data, False, torch.tensor)
            torch.onnx.export(
                network, example, file, input_names=["x"], opset_version=20, dynamo=False
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(file.getvalue(), options)
        self.inputs = {"x": data.inputs}

    def run(self, steps):
        for _ in range(steps):
            (result,) = self.session.run(None, self.inputs)
        return result


def variants(workload, mode, threads, device):
    yield "default", OnnxRunner(workload, threads)
