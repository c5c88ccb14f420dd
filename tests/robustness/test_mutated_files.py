import json

import pytest

from tests.fresh_process import run_code


@pytest.mark.parametrize(
    "subjects", ["readers.arrays_and_pictures", "data_files.records", "data_files.others"]
)
def test_a_damaged_file_gives_a_clear_error_or_a_sound_result(tmp_path, request, subjects):
    count = 10_000 if request.config.getoption("exhaustive") else 500
    printed = run_code(f"""
        from pathlib import Path
        from tests.robustness import data_files, readers

        readers.main(Path({str(tmp_path)!r}), {count}, {subjects})
    """)
    report = json.loads(printed)
    print(printed)
    assert not report["faults"], "\n".join(report["faults"])
    assert sum(sum(outcomes.values()) for outcomes in report["counts"].values()) >= count
    assert all(outcomes["error"] for outcomes in report["counts"].values())
