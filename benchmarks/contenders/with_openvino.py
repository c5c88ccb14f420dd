"""OpenVINO in float32, on the model as it converts it from PyTorch."""

import warnings

import openvino
import torch

from benchmarks.contenders.with_torch import Network


class OpenVinoRunner:
    def __init__(self, workload, threads):
        data = workload.data()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            model = openvino.convert_model(
                Network(data, False, torch.tensor),
                example_input=torch.tensor(data.inputs),
                input=[data.inputs.shape],
            )
        settings = {
            # By default it may use bfloat16, and only one thread of each core.
            "INFERENCE_PRECISION_HINT": "f32",
            "ENABLE_HYPER_THREADING": True,
            "INFERENCE_NUM_THREADS": threads,
            "PERFORMANCE_HINT": "LATENCY",
        }
        self.request = openvino.Core().compile_model(model, "CPU", settings).create_infer_request()
        self.request.set_input_tensor(openvino.Tensor(data.inputs))

    def run(self, steps):
        for _ in range(steps):
            (result,) = self.request.infer(share_outputs=True).to_tuple()
        return result


def variants(workload, mode, threads, device):
    yield "default", OpenVinoRunner(workload, threads)
