"""`import mindspore` gives Sporule.

This is one module and not a package, so it shares no file with an installation of MindSpore, and
Python prefers that one where both are present.
"""

import importlib
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

import sporule


class _Alias(MetaPathFinder, Loader):
    """Makes `mindspore.nn` the very module `sporule.nn`, and never a second copy of it."""

    def find_spec(self, name: str, *unused: object, **ignored: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name.startswith("mindspore.") else None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        ours = "sporule" + name.removeprefix("mindspore")
        try:
            sys.modules[name] = importlib.import_module(ours)
        except ModuleNotFoundError as error:
            if error.name != ours:
                raise
            message = f"Sporule, which stands in for MindSpore here, has no module '{name}'."
            raise ModuleNotFoundError(message, name=name) from None


sys.meta_path.insert(0, _Alias())
# Loading a path binds it in its parent, where it could replace a function such as `common.tensor`.
# A path that is already listed is never loaded.
sys.modules.update(
    ("mindspore" + name.removeprefix("sporule"), module)
    for name, module in sys.modules.copy().items()
    if name.partition(".")[0] == sporule.__name__
)
