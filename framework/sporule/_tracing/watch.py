"""The Python state that a function could read, so that its trace is never used once stale.

From the function, every name that its code mentions is followed through globals, closures,
defaults, attributes and containers, and on through the functions found there. That takes in more
than was really read, which can only cost a needless trace. The same snapshot, compared after
tracing, shows whether the function changed Python state, and can put that state back.
"""

from __future__ import annotations

import collections
import dis
import functools
import operator
import os
import pickle
import random
import sys
import types
import weakref
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from sporule._tracing.state import (
    Observed,
    Transparent,
    Uncapturable,
    Unwatched,
    is_library_file,
    mutations,
    settings,
)
from sporule.common._tensor import Tensor

MISSING = object()
_PLAIN = (int, float, bool, str, bytes, complex, type(None), range)
_MAPPINGS = (dict, types.MappingProxyType)
_CONTAINERS = (*_MAPPINGS, list, set, collections.deque, bytearray)
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
# Code that uses one of these can read an attribute whose name it does not mention.
_REFLECTION = frozenset(
    {"getattr", "hasattr", "setattr", "vars", "__dict__", "attrgetter", "globals"}
)
_MOST_OBJECTS = 1_000_000


def is_same(old: Any, new: Any) -> bool:
    if old is new:
        return True
    if type(old) is not type(new):
        return False
    if type(old) is tuple:
        return len(old) == len(new) and all(map(is_same, old, new))
    return type(old) in _PLAIN and repr(old) == repr(new)


class Fact:
    """A piece of Python state, and what it held when it was first seen."""

    saved: Any
    title: str
    is_variable = False

    def read(self) -> Any:
        raise NotImplementedError

    def write(self, contents: Any) -> None:
        raise NotImplementedError

    def change(self) -> str | None:
        """What is no longer as it was, in words."""
        return None if is_same(self.saved, self.read()) else self.title


