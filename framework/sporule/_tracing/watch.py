"""The Python state that a function could read, so that its trace is never used once stale.

From the function, every name that its code mentions is followed through globals, closures,
defaults, attributes and containers, and on through the functions found there. That takes in more
than was really read, which can only cost a needless trace. The same snapshot, compared after
tracing, shows whether the function changed Python state, and can put that state back.
"""

from __future__ import annotations

import collections
import functools
import random
import sys
import types
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol

import numpy as np

from sporule._tracing.state import Observed, Uncapturable, Unwatched, is_library_file, mutations
from sporule.common._tensor import Tensor

_MISSING = object()
_PLAIN = (int, float, bool, str, bytes, complex, type(None), range)
_CONTAINERS = (list, dict, set, collections.deque, bytearray)
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
# Code that uses one of these can read an attribute whose name it does not mention.
_REFLECTION = frozenset({"getattr", "setattr", "vars", "__dict__", "attrgetter", "globals"})
_MOST_OBJECTS = 1_000_000


def _same(old: Any, new: Any) -> bool:
    if old is new:
        return True
    if type(old) is not type(new):
        return False
    if type(old) is tuple:
        return len(old) == len(new) and all(map(_same, old, new))
    return type(old) in _PLAIN and repr(old) == repr(new)


class _Fact(Protocol):
    def change(self) -> str | None:
        """What is no longer as it was, in words."""

    def restore(self) -> None: ...


class _Namespace:
    """The attributes of an object, a class or a module that have one of `names`."""

    def __init__(self, owner: Any, entries: Mapping[str, Any], names: set[str]) -> None:
        self.owner, self.entries, self.names = owner, entries, names
        self.saved: dict[str, Any] = {}
        self.count = len(entries)

    def change(self) -> str | None:
        entries = self.entries
        for name, old in self.saved.items():
            new = entries.get(name, _MISSING)
            if new is not old and not _same(old, new):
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
        is_part = isinstance(self.owner, Observed) and isinstance(value, Observed)
        return is_part or name in self.names

    def restore(self) -> None:
        for name, old in (dict.fromkeys(self._added(), _MISSING) | self.saved).items():
            if isinstance(self.entries, dict):
                self.entries[name] = old
                if old is _MISSING:
                    del self.entries[name]
            elif old is _MISSING:
                delattr(self.owner, name)
            elif self.entries.get(name, _MISSING) is not old:
                setattr(self.owner, name, old)


class _Attribute:
    """A closure's cell, or a slot."""

    def __init__(self, owner: Any, name: str, title: str) -> None:
        self.owner, self.name, self.title = owner, name, title
        self.saved = self._read()

    def _read(self) -> Any:
        try:
            return getattr(self.owner, self.name, _MISSING)
        except ValueError:
            return _MISSING

    def change(self) -> str | None:
        return None if _same(self.saved, self._read()) else f"'{self.title}'"

    def restore(self) -> None:
        if self.saved is _MISSING:
            delattr(self.owner, self.name)
        else:
            setattr(self.owner, self.name, self.saved)


class _Contents:
    def __init__(self, container: Any) -> None:
        self.container = container
        self.saved = self._read()

    def _read(self) -> tuple[Any, ...]:
        container = self.container
        return (*container, *container.values()) if isinstance(container, dict) else (*container,)

    def change(self) -> str | None:
        return None if _same(self.saved, self._read()) else f"a {type(self.container).__name__}"

    def restore(self) -> None:
        container, half = self.container, len(self.saved) // 2
        container.clear()
        if isinstance(container, dict):
            container.update(dict(zip(self.saved[:half], self.saved[half:])))
        else:
            (container.update if isinstance(container, set) else container.extend)(self.saved)


class _Elements:
    def __init__(self, array: Any) -> None:
        self.array, self.saved = array, array.tobytes()

    def change(self) -> str | None:
        return None if self.array.tobytes() == self.saved else "a NumPy array"

    def restore(self) -> None:
        self.array[...] = np.ndarray(self.array.shape, self.array.dtype, self.saved)


class _RandomState:
    def __init__(self, generator: Any) -> None:
        self.generator = generator
        self.saved = self._read()

    def _read(self) -> Any:
        generator = self.generator
        if isinstance(generator, np.random.Generator):
            return generator.bit_generator.state
        return (getattr(generator, "get_state", None) or generator.getstate)()

    def change(self) -> str | None:
        try:
            np.testing.assert_equal(self._read(), self.saved)
        except AssertionError:
            return "a random generator's state"
        return None

    def restore(self) -> None:
        generator = self.generator
        if isinstance(generator, np.random.Generator):
            generator.bit_generator.state = self.saved
        else:
            (getattr(generator, "set_state", None) or generator.setstate)(self.saved)


@functools.lru_cache(maxsize=4096)
def _names_in(code: types.CodeType) -> frozenset[str]:
    inner = (_names_in(item) for item in code.co_consts if isinstance(item, types.CodeType))
    return frozenset(code.co_names).union(*inner)


def _is_library(subject: type | types.ModuleType) -> bool:
    module = sys.modules.get(subject.__module__) if isinstance(subject, type) else subject
    if module is None or module.__name__ == "__main__":
        return False
    path = getattr(module, "__file__", None)
    return is_library_file(path) if path else module.__name__ in sys.builtin_module_names


