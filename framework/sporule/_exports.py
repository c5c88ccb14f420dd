"""Gathers a package's public names from its private modules."""

import importlib
from typing import Any


def gather(package: dict[str, Any], families: str) -> None:
    """Export the classes and functions that each module defines under a public name."""
    modules = [importlib.import_module(f"{package['__name__']}._{x}") for x in families.split()]
    exported = {
        name: member
        for module in modules
        for name, member in vars(module).items()
        if not name.startswith("_") and getattr(member, "__module__", None) == module.__name__
    }
    package.update(exported, __all__=sorted(exported))
