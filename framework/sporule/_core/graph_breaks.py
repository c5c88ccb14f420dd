"""The ways in which a trace gives up."""

from __future__ import annotations

from types import CodeType
from typing import Any

from sporule._core.frames import Site, users_line


class GraphBreak(BaseException):
    """The function must run eagerly. It is no Exception, so that users' handlers let it pass."""

    def __init__(self, reason: str, place: tuple[str, int] | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.place = place or users_line()
        # The function whose control flow asked for a value, if that is the reason.
        self.asker: CodeType | None = None

    def __str__(self) -> str:
        file, line = self.place
        return f"The code at {file}:{line} cannot be captured in a graph: {self.reason}."


class MergeError(GraphBreak):
    """The paths from `site` cannot be joined, but tracing them apart may work."""

    def __init__(self, reason: str, site: Site, place: tuple[str, int] | None = None) -> None:
        super().__init__(reason, place or site.place)
        self.site = site


class NeedsFloats(GraphBreak):
    """Python needs the very values of the float arguments that are these inputs."""

    def __init__(self, positions: set[int]) -> None:
        super().__init__("Python reads the value of a float")
        self.positions = positions


class GraphTooLarge(BaseException):
    """Ends every attempt at a trace, and reaches the user as a RuntimeError."""


class DeferredError(Exception):
    """Stands for an error whose message needs a tensor's value. An eager run gives the real one."""


class MergeFailures:
    """How often each site has failed to merge, and why."""

    _MOST = 2

    def __init__(self) -> None:
        self._errors: dict[Site, list[tuple[str, tuple[str, int]]]] = {}

    def __getitem__(self, site: Site) -> int:
        return len(self._errors.get(site, ()))

    def add(self, error: MergeError) -> None:
        if self[error.site] >= self._MOST:
            raise GraphBreak(error.reason, error.place)
        self._errors.setdefault(error.site, []).append((error.reason, error.place))

    def reason(self, site: Site) -> str:
        errors = self._errors.get(site)
        return errors[-1][0] if errors else "a rank depends on the contents of a tensor"

    def decide_now(self, site: Site, test: Any) -> bool:
        """Decide a test now, or give up for the reason that made this necessary."""
        try:
            return bool(test)
        except GraphBreak:
            raise GraphBreak(*self._errors[site][-1]) from None
