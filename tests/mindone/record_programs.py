"""Records what the programs of diffusers and peft give on PyTorch.

In an environment that has torch, transformers==4.57.1, diffusers==0.35.1 and peft==0.15.2, which
mindone ports, this rewrites their files in `references/`. The variable lets those two meet.

    _CHECK_PEFT=0 python -m tests.mindone.record_programs
"""

import contextlib
from unittest import mock

import diffusers
import peft
import torch
import transformers

from tests.mindone import comparison, diffusers_programs, peft_programs


class PyTorch:
    diffusers, peft, transformers = diffusers, peft, transformers
    tensor = staticmethod(torch.tensor)

    def __init__(self):
        # For each class, the shape of each weight, so that the other side can draw the same.
        self.shapes = {}

    @staticmethod
    def array(tensor):
        return tensor.detach().numpy().copy()

    def pretrained(self, kind, settings):
        has_config = getattr(kind, "config_class", None)
        model = kind(kind.config_class(**settings)) if has_config else kind(**settings)
        self.shapes[kind.__name__] = {name: list(x.shape) for name, x in model.named_parameters()}
        return self.with_drawn_weights(model).eval()

    @staticmethod
    def with_drawn_weights(model):
        for name, weight in model.named_parameters():
            if weight.requires_grad:
                weight.data = torch.tensor(comparison.weight(name, weight.shape))
        return model

    @staticmethod
    @contextlib.contextmanager
    def drawing(function):
        """mindone draws its noise from NumPy, so PyTorch is made to draw the same."""
        source = comparison.generator("noise")

        def randn(shape, dtype=None, **ignored):
            return torch.tensor(source.standard_normal(tuple(shape)), dtype=dtype)

        with mock.patch("torch.randn", randn):
            yield {}

    @staticmethod
    def gradients(loss, model):
        trained = {name: x for name, x in model.named_parameters() if x.requires_grad}
        found = torch.autograd.grad(loss(), list(trained.values()), materialize_grads=True)
        return {name: comparison.digest(name, x.numpy()) for name, x in zip(trained, found)}

    @staticmethod
    def train(loss, model, steps, **options):
        optimizer = torch.optim.AdamW([x for x in model.parameters() if x.requires_grad], **options)
        for _ in range(steps):
            optimizer.zero_grad()
            loss().backward()
            optimizer.step()


def record(path, programs):
    side = PyTorch()
    results = {name: program(side) for name, program in programs.items()}
    digests = {
        name: {weight: x.tolist() for weight, x in arrays.pop("gradients", {}).items()}
        for name, arrays in results.items()
    }
    comparison.save(path, {"shapes": side.shapes, "digests": digests}, **results)


if __name__ == "__main__":
    record(comparison.REFERENCES / "diffusers.npz", diffusers_programs.PROGRAMS)
    record(comparison.REFERENCES / "peft.npz", peft_programs.PROGRAMS)
