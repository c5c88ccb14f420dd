"""Hooks on a tensor's gradient. They run as Python in every backward pass."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from sporule._core import check
from sporule._core.frames import users_site
from sporule._core.graph_breaks import GraphBreak, MergeError
from sporule._core.numbers import TracedNumber
from sporule._core.slots import Slot
from sporule._core.state import Unguarded, state
from sporule._core.tensor import Tensor, memory_of, wrap
from sporule._guards.code import CodeSummary
from sporule._guards.collection import GuardCollector
from sporule._ops.spellings import method
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Data, Gradients, Value
from sporule_compiler.ir.regions import HostCall
from sporule_compiler.transforms.effects import Callback
from sporule_runtime.memory import Array


class GradientHook(Unguarded):
    def __init__(self, function: Callable[[Tensor], Any]) -> None:
        self.function, self.is_removed = function, False

    def __call__(self, gradient: Data) -> Data:
        if self.is_removed:
            return gradient
        with state.eagerly((), falling_back=True):
            new = self.function(old := wrap(Array.copy_of(gradient, gradient.dtype)))
            if new is not None and (not isinstance(new, Tensor) or new.shape != old.shape):
                raise TypeError(
                    f"A tensor's hook must return None or a Tensor of shape {old.shape}, but "
                    f"returned {getattr(new, 'shape', new)!r}."
                )
            return (old if new is None else new.to(old.dtype)).asnumpy()


def hooked(value: Value, hooks: Sequence[Callable[[Data], Data]]) -> Value:
    """`value`, with a gradient that goes through the hooks in turn."""

    def run(data: list[Data]) -> list[Data]:
        for hook in hooks:
            data = [hook(data[0])]
        return data

    def rule(grad: Value, out: Value, x: Value) -> Gradients:
        return HostCall((grad.type,), Callback(run, "A tensor's hook")).apply(grad)

    return primitives.with_gradient(rule, value, value) if hooks else value


def attach(tensor: Tensor, hooks: Sequence[GradientHook]) -> None:
    """Hook the later uses of a traced tensor."""
    if hooks:
        assert tensor._slot is not None
        old = tensor._slot
        tensor._slot = slot = Slot(old.trace, hooked(old.read(), hooks))
        slot.share({old.root, *old.root.origins}, users_site("hook"))
        slot.hooks, slot.unhooked = tuple(hooks), old


def _reached_from(function: Any) -> list[Any]:
    found = GuardCollector([(function, None)], CodeSummary())
    return [*found.reached.values(), *found.tensors.values()]


def _is_traced(thing: Any) -> bool:
    return type(thing) is TracedNumber or (isinstance(thing, Tensor) and thing._slot is not None)


_ids = itertools.count(1)
_hooks = weakref.WeakValueDictionary[int, GradientHook]()


class HookHandle(Unguarded):
    def __init__(self, tensor: Tensor, hook: GradientHook) -> None:
        self._tensor, self.id = tensor, next(_ids)
        _hooks[self.id] = hook

    def remove(self) -> None:
        _remove_hook(self.id)
        tensor = self._tensor
        tensor._gradient_hooks = tuple(x for x in tensor._gradient_hooks if not x.is_removed)


@check.arguments
def _remove_hook(id: int) -> None:
    """Removes the hook whose handle has this `id`, from whichever tensor has it."""
    if state.trace is not None:
        raise GraphBreak("it removes a tensor's hook")
    if hook := _hooks.get(id):
        hook.is_removed = True


setattr(Tensor, "remove_hook", staticmethod(_remove_hook))  # noqa: B010


@method("register_hook")
def _register_hook(self: Tensor, hook: Any = None, *, hook_fn: Any = None) -> HookHandle:
    """`hook(gradient)` is given this tensor's gradient, and may return another in its place.

    `hook_fn` is the older name of `hook`.
    """
    hook_fn = hook_fn if hook is None else hook
    if not callable(hook_fn):
        raise TypeError(f"For 'register_hook', 'hook' must be callable, but got {hook_fn!r}.")
    hook, trace, slot = GradientHook(hook_fn), state.trace, self._slot
    if trace is None:
        self._gradient_hooks = (*self._gradient_hooks, hook)
        for tape in state.tapes:
            tape.hook(memory_of(self), [hook])
    elif slot is None or slot.is_used:
        raise GraphBreak("it hooks a tensor that it has used already, or that outlives the call")
    elif any(map(_is_traced, _reached_from(hook_fn))):
        raise GraphBreak("a tensor's hook uses a value that exists only while tracing")
    elif trace.sites:
        raise MergeError("it hooks a tensor on only some paths", trace.sites[0])
    else:
        # A gradient would meet a second layer first, so the earlier hooks are put on again.
        self._slot = slot.unhooked or slot
        attach(self, (*slot.hooks, hook))
    return HookHandle(self, hook)
