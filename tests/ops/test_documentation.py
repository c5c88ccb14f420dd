"""Each public name is described, and the pages on ops say what the code does."""

import inspect
import re
from pathlib import Path

import pytest
from mindspore.ops.operations import _grad_ops

import mindspore
from mindspore import ops
from sporule._ops import table
from tests.oracle.known_differences import KNOWN

DOCS = Path(__file__).parents[2] / "docs"


def public(home):
    members = {name: getattr(home, name) for name in dir(home) if not name.startswith("_")}
    return {name: x for name, x in members.items() if inspect.isfunction(x) or inspect.isclass(x)}


def own_docstring(member):
    return vars(member).get("__doc__") if inspect.isclass(member) else member.__doc__


@pytest.mark.parametrize("module", [ops, _grad_ops, mindspore.numpy])
def test_every_public_name_has_a_docstring(module):
    members = public(module)
    # The dtypes' helpers are described where they are defined.
    ours = {name: x for name, x in members.items() if x.__module__ != "sporule._core.dtypes"}
    assert [name for name, member in ours.items() if not own_docstring(member)] == []


def test_every_method_that_an_op_adds_has_a_docstring():
    added = {name: x for name, x in table.members("Tensor").items() if name[0] != "_"}
    assert len(added) > 200
    assert [name for name, member in added.items() if not member.__doc__] == []


@pytest.mark.parametrize("module", [_grad_ops, mindspore.numpy])
def test_no_import_is_listed_as_public(module):
    assert dir(module) == sorted(module.__all__)
    homes = ("sporule.ops", "sporule._ops.", "sporule.numpy", "sporule._core.dtypes")
    assert [name for name in dir(module) if inspect.ismodule(getattr(module, name))] == []
    assert [name for name, x in public(module).items() if not x.__module__.startswith(homes)] == []


def test_the_page_on_ops_names_only_ops_that_exist():
    families = (DOCS / "ops.md").read_text().split("## The families")[1].split("\n## ")[0]
    names = re.findall(r"`(\w+)`", families)
    assert len(names) > 50
    assert [name for name in names if not hasattr(ops, name)] == []


def test_each_known_difference_has_a_row_in_the_docs():
    text = (DOCS / "differences.md").read_text()
    assert [subject for subject in KNOWN if f"\n| {subject} |" not in text] == []
