"""Finds what an op's name in a file stands for. It can only be what these tables hold."""

from __future__ import annotations

import functools
import inspect
import typing
from collections.abc import Callable, Collection, Sequence
from typing import Any

from sporule._core import dtypes
from sporule._mindir import schema
from sporule._mindir.functions import Operation
from sporule._mindir.python_values import PYTHON_OPS, require_few
from sporule._mindir.variants import VARIANTS
from sporule._ops import table
from sporule._ops.operator import Operator, _attributes_of

# The interpreter carries these out itself.
CONTROL = frozenset({"Load", "Partial", "Switch"})
# Their ops talk to other processes, or write files.
_OUTWARD = tuple(
    f"sporule._ops.training.{name}"
    for name in ("collectives", "messages", "process_groups", "summaries")
)
# The attributes that MindSpore stores under another name than its constructors give them.
_STORED_AS = {"data_format": "format"}
_DTYPE_NAMES = frozenset({"dtype", "dst_type", "output_type", "argmax_type"})
# One number for all the axes becomes a tuple of one.
_PER_AXIS = frozenset({"dilation", "kernel_size", "output_padding", "padding", "stride"})
# Each of these makes a trace do work in proportion to it.
_COUNTS = frozenset({"chunks", "num_layers", "output_num"})


@functools.cache
def _classes() -> dict[str, type[Operator]]:
    """The classes of the op table that only compute. `Custom` and its kin are on another floor."""
    return {
        spelling.name: kind
        for spelling in table.spellings.values()
        if isinstance(kind := spelling.member, type)
        and issubclass(kind, Operator)
        and kind.__module__.startswith("sporule._ops.")
        and kind.__module__ not in _OUTWARD
    }


def is_known(name: str) -> bool:
    return any(name in names for names in (CONTROL, PYTHON_OPS, VARIANTS, _classes()))


def attribute_names(name: str) -> Collection[str]:
    """The attributes that bear on an op's result. A file also has hints for MindSpore's passes."""
    if name in ("Depend", "Identity"):
        return schema.RULE, schema.STOP
    settings = _attributes_of(_classes()[name])[1] if name in _classes() else ()
    return {*settings, *(_STORED_AS.get(x, x) for x in settings)}


def _decoded(name: str, value: Any) -> Any:
    """An argument as users pass it. A file has numbers for dtypes, and for words such as "same"."""
    if name in _PER_AXIS and type(value) is tuple and len(value) == 1:
        return value[0]
    if type(value) is not int:
        return value
    if name in _COUNTS:
        require_few(value)
    if name in _DTYPE_NAMES and value in schema.DTYPE_OF_ID:
        return dtypes.recognize(schema.DTYPE_OF_ID[value])
    return schema.OPTIONS.get(name, {}).get(value, value)


def _setting(name: str, value: Any, annotation: Any) -> Any:
    """An argument of a constructor, from the form in which MindSpore's constructor stored it."""
    match name, value:
        case "argmax_type", 3 | "int32":
            return dtypes.int32
        case "argmax_type", 4 | "int64":
            return dtypes.int64
        case "pad_mode", "CALCULATED":
            return "pad"
        case "output_padding", (0, 0, *rest) if len(rest) == 3:
            return tuple(rest)
        case "pad_list", (*sides,) if schema.ANY_SIZE in sides:
            return 0
        case _, int() if bool in (annotation, *typing.get_args(annotation)):
            return bool(value)
        case _, (single,) if annotation is int:
            return single
    return _decoded(name, value)


@functools.cache
def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def _call(function: Callable[..., Any], described: Any, inputs: Sequence[Any]) -> Any:
    """A file has every argument by position, even those that the function takes by keyword."""
    args, kwargs = [], {}
    for parameter, value in zip(described, inputs):
        if parameter.kind is parameter.KEYWORD_ONLY:
            kwargs[parameter.name] = _decoded(parameter.name, value)
        else:
            args.append(_decoded(parameter.name, value))
    return function(*args, *inputs[len(described) :], **kwargs)


def _apply_class(kind: type[Operator], operation: Operation, inputs: Sequence[Any]) -> Any:
    annotations, stored = _attributes_of(kind)[1], operation.attributes
    if operation.has_settings_as_inputs and annotations:
        inputs, given = inputs[: -len(annotations)], zip(annotations, inputs[-len(annotations) :])
        settings = dict(given)
    else:
        keys = {name: name if name in stored else _STORED_AS.get(name) for name in annotations}
        settings = {name: stored[key] for name, key in keys.items() if key in stored}
    operator = kind(**{name: _setting(name, x, annotations[name]) for name, x in settings.items()})
    if operation.name in ("Unstack", "Unpack"):
        require_few(inputs[0].shape[vars(operator)["axis"]])
    return _call(operator, list(inspect.signature(operator).parameters.values()), inputs)


def apply(operation: Operation, inputs: Sequence[Any]) -> Any:
    name = operation.name
    if name in PYTHON_OPS:
        return PYTHON_OPS[name](*inputs)
    if name in VARIANTS:
        return _call(VARIANTS[name], _parameters(VARIANTS[name]), inputs)
    if operation.attributes.get(schema.STOP):
        return table.spellings["ops.stop_gradient"].member(*inputs)
    return _apply_class(_classes()[name], operation, inputs)
