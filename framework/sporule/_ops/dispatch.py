"""The one way from a call of an op to its body.

A trace inlines the body. An eager call looks up a plan by a key, which holds all that the plan
depends on: the op, the layouts of its tensors, and the values of its other arguments.

A small op's cost is all Python's. So, as `dataclasses` does for a constructor, each op gets this
function written out for its own parameters. Python then binds keywords itself, and nothing loops.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sporule._core import trees
from sporule._core.dtypes import Type
from sporule._core.frames import users_line
from sporule._core.plan import Plan
from sporule._core.plan_cache import PlanCache
from sporule._core.state import process, state
from sporule._core.tensor import Encoded, Tensor, memory_of, wrap
from sporule._ops.inputs import InputSpec, Role, lifted
from sporule_runtime.memory import Array, overlap

_FUNCTION = """
def dispatch(_op, {parameters}):
{aliases}
    if _state.trace is not None or _state.precision:
        return _op._call_in_context([{names}])
    _arrays = []
{keys}
    _key = _op._key, _process.options.stop_at_nan and _users_line(), {key_names}
    _plan = _find_plan(_key) or _op._plan(_key, [{names}])
    if _plan.updates and _writes_reach_reads(_arrays, _plan.updates):
        return _op._call_on_copies([{names}])
    return _plan.run(_arrays)
"""
_ALIAS = """
    if {name} is _absent:
        {name} = _inputs[{position}].default if {alias} is _absent else {alias}
    elif {alias} is not _absent:
        raise TypeError(f"For '{{_op.name}}', '{alias}' is another name for '{name}'.")
"""
_KEY_OF_TENSOR = """
    if _isinstance({name}, _Tensor) and (_array := {name}._array) is not None:
        _arrays.append(_array)
        _key{position} = _array.layout
    elif {only_reads} and _type({name}) is _Tensor and (_array := {name}._channels_last):
        {name} = _wrap(_array)
        _arrays.append(_array)
        _key{position} = _array.layout
    elif {is_operand} and (_key{position} := _type({name})) in _numbers and {name}:
        _arrays.append(_memory_of_number({name}))
    else:
        _key{position} = _key_of(_inputs[{position}], {name}, _arrays)
"""
_KEY_OF_STATIC = """
    _is_plain = {name} is None or (_kind := _type({name})) is _int or (
        _kind is _tuple and _are_ints(_map(_type, {name}))
    )
    _key{position} = {name} if _is_plain else _key_of(_inputs[{position}], {name}, _arrays)
