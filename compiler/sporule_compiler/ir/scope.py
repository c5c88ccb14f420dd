"""What the calling thread attaches to the values that it builds."""

from __future__ import annotations

import threading
from typing import Any, NamedTuple


class Origin(NamedTuple):
    """The op that made a value, and the user's line that called it."""

    operator: str = ""
    file: str = ""
    line: int = 0
    is_gradient: bool = False
    # A sentence that names the layer.
    layer: str = ""

    @property
    def title(self) -> str:
        return f"{self.operator} gradient" if self.is_gradient and self.operator else self.operator

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    def error_message(self, message: str) -> str:
        """An error message for a fault that is found after the user's line has returned."""
        subject = f"the gradient of '{self.operator}'" if self.is_gradient else f"'{self.operator}'"
        place = f" (at {self.place})" if self.file else ""
        return f"For {subject}, {message}{place}\n{self.layer}".rstrip()


class _Scope(threading.local):
    origin = Origin()
    # The constraints and the host calls of the graph that is being built.
    constraints: dict[Any, None] | None = None
    calls: list[Any] | None = None
    # Whether the graph is for an exporter, which wants to know a softmax from its primitives.
    marks_composites = False

    def __init__(self) -> None:
        # The kinds of error that the trace under way has left for its graph to find.
        self.deferred_errors: list[type[Exception]] = []


scope = _Scope()


class originating:
    """Gives this origin to the values that are made in the block. Every op and gradient has one."""

    def __init__(self, origin: Origin) -> None:
        self._origin = origin

    def __enter__(self) -> None:
        self._previous, scope.origin = scope.origin, self._origin

    def __exit__(self, *error: object) -> None:
        scope.origin = self._previous
