"""Exports networks as object files, and runs them from C."""

import os
import platform
import subprocess
from pathlib import Path

import numpy as np
import pytest

import sporule
from sporule import Parameter, Tensor, nn, ops
from sporule_compiler.codegen.target import host_target
from tests.contexts import within_context
from tests.native.programs import FLAGS, Exported, Lie, build, tool

IS_X86 = platform.machine() == "x86_64"
VALGRIND = (
    "valgrind",
    "-q",
    "--error-exitcode=9",
    "--leak-check=full",
    "--errors-for-leak-kinds=all",
)
random = np.random.default_rng(0)


def floats(*shape):
    return random.standard_normal(shape, np.float32)


def dynamic(*shape, dtype=sporule.float32):
    return Tensor(shape=shape, dtype=dtype)


def in_graph_mode(network, calls):
    def argument(x):
        return sporule.mutable(x) if isinstance(x, int) else Tensor(x)

    network.set_train(False)
    with within_context(mode=sporule.GRAPH_MODE):
        results = [network(*map(argument, inputs)) for inputs in calls]
    return [[x.asnumpy() for x in (y if isinstance(y, tuple) else [y])] for y in results]


def assert_same_bits(found, expected):
    def bits(results):
        return [x if isinstance(x, str) else [(y.shape, y.tobytes()) for y in x] for x in results]

    assert bits(found) == bits(expected)


def check(exported, network, calls, **options):
    expected = in_graph_mode(network, calls)
    assert_same_bits(exported(calls, expected[0], **options), expected)
    return expected


class Function(nn.Cell):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def construct(self, *inputs):
        return self.function(*inputs)


class Tagger(nn.Cell):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(50, 32)
        self.encoder = nn.TransformerEncoderLayer(32, 4, 64, activation="gelu", batch_first=True)
        self.lstm, self.head = nn.LSTM(32, 24, batch_first=True), nn.Dense(24, 5)

    def construct(self, tokens):
        scores = self.head(self.lstm(self.encoder(self.embedding(tokens)))[0])
        return ops.softmax(scores), scores.argmax(-1)


def classifier():
    return nn.SequentialCell(
        *(nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.Conv2d(16, 24, 3)),
        *(nn.Conv2d(24, 24, 3, group=24), nn.Conv2d(24, 16, 1), nn.MaxPool2d(2, 2)),
        *(nn.Flatten(), nn.Dense(16 * 8 * 8, 10)),
    )


class Decoder(nn.Cell):
    """It has quantised weights, a cache of zeros, and a count that does not start at zero."""

    def __init__(self):
        super().__init__()
        self.dense = nn.Dense(64, 64)
        self.cache = Parameter(np.zeros((12, 64), np.float32), requires_grad=False)
        self.count = Parameter(np.int32(100), requires_grad=False)

    def construct(self, x, start):
        end = start + x.shape[0]
        self.cache[start:end] = self.dense(x)
        self.count += 1
        return ops.softmax(x @ self.cache[:end].T) @ self.cache[:end], self.count * 1


def tokens(*shape):
    return random.integers(0, 50, shape, np.int32)


TAGGER_CALLS = [[tokens(*shape)] for shape in [(2, 7), (2, 7), (2, 7), (1, 1), (3, 130), (2, 7)]]
CLASSIFIER_CALLS = [[floats(n, 3, 16, 16)] for n in (1, 1, 1, 5, 0, 1)]
DECODER_CALLS = [(floats(5, 64), 0), (floats(1, 64), 5), (floats(1, 64), 6), (floats(2, 64), 3)]


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    network, example = Tagger(), dynamic(None, None, dtype=sporule.int32)
    folder = tmp_path_factory.mktemp("tagger")
    exported = Exported(folder, network, example, input_names=("tokens",))
    return exported, in_graph_mode(network, TAGGER_CALLS)