"""

MOST_PLANS = 20_000
plans = PlanCache[Plan](1000, MOST_PLANS)

_ABSENT = inspect.Parameter.empty
ONLY_INT, _NUMBERS = frozenset({int}), frozenset({int, float})
_INT_OR_NONE = frozenset({int, type(None)})


def write_dispatch(
    title: str, inputs: Sequence[InputSpec], aliases: Mapping[str, str], views: bool
) -> Callable[..., Any]:
    """The function for an op with these inputs. Its first argument is the op."""
    names = [described.name for described in inputs]
    source = _FUNCTION.format(
        parameters=", ".join([*names, "*", *aliases] if aliases else names),
        names=", ".join(names),
        key_names=", ".join(f"_key{position}" for position in range(len(names))),
        aliases="".join(
            _ALIAS.format(alias=alias, name=name, position=names.index(name))
            for alias, name in aliases.items()
        ),
        keys="".join(
            (_KEY_OF_STATIC if role is Role.STATIC else _KEY_OF_TENSOR).format(
                name=name,
                position=position,
                only_reads=not views and role is not Role.VARIABLE,
                is_operand=role is Role.OPERAND,
            )
            for position, (name, role, *_) in enumerate(inputs)
        ),
    )
    # Each name starts with an underscore, since an input may be called `type` or `key`.
    scope = {f"_{name}": thing for name, thing in _SCOPE.items()}
    scope.update(_inputs=inputs, __name__=__name__)
    exec(compile(source, f"{__file__} ({title})", "exec"), scope)
    function = scope["dispatch"]
    # A missing argument that follows one with an alias is found when the body is traced.
    first = next((n for n, x in enumerate(inputs) if _is_optional(x, aliases)), len(inputs))
    defaults = (_ABSENT if x.name in aliases.values() else x.default for x in inputs[first:])
    function.__defaults__, function.__kwdefaults__ = (*defaults,), dict.fromkeys(aliases, _ABSENT)
    return function


def _is_optional(described: InputSpec, aliases: Mapping[str, str]) -> bool:
    return described.default is not _ABSENT or described.name in aliases.values()


# Zero must not come here, since 0.0 and -0.0 would be one key.
@functools.lru_cache(1024, typed=True)
def _memory_of_number(number: float) -> Array:
    return memory_of(trees.number_input(number, type(number)))


def _key_of(described: InputSpec, argument: Any, arrays: list[Array]) -> object:
    """The key of any argument. The memory of the tensors and operands in it joins `arrays`."""
    kind, role = type(argument), described.role
    if kind in _NUMBERS and role is Role.OPERAND:
        arrays.append(memory_of(trees.number_input(argument, kind)))
        return kind
    if kind is float and role is Role.STATIC:
        # A float's text tells 0.0 from -0.0, and makes NaN equal to itself.
        return kind, repr(argument)
    if (kind in trees.PLAIN or kind is Type) and role is not Role.OPERAND:
        return kind, argument
    if kind is tuple or kind is list:
        if ONLY_INT.issuperset(map(type, argument)):
            return argument if kind is tuple else (list, *argument)
        if role is Role.TREE and kind is tuple and (key := key_of_slices(argument)):
            return key
        if role is Role.TENSORS:
            found = [x._array for x in argument if type(x) is Tensor and x._array]
            if len(found) == len(argument):
                arrays += found
                return tuple([array.layout for array in found])
    if isinstance(argument, Tensor) and role is not Role.STATIC:
        if isinstance(argument, Encoded):
            _, encoding, parts = argument._parts()
            arrays += (found := list(map(memory_of, parts)))
            return encoding, *[array.layout for array in found]
        arrays.append(array := memory_of(argument))
        return array.layout
    leaves: list[Any] = []
    structure = trees.flatten(argument, leaves, opens=Encoded)
    if not leaves and role is not Role.OPERAND:
        return structure
    if role in (Role.STATIC, Role.OPERAND):
        structure = trees.flatten(lifted(described, argument), leaves := [], opens=Encoded)
    arrays += (found := [memory_of(trees.as_input(leaf)) for leaf in leaves])
    return structure, *[array.layout for array in found]


def key_of_slices(index: tuple[Any, ...]) -> tuple[Any, ...] | None:
    """The key of an index that has only ints, slices of ints, None and an ellipsis."""
    key: list[Any] = []
    for item in index:
        if type(item) is slice:
            item = start, stop, step = item.start, item.stop, item.step
            if not (
                type(start) in _INT_OR_NONE
                and type(stop) in _INT_OR_NONE
                and type(step) in _INT_OR_NONE
            ):
                return None
        elif type(item) not in _INT_OR_NONE and item is not ...:
            return None
        key.append(item)
    return tuple(key)


def _writes_reach_reads(arrays: list[Array], updates: Sequence[int]) -> bool:
    read = [array for position, array in enumerate(arrays) if position not in updates]
    return any(overlap(arrays[position], array) for position in updates for array in read)


_SCOPE: dict[str, Any] = {
    "absent": _ABSENT,
    "are_ints": ONLY_INT.issuperset,
    "find_plan": plans.get,
    "int": int,
    "isinstance": isinstance,
    "key_of": _key_of,
    "map": map,
    "memory_of_number": _memory_of_number,
    "numbers": _NUMBERS,
    "process": process,
    "state": state,
    "Tensor": Tensor,
    "tuple": tuple,
    "type": type,
    "users_line": users_line,
    "wrap": wrap,
    "writes_reach_reads": _writes_reach_reads,
}
