"""The base of the functions that `grad` and its kin return."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sporule._tracing.jit import Traces, call_compiled
from sporule._tracing.state import wants_graph


@dataclass(eq=False)
class Transform:
    """In GRAPH_MODE it is a graph. Its fields are arguments of that graph, and the trace belongs
    to the innermost function, so `grad(net)(x)` may be written anew for each call.
    """

    fn: Callable[..., Any]

    def apply(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not wants_graph():
            return self.apply(*args, **kwargs)
        owner = self.fn
        while isinstance(owner, Transform):
            owner = owner.fn
        declared = getattr(owner, "_declared_inputs", None)
        return call_compiled(Traces.of(owner), type(self).apply, (self, *args), kwargs, declared, 1)
