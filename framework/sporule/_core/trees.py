"""Nested arguments and results, as a hashable structure and a flat list of leaves."""

from __future__ import annotations

import enum
import functools
import struct
import types
from collections import OrderedDict
from collections.abc import Callable, Collection, Container, Iterator
from typing import Any

import numpy as np

from sporule._core.dtypes import Type
from sporule._core.numbers import DTYPES, MUTABLE, TracedNumber
from sporule._core.tensor import Tensor, wrap
from sporule_runtime.dtypes import convert_number
from sporule_runtime.memory import Array

# A leaf is Tensor, bool, int or float. Anything else is a tuple that starts with its kind.
Structure = Any

MOST_DEPTH = 100
PLAIN = frozenset({type(None), bool, int, str, bytes, type(Ellipsis)})
# The floats whose arithmetic a graph repeats exactly.
FLOATS = frozenset({float, np.float64})

_KINDS = {mutable: kind for kind, mutable in MUTABLE.items()}
_INPUT_KINDS = _KINDS | dict.fromkeys(FLOATS, float)


class Static:
    """An object that a trace is tied to. It is compared by identity unless it cannot change."""

    __slots__ = ("_key", "subject")

    def __init__(self, subject: Any) -> None:
        self.subject = subject
        self._key: Any = id(subject)
        # `isinstance` would take a traced float, which has no value yet, for a float.
        if issubclass(type(subject), float | complex | np.generic):
            number = np.asarray(subject)
            self._key = type(subject), number.dtype, number.tobytes()
        elif isinstance(subject, types.MethodType):
            self._key = id(subject.__self__), id(subject.__func__)
        elif isinstance(subject, range):
            self._key = range, subject.start, subject.stop, subject.step
        elif isinstance(subject, frozenset):
            self._key = type(subject), frozenset((type(member), member) for member in subject)
        elif isinstance(subject, np.dtype | enum.Enum):
            self._key = type(subject), subject

    @property
    def is_constant(self) -> bool:
        """Whether every call may be given the same object."""
        return self._key != id(self.subject) or isinstance(self.subject, type | Type)

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Static) and self._key == other._key


def is_container(thing: Any) -> bool:
    kind = type(thing)
    if kind in (list, dict, OrderedDict, slice) or isinstance(thing, tuple):
        return True
    return hasattr(kind, "__dataclass_fields__") and hasattr(thing, "__dict__")


def opened(container: Any) -> tuple[Any, Collection[Any]]:
    """The names of the children, if they have any, and the children."""
    if isinstance(container, tuple | list):
        return None, container
    if isinstance(container, slice):
        return None, (container.start, container.stop, container.step)
    entries = container if isinstance(container, dict) else vars(container)
    # 1, 1.0 and True are one key to a dict, but not to the code that reads its keys.
    return (tuple(entries), tuple(map(type, entries))), entries.values()


def closed(kind: Any, label: Any, children: list[Any]) -> Any:
    if not isinstance(kind, type):
        return kind(label, *children)
    if label is None:
        return kind(*children) if kind is slice or hasattr(kind, "_fields") else kind(children)
    if issubclass(kind, dict):
        return kind(zip(label[0], children))
    instance = object.__new__(kind)
    vars(instance).update(zip(label[0], children))
    return instance


def flatten(
    tree: Any,
    leaves: list[Any],
    pinned: type | tuple[()] = (),
    floats: bool = False,
    opens: type | tuple[()] = (),
    depth: int = 0,
) -> Structure:
    """Append the tensors and run-time numbers in `tree`, and with `floats` its plain floats.

    Tensors of class `pinned` stay Static. Those of the class that it `opens` are taken apart, if
    they are more than their elements.
    """
    kind = type(tree)
    if kind in PLAIN:
        return kind, tree
    if isinstance(tree, Tensor):
        if isinstance(tree, pinned):
            return Static, Static(tree)
        if opens and isinstance(tree, opens) and (parts := tree._parts()):
            build, label, tensors = parts
            leaves += tensors
            return build, label, *[Tensor] * len(tensors)
        leaves.append(tree)
        return Tensor
    if kind is tuple:
        label, children = None, tree
    elif kind is TracedNumber or kind in _KINDS:
        leaves.append(tree)
        number_kind: type = tree.kind if kind is TracedNumber else _KINDS[kind]
        return number_kind
    elif floats and kind in FLOATS:
        leaves.append(tree)
        return kind
    elif is_container(tree):
        label, children = opened(tree)
    else:
        return Static, Static(tree)
    if depth > MOST_DEPTH:
        raise ValueError(
            f"Containers may be nested {MOST_DEPTH} deep, and may not hold themselves."
        )
    structure = [kind, label]
    for child in children:
        is_plain = type(child) in PLAIN
        structure.append(
            (type(child), child)
            if is_plain
            else flatten(child, leaves, pinned, floats, opens, depth + 1)
        )
    return tuple(structure)


