"""Finds the state that users' functions keep, by following the names in their code.

It calls none of their code, so it misses what they reach in other ways, as inside a library.
"""

from __future__ import annotations

import collections
import contextlib
import dis
import functools
import inspect
import itertools
import os
import random
import site
import types
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sporule.dataset._transform_base import _Transform

_GLOBAL_GENERATORS = random.random.__self__, np.random.random.__self__  # type: ignore[attr-defined]
_GENERATOR_TYPES = random.Random, np.random.RandomState, np.random.Generator
_LIBRARIES = os.path.dirname(os.__file__), site.getusersitepackages(), *site.getsitepackages()
# Of a larger container, only the length is watched.
_MOST_WATCHED_ITEMS = 64

_Named = tuple[str, Any]


def names_a_global_generator(functions: Sequence[Any]) -> bool:
    """Whether they name a function of `random` or `np.random`, or lead to code that does."""
    return any(_is_global(_receiver(value)) for _, value in _reached(functions))


def sequential_state(functions: Sequence[Any]) -> str | None:
    """Describes something of theirs that gives wrong results unless it sees every row in turn."""
    for name, value in _reached(functions):
        kept = _receiver(value)
        if isinstance(kept, _Transform) and kept._remembers:
            return f"{type(kept).__name__} remembers the last batch"
        is_own = not (_is_global(kept) or isinstance(kept, random.SystemRandom))
        if is_own and isinstance(kept, _GENERATOR_TYPES):
            return (
                f"each worker would repeat the numbers of the generator {name!r}. Draw from "
                "'random' or 'np.random', which are seeded for each sample"
            )
    return None


def snapshot(functions: Sequence[Any]) -> dict[str, list[Any]]:
    """For each name in their code, summaries of the numbers and containers that it stands for."""
    found = collections.defaultdict[str, list[Any]](list)
    for name, value in _reached(functions):
        if (summary := _summary(value)) is not None:
            found[name].append(summary)
    return found


def _summary(value: Any, is_item: bool = False) -> Any:
    if isinstance(value, int | float | np.number | itertools.count):
        return repr(value)
    if isinstance(value, np.ndarray) and value.size <= _MOST_WATCHED_ITEMS:
        return value.tobytes()
    if is_item or not isinstance(value, list | dict | set | collections.deque):
        return None
    items = value.values() if isinstance(value, dict) else value
    return len(value), [_summary(x, True) for x in itertools.islice(items, _MOST_WATCHED_ITEMS)]


def _is_global(generator: Any) -> bool:
    return any(generator is x for x in _GLOBAL_GENERATORS)


def _receiver(value: Any) -> Any:
    is_method = isinstance(value, types.MethodType | types.BuiltinMethodType)
    return value.__self__ if is_method else value


def _reached(functions: Sequence[Any]) -> Iterator[_Named]:
    """The values that these functions name. Calls are not followed into another library."""
    waiting: list[tuple[str, Any, str | None]] = [("", x, None) for x in functions]
    seen: dict[object, Any] = {}
    while waiting:
        name, value, package = waiting.pop()
        yield name, value
        if id(value) in seen:
            continue
        seen[id(value)] = value
        waiting += [(inner or name, part, package) for inner, part in _parts(value)]
        for function, owner in _functions_of(value):
            own, path = str(function.__module__).partition(".")[0], function.__code__.co_filename
            is_foreign = package not in (None, own) and path.startswith(_LIBRARIES)
            if not (own == "sporule" or is_foreign or (function, id(owner)) in seen):
                seen[function, id(owner)] = owner
                named = _named_by(function.__code__, _scope_of(function, owner))
                waiting += [(*pair, package or own) for pair in named]


def _functions_of(value: Any) -> Iterator[tuple[types.FunctionType, Any]]:
    """What may run when this is called or indexed, each with its `self`."""
    if inspect.isfunction(value):
        yield value, None
        return
    found: list[Any]
    if isinstance(value, types.MethodType):
        owner, names = value.__self__, [getattr(value, "__name__", "")]
        found = [value.__func__]
    else:
        owner, names, found = value, ["__call__", "__getitem__"], []
    # `super()` leads to the methods of the bases.
    found += [vars(kind).get(name) for kind in type(owner).__mro__ for name in names]
    yield from ((x, owner) for x in found if isinstance(x, types.FunctionType))


def _parts(value: Any) -> list[_Named]:
    """What a list of functions, a partial or one of our compositions holds."""
    if isinstance(value, _Transform):
        return [] if value._is_builtin else list(vars(value).items())
    if isinstance(value, functools.partial):
        return [*(("", x) for x in (value.func, *value.args)), *value.keywords.items()]
    if type(value) in (list, tuple):
        return [("", x) for x in itertools.takewhile(callable, value)]
    return []


def _locals_of(code: types.CodeType) -> tuple[str, ...]:
    return code.co_varnames + code.co_cellvars


def _scope_of(function: types.FunctionType, owner: Any) -> dict[str, Any]:
    code = function.__code__
    scope = function.__globals__ | dict.fromkeys(_locals_of(code)) | (function.__kwdefaults__ or {})
    scope.update(
        zip(code.co_varnames[: code.co_argcount][::-1], (function.__defaults__ or ())[::-1])
    )
    for name, cell in zip(code.co_freevars, function.__closure__ or ()):
        with contextlib.suppress(ValueError):
            scope[name] = cell.cell_contents
    return scope if owner is None else scope | dict.fromkeys(code.co_varnames[:1], owner)


@functools.lru_cache(1024)
def _paths_in(code: types.CodeType) -> list[list[str]]:
    """The names, plain or dotted, that this code reads."""
    paths: list[list[str]] = []
    path: list[str] = []
    for instruction in dis.get_instructions(code):
        kind, name = instruction.opname, instruction.argval
        if kind in ("LOAD_ATTR", "LOAD_METHOD"):
            path.append(name)
        elif kind.startswith(("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST", "STORE_FAST_LOAD")):
            # From Python 3.13, one instruction may have two names.
            paths += [[x] for x in (name if isinstance(name, tuple) else [name])]
            path = paths[-1]
        elif kind not in ("EXTENDED_ARG", "COPY"):
            if isinstance(name, types.CodeType):
                paths += [x for x in _paths_in(name) if x[0] not in _locals_of(name)]
            path = []
    return paths


def _named_by(code: types.CodeType, scope: dict[str, Any]) -> Iterator[_Named]:
    for name, *attributes in _paths_in(code):
        yield name, (value := scope.get(name))
        for attribute in attributes if value is not None else ():
            owner, value = value, inspect.getattr_static(value, attribute, None)
            if inspect.isfunction(value) and value is getattr(type(owner), attribute, None):
                value = types.MethodType(getattr(type(owner), attribute), owner)
            yield (name := f"{name}.{attribute}"), value
