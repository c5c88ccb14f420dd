"""Gathers a package's public names from its private modules."""

import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn

from sporule._core.errors import is_plain, public, suggestion

_NO_QUEUES = "There are no device queues. Iterate over the dataset, and pass each batch."
_NO_SLICES = "No model is divided between ranks, so use 'load_checkpoint' on a whole checkpoint."
# The names that are left out on purpose, each with what its error adds.
_LEFT_OUT = {
    "ApplyRotaryPosEmb": "Use 'ops.rotary_position_embedding'.",
    "FusedAdaFactorWithGlobalNorm": "There is no AdaFactor. Use another optimizer, such as AdamW.",
    "GetNext": _NO_QUEUES,
    "GetNextSingleOp": _NO_QUEUES,
    "build_searched_strategy": _NO_SLICES,
    "load_distributed_checkpoint": _NO_SLICES,
}


def gather(package: dict[str, Any], families: str, *others: ModuleType) -> None:
    """Export the classes and functions that each module defines under a public name."""
    modules = [importlib.import_module(f"{package['__name__']}._{x}") for x in families.split()]
    exported = {
        name: member
        for module in (*modules, *others)
        for name, member in vars(module).items()
        if not name.startswith("_") and getattr(member, "__module__", None) == module.__name__
    }
    wrappers: dict[object, Any] = {}
    for name, member in exported.items():
        if is_plain(member):
            if member not in wrappers:
                wrapper = wrappers[member] = public(name, member)
                # Pickle finds a function by these.
                wrapper.__module__, wrapper.__qualname__ = package["__name__"], name
            exported[name] = wrappers[member]
        elif isinstance(member, type) and is_plain(vars(member).get("__init__")):
            type.__setattr__(member, "__init__", public(member.__name__, vars(member)["__init__"]))
    package.update(exported, __all__=sorted(exported), __getattr__=absent(package["__name__"]))


def gather_on_demand(module: dict[str, Any], package: str, **families: str) -> None:
    """Export these names from modules of `package`, each imported when one of its names is used."""
    homes = {name: family for family, names in families.items() for name in names.split()}

    def load(name: str) -> Any:
        if name not in homes:
            absent(module["__name__"])(name)
        module[name] = getattr(importlib.import_module(f"{package}.{homes[name]}"), name)
        return module[name]

    module["__all__"] = sorted([*module.get("__all__", ()), *homes])
    module.update(__getattr__=load, __dir__=lambda: sorted({*module, *homes}))


def on_demand(module: str, *children: str) -> Callable[[str], ModuleType]:
    """A module's `__getattr__`, which imports each of these children when it is first named."""

    def load(name: str) -> ModuleType:
        if name not in children:
            absent(module)(name)
        return importlib.import_module(f"{module}.{name}")

    return load


def absent(module: str) -> Callable[[str], NoReturn]:
    """A module's `__getattr__`, for the parts of MindSpore that we lack."""

    def refuse(name: str) -> NoReturn:
        path = f"{module.replace('sporule', 'mindspore', 1)}.{name}"
        # Imports and `inspect` probe for many private names.
        nearest = "" if name.startswith("_") else suggestion(name, dir(sys.modules[module]))
        advice = f" {_LEFT_OUT[name]}" if name in _LEFT_OUT else nearest
        raise AttributeError(
            f"Sporule, which stands in for MindSpore here, has no '{path}'.{advice}"
        )

    return refuse
