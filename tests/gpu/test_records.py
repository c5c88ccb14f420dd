"""Every op gives on the GPU what it gives on the CPU."""

import numpy as np
import pytest

import sporule
from tests.contexts import within_context
from tests.ops.harness import assert_close, assert_identical, run
from tests.ops.test_records import (
    cases,
    differentiable_cases,
    each_record,
    exhaustive,  # noqa: F401
    has_gradient,
    other_dtypes,
)

pytestmark = pytest.mark.usefixtures("device")


def on_both(function, *arguments):
    results = []
    for target in ("GPU", "CPU"):
        with within_context(device_target=target):
            sporule.set_seed(0)
            results.append(function(*arguments))
    return results


@each_record()
def test_values(record, exhaustive):  # noqa: F811
    others = other_dtypes(record, exhaustive)
    chosen = cases(record, count=None if exhaustive else 2)
    for dtype in others if exhaustive else others[len(record.name) % 5 :][:1]:
        chosen += cases(record, dtype, None if exhaustive else 1)
    for case in chosen:
        assert_close(*on_both(case.forward, "graph"), case, record.cancels)


@each_record(has_gradient)
def test_gradients(record, exhaustive):  # noqa: F811
    for case in differentiable_cases(record, np.float32, None if exhaustive else 1):
        assert_close(*on_both(case.gradients, "graph"), case, cancels=True)


def test_random_bits_are_those_of_the_cpu():
    ones = [np.ones((37, 129), np.float32)]
    assert_identical(*on_both(run, sporule.ops.Dropout(0.3), ones, "graph"), "Dropout")
