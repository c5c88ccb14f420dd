"""Checks that the contenders compute the same thing, before any of them is timed."""

from typing import NamedTuple

import numpy as np

from benchmarks.workloads import Array

CHECKED_STEPS = 3
RESULT_TOLERANCE = 1e-3
# Rounding can tip a ReLU or a maximum the other way, which changes a few gradients outright.
UPDATE_TOLERANCE = 1e-2


class Outcome(NamedTuple):
    results: list[Array]
    # After the first step. Later, even one framework's variants drift apart.
    weights: list[Array]


class MismatchError(Exception):
    """Two contenders got different results from the same weights and data."""


def check_agreement(outcomes: dict[str, Outcome], reference: str, initial: list[Array]) -> None:
    expected = outcomes[reference]
    for name, found in outcomes.items():
        if difference := _difference(found, expected, initial):
            raise MismatchError(f"{name} disagrees with {reference}: {difference}")


def _difference(found: Outcome, expected: Outcome, initial: list[Array]) -> str | None:
    for step, (result, target) in enumerate(zip(found.results, expected.results, strict=True)):
        # Later steps inherit the differences in the updates.
        allowed = RESULT_TOLERANCE * np.linalg.norm(target) * (1 if step else 0.1)
        if result.shape != target.shape or not np.linalg.norm(result - target) <= allowed:
            return f"step {step} gives {result}, not {target}"
    weights = zip(found.weights, expected.weights, initial if found.weights else [], strict=True)
    for index, (weight, target, start) in enumerate(weights):
        if weight.shape != target.shape:
            return f"weight {index} has shape {weight.shape}, not {target.shape}"
        # Measured against the update, as even a wrong update is small beside the weight.
        error, update = np.linalg.norm(weight - target), np.linalg.norm(target - start)
        # Written so that NaN fails.
        if not error <= UPDATE_TOLERANCE * update + 1e-7 * np.linalg.norm(start):
            return f"weight {index} is off by {error:.3g} after an update of size {update:.3g}"
    return None
