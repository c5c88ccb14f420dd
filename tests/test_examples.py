"""Runs the examples as a user would."""

import gzip
import re
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sklearn

from tests.fresh_process import run_code

SCRIPT = Path(__file__).parents[1] / "examples" / "train_digits.py"
IMAGES = "train-images-idx3-ubyte"
LABELS = "t10k-labels-idx1-ubyte"


def run_example(*arguments):
    command = [sys.executable, SCRIPT, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, timeout=600)


def run_other(name, *arguments):
    command = [sys.executable, SCRIPT.with_stem(name), *arguments]
    return subprocess.check_output(command, encoding="utf-8", timeout=600)


def reported_accuracy(result):
    assert result.returncode == 0, result.stderr
    assert re.search(r"time per step: [\d.]+ ms", result.stdout)
    return float(re.search(r"held-out accuracy: ([\d.]+)%", result.stdout)[1])


def idx_bytes(array):
    header = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape)
    return header + array.astype(np.uint8).tobytes()


def write_data_set(folder, mark="-", suffix=""):
    """Write noisy images in which the height of a bright stripe gives the class."""
    generator = np.random.default_rng(0)
    for split, count in [("train", 200), ("t10k", 30)]:
        labels = generator.permutation(count) % 10
        images = generator.integers(0, 50, (count, 28, 28))
        images[np.arange(count), 4 + 2 * labels] = 255
        for kind, array in [("images", images), ("labels", labels)]:
            content = gzip.compress(idx_bytes(array)) if suffix else idx_bytes(array)
            (folder / f"{split}-{kind}{mark}idx{array.ndim}-ubyte{suffix}").write_bytes(content)


def assert_one_line_error(result, name, cause):
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert f"{name}: {cause}" in line


def test_learns_the_digits():
    result = run_example()
    assert reported_accuracy(result) >= 95
    assert "100%" in result.stderr  # The progress bar.


@pytest.mark.parametrize(("mark", "suffix"), [("-", ".gz"), (".", "")])
def test_learns_from_idx_files(tmp_path, mark, suffix):
    write_data_set(tmp_path, mark, suffix)
    assert reported_accuracy(run_example("--data", tmp_path, "--batch-size", "16")) >= 90


def test_batch_may_exceed_the_data_set(tmp_path):
    write_data_set(tmp_path)
    result = run_example("--data", tmp_path, "--batch-size", "1000", "--epochs", "1")
    assert 0 <= reported_accuracy(result) <= 100


def test_missing_file_is_named(tmp_path):
    write_data_set(tmp_path)
    (tmp_path / LABELS).unlink()
    assert_one_line_error(run_example("--data", tmp_path), LABELS, "no such file")


DAMAGE = {
    "empty": (IMAGES, lambda content: b"", "cut short"),
    "cut": (IMAGES, lambda content: content[:-1], "cut short"),
    "extended": (IMAGES, lambda content: content + b"\0", "too long"),
    "cut gzip": (IMAGES, lambda content: gzip.compress(content)[:-20], "cannot be read"),
    "corrupt gzip": (IMAGES, lambda content: gzip.compress(b"")[:10] + content, "cannot be read"),
    "web page": (IMAGES, lambda content: b"<html>Not found</html>", "not an idx3-ubyte file"),
    "labels as images": (IMAGES, lambda content: idx_bytes(np.zeros(200)), "not an idx3-ubyte"),
    "image size": (IMAGES, lambda content: idx_bytes(np.zeros((200, 8, 8))), "expected items"),
    "no images": (IMAGES, lambda content: idx_bytes(np.zeros((0, 28, 28))), "empty"),
    "label count": (LABELS, lambda content: idx_bytes(np.zeros(29)), "has 29 labels for 30"),
    "label range": (LABELS, lambda content: content[:-1] + b"\x0a", "expected labels below 10"),
}


@pytest.mark.parametrize(("name", "damage", "cause"), DAMAGE.values(), ids=DAMAGE)
def test_damaged_file_is_named(tmp_path, name, damage, cause):
    write_data_set(tmp_path)
    (tmp_path / name).write_bytes(damage((tmp_path / name).read_bytes()))
    assert_one_line_error(run_example("--data", tmp_path), name, cause)


@pytest.mark.parametrize(
    ("flag", "value"), [("--epochs", "0"), ("--batch-size", "0"), ("--seed", "-1")]
)
def test_flag_out_of_range_is_named(flag, value):
    result = run_example(flag, value)
    assert result.returncode == 2
    assert f"{flag} must be at least" in result.stderr


def test_the_oscillator_is_solved_within_one_percent():
    command = [sys.executable, SCRIPT.with_name("solve_oscillator.py")]
    output = subprocess.check_output(command, encoding="utf-8", timeout=600)
    assert float(re.search(r"([\d.]+)%", output)[1]) < 1


@pytest.mark.parametrize("way", ["GRAPH", "PYNATIVE"])
def test_lenet_learns(tmp_path, way):
    write_data_set(tmp_path, suffix=".gz")
    output = run_other(
        "lenet", tmp_path, "--epochs", "12", "--mode", way, "--checkpoints", tmp_path
    )
    assert float(re.search(r"accuracy: (.*)", output)[1]) > 0.9
    assert (tmp_path / "lenet-12_4.ckpt").is_file()


@pytest.mark.parametrize("way", ["GRAPH", "PYNATIVE"])
def test_the_transformer_learns(way):
    first, *_, last = re.findall(r"loss: (.*)", run_other("character_transformer", "--mode", way))
    assert float(last) < 0.7 and float(first) > 2.5


@pytest.mark.parametrize("way", ["GRAPH", "PYNATIVE"])
def test_the_lstm_learns(way):
    assert float(re.search(r"accuracy: (.*)", run_other("lstm", "--mode", way))[1]) > 0.9


def test_resnet18_takes_a_dahlia_for_a_sea_anemone():
    picture = Path(sklearn.__file__).parent / "datasets/images/flower.jpg"
    assert "class 108" in run_other("resnet18", picture)


def test_generation_settles_after_its_third_token():
    run_code("""
        import itertools
        import sporule
        from examples import generate_text

        sporule.set_context(mode=sporule.GRAPH_MODE)
        tokens = generate_text.continuation(generate_text.pretrained(), [32, 28520, 318])
        first, before = list(itertools.islice(tokens, 3)), sporule.stats()
        # What PyTorch writes.
        written = [257, 845, 2219, 28520, 287, 262, 1578, 1829, 13, 632, 318, 257]
        assert first + list(itertools.islice(tokens, 9)) == written
        assert sporule.stats() == before
    """)
    assert run_other("generate_text", "One, two,", "--tokens", "1") == "One, two, and\n"


def test_a_chat_remembers_its_earlier_turns():
    questions = "My name is Ada. Say hello.", "What is my name?"
    answers = run_other("chat", *questions, "--temperature", "0", "--tokens", "8").splitlines()
    # What PyTorch writes.
    assert answers == ["Hello, Ada. How can I assist", "My name is Ada. I am a"]
