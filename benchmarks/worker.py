"""What runs in a contender's own process: `prepare` once, then `time_round` for each round."""

import importlib
import os
import re
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.check import CHECKED_STEPS, Outcome
from benchmarks.contenders import Contender, Runner
from benchmarks.workloads import WORKLOADS

TRIALS = 2
TRIAL_SECONDS = 0.1
ROUND_SECONDS = 0.25

_runners: dict[str, Runner] = {}
_step_seconds: dict[str, float] = {}


class Preparation(NamedTuple):
    version: str
    first_step_seconds: float
    peak_bytes: int
    multiply_adds: int
    outcomes: dict[str, Outcome]  # By variant.


def peak_bytes() -> int:
    """Unlike `ru_maxrss`, this does not start from the parent's."""
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def prepare(contender: Contender, name: str, threads: int, device: str, cache: str) -> Preparation:
    """Build every variant and take the steps whose results are compared."""
    os.environ.update(
        SPORULE_CACHE_DIR=cache,
        SPORULE_STRICT="1",
        SPORULE_GPU=os.environ.get("SPORULE_GPU", "require"),
        TORCHINDUCTOR_CACHE_DIR=cache,
        JAX_ENABLE_COMPILATION_CACHE="false",
        JAX_PLATFORMS="cpu",
    )
    module = importlib.import_module(f"benchmarks.contenders.with_{contender.package}")
    workload, firsts, outcomes = WORKLOADS[name], [], {}
    for variant, runner in module.variants(workload, contender.mode, threads, device):
        start = time.perf_counter()
        results = [np.array(runner.run(1))]
        seconds = time.perf_counter() - start
        weights = runner.weights() if workload.classes else []
        results += [runner.run(1) for _ in range(CHECKED_STEPS - 1) if workload.classes]
        firsts.append((seconds, peak_bytes()))
        outcomes[variant] = Outcome(results, weights)
        _runners[variant] = runner
    # The conversion keeps PyTorch's own string class, and so PyTorch, out of the parent process.
    version = str(importlib.import_module(contender.package).__version__)
    multiply_adds = runner.multiply_adds() if contender.mode == "graph" else 0
    # Only the first variant starts cold.
    return Preparation(version, *firsts[0], multiply_adds, outcomes)


def fastest_variant() -> str:
    trials = [
        (time_round(variant, TRIAL_SECONDS), variant) for _ in range(TRIALS) for variant in _runners
    ]
    return min(trials)[1]


def time_round(variant: str, duration: float = ROUND_SECONDS) -> float:
    """Run for about `duration` seconds and return the seconds per step."""
    runner = _runners[variant]
    # This also wakes the threads and refills the caches.
    estimate = min(seconds_per_step(runner, 1), _step_seconds.get(variant, duration))
    seconds = _step_seconds[variant] = seconds_per_step(runner, max(1, round(duration / estimate)))
    return seconds


def seconds_per_step(runner: Runner, steps: int) -> float:
    start = time.perf_counter()
    runner.run(steps)
    return (time.perf_counter() - start) / steps
