"""How the check on a card copes with failures, which its rehearsal does not meet."""

import os
import time
from functools import partial

import pytest

from . import check_card, ladder


def spoil():
    os.environ["IS_SPOILT"] = "1"
    raise ValueError("a fault")


def needs_a_sound_process():
    assert "IS_SPOILT" not in os.environ


def test_the_ladder_goes_on_after_an_error_or_a_crash(capfd):
    rungs = {"error": spoil, "sound": needs_a_sound_process, "crash": os.abort, "last": os.getpid}
    assert ladder.climb(rungs, 600) == ["error", "crash"]
    printed = capfd.readouterr()
    assert "ValueError: a fault" in printed.out and "Aborted" in printed.err


def test_a_rung_that_hangs_is_ended():
    assert ladder.climb({"hang": partial(time.sleep, 1e6)}, 0.1) == ["hang"]


@pytest.mark.parametrize(
    ("code", "seconds", "outcome"),
    [("exit(3)", 600, "failed"), ("import time; time.sleep(1e6)", 0.1, "ran out of time")],
)
def test_a_part_replaces_only_its_own_section(tmp_path, code, seconds, outcome):
    def run(part, code, seconds=600):
        return check_card.run(part, ["-c", code], seconds, "simulate", check_card.Report(path))

    path = tmp_path / "report.md"
    assert run("one", "print('stale')") == run("two", "print('# one: kept')") == "passed"
    assert run("one", code, seconds) == outcome
    text = path.read_text()
    assert text.startswith(f"# one: {outcome}") and "# one: kept" in text and "stale" not in text
