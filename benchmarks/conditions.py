"""Measure what the race does not: a warm start, growth, and a step beside busy processes."""

import argparse
import dataclasses
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial

from benchmarks import models, worker
from benchmarks.workloads import WORKLOADS


def sized(name: str, batches: int, layers: int):
    workload = WORKLOADS[name]
    builders = {
        "resnet20": partial(models.resnet, widths=(16, 32, 64), depth=layers, classes=10),
        "gpt": partial(models.gpt, layers=layers, width=256, heads=4, length=128, words=512),
    }
    if not layers:
        return workload
    shape = (workload.input_shape[0] // 4 * batches, *workload.input_shape[1:])
    return dataclasses.replace(workload, build=builders[name], input_shape=shape)


def child(package: str, name: str, batches: int, layers: int) -> None:
    module = importlib.import_module(f"benchmarks.contenders.with_{package}")
    mode, before = "graph" if package == "sporule" else "eager", worker.peak_bytes()
    _, runner = next(module.variants(sized(name, batches, layers), mode, os.cpu_count(), "CPU"))
    first, ready = worker.seconds_per_step(runner, 1), time.time()
    steps = max(1, round(0.2 / worker.seconds_per_step(runner, 1)))
    step = statistics.median(worker.seconds_per_step(runner, steps) for _ in range(9))
    figures = {"step": step, "first step": first, "memory": worker.peak_bytes() - before}
    print(json.dumps(figures | {"ready": ready}))


def measure(cache: str | None, *arguments: object) -> dict[str, float]:
    """In a new process. With no cache given, it starts from an empty one."""
    command = [sys.executable, "-m", __spec__.name, "--child", json.dumps(arguments)]
    with tempfile.TemporaryDirectory() as empty:
        variables, start = os.environ | {"SPORULE_CACHE_DIR": cache or empty}, time.time()
        figures = json.loads(subprocess.check_output(command, env=variables))
    return figures | {"ready": figures["ready"] - start}


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        measure(cache, "sporule", "lenet", 0, 0)
        ours, theirs = (
            min(measure(cache, package, "lenet", 0, 0)["ready"] for _ in range(3))
            for package in ("sporule", "torch")
        )
        print(f"From launch to LeNet's first step: {ours:.2f} s; PyTorch, {theirs:.2f} s")
        for name in ("mlp", "lenet", "resnet20"):
            alone = measure(cache, "sporule", name, 0, 0)["step"]
            spin, cores = [sys.executable, "-c", "while True: pass"], os.sched_getaffinity(0)
            rivals = [subprocess.Popen(spin) for _ in cores]
            try:
                # Left alone, they may gather on some cores and leave the others free.
                for rival, core in zip(rivals, cores):
                    os.sched_setaffinity(rival.pid, [core])
                crowded = measure(cache, "sporule", name, 0, 0)["step"]
            finally:
                for rival in rivals:
                    rival.kill()
            print(f"{name}, with a busy process on each core: {crowded / alone:.1f}x the step")
    for name in ("resnet20", "gpt"):
        base = measure(None, "sporule", name, 1, 2)
        for what, size in (("batch", (10, 2)), ("layers", (1, 20))):
            grown = measure(None, "sporule", name, *size)
            ratios = (f"{key} {grown[key] / base[key]:.1f}x" for key in base if key != "ready")
            print(f"{name}, with ten times the {what}: {', '.join(ratios)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.conditions", description=__doc__)
    parser.add_argument("--child", type=json.loads, help=argparse.SUPPRESS)
    child(*given) if (given := parser.parse_args().child) else main()