@pytest.mark.parametrize(("threads", "handles"), [(1, 1), (0, 1), (5, 3)])
def test_c_gets_the_bits_of_graph_mode_with_any_threads_and_handles(tagger, threads, handles):
    exported, expected = tagger
    found = exported(TAGGER_CALLS, expected[0], threads=threads, handles=handles)
    assert_same_bits(found, expected)


def test_convolutions_get_the_same_bits_before_and_after_their_weights_are_packed(tmp_path):
    network = classifier()
    check(Exported(tmp_path, network, dynamic(None, 3, 16, 16)), network, CLASSIFIER_CALLS)


def test_bad_inputs_give_errors_and_the_handle_goes_on(tagger):
    exported, expected = tagger
    bad = [[np.int32([[1, 50]])], [Lie((-1, 3), 0)], [Lie((2**40, 1), 0)], [Lie((1, 1), [])]]
    *errors, huge, good = exported([*bad, [Lie((2**31, 2**22), 0)], TAGGER_CALLS[0]], expected[0])
    assert "index 50 is out of range for an axis of size 50" in errors[0]
    assert "test_objects.py:" in errors[0]
    assert errors[1] == "Axis 0 of 'tokens' has size -1, outside 0 to 2^31."
    assert "outside 0 to 2^31" in errors[2]
    assert errors[3] == "The data of 'tokens' is NULL."
    assert "too large" in huge
    assert_same_bits([good], expected[:1])


def test_a_wrong_size_is_named(tmp_path):
    network = Function(lambda a, b: a @ b)
    exported = Exported(tmp_path, network, dynamic(2, None), dynamic(None, 3))
    calls = [(floats(4, 5), floats(5, 3)), (floats(2, 5), floats(6, 3))]
    fixed, unequal = exported(calls, [floats(2, 3)])
    assert fixed == "Axis 0 of 'input_0' has size 4, but must have 2."
    assert "(2, 5)" in unequal
    assert "(6, 3)" in unequal


def test_sizes_that_broadcast_take_the_general_program(tmp_path):
    network = Function(lambda a, b: (a + b)[:3] * 2)
    exported = Exported(tmp_path, network, dynamic(None), dynamic(None))
    check(exported, network, [(floats(a), floats(b)) for a, b in [(5, 5), (1, 5), (2, 1), (5, 5)]])


def test_both_outcomes_of_a_test_on_a_size(tmp_path):
    network = Function(lambda x: x - x.mean() if x.shape[0] > 1 else -x)
    check(Exported(tmp_path, network, dynamic(None)), network, [[floats(n)] for n in (1, 4)])


def by_length(x):
    if x.shape[0] == 1:
        return x[0]
    if x.shape[0] % 2 == 0:
        return x.reshape(-1, 2).max(1).sum()
    return x[2] if x[0] > 0 else x[4]


def test_a_path_that_is_not_taken_requires_nothing_of_the_sizes(tmp_path):
    exported = Exported(tmp_path, by_length, dynamic(None))
    calls = [[1], [1, 2], [1, 2, 3], [0, 2, 3, 4, 5], [1, 2, 3, 4], [0, 2, 3], [7]]
    found = exported([[np.float32(x)] for x in calls], [np.float32(0)])
    assert "do not suit the path that a branch took. (at test_objects.py:" in found.pop(5)
    assert found == [[1], [2], [3], [5], [6], [7]]


def test_numbers_are_outputs_and_the_header_has_keys_and_axes(tmp_path):
    def function(x):
        return x.shape[1], {"rows": x.shape[0], "both": [x, 0.5], "none": None}, True, np.int8(7)

    axes = {"input_0": {-2: "batch"}}
    exported = Exported(tmp_path, function, Tensor(floats(2, 3)), dynamic_axes=axes)
    expected = list(map(np.asarray, [3, 4, x := floats(4, 3), 0.5, True, np.int8(7)]))
    assert_same_bits(exported([[x]], expected), [expected])
    assert "net_output_2; /* both.0: float32[batch, 3] */" in (tmp_path / "net.h").read_text()


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: x.construct, lambda x: lambda y: x(y)])
def test_dropout_is_off_however_the_network_is_reached(tmp_path, wrap):
    network, x = nn.SequentialCell(nn.Dropout(p=0.5)).set_train(), floats(20)
    assert_same_bits(Exported(tmp_path, wrap(network), Tensor(x))([[x]], [x]), [[x]])
    assert network.training
    assert network[0].training


