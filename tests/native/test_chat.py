"""Runs the chat model from C, as the manual says to."""

import subprocess
from pathlib import Path

from tests.native.programs import build
from tests.test_examples import run_other


def test_the_chat_model_answers_from_c(tmp_path):
    run_other("export_chat", tmp_path, "--bits", "32", "--context", "128")
    program = build(Path(__file__).parents[2] / "examples" / "chat.c", tmp_path, "llama.o")
    command = [program, tmp_path / "llama.weights", tmp_path / "llama.tokens", "8"]
    questions = "My name is Ada. Say hello.\nWhat is my name?\n"
    answers = subprocess.check_output(command, input=questions, text=True, timeout=600)
    (tmp_path / "llama.weights").unlink()
    # What PyTorch writes.
    assert answers.splitlines() == ["Hello, Ada. How can I assist", "My name is Ada. I am a"]
