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


@pytest.mark.parametrize("name", [name for name in PAGES if samples_of(name)])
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


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_to_files_and_headings(name):
    for file, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", PAGES[name].read_text("utf-8")):
        content = (PAGES[name].parent / file).read_bytes()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n".encode() in content.lower()
