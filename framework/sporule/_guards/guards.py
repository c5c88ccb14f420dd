"""Pieces of Python state, each of which can tell whether it has changed, and be put back."""

from __future__ import annotations

import operator
import pickle
import types
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from sporule._core.state import FullyGuarded, Versioned

MISSING = object()
PLAIN = (int, float, bool, str, bytes, complex, type(None), range)
MAPPINGS = (dict, types.MappingProxyType)


class _RightOperand:
    def __add__(self, other: Any) -> Any:
        return other


_RIGHT_OPERAND = _RightOperand()


def unwrapped(value: Any) -> Any:
    """What a weak proxy stands for, or None if that is gone. A dead one raises in `isinstance`."""
    if type(value) not in weakref.ProxyTypes:
        return value
    try:
        # Python has no function for this, but a proxy's arithmetic unwraps both operands.
        return weakref.proxy(_RIGHT_OPERAND) + value
    except ReferenceError:
        return None


def is_same(old: Any, new: Any) -> bool:
    if old is new:
        return True
    if type(old) is not type(new):
        return False
    if type(old) is tuple:
        pairs = (map(test, old, new) for test in (operator.is_, is_same))
        return len(old) == len(new) and any(map(all, pairs))
    return type(old) in PLAIN and repr(old) == repr(new)


class Guard:
    """A piece of Python state, and what it held when it was first seen."""

    saved: Any
    title: str
    is_variable = False
    # About how many words a comparison reads.
    cost = 1

    def read(self) -> Any:
        raise NotImplementedError

    def write(self, contents: Any) -> None:
        raise NotImplementedError

    def change(self) -> str | None:
        """What is no longer as it was, in words."""
        return None if is_same(self.saved, self.read()) else self.title

    def changed_parts(self) -> Iterable[Guard]:
        """The smallest guards that have changed, each of which can be put back alone."""
        return [self] if self.change() else []


class BatchedGuards:
    """Many guards, checked without a loop in Python. It may raise a false alarm."""

    def __init__(self, guards: Iterable[Guard]) -> None:
        self.others: list[Guard] = []
        self._sized: list[Any] = []
        items: list[tuple[Any, Any]] = []
        attributes: list[tuple[Any, str]] = []
        for guard in guards:
            if isinstance(guard, Namespace):
                self._sized.append(guard.entries)
                items += [(guard.entries, name) for name in guard.saved]
            elif isinstance(guard, Contents) and type(guard.container) is list:
                self._sized.append(guard.container)
                items += [(guard.container, index) for index in range(len(guard.container))]
            elif isinstance(guard, Item) and guard.is_plainly_there():
                items.append((guard.container, guard.key))
            elif isinstance(guard, Attribute) and guard.saved is not MISSING:
                attributes.append((guard.owner, guard.name))
            else:
                self.others.append(guard)
        self._sizes = list(map(len, self._sized))
        self._readers = [operator.getitem] * len(items) + [getattr] * len(attributes)
        self._owners, self._keys = ([pair[n] for pair in items + attributes] for n in (0, 1))
        self._seen = list(map(operator.call, self._readers, self._owners, self._keys))

    def holds(self) -> bool:
        try:
            found = map(operator.call, self._readers, self._owners, self._keys)
            return [*map(len, self._sized)] == self._sizes and all(
                map(operator.is_, found, self._seen)
            )
        except (LookupError, AttributeError, ValueError):
            return False


class Namespace(Guard):
    """The attributes of an object, a class or a module that have one of `names`."""

    def __init__(self, owner: Any, entries: Mapping[str, Any], names: set[str]) -> None:
        self.owner, self.entries, self.names = owner, entries, names
        self.saved: dict[str, Any] = {}
        self.wants_all = isinstance(owner, FullyGuarded)
        self.count = len(entries)
        self._items: dict[str, Item] = {}

    def change(self) -> str | None:
        entries = self.entries
        for name, old in self.saved.items():
            new = entries.get(name, MISSING)
            if new is not old and not is_same(old, new):
                return f"'{name}'"
        if len(entries) != self.count:
            for name in self._added():
                return f"'{name}'"
            self.count = len(entries)
        return None

    def _added(self) -> list[str]:
        entries = list(self.entries.items())
        return [
            name for name, value in entries if name not in self.saved and self.wants(name, value)
        ]

    def wants(self, name: str, value: Any) -> bool:
        # A Cell's children and Parameters are found by walking, and not by name.
        if name in self.names or (
            issubclass(type(value), Versioned) and isinstance(self.owner, Versioned)
        ):
            return True
        return self.wants_all and not (name in ("_traces", "_dispatch") or name.startswith("__"))

    def changed_parts(self) -> Iterator[Guard]:
        for name in (*self.saved, *self._added()) if self.change() else ():
            if name not in self._items:
                kind = _ClassAttribute if isinstance(self.owner, type) else Item
                item = self._items[name] = kind(self.entries, name, is_attribute=True)
                item.owner, item.saved = self.owner, self.saved.get(name, MISSING)
            yield from self._items[name].changed_parts()


