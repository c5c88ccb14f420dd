"""Runs the op records on real MindSpore, and lists where it disagrees with Sporule.

    python -m tests.oracle.compare_ops PYTHON_WITH_MINDSPORE [--keep FOLDER] [--all] [NAME...]

Values, dtypes, shapes, gradients and the kinds of error are compared, for each record's first
samples, its bad inputs, and its first sample in int32 and under each spelling. What
docs/differences.md covers is counted, and listed only with `--all`. Anything else is a failure.
"""

import argparse
import collections
import functools
import hashlib
import os
import pickle
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.ops.harness import TENSOR, Case
from tests.ops.records import RECORDS, Bad
from tests.ops.test_records import has_gradient

from . import mindspore_side
from .known_differences import reason_for

MOST_ELEMENTS = 10_000


class Oracle:
    """Real MindSpore in another process, which starts only if some result is not yet kept."""

    def __init__(self, python, folder):
        self.python, self.folder = python, folder

    @functools.cached_property
    def process(self):
        variables = {key: x for key, x in os.environ.items() if key != "PYTHONPATH"}
        return subprocess.Popen(
            [self.python, mindspore_side.__file__],
            env=variables | {"GLOG_v": "4"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )

    def outcome(self, call):
        path = self.folder / f"{hashlib.sha256(repr(call).encode()).hexdigest()[:20]}.case"
        if not path.with_suffix(".result").exists():
            path.write_bytes(pickle.dumps(call))
            print(path, file=self.process.stdin, flush=True)
            self.process.stdout.readline()
        return pickle.loads(path.with_suffix(".result").read_bytes())

    def close(self):
        if "process" in vars(self):
            self.process.communicate()


def calls_of(record):
    """Pairs of a case and the arguments of `stages`."""
    first, dtype = record.samples[0], record.dtypes[0]
    chosen = [(record.name, x, dtype) for x in (*record.samples[:3], *record.bad)]
    chosen += [(record.name, first, np.int32)] * (np.int32 in record.dtypes[1:])
    chosen += [(name, first, dtype) for name in record.spellings.split()]
    states, differentiable = list(record.states or [0] * record.writes), has_gradient(record)
    for name, sample, dtype in chosen:
        case = Case(record, sample, dtype)
        is_named = name.replace(".", "").isidentifier() and not re.search(r"\._[^.]*$", name)
        if not is_named or sum(x.size for x in case.arrays) >= MOST_ELEMENTS:
            continue
        if name.startswith(".") and case.outline[0] is not TENSOR:
            continue
        inputs = mindspore_side.packed(case.inputs(case.arrays))
        gradients = differentiable and not states and name == record.name
        settings = {key: mindspore_side.packed(x) for key, x in sample.attributes.items()}
        yield case, (name, settings, inputs, states, gradients)


def with_tensors(call, floats):
    """The call with tensors for its numbers, which many of MindSpore's ops insist on."""

    def tensor(item):
        if not isinstance(item, int | float | tuple) or isinstance(item, bool):
            return item
        array = np.array(item)
        dtype = np.int32 if array.dtype.kind == "i" else floats
        return mindspore_side.packed(array.astype(dtype))

    return *call[:2], list(map(tensor, call[2])), *call[3:]


def difference(ours, theirs, is_bad):
    """The kind of the first disagreement and its details, or None."""
    kinds, message = theirs.get("error", (["a crash"], ""))
    message = re.sub("-{5,} ?|- C\\+\\+.*", "", message)
    if is_bad:
        our_kinds = ours.get("error", [["nothing"]])[0]
        if "values" in theirs:
            return "accepted", f"we raise {our_kinds[0]}"
        if kinds[0] not in our_kinds:
            return "error", f"we raise {our_kinds[0]}, and MindSpore {kinds[0]}: {message}"
        return None
    if "error" in ours:
        return "failed", str(ours["error"])
    for part in ours:
        if part not in theirs:
            return "refused", f"{part}: {kinds[0]}: {message}"
        for kind, form in ("shapes", np.shape), ("dtypes", lambda x: x.dtype.name):
            forms = [[form(x) for x in side[part]] for side in (ours, theirs)]
            if forms[0] != forms[1]:
                return kind, "{}: we give {}, and MindSpore {}".format(part, *forms)
        for number, (a, b) in enumerate(zip(ours[part], theirs[part])):
            if (far := ~np.isclose(a, b, 1e-3, 1e-4, equal_nan=True)).any():
                where = f"{far.sum()} of {far.size} in result {number}"
                return part, f"{where}: we give {a[far][:4]}, and MindSpore {b[far][:4]}"
    return None


def compare(oracle, names, lists_all):
    counts = collections.Counter()
    for record in RECORDS:
        for case, call in calls_of(record) if not names or record.name in names else ():
            theirs = oracle.outcome(call)
            if "values" not in theirs and not isinstance(case.sample, Bad):
                other = with_tensors(call, case.dtype)
                if "values" in oracle.outcome(other):
                    call, theirs = other, oracle.outcome(other)
            ours = dict(mindspore_side.stages(*call))
            found = difference(ours, theirs, isinstance(case.sample, Bad))
            verdict = "agree" if found is None else reason_for(call[0], *found) or "NEW"
            counts[verdict] += 1
            if found and (lists_all or verdict == "NEW"):
                sample = " ".join(f"{np.dtype(case.dtype)} {case.sample}".split())[:160]
                print(f"{call[0]}: {found[0]}: {found[1]} | {sample} | {verdict}", flush=True)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("python", help="an interpreter that has real MindSpore")
    parser.add_argument("names", nargs="*", help="the records to compare, by default all")
    parser.add_argument("--keep", type=Path, help="a folder that keeps MindSpore's results")
    parser.add_argument("--all", action="store_true", help="list documented differences too")
    options = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as temporary:
        oracle = Oracle(options.python, options.keep or Path(temporary))
        oracle.folder.mkdir(parents=True, exist_ok=True)
        counts = compare(oracle, options.names, options.all)
        oracle.close()
    for verdict, count in counts.most_common():
        print(f"{count:6} {verdict}")
    print(f"{counts.total():6} cases in all, of which {counts['NEW']} differ in a new way")
    return counts["NEW"] > 0


if __name__ == "__main__":
    sys.exit(main())
