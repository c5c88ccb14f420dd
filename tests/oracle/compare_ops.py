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
from .known_differences import FIRST_RESULT_ALONE, subject_of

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
    if np.int32 in record.dtypes[1:]:
        chosen.append((record.name, first, np.int32))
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
        # MindSpore passes no gradient back through some results, which would hide the others'.
        gradients = "first" if gradients and name in FIRST_RESULT_ALONE else gradients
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


def differences(ours, theirs, is_bad):
    """The kind of each disagreement, such as "values 1" for the second result, and its details.

    The kind ends in "zero" if MindSpore gives nothing but zeros, and in "nearly" if it is close.
    """
    kinds, message = theirs.get("error", (["a crash"], ""))
    their_error = f"{kinds[0]}: {re.sub(r'-{5,} ?|- C[+][+].*', '', message)}"
    if is_bad:
        our_kinds = ours.get("error", [["nothing"]])[0]
        if "values" in theirs:
            yield "accepted", f"we raise {our_kinds[0]}"
        elif kinds[0] not in our_kinds:
            yield kinds[0], f"we raise {our_kinds[0]}, and MindSpore {their_error}"
        return
    if "error" in ours:
        yield "failed", str(ours["error"])
        return
    for part in ours:
        if part not in theirs:
            yield "refused", f"no {part}, but {their_error}"
            return
        forms = [[(x.shape, x.dtype.name) for x in side[part]] for side in (ours, theirs)]
        if len(forms[0]) != len(forms[1]):
            yield f"{part} count", "we give {}, and MindSpore {}".format(*forms)
            return
        for number, (a, b, *pair) in enumerate(zip(ours[part], theirs[part], *forms)):
            if pair[0] != pair[1]:
                yield f"{part} {number} form", "we give {}, and MindSpore {}".format(*pair)
            elif (far := ~np.isclose(a, b, 1e-3, 1e-4, equal_nan=True)).any():
                details = f"we give {a[far][:4]}, and MindSpore {b[far][:4]}"
                manner = " nearly" * np.allclose(a, b, 0, 1e-2) if b.any() else " zero"
                yield f"{part} {number}{manner}", f"in {far.sum()} of {far.size}, {details}"


def outcomes(oracle, case, call):
    """Ours and MindSpore's."""
    theirs = oracle.outcome(call)
    if isinstance(case.sample, Bad):
        if re.search("must be Tensor but got Int", str(theirs.get("error"))):
            theirs = oracle.outcome(with_tensors(call, case.dtype))
    elif "values" not in theirs:
        other = with_tensors(call, case.dtype)
        if "values" in oracle.outcome(other):
            call, theirs = other, oracle.outcome(other)
    return dict(mindspore_side.stages(*call)), theirs


def compare(oracle, names, lists_all):
    """How many cases agree, differ for each documented reason, or differ in a new way."""
    counts = collections.Counter()
    for record in RECORDS:
        for case, call in calls_of(record) if not names or record.name in names else ():
            sample = " ".join(f"{np.dtype(case.dtype)} {case.sample}".split())
            verdicts = []
            found = differences(*outcomes(oracle, case, call), isinstance(case.sample, Bad))
            for kind, details in found:
                verdicts.append(subject_of(record.name, kind, sample) or "NEW")
                if lists_all or verdicts[-1] == "NEW":
                    print(
                        f"{call[0]}: {kind}: {details} | {sample:.160} | {verdicts[-1]}", flush=True
                    )
            counts["NEW" if "NEW" in verdicts else next(iter(verdicts), "agree")] += 1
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
        # A broken installation refuses every call, which would otherwise pass as documented.
        probe = "ReLU", {}, [mindspore_side.packed(np.ones(3, np.float32))], [], True
        if "gradients" not in (outcome := oracle.outcome(probe)):
            oracle.close()
            return f"This MindSpore cannot differentiate ReLU. It needs NumPy 1. It gave {outcome}"
        counts = compare(oracle, options.names, options.all)
        oracle.close()
    for verdict, count in counts.most_common():
        print(f"{count:6} {verdict}")
    print(f"{counts.total():6} cases in all, of which {counts['NEW']} differ in a new way")
    return counts["NEW"] > 0


if __name__ == "__main__":
    sys.exit(main())
