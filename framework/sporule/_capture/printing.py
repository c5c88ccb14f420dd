"""`print` as a step of a graph."""

from __future__ import annotations

import builtins
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sporule._core import trees
from sporule._core.frames import users_line
from sporule._core.state import state
from sporule._core.tensor import Tensor, wrap
from sporule_compiler.ir.graph import Data
from sporule_compiler.ir.regions import HostCall
from sporule_compiler.ir.scope import Origin, originating
from sporule_compiler.transforms.effects import PrintCall
from sporule_runtime.memory import Array


@dataclass
class _Text:
    """A string that is formatted when its fields have values."""

    template: Callable[..., str]
    fields: tuple[Any, ...]

    def __str__(self) -> str:
        return self.template(*self.fields)


def later(printer: Any, template: Callable[..., str], *fields: Any) -> Any:
    return _Text(template, fields) if printer is builtins.print else template(*fields)


def say(*args: Any, **kwargs: Any) -> None:
    trace = state.trace
    if trace is None:
        return print(*args, **kwargs)
    leaves: list[Any] = []
    structure = trees.flatten((args, kwargs), leaves)
    are_tensors = [isinstance(leaf, Tensor) for leaf in leaves]

    def action(data: list[Data]) -> None:
        things = (
            wrap(Array.copy_of(values, values.dtype)) if is_tensor else values.item()
            for values, is_tensor in zip(data, are_tensors)
        )
        args, kwargs = trees.unflatten(structure, things)
        print(*args, **kwargs)

    operands = list(map(trace.value_of_leaf, leaves))
    with originating(Origin("print", *users_line())):
        HostCall((), PrintCall(action)).apply(*operands)
    return None
