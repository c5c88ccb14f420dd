"""Finds the Python state that a function could read.

From the function, every name that its code mentions is followed through globals, closures,
defaults and attributes, and on through the functions found there. Containers and arrays are
followed as far as the code's uses of them go. That takes in more than was really read, which can
only cost a needless trace.
"""

from __future__ import annotations

import collections
import contextvars
import functools
import inspect
import os
import random
import sys
import types
import weakref
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np

from sporule._core.frames import is_library_file
from sporule._core.graph_breaks import GraphBreak
from sporule._core.state import Unguarded, Versioned, settings
from sporule._core.tensor import Tensor
from sporule._guards.code import CodeSummary, digest_of, identity_of
from sporule._guards.guards import (
    MAPPINGS,
    MISSING,
    PLAIN,
    Attribute,
    Contents,
    Elements,
    Guard,
    Item,
    Namespace,
    RandomState,
    Reading,
    unwrapped,
)
from sporule._guards.library_objects import (
    SHARED_STATE,
    guards_behind_methods,
    is_numba_function,
    refuse_changes,
)
from sporule._guards.uses import ANY, Action, Demand, Route, summary_of
from sporule._source import lookup

_CONTAINERS = (*MAPPINGS, list, set, collections.deque, bytearray)
# An item of one of these can be guarded alone.
_SIMPLE = (*MAPPINGS, collections.OrderedDict, collections.defaultdict, list, tuple)
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
# Code that uses one of these can get at an attribute whose name it does not mention.
_LOOKING_UP = frozenset({"getattr", "hasattr"})
_SETTING = frozenset({"setattr", "delattr", "__setattr__", "vars", "__dict__", "globals"})
_REFLECTION = frozenset({"setattr", "vars", "__dict__", "attrgetter", "globals"})
_EVALUATING = frozenset({"locals", "eval", "exec"})
_ADVANCING = frozenset({"next", "__next__", "islice", "send"})
_MOST_OBJECTS = 1_000_000
_LONGEST_ROUTE = 8
# Comparing a sequence this short costs less than finding out how it is used.
_FEW_MEMBERS = 32

Found = tuple[Any, Route]


def _is_library(subject: type | types.ModuleType) -> bool:
    module = sys.modules.get(subject.__module__) if isinstance(subject, type) else subject
    if module is None or module.__name__ == "__main__":
        return False
    path = getattr(module, "__file__", None)
    return is_library_file(path) if path else module.__name__ in sys.builtin_module_names


def _may_change(array: Any) -> bool:
    """A read-only view changes with the array that it views."""
    return isinstance(array, np.ndarray) and (array.flags.writeable or _may_change(array.base))


