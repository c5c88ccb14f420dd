"""Records what Hugging Face's transformers gives on PyTorch.

In an environment that has both, `python -m tests.mindone.pytorch_side` rewrites `references/`.
"""

import copy

import numpy as np
import torch
import transformers

from tests.mindone import comparison
from tests.mindone.configurations import changed, shrink
from tests.mindone.inputs import BATCH, inputs_for, tokens

MOST_WEIGHTS = 5_000_000
GREEDY = {"max_new_tokens": 4, "do_sample": False, "num_beams": 1}

_TEXT = {"labels": np.where(tokens("ignored") % 4, tokens("labels"), -100)}
_CLASSES = {"labels": np.arange(BATCH)}
# The class, changes to its tiny configuration, and more inputs.
CHECKED = {
    "llama": ("LlamaForCausalLM", {"num_key_value_heads": 2}, _TEXT),
    "qwen2": ("Qwen2ForCausalLM", {"tie_word_embeddings": True}, _TEXT),
    "mixtral": ("MixtralForCausalLM", {}, _TEXT),
    "gpt2": ("GPT2LMHeadModel", {}, _TEXT),
    "bert": ("BertForMaskedLM", {}, _TEXT),
    "t5": ("T5ForConditionalGeneration", {}, _TEXT),
    "bart": ("BartForConditionalGeneration", {}, _TEXT),
    "whisper": ("WhisperForConditionalGeneration", {"max_source_positions": 8}, _TEXT),
    # Given labels, mindone's ViT calls the loss of a language model.
    "vit": ("ViTForImageClassification", {}, {}),
    "swin": (
        "SwinForImageClassification",
        {"depths": [2, 1], "num_heads": [2, 4], "window_size": 4, "embed_dim": 16}
        | {"out_features": None, "out_indices": None},
        _CLASSES,
    ),
    "clip": ("CLIPModel", {}, {}),
    "resnet": ("ResNetForImageClassification", {}, _CLASSES),
}


def _build(kind, settings):
    config = kind.config_class.from_dict(copy.deepcopy(settings), attn_implementation="eager")
    torch.manual_seed(0)
    model = kind(config).float().eval()
    if (count := model.num_parameters()) > MOST_WEIGHTS:
        raise ValueError(f"The configuration is not tiny: it has {count} weights.")
    return model


def _seed_weights(model):
    """Gives the first name and the shape of what it drew, and the rest of the state as it is."""
    drawn, kept, first_names = {}, {}, {}
    for name, tensor in model.state_dict(keep_vars=True).items():
        if tensor.requires_grad or name.endswith(("running_mean", "running_var")):
            drawn[name] = first_names.setdefault(id(tensor), name), list(tensor.shape)
            tensor.data = torch.tensor(comparison.weight(*drawn[name]))
        else:
            kept[name] = tensor.numpy().copy()
    return drawn, kept


def _generate(model, inputs):
    """The prompt, and the tokens that follow it. A decoder's padding moves to the left."""
    prompt = {x: inputs[x] for x in inputs if x not in ("labels", "decoder_input_ids")}
    if "attention_mask" in prompt and not model.config.is_encoder_decoder:
        prompt["attention_mask"] = prompt["attention_mask"][:, ::-1].copy()
    given = {name: torch.tensor(x) for name, x in prompt.items()}
    return prompt, {"tokens": model.generate(**given, **GREEDY).numpy()}


def record(path, kind, changes, extra, generates=True, parts=None):
    """Save all that `sporule_side.Replay` needs to run the same model, and what it should give."""
    given = {name: transformers.AutoConfig.for_model(x).to_dict() for name, x in (parts or {}).items()}
    settings = changed(shrink(kind.config_class(**given).to_dict()), changes)
    model = _build(kind, settings)
    drawn, kept = _seed_weights(model)
    inputs = inputs_for(model, extra)
    options = comparison.options_of(model.forward)
    result = model(**{name: torch.tensor(x) for name, x in inputs.items()}, **options)
    outputs = comparison.tensors_in(result, torch.Tensor)
    outputs = {name: x for name, x in outputs.items() if "past_key_values" not in name}
    if any(x.isnan().any() for x in outputs.values()):
        raise ValueError("PyTorch gives NaN.")
    weighted = [name for name, x in outputs.items() if x.requires_grad and x.abs().max() < 1e30]
    probes = (torch.tensor(comparison.normal(name, outputs[name].shape)) for name in weighted)
    sum((outputs[name] * probe).sum() for name, probe in zip(weighted, probes)).backward()
    trained = {drawn[name][0]: x for name, x in model.named_parameters() if x.requires_grad}
    digests = {
        name: comparison.digest(name, torch.zeros_like(x) if x.grad is None else x.grad)
        for name, x in trained.items()
    }
    prompt, generated = _generate(model, inputs) if generates and model.can_generate() else ({}, {})
    facts = {"class": kind.__name__, "module": kind.__module__}
    facts |= {"config": kind.config_class.__name__, "settings": settings}
    facts |= {"drawn": drawn, "weighted": weighted, "greedy": GREEDY}
    comparison.save(
        path,
        facts | {"digests": {name: x.tolist() for name, x in digests.items()}},
        kept=kept,
        inputs=inputs,
        outputs={name: x.detach().numpy() for name, x in outputs.items()},
        prompt=prompt,
        generated=generated,
    )


if __name__ == "__main__":
    for name, (title, changes, extra) in CHECKED.items():
        record(comparison.REFERENCES / f"{name}.npz", getattr(transformers, title), changes, extra)
