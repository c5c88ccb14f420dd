"""Short programs that run alike on Hugging Face's peft and on mindone's.

`diffusers_programs.py` says what a side is.
"""

import tempfile

import numpy as np
import safetensors.numpy

from tests.mindone import diffusers_programs
from tests.mindone.comparison import generator

_LLAMA = {"vocab_size": 128, "hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2}
_LLAMA |= {"num_attention_heads": 4, "num_key_value_heads": 2, "pad_token_id": 0}
_TARGETS = ["q_proj", "v_proj", "down_proj"]
_TOKENS = generator("text").randint(4, 64, (2, 8), np.int64)


def _llama(side):
    return side.pretrained(side.transformers.LlamaForCausalLM, _LLAMA)


def _adapted(side, model, targets, **options):
    """A new adapter changes nothing and half of it has no gradient, so this one is drawn."""
    config = side.peft.LoraConfig(r=4, lora_alpha=2, target_modules=targets, **options)
    return side.with_drawn_weights(side.peft.get_peft_model(model, config))


def _adapted_llama(side):
    return _adapted(side, _llama(side), _TARGETS, task_type="CAUSAL_LM")


def _logits(side, model):
    return side.array(model(input_ids=side.tensor(_TOKENS), return_dict=True).logits)


def _logits_of_base(side, model):
    # mindone's `disable_adapter` takes a dict's keys for its items, and raises.
    model.base_model.disable_adapter_layers()
    logits = _logits(side, model)
    model.base_model.enable_adapter_layers()
    return logits


def _saved(model):
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder)
        return safetensors.numpy.load_file(f"{folder}/adapter_model.safetensors")


def training(side):
    """Two steps of AdamW, and the file that holds the adapter afterwards."""
    model, tokens = _adapted_llama(side), side.tensor(_TOKENS)

    def loss():
        return model(input_ids=tokens, labels=tokens, use_cache=False, return_dict=True).loss

    results = {"loss": side.array(loss()), "gradients": side.gradients(loss, model)}
    # With the usual `eps`, rounding would decide the step of an element with almost no gradient.
    side.train(loss, model, steps=2, lr=0.01, eps=1e-3, weight_decay=0.1)
    results |= {"later loss": side.array(loss()), "later logits": _logits(side, model)}
    return results | _saved(model) | {"logits without it": _logits_of_base(side, model)}


def loading_and_merging(side):
    with tempfile.TemporaryDirectory() as folder:
        _adapted_llama(side).save_pretrained(folder)
        model = side.peft.PeftModel.from_pretrained(_llama(side), folder)
    results = {"loaded": _logits(side, model)}
    prompt = side.tensor(_TOKENS)
    written = model.generate(
        input_ids=prompt, attention_mask=prompt * 0 + 1, max_new_tokens=4, do_sample=False
    )
    model.merge_adapter()
    results["merged"] = _logits(side, model)
    model.unmerge_adapter()
    results["unmerged, without it"] = _logits_of_base(side, model)
    results["unloaded"] = _logits(side, model.merge_and_unload(safe_merge=True))
    return results | {"tokens": side.array(written)}


def two_adapters(side):
    model = _adapted_llama(side)
    model.add_adapter("other", side.peft.LoraConfig(r=4, target_modules=_TARGETS))
    model.set_adapter("other")
    results = {"other": _logits(side, side.with_drawn_weights(model))}
    model.base_model.set_adapter(["default", "other"])
    results["both"] = _logits(side, model)
    # For the other types of combination, mindone never stores what it has worked out.
    model.add_weighted_adapter(["default", "other"], [0.7, 0.2], "mixed", combination_type="cat")
    model.set_adapter("mixed")
    results["mixed"] = _logits(side, model)
    model.set_adapter("default")
    model.base_model.delete_adapter("other")
    return results | {"first": _logits(side, model)}


def unet(side):
    """Adapters on convolutions, as well as on attention."""
    name = "UNet2DConditionModel"
    targets = ["to_q", "to_out.0", "conv1", "conv_shortcut"]
    model = _adapted(side, diffusers_programs.pretrained(side, name), targets)
    inputs = diffusers_programs.tensors(side, diffusers_programs.MODELS[name][1])

    def output(model):
        return model(**inputs, return_dict=False)[0]

    return {
        "output": side.array(output(model)),
        "gradients": side.gradients(lambda: output(model).square().mean(), model),
        "merged": side.array(output(model.merge_and_unload())),
    }


PROGRAMS = {
    "training": training,
    "loading and merging": loading_and_merging,
    "two adapters": two_adapters,
    "unet": unet,
}
