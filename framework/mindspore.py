"""`import mindspore` gives Sporule.

This is one module and not a package, so it shares no file with an installation of MindSpore, and
Python prefers that one where both are present. Every name in it is Sporule's own object, except
for `__version__`, which is that of the MindSpore whose API Sporule follows.
"""

import importlib
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import sporule

_VERSION = "2.10.0"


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


class _Metadata(MetaPathFinder):
    """Answers `importlib.metadata.version("mindspore")`. Nothing lists it as installed."""

    def find_spec(self, *unused: object, **ignored: object) -> None:
        return None

    def find_distributions(self, context: Any = None) -> list[Any]:
        if str(getattr(context, "name", "")).lower() != "mindspore":
            return []
        # It is slow to load, and whoever asks has loaded it.
        from importlib.metadata import Distribution

        class StandIn(Distribution):
            def read_text(self, filename: str) -> str | None:
                text = f"Metadata-Version: 2.1\nName: mindspore\nVersion: {_VERSION}\n"
                return text if filename == "METADATA" else None

            def locate_file(self, path: Any) -> Any:
                raise FileNotFoundError(f"Sporule stands in for MindSpore, and has no {path}.")

        return [StandIn()]


def _find(name: str) -> Any:
    """What Sporule loads when it is first named."""
    found = getattr(sporule, name)
    if isinstance(found, ModuleType):
        setattr(_twin, name, found)
    return found


_twin = ModuleType("mindspore")
vars(_twin).update(
    vars(sporule), __name__="mindspore", __package__="mindspore", __version__=_VERSION
)
vars(_twin).update(__spec__=ModuleSpec("mindspore", None, is_package=True), __getattr__=_find)

sys.meta_path.insert(0, _Alias())
# Last, so that an installed distribution of that name answers first.
sys.meta_path.append(_Metadata())
# Loading a path binds it in its parent, where it could replace a function such as `common.tensor`.
# A path that is already listed is never loaded.
sys.modules.update(
    ("mindspore" + name.removeprefix("sporule"), module)
    for name, module in sys.modules.copy().items()
    if name.startswith("sporule.")
)
sys.modules["mindspore"] = _twin
