"""Runs a recorded model in mindone, and compares it with what PyTorch gave."""

import collections
import importlib
import tempfile

import numpy as np
import safetensors.numpy
import transformers

import mindspore as ms
from tests.mindone import comparison


def _tensors(arrays):
    return {name: ms.Tensor(x) for name, x in arrays.items()}


class Replay:
    """The model of a file that `pytorch_side.record` wrote, loaded as a checkpoint is."""

    def __init__(self, path, module=None):
        self.record = record = comparison.load(path)
        home = importlib.import_module(f"mindone.{module or record['module']}")
        kind = getattr(home, record["class"])
        config = getattr(transformers, record["config"]).from_dict(record["settings"])
        state = {name: comparison.weight(*x) for name, x in record["drawn"].items()}
        # mindone renames some parameters, so each is known by its values.
        self._names = {state[name].tobytes(): x[0] for name, x in record["drawn"].items()}
        with tempfile.TemporaryDirectory() as folder:
            file = f"{folder}/model.safetensors"
            safetensors.numpy.save_file(state | record["kept"], file, {"format": "pt"})
            self.model = kind.from_pretrained(
                folder, config=config, attn_implementation="eager", dtype=ms.float32
            )
        self.model.set_train(record["is_training"])

    def _outputs(self):
        options = comparison.options_of(self.model.construct)
        result = self.model(**_tensors(self.record["inputs"]), **options)
        if isinstance(result, tuple):
            fields = dict.fromkeys(name.partition(".")[0] for name in self.record["outputs"])
            result = dict(zip(fields, (x for x in result if x is not None)))
        return comparison.tensors_in(result, ms.Tensor)

    def check_outputs(self):
        found, expected = self._outputs(), self.record["outputs"]
        assert not (missing := expected.keys() - found.keys()), f"no output {min(missing)}"
        errors = {x: comparison.output_error(found[x].asnumpy(), expected[x]) for x in expected}
        comparison.assert_small(errors, "output")

    def check_gradients(self):
        def objective():
            outputs = self._outputs()
            weighted = {name: outputs[name] for name in self.record["weighted"]}
            probes = _tensors(
                {name: comparison.normal(name, x.shape) for name, x in weighted.items()}
            )
            return sum((x * probes[name]).sum() for name, x in weighted.items())

        parameters = self.model.trainable_params()
        names = [self._names.get(x.asnumpy().tobytes()) for x in parameters]
        totals = collections.defaultdict(float)
        for name, gradient in zip(names, ms.grad(objective, None, parameters)()):
            # mindone leaves some weights untied, and then each copy has a part of the gradient.
            if name is not None:
                totals[name] += gradient.asnumpy().ravel()
        found = {name: comparison.digest(name, x) for name, x in totals.items()}
        expected = {name: np.array(x) for name, x in self.record["digests"].items()}
        comparison.assert_small(comparison.gradient_errors(found, expected), "gradient of")

    def check_tokens(self, use_cache=True):
        prompt, expected = _tensors(self.record["prompt"]), self.record["tokens"][str(use_cache)]
        found = self.model.generate(**prompt, **self.record["greedy"], use_cache=use_cache).tolist()
        assert found == expected.tolist(), f"the tokens are {found} and not {expected.tolist()}"
