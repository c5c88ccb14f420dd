"""Writes a signature as a stub declares it.

An op's annotations say what its body receives. A caller may pass more than that, such as a list
for a tuple or a NumPy integer for an int, so each parameter's type is widened to match.
"""

import inspect
import types
import typing
from collections.abc import Callable, Collection, Mapping, Sequence
from inspect import Parameter, Signature
from typing import Annotated, Any, Literal

from sporule._core.dtypes import Type
from sporule._core.tensor import Tensor
from sporule._ops.inputs import public_annotation

# Every generated stub that declares a signature starts with these.
IMPORTS = """\
import builtins
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, SupportsFloat, SupportsIndex, TypeAlias
import numpy as _np
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
_DTypeLike: TypeAlias = _dtypes.Type | _np.dtype[Any] | builtins.type[Any] | str
_Number: TypeAlias = SupportsFloat | builtins.complex"""

_WIDER = {int: "SupportsIndex", float: "SupportsFloat", Type: "_DTypeLike"}


class Writer:
    """Writes types for a namespace whose own `names` may hide builtins, as `Tensor.int` does."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        self.modules: set[str] = set()

    def name_of(self, kind: type) -> str:
        """The class by a name that the stub can see. It must import `modules`."""
        if kind is types.NoneType:
            return "None"
        if kind is Tensor:
            return "Tensor"
        if kind.__module__ == "builtins" and kind.__name__ not in self._names:
            return kind.__name__
        self.modules.add(kind.__module__)
        return f"{kind.__module__}.{kind.__name__}"

    def argument(self, annotation: Any) -> str:
        """The type of all that a parameter with this annotation accepts."""
        return " | ".join(self._choices(annotation))

    def _choices(self, annotation: Any) -> list[str]:
        origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
        if origin is Annotated:
            return self._choices(parts[0])
        if origin in (types.UnionType, typing.Union):
            choices = [choice for part in parts for choice in self._choices(part)]
            if Tensor in parts and float in parts:
                choices[choices.index("SupportsFloat")] = "_Number"
            if float in parts and int in parts:
                choices.remove("SupportsIndex")
            return ["Any"] if "Any" in choices else list(dict.fromkeys(choices))
        if origin is Literal:
            # The literals are for completion. A checker takes a variable that holds one for a str.
            kinds = dict.fromkeys(self.name_of(type(part)) for part in parts)
            return [f"Literal[{', '.join(map(repr, parts))}]", *kinds]
        if origin in (tuple, list, Sequence):
            sequence = f"Sequence[{self.argument(parts[0])}]"
            return [sequence, "Tensor"] if parts[0] is int else [sequence]
        if origin is Callable:
            return ["Callable[..., Any]"]
        if origin is not None:
            return [f"{self.name_of(origin)}[{', '.join('Any' for _ in parts)}]"]
        if annotation in _WIDER:
            return [_WIDER[annotation]]
        is_class = isinstance(annotation, type) and annotation not in (Any, Parameter.empty)
        return [self.name_of(annotation) if is_class else "Any"]

    def result(self, annotation: Any) -> str:
        """The type of a result. It is Any where it depends on the arguments."""
        origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
        if origin is Callable:
            return "Callable[..., Any]"
        if isinstance(origin, type) and origin is not types.UnionType:
            items = ", ".join("..." if part is ... else self.result(part) for part in parts)
            return f"{self.name_of(origin)}[{items}]"
        is_class = isinstance(annotation, type) and annotation not in (Any, object, Signature.empty)
        if annotation is None:
            return "None"
        return self.name_of(annotation) if is_class else "Any"

    def signature(self, signature: Signature, aliases: Mapping[str, str]) -> str:
        """The parameters and the result. Each of `aliases` is another keyword for a parameter."""
        parameters, is_optional = [], False
        for parameter in signature.parameters.values():
            # A parameter that an alias can stand for may be left out, and so may those after it.
            is_optional |= parameter.name in aliases.values()
            is_variadic = parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
            if is_optional and parameter.default is Parameter.empty and not is_variadic:
                parameter = parameter.replace(default=...)
            parameters.append(parameter)
        parameters += [
            signature.parameters[name].replace(name=alias, kind=Parameter.KEYWORD_ONLY, default=...)
            for alias, name in aliases.items()
            if name in signature.parameters and alias not in signature.parameters
        ]
        written = [self._parameter(x) for x in sorted(parameters, key=lambda x: x.kind)]
        result = _Source(self.result(signature.return_annotation))
        return str(Signature(written, return_annotation=result))

    def _parameter(self, parameter: Parameter) -> Parameter:
        if parameter.name == "self":
            return parameter.replace(annotation=Parameter.empty)
        annotation, default = self.argument(parameter.annotation), parameter.default
        if default is None and annotation != "Any" and "None" not in annotation.split(" | "):
            annotation += " | None"
        if default is not Parameter.empty:
            default = _Source(_default(default))
        return parameter.replace(annotation=_Source(annotation), default=default)


class _Source(str):
    """Text that a Signature prints without quotes."""

    def __repr__(self) -> str:
        return str(self)


def _default(value: Any) -> str:
    if isinstance(value, Type):
        return f"_dtypes.{value.__reduce__()}"
    is_literal = value is None or type(value) in (bool, int, float, str, tuple)
    return repr(value) if is_literal and repr(value).lstrip("-") not in ("inf", "nan") else "..."


def signature_of(member: Callable[..., Any]) -> Signature:
    """What `inspect` shows, with each string annotation evaluated in the module that wrote it."""
    signature, owner = inspect.signature(member), inspect.unwrap(member)
    if not inspect.isroutine(owner):
        method = "__init__" if isinstance(owner, type) else "__call__"
        owner = inspect.unwrap(getattr(owner, method))

    def evaluated(annotation: Any) -> Any:
        is_text = isinstance(annotation, str)
        return public_annotation(eval(annotation, owner.__globals__) if is_text else annotation)

    return signature.replace(
        parameters=[
            x.replace(annotation=evaluated(x.annotation)) for x in signature.parameters.values()
        ],
        return_annotation=evaluated(signature.return_annotation),
    )
