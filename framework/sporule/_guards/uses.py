"""What code does with the containers and arrays that it names, as its source shows.

`config["scale"] * x` reads one item and writes nothing, so the rest of `config` need not be
guarded. Variables and attributes are told apart by their names alone, and any use that is not
understood counts as reading and writing everything.
"""

from __future__ import annotations

import ast
import collections
import enum
import functools
import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from sporule._source import lookup

# The key of an item that is not picked by a constant.
ANY = ...

_MEASURES = frozenset({"shape", "ndim", "dtype", "size", "nbytes", "itemsize"})
_READING_METHODS = frozenset(
    {"items", "keys", "values", "copy", "index", "count", "astype", "tolist", "item"}
    | {"sum", "mean", "max", "min", "std", "any", "all"}
)
_READING_CALLS = frozenset(
    {"Tensor", "tensor", "bool", "int", "float", "str", "repr", "print", "sum", "any", "all"}
)
_ITERATING_CALLS = frozenset(
    {"list", "tuple", "dict", "set", "sorted", "reversed", "enumerate", "zip", "min", "max"}
)
# Those of NumPy's and of ours that only read, whatever the module is called.
_READING_FUNCTIONS = frozenset(
    {"Tensor", "tensor", "array", "stack", "concatenate", "dot", "mean", "median", "std", "var"}
    | {"sum", "prod", "max", "min", "sqrt", "exp", "log", "abs", "any", "all"}
)
_MODULES = frozenset({"np", "numpy", "math", "ms", "mindspore", "sporule", "ops"})
# Any other attribute of a container is a field, or an item under another spelling.
_METHODS = frozenset({*dir(collections.OrderedDict), *dir(list), *dir(collections.deque)})
_BY_NAME = frozenset({"getattr", "hasattr"})


class Action(enum.IntEnum):
    """Each includes those before it."""

    # It matters which object is there, but not what that holds.
    IDENTIFY = enum.auto()
    MEASURE = enum.auto()
    TEST = enum.auto()
    # The object stays as it is, though its members may go anywhere.
    READ = enum.auto()
    ITERATE = enum.auto()
    ESCAPE = enum.auto()


@dataclass(frozen=True)
class Replace:
    """An item is set or deleted."""


@dataclass(frozen=True)
class Alias:
    name: str


@dataclass(frozen=True)
class Member:
    """An attribute is read. What that means depends on the object's class."""

    attribute: str


class Argument(NamedTuple):
    callee: str
    place: int | str


class Use(NamedTuple):
    """What happens to the object that `keys` lead to."""

    keys: tuple[Any, ...]
    action: Action | Replace | Alias | Member | Argument


# A name and the keys that lead on from it. None is a way that any code may have taken.
Route = tuple[Any, ...] | None
_ESCAPED = Use((), Action.ESCAPE)


class Summary(NamedTuple):
    uses: dict[str, set[Use]]
    # The constant names that `getattr` and `hasattr` are given, or None if one is computed.
    looked_up: frozenset[str] | None


@functools.lru_cache(maxsize=4096)
def summary_of(code: types.CodeType, path: str) -> Summary | None:
    definition = lookup.definition_of(code, path)
    if definition is None:
        return None
    parents = {child: x for x in ast.walk(definition) for child in ast.iter_child_nodes(x)}
    uses, looked_up = collections.defaultdict[str, set[Use]](set), list[Any]()
    for node, parent in parents.items():
        match node:
            case ast.Name(name, context) | ast.Attribute(_, name, context):
                is_loaded = isinstance(context, ast.Load)
                uses[name].update(_uses_of(node, parents, ()) if is_loaded else ())
                if isinstance(parent, ast.AugAssign) and not is_loaded:
                    uses[name].add(_ESCAPED)
                if name in _BY_NAME:
                    is_called = isinstance(parent, ast.Call) and len(parent.args) > 1
                    looked_up.append(_key(vars(parent)["args"][1]) if is_called else ANY)
                    uses[looked_up[-1]].update(_uses_of(parent, parents, ()) if is_called else ())
            case ast.alias(name):
                uses[name].add(_ESCAPED)
    return Summary(dict(uses), None if ANY in looked_up else frozenset(looked_up))


def _key(node: ast.expr) -> Any:
    match node:
        case ast.Constant(key):
            return key
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):
            return -number
    return ANY


def _uses_of(
    node: ast.AST, parents: dict[ast.AST, ast.AST], keys: tuple[Any, ...]
) -> Iterator[Use]:
    match parent := parents[node]:
        case ast.Subscript(base, index, context) if base is node:
            keys = *keys, _key(index)
            if not isinstance(context, ast.Load):
                yield Use(keys, Replace())
                if isinstance(parents[parent], ast.AugAssign):
                    yield Use(keys, Action.ESCAPE)
            elif isinstance(index, ast.Slice):
                yield Use(keys, Action.ESCAPE)
            else:
                yield from _uses_of(parent, parents, keys)
        case ast.Attribute(_, "get") if _is_lookup(call := parents[parent], parent):
            yield from _uses_of(call, parents, (*keys, *map(_key, vars(call)["args"][:1])))
        case ast.Compare(ast.Constant(key), [ast.In() | ast.NotIn()]) if isinstance(key, str):
            yield Use((*keys, key), Action.IDENTIFY)
        case ast.BoolOp() | ast.IfExp() if vars(parent).get("test") is not node:
            yield Use(keys, Action.TEST)
            yield from _uses_of(parent, parents, keys)
        case _:
            yield Use(keys, _action(node, parent, parents))