def test_an_object_does_not_name_the_exporters_folders(tagger):
    contents = (tagger[0].folder / "net.o").read_bytes()
    assert b"(at test_objects.py:" in contents
    assert os.fsencode(Path(__file__).parents[2]) not in contents


class Counter(nn.Cell):
    def __init__(self):
        super().__init__()
        self.counts = Parameter(np.float32([5, 6, 7]))

    def construct(self, places):
        self.counts[places[0]] += 1
        place = places[1]
        while place < 3:
            self.counts += self.counts[place]
            place = place + 1
        if places[2] < 0:
            raise ValueError("negative")
        return self.counts, self.counts[places[2]]


def test_a_run_that_fails_after_a_write_leaves_the_state_as_it_was(tmp_path):
    exported = Exported(tmp_path, Counter(), Tensor([0, 0, 0]))
    calls = [[[0, 3, 0]], [[9, 2, 0]], [[0, -9, 0]], [[0, 1, 9]], [[0, 1, -1]], [[1, 2, 0]]]
    first, *errors, last = exported(calls, [floats(3), np.float32(0)])
    assert [error.split(":")[0] for error in errors] == [*["IndexError"] * 3, "ValueError"]
    assert [first[0].tolist(), last[0].tolist()] == [[6, 6, 7], [13, 14, 14]]


@pytest.mark.parametrize("compiler", ["cc", "c++"])
def test_the_manuals_program_runs_as_printed(tmp_path, compiler):
    page = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text()
    (source := tmp_path / "main.c").write_text(page.split("```c\n")[1].split("```")[0])
    network, example = nn.Embedding(16, 4), dynamic(None, None, dtype=sporule.int32)
    sporule.export(network, example, file_name=tmp_path / "tagger", file_format="NATIVE")
    program = build(source, tmp_path, "tagger.o", compiler=compiler, flags=FLAGS[1:])
    printed = subprocess.check_output(program, cwd=tmp_path)
    assert float(printed) == pytest.approx(network.embedding_table[4, 0].item(), rel=1e-5)


def test_branches_loops_and_a_raise(tmp_path):
    def function(x):
        if x.min() < 0:
            raise ValueError("100% of %s must be positive */")
        steps = Tensor(0)
        while x.sum() > 1:
            x, steps = (x / 2 if x.max() > 3 else x - x / 3), steps + 1
        return x, steps

    network = Function(function)
    exported = Exported(tmp_path, network, dynamic(None))
    (like, _) = check(exported, network, [[np.float32([90, 4, 1])], [np.float32([0.5])]])
    assert exported([[np.float32([-1])]], like) == ["ValueError: 100% of %s must be positive */"]


@pytest.mark.parametrize("bits", [8, 4])
def test_state_belongs_to_a_handle_and_survives_a_refused_call(tmp_path, bits):
    network = sporule.quantize(Decoder(), bits)
    exported = Exported(tmp_path, network, dynamic(None, 64), sporule.mutable(0))
    stored, expected = exported.weights.read_bytes(), in_graph_mode(network, DECODER_CALLS)
    assert expected[-1][1] == 104
    calls = [*DECODER_CALLS[:2], (floats(2, 64), 11), *DECODER_CALLS[2:]]
    found = exported(calls, expected[0], handles=2)
    assert "exported for sizes" in found.pop(2)
    assert_same_bits(found, expected)
    assert exported.weights.read_bytes() == stored


