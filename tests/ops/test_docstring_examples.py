"""The examples in the ops' docstrings run, and the arguments that those describe are real."""

import doctest
import inspect
import re

import pytest

import mindspore
from sporule._ops import table


def spellings_with(section):
    """The first spelling of each docstring that has this section. A class is the first of all."""
    found = {}
    for spelling in sorted(table.spellings.values(), key=lambda x: not inspect.isclass(x.member)):
        if f"{section}:\n" in (spelling.member.__doc__ or ""):
            found.setdefault(spelling.member.__doc__, spelling)
    return [pytest.param(spelling, id=spelling.path) for spelling in found.values()]


def described(member, section):
    found = re.search(rf"^{section}:\n((?: .*\n)+)", inspect.getdoc(member), re.MULTILINE)
    return re.findall(r"^    (\w+): ", found[1], re.MULTILINE) if found else []


def positional(function):
    parameters = inspect.signature(function).parameters.values()
    return [x.name for x in parameters if x.name != "self" and x.kind is not x.KEYWORD_ONLY]


@pytest.mark.parametrize("spelling", spellings_with("Examples"))
def test_an_example_prints_what_it_shows(spelling):
    names = {"ms": mindspore, "ops": mindspore.ops, "Tensor": mindspore.Tensor}
    text = spelling.member.__doc__
    example = doctest.DocTestParser().get_doctest(text, names, spelling.path, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert attempted and not failed


@pytest.mark.parametrize("spelling", spellings_with("Args"))
def test_the_described_arguments_are_those_of_the_signature(spelling):
    member = spelling.member
    if inspect.isclass(member) and not issubclass(member, mindspore.ops.Primitive):
        assert described(member, "Args") == positional(member().__call__)
    elif inspect.isclass(member):
        assert described(member, "Attributes") == positional(member)
        assert described(member, "Args") == positional(object.__new__(member))
    else:
        assert described(member, "Args") == positional(member)


def test_the_common_ops_have_examples():
    assert len(spellings_with("Examples")) >= 80