class GuardCollector:
    """The guards on what `roots` can reach. `code` is shared by the searches of one trace."""

    def __init__(self, roots: Iterable[Found], code: CodeSummary) -> None:
        self.code = code
        self.each_call: list[Guard] = []
        # These can change only when the count of mutations does.
        self.observed: list[Guard] = [context := Contents(settings)]
        context.title = "the context"
        # Drawing breaks a graph, so these matter only while tracing.
        self.while_tracing: list[Guard] = []
        self.names = {"construct", "bprop"}
        self.reflects = self.catches = self.compares_identity = False
        # Modules that the code imports, and that cannot be guarded until it has.
        self.unloaded: list[str] = []
        self.reached: dict[int, Any] = {}
        self.tensors: dict[int, Tensor] = {}
        self.globals: dict[int, Namespace] = {}
        self._objects: list[Namespace] = []
        self._classes: set[type] = set()
        self._slots: dict[type, list[str]] = {}
        self._iterators: list[Any] = []
        self._opaque: list[Any] = []
        self._shared_state: list[Found] = []
        # Each container's and array's routes, and its guards by key. The whole has the key ANY.
        self._routes: dict[int, set[Route]] = {}
        self._parts: dict[int, dict[Any, Guard]] = {}
        self._partly_read: list[Found] = []
        self._followed: set[tuple[int, Route, Any]] = set()
        self._pending = list(roots)
        self._search()
        for parts in self._parts.values():
            self.each_call += [parts[ANY]] if ANY in parts else parts.values()
        for subject in self._opaque:
            self.each_call += guards_behind_methods(subject, self.names)
        for subject, route in self._shared_state:
            if route is not None:
                refuse_changes(subject, code.uses.demand(route))
        if self._iterators and not self.names.isdisjoint(_ADVANCING):
            raise GraphBreak("it may advance an iterator that outlives the call")
        # A data set's threads may draw meanwhile, so only code that could is suspected of it.
        if id(np.random) in self.reached or (id(np) in self.reached and "random" in self.names):
            self.while_tracing.append(RandomState(np.random))
        if id(random) in self.reached:
            self.while_tracing.append(RandomState(random))

    def may_write(self, guard: Guard) -> bool:
        """Whether the code has any way to change what a guard covers."""
        if isinstance(guard, Attribute):
            return self.code.may_set(guard.title.strip("'"))
        if isinstance(guard, Item) and guard.is_attribute:
            return self.code.may_set(guard.key)
        if isinstance(guard, Contents) and guard.container is settings:
            return not self.names.isdisjoint({"set_context", "set_device"})
        if isinstance(guard, Item | Contents | Elements):
            key = guard.key if isinstance(guard, Item) else ANY
            demands = [self._demand(guard.container, x) for x in self._routes[id(guard.container)]]
            # An array's item may be a view, through which the array is written.
            has_views = isinstance(guard, Elements) and any(demand.keys for demand in demands)
            return has_views or any(demand.may_write(key) for demand in demands)
        return True

    def _search(self) -> None:
        """Data comes last in each round, when as much as possible is known of its uses."""
        while self._pending:
            while self._pending:
                self._visit(*self._pending.pop())
            for namespace in (*self._objects, *self.globals.values()):
                self._follow(namespace)
            if not self._pending:
                self._partly_read = [x for x in self._partly_read if not self._read(*x)]

    def _follow(self, namespace: Namespace) -> None:
        owner = namespace.owner
        if self.reflects and owner is not None:
            namespace.wants_all = not (isinstance(owner, type) and _is_library(owner))
        # Python's own collections keep their members in attributes that users never name.
        namespace.wants_all |= isinstance(owner, Collection) and not isinstance(owner, Versioned)
        for name, value in list(namespace.entries.items()):
            if name not in namespace.saved and namespace.wants(name, value):
                namespace.saved[name] = value
                self._pending.append((value, None if namespace.wants_all else (name,)))
                is_method = isinstance(owner, type) and type(value) is types.FunctionType
                self.code.holders[name].append(value.__get__(owner) if is_method else value)

    def _visit(self, subject: Any, route: Route) -> None:
        subject = unwrapped(subject)
        kind = type(subject)
        if kind is Tensor:
            self.tensors[id(subject)] = subject
        if kind in PLAIN or kind is Tensor:
            return
        if isinstance(subject, (*_CONTAINERS, tuple, np.ndarray)):
            self._hold(subject, route)
        elif isinstance(subject, SHARED_STATE):
            self._shared_state.append((subject, route))
        if id(subject) in self.reached:
            return
        self.reached[id(subject)] = subject
        if len(self.reached) > _MOST_OBJECTS:
            raise GraphBreak(f"it can reach more than {_MOST_OBJECTS:,} Python objects")
        if isinstance(subject, types.FunctionType):
            self._pending += self._function(subject)
        else:
            self._pending += ((part, None) for part in self._parts_of(subject))

    def _hold(self, data: Any, route: Route) -> None:
        # The user's own `__getitem__` may read anything.
        is_lost = inspect.isfunction(getattr(type(data), "__getitem__", None))
        is_lost |= len(route or ()) > _LONGEST_ROUTE
        route = None if is_lost else route
        routes = self._routes.setdefault(id(data), set())
        if route in routes or None in routes:
            return
        routes.add(route)
        if route is None or (type(data) in (list, tuple) and len(data) <= _FEW_MEMBERS):
            self._read_whole(data, route)
        else:
            self._partly_read.append((data, route))

    def _demand(self, data: Any, route: Route) -> Demand:
        """What the uses along a route come to for this kind of data."""
        demand, fields = self.code.uses.demand(route), getattr(type(data), "_fields", ())
        if any(hasattr(type(data), name) and name not in fields for name in demand.members):
            return demand._replace(action=Action.ESCAPE)
        if isinstance(data, np.ndarray) and demand.action in (Action.TEST, Action.ITERATE):
            # An array's truth is its contents, and its rows are views through which it is written.
            action = Action.READ if demand.action is Action.TEST else Action.ESCAPE
            return demand._replace(action=action)
        return demand

    def _read(self, data: Any, route: Route) -> bool:
        """Take in what the code uses of `data`, and say whether that is all of it."""
        demand, parts = self._demand(data, route), self._parts.setdefault(id(data), {})
        is_sequence = type(data) in (list, tuple)
        by_key = type(data) in _SIMPLE and not (is_sequence and demand.replaced)
        # `"a" in data` looks for a member of a sequence, and not for a key.
        by_key &= not is_sequence or all(isinstance(key, int) for key in demand.keys)
        if demand.is_whole or ((demand.keys or demand.members) and not by_key):
            is_lost = demand.action >= Action.READ
            self._read_whole(data, None if is_lost else route, demand.members)
            return is_lost
        if demand.action >= Action.MEASURE and _measure not in parts:
            parts[_measure] = Reading(functools.partial(_measure, data), "the size of a container")
        for key in demand.keys:
            if (id(data), route, key) not in self._followed:
                self._followed.add((id(data), route, key))
                item = parts.get(key) or parts.setdefault(key, Item(data, key))
                self._pending.append((item.saved, route and (*route, key)))
        return False

    def _read_whole(self, data: Any, route: Route, attributes: Collection[str] = ()) -> None:
        parts = self._parts.setdefault(id(data), {})
        if isinstance(data, np.ndarray):
            if ANY not in parts and _may_change(data) and not data.dtype.hasobject:
                parts[ANY] = Elements(data)
            return
        if ANY not in parts and not isinstance(data, tuple):
            parts[ANY] = Contents(data)
        members = data if isinstance(data, tuple) else vars(parts[ANY])["members"]
        keys = getattr(type(data), "_fields", [ANY] * len(members))
        if isinstance(data, MAPPINGS):
            # The members are the keys, and then the values.
            own = members[: len(members) // 2]
            keys = [*(ANY for _ in own), *own]
        for key, member in zip(keys, members):
            if type(member) not in PLAIN:
                self._follow_member(member, route, key, attributes)

    def _follow_member(
        self, member: Any, route: Route, key: Any, attributes: Collection[str]
    ) -> None:
        """A named tuple's field, or an item of a dict with `__getattr__`, is an attribute too."""
        routes = [route and (*route, ANY)]
        if type(key) is str and key in attributes:
            routes.append((key,))
        for inner in routes:
            if (id(member), inner, ANY) not in self._followed:
                self._followed.add((id(member), inner, ANY))
                self._pending.append((member, inner))

    def _parts_of(self, subject: Any) -> Iterator[Any]:
        if isinstance(subject, types.MethodType | types.BuiltinMethodType):
            yield from (subject.__self__, getattr(subject, "__func__", None))
            self.names.add(getattr(subject, "__name__", ""))
        elif isinstance(subject, functools.partial):
            yield from (subject.func, subject.args, subject.keywords)
        elif isinstance(subject, weakref.ref):
            yield subject()
        elif isinstance(subject, property):
            yield from (subject.fget, subject.fset)
        elif isinstance(subject, functools.cached_property):
            self.code.stored.add(subject.attrname or "")
            yield subject.func
        elif isinstance(subject, staticmethod | classmethod):
            yield subject.__func__
        elif isinstance(subject, type):
            yield from self._class(subject)
            yield from (vars(base).get("__init__") for base in subject.__mro__)
        elif isinstance(subject, types.ModuleType):
            if not _is_library(subject):
                self._attributes(subject, self.each_call)
        elif isinstance(subject, _GENERATORS):
            self.while_tracing.append(RandomState(subject))
        elif isinstance(subject, contextvars.ContextVar):
            current = Reading(functools.partial(subject.get, MISSING), f"'{subject.name}'")
            self.each_call.append(current)
            yield current.saved
        elif not isinstance(subject, np.ndarray):
            yield from self._instance(subject)

    def _instance(self, subject: Any) -> Iterator[Any]:
        if isinstance(subject, frozenset):
            yield from subject
        elif isinstance(subject, Iterator):
            self._iterators.append(subject)
        if isinstance(subject, Unguarded) or is_numba_function(subject):
            return
        if isinstance(getattr(subject, "__dict__", None), dict):
            observed = isinstance(subject, Versioned)
            self._attributes(subject, self.observed if observed else self.each_call)
            if not observed:
                self._opaque.append(subject)
        if (kind := type(subject)) not in self._slots:
            self._slots[kind] = [
                name
                for base in kind.__mro__
                for name, member in vars(base).items()
                if type(member) is types.MemberDescriptorType and not _is_library(base)
            ]
        for name in self._slots[kind]:
            self.each_call.append(slot := Attribute(subject, name, name))
            self.code.holders[name].append(slot.saved)
            self._pending.append((slot.saved, (name,)))
        if kind not in self._classes:
            yield from self._class(kind)

    def _attributes(self, owner: Any, guards: list[Guard]) -> None:
        self._objects.append(namespace := Namespace(owner, vars(owner), self.names))
        guards.append(namespace)

    def _class(self, kind: type) -> Iterator[Any]:
        for base in kind.__mro__:
            if base in self._classes:
                continue
            self._classes.add(base)
            if not _is_library(base):
                self._attributes(base, self.each_call)
                for name, member in vars(base).items():
                    if name.startswith("__") and callable(member) and name != "__init__":
                        yield member
            elif issubclass(base, Versioned):
                # Our own methods stay as they are, but they say which attributes are read.
                self._objects.append(Namespace(base, vars(base), self.names))
                self.names.update(always := vars(base).get("_always_read", ()))
                self.code.uses.escaped.update(always)

    def _function(self, function: types.FunctionType) -> Iterator[Found]:
        code = function.__code__
        is_users = not is_library_file(code.co_filename)
        is_idle = self.code.ran is not None and identity_of(code) not in self.code.ran
        if is_users and is_idle:
            return
        if is_users or str(function.__module__).startswith(("sporule.nn.", "sporule.mint.nn.")):
            self._mentions(code, is_users)
        if is_users:
            yield from self._surroundings(function)
        for name, cell in zip(code.co_freevars, function.__closure__ or ()):
            variable = Attribute(cell, "cell_contents", name)
            if name != "__class__":
                if is_users:
                    self.each_call.append(variable)
                self.code.holders[name].append(variable.saved)
                yield variable.saved, (name,) if is_users else None
        names = reversed(code.co_varnames[: code.co_argcount])
        defaults = dict(zip(names, reversed(function.__defaults__ or ())))
        for name, default in (defaults | (function.__kwdefaults__ or {})).items():
            yield default, (name,) if is_users else None

    def _mentions(self, code: types.CodeType, is_users: bool) -> None:
        digest = digest_of(code)
        names, variables = digest.names, digest.variables
        shared, is_twin = self.code, lookup.is_rewritten(code)
        self.names |= names
        if is_users:
            self.catches |= digest.catches
            self.compares_identity |= digest.compares_identity
            self.reflects |= not names.isdisjoint(_REFLECTION)
            if not names.isdisjoint(_LOOKING_UP):
                summary = None if is_twin else summary_of(code, code.co_filename)
                self.reflects |= summary is None or summary.looked_up is None
                self.names |= (summary and summary.looked_up) or set()
        shared.stored |= digest.stored
        # A twin's variables are cells, but otherwise it does what the function behind it does.
        if is_twin or code in shared.seen:
            return
        shared.seen.add(code)
        shared.sets_anything |= not names.isdisjoint(_SETTING if is_users else {"setattr"})
        if is_users:
            shared.variables |= variables | digest.initialized
            shared.uses.add(code, names | variables | set(code.co_freevars))
            shared.uses.is_anything_possible |= self.reflects or bool(digest.globals & _EVALUATING)
        else:
            shared.uses.escaped |= names

    def _surroundings(self, function: types.FunctionType) -> Iterator[Found]:
        digest, scope = digest_of(function.__code__), function.__globals__
        if id(scope) not in self.globals:
            self.globals[id(scope)] = Namespace(None, scope, set())
            self.each_call.append(self.globals[id(scope)])
        self.globals[id(scope)].names.update(digest.globals)
        if not digest.names.isdisjoint({"environ", "getenv"}):
            yield os.environ, None
        self.unloaded += [name for name in digest.imported if name not in sys.modules]
        yield from ((sys.modules.get(name), None) for name in digest.imported)
        if any(not name.startswith("_") for name in vars(function)):
            self._attributes(function, self.each_call)
        # Tools that reload a module replace these in the functions that are in use.
        for name in ("__code__", "__defaults__", "__kwdefaults__"):
            # A call that needed no default cannot come to need one.
            if getattr(function, name) is not None:
                self.each_call.append(Attribute(function, name, name))
        if defaults := function.__kwdefaults__:
            self.each_call += [Item(defaults, name, is_attribute=True) for name in defaults]


def _measure(data: Any) -> object:
    return (data.shape, data.dtype.str) if isinstance(data, np.ndarray) else len(data)
