"""Lets what the first release pickled find its classes, which lived in other private modules."""

import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_OLD_PATHS = "sporule.ops._", "sporule.common._", "sporule._tracing"
_NEW_PATHS = "sporule._core.", "sporule._ops.", "sporule._jit.", "sporule._transforms."
_RENAMED = {"Traces": "GraphCache"}


def _moved(name: str) -> Any:
    if not name.startswith("__"):
        name = _RENAMED.get(name, name)
        homes = [
            module for path, module in sys.modules.copy().items() if path.startswith(_NEW_PATHS)
        ]
        # A public name comes first, since several modules may have a helper of the same name.
        for home in (sys.modules["sporule.ops"], *homes):
            if name in vars(home):
                return vars(home)[name]
    raise AttributeError(name)


class _OldModules(MetaPathFinder, Loader):
    def find_spec(self, name: str, *unused: object, **ignored: object) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name.startswith(_OLD_PATHS) else None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = _moved


def install() -> None:
    sys.meta_path.append(_OldModules())
