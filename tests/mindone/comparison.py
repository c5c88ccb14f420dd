"""What the PyTorch side and the Sporule side share. It needs only NumPy.

Both sides draw the same weights from each parameter's name, and differentiate the same seeded
weighting of the outputs. So a reference need not hold any weight, nor a whole gradient.
"""

import inspect
import json
import math
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

TOLERANCE = 1e-4
REFERENCES = Path(__file__).with_name("references")


def generator(name):
    # RandomState's streams are the same in every release of NumPy, and Generator's need not be.
    return np.random.RandomState(zlib.crc32(name.encode()))


def normal(name, shape):
    return np.asarray(generator(name).standard_normal(tuple(shape)), np.float32)


def weight(name, shape):
    """Values that keep activations near 1, so that every layer counts in the result."""
    values = normal(name, shape)
    if name.endswith("running_var"):
        return np.exp(0.2 * values)
    if math.prod(shape[1:]) > 1:
        return values / np.float32(math.sqrt(math.prod(shape[1:])))
    return np.asarray(0.1 * values + (not name.endswith(("bias", "running_mean"))), np.float32)


def digest(name, gradient):
    """A gradient's norm, and three random projections, each of which errs by the error's norm."""
    flat = np.asarray(gradient, np.float64).ravel()
    return np.array([np.linalg.norm(flat), *normal(f"digest {name}", (3, flat.size)) @ flat])


def options_of(forward):
    """Those that it takes, of the options that ask for named outputs and no cache."""
    accepted = inspect.signature(forward).parameters
    return {x: on for x, on in [("return_dict", True), ("use_cache", False)] if x in accepted}


def tensors_in(result, kind, path=""):
    """The tensors in a model's result, by their paths in it."""
    if isinstance(result, kind):
        return {path: result}
    if not isinstance(result, Mapping | tuple | list):
        return {}
    items = result.items() if isinstance(result, Mapping) else enumerate(result)
    parts = (tensors_in(x, kind, f"{path}.{key}" if path else str(key)) for key, x in items)
    return {name: tensor for part in parts for name, tensor in part.items()}


def output_error(found, expected):
    """The largest difference, as a share of the largest element. Masked places must be alike."""
    found, expected = np.asarray(found, np.float64), np.asarray(expected, np.float64)
    if found.shape != expected.shape:
        return math.inf
    is_plain = np.abs(expected) < 1e30
    if not np.array_equal(is_plain, np.abs(found) < 1e30):
        return math.inf
    difference = np.abs(found[is_plain] - expected[is_plain]).max(initial=0)
    return difference / (np.abs(expected[is_plain]).max(initial=0) or 1)


def gradient_errors(found, expected):
    """The difference of each parameter's digests, as a share of its gradient's norm.

    Some gradients are zero but for rounding, such as that of the bias of attention's keys. So no
    norm counts as less than a hundredth of the largest.
    """
    floor = max(x[0] for x in expected.values()) / 100
    return {
        name: np.nan_to_num(np.abs(found.get(name, 0) - x).max() / max(x[0], floor), nan=math.inf)
        for name, x in expected.items()
    }


def assert_small(errors, kind):
    name = max(errors, key=errors.get)
    assert errors[name] <= TOLERANCE, f"the {kind} {name} differs by {errors[name]:.1e}"


def save(path, facts, **groups):
    """Write what JSON can hold, and dicts of arrays."""
    arrays = {f"{group}/{name}": x for group, items in groups.items() for name, x in items.items()}
    np.savez_compressed(path, facts=json.dumps(facts | {"groups": list(groups)}).encode(), **arrays)


def load(path):
    """What `save` wrote, as one dict."""
    with np.load(path) as stored:
        facts = json.loads(stored["facts"].item())
        facts |= {group: {} for group in facts.pop("groups")}
        for key in stored:
            group, is_array, name = key.partition("/")
            if is_array:
                facts[group][name] = stored[key]
    return facts
