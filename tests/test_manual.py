"""The manual's samples run, and its links lead somewhere."""

import re
from pathlib import Path
from textwrap import dedent

import pytest

from tests.fresh_process import run_code
from tests.test_examples import write_data_set

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def samples_of(name):
    return re.findall(r"```python\n(.*?)```", PAGES[name].read_text("utf-8"), re.DOTALL)


# `make mindone` runs the page that needs mindone.
@pytest.mark.parametrize("name", [x for x in PAGES if samples_of(x) and x != "mindone.md"])
def test_the_samples_of_a_page_run_in_order(name, tmp_path):
    (data := tmp_path / "fashion-mnist").mkdir()
    write_data_set(data)
    (tmp_path / "page.py").write_text("\n".join(map(dedent, samples_of(name))), "utf-8")
    run_code(f"""
        import os, runpy, sys

        sys.path.append(os.getcwd())
        os.chdir({str(tmp_path)!r})
        runpy.run_path("page.py")
    """)


def test_the_op_that_contributing_adds_meets_its_record(tmp_path):
    (tmp_path / "family.py").write_text("\n".join(samples_of("contributing.md")), "utf-8")
    run_code(f"""
        import sys

        from sporule import ops
        from sporule._ops import table
        from tests.ops import test_records as checks
        from tests.ops.records import RECORDS

        sys.path.append({str(tmp_path)!r})
        table.add_modules("ops", "family")
        vars(ops).update(table.members("ops"))

        (record,) = [record for record in RECORDS if record.name == "smooth_relu"]
        record.spellings += " soft_relu .soft_relu SmoothReLU"
        checks.test_values_are_right_and_the_modes_agree(record)
        checks.test_edge_values(record, exhaustive=False)
        checks.test_gradients_match_central_differences(record, "graph", exhaustive=False)
        checks.test_bad_inputs(record, "pynative")
        checks.test_spellings(record)
    """)


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_to_files_and_headings(name):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", PAGES[name].read_text("utf-8")):
        target = PAGES[name].parent / (file or name)
        assert target.exists()
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in target.read_text("utf-8").lower()


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", PAGES["README.md"].read_text("utf-8"), re.M)
    assert {*listed, "README.md"} == set(PAGES)
