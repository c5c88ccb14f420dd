"""Writes the lists in docs/ops.md, below its introduction: `python -m tests.ops.catalogue`.

Spellings and dtypes come from the records, which the tests hold the table to. Whether an op has a
gradient is found by tracing it.
"""

import collections
import inspect
from pathlib import Path

import numpy as np

import sporule
from sporule import Tensor, ops
from sporule._core.plan import placeholder
from sporule._core.trace import Trace
from sporule_compiler.ir.graph import ancestors
from sporule_compiler.primitives import alias
from sporule_compiler.transforms.autodiff import gradients

from .harness import Case, leaves, look_up
from .records import ALL, BOOL, FLOATS, INTEGERS, RECORDS

PAGE = Path(__file__).parents[2] / "docs" / "ops.md"
MARK = "<!-- The rest is written by `python -m tests.ops.catalogue`. -->\n"
_GROUPS = {"floats": FLOATS, "integers": INTEGERS, "bool": BOOL}


def shown(name):
    """A record's name as users write it, or None for a private one."""
    name = name.replace("ops.operations._grad_ops.", "G.")
    if name.startswith("_") or "._" in name:
        return None
    return f"`x{name}`" if name.startswith(".") else f"`{name}`".replace("|", "\\|")


def with_first_as(case, dtype):
    """The arrays of a case, in which those of the first one's dtype have this one."""
    return [x.real.astype(dtype) if x.dtype == case.arrays[0].dtype else x for x in case.arrays]


def traced(case, arrays, read=lambda trace, inputs, results: True):
    """What `read` makes of the op's trace, or False if the op refuses these arrays."""
    trace = Trace()
    with trace.active():
        tensors = [placeholder(trace, Tensor(array)) for array in arrays]
        inputs = [trace.read(tensor) for tensor in tensors]
        try:
            results = leaves(case.function()(*tensors))
        except TypeError:
            return False
        return read(trace, inputs, [x for x in results if isinstance(x, Tensor)])


def seed_reaches_an_input(trace, inputs, results):
    outputs = [trace.read(x) for x in results if x.dtype.numpy.kind in "fc"]
    seeds = list(map(alias, outputs))
    found = gradients(outputs, seeds, [x for x in inputs if x.dtype.kind in "fc"])
    return not set(seeds).isdisjoint(ancestors(found))


def has_gradient(record):
    if record.states:
        return False
    for sample in record.samples[:2]:
        case = Case(record, sample, record.dtypes[0])
        if not any(x.dtype.kind in "fc" for x in case.arrays):
            case.arrays = with_first_as(case, np.float32)
        if traced(case, case.arrays, seed_reaches_an_input):
            return True
    return False


def dtypes_of(record):
    """A sample whose arrays are all fixed says nothing of dtypes, so each is then tried."""
    case, other = (Case(record, record.samples[0], x) for x in (record.dtypes[0], np.int16))
    if not case.arrays:
        return set()
    if [x.dtype for x in case.arrays] != [x.dtype for x in other.arrays]:
        return set(record.dtypes)
    return {dtype for dtype in ALL if traced(case, with_first_as(case, dtype))}


def in_words(dtypes):
    words = []
    for group, members in _GROUPS.items():
        taken = [np.dtype(dtype).name for dtype in members if dtype in dtypes]
        words += [group] if len(taken) == len(members) else taken
    return "all" if words == list(_GROUPS) else ", ".join(words)


def homes():
    """Each public function and class, and its names."""
    found = collections.defaultdict(list)
    for prefix, home in (("", ops), ("x.", Tensor), ("numpy.", sporule.numpy)):
        for name in getattr(home, "__all__", None) or dir(home):
            member = getattr(home, name)
            if name[0] != "_" and (inspect.isfunction(member) or inspect.isclass(member)):
                found[member].append(f"`{prefix}{name}`")
    return found


def member_for(name):
    if name.startswith("."):
        return getattr(Tensor, name[1:])
    return look_up(name) if name.replace(".", "").isidentifier() else None


def tables():
    rows, others = collections.defaultdict(list), homes()
    for record in RECORDS:
        if shown(record.name) and not record.name.startswith("nn."):
            rows[record.name].append(record)
    lines = [
        "## The table",
        "",
        "| Op | Other spellings | Dtypes | Gradient |",
        "|---|---|---|---|",
    ]
    listed = set()
    for name in sorted(rows, key=lambda name: (shown(name).lower(), name)):
        records = rows[name]
        names = [name, *(other for record in records for other in record.spellings.split())]
        spellings = {shown(other) for other in names} - {None}
        spellings.update(x for other in names for x in others.get(member_for(other), ()))
        listed |= spellings
        cells = [
            shown(name),
            ", ".join(sorted(spellings - {shown(name)})),
            in_words(set().union(*map(dtypes_of, records))),
            "yes" if any(map(has_gradient, records)) else "no",
        ]
        lines.append(f"| {' | '.join(cells)} |")
    lines += ["", "## Other names", "", "| Name | What it gives |", "|---|---|"]
    for member, names in sorted(others.items(), key=lambda pair: (pair[1][0].lower(), pair[1])):
        is_ours = member.__module__.startswith(
            ("sporule.ops", "sporule._ops.", "sporule._transforms.", "sporule.numpy")
        )
        if is_ours and listed.isdisjoint(names):
            summary = " ".join(inspect.getdoc(member).split("\n\n")[0].split())
            lines.append(f"| {', '.join(names)} | {summary.replace('|', chr(92) + '|')} |")
    return "\n".join(lines) + "\n"


def page():
    return f"{PAGE.read_text().split(MARK)[0]}{MARK}\n{tables()}"


if __name__ == "__main__":
    PAGE.write_text(page())
