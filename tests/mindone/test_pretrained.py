"""Runs the manual's page and the example as a user would. The page downloads SmolLM2."""

import json
import re
import subprocess
import sys

import pytest
import tokenizers
import transformers
from mindone.transformers import LlamaForCausalLM

import sporule
from examples.fine_tune import read_pairs
from tests.fresh_process import run_code
from tests.test_manual import ROOT, samples_of

# What transformers writes on PyTorch.
ANSWERS = [
    "Gravity is a fundamental force of nature that attracts objects with",
    "There are several kinds of fruit that are red, but some",
]


def test_the_page_gives_pytorchs_text_and_trains_an_adapter(tmp_path):
    (tmp_path / "page.py").write_text("\n".join(samples_of("mindone.md")), "utf-8")
    code = f"""
        import json, os, runpy, sys

        sys.path = list(map(os.path.abspath, sys.path))
        os.chdir({str(tmp_path)!r})
        page = runpy.run_path("page.py")
        print(json.dumps([page["answers"], page["losses"]]))
    """
    answers, losses = json.loads(run_code(code, HF_HUB_OFFLINE=0).splitlines()[-1])
    assert answers == ANSWERS
    assert losses[0] > losses[1] > losses[2]
    assert (tmp_path / "adapter/adapter_model.safetensors").is_file()
    assert (tmp_path / "picture.png").is_file()


def fine_tune(*arguments):
    command = [sys.executable, ROOT / "examples/fine_tune.py", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, timeout=600)


def write_tiny_model(folder):
    """An untrained Llama, whose tokens are words."""
    words = ["<end>", "<answer>", "sky", "grass", "is", "blue", "green"]
    vocabulary = {word: number for number, word in enumerate(words)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        eos_token="<end>",
        chat_template="{{ messages[0].content }} <answer>",
    ).save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4}
    config = transformers.LlamaConfig(
        len(words), **sizes, num_hidden_layers=2, initializer_range=0.2, eos_token_id=0
    )
    sporule.set_seed(0)
    LlamaForCausalLM(config).save_pretrained(folder)


def test_the_example_learns_its_answers(tmp_path):
    write_tiny_model(tmp_path)
    pairs = [{"question": "sky", "answer": "is blue"}, {"question": "grass is", "answer": "green"}]
    lines = "".join(f"{json.dumps(pair)}\r\n" for pair in pairs)
    (data := tmp_path / "pairs.jsonl").write_bytes(f"{lines}\r\n".encode("utf-8-sig"))
    options = "--data", data, "--steps", 60, "--learning-rate", 0.01, "--save", tmp_path / "adapter"
    result = fine_tune("sky", "grass is", "--model", tmp_path, *options)
    assert result.returncode == 0, result.stderr
    first, *_, last = map(float, re.findall(r"loss: (.*)", result.stdout))
    assert last < first / 4
    assert result.stdout.endswith("> sky\nis blue\n> grass is\ngreen\n")
    assert (tmp_path / "adapter/adapter_model.safetensors").is_file()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "no question"),
        ('\n{"question": "Why?"', "line 2 is not JSON"),
        ('{"question": "Why?", "answer": 1}', "line 1 needs"),
    ],
)
def test_the_example_names_the_fault_in_its_data(tmp_path, text, cause):
    (tmp_path / "pairs.jsonl").write_text(text)
    with pytest.raises(ValueError, match=cause):
        read_pairs(tmp_path / "pairs.jsonl")