class Item(Guard):
    """One item of a container, or one entry of a namespace."""

    owner: Any

    def __init__(self, container: Any, key: Any, is_attribute: bool = False) -> None:
        self.container, self.key, self.is_attribute = container, key, is_attribute
        self.saved = self.read()
        self.title = repr(key) if is_attribute else f"the item {key!r} of a {_name_of(container)}"

    def read(self) -> Any:
        if isinstance(self.container, MAPPINGS):
            return self.container.get(self.key, MISSING)
        try:
            return self.container[self.key]
        except LookupError:
            return MISSING

    def is_plainly_there(self) -> bool:
        """Whether a subscript finds it, and would not make it if it were gone."""
        return self.read() is not MISSING and not hasattr(self.container, "__missing__")

    def write(self, contents: Any) -> None:
        if contents is MISSING:
            self.container.pop(self.key, None)
        else:
            self.container[self.key] = contents


class _ClassAttribute(Item):
    def write(self, contents: Any) -> None:
        if contents is not MISSING:
            setattr(self.owner, self.key, contents)
        elif self.key in self.container:
            delattr(self.owner, self.key)


def _name_of(subject: Any) -> str:
    return type(subject).__name__


class Reading(Guard):
    """What a function gives. It cannot be put back."""

    def __init__(self, function: Callable[[], Any], title: str) -> None:
        self._function, self.title, self.saved = function, title, function()

    def read(self) -> Any:
        return self._function()


class Attribute(Guard):
    """A closure's cell, or a slot."""

    def __init__(self, owner: Any, name: str, title: str) -> None:
        self.owner, self.name, self.title = owner, name, f"'{title}'"
        self.saved, self.is_variable = self.read(), isinstance(owner, types.CellType)

    def read(self) -> Any:
        try:
            return getattr(self.owner, self.name, MISSING)
        except ValueError:
            return MISSING

    def write(self, contents: Any) -> None:
        if contents is not MISSING:
            setattr(self.owner, self.name, contents)
        elif self.read() is not MISSING:
            delattr(self.owner, self.name)


class Contents(Guard):
    def __init__(self, container: Any) -> None:
        self.container, self.title = container, f"a {_name_of(container)}"
        self.saved, self.members = self.read(), self._members()
        self.cost = 16 * len(self.members)

    def _members(self) -> tuple[Any, ...]:
        container = self.container
        return (
            (*container, *container.values()) if isinstance(container, MAPPINGS) else (*container,)
        )

    def change(self) -> str | None:
        return None if is_same(self.members, self._members()) else self.title

    def read(self) -> Any:
        container = self.container
        if isinstance(container, MAPPINGS):
            return dict(container)
        return frozenset(container) if isinstance(container, set) else tuple(container)

    def write(self, contents: Any) -> None:
        container = self.container
        container.clear()
        (container.update if isinstance(container, set | dict) else container.extend)(contents)


class Elements(Guard):
    title = "a NumPy array"

    def __init__(self, array: Any) -> None:
        self.container, self.saved, self._shape = array, array.tobytes(), array.shape
        self.cost = array.nbytes // 8

    def change(self) -> str | None:
        is_kept = self.container.shape == self._shape and self.read() == self.saved
        return None if is_kept else self.title

    def read(self) -> Any:
        return self.container.tobytes()

    def write(self, contents: bytes) -> None:
        array = self.container
        if array.flags.writeable:
            array[...] = np.ndarray(array.shape, array.dtype, contents)


class RandomState(Guard):
    title = "a random generator's state"

    def __init__(self, generator: Any) -> None:
        self.generator = generator
        self.saved = self.read()

    def read(self) -> bytes:
        generator = self.generator
        if isinstance(generator, np.random.Generator):
            return pickle.dumps(generator.bit_generator.state)
        return pickle.dumps((getattr(generator, "get_state", None) or generator.getstate)())

    def write(self, contents: bytes) -> None:
        generator, saved = self.generator, pickle.loads(contents)
        if isinstance(generator, np.random.Generator):
            generator.bit_generator.state = saved
        else:
            (getattr(generator, "set_state", None) or generator.setstate)(saved)
