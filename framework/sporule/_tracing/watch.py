"""The Python state that a function could read, so that its trace is never used once stale.

From the function, every name that its code mentions is followed through globals, closures,
defaults, attributes and containers, and on through the functions found there. That takes in more
than was really read, which can only cost a needless trace. The same snapshot, compared after
tracing, shows whether the function changed Python state, and can put that state back.
"""

from __future__ import annotations

import collections
import contextlib
import dis
import functools
import os
import random
import sys
import types
import weakref
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np

from sporule._tracing.facts import (
    MAPPINGS,
    PLAIN,
    Attribute,
    Contents,
    Elements,
    Fact,
    Glance,
    Namespace,
    RandomState,
)
from sporule._tracing.state import (
    Observed,
    Uncapturable,
    Unwatched,
    is_library_file,
    mutations,
    settings,
)
from sporule.common._tensor import Tensor

_CONTAINERS = (*MAPPINGS, list, set, collections.deque, bytearray)
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
# Code that uses one of these can read an attribute whose name it does not mention.
_REFLECTION = frozenset(
    {"getattr", "hasattr", "setattr", "vars", "__dict__", "attrgetter", "globals"}
)
_ADVANCING = frozenset({"next", "__next__", "islice", "send"})
# Without a seed, these ask the system for one.
_SEEDING = frozenset({"default_rng", "SystemRandom", "secrets", "urandom", "uuid4"})
_MOST_OBJECTS = 1_000_000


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


def _may_change(array: Any) -> bool:
    """A read-only view changes with the array that it views."""
    return isinstance(array, np.ndarray) and (array.flags.writeable or _may_change(array.base))


class Watch:
    """A snapshot of what can be reached from `roots`."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self._stamp = mutations[0]
        self._each_call: list[Fact] = []
        # These can change only when the count of mutations does.
        self._observed: list[Fact] = [Contents(settings)]
        self._glance: Glance | None = None
        # Drawing makes a function uncapturable, so these matter only while tracing.
        self._while_tracing: list[Fact] = []
        self._names = {"construct", "bprop"}
        self._reflects = self._catches = False
        # Modules that the code imports, and that cannot be watched until it has.
        self._unloaded: list[str] = []
        self.reached: dict[int, Any] = {}
        self._objects: list[Namespace] = []
        self._globals: dict[int, Namespace] = {}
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
        if self._iterators and not self._names.isdisjoint(_ADVANCING):
            raise Uncapturable("it may advance an iterator that outlives the call")
        # A data set's threads may draw meanwhile, so only code that could is suspected of it.
        if id(np.random) in self.reached or (id(np) in self.reached and "random" in self._names):
            self._while_tracing.append(RandomState(np.random))
        if id(random) in self.reached:
            self._while_tracing.append(RandomState(random))

    def holds(self) -> bool:
        if self._unloaded and any(name in sys.modules for name in self._unloaded):
            return False
        glance = self._glance
        if glance is None or not glance.holds():
            if any(fact.change() for fact in self._each_call):
                return False
            glance = self._glance = Glance(self._each_call)
        for fact in glance.others:
            if fact.change():
                return False
        stamp = mutations[0]
        if stamp != self._stamp:
            if any(fact.change() for fact in self._observed):
                return False
            self._stamp = stamp
        return True

    @contextlib.contextmanager
    def refusing_entropy(self) -> Iterator[None]:
        """A generator made inside the function leaves no state, so its seeding is listened for."""
        # A RandomState asks the system even when it is given a seed.
        if self._names.isdisjoint(_SEEDING) or "RandomState" in self._names or sys.getprofile():
            yield
            return
        seedings = []

        def listen(frame: Any, event: str, called: Any) -> None:
            if called is os.urandom:
                seedings.append(event)

        sys.setprofile(listen)
        try:
            yield
        finally:
            sys.setprofile(None)
        if seedings:
            raise Uncapturable("it draws from a random generator that has no seed")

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

    def _follow(self, namespace: Namespace) -> None:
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
        if type(subject) in PLAIN or type(subject) is Tensor or id(subject) in self.reached:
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
            if _may_change(subject) and not subject.dtype.hasobject:
                self._each_call.append(Elements(subject))
        elif isinstance(subject, _GENERATORS):
            self._while_tracing.append(RandomState(subject))
        else:
            yield from self._instance(subject)

    def _instance(self, subject: Any) -> Iterator[Any]:
        if isinstance(subject, _CONTAINERS):
            self._each_call.append(contents := Contents(subject))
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
                    self._each_call.append(slot := Attribute(subject, name, name))
                    yield slot.saved
        yield from self._class(type(subject))

    def _attributes(self, owner: Any, facts: list[Fact]) -> None:
        self._objects.append(namespace := Namespace(owner, vars(owner), self._names))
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
                self._objects.append(Namespace(base, vars(base), self._names))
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
                self._globals[id(scope)] = Namespace(None, scope, set())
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
            variable = Attribute(cell, "cell_contents", name)
            if name != "__class__":
                self._each_call += [variable] * (not is_library)
                yield variable.saved
        yield from (function.__defaults__, *(function.__kwdefaults__ or {}).values())
