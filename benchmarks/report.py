"""Presents the results of a race as Markdown, as a chart or as JSON."""

import html
import itertools
import json
import platform
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

from benchmarks.contenders import Contender
from benchmarks.workloads import WORKLOADS

_COLUMNS = (
    "Workload",
    "Step (ms)",
    "Fastest peer (ms)",
    "Speed",
    "Share of peak",
    "PYNATIVE_MODE against PyTorch",
    "First step, and torch.compile's (s)",
    "Memory, and PyTorch's (MiB)",
)


@dataclass
class Result:
    """How one contender did on one workload."""

    contender: Contender
    variant: str
    version: str
    first_step_seconds: float
    peak_bytes: int
    multiply_adds: int
    round_seconds: list[float] = field(default_factory=list)  # Per step.

    @property
    def median_seconds(self) -> float:
        return statistics.median(self.round_seconds)


@dataclass
class Report:
    threads: int
    rounds: int
    peak_multiply_adds: float | None  # Of all the threads, in a second.
    missing: list[str]
    results: dict[str, list[Result]]  # By workload.

    def versions(self) -> dict[str, str]:
        results = [result for group in self.results.values() for result in group]
        packages = {result.contender.package: result.version for result in results}
        return {"Python": platform.python_version(), **packages}

    def as_markdown(self) -> str:
        versions = ", ".join(f"{name} {version}" for name, version in self.versions().items())
        head = f"{processor_name()}; threads: {self.threads}; rounds: {self.rounds}; {versions}."
        if self.peak_multiply_adds:
            head += f" Peak: {self.peak_multiply_adds * 2e-9:.0f} GFLOPS."
        if self.missing:
            head += f" Not installed, so left out: {', '.join(self.missing)}."
        rows = [list(_COLUMNS), ["---", *["--:"] * (len(_COLUMNS) - 1)]]
        for group, names in itertools.groupby(self.results, lambda name: WORKLOADS[name].group):
            standings = {name: _Standing(self.results[name]) for name in names}
            rows += [self._row(name, standing) for name, standing in standings.items()]
            speeds = [standing.speed for standing in standings.values() if standing.speed]
            if speeds:
                mean = f"**{statistics.geometric_mean(speeds):.2f}**"
                rows.append([f"**{group}: geometric mean**", "", "", mean, "", "", "", ""])
        return "\n".join([head, "", *(f"| {' | '.join(row)} |" for row in rows)])

    def _row(self, name: str, standing: "_Standing") -> list[str]:
        ours, peer, share = standing.by_mode.get("graph"), standing.peer, ""
        if ours and ours.multiply_adds and self.peak_multiply_adds:
            share = f"{ours.multiply_adds / ours.median_seconds / self.peak_multiply_adds:.0%}"

        def pair(figure: str, scale: float, digits: int, mode: str) -> str:
            starts_cold = WORKLOADS[name].starts_cold
            both = [standing.by_mode.get(each) for each in ("graph", mode) if starts_cold]
            return " / ".join(f"{getattr(x, figure) * scale:.{digits}f}" for x in both if x)

        eager = _ratio(standing.by_mode.get("eager"), standing.by_mode.get("pynative"))
        return [
            WORKLOADS[name].title,
            f"{ours.median_seconds * 1000:.3g}" if ours else "",
            f"{peer.contender.name}, {peer.median_seconds * 1000:.3g}" if peer else "",
            f"{standing.speed:.2f}" if standing.speed else "",
            share,
            f"{eager:.2f}" if eager else "",
            pair("first_step_seconds", 1, 1, "compile"),
            pair("peak_bytes", 2**-20, 0, "eager"),
        ]

    def as_chart(self) -> str:
        speeds = {WORKLOADS[name].title: _Standing(x).speed for name, x in self.results.items()}
        left, pitch, height = 300, 22, 22 * len(speeds) + 56
        unit = 420 / max(1, *speeds.values())
        parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="770" height="{height}" '
            'font-family="sans-serif" font-size="13">',
            '<rect width="100%" height="100%" fill="#fff"/>',
            f'<text x="{left}" y="18" font-weight="bold">Speed against the fastest peer</text>',
        ]
        for row, (title, speed) in enumerate(speeds.items()):
            top, width = 30 + row * pitch, round(speed * unit)
            parts.append(
                f'<text x="{left - 8}" y="{top + 13}" text-anchor="end">{html.escape(title)}</text>'
                f'<rect x="{left}" y="{top}" width="{width}" height="17" fill="#5b9a7c"/>'
                f'<text x="{left + max(width, unit) + 6:.0f}" y="{top + 13}">{speed:.2f}</text>'
            )
        parts.append(
            f'<path d="M{left + unit:.0f} 26V{height - 22}" stroke="#222" stroke-dasharray="3"/>'
            f'<text x="{left + unit:.0f}" y="{height - 8}" text-anchor="middle">level</text></svg>'
        )
        return "\n".join(parts) + "\n"

    def write_docs(self, folder: Path) -> None:
        page, marker = folder / "performance.md", "<!-- figures -->"
        before, _, after = page.read_text().split(marker)
        page.write_text(f"{before}{marker}\n{self.as_markdown()}\n{marker}{after}")
        (folder / "performance.svg").write_text(self.as_chart())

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


class _Standing:
    def __init__(self, results: list[Result]) -> None:
        self.by_mode = {result.contender.mode: result for result in results}
        peers = [result for result in results if result.contender.is_peer]
        self.peer = min(peers, key=lambda result: result.median_seconds, default=None)
        self.speed = _ratio(self.peer, self.by_mode.get("graph"))


def _ratio(peer: Result | None, ours: Result | None) -> float | None:
    return peer.median_seconds / ours.median_seconds if peer and ours else None
