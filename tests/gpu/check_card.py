"""Check Sporule on a real card, from a bare checkout, into one report. See docs/gpu.md."""

import argparse
import contextlib
import os
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
# What an interrupted part gets, in which pytest prints the failures that it has met.
GRACE_SECONDS = 10
# A busy machine without a card may be very slow.
REHEARSAL_SECONDS = 3600
PATIENT = f"--patience={REHEARSAL_SECONDS}"


class Stage(NamedTuple):
    """Parts that share a limit, the most useful first."""

    seconds: int
    parts: list[str]


STAGES = {
    "first": Stage(
        280, ["ladder", "instructions", "products", "attention", "convolution", "kernels"]
    ),
    "tests": Stage(380, ["conformance", "capture", "transforms", "records"]),
    "models": Stage(500, ["transformer", "chat", "resnet50"]),
}
PARTS = [part for stage in STAGES.values() for part in stage.parts]
SECONDS_FOR_A_PART = 570


def arguments_of(part: str, conformance: Path | None, rehearses: bool) -> list[str]:
    """Python's arguments. A rehearsal collects all of a part's tests, and runs only `few`."""
    pytest = ["-m", "pytest", "-q", "-p", "no:cacheprovider", "--tb=short", "--maxfail=20"]

    def tests(paths: list[str], few: str, device: str = "CPU") -> list[str]:
        workers = 1 if rehearses else min(len(os.sched_getaffinity(0)), 16)
        options = [
            f"-n{workers}",
            "--dist=worksteal",
            f"--device={device}",
            *["-k", few] * rehearses,
        ]
        return [*pytest, *options, *(f"tests/{path}" for path in paths)]

    match part:
        case "ladder":
            return ["-m", "tests.gpu.ladder", *[PATIENT] * rehearses]
        case "instructions":
            return tests(["gpu/test_instructions.py"], "test_shfl_bfly")
        case "kernels":
            names = "kernels", "attention", "programs", "sharing", "user_kernels"
            return tests([f"gpu/test_{name}.py" for name in names], "not_aligned or own_follows")
        case "conformance":
            return [*pytest, str(conformance)]
        case "capture":
            # The simulator takes a minute to compile each share of the generated programs.
            few = "not test_generated or generated_programs[0] or generated_python[0]"
            return tests(["capture"], few, "GPU")
        case "transforms":
            return tests(["guards", "jit", "transforms"], "bad_index_changes", "GPU")
        case "records":
            return tests(["gpu/test_records.py"], "random_bits")
        case _:
            return ["-m", "benchmarks.gpu", part, *["--tiny", PATIENT] * rehearses]


class Report:
    """A section for each part. A run replaces only its own, so separate runs make up one report."""

    def __init__(self, path: Path) -> None:
        earlier = path.read_text("utf-8") if path.exists() else ""
        self._path = path
        self._head, *sections = re.split(r"^(?=# \w+: )", earlier, flags=re.MULTILINE)
        self._sections = {section[2:].partition(":")[0]: section for section in sections}

    def write(self, part: str, outcome: str, lines: list[str]) -> None:
        self._sections[part] = f"# {part}: {outcome}\n\n{''.join(f'    {x}' for x in lines)}\n"
        # The check may be killed at any moment.
        draft = self._path.with_name(f"{self._path.name}.draft")
        draft.write_text(self._head + "".join(self._sections.values()), "utf-8")
        draft.replace(self._path)


def signal_all(process: subprocess.Popen, number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, number)


def run(part: str, arguments: list[str], seconds: float, gpu: str, report: Report) -> str:
    """Run a part, whose lines go to the report as they come, and give its outcome."""
    folders = [str(ROOT / name) for name in ("framework", "compiler", "runtime", "")]
    path = os.pathsep.join(filter(None, [*folders, os.environ.get("PYTHONPATH")]))
    settings = {"PYTHONPATH": path, "PYTHONUNBUFFERED": "1", "SPORULE_GPU": gpu}
    start, lines = time.monotonic(), []
    report.write(part, "unfinished", lines)
    process = subprocess.Popen(
        [sys.executable, *arguments],
        cwd=ROOT,
        env=os.environ | settings | {"SPORULE_STRICT": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        process_group=0,
    )

    def copy_lines() -> None:
        for line in process.stdout:
            print(line, end="", flush=True)
            lines.append(line)
            report.write(part, "unfinished", lines)

    reader = threading.Thread(target=copy_lines, daemon=True)
    reader.start()
    try:
        outcome = "failed" if process.wait(seconds) else "passed"
    except subprocess.TimeoutExpired:
        outcome = "ran out of time"
        signal_all(process, signal.SIGINT)
        reader.join(GRACE_SECONDS)
    finally:
        # Its workers would keep the card, and the pipe.
        signal_all(process, signal.SIGKILL)
    process.wait()
    reader.join(GRACE_SECONDS)
    report.write(part, f"{outcome} in {time.monotonic() - start:.0f} s", lines)
    return outcome


def parse_arguments() -> argparse.Namespace:
    stages = "; ".join(f"{name} ({', '.join(stage.parts)})" for name, stage in STAGES.items())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"stages or parts: {stages}; or all")
    parser.add_argument("--report", type=Path, default=Path("gpu-report.md"))
    parser.add_argument("--conformance", type=Path, help="the folder of conformance programs")
    parser.add_argument("--rehearse", action="store_true", help="on the simulator, at tiny sizes")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.names if name not in ("all", *STAGES, *PARTS)]:
        parser.error(f"{unknown[0]!r} is none of: {stages}; or all")
    if options.conformance:
        options.conformance = options.conformance.resolve()
        if not options.conformance.is_dir():
            parser.error(f"{options.conformance} is not a folder")
    elif "conformance" in options.names:
        parser.error("the part 'conformance' needs --conformance")
    if options.report.is_dir() or not options.report.parent.is_dir():
        parser.error(f"--report must name a file in an existing folder, got {options.report}")
    return options


def main() -> None:
    options = parse_arguments()
    # This lets `run` end the part's processes.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    names = STAGES if "all" in options.names else options.names or ["first"]
    gpu, report = "simulate" if options.rehearse else "require", Report(options.report)
    outcomes = {}
    for stage in (STAGES.get(name, Stage(SECONDS_FOR_A_PART, [name])) for name in names):
        end = time.monotonic() + (REHEARSAL_SECONDS if options.rehearse else stage.seconds)
        for part in stage.parts:
            if part == "conformance" and not options.conformance:
                continue
            print(f"# {part}", flush=True)
            if (seconds := end - time.monotonic()) > 0:
                arguments = arguments_of(part, options.conformance, options.rehearse)
                outcomes[part] = run(part, arguments, seconds, gpu, report)
            else:
                outcomes[part] = "no time was left"
                report.write(part, outcomes[part], [])
    print("\n" + "\n".join(f"{part}: {outcome}" for part, outcome in outcomes.items()))
    sys.exit(set(outcomes.values()) != {"passed"})


if __name__ == "__main__":
    main()
