"""Run the tests, the conformance programs and the benchmarks on a real card, into one report."""

import argparse
import os
import re
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
MOST_SECONDS = 570


def parts(conformance: Path) -> dict[str, list[str]]:
    pytest = ["-m", "pytest", "-q", "-p", "no:cacheprovider", "--tb=short", "--maxfail=20"]
    parallel = [*pytest, "-n", str(min(os.cpu_count() or 1, 16)), "--dist", "worksteal"]
    return {
        "conformance": [*pytest, str(conformance)],
        "kernels": [*parallel, "tests/gpu/test_kernels.py", "tests/gpu/test_programs.py"],
        "records": [*parallel, "tests/gpu/test_records.py"],
        "capture": [
            *parallel,
            "--device=GPU",
            "tests/capture",
            "tests/guards",
            "tests/jit",
            "tests/transforms",
        ],
        "benchmarks": ["-m", "benchmarks.race", "--device=GPU", "--rounds=5", "mlp", "gpt"],
    }


def run(arguments: list[str]) -> tuple[str, str]:
    """The outcome, and the end of what was printed."""
    folders = [str(ROOT / name) for name in ("framework", "compiler", "runtime")]
    path = os.pathsep.join([*folders, os.environ.get("PYTHONPATH", "")])
    settings = {"PYTHONPATH": path, "SPORULE_GPU": "require", "SPORULE_STRICT": "1"}
    command = ["timeout", "--kill-after=10", str(MOST_SECONDS), sys.executable, "-uB", *arguments]
    done = subprocess.run(
        command,
        cwd=ROOT,
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    outcome = {0: "passed", 124: "ran out of time"}.get(done.returncode, "failed")
    return outcome, done.stdout[-20_000:].strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conformance", type=Path, help="the folder of conformance programs")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts(ROOT))} (default: all)")
    parser.add_argument("--report", type=Path, default=Path("gpu-report.md"))
    options = parser.parse_args()
    known = parts(options.conformance.resolve())
    chosen = options.parts or list(known)
    if unknown := set(chosen) - set(known):
        parser.error(f"unknown part {unknown.pop()!r}")
    if "conformance" in chosen and not options.conformance.is_dir():
        parser.error(f"{options.conformance} is not a folder")
    outcome, text = run(["-c", "import sporule; sporule.set_context(device_target='GPU')"])
    if outcome != "passed":
        sys.exit(text.splitlines()[-1])

    # A part replaces its own section, so separate runs make up one report.
    earlier = options.report.read_text() if options.report.exists() else ""
    sections = {x.split(":")[0]: x for x in re.split(r"^# ", earlier, flags=re.MULTILINE)[1:]}
    query = "nvidia-smi --query-gpu=name,driver_version --format=csv,noheader"
    sections["card"] = f"card: {subprocess.getoutput(query)}\n\n"
    outcomes = set()
    for name in chosen:
        start = time.monotonic()
        outcome, text = run(known[name])
        title = f"{name}: {outcome} in {time.monotonic() - start:.0f} s"
        sections[name] = f"{title}\n\n```\n{text}\n```\n\n"
        options.report.write_text("".join(f"# {section}" for section in sections.values()))
        print(title, flush=True)
        outcomes.add(outcome)
    sys.exit(outcomes != {"passed"})


if __name__ == "__main__":
    main()
