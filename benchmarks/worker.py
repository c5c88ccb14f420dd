"""What runs in a contender's own process: `prepare` once, then `time_round` for each round."""

import importlib
import os
import time
from typing import NamedTuple

from benchmarks.check import CHECKED_STEPS, Outcome
from benchmarks.contenders import Contender, Runner
from benchmarks.workloads import Workload

TRIALS = 3
TRIAL_SECONDS = 0.1
ROUND_SECONDS = 0.25

_runners: dict[str, Runner] = {}


class Preparation(NamedTuple):
    version: str
    first_step_seconds: float
    outcomes: dict[str, Outcome]  # By variant.


def prepare(contender: Contender, workload: Workload, threads: int, cache: str) -> Preparation:
    """Build every variant and take the steps whose results are compared."""
    os.environ.update(
        SPORULE_CACHE_DIR=cache,
        TORCHINDUCTOR_CACHE_DIR=cache,
        JAX_ENABLE_COMPILATION_CACHE="false",
        JAX_PLATFORMS="cpu",
    )
    module = importlib.import_module(f"benchmarks.contenders.with_{contender.package}")
    first_steps, outcomes = [], {}
    for variant, runner in module.variants(workload, contender.mode, threads):
        start = time.perf_counter()
        losses = [runner.run(1)]
        first_steps.append(time.perf_counter() - start)
        losses += [runner.run(1) for _ in range(CHECKED_STEPS - 1)]
        outcomes[variant] = Outcome(losses, runner.weights())
        _runners[variant] = runner
    version = getattr(importlib.import_module(contender.package), "__version__", "unknown")
    # Only the first variant starts cold. The conversion keeps PyTorch's own string class, and so
    # PyTorch, out of the parent process.
    return Preparation(str(version), first_steps[0], outcomes)


def fastest_variant() -> str:
    trials = [
        (time_round(variant, TRIAL_SECONDS), variant) for _ in range(TRIALS) for variant in _runners
    ]
    return min(trials)[1]


def time_round(variant: str, duration: float = ROUND_SECONDS) -> float:
    """Run for about `duration` seconds and return the seconds per step."""
    runner = _runners[variant]
    runner.run(2)  # Wakes the threads and refills the caches.
    steps = max(3, round(duration / _seconds_per_step(runner, 3)))
    return _seconds_per_step(runner, steps)


def _seconds_per_step(runner: Runner, steps: int) -> float:
    start = time.perf_counter()
    runner.run(steps)
    return (time.perf_counter() - start) / steps
