"""Gathers a package's public names from its private modules."""

from types import ModuleType
from typing import Any


def gather(package: dict[str, Any], *modules: ModuleType) -> None:
    """Export the classes and functions that each module defines under a public name."""
    exported = {
        name: member
        for module in modules
        for name, member in vars(module).items()
        if not name.startswith("_") and getattr(member, "__module__", None) == module.__name__
    }
    package.update(exported, __all__=sorted(exported))
