"""Runs one call through whichever `mindspore` is installed.

As a script, under real MindSpore, it answers each `.case` file named on its input with a `.result`
file. Each runs in a child of its own, because some crash the process.
"""

import os
import pickle
import pkgutil
import signal
import sys
from pathlib import Path

import numpy as np

import mindspore as ms

SECONDS_FOR_A_CASE = 20


def leaves(tree):
    return [x for part in tree for x in leaves(part)] if isinstance(tree, tuple | list) else [tree]


def packed(item):
    """NumPy 1 cannot read NumPy 2's pickles."""
    if isinstance(item, np.ndarray):
        return {"list": item.tolist(), "dtype": item.dtype.name, "shape": item.shape}
    return [packed(part) for part in item] if isinstance(item, list) else item


def unpacked(item):
    if isinstance(item, dict):
        return ms.Tensor(np.array(item["list"], item["dtype"]).reshape(item["shape"]))
    if isinstance(item, type) and issubclass(item, np.generic):
        return ms.Tensor(np.zeros(1, item)).dtype
    return [unpacked(part) for part in item] if isinstance(item, list) else item


def look_up(name):
    if "." in name:
        path = name.replace("ops._", "ops.operations._").replace("_inner.", "_inner_ops.")
        return pkgutil.resolve_name(f"mindspore.{path}")
    if hasattr(ms.ops, name):
        return getattr(ms.ops, name)
    # Many classes are found only in the module of their family.
    modules = [x for path, x in sys.modules.items() if path.startswith("mindspore.ops.operations.")]
    return getattr(next((x for x in modules if name in vars(x)), ms.ops), name)


def stages(name, attributes, inputs, states, wants_gradients):
    """The results, then the gradients of a weighted sum of them. An error ends it."""

    def call(*given):
        if name.startswith("."):
            return getattr(given[0], name[1:])(*given[1:], **settings)
        op = look_up(name)
        return op(**settings)(*given) if isinstance(op, type) else op(*given, **settings)

    def is_float(x):
        return isinstance(x, ms.Tensor) and x.dtype == ms.float32

    def weighted(*given):
        return sum(
            (x * ms.Tensor(np.cos(np.arange(x.size)).reshape(x.shape), x.dtype)).sum()
            for x in filter(
                is_float, leaves(call(*given))[: 1 if wants_gradients == "first" else None]
            )
        )

    def arrays(tree):
        return [x.asnumpy() if isinstance(x, ms.Tensor) else np.array(x) for x in leaves(tree)]

    settings = {key: x if isinstance(x, list) else unpacked(x) for key, x in attributes.items()}
    try:
        given = [
            ms.Parameter(x, f"state{n}") if n in states else x
            for n, x in enumerate(unpacked(inputs))
        ]
        yield "values", arrays([call(*given), [given[n] for n in states]])
        places = tuple(n for n, x in enumerate(given) if is_float(x))
        if wants_gradients and places:
            yield "gradients", arrays(ms.grad(weighted, places)(*given))
    except Exception as error:
        kinds = [kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins"]
        yield "error", (kinds, " ".join(str(error).split())[:200])


def serve():
    for line in sys.stdin:
        path = Path(line.strip())
        result = path.with_suffix(".result")
        if child := os.fork():
            os.waitpid(child, 0)
            if not result.exists():
                result.write_bytes(pickle.dumps({}))
            print(flush=True)
            continue
        signal.alarm(SECONDS_FOR_A_CASE)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        found = {}
        for stage, outcome in stages(*pickle.loads(path.read_bytes())):
            found[stage] = outcome
            result.write_bytes(pickle.dumps(found))
        os._exit(0)


if __name__ == "__main__":
    serve()
