"""Writes a graph as it stands after each pass, for `set_context(save_graphs=True)`."""

import tempfile
from pathlib import Path

from sporule._core.state import settings
from sporule_compiler.ir.printer import format_graph
from sporule_compiler.pipeline.executable import Executable
from sporule_runtime import counters


def save_graphs(executable: Executable) -> None:
    home = Path(settings["save_graphs_path"])
    home.mkdir(parents=True, exist_ok=True)
    # Ranks and earlier runs may share the path, so the folder's name ends in something unique.
    folder = tempfile.mkdtemp(prefix=f"graph_{counters.stats()['graphs_traced']:03}_", dir=home)
    listings = [("trace", format_graph(executable.graph))]
    for number, segment in enumerate(executable.segments()):
        listings += [(f"segment_{number}_{name}", text) for name, text in segment.listings()]
    for number, (name, text) in enumerate(listings):
        Path(folder, f"{number:03}_{name}.ir").write_text(text + "\n", encoding="utf-8")
