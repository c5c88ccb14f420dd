"""Runs the programs of diffusers and peft in mindone, and compares them with what PyTorch gave."""

import contextlib
import inspect
import json
import tempfile
from pathlib import Path

import numpy as np
import safetensors.numpy
from mindone import diffusers, peft, transformers

import mindspore as ms
from mindspore import mint
from tests.mindone import comparison


class Mindone:
    diffusers, peft, transformers = diffusers, peft, transformers
    tensor = staticmethod(ms.Tensor)

    def __init__(self, shapes):
        self._shapes = shapes

    @staticmethod
    def array(tensor):
        return tensor.asnumpy().copy()

    def pretrained(self, kind, settings):
        """The model, from a folder such as PyTorch would have written."""
        shapes = self._shapes[kind.__name__]
        weights = {name: comparison.weight(name, shape) for name, shape in shapes.items()}
        stem = "model" if getattr(kind, "config_class", None) else "diffusion_pytorch_model"
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "config.json").write_text(json.dumps(settings))
            safetensors.numpy.save_file(weights, f"{folder}/{stem}.safetensors", {"format": "pt"})
            return kind.from_pretrained(folder)

    @staticmethod
    def with_drawn_weights(model):
        for name, weight in model.parameters_and_names():
            if weight.requires_grad:
                weight.set_data(ms.Tensor(comparison.weight(name, weight.shape)))
        return model

    @staticmethod
    @contextlib.contextmanager
    def drawing(function):
        """The arguments that make a function draw the same noise as on the other side."""
        draws = "generator" in inspect.signature(function).parameters
        yield {"generator": comparison.generator("noise")} if draws else {}

    @staticmethod
    def gradients(loss, model):
        trained = {name: x for name, x in model.parameters_and_names() if x.requires_grad}
        found = ms.grad(loss, None, list(trained.values()))()
        return {name: comparison.digest(name, x.asnumpy()) for name, x in zip(trained, found)}

    @staticmethod
    def train(loss, model, steps, **options):
        weights = model.trainable_params()
        optimizer, gradients = mint.optim.AdamW(weights, **options), ms.grad(loss, None, weights)
        for _ in range(steps):
            optimizer(gradients())


def check(path, name, program):
    record = comparison.load(path)
    found, expected = program(Mindone(record["shapes"])), record[name]
    gradients = found.pop("gradients", {})
    digests = {weight: np.array(x) for weight, x in record["digests"][name].items()}
    assert found.keys() == expected.keys()
    errors = {key: comparison.output_error(found[key], x) for key, x in expected.items()}
    comparison.assert_small(errors, "result")
    assert gradients.keys() == digests.keys()
    if digests:
        comparison.assert_small(comparison.gradient_errors(gradients, digests), "gradient of")
