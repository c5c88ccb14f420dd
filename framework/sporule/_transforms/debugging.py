"""Ops that watch values and gradients while a program runs."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sporule._capture.statements import capturing
from sporule._core import check, dtypes, trees
from sporule._core.state import FullyGuarded
from sporule._core.tensor import Tensor
from sporule._ops.operator import Attributed
from sporule._transforms.backward_rules import Untraced, with_rule
from sporule._transforms.custom_ops import _CallPython, _Python, _require_tensors
from sporule_compiler.ir.graph import Data


@dataclass(frozen=True)
class _Replacing(FullyGuarded):
    """A rule that shows a function the gradients, and takes its result in their place."""

    function: Callable[[Any], Any]
    as_tuple: bool

    def __call__(self, result: Any, sources: Any, grads: Any) -> list[Tensor]:
        old = trees.tensors_in(grads)
        new = capturing(self.function)(tuple(old) if self.as_tuple else grads)
        if new is not None and len(trees.tensors_in(new)) != len(old):
            raise TypeError(f"A gradient's hook must return None or {len(old)} gradients.")
        return old if new is None else trees.tensors_in(new)


class InsertGradientOf(FullyGuarded, Attributed):
    """Gives its input, whose gradient becomes `f(gradient)`. `f` is compiled into the graph."""

    @check.arguments
    def __init__(self, f: Callable[..., Any]) -> None:
        self.f = f

    def __call__(self, input_x: Any) -> Any:
        return with_rule(self.f, _Replacing(self.f, False), input_x, ())


class HookBackward(FullyGuarded, Attributed):
    """Gives its input. `hook_fn((gradient,))` runs as Python, and may return another gradient."""

    @check.arguments
    def __init__(self, hook_fn: Callable[..., Any], cell_id: str = "") -> None:
        if cell_id:
            check.refuse("cell_id", "empty. Use a Cell's 'register_backward_hook'", repr(cell_id))
        self._rule = Untraced(_Replacing(hook_fn, True))

    def __call__(self, input: Any) -> Any:
        return with_rule(self, self._rule, input, ())


@functools.cache
def _asserting(count: int) -> _Python:
    def run(condition: Data, *data: Data) -> None:
        if not condition:
            shown = ", ".join(str(x.ravel()[: count if count >= 0 else None]) for x in data)
            raise RuntimeError(f"For 'Assert', the condition is false. The data: {shown}")

    return _Python(run)


class Assert(FullyGuarded, Attributed):
    """Raises RuntimeError if a condition is false, with `summarize` elements of each tensor."""

    @check.arguments
    def __init__(self, summarize: int = 3) -> None:
        self.summarize = summarize

    def __call__(self, condition: Tensor | bool, input_data: Sequence[Tensor]) -> None:
        test = Tensor(condition)
        if test.dtype is not dtypes.bool_ or test.size != 1:
            found = f"{test.dtype} of shape {test.shape}"
            raise TypeError(f"For 'Assert', 'condition' must be one bool, but got {found}.")
        _require_tensors("Assert", input_data)
        _CallPython()(_asserting(self.summarize), (test, *input_data), (), ())
