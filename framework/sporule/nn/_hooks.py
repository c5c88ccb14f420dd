"""What can surround a Cell's `construct`: a precision, hooks, a `bprop`, and recomputation."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from sporule._capture.control import apart
from sporule._capture.statements import capturing
from sporule._core import check, trees
from sporule._core.state import Unguarded, state
from sporule._jit.cache import GraphCache
from sporule._jit.calls import call_compiled
from sporule._ops.arrays.scalars import mixed_precision_cast
from sporule._transforms.backward_rules import Untraced, with_rule
from sporule._transforms.gradients import _with_bprop
from sporule.nn._layer_paths import tracing_layer

# The Cell class is built on this module.
Cell: TypeAlias = Any


class Hook(NamedTuple):
    kind: str
    function: Callable[..., Any]
    with_kwargs: bool = False
    always_call: bool = False


class HookHandle:
    """Registers a hook, until `remove` is called."""

    def __init__(
        self, cell: Cell, hook: Hook, prepend: bool = False, among: str = "_hooks"
    ) -> None:
        if not callable(hook.function):
            found = check.describe(hook.function)
            raise TypeError(f"For '{cell.cls_name}', 'hook_fn' must be callable, but got {found}.")
        if hook.kind.endswith("backward"):
            hook = hook._replace(function=Untraced(hook.function))
        self._cell, self._hook, self._among = cell, hook, among
        others = getattr(cell, among)
        setattr(cell, among, (hook, *others) if prepend else (*others, hook))

    def remove(self) -> None:
        hooks = getattr(self._cell, self._among)
        setattr(self._cell, self._among, tuple(hook for hook in hooks if hook is not self._hook))


def run_wrapped(cell: Cell, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    with tracing_layer(cell):
        if cell._precision is None:
            return _run_with_hooks(cell, args, kwargs)
        previous, state.precision = state.precision, cell._precision
        try:
            result = _run_with_hooks(cell, *mixed_precision_cast(cell._precision, (args, kwargs)))
        finally:
            state.precision = previous
        back = cell._result_precision
        return result if back is None else mixed_precision_cast(back, result)


def _run_with_hooks(cell: Cell, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    before, after, backward = (
        [hook for hook in cell._hooks if hook.kind.endswith(kind)]
        for kind in ("before", "after", "backward")
    )

    def call(hook: Hook, *result: Any) -> Any:
        inputs = (args, kwargs) if hook.with_kwargs else (args,)
        return capturing(hook.function)(cell, *inputs, *result)

    try:
        for hook in before:
            if (new := call(hook)) is not None:
                new, kwargs = new if hook.with_kwargs else (new, kwargs)
                args = new if isinstance(new, tuple) else (new,)
        if backward:
            backward_hooks = cell.__dict__.setdefault("_backward_hooks_state", _BackwardHooks())
            # The weights make a gradient come this far even if no input needs one.
            sources = cell, cell.trainable_params()
            args = with_rule(cell, Untraced(backward_hooks.at_inputs), args, sources)
        result = _differentiable(cell, args, kwargs)
    except Exception:
        for hook in after:
            if hook.always_call:
                call(hook, None)
        raise
    for hook in after:
        new = call(hook, result)
        result = result if new is None else new
    return (
        with_rule(cell, Untraced(backward_hooks.at_outputs), result, cell) if backward else result
    )


class _BackwardHooks(Unguarded):
    """Runs a Cell's backward hooks, keeping the outputs' gradients until the inputs' are known."""

    def __init__(self) -> None:
        self._waiting: dict[int, tuple[Any, ...]] = {}

    def at_outputs(self, result: Any, cell: Cell, grads: Any) -> Any:
        grads = _through_hooks(cell, "before backward", grads)
        self._waiting[threading.get_ident()] = tuple(grads)
        return grads

    def at_inputs(self, args: Any, sources: Any, grads: Any) -> Any:
        cell, weights = sources
        for_outputs = self._waiting.pop(threading.get_ident(), ())
        return [*_through_hooks(cell, "backward", grads, for_outputs), *[None] * len(weights)]


def _through_hooks(cell: Cell, kind: str, grads: Any, *others: Any) -> list[Any]:
    grads = trees.tensors_in(grads)
    for hook in cell._hooks:
        new = hook.function(cell, tuple(grads), *others) if hook.kind == kind else None
        if new is not None and len(trees.tensors_in(new)) != len(grads):
            raise TypeError(f"A backward hook must return None or {len(grads)} gradients.")
        grads = grads if new is None else trees.tensors_in(new)
    return grads


def _differentiable(cell: Cell, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if cell._recomputes and state.tapes and state.trace is None:
        result = call_compiled(GraphCache.of(cell), _construct, (cell, args, kwargs), {})
    else:
        result = _construct(cell, args, kwargs)
    bprop = getattr(cell, "bprop", None)
    if bprop is None:
        return result
    return _with_bprop(cell, bprop, result, (*args, *kwargs.values()), cell.trainable_params())


def _construct(cell: Cell, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    def call() -> Any:
        return capturing(cell.construct)(*args, **kwargs)

    return apart(call) if cell._recomputes else call()
