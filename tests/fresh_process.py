"""Runs code in a new interpreter, for what a process does only once."""

import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent


def run_code(code, **variables):
    """What the process printed. It must succeed, and may import from `tests`."""
    result = subprocess.run(
        [sys.executable, "-c", dedent(code)],
        cwd=Path(__file__).parents[1],
        env=os.environ | {name: str(value) for name, value in variables.items()},
        capture_output=True,
        encoding="utf-8",
        check=False,
        timeout=300,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