def test_other_dtypes_views_and_constants(tmp_path):
    table = Tensor(floats(6, 8))[::-2, 1::2]

    def function(x, mask):
        wave = ops.sin(x.double()) ** 1.5
        return x, (x @ table.bfloat16().T).half(), wave, ~mask, ops.sort(x.float())[1]

    network = Function(function)
    calls = [(floats(2, 4).astype("bfloat16"), np.array([True, False]))]
    exported = Exported(tmp_path, network, *map(Tensor, calls[0]))
    (expected,) = in_graph_mode(network, calls)
    found = exported(calls, expected)
    assert_same_bits(found, [expected])
    assert (
        "typedef uint16_t net_input_0; /* input_0: bfloat16[2, 4] */"
        in (tmp_path / "net.h").read_text()
    )


def test_damaged_or_other_weights_are_refused(tagger, tmp_path):
    exported, _ = tagger
    whole, path = exported.weights.read_bytes(), tmp_path / "bad.weights"
    sporule.export(
        Tagger(), Tensor(tokens(1, 2)), file_name=tmp_path / "other", file_format="NATIVE"
    )

    def complaint(weights, **options):
        done = exported.launch([], [], weights=weights, **options)
        assert done.returncode == 1
        return done.stderr

    assert "not the file that was exported with net.o" in complaint(tmp_path / "other.weights")
    assert "No such file" in complaint(path)
    assert "Is a directory" in complaint(tmp_path)
    assert "threads must number 0 to 512, not -1" in complaint(exported.weights, threads=-1)
    damaged = [b"", whole[:9], whole[:-1], whole + b"\0"]
    for place in [*range(0, 72, 5), *random.integers(0, len(whole), 40), len(whole) - 1]:
        changed = bytearray(whole)
        changed[place] ^= 1 << random.integers(8)
        damaged.append(changed)
    for contents in damaged:
        path.write_bytes(contents)
        assert str(path) in complaint(path)


TWO_MODELS = """
#include <stdio.h>
#include "doubler.h"
#include "negater.h"
int main(void) {
    doubler *first = doubler_open("doubler.weights", 2);
    negater *second = negater_open("negater.weights", 1);
    doubler_input_0 values[] = {1, 2};
    sporule_tensor x = {values, {2}};
    for (int turn = 0; turn < 3; turn++) if (doubler_run(first, &x, &x)) return 1;
    if (negater_run(second, &x, &x) || !negater_run(NULL, &x, &x)) return 1;
    if (!negater_run(second, NULL, &x) || *doubler_error(first)) return 1;
    printf("%g %g %s", ((float *)x.data)[0], ((float *)x.data)[1], negater_error(second));
    doubler_close(first), negater_close(second), negater_close(NULL);
}
"""


def test_two_models_link_together_and_outputs_can_be_fed_back(tmp_path):
    for name, function in (("doubler", lambda x: x[::-1] * 2), ("negater", lambda x: -x)):
        sporule.export(
            Function(function),
            dynamic(None),
            file_name=tmp_path / name,
            file_format="NATIVE",
            input_names=("*/ #error \\\n",),
        )
    (source := tmp_path / "both.c").write_text(TWO_MODELS)
    program = build(source, tmp_path, "doubler.o", "negater.o")
    assert subprocess.check_output(program, cwd=tmp_path) == b"-16 -8 The array of inputs is NULL."
    build(source, tmp_path, "doubler.o", "negater.o", flags=("-shared", "-fPIC"))


FORKING = """
#define _POSIX_C_SOURCE 200809L
#include <sys/wait.h>
#include <unistd.h>
#include "net.h"
static float values[1 << 20] = {3};
int main(void) {
    net *handle = net_open("net.weights", 64);
    sporule_tensor x = {values, {1 << 20}}, y;
    int status = 0;
    if (net_run(handle, &x, &y)) return 1;
    if (fork()) wait(&status);
    if (status || net_run(handle, &y, &y) || *(float *)y.data != 12) return 2;
    net_close(handle);
}
"""


def test_a_forked_child_can_run_and_close_a_handle(tmp_path):
    Exported(tmp_path, lambda x: x * 2, dynamic(None))
    (source := tmp_path / "forking.c").write_text(FORKING)
    subprocess.run(build(source, tmp_path, "net.o"), cwd=tmp_path, check=True, timeout=600)


