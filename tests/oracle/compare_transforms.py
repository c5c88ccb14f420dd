"""Compares the calls in `transform_cases.py` with MindSpore's, element for element.

    python -m tests.oracle.compare_transforms PYTHON [--record]

PYTHON is an interpreter that has MindSpore 2.10. Each call that disagrees is printed, and marked if
it is not a known difference. `--record` also stores digests of MindSpore's results, and histograms
of its random draws, which `test_transforms.py` checks.
"""

import contextlib
import json
import pickle
import re
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np

from tests.oracle import transform_cases as cases

RECORDED = Path(__file__).with_name("expected_transforms.jsonl")
# The other images would make the record three times as long.
_UNRECORDED = re.compile(r".*\((dull|one|four|uint16|float255|float64|L|RGBA)\)")
# docs/differences.md explains each of these.
_KNOWN = re.compile(
    r"""(AdjustContrast|AdjustSaturation|RandomColor|AdjustGamma)\(.*\(uint16\)
    | (AdjustGamma|AdjustHue)\(.*\(RGBA\) | AdjustHue\(.*\(float\d+\)
    | NormalizePad\(.*\]\)\(\w+\)
    | (Rotate|Affine|RandomAffine)\(.*9\)+\((four|RGBA)\) | RandomAffine\(.*9\)+\((RGB|L)\)
    | RandomAffine\(.*\(RGBA\) | Perspective\(.*NEAREST\)\((RGB|L|RGBA)\)
    | ResizedCrop\(.*PILCUBIC\)\((uint16|float\d+)\)
    | audio\.Spectrogram\(.*power=0\.0,\ onesided=False.*
    | audio\.(MelSpectrogram|MFCC)\(.*astype\('d'\)\)
    | transforms\.Mask\(.*2\.5.*""",
    re.VERBOSE,
)
# Of the largest magnitude in a result of floats.
TOLERANCE = 2e-5


def is_known(source):
    return bool(_KNOWN.fullmatch(source))


def result_of(source, names):
    """The kind and the array of each value that a call gives."""
    result = eval(source, names | cases.inputs())
    values = result if isinstance(result, tuple) else (result,)
    return [("picture" if hasattr(x, "getbands") else "array", np.array(x)) for x in values]


def draws_of(transform, measure, names, count):
    scope, code = names | cases.inputs(), compile(measure, "<measure>", "eval")
    scope["f"] = eval(transform, scope)
    return np.array([eval(code, scope) for _ in range(count)], float).round(4)


def form_of(kind, array):
    return f"{kind} {'str' if array.dtype.kind == 'U' else array.dtype}{list(array.shape)}"


def digest_of(array):
    """A checksum. For floats, the largest magnitude and some means with random signs."""
    if array.dtype.kind != "f":
        return zlib.crc32(repr(array.tolist()).encode())
    signs = np.random.RandomState(0).choice([-1.0, 1.0], (3, array.size))
    numbers = np.abs(array).max(initial=0), *(signs @ array.ravel() / np.sqrt(array.size or 1))
    return [float(f"{x:.7g}") for x in numbers]


def histogram_of(draws, edges):
    """How many of the draws are below the first edge, and from each edge on."""
    return np.bincount(np.searchsorted(edges, draws, "right"), minlength=len(edges) + 1).tolist()


def _difference(ours, theirs):
    if isinstance(ours, str):
        return ours
    forms = [[form_of(*value) for value in side] for side in (ours, theirs)]
    if forms[0] != forms[1]:
        return f"{forms[0]}, and MindSpore has {forms[1]}"
    for (_, own), (_, other) in zip(ours, theirs):
        if own.dtype.kind == "U":
            gaps = (own != other).astype(float)
        else:
            gaps = np.abs(own.astype(float) - other)
        allowed = TOLERANCE * np.abs(own).max(initial=0) if own.dtype.kind == "f" else 0
        if (wrong := ~(gaps <= allowed)).any():
            return f"{wrong.mean():.1%} differ, by up to {gaps.max():.3g}"
    return None


def _results():
    names, found = cases.names(), {}
    for source in cases.calls():
        try:
            found[source] = result_of(source, names)
        except Exception as error:
            found[source] = f"{type(error).__name__}: {error}"[:120]
    return found


def _save(path):
    names = cases.names()
    draws = {case: draws_of(*case, names, 3000) for case in cases.DRAWS}
    Path(path).write_bytes(pickle.dumps((_results(), draws)))


def _records(results, draws):
    for source, values in results.items():
        if not is_known(source) and not _UNRECORDED.fullmatch(source):
            yield {"call": source, "gives": [[form_of(*x), digest_of(x[1])] for x in values]}
    for case, numbers in draws.items():
        is_discrete = case[1].startswith("crc")
        edges = np.unique(numbers if is_discrete else np.sort(numbers)[:: len(numbers) // 10][1:])
        yield {"draw": case, "edges": edges.tolist(), "counts": histogram_of(numbers, edges)}


def main(python, *options):
    root = str(Path(__file__).parents[2])
    program = f"import sys; sys.path.append({root!r}); import {__spec__.name} as x; x._save('all')"
    python = Path(python).absolute() if Path(python).exists() else python
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        subprocess.run([python, "-I", "-c", program], check=True)
        theirs, draws = pickle.loads(Path("all").read_bytes())
        ours = _results()
    accepted = {source: x for source, x in theirs.items() if not isinstance(x, str)}
    found = {x: _difference(ours[x], accepted[x]) for x in accepted}
    for source in filter(found.get, found):
        print("known" if is_known(source) else "UNEXPECTED", source, found[source], sep=" | ")
    print(
        f"{list(found.values()).count(None)} of the {len(found)} calls that MindSpore takes agree."
    )
    if "--record" in options:
        lines = (json.dumps(x, separators=(",", ":")) + "\n" for x in _records(accepted, draws))
        RECORDED.write_text("".join(lines), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
