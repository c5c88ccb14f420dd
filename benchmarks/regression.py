"""Race this checkout against another, such as a release's, in both modes.

Each has a process of its own, and they take turns. A figure is the median, over the rounds, of this
checkout's time over the other's, so above 1 is slower.
"""

import argparse
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks import worker
from benchmarks.contenders import CONTENDERS
from benchmarks.workloads import WORKLOADS

HERE = Path(__file__).parents[1]
ROUND_SECONDS = 0.1
IMPORT = (
    "import time; start = time.perf_counter(); import sporule; print(time.perf_counter() - start)"
)


def sources(checkout: Path) -> list[str]:
    return [str(checkout / folder) for folder in ("framework", "compiler", "runtime")]


def use(checkout: Path) -> None:
    sys.path[:0] = sources(checkout)


def ratio(ours: Callable[[], float], theirs: Callable[[], float], rounds: int) -> float:
    ratios = []
    for number in range(rounds):
        times = {turn: turn() for turn in ((ours, theirs) if number % 2 else (theirs, ours))}
        ratios.append(times[ours] / times[theirs])
    return statistics.median(ratios)


def time_step(process: ProcessPoolExecutor, variant: str) -> float:
    # The other's workers spin for a moment after their last step.
    time.sleep(0.01)
    return process.submit(worker.time_round, variant, ROUND_SECONDS).result()


def race_steps(other: Path, name: str, mode: str, rounds: int, cache: str) -> float:
    spawn, turns = multiprocessing.get_context("spawn"), []
    with ExitStack() as stack:
        arguments = CONTENDERS[mode], name, len(os.sched_getaffinity(0)), "CPU", cache
        processes = [
            stack.enter_context(ProcessPoolExecutor(1, spawn, use, (checkout,)))
            for checkout in (HERE, other)
        ]
        tasks = [process.submit(worker.prepare, *arguments) for process in processes]
        for process, task in zip(processes, tasks):
            turns.append(partial(time_step, process, next(iter(task.result().outcomes))))
        return ratio(*turns, rounds)


def time_import(checkout: Path) -> float:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sources(checkout))}
    return float(subprocess.check_output([sys.executable, "-c", IMPORT], env=environment))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.regression", description=__doc__)
    parser.add_argument("checkout", type=Path, help="a folder made by `git worktree add`")
    parser.add_argument("workloads", nargs="*", help="default: all")
    parser.add_argument("--rounds", type=int, default=15, metavar="N", help="default: %(default)s")
    arguments = parser.parse_args()
    other, rounds = arguments.checkout.resolve(), arguments.rounds
    if not (other / "framework" / "sporule").is_dir():
        parser.error(f"{other} is not a checkout of Sporule")
    if unknown := set(arguments.workloads) - WORKLOADS.keys():
        parser.error(f"unknown workload {min(unknown)!r}; choose from {', '.join(WORKLOADS)}")
    imports = (partial(time_import, checkout) for checkout in (HERE, other))
    print(f"The import: {ratio(*imports, rounds):.2f}\n")
    print("| Workload | GRAPH_MODE | PYNATIVE_MODE |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as cache:
        for name in arguments.workloads or WORKLOADS:
            found = (race_steps(other, name, mode, rounds, cache) for mode in ("graph", "pynative"))
            print(f"| {name} | {' | '.join(f'{x:.2f}' for x in found)} |", flush=True)


if __name__ == "__main__":
    main()