def printing(x):
    print(x)
    return x


def writing(x):
    x[0] = 1
    return x


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x: x[x > 0], r"test_objects.py:\d+ gives a size that depends on the data"),
        (lambda x: ops.svd(x)[0], r"test_objects.py:\d+ runs in Python"),
        (printing, r"test_objects.py:\d+ runs in Python"),
        (writing, "writes to its input 'input_0'"),
        (lambda x: x.reshape(2, 2, *[1] * 7), "has 9 axes"),
    ],
)
def test_what_no_object_can_hold_is_refused(tmp_path, function, words):
    with pytest.raises(ValueError, match=words):
        Exported(tmp_path, Function(function), Tensor(floats(2, 2)))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "options", [{"file_name": "resnet-18"}, {"file_name": "new"}, {"processor": "z80"}]
)
def test_bad_names_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        sporule.export(nn.ReLU(), dynamic(2), **{"file_name": "x", **options}, file_format="NATIVE")


class Everything(nn.Cell):
    def __init__(self):
        super().__init__()
        self.tagger, self.classifier = Tagger(), classifier()
        self.decoder = sporule.quantize(Decoder(), 4)

    def construct(self, words, images, x, start):
        return self.tagger(words)[0], self.classifier(images), self.decoder(x, start)[0]


def run_everything(folder, prefix, **options):
    network, words = Everything(), dynamic(None, None, dtype=sporule.int32)
    examples = words, dynamic(None, 3, 16, 16), dynamic(None, 64), sporule.mutable(0)
    exported = Exported(folder, network, *examples, **options)
    calls = [(*a, *b, *c) for a, b, c in zip(TAGGER_CALLS[1:], CLASSIFIER_CALLS, DECODER_CALLS)]
    expected = in_graph_mode(network, calls)
    bad = (np.int32([[77]]), *calls[0][1:])
    *found, error = exported([*calls, bad], expected[0], prefix=prefix)
    assert "77" in error
    for outputs, wanted in zip(found, expected):
        for a, b in zip(outputs, wanted):
            np.testing.assert_allclose(a, b, rtol=1e-4, atol=1e-5)
    return exported


@pytest.mark.skipif("avx2" not in host_target().features, reason="needs AVX2")
def test_valgrind_finds_no_error_or_leak(tmp_path):
    tool("valgrind")
    exported = run_everything(tmp_path, VALGRIND, processor="x86-64-v3")
    (tmp_path / "cut").write_bytes(exported.weights.read_bytes()[:-8] + b"12345678")
    assert exported.launch([], [], prefix=VALGRIND, weights=tmp_path / "cut").returncode == 1


@pytest.mark.skipif(not IS_X86, reason="emulates other processors from x86-64")
def test_an_aarch64_object_runs_and_refuses_an_older_processor(tmp_path):
    qemu = tool("qemu-aarch64-static"), "-L", "/usr/aarch64-linux-gnu", "-cpu"
    options = {"processor": "neoverse-n1", "compiler": "aarch64-linux-gnu-gcc"}
    exported = run_everything(tmp_path, (*qemu, "neoverse-n1"), **options)
    done = exported.launch([], [], prefix=(*qemu, "cortex-a53"))
    assert (done.returncode, done.stderr[:29]) == (1, "This processor lacks fullfp16")


@pytest.mark.skipif(not IS_X86, reason="emulates other processors from x86-64")
@pytest.mark.parametrize("processor", ["haswell", "znver5"])
def test_an_older_x86_processor_is_refused(tmp_path, processor):
    exported = Exported(tmp_path, nn.Dense(40, 40), dynamic(None, 40), processor=processor)
    done = exported.launch([], [], prefix=(tool("qemu-x86_64-static"), "-cpu", "Nehalem"))
    assert done.returncode == 1
    assert "This processor lacks fma" in done.stderr
