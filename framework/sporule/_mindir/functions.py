"""What a file holds, once it has been read and checked. All of it is plain data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from sporule._core.tensor import Declaration


@dataclass(frozen=True)
class State:
    """Stands for MindSpore's monads, which only put side effects in order. So do a file's nodes."""


class Operation(NamedTuple):
    """An op by MindSpore's name, and its attributes."""

    name: str
    attributes: dict[str, Any]
    # Whether the arguments of its constructor follow its inputs, in place of attributes.
    has_settings_as_inputs: bool


class Node(NamedTuple):
    """Applies an op, or calls the function or the earlier result that `callee` names."""

    name: str
    callee: Operation | str
    inputs: tuple[str, ...]


class Function(NamedTuple):
    inputs: tuple[str, ...]
    nodes: tuple[Node, ...]
    output: str


class Contents(NamedTuple):
    """Every function can use the constants, the other functions and the weights."""

    file: str
    main: str
    functions: dict[str, Function]
    constants: dict[str, Any]
    # For each input of the main function, its shape and dtype, or None if it is no tensor.
    declarations: tuple[Declaration | None, ...]
    # The names by which nodes know the weights.
    weights: tuple[str, ...]
