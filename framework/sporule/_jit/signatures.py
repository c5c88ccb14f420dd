"""Which sizes of a graph's arguments are symbols."""

from collections.abc import Mapping, Sequence
from typing import Any

from sporule._core import trees
from sporule._core.tensor import Declaration, Tensor, memory_of

# A shape, with None for each size that may vary.
Pattern = tuple[int | None, ...]


def fits(shape: Pattern, pattern: Pattern) -> bool:
    return len(shape) == len(pattern) and all(b in (None, a) for a, b in zip(shape, pattern))


def widened(pattern: Pattern, earlier: Pattern) -> Pattern:
    return tuple(size if size == other else None for size, other in zip(pattern, earlier))


def _declaration_of(tensor: Tensor) -> Declaration:
    return tensor._declaration or Declaration(tensor.shape, tensor.dtype.numpy)


def declared_patterns(
    declared: Mapping[int | str, Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    leaves: Sequence[Any],
) -> list[Pattern]:
    """Hold the arguments to what was declared for them, and give a pattern for each leaf."""
    found: dict[int, Pattern] = {}
    given: dict[Any, Any] = dict(enumerate(args)) | dict(kwargs)
    for name, description in declared.items():
        wanted, tensors = trees.tensors_in(description), trees.tensors_in(given.get(name))
        if name not in given or not wanted:
            continue
        if len(wanted) != len(tensors):
            raise TypeError(f"An input was declared as {description!r}, but got {given[name]!r}.")
        for (shape, dtype), tensor in zip(map(_declaration_of, wanted), tensors):
            pattern = (None,) * tensor.ndim if shape is None else shape
            if dtype != tensor.dtype.numpy:
                raise TypeError(f"An input was declared of type {dtype}, but got {tensor.dtype}.")
            if not fits(tensor.shape, pattern):
                raise ValueError(f"An input was declared of shape {shape}, but got {tensor.shape}.")
            # One tensor may be passed for several inputs.
            found[id(tensor)] = widened(pattern, found.get(id(tensor), pattern))
    return [found.get(id(leaf), memory_of(trees.as_input(leaf)).layout.shape) for leaf in leaves]


def by_position_and_name(described: dict[Any, Any], names: list[str]) -> dict[int | str, Any]:
    """Declarations under both of the ways in which a call can pass each argument."""
    declared = dict(described)
    for position, name in enumerate(names):
        if position in described or name in described:
            declared[position] = declared[name] = described.get(position, described.get(name))
    return declared
