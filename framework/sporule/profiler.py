"""Times each kernel, and says which of your lines it came from."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from pathlib import Path
from typing import Any, Self

from sporule import _check as check
from sporule_runtime import timeline

__all__ = ["Profiler"]

_HEAD = ("Share", "Total (ms)", "Calls", "Each (us)", "GB/s", "GFLOPS", "Kernel", "Ops", "Line")


class Profiler:
    """Records the kernels that run between `start` and `stop`, or inside a `with`.

    `analyse` writes a table, and a trace that Perfetto and Chrome open, into `output_path`. The
    other options choose among the collectors of MindSpore, and mean nothing here.
    """

    @check.arguments
    def __init__(
        self,
        output_path: str | os.PathLike[str] = "./data",
        start_profile: bool = True,
        **options: Any,
    ) -> None:
        self._folder = Path(output_path, "profiler")
        self._events: list[timeline.Event] = []
        if start_profile:
            self.start()

    def start(self) -> None:
        """Begin to record, or go on after `stop`."""
        timeline.listen(self._events)

    def stop(self) -> None:
        """Record no more, and keep what there is."""
        timeline.ignore(self._events)

    def step(self) -> None:
        """Accepted so that programs run. Every step is recorded."""

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def table(self) -> str:
        """A line for each kernel, the costliest first."""
        times: defaultdict[timeline.Work, list[float]] = defaultdict(list)
        for event in self._events:
            times[event.work].append(event.seconds)
        whole, rows = sum(map(sum, times.values())), [_HEAD]
        for work, each in sorted(times.items(), key=lambda item: -sum(item[1])):
            total, mean = sum(each), sum(each) / len(each)
            rates = work.nbytes / mean / 1e9, work.operations / mean / 1e9
            kernel = f"{work.kind} {'x'.join(map(str, work.shape))}"
            figures = (
                f"{total / whole:.1%}",
                f"{total * 1e3:.3f}",
                f"{len(each)}",
                f"{mean * 1e6:.1f}",
            )
            names = kernel, ", ".join(work.operators), work.place
            rows.append((*figures, f"{rates[0]:.1f}", f"{rates[1]:.1f}", *names))
        widths = [max(map(len, column)) for column in zip(*rows)]
        sides = ">>>>>><<<"
        lines = (
            "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths))
            for row in rows
        )
        return "\n".join(map(str.rstrip, lines))

    def analyse(self, **options: Any) -> None:
        """Stop, and write `kernels.txt` and `trace.json`."""
        self.stop()
        events = [
            {
                "name": ", ".join(work.operators) or work.kind,
                "cat": work.kind,
                "ph": "X",
                "pid": os.getpid(),
                "tid": thread,
                "ts": (start - self._events[0].start) * 1e6,
                "dur": seconds * 1e6,
                "args": {"line": work.place, "bytes": work.nbytes, "operations": work.operations},
            }
            for work, thread, start, seconds in self._events
        ]
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / "kernels.txt").write_text(self.table() + "\n", encoding="utf-8")
        (self._folder / "trace.json").write_text(json.dumps({"traceEvents": events}), "utf-8")
