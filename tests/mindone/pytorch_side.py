"""Records what Hugging Face's transformers gives on PyTorch.

In an environment that has both, `python -m tests.mindone.pytorch_side` rewrites the references of
`test_transformers.py`.
"""

import copy
from dataclasses import dataclass, field

import numpy as np
import torch
import transformers

from tests.mindone import comparison
from tests.mindone.configurations import changed, shrink
from tests.mindone.inputs import BATCH, inputs_for, tokens

GREEDY = {"max_new_tokens": 4, "do_sample": False, "num_beams": 1}
# mindone's caches have another layout, and some of its models do not return image features.
IGNORED_OUTPUTS = "past_key_values", "image_hidden_states"
SEEDED_BUFFERS = "running_mean", "running_var", "codebook.embed", "codebook.embed_sum"


@dataclass
class Case:
    """What the general rules for a tiny model and its inputs leave out."""

    changes: dict = field(default_factory=dict)
    inputs: dict = field(default_factory=dict)
    class_name: str | None = None
    # The type of each part, where the configuration has no default for it.
    parts: dict = field(default_factory=dict)
    # Whether mindone loads the weights only under the older names that `save_pretrained` writes.
    has_old_names: bool = False
    is_training: bool = False


_TEXT = {"labels": np.where(tokens("ignored") % 4, tokens("labels"), -100)}
_CLASSES = {"labels": np.arange(BATCH)}
_SWIN = {"depths": [2, 1], "num_heads": [2, 4], "window_size": 2, "embed_dim": 16}
CHECKED = {
    "llama": Case({"num_key_value_heads": 2}, _TEXT, "LlamaForCausalLM"),
    "qwen2": Case({"tie_word_embeddings": True}, _TEXT, "Qwen2ForCausalLM"),
    "mixtral": Case({}, _TEXT, "MixtralForCausalLM"),
    "gpt2": Case({}, _TEXT, "GPT2LMHeadModel"),
    "bert": Case({}, _TEXT, "BertForMaskedLM"),
    "t5": Case({}, _TEXT, "T5ForConditionalGeneration"),
    "bart": Case({}, _TEXT, "BartForConditionalGeneration"),
    "whisper": Case({"max_source_positions": 8}, _TEXT, "WhisperForConditionalGeneration"),
    # Given labels, mindone's ViT calls the loss of a language model.
    "vit": Case({}, {}, "ViTForImageClassification"),
    "swin": Case(
        _SWIN | {"out_features": None, "out_indices": None}, _CLASSES, "SwinForImageClassification"
    ),
    "clip": Case({}, {"return_loss": np.array(True)}, "CLIPModel"),
    "resnet": Case({}, _CLASSES, "ResNetForImageClassification"),
}


def _tensors(arrays):
    return {name: torch.tensor(x) for name, x in arrays.items()}


def _build(kind, settings):
    config = kind.config_class.from_dict(copy.deepcopy(settings))
    # Set here, it reaches the configurations of the parts too.
    config._attn_implementation = "eager"
    torch.manual_seed(0)
    return kind(config).float()


def _published_state(model, has_old_names):
    """The state, under the names that published checkpoints have."""
    state = {}
    for name, tensor in model.state_dict(keep_vars=True).items():
        name = name.replace("parametrizations.weight.original0", "weight_g")
        name = name.replace("parametrizations.weight.original1", "weight_v")
        for old, new in model._checkpoint_conversion_mapping.items() if has_old_names else ():
            if name.startswith(new):
                name = old.lstrip("^") + name.removeprefix(new)
                break
        state[name] = tensor
    return state


def _seed_weights(state):
    """Gives the first name and the shape of what it drew, and the rest of the state as it is."""
    drawn, kept, first_names = {}, {}, {}
    for name, tensor in state.items():
        if tensor.requires_grad or name.endswith(SEEDED_BUFFERS):
            drawn[name] = first_names.setdefault(id(tensor), name), list(tensor.shape)
            tensor.data = torch.tensor(comparison.weight(*drawn[name]))
        else:
            kept[name] = tensor.numpy().copy()
    return drawn, kept


def _generate(model, inputs):
    """The prompt, and the tokens with and without a cache. A decoder is padded on the left."""
    prompt = {x: inputs[x] for x in inputs if x not in ("labels", "decoder_input_ids")}
    if "attention_mask" in prompt and not model.config.is_encoder_decoder:
        prompt["attention_mask"] = prompt["attention_mask"][:, ::-1].copy()
    return prompt, {
        str(use_cache): model.generate(**_tensors(prompt), **GREEDY, use_cache=use_cache).numpy()
        for use_cache in (False, True)
    }


def record(path, kind, case, generates=True):
    """Save all that `sporule_side.Replay` needs to run the same model, and what it should give."""
    parts = {name: transformers.AutoConfig.for_model(x).to_dict() for name, x in case.parts.items()}
    settings = changed(shrink(kind.config_class(**parts).to_dict()), case.changes)
    model = _build(kind, settings).train(case.is_training)
    state = _published_state(model, case.has_old_names)
    drawn, kept = _seed_weights(state)

    inputs = inputs_for(model, case.inputs)
    result = model(**_tensors(inputs), **comparison.options_of(model.forward))
    outputs = comparison.tensors_in(result, torch.Tensor)
    outputs = {name: x for name, x in outputs.items() if not name.startswith(IGNORED_OUTPUTS)}
    if any(x.isnan().any() for x in outputs.values()):
        raise ValueError("PyTorch gives NaN.")

    weighted = {name: x for name, x in outputs.items() if x.requires_grad and x.abs().max() < 1e30}
    probes = _tensors({name: comparison.normal(name, x.shape) for name, x in weighted.items()})
    sum((x * probes[name]).sum() for name, x in weighted.items()).backward()
    digests = {
        name: comparison.digest(name, torch.zeros_like(x) if x.grad is None else x.grad).tolist()
        for name, x in state.items()
        if x.requires_grad and drawn[name][0] == name
    }

    prompt, generated = _generate(model, inputs) if generates and model.can_generate() else ({}, {})
    facts = {
        "module": kind.__module__,
        "class": kind.__name__,
        "config": kind.config_class.__name__,
        "settings": settings,
        "is_training": case.is_training,
        "drawn": drawn,
        "weighted": list(weighted),
        "digests": digests,
        "greedy": GREEDY,
    }
    arrays = {name: x.detach().numpy() for name, x in outputs.items()}
    comparison.save(
        path, facts, kept=kept, inputs=inputs, outputs=arrays, prompt=prompt, tokens=generated
    )


if __name__ == "__main__":
    for name, case in CHECKED.items():
        record(comparison.REFERENCES / f"{name}.npz", getattr(transformers, case.class_name), case)
