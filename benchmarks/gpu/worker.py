"""What runs in a contender's own process: `prepare` once, then `time_round` for each round."""

import importlib
import time
from functools import partial

import numpy as np

from benchmarks.contenders import Contender
from benchmarks.gpu.races import RACES
from benchmarks.workloads import Array

CHECKED_STEPS = 2
# Both contenders record their CUDA graphs within this many steps more.
WARMING_STEPS = 3
MOST_COMPARED = 1 << 16

_runs = {}


def prepare(contender: Contender, name: str, precision: str, tiny: bool) -> dict[str, list[Array]]:
    """By title, samples of the first steps' results. A second loss shows the first's update."""
    module, race = importlib.import_module(f"benchmarks.gpu.with_{contender.package}"), RACES[name]
    samples = {}
    for title, step in module.steps(race.kind, race.job(tiny), precision, contender.mode).items():
        run = _runs[title] = partial(module.repeat, step)
        samples[title] = [_sample(module.to_numpy(x)) for _ in range(CHECKED_STEPS) for x in run(1)]
        run(WARMING_STEPS)
    return samples


def _sample(array: Array) -> Array:
    count = min(array.size, MOST_COMPARED)
    return array.flat[np.random.default_rng(0).choice(array.size, count, replace=False)]


def time_round(title: str, duration: float) -> float:
    """Run for about `duration` seconds, and give the seconds for a step."""
    count = 1
    while True:
        start = time.perf_counter()
        _runs[title](count)
        if (seconds := time.perf_counter() - start) >= duration:
            return seconds / count
        count = min(10 * count, int(1.2 * count * duration / seconds) + 1)
