"""Gathers a package's public names from its private modules."""

import importlib
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn


def gather(package: dict[str, Any], families: str, *others: ModuleType) -> None:
    """Export the classes and functions that each module defines under a public name."""
    modules = [importlib.import_module(f"{package['__name__']}._{x}") for x in families.split()]
    exported = {
        name: member
        for module in (*modules, *others)
        for name, member in vars(module).items()
        if not name.startswith("_") and getattr(member, "__module__", None) == module.__name__
    }
    package.update(exported, __all__=sorted(exported), __getattr__=absent(package["__name__"]))


def absent(module: str) -> Callable[[str], NoReturn]:
    """A module's `__getattr__`, for the parts of MindSpore that we lack."""

    def refuse(name: str) -> NoReturn:
        path = f"{module.replace('sporule', 'mindspore', 1)}.{name}"
        raise AttributeError(f"Sporule, which stands in for MindSpore here, has no '{path}'.")

    return refuse
