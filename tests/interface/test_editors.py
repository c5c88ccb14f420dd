"""Completion, signatures and type checking work from the installed wheel, under both names."""

import json
import re
import runpy
import sys
from pathlib import Path

import jedi
import pytest

import sporule
from sporule._paths import _PATHS
from tests.interface.installation import ROOT, install, run

PROGRAM = ROOT / "tests/interface/everyday_program.py"
MISTAKES = [
    "ms.Tensr",
    "nn.Dence(2, 3)",
    "nn.Dense(2, 3, has_bais=False)",
    "ops.matmull(x, x)",
    "ops.softmax(x, axes=1)",
    "ops.MatMul(transpose_c=True)",
    "ops.MatMul()(x)",
    "ops.exp('x')",
    "ms.numpy.arrange(3)",
    "ms.dataset.vision.Resise(2)",
    "ms.train.Modle",
    "ms.mint.summ(x)",
    "ms.mint.nn.functional.softmax(x, axis=1)",
    "ms.mint.nn.Linear(2, 3, has_bias=False)",
    "ms.experimental.optim.Adamm",
    "x.reshap(2)",
    "(x + 1).softmax(axes=1)",
]

both_names = pytest.mark.parametrize("name", ["sporule", "mindspore"])


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(ROOT, sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder)
    [wheel] = folder.glob("*.whl")
    return install(wheel, folder / "environment")


def preamble(name):
    return f"import {name} as ms\nfrom {name} import nn, ops\nx = ms.Tensor([1.0])\n"


@pytest.fixture
def script(python, name, tmp_path, monkeypatch):
    """Gives Jedi's view of some code, whose cursor is at its end."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(jedi.settings, "cache_directory", tmp_path / "cache")
    project = jedi.Project(tmp_path, environment_path=str(python))
    return lambda code: jedi.Script(preamble(name) + code.format(name), project=project)


@both_names
def test_jedi_completes_every_public_name(script):
    owners = {
        "ms.": sporule,
        "nn.": sporule.nn,
        "ops.": sporule.ops,
        "ms.numpy.": sporule.numpy,
        "ms.dataset.": sporule.dataset,
        "ms.train.": sporule.train,
        "ms.mint.": sporule.mint,
        "ms.mint.nn.": sporule.mint.nn,
        "import {}.mint.nn.functional as F\nF.": sporule.mint.nn.functional,
        "ms.experimental.optim.": sporule.experimental.optim,
        "ms.dataset.vision.": sporule.dataset.vision,
        "ms.common.dtype.": sporule.common.dtype,
        "import {}.ops.operations as P\nP.": sporule.ops,
        "from {}.train.callback import ": sporule.train,
        "x.": sporule.Tensor,
        "ops.exp(x).": sporule.Tensor,
        "ops.Add()(x, x).": sporule.Tensor,
        "(x + 1).": sporule.Tensor,
    }
    for code, owner in owners.items():
        names = {x for x in getattr(owner, "__all__", dir(owner)) if not x.startswith("_")}
        # Another test may have imported this, which `import sporule` does not.
        assert names - {x.name for x in script(code).complete()} <= {"mindrecord"}, code


@both_names
def test_jedi_shows_signatures_and_docstrings(script):
    calls = {
        "ops.softmax(": (sporule.ops.softmax, ["input", "axis"]),
        "ops.MatMul(": (sporule.ops.MatMul, ["transpose_a", "transpose_b"]),
        "x.swapaxes(": (sporule.Tensor.swapaxes, ["axis0", "axis1"]),
        "nn.Dense(": (sporule.nn.Dense, ["in_channels", "out_channels"]),
        "ms.numpy.eye(": (sporule.numpy.eye, ["N", "M"]),
        "ms.dataset.vision.Resize(": (sporule.dataset.vision.Resize, ["size", "interpolation"]),
        "ms.set_seed(": (sporule.set_seed, ["seed"]),
    }
    for code, (member, parameters) in calls.items():
        [signature] = script(code).get_signatures()
        assert [x.name for x in signature.params][: len(parameters)] == parameters, code
        assert member.__doc__.splitlines()[0] in signature.docstring(), code
    [signature] = script("ops.Reshape()(").get_signatures()
    assert [x.name for x in signature.params] == ["input", "shape"]


def write_programs(folder, name, files):
    """Copy the files under one import name, and add two. Gives the lines that have mistakes."""
    for file in files:
        text = re.sub(
            r"\b(import|from) (mindspore|sporule)\b", rf"\1 {name}", file.read_text("utf-8")
        )
        (folder / file.name).write_text(text, "utf-8")
    paths = [path for group in _PATHS.values() for path in group.split()]
    (folder / "paths.py").write_text("".join(f"import {name}.{path}\n" for path in paths))
    (folder / "mistakes.py").write_text(preamble(name) + "\n".join(MISTAKES))
    first = preamble(name).count("\n") + 1
    return {("mistakes.py", line) for line, _ in enumerate(MISTAKES, first)}


@both_names
def test_pyright_accepts_the_examples_and_rejects_mistakes(python, name, tmp_path):
    mistakes = write_programs(tmp_path, name, [PROGRAM, *ROOT.glob("examples/*.py")])
    (tmp_path / "pyrightconfig.json").write_text(json.dumps({"typeCheckingMode": "standard"}))
    # Without --outputjson, Pyright's launcher asks PyPI for a newer version.
    command = sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", python
    report = json.loads(run(tmp_path, *command, check=False))["generalDiagnostics"]
    # The modules under `mindspore` have stubs and no source, which is worth a warning to Pyright.
    found = {
        (Path(x["file"]).name, x["range"]["start"]["line"] + 1): x["message"]
        for x in report
        if (name, x.get("rule")) != ("mindspore", "reportMissingModuleSource")
    }
    assert found.keys() == mistakes, found


@both_names
def test_mypy_accepts_a_program_and_rejects_mistakes(python, name, tmp_path):
    mistakes = write_programs(tmp_path, name, [PROGRAM])
    options = "--python-executable", python, "--cache-dir", python.parents[1] / "mypy"
    report = run(tmp_path, sys.executable, "-m", "mypy", *options, ".", check=False)
    places = re.findall(r"^(.+?):(\d+): error", report, re.MULTILINE)
    assert {(file, int(line)) for file, line in places} == mistakes, report


def test_the_program_that_checkers_accept_runs():
    assert runpy.run_path(PROGRAM)["x"].shape == (2, 3)
