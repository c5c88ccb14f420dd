"""docs/differences.md names each argument that nothing reads, and no other."""

import re
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path

import pytest

from tests.interface.unused_arguments import survey

PAGE = Path(__file__).parents[2] / "docs/differences.md"


def rows():
    """Each row's patterns for public names, those for arguments, and its reason."""
    section = PAGE.read_text("utf-8").split("## Arguments with no effect\n")[1].split("\n## ")[0]
    cells = [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("| `")]
    return [(re.findall("`(.+?)`", a), re.findall("`(.+?)`", b), c.strip()) for a, b, c in cells]


def matches(owners, arguments):
    return {
        (title, name)
        for argument in arguments
        for title, name in survey()
        if fnmatchcase(name, argument) and any(fnmatchcase(title, owner) for owner in owners)
    }


def test_each_unread_argument_is_listed_with_a_reason():
    listed = set().union(*(matches(owners, names) for owners, names, reason in rows() if reason))
    unread = {pair for pair, is_read in survey().items() if not is_read}
    assert sorted(unread - listed) == [], "Honour these, refuse them, or add them to the table."


def test_no_listed_argument_is_read():
    listed = set().union(*(matches(owners, names) for owners, names, _ in rows()))
    assert sorted(pair for pair in listed if survey()[pair]) == []


def test_each_name_in_the_table_is_needed():
    for owners, arguments, _ in rows():
        found = matches(owners, arguments)
        for side, patterns in enumerate((owners, arguments)):
            used = {x for x, pair in product(patterns, found) if fnmatchcase(pair[side], x)}
            assert used == set(patterns)


@pytest.mark.parametrize(
    ("title", "argument", "is_read"),
    [
        pytest.param("Conv2d", "dilation", True, id="through locals"),
        pytest.param("Conv2D", "dilation", True, id="through getattr"),
        pytest.param("Conv2D", "mode", True, id="refused unless it has one value"),
        pytest.param("Metric.set_indexes", "indexes", True, id="stored and used"),
        pytest.param("Parameter", "parallel_optimizer", False, id="only stored"),
        pytest.param("Conv2DTranspose", "out_channel", False, id="only validated"),
        pytest.param("MaxPoolGradWithArgmaxV2", "pads", False, id="read by an overridden body"),
        pytest.param("GeLUGrad", "y", False, id="an op's input"),
    ],
)
def test_the_survey_follows_each_way_of_reading(title, argument, is_read):
    assert survey()[title, argument] is is_read
