"""The op table: every op, with every name that users can call it by.

An op is defined once, in the folder of its family, by a body that both modes run. A *spelling* is
one public name for it, with a signature of its own: the class `ops.Add`, the function `ops.add`,
the method `Tensor.add`, or `numpy.add`. The `ops` namespace, Tensor's methods, the type stubs, the
reference and the test that every op has a record are all read from here.

`spellings.py` has the ways to add to the table.
"""

from __future__ import annotations

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from sporule._core.errors import is_plain, public
from sporule._core.tensor import Tensor
from sporule._ops.operator import Operator
from sporule_runtime.dtypes import DType


@dataclass(frozen=True)
class Spelling:
    """A public name, such as "ops.add", and the class or function that it stands for."""

    path: str
    member: Callable[..., Any]

    @property
    def namespace(self) -> str:
        return self.path.rpartition(".")[0]

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.member)

    @property
    def body(self) -> Any:
        """The Operator class that it runs, or else its own function, which calls other ops."""
        operator = getattr(self.member, "_operator", None)
        return inspect.unwrap(self.member) if operator is None else type(operator)

    @property
    def aliases(self) -> dict[str, str]:
        """The other keywords that a call takes, each with the parameter that it stands for."""
        return dict(getattr(self.body, "_aliases", {}))


@dataclass
class Op:
    """A row of the table."""

    body: Any
    spellings: list[Spelling] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.spellings[0].name

    @property
    def dtypes(self) -> Collection[DType] | None:
        """The types of tensor that it takes, or None where the ops that it calls decide."""
        is_operator = isinstance(self.body, type) and issubclass(self.body, Operator)
        return self.body._dtypes if is_operator else None


spellings: dict[str, Spelling] = {}
_checked: dict[tuple[str, object], Any] = {}


def add(path: str, member: Callable[..., Any]) -> None:
    """Add a spelling. A method takes effect at once, and other namespaces read the table."""
    namespace, _, name = path.rpartition(".")
    if is_plain(member) and not name.startswith("__"):
        if (namespace, member) not in _checked:
            checked = _checked[namespace, member] = public(name, member)
            # Pickle finds a function by these.
            checked.__module__, checked.__qualname__ = f"sporule.{namespace}", name
            if namespace == "Tensor":
                checked.__module__, checked.__qualname__, checked.__name__ = "sporule", path, name
        member = _checked[namespace, member]
    elif inspect.isfunction(member) and "<locals>" in member.__qualname__:
        member.__qualname__ = name
    spellings[path] = Spelling(path, member)
    if namespace == "Tensor":
        setattr(Tensor, name, member)


def add_modules(namespace: str, *names: str) -> None:
    """Add what these modules, or all those in these packages, define under a public name."""
    for module in (module for name in names for module in modules_in(name)):
        for name, member in list(vars(module).items()):
            if not name.startswith("_") and getattr(member, "__module__", None) == module.__name__:
                add(f"{namespace}.{name}", member)


def modules_in(name: str) -> Iterator[ModuleType]:
    module = importlib.import_module(name)
    if not hasattr(module, "__path__"):
        yield module
    for found in pkgutil.iter_modules(getattr(module, "__path__", [])):
        yield importlib.import_module(f"{name}.{found.name}")


def members(namespace: str) -> dict[str, Any]:
    """The classes and functions of a namespace, by name."""
    return {x.name: x.member for x in spellings.values() if x.namespace == namespace}


def ops() -> list[Op]:
    """The table's rows: each body, with all its spellings."""
    rows: dict[object, Op] = {}
    for spelling in spellings.values():
        rows.setdefault(spelling.body, Op(spelling.body)).spellings.append(spelling)
    return list(rows.values())
