"""`explain`: what the compiler made of a call, as text and as a page."""

from __future__ import annotations

import html
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sporule._core import check
from sporule._explain.facts import Facts, gather
from sporule._explain.page import page_of

_COSTLIEST = 10


class Explanation:
    """Print it for a summary. A notebook shows its page."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts

    def html(self) -> str:
        """The page. It needs no other file, no network and no script."""
        return page_of(self._facts)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to a file."""
        Path(path).write_text(self.html(), encoding="utf-8", errors="backslashreplace")

    def _repr_html_(self) -> str:
        # A frame keeps the styles apart. Without a base, its links would lead to the notebook.
        page = html.escape(self.html().replace("<head>", '<head><base href="about:srcdoc">', 1))
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:900px;border:0"></iframe>'

    def __repr__(self) -> str:
        facts = self._facts
        lines = [f"{facts.title}: {', '.join(' '.join(x) for x in facts.totals())}"]
        lines += [f"  {label}: {text}" for label, text in facts.remarks()]
        lines.append("  Costliest kernels:")
        for kernel in sorted(facts.kernels, key=lambda x: -x.seconds)[:_COSTLIEST]:
            place = next((f" at {x.place}" for x in kernel.nest.origins if x.file), "")
            lines.append(
                f"  {kernel.seconds * 1e6:10.1f} us  {kernel.kind}: {kernel.operators}{place}"
            )
        return "\n".join(lines)


def explain(cell: Callable[..., Any], /, *inputs: Any, **keywords: Any) -> Explanation:
    """Describe the graph that a Cell or a function has for these inputs, in either mode.

    To time its kernels, the graph runs a few times on copies of the state that it updates.
    """
    if not callable(cell):
        found = check.describe(cell)
        raise TypeError(f"For 'explain', 'cell' must be a Cell or a function, but got {found}.")
    return Explanation(gather(cell, inputs, keywords))