def unflatten(structure: Any, leaves: Iterator[Any]) -> Any:
    if not isinstance(structure, tuple):
        return next(leaves)
    kind, label, *parts = structure
    if kind in PLAIN:
        return label
    if kind is Static:
        return label.subject
    return closed(kind, label, [unflatten(part, leaves) for part in parts])


def with_floats_fixed(
    structure: Structure, leaves: list[Any], inputs: Container[int]
) -> tuple[Structure, list[Any]]:
    """Move the plain floats into the structure, but for those at the positions in `inputs`."""
    kept, numbered = list[Any](), enumerate(leaves)

    def rebuilt(part: Structure) -> Structure:
        if isinstance(part, tuple):
            return (*part[:2], *map(rebuilt, part[2:]))
        position, leaf = next(numbered)
        if type(leaf) in FLOATS and position not in inputs:
            return Static, Static(leaf)
        kept.append(leaf)
        return part

    return rebuilt(structure), kept


def containers_in(tree: Any) -> Iterator[Any]:
    if is_container(tree):
        yield tree
        for child in opened(tree)[1]:
            yield from containers_in(child)


def parts_of(structure: Any) -> Iterator[Any]:
    """Each leaf's kind and each Static, in order."""
    if not isinstance(structure, tuple):
        yield structure
    elif structure[0] is Static:
        yield structure[1]
    elif structure[0] not in PLAIN:
        for part in structure[2:]:
            yield from parts_of(part)


def identities(tree: Any) -> Structure:
    """Differs once any container in `tree` has been changed."""
    leaves: list[Any] = []
    return flatten(tree, leaves), *map(id, leaves)


def map_tensors(function: Callable[[Tensor], Any], tree: Any) -> Any:
    leaves: list[Any] = []
    structure = flatten(tree, leaves)
    return unflatten(structure, (function(x) if isinstance(x, Tensor) else x for x in leaves))


def as_plain(tree: Any) -> Any:
    """`tree` with the contents of each tensor and run-time number in its place."""
    if type(tree) in PLAIN:
        return tree
    leaves: list[Any] = []
    structure = flatten(tree, leaves)
    contents = (x.tolist() if isinstance(x, Tensor) else _KINDS[type(x)](x) for x in leaves)
    return unflatten(structure, contents) if leaves else tree


def leaves_in(tree: Any) -> list[Any]:
    leaves: list[Any] = []
    flatten(tree, leaves)
    return leaves


def tensors_in(tree: Any) -> list[Tensor]:
    return [leaf for leaf in leaves_in(tree) if isinstance(leaf, Tensor)]


def number_input(number: Any, kind: type) -> Tensor:
    """A Python number as the input of a graph. Nothing writes to it, so it can be shared."""
    return _number_input(struct.pack("d", number) if kind is float else int(number), kind)


@functools.lru_cache(maxsize=1024)
def _number_input(key: Any, kind: type) -> Tensor:
    dtype = DTYPES[kind]
    number = struct.unpack("d", key)[0] if kind is float else convert_number(key, dtype)
    return wrap(Array.copy_of(np.array(number, dtype), dtype))


def as_input(leaf: Any) -> Tensor:
    return leaf if isinstance(leaf, Tensor) else number_input(leaf, _INPUT_KINDS[type(leaf)])
