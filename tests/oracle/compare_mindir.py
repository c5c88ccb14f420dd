"""Exchanges networks with real MindSpore through MindIR, in both directions.

    python -m tests.oracle.compare_mindir PYTHON_WITH_MINDSPORE [--keep FOLDER] [NAME...]

Each side exports each network and runs the other's file, whose results must be those of the network
itself. Each small network is exchanged once more with its weights beside the file. `--keep` leaves
the files and their results in FOLDER, from where those in tests/train/mindir came.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

import mindspore as ms
from mindspore import nn
from tests.oracle.mindir_networks import SIZES, SUBJECTS

IS_OURS = ms.Tensor.__module__.startswith("sporule")
SIDES = ("sporule", "mindspore") if IS_OURS else ("mindspore", "sporule")
# Where each side keeps the most bytes of weights that go inside a file.
LIMITS = {
    "sporule": "sporule.train._graph_files._MOST_BYTES_INSIDE",
    "mindspore": "mindspore.train.serialization.TOTAL_SAVE",
}
# With AVX-512, MindSpore's oneDNN picks its slow reference code for most convolutions.
THEIR_VARIABLES = {"GLOG_v": "4", "ONEDNN_MAX_CPU_ISA": "AVX2"}
# A fraction of a result's largest element.
TOLERANCE = 1e-4


def leaves(tree):
    return [x for part in tree for x in leaves(part)] if isinstance(tree, tuple | list) else [tree]


def results(network, name):
    """One call after another, so that updated Parameters show."""
    calls = [network(*map(ms.Tensor, SUBJECTS[name].inputs(size))) for size in SIZES]
    return [x.asnumpy() for x in leaves(calls)]


def export(folder, name):
    subject, path = SUBJECTS[name], str(folder / SIDES[0] / name)
    network = subject.network()
    ms.export(network, *subject.examples(), file_name=path, file_format="MINDIR")
    if subject.is_small:
        with mock.patch(LIMITS[SIDES[0]], 0):
            ms.export(network, *subject.examples(), file_name=path, file_format="MINDIR")
    np.savez(path, *results(network, name))


def run_others(folder, name):
    for path in sorted((folder / SIDES[1]).glob(f"{name}*.mindir")):
        if path.stem in (name, f"{name}_graph"):
            found = results(nn.GraphCell(ms.load(str(path))), name)
            expected = list(np.load(folder / SIDES[1] / f"{name}.npz").values())
            assert [(x.shape, x.dtype) for x in found] == [(x.shape, x.dtype) for x in expected]
            error = max(abs(a - b).max() / max(abs(b).max(), 1) for a, b in zip(found, expected))
            print(f"{SIDES[0]} runs {SIDES[1]}'s {path.name}: error {error:.1e}", flush=True)
            assert error < TOLERANCE


def failures(steps, folder, names):
    count = 0
    for name in names:
        for step in steps:
            try:
                step(folder, name)
            except Exception as error:
                print(f"FAILED in {SIDES[0]}: {step.__name__} of {name}: {error!r:.500}")
                count += 1
    return count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("names", nargs="*")
    options = parser.parse_intermixed_args()
    names = options.names or list(SUBJECTS)
    ms.set_context(mode=ms.GRAPH_MODE)
    if not IS_OURS:
        return failures([export, run_others], options.keep, names)
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        count = failures([export], folder, names)
        count += subprocess.run(
            [options.python, "-m", __spec__.name, "-", "--keep", folder, *names],
            cwd=scratch,
            env=os.environ | THEIR_VARIABLES | {"PYTHONPATH": str(Path(__file__).parents[2])},
            check=False,
        ).returncode
        return count + failures([run_others], folder, names)


if __name__ == "__main__":
    sys.exit(main())
