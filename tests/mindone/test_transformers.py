"""Unmodified `mindone.transformers` gives what Hugging Face's transformers gives on PyTorch."""

import functools

import pytest

import sporule
from sporule import Tensor, mint
from tests.gpu.conftest import assemble_what_is_simulated, device  # noqa: F401
from tests.mindone.comparison import REFERENCES
from tests.mindone.sporule_side import Replay

MODELS = "llama qwen2 mixtral gpt2 bert t5 bart whisper vit swin clip resnet".split()  # noqa: SIM905


@functools.cache
def replay(name):
    return Replay(REFERENCES / f"{name}.npz")


@pytest.mark.parametrize("name", MODELS)
def test_outputs(name):
    replay(name).check_outputs()


@pytest.mark.parametrize("name", MODELS)
def test_gradients(name):
    replay(name).check_gradients()


@pytest.mark.parametrize("name", ["llama", "qwen2", "mixtral", "gpt2", "t5", "bart"])
def test_greedy_tokens_without_a_cache(name):
    replay(name).check_tokens(use_cache=False)


# mindone's GPT-2 and T5 read their caches as an older transformers laid them out, and raise.
@pytest.mark.parametrize("name", ["llama", "qwen2", "mixtral", "bart"])
def test_greedy_tokens_with_a_cache(name):
    replay(name).check_tokens(use_cache=True)


def test_greedy_tokens_of_whisper():
    """mindone's `generate` for Whisper calls methods that its class lacks, so this is the loop."""
    model, record = replay("whisper").model, replay("whisper").record
    sound, expected = Tensor(record["prompt"]["input_features"]), record["tokens"]["False"]
    tokens = mint.full((len(sound), 1), model.config.decoder_start_token_id, dtype=sporule.int64)
    for _ in range(record["greedy"]["max_new_tokens"]):
        logits = model(sound, decoder_input_ids=tokens, use_cache=False, return_dict=True).logits
        tokens = mint.cat([tokens, logits[:, -1:].argmax(-1)], 1)
    assert tokens[:, 1:].tolist() == expected.tolist()


@pytest.mark.parametrize("name", ["qwen2", "gpt2"])
def test_tied_weights_are_one_parameter(name):
    model = replay(name).model
    assert model.lm_head.weight is next(model.get_input_embeddings().get_parameters())


@pytest.mark.parametrize("name", ["llama", "bert"])
def test_on_the_gpu(name, device):  # noqa: F811
    before = sporule.stats()["cuda_launches"]
    model = Replay(REFERENCES / f"{name}.npz")
    model.check_outputs()
    model.check_gradients()
    if model.record["prompt"]:
        model.check_tokens()
    assert sporule.stats()["cuda_launches"] > before + 100
