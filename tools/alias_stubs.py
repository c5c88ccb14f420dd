"""A hook of the wheel's build, which shows editors the modules that have no file.

Those are `mindspore` with all its modules, and the paths in `sporule/_paths.py`. Each gets a file
that re-exports the names of its home. The hook reads the source and imports none of it, because
Sporule's dependencies are not installed during a build.
"""

import ast
import runpy
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGE = Path(__file__).parents[1] / "framework" / "sporule"


def _public_modules() -> list[str]:
    """The paths under `sporule` of the modules that have a file. Its own is empty."""
    files = (x.relative_to(PACKAGE).with_suffix("").parts for x in PACKAGE.rglob("*.py"))
    paths = (parts[:-1] if parts[-1] == "__init__" else parts for parts in files)
    return [".".join(parts) for parts in paths if not any(x.startswith("_") for x in parts)]


def _aliases() -> dict[str, str]:
    """Each of MindSpore's other paths, and its home."""
    table = runpy.run_path(str(PACKAGE / "_paths.py"))["_PATHS"]
    return {path: home for home, paths in table.items() for path in paths.split()}


def _file_of(home: str) -> Path:
    """The file that editors read for a module."""
    path = PACKAGE.joinpath(*home.split("."))
    path = path / "__init__" if path.is_dir() else path
    return stub if (stub := path.with_suffix(".pyi")).exists() else path.with_suffix(".py")


def _names_in(file: Path) -> set[str]:
    """What a file defines or re-exports by name."""
    names = set()
    for statement in ast.parse(file.read_bytes()).body:
        match statement:
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.AnnAssign(ast.Name(name)):
                names.add(name)
            case ast.Assign(targets):
                names.update(x.id for x in targets if isinstance(x, ast.Name))
            case ast.ImportFrom(names=imported):
                names.update(x.name for x in imported if x.asname == x.name)
    return names - {"__all__", "__dir__", "__getattr__"}


def _reexports(home: str, children: list[str]) -> str:
    module, file = f"sporule.{home}".rstrip("."), _file_of(home)
    names = _names_in(file)
    # A star passes over private names, and over those that a source file's `__all__` does not list.
    missed = sorted(x for x in names if x.startswith("_") or file.suffix == ".py")
    lines = [f"from {module} import *"]
    lines += [f"from {module} import {name} as {name}" for name in missed]
    lines += [f"from . import {name} as {name}" for name in children if name not in names]
    return "\n".join(lines) + "\n"


def _files(root: str, homes: dict[str, str], suffix: str) -> dict[str, str]:
    files = {}
    for path, home in homes.items():
        children = [x.rpartition(".")[2] for x in homes if x and x.rpartition(".")[0] == path]
        parts = [root, *filter(None, path.split(".")), *(["__init__"] if children else [])]
        files["/".join(parts) + suffix] = _reexports(home, sorted(children))
    return files


def _packages_for_files(aliases: dict[str, str]) -> dict[str, str]:
    """Editors look for a path only in a package, so a file with paths under it gets such a stub."""
    parents = {path.rpartition(".")[0] for path in aliases} & set(_public_modules())
    return {
        f"sporule/{parent.replace('.', '/')}/__init__.pyi": file.read_text("utf-8")
        for parent in sorted(parents)
        if (file := _file_of(parent)).stem != "__init__"
    }


class AliasStubs(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        aliases = _aliases()
        files = _files("mindspore-stubs", {x: x for x in _public_modules()} | aliases, ".pyi")
        # An editable install leaves `sporule` in the checkout, where nothing can be added to it.
        if version != "editable":
            # Python never loads these. They are not stubs, as Pyright warns of one with no source.
            files |= _files("sporule", aliases, ".py") | _packages_for_files(aliases)
        self._folder = tempfile.TemporaryDirectory()
        for number, (name, text) in enumerate(files.items()):
            source = Path(self._folder.name, str(number))
            source.write_text(text, "utf-8")
            build_data["force_include"][str(source)] = name

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
