"""Starts real ranks, which each run one function of a file of this folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Name another, such as a cluster's own, in MPIEXEC.
MPIEXEC = os.environ.get("MPIEXEC", "").split() or [
    shutil.which("mpiexec", path=Path(sys.executable).parent) or "mpiexec"
]


def program(function, *arguments):
    module = f"tests.distributed.{function.__module__.rpartition('.')[2]}"
    call = f"import {module}; {module}.{function.__name__}(*{arguments!r})"
    return [sys.executable, "-c", call]


def run(command, **variables):
    return subprocess.run(
        command,
        cwd=ROOT,
        env=os.environ | variables,
        capture_output=True,
        encoding="utf-8",
        check=False,
        timeout=600,
    )


def launch(count, function, *arguments, **variables):
    return run([*MPIEXEC, "-n", str(count), *program(function, *arguments)], **variables)


def succeed(count, function, *arguments, **variables):
    result = launch(count, function, *arguments, **variables)
    assert result.returncode == 0, result.stdout + result.stderr
    return result
