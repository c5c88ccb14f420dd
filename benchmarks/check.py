"""Checks that the contenders compute the same thing, before any of them is timed."""

from typing import NamedTuple

import numpy as np

from benchmarks.workloads import Array

CHECKED_STEPS = 3
LOSS_TOLERANCE = 1e-4
# Rounding can tip a ReLU or a maximum the other way, which changes a few gradients outright.
UPDATE_TOLERANCE = 1e-2


class Outcome(NamedTuple):
    losses: list[float]
    weights: list[Array]


class MismatchError(Exception):
    """Two contenders got different results from the same weights and data."""


def check_agreement(outcomes: dict[str, Outcome], reference: str, initial: list[Array]) -> None:
    expected = outcomes[reference]
    for name, found in outcomes.items():
        if difference := _difference(found, expected, initial):
            raise MismatchError(f"{name} disagrees with {reference}: {difference}")


def _difference(found: Outcome, expected: Outcome, initial: list[Array]) -> str | None:
    if not np.allclose(found.losses, expected.losses, rtol=LOSS_TOLERANCE, atol=0):
        return f"the losses are {found.losses}, not {expected.losses}"
    weights = zip(found.weights, expected.weights, initial, strict=True)
    for index, (weight, target, start) in enumerate(weights):
        if weight.shape != target.shape:
            return f"weight {index} has shape {weight.shape}, not {target.shape}"
        # Measured against the update, as even a wrong update is small beside the weight.
        error, update = np.linalg.norm(weight - target), np.linalg.norm(target - start)
        if not error <= UPDATE_TOLERANCE * update:  # Written so that NaN fails.
            return f"weight {index} is off by {error:.3g} after an update of size {update:.3g}"
    return None
