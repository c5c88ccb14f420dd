"""Race Sporule against PyTorch, JAX, ONNX Runtime and OpenVINO, and print a Markdown table.

Each contender has a process of its own for each workload. Once their results are seen to agree,
they take turns, so that a change in the machine's speed affects them all alike.
"""

import argparse
import importlib.util
import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from benchmarks import worker
from benchmarks.check import MismatchError, check_agreement
from benchmarks.contenders import CONTENDERS, Contender
from benchmarks.peak import multiply_adds_per_second
from benchmarks.report import Report, Result
from benchmarks.workloads import WORKLOADS

# OpenMP's threads can spin for 0.2 seconds after their last job, taking cores from the next turn.
PAUSE_SECONDS = 0.25
CPU_ONLY = ["jax", "onnxruntime", "openvino"]


def race(
    name: str, contenders: list[Contender], rounds: int, threads: int, device: str, warm: str
) -> list[Result]:
    workload = WORKLOADS[name]
    contenders = [x for x in contenders if x.mode != "inference" or not workload.classes]
    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        processes, preparations = {}, {}
        for contender in contenders:
            log(f"{workload.title}: preparing {contender.name}")
            cache = stack.enter_context(tempfile.TemporaryDirectory())
            cache = cache if workload.starts_cold else warm
            process = processes[contender] = stack.enter_context(ProcessPoolExecutor(1, spawn))
            task = process.submit(worker.prepare, contender, name, threads, device, cache)
            preparations[contender] = task.result()
            time.sleep(PAUSE_SECONDS)

        # A peer is the reference if there is one.
        outcomes = {
            f"{contender.name} ({variant})": outcome
            for contender in sorted(contenders, key=lambda contender: not contender.is_peer)
            for variant, outcome in preparations[contender].outcomes.items()
        }
        reference = next(iter(outcomes))
        check_agreement(outcomes, reference, workload.data().weights)
        log(f"{workload.title}: results agree with {reference}; timing")

        results = []
        for contender, preparation in preparations.items():
            variant = processes[contender].submit(worker.fastest_variant).result()
            results.append(Result(contender, variant, *preparation[:-1]))
            time.sleep(PAUSE_SECONDS)

        for round_number in range(rounds):
            first = round_number % len(results)
            for result in results[first:] + results[:first]:
                turn = processes[result.contender].submit(worker.time_round, result.variant)
                result.round_seconds.append(turn.result())
                time.sleep(PAUSE_SECONDS)
        return results


def limit_cores(threads: int | None) -> int:
    """Keep this process and its children to `threads` cores, and return how many that is."""
    can_pin = hasattr(os, "sched_setaffinity")
    cores = sorted(os.sched_getaffinity(0) if can_pin else range(os.cpu_count() or 1))
    if threads is None or threads == len(cores):
        return len(cores)
    if not 1 <= threads <= len(cores):
        sys.exit(f"error: --threads must be from 1 to {len(cores)}, got {threads}")
    if can_pin:
        os.sched_setaffinity(0, cores[:threads])
    else:
        log("warning: this system cannot pin processes to cores, so JAX will use them all")
    return threads


def log(message: str) -> None:
    print(message, file=sys.stderr)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.race", description=__doc__)
    names = ", ".join(WORKLOADS)
    parser.add_argument("workloads", nargs="*", help=f"any of {names} (default: all)")
    parser.add_argument("--rounds", type=int, default=9, metavar="N", help="default: %(default)s")
    parser.add_argument("--threads", type=int, metavar="N", help="default: one for each core")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also save every round's time")
    parser.add_argument("--device", choices=["CPU", "GPU"], default="CPU")
    parser.add_argument("--docs", action="store_true", help="rewrite docs/performance.md's figures")
    parser.add_argument(
        "--skip", action="append", default=[], choices=CONTENDERS, help="leave out a contender"
    )
    arguments = parser.parse_args()
    for name in arguments.workloads:
        if name not in WORKLOADS:
            parser.error(f"unknown workload {name!r}; choose from {names}")
    if arguments.rounds < 1:
        parser.error(f"--rounds must be at least 1, got {arguments.rounds}")
    if arguments.json and (arguments.json.is_dir() or not arguments.json.parent.is_dir()):
        parser.error(f"--json must name a file in an existing folder, got {arguments.json}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    skipped = arguments.skip + (CPU_ONLY if arguments.device == "GPU" else [])
    threads = limit_cores(arguments.threads)
    peak = multiply_adds_per_second() * threads if arguments.device == "CPU" else None
    report = Report(threads, arguments.rounds, peak, missing=[], results={})
    contenders = []
    for contender in (CONTENDERS[key] for key in CONTENDERS if key not in skipped):
        if importlib.util.find_spec(contender.package):
            contenders.append(contender)
        elif contender.is_peer:
            report.missing.append(contender.name)
        else:
            sys.exit(f"error: {contender.package} is not installed")
    if not contenders:
        sys.exit("error: every contender is skipped or not installed")

    warm = tempfile.TemporaryDirectory()
    for name in arguments.workloads or WORKLOADS:
        try:
            results = race(name, contenders, report.rounds, threads, arguments.device, warm.name)
        except MismatchError as error:
            sys.exit(f"error: {name}: {error}")
        report.results[name] = results
        log(", ".join(f"{x.contender.name} {x.median_seconds * 1000:.4g} ms" for x in results))
    print(report.as_markdown())
    if arguments.json:
        arguments.json.write_text(report.as_json())
    if arguments.docs:
        report.write_docs(Path(__file__).parents[1] / "docs")


if __name__ == "__main__":
    main()
