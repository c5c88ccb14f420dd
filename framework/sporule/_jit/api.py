"""`jit`, and the marks that arguments of a graph can carry."""

from __future__ import annotations

import functools
import inspect
import types
from collections.abc import Callable
from typing import Any

from sporule._core import check, trees
from sporule._core.errors import hide_frames
from sporule._core.numbers import MUTABLE, TracedNumber, kind_of
from sporule._core.state import FullyGuarded, Versioned
from sporule._core.tensor import Tensor
from sporule._jit.cache import GraphCache
from sporule._jit.calls import call_compiled
from sporule._jit.signatures import by_position_and_name


class JitConfig:
    """Accepted so that programs run. There is one level of optimisation."""

    def __init__(self, jit_level: str = "", exc_mode: str = "auto", **kwargs: Any) -> None:
        self.jit_config_dict = {"jit_level": jit_level, "exc_mode": exc_mode, **kwargs}


def jit(
    fn: Callable[..., Any] | None = None,
    input_signature: Any = None,
    hash_args: Any = None,
    jit_config: JitConfig | None = None,
    *,
    function: Callable[..., Any] | None = None,
    capture_mode: str = "ast",
    jit_level: str = "O0",
    dynamic: int = 0,
    fullgraph: bool = False,
    backend: str = "",
) -> Any:
    """Run a function or a method as a graph, in either mode. Works with or without parentheses.

    `input_signature` describes the arguments, as `Cell.set_inputs` does. With `fullgraph`, what
    cannot be captured is an error. The other options choose among MindSpore's compilers, and mean
    nothing here.
    """
    target = function if fn is None else fn
    if target is None:
        return functools.partial(jit, input_signature=input_signature, fullgraph=fullgraph)
    if not callable(target):
        raise TypeError(f"For 'jit', 'fn' must be callable, but got {check.describe(target)}.")
    declared: dict[int | str, Any] | None = None
    if input_signature is None and inspect.isfunction(target):
        input_signature = vars(target).get("_dynamic_inputs")
    if input_signature is not None:
        names = list(inspect.signature(target).parameters)
        described = [input_signature] if isinstance(input_signature, Tensor) else input_signature
        if not isinstance(described, dict):
            described = dict(enumerate(described, int(names[:1] == ["self"])))
        declared = by_position_and_name(described, names)

    if not inspect.isfunction(target):
        return _Compiled(target, declared, fullgraph)

    @functools.wraps(target, updated=())
    def compiled(*args: Any, **kwargs: Any) -> Any:
        try:
            return call_compiled(
                _traces_for(target, args), target, args, kwargs, declared, 0, fullgraph
            )
        except Exception as error:
            hide_frames(error)
            raise

    vars(compiled).update(_jitted=(target, declared), _fullgraph=fullgraph)
    return compiled


def enable_dynamic(**kwargs: Any) -> Callable[[Any], Any]:
    """Describes arguments of a function under `jit` by name, as `input_signature` does."""
    for name, description in kwargs.items():
        if not trees.tensors_in(description):
            found = check.describe(description)
            raise TypeError(f"For 'enable_dynamic', {name!r} must hold Tensors, but got {found}.")

    def describe(function: Any) -> Any:
        if unknown := set(kwargs) - set(inspect.signature(function).parameters):
            raise ValueError(f"For 'enable_dynamic', there is no argument {min(unknown)!r}.")
        if hasattr(function, "_jitted"):
            return jit(function._jitted[0], kwargs, fullgraph=function._fullgraph)
        function._dynamic_inputs = kwargs
        return function

    return describe


class _Compiled(FullyGuarded):
    """`jit` of a bound method, a Cell or another object, which a deep copy must copy too."""

    def __init__(self, target: Callable[..., Any], declared: Any, fullgraph: bool) -> None:
        functools.update_wrapper(self, target, updated=())
        self._jitted, self._fullgraph = (target, declared), fullgraph

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        target, declared = self._jitted
        traces = _traces_for(target, args)
        try:
            return call_compiled(traces, target, args, kwargs, declared, 0, self._fullgraph)
        except Exception as error:
            hide_frames(error)
            raise

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)


def _traces_for(function: Callable[..., Any], args: tuple[Any, ...]) -> GraphCache:
    """A Cell owns the traces of its methods, so that they do not keep it alive."""
    is_method = args and isinstance(args[0], Versioned) and not isinstance(args[0], Tensor)
    return GraphCache.of(args[0] if is_method else function)


ms_function = jit


def jit_class(cls: type) -> type:
    """The class itself: any class can be used in a graph."""
    return cls


ms_class = jit_class


def mutable(input_data: Any, dynamic_len: bool = False) -> Any:
    """The same data, with numbers that a graph takes as inputs rather than being traced for.

    Each length of a sequence still has its own graph.
    """
    if not isinstance(dynamic_len, bool):
        found = check.describe(dynamic_len)
        raise TypeError(f"For 'mutable', 'dynamic_len' must be a bool, but got {found}.")
    if isinstance(input_data, Tensor) or type(input_data) is TracedNumber:
        return input_data
    if kind := kind_of(input_data):
        return MUTABLE[kind](input_data)
    if not isinstance(input_data, tuple | list | dict):
        raise TypeError(
            "For 'mutable', 'input_data' must be made of Tensors, numbers, tuples, lists and "
            f"dicts, but got {check.describe(input_data)}."
        )
    trees.leaves_in(input_data)  # Refuses a container that holds itself.
    label, children = trees.opened(input_data)
    return trees.closed(type(input_data), label, list(map(mutable, children)))
