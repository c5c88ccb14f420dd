"""Compiles a program's routines together: on all cores if they are many, and showing progress.

Numba compiles under one lock, so other cores need other processes. Those only fill the disk cache,
from the end of the list. This process goes through the list from its start as if it were alone, so
a worker that fails costs nothing but time.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence

from sporule_compiler.codegen.routines import Routine, address_of, needs_compiling, object_code
from sporule_compiler.codegen.target import Target
from sporule_runtime import counters, pool

# A worker takes as long to start as a few routines do to compile.
_ROUTINES_FOR_A_WORKER = 10
_QUIET_SECONDS = 2


def addresses_of(routines: Sequence[Routine], target: Target) -> list[int]:
    numbers: dict[Routine, int] = {}
    order = [numbers.setdefault(routine, len(numbers)) for routine in routines]
    if missing := [routine for routine in numbers if needs_compiling(routine, target)]:
        with _workers(missing, target):
            for routine in _with_progress(missing):
                if not needs_compiling(routine, target):
                    counters.count("kernels_compiled")
                address_of(routine, target)
    addresses = [address_of(routine, target) for routine in numbers]
    return [addresses[number] for number in order]


def _with_progress(routines: Sequence[Routine]) -> Iterator[Routine]:
    start, line = time.monotonic(), ""
    try:
        for done, routine in enumerate(routines):
            if time.monotonic() > start + _QUIET_SECONDS and sys.stderr and sys.stderr.isatty():
                line = f"Compiling kernel {done + 1} of {len(routines)}"
                print(line, end="\r", file=sys.stderr, flush=True)
            yield routine
    finally:
        if line:
            print(" " * len(line), end="\r", file=sys.stderr, flush=True)


@contextlib.contextmanager
def _workers(routines: Sequence[Routine], target: Target) -> Iterator[None]:
    count = min(pool.thread_count() - 1, len(routines) // _ROUTINES_FOR_A_WORKER)
    with contextlib.ExitStack() as stack:
        # A frozen application's executable is the application itself.
        for number in range(0 if hasattr(sys, "frozen") else count):
            with contextlib.suppress(OSError), tempfile.TemporaryFile() as task:
                pickle.dump((routines[::-1][number::count], target), task)
                task.seek(0)
                worker = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=task,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                )
                stack.callback(worker.wait)
                stack.callback(worker.terminate)
        yield


def _work() -> None:
    routines, target = pickle.load(sys.stdin.buffer)
    for routine in routines:
        object_code(routine, target)


if __name__ == "__main__":
    _work()