def _is_lookup(call: ast.AST, method: ast.AST) -> bool:
    return isinstance(call, ast.Call) and call.func is method and bool(call.args)


def _action(
    node: ast.AST, parent: ast.AST, parents: dict[ast.AST, ast.AST]
) -> Action | Alias | Member | Argument:
    match parent:
        case ast.Attribute(_, name, ast.Load()) if name in _MEASURES | _READING_METHODS:
            return Action.MEASURE if name in _MEASURES else Action.READ
        case ast.Attribute(_, name, ast.Load()):
            return Member(name)
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return Alias(name)
        case ast.Compare(_, [ast.Is() | ast.IsNot()]):
            return Action.IDENTIFY
        case ast.If() | ast.IfExp() | ast.While() | ast.UnaryOp(ast.Not()):
            return Action.TEST
        case ast.Call(callee, args) if node in args:
            is_counted = not any(isinstance(x, ast.Starred) for x in args)
            return _passing(callee, args.index(node)) if is_counted else Action.ESCAPE
        case ast.keyword(str(name)) if isinstance(call := parents[parent], ast.Call):
            return _passing(call.func, name)
        case ast.BinOp() | ast.UnaryOp() | ast.Compare() | ast.FormattedValue() | ast.Subscript():
            return Action.READ
        case ast.For() | ast.comprehension() | ast.Starred() | ast.keyword(None):
            return Action.ITERATE
    return Action.ESCAPE


def _passing(callee: ast.expr, place: int | str) -> Action | Argument:
    match callee:
        case ast.Name(name) | ast.Attribute(ast.Name("self"), name):
            return Argument(name, place)
        case ast.Attribute(ast.Name(module), name) if module in _MODULES and place == 0:
            return Action.READ if name in _READING_FUNCTIONS else Action.ESCAPE
    return Action.ESCAPE


class Demand(NamedTuple):
    """What is done to one container or array: to the whole, and to the items with these keys."""

    action: Action
    keys: set[Any]
    replaced: set[Any]
    members: set[str]

    @property
    def is_whole(self) -> bool:
        return self.action >= Action.READ or ANY in self.keys

    def may_write(self, key: Any = ANY) -> bool:
        is_named = bool(self.replaced) if key is ANY else not self.replaced.isdisjoint({key, ANY})
        return is_named or self.action is Action.ESCAPE


class Uses:
    """The uses in many functions, whose source is read only when a question needs it."""

    def __init__(self, parameters_for: Callable[[Argument], list[str] | None]) -> None:
        """`parameters_for` says what an argument is called inside, or None if that is unknown."""
        self._parameters_for = parameters_for
        self._unread: list[tuple[types.CodeType, frozenset[str]]] = []
        self._by_name = collections.defaultdict[str, set[Use]](set)
        self.escaped: set[str] = set()
        self.is_anything_possible = False

    def add(self, code: types.CodeType, names: frozenset[str]) -> None:
        self._unread.append((code, names))

    def _of(self, name: str) -> set[Use]:
        if self.is_anything_possible or name in self.escaped:
            return {_ESCAPED}
        while self._unread:
            code, names = self._unread.pop()
            summary = summary_of(code, code.co_filename)
            found = summary.uses if summary else {}
            # These include private names, which Python spells otherwise than the source does.
            self.escaped |= names - found.keys()
            for each, uses in found.items():
                self._by_name[each] |= uses
        return {_ESCAPED} if name in self.escaped else self._by_name[name]

    def _resolved(self, uses: set[Use]) -> set[Use]:
        """With the uses of each other name that the object itself is given."""
        found, pending = set[Use](), list(uses)
        while pending:
            if (use := pending.pop()) in found:
                continue
            found.add(use)
            match use:
                case Use((), Alias(name)):
                    pending += self._of(name)
                case Use((), Argument() as argument):
                    pending += self._passed(argument)
        return found

    def _passed(self, argument: Argument) -> list[Use]:
        names = self._parameters_for(argument)
        if names:
            return [Use((), Alias(name)) for name in names]
        if names is not None and argument.callee in ("len", "isinstance", "type"):
            return [Use((), Action.MEASURE)]
        if names is not None and argument.callee in _ITERATING_CALLS:
            return [Use((), Action.ITERATE)]
        is_read = names is not None and argument.callee in _READING_CALLS
        return [Use((), Action.READ) if is_read else _ESCAPED]

    def demand(self, route: Route) -> Demand:
        uses = self._resolved(self._of(route[0]) if route else {_ESCAPED})
        for key in route[1:] if route else ():
            if _own_action(uses) >= Action.READ or not _METHODS.isdisjoint(_members(uses)):
                return Demand(Action.ESCAPE, set(), set(), set())
            inner = (x for x in uses if x.keys and (key is ANY or x.keys[0] in (ANY, key)))
            uses = self._resolved({Use(use.keys[1:], use.action) for use in inner})
        keys = {use.keys[0] for use in uses if use.keys}
        replaced = {x.keys[0] for x in uses if len(x.keys) == 1 and isinstance(x.action, Replace)}
        return Demand(_own_action(uses), keys, replaced, _members(uses))


def _members(uses: set[Use]) -> set[str]:
    return {x.action.attribute for x in uses if not x.keys and isinstance(x.action, Member)}


def _own_action(uses: set[Use]) -> Action:
    actions = (x.action for x in uses if not x.keys and isinstance(x.action, Action))
    return max(actions, default=Action.IDENTIFY)
