"""Times each kernel, and says which of your lines it came from."""

from __future__ import annotations

import difflib
import json
import os
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from sporule._core import check
from sporule_runtime import timeline

__all__ = ["Profiler"]

_HEAD = ("Share", "Total (ms)", "Calls", "Each (us)", "GB/s", "GFLOPS", "Kernel", "Ops", "Line")
# What MindSpore 2 and 1 take to choose among their collectors.
_WITHOUT_EFFECT = """
    activities aic_metrics data_process data_simplification export_type hbm_ddr host_sys l2_cache
    mstx mstx_domain_exclude mstx_domain_include parallel_strategy pcie profile_memory
    profiler_level record_shapes schedule sync_enable sys_interconnection sys_io with_stack
    aicore_metrics ascend_job_id host_stack is_detail is_show_op_path job_id op_time
    optypes_not_deal optypes_to_deal profile_communication profile_framework subgraph
    timeline_limit
"""


class Profiler:
    """Records the kernels that run between `start` and `stop`, or inside a `with`.

    `analyse` writes a table, and a trace that Perfetto and Chrome open, into `output_path`.
    `stop` calls `on_trace_ready` with the profiler. MindSpore's other options mean nothing here.
    """

    @check.arguments
    def __init__(
        self,
        output_path: str | os.PathLike[str] = "./data",
        start_profile: bool = True,
        *,
        on_trace_ready: Callable[[Profiler], object] | None = None,
        **options: Any,
    ) -> None:
        known = [*_WITHOUT_EFFECT.split(), "output_path", "start_profile", "on_trace_ready"]
        if unknown := [name for name in options if name not in known]:
            nearest = difflib.get_close_matches(unknown[0], known, 1)
            hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
            raise TypeError(f"For 'Profiler', there is no option {unknown[0]!r}.{hint}")
        self._on_trace_ready, self._is_recording = on_trace_ready, False
        self._folder = Path(output_path, "profiler")
        self._events: list[timeline.Event] = []
        if start_profile:
            self.start()

    def start(self) -> None:
        """Begin to record, or go on after `stop`."""
        timeline.listen(self._events)
        self._is_recording = True

    def stop(self) -> None:
        """Record no more, and keep what there is."""
        timeline.ignore(self._events)
        was_recording, self._is_recording = self._is_recording, False
        if was_recording and self._on_trace_ready is not None:
            self._on_trace_ready(self)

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

    @check.arguments
    def analyse(
        self,
        offline_path: Any = None,
        pretty: bool = False,
        step_list: Any = None,
        mode: str = "sync",
    ) -> None:
        """Stop, and write `kernels.txt` and `trace.json`, which `pretty` indents."""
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
        trace = json.dumps({"traceEvents": events}, indent=2 if pretty else None)
        (self._folder / "trace.json").write_text(trace, "utf-8")
