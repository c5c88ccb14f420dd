"""Sporule reads from MindSpore's own files what MindSpore read from them."""

import json
import shutil

import pytest

from tests.oracle import compare_data_files as comparison


@pytest.fixture
def root(tmp_path):
    shutil.unpack_archive(comparison.ARCHIVE, tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", ["theirs", "others"])
def test_the_rows_are_those_that_mindspore_read(root, name):
    expected = json.loads((root / name / "read.json").read_text())
    assert len(expected) > 20
    assert comparison.results(root / name) == expected


def test_our_lone_files_hold_what_those_of_mindspore_do(root):
    comparison.write_records(root / "ours")
    ours, theirs = comparison.results(root / "ours"), comparison.results(root / "theirs")
    for name in ("all", "scalars", "bytes", "integers", "empty"):
        assert ours[name] == theirs[name]
    # It has one page of each kind, so MindSpore lays it out just as we do.
    assert (root / "ours/integers").read_bytes()[1 << 14 :] == (
        (root / "theirs/integers").read_bytes()[1 << 14 :]
    )


def test_samples_can_be_added_to_the_files_of_mindspore(root):
    before = comparison.results(root / "theirs")["all by FileReader"][2]
    comparison.append(root / "theirs")
    added = [
        {name: comparison.summary(value) for name, value in comparison.sample(number).items()}
        for number in comparison.APPENDED["all"]
    ]
    assert comparison.results(root / "theirs")["all by FileReader"][2] == before + added
