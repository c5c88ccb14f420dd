"""Writes the HTML page. The user's text is escaped, and the page may load and run nothing."""

from __future__ import annotations

import linecache
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path

from sporule._explain.facts import Facts, Node, size_in_words
from sporule_compiler.ir.scope import Origin

# In pixels: the height of a row of the graph, and the width of the margin that its edges lie in.
_ROW = 24
_MARGIN = 64
_LINES_AROUND = 4
_PLAN_WIDTH, _PLAN_HEIGHT = 1000, 300


def _link(anchor: str, text: object) -> str:
    return f'<a href="#{anchor}">{escape(str(text))}</a>'


class _Sources:
    """The user's lines that the page leads to."""

    def __init__(self) -> None:
        self._lines: defaultdict[str, set[int]] = defaultdict(set)

    def link(self, origin: Origin) -> str:
        if not origin.file:
            return ""
        self._lines[origin.file].add(origin.line)
        anchor = f"f{list(self._lines).index(origin.file)}-{origin.line}"
        return _link(anchor, f"{os.path.basename(origin.file)}:{origin.line}")

    def listing(self) -> Iterator[str]:
        for number, (file, used) in enumerate(self._lines.items()):
            yield f'<h3 title="{escape(file)}">{escape(os.path.basename(file))}</h3>'
            near = {x + n for x in used for n in range(-_LINES_AROUND, _LINES_AROUND + 1)}
            for line in sorted(near):
                text = linecache.getline(file, line)
                if text or line in used:
                    kind = "line used" if line in used else "line"
                    if line - 1 not in near:
                        kind += " gap"
                    content = f"<i>{line}</i>{escape(text.rstrip())}"
                    yield f'<div id="f{number}-{line}" class="{kind}">{content}</div>'


def _edges(nodes: list[Node]) -> Iterator[str]:
    for end, node in enumerate(nodes):
        x, bottom = _MARGIN - 6, (end + 0.5) * _ROW
        for start in (operand for operand in node.operands if isinstance(operand, int)):
            span, top = abs(end - start), (start + 0.5) * _ROW
            bend = x - min(11 * math.log2(span), _MARGIN - 8)
            down = math.copysign(_ROW / 2, end - start)
            curve = f"M{x} {top}Q{bend:.0f} {top} {bend:.0f} {top + down}V{bottom - down}"
            kind = "far" if span > 16 else "near"
            yield f'<path class="{kind}" d="{curve}Q{bend:.0f} {bottom} {x} {bottom}"/>'
        kind = "backward" if node.origin.is_gradient else "forward"
        yield f'<circle class="{kind}" cx="{x}" cy="{bottom}" r="4"/>'


def _graph(facts: Facts, sources: _Sources) -> Iterator[str]:
    yield f'<div class="graph"><svg width="{_MARGIN}" height="{len(facts.nodes) * _ROW}">'
    yield from _edges(facts.nodes)
    yield "</svg><table>"
    for number, node in enumerate(facts.nodes):
        types = escape(" ".join(dict.fromkeys(str(value.type) for value in node.results)))
        operands = [
            _link(f"n{x}", f"%{x}") if isinstance(x, int) else escape(x) for x in node.operands
        ]
        cells = {
            "faint": f"%{number}",
            "name": "&nbsp;" * 4 * node.depth + escape(node.title),
            "place": sources.link(node.origin),
            "types": f'<span title="{types}">{types}</span>',
            "kernels": " ".join(_link(f"k{x}", f"K{x}") for x in node.kernels),
            "operands": f"&larr; {', '.join(operands)}" if operands else "",
        }
        row = "".join(f'<td class="{kind}">{text}</td>' for kind, text in cells.items())
        yield f'<tr id="n{number}">{row}</tr>'
    yield "</table></div>"


def _kernels(facts: Facts, sources: _Sources) -> Iterator[str]:
    longest = max((kernel.seconds for kernel in facts.kernels), default=0) or 1
    members = defaultdict(list)
    for number, node in enumerate(facts.nodes):
        for kernel_number in node.kernels:
            link = _link(f"n{number}", f"%{number} {node.title}")
            members[kernel_number].append(f"{link} ({sources.link(node.origin)})")
    for number, kernel in enumerate(facts.kernels):
        time = f"{kernel.seconds * 1e6:,.1f} &micro;s" if kernel.seconds else "not run"
        yield (
            f'<details id="k{number}"><summary><span class="faint">K{number}</span>'
            f'<span class="time" style="--share:{kernel.seconds / longest:.1%}">{time}</span>'
            f'<span>{escape(kernel.kind)}</span><span class="name">{escape(kernel.operators)}'
            f"</span></summary><p><b>Fuses</b> {', '.join(members[number]) or 'no op'}</p>"
            f"<p><b>Apart from the kernels before it:</b> {escape(kernel.nest.unfused_reason)}.</p>"
            f"<pre>{escape(kernel.source)}</pre></details>"
        )


def _memory(facts: Facts) -> Iterator[str]:
    if not (arena := facts.arena_bytes):
        yield "<p>No kernel needs a temporary.</p>"
        return
    across, up = _PLAN_WIDTH / len(facts.kernels), _PLAN_HEIGHT / arena
    box = f"0 0 {_PLAN_WIDTH} {_PLAN_HEIGHT}"
    yield f'<svg class="plan" viewBox="{box}" preserveAspectRatio="none">'
    for title, first, last, offset, nbytes in facts.blocks:
        yield (
            f'<a href="#k{first}"><rect x="{first * across:.1f}" '
            f'y="{_PLAN_HEIGHT - (offset + nbytes) * up:.1f}" '
            f'width="{(last + 1 - first) * across:.1f}" height="{nbytes * up:.2f}">'
            f"<title>{escape(title)}, {size_in_words(nbytes)}, K{first} to K{last}</title>"
            "</rect></a>"
        )
    yield "</svg>"


def _panel(name: str, title: str, hint: str, parts: Iterable[str]) -> str:
    body = "".join(parts)
    return f'<section id="{name}"><h2>{title} <small>{hint}</small></h2><div>{body}</div></section>'


def page_of(facts: Facts) -> str:
    sources, title = _Sources(), escape(facts.title)
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    totals = "".join(f"<p><b>{figure}</b> {label}</p>" for figure, label in facts.totals())
    remarks = "".join(f"<p>{label}: {escape(text)}.</p>" for label, text in facts.remarks())
    unshared = size_in_words(sum(block.nbytes for block in facts.blocks))
    plan = f"kernels across, addresses up; {unshared} share {size_in_words(facts.arena_bytes)}"
    panels = [
        _panel(
            "graph", "Graph", "ops in program order; views need no kernel", _graph(facts, sources)
        ),
        _panel("kernels", "Kernels", "open one for its ops and source", _kernels(facts, sources)),
        _panel("source", "Your code", "lines that call ops are bold", sources.listing()),
        _panel("memory", "Memory plan", plan, _memory(facts)),
    ]
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">"
        f"<title>{title}</title><style>{style}</style></head><body><header><h1>{title}</h1>"
        f'<div class="totals">{totals}</div>{remarks}</header>'
        f"<main>{''.join(panels)}</main></body></html>"
    )
