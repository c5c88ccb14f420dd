"""The base of the functions that `grad` and its kin return."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from sporule._core.errors import hide_frames
from sporule._core.state import FullyGuarded, state, wants_graph
from sporule._jit.cache import GraphCache
from sporule._jit.calls import call_compiled


@dataclass(eq=False)
class Transform(FullyGuarded):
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
        return call_compiled(
            GraphCache.of(owner), type(self).apply, (self, *args), kwargs, declared, 1
        )
