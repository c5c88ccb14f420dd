"""Writes a traced network as an object file for C programs."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from sporule._core import check
from sporule._core.state import process
from sporule._jit.cache import CacheEntry
from sporule.train._formats import replacing
from sporule_compiler.exchange.native import to_native
from sporule_compiler.exchange.native.processors import PROCESSORS, target_for

_C_KEYWORDS = """
    auto bool break case char const continue default do double else enum extern false float for goto
    if inline int long register restrict return short signed sizeof static struct switch true
    typedef union unsigned void volatile while
"""


class NativeExport:
    """It checks its arguments when it is made, before the network is traced."""

    def __init__(self, file_name: str | os.PathLike[str], processor: str | None) -> None:
        self._path = Path(os.fspath(file_name).removesuffix(".o"))
        self._name = self._path.name
        if (
            not re.fullmatch(r"[A-Za-z_]\w*", self._name, re.ASCII)
            or self._name in _C_KEYWORDS.split()
        ):
            wanted = "a path that ends in a C identifier, which starts the functions' names"
            check.refuse("file_name", wanted, repr(self._name))
        if processor is not None and processor not in PROCESSORS:
            check.refuse("processor", f"one of {', '.join(PROCESSORS)}", repr(processor))
        self._target = target_for(processor)

    def write(self, entry: CacheEntry, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        graph = entry.plan.graph
        for position in entry.pinned:
            if position < len(inputs) or position in graph.updates:
                raise ValueError(
                    "For 'export', an op takes its axis or another setting from a tensor that can "
                    "change, so the network is more than one graph. Pass a Python number."
                )
        count = len(graph.results)
        if len(outputs) not in (0, count):
            check.refuse("output_names", f"{count} names", list(outputs))
        outputs = outputs or [f"output_{number}" for number in range(count)]
        files = to_native(
            graph,
            self._name,
            inputs,
            outputs,
            entry.arrays,
            self._target,
            process.options.use_winograd,
        )
        # No file is replaced until all three are written.
        with (
            replacing(self._path.with_suffix(".h")) as header,
            replacing(self._path.with_suffix(".o")) as object_file,
            replacing(self._path.with_suffix(".weights")) as weights,
        ):
            header.write(files.header.encode())
            object_file.write(files.object_code)
            files.weights.write(weights)
