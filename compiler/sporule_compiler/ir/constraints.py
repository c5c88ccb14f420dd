"""Facts about sizes that a graph relies on. What cannot be decided now is checked at the call."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from sporule_compiler.ir.dimensions import Dim, Shape, Sizes, bounds, evaluate, evaluate_all
from sporule_compiler.ir.scope import Origin, scope
from sporule_compiler.ir.timestamps import Timestamp

Relation = Literal["==", "!=", ">="]


class ShapeError(ValueError):
    """Shapes that an op cannot work with."""


class ErrorTemplate:
    """What to say if a requirement fails: a template, with a `{}` for each shape or size."""

    def __init__(
        self, template: str, *subjects: Shape | Dim, error: type[Exception] = ShapeError
    ) -> None:
        self.error = error
        self.template = template
        self.subjects = subjects

    def text(self, sizes: Sizes | None = None) -> str:
        if sizes is None:
            return self.template.format(*self.subjects)
        return self.template.format(
            *(
                evaluate_all(subject, sizes)
                if isinstance(subject, tuple)
                else evaluate(subject, sizes)
                for subject in self.subjects
            )
        )


@dataclass(frozen=True)
class Constraint:
    """A condition on sizes: `dim` stands in `relation` to zero.

    With an error message it is a requirement, and a call that breaks it is an error. Without one it
    is a guard: the trace took a decision on it, and a call that breaks it needs another trace.
    """

    dim: Dim
    relation: Relation
    complaint: ErrorTemplate | None = field(default=None, compare=False)
    origin: Origin = field(default=Origin(), compare=False)
    # It follows the values that were made before it.
    timestamp: Timestamp = field(default_factory=Timestamp.now, compare=False)

    def holds(self, sizes: Sizes) -> bool:
        return bool(decide(evaluate(self.dim, sizes), self.relation))

    def negated(self) -> Constraint:
        if self.relation == ">=":
            return Constraint(-self.dim - 1, ">=")
        return Constraint(self.dim, "==" if self.relation == "!=" else "!=")


def decide(dim: Dim, relation: Relation) -> bool | None:
    """Whether `dim` stands in `relation` to zero, or None if that depends on the call."""
    low, high = (dim, dim) if isinstance(dim, int) else bounds(dim)
    if relation == ">=":
        return True if low >= 0 else False if high < 0 else None
    if low > 0 or high < 0:
        return relation == "!="
    return relation == "==" if low == high else None


def record(constraint: Constraint) -> None:
    assert scope.constraints is not None, "symbolic sizes exist only while a graph is built"
    scope.constraints.setdefault(constraint)


def require(dim: Dim, relation: Relation, message: ErrorTemplate) -> None:
    """Raise now if the relation is known to fail, or record it for the call if it is unknown."""
    holds = decide(dim, relation)
    if holds is None:
        record(Constraint(dim, relation, message, scope.origin))
        scope.deferred_errors.append(message.error)
    elif not holds:
        raise message.error(f"For '{scope.origin.operator}', {message.text()}")


@contextmanager
def collecting() -> Iterator[tuple[dict[Constraint, None], list[Any]]]:
    """Gather, in order, the constraints and the host calls that are recorded inside the block."""
    previous = scope.constraints, scope.calls
    scope.constraints, scope.calls = {}, []
    try:
        yield scope.constraints, scope.calls
    finally:
        scope.constraints, scope.calls = previous
