"""The base of the functions that `grad` and its kin return."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from sporule._errors import hide_frames
from sporule._tracing.jit import Traces, call_compiled
from sporule._tracing.state import Transparent, state, wants_graph


@dataclass(eq=False)
class Transform(Transparent):
    """In GRAPH_MODE it is a graph. Its fields are arguments of that graph, and the trace belongs
    to the innermost function, so `grad(net)(x)` may be written anew for each call.
    """

    fn: Callable[..., Any]

    apply: ClassVar[Callable[..., Any]]
    # For what would be a slow loop if it ran eagerly.
    is_always_compiled: ClassVar[bool] = False

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return self._call(args, kwargs)
        except Exception as error:
            hide_frames(error)
            raise

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if not (wants_graph() or (self.is_always_compiled and state.trace is None)):
            return self.apply(*args, **kwargs)
        owner = self.fn
        while isinstance(owner, Transform):
            owner = owner.fn
        declared = getattr(owner, "_declared_inputs", None)
        return call_compiled(Traces.of(owner), type(self).apply, (self, *args), kwargs, declared, 1)