class Watch:
    """A snapshot of what can be reached from `roots`."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self._stamp = mutations[0]
        self._each_call: list[_Fact] = []
        # These can change only when the count of mutations does.
        self._observed: list[_Fact] = []
        # Drawing makes a function uncapturable, so these matter only while tracing.
        self._while_tracing: list[_Fact] = []
        self._names = {"construct", "bprop"}
        self._reflects = False
        self.reached: dict[int, Any] = {}
        self._objects: list[_Namespace] = []
        self._globals: dict[int, _Namespace] = {}
        self._classes: set[type] = set()
        self._iterators: list[Any] = []
        self._pending = list(roots)
        while self._pending:
            while self._pending:
                self._visit(self._pending.pop())
            for namespace in self._objects:
                self._follow(namespace)
            for namespace in self._globals.values():
                self._follow(namespace)
        if self._iterators and "next" in self._names:
            raise Uncapturable("it may advance an iterator that outlives the call")
        self._while_tracing += map(_RandomState, (np.random, random))

    def holds(self) -> bool:
        for fact in self._each_call:
            if fact.change():
                return False
        stamp = mutations[0]
        if stamp != self._stamp:
            if any(fact.change() for fact in self._observed):
                return False
            self._stamp = stamp
        return True

    def undo(self) -> str | None:
        """Put back whatever has changed, and say what the first such thing was."""
        first = None
        for fact in (*self._each_call, *self._observed, *self._while_tracing):
            if change := fact.change():
                first = first or change
                fact.restore()
        return first

    def _follow(self, namespace: _Namespace) -> None:
        is_instance = not isinstance(namespace.owner, type | types.ModuleType | None)
        for name, value in list(namespace.entries.items()):
            wanted = (self._reflects and is_instance) or namespace.wants(name, value)
            if wanted and name not in namespace.saved:
                namespace.saved[name] = value
                self._pending.append(value)

    def _visit(self, subject: Any) -> None:
        if type(subject) in _PLAIN or type(subject) is Tensor or id(subject) in self.reached:
            return
        self.reached[id(subject)] = subject
        if len(self.reached) > _MOST_OBJECTS:
            raise Uncapturable(f"it can reach more than {_MOST_OBJECTS:,} Python objects")
        self._pending += self._parts(subject)

    def _parts(self, subject: Any) -> Iterator[Any]:
        if isinstance(subject, types.FunctionType):
            yield from self._function(subject)
        elif isinstance(subject, types.MethodType | types.BuiltinMethodType):
            yield from (subject.__self__, getattr(subject, "__func__", None))
        elif isinstance(subject, functools.partial):
            yield from (subject.func, subject.args, subject.keywords)
        elif isinstance(subject, property):
            yield from (subject.fget, subject.fset)
        elif isinstance(subject, staticmethod | classmethod):
            yield subject.__func__
        elif isinstance(subject, type):
            yield from self._class(subject)
            yield from (vars(base).get("__init__") for base in subject.__mro__)
        elif isinstance(subject, types.ModuleType):
            if not _is_library(subject):
                self._attributes(subject, self._each_call)
        elif isinstance(subject, np.ndarray):
            if subject.flags.writeable and not subject.dtype.hasobject:
                self._each_call.append(_Elements(subject))
        elif isinstance(subject, _GENERATORS):
            self._while_tracing.append(_RandomState(subject))
        else:
            yield from self._instance(subject)

    def _instance(self, subject: Any) -> Iterator[Any]:
        if isinstance(subject, _CONTAINERS):
            self._each_call.append(contents := _Contents(subject))
            yield from contents.saved
        elif isinstance(subject, tuple | frozenset):
            yield from subject
        elif isinstance(subject, Iterator):
            self._iterators.append(subject)
        if isinstance(subject, Unwatched):
            return
        if isinstance(getattr(subject, "__dict__", None), dict):
            observed = isinstance(subject, Observed)
            self._attributes(subject, self._observed if observed else self._each_call)
        for base in type(subject).__mro__:
            for name, member in vars(base).items():
                if isinstance(member, types.MemberDescriptorType) and not _is_library(base):
                    self._each_call.append(slot := _Attribute(subject, name, name))
                    yield slot.saved
        yield from self._class(type(subject))

    def _attributes(self, owner: Any, facts: list[_Fact]) -> None:
        self._objects.append(namespace := _Namespace(owner, vars(owner), self._names))
        facts.append(namespace)

    def _class(self, kind: type) -> Iterator[Any]:
        for base in kind.__mro__:
            if base in self._classes:
                continue
            self._classes.add(base)
            if not _is_library(base):
                self._attributes(base, self._each_call)
                for name, member in vars(base).items():
                    if name.startswith("__") and callable(member) and name != "__init__":
                        yield member
            elif issubclass(base, Observed):
                # Our own methods stay as they are, but they say which attributes are read.
                self._objects.append(_Namespace(base, vars(base), self._names))
                self._names.update(vars(base).get("_always_read", ()))

    def _function(self, function: types.FunctionType) -> Iterator[Any]:
        code = function.__code__
        names, is_library = _names_in(code), is_library_file(code.co_filename)
        if not is_library or function.__module__.startswith("sporule.nn."):
            self._names |= names
        if not is_library:
            self._reflects |= not names.isdisjoint(_REFLECTION)
            scope = function.__globals__
            if id(scope) not in self._globals:
                self._globals[id(scope)] = _Namespace(None, scope, set())
                self._each_call.append(self._globals[id(scope)])
            self._globals[id(scope)].names.update(names)
            if any(not name.startswith("_") for name in vars(function)):
                self._attributes(function, self._each_call)
        for name, cell in zip(code.co_freevars, function.__closure__ or ()):
            variable = _Attribute(cell, "cell_contents", name)
            if name != "__class__":
                self._each_call += [variable] * (not is_library)
                yield variable.saved
        yield from (function.__defaults__, *(function.__kwdefaults__ or {}).values())
