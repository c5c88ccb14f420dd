"""Writes a traced network as an object file for C programs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from sporule._core import check
from sporule._core.state import process
from sporule.train._export_tracing import ExampleCall
from sporule.train._formats import replacing
from sporule_compiler.exchange.native import to_native
from sporule_compiler.exchange.native.processors import PROCESSORS, target_for
from sporule_compiler.exchange.native.programs import refusal_of
from sporule_compiler.pipeline.executable import Executable
from sporule_compiler.pipeline.options import Options

_C_KEYWORDS = """
    auto bool break case char const continue default do double else enum extern false float for goto
    if inline int long register restrict return short signed sizeof static struct switch true
    typedef union unsigned void volatile while
"""


def export_native(
    call: ExampleCall, file_name: str, outputs: Sequence[str], processor: str | None
) -> None:
    path = Path(file_name.removesuffix(".o"))
    if not re.fullmatch(r"[A-Za-z_]\w*", path.name, re.ASCII) or path.name in _C_KEYWORDS.split():
        wanted = "a path that ends in a C identifier, which starts the functions' names"
        check.refuse("file_name", wanted, repr(path.name))
    if processor is not None and processor not in PROCESSORS:
        check.refuse("processor", f"one of {', '.join(PROCESSORS)}", repr(processor))
    options = Options(target_for(processor), use_winograd=process.options.use_winograd)
    entry = call.trace(lambda entry: not refusal_of(Executable(entry.plan.graph, options)))
    count = len(entry.plan.graph.results)
    if len(outputs) not in (0, count):
        check.refuse("output_names", f"{count} names", list(outputs))
    outputs = outputs or [f"output_{number}" for number in range(count)]
    files = to_native(
        Executable(entry.plan.graph, options), path.name, call.names, outputs, entry.arrays
    )
    # No file is replaced until all three are written.
    with (
        replacing(path.with_suffix(".h")) as header,
        replacing(path.with_suffix(".o")) as object_file,
        replacing(path.with_suffix(".weights")) as weights,
    ):
        header.write(files.header.encode())
        object_file.write(files.object_code)
        files.weights.write(weights)
