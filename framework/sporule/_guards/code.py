"""What the functions that a trace may run mention, as their bytecode shows."""

from __future__ import annotations

import collections
import dis
import functools
import itertools
import types
from collections.abc import Container, Iterable
from typing import Any, NamedTuple

from sporule._core.frames import is_library_file
from sporule._core.state import Versioned
from sporule._core.tensor import Tensor
from sporule._guards.guards import unwrapped
from sporule._guards.uses import Argument, Uses

_STORES = frozenset(
    f"{verb}_{kind}" for verb in ("STORE", "DELETE") for kind in ("ATTR", "GLOBAL", "DEREF")
)


class Digest(NamedTuple):
    """What a code object and those inside it mention."""

    names: frozenset[str]
    globals: frozenset[str]
    variables: frozenset[str]
    stored: frozenset[str]
    # What a constructor sets on its own new object.
    initialized: frozenset[str]
    imported: frozenset[str]
    catches: bool
    compares_identity: bool


@functools.lru_cache(maxsize=4096)
def digest_of(code: types.CodeType) -> Digest:
    steps = list(dis.get_instructions(code))
    counts = collections.Counter(step.opname for step in steps)
    inner = [digest_of(x) for x in code.co_consts if isinstance(x, types.CodeType)]

    def joined(field: str, own: Iterable[str]) -> frozenset[str]:
        return frozenset(own).union(*(getattr(x, field) for x in inner))

    # pytest gives its own helpers names that no program could use.
    names = joined("names", filter(str.isidentifier, code.co_names))
    variables = joined("variables", (*code.co_varnames, *code.co_cellvars))
    loaded = names & {step.argval for step in steps if step.opname.endswith(("_GLOBAL", "_NAME"))}
    stores = {True: list[str](), False: list[str]()}
    for before, step in itertools.pairwise(steps):
        if step.opname in _STORES:
            is_own = code.co_name == "__init__" and (before.argval,) == code.co_varnames[:1]
            stores[is_own and step.opname == "STORE_ATTR"].append(step.argval)
    stored, initialized = joined("stored", stores[False]), joined("initialized", stores[True])
    imported = joined("imported", (step.argval for step in steps if step.opname == "IMPORT_NAME"))
    catches = counts["PUSH_EXC_INFO"] > counts["WITH_EXCEPT_START"]
    compares = not names.isdisjoint({"id", "is_", "is_not"}) or any(
        step.opname == "IS_OP" and (before.opname, before.argval) != ("LOAD_CONST", None)
        for before, step in itertools.pairwise(steps)
    )
    catches |= any(x.catches for x in inner)
    compares |= any(x.compares_identity for x in inner)
    return Digest(
        names,
        joined("globals", loaded),
        variables,
        stored,
        initialized,
        imported,
        catches,
        compares,
    )


def parameter_of(callee: Any, place: int | str) -> str | None:
    """What a function of the user's calls an argument, if calling `callee` gives it to no other."""
    if isinstance(callee, Versioned):
        is_plain = not getattr(callee, "_hooks", True) and not hasattr(callee, "bprop")
        is_plain &= type(callee).__call__.__module__.startswith("sporule.")
        return parameter_of(getattr(callee, "construct", None), place) if is_plain else None
    if isinstance(callee, types.MethodType):
        return parameter_of(callee.__func__, place + 1 if isinstance(place, int) else place)
    if not isinstance(callee, types.FunctionType) or is_library_file(callee.__code__.co_filename):
        return None
    code = callee.__code__
    if isinstance(place, int):
        return code.co_varnames[place] if place < code.co_argcount else None
    names = code.co_varnames[code.co_posonlyargcount : code.co_argcount + code.co_kwonlyargcount]
    return place if place in names else None


def identity_of(code: types.CodeType) -> object:
    """It is the same for a function and its rewritten twin. Generated code has no twin."""
    return code if code.co_filename == "<string>" else (code.co_filename, code.co_qualname)


class CodeSummary:
    """What all the functions that a trace may run have in common."""

    def __init__(self, ran: Container[object] | None = None) -> None:
        """`ran` has the `identity_of` each function that did run, once that is known."""
        self.ran = ran
        self.uses = Uses(self._parameters_for)
        self.seen: set[types.CodeType] = set()
        self.variables: set[str] = set()
        self.stored: set[str] = set()
        self.sets_anything = False
        self.holders = collections.defaultdict[str, list[Any]](list)

    def _parameters_for(self, argument: Argument) -> list[str] | None:
        name, place = argument
        if name in self.variables or name in self.stored:
            return None
        found = [
            parameter_of(unwrapped(callee), place)
            for callee in self.holders[name]
            if callee is not Tensor
        ]
        return None if None in found else list(filter(None, found))

    def may_set(self, name: str) -> bool:
        return self.sets_anything or name in self.stored
