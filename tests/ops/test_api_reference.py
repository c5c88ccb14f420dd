"""The API reference builds, and its entries show what the op table and the docstrings say."""

import html
import re
import subprocess
import sys
from pathlib import Path

import pytest

from sporule._ops import table

TOOL = Path(__file__).parents[2] / "tools" / "reference.py"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    # pdoc only warns about an annotation or a name that it cannot resolve.
    command = [sys.executable, "-W", "error::UserWarning", TOOL, folder]
    subprocess.run(command, check=True, timeout=300)
    return folder


def entry(folder, page, name):
    """The text of one entry, with single spaces."""
    source = (folder / f"{page}.html").read_text("utf-8")
    end = '</section>|<div id="' if "." in name else "</section>"
    found = re.search(rf'<(?:section|div) id="{re.escape(name)}"[^>]*>(.*?)(?:{end})', source, re.S)
    return " ".join(html.unescape(re.sub("<[^>]+>", "", found[1])).split())


def test_the_reference_describes_ops_methods_and_layers(folder):
    """One test, so that a parallel run builds the reference only once."""
    concat = entry(folder, "sporule/ops", "Concat")
    assert "Concat(axis: int = 0)" in concat
    assert re.search(r"__call__\( ?self, tensors: Sequence\[[\w.]*Tensor\]", concat)
    assert ">>> ops.Concat(0)" in concat
    assert "Dtypes: floats, integers, complex numbers, bool" in concat

    product = entry(folder, "sporule/ops", "mm")
    assert re.search(r"def mm\( ?x1: [\w.]*Tensor, x2:", product)
    assert "Other spellings: sporule.Tensor.mm, sporule.ops.MatMul" in product
    assert "transpose_a" not in product

    assert "Dtypes: integers, bool" in entry(folder, "sporule", "Tensor.bitwise_and")
    assert "integers for indices" in entry(folder, "sporule/ops", "GatherNd")
    assert "def asnumpy(self)" in entry(folder, "sporule", "Tensor.asnumpy")
    assert "in_channels: int," in entry(folder, "sporule/nn", "Dense")
    assert re.search("See also: .*ops.Tile", entry(folder, "sporule/numpy", "tile"))

    pages = {"Tensor": "sporule", "ops": "sporule/ops", "numpy": "sporule/numpy"}
    for namespace, page in pages.items():
        anchors = set(re.findall(r' id="([\w.]+)"', (folder / f"{page}.html").read_text("utf-8")))
        prefix = "Tensor." if namespace == "Tensor" else ""
        wanted = {prefix + name for name in table.members(namespace) if name[0] != "_"}
        assert wanted - anchors == set()