class _Glance:
    """Many facts in a form that is checked without a loop in Python. It may raise a false alarm."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        self.others: list[Fact] = []
        self._sized: list[Any] = []
        items: list[tuple[Any, Any]] = []
        attributes: list[tuple[Any, str]] = []
        for fact in facts:
            if isinstance(fact, _Namespace):
                self._sized.append(fact.entries)
                items += [(fact.entries, name) for name in fact.saved]
            elif isinstance(fact, _Contents) and type(fact.container) is list:
                self._sized.append(fact.container)
                items += [(fact.container, index) for index in range(len(fact.container))]
            elif isinstance(fact, _Attribute) and fact.saved is not MISSING:
                attributes.append((fact.owner, fact.name))
            else:
                self.others.append(fact)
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


class _Namespace(Fact):
    """The attributes of an object, a class or a module that have one of `names`."""

    def __init__(self, owner: Any, entries: Mapping[str, Any], names: set[str]) -> None:
        self.owner, self.entries, self.names = owner, entries, names
        self.saved: dict[str, Any] = {}
        self.wants_all = isinstance(owner, Transparent)
        self.count = len(entries)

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
        is_part = isinstance(self.owner, Observed) and isinstance(value, Observed)
        is_hidden = name == "_traces" or name.startswith("__")
        return is_part or (self.wants_all and not is_hidden) or name in self.names

    def read(self) -> dict[str, Any]:
        names = [*self.saved, *self._added()]
        return {name: self.entries[name] for name in names if name in self.entries}

    def write(self, contents: dict[str, Any]) -> None:
        for name, value in (dict.fromkeys(self.read(), MISSING) | contents).items():
            if isinstance(self.entries, dict):
                self.entries[name] = value
                if value is MISSING:
                    del self.entries[name]
            elif value is MISSING:
                delattr(self.owner, name)
            elif self.entries.get(name, MISSING) is not value:
                setattr(self.owner, name, value)


class _Attribute(Fact):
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


class _Contents(Fact):
    def __init__(self, container: Any) -> None:
        self.container, self.title = container, f"a {type(container).__name__}"
        self.saved, self.members = self.read(), self._members()

    def _members(self) -> tuple[Any, ...]:
        container = self.container
        return (
            (*container, *container.values()) if isinstance(container, _MAPPINGS) else (*container,)
        )

    def change(self) -> str | None:
        return None if is_same(self.members, self._members()) else self.title

    def read(self) -> Any:
        container = self.container
        if isinstance(container, _MAPPINGS):
            return dict(container)
        return frozenset(container) if isinstance(container, set) else tuple(container)

    def write(self, contents: Any) -> None:
        container = self.container
        container.clear()
        (container.update if isinstance(container, set | dict) else container.extend)(contents)


class _Elements(Fact):
    title = "a NumPy array"

    def __init__(self, array: Any) -> None:
        self.array, self.saved = array, array.tobytes()

    def change(self) -> str | None:
        return None if self.read() == self.saved else self.title

    def read(self) -> Any:
        return self.array.tobytes()

    def write(self, contents: bytes) -> None:
        self.array[...] = np.ndarray(self.array.shape, self.array.dtype, contents)


class _RandomState(Fact):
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


@functools.lru_cache(maxsize=4096)
def _names_in(code: types.CodeType) -> frozenset[str]:
    inner = (_names_in(item) for item in code.co_consts if isinstance(item, types.CodeType))
    # pytest gives its own helpers names that no program could use.
    return frozenset(filter(str.isidentifier, code.co_names)).union(*inner)


@functools.lru_cache(maxsize=4096)
def _imports_and_handlers(code: types.CodeType) -> tuple[frozenset[str], bool]:
    """The modules that the code imports by their full names, and whether it has a `try`."""
    steps = list(dis.get_instructions(code))
    counts = collections.Counter(step.opname for step in steps)
    modules = frozenset(step.argval for step in steps if step.opname == "IMPORT_NAME")
    inner = [_imports_and_handlers(x) for x in code.co_consts if isinstance(x, types.CodeType)]
    catches = counts["PUSH_EXC_INFO"] > counts["WITH_EXCEPT_START"]
    return modules.union(*(x for x, _ in inner)), catches or any(x for _, x in inner)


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
        self._each_call: list[Fact] = []
        # These can change only when the count of mutations does.
        self._observed: list[Fact] = [_Contents(settings)]
        self._glance: _Glance | None = None
        # Drawing makes a function uncapturable, so these matter only while tracing.
        self._while_tracing: list[Fact] = []
        self._names = {"construct", "bprop"}
        self._reflects = self._catches = False
        # Modules that the code imports, and that cannot be watched until it has.
        self._unloaded: list[str] = []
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
        # A data set's threads may draw meanwhile, so only code that could is suspected of it.
        if id(np.random) in self.reached or (id(np) in self.reached and "random" in self._names):
            self._while_tracing.append(_RandomState(np.random))
        if id(random) in self.reached:
            self._while_tracing.append(_RandomState(random))

    def holds(self) -> bool:
        if self._unloaded and any(name in sys.modules for name in self._unloaded):
            return False
        glance = self._glance
        if glance is None or not glance.holds():
            if any(fact.change() for fact in self._each_call):
                return False
            glance = self._glance = _Glance(self._each_call)
        for fact in glance.others:
            if fact.change():
                return False
        stamp = mutations[0]
        if stamp != self._stamp:
            if any(fact.change() for fact in self._observed):
                return False
            self._stamp = stamp
        return True

    def _facts(self) -> list[Fact]:
        return [*self._each_call, *self._observed, *self._while_tracing]

    def change(self) -> str | None:
        """The first thing that makes the snapshot stale, in words."""
        return next(
            filter(None, (fact.change() for fact in self._each_call + self._observed)), None
        )

    def undo(self) -> str | None:
        """Put back whatever has changed, and say what the first such thing was."""
        first = next(filter(None, (fact.change() for fact in self._facts())), None)
        if first:
            self.take_changes()
        return first

    def take_changes(self) -> dict[Fact, Any]:
        """Put back whatever has changed, and give what it had become."""
        changes = {}
        for fact in self._facts():
            if fact.change():
                changes[fact] = fact.read()
                fact.write(fact.saved)
        return changes

    @property
    def needs_rewriting(self) -> bool:
        """Whether the code may do what a plain trace would miss: print, or catch an error."""
        return self._catches or any("print" in scope.names for scope in self._globals.values())

    def _follow(self, namespace: _Namespace) -> None:
        owner = namespace.owner
        if self._reflects and owner is not None:
            namespace.wants_all = not (isinstance(owner, type) and _is_library(owner))
        # Python's own collections keep their members in attributes that users never name.
        namespace.wants_all |= isinstance(owner, Collection) and not isinstance(owner, Observed)
        for name, value in list(namespace.entries.items()):
            if name not in namespace.saved and namespace.wants(name, value):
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
        elif isinstance(subject, weakref.ref):
            yield subject()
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
            yield from contents.members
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

    def _attributes(self, owner: Any, facts: list[Fact]) -> None:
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
            if not names.isdisjoint({"environ", "getenv"}):
                yield os.environ
            imported, catches = _imports_and_handlers(code)
            self._catches |= catches
            self._unloaded += [name for name in imported if name not in sys.modules]
            yield from map(sys.modules.get, imported)
            if any(not name.startswith("_") for name in vars(function)):
                self._attributes(function, self._each_call)
        for name, cell in zip(code.co_freevars, function.__closure__ or ()):
            variable = _Attribute(cell, "cell_contents", name)
            if name != "__class__":
                self._each_call += [variable] * (not is_library)
                yield variable.saved
        yield from (function.__defaults__, *(function.__kwdefaults__ or {}).values())
