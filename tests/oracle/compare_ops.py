"""Runs the op records on real MindSpore, and lists where it disagrees with Sporule.

    python -m tests.oracle.compare_ops PYTHON_WITH_MINDSPORE [NAME...]

Values, dtypes, shapes, gradients and the kinds of error are compared. The other interpreter runs
this same file, each case in a child of its own, because some crash it.
"""

import os
import pickle
import pkgutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import mindspore as ms

SECONDS_FOR_A_CASE = 20


def leaves(tree):
    return [x for part in tree for x in leaves(part)] if isinstance(tree, tuple | list) else [tree]


def outcome(name, attributes, inputs, wants_gradients):
    """The results, and their sum's gradients, or the name of an error."""

    def tensors(item):
        if isinstance(item, list):
            return [tensors(part) for part in item]
        return ms.Tensor(item) if isinstance(item, np.ndarray) else item

    def call(*given):
        if name.startswith("."):
            return getattr(given[0], name[1:])(*given[1:], **attributes)
        path = name.replace("_grad_ops", "operations._grad_ops") if "." in name else f"ops.{name}"
        op = pkgutil.resolve_name(f"mindspore.{path}")
        is_made = isinstance(op, type)
        return op(**attributes)(*given) if is_made else op(*given, **attributes)

    def weighted(*given):
        floats = [x for x in leaves(call(*given)) if x.dtype == ms.float32]
        return sum(
            (x * ms.Tensor(np.cos(np.arange(x.size)).reshape(x.shape), x.dtype)).sum()
            for x in floats
        )

    found, given = {}, tensors(inputs)
    try:
        states = wants_gradients if isinstance(wants_gradients, list) else []
        given = [ms.Parameter(x, f"p{n}") if n in states else x for n, x in enumerate(given)]
        found["values"] = [x.asnumpy() for x in leaves([call(*given), [given[n] for n in states]])]
        places = tuple(n for n, x in enumerate(inputs) if getattr(x, "dtype", None) == np.float32)
        if wants_gradients is True and places:
            found["gradients"] = [x.asnumpy() for x in leaves(ms.grad(weighted, places)(*given))]
    except Exception as error:
        found["error"] = type(error).__name__, " ".join(str(error).split())[:140]
    return found


def serve(folder):
    for path in sorted(folder.glob("*.case")):
        if child := os.fork():
            os.waitpid(child, 0)
            continue
        signal.alarm(SECONDS_FOR_A_CASE)
        name, attributes, inputs, wanted = pickle.loads(path.read_bytes())
        path.with_suffix(".result").write_bytes(
            pickle.dumps(outcome(name, attributes, unpacked(inputs), wanted))
        )
        os._exit(0)


def packed(item):
    """NumPy 1 cannot read NumPy 2's pickles."""
    if isinstance(item, np.ndarray):
        return {"list": item.tolist(), "dtype": item.dtype.name, "shape": item.shape}
    return [packed(part) for part in item] if isinstance(item, list) else item


def unpacked(item):
    if isinstance(item, dict):
        return np.array(item["list"], item["dtype"]).reshape(item["shape"])
    return [unpacked(part) for part in item] if isinstance(item, list) else item


def difference(ours, theirs, is_bad):
    if is_bad:
        kinds = [side.get("error", ["nothing"])[0] for side in (ours, theirs)]
        return kinds[0] != kinds[1] and "error: we raise {}, and MindSpore {}".format(*kinds)
    for part in ("values", "gradients"):
        if part in ours and part not in theirs:
            return f"refused ({part}): {theirs.get('error', 'it crashed')}"
        forms = [[(x.shape, x.dtype.name) for x in side.get(part, ())] for side in (ours, theirs)]
        if forms[0] != forms[1]:
            return f"{part}: we give {forms[0]}, and MindSpore {forms[1]}"
        for number, (a, b) in enumerate(zip(ours.get(part, ()), theirs.get(part, ()))):
            if not (close := np.isclose(a, b, 1e-3, 1e-4, equal_nan=True)).all():
                return f"{part} {number}: we give {a[~close][:4]}, and MindSpore {b[~close][:4]}"
    return None


def main(python, names):
    from tests.ops.harness import Case
    from tests.ops.records import RECORDS, Bad
    from tests.ops.test_records import has_gradient

    calls = []
    for record in RECORDS:
        is_shared = record.name.replace(".", "").isidentifier() and "._" not in record.name.replace(
            "._grad_ops", ""
        )
        if is_shared and (not names or record.name in names):
            wanted = list(record.states or [0] * record.writes) or has_gradient(record)
            for sample in (*record.samples[:3], *record.bad):
                case = Case(record, sample, record.dtypes[0])
                if sum(x.size for x in case.arrays) < 10_000:
                    calls.append(
                        (case, (record.name, sample.attributes, case.inputs(case.arrays), wanted))
                    )
    with tempfile.TemporaryDirectory() as folder:
        for number, (_, (name, attributes, inputs, wanted)) in enumerate(calls):
            Path(folder, f"{number}.case").write_bytes(
                pickle.dumps((name, attributes, packed(inputs), wanted))
            )
        variables = {key: x for key, x in os.environ.items() if key != "PYTHONPATH"}
        subprocess.run(
            [python, __file__, "--serve", folder], env=variables | {"GLOG_v": "4"}, check=True
        )
        for number, (case, call) in enumerate(calls):
            path = Path(folder, f"{number}.result")
            theirs = pickle.loads(path.read_bytes()) if path.exists() else {}
            if text := difference(outcome(*call), theirs, isinstance(case.sample, Bad)):
                print(f"{case.record.name}: {text} | {case.sample.attributes}")
    print(f"{len(calls)} cases were compared.")


if __name__ == "__main__":
    serve(Path(sys.argv[2])) if sys.argv[1] == "--serve" else main(sys.argv[1], sys.argv[2:])
