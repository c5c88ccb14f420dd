"""Presents the results of a race as Markdown or JSON."""

import json
import platform
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

from benchmarks.contenders import Contender


@dataclass
class Result:
    """How one contender did on one workload."""

    contender: Contender
    version: str
    variant: str
    first_step_seconds: float
    round_seconds: list[float] = field(default_factory=list)  # Per step.

    @property
    def median_seconds(self) -> float:
        return statistics.median(self.round_seconds)


@dataclass
class Report:
    threads: int
    rounds: int
    missing: list[str]
    results: dict[str, list[Result]]  # By workload.

    def versions(self) -> dict[str, str]:
        results = [result for group in self.results.values() for result in group]
        packages = {result.contender.package: result.version for result in results}
        return {"Python": platform.python_version(), **packages}

    def as_markdown(self) -> str:
        versions = ", ".join(f"{name} {version}" for name, version in self.versions().items())
        paragraphs = [
            f"{processor_name()}; threads: {self.threads}; rounds: {self.rounds}; {versions}.",
            "A step's time is the median over rounds. Speed above 1 is faster than that peer.\n"
            "The first step is taken in a new process with an empty compilation cache.",
        ]
        if self.missing:
            paragraphs.append(f"Not installed, so left out: {', '.join(self.missing)}.")
        for title, results in self.results.items():
            paragraphs += [f"### {title}", _table(results)]
        return "\n\n".join(paragraphs)

    def as_json(self) -> str:
        document = {**asdict(self), "processor": processor_name(), "versions": self.versions()}
        document["results"] = {
            title: [
                {
                    **asdict(result),
                    "contender": result.contender.name,
                    "median_seconds": result.median_seconds,
                }
                for result in results
            ]
            for title, results in self.results.items()
        }
        return json.dumps(document, indent=2) + "\n"


def processor_name() -> str:
    information = Path("/proc/cpuinfo")
    for line in information.read_text().splitlines() if information.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def _table(results: list[Result]) -> str:
    peers = [result for result in results if result.contender.is_peer]
    speeds = [f"Speed vs {peer.contender.name}" for peer in peers]
    figures = ["Step (ms)", "Range (ms)", *speeds, "First step (s)"]
    rows = [["Contender", "Variant", *figures], ["---", "---", *["--:"] * len(figures)]]
    rows += [
        [
            result.contender.name,
            result.variant,
            f"{result.median_seconds * 1000:.3f}",
            f"{min(result.round_seconds) * 1000:.3f} to {max(result.round_seconds) * 1000:.3f}",
            *(f"{peer.median_seconds / result.median_seconds:.2f}" for peer in peers),
            f"{result.first_step_seconds:.3f}",
        ]
        for result in results
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
